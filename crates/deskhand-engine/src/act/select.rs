//! `select`: an option of a combo box, a list, a set of tabs or a radio group.

use std::time::Duration;

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Capabilities, Keystroke, Operation};
use deskhand_base::text::{excerpt, quote, same_name};
use deskhand_base::{ErrorType, Role};
use deskhand_protocol::verbs;
use deskhand_tree::selector::Locator;
use deskhand_tree::{Element, NodeId, Presence, States, Tree};

use super::fill::fill_text;
use super::pointer::press_element;
use super::toggle::{ExpandState, expand_state, open_by_click, press_escape, wrong_state};
use crate::live::{Scope, TreeGuard};
use crate::look::ocr::{has_ocr, point_at_text_in};
use crate::look::text::{current_choice, is_option};
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, Finder, Job, Resolved, Retry, Run, acquire_input, ask_containers,
    catch, confirm, examine, find_element, find_in_view, finder_for, finder_of_id, holds_until_caught_up,
    is_already, named_within, not_among, one_of_several, point_at_element, popups_apart_from, report_element,
    resolve_one, scroll_until,
};

/// How long an open list may take to show its items in the tree.
const LIST_TIME: Duration = Duration::from_secs(1);

impl Run for verbs::Select {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, |driver, locator| select(driver, locator, &self.option))
    }
}

pub fn select(driver: &Driver<'_>, locator: &Locator, option: &str) -> Attempt<()> {
    let container = find_element(driver, &finder_for(driver, locator), Actionability::Enabled)?;
    let is_leaf = driver.lock()?.tree().get(container.id).is_some_and(|node| node.children.is_empty());
    match container.element.role {
        Role::ComboBox => select_in_combo(driver, &container, option),
        Role::Button | Role::Edit | Role::Hyperlink | Role::Text if is_leaf => {
            Err(container.cannot("has no options", "Name a combo box, a list, a tab or a radio button."))
        }
        _ => select_in_list(driver, locator, option),
    }
}

/// Selects in a container that need not be opened first.
fn select_in_list(driver: &Driver<'_>, locator: &Locator, option: &str) -> Attempt<()> {
    let finder = &|live: &mut TreeGuard<'_>, retry: Retry| {
        let named = resolve_one(driver, live, locator, retry)?;
        let top = group_of(live.tree(), named).unwrap_or(named);
        if options(live.tree(), top, option).is_empty() {
            ask_containers(driver, live, Some(option), retry)?;
        }
        only_option(live.tree(), top, options(live.tree(), top, option), option)
    };
    scroll_to_option(driver, locator, finder, option)?;
    let item = find_element(driver, finder, Actionability::Exists)?;
    if is_already(driver, &item, |now| is_chosen(driver, &item, now))? {
        return Ok(());
    }
    let item = press_element(driver, finder, &Operation::Select)?;
    let mismatch = |_: &Element| wrong_state(&item, "selected", "not selected");
    confirm(driver, &item, |now| is_chosen(driver, &item, now), mismatch)
}

/// Scrolls a virtual list that cannot return an item by name.
fn scroll_to_option(driver: &Driver<'_>, list: &Locator, finder: Finder<'_>, option: &str) -> Attempt<()> {
    let found = || examine(driver, finder, Actionability::Exists, Retry::OnChange);
    let is_found = || Ok(catch(ErrorType::ElementNotFound, found())?.is_some());
    let top = find_element(driver, &finder_for(driver, list), Actionability::Exists)?;
    if driver.lock()?.tree().virtual_containers(Some(top.id)).is_empty() || is_found()? {
        return Ok(());
    }
    let area = find_in_view(driver, &finder_for(driver, list), Actionability::Enabled)?;
    scroll_until(driver, &[area], Some(option), &is_found).map(drop)
}

fn is_chosen(driver: &Driver<'_>, item: &Resolved, now: &Element) -> Attempt<bool> {
    let is_marked = |element: &Element| element.states.intersects(States::SELECTED | States::CHECKED);
    if is_marked(now) {
        return Ok(true);
    }
    let mut live = driver.lock()?;
    let parent = live.tree().ancestors(item.id).next();
    let Some((row, _)) = parent.filter(|(_, it)| it.element.role == Role::DataItem) else { return Ok(false) };
    Ok(live.read_now(row, driver.progress)?.is_some_and(|row| is_marked(&row)))
}

