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
use super::toggle::{ExpandState, open_by_click, press_escape, read_openness, wrong_state};
use crate::live::Scope;
use crate::live::application::TreeGuard;
use crate::look::ocr::{aim_at_text_in, best_recognizer};
use crate::look::text::{current_choice, is_option};
use crate::pipeline::actionable::{examine, examine_in_view, find_element};
use crate::pipeline::describe::report_element;
use crate::pipeline::evidence::{confirm, holds_until_caught_up, is_already};
use crate::pipeline::input::{acquire_input, aim_at_element};
use crate::pipeline::into_view::scroll_until;
use crate::pipeline::popups::popups_apart_from;
use crate::pipeline::resolve::{ask_containers, finder_for, finder_of_id, resolve_one};
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, Finder, Job, Resolved, Run, Turn, named_within, not_among,
    one_of_several,
};

/// An open list that has shown no items in the tree by then has none there.
const LIST_TIME: Duration = Duration::from_secs(1);

impl Run for verbs::Select {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, |driver, locator| select(driver, locator, &self.option))
    }
}

pub fn select(driver: &Driver<'_>, locator: &Locator, option: &str) -> Attempt<()> {
    let container = find_element(driver, &finder_for(driver, locator), Actionability::Enabled)?;
    let is_leaf = driver.borrow()?.tree().get(container.id).is_some_and(|node| node.children.is_empty());
    match container.element.role {
        Role::ComboBox => choose(driver, &container, option),
        Role::Button | Role::Edit | Role::Hyperlink | Role::Text if is_leaf => {
            Err(container.cannot("has no options", "Name a combo box, a list, a tab or a radio button."))
        }
        _ => pick(driver, locator, option),
    }
}

/// From a container whose options are all there to be clicked.
fn pick(driver: &Driver<'_>, locator: &Locator, option: &str) -> Attempt<()> {
    let finder = &|live: &mut TreeGuard<'_>, turn: Turn| {
        let named = resolve_one(driver, live, locator, turn)?;
        let top = group_of(live.tree(), named).unwrap_or(named);
        if options(live.tree(), top, option).is_empty() {
            ask_containers(driver, live, Some(option), turn)?;
        }
        only(live.tree(), top, options(live.tree(), top, option), option)
    };
    scroll_to_option(driver, locator, finder, option)?;
    let item = find_element(driver, finder, Actionability::Exists)?;
    if is_already(driver, &item, |now| is_chosen(driver, &item, now))? {
        return Ok(());
    }
    let item = press_element(driver, finder, &Operation::Select)?;
    confirm(
        driver,
        &item,
        |now| is_chosen(driver, &item, now),
        |_| wrong_state(&item, "selected", "not selected"),
    )
}

/// For a list that holds only the rows in view, and gives no other on request.
fn scroll_to_option(driver: &Driver<'_>, list: &Locator, finder: Finder<'_>, option: &str) -> Attempt<()> {
    let is_found = || match examine(driver, finder, Actionability::Exists, Turn::Prompted) {
        Err(abort) if abort.is(ErrorType::ElementNotFound) => Ok(false),
        other => other.map(|_| true),
    };
    let top = find_element(driver, &finder_for(driver, list), Actionability::Exists)?;
    if driver.borrow()?.tree().virtual_containers(Some(top.id)).is_empty() || is_found()? {
        return Ok(());
    }
    let (area, _) = driver
        .until(|turn| examine_in_view(driver, &finder_for(driver, list), Actionability::Enabled, turn))?;
    scroll_until(driver, &[area], Some(option), &is_found).map(drop)
}

fn is_chosen(driver: &Driver<'_>, item: &Resolved, now: &Element) -> Attempt<bool> {
    let is_marked = |element: &Element| element.states.intersects(States::SELECTED | States::CHECKED);
    if is_marked(now) {
        return Ok(true);
    }
    let mut live = driver.borrow()?;
    let row = live
        .tree()
        .ancestors(item.id)
        .next()
        .filter(|(_, row)| row.element.role == Role::DataItem)
        .map(|(row, _)| row);
    Ok(row
        .map(|row| live.read_now(row, driver.progress))
        .transpose()?
        .flatten()
        .is_some_and(|row| is_marked(&row)))
}

