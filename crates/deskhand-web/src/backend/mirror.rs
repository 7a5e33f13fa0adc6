//! A copy of the front tab's documents, joined into one tree. Each reading transfers only the changes.

use std::time::{Duration, Instant};

use deskhand_backend::{Cancel, Change, Progress, Reading};
use deskhand_base::text::excerpt;
use deskhand_base::{ErrorType, Rect, Result, Role};
use deskhand_tree::selector::Query;
use deskhand_tree::{Children, Detail, Element, NodeId, WindowId};
use rustc_hash::FxHashMap;
use serde_json::json;

use super::Running;
use crate::protocol::Frame;
use crate::script::{About, Changes, DOCUMENT, Edges, Embedded, Placement, node_id, owner_and_local};
use crate::state::{Fault, Reply, is_timeout};

/// The pause before a retry: during a navigation, a tab briefly has no document.
const BETWEEN_DOCUMENTS: Duration = Duration::from_millis(10);
/// The engine reads several times in a row. A reading is reused for this long, unless input or an event intervenes.
const CURRENT_FOR: Duration = Duration::from_millis(10);
/// An out-of-process frame may hang while its page works. After this long it is skipped for `LEFT_OUT_FOR`.
const FRAME_TIMEOUT: Duration = Duration::from_secs(2);
const LEFT_OUT_FOR: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refresh {
    /// The page reads itself again only if it has noticed a change.
    IfChanged,
    Forced,
    /// Reads after the page has drawn its next frame.
    AfterFrame,
}

/// The inputs that all the frames of one reading share.
#[derive(Clone, Copy)]
struct Pass<'a> {
    running: &'a Running,
    refresh: Refresh,
    progress: &'a Progress,
}

pub struct Entry {
    element: Element,
    children: Vec<NodeId>,
    listed: Children,
    pub is_editor: bool,
    pub edges: Option<Edges>,
    /// When the element was first seen at `edges`, and the frame count at that time.
    pub placed: (Instant, u64),
    /// When the element was first seen at its previous position, if it had moved there.
    pub moved_before: Option<Instant>,
    has_moved: bool,
}

pub struct Document {
    pub number: u64,
    pub frame: Frame,
    pub placement: Placement,
    pub about: About,
    pub arrived: Instant,
    pub version: String,
    /// The protocol's name for the frame in each frame element.
    handles: FxHashMap<u32, String>,
}

#[derive(Default)]
pub struct Mirror {
    pub entries: FxHashMap<NodeId, Entry>,
    /// The front tab's documents, the top-level one first.
    pub documents: Vec<Document>,
    /// The document in each frame element.
    pub embedded: FxHashMap<NodeId, NodeId>,
    /// The front tab's window, followed by its dialog and the dialog's parts.
    windows: Vec<Reading>,
    /// How many frames have been waited for.
    pub frames: u64,
    /// Whether the last reading found an animation that had not moved anything yet.
    pub is_starting: bool,
    /// How many changes have been found.
    pub changes: u64,
    /// The time of the last reading, and `SharedState::generation` just before it.
    last_read: Option<(Instant, u64)>,
    /// The last query, the versions of the documents that it searched, and its matches.
    pub last_query: Option<(Query, Vec<String>, [Vec<NodeId>; 2])>,
    /// Describes the part of the page that the last reading could not include.
    pub gap: Option<String>,
    /// The frame elements whose frames did not answer, and when.
    stuck: FxHashMap<NodeId, Instant>,
    /// The documents of background tabs, kept so that their elements keep their ids.
    behind: Vec<Document>,
}

impl Mirror {
    pub fn roots(&self) -> Vec<NodeId> {
        self.windows.iter().filter(|window| window.element.window.is_some()).map(|window| window.id).collect()
    }

    pub fn reading(&self, id: NodeId) -> Option<Reading> {
        let Some(entry) = self.entries.get(&id) else {
            return self.windows.iter().find(|window| window.id == id).cloned();
        };
        let children = entry.children.iter().chain(self.embedded.get(&id)).copied().collect();
        let Entry { element, listed, .. } = entry;
        Some(Reading { id, element: element.clone(), detail: Detail::Full, children, listed: *listed })
    }

    /// The document that holds an element, and the element's number there.
    pub fn document_of(&self, id: NodeId) -> Option<(&Document, u32)> {
        let (owner, local) = owner_and_local(id);
        Some((self.documents.iter().find(|document| document.number == owner)?, local))
    }

