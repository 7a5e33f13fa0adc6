//! Acts at the point that a vision model gives, when the selector has found nothing.

use deskhand_backend::Button;
use deskhand_base::ErrorType;
use deskhand_protocol::{Command, Condition, verbs};
use deskhand_sight::Model;

use super::keyboard::type_text;
use crate::guard::secrets::placeholders;
use crate::look::ocr::uncover;
use crate::look::vision::{ask_vision_model, missed, vision_model};
use crate::pipeline::hit_test::aim_in_window;
use crate::pipeline::input::acquire_input;
use crate::pipeline::settle::with_diff;
use crate::pipeline::{Abort, Attempt, Driver, HitTarget, InputGuard, Job};

/// What a command does with a point. A check that something is absent has no such use.
enum Use<'a> {
    Click(Button, u8),
    Hover,
    Type(&'a str),
    See,
}

/// Gives `abort` back, unless vision may try and finds it.
pub fn fall_back_on_vision(job: &Job<'_>, abort: Abort) -> Attempt<()> {
    let may_try = job.config.agent.vision_enabled && !job.request.dry_run && !job.in_background();
    let description = job.request.description.as_deref().filter(|_| may_try && !job.has_sent());
    let (Some(description), Some(usage)) = (description, use_of_point(job, &abort)) else {
        return Err(abort);
    };
    let attempt = || {
        let (model, driver) = (vision_model(job, description)?, &job.aim(&[])?);
        match usage {
            Use::See => ask_vision_model(driver, &model, description).map(drop),
            Use::Hover => with_diff(driver, || {
                aim_by_vision(driver, &model, description).and_then(|(input, aim)| input.hover(&aim))
            }),
            Use::Click(button, count) => with_diff(driver, || {
                let (input, aim) = aim_by_vision(driver, &model, description)?;
                input.click(&aim, button, count)
            }),
            Use::Type(text) => with_diff(driver, || {
                let (input, aim) = aim_by_vision(driver, &model, description)?;
                input.click(&aim, Button::Left, 1)?;
                drop(input);
                type_text(driver, None, text)
            }),
        }
    };
    match (attempt(), abort) {
        // The selector's own failure has the candidates that mend the step.
        (
            Err(Abort::Failed(why) | Abort::NotYet(why)),
            Abort::Failed(mut error) | Abort::NotYet(mut error),
        ) if !why.kind.is_guard() && !job.has_sent() => {
            error.message += &format!(" Vision did not help: {why}");
            Err(error.into())
        }
        (outcome, _) => outcome,
    }
}

fn use_of_point<'a>(job: &'a Job<'_>, abort: &Abort) -> Option<Use<'a>> {
    use ErrorType::{AccessibilityOff, ElementNotFound, NoTextFound, Timeout};
    // An element that was found and then failed a check is not missing.
    let is_missing = [ElementNotFound, NoTextFound, AccessibilityOff].into_iter().any(|kind| abort.is(kind));
    let awaits_element = matches!(job.request.command.condition(), Some(Condition::Exists { .. }));
    match &job.request.command {
        Command::Wait(_) if awaits_element && abort.is(Timeout) => Some(Use::See),
        _ if !is_missing => None,
        Command::Click(click) => Some(Use::Click(click.button, click.click_count as u8)),
        Command::Hover(_) => Some(Use::Hover),
        // A guessed point is no place for a secret.
        Command::Type(verbs::Type { selector: Some(_), text }) if !holds_secret(job, text) => {
            Some(Use::Type(text))
        }
        Command::Assert(_) if awaits_element => Some(Use::See),
        _ => None,
    }
}

fn holds_secret(job: &Job<'_>, text: &str) -> bool {
    job.session.borrow().mask(text) != text || placeholders(text).any(|found| found.is_secret)
}

/// The input lock is not held while the model thinks, so the window is checked again after.
fn aim_by_vision<'a>(
    driver: &'a Driver<'_>,
    model: &Model,
    description: &str,
) -> Attempt<(InputGuard<'a>, HitTarget)> {
    uncover(driver)?;
    let seen = ask_vision_model(driver, model, description)?;
    let input = acquire_input(driver)?;
    let aim = aim_in_window(driver, seen.point)?;
    if (aim.window.id, aim.window.client) != (seen.window.id, seen.window.client) {
        return Err(missed("The window moved or was covered while the model looked.".into()).into());
    }
    Ok((input, aim))
}
