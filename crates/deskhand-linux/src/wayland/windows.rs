//! Windows and monitors. The compositor's list is completed by Xwayland and by the applications.

use std::sync::Arc;

use deskhand_backend::{Arrangement, Monitor, Progress, Window, WindowKind, Windows};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_tree::WindowId;

use super::Wayland;
use super::compositor::{Command, Scene, View};
use crate::Display;
use crate::process::socket_queue;

/// The most that a title bar and borders add to a window's width or height.
const DECORATION: i32 = 100;

impl Wayland {
    /// The windows of Xwayland have their X ids, and the pop-ups that only it knows come first.
    pub(super) fn scene(&self) -> Result<Scene> {
        let mut scene = self.compositor.scene()?;
        let has_x_windows = scene.views.iter().any(|view| view.x_window.is_some());
        let Some(display) = self.xwayland.as_ref().filter(|_| has_x_windows) else { return Ok(scene) };
        let (popups, managed): (Vec<_>, Vec<_>) =
            display.list()?.into_iter().partition(|it| !it.is_top_level());
        scene.views.retain_mut(|view| {
            let Some(id) = view.x_window.map(WindowId) else { return true };
            let Some(own) = managed.iter().find(|it| it.id == id) else {
                view.window.id = id;
                return view.window.is_top_level() && popups.iter().all(|it| it.id != id);
            };
            let Window { bounds, minimized, maximized, .. } = view.window;
            view.is_misplaced = !frames(bounds, own.client);
            view.window = Window { bounds, minimized, maximized, ..own.clone() };
            true
        });
        let popup = |window: Window| {
            let is_misplaced =
                scene.views.iter().any(|view| view.is_misplaced && view.window.pid == window.pid);
            View { x_window: Some(window.id.0), window, is_misplaced, ..View::default() }
        };
        let popups: Vec<_> = popups.into_iter().map(popup).collect();
        scene.views.splice(..0, popups);
        Ok(scene)
    }

    /// The windows, as the compositor knows them.
    pub fn views(&self) -> Result<Vec<View>> {
        Ok(self.scene()?.views)
    }

    pub fn views_of(&self, pid: u32) -> Result<Vec<View>> {
        Ok(self.views()?.into_iter().filter(|view| view.window.pid == pid).collect())
    }

    /// Xwayland, if the process shows its windows through it.
    pub fn xwayland_of(&self, pid: u32) -> Result<Option<Arc<Display>>> {
        let is_connected = |server: &str| !socket_queue::connections(pid, server).is_empty();
        let is_of_x11 = match self.views_of(pid)?.first() {
            Some(view) => view.x_window.is_some(),
            None => is_connected("/.X11-unix/X") && !is_connected(&self.socket.to_string_lossy()),
        };
        Ok(self.xwayland.clone().filter(|_| is_of_x11))
    }

    /// `is_wanted` spares asking the applications whose windows do not matter.
    pub(super) fn described(&self, scene: &Scene, is_wanted: impl Fn(u32) -> bool) -> Vec<Window> {
        let mut windows: Vec<_> = scene.views.iter().map(|view| view.window.clone()).collect();
        let mut pids: Vec<_> =
            windows.iter().map(|window| window.pid).filter(|pid| is_wanted(*pid)).collect();
        pids.sort_unstable();
        pids.dedup();
        let mut popups = Vec::new();
        for (pid, source) in pids.into_iter().filter_map(|pid| Some((pid, self.source(pid)?))) {
            let own: Vec<_> = scene.views.iter().filter(|view| view.window.pid == pid).cloned().collect();
            for described in source.describe(&own) {
                match windows.iter_mut().find(|window| window.id == described.id) {
                    Some(window) => *window = described,
                    None => popups.push(described),
                }
            }
        }
        [popups, windows].concat()
    }

    /// A pop-up is on top already, and takes no commands.
    fn command(&self, id: WindowId, command: Command, progress: &Progress) -> Result<()> {
        let views = self.scene()?.views;
        let view = views.iter().find(|view| view.window.id == id && view.window.is_top_level());
        progress.check()?;
        view.map_or(Ok(()), |view| self.compositor.command(view.handle, command))
    }
}

/// Whether `bounds` are those of a frame around `client`.
fn frames(bounds: Rect, client: Rect) -> bool {
    let outer = Rect::new(bounds.x - 1, bounds.y - 1, bounds.width + 2, bounds.height + 2);
    outer.encloses(client) && (bounds.width - client.width).max(bounds.height - client.height) <= DECORATION
}

impl Windows for Wayland {
    fn list(&self) -> Result<Vec<Window>> {
        Ok(self.described(&self.scene()?, |_| true))
    }

    fn at(&self, point: Point) -> Result<Option<Window>> {
        let scene = self.scene()?;
        let handle = self.compositor.view_at(&scene, point)?;
        let view_of = |window: &Window| scene.views.iter().find(|view| view.window.id == window.id);
        let is_hit = |window: &Window| match view_of(window).filter(|view| view.handle != 0) {
            Some(view) => Some(view.handle) == handle,
            None => window.kind != WindowKind::ToolTip && window.bounds.contains(point),
        };
        let hit = self.described(&scene, |_| true).into_iter().find(is_hit);
        if hit.as_ref().and_then(view_of).is_some_and(|view| view.is_misplaced) {
            return Err(ErrorType::InputUnavailable
                .because("Xwayland and the compositor disagree on where this window is, as they do on a scaled monitor.")
                .with_hint("Use keys or `--background`, or start the program as a Wayland one."));
        }
        Ok(hit)
    }

    fn focused(&self) -> Result<Option<Window>> {
        let scene = self.scene()?;
        let Some(View { window, .. }) = scene.views.iter().find(|view| view.is_focused) else {
            return Ok(None);
        };
        Ok(self.described(&scene, |pid| pid == window.pid).into_iter().find(|it| it.id == window.id))
    }

    fn activate(&self, id: WindowId, progress: &Progress) -> Result<()> {
        self.command(id, Command::Activate, progress)
    }

    fn close(&self, id: WindowId, progress: &Progress) -> Result<()> {
        self.command(id, Command::Close, progress)
    }

    fn arrange(&self, id: WindowId, change: Arrangement, progress: &Progress) -> Result<()> {
        if matches!(change, Arrangement::Bounds(bounds) if bounds.is_empty()) {
            return Err(ErrorType::InvalidParameter.because("A window needs a width and a height."));
        }
        self.command(id, change.into(), progress)
    }

    fn monitors(&self) -> Result<Vec<Monitor>> {
        Ok(self.compositor.scene()?.monitors)
    }
}
