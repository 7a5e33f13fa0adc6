//! `check`, `uncheck`, `expand` and `collapse`. They send nothing if the element is already in that state.

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Capabilities, Operation, Window};
use deskhand_base::{Error, ErrorType, Rect, Role};
use deskhand_protocol::{Offset, verbs};
use deskhand_tree::selector::Locator;
use deskhand_tree::{Element, Node, NodeId, Patterns, Presence, States, Tree};

use super::combo::drop_down_of;
use super::forms_editors::tick_cell;
use super::pointer::press_element;
use super::select::hides_selection;
use crate::live::TreeGuard;
use crate::pipeline::{
    Actionability, Attempt, Driver, Finder, Job, Resolved, Retry, Run, acquire_input, confirm, find_element,
    finder_of_id, holds_until_caught_up, is_already, may_lag, point_at_element, point_at_offset,
    popups_apart_from, report_element, resolve_one, settle, shows_unplaced_popup,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CheckState {
    On,
    Off,
    Mixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ExpandState {
    Open,
    Closed,
}

impl CheckState {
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
        job.on_element(&self.selector, |driver, locator| set_checked(driver, locator, CheckState::On))
    }
}

impl Run for verbs::Uncheck {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, |driver, locator| set_checked(driver, locator, CheckState::Off))
    }
}

impl Run for verbs::Expand {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, |driver, locator| set_expanded(driver, locator, ExpandState::Open))
    }
}

impl Run for verbs::Collapse {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, |driver, locator| set_expanded(driver, locator, ExpandState::Closed))
    }
}

fn set_checked(driver: &Driver<'_>, locator: &Locator, wanted: CheckState) -> Attempt<()> {
    let is_on_page = driver.job.backend.pages().is_some();
    let finder = &|live: &mut TreeGuard<'_>, retry: Retry| {
        let id = resolve_one(driver, live, locator, retry)?;
        let in_item = || box_in_item(live.tree(), id).filter(|_| is_on_page);
        Ok(box_in_cell(live.tree(), id).or_else(in_item).unwrap_or(id))
    };
    let resolved = find_element(driver, finder, Actionability::Exists)?;
    let element = &resolved.element;
    // GTK's toggle cell reports no state until it is checked, and has no name or children.
    let is_bare_cell = element.role == Role::DataItem
        && element.text().is_empty()
        && driver.lock()?.tree().children(resolved.id).next().is_none();
    let has_tick = matches!(element.role, Role::CheckBox | Role::RadioButton) || is_bare_cell;
    if !(has_tick || element.supports(Patterns::Toggle) || element.is(States::CHECKED)) {
        return Err(resolved.cannot("cannot be checked", "Name the check box itself, or use `click`."));
    }
    // A click inverts the real state, so wait for a lagging control to show that state.
    let mut resolved = resolved.clone();
    let is_unchanged = |now: &Element| Ok(CheckState::of(now) == CheckState::of(element));
    if may_lag(driver, &resolved)? && !holds_until_caught_up(driver, &resolved, is_unchanged)? {
        resolved = find_element(driver, finder, Actionability::Exists)?;
    }
    if is_already(driver, &resolved, |now| Ok(CheckState::of(now) == wanted))? {
        return Ok(());
    }
    if element.role == Role::RadioButton && wanted == CheckState::Off {
        return Err(resolved.cannot("cannot be unchecked", "Check another radio button of its group."));
    }
    let operation = if element.role == Role::RadioButton { Operation::Select } else { Operation::Toggle };
    let mismatch = |now: &Element| match wrong_state(&resolved, wanted.word(), CheckState::of(now).word()) {
        // Some applications make every button a toggle, and let it spring back.
        error if now.role == Role::Button => {
            error.with_hint("It was pressed, and did not stay so. For a plain button, use `click`.")
        }
        error => error,
    };
    let may_open_editor = is_on_page
        && element.role == Role::DataItem
        && only_own_box(driver.lock()?.tree(), resolved.id).is_none();
    let Some(before) = toggle(driver, finder, &operation, wanted)? else {
        return set_checked(driver, locator, wanted);
    };
    if may_open_editor {
        toggle_in_editor(driver, &before, wanted)?;
    }
    // A box with three states may pass through the third.
    let is_third = |now: &Element| ![wanted, CheckState::of(&before.element)].contains(&CheckState::of(now));
    confirm(driver, &before, |now| Ok(CheckState::of(now) == wanted || is_third(now)), mismatch)?;
    if driver.read_now(before.id).ok().flatten().is_some_and(|now| is_third(&now)) {
        toggle(driver, finder, &operation, wanted)?;
    }
    confirm(driver, &before, |now| Ok(CheckState::of(now) == wanted), mismatch)
}

