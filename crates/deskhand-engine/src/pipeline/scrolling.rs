//! One step of scrolling, and the wait for its effect.

use std::time::Duration;

use deskhand_backend::{Direction, Operation};
use deskhand_base::{ErrorType, Point, Rect, Role};
use deskhand_protocol::Command;
use deskhand_tree::{Node, NodeId, Patterns, Presence, Tree};

use super::{Attempt, Driver, HitTarget, InputGuard, Resolved, Retry, acquire_input, points_in};
use crate::live::{Scope, Trust};

/// A container that has not moved by then is at its end. Browsers report a scroll up to half a second late.
const MOVE_TIME: Duration = Duration::from_millis(900);
/// Smooth scrolling has ended when nothing has moved for this long.
const REST_TIME: Duration = Duration::from_millis(40);

/// GTK 4's bounds leave out a control's border and padding, which take the wheel too.
const BORDER: i32 = 3;
const PADDING: i32 = 13;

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
    let takes_requests = driver.try_operation(area, &Operation::Scroll(direction, notches))?;
    if takes_requests && await_move(driver, area.id, &before)? {
        return Ok(true);
    }
    if driver.job.in_background() && driver.job.has_sent() {
        return Ok(false);
    }
    if !takes_requests && wheel_may_stray(driver.lock()?.tree(), area) {
        return wheel_by_notches(driver, area, direction, notches);
    }
    wheel_point(driver, area).and_then(|(input, hit)| input.wheel(&hit, direction, notches))?;
    await_move(driver, area.id, &before)
}

/// Qt gives each notch to what is under the pointer by then, and a list at its end passes it to the area around.
fn wheel_may_stray(tree: &Tree, area: &Resolved) -> bool {
    let outermost = tree.lineage(area.id).filter(|(_, node)| node.element.supports(Patterns::Scroll)).last();
    let top = outermost.map_or(area.id, |(top, _)| top);
    area.element.framework == "Qt" && tree.subtree(top).any(|(_, node)| is_turned_by_wheel(node))
}

/// Aims each notch anew, and stops once the area itself has been moved.
fn wheel_by_notches(
    driver: &Driver<'_>,
    area: &Resolved,
    direction: Direction,
    notches: u32,
) -> Attempt<bool> {
    let place = || -> Attempt<_> { Ok(driver.on_screen()?.tree().element(area.id).and_then(|it| it.bounds)) };
    let start = place()?;
    for done in 0..notches {
        let before = scroll_state(driver, area.id, Trust::Changes)?;
        wheel_point(driver, area).and_then(|(input, hit)| input.wheel(&hit, direction, 1))?;
        if !await_move(driver, area.id, &before)? || place()? != start {
            return Ok(done > 0);
        }
    }
    Ok(true)
}

/// A point at which a wheel scrolls the area.
pub fn wheel_point<'a>(driver: &'a Driver<'_>, area: &Resolved) -> Attempt<(InputGuard<'a>, HitTarget)> {
    driver.until(|_| {
        let live = driver.on_screen()?;
        let visible = live.tree().get(area.id).and_then(|node| node.visible);
        let visible = visible.ok_or_else(|| area.covered("is not visible", "Show it first."))?;
        // `scroll` turns the wheel where a person would, and so may mean a list inside.
        let is_exact = !matches!(driver.job.request.command, Command::Scroll(_));
        let find = |margin: i32, avoids_lists: bool| {
            points_in(visible).chain(down_the_middle(visible)).find(|&point| {
                let is_near = |rect: Rect| distance(rect, point) <= margin;
                !(takes_wheel(live.tree(), area.id, &is_near)
                    || (avoids_lists && is_on_inner_scroller(live.tree(), area.id, &is_near)))
            })
        };
        let free = find(PADDING, is_exact).or_else(|| find(BORDER, is_exact)).or_else(|| find(BORDER, false));
        drop(live);
        let input = acquire_input(driver)?;
        let hit = input.wheel_target(area, free.unwrap_or(visible.center()))?;
        Ok((input, hit))
    })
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

/// In pixels along the farther axis, and 0 inside.
fn distance(rect: Rect, Point { x, y }: Point) -> i32 {
    let beyond = |place: i32, start: i32, end: i32| {
        start.saturating_sub(place).max(place.saturating_sub(end).saturating_add(1))
    };
    beyond(x, rect.x, rect.right()).max(beyond(y, rect.y, rect.bottom())).max(0)
}

fn down_the_middle(area: Rect) -> impl Iterator<Item = Point> {
    (area.y..area.bottom()).step_by(4).skip(1).map(move |y| Point::new(area.center().x, y))
}

/// A scroller of nearly the area's height is a part of it, such as its viewport.
fn is_on_inner_scroller(tree: &Tree, area: NodeId, is_near: &dyn Fn(Rect) -> bool) -> bool {
    let whole = tree.get(area).filter(|node| node.element.role != Role::Window).and_then(|node| node.visible);
    let scrollers = tree.subtree(area).filter(|(_, node)| node.element.supports(Patterns::Scroll));
    let is_short = |inner: Rect| whole.is_some_and(|whole| inner.height < whole.height / 4 * 3);
    scrollers.filter_map(|(_, node)| node.visible).any(|inner| is_near(inner) && is_short(inner))
}

/// Whether a control near the point would take the wheel for itself.
fn takes_wheel(tree: &Tree, area: NodeId, is_near: &dyn Fn(Rect) -> bool) -> bool {
    tree.subtree(area).skip(1).any(|(_, node)| is_turned_by_wheel(node) && node.visible.is_some_and(is_near))
}

fn is_turned_by_wheel(node: &Node) -> bool {
    matches!(node.element.role, Role::Slider | Role::Spinner | Role::ComboBox | Role::TabItem)
}
