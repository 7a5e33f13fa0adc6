//! One application's tree, over AT-SPI.

mod anchors;
mod cache;
mod client;
mod editing;
mod element;
mod event_loop;
mod events;
mod focus;
mod frames;
mod grid;
mod inspect;
mod objects;
mod operations;
mod paragraph_parts;
mod paragraphs;
mod partial;
mod popup_shifts;
mod queries;
mod read;
mod roles;
mod roots;
mod scrolling;
mod sheet;
mod shifts;
mod stand_ins;
mod surfaces;
mod swing;
mod text;
mod text_format;
mod toolkit;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use deskhand_backend::{
    Accessibility, ChangeSink, EventLoop, GridSize, Operation, Progress, Reach, Reading, ScrollPosition,
    Subscription, TextRun, TextSelection, Watch, Window, WindowKind, Windows,
};
use deskhand_base::{Error, Point, Rect, Result};
use deskhand_os::lock;
use deskhand_tree::{Detail, NodeId};
use rustc_hash::FxHashMap;

use self::client::Client;
use self::event_loop::ThreadWatch;
use self::events::Events;
pub(crate) use self::frames::{ListedWindow, WindowLister};
use self::objects::{Object, Objects};
use self::roles::NativeRole;
use self::roots::Placement;
use self::surfaces::Surfaces;
use self::toolkit::Toolkit;
use crate::bus::Connection;
use crate::process::browser::Browser;
use crate::process::threads::Children;
use crate::wayland::{View, Wayland};
use crate::x11::{Display, WindowWatch};

/// A browser that has shown no page this long after waking is taken to have a blank page.
const WAKING_TIME: Duration = Duration::from_secs(3);
/// Qt itself waits 100 ms for the registry, and then handles the key.
const REGISTRY_PATIENCE: Duration = Duration::from_millis(250);

/// What shows an application's windows.
pub(crate) enum Screen {
    /// An X server, which may be Xwayland.
    X11(Arc<Display>),
    Wayland(Arc<Wayland>),
    /// A compositor that tells nothing.
    Unknown,
}

pub(crate) struct Application {
    pid: u32,
    toolkit: Toolkit,
    /// `None` for a Wayland program.
    display: Option<Arc<Display>>,
    wayland: Option<(Arc<Wayland>, Arc<Surfaces>)>,
    state: Mutex<State>,
    /// Shared with the event thread. Never locked across a D-Bus call.
    objects: Arc<Mutex<Objects>>,
    events: Arc<Events>,
    children: Arc<Mutex<Children>>,
    browser: Option<Mutex<Browser>>,
    _window_watch: Option<Mutex<Subscription>>,
    paint: Option<WindowWatch>,
    attached: Instant,
    /// Whether a non-empty web page has been read.
    has_page: AtomicBool,
}

struct State {
    client: Client,
    cache: cache::Cache,
    /// By root.
    placements: FxHashMap<NodeId, Placement>,
    /// The correction of the bounds inside each root pane or pop-over.
    shifts: FxHashMap<NodeId, shifts::Shift>,
    /// On Wayland, for the length of one read.
    popup_views: Option<Vec<View>>,
    unplaced_paragraphs: Vec<Object>,
}

/// One call of the engine: the application's locked state, and the call's deadline and cancellation.
struct Context<'a> {
    state: MutexGuard<'a, State>,
    progress: &'a Progress,
}

impl Application {
    pub fn attach(
        address: &str,
        screen: Screen,
        pid: u32,
        sink: ChangeSink,
        progress: &Progress,
    ) -> Result<Self> {
        let (mut client, toolkit) = Client::open(address, pid, progress)?;
        let objects = Arc::new(Mutex::new(Objects::new(toolkit.reuses_newest_address())));
        let events =
            Arc::new(Events::listen(address, &client.root, objects.clone(), sink.clone(), progress)?);
        let (display, wayland) = match screen {
            Screen::X11(display) => (Some(display), None),
            Screen::Wayland(wayland) => {
                let bus = Connection::to_bus(address, progress)?;
                let surfaces = Arc::new(Surfaces::new(
                    bus,
                    client.root.clone(),
                    toolkit,
                    events.clone(),
                    wayland.lists_popups(),
                ));
                wayland.add_source(pid, Arc::<Surfaces>::downgrade(&surfaces));
                (None, Some((wayland, surfaces)))
            }
            Screen::Unknown => (None, None),
        };
        let _window_watch =
            wayland.as_ref().map(|(wayland, _)| wayland.watch(sink.clone()).map(Mutex::new)).transpose()?;
        let paint = display.as_ref().map(|display| display.watch(pid, sink)).transpose()?;
        if toolkit.has_useful_cache() {
            client.connect_directly(progress)?;
        }
        let root = client.root.clone();
        let state = Mutex::new(State {
            client,
            cache: Default::default(),
            placements: FxHashMap::default(),
            shifts: FxHashMap::default(),
            popup_views: None,
            unplaced_paragraphs: Vec::new(),
        });
        let (attached, has_page) = (Instant::now(), AtomicBool::new(false));
        let application = Self {
            pid,
            toolkit,
            display,
            wayland,
            state,
            objects,
            events,
            children: Arc::default(),
            browser: toolkit.is_browser().then(|| Mutex::new(Browser::new(pid))),
            _window_watch,
            paint,
            attached,
            has_page,
        };
        if toolkit.needs_waking() {
            application.wake(&mut application.context(progress), &root)?;
        }
        Ok(application)
    }

