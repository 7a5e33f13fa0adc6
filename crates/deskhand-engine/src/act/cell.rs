//! `fill` on a cell. Keys go to a cell only in a sheet: in any other grid they search, select every row and delete.

use std::time::Duration;

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Capabilities, Keystroke, Operation, Window};
use deskhand_base::{ErrorType, Role};
use deskhand_tree::cell::Address;
use deskhand_tree::{Element, Node, NodeId, Patterns, Presence, States, Tree};

use super::caret::{select_all, text_selection};
use super::field::wrong_text;
use super::fill::{cannot_select, type_over_selection};
use super::focus::Focused;
use super::keyboard::keystrokes;
use super::paste::send_text;
use crate::live::{Scope, Trust};
use crate::look::text::inner_text;
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, Finder, InputGuard, Resolved, Verdict, acquire_input, fail,
    point_at_element, read_back,
};

/// A grid that has opened no editor by then has none.
pub const EDITOR_TIME: Duration = Duration::from_secs(1);

pub fn fill_cell(driver: &Driver<'_>, finder: Finder<'_>, cell: &Resolved, text: &str) -> Attempt<()> {
    let cell = &match driver.job.in_background() {
        true => cell.clone(),
        false => point_at_element(driver, finder, Actionability::Enabled)?.1,
    };
    // A click would toggle a cell that has a check box.
    let has_tick = cell.element.supports(Patterns::Toggle) || cell.element.is(States::CHECKED);
    let has_editors =
        driver.job.has(Capabilities::CELL_EDITORS) || is_plain_grid_cell(driver.lock()?.tree(), cell);
    let may_edit = !driver.job.in_background() && !has_tick && has_editors;
    // Windows Forms validates only what comes through an editor.
    let is_forms = cell.element.framework == "WinForm";
    if is_forms && may_edit && cell.element.is(States::EDITABLE) {
        edit_cell(driver, finder, text)?;
    } else if is_forms && driver.job.in_background() {
        return Err(cell.cannot("is validated only if its text is typed", "Leave out `--background`."));
    } else if !driver.try_operation(cell, &Operation::SetText(text.to_owned()))? {
        if !may_edit {
            return Err(no_editor(cell));
        }
        edit_cell(driver, finder, text)?;
    }
    let cell = &renewed(driver, cell, text)?;
    read_back(driver, cell, |now| {
        let live = driver.on_screen()?;
        // In Windows Forms, what is inside a cell is an editor whose text was refused.
        let inner = if now.framework == "WinForm" { String::new() } else { inner_text(live.tree(), cell.id) };
        Ok(match now.text() {
            shown if shown == text && (!text.is_empty() || inner.is_empty()) => Verdict::Exact,
            // Names come trimmed.
            "" if inner == text.trim() && text != inner => Verdict::Plausible(None),
            "" if inner == text => Verdict::Exact,
            shown if now.value.is_none() && shown == text.trim() => Verdict::Plausible(None),
            // On Windows an empty cell has no value, and a name that need not be its text.
            _ if text.is_empty() && now.value.is_none() && cell.element.value.is_some() => Verdict::Exact,
            // Windows Forms gives a word for nothing, such as "(null)", in the user's language.
            shown if text.is_empty() && shown.starts_with('(') && now.value != cell.element.value => {
                Verdict::Plausible(None)
            }
            "" => Verdict::Wrong(wrong_text(cell, text, &inner)),
            shown => Verdict::Wrong(wrong_text(cell, text, shown)),
        })
    })
}

/// A page's grids may have editors, and its tables have none. A click in a cell with a link would follow that.
pub fn is_plain_grid_cell(tree: &Tree, cell: &Resolved) -> bool {
    let holder = tree.ancestors(cell.id).find(|(_, node)| node.element.role.holds_items());
    holder.is_some_and(|(_, node)| node.element.role == Role::DataGrid)
        && tree.subtree(cell.id).skip(1).all(|(_, inner)| {
            !matches!(inner.element.role, Role::Hyperlink | Role::CheckBox | Role::DataItem)
        })
}

