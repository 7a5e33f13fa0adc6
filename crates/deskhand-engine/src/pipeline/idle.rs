//! Ends a wait for the application's reaction early, when its event loop shows that none is coming.

use std::time::{Duration, Instant};

use deskhand_backend::{LoopState, Progress};
use deskhand_base::Result;
use deskhand_os::lock;
use deskhand_protocol::{Command, Route};

use super::{Attempt, Driver};
use crate::live::{Application, TreeGuard};

/// A toolkit lays out and paints at its next frame. A near timer that is no animation has fired by then too.
const FRAME: Duration = Duration::from_millis(17);

/// What the event loop has said during one wait for the screen to settle.
pub struct Idleness<'a> {
    driver: &'a Driver<'a>,
    state: LoopState,
    asked: Instant,
    /// When it first said `Idle`.
    idle_since: Option<Instant>,
}

impl<'a> Idleness<'a> {
    pub fn new(driver: &'a Driver<'a>) -> Self {
        Self { driver, state: LoopState::Unknown, asked: Instant::now(), idle_since: None }
    }

    /// The look comes second, so it sees all that the application did before it fell idle.
    pub fn ask_and_look(&mut self) -> Attempt<TreeGuard<'a>> {
        let driver = self.driver;
        (self.asked, self.state) = (Instant::now(), loop_state(&driver.application, driver.progress)?);
        self.idle_since = match self.state {
            LoopState::Idle => self.idle_since.or(Some(self.asked)),
            LoopState::Busy => self.idle_since,
            LoopState::IdleUntil(_) | LoopState::Unknown => None,
        };
        let is_idle = matches!(self.state, LoopState::Idle | LoopState::IdleUntil(_));
        if is_idle {
            driver.last_read.set(None);
        }
        let live = driver.on_screen()?;
        if is_idle {
            driver.application.inbox.mark_paints_read(self.asked);
        }
        Ok(live)
    }

    /// Whether there is no use in waiting on. If nothing has changed, later commands take over the rest of the wait.
    pub fn ends_wait(&self, until: Instant, has_changed: bool) -> bool {
        let job = self.driver.job;
        // GTK 4 answers a key or an accessibility action on a button from a timer. It answers a click at once.
        let may_ignore_timers = job.session.borrow().ignores_late_changes
            && (has_changed || job.outcome.borrow().route == Some(Route::Pointer));
        let is_over = match self.state {
            LoopState::IdleUntil(timer) => timer >= until,
            LoopState::Idle => {
                may_ignore_timers && self.idle_since.is_some_and(|it| self.asked >= it + FRAME)
            }
            LoopState::Busy | LoopState::Unknown => false,
        };
        if is_over {
            self.driver.progress.log("the application is idle");
        }
        if is_over && !has_changed {
            let mut history = lock(&self.driver.application.history);
            history.reads_wait_until = Some(until);
            history.next_action_waits_until = (self.state == LoopState::Idle).then_some(until);
        }
        is_over
    }

    /// The pause before the next look, and when that look is due if no change comes.
    pub fn next_look(&self, usual_pause: Duration, until: Instant) -> (Duration, Instant) {
        match self.state {
            LoopState::Busy => (Duration::ZERO, self.asked),
            LoopState::Idle => (FRAME.saturating_sub(self.asked.elapsed()), self.asked),
            LoopState::IdleUntil(timer) => (usual_pause, timer.min(until)),
            LoopState::Unknown => (usual_pause, until),
        }
    }
}

fn loop_state(application: &Application, progress: &Progress) -> Result<LoopState> {
    let event_loop = lock(&application.history).event_loop.clone();
    event_loop.map_or(Ok(LoopState::Unknown), |event_loop| event_loop.state(progress))
}

/// Whether the application does nothing for this long, unless it gets input.
pub fn stays_idle(application: &Application, time: Duration, progress: &Progress) -> Result<bool> {
    let until = Instant::now() + time;
    Ok(matches!(loop_state(application, progress)?, LoopState::IdleUntil(timer) if timer >= until))
}

/// Call it before an action sends anything.
pub fn watch_event_loop(driver: &Driver<'_>) -> Attempt<()> {
    let event_loop = driver.source()?.event_loop();
    lock(&driver.application.history).event_loop = event_loop;
    Ok(())
}

/// Waits for a late reaction to an earlier action that changed nothing and returned early.
///
/// A read always does, since an answer over a local socket cannot be foreseen. An action does only straight after one whose
/// timers were hidden. `fill` never does, because it waits for its own field and reads it back.
pub fn await_late_reaction(driver: &Driver<'_>) -> Result<()> {
    let (request, history) = (driver.job.request, &driver.application.history);
    let due = match &request.command {
        // A report's picture of a step has no time to wait.
        Command::Screenshot(_) if request.timeout_ms == 0 => None,
        command if command.only_reads() => lock(history).reads_wait_until,
        command => {
            lock(history).next_action_waits_until.take().filter(|_| !matches!(command, Command::Fill(_)))
        }
    };
    driver.progress.pause(due.map_or(Duration::ZERO, |due| due.saturating_duration_since(Instant::now())))
}
