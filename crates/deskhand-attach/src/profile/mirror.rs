//! Keeps the database and the text files equal to the live tree.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use deskhand_base::{Error, ErrorType, Rect, Result};
use deskhand_engine::{Observation, Observe, Scope, Session};
use deskhand_os::lock;
use deskhand_protocol::verbs;

use super::Profile;
use crate::database::tree::Meta;
use crate::snapshot::events::{self, Event};
use crate::snapshot::{Numbering, Rows, Snapshot, views};

/// After this long without a change, failed writes are retried.
const WAIT: Duration = Duration::from_millis(500);
/// Hidden and scrolled-away elements are slow to read, so they are read when the tree is idle, or else this often.
const FULL_READ_INTERVAL: Duration = Duration::from_secs(10);
/// A queue row reads the tree itself and refreshes the files at its end. A long row lets them update this often.
const WHILE_ACTING: Duration = Duration::from_secs(3);
const FILE_TIMEOUT: Duration = Duration::from_secs(30);
/// Leaves time for the queue and for an application that changes continuously.
const SHORTEST_PAUSE: Duration = Duration::from_millis(15);

/// The last snapshot, and which of its outputs are still unwritten.
#[derive(Default)]
pub struct Mirror {
    seen: Option<Arc<Snapshot>>,
    /// `seen` was read from the application, and is not a placeholder.
    is_read: bool,
    /// The database has proved to be deskhand's, so the text files with its name may be overwritten.
    has_stored: bool,
    fingerprint: Option<u64>,
    /// Counts snapshots, so that a slow reading is not published after a newer one.
    serial: u64,
    numbering: Numbering,
    rows: Arc<Rows>,
    /// Why the rows are not the whole, current tree.
    warning: String,
    events: Vec<Event>,
    files: [(String, String); 3],
    written: [bool; 3],
}

