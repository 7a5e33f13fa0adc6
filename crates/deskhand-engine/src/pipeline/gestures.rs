//! Input that keeps a button or keys down. Whatever happens meanwhile, they come up again.

use std::time::{Duration, Instant};

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Capabilities, Window};
use deskhand_base::{ErrorType, Point};
use deskhand_protocol::Route;

use super::{Abort, Attempt, HitTarget, InputGuard, check_not_blocked, fail};
use crate::guard::watchdog::Watchdog;

const DRAG_STEPS: i32 = 12;
/// The fewest steps between two waypoints.
const SEGMENT_STEPS: i32 = 3;
/// Drag and drop is a protocol between two windows, which needs about a frame for each step.
const FRAME: Duration = Duration::from_millis(17);
/// A keyboard's usual delay and interval for repeating a held key.
const REPEAT_DELAY: Duration = Duration::from_millis(500);
const REPEAT_INTERVAL: Duration = Duration::from_millis(33);

#[derive(Default)]
pub struct DragOptions {
    pub button: Button,
    pub via: Vec<Point>,
    /// The pause after pressing, and the one before releasing.
    pub hold: Duration,
}

impl InputGuard<'_> {
    pub fn drag(&self, from: &HitTarget, to: &HitTarget, options: &DragOptions) -> Attempt<()> {
        let progress = self.driver.progress;
        self.point(from, |input| input.move_pointer(from.point))?;
        self.driver.before_effect(Some(&to.window))?;
        let _watchdog = self.watchdog();
        self.input.press_button(options.button)?;
        let travel = || -> Attempt<()> {
            // A busy application would judge the press by where the pointer and the keys are later.
            self.await_delivery(from.window.id)?;
            progress.pause(options.hold)?;
            let corners = [&[from.point], &options.via[..], &[to.point]].concat();
            let steps = (DRAG_STEPS / (options.via.len() as i32 + 1)).max(SEGMENT_STEPS);
            for (ends, step) in corners.windows(2).flat_map(|ends| (1..=steps).map(move |step| (ends, step)))
            {
                let between = |start: i32, end: i32| start + (end - start) * step / steps;
                let point = Point::new(between(ends[0].x, ends[1].x), between(ends[0].y, ends[1].y));
                self.point(from, |input| input.move_pointer(point))?;
                progress.pause(FRAME)?;
            }
            progress.pause(options.hold)?;
            // A page's list may still be moving its items aside, and looks at the pointer again only when it moves.
            if let Some(pages) = self.driver.job.backend.pages() {
                pages.settle(progress)?;
                self.point(from, |input| input.move_pointer(to.point))?;
            }
            // The other application must have answered the drag before the drop.
            if to.window.pid != from.window.pid {
                self.await_delivery(to.window.id)?;
                self.point(from, |input| input.move_pointer(to.point))?;
            }
            Ok(())
        };
        let moved = travel();
        // Return first after a failure, because releasing half way would drop onto whatever is there.
        let returned = if moved.is_err() { self.input.move_pointer(from.point) } else { Ok(()) };
        self.input.release_button(options.button).and(returned)?;
        moved?;
        self.await_delivery(from.window.id)?;
        self.await_delivery(to.window.id)
    }

    /// Runs a pointer gesture on `hit` with the keys down.
    pub fn with_modifiers(
        &self,
        keys: &[Key],
        hit: &HitTarget,
        gesture: impl FnOnce() -> Attempt<()>,
    ) -> Attempt<()> {
        if keys.is_empty() {
            return gesture();
        }
        let window = self.take_focus(Some(hit.window.id))?;
        // Wine forgets which keys are down when the pointer enters a window.
        self.approach(hit)?;
        self.holding(keys, &window, gesture)
    }

    /// Keeps a chord down for `time`, unless another application takes the focus and would get its repeats.
    pub fn hold(&self, window: &Window, chord: &Chord, time: Duration) -> Attempt<()> {
        let driver = self.driver;
        check_not_blocked(driver, window)?;
        self.holding(&chord.keys(), window, || {
            let started = Instant::now();
            loop {
                driver.progress.pause(time.saturating_sub(started.elapsed()).min(REPEAT_INTERVAL))?;
                let held = started.elapsed();
                if held >= time {
                    return Ok(());
                }
                if !driver.job.backend.windows().focused()?.is_some_and(|focused| driver.owns(&focused)) {
                    let message = format!(
                        "The focus left the application after {} ms, so {chord} was let go.",
                        held.as_millis()
                    );
                    return fail(ErrorType::FocusLost, message, "Take a snapshot before you repeat it.");
                }
                if held >= REPEAT_DELAY {
                    self.input.repeat_held_key()?;
                }
            }
        })
    }

    fn holding(&self, keys: &[Key], window: &Window, meanwhile: impl FnOnce() -> Attempt<()>) -> Attempt<()> {
        self.driver.before_effect(Some(window))?;
        let _watchdog = self.watchdog();
        let done =
            self.input.hold_keys(keys, window.id, self.driver.progress).map_err(Abort::from).and_then(|()| {
                self.driver.sent(Route::Keyboard);
                meanwhile()
            });
        let released = self.input.release_keys();
        done?;
        released?;
        self.await_delivery(window.id)
    }

    /// A page's input ends with its browser.
    fn watchdog(&self) -> Option<Watchdog> {
        let job = self.driver.job;
        job.has(Capabilities::SHARED_SCREEN).then(|| Watchdog::start(&job.session.borrow().caller))?
    }
}
