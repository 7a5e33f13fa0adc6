//! After acting: waits for the screen to settle, and says what changed.

use std::time::{Duration, Instant};

use deskhand_backend::{Capabilities, Window};
use deskhand_base::ErrorType;
use deskhand_base::text::quote;
use deskhand_os::lock;
use deskhand_protocol::Effect;
use deskhand_protocol::results::Event;
use deskhand_tree::Tree;
use deskhand_tree::diff::View;

use super::idle::{Idleness, watch_event_loop};
use super::{Abort, Attempt, Driver, catch, fully_masked};
use crate::live::Unconfirmed;

/// The screen has settled when it has shown the same for this long.
const QUIET: Duration = Duration::from_millis(30);
/// An application that has sent no event for this long is assumed not to react.
const SILENT: Duration = Duration::from_millis(120);
/// Browsers hold their updates back for 150 ms, and an animation never ends.
const LONGEST: Duration = Duration::from_millis(280);
const CHANGE_LINES: usize = 40;
const KEPT_EVENTS: usize = 500;

/// Runs an action, and reports what changed on screen, also when it fails after sending something.
pub fn with_diff<T>(driver: &Driver<'_>, action: impl FnOnce() -> Attempt<T>) -> Attempt<T> {
    if let Some(live) = catch(ErrorType::AccessibilityOff, driver.on_screen())? {
        _ = driver.view_before.set(record_view(driver, live.tree()));
        _ = driver.acted_on.set(live.source().clone());
        driver.last_read.set(Some(Instant::now()));
        drop(live);
        watch_event_loop(driver)?;
    }
    let acted = action();
    let is_stuck = |abort: &Abort| abort.is(ErrorType::AppUnresponsive) || abort.is(ErrorType::Stopped);
    if !acted.as_ref().is_err_and(is_stuck) {
        settle(driver);
    }
    if driver.job.has_sent() {
        let outcome = driver.job.outcome.borrow();
        let mut history = lock(&driver.application.history);
        let views = driver.view_before.get().zip(history.shown.as_ref());
        history.unconfirmed = (outcome.effect != Some(Effect::Confirmed)).then_some(Unconfirmed {
            reference: outcome.element.as_ref().map(|element| element.reference.clone()),
            changed_the_screen: views.is_some_and(|(before, now)| now.differs_beyond_focus(before)),
        });
    }
    acted
}

/// Waits for the screen to settle and reports what changed. Returns `false` if that was done since the last input.
pub fn settle(driver: &Driver<'_>) -> bool {
    let is_due = driver.job.has_sent() && driver.job.outcome.borrow().changes.is_none();
    let Some(before) = driver.view_before.get().filter(|_| is_due) else { return false };
    let changes = await_settled(driver, before).unwrap_or_else(|abort| changes_without_tree(driver, &abort));
    driver.job.report(|outcome| outcome.changes = Some(changes));
    true
}

fn await_settled(driver: &Driver<'_>, before: &View) -> Attempt<Vec<String>> {
    let inbox = &driver.application.inbox;
    if let Some(pages) = driver.job.backend.pages() {
        // A browser can report when its page has settled.
        pages.settle(driver.progress)?;
        let live = driver.on_screen()?;
        let view = record_view(driver, live.tree());
        let changes = driver.with_refs(live.tree(), |refs| view.summary_since(before, refs, CHANGE_LINES));
        lock(&driver.application.history).shown = Some(view);
        return Ok(changes);
    }
    let (started, first_count) = (Instant::now(), inbox.count());
    let (mut last, mut same_since) = (Vec::new(), Instant::now());
    let is_costly = driver.job.has(Capabilities::COSTLY_READS);
    let mut idleness = Idleness::new(driver);
    loop {
        if is_costly {
            await_quiet(driver, started + LONGEST)?;
        }
        let seen = inbox.count();
        let live = idleness.ask_and_look()?;
        let view = View::of(&fully_masked(driver, live.tree()));
        let changes = driver.with_refs(live.tree(), |refs| view.summary_since(before, refs, CHANGE_LINES));
        if changes != last {
            (last, same_since) = (changes, Instant::now());
        }
        // A change of focus alone does not count: it happens on the press, before the click's effect.
        let has_changed = view.differs_beyond_focus(before);
        let until = match has_changed {
            true => (same_since + QUIET).min(started + LONGEST),
            false if inbox.count() == first_count => started + SILENT,
            false => started + LONGEST,
        };
        let left = until.saturating_duration_since(Instant::now());
        // A costly look came after the quiet time, and one more would only repeat it.
        let was_quiet = is_costly && has_changed && inbox.count() == live.changes_read();
        let is_due = left.is_zero() || (inbox.count() == seen && left < Duration::from_millis(2));
        if idleness.ends_wait(until, has_changed) || is_due || was_quiet {
            lock(&driver.application.history).shown = Some(record_view(driver, live.tree()));
            return Ok(last);
        }
        let read = live.changes_read();
        drop(live);
        let (pause, next_look) = idleness.next_look(QUIET / 3, until);
        driver.progress.pause(left.min(pause))?;
        let seen = if is_costly { seen.max(read) } else { seen };
        inbox.wait(seen, next_look.saturating_duration_since(Instant::now()), driver.progress)?;
    }
}

/// Waits until no change has been announced for a moment, or until `latest`.
fn await_quiet(driver: &Driver<'_>, latest: Instant) -> Attempt<()> {
    let (inbox, left) = (&driver.application.inbox, || latest.saturating_duration_since(Instant::now()));
    while inbox.wait(inbox.count(), QUIET.min(left()), driver.progress)? && !left().is_zero() {}
    Ok(())
}

/// The changes to report if the tree cannot be read. The action was delivered, so it still succeeds.
fn changes_without_tree(driver: &Driver<'_>, abort: &Abort) -> Vec<String> {
    let has_closed = driver.windows().is_ok_and(|windows| !windows.iter().any(Window::is_top_level));
    if has_closed || abort.is(ErrorType::WindowNotFound) {
        return vec![format!("- Window {}", quote(&driver.main.title))];
    }
    if let Abort::Failed(error) | Abort::NotYet(error) = abort {
        driver.progress.warn(format!("What changed could not be read: {error}"));
    }
    Vec::new()
}

/// Adds what has changed since the last time to the application's events, and gives the view.
pub fn record_view(driver: &Driver<'_>, tree: &Tree) -> View {
    let view = View::of(&fully_masked(driver, tree));
    let mut history = lock(&driver.application.history);
    if let Some(older) = history.journaled.replace(view.clone()) {
        for change in driver.with_refs(tree, |refs| view.changes_since(&older, refs, KEPT_EVENTS)) {
            let id = history.events.back().map_or(1, |last| last.id + 1);
            history.events.push_back(Event { id, time: jiff::Timestamp::now(), change });
        }
        let excess = history.events.len().saturating_sub(KEPT_EVENTS);
        history.events.drain(..excess);
    }
    view
}
