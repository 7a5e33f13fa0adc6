//! `locate`, and vision as the last resort of a step whose selector finds nothing.

use deskhand_backend::Window;
use deskhand_base::text::{excerpt, is_blank, quote};
use deskhand_base::{Error, ErrorType, Rect, limits};
use deskhand_protocol::{Command, ElementInfo, verbs};
use deskhand_sight::{Model, Skill, WindowState};
use deskhand_tree::States;

use super::elements::await_tree;
use super::ocr::{content_area, own_pixels};
use crate::config::Config;
use crate::guard::audit;
use crate::live::{Scope, Trust};
use crate::pipeline::describe::info_at;
use crate::pipeline::masking::fully_masked;
use crate::pipeline::{Attempt, Driver, HitTarget, Job, Run};

const WARNING_CODE: &str = "VisionFallbackUsed";

impl Run for verbs::Locate {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let description = &self.description;
        let model = vision_model(job, description)?;
        let driver = &job.aim(&[])?;
        if job.request.dry_run {
            return Err(job.end_dry_run());
        }
        ask_vision_model(driver, &model, description).map(drop)
    }
}

pub fn vision_model(job: &Job<'_>, description: &str) -> Attempt<Model> {
    if is_blank(description) || description.len() > limits::SELECTOR_BYTES {
        return Err(ErrorType::InvalidParameter
            .because("The description is empty, or past the limit of 4 KB.")
            .with_hint("Say in a few words what it looks like.")
            .into());
    }
    let caller = job.session.borrow().caller.clone();
    let model = Config::model(&job.home, Skill::Vision, &caller, &job.progress)?;
    // The command may have waited long for its element since it read the config.
    let is_asked_for = matches!(job.request.command, Command::Locate(_)) && !job.is_for_model();
    if !is_asked_for && !model.settings().vision_enabled {
        return Err(ErrorType::InvalidParameter
            .because("Vision is off.")
            .with_hint("The user can set agentSettings.visionFallbackEnabled.")
            .into());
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
    driver
        .job
        .audit(audit::VISION, &format!("a picture of {process} goes to {}, to find {wanted}", model.name()));
    let judged = model.locate(&image, &description, driver.progress).and_then(|seen| {
        let WindowState { point, confidence } =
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
    let (aim, confidence) =
        judged.inspect_err(|error| driver.job.audit(audit::VISION, &format!("not used: {error}")))?;

    let note = format!("Vision found {wanted} at {} with confidence {confidence}.", aim.point);
    driver.job.audit(audit::VISION, &note);
    driver.progress.warn(note);
    let place = Rect::new(aim.point.x, aim.point.y, 1, 1);
    let info =
        ElementInfo { name: description, ..info_at(Some(place), &driver.job.backend.windows().monitors()?) };
    driver.job.report(|outcome| {
        (outcome.element, outcome.click_point) = (Some(info), Some(aim.point));
        (outcome.confidence, outcome.warning_code) = (Some(confidence), Some(WARNING_CODE.to_owned()));
    });
    Ok(aim)
}

/// Password fields, and whatever shows a secret. Without a tree none are known.
fn private_areas(driver: &Driver<'_>) -> Attempt<Vec<Rect>> {
    let live = match await_tree(driver, Scope::OnScreen, Trust::Nothing) {
        Err(abort) if abort.is(ErrorType::AccessibilityOff) => {
            driver.progress.warn("The application has no tree, so no password field could be blanked.");
            return Ok(Vec::new());
        }
        live => live?,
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
