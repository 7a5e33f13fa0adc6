//! Takes a step's picture before or after it, and outlines the element only where its position is known.

use std::path::PathBuf;

use deskhand_backend::{Cancel, Image};
use deskhand_base::{ErrorType, Rect, Result};
use deskhand_engine::view::picture::save_png;
use deskhand_engine::{Engine, Session};
use deskhand_protocol::{Effect, Outcome, Output, Request, Surface, Target, results, verbs};
use deskhand_tree::Element;
use serde_json::json;

use crate::flow::Step;
use crate::report::{Moment, Picture, StepRecord};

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
pub(super) fn check_no_secret_shows(picture: Request, engine: &Engine, session: &mut Session) -> Result<()> {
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
