//! `arrange`: a window's place, size and state.

use std::time::{Duration, Instant};

use deskhand_backend::{Arrangement, Window};
use deskhand_base::text::counted;
use deskhand_base::{ErrorType, Rect};
use deskhand_protocol::{Effect, Route, parse, verbs};

use crate::pipeline::{
    Abort, Attempt, Driver, Job, Retry, Run, describe_window, fail, info_at, window_closed,
};

/// How long a window gets to follow one request.
const REQUEST_TIME: Duration = Duration::from_millis(700);
/// A window's frame or shadow changes with its state, which shifts it after the first request.
const REQUESTS: usize = 3;
/// An application may resize its window again in answer to a change.
const REST_TIME: Duration = Duration::from_millis(80);
/// A terminal's size is a whole number of characters, so it may fall short of half a monitor by one.
const CHARACTER_PIXELS: i32 = 40;
/// X11 has 16 bits for a coordinate.
const LARGEST: Rect = Rect::from_edges(-32_000, -32_000, 32_000, 32_000);

impl Run for verbs::Arrange {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let driver = &job.find_app(&[])?;
        let arranged = arrange(driver, self);
        job.report_window(
            current(driver).unwrap_or_else(|_| driver.main.clone()),
            &driver.application.process,
        );
        arranged
    }
}

fn arrange(driver: &Driver<'_>, verb: &verbs::Arrange) -> Attempt<()> {
    let job = driver.job;
    let monitors = job.backend.windows().monitors()?;
    let own = info_at(Some(driver.main.bounds), &monitors).monitor_index.unwrap_or(0);
    let index = verb.monitor.map_or(own, |index| index as usize);
    let Some(free) = monitors.get(index).map(|monitor| monitor.work_area) else {
        let hint = format!("Count from 0. This desktop has {}.", counted(monitors.len(), "monitor"));
        return fail(ErrorType::InvalidParameter, format!("There is no monitor {index}."), &hint);
    };
    let middle = free.center().x;
    let bounds = match verb.bounds.as_deref().map(parse::region).transpose()? {
        _ if verb.left => Some(Rect::from_edges(free.x, free.y, middle, free.bottom())),
        _ if verb.right => Some(Rect::from_edges(middle, free.y, free.right(), free.bottom())),
        Some(bounds)
            if !LARGEST.encloses(bounds)
                || monitors.iter().all(|it| it.bounds.intersection(bounds).is_none()) =>
        {
            let all: Vec<_> = monitors.iter().map(|monitor| monitor.bounds.to_string()).collect();
            let message = format!("The bounds {bounds} lie on no monitor, or are far too large.");
            return fail(
                ErrorType::InvalidParameter,
                message,
                &format!("The monitors are at {}.", all.join(", ")),
            );
        }
        bounds => bounds,
    };
    let is_restored = |window: &Window| !window.minimized && !window.maximized;
    let mut is_exact = true;
    if verb.minimize {
        change(driver, Arrangement::Minimize, "minimised", &|window| window.minimized)?;
    } else if verb.maximize {
        let is_there = |window: &Window| free.contains(window.bounds.center());
        if index != own || driver.main.minimized {
            change(driver, Arrangement::Restore, "restored", &is_restored)?;
        }
        if index != own {
            let small = Rect { width: free.width / 2, height: free.height / 2, ..free };
            change(driver, Arrangement::Bounds(small), "on that monitor", &is_there)?;
        }
        change(driver, Arrangement::Maximize, "maximised", &|window| window.maximized && !window.minimized)?;
    } else {
        change(driver, Arrangement::Restore, "restored", &is_restored)?;
    }
    if let Some(wanted) = bounds {
        let slack = if verb.bounds.is_some() { 0 } else { CHARACTER_PIXELS };
        let fits = |Window { bounds, .. }: &Window| {
            (bounds.x, bounds.y) == (wanted.x, wanted.y)
                && [wanted.width - bounds.width, wanted.height - bounds.height]
                    .iter()
                    .all(|short| (0..=slack).contains(short))
        };
        if current(driver)?.bounds != wanted {
            request(driver, Arrangement::Bounds(wanted), &format!("at {wanted}"), &fits)?;
        }
        is_exact = current(driver)?.bounds == wanted;
    }
    if !job.has_sent() {
        job.report(|outcome| outcome.route = Some(Route::None));
    }
    if !is_exact {
        job.progress
            .warn("The window takes only certain sizes, and is a little smaller than half the monitor.");
    }
    job.report(|outcome| {
        outcome.effect = Some(if is_exact { Effect::Confirmed } else { Effect::Unconfirmed })
    });
    Ok(())
}

/// While a window manager restores a window, that is for a moment neither minimised nor shown.
fn current(driver: &Driver<'_>) -> Attempt<Window> {
    driver.job.retry(None, &driver.progress.with_timeout(REQUEST_TIME), |_| {
        let own = driver.windows()?.into_iter().find(|window| window.id == driver.main.id);
        own.ok_or_else(|| Abort::NotYet(window_closed()))
    })
}

/// Sends nothing if the window is so already.
fn change(
    driver: &Driver<'_>,
    change: Arrangement,
    wanted: &str,
    holds: &dyn Fn(&Window) -> bool,
) -> Attempt<()> {
    if holds(&current(driver)?) { Ok(()) } else { request(driver, change, wanted, holds) }
}

/// Returns once the window has come to rest as `holds` wants it.
fn request(
    driver: &Driver<'_>,
    change: Arrangement,
    wanted: &str,
    holds: &dyn Fn(&Window) -> bool,
) -> Attempt<()> {
    let job = driver.job;
    let mut followed = Ok(());
    for number in 1..=REQUESTS {
        let before = current(driver)?;
        driver.before_effect(Some(&before))?;
        job.backend.windows().arrange(before.id, change, driver.progress)?;
        driver.sent(Route::System);
        // A window that has not changed at all may be slow, and gets the rest of the timeout.
        let is_slow = number == REQUESTS && before == driver.main;
        let progress =
            if is_slow { driver.at_least(REQUEST_TIME) } else { driver.progress.with_timeout(REQUEST_TIME) };
        let mut unchanged = (before, Instant::now());
        followed = job.retry(None, &progress, |retry| {
            let now = current(driver)?;
            if now != unchanged.0 {
                unchanged = (now.clone(), Instant::now());
            }
            if holds(&now) {
                let is_at_rest = unchanged.1.elapsed() >= REST_TIME || retry == Retry::Last;
                let moving = || Abort::NotYet(ErrorType::NotApplied.because("The window may still move."));
                return is_at_rest.then_some(()).ok_or_else(moving);
            }
            let state = if now.minimized {
                "minimised"
            } else if now.maximized {
                "maximised"
            } else {
                ""
            };
            let found = format!("{state} at {}", now.bounds).trim().to_owned();
            let error = ErrorType::NotApplied
                .because(format!("Asked to be {wanted}, {} is {found}.", describe_window(&now)));
            Err(Abort::NotYet(
                error
                    .with_mismatch(wanted, found)
                    .with_hint("The application or the window manager limits its size, place or state."),
            ))
        });
        if !followed.as_ref().is_err_and(|abort| abort.is(ErrorType::NotApplied)) {
            break;
        }
    }
    followed
}
