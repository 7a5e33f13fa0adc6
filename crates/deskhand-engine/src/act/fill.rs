//! `fill`: replaces a text, a number or a cell's content.

use deskhand_model::backend::{Button, Keystroke, Operation};
use deskhand_model::cell::Address;
use deskhand_model::keys::Key;
use deskhand_model::selector::Locator;
use deskhand_model::{Element, ErrorType, Patterns, Role, States};

use super::caret::is_cell;
use super::field::{plain_lines, wrong_text};
use super::focus::Focused;
use super::keyboard::keystrokes;
use crate::pipeline::{Attempt, Driver, Finder, Halt, Need, Spot, Verdict};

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
        let is_sheet_cell = is_editable && Address::parse(&spot.element.name).is_some();
        let is_cell = !self.on_page() && is_cell(self.borrow()?.tree(), spot.id);
        match spot.element.role {
            Role::Slider | Role::ScrollBar | Role::Spinner if spot.element.range.is_some() => {
                self.fill_number(finder, &spot, text)
            }
            Role::ComboBox if !is_editable => self.select(locator, text),
            Role::DataItem if is_sheet_cell && !self.in_background() => self.fill_sheet_cell(finder, text),
            Role::DataItem => self.fill_cell(finder, &spot, text),
            _ if is_cell && is_editable => self.fill_cell(finder, &spot, text),
            Role::Edit | Role::Spinner => self.fill_text(finder, &spot, text),
            _ if is_editable => self.fill_text(finder, &spot, text),
            _ => Err(spot.cannot("takes no text", "Name the field itself, as in `Edit#Name`.")),
        }
    }

    /// Keys would go to its grid, where they search, select every row and delete them.
    fn fill_cell(&self, finder: Finder<'_>, cell: &Spot, text: &str) -> Attempt<()> {
        if !self.in_background() {
            self.reach(finder, Need::Enabled)?;
        }
        if !self.try_operation(cell, &Operation::SetText(text.to_owned()))? {
            return Err(cell.cannot(
                "takes no text until it is being edited",
                "Start the edit first, often by a double click or F2, or name the field in it.",
            ));
        }
        self.read_back(cell, |now| {
            Ok(match now.text() {
                shown if shown == text => Verdict::Exact,
                // On Windows an empty cell has no value, and a name that need not be its text.
                _ if text.is_empty() && now.value.is_none() && cell.element.value.is_some() => Verdict::Exact,
                _ if text.is_empty() && now.value.is_none() => Verdict::Plausible(None),
                shown => Verdict::Wrong(wrong_text(cell, text, shown)),
            })
        })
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
            self.operate(spot, &Operation::SetText(text.to_owned()))?;
            return self.confirm_text(spot, text);
        }
        let focused = self.give_focus(finder)?;
        let spot = focused.spot.clone();
        let set = || self.try_operation(&spot, &Operation::SetText(text.to_owned()));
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
        self.confirm_text(&spot, text)
    }

    fn type_over_selection(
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

    /// A spreadsheet's cell takes what is typed while it is selected.
    fn fill_sheet_cell(&self, finder: Finder<'_>, text: &str) -> Attempt<()> {
        if text.contains(['\t', '\n']) {
            let message = "A tab or a line break would leave the cell.";
            return Err(ErrorType::InvalidParameter
                .because(message)
                .with_hint("Fill one cell at a time, or use `type`.")
                .into());
        }
        let (hands, cell, aim) = self.reach(finder, Need::Enabled)?;
        hands.click(&aim, Button::Left, 1)?;
        self.until(|_| match self.read_now(cell.id)? {
            Some(now) if now.states.intersects(States::SELECTED | States::FOCUSED) => Ok(()),
            _ => Err(cell.not_yet(
                ErrorType::NotApplied,
                "was clicked and is not selected",
                "Leave the edit that is under way first.",
            )),
        })?;
        let window = hands.take_focus(cell.window)?;
        let mut keys = keystrokes(text);
        // Delete empties a selected cell, and drops a completion in one that is being edited.
        keys.push(Keystroke::Chord(Key::Delete.into()));
        keys.extend((!text.is_empty()).then_some(Keystroke::Chord(Key::Enter.into())));
        hands.keys(&window, &keys)?;
        drop(hands);
        // A formula shows its result, and a number its format: then only a change can be seen.
        let is_reworded =
            text.starts_with('=') || text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
        let digits =
            |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "").trim_matches('0').to_owned();
        let may_be_it = |now: &Element| {
            let may_stay = text.starts_with('=') || digits(now.text()) == digits(text);
            is_reworded && !now.text().is_empty() && (may_stay || now.value != cell.element.value)
        };
        self.read_back(&cell, |now| {
            Ok(match now.text() {
                shown if shown == text => Verdict::Exact,
                _ if may_be_it(now) => Verdict::Plausible(None),
                shown => Verdict::Wrong(wrong_text(&cell, text, shown)),
            })
        })
    }
}

pub(super) fn cannot_select(spot: &Spot) -> Halt {
    spot.cannot(
        "gives no way to select its text and nothing else, so nothing was replaced",
        "Select the text with a click or `press`, and then use `type`.",
    )
}
