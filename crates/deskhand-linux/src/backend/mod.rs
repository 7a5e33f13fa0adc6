//! Joins AT-SPI and the display server into one desktop.

mod doctor;
mod tree_only;
mod wayland;

use std::sync::{Arc, OnceLock};

use deskhand_backend::{
    About, Accessibility, Backend, Capture, ChangeSink, Clipboard, Input, KeyHook, Overlay, Processes,
    Progress, StrokeHandler, Subscription, Toast, UserInputSink, UserWatch, Windows,
};
use deskhand_base::Result;
use deskhand_os::Caller;
use deskhand_tree::WindowId;

pub(crate) use self::doctor::checks;
use crate::atspi::{Application, Screen};
use crate::process::ProcFs;
use crate::wayland::Wayland;
use crate::x11::X11Clipboard;
use crate::{Display, bus};

/// Connects to the desktop that the caller's environment names.
pub fn connect(caller: &Caller) -> Result<Arc<dyn Backend>> {
    let display = Display::open(caller);
    if is_wayland(caller, &display) {
        return Ok(match Wayland::open(caller, display.ok()) {
            Ok(wayland) => Arc::new(wayland::Desktop::new(wayland, caller)),
            Err(refusal) => {
                tracing::debug!(%refusal, "using AT-SPI alone");
                Arc::new(tree_only::Desktop::open(caller)?)
            }
        });
    }
    let display = Arc::new(display?);
    Ok(Arc::new(Desktop {
        caller: caller.clone(),
        clipboard: X11Clipboard { display: display.clone(), processes: ProcFs { desktop: caller.clone() } },
        display,
        processes: ProcFs { desktop: caller.clone() },
        bus_address: OnceLock::new(),
    }))
}

/// Whether the caller's desktop is Wayland. `display` is the result of opening `DISPLAY`: a real X server wins even if
/// `WAYLAND_DISPLAY` is set.
fn is_wayland(caller: &Caller, display: &Result<Display>) -> bool {
    match display {
        Ok(display) => display.is_xwayland(),
        Err(_) => caller.variable("WAYLAND_DISPLAY").is_some() && caller.variable("DISPLAY").is_none(),
    }
}

fn about(display: &str) -> About {
    let system = rustix::system::uname();
    About {
        name: "desktop-atspi",
        machine_name: system.nodename().to_string_lossy().into_owned(),
        os_version: format!("Linux {}", system.release().to_string_lossy()),
        display: display.to_owned(),
    }
}

struct Desktop {
    caller: Caller,
    display: Arc<Display>,
    processes: ProcFs,
    clipboard: X11Clipboard,
    /// Looked up on first use, because windows, input and OCR work without the bus.
    bus_address: OnceLock<String>,
}

impl Backend for Desktop {
    fn about(&self) -> About {
        about(self.display.name())
    }

    fn windows(&self) -> &dyn Windows {
        &*self.display
    }

    fn processes(&self) -> &dyn Processes {
        &self.processes
    }

    fn input(&self) -> Result<&dyn Input> {
        self.display.require_input()?;
        Ok(&*self.display)
    }

    fn capture(&self) -> Result<&dyn Capture> {
        Ok(&*self.display)
    }

    fn clipboard(&self) -> Result<&dyn Clipboard> {
        Ok(&self.clipboard)
    }

    fn watch_windows(&self, sink: ChangeSink) -> Result<Subscription> {
        Ok(Box::new(self.display.watch_all(sink)?))
    }

    fn toast(&self, toast: &Toast, progress: &Progress) -> Result<()> {
        bus::toast::show(toast, &self.caller, progress)
    }

    fn overlay(&self) -> Result<Box<dyn Overlay>> {
        self.display.overlay()
    }

    fn hook_keys(&self, window: WindowId, handler: StrokeHandler) -> Result<Box<dyn KeyHook>> {
        self.display.hook_keys(window, handler)
    }

    fn watch_user(&self, pid: u32, sink: UserInputSink) -> Result<Box<dyn UserWatch>> {
        self.display.watch_user(pid, sink)
    }

    fn attach(&self, pid: u32, sink: ChangeSink, progress: &Progress) -> Result<Arc<dyn Accessibility>> {
        let address = match self.bus_address.get() {
            Some(address) => address,
            None => {
                let found = bus::accessibility_address(&self.caller, Some(&self.display), progress)?;
                self.bus_address.get_or_init(|| found)
            }
        };
        Ok(Arc::new(Application::attach(address, Screen::X11(self.display.clone()), pid, sink, progress)?))
    }
}
