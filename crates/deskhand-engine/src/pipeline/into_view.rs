//! Scrolls an element into view before a verb uses it.

use std::time::Duration;

use deskhand_backend::{Capabilities, Direction, Operation, Progress};
use deskhand_base::{Error, ErrorType, Role};
use deskhand_protocol::{Command, Offset};
use deskhand_tree::selector::Locator;
use deskhand_tree::{NodeId, Presence, Tree};
use rustc_hash::FxHashSet;

use super::{
    Abort, Actionability, Attempt, Driver, Estimate, Resolved, Retry, containers_to_search, examine_in_view,
    fail, finder_of_id, has_match, if_supported, scroll_step, scrollers_of, towards_element, towards_middle,
    towards_name, towards_whole,
};
use crate::live::{Scope, Trust};

/// The least time that `reveal` searches for. An endless list needs a limit.
const SEARCH_TIME: Duration = Duration::from_secs(120);
/// How long an element may take to come into view after a request to scroll to it.
pub const ARRIVAL_TIME: Duration = Duration::from_millis(900);
/// However short the timeout, a scroll to a known place gets this long.
const SCROLL_TIME: Duration = Duration::from_secs(10);
const JUMPS: usize = 40;
const NESTED_SCROLLERS: usize = 6;
const NUDGES: usize = 3;
const FIRST_NOTCHES: u32 = 2;
const MOST_NOTCHES: f64 = 5_000.0;
/// The step over blank space, which is less than a page in the usual toolkits.
const BLANK_NOTCHES: f64 = 3.0;

pub fn scroll_into_view(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<()> {
    driver.progress.log("scrolling into view");
    driver.scrolled_to.set(Some(resolved.id));
    let is_in_view =
        |tree: &Tree| tree.get(resolved.id).is_none_or(|node| node.presence == Presence::OnScreen);
    let look = || -> Attempt<_> {
        let mut live = driver.lock()?;
        live.mark_stale(resolved.id);
        driver.refresh(&mut live, Scope::OnScreen, Trust::Changes)?;
        Ok(live)
    };
    if driver.try_operation(resolved, &Operation::ScrollIntoView)?
        && driver
            .holds_within(ARRIVAL_TIME, exhausted(&resolved.described), |_| Ok(is_in_view(look()?.tree())))?
    {
        return Ok(());
    }
    // Each pass handles one nested scroller. If a scroller is at its end, the next one out must be clipping it.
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
        let estimate = || -> Attempt<_> { Ok(towards_element(driver.lock()?.tree(), area.id, resolved.id)) };
        let has_ended = jump(driver, &area, &|| if is_done()? { Ok(None) } else { estimate() })?;
        // Over blank space there is no estimate for an element that has no bounds.
        if !is_done()?
            && estimate()?.is_none()
            && !sweep(driver, &area, &is_done, &searching(driver, Duration::ZERO))?
        {
            break;
        }
        if has_ended {
            // A list, its viewport and its scroll pane scroll as one.
            let live = driver.lock()?;
            let shows_the_same =
                |id: &NodeId| live.tree().get(*id).is_some_and(|node| node.visible == area.visible);
            at_their_end.extend(scrollers_of(live.tree(), resolved.id).filter(shows_the_same));
        }
    }
    if is_in_view(look()?.tree()) { Ok(()) } else { Err(Abort::NotYet(exhausted(&resolved.described))) }
}