    fn context<'a>(&'a self, progress: &'a Progress) -> Context<'a> {
        Context { state: lock(&self.state), progress }
    }

    /// The windows of all processes, topmost first. Empty where the compositor tells nothing.
    fn all_windows(&self) -> Result<Vec<Window>> {
        if let Some((wayland, _)) = &self.wayland {
            return Ok(wayland.views()?.into_iter().map(|view| view.window).collect());
        }
        self.display.as_deref().map_or(Ok(Vec::new()), Windows::list)
    }

    /// The bounds of the application's pop-up windows, topmost first.
    fn popups(&self) -> Result<Vec<Rect>> {
        let windows = self.all_windows()?.into_iter();
        Ok(windows
            .filter(|it| it.pid == self.pid && it.kind == WindowKind::Popup)
            .map(|it| it.bounds)
            .collect())
    }

    fn await_pages(&self, progress: &Progress) -> Result<()> {
        self.browser.as_ref().map_or(Ok(()), |browser| lock(browser).catch_up(progress))
    }

    fn object(&self, id: NodeId) -> Result<Object> {
        lock(&self.objects).get(id).map(|known| known.object.clone()).ok_or_else(Error::element_gone)
    }
}

impl Accessibility for Application {
    fn roots(&self, progress: &Progress) -> Result<Vec<NodeId>> {
        self.read_roots(&mut self.context(progress))
    }

    fn read(
        &self,
        ids: &[NodeId],
        detail: Detail,
        reach: Reach,
        progress: &Progress,
    ) -> Result<Vec<Reading>> {
        self.read_elements(&mut self.context(progress), ids, detail, reach)
    }

    fn maybe_drawn(&self, ids: &[NodeId], progress: &Progress) -> Result<Vec<NodeId>> {
        self.probe(&mut self.context(progress), ids)
    }

    fn flush_changes(&self, progress: &Progress) -> Result<()> {
        self.await_pages(progress)?;
        self.events.flush(progress)?;
        self.paint.as_ref().map_or(Ok(()), WindowWatch::flush)
    }

    fn await_keys(&self, progress: &Progress) -> Result<()> {
        if !self.toolkit.defers_keys() {
            return Ok(());
        }
        // The bus keeps order. In turn, the answers show that the keys were offered, were let go, are queued, and are handled.
        self.events.flush(progress)?;
        let registry = Object::new(client::REGISTRY, objects::ROOT_PATH);
        self.context(progress)
            .call_within(registry.call(objects::ACCESSIBLE, "GetRole", &()), REGISTRY_PATIENCE)?;
        self.events.flush(progress)?;
        self.events.flush(progress)
    }

    fn watch(&self) -> Watch {
        let sees_paint = self.display.as_deref().is_some_and(Display::reports_painting);
        if sees_paint { Watch::EventsAndPaint } else { Watch::Events }
    }

    fn may_lag_behind_paint(&self) -> bool {
        !self.toolkit.has_one_event_loop()
    }

    fn event_loop(&self) -> Option<Arc<dyn EventLoop>> {
        let display =
            self.display.clone().filter(|it| self.toolkit.has_one_event_loop() && !it.is_xwayland())?;
        Some(Arc::new(ThreadWatch::start(self.pid, self.events.clone(), display, self.children.clone())))
    }

    fn is_waking(&self) -> bool {
        self.toolkit.needs_waking()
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
        let cx = &mut self.context(progress);
        self.check_places_proven(cx, root)?;
        self.hit_test(cx, root, point)
    }

