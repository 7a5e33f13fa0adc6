//! `menu`: an item of the menu bar or of a context menu, by its path.

use std::time::Duration;

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Capabilities, Operation};
use deskhand_base::text::{excerpt, quote, same_name};
use deskhand_base::{Error, ErrorType, Rect, Role};
use deskhand_protocol::parse::{MENU_PATH_HINT, menu_path};
use deskhand_protocol::results;
use deskhand_protocol::verbs::{self, MenuState};
use deskhand_sight::has_caption;
use deskhand_tree::{Element, Node, NodeId, Presence, States, Tree};
use rustc_hash::FxHashSet;

use super::aim::{Aim, point_at};
use super::menu_keys::{highlight, menu_with_gap, open_by_key_if_closed, press};
use super::pointer::{invoke, press_element};
use super::toggle::{ExpandState, expand_state, press_escape};
use crate::live::{Scope, TreeGuard, Trust};
use crate::look::ocr::{has_ocr, read_windows};
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, Finder, Job, Resolved, Retry, Run, examine, find_element,
    finder_of_id, has_open_popup, named_within, not_among, not_yet, one_of_several, point_at_element,
    popup_windows, report_element, settle, shows_unplaced_popup, update_info,
};

/// Libraries wait about 100 ms before a menu opens under the pointer.
const HOVER_TIME: Duration = Duration::from_millis(200);

/// A command's way through the menus.
struct Path {
    names: Vec<String>,
    /// What was on screen before a context menu opened, and so is no item of it.
    outside: FxHashSet<NodeId>,
}

enum Found {
    ByName,
    ByOcr(NodeId),
    /// By the arrow keys, since the menu does not list it.
    Highlighted(Box<Resolved>),
}

impl Run for verbs::Menu {
    fn run(&self, job: &Job<'_>) -> Attempt<Option<results::Text>> {
        let mut path = Path { names: menu_path(&self.path)?, outside: FxHashSet::default() };
        let Some(selector) = &self.on else {
            return job.on_application(&[], |driver| menu(driver, &path, self));
        };
        job.on_element(selector, |driver, locator| {
            let (input, hit) = point_at(driver, Aim { locator, offset: None }, Actionability::Enabled)?;
            let live = driver.on_screen()?;
            path.outside = live
                .tree()
                .iter()
                .filter(|(_, node)| node.presence != Presence::Hidden)
                .map(|(id, _)| id)
                .collect();
            drop(live);
            input.click(&hit, Button::Right, 1)?;
            drop(input);
            menu(driver, &path, self)
        })
    }
}

fn menu(driver: &Driver<'_>, path: &Path, verb: &verbs::Menu) -> Attempt<Option<results::Text>> {
    let only_asks = verb.state || verb.expect.is_some();
    if driver.job.in_background() {
        let mut opened = Vec::new();
        let outcome =
            closed_item(driver, &path.names, only_asks, &mut opened).and_then(|item| match only_asks {
                true => state_of(driver, &item, verb.expect).map(Some),
                false => invoke(driver, &item).map(|()| None),
            });
        close_opened(driver, &opened, outcome.is_ok() && !only_asks)?;
        return outcome;
    }
    let mut walked = walk_menu(driver, path, only_asks)
        .and_then(|item| only_asks.then(|| state_of(driver, &item, verb.expect)).transpose());
    if let (Err(Abort::Failed(error)), [only]) = (&mut walked, &path.names[..])
        && error.is(ErrorType::ElementNotFound)
        && only.contains(['/', '|', '\\'])
    {
        error.hint = Some(MENU_PATH_HINT.to_owned());
    }
    if (walked.is_err() || only_asks) && driver.job.has_sent() {
        // An open menu would swallow whatever is done next.
        for _ in &path.names {
            if !shows_menu(driver, path)? || press_escape(driver).is_err() {
                break;
            }
            settle(driver);
        }
        if bar_keeps_keys(driver) {
            press_escape(driver)?;
        }
    }
    walked
}