/// Qt makes a tree's cells anew each time that it lists them. The new one is in the same place, with the old or the `new` text.
fn renewed(driver: &Driver<'_>, cell: &Resolved, new: &str) -> Attempt<Resolved> {
    let (live, old) = (driver.on_screen()?, &cell.element);
    let is_it = |now: &Element| {
        (now.role, now.bounds) == (old.role, old.bounds) && (now.name == old.name || now.name == new)
    };
    let twin = || live.tree().subtree(cell.root).find(|(_, node)| is_it(&node.element)).map(|(id, _)| id);
    let id = live.tree().get(cell.id).map_or_else(twin, |_| None);
    Ok(Resolved { id: id.unwrap_or(cell.id), ..cell.clone() })
}

/// Opens the cell's editor as a person would, and commits it once it holds the text.
fn edit_cell(driver: &Driver<'_>, finder: Finder<'_>, text: &str) -> Attempt<()> {
    check_one_line(text)?;
    let (input, cell, hit) = point_at_element(driver, finder, Actionability::Enabled)?;
    let button =
        text_button(driver.lock()?.tree(), &cell).filter(|_| !driver.job.has(Capabilities::CELL_EDITORS));
    let hit = button.map_or(Ok(hit), |button| input.find_hit(&button, button.visible.unwrap_or_default()))?;
    input.click(&hit, Button::Left, 1)?;
    let window = input.take_focus(cell.window)?;
    let editor = open_editor(driver, &input, &window, &cell)?;
    commit_in_editor(
        driver,
        Focused { input, window, resolved: editor, had_focus: true, is_proven: true },
        text,
    )
}

/// In ARIA's editable grid, a cell's text is a button that gives way to a hidden field.
fn text_button(tree: &Tree, cell: &Resolved) -> Option<Resolved> {
    let with =
        |role: Role| tree.subtree(cell.id).filter(|(_, node)| node.element.role == role).collect::<Vec<_>>();
    match (&with(Role::Button)[..], &with(Role::Edit)[..]) {
        ([(button, _)], [(_, field)]) if field.presence == Presence::Hidden => Resolved::of(tree, *button),
        _ => None,
    }
}

/// The cell whose text is this button.
pub fn cell_of_text_button(tree: &Tree, button: NodeId) -> Option<Resolved> {
    let (cell, _) = tree.ancestors(button).find(|(_, node)| node.element.role == Role::DataItem)?;
    Resolved::of(tree, cell).filter(|cell| text_button(tree, cell).is_some_and(|own| own.id == button))
}

/// Fills an item that is being renamed. Qt lists the editor nowhere. Returns `false` if there is none.
pub fn fill_open_editor(driver: &Driver<'_>, item: &Resolved, text: &str) -> Attempt<bool> {
    let is_over = |editor: &Resolved| {
        editor
            .element
            .bounds
            .zip(item.element.bounds)
            .is_some_and(|(own, item)| own.intersection(item).is_some())
    };
    let Some(editor) = editor_over(driver, item)?.filter(is_over) else { return Ok(false) };
    check_one_line(text)?;
    let input = acquire_input(driver)?;
    let window = input.take_focus(item.window)?;
    commit_in_editor(
        driver,
        Focused { input, window, resolved: editor, had_focus: true, is_proven: true },
        text,
    )?;
    Ok(true)
}

fn commit_in_editor(driver: &Driver<'_>, focused: Focused<'_>, text: &str) -> Attempt<()> {
    let typed = type_in_editor(driver, &focused, text);
    let closed = focused.input.press(&focused.window, if typed.is_ok() { Key::Enter } else { Key::Escape });
    forget_unlisted(driver, focused.resolved.id)?;
    typed.and(closed)
}