fn choose(driver: &Driver<'_>, combo: &Resolved, option: &str) -> Attempt<()> {
    let shows_it = |now: &Element| {
        Ok(current_choice(driver, combo.id, now)?.is_some_and(|chosen| same_name(option, &chosen)))
    };
    // Text that was typed into its field is no choice: a form may drop it when the focus leaves.
    let is_typed = has_field(driver, combo)? && shows_it(&combo.element)?;
    if !is_typed && is_already(driver, combo, shows_it)? {
        return Ok(());
    }
    // Most toolkits list the options while the box is closed, so a wrong one need open nothing.
    let listed = driver.until(|turn| {
        let live = driver.look(Scope::All, turn.trust())?;
        let tree = live.tree();
        if !tree.subtree(combo.id).any(|(_, node)| is_option(node.element.role)) {
            return Ok(None);
        }
        Ok(Resolved::of(tree, only(tree, combo.id, named_within(tree, combo.id, option, is_option), option)?))
    })?;
    match (&listed, driver.job.in_background()) {
        (Some(item), _) if item.element.is(States::DISABLED) && item.presence != Presence::Hidden => {
            return Err(item.not_yet(ErrorType::ElementDisabled, "is disabled", "Choose another option."));
        }
        (Some(item), true) => driver.operate(item, &Operation::Select)?,
        // The list of a page's `select` is the browser's own, which no input to the page reaches.
        (Some(item), false)
            if driver.job.has(Capabilities::OPAQUE_WIDGETS) && item.element.bounds.is_none() =>
        {
            drop(aim_at_element(driver, &finder_of_id(combo.id), Actionability::Enabled)?);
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
    report_element(driver, &*driver.borrow()?, combo.id)?;
    if current_choice(driver, combo.id, &combo.element)?.is_none() {
        return Ok(());
    }
    let holds = |now: &Element| Ok(shows_it(now)? && !(is_typed && now.is(States::EXPANDED)));
    confirm(driver, combo, holds, |now| wrong_state(combo, &quote(option), &excerpt(now.text(), 60)))
}

fn has_field(driver: &Driver<'_>, combo: &Resolved) -> Attempt<bool> {
    Ok(driver.borrow()?.tree().subtree(combo.id).any(|(_, node)| {
        node.element.is(States::EDITABLE)
            && node.presence != Presence::Hidden
            && !is_option(node.element.role)
    }))
}

/// A field that suggests as one types has no list to open, so its text is typed again.
fn bring_up_suggestions(driver: &Driver<'_>, combo: &Resolved) -> Attempt<()> {
    let is_closed = |now: &Element| Ok(read_openness(driver, combo, now)? == ExpandState::Closed);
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
    if read_openness(driver, combo, now.as_ref().unwrap_or(&combo.element))? == ExpandState::Closed {
        open_by_click(driver, combo)?;
    }
    let finder = &|live: &mut TreeGuard<'_>, _: Turn| {
        let tree = live.tree();
        // The list may hang under the box, or be a window of its own.
        let elsewhere = tree.roots().iter().copied().filter(|root| {
            *root != combo.root && tree.element(*root).is_some_and(|root| root.name.is_empty())
        });
        let tops = [combo.id].into_iter().chain(tree.active_layer()).chain(elsewhere);
        let tops = tops.chain((!driver.job.has(Capabilities::POPUP_WINDOWS)).then_some(combo.root));
        let found = tops.map(|top| options(tree, top, option)).find(|found| !found.is_empty());
        only(tree, combo.id, found.unwrap_or_default(), option)
    };
    let is_shown = |turn| examine(driver, finder, Actionability::Exists, turn).map(drop);
    let shown = driver
        .until(|turn| match is_shown(turn) {
            Err(_) if !popups_apart_from(driver, combo)?.is_empty() => Ok(()),
            other => other,
        })
        .and_then(|()| driver.until_by(&driver.progress.with_timeout(LIST_TIME), is_shown));
    let chosen = match shown {
        Ok(()) => press_element(driver, finder, &Operation::Select).map(drop),
        // Firefox calls its open list hidden, and GTK 4 leaves it out of the tree.
        Err(abort)
            if abort.is(ErrorType::ElementNotFound)
                && read_openness(driver, combo, &combo.element)? == ExpandState::Open =>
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

/// In an open list, from its top. The arrow keys pass over what is disabled.
fn choose_by_keys(driver: &Driver<'_>, combo: &Resolved, item: &Resolved) -> Attempt<()> {
    let live = driver.borrow()?;
    let before = live.tree().subtree(combo.id).take_while(|(id, _)| *id != item.id);
    let steps =
        before.filter(|(_, node)| is_option(node.element.role) && !node.element.is(States::DISABLED)).count();
    drop(live);
    let keys = [Key::Home].into_iter().chain(std::iter::repeat_n(Key::Down, steps)).chain([Key::Enter]);
    let input = acquire_input(driver)?;
    input.keys(&input.take_focus(None)?, &keys.map(|key| Keystroke::Chord(key.into())).collect::<Vec<_>>())
}

/// For a list that is drawn and is in no tree.
fn choose_by_ocr(driver: &Driver<'_>, combo: &Resolved, option: &str, not_found: Abort) -> Attempt<()> {
    let popups = popups_apart_from(driver, combo)?;
    if popups.is_empty() || best_recognizer(driver.job).engine().languages().is_err() {
        return Err(not_found);
    }
    let (input, aim) = aim_at_text_in(driver, option, &|| Ok(popups.clone()))?;
    input.click(&aim, Button::Left, 1)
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
    // A page's content hangs under its tab in GTK 3, and may repeat the tab's name.
    let is_tab = |id: &NodeId| tree.element(*id).is_some_and(|element| element.role == Role::TabItem);
    if found.iter().any(is_tab) {
        found.retain(|id| is_tab(id));
    }
    let outer = found.clone();
    found.retain(|id| !outer.iter().any(|other| other != id && tree.is_within(*id, *other)));
    found
}

fn only(tree: &Tree, top: NodeId, found: Vec<NodeId>, name: &str) -> Attempt<NodeId> {
    match found[..] {
        [one] => Ok(one),
        [] => {
            let others = tree.subtree(top).map(|(_, node)| node).filter(|node| is_option(node.element.role));
            Err(not_among("option", name, "It", others))
        }
        _ => Err(one_of_several("option", name, tree, &found)),
    }
}
