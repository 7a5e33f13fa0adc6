//! One step of scrolling, and the wait for its effect.

use std::time::Duration;

use deskhand_backend::{Direction, Operation};
use deskhand_base::{ErrorType, Point, Rect, Role};
use deskhand_tree::{Node, NodeId, Patterns, Presence, Tree};

use super::{Attempt, Driver, Resolved, Retry, acquire_input, points_in};
use crate::live::{Scope, Trust};

/// A container that has not moved by then is at its end. Browsers report a scroll up to half a second late.
const MOVE_TIME: Duration = Duration::from_millis(900);
/// Smooth scrolling has ended when nothing has moved for this long.
const REST_TIME: Duration = Duration::from_millis(40);

/// What a container shows, and where.
pub type ScrollState = Vec<(String, Option<Rect>)>;

/// Scrolls, and returns whether anything moved.
pub fn scroll_step(
    driver: &Driver<'_>,
    area: &Resolved,
    direction: Direction,
    notches: u32,
) -> Attempt<bool> {
    let before = scroll_state(driver, area.id, Trust::Changes)?;
    // Try the accessibility action first, because a wheel changes any slider that comes under the pointer.
    if driver.try_operation(area, &Operation::Scroll(direction, notches))?
        && await_move(driver, area.id, &before)?
    {
        return Ok(true);
    }
    if driver.job.in_background() && driver.job.has_sent() {
        return Ok(false);
    }
    turn_wheel(driver, area, direction, notches)?;
    await_move(driver, area.id, &before)
}

pub fn turn_wheel(driver: &Driver<'_>, area: &Resolved, direction: Direction, notches: u32) -> Attempt<()> {
    let (input, hit) = driver.until(|_| {
        let live = driver.on_screen()?;
        let visible = live.tree().get(area.id).and_then(|node| node.visible);
        let visible = visible.ok_or_else(|| area.covered("is not visible", "Show it first."))?;
        let free = points_in(visible).find(|point| !takes_wheel(live.tree(), area.id, *point));
        drop(live);
        let input = acquire_input(driver)?;
        let hit = input.wheel_target(area, free.unwrap_or(visible.center()))?;
        Ok((input, hit))
    })?;
    input.wheel(&hit, direction, notches)
}

pub fn await_move(driver: &Driver<'_>, top: NodeId, before: &ScrollState) -> Attempt<bool> {
    let mut last = ScrollState::new();
    let has_moved = |retry: Retry| {
        last = scroll_state(driver, top, retry.trust().max(Trust::OffScreen))?;
        Ok(last != *before)
    };
    if !driver.holds_within(MOVE_TIME, ErrorType::ScrollExhausted.because("Nothing has moved."), has_moved)? {
        return Ok(false);
    }
    let resting = driver.progress.with_timeout(MOVE_TIME);
    let area = driver.lock()?.tree().get(top).and_then(|node| node.visible).unwrap_or_default();
    while !resting.is_overdue() {
        driver.progress.pause(REST_TIME)?;
        let now = scroll_state(driver, top, Trust::Changes)?;
        if now == last
            && (driver.application.inbox.unpainted_for(area) >= REST_TIME
                || resting.remaining() < MOVE_TIME / 2)
        {
            break;
        }
        last = now;
    }
    Ok(true)
}

pub fn scroll_state(driver: &Driver<'_>, top: NodeId, trust: Trust) -> Attempt<ScrollState> {
    let live = driver.look(Scope::OnScreen, trust)?;
    let nodes = live.tree().subtree(top).map(|(_, node)| node);
    let shown = nodes.filter(|it| it.presence == Presence::OnScreen && it.element.role != Role::ProgressBar);
    let mark = |node: &Node| match node.element.range {
        Some(range) => (range.current.to_string(), None),
        None => (node.element.name.clone(), node.element.bounds),
    };
    Ok(shown.map(mark).collect())
}

/// The nearest scroller around an element, with the scroll bars beside it.
pub fn surroundings(tree: &Tree, id: NodeId) -> NodeId {
    let scroller = tree.lineage(id).find(|(_, node)| node.element.supports(Patterns::Scroll));
    scroller.map_or_else(|| tree.root_of(id), |(scroller, node)| node.parent.unwrap_or(scroller))
}

/// Whether a control at that point, or another scroller, would take the wheel for itself.
fn takes_wheel(tree: &Tree, area: NodeId, point: Point) -> bool {
    tree.subtree(area).skip(1).any(|(_, node)| {
        matches!(node.element.role, Role::Slider | Role::Spinner | Role::ComboBox | Role::TabItem)
            && node.visible.is_some_and(|visible| visible.contains(point))
    })
}
