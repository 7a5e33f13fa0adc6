//! After acting: waits for the screen to settle, and says what changed.

use std::time::{Duration, Instant};

use deskhand_model::backend::Window;
use deskhand_model::diff::View;
use deskhand_model::text::quote;
use deskhand_model::{ErrorType, Tree};

use super::{Attempt, Driver, Halt, Job};
use crate::application::Unconfirmed;
use crate::live::{Scope, Trust};
use crate::{Effect, Event, Route, lock};

/// The screen has settled when it has shown the same for this long.
const QUIET: Duration = Duration::from_millis(30);
/// An application that has done nothing at all for this long will do nothing.
const SILENT: Duration = Duration::from_millis(120);
/// Browsers hold their updates back for 150 ms, and an animation never ends.
const LONGEST: Duration = Duration::from_millis(280);
const CHANGE_LINES: usize = 40;
const KEPT_EVENTS: usize = 500;

impl Driver<'_> {
    /// Runs an action, and reports what changed on screen, also when it fails after sending something.
    pub fn acting(&self, action: impl FnOnce() -> Attempt<()>) -> Attempt<()> {
        match self.look(Scope::OnScreen, Trust::Changes) {
            Ok(live) => _ = self.view_before.set(self.journal(live.tree())),
            Err(halt) if halt.is(ErrorType::AccessibilityOff) => {}
            Err(halt) => return Err(halt),
        }
        let acted = action();
        if !acted
            .as_ref()
            .is_err_and(|halt| halt.is(ErrorType::AppUnresponsive) || halt.is(ErrorType::Stopped))
        {
            self.settle();
        }
        if self.has_sent() {
            let outcome = self.outcome.borrow();
            let mut history = lock(&self.application.history);
            let views = self.view_before.get().zip(history.shown.as_ref());
            history.unconfirmed = (outcome.effect != Some(Effect::Confirmed)).then_some(Unconfirmed {
                reference: outcome.element.as_ref().map(|element| element.reference.clone()),
                changed_the_screen: views.is_some_and(|(before, now)| now.differs_beyond_focus(before)),
            });
        }
        acted
    }

    /// Lets the screen settle and reports what changed, unless that was done since the last input. It tells whether
    /// it did.
    pub fn settle(&self) -> bool {
        let is_due = self.has_sent() && self.outcome.borrow().changes.is_none();
        let Some(before) = self.view_before.get().filter(|_| is_due) else { return false };
        let changes = self.await_rest(before).unwrap_or_else(|halt| self.changes_without_tree(&halt));
        self.report(|outcome| outcome.changes = Some(changes));
        true
    }

    /// Notes that something was sent, with no effect read back yet.
    pub fn sent(&self, route: Route) {
        lock(&self.application.history).last_input = Some(Instant::now());
        self.report(|outcome| outcome.changes = None);
        Job::sent(self, route);
    }

    fn await_rest(&self, before: &View) -> Attempt<Vec<String>> {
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
            let view = View::of(&self.fully_masked(live.tree()));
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
        let view = View::of(&self.fully_masked(tree));
        let mut history = lock(&self.application.history);
        if let Some(older) = history.journaled.replace(view.clone()) {
            for change in self.with_refs(tree, |refs| view.changes_since(&older, refs, KEPT_EVENTS)) {
                let id = history.events.back().map_or(1, |last| last.id + 1);
                history.events.push_back(Event { id, time: jiff::Timestamp::now(), change });
            }
            let excess = history.events.len().saturating_sub(KEPT_EVENTS);
            history.events.drain(..excess);
        }
        view
    }
}
