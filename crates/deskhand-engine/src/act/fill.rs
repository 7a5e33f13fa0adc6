//! `fill`: replaces a text, a number or a cell's content.

use deskhand_backend::keys::Key;
use deskhand_backend::{Capabilities, Operation};
use deskhand_base::{ErrorType, Role};
use deskhand_protocol::verbs;
use deskhand_tree::selector::Locator;
use deskhand_tree::{Element, Patterns, States};

use super::caret::{is_cell, select_all};
use super::cell::{fill_cell, fill_open_editor, fill_sheet_cell, is_sheet_cell};
use super::choice_cell::{choice_cell, choose_in_cell};
use super::document::{fill_paragraphs, read_paragraphs};
use super::field::{check_takes_requests, confirm_text, field_finder, holds_only_part};
use super::focus::{Focused, give_focus};
use super::number::{commit_number_field, fill_number};
use super::paste::send_text;
use super::select::select;
use crate::look::text::plain_lines;
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, Finder, Job, Resolved, Run, fail, find_element, point_at_element,
    upload,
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
    let with_choices = choice_cell(driver.lock()?.tree(), resolved.id);
    if let Some(cell) = with_choices {
        return choose_in_cell(driver, &cell, text);
    }
    let is_editable = resolved.element.is(States::EDITABLE);
    let is_cell = driver.job.has(Capabilities::CELL_EDITORS) && is_cell(driver.lock()?.tree(), resolved.id);
    match resolved.element.role {
        Role::Slider | Role::ScrollBar | Role::Spinner if resolved.element.range.is_some() => {
            fill_number(driver, finder, &resolved, text)
        }
        Role::ComboBox if !is_editable => select(driver, locator, std::slice::from_ref(text)),
        Role::DataItem if is_sheet_cell(&resolved.element) && !driver.job.in_background() => {
            fill_sheet_cell(driver, finder, text)
        }
        Role::DataItem => fill_cell(driver, finder, &resolved, text),
        _ if is_cell && is_editable => fill_cell(driver, finder, &resolved, text),
        Role::Edit | Role::Spinner => fill_text(driver, finder, &resolved, text),
        _ if is_editable => fill_text(driver, finder, &resolved, text),
        role if role.is_item() && fill_open_editor(driver, &resolved, text)? => Ok(()),
        _ => Err(resolved.cannot("takes no text", "Name the field itself, as in `Edit#Name`.")),
    }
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
    if (is_typable && !is_paced) || !set()? {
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
    drop(focused);
    commit_number_field(driver, &resolved)?;
    confirm_text(driver, &resolved, text)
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