    /// Updates the mirror, and reports each change to the engine.
    pub fn catch_up(&mut self, running: &Running, refresh: Refresh, progress: &Progress) -> Result<()> {
        let generation = running.shared.generation();
        let is_current =
            self.last_read.take().filter(|(when, seen)| *seen == generation && when.elapsed() < CURRENT_FOR);
        let is_ready = |own: &Document| {
            running.front().is_ok_and(|tab| tab == own.frame.tab && running.shared.check_ready(&tab).is_ok())
        };
        if refresh == Refresh::IfChanged
            && is_current.is_some()
            && self.documents.first().is_some_and(is_ready)
        {
            self.last_read = is_current;
            return Ok(());
        }
        let (pass, give_up) =
            (Pass { running, refresh, progress }, Instant::now() + progress.reply_timeout());
        let read = loop {
            match running.protocol.catch_up(progress).and_then(|()| self.read_tab(pass)) {
                Ok(()) => {
                    self.last_read = Some((Instant::now(), generation));
                    break Ok(());
                }
                Err(Fault::Dialog) => break Ok(()),
                Err(Fault::Gone(_)) if Instant::now() < give_up => progress.pause(BETWEEN_DOCUMENTS)?,
                Err(fault) => break Err(fault.into()),
            }
        };
        self.frames += u64::from(refresh == Refresh::AfterFrame);
        self.describe_windows(running);
        read
    }

    fn read_tab(&mut self, pass @ Pass { running, .. }: Pass<'_>) -> Reply<()> {
        let tab = running.front()?;
        self.behind.append(&mut self.documents);
        let embedded = std::mem::take(&mut self.embedded);
        (self.gap, self.is_starting) = (None, false);
        self.stuck.retain(|_, since| since.elapsed() < LEFT_OUT_FOR);
        let read = self.read_frame(Frame::of_tab(&tab), Placement::OF_TAB, pass);

        let (own, others): (Vec<_>, _) =
            self.behind.drain(..).partition(|document| document.frame.tab == tab);
        let is_open = |document: &Document| running.shared.state().tab(&document.frame.tab).is_some();
        let (behind, mut gone): (Vec<_>, Vec<_>) = others.into_iter().partition(is_open);
        self.behind = behind;
        let is_loading = running.shared.state().tab(&tab).is_some_and(|tab| tab.loading.is_some());
        if read.is_ok() || (is_loading && matches!(read, Err(Fault::Dialog))) {
            gone.extend(own);
        } else {
            // The last reading stays valid while a dialog is open.
            self.documents.extend(own);
            self.embedded.extend(&embedded);
        }
        gone.iter().for_each(|document| self.forget(document.number));
        let differs = |id: &&NodeId| embedded.get(id) != self.embedded.get(id);
        let changed: Vec<NodeId> =
            embedded.keys().chain(self.embedded.keys()).filter(differs).copied().collect();
        changed.into_iter().for_each(|id| self.report(running, Change::Element(id)));
        read.map(drop)
    }

    /// Returns the id of the frame's document.
    fn read_frame(&mut self, frame: Frame, placement: Placement, pass: Pass<'_>) -> Reply<NodeId> {
        let Pass { running, refresh, progress } = pass;
        let place = self.behind.iter().position(|document| document.frame == frame);
        let known = place.map_or("", |place| &self.behind[place].version);
        let ask = json!({"known": known, "afresh": refresh != Refresh::IfChanged, "placement": placement});
        let method = if refresh == Refresh::AfterFrame { "changesAfterFrame" } else { "changesSince" };
        let mut changes: Changes = running.call(&frame, method, &ask, progress)?;
        check_origin(running, &changes.about)?;

        let same = place.filter(|place| self.behind[*place].about.token == changes.about.token);
        let (number, arrived, handles) = match same.map(|place| self.behind.remove(place)) {
            Some(document) => (document.number, document.arrived, document.handles),
            None => (running.shared.state().next_number(), Instant::now(), FxHashMap::default()),
        };
        self.is_starting |= changes.is_starting;
        let (frames, version, about) =
            (std::mem::take(&mut changes.frames), changes.version.clone(), changes.about.clone());
        self.apply(running, number, changes);
        let at = self.documents.len();
        self.documents.push(Document { number, frame, placement, about, arrived, version, handles });
        // An iframe that is out of view gets no animation frames, so do not wait for one.
        let refresh = if refresh == Refresh::AfterFrame { Refresh::IfChanged } else { refresh };
        for inner in frames {
            let element = node_id(number, inner.id);
            let lack = match self.stuck.contains_key(&element) {
                true => Some("does not answer"),
                false => self.read_embedded(at, &inner, Pass { refresh, ..pass })?,
            };
            if let Some(lack) = lack {
                self.gap = Some(format!("the frame {} {lack}", excerpt(&inner.awaited, 80)));
            }
        }
        Ok(node_id(number, DOCUMENT))
    }

