//! The evidence needed to report `confirmed` after acting, or "already so" without acting.

use std::time::{Duration, Instant};

use deskhand_backend::{Capabilities, Progress};
use deskhand_base::{Error, ErrorType, Role};
use deskhand_os::lock;
use deskhand_protocol::{Effect, Route};
use deskhand_tree::{Element, NodeId, States};

use super::{Abort, Attempt, Driver, Resolved, catch, settle, update_info};

/// However little of the timeout is left, an effect gets this long to show.
const EFFECT_TIME: Duration = Duration::from_secs(2);
/// How long after input a control may still show the state from before it. LibreOffice updates its toolbars from two
/// timers of 300 ms, one after the other, and announces nothing until then.
const LAG: Duration = Duration::from_secs(1);
/// An application that announced a change this recently may have another timer running.
const QUIET: Duration = Duration::from_millis(500);
/// An application that shows a clock is never quiet, so the wait is capped.
const LONGEST_LAG: Duration = Duration::from_secs(3);

/// How an element compares with what the old state and the command imply.
pub(crate) enum Verdict {
    Exact,
    /// The state is consistent with the effect, but does not prove it. Holds an optional warning.
    Plausible(Option<String>),
    Wrong(Error),
}

/// Waits until the element, read from the application, satisfies `holds`. `mismatch` builds the error.
pub fn confirm(
    driver: &Driver<'_>,
    resolved: &Resolved,
    holds: impl Fn(&Element) -> Attempt<bool>,
    mismatch: impl Fn(&Element) -> Error,
) -> Attempt<()> {
    read_back(driver, resolved, |now| {
        Ok(if holds(now)? { Verdict::Exact } else { Verdict::Wrong(mismatch(now)) })
    })
}

/// Waits until `judge` accepts the element, and again after the screen settles, because an application may undo a
/// change. An element that is gone cannot be read back, which is not a failure.
pub fn read_back(
    driver: &Driver<'_>,
    resolved: &Resolved,
    judge: impl Fn(&Element) -> Attempt<Verdict>,
) -> Attempt<()> {
    let progress = driver.at_least(EFFECT_TIME);
    let number = lock(&driver.application.refs).number_of(resolved.id);
    let look = || -> Attempt<_> {
        let result = read_again(driver, resolved.id, number)
            .and_then(|now| now.map(|now| judge(&now).map(|verdict| (verdict, now))).transpose());
        Ok(catch(ErrorType::ElementStale, catch(ErrorType::WindowNotFound, result))?.flatten().flatten())
    };
    driver.job.report(|outcome| outcome.effect = Some(Effect::Unconfirmed));
    driver.until_by(&progress, |_| {
        let Some((mut verdict, mut now)) = look()? else {
            driver.progress.log("the element is gone, so nothing can be read back");
            return Ok(());
        };
        if !matches!(verdict, Verdict::Wrong(_)) && settle(driver) {
            // A row whose name has changed was recycled for other content.
            if let Some(later) = look()?.filter(|(_, later)| !later.role.is_item() || later.name == now.name)
            {
                (verdict, now) = later;
            }
        }
        match verdict {
            Verdict::Exact => driver.job.confirmed(),
            Verdict::Plausible(warning) => warning.into_iter().for_each(|it| driver.progress.warn(it)),
            Verdict::Wrong(error) => {
                driver.job.report(|outcome| outcome.changes = None);
                return Err(Abort::NotYet(error));
            }
        }
        driver.job.report(|outcome| outcome.element.iter_mut().for_each(|info| update_info(info, &now)));
        Ok(())
    })
}

/// Reads the element, or its replacement if the toolkit has rebuilt it.
fn read_again(driver: &Driver<'_>, id: NodeId, number: Option<u64>) -> Attempt<Option<Element>> {
    if let Some(now) = driver.read_now(id)? {
        return Ok(Some(now));
    }
    let mut live = driver.on_screen()?;
    let rebuilt = number.and_then(|number| lock(&driver.application.refs).resolve(number, live.tree()));
    Ok(rebuilt.map(|rebuilt| live.read_now(rebuilt, driver.progress)).transpose()?.flatten())
}

/// Whether the element satisfies `holds` until the application has caught up with earlier input. If so, reports success
/// with nothing sent.
pub fn is_already(
    driver: &Driver<'_>,
    resolved: &Resolved,
    holds: impl Fn(&Element) -> Attempt<bool>,
) -> Attempt<bool> {
    let is_so = holds(&resolved.element)? && holds_until_caught_up(driver, resolved, holds)?;
    if is_so {
        driver.progress.log("already so: nothing sent");
        let (route, effect) = (Some(Route::None), Some(Effect::Confirmed));
        driver.job.report(|outcome| (outcome.route, outcome.effect) = (route, effect));
    }
    Ok(is_so)
}

/// Whether earlier input may still change the element. A toolbar mirrors state that is kept elsewhere, so it always
/// may. Other controls may after an unconfirmed action on them, or one that has not changed the screen.
pub fn may_lag(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<bool> {
    let is_in_toolbar = is_in_toolbar(driver, resolved)?;
    let own = driver.job.outcome.borrow().element.as_ref().map(|element| element.reference.clone());
    let history = lock(&driver.application.history);
    Ok(is_in_toolbar
        || history.unconfirmed.as_ref().is_some_and(|last| !last.changed_the_screen || last.reference == own))
}

/// Whether a toolbar control changes while the application catches up, so that a check of it saw a stale state.
pub fn toolbar_was_behind(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<bool> {
    let is_recent = lock(&driver.application.history).last_input.is_some_and(|at| at.elapsed() < LONGEST_LAG);
    let shown = |element: &Element| (element.states - States::FOCUSED, element.value.clone());
    let is_same = |now: &Element| Ok(shown(now) == shown(&resolved.element));
    Ok(is_recent
        && !driver.job.has(Capabilities::TIMELY_STATES)
        && is_in_toolbar(driver, resolved)?
        && !holds_until_caught_up(driver, resolved, is_same)?)
}

fn is_in_toolbar(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<bool> {
    Ok(driver.lock()?.tree().ancestors(resolved.id).any(|(_, node)| node.element.role == Role::ToolBar))
}

/// Whether `holds` stays true until the application has caught up with earlier input.
pub fn holds_until_caught_up(
    driver: &Driver<'_>,
    resolved: &Resolved,
    holds: impl Fn(&Element) -> Attempt<bool>,
) -> Attempt<bool> {
    // Before the first command, another process may have sent input.
    let last_input = *lock(&driver.application.history).last_input.get_or_insert_with(Instant::now);
    let inbox = &driver.application.inbox;
    let left = || {
        let quiet = inbox.last_event().map_or(last_input, |event| event + QUIET);
        quiet.clamp(last_input + LAG, last_input + LONGEST_LAG).saturating_duration_since(Instant::now())
    };
    loop {
        let (seen, was_due) = (inbox.count(), left().is_zero());
        if !driver.read_now(resolved.id)?.map_or(Ok(false), |now| holds(&now))? {
            return Ok(false);
        }
        if was_due && left().is_zero() {
            return Ok(true);
        }
        driver.progress.log("waiting for the application to catch up with earlier input");
        driver.progress.pause(left().min(Progress::CHECK_INTERVAL))?;
        inbox.wait(seen, left(), driver.progress)?;
    }
}
