//! Windows and monitors, from sway's tree.

use deskhand_backend::{Arrangement, Monitor, Progress, Window, WindowKind, Windows};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_tree::WindowId;

use super::Sway;
use super::ipc::Node;

impl Node {
    /// The scratchpad hangs from an output that does not exist.
    pub(super) fn outputs(&self) -> impl Iterator<Item = &Self> {
        self.nodes.iter().filter(|output| output.current_workspace.is_some())
    }

    /// The windows in it, topmost first. One that is not shown counts as minimised.
    pub(super) fn views(&self) -> Vec<&Self> {
        fn collect<'n>(node: &'n Node, is_floating: bool, views: &mut Vec<(&'n Node, bool)>) {
            views.extend(node.pid.map(|_| (node, is_floating)));
            node.floating_nodes.iter().rev().for_each(|child| collect(child, true, views));
            node.nodes.iter().for_each(|child| collect(child, is_floating, views));
        }
        let mut views = Vec::new();
        collect(self, false, &mut views);
        views.sort_by_key(|(view, is_floating)| (!view.visible, !is_floating, view.fullscreen_mode == 0));
        views.into_iter().map(|(view, _)| view).collect()
    }

    fn to_window(&self) -> Window {
        let Rect { x, y, width, height } = self.rect;
        let (title_bar, class) = (self.deco_rect.height, self.window_properties["class"].as_str());
        Window {
            id: WindowId(self.id),
            title: self.name.clone().unwrap_or_default(),
            pid: self.pid.unwrap_or(0),
            app: self.app_id.as_deref().or(class).unwrap_or_default().to_owned(),
            bounds: Rect::new(x, y - title_bar, width, height + title_bar),
            client: self.window_rect.moved_by(x, y),
            minimized: !self.visible,
            maximized: self.fullscreen_mode != 0,
            ..Window::default()
        }
    }
}

impl Sway {
    /// One process's windows, as the compositor knows them.
    pub fn top_levels(&self, pid: u32) -> Result<Vec<Window>> {
        Ok(self
            .ipc
            .tree()?
            .views()
            .into_iter()
            .filter(|view| view.pid == Some(pid))
            .map(Node::to_window)
            .collect())
    }

    /// `is_wanted` spares asking the applications whose windows do not matter.
    fn described(&self, tree: &Node, is_wanted: impl Fn(u32) -> bool) -> Vec<Window> {
        let mut windows: Vec<_> = tree.views().into_iter().map(Node::to_window).collect();
        let mut pids: Vec<_> =
            windows.iter().map(|window| window.pid).filter(|pid| is_wanted(*pid)).collect();
        pids.sort_unstable();
        pids.dedup();
        let mut popups = Vec::new();
        for (pid, source) in pids.into_iter().filter_map(|pid| Some((pid, self.source(pid)?))) {
            let own: Vec<_> = windows.iter().filter(|window| window.pid == pid).cloned().collect();
            for described in source.describe(&own) {
                match windows.iter_mut().find(|window| window.id == described.id) {
                    Some(window) => *window = described,
                    None => popups.push(described),
                }
            }
        }
        [popups, windows].concat()
    }

    /// A pop-up is not in the tree: it is on top already, and takes no commands.
    fn command(&self, id: WindowId, command: &str, progress: &Progress) -> Result<()> {
        progress.check()?;
        let is_listed = self.ipc.tree()?.views().iter().any(|view| view.id == id.0);
        if is_listed { self.ipc.run(&format!("[con_id={}] {command}", id.0)) } else { Ok(()) }
    }
}

impl Windows for Sway {
    fn list(&self) -> Result<Vec<Window>> {
        Ok(self.described(&self.ipc.tree()?, |_| true))
    }

    fn at(&self, point: Point) -> Result<Option<Window>> {
        let tree = self.ipc.tree()?;
        let is_free = work_areas(&tree).any(|(_, free)| free.contains(point));
        // A bar is no window of the tree, and lies over all but pop-ups and a full screen.
        let is_hit = |window: &Window| {
            let is_over_bars = !window.is_top_level() || window.maximized;
            !window.minimized
                && window.kind != WindowKind::ToolTip
                && window.bounds.contains(point)
                && (is_free || is_over_bars)
        };
        let hit = self.described(&tree, |_| true).into_iter().find(is_hit);
        // Under Xwayland, clicks of a virtual pointer have been lost with no sign.
        let is_of_x11 =
            |hit: &Window| tree.views().iter().any(|view| view.id == hit.id.0 && view.window.is_some());
        if hit.as_ref().is_some_and(is_of_x11) {
            return Err(ErrorType::InputUnavailable
                .because("deskhand aims no pointer at a window of Xwayland.")
                .with_hint("Use keys or `--background`, or start the program as a Wayland one."));
        }
        Ok(hit)
    }

    fn focused(&self) -> Result<Option<Window>> {
        let tree = self.ipc.tree()?;
        let Some(view) = tree.views().into_iter().find(|view| view.focused) else { return Ok(None) };
        Ok(self
            .described(&tree, |pid| view.pid == Some(pid))
            .into_iter()
            .find(|window| window.id.0 == view.id))
    }

    fn activate(&self, id: WindowId, progress: &Progress) -> Result<()> {
        self.command(id, "focus", progress)
    }

    fn close(&self, id: WindowId, progress: &Progress) -> Result<()> {
        // In sway, this only asks.
        self.command(id, "kill", progress)
    }

    fn arrange(&self, id: WindowId, change: Arrangement, progress: &Progress) -> Result<()> {
        let command = match change {
            Arrangement::Maximize => "focus, fullscreen enable".to_owned(),
            Arrangement::Minimize => "move scratchpad".to_owned(),
            Arrangement::Restore => "focus, fullscreen disable".to_owned(),
            Arrangement::Bounds(bounds) if bounds.is_empty() => {
                return Err(ErrorType::InvalidParameter.because("A window needs a width and a height."));
            }
            Arrangement::Bounds(Rect { x, y, width, height }) => {
                format!(
                    "floating enable, resize set {width} px {height} px, move absolute position {x} px {y} px"
                )
            }
        };
        self.command(id, &command, progress)
    }

    fn monitors(&self) -> Result<Vec<Monitor>> {
        let tree = self.ipc.tree()?;
        let monitor = |(index, (bounds, work_area))| Monitor { bounds, work_area, primary: index == 0 };
        Ok(work_areas(&tree).enumerate().map(monitor).collect())
    }
}

/// Each output's bounds, and what its bars leave free.
fn work_areas(tree: &Node) -> impl Iterator<Item = (Rect, Rect)> {
    tree.outputs().map(|output| {
        let shown =
            output.nodes.iter().find(|it| it.kind == "workspace" && it.name == output.current_workspace);
        (output.rect, shown.map_or(output.rect, |workspace| workspace.rect))
    })
}
