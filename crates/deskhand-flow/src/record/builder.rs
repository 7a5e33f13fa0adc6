//! Turns inputs into steps, and records changes of window.

use std::time::{Duration, Instant};

use deskhand_backend::keys::Key;
use deskhand_backend::{Gesture, UserInput, Window, WindowKind};
use deskhand_base::text::{fold, is_blank};

use super::history::{History, Snapshot, window_of};
use super::pointer::{LastClick, Pressed};
use super::steps::{Step, Steps};
use super::typing::Typing;

/// Typing is turned into a step this often, so that few trees need to be kept. The steps are merged.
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
    /// The tree from before the last step, if that step is a scroll.
    pub(super) unscrolled: Option<Snapshot>,
}

impl StepBuilder {
    /// `shortcut_key` is the modifier of Paste and Select All.
    pub fn new(shortcut_key: Key) -> Self {
        Self { steps: Steps { list: Vec::new(), shortcut_modifiers: vec![shortcut_key] }, ..Self::default() }
    }

    pub fn take(&mut self, input: &UserInput, history: &History) {
        match &input.gesture {
            Gesture::Press { at, button, modifiers } => self.press(input, *at, *button, modifiers, history),
            Gesture::Release { at, button } => self.release(input, *at, *button, history),
            Gesture::Wheel { at, direction, modifiers } => {
                self.wheel(input, *at, *direction, modifiers, history)
            }
            Gesture::Char(character) => self.character(input, *character, history),
            Gesture::Accent(accent) if self.accent.is_none() => self.accent = Some(*accent),
            Gesture::Accent(accent) => self.character(input, *accent, history),
            Gesture::Chord(chord) => self.chord(input, chord, history),
            Gesture::Composition => {
                self.note("A Compose key or an input method was used: check the typed text.")
            }
        }
    }

    /// Call this once all inputs up to `now` are taken. Returns the time from which trees are still needed.
    pub fn advance(&mut self, now: Instant, history: &History) -> Instant {
        let is_long = |typing: &Typing| now.saturating_duration_since(typing.started) > LONGEST_TYPING;
        if self.typing.as_ref().is_some_and(is_long) {
            self.end_typing(history);
        }
        self.typing.as_ref().map_or(now, |typing| typing.started)
    }

    /// Records that the last window has closed, so that a replay does not end while a dialog is still working.
    pub fn finish(&mut self, history: &History) {
        self.end_typing(history);
        if let (Some(last), Some(latest)) =
            (self.window.take(), history.latest().filter(|_| !history.has_closed))
        {
            self.leave(&last, latest);
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let is_used = |name: &String| {
            self.steps.list.iter().any(|step| matches!(step, Step::Secret { name: used, .. } if used == name))
        };
        let secrets = self.secrets.iter().filter(|(name, _)| is_used(name));
        let advice = |(name, _): &(String, String)| {
            format!("A password is not saved. Set the environment variable {name} to run the flow.")
        };
        let braces =
            "A step is left out: its element has {{…}} in its name, which a flow takes for a variable.";
        let braces = self.steps.list.iter().any(Step::names_a_variable).then(|| braces.to_owned());
        self.notes.iter().cloned().chain(braces).chain(secrets.map(advice)).collect()
    }

    /// Adds a warning, prefixed with its position in the flow.
    pub(super) fn note(&mut self, what: &str) {
        let note = match self.steps.list.len() {
            0 => format!("At the start: {what}"),
            _ => format!("Near step {}: {what}", self.steps.to_json().len()),
        };
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Records a change of window, so that a replay waits for the window before it sends keys.
    pub(super) fn enter(&mut self, window: &Window, when: Instant, history: &History) {
        if !window.is_top_level() {
            return;
        }
        let last = self.window.replace(window.clone());
        let Some(seen) = history.since(when).find(|seen| window_of(seen, window.id).is_some()) else {
            return;
        };
        let title = window_of(seen, window.id).unwrap_or(window).title.clone();
        let is_main = |other: &&Window| other.kind == WindowKind::Normal;
        let has_several = seen.windows.iter().filter(is_main).count() > 1;
        let has_left = match &last {
            Some(last) if last.id == window.id => return,
            Some(last) => {
                self.leave(last, history.latest().filter(|_| !history.is_open(last.id)).unwrap_or(seen))
            }
            None => true,
        };
        let is_new = last.is_none_or(|last| last.owner != Some(window.id));
        match window.kind {
            _ if is_blank(&title) => {}
            WindowKind::Dialog if is_new => self.steps.add(Step::Opened(title)),
            WindowKind::Normal if has_several || !has_left => self.steps.add(Step::Focus(title)),
            _ => {}
        }
    }

    /// Returns whether `last` has closed, and adds a step that checks this where its title is unique.
    fn leave(&mut self, last: &Window, seen: &Snapshot) -> bool {
        let has_closed = window_of(seen, last.id).is_none();
        let is_unique = seen.windows.iter().all(|other| fold(&other.title) != fold(&last.title));
        let was_closed_by_step = matches!(self.steps.list.last(), Some(Step::Close(_)));
        if has_closed && is_unique && !is_blank(&last.title) && !was_closed_by_step {
            self.steps.add(Step::Closed(last.title.clone()));
        }
        has_closed
    }
}
