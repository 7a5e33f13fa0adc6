//! Finds an option by its name in a list, a tree, a sheet or a group.

use deskhand_base::Role;
use deskhand_tree::selector::Locator;
use deskhand_tree::{NodeId, Presence, Tree};

use crate::live::TreeGuard;
use crate::look::text::is_option;
use crate::pipeline::{
    Attempt, Driver, Retry, ask_containers, named_within, not_among, one_of_several, resolve_one,
};

pub fn option_finder<'f>(
    driver: &'f Driver<'_>,
    list: &'f Locator,
    option: &'f str,
) -> impl Fn(&mut TreeGuard<'_>, Retry) -> Attempt<NodeId> + 'f {
    move |live, retry| {
        let named = resolve_one(driver, live, list, retry)?;
        let top = group_of(live.tree(), named).unwrap_or(named);
        if options(live.tree(), top, option).is_empty() {
            ask_containers(driver, live, Some(option), retry)?;
        }
        only_option(live.tree(), top, options(live.tree(), top, option), option)
    }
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

pub fn options(tree: &Tree, top: NodeId, name: &str) -> Vec<NodeId> {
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

pub fn only_option(tree: &Tree, top: NodeId, found: Vec<NodeId>, name: &str) -> Attempt<NodeId> {
    match found[..] {
        [one] => Ok(one),
        [] => {
            let all = || tree.subtree(top).map(|(_, node)| node).filter(|node| is_option(node.element.role));
            // All of a closed list's options are hidden.
            let is_open = all().any(|node| node.presence != Presence::Hidden);
            Err(not_among(
                "option",
                name,
                "It",
                all().filter(|node| !is_open || node.presence != Presence::Hidden),
            ))
        }
        _ => Err(one_of_several("option", name, tree, &found)),
    }
}
