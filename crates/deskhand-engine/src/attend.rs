//! For front ends that keep running: news of the desktop, and word to the person. None of it reaches an application.

use deskhand_model::backend::{ChangeSink, Hotkey, Press, Subscription, Toast};
use deskhand_model::keys::Chord;
use deskhand_model::{Progress, Result};

use crate::Engine;

impl Engine {
    /// Calls `sink` when any window opens, closes, is renamed or gets the focus. It does not say which.
    pub fn watch_windows(&self, sink: ChangeSink) -> Result<Subscription> {
        self.backend.watch_windows(sink)
    }

    pub fn hotkey(&self, chord: &Chord, pressed: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>> {
        self.backend.input()?.hotkey(chord, pressed)
    }

    pub fn toast(&self, toast: &Toast, progress: &Progress) -> Result<()> {
        self.backend.toast(toast, progress)
    }
}
