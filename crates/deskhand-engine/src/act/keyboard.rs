//! `type` and `press`.

use deskhand_model::backend::{Button, Keystroke, Operation};
use deskhand_model::keys::{Chord, Key};
use deskhand_model::selector::Locator;
use deskhand_model::{Element, ErrorType, Role, States};

use super::field::{plain_lines, wrong_text};
use super::focus::Caret;
use crate::pipeline::{Attempt, Driver, Halt, Need, Spot};

impl Driver<'_> {
    pub fn press(&self, locator: Option<&Locator>, chords: &[Chord]) -> Attempt<()> {
        let (hands, mut window) = match locator {
            Some(locator) => {
                self.give_focus(&self.finder(locator)).map(|caret| (caret.hands, caret.window))?
            }
            None => self.focus_window()?,
        };
        for (index, chord) in chords.iter().enumerate() {
            // One chord may open a dialog that the next is meant for. It never follows to another application.
            if index > 0 {
                window =
                    self.backend.windows().focused()?.filter(|focused| self.owns(focused)).unwrap_or(window);
            }
            hands.press(&window, chord.clone()).map_err(|halt| match halt {
                Halt::Failed(mut error) if chords.len() > 1 => {
                    error.message += &format!(" {index} of {} chords were sent.", chords.len());
                    error.into()
                }
                other => other,
            })?;
        }
        Ok(())
    }

    pub fn type_text(&self, locator: Option<&Locator>, text: &str) -> Attempt<()> {
        let text = &plain_lines(text);
        if self.in_background() {
            return self.append(locator, text);
        }
        let (hands, window, field) = match locator {
            None => {
                let (hands, window) = self.focus_window()?;
                (hands, window.clone(), self.focused_field(&window)?)
            }
            Some(found @ Locator::Ocr(_)) => {
                let (hands, aim) = self.reach_located(found, Need::Enabled)?;
                hands.click(&aim, Button::Left, 1)?;
                let window = hands.take_focus(Some(aim.window.id))?;
                (hands, window, None)
            }
            Some(locator) => {
                let Caret { hands, window, spot, had_focus } =
                    self.give_focus(&self.field_finder(locator))?;
                if !had_focus && spot.element.is(States::EDITABLE) {
                    // Taking the focus selects a field's text, and a click lands in the middle of it.
                    let to_the_end = if spot.element.is(States::MULTILINE) { &[Key::Ctrl][..] } else { &[] };
                    hands.press(&window, Chord::new(to_the_end, Key::End))?;
                }
                (hands, window, Some(spot))
            }
        };
        let field =
            field.filter(|spot| spot.element.is(States::EDITABLE) && spot.element.role != Role::DataItem);
        field.iter().for_each(|field| self.guard_secret(field, text));
        let before = field.as_ref().map(|spot| self.content(spot.id, &spot.element));
        let before = before.transpose()?.flatten();
        if text.contains('\t') {
            self.guard_later_fields(text)?;
        }
        hands.keys(&window, &keystrokes(text))?;
        drop(hands);
        match field.zip(before) {
            Some((field, before)) if !field.element.is(States::PASSWORD) && !text.is_empty() => {
                self.confirm_typed(&field, &before, text)
            }
            _ => Ok(()),
        }
    }

    fn confirm_typed(&self, field: &Spot, before: &str, text: &str) -> Attempt<()> {
        let has_arrived = |now: &str| now.matches(text).count() > before.matches(text).count();
        // Tab and Enter move the focus, submit and indent, and a selection may be replaced by the same text.
        if text.contains('\t')
            || (text.contains('\n') && !field.element.is(States::MULTILINE))
            || before.contains(text)
        {
            let now =
                self.read_now(field.id).ok().flatten().and_then(|now| self.content(field.id, &now).ok()?);
            if now.is_some_and(|now| has_arrived(&now)) {
                self.confirmed();
            }
            return Ok(());
        }
        let without_indents = |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
        let holds = |now: &Element| {
            let now = self.content(field.id, now)?.unwrap_or_default();
            let only_indented = now != before
                && text.contains('\n')
                && without_indents(&now).contains(&without_indents(text));
            if only_indented && !has_arrived(&now) {
                self.progress.warn("The application changed the indentation of the typed lines.");
            }
            Ok(has_arrived(&now) || only_indented)
        };
        self.confirm(field, holds, |now| wrong_text(field, text, now))
    }

    /// Typing with no keys: the text goes to the end of the value.
    fn append(&self, locator: Option<&Locator>, text: &str) -> Attempt<()> {
        let unnamed = || {
            ErrorType::InvalidParameter
                .because("With `--background`, `type` needs an element.")
                .with_hint("Name the field with `--into`, or with `selector` in a step.")
        };
        let field = self.find(&self.field_finder(locator.ok_or_else(unnamed)?), Need::Enabled)?;
        let before = self.content(field.id, &field.element)?.unwrap_or_default();
        if field.element.is(States::PASSWORD) && !before.is_empty() {
            return Err(field.cannot("holds a password, which cannot be read to add to it", "Use `fill`."));
        }
        self.operate(&field, &Operation::SetText(format!("{before}{text}")))?;
        self.confirm_text(&field, &format!("{before}{text}"))
    }
}

pub(super) fn keystrokes(text: &str) -> Vec<Keystroke> {
    let stroke = |character| match character {
        '\n' => Keystroke::Chord(Key::Enter.into()),
        '\t' => Keystroke::Chord(Key::Tab.into()),
        other => Keystroke::Char(other),
    };
    text.chars().map(stroke).collect()
}
