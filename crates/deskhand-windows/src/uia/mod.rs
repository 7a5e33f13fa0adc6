//! One application's tree, through UI Automation.

mod blocking;
mod captions;
mod cells;
mod client;
mod committing;
mod describe;
mod editing;
mod element;
mod events;
mod grid;
mod hit_test;
mod patterns;
mod reader;
mod registry;
mod row_changes;
mod rows;
mod scrolling;
mod subtree;
#[cfg(test)]
mod tests;
mod text_range;
mod wake;
pub mod window_events;
mod worker;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use deskhand_backend::{
    Accessibility, Change, ChangeSink, GridSize, Operation, Progress, Reach, Reading, ScrollPosition,
    TextRun, TextSelection, Watch,
};
use deskhand_base::{ErrorType, Point, Result};
use deskhand_os::lock;
use deskhand_tree::{Detail, NodeId};

use self::client::Client;
pub use self::client::supports_subtree_requests;
use self::events::Subscriptions;
use self::reader::Reader;
use self::registry::Identities;
use self::worker::{Call, Worker};
use crate::win32::message_thread::MessageThread;
use crate::win32::window::Handle;
use crate::win32::{input, window_list};

pub struct Application {
    pid: u32,
    worker: Worker<Connection>,
    identities: Arc<Mutex<Identities>>,
    sink: ChangeSink,
    /// Whether every window's events are subscribed to.
    is_watched: AtomicBool,
    input_time_at_flush: AtomicU32,
    _window_events: MessageThread,
}

/// The state on the worker's thread.
struct Connection {
    reader: Reader,
    subscriptions: Subscriptions,
    /// Windows that need no more waking.
    seen: Vec<Handle>,
}

impl Application {
    pub fn attach(pid: u32, sink: ChangeSink, progress: &Progress) -> Result<Self> {
        let identities = Arc::<Mutex<Identities>>::default();
        let shared = (identities.clone(), sink.clone());
        let worker = Worker::start(pid, move || {
            let (client, (identities, sink)) = (Client::new()?, shared);
            let subscriptions = Subscriptions::new(client.clone(), identities.clone(), sink);
            Ok(Connection { reader: Reader::new(client, identities), subscriptions, seen: Vec::new() })
        })?;
        let application = Self {
            pid,
            worker,
            identities,
            _window_events: window_events::watch(pid, sink.clone())?,
            sink,
            is_watched: AtomicBool::new(false),
            input_time_at_flush: AtomicU32::new(input::last_input_time()),
        };
        application.roots(progress)?;
        Ok(application)
    }

    fn ask<T: Send + 'static>(
        &self,
        progress: &Progress,
        job: impl FnOnce(&mut Reader, &Call) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.worker.run(progress, |connection, call| job(&mut connection.reader, call))
    }
}

impl Connection {
    /// The roots, and whether all of them are watched.
    fn roots(&mut self, pid: u32, call: &Call) -> Result<(Vec<NodeId>, bool)> {
        let mut windows = window_list::windows_of(pid);
        // In the order in which they appeared, which raising a window does not change.
        windows.reverse();
        windows.sort_by_key(|window| self.seen.iter().position(|seen| seen == window).unwrap_or(usize::MAX));
        let mut roots = Vec::new();
        for &window in &windows {
            call.check()?;
            let Reader { client, registry, .. } = &self.reader;
            let known = registry.root_of(window).and_then(|root| registry.element(root).ok());
            match known.map_or_else(|| client.window_element(window, &client.identity), Ok) {
                Ok(element) => roots.push((window, element)),
                Err(error) if error.is(ErrorType::ElementStale) || !window.is_shown() => {}
                Err(error) => return Err(error),
            }
        }
        // Before waking, because Electron looks for a listener.
        let is_watched = self.subscriptions.cover(&roots);
        for (window, element) in roots.iter().filter(|(window, _)| !self.seen.contains(window)) {
            wake::wake(&self.reader.client, *window, element, call)?;
        }
        self.seen = windows;
        let ids =
            roots.into_iter().map(|(window, element)| self.reader.registry.register_root(element, window));
        Ok((ids.collect(), is_watched))
    }
}

impl Accessibility for Application {
    fn roots(&self, progress: &Progress) -> Result<Vec<NodeId>> {
        let pid = self.pid;
        let (roots, is_watched) =
            self.worker.run(progress, move |connection, call| connection.roots(pid, call))?;
        if !self.is_watched.swap(is_watched, Ordering::Relaxed) && is_watched {
            // Changes before the subscription were missed.
            (self.sink)(Change::Unknown);
        }
        Ok(roots)
    }

    /// A request costs the same round trip for few properties as for all, so every reading is full.
    fn read(&self, ids: &[NodeId], _: Detail, reach: Reach, progress: &Progress) -> Result<Vec<Reading>> {
        let ids = ids.to_vec();
        self.ask(progress, move |reader, call| reader.read(&ids, reach, call))
    }

    fn read_now(&self, id: NodeId, progress: &Progress) -> Result<Option<Reading>> {
        self.ask(progress, move |reader, call| reader.read_alone(id, call))
    }

