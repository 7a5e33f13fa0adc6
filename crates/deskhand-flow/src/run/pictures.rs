//! Takes a step's picture before or after it, and outlines the element only where its position is known.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use deskhand_backend::{Cancel, Image};
use deskhand_base::{Error, ErrorType, Rect, Result};
use deskhand_engine::view::picture::save_png;
use deskhand_engine::{Engine, Session};
use deskhand_protocol::{Effect, Outcome, Output, Request, Surface, Target, results, verbs};
use deskhand_tree::Element;
use serde_json::json;

use crate::flow::Step;
use crate::report::{Moment, Picture, ReportFolder, StepRecord, is_failure};

/// Deletes the oldest pictures of passed steps, so that a long flow's report stays small.
#[derive(Default)]
pub(super) struct RecentPictures {
    /// Each step's index, with the size of its picture.
    kept: VecDeque<(usize, u64)>,
    bytes: u64,
}

impl RecentPictures {
    const MOST_BYTES: u64 = 8 << 20;
    /// This many stay, however large they are.
    const FEWEST: usize = 100;

    /// Call it after each step.
    pub fn add_last<S>(&mut self, steps: &mut [(S, StepRecord)]) {
        let passed =
            steps.last().map(|(_, it)| it).filter(|it| it.error().is_none() && it.screenshot.is_none());
        let Some(file) = passed.and_then(|it| fs::metadata(&it.picture.as_ref()?.path).ok()) else { return };
        self.kept.push_back((steps.len() - 1, file.len()));
        self.bytes += file.len();
        while self.bytes > Self::MOST_BYTES
            && self.kept.len() > Self::FEWEST
            && let Some((index, size)) = self.kept.pop_front()
        {
            self.bytes -= size;
            let _ = steps[index].1.picture.take().map(|picture| fs::remove_file(picture.path));
        }
    }
}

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
    like: &Request,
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
    let shot = engine.execute(&screenshot(like, &path, Target::default()), &mut capture_session);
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

/// A screenshot of the application that `like` is for. If that has no window, the desktop is captured where allowed.
pub(super) fn of_failure(
    like: &Request,
    path: &Path,
    engine: &Engine,
    folder: &ReportFolder,
    session: &Session,
    cancel: &Cancel,
) -> Result<Outcome> {
    let (caller, request) = (session.caller(), screenshot(like, path, like.target.clone()));
    let has_application = like.target != Target::default()
        || like.surface != Surface::Desktop
        || session.application().is_some();
    // Past the deadline the flow's own session is cancelled.
    let mut capture_session = session.continued(caller.clone(), cancel.clone());
    if has_application && folder.avoids_secrets() {
        check_no_secret_shows(request.clone(), engine, &mut capture_session)?;
    }
    let mut shot = has_application.then(|| engine.execute(&request, &mut capture_session));
    let is_missing = |error: &Error| is_failure(error.kind) || error.is(ErrorType::InvalidParameter);
    let has_no_window = |shot: &Outcome| shot.error.as_ref().is_some_and(is_missing);
    if shot.as_ref().is_none_or(has_no_window) && folder.captures_desktop(caller) {
        let mut new_session = Session::new(caller.clone(), cancel.clone());
        shot = Some(engine.execute(&screenshot(like, path, Target::default()), &mut new_session));
    }
    let mut shot =
        shot.ok_or_else(|| ErrorType::WindowNotFound.because("The flow has no application yet."))?;
    shot.error.take().map_or(Ok(shot), Err)
}

fn screenshot(like: &Request, path: &Path, target: Target) -> Request {
    let command = verbs::Screenshot { output: path.to_owned(), ..Default::default() };
    Request {
        timeout_ms: 0,
        surface: like.surface,
        browser: like.browser.clone(),
        ..Request::new(command, target)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_flow_keeps_its_last_pictures_and_those_of_failures() {
        let folder = tempfile::tempdir().unwrap();
        let (mut recent, mut steps) = (RecentPictures::default(), Vec::new());
        for index in 0..130 {
            let path = folder.path().join(index.to_string());
            fs::File::create(&path).unwrap().set_len(1 << 20).unwrap();
            let picture = Some(Picture { path, area: Rect::default(), target: None, moment: Moment::After });
            let mut record = StepRecord { picture, ..StepRecord::default() };
            if index == 3 {
                record.fail(Error::element_gone());
            }
            steps.push(((), record));
            recent.add_last(&mut steps);
        }
        let kept = |has: &dyn Fn(usize) -> bool| (0..130).filter(|&index| has(index)).collect::<Vec<_>>();
        let expected: Vec<_> = [3].into_iter().chain(30..130).collect();
        assert_eq!(kept(&|index| steps[index].1.picture.is_some()), expected);
        assert_eq!(kept(&|index| folder.path().join(index.to_string()).exists()), expected);
    }
}
