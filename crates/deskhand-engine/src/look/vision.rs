//! `locate`, and vision as the last resort of a step whose selector finds nothing.

use deskhand_model::backend::{Button, Window};
use deskhand_model::text::{excerpt, is_blank, quote};
use deskhand_model::{Error, ErrorType, Rect, States, limits};
use deskhand_sight::{Model, Sighting, Skill};

use crate::guard::audit;
use crate::guard::config::Config;
use crate::guard::secrets::placeholders;
use crate::live::{Scope, Trust};
use crate::pipeline::{Aim, Attempt, Driver, Halt, Hands, Job};
use crate::{Command, Condition, ElementInfo};

const WARNING_CODE: &str = "VisionFallbackUsed";

/// What a command does with a point. A check that something is absent has no such use.
enum Use<'a> {
    Click(Button, u8),
    Hover,
    Type(&'a str),
    See,
}

impl Job<'_> {
    pub fn locate(&self, description: &str) -> Attempt<()> {
        let model = self.vision_model(description)?;
        let driver = self.aim(&[])?;
        if self.request.dry_run {
            return Err(self.end_dry_run());
        }
        driver.sight(&model, description).map(drop)
    }

    /// Gives `halt` back, unless vision may try and finds it.
    pub fn fall_back_on_vision(&self, halt: Halt) -> Attempt<()> {
        let may_try = self.config.agent.vision_enabled && !self.request.dry_run && !self.in_background();
        let description = self.request.description.as_deref().filter(|_| may_try && !self.has_sent());
        let (Some(description), Some(usage)) = (description, self.use_of_point(&halt)) else {
            return Err(halt);
        };
        let attempt = || {
            let (model, driver) = (self.vision_model(description)?, self.aim(&[])?);
            match usage {
                Use::See => driver.sight(&model, description).map(drop),
                Use::Hover => driver.acting(|| {
                    driver.reach_sight(&model, description).and_then(|(hands, aim)| hands.hover(&aim))
                }),
                Use::Click(button, count) => driver.acting(|| {
                    let (hands, aim) = driver.reach_sight(&model, description)?;
                    hands.click(&aim, button, count)
                }),
                Use::Type(text) => driver.acting(|| {
                    let (hands, aim) = driver.reach_sight(&model, description)?;
                    hands.click(&aim, Button::Left, 1)?;
                    drop(hands);
                    driver.type_text(None, text)
                }),
            }
        };
        match (attempt(), halt) {
            // The selector's own failure has the candidates that mend the step.
            (
                Err(Halt::Failed(why) | Halt::NotYet(why)),
                Halt::Failed(mut error) | Halt::NotYet(mut error),
            ) if !why.kind.is_guard() && !self.has_sent() => {
                error.message += &format!(" Vision did not help: {why}");
                Err(error.into())
            }
            (outcome, _) => outcome,
        }
    }

    fn use_of_point(&self, halt: &Halt) -> Option<Use<'_>> {
        use ErrorType::{AccessibilityOff, ElementNotFound, NoTextFound, Timeout};
        // An element that was found and then failed a check is not missing.
        let is_missing =
            [ElementNotFound, NoTextFound, AccessibilityOff].into_iter().any(|kind| halt.is(kind));
        match &self.request.command {
            Command::Wait(Condition::Exists { .. }) if halt.is(Timeout) => Some(Use::See),
            _ if !is_missing => None,
            Command::Click { button, count, .. } => Some(Use::Click(*button, *count)),
            Command::Hover { .. } => Some(Use::Hover),
            // A guessed point is no place for a secret.
            Command::Type { selector: Some(_), text } if !self.holds_secret(text) => Some(Use::Type(text)),
            Command::Assert(Condition::Exists { .. }) => Some(Use::See),
            _ => None,
        }
    }

    fn holds_secret(&self, text: &str) -> bool {
        self.session.borrow().mask(text) != text || placeholders(text).any(|found| found.is_secret)
    }

    fn vision_model(&self, description: &str) -> Attempt<Model> {
        if is_blank(description) || description.len() > limits::SELECTOR_BYTES {
            return Err(ErrorType::InvalidParameter
                .because("The description is empty, or past the limit of 4 KB.")
                .with_hint("Say in a few words what it looks like.")
                .into());
        }
        let caller = self.session.borrow().caller.clone();
        let model = Config::model(&self.home, Skill::Vision, &caller, &self.progress)?;
        // The command may have waited long for its element since it read the config.
        let is_asked_for = matches!(self.request.command, Command::Locate { .. }) && !self.is_for_model();
        if !is_asked_for && !model.settings().vision_enabled {
            return Err(ErrorType::InvalidParameter
                .because("Vision is off.")
                .with_hint("The user can set agentSettings.visionFallbackEnabled.")
                .into());
        }
        Ok(model)
    }
}