/// Clicks the element and returns its state from before. `None` if it reached the wanted state during the wait.
fn toggle(
    driver: &Driver<'_>,
    finder: Finder<'_>,
    operation: &Operation,
    wanted: CheckState,
) -> Attempt<Option<Resolved>> {
    let (resolved, pointer) = match driver.job.in_background() {
        true => (find_element(driver, finder, Actionability::Enabled)?, None),
        false => point_at_element(driver, finder, Actionability::Enabled)
            .map(|(input, it, hit)| (it, Some((input, hit))))?,
    };
    if CheckState::of(&resolved.element) == wanted {
        return Ok(None);
    }
    let cell = truth_cell(driver.lock()?.tree(), resolved.id);
    match (cell, pointer) {
        (Some(cell), Some(pointer)) if cell.element.framework == "WinForm" => {
            drop(pointer);
            tick_cell(driver, &cell)?;
        }
        (Some(cell), _) => {
            let value = if wanted == CheckState::On { "True" } else { "False" };
            driver.operate(&cell, &Operation::SetText(value.to_owned()))?;
        }
        // A click would select the row of such a list, and Windows Forms gives no place for its box.
        (None, _) if is_ticked_row(&resolved.element) => driver.operate(&resolved, operation)?,
        (None, Some((input, hit))) => input.click(&hit, Button::Left, 1)?,
        (None, None) => return press_element(driver, finder, operation).map(Some),
    }
    Ok(Some(resolved))
}

/// In some of a page's grids, a click on a ticked cell only opens its editor, which is a check box.
fn toggle_in_editor(driver: &Driver<'_>, cell: &Resolved, wanted: CheckState) -> Attempt<()> {
    settle(driver);
    if driver.read_now(cell.id)?.is_none_or(|now| CheckState::of(&now) == wanted) {
        return Ok(());
    }
    let editor = only_own_box(driver.on_screen()?.tree(), cell.id);
    if let Some(editor) = editor {
        toggle(driver, &finder_of_id(editor), &Operation::Toggle, wanted)?;
        report_element(driver, &*driver.on_screen()?, cell.id)?;
    }
    Ok(())
}

/// The check box of a tree's or a list's item that has no tick itself.
fn box_in_item(tree: &Tree, id: NodeId) -> Option<NodeId> {
    let item = tree.element(id)?;
    let is_plain = matches!(item.role, Role::TreeItem | Role::ListItem) && !item.supports(Patterns::Toggle);
    is_plain.then(|| only_own_box(tree, id))?
}

/// Those of nested items do not count.
fn only_own_box(tree: &Tree, item: NodeId) -> Option<NodeId> {
    let holder = |id: NodeId| tree.ancestors(id).find(|(_, it)| it.element.role.is_item()).map(|(id, _)| id);
    let mut boxes = tree.subtree(item).filter(|(id, it)| {
        it.element.role == Role::CheckBox && it.presence != Presence::Hidden && holder(*id) == Some(item)
    });
    boxes.next().filter(|_| boxes.next().is_none()).map(|(id, _)| id)
}

fn is_ticked_row(element: &Element) -> bool {
    element.framework == "WinForm" && element.supports(Patterns::Toggle | Patterns::SelectionItem)
}

/// The check box that is the only control in a cell.
fn box_in_cell(tree: &Tree, id: NodeId) -> Option<NodeId> {
    let cell = tree
        .get(id)
        .filter(|it| it.element.supports(Patterns::GridItem) || it.element.role == Role::DataItem)?;
    if cell.element.supports(Patterns::Toggle) || cell.element.is(States::CHECKED) {
        return None;
    }
    let mut controls =
        tree.subtree(id).skip(1).filter(|(_, it)| it.element.is_control() && it.presence != Presence::Hidden);
    controls
        .next()
        .filter(|(_, only)| only.element.role == Role::CheckBox && controls.next().is_none())
        .map(|(only, _)| only)
}

