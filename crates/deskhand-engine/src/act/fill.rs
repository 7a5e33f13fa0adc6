//! `fill`: replaces a text, a number or a cell's content.

use deskhand_backend::keys::Key;
use deskhand_backend::{Capabilities, Operation};
use deskhand_base::{ErrorType, Rect, Role};
use deskhand_protocol::verbs;
use deskhand_tree::selector::Locator;
use deskhand_tree::{Element, NodeId, Patterns, Presence, States, Tree};

use super::calendar::{Date, pick_date, takes_picked_date};
use super::caret::{is_cell, select_all};
use super::cell::{cell_of_text_button, fill_cell, fill_open_editor, fill_sheet_cell, is_sheet_cell};
use super::choice_cell::{choice_cell, choose_in_cell};
use super::document::{fill_paragraphs, read_paragraphs};
use super::field::{check_takes_requests, confirm_text, field_finder, holds_only_part};
use super::focus::{Focused, give_focus};
use super::forms_editors::{fill_date, fill_property, is_date_picker, property_row};
use super::number::{commit_number_field, fill_number};
use super::paste::send_text;
use super::select::select;
use crate::look::text::plain_lines;
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, Finder, Job, Resolved, Run, fail, find_element, finder_for,
    finder_of_id, point_at_element, settle, upload,
};

/// A longer text is set in one call where the field allows it, as a person would paste it.
const TYPED_CHARS: usize = 1_000;

impl Run for verbs::Fill {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let text = job.text_to_type(&self.text)?;
        job.on_element(&self.selector, |driver, locator| fill(driver, locator, &text))
    }
}

pub fn fill(driver: &Driver<'_>, locator: &Locator, text: &str) -> Attempt<()> {
    let text = &plain_lines(text);
    let may_pick = driver.job.has(Capabilities::OPAQUE_WIDGETS) && !driver.job.in_background();
    if let Some(date) = Date::from_iso(text).filter(|_| may_pick) {
        let field = find_element(driver, &finder_for(driver, locator), Actionability::Enabled)?;
        if takes_picked_date(&field.element) && pick_date(driver, &field, text, date)? {
            return Ok(());
        }
    }
    let finder = &field_finder(driver, locator);
    let resolved = find_element(driver, finder, Actionability::Enabled)?;
    // On a page, the only button with a value is a file input.
    let takes_files = resolved.element.role == Role::Button && resolved.element.supports(Patterns::Value);
    if let Some(pages) = driver.job.backend.pages().filter(|_| takes_files) {
        return upload(driver, pages, &resolved, text);
    }
    if !read_paragraphs(driver, resolved.id)?.is_empty() {
        return fill_paragraphs(driver, finder, &resolved, text);
    }
    let property = property_row(driver.lock()?.tree(), resolved.id);
    if let Some(row) = property {
        return fill_property(driver, &row, text);
    }
    if is_date_picker(&resolved.element) {
        return fill_date(driver, &resolved, text);
    }
    let with_choices = choice_cell(driver.lock()?.tree(), resolved.id);
    if let Some(cell) = with_choices {
        return choose_in_cell(driver, &cell, text);
    }
    let around = cell_of_text_button(driver.lock()?.tree(), resolved.id);
    if let Some(cell) = around.filter(|_| driver.job.backend.pages().is_some()) {
        return fill_cell(driver, &finder_of_id(cell.id), &cell, text);
    }
    let is_editable = resolved.element.is(States::EDITABLE);
    let is_cell = driver.job.has(Capabilities::CELL_EDITORS) && is_cell(driver.lock()?.tree(), resolved.id);
    let own_field = field_of_cell(driver.lock()?.tree(), resolved.id)
        .filter(|_| !driver.job.has(Capabilities::CELL_EDITORS));
    match resolved.element.role {
        Role::Slider | Role::ScrollBar | Role::Spinner if resolved.element.range.is_some() => {
            fill_number(driver, finder, &resolved, text)
        }
        Role::ComboBox if !is_editable => select(driver, locator, std::slice::from_ref(text)),
        Role::DataItem if is_sheet_cell(&resolved.element) && !driver.job.in_background() => {
            fill_sheet_cell(driver, finder, text)
        }
        Role::DataItem if let Some(field) = own_field => {
            fill_text(driver, &finder_of_id(field.id), &field, text)
        }
        Role::DataItem => fill_cell(driver, finder, &resolved, text),
        _ if is_cell && is_editable => fill_cell(driver, finder, &resolved, text),
        Role::Edit | Role::Spinner => fill_text(driver, finder, &resolved, text),
        _ if is_editable => fill_text(driver, finder, &resolved, text),
        role if role.is_item() && fill_open_editor(driver, &resolved, text)? => Ok(()),
        _ => Err(resolved.cannot("takes no text", "Name the field itself, as in `Edit#Name`.")),
    }
}

/// The one field that a page's cell always shows.
fn field_of_cell(tree: &Tree, cell: NodeId) -> Option<Resolved> {
    let mut fields = tree
        .subtree(cell)
        .filter(|(_, node)| node.presence != Presence::Hidden && node.element.is(States::EDITABLE));
    Resolved::of(tree, fields.next().filter(|_| fields.next().is_none())?.0)
}

