//! `type` and `press`.

use std::time::Duration;

use deskhand_backend::keys::{Chord, Key, parse_chords};
use deskhand_backend::{Button, Keystroke, Operation, TextSelection, Window};
use deskhand_base::text::excerpt;
use deskhand_base::{ErrorType, Role};
use deskhand_protocol::verbs;
use deskhand_tree::States;
use deskhand_tree::selector::Locator;

use super::aim::{Aim, point_at};
use super::caret::{is_cell, move_caret_to_end, text_selection};
use super::cell::{add_to_sheet_cell, is_sheet_cell};
use super::document::{caret_paragraph, confirm_paragraph, confirm_typed_lines, read_paragraphs};
use super::field::{
    check_password_length, check_takes_requests, confirm_text, field_content, field_finder, reads_only_part,
    wrong_text,
};
use super::focus::{Focused, focus_window, focused_field, give_focus};
use super::number::{append_digits, commit_digits, commit_number_field};
use super::paste::send_text;
use crate::look::text::plain_lines;
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, InputGuard, Job, Resolved, Run, Typed, Verdict, check_neighbours,
    compare_typed, enter_focused, fail, find_element, finder_for, guard_later_fields, guard_secret,
    read_back, settle,
};

impl Run for verbs::Press {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let chords = parse_chords(&self.keys)?;
        let count = chords.len() * self.repeat as usize;
        job.on_optional_element(self.selector.as_deref(), |driver, locator| {
            press(driver, locator, &chords, count, self.hold.map(|ms| Duration::from_millis(ms.into())))
        })
    }
}

impl Run for verbs::Type {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let text = job.text_to_type(&self.text)?;
        job.on_optional_element(self.selector.as_deref(), |driver, locator| type_text(driver, locator, &text))
    }
}

/// Sends `count` chords, cycling through `chords`.
fn press(
    driver: &Driver<'_>,
    locator: Option<&Locator>,
    chords: &[Chord],
    count: usize,
    hold: Option<Duration>,
) -> Attempt<()> {
    let (input, mut window) = match locator {
        Some(locator) => {
            let focused = give_focus(driver, &finder_for(driver, locator))?;
            // GTK selects a field's text when it gets the focus, and a key would then replace it.
            let is_selected =
                |it: TextSelection| !it.selected.is_empty() && it.before.is_empty() && it.after.is_empty();
            if !focused.had_focus
                && is_text_field(driver, &focused.resolved)?
                && text_selection(driver, focused.resolved.id)?.is_some_and(is_selected)
            {
                move_caret_to_end(driver, &focused)?;
            }
            (focused.input, focused.window)
        }
        None => focus_window(driver)?,
    };
    for (index, chord) in chords.iter().cycle().take(count).enumerate() {
        // A chord may open a dialog that the next is meant for, so follow the focus, but only within the target.
        if index > 0 {
            window = driver.job.backend.windows().focused()?.filter(|it| driver.owns(it)).unwrap_or(window);
        }
        let pressed =
            hold.map_or_else(|| input.press(&window, chord.clone()), |time| input.hold(&window, chord, time));
        pressed.map_err(|abort| match abort {
            Abort::Failed(mut error) if count > 1 => {
                error.message += &format!(" {index} of {count} chords were sent.");
                error.into()
            }
            other => other,
        })?;
    }
    Ok(())
}

pub fn type_text(driver: &Driver<'_>, locator: Option<&Locator>, text: &str) -> Attempt<()> {
    let text = &plain_lines(text);
    if driver.job.in_background() {
        return append(driver, locator, text);
    }
    if let Some(locator) = locator.filter(|locator| !matches!(locator, Locator::Ocr(_) | Locator::Point(_))) {
        let finder = &field_finder(driver, locator);
        let named = find_element(driver, finder, Actionability::Enabled)?.element;
        if is_sheet_cell(&named) && named.value.is_some_and(|held| !held.is_empty()) && !text.is_empty() {
            return add_to_sheet_cell(driver, finder, text);
        }
    }
    let send = |input: &InputGuard<'_>, window: &Window, _: Option<&Resolved>| {
        send_text(driver, input, window, text)
    };
    enter_text(driver, locator, &Entry { text, is_typed: true, send: &send })
}

