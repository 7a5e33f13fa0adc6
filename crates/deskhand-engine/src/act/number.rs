//! Sliders and spinners, which are set and confirmed by their number instead of their text.

use std::time::Duration;

use deskhand_backend::keys::Key;
use deskhand_backend::{Capabilities, Keystroke, Operation};
use deskhand_base::text::{excerpt, same_name};
use deskhand_base::{ErrorType, Role};
use deskhand_protocol::Route;
use deskhand_tree::{Element, Range, States};

use super::caret::select_all;
use super::field::wrong_text;
use super::fill::cannot_select;
use super::focus::{Focused, give_focus};
use super::keyboard::keystrokes;
use super::thumb::drag_thumb;
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, Finder, Resolved, Verdict, acquire_input, confirm, fail,
    is_already, point_at_element, read_back, settle,
};

/// More arrow keys than a person would press to set a slider.
const ARROW_KEYS: f64 = 1_000.0;
/// Steps may differ in size, so the distance that is left is measured again this often.
const ROUNDS: usize = 6;
const STEP_TIME: Duration = Duration::from_millis(500);

pub fn fill_number(driver: &Driver<'_>, finder: Finder<'_>, resolved: &Resolved, text: &str) -> Attempt<()> {
    let shows_words =
        driver.job.has(Capabilities::OPAQUE_WIDGETS) && shown_number(&resolved.element).is_none();
    if shows_words && text.trim().parse::<f64>().is_err() && !driver.job.in_background() {
        return step_to_words(driver, finder, resolved, text);
    }
    let wanted = number_for(resolved, text)?;
    // Text that was typed and not committed would replace the number later.
    let shows_it =
        |now: &Element| now.role != Role::Spinner || shows_words || shown_number(now) == Some(wanted);
    if is_already(driver, resolved, |now| Ok(has_number(now, wanted) && shows_it(now)))? {
        return Ok(());
    }
    if driver.job.in_background() {
        driver.operate(resolved, &Operation::SetNumber(wanted))?;
    } else {
        // Setting the number is more exact than a drag, but the control must still pass the checks for a click.
        drop(point_at_element(driver, finder, Actionability::Enabled)?);
        if !driver.try_operation(resolved, &Operation::SetNumber(wanted))? {
            key_in_number(driver, finder, text.trim(), wanted)?;
            if is_page_slider(driver, resolved)
                && driver.read_now(resolved.id)?.is_some_and(|now| !has_number(&now, wanted))
            {
                drag_thumb(driver, finder, wanted)?;
            }
        }
    }
    confirm_number(driver, resolved, wanted)
}

/// `type --background`: the digits go after those that a spinner shows.
pub fn append_digits(driver: &Driver<'_>, resolved: &Resolved, text: &str) -> Attempt<()> {
    if !shows_own_number(&resolved.element) {
        return Err(resolved.cannot("shows its number in a form of its own", "Use `fill`."));
    }
    let wanted = number_for(resolved, &format!("{}{text}", resolved.element.text()))?;
    driver.operate(resolved, &Operation::SetNumber(wanted))?;
    confirm_number(driver, resolved, wanted)
}

/// A spinner shows typed text at once, and most take it as their number only when the focus leaves.
pub fn commit_digits(driver: &Driver<'_>, focused: Focused<'_>) -> Attempt<()> {
    let resolved = &focused.resolved;
    let Some(now) = driver.read_now(resolved.id)? else { return Ok(()) };
    let Some(typed) = shown_number(&now).filter(|_| shows_own_number(&resolved.element)) else {
        if now.range == resolved.element.range {
            focused.input.press(&focused.window, Key::Tab)?;
        }
        return read_back(driver, resolved, |_| Ok(Verdict::Plausible(None)));
    };
    if !has_number(&now, typed) {
        if driver.try_operation(resolved, &Operation::SetNumber(typed))? {
            driver.try_operation(resolved, &Operation::MoveCaretToEnd)?;
            driver.sent(Route::Keyboard);
        } else {
            focused.input.press(&focused.window, Key::Tab)?;
        }
    }
    drop(focused.input);
    confirm_number(driver, resolved, typed)
}

