//! `check`, `uncheck`, `expand` and `collapse`. None sends anything when it is already so.

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Operation, Window};
use deskhand_base::{Error, ErrorType, Rect, Role};
use deskhand_protocol::verbs;
use deskhand_tree::selector::Locator;
use deskhand_tree::{Element, Node, NodeId, Patterns, Presence, States, Tree};

use super::pointer::press_element;
use crate::live::application::Loan;
use crate::live::{Scope, Trust};
use crate::pipeline::actionable::find_element;
use crate::pipeline::evidence::{confirm, holds_until_caught_up, is_already, may_lag};
use crate::pipeline::input::{acquire_input, aim_at_element};
use crate::pipeline::popups::popups_apart_from;
use crate::pipeline::resolve::{finder_for, finder_of_id, resolve_one};
use crate::pipeline::{Attempt, Driver, Finder, Job, Need, Run, Spot, Turn};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tick {
    On,
    Off,
    Mixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Openness {
    Open,
    Closed,
}

impl Tick {
    fn of(element: &Element) -> Self {
        // UI Automation calls a chosen radio button selected.
        let is_on = element.is(States::CHECKED)
            || (element.role == Role::RadioButton && element.is(States::SELECTED));
        match (element.is(States::MIXED), is_on) {
            (true, _) => Self::Mixed,
            (false, true) => Self::On,
            (false, false) => Self::Off,
        }
    }

    fn word(self) -> &'static str {
        match self {
            Self::On => "checked",
            Self::Off => "unchecked",
            Self::Mixed => "mixed",
        }
    }
}

impl Run for verbs::Check {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, |driver, locator| set_checked(driver, locator, Tick::On))
    }
}

impl Run for verbs::Uncheck {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, |driver, locator| set_checked(driver, locator, Tick::Off))
    }
}

impl Run for verbs::Expand {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, |driver, locator| set_expanded(driver, locator, Openness::Open))
    }
}

impl Run for verbs::Collapse {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, |driver, locator| set_expanded(driver, locator, Openness::Closed))
    }
}

pub fn set_checked(driver: &Driver<'_>, locator: &Locator, wanted: Tick) -> Attempt<()> {
    let finder = &finder_for(driver, locator);
    let spot = find_element(driver, finder, Need::Exists)?;
    let element = &spot.element;
    // GTK's cell with a tick says nothing of it until it is ticked, and has neither name nor parts.
    let is_bare_cell = element.role == Role::DataItem
        && element.text().is_empty()
        && driver.borrow()?.tree().children(spot.id).next().is_none();
    let has_tick = matches!(element.role, Role::CheckBox | Role::RadioButton) || is_bare_cell;
    if !(has_tick || element.supports(Patterns::Toggle) || element.is(States::CHECKED)) {
        return Err(spot.cannot("cannot be checked", "Name the check box itself, or use `click`."));
    }
    // A click turns the true state over, whatever the control shows.
    let mut spot = spot.clone();
    if may_lag(driver, &spot)?
        && !holds_until_caught_up(driver, &spot, |now| Ok(Tick::of(now) == Tick::of(element)))?
    {
        spot = find_element(driver, finder, Need::Exists)?;
    }
    if is_already(driver, &spot, |now| Ok(Tick::of(now) == wanted))? {
        return Ok(());
    }
    if element.role == Role::RadioButton && wanted == Tick::Off {
        return Err(spot.cannot("cannot be unchecked", "Check another radio button of its group."));
    }
    let operation = if element.role == Role::RadioButton { Operation::Select } else { Operation::Toggle };
    let mismatch = |now: &Element| match wrong_state(&spot, wanted.word(), Tick::of(now).word()) {
        // Some applications make every button a toggle, and let it spring back.
        error if now.role == Role::Button => {
            error.with_hint("It was pressed, and did not stay so. For a plain button, use `click`.")
        }
        error => error,
    };
    let Some(before) = toggle(driver, finder, &operation, wanted)? else {
        return set_checked(driver, locator, wanted);
    };
    // A box with three states may pass through the third.
    let is_third = |now: &Element| Tick::of(now) != wanted && Tick::of(now) != Tick::of(&before.element);
    confirm(driver, &before, |now| Ok(Tick::of(now) == wanted || is_third(now)), mismatch)?;
    if driver.read_now(before.id).ok().flatten().is_some_and(|now| is_third(&now)) {
        toggle(driver, finder, &operation, wanted)?;
    }
    confirm(driver, &before, |now| Ok(Tick::of(now) == wanted), mismatch)
}

/// Clicks it and gives it as it was, unless it has become what is wanted during the wait.
fn toggle(
    driver: &Driver<'_>,
    finder: Finder<'_>,
    operation: &Operation,
    wanted: Tick,
) -> Attempt<Option<Spot>> {
    if driver.job.in_background() {
        let is_wanted = Tick::of(&find_element(driver, finder, Need::Enabled)?.element) == wanted;
        return (!is_wanted).then(|| press_element(driver, finder, operation)).transpose();
    }
    let (hands, spot, aim) = aim_at_element(driver, finder, Need::Enabled)?;
    if Tick::of(&spot.element) == wanted {
        return Ok(None);
    }
    hands.click(&aim, Button::Left, 1)?;
    Ok(Some(spot))
}