/// The cell of a check box, if its value is a truth value. In .NET's grids a click only selects such a cell, or leaves
/// its change uncommitted.
fn truth_cell(tree: &Tree, id: NodeId) -> Option<Resolved> {
    let (cell, _) = tree.lineage(id).take(2).find(|(_, Node { element, .. })| {
        element.supports(Patterns::GridItem | Patterns::Value)
            && matches!(element.value.as_deref(), Some("True" | "False"))
    })?;
    Resolved::of(tree, cell)
}

fn set_expanded(driver: &Driver<'_>, locator: &Locator, wanted: ExpandState) -> Attempt<()> {
    let finder = &|live: &mut TreeGuard<'_>, retry: Retry| {
        let id = resolve_one(driver, live, locator, retry)?;
        Ok(expander_of(live.tree(), id).unwrap_or(id))
    };
    let resolved = find_element(driver, finder, Actionability::Exists)?;
    let pops_up = matches!(resolved.element.role, Role::ComboBox | Role::MenuItem);
    let has_submenu = driver.lock()?.tree().get(resolved.id).is_some_and(|node| !node.children.is_empty());
    let opens = resolved.element.supports(Patterns::ExpandCollapse)
        || resolved.element.role == Role::ComboBox
        || (pops_up && has_submenu);
    if !opens && resolved.element.role == Role::TreeItem && hides_selection(&resolved.element) {
        // Such a row does not say whether it is open either. These keys change nothing else.
        let (input, resolved, hit) = point_at_element(driver, finder, Actionability::Enabled)?;
        input.click(&hit, Button::Left, 1)?;
        let key = Key::Char(if wanted == ExpandState::Open { '+' } else { '-' });
        return input.press(&input.take_focus(resolved.window)?, key);
    }
    if !opens {
        return Err(resolved
            .cannot("cannot be expanded or collapsed", "Name a tree item, combo box, menu or expander."));
    }
    if is_already(driver, &resolved, |now| Ok(expand_state(driver, &resolved, now)? == wanted))? {
        return Ok(());
    }
    let is_row = |id: NodeId, element: &Element| {
        element.role.is_item() && (id == resolved.id || resolved.element.role == Role::Group)
    };
    let operation = if wanted == ExpandState::Open { Operation::Expand } else { Operation::Collapse };
    if driver.job.in_background() {
        driver.operate(&find_element(driver, finder, Actionability::Enabled)?, &operation)?;
    } else if pops_up && wanted == ExpandState::Closed {
        press_escape(driver)?;
    } else if driver.lock()?.tree().lineage(resolved.id).any(|(id, node)| is_row(id, &node.element)) {
        // A click only selects a row, and no tree gives the position of its arrow.
        let (input, resolved, hit) = point_at_element(driver, finder, Actionability::Enabled)?;
        if !driver.try_operation(&resolved, &operation)? {
            input.click(&hit, Button::Left, 1)?;
            let key = if wanted == ExpandState::Open { Key::Right } else { Key::Left };
            input.press(&input.take_focus(resolved.window)?, key)?;
        }
    } else {
        open_by_click(driver, &resolved)?;
    }
    let (state, other) =
        if wanted == ExpandState::Open { ("expanded", "collapsed") } else { ("collapsed", "expanded") };
    let holds = |now: &Element| Ok(expand_state(driver, &resolved, now)? == wanted);
    confirm(driver, &resolved, holds, |_| wrong_state(&resolved, state, other))
}

/// Few toolkits call a combo box or a menu expanded, so what it shows counts too.
pub fn expand_state(driver: &Driver<'_>, resolved: &Resolved, now: &Element) -> Attempt<ExpandState> {
    let shows_items = || -> Attempt<bool> {
        let live = driver.on_screen()?;
        let mut shown =
            live.tree().subtree(resolved.id).skip(1).filter(|(_, node)| node.presence == Presence::OnScreen);
        Ok(shown.any(|(_, node)| node.element.role == Role::MenuItem || node.element.role.is_item()))
    };
    let is_open = now.is(States::EXPANDED)
        || match now.role {
            Role::MenuItem => shows_items()?,
            Role::ComboBox | Role::Group | Role::Pane
                if !now.is(States::COLLAPSED) || now.role == Role::ComboBox =>
            {
                let near =
                    now.bounds.map(|own| Rect::from_edges(own.x, own.y - 8, own.right(), own.bottom() + 8));
                let is_its_list =
                    |window: &Window| near.and_then(|near| near.intersection(window.bounds)).is_some();
                let shows_its_list = || -> Attempt<bool> {
                    let live = driver.on_screen()?;
                    let is_its = |layer| live.tree().is_within(layer, resolved.id);
                    Ok(shows_unplaced_popup(&live) && live.tree().active_layer().is_some_and(is_its))
                };
                popups_apart_from(driver, resolved)?.iter().any(is_its_list)
                    || (driver.job.has(Capabilities::UNCERTAIN_PLACES) && shows_its_list()?)
            }
            _ => false,
        };
    Ok(if is_open { ExpandState::Open } else { ExpandState::Closed })
}