/// A web page's menu is not a window, so the tree is checked too.
fn shows_menu(driver: &Driver<'_>, path: &Path) -> Attempt<bool> {
    let is_open = |id: NodeId, node: &Node| {
        let is_new =
            !path.outside.is_empty() && !path.outside.contains(&id) && node.presence == Presence::OnScreen;
        node.element.role == Role::MenuItem
            && (is_new
                || (node.element.is(States::EXPANDED) && same_name(&path.names[0], &node.element.name)))
    };
    if has_open_popup(driver)? {
        return Ok(true);
    }
    let live = driver.on_screen()?;
    Ok(shows_unplaced_popup(&live) || live.tree().iter().any(|(id, node)| is_open(id, node)))
}

/// When Escape closes its menu, a menu bar of Windows Forms or Qt goes on taking the keyboard.
fn bar_keeps_keys(driver: &Driver<'_>) -> bool {
    let Ok(live) = driver.on_screen() else { return false };
    let mut elements = live.tree().iter().map(|(_, node)| &node.element);
    elements.any(|it| {
        it.is(States::FOCUSED)
            && matches!((&*it.framework, it.role), ("WinForm", Role::MenuItem) | ("Qt", Role::MenuBar))
    })
}

/// Such as `enabled, checked`. Many applications bring an item up to date only when its menu opens.
fn state_of(driver: &Driver<'_>, item: &Resolved, expected: Option<MenuState>) -> Attempt<results::Text> {
    settle(driver);
    driver.until(|_| {
        let now = driver.read_now(item.id)?.ok_or_else(Error::element_gone)?;
        driver.job.report(|outcome| outcome.element.iter_mut().for_each(|info| update_info(info, &now)));
        let (enabled, first) = if now.is(States::DISABLED) {
            (MenuState::Disabled, "disabled")
        } else {
            (MenuState::Enabled, "enabled")
        };
        let (checked, second) = if now.is(States::CHECKED) {
            (MenuState::Checked, "checked")
        } else {
            (MenuState::Unchecked, "unchecked")
        };
        let text = format!("{first}, {second}");
        match expected.filter(|expected| ![enabled, checked].contains(expected)) {
            Some(expected) => {
                let error = ErrorType::NotApplied.because(format!("{} is {text}.", item.described));
                let wanted = format!("{expected:?}").to_lowercase();
                Err(Abort::NotYet(error.with_mismatch(wanted, text).with_hint("Nothing was chosen.")))
            }
            None => Ok(results::Text { text }),
        }
    })
}

