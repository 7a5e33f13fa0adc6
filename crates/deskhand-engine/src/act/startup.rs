//! Tells when a program that has shown a window has finished starting.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use deskhand_backend::{Process, Window, WindowKind};
use deskhand_tree::Presence;

use crate::pipeline::{Attempt, Driver, Job};

/// A program counts as idle when it has worked for under a third of some time. A blinking caret takes less.
const IDLE_SHARE: u32 = 3;
const POLL: Duration = Duration::from_millis(40);
/// Dialogs such as a tip of the day follow the main window while the program is still at work.
const IDLE_TIME: Duration = Duration::from_millis(120);
/// A program that shows an animation is never idle.
const LONGEST: Duration = Duration::from_secs(3);
/// A splash screen may wait for a timer, or for another process.
const SPLASH_TIME: Duration = Duration::from_secs(4);

/// The order in which a program's windows stand for it. Less is better.
pub fn rank(window: &Window) -> impl Ord + use<> {
    (may_be_splash(window), window.kind != WindowKind::Normal, Reverse(window.bounds.area()))
}

/// Many splash screens do not say what they are, but have no title bar. Neither have windows that draw their own.
fn may_be_splash(window: &Window) -> bool {
    window.bounds == window.client && !window.maximized
}

/// Returns when the program is idle, or the window has gone.
pub fn await_ready(job: &Job<'_>, window: &Window, process: &Process) -> Attempt<()> {
    let (windows, processes) = (job.backend.windows(), job.backend.processes());
    let (started, mut samples) = (Instant::now(), Vec::<(Instant, Duration)>::new());
    while let Some(busy) = processes.busy_time(process.pid) {
        let listed = windows.list()?;
        let is_alone =
            !listed.iter().any(|it| it.pid == window.pid && it.id != window.id && it.is_top_level());
        let Some(window) = listed.iter().find(|it| it.id == window.id) else { break };
        let is_idle_for = |time: Duration| {
            let earlier = samples.iter().rfind(|(at, _)| at.elapsed() >= time);
            earlier.is_some_and(|(at, before)| busy.abs_diff(*before) < at.elapsed() / IDLE_SHARE)
        };
        let is_ready = match may_be_splash(window) && is_alone {
            // A program that is still starting is not asked for its tree: Java can hang on that.
            true if !has_focus(job, window) => is_idle_for(SPLASH_TIME),
            true => {
                is_idle_for(SPLASH_TIME) || (is_idle_for(IDLE_TIME) && has_controls(job, window, process))
            }
            false => is_idle_for(IDLE_TIME),
        };
        let is_busy_for_good = started.elapsed() >= LONGEST
            && (!may_be_splash(window)
                || !is_alone
                || (has_focus(job, window) && has_controls(job, window, process)));
        if is_ready || is_busy_for_good || job.progress.is_overdue() {
            break;
        }
        job.progress.log("waiting for the program to finish starting");
        samples.push((Instant::now(), busy));
        job.progress.pause(POLL)?;
    }
    Ok(())
}

pub fn is_left_at_splash(job: &Job<'_>, window: &Window, process: &Process) -> bool {
    job.backend.processes().busy_time(process.pid).is_some()
        && may_be_splash(window)
        && !has_focus(job, window)
        && !has_controls(job, window, process)
}

fn has_focus(job: &Job<'_>, window: &Window) -> bool {
    job.backend
        .windows()
        .focused()
        .is_ok_and(|focused| focused.is_some_and(|focused| focused.id == window.id))
}

fn has_controls(job: &Job<'_>, window: &Window, process: &Process) -> bool {
    let driver = Driver::new(job, process, window.clone(), Vec::new());
    driver.on_screen().is_ok_and(|live| {
        live.tree().iter().any(|(_, node)| node.presence == Presence::OnScreen && node.element.is_control())
    })
}
