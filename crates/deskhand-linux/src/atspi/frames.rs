//! The list of windows from AT-SPI alone, for a Wayland compositor that deskhand cannot ask.

use std::hash::BuildHasher;
use std::time::Duration;

use deskhand_backend::{Progress, Window, WindowKind};
use deskhand_base::{Rect, Result};
use deskhand_tree::WindowId;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::client::registered;
use super::objects::{ACCESSIBLE, COMPONENT, Object, Reference};
use super::roles::{NativeRole, NativeStates};
use super::toolkit::WINDOW_COORDINATES;
use crate::bus::{Call, Connection, Reply};

/// How long a listing waits for an application. After that, the application's previous windows are listed.
const PATIENCE: Duration = Duration::from_secs(1);
/// The wait for an application that was silent last time, so that a frozen one does not slow every listing.
const SHORT_PATIENCE: Duration = Duration::from_millis(50);

/// A child of an application's root.
pub(super) struct Frame {
    pub object: Object,
    pub name: String,
    pub role: NativeRole,
    pub states: NativeStates,
    pub extents: Rect,
}

impl Frame {
    pub const QUERY_COUNT: usize = 4;

    pub fn queries(object: &Object, coordinates: u32) -> [Call; Self::QUERY_COUNT] {
        [
            object.get(ACCESSIBLE, "Name"),
            object.call(ACCESSIBLE, "GetRole", &()),
            object.call(ACCESSIBLE, "GetState", &()),
            object.call(COMPONENT, "GetExtents", &coordinates),
        ]
    }

    pub fn all(objects: Vec<Object>, answers: &[Reply]) -> Vec<Self> {
        let frame = |(object, answers): (Object, &[Reply])| Self {
            object,
            name: answers[0].property().unwrap_or_default(),
            role: NativeRole(answers[1].value().unwrap_or_default()),
            states: answers[2].states().unwrap_or_default(),
            extents: answers[3].rect().unwrap_or_default(),
        };
        objects.into_iter().zip(answers.chunks_exact(Self::QUERY_COUNT)).map(frame).collect()
    }

    /// The same in every process, and small enough for any reader of JSON.
    pub fn window_id(&self) -> WindowId {
        WindowId(FxBuildHasher.hash_one(&self.object) >> 16)
    }

    /// The shown frames, as windows. The stacking order is a guess: pop-ups, modal dialogs, the active window, the
    /// rest.
    pub fn windows(frames: &[Self], pid: u32) -> Vec<ListedWindow> {
        let shown = frames.iter().rev().filter(|frame| frame.states.has(NativeStates::SHOWING));
        let mut listed: Vec<_> = shown.map(|frame| frame.listed(pid)).collect();
        listed.sort_by_key(|ListedWindow { window, is_active }| {
            (!matches!(window.kind, WindowKind::Popup | WindowKind::ToolTip), !window.modal, !is_active)
        });
        listed
    }

    pub fn kind(&self) -> WindowKind {
        match self.role {
            NativeRole::FRAME => WindowKind::Normal,
            NativeRole::TOOL_TIP => WindowKind::ToolTip,
            _ if self.name.is_empty() && !self.states.has(NativeStates::MODAL) => WindowKind::Popup,
            NativeRole::POPUP_MENU | NativeRole::MENU => WindowKind::Popup,
            // Qt gives a plain widget that is a window the role of a box.
            NativeRole::FILLER => WindowKind::Normal,
            _ => WindowKind::Dialog,
        }
    }

    fn listed(&self, pid: u32) -> ListedWindow {
        let bounds = Rect::new(0, 0, self.extents.width.max(0), self.extents.height.max(0));
        let window = Window {
            id: self.window_id(),
            title: self.name.clone(),
            pid,
            kind: self.kind(),
            bounds,
            client: bounds,
            modal: self.states.has(NativeStates::MODAL),
            ..Window::default()
        };
        ListedWindow { window, is_active: self.states.has(NativeStates::ACTIVE) }
    }
}

#[derive(Clone)]
pub(crate) struct ListedWindow {
    pub window: Window,
    pub is_active: bool,
}

#[derive(Default)]
struct Known {
    windows: Vec<ListedWindow>,
    was_silent: bool,
}

/// Asks every application on the bus for its windows.
pub(crate) struct WindowLister {
    bus: Connection,
    known: FxHashMap<Object, Known>,
}

impl WindowLister {
    pub fn open(address: &str, progress: &Progress) -> Result<Self> {
        Ok(Self { bus: Connection::to_bus(address, progress)?, known: FxHashMap::default() })
    }

    pub fn check_bus(&mut self, progress: &Progress) -> Result<()> {
        self.bus.call(Call::to_bus("GetId", &()), progress).map(drop)
    }

    /// The active application's windows come first.
    pub fn list(&mut self, progress: &Progress) -> Result<Vec<ListedWindow>> {
        let mut before = std::mem::take(&mut self.known);
        let mut applications = Vec::new();
        for (root, pid) in registered(&mut self.bus, progress)? {
            let mut known = before.remove(&root).unwrap_or_default();
            let timeout = if known.was_silent { SHORT_PATIENCE } else { PATIENCE };
            match self.windows_of(&root, pid, timeout, progress)? {
                Some(windows) => known = Known { windows, was_silent: false },
                None => {
                    tracing::debug!(pid, "the application does not answer: keeping its last windows");
                    known.was_silent = true;
                }
            }
            applications.push(known.windows.clone());
            self.known.insert(root, known);
        }
        applications.sort_by_key(|windows| !windows.iter().any(|listed| listed.is_active));
        Ok(applications.concat())
    }

    fn windows_of(
        &mut self,
        root: &Object,
        pid: u32,
        timeout: Duration,
        progress: &Progress,
    ) -> Result<Option<Vec<ListedWindow>>> {
        let queries = [root.get(ACCESSIBLE, "Name"), root.call(ACCESSIBLE, "GetChildren", &())];
        let Some(about) = self.bus.call_all_within(queries, timeout, progress)? else { return Ok(None) };
        let children: Vec<Reference> = about[1].value().unwrap_or_default();
        let objects: Vec<_> = children.into_iter().filter_map(|child| root.follow(child)).collect();
        let queries = objects.iter().flat_map(|object| Frame::queries(object, WINDOW_COORDINATES));
        let Some(answers) = self.bus.call_all_within(queries, timeout, progress)? else { return Ok(None) };
        let mut windows = Frame::windows(&Frame::all(objects, &answers), pid);
        let name: String = about[0].property().unwrap_or_default();
        windows.iter_mut().for_each(|listed| listed.window.app.clone_from(&name));
        Ok(Some(windows))
    }
}
