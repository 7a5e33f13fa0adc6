//! `menu "File > Save As"`.

use deskhand_model::backend::{Operation, WindowKind};
use deskhand_model::text::{excerpt, quote, same_name};
use deskhand_model::{ErrorType, Node, NodeId, Presence, Rect, Result, Role, States, Tree, limits};
use deskhand_sight::has_caption;

use super::toggle::Openness;
use crate::application::Loan;
use crate::live::{Scope, Trust};
use crate::pipeline::{Attempt, Driver, Halt, Need, Spot, Turn, named_within, not_among, one_of_several};

const FORM: &str = "Write a menu path like \"File > Save As\".";

pub(crate) fn menu_path(path: &str) -> Result<Vec<String>> {
    let separator = [" > ", "->"].into_iter().find(|separator| path.contains(separator)).unwrap_or(">");
    let names: Vec<String> = path.split(separator).map(|name| name.trim().to_owned()).collect();
    if names.iter().any(String::is_empty) || path.len() > limits::SELECTOR_BYTES {
        let message = format!("{} is not a menu path.", excerpt(path, 80));
        return Err(ErrorType::InvalidParameter.because(message).with_hint(FORM));
    }
    Ok(names)
}

impl Driver<'_> {
    pub fn menu(&self, path: &[String]) -> Attempt<()> {
        if self.in_background() {
            return self.invoke_menu(path);
        }
        let mut walked = self.walk_menu(path);
        if let (Err(Halt::Failed(error)), [only]) = (&mut walked, path)
            && error.is(ErrorType::ElementNotFound)
            && only.contains(['/', '|', '\\'])
        {
            error.hint = Some(FORM.to_owned());
        }
        if walked.is_err() && self.has_sent() {
            // An open menu would swallow whatever is done next.
            for _ in path {
                if !self.shows_menu(&path[0])? || self.press_escape().is_err() {
                    break;
                }
            }
        }
        walked
    }

    /// A page's menu is no window.
    fn shows_menu(&self, title: &str) -> Attempt<bool> {
        let is_open = |node: &Node| {
            node.element.role == Role::MenuItem
                && node.element.is(States::EXPANDED)
                && same_name(title, &node.element.name)
        };
        Ok(self.has_open_popup()?
            || self.look(Scope::OnScreen, Trust::Changes)?.tree().iter().any(|(_, node)| is_open(node)))
    }

    fn walk_menu(&self, path: &[String]) -> Attempt<()> {
        let mut opener: Option<NodeId> = None;
        for (index, name) in path.iter().enumerate() {
            let by_name =
                &|live: &mut Loan<'_>, _: Turn| item(live.tree(), opener, name, Presence::ScrolledAway);
            let seen = self.until(|turn| match self.examine(by_name, Need::Exists, turn) {
                Err(halt) if halt.is(ErrorType::ElementNotFound) => {
                    self.item_by_sight(opener, name)?.map(Some).ok_or(halt)
                }
                other => other.map(|_| None),
            })?;
            let finder = &|live: &mut Loan<'_>, turn: Turn| match seen {
                Some(id) => self.the(id)(live, turn),
                None => by_name(live, turn),
            };
            let spot = self.find(finder, Need::Enabled)?;
            // A second click would close it again.
            if index + 1 == path.len() || self.openness(&spot, &spot.element)? == Openness::Closed {
                self.push(finder, &Operation::Invoke)?;
            }
            opener = Some(spot.id);
        }
        Ok(())
    }

    /// GTK 4.18 gives the items of its menus no name. `None` if the open menu's have names, or nothing can read them.
    fn item_by_sight(&self, opener: Option<NodeId>, name: &str) -> Attempt<Option<NodeId>> {
        let nameless = nameless_items(self.borrow()?.tree(), opener);
        let mut popups = self.windows()?;
        popups.retain(|window| window.kind == WindowKind::Popup);
        if nameless.is_empty() || popups.is_empty() || self.recognizer().engine().languages().is_err() {
            return Ok(None);
        }
        let read = self.read_windows(&popups)?;
        let found: Vec<_> =
            nameless.iter().filter(|(_, area)| has_caption(&read, *area, name)).map(|(id, _)| *id).collect();
        match found[..] {
            [one] => Ok(Some(one)),
            [] => {
                let lines: Vec<_> = read.lines.iter().map(|line| excerpt(&line.text, 40)).collect();
                let error =
                    ErrorType::ElementNotFound.because(format!("OCR finds no menu item {}.", quote(name)));
                Err(Halt::NotYet(
                    error
                        .with_hint(format!("The menu's items have no names. It reads {}.", lines.join(", "))),
                ))
            }
            _ => Err(one_of_several("menu item", name, self.borrow()?.tree(), &found)),
        }
    }

    /// Without opening anything, which needs a toolkit that lists the items of closed menus.
    fn invoke_menu(&self, path: &[String]) -> Attempt<()> {
        let Some((first, rest)) = path.split_first() else { return Ok(()) };
        let spot = self.until(|turn| {
            let finder = &|live: &mut Loan<'_>, _: Turn| item(live.tree(), None, first, Presence::OnScreen);
            let mut spot = self.examine(finder, Need::Enabled, turn)?;
            let mut live = self.look(Scope::All, Trust::Changes)?;
            for name in rest {
                let tree = live.tree();
                let menus = [spot.id].into_iter().chain(menu_after(tree, spot.id));
                if !menus
                    .flat_map(|menu| tree.subtree(menu).skip(1))
                    .any(|(_, node)| node.element.role == Role::MenuItem)
                    && turn == Turn::Last
                {
                    return Err(spot.cannot("lists no items while it is closed", "Leave out `--background`."));
                }
                let id = item(live.tree(), Some(spot.id), name, Presence::Hidden)?;
                let is_enabled =
                    live.read_now(id, &self.progress)?.is_some_and(|now| !now.is(States::DISABLED));
                spot = Spot::of(live.tree(), id).unwrap_or(spot);
                if !is_enabled {
                    return Err(spot.disabled());
                }
            }
            self.report_element(&live, spot.id)?;
            Ok(spot)
        })?;
        self.invoke(&spot)
    }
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
