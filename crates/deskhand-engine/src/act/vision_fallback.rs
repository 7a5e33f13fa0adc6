//! Acts at the point that a vision model gives, when the selector has found nothing.

use deskhand_backend::Button;
use deskhand_base::ErrorType;
use deskhand_protocol::{Command, Condition, verbs};
use deskhand_sight::Model;

use super::keyboard::type_text;
use crate::guard::secrets::placeholders;
use crate::look::ocr::uncover;
use crate::look::vision::{ask_vision_model, missed, vision_model};
use crate::pipeline::{
    Abort, Attempt, Driver, HitTarget, InputGuard, Job, acquire_input, hit_in_window, with_diff,
};

/// What a command does with the point that the model finds. A check for absence cannot use one.
enum PointAction<'a> {
    Click(Button, u8),
    Hover,
    Type(&'a str),
    See,
}

/// Retries the failed command with vision, if that is allowed. Otherwise returns `abort`.
pub fn fall_back_on_vision(job: &Job<'_>, abort: Abort) -> Attempt<()> {
    let may_try = job.config.agent.vision_enabled && !job.request.dry_run && !job.in_background();
    let description = job.request.description.as_deref().filter(|_| may_try && !job.has_sent());
    let (Some(description), Some(action)) = (description, point_action(job, &abort)) else {
        return Err(abort);
    };
    let attempt = || {
        let (model, driver) = (vision_model(job, description)?, &job.find_app(&[])?);
        match action {
            PointAction::See => ask_vision_model(driver, &model, description).map(drop),
            PointAction::Hover => with_diff(driver, || {
                point_by_vision(driver, &model, description).and_then(|(input, hit)| input.hover(&hit))
            }),
            PointAction::Click(button, count) => with_diff(driver, || {
                let (input, hit) = point_by_vision(driver, &model, description)?;
                input.click(&hit, button, count)
            }),
            PointAction::Type(text) => with_diff(driver, || {
                let (input, hit) = point_by_vision(driver, &model, description)?;
                input.click(&hit, Button::Left, 1)?;
                drop(input);
                type_text(driver, None, text)
            }),
        }
    };
    match (attempt(), abort) {
        // Keep the selector's error, whose candidates help to fix the step.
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

fn point_action<'a>(job: &'a Job<'_>, abort: &Abort) -> Option<PointAction<'a>> {
    use ErrorType::{AccessibilityOff, ElementNotFound, NoTextFound, Timeout};
    // An element that was found and then failed a check is not missing.
    let is_missing = [ElementNotFound, NoTextFound, AccessibilityOff].into_iter().any(|kind| abort.is(kind));
    let awaits_element = matches!(job.request.command.condition(), Some(Condition::Exists { .. }));
    match &job.request.command {
        Command::Wait(_) if awaits_element && abort.is(Timeout) => Some(PointAction::See),
        _ if !is_missing => None,
        Command::Click(verbs::Click { button, click_count, at: None, with: None, .. }) => {
            Some(PointAction::Click(*button, *click_count as u8))
        }
        Command::Hover(verbs::Hover { at: None, .. }) => Some(PointAction::Hover),
        // A secret is never typed at a guessed point.
        Command::Type(verbs::Type { selector: Some(_), text }) if !holds_secret(job, text) => {
            Some(PointAction::Type(text))
        }
        Command::Assert(_) if awaits_element => Some(PointAction::See),
        _ => None,
    }
}

fn holds_secret(job: &Job<'_>, text: &str) -> bool {
    job.session.borrow().mask(text) != text || placeholders(text).any(|found| found.is_secret)
}

/// The input lock is not held while the model thinks, so the window is checked again after.
fn point_by_vision<'a>(
    driver: &'a Driver<'_>,
    model: &Model,
    description: &str,
) -> Attempt<(InputGuard<'a>, HitTarget)> {
    uncover(driver)?;
    let seen = ask_vision_model(driver, model, description)?;
    let input = acquire_input(driver)?;
    let hit = hit_in_window(driver, seen.point)?;
    if (hit.window.id, hit.window.client) != (seen.window.id, seen.window.client) {
        return Err(missed("The window moved or was covered while the model looked.".into()).into());
    }
    Ok((input, hit))
}
