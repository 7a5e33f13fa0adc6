//! After acting: reads the effect back, waits for the screen to settle, and says what changed.

use std::time::{Duration, Instant};

use deskhand_model::backend::Window;
use deskhand_model::diff::View;
use deskhand_model::text::quote;
use deskhand_model::{Element, Error, ErrorType, NodeId, Tree};

use super::{Attempt, Driver, Halt, Spot};
use crate::live::{Scope, Trust};
use crate::{Event, lock};

/// The screen has settled when it has shown the same for this long.
const QUIET: Duration = Duration::from_millis(30);
/// An application that has done nothing at all for this long will do nothing.
const SILENT: Duration = Duration::from_millis(120);
/// Browsers hold their updates back for 150 ms, and an animation never ends.
const LONGEST: Duration = Duration::from_millis(280);
/// However little of the timeout is left, an effect gets this long to show.
const EFFECT_TIME: Duration = Duration::from_secs(2);
const CHANGE_LINES: usize = 40;
const KEPT_EVENTS: usize = 500;

impl Driver<'_> {
    /// Runs an action, and reports what changed on screen, also when it fails after sending something.
    pub fn acting(&self, action: impl FnOnce() -> Attempt<()>) -> Attempt<()> {
        let before = match self.look(Scope::OnScreen, Trust::Changes) {
            Ok(live) => Some(self.journal(live.tree())),
            Err(halt) if halt.is(ErrorType::AccessibilityOff) => None,
            Err(halt) => return Err(halt),
        };
        let acted = action();
        let may_look = !acted
            .as_ref()
            .is_err_and(|halt| halt.is(ErrorType::AppUnresponsive) || halt.is(ErrorType::Stopped));
        if let Some(before) = before.filter(|_| self.has_sent() && may_look) {
            let changes = self.settle(&before).unwrap_or_else(|halt| self.changes_without_tree(&halt));
            self.report(|outcome| outcome.changes = Some(changes));
        }
        acted
    }

    /// Waits until `holds` for what the application says about the element. `mismatch` words the failure.
    /// An element that is gone has nothing to read back, which is no failure.
    pub fn confirm(
        &self,
        spot: &Spot,
        holds: impl Fn(&Element) -> Attempt<bool>,
        mismatch: impl Fn(&Element) -> Error,
    ) -> Attempt<()> {
        let progress = self.progress.with_timeout(self.progress.remaining().max(EFFECT_TIME));
        let number = lock(&self.application.refs).number_of(spot.id);
        self.until_by(&progress, |_| match self.read_back(spot.id, number) {
            Ok(Some(now)) if holds(&now)? => {
                self.confirmed();
                self.report(|outcome| outcome.element.iter_mut().for_each(|info| info.update(&now)));
                Ok(())
            }
            Ok(Some(now)) => Err(Halt::NotYet(mismatch(&now))),
            Err(halt) if !halt.is(ErrorType::WindowNotFound) => Err(halt),
            _ => {
                self.progress.log("the element is gone, so nothing can be read back");
                Ok(())
            }
        })
    }

    /// The element, or the one that the toolkit has rebuilt it as.
    fn read_back(&self, id: NodeId, number: Option<u64>) -> Attempt<Option<Element>> {
        if let Some(now) = self.read_now(id)? {
            return Ok(Some(now));
        }
        let mut live = self.look(Scope::OnScreen, Trust::Changes)?;
        let twin = number.and_then(|number| lock(&self.application.refs).resolve(number, live.tree()));
        Ok(twin.map(|twin| live.read_now(twin, &self.progress)).transpose()?.flatten())
    }

    fn settle(&self, before: &View) -> Attempt<Vec<String>> {
        let inbox = &self.application.inbox;
        if let Some(pages) = self.backend.pages() {
            // A page knows when it has come to rest.
            pages.settle(&self.progress)?;
            let live = self.look(Scope::OnScreen, Trust::Changes)?;
            let view = self.journal(live.tree());
            let changes = self.with_refs(live.tree(), |refs| view.changes_since(before, refs, CHANGE_LINES));
            lock(&self.application.history).shown = Some(view);
            return Ok(changes);
        }
        let (started, first_count) = (Instant::now(), inbox.count());
        let (mut last, mut same_since) = (Vec::new(), Instant::now());
        loop {
            let seen = inbox.count();
            let live = self.look(Scope::OnScreen, Trust::Changes)?;
            let view = View::of(live.tree());
            let changes = self.with_refs(live.tree(), |refs| view.changes_since(before, refs, CHANGE_LINES));
            if changes != last {
                (last, same_since) = (changes, Instant::now());
            }
            // The focus moves on the press. What the click does comes after.
            let until = match view.differs_beyond_focus(before) {
                true => (same_since + QUIET).min(started + LONGEST),
                false if inbox.count() == first_count => started + SILENT,
                false => started + LONGEST,
            };
            let left = until.saturating_duration_since(Instant::now());
            if left.is_zero() || (inbox.count() == seen && left < Duration::from_millis(2)) {
                lock(&self.application.history).shown = Some(self.journal(live.tree()));
                return Ok(last);
            }
            drop(live);
            self.progress.pause(left.min(QUIET / 3))?;
            inbox.wait(seen, until.saturating_duration_since(Instant::now()), &self.progress)?;
        }
    }

    /// The action was delivered, so what keeps the tree from being read afterwards does not undo its success.
    fn changes_without_tree(&self, halt: &Halt) -> Vec<String> {
        let has_closed = self.windows().is_ok_and(|windows| !windows.iter().any(Window::is_top_level));
        if has_closed || halt.is(ErrorType::WindowNotFound) {
            return vec![format!("- Window {}", quote(&self.main.title))];
        }
        if let Halt::Failed(error) | Halt::NotYet(error) = halt {
            self.progress.warn(format!("What changed could not be read: {error}"));
        }
        Vec::new()
    }

    /// Adds what has changed since the last time to the application's events, and gives the view.
    pub fn journal(&self, tree: &Tree) -> View {
        let view = View::of(tree);
        let mut history = lock(&self.application.history);
        if let Some(older) = history.journaled.replace(view.clone()) {
            let secrets = &self.session.borrow().secrets;
            for change in self.with_refs(tree, |refs| view.changes_since(&older, refs, KEPT_EVENTS)) {
                let id = history.events.back().map_or(1, |last| last.id + 1);
                history.events.push_back(Event {
                    id,
                    time: jiff::Timestamp::now(),
                    change: secrets.mask(&change),
                });
            }
            let excess = history.events.len().saturating_sub(KEPT_EVENTS);
            history.events.drain(..excess);
        }
        view
    }
}
