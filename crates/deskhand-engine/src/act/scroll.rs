//! `scroll`, and the one step of scrolling that `reveal` repeats.

use std::time::Duration;

use deskhand_model::backend::{Direction, Operation};
use deskhand_model::selector::Locator;
use deskhand_model::{ErrorType, NodeId, Patterns, Presence, Rect, Role, Tree};

use crate::application::Loan;
use crate::live::{Scope, Trust};
use crate::pipeline::{Attempt, Driver, Halt, Need, Spot, Turn, points_in};

/// What has not moved by then is at its end. Browsers tell of a scroll up to half a second late.
const MOVE_TIME: Duration = Duration::from_millis(900);
/// Smooth scrolling has ended when nothing has moved for this long.
const REST_TIME: Duration = Duration::from_millis(40);

/// What a container shows, and where.
type Picture = Vec<(String, Option<Rect>)>;

impl Driver<'_> {
    pub fn scroll(&self, locator: Option<&Locator>, direction: Direction, notches: u32) -> Attempt<()> {
        let area = match locator {
            Some(locator) => {
                self.until(|turn| self.examine_in_view(&self.finder(locator), Need::Reachable, turn))?.0
            }
            None if self.borrow().is_err_and(|halt| halt.is(ErrorType::AccessibilityOff)) => {
                let hands = self.hands()?;
                let window = hands.take_focus(None)?;
                return hands.wheel(&self.aim_in_window(window.client.center())?, direction, notches);
            }
            None => self.find(&|live: &mut Loan<'_>, _: Turn| main_scroller(live.tree()), Need::Reachable)?,
        };
        // A page has no scroll bars in its tree.
        let top = if self.on_page() { area.id } else { surroundings(self.borrow()?.tree(), area.id) };
        let before = self.picture(top, Trust::Changes)?;
        let in_view = self.with_presence(top, Presence::OnScreen)?;
        match self.in_background() {
            true => self.operate(&area, &Operation::Scroll(direction, notches))?,
            false => self.turn_wheel(&area, direction, notches)?,
        }
        let has_moved = self.await_move(top, &before)?;
        // A page says exactly what is scrolled away, which tells even where all in view is new.
        let has_left = self.on_page()
            && self.with_presence(top, Presence::ScrolledAway)?.iter().any(|id| in_view.contains(id));
        match has_moved && (has_left || has_shifted(&before, &self.picture(top, Trust::Changes)?)) {
            true => self.confirmed(),
            false => self.progress.warn("Nothing was seen to move: it may be at its end, or hold only text."),
        }
        Ok(())
    }

    fn with_presence(&self, top: NodeId, presence: Presence) -> Attempt<Vec<NodeId>> {
        let live = self.borrow()?;
        Ok(live.tree().subtree(top).filter(|(_, node)| node.presence == presence).map(|(id, _)| id).collect())
    }

    /// Tells whether anything moved.
    pub(super) fn scroll_step(&self, area: &Spot, direction: Direction, notches: u32) -> Attempt<bool> {
        let before = self.picture(area.id, Trust::Changes)?;
        // Asking disturbs nothing, where a wheel changes a slider that comes under the pointer.
        if self.try_operation(area, &Operation::Scroll(direction, notches))?
            && self.await_move(area.id, &before)?
        {
            return Ok(true);
        }
        if self.in_background() && self.has_sent() {
            return Ok(false);
        }
        self.turn_wheel(area, direction, notches)?;
        self.await_move(area.id, &before)
    }

    fn turn_wheel(&self, area: &Spot, direction: Direction, notches: u32) -> Attempt<()> {
        let (hands, aim) = self.until(|_| {
            let live = self.look(Scope::OnScreen, Trust::Changes)?;
            let visible = live.tree().get(area.id).and_then(|node| node.visible);
            let visible = visible
                .ok_or_else(|| area.not_yet(ErrorType::ElementCovered, "is not visible", "Show it first."))?;
            let point = points_in(visible)
                .find(|point| !takes_wheel(live.tree(), area.id, *point))
                .unwrap_or(visible.center());
            drop(live);
            let hands = self.hands()?;
            let aim = hands.aim_wheel(area, point)?;
            Ok((hands, aim))
        })?;
        hands.wheel(&aim, direction, notches)
    }

    fn await_move(&self, top: NodeId, before: &Picture) -> Attempt<bool> {
        let moved = self.until_by(&self.progress.with_timeout(MOVE_TIME), |turn| {
            let now = self.picture(top, turn.trust().max(Trust::OffScreen))?;
            if now == *before {
                Err(Halt::NotYet(ErrorType::ScrollExhausted.because("Nothing has moved.")))
            } else {
                Ok(now)
            }
        });
        let mut last = match moved {
            Err(halt) if halt.is(ErrorType::ScrollExhausted) => return Ok(false),
            other => other?,
        };
        let resting = self.progress.with_timeout(MOVE_TIME);
        let area = self.borrow()?.tree().get(top).and_then(|node| node.visible).unwrap_or_default();
        while !resting.is_overdue() {
            self.progress.pause(REST_TIME)?;
            let now = self.picture(top, Trust::Changes)?;
            if now == last
                && (self.application.inbox.unpainted_for(area) >= REST_TIME
                    || resting.remaining() < MOVE_TIME / 2)
            {
                break;
            }
            last = now;
        }
        Ok(true)
    }

    fn picture(&self, top: NodeId, trust: Trust) -> Attempt<Picture> {
        let live = self.look(Scope::OnScreen, trust)?;
        let shown = live.tree().subtree(top).filter(|(_, node)| {
            node.presence == Presence::OnScreen && node.element.role != Role::ProgressBar
        });
        let mark = |(_, node): (NodeId, &deskhand_model::Node)| match node.element.range {
            Some(range) => (range.current.to_string(), None),
            None => (node.element.name.clone(), node.element.bounds),
        };
        Ok(shown.map(mark).collect())
    }
}

/// The nearest scroller around an element, with the scroll bars beside it.
fn surroundings(tree: &Tree, id: NodeId) -> NodeId {
    let scroller = tree.lineage(id).find(|(_, node)| node.element.supports(Patterns::Scroll));
    scroller.map_or_else(|| tree.root_of(id), |(scroller, node)| node.parent.unwrap_or(scroller))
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

/// Whether a control at that point, or another scroller, would take the wheel for itself.
fn takes_wheel(tree: &Tree, area: NodeId, point: deskhand_model::Point) -> bool {
    tree.subtree(area).skip(1).any(|(_, node)| {
        matches!(node.element.role, Role::Slider | Role::Spinner | Role::ComboBox | Role::TabItem)
            && node.visible.is_some_and(|visible| visible.contains(point))
    })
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
        Halt::NotYet(
            ErrorType::WindowNotFound
                .because("No window of the application is on screen.")
                .with_hint("Show it with `activate`."),
        )
    })?;
    let scrollers = tree.subtree(top).filter(|(_, node)| node.element.supports(Patterns::Scroll));
    Ok(scrollers.filter_map(|(id, node)| Some((node.visible?.area(), id))).max().map_or(top, |(_, id)| id))
}