/// Scrolls further if less than half of a row or tile is visible, and returns whether it scrolled. The visible edge is
/// often blank, and GTK 4.18 misplaces it by some pixels.
pub fn show_middle(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<bool> {
    // A drag needs both its ends in view, a scroll has its own amount, and a rule says itself whether to scroll.
    let is_exempt = matches!(driver.job.request.command, Command::Drag(_) | Command::Scroll(_));
    if is_exempt
        || driver.job.has_effect_check()
        || !resolved.element.role.is_item()
        || driver.job.has(Capabilities::EXACT_SCROLLING)
        || driver.job.in_background()
    {
        return Ok(false);
    }
    nudge(driver, resolved, towards_middle)
}

/// Scrolls further if the element's place at `offset` is clipped, and returns whether it scrolled.
pub fn show_place(driver: &Driver<'_>, resolved: &Resolved, offset: Option<Offset>) -> Attempt<bool> {
    let (Some(offset), Some(bounds), Some(visible)) = (offset, resolved.element.bounds, resolved.visible)
    else {
        return Ok(false);
    };
    let point = offset.point_in(bounds);
    let is_clipped = bounds.contains(point) && !visible.contains(point);
    Ok(is_clipped && driver.job.may_scroll() && nudge(driver, resolved, towards_whole)?)
}

fn nudge(
    driver: &Driver<'_>,
    resolved: &Resolved,
    towards: fn(&Tree, NodeId, NodeId) -> Option<Direction>,
) -> Attempt<bool> {
    let mut has_scrolled = false;
    for _ in 0..NUDGES {
        let live = driver.lock()?;
        let scroller = scrollers_of(live.tree(), resolved.id).next();
        let Some(area) = scroller.and_then(|id| Resolved::of(live.tree(), id)) else { break };
        let Some(direction) = towards(live.tree(), area.id, resolved.id) else { break };
        drop(live);
        driver.progress.log("scrolling more of it into view");
        if !scroll_step(driver, &area, direction, 1)? {
            break;
        }
        has_scrolled = true;
    }
    Ok(has_scrolled)
}

/// Scrolls to a row that a selector names. GTK 4's lists cannot return a row that is out of view.
pub fn scroll_to_row(driver: &Driver<'_>, locator: &Locator) -> Attempt<()> {
    let Locator::Selector(selector) = locator else { return Ok(()) };
    // A wait is for a row that is yet to come, most likely where the list is now.
    let is_wait = matches!(driver.job.request.command, Command::Wait(_));
    let is_in_row = selector.last_role().is_some_and(Role::is_item) || selector.names_a_row();
    if is_wait || !driver.job.may_scroll() || !is_in_row {
        return Ok(());
    }
    let is_found = || has_match(driver, locator);
    let scrolled = is_found().and_then(|is_there| {
        let live = driver.lock()?;
        let mut lists = if is_there { Vec::new() } else { containers_to_search(live.tree(), locator) };
        // On a page, the rows' parent lies a few elements inside its grid.
        let depth = if driver.job.backend.pages().is_some() { usize::MAX } else { 1 };
        let holds_items =
            |list: NodeId| live.tree().lineage(list).take(depth).any(|(_, it)| it.element.role.holds_items());
        lists.retain(|list| live.source().finds_items_by_scrolling() && holds_items(*list));
        let lists: Vec<_> = lists.into_iter().filter_map(|list| Resolved::of(live.tree(), list)).collect();
        drop(live);
        for list in &lists {
            examine_in_view(driver, &finder_of_id(list.id), Actionability::Reachable, Retry::OnChange)?;
        }
        scroll_until(driver, &lists, selector.row_words(), &is_found)
    });
    match scrolled {
        // If the row was not found, the verb's own wait reports that.
        Err(Abort::Failed(error)) if !error.is(ErrorType::Timeout) => Err(error.into()),
        _ => Ok(()),
    }
}

/// Scrolls each area in turn to look for an item of this name, and returns whether it was found.
pub fn scroll_until(
    driver: &Driver<'_>,
    areas: &[Resolved],
    name: Option<&str>,
    is_found: &dyn Fn() -> Attempt<bool>,
) -> Attempt<bool> {
    let searching = searching(driver, Duration::ZERO);
    // A list whose names lead to the item is searched first, so that the others stay where they are.
    let (live, mut areas) = (driver.lock()?, Vec::from_iter(areas));
    areas.sort_by_key(|area| name.and_then(|name| towards_name(live.tree(), area.id, name)).is_none());
    drop(live);
    for area in areas {
        let estimate = || match is_found()? {
            true => Ok(None),
            false => Ok(name.and_then(|name| towards_name(driver.lock().ok()?.tree(), area.id, name))),
        };
        let was_guided = jump(driver, area, &estimate)?;
        if is_found()? || (!was_guided && sweep(driver, area, is_found, &searching)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The time for a search: the rest of the timeout, but at least `least`, or `SEARCH_TIME` for `reveal`.
fn searching(driver: &Driver<'_>, least: Duration) -> Progress {
    driver.at_least(if matches!(driver.job.request.command, Command::Reveal(_)) {
        SEARCH_TIME
    } else {
        least
    })
}

/// Scrolls by the estimate until there is none, and calibrates the distance per notch on the way. Returns whether it
/// reached the end of the list, in which case the item is not there.
fn jump(
    driver: &Driver<'_>,
    area: &Resolved,
    estimate: &dyn Fn() -> Attempt<Option<Estimate>>,
) -> Attempt<bool> {
    let mut last: Option<(Estimate, u32)> = None;
    let mut per_notch: Option<f64> = None;
    let searching = searching(driver, SCROLL_TIME);
    for _ in 0..JUMPS {
        let Some(now) = estimate()?.filter(|_| !searching.is_overdue()) else { break };
        if let Some((before, notches)) = last {
            let covered = (before.signed() - now.signed()).abs() / f64::from(notches);
            // A step that overshot may have hit an end, so it underestimates a notch. A step that fell short shows that
            // the last measure was too large.
            let earlier = per_notch.unwrap_or(0.0);
            let least = if before.direction == now.direction { earlier / 8.0 } else { earlier };
            per_notch = Some(covered.max(least))
                .filter(|measured| *measured > 0.0 && before.is_vertical() == now.is_vertical());
        }
        let notches = per_notch.map_or(FIRST_NOTCHES, |per_notch| {
            (now.distance / per_notch).round().clamp(1.0, MOST_NOTCHES) as u32
        });
        if scroll_step(driver, area, now.direction, notches)? {
            last = Some((now, notches));
            continue;
        }
        // After a long jump a browser may still be busy with it, or report only now how far it went.
        let turns = |other: Estimate| other.direction != now.direction;
        if !last.take().is_some_and(|(before, _)| turns(before)) && !estimate()?.is_some_and(turns) {
            return Ok(true);
        }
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
    // Names that stay, such as the headers' or one that every row has, would make a step seem shorter than it was.
    let names = || -> Attempt<FxHashSet<String>> {
        let live = driver.lock()?;
        let tree = live.tree();
        let is_header = |id| tree.lineage(id).take(2).any(|(_, node)| node.element.role == Role::HeaderItem);
        let shown = tree
            .subtree(area.id)
            .skip(1)
            .filter(|(id, node)| node.presence == Presence::OnScreen && !is_header(*id));
        Ok(shown.map(|(_, node)| node.element.name.clone()).filter(|name| !name.is_empty()).collect())
    };
    for direction in [Direction::Down, Direction::Up] {
        let mut notches = 1;
        loop {
            if searching.is_overdue() {
                return fail(
                    ErrorType::Timeout,
                    "The list was still scrolling when time ran out.",
                    "Give a longer timeout.",
                );
            }
            let before = names()?;
            if is_at_end(driver, area, direction)? || !scroll_step(driver, area, direction, notches)? {
                break;
            }
            if is_found()? {
                return Ok(true);
            }
            let after = names()?;
            let new_share = after.difference(&before).count() as f64 / after.len().max(1) as f64;
            // Blank space does not show how far a step went.
            let most = if after.is_empty() { BLANK_NOTCHES } else { 50.0 };
            notches = (f64::from(notches) * (0.8 / new_share).min(3.0)).clamp(1.0, most) as u32;
        }
    }
    Ok(false)
}

/// WPF says so at once. Elsewhere the end shows only when a step moves nothing.
fn is_at_end(driver: &Driver<'_>, area: &Resolved, direction: Direction) -> Attempt<bool> {
    if area.element.framework != "WPF" {
        return Ok(false);
    }
    let position = if_supported(driver.source()?.scroll_position(area.id, driver.progress))?;
    Ok(position
        .is_some_and(|at| if direction == Direction::Up { at.offset <= 0.0 } else { at.offset >= at.end }))
}

pub fn exhausted(sought: &str) -> Error {
    ErrorType::ScrollExhausted
        .because(format!("Scrolling came to its end without showing {sought}."))
        .with_hint("Check the name, and that no filter or collapsed group hides it.")
}