    /// Reads an inner frame. Returns the reason if its content is missing.
    fn read_embedded(&mut self, outer: usize, inner: &Embedded, pass: Pass<'_>) -> Reply<Option<&str>> {
        let (element, place) = (node_id(self.documents[outer].number, inner.id), self.documents.len());
        let (running, whole) = (pass.running, pass.progress.clone());
        let brief = Progress::new(FRAME_TIMEOUT, Cancel::default()).with_stop_check(move || whole.check());
        let Document { frame, handles, .. } = &mut self.documents[outer];
        let known = handles.get(&inner.id).cloned();
        let handle = known.map_or_else(|| running.protocol.frame_in(frame, inner.id, &brief), Ok);
        let frame = handle.map(|handle| frame.inner(handles.entry(inner.id).or_insert(handle)));
        let pass = Pass { progress: &brief, ..pass };
        match frame.and_then(|frame| self.read_frame(frame, inner.placement, pass)) {
            Ok(document) => {
                self.embedded.insert(element, document);
                let is_awaited = inner.awaited.starts_with("http")
                    && running.shared.state().origins.allows(&inner.awaited);
                Ok((is_awaited && self.documents[place].about.url == "about:blank")
                    .then_some("has not loaded"))
            }
            Err(Fault::Gone(_)) => {
                self.documents[outer].handles.remove(&inner.id);
                Ok(Some("could not be read"))
            }
            Err(Fault::Failed(error)) if error.is(ErrorType::NotAllowed) => {
                Ok(Some("is outside the allowed origins"))
            }
            Err(Fault::Failed(error)) if is_timeout(&error) => {
                tracing::debug!("a frame does not answer, and is skipped for a while");
                self.stuck.insert(element, Instant::now());
                Ok(Some("does not answer"))
            }
            Err(fault) => Err(fault),
        }
    }

    fn apply(&mut self, running: &Running, number: u64, changes: Changes) {
        let id = |local: &u32| node_id(number, *local);
        if changes.is_whole {
            self.forget(number);
        }
        changes.gone.iter().for_each(|local| drop(self.entries.remove(&id(local))));
        let now = Instant::now();
        for row in changes.rows {
            let (own, edges, children) = (id(&row.id), row.bounds, row.children.iter().map(id).collect());
            let (placed, moved_before, has_moved) = match self.entries.get(&own) {
                Some(old) if old.edges == edges => (old.placed, old.moved_before, old.has_moved),
                Some(old) => {
                    ((now, self.frames + 1), old.has_moved.then_some(old.placed.0), old.edges.is_some())
                }
                None => ((now, self.frames + 1), None, false),
            };
            let listed = if row.is_virtual { Children::InView } else { Children::All };
            let entry = Entry {
                is_editor: row.is_editor,
                element: row.into(),
                children,
                listed,
                edges,
                placed,
                moved_before,
                has_moved,
            };
            self.entries.insert(own, entry);
            self.report(running, Change::Element(own));
        }
    }

    fn forget(&mut self, number: u64) {
        self.entries.retain(|id, _| owner_and_local(*id).0 != number);
    }

    fn describe_windows(&mut self, running: &Running) {
        let mut windows = Vec::new();
        if let Some(tab) = running.shared.state().tabs.last_mut() {
            let document = self.documents.first().filter(|document| document.frame.tab == tab.id);
            if let Some(About { title, size: (width, height), .. }) = document.map(|document| &document.about)
            {
                (tab.title, tab.viewport) = (title.clone(), Rect::new(0, 0, *width, *height));
            }
            let element = Element {
                value: document.map(|document| document.about.url.clone()),
                bounds: Some(tab.viewport),
                window: Some(WindowId(tab.number)),
                ..Element::new(Role::Window, &tab.title)
            };
            let children = Vec::from_iter(document.map(|document| node_id(document.number, DOCUMENT)));
            let id = node_id(tab.number, 0);
            windows.push(Reading { id, element, detail: Detail::Full, children, listed: Children::All });
            windows.extend(tab.dialog.iter().flat_map(|dialog| dialog.readings()));
        }
        if windows != self.windows {
            self.report(running, Change::Windows);
            windows.iter().for_each(|window| running.shared.report(Change::Element(window.id)));
            self.windows = windows;
        }
    }

    fn report(&mut self, running: &Running, change: Change) {
        self.changes += 1;
        running.shared.report(change);
    }
}

/// A second check after the browser's own filter. It also covers a page that was open before the config changed.
fn check_origin(running: &Running, About { url, is_error, .. }: &About) -> Result<()> {
    if running.shared.state().origins.allows(url) || *is_error {
        return Ok(());
    }
    Err(ErrorType::NotAllowed
        .because(format!("The page {} is outside the allowed origins.", excerpt(url, 200)))
        .with_hint("Leave it with `navigate`, or add its origin to settings.allowedOrigins."))
}
