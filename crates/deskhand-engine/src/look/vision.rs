//! `locate`, and asking a vision model where something is.

use deskhand_backend::Window;
use deskhand_base::text::{excerpt, is_blank, quote};
use deskhand_base::{Error, ErrorType, Rect, limits};
use deskhand_protocol::{Command, ElementInfo, verbs};
use deskhand_sight::{Location, Model, Skill};
use deskhand_tree::States;

use super::elements::await_tree;
use super::ocr::{content_area, own_pixels};
use crate::config::Config;
use crate::guard::audit;
use crate::live::{Scope, Trust};
use crate::pipeline::{Attempt, Driver, HitTarget, Job, Run, catch, fail, fully_masked, info_at};

const WARNING_CODE: &str = "VisionFallbackUsed";

impl Run for verbs::Locate {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let description = &self.description;
        let model = vision_model(job, description)?;
        let driver = &job.find_app(&[])?;
        if job.request.dry_run {
            return Err(job.end_dry_run());
        }
        ask_vision_model(driver, &model, description).map(drop)
    }
}

pub fn vision_model(job: &Job<'_>, description: &str) -> Attempt<Model> {
    if is_blank(description) || description.len() > limits::SELECTOR_BYTES {
        let message = "The description is empty, or past the limit of 4 KB.";
        return fail(ErrorType::InvalidParameter, message, "Say in a few words what it looks like.");
    }
    let caller = job.session.borrow().caller.clone();
    let model = Config::model(&job.home, Skill::Vision, &caller, &job.progress)?;
    // Check the model's fresh settings, because the config may have changed while the command waited.
    let is_explicit = matches!(job.request.command, Command::Locate(_)) && !job.is_for_model();
    if !is_explicit && !model.settings().vision_enabled {
        let hint = "The user can set agentSettings.visionFallbackEnabled.";
        return fail(ErrorType::InvalidParameter, "Vision is off.", hint);
    }
    Ok(model)
}

pub fn ask_vision_model(driver: &Driver<'_>, model: &Model, description: &str) -> Attempt<HitTarget> {
    let description = driver.job.session.borrow().mask(description);
    let private = private_areas(driver)?;
    let (windows, all) = (driver.windows()?, driver.job.backend.windows().list()?);
    let mut image = own_pixels(driver, content_area(driver, &windows)?)?;
    private.into_iter().for_each(|area| image.fill(area, [0, 0, 0, 255]));

    let (process, wanted) = (quote(&driver.application.process.name), excerpt(&description, 200));
    let note = format!("a picture of {process} goes to {}, to find {wanted}", model.name());
    driver.job.audit(audit::VISION, &note);
    let result = model.locate(&image, &description, driver.progress).and_then(|seen| {
        let Location { point, confidence } =
            seen.ok_or_else(|| missed(format!("The model does not see {wanted}.")))?;
        let threshold = model.settings().vision_threshold;
        if confidence < threshold {
            return Err(missed(format!(
                "The model's confidence of {confidence} is under the threshold of {threshold}."
            )));
        }
        let top = all.iter().find(|window| !window.minimized && window.bounds.contains(point));
        let was_sent = |window: &&Window| {
            driver.owns(window) && window.client.contains(point) && image.area.contains(point)
        };
        let window = top.filter(was_sent).cloned();
        let window =
            window.ok_or_else(|| missed(format!("The model's point {point} lies outside the target.")))?;
        Ok((HitTarget { point, window }, confidence))
    });
    let (hit, confidence) =
        result.inspect_err(|error| driver.job.audit(audit::VISION, &format!("not used: {error}")))?;

    let note = format!("Vision found {wanted} at {} with confidence {confidence}.", hit.point);
    driver.job.audit(audit::VISION, &note);
    driver.progress.warn(note);
    let place = Rect::new(hit.point.x, hit.point.y, 1, 1);
    let info =
        ElementInfo { name: description, ..info_at(Some(place), &driver.job.backend.windows().monitors()?) };
    driver.job.report(|outcome| {
        (outcome.element, outcome.click_point) = (Some(info), Some(hit.point));
        (outcome.confidence, outcome.warning_code) = (Some(confidence), Some(WARNING_CODE.to_owned()));
    });
    Ok(hit)
}

/// Password fields, and whatever shows a secret. Without a tree none are known.
fn private_areas(driver: &Driver<'_>) -> Attempt<Vec<Rect>> {
    let read = await_tree(driver, Scope::OnScreen, Trust::Nothing);
    let Some(live) = catch(ErrorType::AccessibilityOff, read)? else {
        driver.progress.warn("The application has no tree, so no password field could be blanked.");
        return Ok(Vec::new());
    };
    let tree = fully_masked(driver, live.tree());
    let private =
        tree.iter().filter(|(_, node)| node.element.is(States::PASSWORD) || node.element.is_masked());
    Ok(private.filter_map(|(_, node)| node.visible).collect())
}

pub fn missed(cause: String) -> Error {
    ErrorType::ElementNotFound
        .because(cause)
        .with_hint("Describe it by its look and place, or use a selector.")
}
