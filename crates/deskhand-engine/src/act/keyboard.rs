//! `type` and `press`.

use deskhand_model::backend::{Button, Keystroke, Operation, TextSelection};
use deskhand_model::keys::{Chord, Key};
use deskhand_model::selector::Locator;
use deskhand_model::text::excerpt;
use deskhand_model::{ErrorType, Role, States};

use super::caret::is_cell;
use super::cell::is_sheet_cell;
use super::field::{plain_lines, wrong_text};
use super::focus::Focused;
use super::typed::{Typed, compare};
use crate::pipeline::{Attempt, Driver, Halt, Need, Spot, Verdict};

impl Driver<'_> {
    pub fn press(&self, locator: Option<&Locator>, chords: &[Chord]) -> Attempt<()> {
        let (hands, mut window) = match locator {
            Some(locator) => {
                self.give_focus(&self.finder(locator)).map(|focused| (focused.hands, focused.window))?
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
                let finder = &self.field_finder(locator);
                let named = self.find(finder, Need::Enabled)?.element;
                if is_sheet_cell(&named)
                    && named.value.is_some_and(|held| !held.is_empty())
                    && !text.is_empty()
                {
                    return self.add_to_sheet_cell(finder, text);
                }
                let focused = self.give_focus(finder)?;
                if !focused.had_focus && self.is_text_field(&focused.spot)? {
                    self.move_caret_to_end(&focused)?;
                }
                (focused.hands, focused.window, Some(focused.spot))
            }
        };
        if matches!(locator, None | Some(Locator::Ocr(_))) {
            self.enter_focused(field.as_ref())?;
        }
        if text.contains('\t') {
            self.guard_later_fields(text)?;
        }
        match field {
            Some(field) if self.is_text_field(&field)? && !text.is_empty() => {
                let spot = self.caret_paragraph(field.id)?.unwrap_or(field);
                self.type_into(Focused { hands, window, spot, had_focus: true, is_proven: true }, text)
            }
            Some(field) if field.element.is(States::READONLY) && !text.is_empty() => {
                // Its window may take the keys as commands, as a calculator's does.
                hands.keys(&window, &keystrokes(text))?;
                self.check_something_changed(&field)
            }
            _ => hands.keys(&window, &keystrokes(text)),
        }
    }

    fn check_something_changed(&self, field: &Spot) -> Attempt<()> {
        self.settle();
        if self.outcome.borrow().changes.as_ref().is_none_or(|changes| !changes.is_empty()) {
            return Ok(());
        }
        Err(ErrorType::ElementDisabled
            .because(format!(
                "{} has the focus and is read-only, and the keys changed nothing.",
                field.described
            ))
            .with_hint("Name the field to type into, or do what makes this one editable first.")
            .into())
    }

    /// Keys for a cell go to its grid, which opens an editor of its own.
    fn is_text_field(&self, spot: &Spot) -> Attempt<bool> {
        let takes_text = spot.element.is(States::EDITABLE) || spot.element.role == Role::Spinner;
        Ok(takes_text && !is_cell(self.borrow()?.tree(), spot.id))
    }

    fn type_into(&self, focused: Focused<'_>, text: &str) -> Attempt<()> {
        let field = &focused.spot.clone();
        self.guard_secret(field, text);
        let send = || focused.hands.keys(&focused.window, &keystrokes(text));
        let old = self.read_now(field.id)?.map(|now| self.content(field.id, &now)).transpose()?.flatten();
        // Tab moves the focus, and Enter submits a field of one line.
        let leaves = text.contains('\t') || (text.contains('\n') && !field.element.is(States::MULTILINE));
        let Some(old) = old.filter(|_| !field.element.is(States::PASSWORD)) else { return send() };
        let selection = self.selection(field.id)?.filter(|it| it.replaced_by(&it.selected) == old);
        if leaves {
            send()?;
            let now =
                self.read_now(field.id).ok().flatten().and_then(|now| self.content(field.id, &now).ok()?);
            if now.is_some_and(|now| compare(&old, selection.as_ref(), text, &now) == Typed::Exactly) {
                self.confirmed();
            }
            return Ok(());
        }
        if self.paragraphs(field.id)?.iter().any(|paragraph| paragraph.id == field.id) {
            return self.check_neighbours(field, text, || {
                send()?;
                self.confirm_typed_lines(field, &old, selection.as_ref(), text)
            });
        }
        send()?;
        if field.element.role != Role::Spinner || field.element.range.is_none() {
            drop(focused);
            self.commit_number_field(field)?;
            return self.confirm_typed(field, &old, selection.as_ref(), text);
        }
        let shown = self.confirm_typed(field, &old, selection.as_ref(), text);
        shown.and_then(|()| self.commit_digits(focused))
    }

    fn confirm_typed(
        &self,
        field: &Spot,
        old: &str,
        selection: Option<&TextSelection>,
        text: &str,
    ) -> Attempt<()> {
        self.read_back(field, |now| {
            let now = self.content(field.id, now)?.unwrap_or_default();
            // A terminal scrolls and adds its output, and a chat's box is emptied when Enter sends its text.
            let is_consumed = match field.element.role {
                Role::Document => now != old && text.lines().all(|line| now.contains(line)),
                _ => now.is_empty() && text.ends_with('\n'),
            };
            Ok(match compare(old, selection, text, &now) {
                _ if self.holds_only_part(field)? => Verdict::Plausible(None),
                Typed::Exactly => Verdict::Exact,
                Typed::Unproven => Verdict::Plausible(None),
                _ if is_consumed => Verdict::Plausible(None),
                Typed::WithAdditions => Verdict::Plausible(Some(format!(
                    "The application added to the typed text. It holds {}.",
                    excerpt(&now, 200)
                ))),
                Typed::Not => Verdict::Wrong(wrong_text(field, text, &now)),
            })
        })
    }

    /// Typing with no keys: the text is inserted at the end.
    fn append(&self, locator: Option<&Locator>, text: &str) -> Attempt<()> {
        let unnamed = || {
            ErrorType::InvalidParameter
                .because("With `--background`, `type` needs an element.")
                .with_hint("Name the field with `--into`, or with `selector` in a step.")
        };
        let field = self.find(&self.field_finder(locator.ok_or_else(unnamed)?), Need::Enabled)?;
        if field.element.role == Role::Spinner && field.element.range.is_some() {
            return self.append_digits(&field, text);
        }
        let paragraph = self.paragraphs(field.id)?.pop();
        if paragraph.is_some() && field.element.role == Role::Document {
            return Err(field.cannot("lists only the paragraphs in view", "Name the paragraph to add to."));
        }
        let target = paragraph.as_ref().unwrap_or(&field);
        self.check_takes_requests(target)?;
        let wanted = self.content(target.id, &target.element)?.unwrap_or_default() + text;
        self.check_neighbours(target, text, || {
            self.operate(target, &Operation::AppendText(text.to_owned()))?;
            match paragraph {
                Some(_) => self.confirm_paragraph(target, &wanted),
                None => self.confirm_text(target, &wanted),
            }
        })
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
