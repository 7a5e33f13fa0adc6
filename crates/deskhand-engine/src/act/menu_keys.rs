//! Reaches a menu's item with the arrow keys. Qt lists an item that is in two menus only in the first.

use deskhand_backend::keys::Key;
use deskhand_base::Role;
use deskhand_base::text::same_name;
use deskhand_protocol::ElementInfo;
use deskhand_tree::{Node, Presence, Tree};

use crate::pipeline::{Attempt, Driver, Resolved, acquire_input, describe, info_at};

/// More than any menu's padding, and less than any item's height.
const LEAST_GAP: i32 = 16;
const MOST_ITEMS: usize = 200;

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
    let focused = || -> Attempt<_> { Ok(driver.source()?.last_focused(menu.id, driver.progress)?) };
    let (mut last, mut seen) = (focused()?, Vec::new());
    for step in 0..MOST_ITEMS {
        press(driver, Key::Down)?;
        // An item from before the menu opened may be the first one again, and then comes up after a round.
        let now = focused()?;
        let id = match now.filter(|_| now != std::mem::replace(&mut last, now)) {
            None if step == 0 => continue,
            Some(id) if !seen.contains(&id) => id,
            _ => break,
        };
        seen.push(id);
        if let Some(element) =
            driver.read_now(id)?.filter(|it| it.role == Role::MenuItem && same_name(name, &it.name))
        {
            let info =
                ElementInfo { control_type: element.role, name: element.name.clone(), ..info_at(None, &[]) };
            driver.job.report(|outcome| outcome.element = Some(info));
            let described = describe(&element);
            return Ok(Some(Resolved { id, element, described, ..menu.clone() }));
        }
    }
    Ok(None)
}

pub fn press(driver: &Driver<'_>, key: Key) -> Attempt<()> {
    let input = acquire_input(driver)?;
    input.press(&input.take_focus(None)?, key)
}
