//! The snap frame. It runs on a thread of its own, so that it follows its window while an action is under way.

mod driver;
mod gesture;
mod layout;
mod paint;
mod snap;

use std::sync::mpsc::{self, Sender};
use std::thread::{self, Scope, ScopedJoinHandle};

use deskhand_base::{Error, Result};
use deskhand_tree::WindowId;

use self::driver::Driver;
use crate::Context;

/// The main loop's state, which the frame displays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    pub window: Option<WindowId>,
    /// `overlay_mode` says `agent`.
    pub frame_hidden: bool,
}

/// A person's action on the frame. The frame changes only when the main loop sends a new `Status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameEvent {
    Snapped(WindowId),
    Unsnapped,
    /// The frame's close button, which ends `attach`.
    Closed,
}

pub struct Frame<'s> {
    /// `None` ends the thread.
    statuses: Sender<Option<Status>>,
    last_sent: Option<Status>,
    wake: Box<dyn Fn() + Send>,
    thread: Option<ScopedJoinHandle<'s, ()>>,
}

impl<'s> Frame<'s> {
    /// The frame appears at the first `update`.
    pub fn open(
        context: &'s Context<'s>,
        scope: &'s Scope<'s, '_>,
        events: Sender<FrameEvent>,
    ) -> Result<Self> {
        let ((statuses, inbox), (report, opened)) = (mpsc::channel(), mpsc::channel());
        let run = move || match context.engine.open_frame(context.session()) {
            Ok(window) => {
                let _ = report.send(Ok(window.waker()));
                Driver::new(window, events).run(&inbox);
            }
            Err(error) => drop(report.send(Err(error))),
        };
        let failed = |cause: String| Error::bug(format!("The frame did not start: {cause}."));
        let thread = thread::Builder::new().name("deskhand-frame".into()).spawn_scoped(scope, run);
        let thread = thread.map_err(|cause| failed(cause.to_string()))?;
        let wake = opened.recv().map_err(|cause| failed(cause.to_string()))??;
        Ok(Self { statuses, last_sent: None, wake, thread: Some(thread) })
    }

    pub fn update(&mut self, status: Status) {
        if self.last_sent.replace(status) != Some(status) {
            self.emit(Some(status));
        }
    }

    fn emit(&self, status: Option<Status>) {
        let _ = self.statuses.send(status);
        (self.wake)();
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        self.emit(None);
        let _ = self.thread.take().map(ScopedJoinHandle::join);
    }
}