/// A number field with no range, as on a page or in Windows Forms, reports a change only when the focus leaves.
pub fn commit_number_field(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<()> {
    let is_typed = driver.job.outcome.borrow().route == Some(Route::Keyboard);
    if resolved.element.role != Role::Spinner || !is_typed {
        return Ok(());
    }
    if !driver.job.has(Capabilities::OPAQUE_WIDGETS) {
        if driver.read_now(resolved.id)?.is_some_and(|now| now.range.is_none()) {
            let input = acquire_input(driver)?;
            input.press(&input.take_focus(resolved.window)?, Key::Tab)?;
        }
    } else if let Some(typed) =
        driver.read_now(resolved.id)?.and_then(|now| now.value).filter(|it| !it.is_empty())
        && driver.try_operation(resolved, &Operation::SetText(typed))?
    {
        driver.sent(Route::Keyboard);
    }
    Ok(())
}

fn confirm_number(driver: &Driver<'_>, resolved: &Resolved, wanted: f64) -> Attempt<()> {
    // GTK holds more decimals than a spinner shows, until the focus passes through it.
    let is_rounded = |now: &Element| {
        now.role == Role::Spinner
            && shown_number(now).is_some_and(|shown| shown != wanted && (shown - wanted).abs() < 1.0)
    };
    let mismatch = |now: &Element| match wrong_text(resolved, &wanted.to_string(), now.text()) {
        error if is_page_slider(driver, resolved) => {
            error.with_hint("The slider may take only some numbers, or another thumb may be in its way.")
        }
        error => error,
    };
    confirm(driver, resolved, |now| Ok(has_number(now, wanted) && !is_rounded(now)), mismatch)
}

fn is_page_slider(driver: &Driver<'_>, resolved: &Resolved) -> bool {
    resolved.element.role == Role::Slider && driver.job.has(Capabilities::OPAQUE_WIDGETS)
}

fn key_in_number(driver: &Driver<'_>, finder: Finder<'_>, text: &str, wanted: f64) -> Attempt<()> {
    let focused = give_focus(driver, finder)?;
    let Focused { input, window, resolved, .. } = &focused;
    // A page's spinner may have no field. Swing's has one, and is not editable itself.
    let has_field = resolved.element.is(States::EDITABLE) || !driver.job.has(Capabilities::OPAQUE_WIDGETS);
    if resolved.element.role == Role::Spinner && has_field {
        if !select_all(driver, &focused)? {
            return Err(cannot_select(resolved));
        }
        input.keys(window, &keystrokes(text))?;
        return input.press(window, Key::Tab);
    }
    let pairs = [[Key::Right, Key::Left], [Key::Up, Key::Down]];
    for keys in &pairs[usize::from(resolved.element.role == Role::Spinner)..] {
        if step_to(driver, &focused, *keys, wanted)? {
            break;
        }
    }
    Ok(())
}

/// Presses the keys that usually raise and lower the number. Returns `false` if the first press moves nothing.
fn step_to(
    driver: &Driver<'_>,
    focused: &Focused<'_>,
    [raise, lower]: [Key; 2],
    wanted: f64,
) -> Attempt<bool> {
    let Focused { input, window, resolved, .. } = focused;
    let number =
        || Ok::<_, Abort>(driver.read_now(resolved.id)?.and_then(|now| now.range).map(|range| range.current));
    let Some(mut now) = number()? else { return Ok(false) };
    // One press shows how far `raise` moves it, and in which direction.
    let mut presses = if wanted > now { 1.0 } else { -1.0_f64 };
    for round in 0..ROUNDS {
        let key = Keystroke::Chord(if presses > 0.0 { raise } else { lower }.into());
        input.keys(window, &vec![key; presses.abs() as usize])?;
        let unmoved = ErrorType::NotApplied.because("The number has not changed.");
        if !driver.holds_within(STEP_TIME, unmoved, |_| Ok(number()? != Some(now)))? {
            return Ok(round > 0);
        }
        settle(driver);
        let Some(next) = number()? else { break };
        let step = (next - now) / presses;
        (now, presses) = (next, ((wanted - next) / step).round().clamp(-ARROW_KEYS, ARROW_KEYS));
        if presses == 0.0 || presses.is_nan() {
            break;
        }
    }
    Ok(true)
}

/// A page's spinner may give each of its numbers a name, such as a month's. If none fits, it gets its old one back.
fn step_to_words(driver: &Driver<'_>, finder: Finder<'_>, resolved: &Resolved, text: &str) -> Attempt<()> {
    const MOST_NAMES: f64 = 60.0;
    let shows_it = |now: &Element| Ok(same_name(text, now.text()));
    if is_already(driver, resolved, shows_it)? {
        return Ok(());
    }
    let Range { minimum, maximum, current, .. } = resolved.element.range.unwrap_or_default();
    let focused = give_focus(driver, finder)?;
    let numbers = (0..=(maximum - minimum).min(MOST_NAMES) as u32).map(|step| minimum + f64::from(step));
    for number in numbers.filter(|number| *number != current).chain([current]) {
        step_to(driver, &focused, [Key::Up, Key::Down], number)?;
        if driver.read_now(resolved.id)?.is_some_and(|now| same_name(text, now.text())) {
            break;
        }
    }
    drop(focused);
    confirm(driver, resolved, shows_it, |now| wrong_text(resolved, text, now.text()))
}

fn number_for(resolved: &Resolved, text: &str) -> Attempt<f64> {
    let Range { minimum, maximum, .. } = resolved.element.range.unwrap_or_default();
    let is_in_range =
        |number: &f64| number.is_finite() && (minimum >= maximum || (minimum..=maximum).contains(number));
    if let Some(number) = text.trim().parse().ok().filter(is_in_range) {
        return Ok(number);
    }
    let span = if minimum < maximum { format!(" from {minimum} to {maximum}") } else { String::new() };
    let message = format!("{} takes a number{span}, not {}.", resolved.described, excerpt(text, 40));
    fail(ErrorType::InvalidParameter, message, "Write it with a decimal point, such as 2.5.")
}

fn shown_number(element: &Element) -> Option<f64> {
    element.value.as_ref()?.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// Whether the element's text is its number, with no unit, scale or other base.
fn shows_own_number(element: &Element) -> bool {
    shown_number(element).is_some_and(|shown| has_number(element, shown))
}

fn has_number(element: &Element, wanted: f64) -> bool {
    element.range.is_some_and(|range| is_same_number(range.current, wanted))
}

/// Whether `held` is how a program would store `wanted`, in double or in single precision.
fn is_same_number(held: f64, wanted: f64) -> bool {
    // Adding up steps leaves an error in the last few of a double's 17 digits.
    let as_double = format!("{held:.14e}").parse() == Ok(wanted) || held == wanted;
    let single = held as f32;
    as_double || (f64::from(single) == held && single.to_string().parse() == Ok(wanted))
}

#[cfg(test)]
mod tests {
    use super::is_same_number;

    #[test]
    fn a_near_number_is_another_number() {
        assert!(is_same_number(0.1 + 0.2, 0.3) && is_same_number(0.3_f32.into(), 0.3));
        for (held, wanted) in
            [(25_000.0, 25_000.02), (16_777_216.0, 16_777_217.0), (0.0, 1e-7), (1e9, 1e9 + 0.01)]
        {
            assert!(!is_same_number(held, wanted), "{held} for {wanted}");
        }
    }
}
