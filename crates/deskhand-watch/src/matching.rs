//! Which elements a rule is about.

use deskhand_backend::{Window, same_program};
use deskhand_base::Rect;
use deskhand_base::text::{digest, fold, same_name};
use deskhand_engine::{Observation, Scope, blocking_dialog};
use deskhand_protocol::WindowInfo;
use deskhand_tree::{Element, Node, NodeId, Presence, States, Tree, selector};

use crate::config::{Names, Rule};
use crate::guardrails::texts_near;

/// What a rule would act on in one window.
#[derive(Clone, Debug)]
pub struct Found {
    pub id: NodeId,
    pub element: Element,
    pub is_scrolled_away: bool,
    /// Every match in that window, this one included.
    pub peers: Vec<NodeId>,
    /// Missing for a moment while a window opens, and for one that is drawn inside another.
    pub window: Option<Window>,
    pub title: String,
    /// For a rule that asks first: a digest of the title and the text near it, which is what a yes is about.
    pub matter: Option<String>,
}

/// The better comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Whole,
    Start,
}

pub fn name_of(element: &Element) -> &str {
    if element.name.is_empty() { &element.label } else { &element.name }
}

pub fn scope_for<'r>(mut rules: impl Iterator<Item = &'r Rule>) -> Scope {
    if rules.any(|rule| rule.scroll_into_view || !rule.alert_texts.is_empty()) {
        Scope::Present
    } else {
        Scope::OnScreen
    }
}

impl Rule {
    /// Whether this window is a reason to follow its application.
    pub fn is_for(&self, info: &WindowInfo) -> bool {
        info.window.is_top_level()
            && self.names_app(&info.process_name, &info.window.app)
            && (!self.apps.is_empty() || self.fits_title(&info.window.title))
    }

    /// Titles do not count, unlike in `--app`: any web page can choose its own.
    pub fn names_app(&self, process: &str, application: &str) -> bool {
        let stem = process.split(['-', '.']).next().unwrap_or_default();
        let is_named = |app: &String| [process, application, stem].iter().any(|name| same_program(app, name));
        self.apps.is_empty() || self.apps.iter().any(is_named)
    }

    fn fits_title(&self, title: &str) -> bool {
        self.title.as_ref().is_none_or(|part| fold(title).contains(part))
    }

    /// At most one for each window, from the newest window to the oldest.
    pub fn find(&self, observation: &Observation) -> Vec<Found> {
        if !observation.windows.iter().any(|window| self.names_app(&observation.process.name, &window.app)) {
            return Vec::new();
        }
        let Observation { tree, windows, .. } = observation;
        tree.roots().iter().rev().filter_map(|&root| self.find_in(tree, root, windows)).collect()
    }

    pub fn find_in(&self, tree: &Tree, root: NodeId, windows: &[Window]) -> Option<Found> {
        let top = tree.element(root)?;
        let window = windows.iter().find(|window| Some(window.id) == top.window);
        let title = window.map_or(name_of(top), |window| &window.title);
        if !self.fits_title(title) || (self.action.is_input() && blocking_dialog(tree, root).is_some()) {
            return None;
        }
        let frame = window.map(|window| window.bounds).or(top.bounds);
        let fitting = tree.subtree(root).filter_map(|(id, node)| Some((id, node, self.fit(node, frame)?)));
        let fitting: Vec<_> = fitting.collect();
        // While "Save" is there, disabled or scrolled away, "Save As" is not pressed in its place.
        let best = fitting.iter().map(|(.., fit)| *fit).min()?;
        let can_act = |node: &Node| {
            (node.presence == Presence::OnScreen || self.scroll_into_view)
                && !(self.action.is_input() && node.element.is(States::DISABLED))
        };
        let usable = fitting.iter().filter(|(_, node, fit)| *fit == best && can_act(node));
        let (id, node, _) = usable.min_by_key(|(_, node, _)| node.presence)?;
        Some(Found {
            id: *id,
            element: node.element.clone(),
            is_scrolled_away: node.presence == Presence::ScrolledAway,
            peers: fitting.iter().filter(|(_, node, _)| can_act(node)).map(|(id, ..)| *id).collect(),
            window: window.cloned(),
            title: title.to_owned(),
            matter: self.confirm.then(|| digest(format!("{:?}", (title, texts_near(tree, *id))).bytes())),
        })
    }

