//! Internal to deskhand: the AT-SPI and X11 backend.
//!
//! - `backend`: joins the parts into an X11 or a Wayland desktop, and has the checks of `doctor`.
//! - `atspi`: reads and operates an application's tree. `toolkit.rs` lists the quirks.
//! - `x11`: windows, input, screenshots and the overlay.
//! - `bus`: the D-Bus client.
//! - `process`: lists, launches and watches processes.
//! - `desktop`: starts and removes private desktops.
#![cfg(target_os = "linux")]

mod atspi;
mod backend;
mod bus;
mod desktop;
mod process;
mod x11;

pub use backend::connect;
pub use desktop::PrivateDesktop;
pub use process::launch::{locate, status_number};
pub use x11::{Display, WindowWatch};

pub static PLATFORM: deskhand_backend::Platform = deskhand_backend::Platform {
    connect,
    checks: backend::checks,
    private_desktop: Some(|caller, home| {
        let desktop = PrivateDesktop::start_with_home(caller, home)?;
        Ok((desktop.caller().clone(), Box::new(desktop)))
    }),
};