    /// Each look has just read the whole window.
    fn maybe_drawn(&self, ids: &[NodeId], progress: &Progress) -> Result<Vec<NodeId>> {
        let mut ids = ids.to_vec();
        self.ask(progress, move |reader, _| {
            ids.retain(|&id| {
                reader.client.bulk.is_none() || !reader.registry.entry(id).is_ok_and(|it| it.is_offscreen)
            });
            Ok(ids)
        })
    }

    /// UI Automation delivers events in its own time and has no call that waits for them. So after any input
    /// that the application may have got, from anyone, its tree counts as changed.
    fn flush_changes(&self, progress: &Progress) -> Result<()> {
        let Some(&window) = window_list::windows_of(self.pid).first() else { return Ok(()) };
        window.content().await_answer(progress)?;
        let input_time = input::last_input_time();
        let had_input = self.input_time_at_flush.swap(input_time, Ordering::Relaxed) != input_time;
        if had_input && Handle::foreground().is_none_or(|window| window.pid() == self.pid) {
            (self.sink)(Change::Unknown);
        }
        Ok(())
    }

    fn watch(&self) -> Watch {
        if self.is_watched.load(Ordering::Relaxed) { Watch::Events } else { Watch::Nothing }
    }

    fn forget(&self, ids: &[NodeId]) {
        let ids = ids.to_vec();
        self.worker.post(move |connection| ids.iter().for_each(|&id| connection.reader.forget(id)));
    }

    fn runtime_id(&self, id: NodeId) -> Vec<i64> {
        lock(&self.identities).runtime_id(id).iter().copied().map(i64::from).collect()
    }

    fn element_at(&self, root: NodeId, point: Point, progress: &Progress) -> Result<Vec<NodeId>> {
        self.ask(progress, move |reader, call| reader.element_at(root, point, call))
    }

    fn text(&self, id: NodeId, progress: &Progress) -> Result<Option<String>> {
        self.ask(progress, move |reader, _| reader.text(id))
    }

    fn selection(&self, id: NodeId, progress: &Progress) -> Result<Option<TextSelection>> {
        self.ask(progress, move |reader, call| editing::selection(&reader.registry.element(id)?, call))
    }

    fn text_runs(&self, id: NodeId, range: Range<usize>, progress: &Progress) -> Result<Vec<TextRun>> {
        self.ask(progress, move |reader, call| text_range::runs(&reader.registry.element(id)?, range, call))
    }

    fn perform(&self, id: NodeId, operation: &Operation, progress: &Progress) -> Result<()> {
        if matches!(operation, Operation::SelectRange(_, end) if end.element != id) {
            return Err(
                ErrorType::PatternNotSupported.because("The element selects only within one of its parts.")
            );
        }
        let operation = operation.clone();
        let outcome = self.ask(progress, move |reader, call| {
            if matches!(operation, Operation::Select | Operation::Invoke) && reader.is_qt_option(id) {
                return Err(
                    ErrorType::PatternNotSupported.because("The element can be marked, but not chosen.")
                );
            }
            reader.perform_and_commit(id, &operation, call)
        });
        if outcome.is_ok() {
            // The operation's events may arrive after the next read.
            (self.sink)(Change::Unknown);
        }
        outcome
    }

    fn grid_size(&self, grid: NodeId, progress: &Progress) -> Result<GridSize> {
        self.ask(progress, move |reader, _| grid::Grid::of(&reader.registry.element(grid)?)?.size())
    }

    fn grid_cells(
        &self,
        grid: NodeId,
        places: &[(u32, u32)],
        progress: &Progress,
    ) -> Result<Vec<Option<NodeId>>> {
        let places = places.to_vec();
        self.ask(progress, move |reader, call| reader.grid_cells(grid, &places, call))
    }

    fn column_headers(&self, grid: NodeId, progress: &Progress) -> Result<Vec<String>> {
        self.ask(progress, move |reader, call| grid::column_headers(&reader.registry.element(grid)?, call))
    }

    fn find_item(&self, container: NodeId, name: &str, progress: &Progress) -> Result<Option<NodeId>> {
        let name = name.to_owned();
        self.ask(progress, move |reader, call| reader.find_item(container, &name, call))
    }

    /// A container finds an item only by its own name, and not by a text or a cell inside it.
    fn finds_items_by_scrolling(&self) -> bool {
        true
    }

    fn all_items(&self, container: NodeId, most: usize, progress: &Progress) -> Result<Vec<NodeId>> {
        self.ask(progress, move |reader, call| reader.all_cells(container, most, call))
    }

    fn scroll_position(&self, container: NodeId, progress: &Progress) -> Result<ScrollPosition> {
        self.ask(progress, move |reader, _| {
            Ok(scrolling::position(&reader.registry.element(container)?, &reader.client)?.0)
        })
    }

    fn set_scroll_offset(&self, container: NodeId, offset: f64, progress: &Progress) -> Result<()> {
        self.ask(progress, move |reader, call| {
            scrolling::set_offset(&reader.registry.element(container)?, &reader.client, offset, call)
        })
    }
}
