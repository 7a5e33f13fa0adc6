//! Tells when a program that has shown a window has finished starting.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use deskhand_backend::{Process, Window, WindowKind};
use deskhand_tree::Presence;

use crate::pipeline::{Attempt, Driver, Job};

/// A program counts as idle when it has worked for under a tenth of some time.
const IDLE_SHARE: u32 = 10;
const POLL: Duration = Duration::from_millis(40);
/// Dialogs such as a tip of the day follow the main window while the program is still at work.
const MAIN_WINDOW: Patience = Patience { idle: Duration::from_millis(120), longest: Duration::from_secs(3) };
/// A splash screen may wait for a timer, or for another process.
const SPLASH_SCREEN: Patience = Patience { idle: Duration::from_secs(4), longest: Duration::MAX };

struct Patience {
    idle: Duration,
    longest: Duration,
}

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
        let is_alone = !listed.iter().any(|it| it.pid == window.pid && it.id != window.id && it.is_top_level());
        let Some(window) = listed.iter().find(|it| it.id == window.id) else { break };
        let is_splash = may_be_splash(window) && is_alone && !has_controls(job, window, process);
        let patience = if is_splash { SPLASH_SCREEN } else { MAIN_WINDOW };
        let earlier = samples.iter().rfind(|(at, _)| at.elapsed() >= patience.idle);
        let is_idle = earlier.is_some_and(|(at, before)| busy.abs_diff(*before) < at.elapsed() / IDLE_SHARE);
        if is_idle || started.elapsed() >= patience.longest || job.progress.is_overdue() {
            break;
        }
        job.progress.log(if is_splash { "waiting past a splash screen" } else { "waiting for the program to be idle" });
        samples.push((Instant::now(), busy));
        job.progress.pause(POLL)?;
    }
    Ok(())
}

fn has_controls(job: &Job<'_>, window: &Window, process: &Process) -> bool {
    let driver = Driver::new(job, process, window.clone(), Vec::new());
    driver.on_screen().is_ok_and(|live| {
        live.tree().iter().any(|(_, node)| node.presence == Presence::OnScreen && node.element.is_control())
    })
}
