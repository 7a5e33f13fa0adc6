//! Where an application's frames are on a Wayland desktop. A toolkit does not know, and counts from a corner of its own.
//!
//! A window's place is proven when a rectangle of the tree has a size that the compositor gives for it. sway lists no
//! pop-ups, and toolkits only guess where the compositor has put one.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use deskhand_backend::{Progress, Window, WindowKind};
use deskhand_base::{Point, Rect, Result};
use deskhand_os::lock;

use super::events::Events;
use super::frames::Frame;
use super::objects::{ACCESSIBLE, Object, Reference};
use super::roles::{NativeRole, NativeStates};
use super::toolkit::Toolkit;
use crate::bus::{self, Call, Connection, Reply};
use crate::wayland::{View, WindowSource};

/// How long a listing of windows waits for an application that answered last time, and for one that did not.
const PATIENCE: [Duration; 2] = [Duration::from_secs(1), Duration::from_millis(50)];

const LARGEST_SCALE: i32 = 4;
/// Above and below a window together.
const LARGEST_SHADOW: i32 = 120;
const LARGEST_MARGIN: i32 = 30;
const BORDER: RangeInclusive<i32> = 0..=4;
const TITLE_BAR: RangeInclusive<i32> = 24..=50;
/// How deep in a frame the box that leaves out its shadow may be.
const CONTENT_DEPTH: usize = 5;

#[derive(Clone)]
pub(super) struct Surface {
    pub object: Object,
    pub window: Window,
    /// From the toolkit's coordinates to the desktop's.
    pub offset: Point,
    /// GNOME may count a scaled monitor in its real pixels.
    pub scale: i32,
    pub is_proven: bool,
    is_listed: bool,
}

impl Surface {
    /// One of its pop-ups that the compositor does not list. Its place is unknown if `bounds` are empty.
    fn popup(&self, frame: Frame, kind: WindowKind, bounds: Rect) -> Self {
        let (id, pid, owner) = (frame.window_id(), self.window.pid, Some(self.window.id));
        let window = Window { id, pid, kind, owner, bounds, client: bounds, ..Window::default() };
        Self {
            object: frame.object,
            window,
            is_listed: false,
            is_proven: self.is_proven && !bounds.is_empty(),
            ..*self
        }
    }
}

/// How a frame lies on a window: the corner of each that coincide, and the scale.
#[derive(Clone, Copy)]
struct Fit {
    offset: Point,
    scale: i32,
}

impl Fit {
    fn of(own: Rect, shown: Rect) -> Option<Self> {
        let fits = |scale: &i32| {
            let is_near =
                |own: i32, shown: i32| own.saturating_mul(*scale).abs_diff(shown) <= scale.unsigned_abs();
            !own.is_empty() && is_near(own.width, shown.width) && is_near(own.height, shown.height)
        };
        (1..=LARGEST_SCALE).find(fits).map(|scale| Self::at(own, shown, scale))
    }

    fn at(own: Rect, shown: Rect, scale: i32) -> Self {
        let along = |shown: i32, own: i32| shown.saturating_sub(own.saturating_mul(scale));
        Self { offset: Point::new(along(shown.x, own.x), along(shown.y, own.y)), scale }
    }

    /// Qt leaves its own title bar out of the tree. The border is the same on the other three sides.
    fn inside_decoration(own: Rect, shown: Rect) -> Option<Self> {
        (1..=LARGEST_SCALE).find_map(|scale| {
            let across = shown.width.saturating_sub(own.width.saturating_mul(scale));
            let top =
                shown.height.saturating_sub(own.height.saturating_mul(scale)).saturating_sub(across / 2);
            let is_decoration = across % 2 == 0
                && BORDER.contains(&(across / 2 / scale))
                && TITLE_BAR.contains(&(top / scale));
            is_decoration.then(|| Self::at(own, shown.moved_by(across / 2, top), scale))
        })
    }
}

pub(super) struct Surfaces {
    bus: Mutex<Connection>,
    root: Object,
    toolkit: Toolkit,
    events: Arc<Events>,
    lists_popups: bool,
    /// The last answer, and whether the application has been silent since.
    last: Mutex<(Vec<Surface>, bool)>,
}

impl Surfaces {
    pub fn new(
        bus: Connection,
        root: Object,
        toolkit: Toolkit,
        events: Arc<Events>,
        lists_popups: bool,
    ) -> Self {
        Self { bus: Mutex::new(bus), root, toolkit, events, lists_popups, last: Mutex::default() }
    }

