//! Single input events, for a front end whose keys and buttons stay down between its commands.

use std::time::Duration;

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Direction, Keystroke};
use deskhand_base::Point;
use deskhand_protocol::{Outcome, Request, Route};

use crate::config::Home;
use crate::guard::kill_switch;
use crate::guard::watchdog::Watchdog;
use crate::pipeline::{
    Abort, Attempt, Driver, Engine, HitTarget, InputGuard, Session, acquire_input, check_no_popup_takes,
    check_not_blocked, hit_in_window, popup_windows, resume_input, settle,
};

/// Drag and drop needs about a frame for each step.
const FRAME: Duration = Duration::from_millis(17);
const MOST_STEPS: u128 = 60;

#[derive(Clone, Debug, PartialEq)]
pub enum RawInput {
    Keys(Vec<Keystroke>),
    /// Leaves exactly these keys down.
    Hold(Vec<Key>),
    /// With a button down, it takes at least this long.
    Move(Point, Duration),
    Press(Point, Button),
    Release(Button),
    Click(Point, Button, u8),
    Wheel(Point, Direction, u32),
}

/// What a front end has left down. It must pass this to `Engine::release` in the end.
#[derive(Default)]
pub struct Held {
    pub keys: Vec<Key>,
    pub buttons: Vec<Button>,
    /// The application that got the keys.
    pid: u32,
    watchdog: Option<Watchdog>,
}

impl Held {
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty() && self.buttons.is_empty()
    }
}

impl Engine {
    /// Sends one event to the request's target, with the checks of any input at a point or at the focus.
    pub fn send_raw(
        &self,
        request: &Request,
        event: &RawInput,
        held: &mut Held,
        session: &mut Session,
    ) -> Outcome {
        self.run_job(request, session, |job| {
            let sent = job.find_app(&[]).and_then(|driver| send(&driver, event, held));
            job.check_exit(sent.or_else(Abort::into_result))
        })
    }

    pub fn release(&self, held: &mut Held) {
        let Ok(input) = self.backend.input() else { return };
        // Nothing more can be done for a display that is gone.
        held.buttons.iter().for_each(|button| drop(input.release_button(*button)));
        if !held.keys.is_empty() {
            let _ = input.release_keys();
        }
        *held = Held::default();
    }

    /// Releases all if the kill switch is latched, or if held keys would repeat in another application.
    pub fn release_if_unsafe(&self, held: &mut Held, home: &Home) {
        let has_lost_focus = || {
            !self
                .backend
                .windows()
                .focused()
                .is_ok_and(|focused| focused.is_some_and(|it| it.pid == held.pid))
        };
        if !held.is_empty()
            && (kill_switch::check(home).is_err() || (!held.keys.is_empty() && has_lost_focus()))
        {
            self.release(held);
        }
    }

    /// The process whose window is at the point, or else has the focus.
    pub fn process_at(&self, point: Option<Point>) -> Option<u32> {
        let windows = self.backend.windows();
        point
            .map_or_else(|| windows.focused(), |point| windows.at(point))
            .ok()
            .flatten()
            .map(|window| window.pid)
    }
}

fn send(driver: &Driver<'_>, event: &RawInput, held: &mut Held) -> Attempt<()> {
    let guard = if held.is_empty() { acquire_input(driver)? } else { resume_input(driver)? };
    let input = driver.job.backend.input()?;
    let watch = |held: &mut Held| {
        if held.watchdog.is_none() {
            held.watchdog = Watchdog::start(&driver.job.session.borrow().caller);
        }
    };
    match event {
        RawInput::Keys(keys) => guard.keys(&guard.take_focus(driver.job.request.target.window)?, keys)?,
        RawInput::Hold(keys) => {
            if !std::mem::take(&mut held.keys).is_empty() {
                input.release_keys()?;
            }
            if !keys.is_empty() {
                let window = guard.take_focus(driver.job.request.target.window)?;
                check_not_blocked(driver, &window)?;
                driver.before_effect(Some(&window))?;
                watch(held);
                input.hold_keys(keys, window.id, driver.progress)?;
                (held.keys, held.pid) = (keys.clone(), window.pid);
                driver.sent(Route::Keyboard);
                input.await_delivery(window.id, driver.progress)?;
            }
        }
        RawInput::Move(to, _) if held.buttons.is_empty() => {
            guard.hover(&reach(driver, &guard, *to, held)?)?
        }
        RawInput::Move(to, time) => {
            let (from, window) = (input.pointer()?, driver.main.clone());
            let steps = (time.as_millis() / FRAME.as_millis()).clamp(6, MOST_STEPS) as i32;
            for step in 1..=steps {
                let between = |start: i32, end: i32| start + (end - start) * step / steps;
                guard.hover(&HitTarget {
                    point: Point::new(between(from.x, to.x), between(from.y, to.y)),
                    window: window.clone(),
                })?;
                driver.progress.pause(FRAME.max(*time / steps.cast_unsigned()))?;
            }
        }
        RawInput::Press(point, button) => {
            let hit = pressable(driver, &guard, *point, held)?;
            watch(held);
            input.press_button(*button)?;
            held.buttons.push(*button);
            input.await_delivery(hit.window.id, driver.progress)?;
        }
        RawInput::Release(button) if held.buttons.contains(button) => {
            // A drop on another application is input to that one.
            let under = driver.job.backend.windows().at(input.pointer()?)?;
            if let Some(process) = under.and_then(|window| driver.job.backend.processes().get(window.pid)) {
                driver.job.check_allowed(&process)?;
            }
            held.buttons.retain(|other| other != button);
            input.release_button(*button)?;
            driver.sent(Route::Pointer);
            input.await_delivery(driver.main.id, driver.progress)?;
        }
        RawInput::Release(_) => {}
        RawInput::Click(point, button, count) => {
            guard.click(&pressable(driver, &guard, *point, held)?, *button, *count)?
        }
        RawInput::Wheel(point, direction, notches) => {
            let hit = reach(driver, &guard, *point, held)?;
            guard.hover(&hit)?;
            guard.wheel(&hit, *direction, *notches)?;
        }
    }
    if held.is_empty() {
        held.watchdog = None;
        drop(guard);
        if !matches!(event, RawInput::Move(..)) {
            settle(driver);
        }
    }
    Ok(())
}

fn reach(driver: &Driver<'_>, guard: &InputGuard<'_>, point: Point, held: &Held) -> Attempt<HitTarget> {
    if held.is_empty() {
        let windows = driver.windows()?;
        guard.raise(
            driver,
            windows.iter().find(|window| window.bounds.contains(point)).map(|window| window.id),
            point,
        )?;
    }
    hit_in_window(driver, point)
}

/// Moves there, and leaves the pointer there.
fn pressable(driver: &Driver<'_>, guard: &InputGuard<'_>, point: Point, held: &Held) -> Attempt<HitTarget> {
    let hit = reach(driver, guard, point, held)?;
    check_no_popup_takes(driver, point, &popup_windows(driver)?)?;
    check_not_blocked(driver, &hit.window)?;
    guard.await_single_click(point)?;
    guard.hover(&hit)?;
    Ok(hit)
}
