//! What it takes to claim an effect: `confirmed` after acting, and "already so" without acting.

use std::time::{Duration, Instant};

use deskhand_backend::{Capabilities, Progress};
use deskhand_base::{Error, ErrorType, Role};
use deskhand_os::lock;
use deskhand_protocol::{Effect, Route};
use deskhand_tree::{Element, NodeId, States};

use super::describe::update_info;
use super::settle::settle;
use super::{Abort, Attempt, Driver, Resolved};
use crate::live::{Scope, Trust};

/// However little of the timeout is left, an effect gets this long to show.
const EFFECT_TIME: Duration = Duration::from_secs(2);
/// How long after input a control may still show the state from before it. LibreOffice updates its toolbars from two
/// timers of 300 ms, one after the other, and announces nothing until then.
const LAG: Duration = Duration::from_secs(1);
/// An application that announced a change this recently may have another timer running.
const QUIET: Duration = Duration::from_millis(500);
/// One that shows a clock is never quiet.
const LONGEST_LAG: Duration = Duration::from_secs(3);

/// How an element compares with what the old state and the command imply.
pub(crate) enum Verdict {
    Exact,
    /// It fits, and does not prove the effect. With the warning to give, if any.
    Plausible(Option<String>),
    Wrong(Error),
}

/// Waits until `holds` for what the application says about the element. `mismatch` words the failure.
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

/// Waits until the element is not wrong, and is still not once the screen has settled: an application may take
/// a change and then undo it. An element that is gone has nothing to read back, which is no failure.
pub fn read_back(
    driver: &Driver<'_>,
    resolved: &Resolved,
    judge: impl Fn(&Element) -> Attempt<Verdict>,
) -> Attempt<()> {
    let progress = driver.progress.with_timeout(driver.progress.remaining().max(EFFECT_TIME));
    let number = lock(&driver.application.refs).number_of(resolved.id);
    let look = || {
        let judged = read_again(driver, resolved.id, number)
            .and_then(|now| now.map(|now| judge(&now).map(|verdict| (verdict, now))).transpose());
        match judged {
            Err(abort) if abort.is(ErrorType::WindowNotFound) || abort.is(ErrorType::ElementStale) => {
                Ok(None)
            }
            other => other,
        }
    };
    driver.job.report(|outcome| outcome.effect = Some(Effect::Unconfirmed));
    driver.until_by(&progress, |_| {
        let Some((mut verdict, mut now)) = look()? else {
            driver.progress.log("the element is gone, so nothing can be read back");
            return Ok(());
        };
        if !matches!(verdict, Verdict::Wrong(_)) && settle(driver) {
            // Under another name, it is a row that has been given other content.
            if let Some(later) = look()?.filter(|(_, later)| !later.role.is_item() || later.name == now.name)
            {
                (verdict, now) = later;
            }
        }
        match verdict {
            Verdict::Exact => driver.job.confirmed(),
            Verdict::Plausible(warning) => {
                warning.into_iter().for_each(|warning| driver.progress.warn(warning))
            }
            Verdict::Wrong(error) => {
                driver.job.report(|outcome| outcome.changes = None);
                return Err(Abort::NotYet(error));
            }
        }
        driver.job.report(|outcome| outcome.element.iter_mut().for_each(|info| update_info(info, &now)));
        Ok(())
    })
}

/// The element, or the one that the toolkit has rebuilt it as.
fn read_again(driver: &Driver<'_>, id: NodeId, number: Option<u64>) -> Attempt<Option<Element>> {
    if let Some(now) = driver.read_now(id)? {
        return Ok(Some(now));
    }
    let mut live = driver.look(Scope::OnScreen, Trust::Changes)?;
    let twin = number.and_then(|number| lock(&driver.application.refs).resolve(number, live.tree()));
    Ok(twin.map(|twin| live.read_now(twin, driver.progress)).transpose()?.flatten())
}

/// Whether nothing need be sent, because `holds` for the element until the application has caught up with all
/// earlier input. If so, that is the result.
pub fn is_already(
    driver: &Driver<'_>,
    resolved: &Resolved,
    holds: impl Fn(&Element) -> Attempt<bool>,
) -> Attempt<bool> {
    let is_so = holds(&resolved.element)? && holds_until_caught_up(driver, resolved, holds)?;
    if is_so {
        driver.progress.log("already so: nothing sent");
        driver
            .job
            .report(|outcome| (outcome.route, outcome.effect) = (Some(Route::None), Some(Effect::Confirmed)));
    }
    Ok(is_so)
}

/// Whether the element's state may be about to change from earlier input. A toolbar shows a state that is kept
/// elsewhere. Any other control is in doubt after an action on it, or one that has shown no effect yet.
pub fn may_lag(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<bool> {
    let is_in_toolbar = is_in_toolbar(driver, resolved)?;
    let own = driver.job.outcome.borrow().element.as_ref().map(|element| element.reference.clone());
    let history = lock(&driver.application.history);
    Ok(is_in_toolbar
        || history.unconfirmed.as_ref().is_some_and(|last| !last.changed_the_screen || last.reference == own))
}

/// Whether a toolbar's control changes while the application catches up with deskhand's last input, so that a
/// check of it saw the state from before.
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
    Ok(driver.borrow()?.tree().ancestors(resolved.id).any(|(_, node)| node.element.role == Role::ToolBar))
}

/// It returns as soon as `holds` fails.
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
