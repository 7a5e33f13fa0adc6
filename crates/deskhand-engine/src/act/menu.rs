//! `menu "File > Save As"`.

use deskhand_backend::Operation;
use deskhand_base::text::{excerpt, quote, same_name};
use deskhand_base::{ErrorType, Rect, Role};
use deskhand_protocol::parse::{MENU_PATH_HINT, menu_path};
use deskhand_protocol::verbs;
use deskhand_sight::has_caption;
use deskhand_tree::{Node, NodeId, Presence, States, Tree};

use super::pointer::{invoke, press_element};
use super::toggle::{ExpandState, expand_state, press_escape};
use crate::live::{Scope, TreeGuard, Trust};
use crate::look::ocr::{has_ocr, read_windows};
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, Job, Resolved, Retry, Run, examine, find_element, finder_of_id,
    has_open_popup, named_within, not_among, not_yet, one_of_several, popup_windows, report_element,
};

impl Run for verbs::Menu {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let path = menu_path(&self.path)?;
        job.on_application(&[], |driver| menu(driver, &path))
    }
}

fn menu(driver: &Driver<'_>, path: &[String]) -> Attempt<()> {
    if driver.job.in_background() {
        return invoke_menu(driver, path);
    }
    let mut walked = walk_menu(driver, path);
    if let (Err(Abort::Failed(error)), [only]) = (&mut walked, path)
        && error.is(ErrorType::ElementNotFound)
        && only.contains(['/', '|', '\\'])
    {
        error.hint = Some(MENU_PATH_HINT.to_owned());
    }
    if walked.is_err() && driver.job.has_sent() {
        // An open menu would swallow whatever is done next.
        for _ in path {
            if !shows_menu(driver, &path[0])? || press_escape(driver).is_err() {
                break;
            }
        }
    }
    walked
}

/// A web page's menu is not a window, so the tree is checked too.
fn shows_menu(driver: &Driver<'_>, title: &str) -> Attempt<bool> {
    let is_open = |node: &Node| {
        node.element.role == Role::MenuItem
            && node.element.is(States::EXPANDED)
            && same_name(title, &node.element.name)
    };
    Ok(has_open_popup(driver)? || driver.on_screen()?.tree().iter().any(|(_, node)| is_open(node)))
}

fn walk_menu(driver: &Driver<'_>, path: &[String]) -> Attempt<()> {
    let mut opener: Option<NodeId> = None;
    for (index, name) in path.iter().enumerate() {
        let by_name =
            &|live: &mut TreeGuard<'_>, _: Retry| item(live.tree(), opener, name, Presence::ScrolledAway);
        let seen = driver.until(|retry| match examine(driver, by_name, Actionability::Exists, retry) {
            Err(abort) if abort.is(ErrorType::ElementNotFound) => {
                item_by_ocr(driver, opener, name)?.map(Some).ok_or(abort)
            }
            other => other.map(|_| None),
        })?;
        let finder = &|live: &mut TreeGuard<'_>, retry: Retry| match seen {
            Some(id) => finder_of_id(id)(live, retry),
            None => by_name(live, retry),
        };
        let resolved = find_element(driver, finder, Actionability::Enabled)?;
        // A second click would close it again.
        if index + 1 == path.len()
            || expand_state(driver, &resolved, &resolved.element)? == ExpandState::Closed
        {
            press_element(driver, finder, &Operation::Invoke)?;
        }
        opener = Some(resolved.id);
    }
    Ok(())
}

/// Finds an item by OCR, since GTK 4.18 names no menu items. `None` if the items have names, or there is no OCR.
fn item_by_ocr(driver: &Driver<'_>, opener: Option<NodeId>, name: &str) -> Attempt<Option<NodeId>> {
    let nameless = nameless_items(driver.lock()?.tree(), opener);
    let popups = popup_windows(driver)?;
    if nameless.is_empty() || popups.is_empty() || !has_ocr(driver.job) {
        return Ok(None);
    }
    let read = read_windows(driver, &popups)?;
    let found: Vec<_> =
        nameless.iter().filter(|(_, area)| has_caption(&read, *area, name)).map(|(id, _)| *id).collect();
    match found[..] {
        [one] => Ok(Some(one)),
        [] => {
            let lines: Vec<_> = read.lines.iter().map(|line| excerpt(&line.text, 40)).collect();
            let hint = format!("The menu's items have no names. It reads {}.", lines.join(", "));
            Err(not_yet(
                ErrorType::ElementNotFound,
                format!("OCR finds no menu item {}.", quote(name)),
                &hint,
            ))
        }
        _ => Err(one_of_several("menu item", name, driver.lock()?.tree(), &found)),
    }
}

