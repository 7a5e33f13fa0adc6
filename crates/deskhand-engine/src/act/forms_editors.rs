//! The editors of Windows Forms that need steps of their own: a property grid's, a cell's check box and a date picker.

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Operation};
use deskhand_base::text::same_name;
use deskhand_base::{ErrorType, Role};
use deskhand_protocol::Offset;
use deskhand_tree::{Element, NodeId, States, Tree};

use super::cell::{EDITOR_TIME, check_one_line};
use super::field::wrong_text;
use crate::pipeline::{
    Actionability, Attempt, Driver, InputGuard, Resolved, Verdict, finder_of_id, is_already, point_at_offset,
    read_back, report_element,
};

const FORMS: &str = "WinForm";

/// A property grid's row, from itself or from its editor.
pub fn property_row(tree: &Tree, id: NodeId) -> Option<Resolved> {
    let mut near = tree.lineage(id).take(if tree.element(id)?.role == Role::Edit { 2 } else { 1 });
    let (row, _) = near.find(|(_, it)| it.element.role == Role::TreeItem && it.element.framework == FORMS)?;
    let (_, holder) = tree.ancestors(row).find(|(_, above)| above.element.role != Role::TreeItem)?;
    Resolved::of(tree, row).filter(|_| holder.element.role == Role::Table)
}

/// Commits the text in the row's editor. A value that is set directly is not announced to the application.
pub fn fill_property(driver: &Driver<'_>, row: &Resolved, text: &str) -> Attempt<()> {
    let shown = |now: &Element| now.value.clone().unwrap_or_default();
    check_one_line(text)?;
    if driver.job.in_background() {
        return Err(row.cannot("takes a value only through its editor", "Leave out `--background`."));
    }
    if row.element.value.is_some() && is_already(driver, row, |now| Ok(shown(now) == text))? {
        return Ok(());
    }
    let input = focus_editor(driver, row)?;
    let window = input.take_focus(row.window)?;
    let editor = driver.until_by(&driver.progress.with_timeout(EDITOR_TIME), |_| {
        let hint = "If it has properties under it, name one of those.";
        focused_editor(driver, row)?
            .ok_or_else(|| row.not_yet(ErrorType::NotApplied, "opened no editor", hint))
    })?;
    // Where a property has a list of values, each typed letter would commit the next one that begins with it.
    driver.operate(&editor, &Operation::SetText(text.to_owned()))?;
    input.press(&window, Key::Enter)?;
    drop(input);
    report_element(driver, &*driver.on_screen()?, row.id)?;
    read_back(driver, row, |now| {
        Ok(match shown(now) {
            shown if shown == text => Verdict::Exact,
            // The grid writes "true" as "True".
            shown if same_name(text, &shown) => Verdict::Plausible(None),
            shown => Verdict::Wrong(wrong_text(row, text, &shown)),
        })
    })
}

/// Clicks as little as it can, because a double click steps to the property's next value.
fn focus_editor<'a>(driver: &'a Driver<'_>, row: &Resolved) -> Attempt<InputGuard<'a>> {
    let is_current = || -> Attempt<_> {
        let live = driver.on_screen()?;
        let mut holders = live.tree().ancestors(row.id).filter(|(_, it)| it.element.role == Role::Table);
        Ok(holders.next().is_some_and(|(_, grid)| grid.element.is(States::FOCUSED))
            && live.tree().element(row.id).is_some_and(|now| now.is(States::SELECTED)))
    };
    // The middle of the row is the splitter.
    let label = row.element.bounds.map(|own| Offset::pixels(own.width / 4, own.height / 2));
    let (input, _, hit) = point_at_offset(driver, &finder_of_id(row.id), Actionability::Enabled, label)?;
    let window = input.take_focus(row.window)?;
    if focused_editor(driver, row)?.is_some() {
        return Ok(input);
    }
    if !is_current()? {
        input.click(&hit, Button::Left, 1)?;
    }
    await_selected(driver, row, is_current)?;
    input.press(&window, Key::Tab)?;
    Ok(input)
}

fn focused_editor(driver: &Driver<'_>, row: &Resolved) -> Attempt<Option<Resolved>> {
    let live = driver.on_screen()?;
    let mut editors = live.tree().children(row.id).filter(|(_, it)| it.element.role == Role::Edit);
    Ok(editors
        .find(|(_, it)| it.element.is(States::FOCUSED))
        .and_then(|(id, _)| Resolved::of(live.tree(), id)))
}

/// Toggles a grid's cell and commits it, so that the grid validates it.
pub fn tick_cell(driver: &Driver<'_>, cell: &Resolved) -> Attempt<()> {
    // The box may be anywhere in the cell but its corner, where a click only selects.
    let corner = cell.element.bounds.map(|own| Offset::pixels(own.width - 3, 2));
    let (input, _, hit) = point_at_offset(driver, &finder_of_id(cell.id), Actionability::Enabled, corner)?;
    input.click(&hit, Button::Left, 1)?;
    let window = input.take_focus(cell.window)?;
    await_selected(driver, cell, || {
        Ok(driver.read_now(cell.id)?.is_some_and(|now| now.is(States::FOCUSED)))
    })?;
    input.press(&window, Key::Space)?;
    input.press(&window, Key::Enter)
}

/// An editor whose value is refused keeps the focus, and would get the keys.
fn await_selected(
    driver: &Driver<'_>,
    item: &Resolved,
    is_selected: impl Fn() -> Attempt<bool>,
) -> Attempt<()> {
    let hint = "Leave the edit that is under way first.";
    let unselected = || item.not_yet(ErrorType::NotApplied, "was clicked and is not selected", hint);
    driver.until_by(&driver.at_least(EDITOR_TIME), |_| is_selected()?.then_some(()).ok_or_else(unselected))
}

pub fn is_date_picker(element: &Element) -> bool {
    element.framework == FORMS && element.class_name.contains(".SysDateTimePick32.")
}

/// The request compares the picker's date with the text. What the picker shows is in a format of its own.
pub fn fill_date(driver: &Driver<'_>, picker: &Resolved, text: &str) -> Attempt<()> {
    driver.operate(picker, &Operation::SetText(text.to_owned()))?;
    let set = driver.read_now(picker.id)?.and_then(|now| now.value);
    read_back(driver, picker, |now| {
        Ok(if now.value == set {
            Verdict::Exact
        } else {
            Verdict::Wrong(wrong_text(picker, text, now.text()))
        })
    })
}
