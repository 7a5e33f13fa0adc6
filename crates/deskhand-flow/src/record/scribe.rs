//! Reads deeds one by one, and follows the person from window to window.

use std::time::{Duration, Instant};

use deskhand_backend::{Gesture, UserInput, Window, WindowKind};
use deskhand_base::text::{fold, is_blank};

use super::looks::{Look, Looks, window_of};
use super::pointer::{LastClick, Pressed};
use super::steps::{Step, Steps};
use super::typing::Typing;

/// Typing is written down this often, so that few trees need be kept. The parts are merged.
const LONGEST_TYPING: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct StepBuilder {
    pub steps: Steps,
    notes: Vec<String>,
    /// The main window or dialog that was used last.
    window: Option<Window>,
    pub(super) typing: Option<Typing>,
    pub(super) accent: Option<char>,
    /// The names of secrets, each with the selector of its field.
    pub(super) secrets: Vec<(String, String)>,
    pub(super) pressed: Option<Pressed>,
    pub(super) last_click: Option<LastClick>,
    pub(super) last_wheel: Option<Instant>,
    /// The tree from before the last step, if that is a scroll.
    pub(super) unscrolled: Option<Look>,
}

impl StepBuilder {
    pub fn take(&mut self, deed: &UserInput, looks: &Looks) {
        match &deed.gesture {
            Gesture::Press { at, button, modified } => self.press(deed, *at, *button, *modified, looks),
            Gesture::Release { at, button } => self.release(deed, *at, *button, looks),
            Gesture::Wheel { at, direction } => self.wheel(deed, *at, *direction, looks),
            Gesture::Char(character) => self.character(deed, *character, looks),
            Gesture::Accent(accent) => match self.accent {
                Some(_) => self.character(deed, *accent, looks),
                None => self.accent = Some(*accent),
            },
            Gesture::Chord(chord) => self.chord(deed, chord, looks),
            Gesture::Composition => {
                self.note("A Compose key or an input method was used: check the typed text.")
            }
        }
    }

    /// All deeds up to `now` have been taken. It gives the time from which trees are still needed.
    pub fn rest(&mut self, now: Instant, looks: &Looks) -> Instant {
        if self
            .typing
            .as_ref()
            .is_some_and(|typing| now.saturating_duration_since(typing.started) > LONGEST_TYPING)
        {
            self.end_typing(looks);
        }
        self.typing.as_ref().map_or(now, |typing| typing.started)
    }

    /// A replay must not end while a dialog is still at its work.
    pub fn finish(&mut self, looks: &Looks) {
        self.end_typing(looks);
        if let (Some(last), Some(latest)) = (self.window.take(), looks.latest().filter(|_| !looks.has_closed))
        {
            self.leave(&last, latest);
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let is_used = |name: &String| {
            self.steps.0.iter().any(|step| matches!(step, Step::Secret { name: used, .. } if used == name))
        };
        let secrets = self.secrets.iter().filter(|(name, _)| is_used(name));
        let advice = |(name, _): &(String, String)| {
            format!("A password is not saved. Set the environment variable {name} to run the flow.")
        };
        let braces =
            "A step is left out: its element has {{…}} in its name, which a flow takes for a variable.";
        let braces = self.steps.0.iter().any(Step::names_a_variable).then(|| braces.to_owned());
        self.notes.iter().cloned().chain(braces).chain(secrets.map(advice)).collect()
    }

    /// Says where in the flow it belongs.
    pub(super) fn note(&mut self, what: &str) {
        let note = match self.steps.0.len() {
            0 => format!("At the start: {what}"),
            _ => format!("Near step {}: {what}", self.steps.to_json().len()),
        };
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Writes down a change of window, so that a replay waits for it before it sends keys.
    pub(super) fn enter(&mut self, window: &Window, when: Instant, looks: &Looks) {
        if !window.is_top_level() {
            return;
        }
        let last = self.window.replace(window.clone());
        let Some(look) = looks.since(when).find(|look| window_of(look, window.id).is_some()) else { return };
        let title = window_of(look, window.id).unwrap_or(window).title.clone();
        let is_main = |other: &&Window| other.kind == WindowKind::Normal;
        let has_rivals = look.windows.iter().filter(is_main).count() > 1;
        let (has_left, is_first) = match &last {
            Some(last) if last.id == window.id => return,
            Some(last) => {
                (self.leave(last, looks.latest().filter(|_| !looks.is_open(last.id)).unwrap_or(look)), false)
            }
            None => (false, true),
        };
        let is_new = last.is_none_or(|last| last.owner != Some(window.id));
        match window.kind {
            _ if is_blank(&title) => {}
            WindowKind::Dialog if is_new => self.steps.add(Step::Opened(title)),
            WindowKind::Normal if has_rivals || !(has_left || is_first) => self.steps.add(Step::Focus(title)),
            _ => {}
        }
    }

    /// Tells whether `last` has closed.
    fn leave(&mut self, last: &Window, look: &Look) -> bool {
        let has_closed = window_of(look, last.id).is_none();
        let has_namesake = look.windows.iter().any(|other| fold(&other.title) == fold(&last.title));
        if has_closed
            && !has_namesake
            && !is_blank(&last.title)
            && !matches!(self.steps.0.last(), Some(Step::Close(_)))
        {
            self.steps.add(Step::Closed(last.title.clone()));
        }
        has_closed
    }
}
