//! Window events, hotkeys and notifications for long-running front ends. None of them touches an application.

use deskhand_backend::keys::Chord;
use deskhand_backend::{ChangeSink, Hotkey, Press, Progress, Subscription, Toast, Window};
use deskhand_base::Result;
use deskhand_protocol::{Request, Target, verbs};

use crate::pipeline::{Engine, Session};

impl Engine {
    /// Waits until the target has a window.
    pub fn await_window(&self, target: Target, session: &mut Session) -> Result<Window> {
        self.run_service(&Request::new(verbs::Windows {}, target), session, |job| Ok(job.find_app(&[])?.main))
    }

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
