//! The arrow keys in menus, for what the pointer cannot do. Qt lists an item that is in two menus only in the first.

use std::time::Duration;

use deskhand_backend::Window;
use deskhand_backend::keys::Key;
use deskhand_base::text::same_name;
use deskhand_base::{ErrorType, Role};
use deskhand_protocol::ElementInfo;
use deskhand_tree::{Element, Node, NodeId, Presence, States, Tree};

use crate::pipeline::{Attempt, Driver, Resolved, acquire_input, describe, info_at, popup_windows};

/// More than any menu's padding, and less than any item's height.
const LEAST_GAP: i32 = 16;
/// In a menu with one enabled item, or none, the highlight never moves.
const STEP_TIME: Duration = Duration::from_secs(3);
const OPENING_TIME: Duration = Duration::from_millis(500);

/// The innermost open menu, if it has room for items that it does not list.
pub fn menu_with_gap(tree: &Tree) -> Option<Resolved> {
    let height =
        |node: &Node| node.element.bounds.filter(|_| node.presence == Presence::OnScreen).map(|it| it.height);
    let (id, menu) =
        tree.iter().filter(|(_, node)| node.element.role == Role::Menu && height(node).is_some()).last()?;
    let listed: i32 = tree.children(id).filter_map(|(_, child)| height(child)).sum();
    Resolved::of(tree, id).filter(|_| height(menu).is_some_and(|whole| whole - listed > LEAST_GAP))
}

/// Steps through the menu until the item of this name is highlighted. The keys pass over disabled items.
pub fn highlight(driver: &Driver<'_>, menu: &Resolved, name: &str) -> Attempt<Option<Resolved>> {
    let mut seen = Vec::new();
    while let Some((id, element)) = step_down(driver, menu)?.filter(|(id, _)| !seen.contains(id)) {
        if same_name(name, &element.name) {
            let info =
                ElementInfo { control_type: element.role, name: element.name.clone(), ..info_at(None, &[]) };
            driver.job.report(|outcome| outcome.element = Some(info));
            let described = describe(&element);
            return Ok(Some(Resolved { id, element, described, ..menu.clone() }));
        }
        driver.progress.check()?;
        seen.push(id);
    }
    Ok(None)
}

/// Presses Down, and returns the item that this key highlights. Qt handles a key some time after it has taken it, so
/// the highlight from before could pass for the new one.
fn step_down(driver: &Driver<'_>, menu: &Resolved) -> Attempt<Option<(NodeId, Element)>> {
    let (source, progress) = (driver.source()?, driver.progress);
    let before = source.focus_count(progress)?;
    press(driver, Key::Down)?;
    let mut item = None;
    driver.holds_within(STEP_TIME, ErrorType::NotApplied.because("The highlight has not moved."), |_| {
        if source.focus_count(progress)? > before
            && let Some(id) = source.last_focused(menu.id, progress)?
        {
            item = driver.read_now(id)?.filter(|it| it.role == Role::MenuItem).map(|element| (id, element));
        }
        Ok(item.is_some())
    })?;
    Ok(item)
}

/// In some GTK 3 menus, a quick click only highlights a submenu's title. `popups` were open before it.
pub fn open_by_key_if_closed(driver: &Driver<'_>, title: &Resolved, popups: &[Window]) -> Attempt<()> {
    let is_only_highlighted = || -> Attempt<bool> {
        Ok(popup_windows(driver)?.iter().map(|it| it.id).eq(popups.iter().map(|it| it.id))
            && driver.read_now(title.id)?.is_some_and(|now| now.is(States::SELECTED)))
    };
    let reason = ErrorType::NotApplied.because("The submenu has not opened.");
    if driver.holds_within(OPENING_TIME, reason, |_| Ok(!is_only_highlighted()?))? {
        Ok(())
    } else {
        press(driver, Key::Right)
    }
}

pub fn press(driver: &Driver<'_>, key: Key) -> Attempt<()> {
    let input = acquire_input(driver)?;
    input.press(&input.take_focus(None)?, key)
}