    fn guess_element_at(&self, root: NodeId, point: Point, progress: &Progress) -> Option<Vec<NodeId>> {
        self.toolkit
            .hit_test_lags()
            .then(|| self.descend_to(&mut self.context(progress), root, point).ok())?
    }

    fn text(&self, id: NodeId, progress: &Progress) -> Result<Option<String>> {
        let cx = &mut self.context(progress);
        if self.toolkit.is_swing() {
            self.refresh_items(cx, &[id])?;
        }
        Ok(self.segments(cx, id)?.map(|segments| text::joined(&segments)))
    }

    fn selection_in_text(&self, id: NodeId, progress: &Progress) -> Result<Option<TextSelection>> {
        self.selection_in_segments(&mut self.context(progress), id)
    }

    fn text_runs(&self, id: NodeId, range: Range<usize>, progress: &Progress) -> Result<Vec<TextRun>> {
        self.read_runs(&mut self.context(progress), id, range)
    }

    fn action_names(&self, id: NodeId, progress: &Progress) -> Result<Option<Vec<String>>> {
        let cx = &mut self.context(progress);
        self.refresh_cells(cx, &[id])?;
        let mut names = operations::action_names(cx, &self.object(id)?)?;
        names.retain(|name| !name.is_empty());
        Ok(Some(names))
    }

    fn selection(&self, id: NodeId, progress: &Progress) -> Result<Option<TextSelection>> {
        self.read_selection(&mut self.context(progress), self.editor_of(id))
    }

    fn last_focused(&self, near: NodeId, progress: &Progress) -> Result<Option<NodeId>> {
        self.events.flush(progress)?;
        let (object, mut objects) = (self.events.focus().last().cloned(), lock(&self.objects));
        Ok(object.map(|object| objects.find_or_add(object, near)))
    }

    fn focus_count(&self, progress: &Progress) -> Result<u64> {
        self.events.flush(progress)?;
        Ok(self.events.focus().count)
    }

    fn password_length(&self, id: NodeId, progress: &Progress) -> Result<Option<usize>> {
        let count = self.context(progress).get(&self.object(id)?, objects::TEXT, "CharacterCount")?;
        Ok(count.property::<i32>().and_then(|count| count.try_into().ok()))
    }

    fn perform(&self, id: NodeId, operation: &Operation, progress: &Progress) -> Result<()> {
        self.operate(&mut self.context(progress), id, operation)
    }

    fn grid_size(&self, grid: NodeId, progress: &Progress) -> Result<GridSize> {
        self.size_of_grid(&mut self.context(progress), &self.object(grid)?)
    }

    fn grid_cells(
        &self,
        grid: NodeId,
        places: &[(u32, u32)],
        progress: &Progress,
    ) -> Result<Vec<Option<NodeId>>> {
        self.cells_of(&mut self.context(progress), grid, places)
    }

    fn cell_at(&self, sheet: NodeId, point: Point, progress: &Progress) -> Result<Option<NodeId>> {
        self.sheet_cell_at(&mut self.context(progress), sheet, point)
    }

    fn column_headers(&self, grid: NodeId, progress: &Progress) -> Result<Vec<String>> {
        self.header_names(&mut self.context(progress), grid)
    }

    fn find_item(&self, container: NodeId, name: &str, progress: &Progress) -> Result<Option<NodeId>> {
        self.search(&mut self.context(progress), container, name)
    }

    fn finds_items_by_scrolling(&self) -> bool {
        self.toolkit.recycles_rows()
    }

    fn places_popups(&self) -> bool {
        self.wayland.as_ref().is_none_or(|(wayland, _)| wayland.lists_popups())
    }

    fn takes_emoji_keys(&self) -> bool {
        // On Wayland, Chromium cuts a key's character to 16 bits.
        !(self.toolkit.drops_emoji() || (self.wayland.is_some() && self.toolkit == Toolkit::Chromium))
    }

    fn all_items(&self, container: NodeId, most: usize, progress: &Progress) -> Result<Vec<NodeId>> {
        let role = lock(&self.objects).get(container).and_then(|known| known.role);
        match role {
            Some(NativeRole::DOCUMENT_TEXT) => {
                self.all_paragraphs(&mut self.context(progress), container, most)
            }
            _ => self.all_cells(&mut self.context(progress), container, most),
        }
    }

    fn scroll_position(&self, container: NodeId, progress: &Progress) -> Result<ScrollPosition> {
        self.position_of(&mut self.context(progress), container)
    }

    fn set_scroll_offset(&self, container: NodeId, offset: f64, progress: &Progress) -> Result<()> {
        self.set_offset(&mut self.context(progress), container, offset)
    }
}