    fn fit(&self, node: &Node, frame: Option<Rect>) -> Option<Fit> {
        selector::role_fit(self.role, node).filter(|_| node.presence != Presence::Hidden)?;
        let name = name_of(&node.element);
        let folded = fold(name);
        let fit_of = |wanted: &String| {
            let rest = folded.strip_prefix(wanted)?;
            let is_whole = rest.is_empty() || same_name(wanted, name);
            if is_whole { Some(Fit::Whole) } else { rest.starts_with([' ', '(']).then_some(Fit::Start) }
        };
        let fit = match &self.names {
            Names::Any(names) => names.iter().filter_map(fit_of).min()?,
            Names::Pattern(pattern) => pattern.is_match(name.trim()).then_some(Fit::Whole)?,
        };
        let is_excluded =
            self.excluded.iter().any(|part| folded.contains(part) || folded.contains(Element::MASK));
        (!is_excluded && self.region.is_none_or(|region| is_inside(region, node.element.bounds, frame)))
            .then_some(fit)
    }
}

fn is_inside([left, top, width, height]: [f64; 4], bounds: Option<Rect>, frame: Option<Rect>) -> bool {
    let Some((bounds, frame)) = bounds.zip(frame) else { return false };
    let share = |at: i32, start: i32, length: i32| (f64::from(at) - f64::from(start)) / f64::from(length);
    let centre = bounds.center();
    (left..=left + width).contains(&share(centre.x, frame.x, frame.width))
        && (top..=top + height).contains(&share(centre.y, frame.y, frame.height))
}

#[cfg(test)]
mod tests {
    use deskhand_tree::literal::tree;
    use serde_json::{Value, json};

    use crate::config::tests::rule;

    fn picked(fields: Value, lines: &str) -> Option<String> {
        let tree = tree(&format!("Window|Ask|at=100,100,400,200\n  {}", lines.replace('\n', "\n  ")));
        rule(fields).find_in(&tree, tree.roots()[0], &[]).map(|found| found.element.name)
    }

    #[test]
    fn a_name_matches_whole_or_up_to_a_space_or_a_bracket() {
        for (name, matches) in
            [("allow", true), ("Allow once", true), ("Allow(2)", true), ("Allow…", true)].into_iter().chain([
                ("Allowance", false),
                ("Do not allow", false),
                ("Allow all", false),
                ("Allow ••••••••", false),
            ])
        {
            let fields = json!({"matchText": "Yes, Allow", "excludeTexts": ["W ALL"]});
            assert_eq!(picked(fields, &format!("Button|{name}")).is_some(), matches, "{name}");
        }
        let pattern = json!({"matchText": "^retry \\d{1,2}$", "useRegex": true, "elementType": "link"});
        assert_eq!(picked(pattern, "Button|Retry 1\nHyperlink|Retry\nHyperlink|Retry 2").unwrap(), "Retry 2");
    }

    #[test]
    fn a_longer_name_does_not_stand_in_for_the_whole_one() {
        let save = json!({"matchText": "Save"});
        assert_eq!(picked(save.clone(), "Button|Save As\nButton|Save").unwrap(), "Save");
        assert_eq!(picked(save, "Button|Save As\nButton|Save|disabled"), None);
    }

    #[test]
    fn the_title_and_the_region_narrow_it() {
        let buttons = "Button|OK left|at=110,250,80,30\nButton|OK right|at=270,250,80,30";
        let right_half =
            json!({"region": {"x": 0.5, "y": 0, "width": 0.5, "height": 1}, "windowTitle": "AS"});
        assert_eq!(picked(right_half, buttons).unwrap(), "OK right");
        assert_eq!(picked(json!({"windowTitle": "Other"}), buttons), None);
        assert_eq!(picked(json!({}), "Button|OK|hidden"), None);
    }
}
