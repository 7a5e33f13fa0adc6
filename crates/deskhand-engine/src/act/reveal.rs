//! `reveal`, and scrolling an element into view before acting on it.

use std::time::Duration;

use deskhand_model::backend::{Direction, Operation};
use deskhand_model::selector::{Locator, Selector};
use deskhand_model::{Error, ErrorType, Node, NodeId, Patterns, Presence, Progress, Role, Tree};

use super::seek::{Bearing, scroller_of, scrollers_of, towards_element, towards_middle, towards_name};
use crate::Command;
use crate::live::{Scope, Trust};
use crate::look::containers_to_search;
use crate::pipeline::{Attempt, Driver, Halt, Need, Spot, Turn};

/// A list that loads more for ever is given up on after this long, or after the timeout if that is longer.
const SEARCH_TIME: Duration = Duration::from_secs(120);
/// An element that has not come into view by then was not scrolled to.
const ARRIVAL_TIME: Duration = Duration::from_millis(900);
/// However short the timeout, a scroll to a known place gets this long.
const SCROLL_TIME: Duration = Duration::from_secs(10);
const JUMPS: usize = 40;
const NESTED_SCROLLERS: usize = 6;
const NUDGES: usize = 3;
const FIRST_NOTCHES: u32 = 2;
const MOST_NOTCHES: f64 = 5_000.0;
/// Less than a page in the usual toolkits.
const BLIND_NOTCHES: f64 = 3.0;

