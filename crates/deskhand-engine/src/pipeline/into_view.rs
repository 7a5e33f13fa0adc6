//! Scrolls an element into view before a verb uses it.

use std::time::Duration;

use deskhand_backend::{Capabilities, Direction, Operation, Progress};
use deskhand_base::{Error, ErrorType, Role};
use deskhand_protocol::Command;
use deskhand_tree::selector::Locator;
use deskhand_tree::{NodeId, Presence, Tree};

use super::actionable::examine_in_view;
use super::bearing::{Bearing, scroller_of, scrollers_of, towards_element, towards_middle, towards_name};
use super::resolve::{containers_to_search, find_matches, finder_of_id};
use super::scrolling::scroll_step;
use super::{Abort, Actionability, Attempt, Driver, Resolved, Turn};
use crate::live::{Scope, Trust};

/// A list that loads more for ever is given up on after this long, or after the timeout if that is longer.
const SEARCH_TIME: Duration = Duration::from_secs(120);
/// An element that has not come into view by then was not scrolled to.
pub const ARRIVAL_TIME: Duration = Duration::from_millis(900);
/// However short the timeout, a scroll to a known place gets this long.
const SCROLL_TIME: Duration = Duration::from_secs(10);
const JUMPS: usize = 40;
const NESTED_SCROLLERS: usize = 6;
const NUDGES: usize = 3;
const FIRST_NOTCHES: u32 = 2;
const MOST_NOTCHES: f64 = 5_000.0;
/// Less than a page in the usual toolkits.
const BLIND_NOTCHES: f64 = 3.0;

