//! `fill`: replaces a text, a number or a cell's content.

use deskhand_model::backend::{Button, Keystroke, Operation};
use deskhand_model::cell::Address;
use deskhand_model::keys::{Chord, Key};
use deskhand_model::selector::Locator;
use deskhand_model::text::excerpt;
use deskhand_model::{Element, ErrorType, Patterns, Range, Role, States};

use super::field::{plain_lines, wrong_text};
use super::focus::Caret;
use super::keyboard::keystrokes;
use crate::pipeline::{Attempt, Driver, Finder, Need, Spot};

/// A longer text is set in one call where the field allows it, as a person would paste it.
const TYPED_CHARS: usize = 1_000;
/// More arrow keys than a person would press to set a slider.
const ARROW_KEYS: usize = 1_000;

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
        let is_sheet_cell = spot.element.is(States::EDITABLE) && Address::parse(&spot.element.name).is_some();
        match spot.element.role {
            Role::Slider | Role::ScrollBar | Role::Spinner if spot.element.range.is_some() => {
                self.fill_number(finder, &spot, text)
            }
            Role::ComboBox if !spot.element.is(States::EDITABLE) => self.select(locator, text),
            Role::DataItem if is_sheet_cell && !self.in_background() => self.fill_cell(finder, text),
            // Keys would go to its list, where they search, delete and open.
            Role::DataItem => {
                if !self.in_background() {
                    self.reach(finder, Need::Enabled)?;
                }
                if !self.try_operation(&spot, &Operation::SetText(text.clone()))? {
                    return Err(spot.cannot(
                        "takes no text until it is being edited",
                        "Start the edit first, often by a double click or F2, or name the field in it.",
                    ));
                }
                self.confirm_text(&spot, text)
            }
            Role::Edit | Role::Spinner => self.fill_text(finder, &spot, text),
            _ if spot.element.is(States::EDITABLE) => self.fill_text(finder, &spot, text),
            _ => Err(spot.cannot("takes no text", "Name the field itself, as in `Edit#Name`.")),
        }
    }

    fn fill_text(&self, finder: Finder<'_>, spot: &Spot, text: &str) -> Attempt<()> {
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
        let Caret { hands, window, spot, .. } = self.give_focus(finder)?;
        // Typed, a tab would move the focus, and an editor would indent after a line break.
        // A page's date or colour is picked in parts, in an order that depends on the language.
        let is_picked = self.on_page() && !spot.element.supports(Patterns::Text);
        let is_typable = !is_picked && !text.contains(['\t', '\n']) && text.chars().count() <= TYPED_CHARS;
        if is_typable || !self.try_operation(&spot, &Operation::SetText(text.to_owned()))? {
            if text.contains('\t') {
                return Err(spot.cannot(
                    "takes text only from the keyboard, where a tab would leave it",
                    "Replace the tabs, or use `type`.",
                ));
            }
            hands.press(&window, Chord::new(&[Key::Ctrl], Key::Char('a')))?;
            hands.keys(&window, &keystrokes(text))?;
            // This clears the field for an empty text, and else drops a completion that it has added.
            let has_extra = |now: &Element| {
                now.value.as_ref().is_some_and(|value| value.len() > text.len() && value.starts_with(text))
            };
            if text.is_empty() || self.read_now(spot.id)?.is_some_and(|now| has_extra(&now)) {
                hands.press(&window, Key::Delete)?;
            }
        }
        drop(hands);
        self.confirm_text(&spot, text)
    }

    /// A spreadsheet's cell takes what is typed while it is selected.
    fn fill_cell(&self, finder: Finder<'_>, text: &str) -> Attempt<()> {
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
        let shows_it = |now: &Element| now.text() == text;
        // A formula shows its result, and a number its format: then only a change can be seen.
        let is_reworded =
            text.starts_with('=') || text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
        let digits =
            |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "").trim_matches('0').to_owned();
        let may_be_it = |now: &Element| {
            let may_stay = text.starts_with('=') || digits(now.text()) == digits(text);
            is_reworded && !now.text().is_empty() && (may_stay || now.value != cell.element.value)
        };
        self.confirm(&cell, |now| Ok(shows_it(now) || may_be_it(now)), |now| wrong_text(&cell, text, now))?;
        if !self.read_now(cell.id)?.is_some_and(|now| shows_it(&now)) {
            self.sent(crate::Route::Keyboard);
        }
        Ok(())
    }

    fn fill_number(&self, finder: Finder<'_>, spot: &Spot, text: &str) -> Attempt<()> {
        let Range { minimum, maximum, current } = spot.element.range.unwrap_or_default();
        let is_in_range =
            |number: &f64| number.is_finite() && (minimum >= maximum || (minimum..=maximum).contains(number));
        let Some(wanted) = text.trim().parse::<f64>().ok().filter(is_in_range) else {
            let span =
                if minimum < maximum { format!(" from {minimum} to {maximum}") } else { String::new() };
            let message = format!("{} takes a number{span}, not {}.", spot.described, excerpt(text, 40));
            return Err(ErrorType::InvalidParameter
                .because(message)
                .with_hint("Write it with a decimal point, such as 2.5.")
                .into());
        };
        // Toolkits keep these in single precision.
        let is_it = |now: &Element| {
            now.range.is_some_and(|range| (range.current - wanted).abs() <= 1e-6 * wanted.abs().max(1.0))
        };
        if is_it(&spot.element) && spot.element.value.as_ref().is_none_or(|shown| !shown.is_empty()) {
            self.already_so();
            return Ok(());
        }
        if self.in_background() {
            self.operate(spot, &Operation::SetNumber(wanted))?;
        } else {
            // No drag is as exact as asking, but it must be within a person's reach all the same.
            drop(self.reach(finder, Need::Enabled)?);
            if !self.try_operation(spot, &Operation::SetNumber(wanted))? {
                self.key_in_number(finder, text.trim(), current, wanted)?;
            }
        }
        self.confirm(spot, |now| Ok(is_it(now)), |now| wrong_text(spot, text, now))
    }

    fn key_in_number(&self, finder: Finder<'_>, text: &str, current: f64, wanted: f64) -> Attempt<()> {
        let Caret { hands, window, spot, .. } = self.give_focus(finder)?;
        let press = |chord: Chord| hands.press(&window, chord);
        if spot.element.role == Role::Spinner {
            press(Chord::new(&[Key::Ctrl], Key::Char('a')))?;
            hands.keys(&window, &keystrokes(text))?;
            // A spinner takes its text when the focus leaves it.
            return press(Key::Tab.into());
        }
        let mut last = current;
        for _ in 0..ARROW_KEYS {
            press(if wanted > current { Key::Right } else { Key::Left }.into())?;
            let now = self.read_now(spot.id)?.and_then(|now| now.range).map_or(last, |range| range.current);
            if now == last || (wanted - now) * (wanted - current) <= 0.0 {
                break;
            }
            last = now;
        }
        Ok(())
    }
}
