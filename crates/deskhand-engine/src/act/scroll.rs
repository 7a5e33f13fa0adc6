//! `scroll`, and the one step of scrolling that `reveal` repeats.

use deskhand_backend::{Capabilities, Direction, Operation};
use deskhand_base::{ErrorType, Rect};
use deskhand_protocol::verbs;
use deskhand_tree::selector::Locator;
use deskhand_tree::{NodeId, Patterns, Presence, Tree};

use crate::live::Trust;
use crate::live::application::TreeGuard;
use crate::pipeline::actionable::{examine_in_view, find_element};
use crate::pipeline::hit_test::aim_in_window;
use crate::pipeline::input::acquire_input;
use crate::pipeline::resolve::finder_for;
use crate::pipeline::scrolling::{Picture, await_move, scroll_state, surroundings, turn_wheel};
use crate::pipeline::{Abort, Actionability, Attempt, Driver, Job, Run, Turn};

impl Run for verbs::Scroll {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_optional_element(self.selector.as_deref(), |driver, locator| {
            scroll(driver, locator, self.direction, self.amount)
        })
    }
}

pub fn scroll(
    driver: &Driver<'_>,
    locator: Option<&Locator>,
    direction: Direction,
    notches: u32,
) -> Attempt<()> {
    let area = match locator {
        Some(locator) => {
            driver
                .until(|turn| {
                    examine_in_view(driver, &finder_for(driver, locator), Actionability::Reachable, turn)
                })?
                .0
        }
        None if driver.borrow().is_err_and(|abort| abort.is(ErrorType::AccessibilityOff)) => {
            let input = acquire_input(driver)?;
            let window = input.take_focus(None)?;
            return input.wheel(&aim_in_window(driver, window.client.center())?, direction, notches);
        }
        None => find_element(
            driver,
            &|live: &mut TreeGuard<'_>, _: Turn| main_scroller(live.tree()),
            Actionability::Reachable,
        )?,
    };
    // A page has no scroll bars in its tree.
    let top = if driver.job.has(Capabilities::EXACT_SCROLLING) {
        area.id
    } else {
        surroundings(driver.borrow()?.tree(), area.id)
    };
    let before = scroll_state(driver, top, Trust::Changes)?;
    let in_view = with_presence(driver, top, Presence::OnScreen)?;
    match driver.job.in_background() {
        true => driver.operate(&area, &Operation::Scroll(direction, notches))?,
        false => turn_wheel(driver, &area, direction, notches)?,
    }
    let has_moved = await_move(driver, top, &before)?;
    // A page says exactly what is scrolled away, which tells even where all in view is new.
    let has_left = driver.job.has(Capabilities::EXACT_SCROLLING)
        && with_presence(driver, top, Presence::ScrolledAway)?.iter().any(|id| in_view.contains(id));
    match has_moved && (has_left || has_shifted(&before, &scroll_state(driver, top, Trust::Changes)?)) {
        true => driver.job.confirmed(),
        false => driver.progress.warn("Nothing was seen to move: it may be at its end, or hold only text."),
    }
    Ok(())
}

fn with_presence(driver: &Driver<'_>, top: NodeId, presence: Presence) -> Attempt<Vec<NodeId>> {
    let live = driver.borrow()?;
    Ok(live.tree().subtree(top).filter(|(_, node)| node.presence == presence).map(|(id, _)| id).collect())
}

/// Whether it is scrolling that tells the two apart, and not a label that ticks: a bar or an element has moved,
/// or most of the rows are others.
fn has_shifted(before: &Picture, after: &Picture) -> bool {
    let top_left = |place: Option<Rect>| place.map(|place| (place.x, place.y));
    let changed = || after.iter().filter(|mark| !before.contains(mark));
    let has_moved = |(name, place): &(String, Option<Rect>)| {
        place.is_none()
            || before
                .iter()
                .any(|(old, from)| old == name && !name.is_empty() && top_left(*from) != top_left(*place))
    };
    changed().any(has_moved) || changed().count() * 3 > after.len().max(3)
}

/// The largest area that scrolls in the topmost window, or else that window.
fn main_scroller(tree: &Tree) -> Attempt<NodeId> {
    let top = tree
        .roots()
        .iter()
        .rev()
        .copied()
        .find(|root| tree.get(*root).is_some_and(|node| node.visible.is_some()));
    let top = top.ok_or_else(|| {
        Abort::NotYet(
            ErrorType::WindowNotFound
                .because("No window of the application is on screen.")
                .with_hint("Show it with `activate`."),
        )
    })?;
    let scrollers = tree.subtree(top).filter(|(_, node)| node.element.supports(Patterns::Scroll));
    Ok(scrollers.filter_map(|(id, node)| Some((node.visible?.area(), id))).max().map_or(top, |(_, id)| id))
}