/// Call after the first click. GTK starts editing on a click on the current cell, Qt on F2, and a page on a double click.
fn open_editor(
    driver: &Driver<'_>,
    input: &InputGuard<'_>,
    window: &Window,
    cell: &Resolved,
) -> Attempt<Resolved> {
    if let Some(editor) = editor_over(driver, cell)? {
        return Ok(editor);
    }
    let cell = &renewed(driver, cell, &cell.element.name)?;
    // A click that opened something else has replaced the cell.
    if driver.read_now(cell.id)?.is_none_or(|now| now.name != cell.element.name) {
        return Err(no_editor(cell));
    }
    // In Windows Forms, a panel scrolls to a grid that takes the focus.
    let moved = Resolved::of(driver.lock()?.tree(), cell.id).filter(|_| cell.element.framework == "WinForm");
    let cell = moved.as_ref().unwrap_or(cell);
    let clicks = if driver.job.has(Capabilities::CELL_EDITORS) { 1 } else { 2 };
    input.click(&input.find_hit(cell, cell.visible.unwrap_or_default())?, Button::Left, clicks)?;
    if editor_over(driver, cell)?.is_none() {
        input.press(window, Key::Function(2))?;
    }
    driver.until_by(&driver.progress.with_timeout(EDITOR_TIME), |_| {
        match (editor_over(driver, cell)?, no_editor(cell)) {
            (Some(editor), _) => Ok(editor),
            (None, Abort::Failed(error)) => Err(Abort::NotYet(error)),
            (None, abort) => Err(abort),
        }
    })
}

/// The text field that has taken the focus from the cell.
fn editor_over(driver: &Driver<'_>, cell: &Resolved) -> Attempt<Option<Resolved>> {
    let live = driver.look(Scope::OnScreen, Trust::OffScreen)?;
    let listed = listed_editor(live.tree(), cell, driver.job.backend.pages().is_some());
    let unlisted =
        live.source().last_focused(cell.id, driver.progress)?.filter(|id| live.tree().get(*id).is_none());
    drop(live);
    for id in listed.into_iter().chain(unlisted) {
        let is_open = |now: &Element| Some(id) == listed || now.is(States::FOCUSED | States::EDITABLE);
        match driver.read_now(id)?.filter(is_open) {
            // A page's number field has no selection to read.
            Some(element) if is_number_field(&element) => {
                return Ok(Some(Resolved { id, element, ..cell.clone() }));
            }
            Some(element) if text_selection(driver, id)?.is_some() => {
                return Ok(Some(Resolved { id, element, ..cell.clone() }));
            }
            _ => forget_unlisted(driver, id)?,
        }
    }
    Ok(None)
}

fn type_in_editor(driver: &Driver<'_>, focused: &Focused<'_>, text: &str) -> Attempt<()> {
    let editor = &focused.resolved;
    if !select_all(driver, focused)? {
        return Err(cannot_select(editor));
    }
    type_over_selection(driver, focused, text)?;
    // On Windows a request overtakes keys.
    driver.until_by(&driver.progress.with_timeout(EDITOR_TIME), |_| {
        let held = match text_selection(driver, editor.id)? {
            Some(selection) => selection.replaced_by(&selection.selected),
            None => driver.read_now(editor.id)?.and_then(|now| now.value).unwrap_or_default(),
        };
        if held == text { Ok(()) } else { Err(Abort::NotYet(wrong_text(editor, text, &held))) }
    })
}

fn forget_unlisted(driver: &Driver<'_>, id: NodeId) -> Attempt<()> {
    let live = driver.lock()?;
    if live.tree().get(id).is_none() {
        live.source().forget(&[id]);
    }
    Ok(())
}

/// Clicks the cell, which also ends an edit that is under way.
fn select_sheet_cell<'a>(
    driver: &'a Driver<'_>,
    finder: Finder<'_>,
) -> Attempt<(InputGuard<'a>, Window, Resolved)> {
    let (input, cell, hit) = point_at_element(driver, finder, Actionability::Enabled)?;
    input.click(&hit, Button::Left, 1)?;
    let hint = "Leave the edit that is under way first.";
    driver.until(|_| match driver.read_now(cell.id)? {
        Some(now) if now.states.intersects(States::SELECTED | States::FOCUSED) => Ok(()),
        _ => Err(cell.not_yet(ErrorType::NotApplied, "was clicked and is not selected", hint)),
    })?;
    let window = input.take_focus(cell.window)?;
    Ok((input, window, cell))
}

