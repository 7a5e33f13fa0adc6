//! `select` on a page's own drop-down: a combo box, a button or a field whose script shows a list anywhere in the page.

use std::time::Duration;

use deskhand_backend::{Operation, Pages};
use deskhand_base::text::{excerpt, same_name};
use deskhand_base::{ErrorType, Role};
use deskhand_tree::{Element, Node, NodeId, Patterns, Presence, States, Tree};
use rustc_hash::FxHashSet;

use super::fill::fill_text;
use super::pointer::press_element;
use super::toggle::{press_escape, wrong_state};
use crate::live::TreeGuard;
use crate::look::text::{field_in_combo, is_option};
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, Resolved, Retry, Verdict, catch, examine, find_element,
    finder_of_id, is_already, not_among, one_of_several, read_back, report_element, scroll_until, settle,
};

/// Smaller texts are for screen readers.
pub(super) const LEGIBLE: i32 = 4;
/// A list that has not come by then comes only with typing.
const OPENING_TIME: Duration = Duration::from_millis(300);

/// Whether `select` must open the element's list to find its options. A `<select>` lists them while it is closed.
pub fn has_scripted_list(element: &Element) -> bool {
    match element.role {
        Role::ComboBox => element.patterns.intersects(Patterns::ExpandCollapse | Patterns::Text),
        Role::Button => element.supports(Patterns::ExpandCollapse),
        Role::Edit => {
            element.states.intersects(States::EDITABLE | States::READONLY)
                && !element.states.intersects(States::PASSWORD | States::MULTILINE)
        }
        _ => false,
    }
}

/// How a choice can be confirmed.
enum Chosen {
    /// The list has marked exactly the options.
    Marked,
    /// By what the closed control shows. With `is_certain`, no earlier choice can be left.
    Shown { is_certain: bool },
}

pub(super) struct DropDown<'a> {
    pub driver: &'a Driver<'a>,
    pub pages: &'a dyn Pages,
    pub opener: &'a Resolved,
    pub options: &'a [String],
    /// Where typing filters the list, with its text from before the command.
    pub field: Option<Resolved>,
    /// What was shown before the command, and so is no part of a list that it opens.
    earlier: FxHashSet<NodeId>,
}

pub fn shown_elements(tree: &Tree) -> FxHashSet<NodeId> {
    tree.iter().filter(|(_, node)| node.presence != Presence::Hidden).map(|(id, _)| id).collect()
}

/// `earlier` is what was shown before the list could open, if the command has sent input since.
pub fn select_in_scripted_list<'a>(
    driver: &'a Driver<'a>,
    pages: &'a dyn Pages,
    opener: &'a Resolved,
    options: &'a [String],
    earlier: Option<FxHashSet<NodeId>>,
) -> Attempt<()> {
    let live = driver.on_screen()?;
    let tree = live.tree();
    let field = Resolved::of(tree, field_in_combo(tree, opener.id).unwrap_or(opener.id));
    let is_open = opener.element.is(States::EXPANDED);
    let mut earlier = earlier.unwrap_or_else(|| shown_elements(tree));
    earlier.retain(|id| !(is_open && tree.element(*id).is_some_and(|it| it.role == Role::ListItem)));
    drop(live);
    let list = DropDown {
        driver,
        pages,
        opener,
        options,
        field: field.filter(|it| it.element.is(States::EDITABLE)),
        earlier,
    };
    let before = list.choices()?;
    let is_exact =
        |shown: &[String]| shown.len() == options.len() && options.iter().all(|it| holds(shown, it));
    let is_untyped = list.field.as_ref().is_none_or(|field| field.element.text().is_empty());
    if !is_open && is_untyped && is_already(driver, opener, |_| Ok(is_exact(&list.choices()?)))? {
        return Ok(());
    }
    let chosen = list.choose(&before);
    if driver.job.has_sent() {
        list.leave(chosen.is_err())?;
    }
    catch(ErrorType::ElementStale, report_element(driver, &*driver.lock()?, opener.id).map_err(Abort::from))?;
    let is_certain = match chosen? {
        Chosen::Marked => return read_back(driver, opener, |_| Ok(Verdict::Exact)),
        Chosen::Shown { is_certain } => is_certain,
    };
    read_back(driver, opener, |now| {
        let mut shown = list.choices()?;
        let has_changed = shown != before || now.value != opener.element.value;
        shown.extend(list.typed_text()?);
        Ok(match options.iter().find(|option| !holds(&shown, option)) {
            None if is_certain => Verdict::Exact,
            None => Verdict::Plausible(None),
            // It may show a choice in other words, and a button may not show it at all.
            Some(_) if options.len() == 1 && (has_changed || now.role == Role::Button) => {
                Verdict::Plausible(None)
            }
            Some(option) => Verdict::Wrong(wrong_state(opener, option, &excerpt(&shown.join(", "), 60))),
        })
    })
}