/// Sends text to a window, and to the field that is known to have its focus.
type Sender<'a> = &'a dyn Fn(&InputGuard<'_>, &Window, Option<&Resolved>) -> Attempt<()>;

/// A text, and how it gets into the application.
pub struct Entry<'a> {
    pub text: &'a str,
    /// A typed tab moves the focus, and a typed line break submits a field of one line.
    pub is_typed: bool,
    pub send: Sender<'a>,
}

/// Focuses the element, sends the text to its caret and reads it back.
pub fn enter_text(driver: &Driver<'_>, locator: Option<&Locator>, entry: &Entry<'_>) -> Attempt<()> {
    let text = entry.text;
    let (input, window, field) = match locator {
        None => {
            let (input, window) = focus_window(driver)?;
            (input, window.clone(), focused_field(driver, &window)?)
        }
        Some(locator @ (Locator::Ocr(_) | Locator::Point(_))) => {
            let (input, hit) = point_at(driver, Aim { locator, offset: None }, Actionability::Enabled)?;
            input.click(&hit, Button::Left, 1)?;
            let window = input.take_focus(Some(hit.window.id))?;
            (input, window, None)
        }
        Some(locator) => {
            let focused = give_focus(driver, &field_finder(driver, locator))?;
            if !focused.had_focus && is_text_field(driver, &focused.resolved)? {
                move_caret_to_end(driver, &focused)?;
            }
            (focused.input, focused.window, Some(focused.resolved))
        }
    };
    if matches!(locator, None | Some(Locator::Ocr(_) | Locator::Point(_))) {
        enter_focused(driver, field.as_ref())?;
    }
    if entry.is_typed && text.contains('\t') {
        guard_later_fields(driver, text)?;
    }
    match field {
        Some(field) if is_text_field(driver, &field)? && !text.is_empty() => {
            let resolved = caret_paragraph(driver, field.id)?.unwrap_or(field);
            enter_into(driver, Focused { input, window, resolved, had_focus: true, is_proven: true }, entry)
        }
        Some(field) if field.element.is(States::READONLY) && !text.is_empty() => {
            // Its window may take the keys as commands, as a calculator's does.
            (entry.send)(&input, &window, Some(&field))?;
            check_something_changed(driver, &field)
        }
        field => (entry.send)(&input, &window, field.as_ref()),
    }
}

fn check_something_changed(driver: &Driver<'_>, field: &Resolved) -> Attempt<()> {
    settle(driver);
    if driver.job.outcome.borrow().changes.as_ref().is_none_or(|changes| !changes.is_empty()) {
        return Ok(());
    }
    let message =
        format!("{} has the focus and is read-only, and the keys changed nothing.", field.described);
    let hint = "Name the field to type into, or do what makes this one editable first.";
    fail(ErrorType::ElementDisabled, message, hint)
}