/// `type` on a sheet's cell. Typing would replace the content, so F2 first opens it with the caret at the end.
pub fn add_to_sheet_cell(driver: &Driver<'_>, finder: Finder<'_>, text: &str) -> Attempt<()> {
    let (input, window, cell) = select_sheet_cell(driver, finder)?;
    input.press(&window, Key::Function(2))?;
    send_text(driver, &input, &window, text)?;
    if !text.contains(['\t', '\n']) {
        input.press(&window, Key::Enter)?;
    }
    drop(input);
    let (old, added) = (cell.element.text(), text.split(['\t', '\n']).next().unwrap_or_default());
    read_back(driver, &cell, |now| {
        Ok(match now.text().strip_prefix(old) {
            Some(rest) if rest == text => Verdict::Exact,
            // A formula shows its result, and a number its format.
            _ if added.is_empty() || now.text() != old => Verdict::Plausible(None),
            _ => Verdict::Wrong(wrong_text(&cell, text, old)),
        })
    })
}

/// A spreadsheet's cell takes what is typed while it is selected.
pub fn fill_sheet_cell(driver: &Driver<'_>, finder: Finder<'_>, text: &str) -> Attempt<()> {
    check_one_line(text)?;
    let (input, window, cell) = select_sheet_cell(driver, finder)?;
    let mut keys = Vec::new();
    if input.has_keys_for(text)? {
        keys = keystrokes(text);
    } else {
        // Outside the cell's editor, a paste would open the import dialog.
        input.keys(&window, &[Key::Delete, Key::Function(2)].map(|key| Keystroke::Chord(key.into())))?;
        send_text(driver, &input, &window, text)?;
    }
    // Delete empties a selected cell, and drops a completion in one that is being edited.
    keys.push(Keystroke::Chord(Key::Delete.into()));
    // Calc goes on giving an emptied cell's old text while it is the current one. Enter there would paste.
    keys.push(Keystroke::Chord(if text.is_empty() { Key::Down } else { Key::Enter }.into()));
    input.keys(&window, &keys)?;
    drop(input);
    // A formula shows its result, and a number its format: then only a change can be seen.
    let is_reworded =
        text.starts_with('=') || text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
    let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "").trim_matches('0').to_owned();
    let may_be_it = |now: &Element| {
        let may_stay = text.starts_with('=') || digits(now.text()) == digits(text);
        is_reworded && !now.text().is_empty() && (may_stay || now.value != cell.element.value)
    };
    read_back(driver, &cell, |now| {
        Ok(match now.text() {
            shown if shown == text => Verdict::Exact,
            _ if may_be_it(now) => Verdict::Plausible(None),
            shown => Verdict::Wrong(wrong_text(&cell, text, shown)),
        })
    })
}

/// The focused field over the cell. GTK 4's editable label has no focus while it is edited, but hides its text.
fn listed_editor(tree: &Tree, cell: &Resolved, is_on_page: bool) -> Option<NodeId> {
    let focused = tree.subtree(cell.root).filter(|(_, node)| node.element.is(States::FOCUSED)).last();
    if let Some((id, node)) = focused {
        let places = node.element.bounds.zip(cell.element.bounds);
        // A page's cell may grow around its editor.
        let is_over = places.is_some_and(|(own, cell)| cell.contains(own.center()))
            || ((is_on_page || cell.element.framework == "WinForm") && tree.is_within(id, cell.id));
        return (is_over && (node.element.role == Role::Edit || is_number_field(&node.element)))
            .then_some(id);
    }
    let (label, _) = tree.subtree(cell.id).skip(1).find(|(_, node)| node.element.is(States::FOCUSABLE))?;
    let hides_text = |node: &Node| node.element.role == Role::Text && node.presence == Presence::Hidden;
    tree.subtree(label).any(|(_, node)| hides_text(node)).then_some(label)
}

fn is_number_field(element: &Element) -> bool {
    element.role == Role::Spinner
        && element.is(States::EDITABLE)
        && element.range.is_none()
        && element.clip.is_some()
}

pub fn is_sheet_cell(element: &Element) -> bool {
    element.role == Role::DataItem && element.is(States::EDITABLE) && Address::parse(&element.name).is_some()
}

pub fn check_one_line(text: &str) -> Attempt<()> {
    if !text.contains(['\t', '\n']) {
        return Ok(());
    }
    let hint = "Fill one cell at a time, or use `type`.";
    fail(ErrorType::InvalidParameter, "A tab or a line break would leave the cell.", hint)
}

fn no_editor(cell: &Resolved) -> Abort {
    cell.cannot(
        "takes no text until it is being edited",
        "Start the edit first, as by a double click, and then use `type`. Or name the field in it.",
    )
}
