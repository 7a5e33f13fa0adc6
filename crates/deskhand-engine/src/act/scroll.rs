//! `scroll`.

use deskhand_backend::{Capabilities, Operation};
use deskhand_base::{ErrorType, Rect};
use deskhand_protocol::verbs;
use deskhand_tree::selector::Locator;
use deskhand_tree::{NodeId, Patterns, Presence, Tree};

use super::aim::{Aim, is_area, point_at};
use super::focus::focus_window;
use super::pointer::modifiers;
use crate::live::Trust;
use crate::pipeline::{
    Actionability, Attempt, Driver, HitTarget, InputGuard, Job, Run, ScrollState, await_move, find_element,
    find_in_view, finder_for, hit_in_window, not_yet, scroll_state, surroundings, wheel_point,
};

impl Run for verbs::Scroll {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_optional_element(self.selector.as_deref(), |driver, locator| scroll(driver, locator, self))
    }
}

fn scroll(driver: &Driver<'_>, locator: Option<&Locator>, verb: &verbs::Scroll) -> Attempt<()> {
    let (direction, notches, keys) = (verb.direction, verb.amount, modifiers(verb.with.as_deref())?);
    let wheel = |(input, hit): (InputGuard<'_>, HitTarget)| {
        input.with_modifiers(&keys, &hit, || input.wheel(&hit, direction, notches))
    };
    let area = match locator {
        // What a wheel does at a given place, or with keys held, is the application's to say. It may zoom.
        Some(locator) if verb.at.is_some() || is_area(driver, locator)? => {
            return wheel(point_at(
                driver,
                Aim::new(locator, verb.at.as_deref())?,
                Actionability::Reachable,
            )?);
        }
        Some(locator) => find_in_view(driver, &finder_for(driver, locator), Actionability::Reachable)?,
        None if driver.lock().is_err_and(|abort| abort.is(ErrorType::AccessibilityOff)) => {
            let (input, window) = focus_window(driver)?;
            return wheel((input, hit_in_window(driver, window.client.center())?));
        }
        None => find_element(driver, &|live, _| main_scroller(live.tree()), Actionability::Reachable)?,
    };
    if !keys.is_empty() {
        return wheel(wheel_point(driver, &area)?);
    }
    // A backend with exact scrolling lists no scroll bars, and knows what is scrolled away.
    let is_exact = driver.job.has(Capabilities::EXACT_SCROLLING);
    let top = if is_exact { area.id } else { surroundings(driver.lock()?.tree(), area.id) };
    let before = scroll_state(driver, top, Trust::Changes)?;
    let in_view = with_presence(driver, top, Presence::OnScreen)?;
    let offset_before = offset_around(driver, area.id)?;
    match driver.job.in_background() {
        true => driver.operate(&area, &Operation::Scroll(direction, notches))?,
        false => wheel(wheel_point(driver, &area)?)?,
    }
    let has_moved = await_move(driver, top, &before)?;
    // An element that has left the view proves the scroll, even if everything in view is new.
    let has_left = with_presence(driver, top, Presence::ScrolledAway)?.iter().any(|id| in_view.contains(id));
    let has_new_offset = offset_before.is_some()
        && offset_around(driver, area.id)?.is_some_and(|now| Some(now) != offset_before);
    match has_new_offset
        || has_moved && (has_left || has_shifted(&before, &scroll_state(driver, top, Trust::Changes)?))
    {
        true => driver.job.confirmed(),
        false => driver.progress.warn("Nothing was seen to move: it may be at its end, or hold only text."),
    }
    Ok(())
}

/// How far the nearest virtual list around an element is scrolled, if it says so. It may recycle its rows in place.
fn offset_around(driver: &Driver<'_>, id: NodeId) -> Attempt<Option<f64>> {
    let live = driver.lock()?;
    let lists = live.tree().virtual_containers(None);
    let list = live.tree().lineage(id).find(|(above, _)| lists.contains(above));
    Ok(list
        .and_then(|(list, _)| live.source().scroll_position(list, driver.progress).ok())
        .map(|it| it.offset))
}

fn with_presence(driver: &Driver<'_>, top: NodeId, presence: Presence) -> Attempt<Vec<NodeId>> {
    let live = driver.lock()?;
    Ok(live.tree().subtree(top).filter(|(_, node)| node.presence == presence).map(|(id, _)| id).collect())
}

/// Whether the difference comes from scrolling and not from a changing label: a bar or an element has moved, or many
/// rows were replaced.
fn has_shifted(before: &ScrollState, after: &ScrollState) -> bool {
    let top_left = |place: Option<Rect>| place.map(|place| (place.x, place.y));
    let changed = || after.iter().filter(|mark| !before.contains(mark));
    let has_moved = |(name, place): &(String, Option<Rect>)| {
        let was_elsewhere = |(old, from): &(String, _)| old == name && top_left(*from) != top_left(*place);
        place.is_none() || (!name.is_empty() && before.iter().any(was_elsewhere))
    };
    changed().any(has_moved) || changed().count() * 3 > after.len().max(3)
}

/// The largest area that scrolls in the topmost window, or else that window.
fn main_scroller(tree: &Tree) -> Attempt<NodeId> {
    let is_visible = |root: &NodeId| tree.get(*root).is_some_and(|node| node.visible.is_some());
    let Some(top) = tree.roots().iter().copied().rfind(is_visible) else {
        let message = "No window of the application is on screen.";
        return Err(not_yet(ErrorType::WindowNotFound, message, "Show it with `activate`."));
    };
    let scrollers = tree.subtree(top).filter(|(_, node)| node.element.supports(Patterns::Scroll));
    Ok(scrollers.filter_map(|(id, node)| Some((node.visible?.area(), id))).max().map_or(top, |(_, id)| id))
}
