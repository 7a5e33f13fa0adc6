//! Finds the elements that a rule matches.

pub mod guardrails;

use std::collections::BTreeSet;

use deskhand_backend::{Window, same_program};
use deskhand_base::Rect;
use deskhand_base::text::{digest, fold, same_name};
use deskhand_engine::{Observation, Scope, blocking_dialog};
use deskhand_protocol::WindowInfo;
use deskhand_tree::{Element, Node, NodeId, Presence, States, Tree, selector};

use crate::config::{Names, Rule};

const NEAR_PIXELS: f64 = 200.0;

/// The element that a rule would act on in one window.
#[derive(Clone, Debug)]
pub struct Found {
    pub id: NodeId,
    pub element: Element,
    pub is_scrolled_away: bool,
    /// Every match in that window, this one included.
    pub peers: Vec<NodeId>,
    /// `None` briefly while a window opens, and for a window that is drawn inside another.
    pub window: Option<Window>,
    pub title: String,
    /// For a rule that asks first: a digest of the title and the nearby text. A confirmation applies only to these.
    pub context_digest: Option<String>,
}

/// Ordered from best to worst.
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
    /// Whether the rule applies to this window, so that its application must be watched.
    pub fn is_for(&self, info: &WindowInfo) -> bool {
        info.window.is_top_level()
            && self.names_app(&info.process_name, &info.window.app)
            && (!self.apps.is_empty() || self.fits_title(&info.window.title))
    }

    /// Unlike `--app`, this ignores titles, because any web page can choose its own title.
    pub fn names_app(&self, process: &str, application: &str) -> bool {
        let stem = process.split(['-', '.']).next().unwrap_or_default();
        let is_named = |app: &String| [process, application, stem].iter().any(|name| same_program(app, name));
        self.apps.is_empty() || self.apps.iter().any(is_named)
    }

    fn fits_title(&self, title: &str) -> bool {
        self.title.as_ref().is_none_or(|part| fold(title).contains(part))
    }

    /// Returns at most one match for each window, from the newest window to the oldest.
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
        let context = || digest(format!("{:?}", (title, texts_near(tree, *id))).bytes());
        Some(Found {
            id: *id,
            element: node.element.clone(),
            is_scrolled_away: node.presence == Presence::ScrolledAway,
            peers: fitting.iter().filter(|(_, node, _)| can_act(node)).map(|(id, ..)| *id).collect(),
            window: window.cloned(),
            title: title.to_owned(),
            context_digest: self.confirm.then(context),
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

/// The visible texts near an element.
fn texts_near(tree: &Tree, id: NodeId) -> BTreeSet<&str> {
    nodes_near(tree, id, false).into_iter().flat_map(texts_of).collect()
}

/// The nodes near `id` in its window. A node with no known position counts as near. `with_scrolled` adds the
/// scrolled-away content of nearby containers.
fn nodes_near(tree: &Tree, id: NodeId, with_scrolled: bool) -> Vec<&Node> {
    let Some(target) = tree.get(id) else { return Vec::new() };
    let is_near = |node: &Node| match (placed(node), placed(target)) {
        _ if node.presence > target.presence => false,
        (Some(one), Some(other)) => gap(one, other) <= NEAR_PIXELS,
        (None, _) => node.presence == Presence::OnScreen,
        (_, None) => true,
    };
    // Skip containers of the element itself: they are the page or the dialog, most of which is far away.
    let is_in_near_box = |other: NodeId| {
        let shown = tree.ancestors(other).find(|(_, above)| above.presence == Presence::OnScreen);
        shown.is_some_and(|(shown, node)| is_near(node) && !tree.is_within(id, shown))
    };
    let counts = |&(other, node): &(NodeId, &Node)| {
        is_near(node) || (with_scrolled && node.presence == Presence::ScrolledAway && is_in_near_box(other))
    };
    tree.subtree(tree.root_of(id)).filter(counts).map(|(_, node)| node).collect()
}

fn texts_of(Node { element, .. }: &Node) -> impl Iterator<Item = &str> {
    // A range's number and a password's dots do not count as text.
    let value = element.value.as_ref().filter(|_| element.range.is_none() && !element.is(States::PASSWORD));
    let texts = [&element.name, &element.label].into_iter().chain(value);
    texts.map(String::as_str).filter(|text| !text.is_empty())
}

/// Toolkits report a size of 1x1 for elements that are not laid out yet.
fn placed(node: &Node) -> Option<Rect> {
    node.element.bounds.filter(|bounds| !bounds.is_empty() && bounds.area() > 1)
}

/// The distance between the nearest edges of two rectangles.
fn gap(one: Rect, other: Rect) -> f64 {
    let beyond = |start: i32, end: i32| f64::from(start.saturating_sub(end).max(0));
    let across = beyond(one.x, other.right()).max(beyond(other.x, one.right()));
    across.hypot(beyond(one.y, other.bottom()).max(beyond(other.y, one.bottom())))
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
