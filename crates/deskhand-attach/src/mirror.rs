//! Keeps the database and the text files equal to the live tree.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use deskhand_base::{Error, ErrorType, Rect, Result};
use deskhand_engine::{Observation, Observe, Scope, Session};
use deskhand_os::lock;
use deskhand_protocol::verbs;

use crate::database::tree::Meta;
use crate::events::{self, Event};
use crate::profile::Profile;
use crate::rows::{Numbering, Rows, Seen};
use crate::views;

/// After this long without a change, whatever could not be written is tried again.
const WAIT: Duration = Duration::from_millis(500);
/// What is hidden or scrolled away is slow to read, so it is brought up to date in a lull, or else this often.
const WHOLE_LOOK: Duration = Duration::from_secs(10);
/// A row reads the tree for itself and refreshes the files at its end. During a long one they follow this often.
const WHILE_ACTING: Duration = Duration::from_secs(3);
const FILE_PATIENCE: Duration = Duration::from_secs(30);
/// So that an application that never stops changing leaves time for itself and for the queue.
const SHORTEST_REST: Duration = Duration::from_millis(15);

/// What was last seen, and what of it is yet to be written.
#[derive(Default)]
pub struct Mirror {
    seen: Option<Arc<Seen>>,
    /// `seen` is from the application, and no stand-in.
    is_read: bool,
    /// The database has proved to be ours, so the files of its name are too.
    has_stored: bool,
    fingerprint: Option<u64>,
    /// Counts what is taken in, so that a look that was overtaken is not published after the newer one.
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
            let stood_back = Instant::now();
            while self.is_acting.load(Ordering::Relaxed)
                && stood_back.elapsed() < WHILE_ACTING
                && !self.is_stopped()
            {
                self.pause(SHORTEST_REST);
            }
            let (since, serial) = {
                let mirror = lock(&self.mirror);
                (mirror.fingerprint, mirror.serial)
            };
            let wait = if scope == Scope::All { Duration::ZERO } else { WAIT };
            let looked =
                self.look(Observe { since, wait, ..Observe::new(self.target(), scope) }, &mut session);
            let (has_failed, is_lull) = (looked.is_err(), matches!(looked, Ok(None)));
            let started = Instant::now();
            let mut mirror = lock(&self.mirror);
            if mirror.serial == serial {
                self.take_in(&mut mirror, looked, &mut session);
            }
            self.write(&mut mirror);
            drop(mirror);

            if scope == Scope::All {
                (whole_at, changed_since) = (Instant::now(), false);
            } else {
                changed_since |= !is_lull;
            }
            let is_due = changed_since && (is_lull || whole_at.elapsed() > WHOLE_LOOK);
            scope = if is_due { Scope::All } else { Scope::Present };
            if has_failed && self.why_ended().is_none() {
                self.pause(WAIT);
            } else if !is_lull {
                self.pause(started.elapsed().max(SHORTEST_REST));
            }
        }
    }

    /// Brings the files up to date now. It gives the reason if they may not show the application as it is.
    pub fn refresh(&self) -> Option<String> {
        let mut session = self.session();
        let mut mirror = lock(&self.mirror);
        // With no fingerprint the engine would wait for a page to load.
        let since = mirror.fingerprint.or(Some(0));
        let looked =
            self.look(Observe { since, ..Observe::new(self.target(), Scope::Present) }, &mut session);
        let is_expected =
            |error: &&Error| error.is(ErrorType::WindowNotFound) || error.is(ErrorType::AccessibilityOff);
        let failure = looked.as_ref().err().filter(|error| !is_expected(error)).map(Error::to_string);
        self.take_in(&mut mirror, looked, &mut session);
        self.write(&mut mirror);
        failure
    }

    /// On Windows a file cannot be replaced while a client has it open. It gives the reason if that lasts.
    pub fn await_files(&self) -> Option<String> {
        let started = Instant::now();
        while lock(&self.mirror).has_unwritten_file() {
            if started.elapsed() > FILE_PATIENCE || self.is_stopped() {
                return Some("A file could not be replaced.".to_owned());
            }
            self.pause(SHORTEST_REST);
            self.write(&mut lock(&self.mirror));
        }
        None
    }

    /// While the first look takes long, what an earlier attach left must not pass for the screen.
    pub fn clear_old_state(&self) {
        let mut mirror = lock(&self.mirror);
        if mirror.seen.is_none() {
            mirror.show(Seen::bare(self.window.clone()), &self.app);
            // That look still counts when it ends.
            (mirror.is_read, mirror.serial) = (false, 0);
            if mirror.warning.is_empty() {
                mirror.warning = "The tree has not been read yet.".to_owned();
            }
            self.write(&mut mirror);
        }
    }

    /// Writes what is left to write of the tree, and tells whether the database has it all.
    pub fn flush(&self) -> bool {
        self.store(&mut lock(&self.mirror))
    }

    pub fn latest(&self) -> Option<Arc<Seen>> {
        lock(&self.mirror).seen.clone()
    }

    fn look(&self, observe: Observe, session: &mut Session) -> Result<Option<Observation>> {
        self.context.engine.observe(&observe, session)
    }

    fn take_in(&self, mirror: &mut Mirror, looked: Result<Option<Observation>>, session: &mut Session) {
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
                let seen =
                    if is_empty { Seen::bare(main) } else { Seen { window: main, tree, refs, is_building } };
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
            // Keys and the wheel still reach it.
            ErrorType::AccessibilityOff => {
                let listed = self.context.engine.perform(verbs::Windows {}, self.target(), session);
                let window = listed.unwrap_or_default().windows.into_iter().next().map(|info| info.window);
                mirror.show(Seen::bare(window.unwrap_or_else(|| self.window.clone())), &self.app);
            }
            _ => {}
        }
        if mirror.warning != error.message {
            self.folder.log(&format!("cannot read the tree: {error}"));
        }
        // Whatever the next look finds, it takes the warning away.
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
        meta.extend(
            [("x", x), ("y", y), ("w", width), ("h", height)].map(|(key, number)| (key, number.to_string())),
        );
        let stored = lock(&self.database).with(|open| open.store(&mirror.rows, &meta, &mirror.events));
        stored.map(|()| mirror.events.clear()).is_ok()
    }
}

impl Mirror {
    fn has_unwritten_file(&self) -> bool {
        self.has_stored && self.written.contains(&false)
    }

    fn show(&mut self, seen: Seen, app: &str) {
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
