//! `select` on a combo box.

use std::time::Duration;

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Capabilities, Keystroke, Operation};
use deskhand_base::text::{excerpt, quote, same_name};
use deskhand_base::{ErrorType, Role};
use deskhand_tree::{Element, NodeId, Patterns, Presence, States, Tree};

use super::fill::fill_text;
use super::focus::not_focused;
use super::options::{only_option, options};
use super::pointer::press_element;
use super::toggle::{ExpandState, expand_state, open_by_click, press_escape, wrong_state};
use crate::live::{Scope, TreeGuard, Trust};
use crate::look::ocr::{has_ocr, point_at_text_in};
use crate::look::text::{current_choice, is_option, shown_option};
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, Resolved, Retry, acquire_input, ask_containers, catch, confirm,
    examine, find_element, finder_of_id, holds_until_caught_up, is_already, named_within, point_at_element,
    popups_apart_from, report_element, shows_unplaced_popup,
};

/// How long an open list may take to show its items in the tree.
const LIST_TIME: Duration = Duration::from_secs(1);

/// The box around a field and an arrow that are a combo box only to the eye, as LibreOffice builds them. Its newer
/// toolbars list nothing inside that box.
pub fn drop_down_of(tree: &Tree, id: NodeId) -> Option<NodeId> {
    let own = tree.get(id)?;
    let outer = if own.element.role == Role::Edit { own.parent? } else { id };
    let node = tree.get(outer).filter(|node| matches!(node.element.role, Role::Group | Role::Pane))?;
    let shown = tree.subtree(outer).filter(|(_, node)| node.presence == Presence::OnScreen);
    let parts: Vec<_> = shown.map(|(_, node)| &node.element).filter(|it| it.is_control()).take(3).collect();
    let is_in_toolbar = tree.element(node.parent?)?.role == Role::ToolBar;
    let is_drop_down = match parts[..] {
        [] => is_in_toolbar && node.element.is(States::FOCUSABLE),
        [field, arrow] => {
            field.role == Role::Edit && arrow.name.is_empty() && arrow.supports(Patterns::Toggle)
        }
        _ => false,
    };
    is_drop_down.then_some(outer)
}

pub fn select_in_combo(driver: &Driver<'_>, combo: &Resolved, option: &str) -> Attempt<()> {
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
        let shown = shown_option(tree, combo.id);
        if !tree.subtree(combo.id).any(|(id, node)| is_option(node.element.role) && Some(id) != shown) {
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
        (_, true)
            if driver.job.has(Capabilities::EXPANDS_POPUPS)
                && combo.element.supports(Patterns::ExpandCollapse) =>
        {
            choose_by_request(driver, combo, option)?;
        }
        (Some(item), true) => driver.operate(item, &Operation::Select)?,
        // An opaque widget's list, such as that of a page's `select`, is drawn by the browser and gets no page input.
        // On Wayland, nothing tells that Firefox's list is open.
        (Some(item), false)
            if (driver.job.has(Capabilities::OPAQUE_WIDGETS) && item.element.bounds.is_none())
                || (driver.job.has(Capabilities::UNCERTAIN_PLACES) && item.element.framework == "Gecko") =>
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

/// An open list may hang under the box, or be a window of its own.
fn places_of_list<'t>(tree: &'t Tree, combo: &Resolved) -> impl Iterator<Item = NodeId> + use<'t> {
    let (own, is_list) = (combo.root, |root: &Element| root.name.is_empty() || root.role == Role::List);
    let elsewhere = tree
        .roots()
        .iter()
        .copied()
        .filter(move |root| *root != own && tree.element(*root).is_some_and(is_list));
    [combo.id].into_iter().chain(tree.active_layer()).chain(elsewhere)
}

/// Opens the list, selects the option and closes the list, with no input.
fn choose_by_request(driver: &Driver<'_>, combo: &Resolved, option: &str) -> Attempt<()> {
    driver.operate(combo, &Operation::Expand)?;
    // The list of a window that is not in front may close again at once, and still take a selection.
    let listed = |tree: &Tree| {
        let mut found = places_of_list(tree, combo).map(|top| named_within(tree, top, option, is_option));
        found.find(|found| !found.is_empty()).unwrap_or_default()
    };
    let finder = &|live: &mut TreeGuard<'_>, retry: Retry| {
        driver.refresh(live, Scope::All, Trust::Changes)?;
        if listed(live.tree()).is_empty() {
            ask_containers(driver, live, Some(option), retry)?;
        }
        only_option(live.tree(), combo.id, listed(live.tree()), option)
    };
    let chosen = find_element(driver, finder, Actionability::Exists).and_then(|item| {
        match item.element.is(States::DISABLED) {
            true => Err(item.disabled()),
            false => driver.operate(&item, &Operation::Select),
        }
    });
    if driver.read_now(combo.id)?.is_some_and(|now| now.is(States::EXPANDED)) {
        driver.operate(combo, &Operation::Collapse)?;
    }
    chosen
}

fn choose_by_pointer(
    driver: &Driver<'_>,
    combo: &Resolved,
    listed: Option<&Resolved>,
    option: &str,
) -> Attempt<()> {
    let now = driver.read_now(combo.id)?;
    let was_closed =
        expand_state(driver, combo, now.as_ref().unwrap_or(&combo.element))? == ExpandState::Closed;
    if was_closed {
        open_by_click(driver, combo)?;
    }
    let finder = &|live: &mut TreeGuard<'_>, _: Retry| {
        let tree = live.tree();
        let tops = places_of_list(tree, combo);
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
    // An open list would take the next command's click. Swing's is no window.
    let is_expanded =
        || driver.read_now(combo.id).is_ok_and(|now| now.is_some_and(|now| now.is(States::EXPANDED)));
    let is_unplaced = || driver.on_screen().is_ok_and(|live| shows_unplaced_popup(&live));
    if chosen.is_err() && (!popups_apart_from(driver, combo)?.is_empty() || is_expanded() || is_unplaced()) {
        press_escape(driver)?;
    } else if chosen.as_ref().is_err_and(|abort| abort.is(ErrorType::ElementNotFound))
        && was_closed
        && listed.is_none()
        && !driver.source()?.places_popups()
    {
        // If the list is not open, Escape would close a dialog. A click is harmless, and is refused if it is known to be open.
        if catch(ErrorType::InputUnavailable, open_by_click(driver, combo))?.is_none() {
            press_escape(driver)?;
        }
        let hint = "Open it with `click`, and choose with `press Down` and `press Enter`.";
        return Err(combo.cannot("does not list its options on this Wayland desktop", hint));
    }
    chosen
}

/// Moves down from the top of an open list. The arrow keys skip disabled options.
fn choose_by_keys(driver: &Driver<'_>, combo: &Resolved, item: &Resolved) -> Attempt<()> {
    let live = driver.lock()?;
    let before = live.tree().subtree(combo.id).take_while(|(id, _)| *id != item.id);
    let steps =
        before.filter(|(_, node)| is_option(node.element.role) && !node.element.is(States::DISABLED)).count();
    // The list is only inferred to be open. If it is not, the keys would change whatever has the focus.
    let is_other_field = |id: NodeId, element: &Element| {
        element.is(States::FOCUSED | States::EDITABLE) && !live.tree().is_within(id, combo.id)
    };
    if live.tree().subtree(combo.root).any(|(id, node)| is_other_field(id, &node.element)) {
        return Err(not_focused(combo));
    }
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
    let (input, hit) = point_at_text_in(driver, option, &popups)?;
    input.click(&hit, Button::Left, 1)
}
