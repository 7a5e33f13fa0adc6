//! Where an application's frames are on a Wayland desktop. A toolkit does not know, and counts from a corner of its own.
//!
//! A window's place is proven when a rectangle of the tree has the size that the compositor gives. A pop-up's never
//! is: the compositor may move it, and GTK counts its shadow twice.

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

#[derive(Clone)]
pub(super) struct Surface {
    pub object: Object,
    pub window: Window,
    /// From the toolkit's coordinates to the desktop's.
    pub offset: Point,
    pub is_proven: bool,
}

pub(super) struct Surfaces {
    bus: Mutex<Connection>,
    root: Object,
    toolkit: Toolkit,
    events: Arc<Events>,
    /// The last answer, and whether the application has been silent since.
    last: Mutex<(Vec<Surface>, bool)>,
}

impl Surfaces {
    pub fn new(bus: Connection, root: Object, toolkit: Toolkit, events: Arc<Events>) -> Self {
        Self { bus: Mutex::new(bus), root, toolkit, events, last: Mutex::default() }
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
        menus.retain(is_menu);
        menus.iter_mut().for_each(|menu| menu.role = NativeRole::POPUP_MENU);
        let shown =
            if self.toolkit.reports_showing() { NativeStates::SHOWING } else { NativeStates::VISIBLE };
        let mut frames: Vec<_> =
            frames.into_iter().chain(menus).filter(|frame| frame.states.has(shown)).collect();

        let mut surfaces = Vec::new();
        for View { window, .. } in views.iter().filter(|view| view.window.is_top_level()) {
            let Some(index) = self.frame_of(window, &frames, &ask)? else { continue };
            let frame = frames.remove(index);
            let content = self.content_of(&frame, window.client, &ask)?;
            let corner = content.unwrap_or(frame.extents);
            // Qt tells nobody on the bus which dialogs are modal, and most are.
            let is_dialog = frame.kind() == WindowKind::Dialog;
            let modal = frame.states.has(NativeStates::MODAL) || (is_dialog && self.toolkit == Toolkit::Qt);
            let kind = if is_dialog || modal { WindowKind::Dialog } else { WindowKind::Normal };
            surfaces.push(Surface {
                object: frame.object,
                window: Window { kind, modal, ..window.clone() },
                offset: Point::new(window.client.x - corner.x, window.client.y - corner.y),
                is_proven: content.is_some(),
            });
        }
        let Some(parent) = surfaces.first().cloned() else { return Ok(surfaces) };
        for frame in
            frames.into_iter().filter(|frame| matches!(frame.kind(), WindowKind::Popup | WindowKind::ToolTip))
        {
            let bounds = frame.extents.moved_by(parent.offset.x, parent.offset.y);
            let window = Window {
                id: frame.window_id(),
                pid: parent.window.pid,
                kind: frame.kind(),
                owner: Some(parent.window.id),
                bounds,
                client: bounds,
                ..Window::default()
            };
            surfaces
                .insert(0, Surface { object: frame.object, window, offset: parent.offset, is_proven: false });
        }
        Ok(surfaces)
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

    /// The frame with the window's title and size, or else with one of them. Among equals, the active one is on top.
    fn frame_of(
        &self,
        window: &Window,
        frames: &[Frame],
        ask: &impl Fn(Vec<Call>) -> Result<Vec<Reply>>,
    ) -> Result<Option<usize>> {
        let mut best = None;
        for (index, frame) in frames.iter().enumerate() {
            let has_title = !frame.name.is_empty() && window.title.starts_with(&frame.name);
            let fits = self.content_of(frame, window.client, ask)?.is_some();
            let rank = (
                has_title && fits,
                frame.name == window.title,
                fits,
                frame.states.has(NativeStates::ACTIVE),
                index,
            );
            best = best.max((has_title || fits).then_some(rank));
        }
        Ok(best.map(|(.., index)| index))
    }

    /// The frame's own extents, or those of its children where it includes a shadow, if they have the size of `client`.
    fn content_of(
        &self,
        frame: &Frame,
        client: Rect,
        ask: &impl Fn(Vec<Call>) -> Result<Vec<Reply>>,
    ) -> Result<Option<Rect>> {
        let fits =
            |area: &Rect| area.width.abs_diff(client.width).max(area.height.abs_diff(client.height)) <= 1;
        if fits(&frame.extents) {
            return Ok(Some(frame.extents));
        }
        let children = self.children_in(&ask(vec![frame.object.call(ACCESSIBLE, "GetChildren", &())])?[0]);
        let inside = self.frames(children, ask)?.into_iter().map(|child| child.extents);
        let all =
            inside.filter(|child| !child.is_empty() && frame.extents.encloses(*child)).reduce(Rect::union);
        Ok(all.filter(fits))
    }
}

impl WindowSource for Surfaces {
    fn describe(&self, views: &[View]) -> Vec<Window> {
        let patience = PATIENCE[usize::from(lock(&self.last).1)];
        let located = self.locate(views, patience, &bus::starting());
        let mut last = lock(&self.last);
        last.1 = located.map(|surfaces| last.0 = surfaces).is_err();
        let current = |Surface { window, .. }: &Surface| match views
            .iter()
            .map(|view| &view.window)
            .find(|it| it.id == window.id)
        {
            Some(listed) => Some(Window { kind: window.kind, modal: window.modal, ..listed.clone() }),
            None => (!window.is_top_level()).then(|| window.clone()),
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