/// A name may include a hint that a style sheet adds, such as "Press to select". The label is without it.
fn is_named(option: &Element, name: &str) -> bool {
    same_name(name, &option.name) || (!option.label.is_empty() && same_name(name, &option.label))
}

pub(super) fn holds(texts: &[String], option: &str) -> bool {
    texts.iter().any(|text| same_name(option, text))
}

impl DropDown<'_> {
    /// Picks the options that are not among the choices from `before`, and takes the other choices away.
    fn choose(&self, before: &[String]) -> Attempt<Chosen> {
        let options = self.options;
        self.open()?;
        let marked = self.marked_options()?;
        let mut stays_open = false;
        for option in options.iter().filter(|option| !holds(before, option)) {
            self.pick(option)?;
            stays_open |= self.is_open()?;
        }
        let shown = self.choices()?;
        if !options.iter().all(|option| holds(&shown, option)) {
            let is_marked = options.len() > 1 && self.mark_exactly(&marked)?;
            return Ok(if is_marked { Chosen::Marked } else { Chosen::Shown { is_certain: true } });
        }
        let mut is_certain = true;
        for other in shown.iter().filter(|text| holds(before, text) && !holds(options, text)) {
            let remover = self.remover_of(other)?;
            match remover {
                _ if holds(&marked, other) => self.pick(other)?,
                Some(button) => self.click(button)?,
                None if options.len() > 1 && self.is_tag(other)? => {}
                None => {
                    // It is a caption, or a choice of a list that takes several.
                    is_certain &= !stays_open && options.len() == 1;
                    continue;
                }
            }
            if holds(&self.choices()?, other) {
                return Err(wrong_state(
                    self.opener,
                    "without it",
                    &format!("showing {}", excerpt(other, 60)),
                )
                .into());
            }
        }
        Ok(Chosen::Shown { is_certain })
    }

    /// For a control that shows only a summary, such as "3 selected". One mark alone could be a highlight, so marks
    /// count only once all the options have one.
    fn mark_exactly(&self, at_first: &[String]) -> Attempt<bool> {
        let marked_now = || {
            self.open()?;
            let live = self.driver.on_screen()?;
            let parts = self.parts(live.tree())?;
            let is_marked = |it: &&Element| {
                is_option(it.role) && it.states.intersects(States::SELECTED | States::CHECKED)
            };
            let marked = parts.iter().filter_map(|id| live.tree().element(*id)).filter(is_marked);
            Ok::<Vec<String>, Abort>(marked.map(|option| option.name.clone()).collect())
        };
        // Picking an option that was chosen already has taken it away.
        let marked = marked_now()?;
        self.options
            .iter()
            .filter(|it| holds(at_first, it) && !holds(&marked, it))
            .try_for_each(|it| self.pick(it))?;
        let marked = marked_now()?;
        if !self.options.iter().all(|option| holds(&marked, option)) {
            return Ok(false);
        }
        marked.iter().filter(|it| !holds(self.options, it)).try_for_each(|other| self.pick(other))?;
        let marked = marked_now()?;
        Ok(marked.len() == self.options.len() && self.options.iter().all(|option| holds(&marked, option)))
    }

    fn open(&self) -> Attempt<()> {
        if self.is_open()? {
            return Ok(());
        }
        self.click(self.opener.id)?;
        let wait = if self.field.is_some() { Duration::ZERO } else { OPENING_TIME };
        self.driver
            .holds_within(wait, ErrorType::NotApplied.because("The list has not opened."), |_| self.is_open())
            .map(drop)
    }

    fn click(&self, id: NodeId) -> Attempt<()> {
        press_element(self.driver, &finder_of_id(id), &Operation::Invoke)?;
        settle(self.driver);
        Ok(())
    }

    fn pick(&self, option: &str) -> Attempt<()> {
        let driver = self.driver;
        self.open()?;
        let finder = &|live: &mut TreeGuard<'_>, _: Retry| self.find(live.tree(), option);
        let is_listed = || {
            let found = examine(driver, finder, Actionability::Exists, Retry::OnChange);
            Ok(catch(ErrorType::ElementNotFound, found)?.is_some())
        };
        if !is_listed()? {
            let live = driver.lock()?;
            let (tree, parts) = (live.tree(), self.parts(live.tree())?);
            let is_search =
                |id: &&NodeId| tree.element(**id).is_some_and(|it| it.is(States::EDITABLE | States::FOCUSED));
            let filter = parts.iter().find(is_search).or(self.field.as_ref().map(|field| &field.id));
            let filter = filter.and_then(|id| Resolved::of(tree, *id));
            let rows = tree.virtual_containers(None).into_iter().find(|id| parts.contains(id));
            let rows = rows.and_then(|id| Resolved::of(tree, id));
            drop(live);
            match (filter, rows) {
                (Some(filter), _) => fill_text(driver, &finder_of_id(filter.id), &filter, option)?,
                (None, Some(rows)) => drop(scroll_until(driver, &[rows], Some(option), &is_listed)?),
                (None, None) => {}
            }
        }
        find_element(driver, finder, Actionability::Enabled)?;
        press_element(driver, finder, &Operation::Select)?;
        settle(driver);
        Ok(())
    }

    /// Closes the list, which would take the next click. After a failure the field gets its old text back.
    fn leave(&self, has_failed: bool) -> Attempt<()> {
        let now = self.typed_text()?;
        if let Some(field) =
            self.field.as_ref().filter(|it| has_failed && now.as_deref() != Some(it.element.text()))
        {
            catch(
                ErrorType::NotApplied,
                fill_text(self.driver, &finder_of_id(field.id), field, field.element.text()),
            )?;
        }
        if self.is_expanded()? {
            press_escape(self.driver)?;
            settle(self.driver);
        }
        Ok(())
    }

    fn is_expanded(&self) -> Attempt<bool> {
        Ok(self.driver.read_now(self.opener.id)?.is_some_and(|now| now.is(States::EXPANDED)))
    }

    fn is_open(&self) -> Attempt<bool> {
        if self.opener.element.supports(Patterns::ExpandCollapse) {
            return self.is_expanded();
        }
        let live = self.driver.on_screen()?;
        let is_offered =
            |it: &Element| is_option(it.role) || self.options.iter().any(|name| is_named(it, name));
        Ok(self.parts(live.tree())?.iter().any(|id| live.tree().element(*id).is_some_and(is_offered)))
    }

    fn typed_text(&self) -> Attempt<Option<String>> {
        let Some(field) = &self.field else { return Ok(None) };
        Ok(self.driver.read_now(field.id)?.and_then(|now| now.value))
    }

    /// The elements of the open list, in order.
    fn parts(&self, tree: &Tree) -> Attempt<Vec<NodeId>> {
        let popup = self.pages.popup_of(self.opener.id, self.driver.progress).map_err(Abort::from);
        let popup = catch(ErrorType::ElementStale, popup)?.flatten();
        let own = tree.element(self.opener.id).and_then(|opener| opener.bounds);
        let is_part = |id: NodeId, node: &Node| {
            let area = node.element.bounds.unwrap_or_default();
            let is_in_opener = own.is_some_and(|own| own.encloses(area))
                && (!is_option(node.element.role) || tree.is_within(id, self.opener.id));
            let is_new = !self.earlier.contains(&id) && !is_in_opener && area.height >= LEGIBLE;
            node.presence != Presence::Hidden
                && (is_new || popup.is_some_and(|popup| tree.is_within(id, popup)))
        };
        Ok(tree.iter().filter(|(id, node)| is_part(*id, node)).map(|(id, _)| id).collect())
    }

    /// An option with a role comes before a plain text, which some lists are made of.
    fn find(&self, tree: &Tree, option: &str) -> Attempt<NodeId> {
        let parts = self.parts(tree)?;
        let with = |has_role: &dyn Fn(Role) -> bool| {
            let nodes = parts.iter().filter_map(|id| Some((*id, tree.get(*id)?)));
            nodes.filter(|(_, node)| has_role(node.element.role)).collect::<Vec<_>>()
        };
        let (options, texts) = (
            with(&is_option),
            with(&|role| matches!(role, Role::Text | Role::Hyperlink | Role::Button | Role::Group)),
        );
        for candidates in [&options, &texts] {
            let named = candidates.iter().filter(|(_, node)| is_named(&node.element, option));
            let named: Vec<_> = named.map(|(id, _)| *id).collect();
            let is_outermost =
                |id: &NodeId| !named.iter().any(|other| other != id && tree.is_within(*id, *other));
            match named.iter().copied().filter(is_outermost).collect::<Vec<_>>()[..] {
                [] => {}
                [one] => return Ok(one),
                ref several => return Err(one_of_several("option", option, tree, several)),
            }
        }
        let listed =
            if options.iter().any(|(_, node)| !node.element.name.is_empty()) { options } else { texts };
        Err(not_among("option", option, "It", listed.into_iter().map(|(_, node)| node)))
    }

    fn marked_options(&self) -> Attempt<Vec<String>> {
        let live = self.driver.on_screen()?;
        let is_marked = |node: &Node| node.element.states.intersects(States::SELECTED | States::CHECKED);
        let parts = self.parts(live.tree())?;
        let marked = parts.iter().filter(|id| live.tree().get(**id).is_some_and(is_marked));
        Ok(marked
            .flat_map(|id| live.tree().subtree(*id))
            .map(|(_, node)| node.element.name.clone())
            .collect())
    }
}