/// Keys for a cell go to its grid, which opens an editor of its own.
fn is_text_field(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<bool> {
    let takes_text = resolved.element.is(States::EDITABLE) || resolved.element.role == Role::Spinner;
    Ok(takes_text && !is_cell(driver.lock()?.tree(), resolved.id))
}

fn enter_into(driver: &Driver<'_>, focused: Focused<'_>, entry: &Entry<'_>) -> Attempt<()> {
    let (field, text) = (&focused.resolved.clone(), entry.text);
    guard_secret(driver, field, text);
    let send = || (entry.send)(&focused.input, &focused.window, Some(field));
    let old =
        driver.read_now(field.id)?.map(|now| field_content(driver, field.id, &now)).transpose()?.flatten();
    let leaves = entry.is_typed
        && (text.contains('\t') || (text.contains('\n') && !field.element.is(States::MULTILINE)));
    let is_password = field.element.is(States::PASSWORD);
    if is_password
        && !leaves
        && let Some(length) = driver.source()?.password_length(field.id, driver.progress)?
    {
        let adds = text_selection(driver, field.id)?.is_some_and(|it| it.selected.is_empty());
        send()?;
        return check_password_length(driver, field, if adds { length } else { 0 }..=length, text);
    }
    let Some(old) = old.filter(|_| !is_password) else { return send() };
    let selection = text_selection(driver, field.id)?.filter(|it| it.replaced_by(&it.selected) == old);
    if leaves {
        send()?;
        let now = driver.read_now(field.id).ok().flatten();
        let now = now.and_then(|now| field_content(driver, field.id, &now).ok()?);
        if now.is_some_and(|now| compare_typed(&old, selection.as_ref(), text, &now) == Typed::Exactly) {
            driver.job.confirmed();
        }
        return Ok(());
    }
    if read_paragraphs(driver, field.id)?.iter().any(|paragraph| paragraph.id == field.id) {
        return check_neighbours(driver, field, text, || {
            send()?;
            confirm_typed_lines(driver, field, &old, selection.as_ref(), text)
        });
    }
    send()?;
    if field.element.role != Role::Spinner || field.element.range.is_none() {
        drop(focused);
        commit_number_field(driver, field)?;
        return confirm_typed(driver, field, &old, selection.as_ref(), text);
    }
    let shown = confirm_typed(driver, field, &old, selection.as_ref(), text);
    shown.and_then(|()| commit_digits(driver, focused))
}

fn confirm_typed(
    driver: &Driver<'_>,
    field: &Resolved,
    old: &str,
    selection: Option<&TextSelection>,
    text: &str,
) -> Attempt<()> {
    read_back(driver, field, |now| {
        let now = field_content(driver, field.id, now)?.unwrap_or_default();
        // A terminal scrolls and adds its output, and a chat's box is emptied when Enter sends its text.
        let is_consumed = match field.element.role {
            Role::Document => now != old && text.lines().all(|line| now.contains(line)),
            _ => now.is_empty() && text.ends_with('\n'),
        };
        Ok(match compare_typed(old, selection, text, &now) {
            _ if reads_only_part(driver, field)? => Verdict::Plausible(None),
            Typed::Exactly => Verdict::Exact,
            // A number that was clamped or rounded may contain the typed digits by chance.
            _ if field.element.role == Role::Spinner && selection.is_none() && now != text => {
                Verdict::Wrong(wrong_text(field, text, &now))
            }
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

/// `type --background`: inserts the text at the end, without keys.
fn append(driver: &Driver<'_>, locator: Option<&Locator>, text: &str) -> Attempt<()> {
    let Some(locator) = locator else {
        let hint = "Name the field with `--into`, or with `selector` in a step.";
        return fail(ErrorType::InvalidParameter, "With `--background`, `type` needs an element.", hint);
    };
    let field = find_element(driver, &field_finder(driver, locator), Actionability::Enabled)?;
    if field.element.role == Role::Spinner && field.element.range.is_some() {
        return append_digits(driver, &field, text);
    }
    let paragraph = read_paragraphs(driver, field.id)?.pop();
    if paragraph.is_some() && field.element.role == Role::Document {
        return Err(field.cannot("lists only the paragraphs in view", "Name the paragraph to add to."));
    }
    let target = paragraph.as_ref().unwrap_or(&field);
    check_takes_requests(driver, target)?;
    if target.element.is(States::PASSWORD) {
        let length = driver.source()?.password_length(target.id, driver.progress)?.unwrap_or(0);
        driver.operate(target, &Operation::AppendText(text.to_owned()))?;
        return check_password_length(driver, target, length..=length, text);
    }
    let wanted = field_content(driver, target.id, &target.element)?.unwrap_or_default() + text;
    check_neighbours(driver, target, text, || {
        driver.operate(target, &Operation::AppendText(text.to_owned()))?;
        match paragraph {
            Some(_) => confirm_paragraph(driver, target, &wanted),
            None => confirm_text(driver, target, &wanted),
        }
    })
}

pub fn keystrokes(text: &str) -> Vec<Keystroke> {
    let stroke = |character| match character {
        '\n' => Keystroke::Chord(Key::Enter.into()),
        '\t' => Keystroke::Chord(Key::Tab.into()),
        other => Keystroke::Char(other),
    };
    text.chars().map(stroke).collect()
}
