//! `menu "File > Save As"`.

use deskhand_backend::{Operation, WindowKind};
use deskhand_base::text::{excerpt, quote, same_name};
use deskhand_base::{ErrorType, Rect, Role};
use deskhand_protocol::parse::{MENU_PATH_HINT, menu_path};
use deskhand_protocol::verbs;
use deskhand_sight::has_caption;
use deskhand_tree::{Node, NodeId, Presence, States, Tree};

use super::pointer::{invoke, press_element};
use super::toggle::{ExpandState, press_escape, read_openness};
use crate::live::application::TreeGuard;
use crate::live::{Scope, Trust};
use crate::look::ocr::{best_recognizer, read_windows};
use crate::pipeline::actionable::{examine, find_element};
use crate::pipeline::describe::report_element;
use crate::pipeline::input::has_open_popup;
use crate::pipeline::resolve::finder_of_id;
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, Job, Resolved, Run, Turn, named_within, not_among, one_of_several,
};

impl Run for verbs::Menu {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let path = menu_path(&self.path)?;
        job.on_application(&[], |driver| menu(driver, &path))
    }
}

pub fn menu(driver: &Driver<'_>, path: &[String]) -> Attempt<()> {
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

/// A page's menu is no window.
fn shows_menu(driver: &Driver<'_>, title: &str) -> Attempt<bool> {
    let is_open = |node: &Node| {
        node.element.role == Role::MenuItem
            && node.element.is(States::EXPANDED)
            && same_name(title, &node.element.name)
    };
    Ok(has_open_popup(driver)?
        || driver.look(Scope::OnScreen, Trust::Changes)?.tree().iter().any(|(_, node)| is_open(node)))
}

fn walk_menu(driver: &Driver<'_>, path: &[String]) -> Attempt<()> {
    let mut opener: Option<NodeId> = None;
    for (index, name) in path.iter().enumerate() {
        let by_name =
            &|live: &mut TreeGuard<'_>, _: Turn| item(live.tree(), opener, name, Presence::ScrolledAway);
        let seen = driver.until(|turn| match examine(driver, by_name, Actionability::Exists, turn) {
            Err(abort) if abort.is(ErrorType::ElementNotFound) => {
                item_by_ocr(driver, opener, name)?.map(Some).ok_or(abort)
            }
            other => other.map(|_| None),
        })?;
        let finder = &|live: &mut TreeGuard<'_>, turn: Turn| match seen {
            Some(id) => finder_of_id(id)(live, turn),
            None => by_name(live, turn),
        };
        let resolved = find_element(driver, finder, Actionability::Enabled)?;
        // A second click would close it again.
        if index + 1 == path.len()
            || read_openness(driver, &resolved, &resolved.element)? == ExpandState::Closed
        {
            press_element(driver, finder, &Operation::Invoke)?;
        }
        opener = Some(resolved.id);
    }
    Ok(())
}

/// GTK 4.18 gives the items of its menus no name. `None` if the open menu's have names, or nothing can read them.
fn item_by_ocr(driver: &Driver<'_>, opener: Option<NodeId>, name: &str) -> Attempt<Option<NodeId>> {
    let nameless = nameless_items(driver.borrow()?.tree(), opener);
    let mut popups = driver.windows()?;
    popups.retain(|window| window.kind == WindowKind::Popup);
    if nameless.is_empty() || popups.is_empty() || best_recognizer(driver.job).engine().languages().is_err() {
        return Ok(None);
    }
    let read = read_windows(driver, &popups)?;
    let found: Vec<_> =
        nameless.iter().filter(|(_, area)| has_caption(&read, *area, name)).map(|(id, _)| *id).collect();
    match found[..] {
        [one] => Ok(Some(one)),
        [] => {
            let lines: Vec<_> = read.lines.iter().map(|line| excerpt(&line.text, 40)).collect();
            let error =
                ErrorType::ElementNotFound.because(format!("OCR finds no menu item {}.", quote(name)));
            Err(Abort::NotYet(
                error.with_hint(format!("The menu's items have no names. It reads {}.", lines.join(", "))),
            ))
        }
        _ => Err(one_of_several("menu item", name, driver.borrow()?.tree(), &found)),
    }
}

/// Without opening anything, which needs a toolkit that lists the items of closed menus.
fn invoke_menu(driver: &Driver<'_>, path: &[String]) -> Attempt<()> {
    let Some((first, rest)) = path.split_first() else { return Ok(()) };
    let resolved = driver.until(|turn| {
        let finder = &|live: &mut TreeGuard<'_>, _: Turn| item(live.tree(), None, first, Presence::OnScreen);
        let mut resolved = examine(driver, finder, Actionability::Enabled, turn)?;
        let mut live = driver.look(Scope::All, Trust::Changes)?;
        for name in rest {
            let tree = live.tree();
            let menus = [resolved.id].into_iter().chain(menu_after(tree, resolved.id));
            if !menus
                .flat_map(|menu| tree.subtree(menu).skip(1))
                .any(|(_, node)| node.element.role == Role::MenuItem)
                && turn == Turn::Last
            {
                return Err(resolved.cannot("lists no items while it is closed", "Leave out `--background`."));
            }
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

/// Those of the open menu, with their bounds, if none of its items has a name.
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
        tree.ancestors(id)
            .find(|(above, node)| is_item(node.element.role) || is_after_item(tree, *above))
            .map(|(above, _)| above)
    };
    let bars = tree
        .iter()
        .filter(|(_, node)| node.element.role == Role::MenuBar && opener.is_none())
        .map(|(id, _)| id);
    let menus: Vec<NodeId> = opener
        .into_iter()
        .chain(opener.and_then(|opener| menu_after(tree, opener)))
        .chain(tree.active_layer())
        .chain(bars)
        .collect();
    let own_items = |menu: NodeId| {
        let mut found = named_within(tree, menu, name, is_item);
        found.retain(|id| {
            usable(id) && holder(*id).is_none_or(|above| !tree.is_within(above, menu) || above == menu)
        });
        found
    };
    let anywhere = || {
        let clickable = |role: Role| is_item(role) || matches!(role, Role::Button | Role::SplitButton);
        tree.roots()
            .iter()
            .flat_map(|root| named_within(tree, *root, name, clickable))
            .filter(usable)
            .collect::<Vec<_>>()
    };
    let shows_items =
        |menu: &NodeId| tree.subtree(*menu).any(|(id, node)| is_item(node.element.role) && usable(&id));
    let found = menus.iter().map(|menu| own_items(*menu)).find(|found| !found.is_empty());
    // Pop-overs hold buttons and hang under no opener. A real menu that lacks the item is the last word.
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
