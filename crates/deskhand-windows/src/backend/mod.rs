//! Joins Win32 and UI Automation into one desktop.

mod doctor;
mod ocr;

use std::sync::Arc;

use deskhand_backend::*;
use deskhand_base::Result;
use deskhand_os::Caller;
use deskhand_tree::WindowId;

pub use self::doctor::checks;
use self::ocr::WindowsOcr;
use crate::uia::Application;
use crate::win32::capture::GdiCapture;
use crate::win32::clipboard::SystemClipboard;
use crate::win32::input::{self, RealInput};
use crate::win32::processes::ProcessList;
use crate::win32::window_list::WindowList;
use crate::win32::{key_hook, overlay, security, session};

/// Connects to the desktop that this process runs on. Windows offers no way to name another.
pub fn connect(_caller: &Caller) -> Result<Arc<dyn Backend>> {
    session::declare_dpi_awareness();
    session::require_desktop()?;
    tracing::debug!(desktop = session::desktop_key(), "connected to the desktop");
    Ok(Arc::new(Desktop::default()))
}

#[derive(Default)]
struct Desktop {
    processes: ProcessList,
    input: RealInput,
    clipboard: SystemClipboard,
}

impl Backend for Desktop {
    fn about(&self) -> About {
        About {
            name: "desktop-uia",
            machine_name: std::env::var("COMPUTERNAME").unwrap_or_default(),
            os_version: session::os_version(),
            display: session::desktop_key(),
        }
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::DESKTOP | Capabilities::COSTLY_READS | Capabilities::EXPANDS_POPUPS
    }

    fn windows(&self) -> &dyn Windows {
        &WindowList
    }

    fn processes(&self) -> &dyn Processes {
        &self.processes
    }

    fn input(&self) -> Result<&dyn Input> {
        session::blocker().map_or(Ok(&self.input), |blocker| Err(input::unavailable(blocker)))
    }

    fn capture(&self) -> Result<&dyn Capture> {
        Ok(&GdiCapture)
    }

    fn clipboard(&self) -> Result<&dyn Clipboard> {
        Ok(&self.clipboard)
    }

    fn text_recognizer(&self) -> Option<&dyn TextRecognizer> {
        Some(&WindowsOcr)
    }

    fn watch_windows(&self, sink: ChangeSink) -> Result<Subscription> {
        Ok(Box::new(crate::uia::window_events::watch_all(sink)?))
    }

    fn toast(&self, toast: &Toast, _: &Progress) -> Result<()> {
        crate::win32::toast::show(toast)
    }

    fn overlay(&self) -> Result<Box<dyn Overlay>> {
        Ok(Box::new(overlay::FrameOverlay::open()?))
    }

    fn hook_keys(&self, window: WindowId, handler: StrokeHandler) -> Result<Box<dyn KeyHook>> {
        key_hook::hook(window, handler)
    }

    fn watch_user(&self, pid: u32, sink: UserInputSink) -> Result<Box<dyn UserWatch>> {
        crate::win32::user_input::watch(pid, sink)
    }

    fn attach(&self, pid: u32, sink: ChangeSink, progress: &Progress) -> Result<Arc<dyn Accessibility>> {
        security::require_drivable(pid)?;
        Ok(Arc::new(Application::attach(pid, sink, progress)?))
    }
}
