//! sway: its IPC, and the virtual devices and screen copies of wlroots.

mod capture;
mod devices;
mod ipc;

use std::path::{Path, PathBuf};

use deskhand_backend::keys::Chord;
use deskhand_backend::{ChangeSink, Hotkey, Image, Monitor, Press, Subscription, Window};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_os::Caller;
use deskhand_tree::WindowId;

use self::devices::VirtualDevices;
use self::ipc::{Ipc, Node};
use super::compositor::{Command, Compositor, Devices, Scene, View};

pub struct Sway {
    ipc: Ipc,
    socket: PathBuf,
}

impl Sway {
    /// `None` on another compositor.
    pub fn open(caller: &Caller, socket: &Path) -> Option<Self> {
        let runtime = Path::new(caller.variable("XDG_RUNTIME_DIR").unwrap_or_default());
        Some(Self { ipc: Ipc::of(socket, runtime, caller.variable("SWAYSOCK"))?, socket: socket.to_owned() })
    }
}

impl Compositor for Sway {
    fn name(&self) -> &'static str {
        "sway"
    }

    fn lists_popups(&self) -> bool {
        false
    }

    fn scene(&self) -> Result<Scene> {
        let tree = self.ipc.tree()?;
        let monitor = |(index, output): (usize, &Node)| {
            let shown =
                output.nodes.iter().find(|it| it.kind == "workspace" && it.name == output.current_workspace);
            let work_area = shown.map_or(output.rect, |workspace| workspace.rect);
            Monitor { bounds: output.rect, work_area, primary: index == 0 }
        };
        let views = tree.views().into_iter().map(Node::to_view).collect();
        Ok(Scene { views, monitors: tree.outputs().enumerate().map(monitor).collect(), pointer: None })
    }

    fn view_at(&self, scene: &Scene, point: Point) -> Result<Option<u64>> {
        // A bar is no window of the tree, and lies over all but a full screen.
        let is_free = scene.monitors.iter().any(|monitor| monitor.work_area.contains(point));
        let is_hit = |View { window, .. }: &&View| {
            !window.minimized && window.bounds.contains(point) && (is_free || window.maximized)
        };
        let hits: Vec<_> =
            scene.views.iter().filter(|view| view.window.is_top_level()).filter(is_hit).collect();
        // Over a full screen, sway gives a click to the lowest of the dialogs there, and does not draw them all.
        let is_unclear = hits.len() > 2 && hits.iter().any(|view| view.window.maximized);
        Ok(hits.first().filter(|_| !is_unclear).map(|view| view.handle))
    }

    fn command(&self, handle: u64, command: Command) -> Result<()> {
        let words = match command {
            Command::Activate => "focus",
            // In sway, this only asks.
            Command::Close => "kill",
            Command::Maximize => "focus, fullscreen enable",
            Command::Minimize => "move scratchpad",
            Command::Restore => "focus, fullscreen disable",
            Command::Place(Rect { x, y, width, height }) => &format!(
                "floating enable, resize set {width} px {height} px, move absolute position {x} px {y} px"
            ),
        };
        self.ipc.run(&format!("[con_id={handle}] {words}"))
    }

    fn watch(&self, sink: ChangeSink) -> Result<Subscription> {
        self.ipc.watch(sink)
    }

    fn copy(&self, part: Rect) -> Result<Image> {
        self.copy_part(part)
    }

    fn devices(&self) -> Result<Box<dyn Devices>> {
        Ok(Box::new(VirtualDevices::create(&self.socket, self.ipc.clone())?))
    }

    fn hotkey(&self, _: &Chord, _: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>> {
        Err(ErrorType::InputUnavailable.because("sway gives programs no hotkeys.").with_hint(
            "For the kill switch, add `bindsym Ctrl+Alt+Escape exec deskhand stop` to its config.",
        ))
    }
}

impl Node {
    /// The scratchpad hangs from an output that does not exist.
    fn outputs(&self) -> impl Iterator<Item = &Self> {
        self.nodes.iter().filter(|output| output.current_workspace.is_some())
    }

    /// The windows in it, topmost first. One that is not shown counts as minimised.
    fn views(&self) -> Vec<&Self> {
        fn collect<'n>(node: &'n Node, is_floating: bool, views: &mut Vec<(&'n Node, bool)>) {
            views.extend(node.pid.map(|_| (node, is_floating)));
            node.floating_nodes.iter().rev().for_each(|child| collect(child, true, views));
            node.nodes.iter().for_each(|child| collect(child, is_floating, views));
        }
        let mut views = Vec::new();
        collect(self, false, &mut views);
        // Beside a full screen, only its own dialogs are visible.
        views.sort_by_key(|(view, is_floating)| (!view.visible, view.fullscreen_mode != 0, !is_floating));
        views.into_iter().map(|(view, _)| view).collect()
    }

    fn to_view(&self) -> View {
        let Rect { x, y, width, height } = self.rect;
        let (title_bar, class) = (self.deco_rect.height, self.window_properties["class"].as_str());
        let window = Window {
            id: WindowId(self.id),
            title: self.name.clone().unwrap_or_default(),
            pid: self.pid.unwrap_or(0),
            app: self.app_id.as_deref().or(class).unwrap_or_default().to_owned(),
            bounds: Rect::new(x, y - title_bar, width, height + title_bar),
            client: self.window_rect.moved_by(x, y),
            minimized: !self.visible,
            maximized: self.fullscreen_mode != 0,
            ..Window::default()
        };
        View { handle: self.id, window, is_focused: self.focused, x_window: self.window, ..View::default() }
    }
}
