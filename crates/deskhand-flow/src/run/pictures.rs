//! Takes a step's picture before or after it, and outlines the element only where its position is known.

use std::path::PathBuf;

use deskhand_backend::{Cancel, Image};
use deskhand_base::{Error, ErrorType, Rect, Result};
use deskhand_engine::view::picture::save_png;
use deskhand_engine::{Engine, Session};
use deskhand_protocol::{Effect, Outcome, Output, Request, Surface, Target, results, verbs};
use deskhand_tree::Element;
use serde_json::json;

use super::runner::Runner;
use crate::flow::Step;
use crate::report::{Moment, Picture, StepRecord, is_failure};

pub(super) fn of_screenshot(shot: &Outcome, target: Option<Rect>) -> Option<Picture> {
    let results::Picture { path, area } = saved(shot)?.clone();
    Some(Picture { path, area, target, moment: Moment::After })
}

pub(super) fn saved(shot: &Outcome) -> Option<&results::Picture> {
    if let Some(Output::Picture(saved)) = &shot.output { Some(saved) } else { None }
}

pub(super) fn add_failure(record: &mut StepRecord, shot: &Outcome) {
    let failed = record.decisive().and_then(|(at, _)| record.outcomes().nth(at));
    record.picture = of_screenshot(shot, failed.and_then(visible_bounds));
    record.screenshot = record.screenshot.take().or_else(|| Some(saved(shot)?.path.clone()));
}

/// The picture of a step that passed. Failing to take it, such as of a closed application, does not fail the step.
pub(super) fn of_step(
    step: &Step,
    record: &StepRecord,
    click_capture: Option<(Image, Rect)>,
    path: PathBuf,
    engine: &Engine,
    session: &Session,
) -> Option<Picture> {
    let is_still_there = step.work.only_reads() || record.outcome.effect == Some(Effect::Confirmed);
    if let Some((image, target)) = click_capture.filter(|_| !is_still_there) {
        save_png(&image, &path).ok()?;
        return Some(Picture { path, area: image.area, target: Some(target), moment: Moment::Before });
    }
    // With no application yet, the picture would show the whole desktop.
    if step.surface == Surface::Desktop {
        session.application()?;
    }
    // This session has no target lock, which would treat a closed application as a violation.
    let mut capture_session = session.continued(session.caller().clone(), Cancel::default());
    let command = verbs::Screenshot { output: path, ..Default::default() };
    let request =
        Request { timeout_ms: 0, surface: step.surface, ..Request::new(command, Target::default()) };
    let shot = engine.execute(&request, &mut capture_session);
    of_screenshot(&shot, visible_bounds(&record.outcome).filter(|_| is_still_there))
}

/// Fails if the application that `picture` targets shows a secret outside a password field.
fn check_no_secret_shows(picture: Request, engine: &Engine, session: &mut Session) -> Result<()> {
    const SHOWN: &str = "SELECT group_concat(ifnull(name, '') || ' ' || ifnull(value, ''), ' ') FROM elements \
                         WHERE NOT offscreen AND ifnull(states, '') NOT LIKE '%password%'";
    if session.secrets_mut().is_empty() {
        return Ok(());
    }
    let read =
        engine.execute(&Request { command: verbs::Sql { query: SHOWN.into() }.into(), ..picture }, session);
    let cause = match &read.error {
        Some(error) if error.is(ErrorType::WindowNotFound) => return Ok(()),
        Some(_) => "The application cannot be read, so a secret may be on screen",
        None if json!(read.output).to_string().contains(Element::MASK) => "A secret is on screen",
        None => return Ok(()),
    };
    Err(ErrorType::NotAllowed.because(format!("{cause}. `--pictures failures` takes one all the same.")))
}

fn visible_bounds(outcome: &Outcome) -> Option<Rect> {
    let element = outcome.element.as_ref()?;
    element.bounding_rect.filter(|_| !element.states.iter().any(|state| state == "offscreen"))
}

impl Runner<'_> {
    /// A screenshot of the step's application. If that has no window, the desktop is captured where allowed.
    pub fn capture_failure(&self, index: usize, step: &Step) -> Result<Outcome> {
        let path = self.folder.screenshot(index, "failure");
        let request = |target| {
            let command = verbs::Screenshot { output: path.clone(), ..Default::default() };
            Request { timeout_ms: 0, surface: step.surface, ..Request::new(command, target) }
        };
        let (caller, cancel) = (self.options.caller, self.options.cancel);
        let target = self.application_of(step);
        let has_application = target != Target::default()
            || step.surface != Surface::Desktop
            || self.session.application().is_some();
        // Past the deadline the flow's own session is cancelled.
        let mut capture_session = self.session.continued(caller.clone(), cancel.clone());
        if has_application && self.folder.avoids_secrets() {
            check_no_secret_shows(request(target.clone()), self.engine, &mut capture_session)?;
        }
        let mut shot = has_application.then(|| self.engine.execute(&request(target), &mut capture_session));
        let is_missing = |error: &Error| is_failure(error.kind) || error.is(ErrorType::InvalidParameter);
        let has_no_window = |shot: &Outcome| shot.error.as_ref().is_some_and(is_missing);
        if shot.as_ref().is_none_or(has_no_window) && self.folder.captures_desktop(caller) {
            let mut new_session = Session::new(caller.clone(), cancel.clone());
            shot = Some(self.engine.execute(&request(Target::default()), &mut new_session));
        }
        let mut shot =
            shot.ok_or_else(|| ErrorType::WindowNotFound.because("The flow has no application yet."))?;
        shot.error.take().map_or(Ok(shot), Err)
    }
}

/// An application that a guard has refused is not captured either.
pub(super) fn may_capture(error: &Error) -> bool {
    use ErrorType::*;
    !matches!(
        error.kind,
        NotAllowed | TargetLockViolation | Stopped | NoDesktop | BrowserUnavailable | PageCrashed
    )
}
