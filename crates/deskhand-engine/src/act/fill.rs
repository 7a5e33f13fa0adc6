//! `fill`: replaces a text, a number or a cell's content.

use deskhand_model::backend::Operation;
use deskhand_model::keys::Key;
use deskhand_model::selector::Locator;
use deskhand_model::{Element, ErrorType, Patterns, Role, States};

use super::caret::is_cell;
use super::cell::is_sheet_cell;
use super::field::plain_lines;
use super::focus::Focused;
use super::keyboard::keystrokes;
use crate::pipeline::{Attempt, Driver, Finder, Halt, Need, Spot};

/// A longer text is set in one call where the field allows it, as a person would paste it.
const TYPED_CHARS: usize = 1_000;

impl Driver<'_> {
    pub fn fill(&self, locator: &Locator, text: &str) -> Attempt<()> {
        let text = &plain_lines(text);
        let finder = &self.field_finder(locator);
        let spot = self.find(finder, Need::Enabled)?;
        // On a page, the only button with a value is a file input.
        let takes_files = spot.element.role == Role::Button && spot.element.supports(Patterns::Value);
        if let Some(pages) = self.backend.pages().filter(|_| takes_files) {
            return self.upload(pages, &spot, text);
        }
        if !self.paragraphs(spot.id)?.is_empty() {
            return self.fill_paragraphs(finder, &spot, text);
        }
        let is_editable = spot.element.is(States::EDITABLE);
        let is_cell = !self.on_page() && is_cell(self.borrow()?.tree(), spot.id);
        match spot.element.role {
            Role::Slider | Role::ScrollBar | Role::Spinner if spot.element.range.is_some() => {
                self.fill_number(finder, &spot, text)
            }
            Role::ComboBox if !is_editable => self.select(locator, text),
            Role::DataItem if is_sheet_cell(&spot.element) && !self.in_background() => {
                self.fill_sheet_cell(finder, text)
            }
            Role::DataItem => self.fill_cell(finder, &spot, text),
            _ if is_cell && is_editable => self.fill_cell(finder, &spot, text),
            Role::Edit | Role::Spinner => self.fill_text(finder, &spot, text),
            _ if is_editable => self.fill_text(finder, &spot, text),
            _ => Err(spot.cannot("takes no text", "Name the field itself, as in `Edit#Name`.")),
        }
    }

    pub(super) fn fill_text(&self, finder: Finder<'_>, spot: &Spot, text: &str) -> Attempt<()> {
        if text.contains('\n')
            && !spot.element.is(States::MULTILINE)
            && spot.element.role != Role::Document
            && !self.in_background()
        {
            // UI Automation does not say which fields take several lines, and Enter would submit one that does not.
            self.reach(finder, Need::Enabled)?;
            if !self.try_operation(spot, &Operation::SetText(text.to_owned()))? {
                let message = format!("{} takes one line, and the text has several.", spot.described);
                return Err(ErrorType::InvalidParameter
                    .because(message)
                    .with_hint("Use `press Enter` to submit it.")
                    .into());
            }
            return self.confirm_text(spot, text);
        }
        if self.in_background() {
            self.check_takes_requests(spot)?;
            self.operate(spot, &Operation::SetText(text.to_owned()))?;
            return self.confirm_text(spot, text);
        }
        let focused = self.give_focus(finder)?;
        let spot = focused.spot.clone();
        let set = || -> Attempt<bool> {
            Ok(!self.holds_only_part(&spot)?
                && self.try_operation(&spot, &Operation::SetText(text.to_owned()))?)
        };
        // Typed, a tab would move the focus, and an editor would indent after a line break.
        // A page's date or colour is picked in parts, in an order that depends on the language.
        let is_picked = self.on_page() && !spot.element.supports(Patterns::Text);
        let is_typable = !is_picked && !text.contains(['\t', '\n']) && text.chars().count() <= TYPED_CHARS;
        if is_typable || !set()? {
            if text.contains('\t') {
                return Err(spot.cannot(
                    "takes text only from the keyboard, where a tab would leave it",
                    "Replace the tabs, or use `type`.",
                ));
            }
            if self.select_all(&focused)? {
                self.type_over_selection(&focused, text)?;
            } else if !set()? {
                return Err(cannot_select(&spot));
            }
        }
        drop(focused);
        self.commit_number_field(&spot)?;
        self.confirm_text(&spot, text)
    }

    pub(super) fn type_over_selection(
        &self,
        Focused { hands, window, spot, .. }: &Focused<'_>,
        text: &str,
    ) -> Attempt<()> {
        hands.keys(window, &keystrokes(text))?;
        let has_completion = |now: &Element| {
            now.value.as_ref().is_some_and(|value| value.len() > text.len() && value.starts_with(text))
        };
        if text.is_empty() || self.read_now(spot.id)?.is_some_and(|now| has_completion(&now)) {
            hands.press(window, Key::Delete)?;
        }
        Ok(())
    }
}

pub(super) fn cannot_select(spot: &Spot) -> Halt {
    spot.cannot(
        "gives no way to select its text and nothing else, so nothing was replaced",
        "Select the text with a click or `press`, and then use `type`.",
    )
}