pub fn set_expanded(driver: &Driver<'_>, locator: &Locator, wanted: Openness) -> Attempt<()> {
    let finder = &|live: &mut Loan<'_>, turn: Turn| {
        let id = resolve_one(driver, live, locator, turn)?;
        Ok(expander_of(live.tree(), id).unwrap_or(id))
    };
    let spot = find_element(driver, finder, Need::Exists)?;
    let pops_up = matches!(spot.element.role, Role::ComboBox | Role::MenuItem);
    let has_submenu = driver.borrow()?.tree().get(spot.id).is_some_and(|node| !node.children.is_empty());
    let opens = spot.element.supports(Patterns::ExpandCollapse)
        || spot.element.role == Role::ComboBox
        || (pops_up && has_submenu);
    if !opens {
        return Err(
            spot.cannot("cannot be expanded or collapsed", "Name a tree item, combo box, menu or expander.")
        );
    }
    if is_already(driver, &spot, |now| Ok(read_openness(driver, &spot, now)? == wanted))? {
        return Ok(());
    }
    let is_row = |id: NodeId, element: &Element| {
        element.role.is_item() && (id == spot.id || spot.element.role == Role::Group)
    };
    let operation = if wanted == Openness::Open { Operation::Expand } else { Operation::Collapse };
    if driver.job.in_background() {
        driver.operate(&find_element(driver, finder, Need::Enabled)?, &operation)?;
    } else if pops_up && wanted == Openness::Closed {
        press_escape(driver)?;
    } else if driver.borrow()?.tree().lineage(spot.id).any(|(id, node)| is_row(id, &node.element)) {
        // A click selects a row. Where its little arrow is, no tree says.
        let (hands, spot, aim) = aim_at_element(driver, finder, Need::Enabled)?;
        if !driver.try_operation(&spot, &operation)? {
            hands.click(&aim, Button::Left, 1)?;
            let key = if wanted == Openness::Open { Key::Right } else { Key::Left };
            hands.press(&hands.take_focus(spot.window)?, key)?;
        }
    } else {
        open_by_click(driver, &spot)?;
    }
    let (asked, other) =
        if wanted == Openness::Open { ("expanded", "collapsed") } else { ("collapsed", "expanded") };
    confirm(
        driver,
        &spot,
        |now| Ok(read_openness(driver, &spot, now)? == wanted),
        |_| wrong_state(&spot, asked, other),
    )
}

/// Few toolkits call a combo box or a menu expanded, so what it shows counts too.
pub fn read_openness(driver: &Driver<'_>, spot: &Spot, now: &Element) -> Attempt<Openness> {
    let shows_items = || -> Attempt<bool> {
        let live = driver.look(Scope::OnScreen, Trust::Changes)?;
        let mut shown =
            live.tree().subtree(spot.id).skip(1).filter(|(_, node)| node.presence == Presence::OnScreen);
        Ok(shown.any(|(_, node)| node.element.role == Role::MenuItem || node.element.role.is_item()))
    };
    let is_open = now.is(States::EXPANDED)
        || match now.role {
            Role::MenuItem => shows_items()?,
            Role::ComboBox => {
                let near =
                    now.bounds.map(|own| Rect::from_edges(own.x, own.y - 8, own.right(), own.bottom() + 8));
                let is_its_list =
                    |window: &Window| near.and_then(|near| near.intersection(window.bounds)).is_some();
                popups_apart_from(driver, spot)?.iter().any(is_its_list)
            }
            _ => false,
        };
    Ok(if is_open { Openness::Open } else { Openness::Closed })
}

/// A combo box with a field opens only at its arrow, and an expander only at its label.
pub fn open_by_click(driver: &Driver<'_>, opener: &Spot) -> Attempt<()> {
    let (hands, spot, mut aim) = aim_at_element(driver, &finder_of_id(opener.id), Need::Enabled)?;
    let field = driver
        .borrow()?
        .tree()
        .subtree(spot.id)
        .find(|(_, node)| node.element.role == Role::Edit)
        .and_then(|(_, node)| node.visible);
    if let (Some(field), Some(whole)) = (field.filter(|_| spot.element.role == Role::ComboBox), spot.visible)
    {
        let arrow =
            Rect::from_edges(field.right().min(whole.right() - 12), whole.y, whole.right(), whole.bottom());
        aim = hands.aim_at(&spot, arrow)?;
    } else if let Some(whole) = spot.visible.filter(|_| spot.element.role == Role::Button) {
        aim = hands
            .aim_at(&spot, Rect { width: whole.width.min(48), height: whole.height.min(20), ..whole })?;
    }
    hands.click(&aim, Button::Left, 1)
}

pub fn press_escape(driver: &Driver<'_>) -> Attempt<()> {
    let hands = acquire_input(driver)?;
    hands.press(&hands.take_focus(None)?, Key::Escape)
}

/// What opens, for a row that holds it or for a text that is its caption, as GTK 4 has them.
fn expander_of(tree: &Tree, id: NodeId) -> Option<NodeId> {
    let opens = |node: &Node| node.element.supports(Patterns::ExpandCollapse);
    let own = tree.get(id).filter(|node| !opens(node))?;
    let expander = match own.element.role {
        Role::Text => tree.ancestors(id).find(|(_, node)| opens(node) || node.element.is_control()),
        role if role.is_item() => {
            tree.subtree(id).find(|(_, node)| node.element.role == Role::Group && opens(node))
        }
        _ => None,
    };
    // A named one may only hold the text, as an open expander holds its content.
    let is_its_own = |node: &Node| {
        node.element.name.is_empty()
            || own.element.role != Role::Text
            || node.element.name == own.element.name
    };
    expander.filter(|(_, node)| opens(node) && is_its_own(node)).map(|(id, _)| id)
}

pub(super) fn wrong_state(spot: &Spot, wanted: &str, found: &str) -> Error {
    ErrorType::NotApplied
        .because(format!("{} is still {found}.", spot.described))
        .with_mismatch(wanted, found)
        .with_hint("The application got the input, and ignored or undid it. Take a snapshot to see why.")
}