impl Driver<'_> {
    /// The input lock is not held while the model thinks, so the window is checked again after.
    fn reach_sight(&self, model: &Model, description: &str) -> Attempt<(Hands<'_>, Aim)> {
        self.uncover()?;
        let seen = self.sight(model, description)?;
        let hands = self.hands()?;
        let aim = self.aim_in_window(seen.point)?;
        if (aim.window.id, aim.window.client) != (seen.window.id, seen.window.client) {
            return Err(missed("The window moved or was covered while the model looked.".into()).into());
        }
        Ok((hands, aim))
    }

    fn sight(&self, model: &Model, description: &str) -> Attempt<Aim> {
        let description = self.session.borrow().mask(description);
        let private = self.private_areas()?;
        let (windows, all) = (self.windows()?, self.backend.windows().list()?);
        let mut image = self.own_pixels(self.content_area(&windows)?)?;
        private.into_iter().for_each(|area| image.fill(area, [0, 0, 0, 255]));

        let (process, wanted) = (quote(&self.application.process.name), excerpt(&description, 200));
        self.audit(
            audit::VISION,
            &format!("a picture of {process} goes to {}, to find {wanted}", model.name()),
        );
        let judged = model.locate(&image, &description, &self.progress).and_then(|seen| {
            let Sighting { point, confidence } =
                seen.ok_or_else(|| missed(format!("The model does not see {wanted}.")))?;
            let threshold = model.settings().vision_threshold;
            if confidence < threshold {
                return Err(missed(format!(
                    "The model's confidence of {confidence} is under the threshold of {threshold}."
                )));
            }
            let top = all.iter().find(|window| !window.minimized && window.bounds.contains(point));
            let was_sent = |window: &&Window| {
                self.owns(window) && window.client.contains(point) && image.area.contains(point)
            };
            let window = top.filter(was_sent).cloned();
            let window = window
                .ok_or_else(|| missed(format!("The model's point {point} lies outside the target.")))?;
            Ok((Aim { point, window }, confidence))
        });
        let (aim, confidence) =
            judged.inspect_err(|error| self.audit(audit::VISION, &format!("not used: {error}")))?;

        let note = format!("Vision found {wanted} at {} with confidence {confidence}.", aim.point);
        self.audit(audit::VISION, &note);
        self.progress.warn(note);
        let place = Rect::new(aim.point.x, aim.point.y, 1, 1);
        let info = ElementInfo {
            name: description,
            ..ElementInfo::placed(Some(place), &self.backend.windows().monitors()?)
        };
        self.report(|outcome| {
            (outcome.element, outcome.click_point) = (Some(info), Some(aim.point));
            (outcome.confidence, outcome.warning_code) = (Some(confidence), Some(WARNING_CODE.to_owned()));
        });
        Ok(aim)
    }

    /// Password fields, and whatever shows a secret. Without a tree none are known.
    fn private_areas(&self) -> Attempt<Vec<Rect>> {
        let live = match self.whole_look(Scope::OnScreen, Trust::Nothing) {
            Err(halt) if halt.is(ErrorType::AccessibilityOff) => {
                self.progress.warn("The application has no tree, so no password field could be blanked.");
                return Ok(Vec::new());
            }
            live => live?,
        };
        let tree = self.fully_masked(live.tree());
        let private =
            tree.iter().filter(|(_, node)| node.element.is(States::PASSWORD) || node.element.is_masked());
        Ok(private.filter_map(|(_, node)| node.visible).collect())
    }
}

fn missed(cause: String) -> Error {
    ErrorType::ElementNotFound
        .because(cause)
        .with_hint("Describe it by its look and place, or use a selector.")
}
