//! Internal to deskhand: the AT-SPI, X11 and Wayland backend.
//!
//! - `backend`: joins the parts into an X11 or a Wayland desktop, and has the checks of `doctor`.
//! - `atspi`: reads and operates an application's tree. `toolkit.rs` lists the quirks.
//! - `x11`: windows, input, screenshots and the overlay.
//! - `wayland`: windows, input and screenshots on sway, KWin and GNOME Shell.
//! - `clipboard`: the formats and the owning process, for both.
//! - `bus`: the D-Bus client.
//! - `process`: lists, launches and watches processes.
//! - `desktop`: starts and removes private desktops.
#![cfg(target_os = "linux")]

mod atspi;
mod backend;
mod bus;
mod clipboard;
mod desktop;
mod double_click;
mod keysyms;
mod process;
mod wayland;
mod x11;

pub use backend::connect;
use deskhand_backend::{Platform, PrivateDesktops};
pub use desktop::{NamedDesktop, PrivateDesktop};
pub use process::launch::{locate, status_number};
pub use wayland::setup as wayland_setup;
pub use x11::{Display, WindowWatch};

pub static PLATFORM: Platform = Platform {
    connect,
    checks: backend::checks,
    private_desktops: Some(PrivateDesktops {
        start: |caller, options| {
            let desktop = PrivateDesktop::start_with(caller, options)?;
            Ok((desktop.caller().clone(), Box::new(desktop)))
        },
        join: |caller, folder, name| {
            let (inner, in_use) = NamedDesktop::find(folder, name)?.join(caller)?;
            Ok((inner, Box::new(in_use)))
        },
    }),
    helper: |name| {
        let jobs = [&x11::CLIPBOARD_OWNER, &wayland::CLIPBOARD_OWNER];
        jobs.into_iter().find(|job| job.name == name).map(clipboard::owner::Job::run_as_helper)
    },
};