/// Opens the menus, and returns the last item. That is chosen too, unless the command `only_asks`.
fn walk_menu(driver: &Driver<'_>, path: &Path, only_asks: bool) -> Attempt<Resolved> {
    let mut opener: Option<NodeId> = None;
    // A page may put a submenu anywhere, so it is known by being new.
    let mut earlier = FxHashSet::default();
    for (index, name) in path.names.iter().enumerate() {
        let by_name = &|live: &mut TreeGuard<'_>, _: Retry| {
            let outside = if opener.is_some() && !earlier.is_empty() { &earlier } else { &path.outside };
            item(live.tree(), opener, name, Presence::ScrolledAway, outside)
        };
        let mut has_stepped = !driver.job.has(Capabilities::POPUP_WINDOWS);
        let found = driver.until(|retry| match examine(driver, by_name, Actionability::Exists, retry) {
            Err(abort) if abort.is(ErrorType::ElementNotFound) => {
                if let Some(id) = item_by_ocr(driver, opener, name)? {
                    return Ok(Found::ByOcr(id));
                }
                let menu =
                    menu_with_gap(driver.lock()?.tree()).filter(|_| !has_stepped && driver.job.has_sent());
                has_stepped |= menu.is_some();
                let item = menu.map(|menu| highlight(driver, &menu, name)).transpose()?.flatten();
                item.map(|item| Found::Highlighted(Box::new(item))).ok_or(abort)
            }
            other => other.map(|_| Found::ByName),
        })?;
        let is_last = index + 1 == path.names.len();
        let seen = match found {
            Found::ByName => None,
            Found::ByOcr(id) => Some(id),
            Found::Highlighted(item) if is_last && only_asks => return Ok(*item),
            Found::Highlighted(item) if is_last => return press(driver, Key::Enter).map(|()| *item),
            Found::Highlighted(item) => {
                press(driver, Key::Right)?;
                opener = Some(item.id);
                continue;
            }
        };
        let finder = &|live: &mut TreeGuard<'_>, retry: Retry| match seen {
            Some(id) => finder_of_id(id)(live, retry),
            None => by_name(live, retry),
        };
        if is_last {
            return if only_asks {
                find_element(driver, finder, Actionability::Exists)
            } else {
                press_element(driver, finder, &Operation::Invoke)
            };
        }
        let resolved = find_element(driver, finder, Actionability::Enabled)?;
        let is_closed_on_page =
            driver.job.backend.pages().is_some() && !resolved.element.is(States::EXPANDED);
        let shown = if is_closed_on_page {
            shown_outside(driver.lock()?.tree(), resolved.id)
        } else {
            FxHashSet::default()
        };
        let now = hover_on_page(driver, finder, &resolved)?;
        // A second click would close it again.
        if expand_state(driver, &resolved, &now)? == ExpandState::Closed {
            let popups = popup_windows(driver)?;
            press_element(driver, finder, &Operation::Invoke)?;
            if !popups.is_empty() && driver.source()?.places_popups() {
                open_by_key_if_closed(driver, &resolved, &popups)?;
            }
        }
        (opener, earlier) = (Some(resolved.id), shown);
    }
    Err(Error::bug("A menu path is empty.").into())
}

/// What is shown, apart from the menu inside or after `item`.
fn shown_outside(tree: &Tree, item: NodeId) -> FxHashSet<NodeId> {
    let own = [Some(item), menu_after(tree, item)];
    let is_own = |id: NodeId| own.iter().flatten().any(|top| tree.is_within(id, *top));
    tree.iter()
        .filter(|(id, node)| node.presence != Presence::Hidden && !is_own(*id))
        .map(|(id, _)| id)
        .collect()
}

/// Many pages open a menu when the pointer arrives at its item. Gives the item as it is then.
fn hover_on_page(driver: &Driver<'_>, finder: Finder<'_>, item: &Resolved) -> Attempt<Element> {
    if driver.job.backend.pages().is_none()
        || item.element.role != Role::MenuItem
        || item.element.is(States::EXPANDED)
    {
        return Ok(item.element.clone());
    }
    point_at_element(driver, finder, Actionability::Enabled).and_then(|(input, _, hit)| input.hover(&hit))?;
    let is_open = |_| Ok(driver.read_now(item.id)?.is_some_and(|now| now.is(States::EXPANDED)));
    driver.holds_within(HOVER_TIME, ErrorType::NotApplied.because("The menu has not opened."), is_open)?;
    Ok(driver.read_now(item.id)?.unwrap_or_else(|| item.element.clone()))
}

/// Finds an item by OCR, in a menu that names none. `None` if the items have names, or there is no OCR.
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