impl Profile<'_> {
    /// Runs until the window closes or the profile is stopped.
    pub fn follow(&self) {
        let mut session = self.session();
        let (mut scope, mut whole_at, mut changed_since) = (Scope::All, Instant::now(), false);
        while self.why_ended().is_none() {
            let waiting_since = Instant::now();
            while self.is_acting.load(Ordering::Relaxed)
                && waiting_since.elapsed() < WHILE_ACTING
                && !self.is_stopped()
            {
                self.pause(SHORTEST_PAUSE);
            }
            let (since, serial) = {
                let mirror = lock(&self.mirror);
                (mirror.fingerprint, mirror.serial)
            };
            let wait = if scope == Scope::All { Duration::ZERO } else { WAIT };
            let observe = Observe { since, wait, ..Observe::new(self.target(), scope) };
            let looked = self.context.engine.observe(&observe, &mut session);
            let (has_failed, is_idle) = (looked.is_err(), matches!(looked, Ok(None)));
            let started = Instant::now();
            let mut mirror = lock(&self.mirror);
            if mirror.serial == serial {
                self.apply(&mut mirror, looked, &mut session);
            }
            self.write(&mut mirror);
            drop(mirror);

            if scope == Scope::All {
                (whole_at, changed_since) = (Instant::now(), false);
            } else {
                changed_since |= !is_idle;
            }
            let is_due = changed_since && (is_idle || whole_at.elapsed() > FULL_READ_INTERVAL);
            scope = if is_due { Scope::All } else { Scope::Present };
            if has_failed && self.why_ended().is_none() {
                self.pause(WAIT);
            } else if !is_idle {
                self.pause(started.elapsed().max(SHORTEST_PAUSE));
            }
        }
    }

    /// Updates the files now. Returns the reason if they may be out of date.
    pub fn refresh(&self) -> Option<String> {
        let mut session = self.session();
        let mut mirror = lock(&self.mirror);
        // With no fingerprint the engine would wait for a page to load.
        let since = mirror.fingerprint.or(Some(0));
        let observe = Observe { since, ..Observe::new(self.target(), Scope::Present) };
        let looked = self.context.engine.observe(&observe, &mut session);
        let is_expected =
            |error: &&Error| error.is(ErrorType::WindowNotFound) || error.is(ErrorType::AccessibilityOff);
        let failure = looked.as_ref().err().filter(|error| !is_expected(error)).map(Error::to_string);
        self.apply(&mut mirror, looked, &mut session);
        self.write(&mut mirror);
        failure
    }

    /// Waits for the files, which on Windows cannot be replaced while a client has them open. Returns why it gave up.
    pub fn await_files(&self) -> Option<String> {
        let started = Instant::now();
        while lock(&self.mirror).has_unwritten_file() {
            if started.elapsed() > FILE_TIMEOUT || self.is_stopped() {
                return Some("A file could not be replaced.".to_owned());
            }
            self.pause(SHORTEST_PAUSE);
            self.write(&mut lock(&self.mirror));
        }
        None
    }

    /// Replaces an earlier attach's output during a slow first reading, so that clients do not take it as current.
    pub fn clear_old_state(&self) {
        let mut mirror = lock(&self.mirror);
        if mirror.seen.is_none() {
            mirror.show(Snapshot::bare(self.window.clone()), &self.app);
            // The reading in progress must still be published when it ends.
            (mirror.is_read, mirror.serial) = (false, 0);
            if mirror.warning.is_empty() {
                mirror.warning = "The tree has not been read yet.".to_owned();
            }
            self.write(&mut mirror);
        }
    }

    /// Stores any unwritten changes. Returns whether the database is up to date.
    pub fn flush(&self) -> bool {
        self.store(&mut lock(&self.mirror))
    }

    pub fn latest(&self) -> Option<Arc<Snapshot>> {
        lock(&self.mirror).seen.clone()
    }

    fn apply(&self, mirror: &mut Mirror, looked: Result<Option<Observation>>, session: &mut Session) {
        let error = match looked {
            Ok(None) => return,
            Ok(Some(Observation { main, tree, refs, is_building, fingerprint, .. })) => {
                mirror.fingerprint = Some(fingerprint);
                let is_empty = tree.roots().is_empty();
                let warning = match () {
                    () if is_empty => "The application's tree is empty.",
                    () if tree.is_cut() => "The tree is cut at a limit.",
                    () if is_building => "A page is still loading.",
                    () => "",
                };
                let seen = if is_empty {
                    Snapshot::bare(main)
                } else {
                    Snapshot { window: main, tree, refs, is_building }
                };
                mirror.warning = warning.to_owned();
                return mirror.show(seen, &self.app);
            }
            Err(error) => error,
        };
        match error.kind {
            ErrorType::Stopped => return,
            ErrorType::WindowNotFound => return self.end("The window has closed."),
            ErrorType::NotAllowed | ErrorType::NoDesktop | ErrorType::ElevatedTarget => {
                return self.end(&error.message);
            }
            // Keys and the wheel still reach an application that has no tree.
            ErrorType::AccessibilityOff => {
                let listed = self.context.engine.perform(verbs::Windows {}, self.target(), session);
                let window = listed.unwrap_or_default().windows.into_iter().next().map(|info| info.window);
                mirror.show(Snapshot::bare(window.unwrap_or_else(|| self.window.clone())), &self.app);
            }
            _ => {}
        }
        if mirror.warning != error.message {
            self.folder.log(&format!("cannot read the tree: {error}"));
        }
        // Resetting the fingerprint makes the next successful reading clear the warning.
        (mirror.fingerprint, mirror.warning) = (Some(0), error.message.clone());
    }

    fn write(&self, mirror: &mut Mirror) {
        let is_stored = mirror.seen.is_some() && self.store(mirror);
        mirror.has_stored |= is_stored;
        if !mirror.has_stored {
            return;
        }
        for ((name, content), is_written) in mirror.files.iter().zip(&mut mirror.written) {
            *is_written =
                (*is_written && self.folder.file(name).exists()) || self.folder.write(name, content);
        }
        self.ready.fetch_or(mirror.is_read && is_stored && !mirror.has_unwritten_file(), Ordering::Release);
    }

    fn store(&self, mirror: &mut Mirror) -> bool {
        let Some(seen) = &mirror.seen else { return true };
        let Rect { x, y, width, height } = seen.window.bounds;
        let mut meta: Meta = vec![
            ("window", seen.window.title.clone()),
            ("hwnd", format!("0x{:X}", seen.window.id.0)),
            ("warning", mirror.warning.clone()),
        ];
        let bounds = [("x", x), ("y", y), ("w", width), ("h", height)];
        meta.extend(bounds.map(|(key, number)| (key, number.to_string())));
        let stored = lock(&self.database).with(|open| open.store(&mirror.rows, &meta, &mirror.events));
        stored.map(|()| mirror.events.clear()).is_ok()
    }
}

impl Mirror {
    fn has_unwritten_file(&self) -> bool {
        self.has_stored && self.written.contains(&false)
    }

    fn show(&mut self, seen: Snapshot, app: &str) {
        let rows = self.numbering.rows(&seen);
        if std::mem::replace(&mut self.is_read, true) {
            self.events.extend(events::between(&self.rows, &rows, jiff::Timestamp::now().as_millisecond()));
            self.events.drain(..self.events.len().saturating_sub(events::KEPT));
        }
        let files = views::files(app, &seen.window.title, &rows);
        for ((old, new), is_written) in self.files.iter().zip(&files).zip(&mut self.written) {
            *is_written &= old == new;
        }
        (self.files, self.rows, self.seen) = (files, Arc::new(rows), Some(Arc::new(seen)));
        self.serial += 1;
    }
}