/// Invokes the item without opening any menu. The toolkit must list the items of closed menus.
fn invoke_menu(driver: &Driver<'_>, path: &[String]) -> Attempt<()> {
    let Some((first, rest)) = path.split_first() else { return Ok(()) };
    let resolved = driver.until(|retry| {
        let finder = &|live: &mut TreeGuard<'_>, _: Retry| item(live.tree(), None, first, Presence::OnScreen);
        let mut resolved = examine(driver, finder, Actionability::Enabled, retry)?;
        let mut live = driver.look(Scope::All, Trust::Changes)?;
        for name in rest {
            let tree = live.tree();
            let menus = [resolved.id].into_iter().chain(menu_after(tree, resolved.id));
            let mut inside = menus.flat_map(|menu| tree.subtree(menu).skip(1));
            if retry == Retry::Last && !inside.any(|(_, node)| node.element.role == Role::MenuItem) {
                return Err(resolved.cannot("lists no items while it is closed", "Leave out `--background`."));
            }
            drop(inside);
            let id = item(live.tree(), Some(resolved.id), name, Presence::Hidden)?;
            let is_enabled = live.read_now(id, driver.progress)?.is_some_and(|now| !now.is(States::DISABLED));
            resolved = Resolved::of(live.tree(), id).unwrap_or(resolved);
            if !is_enabled {
                return Err(resolved.disabled());
            }
        }
        report_element(driver, &live, resolved.id)?;
        Ok(resolved)
    })?;
    invoke(driver, &resolved)
}

/// Most pages put a submenu after its item, not inside it.
fn menu_after(tree: &Tree, item: NodeId) -> Option<NodeId> {
    let mut later = tree.children(tree.get(item)?.parent?).skip_while(|(id, _)| *id != item);
    let opens = later.next().is_some_and(|(_, node)| node.element.role == Role::MenuItem);
    later.next().filter(|(_, node)| opens && node.element.role == Role::Menu).map(|(id, _)| id)
}

fn is_after_item(tree: &Tree, menu: NodeId) -> bool {
    let parent = tree.get(menu).filter(|node| node.element.role == Role::Menu).and_then(|node| node.parent);
    parent.is_some_and(|parent| tree.children(parent).any(|(item, _)| menu_after(tree, item) == Some(menu)))
}

/// The open menu's items with their bounds, if none of them has a name.
fn nameless_items(tree: &Tree, opener: Option<NodeId>) -> Vec<(NodeId, Rect)> {
    let inside = tree.active_layer().or(opener).into_iter().flat_map(|menu| tree.subtree(menu).skip(1));
    let items: Vec<_> = inside
        .filter(|(_, node)| node.element.role == Role::MenuItem && node.presence == Presence::OnScreen)
        .collect();
    if items.iter().any(|(_, node)| !node.element.name.is_empty()) {
        return Vec::new();
    }
    items.into_iter().filter_map(|(id, node)| Some((id, node.element.bounds?))).collect()
}

/// The item in the menu that `opener` opens; with none, in an open menu, a menu bar, or a button that opens one.
fn item(tree: &Tree, opener: Option<NodeId>, name: &str, worst: Presence) -> Attempt<NodeId> {
    let is_item = |role: Role| role == Role::MenuItem;
    let usable =
        |id: &NodeId| tree.get(*id).is_some_and(|node| node.presence <= worst) && Some(*id) != opener;
    let holder = |id: NodeId| {
        let mut above = tree.ancestors(id);
        above.find(|(id, node)| is_item(node.element.role) || is_after_item(tree, *id)).map(|(id, _)| id)
    };
    let bars = tree.iter().filter(|(_, node)| node.element.role == Role::MenuBar && opener.is_none());
    let opened = opener.into_iter().chain(opener.and_then(|opener| menu_after(tree, opener)));
    let menus: Vec<NodeId> = opened.chain(tree.active_layer()).chain(bars.map(|(id, _)| id)).collect();
    let own_items = |menu: NodeId| {
        let mut found = named_within(tree, menu, name, is_item);
        found.retain(|id| {
            usable(id) && holder(*id).is_none_or(|above| !tree.is_within(above, menu) || above == menu)
        });
        found
    };
    let anywhere = || {
        let clickable = |role: Role| is_item(role) || matches!(role, Role::Button | Role::SplitButton);
        let named = tree.roots().iter().flat_map(|root| named_within(tree, *root, name, clickable));
        named.filter(usable).collect::<Vec<_>>()
    };
    let shows_items =
        |menu: &NodeId| tree.subtree(*menu).any(|(id, node)| is_item(node.element.role) && usable(&id));
    let found = menus.iter().map(|menu| own_items(*menu)).find(|found| !found.is_empty());
    // A pop-over holds buttons and is not under its opener, so search everywhere, unless a real menu was opened.
    let has_real_menu =
        opener.is_some_and(|opener| tree.element(opener).is_some_and(|opener| is_item(opener.role)));
    let named = found.unwrap_or_else(|| if has_real_menu { Vec::new() } else { anywhere() });
    // GTK 4 wraps a menu's button in another of the same name.
    let wraps = |outer: NodeId| named.iter().any(|&inner| inner != outer && tree.is_within(inner, outer));
    let found: Vec<_> = named.iter().copied().filter(|&id| !wraps(id)).collect();
    match found[..] {
        [one] => Ok(one),
        [] => {
            let menu = menus.iter().copied().find(shows_items);
            let others = menu.into_iter().flat_map(|menu| tree.subtree(menu));
            let others = others.filter(|(id, node)| is_item(node.element.role) && usable(id));
            Err(not_among("menu item", name, "The menu", others.map(|(_, node)| node)))
        }
        _ => Err(one_of_several("menu item", name, tree, &found)),
    }
}