/// Finds the item with no input. A menu that lists no items while it is closed is opened by request where the backend
/// can do so, and added to `opened`.
fn closed_item(
    driver: &Driver<'_>,
    path: &[String],
    may_be_disabled: bool,
    opened: &mut Vec<Resolved>,
) -> Attempt<Resolved> {
    let (first, rest) = path.split_first().ok_or_else(|| Error::bug("A menu path is empty."))?;
    let nothing = &FxHashSet::default();
    driver.until(|retry| {
        let finder =
            &|live: &mut TreeGuard<'_>, _: Retry| item(live.tree(), None, first, Presence::OnScreen, nothing);
        let mut resolved = examine(
            driver,
            finder,
            if may_be_disabled { Actionability::Reachable } else { Actionability::Enabled },
            retry,
        )?;
        let mut live = driver.look(Scope::All, Trust::Changes)?;
        for name in rest {
            let tree = live.tree();
            let menus = [resolved.id].into_iter().chain(menu_after(tree, resolved.id));
            let mut inside = menus.flat_map(|menu| tree.subtree(menu).skip(1));
            let is_empty = !inside.any(|(_, node)| node.element.role == Role::MenuItem);
            drop(inside);
            let opens =
                driver.job.has(Capabilities::EXPANDS_POPUPS) && resolved.element.is(States::COLLAPSED);
            if opens && opened.iter().all(|menu| menu.id != resolved.id) {
                drop(live);
                driver.operate(&resolved, &Operation::Expand)?;
                opened.push(resolved.clone());
                live = driver.look(Scope::All, Trust::Changes)?;
            } else if retry == Retry::Last && is_empty {
                return Err(resolved.cannot("lists no items while it is closed", "Leave out `--background`."));
            }
            let id = item(live.tree(), Some(resolved.id), name, Presence::Hidden, nothing)?;
            let is_enabled = live.read_now(id, driver.progress)?.is_some_and(|now| !now.is(States::DISABLED));
            resolved = Resolved::of(live.tree(), id).unwrap_or(resolved);
            if !is_enabled && !may_be_disabled {
                return Err(resolved.disabled());
            }
        }
        report_element(driver, &live, resolved.id)?;
        Ok(resolved)
    })
}

/// Closes the menus that are still open, innermost first. A choice closes them by itself, a moment later.
fn close_opened(driver: &Driver<'_>, opened: &[Resolved], has_chosen: bool) -> Attempt<()> {
    if has_chosen && !opened.is_empty() {
        settle(driver);
    }
    for menu in opened.iter().rev() {
        if driver.read_now(menu.id).is_ok_and(|now| now.is_some_and(|now| now.is(States::EXPANDED))) {
            driver.operate(menu, &Operation::Collapse)?;
        }
    }
    Ok(())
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
fn item(
    tree: &Tree,
    opener: Option<NodeId>,
    name: &str,
    worst: Presence,
    outside: &FxHashSet<NodeId>,
) -> Attempt<NodeId> {
    let is_item = |role: Role| role == Role::MenuItem;
    let usable = |id: &NodeId| {
        tree.get(*id).is_some_and(|node| node.presence <= worst)
            && Some(*id) != opener
            && !outside.contains(id)
    };
    let holder = |id: NodeId| {
        let mut above = tree.ancestors(id);
        above.find(|(id, node)| is_item(node.element.role) || is_after_item(tree, *id)).map(|(id, _)| id)
    };
    let bars = tree.iter().filter(|(_, node)| node.element.role == Role::MenuBar && opener.is_none());
    let opened = opener.into_iter().chain(opener.and_then(|opener| menu_after(tree, opener)));
    // A page's context menu is no layer, and may be a root of its own.
    let new = tree.iter().filter(|(id, node)| {
        node.element.role == Role::Menu
            && (opener.is_none() || tree.is_in_document(*id))
            && !outside.is_empty()
            && usable(id)
    });
    let menus: Vec<NodeId> =
        opened.chain(tree.active_layer()).chain(new.chain(bars).map(|(id, _)| id)).collect();
    let own_items = |menu: NodeId| {
        let mut found = named_within(tree, menu, name, is_item);
        found.retain(|id| {
            usable(id) && holder(*id).is_none_or(|above| !tree.is_within(above, menu) || above == menu)
        });
        found
    };
    let anywhere = || {
        // A page's menu may be a list of links, which is known by being new.
        let clickable = |role: Role| {
            is_item(role)
                || matches!(role, Role::Button | Role::SplitButton)
                || (role == Role::Hyperlink && !outside.is_empty())
        };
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
