//! Collects changes from a backend's thread, and wakes the waits.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use deskhand_backend::{Change, Progress};
use deskhand_base::{Rect, Result};
use deskhand_os::lock;
use deskhand_tree::NodeId;
use rustc_hash::FxHashSet;

/// Browsers report a change up to half a second after painting it, or never. So a painted area is read again until this
/// long after the paint.
const PAINT_LAG: Duration = Duration::from_millis(700);
const PAINTED_AREAS: usize = 48;

/// The changes since the last refresh.
#[derive(Default)]
pub(super) struct Pending {
    pub elements: FxHashSet<NodeId>,
    pub subtrees: FxHashSet<NodeId>,
    pub painted: Vec<Rect>,
    pub windows: bool,
    pub unknown: bool,
}

#[derive(Default)]
struct Contents {
    pending: Pending,
    painted: VecDeque<(Rect, Instant)>,
    count: u64,
    watched_since: Option<Instant>,
    last_event: Option<Instant>,
    /// What was painted before this needs no further reading.
    paints_read_until: Option<Instant>,
}

#[derive(Default)]
pub(crate) struct Inbox {
    contents: Mutex<Contents>,
    arrived: Condvar,
}

impl Inbox {
    pub fn start_watching(&self) {
        lock(&self.contents).watched_since = Some(Instant::now());
    }

    pub fn put(&self, change: Change) {
        let mut contents = lock(&self.contents);
        match change {
            Change::Element(id) => drop(contents.pending.elements.insert(id)),
            Change::Subtree(id) => drop(contents.pending.subtrees.insert(id)),
            Change::Windows => contents.pending.windows = true,
            Change::Unknown => contents.pending.unknown = true,
            Change::Painted(area) => contents.add_paint(area),
        }
        if !matches!(change, Change::Painted(_)) {
            contents.last_event = Some(Instant::now());
        }
        contents.count += 1;
        drop(contents);
        self.arrived.notify_all();
    }

    /// How many changes have ever come.
    pub fn count(&self) -> u64 {
        lock(&self.contents).count
    }

    /// When the application last announced a change. Painting does not count, since a caret blinks for ever.
    pub fn last_event(&self) -> Option<Instant> {
        lock(&self.contents).last_event
    }

    /// Sleeps until more than `seen` changes have come, and tells whether they have.
    pub fn wait(&self, seen: u64, longest: Duration, progress: &Progress) -> Result<bool> {
        let until = Instant::now() + longest;
        loop {
            progress.check()?;
            let contents = lock(&self.contents);
            let left = until.saturating_duration_since(Instant::now());
            if contents.count > seen || left.is_zero() {
                return Ok(contents.count > seen);
            }
            drop(self.arrived.wait_timeout(contents, left.min(Progress::CHECK_INTERVAL)));
        }
    }

    /// How long it is known that nothing was painted in `area`.
    pub fn unpainted_for(&self, area: Rect) -> Duration {
        let contents = lock(&self.contents);
        let paints = contents.painted.iter().filter(|(painted, _)| painted.intersection(area).is_some());
        let last = paints.map(|(_, when)| *when).max().or(contents.watched_since);
        last.map_or(Duration::ZERO, |when| when.elapsed())
    }

    /// Call it when the application owed no late report at that time, and has been read since.
    pub fn mark_paints_read(&self, until: Instant) {
        let mut contents = lock(&self.contents);
        contents.paints_read_until = contents.paints_read_until.max(Some(until));
    }

    pub(super) fn take(&self) -> Pending {
        let mut contents = lock(&self.contents);
        let unread = contents.painted.iter().filter(|(_, when)| Some(*when) > contents.paints_read_until);
        let painted = unread.map(|(area, _)| *area).collect();
        contents.painted.retain(|(_, when)| when.elapsed() < PAINT_LAG);
        Pending { painted, ..std::mem::take(&mut contents.pending) }
    }
}

impl Contents {
    fn add_paint(&mut self, area: Rect) {
        self.painted.retain(|(older, _)| !area.encloses(*older));
        if self.painted.len() >= PAINTED_AREAS
            && let Some((oldest, _)) = self.painted.pop_front()
            && let Some((next, _)) = self.painted.front_mut()
        {
            *next = next.union(oldest);
        }
        self.painted.push_back((area, Instant::now()));
    }
}