    /// Topmost first.
    pub fn locate(&self, views: &[View], patience: Duration, progress: &Progress) -> Result<Vec<Surface>> {
        let ask = |calls: Vec<Call>| {
            lock(&self.bus).call_all_within(calls, patience, progress)?.ok_or_else(bus::unresponsive)
        };
        let listed = ask(vec![self.root.call(ACCESSIBLE, "GetChildren", &())])?;
        let mut objects = self.children_in(&listed[0]);
        let count = objects.len();
        if self.toolkit.omits_popups() {
            let unlisted =
                self.events.unlisted().into_iter().rev().filter(|object| !objects.contains(object));
            objects.extend(unlisted.collect::<Vec<_>>());
        }
        let mut frames = self.frames(objects, &ask)?;
        // Qt shows a combo box's list in a frame with no name.
        let is_menu = |frame: &Frame| {
            frame.role == NativeRole::POPUP_MENU || (frame.role == NativeRole::FRAME && frame.name.is_empty())
        };
        let mut menus = frames.split_off(count);
        menus.retain(|frame| {
            is_menu(frame) || frame.role == NativeRole::TOOL_TIP || frame.role == NativeRole::MENU
        });
        menus.iter_mut().filter(|frame| is_menu(frame)).for_each(|menu| menu.role = NativeRole::POPUP_MENU);
        let shown = self.toolkit.shown_state();
        let mut frames: Vec<_> =
            frames.into_iter().chain(menus).filter(|frame| frame.states.has(shown)).collect();

        let mut surfaces = Vec::new();
        for view @ View { window, .. } in views.iter().filter(|view| view.window.is_top_level()) {
            let Some((index, fit)) = self.frame_of(view, &frames, &ask)? else { continue };
            let frame = frames.remove(index);
            // Qt tells nobody on the bus which dialogs are modal, and most are.
            let is_dialog = frame.kind() == WindowKind::Dialog;
            let modal = frame.states.has(NativeStates::MODAL)
                || window.modal
                || (is_dialog && self.toolkit == Toolkit::Qt);
            let kind = if is_dialog || modal { WindowKind::Dialog } else { window.kind };
            let Fit { offset, scale } = fit.unwrap_or(Fit::at(frame.extents, window.client, 1));
            let window = Window { kind, modal, ..window.clone() };
            surfaces.push(Surface {
                object: frame.object,
                window,
                offset,
                scale,
                is_proven: fit.is_some(),
                is_listed: true,
            });
        }
        let Some(parent) = surfaces.first() else { return Ok(surfaces) };
        let mut popups = listed_popups(views, &mut frames, parent);
        if self.toolkit.lists_bubbles_twice() {
            // A bubble is a part of its window to the compositor, and only Chromium places it.
            let bubbles =
                frames.extract_if(.., |frame| !frame.name.is_empty() && frame.role != NativeRole::FRAME);
            popups.extend(bubbles.map(|frame| {
                let Rect { x, y, width, height } = frame.extents;
                let [x, y, width, height] =
                    [x, y, width, height].map(|length| length.saturating_mul(parent.scale));
                parent.popup(
                    frame,
                    WindowKind::Popup,
                    Rect::new(x, y, width, height).moved_by(parent.offset.x, parent.offset.y),
                )
            }));
        }
        if !self.lists_popups {
            popups.extend(self.unlisted_popups(frames, parent, &ask)?);
        }
        Ok([popups, surfaces].concat())
    }

    /// They have no bounds.
    fn unlisted_popups(
        &self,
        frames: Vec<Frame>,
        parent: &Surface,
        ask: &impl Fn(Vec<Call>) -> Result<Vec<Reply>>,
    ) -> Result<Vec<Surface>> {
        let mut popups = Vec::new();
        for frame in frames.into_iter().rev() {
            // Chromium calls frames showing that it keeps for later. It keeps no menus.
            let holds_menu = || {
                Result::Ok(self.inside(&frame.object, ask)?.iter().any(|it| it.role == NativeRole::MENU_BAR))
            };
            let kind = match frame.kind() {
                kind @ (WindowKind::Popup | WindowKind::ToolTip) => kind,
                _ if self.toolkit == Toolkit::Chromium && holds_menu()? => WindowKind::Popup,
                _ => continue,
            };
            popups.push(parent.popup(frame, kind, Rect::default()));
        }
        Ok(popups)
    }

    fn children_in(&self, reply: &Reply) -> Vec<Object> {
        let children: Vec<Reference> = reply.value().unwrap_or_default();
        children.into_iter().filter_map(|child| self.root.follow(child)).collect()
    }

    fn frames(
        &self,
        objects: Vec<Object>,
        ask: &impl Fn(Vec<Call>) -> Result<Vec<Reply>>,
    ) -> Result<Vec<Frame>> {
        let answers =
            ask(objects.iter().flat_map(|it| Frame::queries(it, self.toolkit.coordinates())).collect())?;
        Ok(Frame::all(objects, &answers))
    }

    fn inside(&self, object: &Object, ask: &impl Fn(Vec<Call>) -> Result<Vec<Reply>>) -> Result<Vec<Frame>> {
        self.frames(self.children_in(&ask(vec![object.call(ACCESSIBLE, "GetChildren", &())])?[0]), ask)
    }

