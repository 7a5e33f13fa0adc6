//! A desktop of sway.

use std::sync::Arc;

use deskhand_backend::{
    About, Accessibility, Backend, Capabilities, Capture, ChangeSink, Input, Processes, Progress,
    Subscription, Toast, Windows,
};
use deskhand_base::Result;
use deskhand_os::Caller;

use crate::atspi::{Application, Screen};
use crate::bus;
use crate::process::ProcFs;
use crate::wayland::Sway;

pub(super) struct Desktop {
    sway: Arc<Sway>,
    processes: ProcFs,
}

impl Desktop {
    pub fn new(sway: Sway, caller: &Caller) -> Self {
        Self { sway: Arc::new(sway), processes: ProcFs { desktop: caller.clone() } }
    }
}

impl Backend for Desktop {
    fn about(&self) -> About {
        super::about(self.processes.desktop.variable("WAYLAND_DISPLAY").unwrap_or_default())
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::DESKTOP | Capabilities::UNPLACED_POPUPS
    }

    fn windows(&self) -> &dyn Windows {
        &*self.sway
    }

    fn processes(&self) -> &dyn Processes {
        &self.processes
    }

    fn input(&self) -> Result<&dyn Input> {
        Ok(&*self.sway)
    }

    fn capture(&self) -> Result<&dyn Capture> {
        Ok(&*self.sway)
    }

    fn watch_windows(&self, sink: ChangeSink) -> Result<Subscription> {
        self.sway.watch(sink)
    }

    fn toast(&self, toast: &Toast, progress: &Progress) -> Result<()> {
        bus::toast::show(toast, &self.processes.desktop, progress)
    }

    fn attach(&self, pid: u32, sink: ChangeSink, progress: &Progress) -> Result<Arc<dyn Accessibility>> {
        let address = bus::accessibility_address(&self.processes.desktop, None, progress)?;
        Ok(Arc::new(Application::attach(&address, Screen::Sway(self.sway.clone()), pid, sink, progress)?))
    }
}