impl Driver<'_> {
    pub fn reveal(&self, locator: &Locator) -> Attempt<()> {
        let finder = &self.finder(locator);
        if let Locator::Selector(selector) = locator {
            self.until(|turn| self.search(locator, selector, turn))?;
        }
        let waiting = self.progress.with_timeout(self.progress.remaining().max(ARRIVAL_TIME));
        let found = self.examine(finder, Need::Reachable, Turn::Poll)?;
        self.until_by(&waiting, |turn| self.examine_in_view(finder, Need::Reachable, turn))?;
        let is_in_view = |_: &_| {
            let live = self.look(Scope::OnScreen, Trust::Changes)?;
            Ok(live.tree().get(found.id).is_some_and(|node| node.visible.is_some()))
        };
        if found.visible.is_none() || self.has_sent() || !self.is_already(&found, is_in_view)? {
            self.until_by(&waiting, |turn| self.examine_in_view(finder, Need::Reachable, turn))?;
            self.report(|outcome| outcome.route = outcome.route.or(Some(crate::Route::Accessibility)));
            self.confirmed();
        }
        Ok(())
    }

    pub fn scroll_into_view(&self, spot: &Spot) -> Attempt<()> {
        self.progress.log("scrolling into view");
        let is_in_view =
            |tree: &Tree| tree.get(spot.id).is_none_or(|node| node.presence == Presence::OnScreen);
        let look = || -> Attempt<_> {
            let mut live = self.borrow()?;
            live.doubt(spot.id);
            self.refresh(&mut live, Scope::OnScreen, Trust::Changes)?;
            Ok(live)
        };
        if self.try_operation(spot, &Operation::ScrollIntoView)? {
            let arrived = self.until_by(&self.progress.with_timeout(ARRIVAL_TIME), |_| {
                match is_in_view(look()?.tree()) {
                    true => Ok(()),
                    false => Err(Halt::NotYet(exhausted(&spot.described))),
                }
            });
            if !arrived.as_ref().is_err_and(|halt| halt.is(ErrorType::ScrollExhausted)) {
                return arrived;
            }
        }
        // Each pass brings one more of the nested scrollers into view. One that is at its end is itself cut off by
        // the next.
        let mut at_their_end = Vec::new();
        for _ in 0..NESTED_SCROLLERS {
            let next = |tree: &Tree| scrollers_of(tree, spot.id).find(|id| !at_their_end.contains(id));
            let live = look()?;
            let area = next(live.tree()).and_then(|scroller| Spot::of(live.tree(), scroller));
            let Some(area) = area.filter(|_| !is_in_view(live.tree())) else { break };
            drop(live);
            let is_done = || -> Attempt<bool> {
                let live = look()?;
                Ok(is_in_view(live.tree()) || next(live.tree()) != Some(area.id))
            };
            let bearing = || -> Attempt<_> { Ok(towards_element(self.borrow()?.tree(), area.id, spot.id)) };
            let has_ended = self.jump(&area, &|| if is_done()? { Ok(None) } else { bearing() })?;
            // Blank space gives no bearing to an element that has no bounds.
            if !is_done()?
                && bearing()?.is_none()
                && !self.sweep(&area, &is_done, &self.searching(Duration::ZERO))?
            {
                break;
            }
            if has_ended {
                // A list, its viewport and its scroll pane scroll as one.
                let live = self.borrow()?;
                let shows_the_same =
                    |id: &NodeId| live.tree().get(*id).is_some_and(|node| node.visible == area.visible);
                at_their_end.extend(scrollers_of(live.tree(), spot.id).filter(shows_the_same));
            }
        }
        if is_in_view(look()?.tree()) { Ok(()) } else { Err(Halt::NotYet(exhausted(&spot.described))) }
    }

    /// Scrolls on where less than half of a row or a tile shows, and tells whether it did. That edge is often blank,
    /// and GTK 4.18 places it some pixels from where it is.
    pub fn show_middle(&self, spot: &Spot) -> Attempt<bool> {
        // A drag needs both its ends in view, a scroll has its own amount, and a rule says itself whether to scroll.
        let must_stay = matches!(self.request.command, Command::Drag { .. } | Command::Scroll { .. })
            || self.session.borrow().vet.is_some();
        if must_stay || !spot.element.role.is_item() || self.on_page() || self.in_background() {
            return Ok(false);
        }
        let mut has_scrolled = false;
        for _ in 0..NUDGES {
            let live = self.borrow()?;
            let area = scroller_of(live.tree(), spot.id).and_then(|scroller| Spot::of(live.tree(), scroller));
            let Some((direction, area)) =
                area.and_then(|area| Some((towards_middle(live.tree(), area.id, spot.id)?, area)))
            else {
                break;
            };
            drop(live);
            self.progress.log("scrolling its middle into view");
            if !self.scroll_step(&area, direction, 1)? {
                break;
            }
            has_scrolled = true;
        }
        Ok(has_scrolled)
    }

    /// Scrolls each list until the selector matches something.
    fn search(&self, locator: &Locator, selector: &Selector, turn: Turn) -> Attempt<()> {
        let is_found = || -> Attempt<bool> {
            let mut live = self.look(Scope::OnScreen, Trust::Changes)?;
            Ok(!self.matches(&mut live, locator, Turn::Prompted)?.all.is_empty())
        };
        if is_found()? {
            return Ok(());
        }
        let name = selector.last_name();
        if self.ask_containers(&mut self.borrow()?, name, turn)? && is_found()? {
            return Ok(());
        }
        if self.scroll_to_page(locator, selector)? && is_found()? {
            return Ok(());
        }
        let areas = lists(self.borrow()?.tree());
        if areas.is_empty() {
            return Err(self.not_found(&mut self.borrow()?, selector, turn));
        }
        if self.scroll_until(&areas, name, &is_found)? {
            return Ok(());
        }
        Err(exhausted(&selector.to_string()).into())
    }

    /// GTK 4's lists give no row on request, so a selector for one that is out of view scrolls to it.
    pub fn scroll_to_row(&self, locator: &Locator) -> Attempt<()> {
        let Locator::Selector(selector) = locator else { return Ok(()) };
        // A wait is for a row that is yet to come, most likely where the list is now.
        let is_wait = matches!(self.request.command, Command::Wait(_));
        let may_scroll = !is_wait && !self.request.dry_run && self.session.borrow().vet.is_none();
        if !may_scroll || !selector.last_role().is_some_and(Role::is_item) {
            return Ok(());
        }
        let is_found = || -> Attempt<bool> {
            let mut live = self.look(Scope::OnScreen, Trust::Changes)?;
            Ok(!self.matches(&mut live, locator, Turn::Prompted)?.all.is_empty())
        };
        let scrolled = is_found().and_then(|is_there| {
            let live = self.borrow()?;
            let mut lists = if is_there { Vec::new() } else { containers_to_search(live.tree(), locator) };
            lists.retain(|list| !live.tree().spare_rows(*list).is_empty());
            let lists: Vec<_> = lists.into_iter().filter_map(|list| Spot::of(live.tree(), list)).collect();
            drop(live);
            for list in &lists {
                self.examine_in_view(&self.the(list.id), Need::Reachable, Turn::Prompted)?;
            }
            self.scroll_until(&lists, selector.last_name(), &is_found)
        });
        match scrolled {
            // The verb's own wait words the failure.
            Err(Halt::Failed(error)) if !error.is(ErrorType::Timeout) => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Scrolls each area in turn for an item of this name, and tells whether it `is_found`.
    pub(super) fn scroll_until(
        &self,
        areas: &[Spot],
        name: Option<&str>,
        is_found: &dyn Fn() -> Attempt<bool>,
    ) -> Attempt<bool> {
        let searching = self.searching(Duration::ZERO);
        for area in areas {
            let bearing = || match is_found()? {
                true => Ok(None),
                false => Ok(name.and_then(|name| towards_name(self.borrow().ok()?.tree(), area.id, name))),
            };
            let was_guided = self.jump(area, &bearing)?;
            if is_found()? || (!was_guided && self.sweep(area, is_found, &searching)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The rest of the timeout, and no less than `least`. Only `reveal` may outlast that by far.
    fn searching(&self, least: Duration) -> Progress {
        let least = if matches!(self.request.command, Command::Reveal { .. }) { SEARCH_TIME } else { least };
        self.progress.with_timeout(self.progress.remaining().max(least))
    }

    /// Scrolls by the bearing until there is none, measuring what a notch is worth as it goes. It tells whether
    /// the bearing led to the end of the list, so that what is sought cannot be in it.
    fn jump(&self, area: &Spot, bearing: &dyn Fn() -> Attempt<Option<Bearing>>) -> Attempt<bool> {
        let mut last: Option<(Bearing, u32)> = None;
        let mut per_notch: Option<f64> = None;
        let searching = self.searching(SCROLL_TIME);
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
            if !self.scroll_step(area, now.direction, notches)? {
                return Ok(true);
            }
            last = Some((now, notches));
        }
        Ok(false)
    }

    /// Page by page to the bottom, and then to the top. Each step overlaps the last, so no row is missed.
    fn sweep(
        &self,
        area: &Spot,
        is_found: &dyn Fn() -> Attempt<bool>,
        searching: &Progress,
    ) -> Attempt<bool> {
        let names = || -> Attempt<Vec<String>> {
            let live = self.borrow()?;
            let shown =
                live.tree().subtree(area.id).skip(1).filter(|(_, node)| node.presence == Presence::OnScreen);
            Ok(shown.map(|(_, node)| node.element.name.clone()).filter(|name| !name.is_empty()).collect())
        };
        for direction in [Direction::Down, Direction::Up] {
            let mut notches = 1;
            loop {
                if searching.is_overdue() {
                    let message = "The list was still scrolling when time ran out.";
                    return Err(ErrorType::Timeout
                        .because(message)
                        .with_hint("Give a longer timeout.")
                        .into());
                }
                let before = names()?;
                if !self.scroll_step(area, direction, notches)? {
                    break;
                }
                if is_found()? {
                    return Ok(true);
                }
                let after = names()?;
                let new_share = after.iter().filter(|name| !before.contains(name)).count() as f64
                    / after.len().max(1) as f64;
                // Blank space does not show how far a step went.
                let most = if after.is_empty() { BLIND_NOTCHES } else { 50.0 };
                notches = (f64::from(notches) * (0.8 / new_share).min(3.0)).clamp(1.0, most) as u32;
            }
        }
        Ok(false)
    }
}

/// What may hold more than it lists, the fullest first: lists and grids, and else whatever scrolls.
fn lists(tree: &Tree) -> Vec<Spot> {
    const TRIED: usize = 3;
    let shown = tree.iter().filter(|(_, node)| node.visible.is_some());
    let rank = |(id, node): (NodeId, &Node)| {
        let rows = tree.children(id).filter(|(_, child)| child.presence == Presence::OnScreen).count();
        let is_list = node.element.role.holds_items()
            || (node.element.role == Role::Group && rows >= 6 && tree.is_in_document(id));
        (is_list || node.element.supports(Patterns::Scroll))
            .then_some((std::cmp::Reverse((is_list, rows)), id))
    };
    let mut ranked: Vec<_> = shown.filter_map(rank).collect();
    ranked.sort_unstable();
    ranked.into_iter().take(TRIED).filter_map(|(_, id)| Spot::of(tree, id)).collect()
}

fn exhausted(sought: &str) -> Error {
    ErrorType::ScrollExhausted
        .because(format!("Scrolling came to its end without showing {sought}."))
        .with_hint("Check the name, and that no filter or collapsed group hides it.")
}
