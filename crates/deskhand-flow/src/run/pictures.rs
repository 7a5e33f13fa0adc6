//! Which moment of a step its picture shows, and what can truthfully be outlined in it.

use std::path::PathBuf;

use deskhand_backend::{Cancel, Image};
use deskhand_base::{ErrorType, Rect, Result};
use deskhand_engine::view::picture::save_png;
use deskhand_engine::{Engine, Session};
use deskhand_protocol::{Effect, Outcome, Output, Request, Surface, Target, results, verbs};
use deskhand_tree::Element;
use serde_json::json;

use super::StepRecord;
use crate::flow::Step;
use crate::report::{Moment, Picture};

pub(super) fn of_screenshot(shot: &Outcome, target: Option<Rect>) -> Option<Picture> {
    let results::Picture { path, area } = saved(shot)?.clone();
    Some(Picture { path, area, target, moment: Moment::After })
}

pub(super) fn saved(shot: &Outcome) -> Option<&results::Picture> {
    if let Some(Output::Picture(saved)) = &shot.output { Some(saved) } else { None }
}

pub(super) fn add_failure(record: &mut StepRecord, shot: &Outcome) {
    let failed = record.decisive().and_then(|(at, _)| record.outcomes().nth(at));
    record.picture = of_screenshot(shot, failed.and_then(place));
    record.screenshot = record.screenshot.take().or_else(|| Some(saved(shot)?.path.clone()));
}

/// Of a step that passed. A picture that cannot be had, as of a closed application, is no fault of the step.
pub(super) fn of_step(
    step: &Step,
    record: &StepRecord,
    aimed: Option<(Image, Rect)>,
    path: PathBuf,
    engine: &Engine,
    session: &Session,
) -> Option<Picture> {
    let is_still_there = step.work.only_reads() || record.outcome.effect == Some(Effect::Confirmed);
    if let Some((image, target)) = aimed.filter(|_| !is_still_there) {
        save_png(&image, &path).ok()?;
        return Some(Picture { path, area: image.area, target: Some(target), moment: Moment::Before });
    }
    // With no application yet, it would be of the whole desktop.
    if step.surface == Surface::Desktop {
        session.application()?;
    }
    // Free of the target lock, for which an application that has closed would be a violation.
    let mut onlooker = session.continued(session.caller().clone(), Cancel::default());
    let command = verbs::Screenshot { output: path, ..Default::default() };
    let request =
        Request { timeout_ms: 0, surface: step.surface, ..Request::new(command, Target::default()) };
    let shot = engine.execute(&request, &mut onlooker);
    of_screenshot(&shot, place(&record.outcome).filter(|_| is_still_there))
}

/// `picture` is the request for one. Its application is searched for masked text outside a password field.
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

fn place(outcome: &Outcome) -> Option<Rect> {
    let element = outcome.element.as_ref()?;
    element.bounding_rect.filter(|_| !element.states.iter().any(|state| state == "offscreen"))
}
