//! Tells when a GTK or Qt application on X11 has finished reacting, from the state of its threads.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use deskhand_backend::{EventLoop, Input, LoopState, Progress};
use deskhand_base::Result;
use deskhand_os::lock;

use super::events::Events;
use crate::process::threads::{
    Children, Thread, Wait, awaits_work, has_outside_sources, wait_of_main_thread,
};
use crate::x11::Display;

/// The toolkits' threads that only carry messages to and from the X server and D-Bus.
const MESSENGERS: [&str; 4] = ["QXcbEventQueue", "QXcbEventReader", "QDBusConnection", "gdbus"];
/// A timer this near may be an animation's next frame, which says nothing of the timers behind it.
const FRAME: Duration = Duration::from_millis(17);
const POLL: Duration = Duration::from_micros(300);

pub(super) struct ThreadWatch {
    pid: u32,
    events: Arc<Events>,
    display: Arc<Display>,
    children: Arc<Mutex<Children>>,
    workers_before: Vec<Thread>,
}

impl ThreadWatch {
    pub fn start(
        pid: u32,
        events: Arc<Events>,
        display: Arc<Display>,
        children: Arc<Mutex<Children>>,
    ) -> Self {
        Self { pid, events, display, children, workers_before: read_threads(pid).1 }
    }

    /// The event loop's threads and its wait, if all of them fall asleep within a frame.
    fn await_sleep(&self) -> Option<(Vec<Thread>, Wait)> {
        let started = Instant::now();
        while started.elapsed() < FRAME {
            let own = read_threads(self.pid).0;
            if own.iter().all(|thread| thread.is_asleep)
                && let Some(wait) = wait_of_main_thread(self.pid)
            {
                return Some((own, wait));
            }
            std::thread::sleep(POLL);
        }
        None
    }

    fn has_delegated(&self, workers: &[Thread]) -> bool {
        let has_job =
            |worker: &Thread| !self.workers_before.contains(worker) && !awaits_work(self.pid, worker.id);
        workers.iter().any(|worker| !worker.is_asleep || has_job(worker))
            || has_outside_sources(self.pid)
            || lock(&self.children).exist(self.pid)
    }
}

impl EventLoop for ThreadWatch {
    fn state(&self, progress: &Progress) -> Result<LoopState> {
        // The round trip wakes the loop, so its next wait begins after this moment.
        let woken = Instant::now();
        self.events.flush(progress)?;
        let Some((asleep, wait)) = self.await_sleep() else { return Ok(LoopState::Busy) };
        // The application may be waiting for the window manager to show a window.
        self.display.await_ready(progress)?;
        let (own, workers) = read_threads(self.pid);
        let has_delegated = self.has_delegated(&workers);
        // A worker may have handed its result on while the others were read.
        let (own, workers_after) =
            if workers == self.workers_before { (own, workers.clone()) } else { read_threads(self.pid) };
        let state = match wait {
            _ if own.is_empty() || has_delegated || workers_after != workers => LoopState::Unknown,
            Wait::Poll(timeout) if timeout <= FRAME => LoopState::Idle,
            // It was only waiting for the X server or the window manager.
            _ if own != asleep => LoopState::Busy,
            Wait::Poll(timeout) => LoopState::IdleUntil(woken + timeout),
            Wait::Hidden => LoopState::Idle,
        };
        tracing::trace!(self.pid, ?state, "asked the event loop");
        Ok(state)
    }
}

/// The main thread with the messengers, and the other threads.
fn read_threads(pid: u32) -> (Vec<Thread>, Vec<Thread>) {
    Thread::all(pid).into_iter().partition(|thread| thread.id == pid || MESSENGERS.contains(&&*thread.name))
}
