//! `select`: an option of a combo box, a list, a set of tabs or a radio group.

use std::time::Duration;

use deskhand_model::backend::{Button, Keystroke, Operation};
use deskhand_model::keys::Key;
use deskhand_model::selector::Locator;
use deskhand_model::text::{excerpt, quote, same_name};
use deskhand_model::{Element, ErrorType, NodeId, Presence, Role, States, Tree};

use super::toggle::{Openness, wrong_state};
use crate::application::Loan;
use crate::live::{Scope, Trust};
use crate::pipeline::{
    Attempt, Driver, Finder, Halt, Need, Spot, Turn, named_within, not_among, one_of_several,
};

/// An open list that has shown no items in the tree by then has none there.
const LIST_TIME: Duration = Duration::from_secs(1);

fn is_option(role: Role) -> bool {
    role.is_item() || matches!(role, Role::MenuItem | Role::TabItem | Role::RadioButton | Role::CheckBox)
}

impl Driver<'_> {
    pub fn select(&self, locator: &Locator, option: &str) -> Attempt<()> {
        let container = self.find(&self.finder(locator), Need::Enabled)?;
        let is_leaf = self.borrow()?.tree().get(container.id).is_some_and(|node| node.children.is_empty());
        match container.element.role {
            Role::ComboBox => self.choose(&container, option),
            Role::Button | Role::Edit | Role::Hyperlink | Role::Text if is_leaf => {
                Err(container.cannot("has no options", "Name a combo box, a list, a tab or a radio button."))
            }
            _ => self.pick(locator, option),
        }
    }

    /// From a container whose options are all there to be clicked.
    fn pick(&self, locator: &Locator, option: &str) -> Attempt<()> {
        let finder = &|live: &mut Loan<'_>, turn: Turn| {
            let named = self.one(live, locator, turn)?;
            let top = group_of(live.tree(), named).unwrap_or(named);
            if options(live.tree(), top, option).is_empty() {
                self.ask_containers(live, Some(option), turn)?;
            }
            only(live.tree(), top, options(live.tree(), top, option), option)
        };
        self.scroll_to_option(locator, finder, option)?;
        let item = self.find(finder, Need::Exists)?;
        if self.is_already(&item, |now| self.is_chosen(&item, now))? {
            return Ok(());
        }
        let item = self.push(finder, &Operation::Select)?;
        self.confirm(
            &item,
            |now| self.is_chosen(&item, now),
            |_| wrong_state(&item, "selected", "not selected"),
        )
    }

    /// For a list that holds only the rows in view, and gives no other on request.
    fn scroll_to_option(&self, list: &Locator, finder: Finder<'_>, option: &str) -> Attempt<()> {
        let is_found = || match self.examine(finder, Need::Exists, Turn::Prompted) {
            Err(halt) if halt.is(ErrorType::ElementNotFound) => Ok(false),
            other => other.map(|_| true),
        };
        let top = self.find(&self.finder(list), Need::Exists)?;
        if self.borrow()?.tree().virtual_containers(Some(top.id)).is_empty() || is_found()? {
            return Ok(());
        }
        let (area, _) = self.until(|turn| self.examine_in_view(&self.finder(list), Need::Enabled, turn))?;
        self.scroll_until(&[area], Some(option), &is_found).map(drop)
    }

    fn is_chosen(&self, item: &Spot, now: &Element) -> Attempt<bool> {
        let is_marked = |element: &Element| element.states.intersects(States::SELECTED | States::CHECKED);
        if is_marked(now) {
            return Ok(true);
        }
        let mut live = self.borrow()?;
        let row = live
            .tree()
            .ancestors(item.id)
            .next()
            .filter(|(_, row)| row.element.role == Role::DataItem)
            .map(|(row, _)| row);
        Ok(row
            .map(|row| live.read_now(row, &self.progress))
            .transpose()?
            .flatten()
            .is_some_and(|row| is_marked(&row)))
    }

    fn choose(&self, combo: &Spot, option: &str) -> Attempt<()> {
        let shows_it =
            |now: &Element| Ok(self.choice(combo.id, now)?.is_some_and(|chosen| same_name(option, &chosen)));
        // Text that was typed into its field is no choice: a form may drop it when the focus leaves.
        let is_typed = self.has_field(combo)? && shows_it(&combo.element)?;
        if !is_typed && self.is_already(combo, shows_it)? {
            return Ok(());
        }
        // Most toolkits list the options while the box is closed, so a wrong one need open nothing.
        let listed = self.until(|turn| {
            let live = self.look(Scope::All, turn.trust())?;
            let tree = live.tree();
            if !tree.subtree(combo.id).any(|(_, node)| is_option(node.element.role)) {
                return Ok(None);
            }
            Ok(Spot::of(tree, only(tree, combo.id, named_within(tree, combo.id, option, is_option), option)?))
        })?;
        match (&listed, self.in_background()) {
            (Some(item), _) if item.element.is(States::DISABLED) && item.presence != Presence::Hidden => {
                return Err(item.not_yet(
                    ErrorType::ElementDisabled,
                    "is disabled",
                    "Choose another option.",
                ));
            }
            (Some(item), true) => self.operate(item, &Operation::Select)?,
            // The list of a page's `select` is the browser's own, which no input to the page reaches.
            (Some(item), false) if self.on_page() && item.element.bounds.is_none() => {
                drop(self.reach(&self.the(combo.id), Need::Enabled)?);
                self.operate(item, &Operation::Select)?;
            }
            (None, true) => {
                return Err(
                    combo.cannot("lists its options only while it is open", "Leave out `--background`.")
                );
            }
            (_, false) => {
                if is_typed && listed.is_none() {
                    self.bring_up_suggestions(combo)?;
                }
                self.choose_by_hand(combo, listed.as_ref(), option)?;
            }
        }
        self.report_element(&*self.borrow()?, combo.id)?;
        if self.choice(combo.id, &combo.element)?.is_none() {
            return Ok(());
        }
        let holds = |now: &Element| Ok(shows_it(now)? && !(is_typed && now.is(States::EXPANDED)));
        self.confirm(combo, holds, |now| wrong_state(combo, &quote(option), &excerpt(now.text(), 60)))
    }

    fn has_field(&self, combo: &Spot) -> Attempt<bool> {
        Ok(self.borrow()?.tree().subtree(combo.id).any(|(_, node)| {
            node.element.is(States::EDITABLE)
                && node.presence != Presence::Hidden
                && !is_option(node.element.role)
        }))
    }

    /// A field that suggests as one types has no list to open, so its text is typed again.
    fn bring_up_suggestions(&self, combo: &Spot) -> Attempt<()> {
        let is_closed = |now: &Element| Ok(self.openness(combo, now)? == Openness::Closed);
        if combo.element.is(States::EDITABLE) && self.holds_until_caught_up(combo, is_closed)? {
            self.fill_text(&self.the(combo.id), combo, combo.element.text())?;
        }
        Ok(())
    }

    fn choose_by_hand(&self, combo: &Spot, listed: Option<&Spot>, option: &str) -> Attempt<()> {
        let now = self.read_now(combo.id)?;
        if self.openness(combo, now.as_ref().unwrap_or(&combo.element))? == Openness::Closed {
            self.open_by_click(combo)?;
        }
        let finder = &|live: &mut Loan<'_>, _: Turn| {
            let tree = live.tree();
            // The list may hang under the box, or be a window of its own.
            let elsewhere = tree.roots().iter().copied().filter(|root| {
                *root != combo.root && tree.element(*root).is_some_and(|root| root.name.is_empty())
            });
            let tops = [combo.id].into_iter().chain(tree.active_layer()).chain(elsewhere);
            let tops = tops.chain(self.on_page().then_some(combo.root));
            let found = tops.map(|top| options(tree, top, option)).find(|found| !found.is_empty());
            only(tree, combo.id, found.unwrap_or_default(), option)
        };
        let is_shown = |turn| self.examine(finder, Need::Exists, turn).map(drop);
        let shown = self
            .until(|turn| match is_shown(turn) {
                Err(_) if !self.popups_apart_from(combo)?.is_empty() => Ok(()),
                other => other,
            })
            .and_then(|()| self.until_by(&self.progress.with_timeout(LIST_TIME), is_shown));
        let chosen = match shown {
            Ok(()) => self.push(finder, &Operation::Select).map(drop),
            // Firefox calls its open list hidden, and GTK 4 leaves it out of the tree.
            Err(halt)
                if halt.is(ErrorType::ElementNotFound)
                    && self.openness(combo, &combo.element)? == Openness::Open =>
            {
                match listed {
                    Some(item) => self.choose_by_keys(combo, item),
                    None => self.choose_by_sight(combo, option, halt),
                }
            }
            Err(halt) => Err(halt),
        };
        if chosen.is_err() && !self.popups_apart_from(combo)?.is_empty() {
            self.press_escape()?;
        }
        chosen
    }

    /// In an open list, from its top. The arrow keys pass over what is disabled.
    fn choose_by_keys(&self, combo: &Spot, item: &Spot) -> Attempt<()> {
        let live = self.borrow()?;
        let before = live.tree().subtree(combo.id).take_while(|(id, _)| *id != item.id);
        let steps = before
            .filter(|(_, node)| is_option(node.element.role) && !node.element.is(States::DISABLED))
            .count();
        drop(live);
        let keys = [Key::Home].into_iter().chain(std::iter::repeat_n(Key::Down, steps)).chain([Key::Enter]);
        let hands = self.hands()?;
        hands
            .keys(&hands.take_focus(None)?, &keys.map(|key| Keystroke::Chord(key.into())).collect::<Vec<_>>())
    }

    /// For a list that is drawn and is in no tree.
    fn choose_by_sight(&self, combo: &Spot, option: &str, not_found: Halt) -> Attempt<()> {
        let popups = self.popups_apart_from(combo)?;
        if popups.is_empty() || self.recognizer().engine().languages().is_err() {
            return Err(not_found);
        }
        let (hands, aim) = self.reach_text_in(option, &|| Ok(popups.clone()))?;
        hands.click(&aim, Button::Left, 1)
    }

    /// What a combo box shows: its field's text, its value, or its label.
    pub fn choice(&self, combo: NodeId, now: &Element) -> Attempt<Option<String>> {
        let live = self.look(Scope::Present, Trust::Changes)?;
        let tree = live.tree();
        let in_list = |id: NodeId| {
            tree.ancestors(id)
                .take_while(|(above, _)| *above != combo)
                .any(|(_, node)| is_option(node.element.role))
        };
        let part = |role: Role| {
            let mut parts =
                tree.subtree(combo).filter(|(id, node)| node.presence != Presence::Hidden && !in_list(*id));
            parts.find(|(_, node)| node.element.role == role).map(|(_, node)| node.element.text().to_owned())
        };
        let value = || now.value.clone();
        Ok(part(Role::Edit)
            .or_else(|| value().filter(|it| !it.is_empty()))
            .or_else(|| part(Role::Text))
            .or_else(value))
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