pub fn scroll_into_view(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<()> {
    driver.progress.log("scrolling into view");
    let is_in_view =
        |tree: &Tree| tree.get(resolved.id).is_none_or(|node| node.presence == Presence::OnScreen);
    let look = || -> Attempt<_> {
        let mut live = driver.borrow()?;
        live.doubt(resolved.id);
        driver.refresh(&mut live, Scope::OnScreen, Trust::Changes)?;
        Ok(live)
    };
    if driver.try_operation(resolved, &Operation::ScrollIntoView)? {
        let arrived = driver.until_by(&driver.progress.with_timeout(ARRIVAL_TIME), |_| {
            match is_in_view(look()?.tree()) {
                true => Ok(()),
                false => Err(Abort::NotYet(exhausted(&resolved.described))),
            }
        });
        if !arrived.as_ref().is_err_and(|abort| abort.is(ErrorType::ScrollExhausted)) {
            return arrived;
        }
    }
    // Each pass brings one more of the nested scrollers into view. One that is at its end is itself cut off by
    // the next.
    let mut at_their_end = Vec::new();
    for _ in 0..NESTED_SCROLLERS {
        let next = |tree: &Tree| scrollers_of(tree, resolved.id).find(|id| !at_their_end.contains(id));
        let live = look()?;
        let area = next(live.tree()).and_then(|scroller| Resolved::of(live.tree(), scroller));
        let Some(area) = area.filter(|_| !is_in_view(live.tree())) else { break };
        drop(live);
        let is_done = || -> Attempt<bool> {
            let live = look()?;
            Ok(is_in_view(live.tree()) || next(live.tree()) != Some(area.id))
        };
        let bearing = || -> Attempt<_> { Ok(towards_element(driver.borrow()?.tree(), area.id, resolved.id)) };
        let has_ended = jump(driver, &area, &|| if is_done()? { Ok(None) } else { bearing() })?;
        // Blank space gives no bearing to an element that has no bounds.
        if !is_done()?
            && bearing()?.is_none()
            && !sweep(driver, &area, &is_done, &searching(driver, Duration::ZERO))?
        {
            break;
        }
        if has_ended {
            // A list, its viewport and its scroll pane scroll as one.
            let live = driver.borrow()?;
            let shows_the_same =
                |id: &NodeId| live.tree().get(*id).is_some_and(|node| node.visible == area.visible);
            at_their_end.extend(scrollers_of(live.tree(), resolved.id).filter(shows_the_same));
        }
    }
    if is_in_view(look()?.tree()) { Ok(()) } else { Err(Abort::NotYet(exhausted(&resolved.described))) }
}

/// Scrolls on where less than half of a row or a tile shows, and tells whether it did. That edge is often blank,
/// and GTK 4.18 places it some pixels from where it is.
pub fn show_middle(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<bool> {
    // A drag needs both its ends in view, a scroll has its own amount, and a rule says itself whether to scroll.
    let must_stay = matches!(driver.job.request.command, Command::Drag(_) | Command::Scroll(_))
        || driver.job.session.borrow().effect_check.is_some();
    if must_stay
        || !resolved.element.role.is_item()
        || driver.job.has(Capabilities::EXACT_SCROLLING)
        || driver.job.in_background()
    {
        return Ok(false);
    }
    let mut has_scrolled = false;
    for _ in 0..NUDGES {
        let live = driver.borrow()?;
        let area =
            scroller_of(live.tree(), resolved.id).and_then(|scroller| Resolved::of(live.tree(), scroller));
        let Some((direction, area)) =
            area.and_then(|area| Some((towards_middle(live.tree(), area.id, resolved.id)?, area)))
        else {
            break;
        };
        drop(live);
        driver.progress.log("scrolling its middle into view");
        if !scroll_step(driver, &area, direction, 1)? {
            break;
        }
        has_scrolled = true;
    }
    Ok(has_scrolled)
}

/// GTK 4's lists give no row on request, so a selector for one that is out of view scrolls to it.
pub fn scroll_to_row(driver: &Driver<'_>, locator: &Locator) -> Attempt<()> {
    let Locator::Selector(selector) = locator else { return Ok(()) };
    // A wait is for a row that is yet to come, most likely where the list is now.
    let is_wait = matches!(driver.job.request.command, Command::Wait(_));
    let may_scroll =
        !is_wait && !driver.job.request.dry_run && driver.job.session.borrow().effect_check.is_none();
    if !may_scroll || !selector.last_role().is_some_and(Role::is_item) {
        return Ok(());
    }
    let is_found = || -> Attempt<bool> {
        let mut live = driver.look(Scope::OnScreen, Trust::Changes)?;
        Ok(!find_matches(driver, &mut live, locator, Turn::Prompted)?.all.is_empty())
    };
    let scrolled = is_found().and_then(|is_there| {
        let live = driver.borrow()?;
        let mut lists = if is_there { Vec::new() } else { containers_to_search(live.tree(), locator) };
        lists.retain(|list| !live.tree().spare_rows(*list).is_empty());
        let lists: Vec<_> = lists.into_iter().filter_map(|list| Resolved::of(live.tree(), list)).collect();
        drop(live);
        for list in &lists {
            examine_in_view(driver, &finder_of_id(list.id), Actionability::Reachable, Turn::Prompted)?;
        }
        scroll_until(driver, &lists, selector.last_name(), &is_found)
    });
    match scrolled {
        // The verb's own wait words the failure.
        Err(Abort::Failed(error)) if !error.is(ErrorType::Timeout) => Err(error.into()),
        _ => Ok(()),
    }
}

/// Scrolls each area in turn for an item of this name, and tells whether it `is_found`.
pub fn scroll_until(
    driver: &Driver<'_>,
    areas: &[Resolved],
    name: Option<&str>,
    is_found: &dyn Fn() -> Attempt<bool>,
) -> Attempt<bool> {
    let searching = searching(driver, Duration::ZERO);
    for area in areas {
        let bearing = || match is_found()? {
            true => Ok(None),
            false => Ok(name.and_then(|name| towards_name(driver.borrow().ok()?.tree(), area.id, name))),
        };
        let was_guided = jump(driver, area, &bearing)?;
        if is_found()? || (!was_guided && sweep(driver, area, is_found, &searching)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The rest of the timeout, and no less than `least`. Only `reveal` may outlast that by far.
fn searching(driver: &Driver<'_>, least: Duration) -> Progress {
    let least = if matches!(driver.job.request.command, Command::Reveal(_)) { SEARCH_TIME } else { least };
    driver.progress.with_timeout(driver.progress.remaining().max(least))
}

/// Scrolls by the bearing until there is none, measuring what a notch is worth as it goes. It tells whether
/// the bearing led to the end of the list, so that what is sought cannot be in it.
fn jump(
    driver: &Driver<'_>,
    area: &Resolved,
    bearing: &dyn Fn() -> Attempt<Option<Bearing>>,
) -> Attempt<bool> {
    let mut last: Option<(Bearing, u32)> = None;
    let mut per_notch: Option<f64> = None;
    let searching = searching(driver, SCROLL_TIME);
    for _ in 0..JUMPS {
        let Some(now) = bearing()?.filter(|_| !searching.is_overdue()) else { break };
        if let Some((before, notches)) = last {
            let covered = (before.signed() - now.signed()).abs() / f64::from(notches);
            // A step that went too far may have run into an end, and says too little. One that fell short shows
            // that the earlier measure was too long.
            let earlier = per_notch.unwrap_or(0.0);
            let least = if before.direction == now.direction { earlier / 8.0 } else { earlier };
            per_notch = Some(covered.max(least))
                .filter(|measured| *measured > 0.0 && before.is_vertical() == now.is_vertical());
        }
        let notches = per_notch.map_or(FIRST_NOTCHES, |per_notch| {
            (now.distance / per_notch).round().clamp(1.0, MOST_NOTCHES) as u32
        });
        if !scroll_step(driver, area, now.direction, notches)? {
            return Ok(true);
        }
        last = Some((now, notches));
    }
    Ok(false)
}

/// Page by page to the bottom, and then to the top. Each step overlaps the last, so no row is missed.
fn sweep(
    driver: &Driver<'_>,
    area: &Resolved,
    is_found: &dyn Fn() -> Attempt<bool>,
    searching: &Progress,
) -> Attempt<bool> {
    let names = || -> Attempt<Vec<String>> {
        let live = driver.borrow()?;
        let shown =
            live.tree().subtree(area.id).skip(1).filter(|(_, node)| node.presence == Presence::OnScreen);
        Ok(shown.map(|(_, node)| node.element.name.clone()).filter(|name| !name.is_empty()).collect())
    };
    for direction in [Direction::Down, Direction::Up] {
        let mut notches = 1;
        loop {
            if searching.is_overdue() {
                let message = "The list was still scrolling when time ran out.";
                return Err(ErrorType::Timeout.because(message).with_hint("Give a longer timeout.").into());
            }
            let before = names()?;
            if !scroll_step(driver, area, direction, notches)? {
                break;
            }
            if is_found()? {
                return Ok(true);
            }
            let after = names()?;
            let new_share =
                after.iter().filter(|name| !before.contains(name)).count() as f64 / after.len().max(1) as f64;
            // Blank space does not show how far a step went.
            let most = if after.is_empty() { BLIND_NOTCHES } else { 50.0 };
            notches = (f64::from(notches) * (0.8 / new_share).min(3.0)).clamp(1.0, most) as u32;
        }
    }
    Ok(false)
}

pub fn exhausted(sought: &str) -> Error {
    ErrorType::ScrollExhausted
        .because(format!("Scrolling came to its end without showing {sought}."))
        .with_hint("Check the name, and that no filter or collapsed group hides it.")
}