fn select_in_combo(driver: &Driver<'_>, combo: &Resolved, option: &str) -> Attempt<()> {
    let shows_it = |now: &Element| {
        Ok(current_choice(driver, combo.id, now)?.is_some_and(|chosen| same_name(option, &chosen)))
    };
    // Text that was typed into the field is not a choice yet: a form may drop it when the focus leaves.
    let is_typed = has_field(driver, combo)? && shows_it(&combo.element)?;
    if !is_typed && is_already(driver, combo, shows_it)? {
        return Ok(());
    }
    // Most toolkits list the options while the box is closed, so a wrong option fails without opening it.
    let listed = driver.until(|retry| {
        let live = driver.look(Scope::All, retry.trust())?;
        let tree = live.tree();
        if !tree.subtree(combo.id).any(|(_, node)| is_option(node.element.role)) {
            return Ok(None);
        }
        Ok(Resolved::of(
            tree,
            only_option(tree, combo.id, named_within(tree, combo.id, option, is_option), option)?,
        ))
    })?;
    match (&listed, driver.job.in_background()) {
        (Some(item), _) if item.element.is(States::DISABLED) && item.presence != Presence::Hidden => {
            return Err(item.not_yet(ErrorType::ElementDisabled, "is disabled", "Choose another option."));
        }
        (Some(item), true) => driver.operate(item, &Operation::Select)?,
        // An opaque widget's list, such as that of a page's `select`, is drawn by the browser and gets no page input.
        (Some(item), false)
            if driver.job.has(Capabilities::OPAQUE_WIDGETS) && item.element.bounds.is_none() =>
        {
            drop(point_at_element(driver, &finder_of_id(combo.id), Actionability::Enabled)?);
            driver.operate(item, &Operation::Select)?;
        }
        (None, true) => {
            return Err(combo.cannot("lists its options only while it is open", "Leave out `--background`."));
        }
        (_, false) => {
            if is_typed && listed.is_none() {
                bring_up_suggestions(driver, combo)?;
            }
            choose_by_pointer(driver, combo, listed.as_ref(), option)?;
        }
    }
    report_element(driver, &*driver.lock()?, combo.id)?;
    if current_choice(driver, combo.id, &combo.element)?.is_none() {
        return Ok(());
    }
    let holds = |now: &Element| Ok(shows_it(now)? && !(is_typed && now.is(States::EXPANDED)));
    confirm(driver, combo, holds, |now| wrong_state(combo, &quote(option), &excerpt(now.text(), 60)))
}

fn has_field(driver: &Driver<'_>, combo: &Resolved) -> Attempt<bool> {
    Ok(driver.lock()?.tree().subtree(combo.id).any(|(_, node)| {
        node.element.is(States::EDITABLE)
            && node.presence != Presence::Hidden
            && !is_option(node.element.role)
    }))
}

/// A field that suggests as one types has no list to open, so its text is typed again.
fn bring_up_suggestions(driver: &Driver<'_>, combo: &Resolved) -> Attempt<()> {
    let is_closed = |now: &Element| Ok(expand_state(driver, combo, now)? == ExpandState::Closed);
    if combo.element.is(States::EDITABLE) && holds_until_caught_up(driver, combo, is_closed)? {
        fill_text(driver, &finder_of_id(combo.id), combo, combo.element.text())?;
    }
    Ok(())
}