    /// The frame with the window's title and size, or else with one of them. Among equals, the active one is on top.
    fn frame_of(
        &self,
        view: &View,
        frames: &[Frame],
        ask: &impl Fn(Vec<Call>) -> Result<Vec<Reply>>,
    ) -> Result<Option<(usize, Option<Fit>)>> {
        let mut candidates = Vec::new();
        for (index, frame) in frames.iter().enumerate() {
            let title = &view.window.title;
            let has_title = !frame.name.is_empty()
                && (title.starts_with(&frame.name) || (!title.is_empty() && frame.name.starts_with(title)));
            let fit = self.fit(frame, view, ask)?;
            let is_active = frame.states.has(NativeStates::ACTIVE) == view.is_focused;
            let rank = (has_title && fit.is_some(), frame.name == *title, fit.is_some(), is_active, index);
            candidates.extend((has_title || fit.is_some()).then_some((rank, fit)));
        }
        Ok(candidates.into_iter().max_by_key(|(rank, _)| *rank).map(|((.., index), fit)| (index, fit)))
    }

    /// A frame's extents may include its shadow. Where the compositor does not tell that size, what is inside the frame
    /// has the window's.
    fn fit(
        &self,
        frame: &Frame,
        view: &View,
        ask: &impl Fn(Vec<Call>) -> Result<Vec<Reply>>,
    ) -> Result<Option<Fit>> {
        let (whole, client) = (frame.extents, view.window.client);
        let direct = view.buffer.into_iter().chain([client]).find_map(|shown| Fit::of(whole, shown));
        if direct.is_some() || self.toolkit == Toolkit::Qt {
            return Ok(direct.or_else(|| Fit::inside_decoration(whole, client)));
        }
        let mut holder = frame.object.clone();
        for _ in 0..CONTENT_DEPTH {
            let mut inside = self.inside(&holder, ask)?;
            inside.retain(|child| !child.extents.is_empty() && whole.encloses(child.extents));
            let fills = inside.iter().position(|child| child.extents == whole);
            let all = inside.iter().map(|child| child.extents).filter(|it| *it != whole).reduce(Rect::union);
            // A dialog's contents have a margin, but its title bar spans the window.
            let spare = whole.height.saturating_sub(client.height);
            let bar = all.filter(|all| {
                all.width == client.width
                    && (0..=spare).contains(&(all.y - whole.y))
                    && spare <= LARGEST_SHADOW
            });
            let by_bar = bar
                .filter(|all| (0..=LARGEST_MARGIN).contains(&(client.height - all.height)))
                .map(|bar| Fit::at(bar, client, 1));
            match (
                all.and_then(|all| Fit::of(all, client)).or(by_bar.filter(|_| self.toolkit == Toolkit::Atk)),
                fills,
            ) {
                (None, Some(index)) => holder = inside.swap_remove(index).object,
                (fit, _) => return Ok(fit),
            }
        }
        Ok(None)
    }
}

/// Pairs pop-ups with the frames of their size, the newest of each first. GTK 3 may have two frames for one pop-up: a
/// menu, and the window around it.
fn listed_popups(views: &[View], free: &mut Vec<Frame>, parent: &Surface) -> Vec<Surface> {
    let mut surface = |view: &View, is_around_menu: bool| {
        let fit = |frame: &Frame| {
            let sizes = view.buffer.into_iter().chain([view.window.bounds]);
            sizes.filter_map(|shown| Fit::of(frame.extents, shown)).find(|fit| fit.scale == parent.scale)
        };
        let mut frames =
            free.iter().enumerate().rev().filter(|(_, it)| !is_around_menu || it.role == NativeRole::WINDOW);
        let (index, Fit { offset, scale }) = frames.find_map(|(index, frame)| Some((index, fit(frame)?)))?;
        let frame = free.remove(index);
        let kind = if frame.kind() == WindowKind::ToolTip { WindowKind::ToolTip } else { view.window.kind };
        let window = Window { kind, ..view.window.clone() };
        Some(Surface { object: frame.object, window, offset, scale, is_proven: true, is_listed: true })
    };
    let popups = || views.iter().filter(|view| !view.window.is_top_level());
    let own: Vec<_> = popups().filter_map(|view| surface(view, false)).collect();
    own.into_iter().chain(popups().filter_map(|view| surface(view, true))).collect()
}

impl WindowSource for Surfaces {
    fn describe(&self, views: &[View]) -> Vec<Window> {
        let patience = PATIENCE[usize::from(lock(&self.last).1)];
        let located = self.locate(views, patience, &bus::starting());
        let mut last = lock(&self.last);
        last.1 = located.map(|surfaces| last.0 = surfaces).is_err();
        let current = |Surface { window, is_listed, .. }: &Surface| match views
            .iter()
            .map(|view| &view.window)
            .find(|it| it.id == window.id)
        {
            Some(listed) => Some(Window { kind: window.kind, modal: window.modal, ..listed.clone() }),
            None => (!is_listed).then(|| window.clone()),
        };
        last.0.iter().filter_map(current).collect()
    }

    fn ping(&self, progress: &Progress) -> Result<()> {
        // The first call may be answered in the turn that reads the input, before that is handled.
        (0..2).try_for_each(|_| {
            lock(&self.bus).call(self.root.call(ACCESSIBLE, "GetRole", &()), progress).map(drop)
        })
    }
}
