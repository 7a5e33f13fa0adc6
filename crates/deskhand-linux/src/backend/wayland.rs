//! A desktop of sway, KWin or GNOME Shell.

use std::sync::Arc;

use deskhand_backend::{
    About, Accessibility, Backend, Capabilities, Capture, ChangeSink, Clipboard, Input, Processes, Progress,
    Subscription, Toast, Windows,
};
use deskhand_base::Result;
use deskhand_os::Caller;

use crate::atspi::{Application, Screen};
use crate::bus;
use crate::process::ProcFs;
use crate::wayland::{Wayland, WaylandClipboard};

pub(super) struct Desktop {
    wayland: Arc<Wayland>,
    clipboard: WaylandClipboard,
    processes: ProcFs,
}

impl Desktop {
    pub fn new(wayland: Wayland, caller: &Caller) -> Self {
        Self {
            wayland: Arc::new(wayland),
            clipboard: WaylandClipboard::new(caller),
            processes: ProcFs { desktop: caller.clone() },
        }
    }
}

impl Backend for Desktop {
    fn about(&self) -> About {
        super::about(self.processes.desktop.variable("WAYLAND_DISPLAY").unwrap_or_default())
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::DESKTOP | Capabilities::UNCERTAIN_PLACES
    }

    fn windows(&self) -> &dyn Windows {
        &*self.wayland
    }

    fn processes(&self) -> &dyn Processes {
        &self.processes
    }

    fn input(&self) -> Result<&dyn Input> {
        Ok(&*self.wayland)
    }

    fn capture(&self) -> Result<&dyn Capture> {
        Ok(&*self.wayland)
    }

    fn clipboard(&self) -> Result<&dyn Clipboard> {
        Ok(&self.clipboard)
    }

    fn watch_windows(&self, sink: ChangeSink) -> Result<Subscription> {
        self.wayland.watch(sink)
    }

    fn toast(&self, toast: &Toast, progress: &Progress) -> Result<()> {
        bus::toast::show(toast, &self.processes.desktop, progress)
    }

    fn attach(&self, pid: u32, sink: ChangeSink, progress: &Progress) -> Result<Arc<dyn Accessibility>> {
        let address = bus::accessibility_address(&self.processes.desktop, None, progress)?;
        let screen =
            self.wayland.xwayland_of(pid)?.map_or_else(|| Screen::Wayland(self.wayland.clone()), Screen::X11);
        Ok(Arc::new(Application::attach(&address, screen, pid, sink, progress)?))
    }
}