fn choose_by_pointer(
    driver: &Driver<'_>,
    combo: &Resolved,
    listed: Option<&Resolved>,
    option: &str,
) -> Attempt<()> {
    let now = driver.read_now(combo.id)?;
    if expand_state(driver, combo, now.as_ref().unwrap_or(&combo.element))? == ExpandState::Closed {
        open_by_click(driver, combo)?;
    }
    let finder = &|live: &mut TreeGuard<'_>, _: Retry| {
        let tree = live.tree();
        // The list may hang under the box, or be a window of its own.
        let elsewhere = tree.roots().iter().copied().filter(|root| {
            *root != combo.root && tree.element(*root).is_some_and(|root| root.name.is_empty())
        });
        let tops = [combo.id].into_iter().chain(tree.active_layer()).chain(elsewhere);
        let tops = tops.chain((!driver.job.has(Capabilities::POPUP_WINDOWS)).then_some(combo.root));
        let found = tops.map(|top| options(tree, top, option)).find(|found| !found.is_empty());
        only_option(tree, combo.id, found.unwrap_or_default(), option)
    };
    let is_shown = |retry| examine(driver, finder, Actionability::Exists, retry).map(drop);
    let shown = driver
        .until(|retry| match is_shown(retry) {
            Err(_) if !popups_apart_from(driver, combo)?.is_empty() => Ok(()),
            other => other,
        })
        .and_then(|()| driver.until_by(&driver.progress.with_timeout(LIST_TIME), is_shown));
    let chosen = match shown {
        Ok(()) => press_element(driver, finder, &Operation::Select).map(drop),
        // Firefox calls its open list hidden, and GTK 4 leaves it out of the tree.
        Err(abort)
            if abort.is(ErrorType::ElementNotFound)
                && expand_state(driver, combo, &combo.element)? == ExpandState::Open =>
        {
            match listed {
                Some(item) => choose_by_keys(driver, combo, item),
                None => choose_by_ocr(driver, combo, option, abort),
            }
        }
        Err(abort) => Err(abort),
    };
    if chosen.is_err() && !popups_apart_from(driver, combo)?.is_empty() {
        press_escape(driver)?;
    }
    chosen
}

/// Moves down from the top of an open list. The arrow keys skip disabled options.
fn choose_by_keys(driver: &Driver<'_>, combo: &Resolved, item: &Resolved) -> Attempt<()> {
    let live = driver.lock()?;
    let before = live.tree().subtree(combo.id).take_while(|(id, _)| *id != item.id);
    let steps =
        before.filter(|(_, node)| is_option(node.element.role) && !node.element.is(States::DISABLED)).count();
    drop(live);
    let keys = [Key::Home].into_iter().chain(std::iter::repeat_n(Key::Down, steps)).chain([Key::Enter]);
    let input = acquire_input(driver)?;
    input.keys(&input.take_focus(None)?, &keys.map(|key| Keystroke::Chord(key.into())).collect::<Vec<_>>())
}

/// For a list that is drawn but missing from the tree.
fn choose_by_ocr(driver: &Driver<'_>, combo: &Resolved, option: &str, not_found: Abort) -> Attempt<()> {
    let popups = popups_apart_from(driver, combo)?;
    if popups.is_empty() || !has_ocr(driver.job) {
        return Err(not_found);
    }
    let (input, hit) = point_at_text_in(driver, option, &|| Ok(popups.clone()))?;
    input.click(&hit, Button::Left, 1)
}

/// A radio button stands for its group, and a tab for its row of tabs. Each may be wrapped, as in its label.
fn group_of(tree: &Tree, id: NodeId) -> Option<NodeId> {
    const WRAPPERS: usize = 3;
    // GTK 4.8 calls a radio button a check box.
    let role = tree.element(id).map(|element| element.role);
    let role = role.filter(|role| matches!(role, Role::RadioButton | Role::TabItem | Role::CheckBox))?;
    let holds_another =
        |above: &NodeId| tree.subtree(*above).any(|(other, node)| other != id && node.element.role == role);
    let above = || tree.ancestors(id).map(|(above, _)| above);
    above().take(WRAPPERS).find(holds_another).or_else(|| above().next())
}

fn options(tree: &Tree, top: NodeId, name: &str) -> Vec<NodeId> {
    let mut found = named_within(tree, top, name, is_option);
    found.retain(|id| tree.get(*id).is_some_and(|node| node.presence != Presence::Hidden));
    // In GTK 3 a tab's content is under the tab, and may repeat the tab's name.
    let is_tab = |id: &NodeId| tree.element(*id).is_some_and(|element| element.role == Role::TabItem);
    if found.iter().any(is_tab) {
        found.retain(|id| is_tab(id));
    }
    let outer = found.clone();
    found.retain(|id| !outer.iter().any(|other| other != id && tree.is_within(*id, *other)));
    found
}

fn only_option(tree: &Tree, top: NodeId, found: Vec<NodeId>, name: &str) -> Attempt<NodeId> {
    match found[..] {
        [one] => Ok(one),
        [] => {
            let others = tree.subtree(top).map(|(_, node)| node).filter(|node| is_option(node.element.role));
            Err(not_among("option", name, "It", others))
        }
        _ => Err(one_of_several("option", name, tree, &found)),
    }
}
