//! One application's tree, over AT-SPI.

mod anchors;
mod cache;
mod draft;
mod editing;
mod element;
mod events;
mod frames;
mod grid;
mod inspect;
mod link;
mod objects;
mod operations;
mod paragraph_parts;
mod paragraphs;
mod questions;
mod read;
mod roles;
mod roots;
mod scrolling;
mod sheet;
mod shifts;
mod toolkit;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use deskhand_backend::{
    Accessibility, ChangeSink, GridSize, Operation, Progress, Reach, Reading, ScrollPosition, TextSelection,
    Watch,
};
use deskhand_base::{Error, Point, Result};
use deskhand_os::lock;
use deskhand_tree::{Detail, NodeId};
use rustc_hash::FxHashMap;

use self::events::Events;
pub(crate) use self::frames::{Census, Listed};
use self::link::Link;
use self::objects::{Object, Objects};
use self::roles::NativeRole;
use self::roots::Placement;
use self::toolkit::Toolkit;
use crate::x11::{Display, WindowWatch};

/// A woken browser that has shown no page by then has a blank one.
const WAKING_TIME: Duration = Duration::from_secs(3);

pub(crate) struct Application {
    pid: u32,
    toolkit: Toolkit,
    /// `None` under Wayland.
    display: Option<Arc<Display>>,
    state: Mutex<State>,
    /// Shared with the thread that listens, and never held across a call.
    objects: Arc<Mutex<Objects>>,
    events: Events,
    paint: Option<WindowWatch>,
    attached: Instant,
    /// Whether a web page with something in it has been read.
    has_page: AtomicBool,
}

struct State {
    link: Link,
    outlines: cache::Outlines,
    /// By root.
    placements: FxHashMap<NodeId, Placement>,
    /// By root pane or pop-over: how far off the bounds in it are.
    shifts: FxHashMap<NodeId, shifts::Shift>,
    placeless_paragraphs: Vec<Object>,
}

impl Application {
    pub fn attach(
        address: &str,
        display: Option<Arc<Display>>,
        pid: u32,
        sink: ChangeSink,
        progress: &Progress,
    ) -> Result<Self> {
        let (mut link, toolkit) = Link::open(address, pid, progress)?;
        let objects = Arc::new(Mutex::new(Objects::new(toolkit.reuses_newest_address())));
        let events = Events::listen(address, &link.root, objects.clone(), sink.clone(), progress)?;
        let paint = display.as_ref().map(|display| display.watch(pid, sink)).transpose()?;
        if toolkit.has_useful_cache() {
            link.go_direct(progress)?;
        }
        let root = link.root.clone();
        let state = Mutex::new(State {
            link,
            outlines: Default::default(),
            placements: FxHashMap::default(),
            shifts: FxHashMap::default(),
            placeless_paragraphs: Vec::new(),
        });
        let (attached, has_page) = (Instant::now(), AtomicBool::new(false));
        let application = Self { pid, toolkit, display, state, objects, events, paint, attached, has_page };
        if toolkit.sleeps() {
            application.wake(&mut lock(&application.state), &root, progress)?;
        }
        Ok(application)
    }

    fn object(&self, id: NodeId) -> Result<Object> {
        lock(&self.objects).get(id).map(|known| known.object.clone()).ok_or_else(Error::element_gone)
    }
}

impl Accessibility for Application {
    fn roots(&self, progress: &Progress) -> Result<Vec<NodeId>> {
        self.read_roots(&mut lock(&self.state), progress)
    }

    fn read(
        &self,
        ids: &[NodeId],
        detail: Detail,
        reach: Reach,
        progress: &Progress,
    ) -> Result<Vec<Reading>> {
        self.read_elements(&mut lock(&self.state), ids, detail, reach, progress)
    }

    fn maybe_drawn(&self, ids: &[NodeId], progress: &Progress) -> Result<Vec<NodeId>> {
        self.probe(&mut lock(&self.state), ids, progress)
    }

    fn flush_changes(&self, progress: &Progress) -> Result<()> {
        self.events.flush(progress)?;
        self.paint.as_ref().map_or(Ok(()), WindowWatch::flush)
    }

    fn watch(&self) -> Watch {
        let sees_paint = self.display.as_deref().is_some_and(Display::reports_painting);
        if sees_paint { Watch::EventsAndPaint } else { Watch::Events }
    }

    fn is_waking(&self) -> bool {
        self.toolkit.sleeps()
            && !self.has_page.load(Ordering::Relaxed)
            && self.attached.elapsed() < WAKING_TIME
    }

    fn forget(&self, ids: &[NodeId]) {
        let mut objects = lock(&self.objects);
        ids.iter().for_each(|&id| objects.forget(id));
    }

    fn runtime_id(&self, id: NodeId) -> Vec<i64> {
        vec![i64::from(self.pid), id.0.cast_signed()]
    }

    fn element_at(&self, root: NodeId, point: Point, progress: &Progress) -> Result<Vec<NodeId>> {
        self.hit_test(&mut lock(&self.state), root, point, progress)
    }

    fn text(&self, id: NodeId, progress: &Progress) -> Result<Option<String>> {
        let state = &mut lock(&self.state);
        match self.parts_if_split(state, id, progress)? {
            Some(parts) => Ok(Some(paragraph_parts::joined(&parts))),
            None => self.whole_text(state, &self.object(id)?, 0, progress),
        }
    }

    fn selection(&self, id: NodeId, progress: &Progress) -> Result<Option<TextSelection>> {
        self.read_selection(&mut lock(&self.state), id, progress)
    }

    fn last_focused(&self, near: NodeId, progress: &Progress) -> Result<Option<NodeId>> {
        self.events.flush(progress)?;
        let (object, mut objects) = (self.events.last_focused(), lock(&self.objects));
        Ok(object.map(|object| objects.find(&object).unwrap_or_else(|| objects.intern(object, Some(near)))))
    }

    fn perform(&self, id: NodeId, operation: &Operation, progress: &Progress) -> Result<()> {
        self.operate(&mut lock(&self.state), id, operation, progress)
    }

    fn grid_size(&self, grid: NodeId, progress: &Progress) -> Result<GridSize> {
        self.size_of_grid(&mut lock(&self.state), &self.object(grid)?, progress)
    }

    fn grid_cells(
        &self,
        grid: NodeId,
        places: &[(u32, u32)],
        progress: &Progress,
    ) -> Result<Vec<Option<NodeId>>> {
        self.cells_of(&mut lock(&self.state), grid, places, progress)
    }

    fn column_headers(&self, grid: NodeId, progress: &Progress) -> Result<Vec<String>> {
        self.header_names(&mut lock(&self.state), grid, progress)
    }

    fn find_item(&self, container: NodeId, name: &str, progress: &Progress) -> Result<Option<NodeId>> {
        self.search(&mut lock(&self.state), container, name, progress)
    }

    fn all_items(&self, container: NodeId, most: usize, progress: &Progress) -> Result<Vec<NodeId>> {
        let role = lock(&self.objects).get(container).and_then(|known| known.role);
        match role {
            Some(NativeRole::DOCUMENT_TEXT) => {
                self.all_paragraphs(&mut lock(&self.state), container, most, progress)
            }
            _ => self.all_cells(&mut lock(&self.state), container, most, progress),
        }
    }

    fn scroll_position(&self, container: NodeId, progress: &Progress) -> Result<ScrollPosition> {
        self.position_of(&mut lock(&self.state), container, progress)
    }

    fn set_scroll_offset(&self, container: NodeId, offset: f64, progress: &Progress) -> Result<()> {
        self.set_offset(&mut lock(&self.state), container, offset, progress)
    }
}