pub fn fill_text(driver: &Driver<'_>, finder: Finder<'_>, resolved: &Resolved, text: &str) -> Attempt<()> {
    let takes_lines = resolved.element.is(States::MULTILINE) || resolved.element.role == Role::Document;
    if text.contains('\n') && !takes_lines && !driver.job.in_background() {
        // UI Automation does not say which fields take several lines, and Enter would submit one that does not.
        point_at_element(driver, finder, Actionability::Enabled)?;
        if !driver.try_operation(resolved, &Operation::SetText(text.to_owned()))? {
            let message = format!("{} takes one line, and the text has several.", resolved.described);
            return fail(ErrorType::InvalidParameter, message, "Use `press Enter` to submit it.");
        }
        return confirm_text(driver, resolved, text);
    }
    if driver.job.in_background() {
        check_takes_requests(driver, resolved)?;
        driver.operate(resolved, &Operation::SetText(text.to_owned()))?;
        return confirm_text(driver, resolved, text);
    }
    let focused = give_focus(driver, finder)?;
    let resolved = focused.resolved.clone();
    let set = || -> Attempt<bool> {
        Ok(!holds_only_part(driver, &resolved)?
            && driver.try_operation(&resolved, &Operation::SetText(text.to_owned()))?)
    };
    // A typed tab would move the focus, and an editor would indent after a typed line break. An opaque date or colour
    // widget takes keys in parts, in an order that depends on the language.
    let is_picked =
        driver.job.has(Capabilities::OPAQUE_WIDGETS) && !resolved.element.supports(Patterns::Text);
    let is_typable = !is_picked && !text.contains(['\t', '\n']) && text.chars().count() <= TYPED_CHARS;
    // Paced keys are slow, and no pace is safe on every machine.
    let is_paced = focused.input.key_interval(&focused.window).is_some();
    // A code editor would close brackets, indent and complete what is typed.
    let is_pasted = driver.job.has(Capabilities::PASTE_REQUESTS)
        && !text.is_empty()
        && holds_only_part(driver, &resolved)?;
    if is_pasted {
        if !select_all(driver, &focused)? {
            return Err(cannot_select(&resolved));
        }
        driver.operate(&resolved, &Operation::Paste(text.to_owned()))?;
    } else if (is_typable && !is_paced) || !set()? {
        if text.contains('\t') {
            let state = "takes text only from the keyboard, where a tab would leave it";
            return Err(resolved.cannot(state, "Replace the tabs, or use `type`."));
        }
        if select_all(driver, &focused)? {
            type_over_selection(driver, &focused, text)?;
        } else if !set()? {
            return Err(cannot_select(&resolved));
        }
    }
    // A page's date picker takes the typed date only when the focus leaves, and its calendar covers the form.
    let may_be_date = resolved.element.role == Role::Edit && text.contains(|c: char| c.is_ascii_digit());
    if driver.job.has(Capabilities::OPAQUE_WIDGETS) && may_be_date && has_calendar_beside(driver, &resolved)?
    {
        focused.input.press(&focused.window, Key::Tab)?;
    }
    drop(focused);
    commit_number_field(driver, &resolved)?;
    confirm_text(driver, &resolved, text)
}

fn has_calendar_beside(driver: &Driver<'_>, field: &Resolved) -> Attempt<bool> {
    /// A calendar's heading lies between the field and the days.
    const REACH: i32 = 80;
    settle(driver);
    let live = driver.on_screen()?;
    let tree = live.tree();
    let near = field
        .element
        .bounds
        .map(|own| Rect::from_edges(own.x, own.y - REACH, own.right(), own.bottom() + REACH));
    let shows_days = |grid: NodeId| {
        let shown = tree.subtree(grid).filter(|(_, node)| node.presence == Presence::OnScreen);
        let numbers = shown.filter_map(|(_, node)| node.element.name.parse::<u8>().ok());
        let numbers: Vec<_> = numbers.collect();
        (1..=28).all(|day| numbers.contains(&day))
    };
    Ok(tree.iter().any(|(id, node)| {
        matches!(node.element.role, Role::Table | Role::DataGrid | Role::Group)
            && node.visible.zip(near).is_some_and(|(grid, near)| grid.intersection(near).is_some())
            && !tree.is_within(field.id, id)
            && shows_days(id)
    }))
}

pub fn type_over_selection(driver: &Driver<'_>, focused: &Focused<'_>, text: &str) -> Attempt<()> {
    let Focused { input, window, resolved, .. } = focused;
    send_text(driver, input, window, text)?;
    let has_completion = |now: &Element| {
        now.value.as_ref().is_some_and(|value| value.len() > text.len() && value.starts_with(text))
    };
    // WPF's rich text keeps an empty last paragraph that was selected.
    let may_keep_end = resolved.element.framework == "WPF" && resolved.element.role == Role::Document;
    if text.is_empty()
        || may_keep_end
        || driver.read_now(resolved.id)?.is_some_and(|now| has_completion(&now))
    {
        input.press(window, Key::Delete)?;
    }
    Ok(())
}

pub fn cannot_select(resolved: &Resolved) -> Abort {
    resolved.cannot(
        "gives no way to select its text and nothing else, so nothing was replaced",
        "Select the text with a click or `press`, and then use `type`.",
    )
}