/// A combo box with a field opens only at its arrow, and an expander only at its label.
pub fn open_by_click(driver: &Driver<'_>, opener: &Resolved) -> Attempt<()> {
    // An offset lets the pointer go to a part inside.
    let drop_down = drop_down_of(driver.lock()?.tree(), opener.id).and(opener.element.bounds);
    let arrow = drop_down.map(|own| Offset::pixels(own.width - own.height / 2, own.height / 2));
    let (input, resolved, mut hit) =
        point_at_offset(driver, &finder_of_id(opener.id), Actionability::Enabled, arrow)?;
    let live = driver.lock()?;
    let field = live.tree().subtree(resolved.id).find(|(_, node)| node.element.role == Role::Edit);
    let field = field.and_then(|(_, node)| node.visible).filter(|_| resolved.element.role == Role::ComboBox);
    drop(live);
    if let Some((field, whole)) = field.zip(resolved.visible) {
        let is_arrow_clipped =
            resolved.element.bounds.is_some_and(|own| own.right() - whole.right() > own.height / 2);
        if is_arrow_clipped && driver.try_operation(&resolved, &Operation::Expand)? {
            return Ok(());
        }
        let arrow =
            Rect::from_edges(field.right().min(whole.right() - 12), whole.y, whole.right(), whole.bottom());
        hit = input.find_hit(&resolved, arrow)?;
    } else if let Some(whole) = resolved.visible.filter(|_| resolved.element.role == Role::Button) {
        hit = input.find_hit(
            &resolved,
            Rect { width: whole.width.min(48), height: whole.height.min(20), ..whole },
        )?;
    }
    input.click(&hit, Button::Left, 1)
}

pub fn press_escape(driver: &Driver<'_>) -> Attempt<()> {
    let input = acquire_input(driver)?;
    input.press(&input.take_focus(None)?, Key::Escape)
}

/// The expander inside a row, or around a caption, as GTK 4 builds them.
fn expander_of(tree: &Tree, id: NodeId) -> Option<NodeId> {
    let opens = |node: &Node| node.element.supports(Patterns::ExpandCollapse);
    let own = tree.get(id).filter(|node| !opens(node))?;
    let expander = match own.element.role {
        Role::Text => tree.ancestors(id).find(|(_, node)| opens(node) || node.element.is_control()),
        role if role.is_item() => {
            // In a tree grid, either a row or its first cell opens.
            let row = tree
                .ancestors(id)
                .take(1)
                .filter(|(_, node)| role == Role::DataItem && node.element.role == role);
            let inner = tree.subtree(id).filter(|(_, node)| node.element.role == Role::Group);
            let first_cell = tree
                .children(id)
                .take(1)
                .filter(|(_, node)| role == Role::DataItem && node.element.role == role);
            inner.chain(row).chain(first_cell).find(|(_, node)| opens(node))
        }
        _ => None,
    };
    // A named expander may hold the text as content, so its name must match.
    let is_its_own = |node: &Node| {
        node.element.name.is_empty()
            || own.element.role != Role::Text
            || node.element.name == own.element.name
    };
    expander.filter(|(_, node)| opens(node) && is_its_own(node)).map(|(id, _)| id)
}

pub fn wrong_state(resolved: &Resolved, wanted: &str, found: &str) -> Error {
    ErrorType::NotApplied
        .because(format!("{} is still {found}.", resolved.described))
        .with_mismatch(wanted, found)
        .with_hint("The application got the input, and ignored or undid it. Take a snapshot to see why.")
}
