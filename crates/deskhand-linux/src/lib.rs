//! Internal to deskhand: the AT-SPI and X11 backend.
#![cfg(target_os = "linux")]

mod atspi;
mod backend;
mod bus;
mod desktop;
mod doctor;
mod error_output;
mod launch;
mod process_watch;
mod processes;
mod socket_queue;
mod suspension;
mod toast;
mod wayland;
mod x11;

pub use backend::connect;
pub use desktop::PrivateDesktop;
pub use launch::{locate, status_number};
pub use x11::{Display, WindowWatch};

pub static PLATFORM: deskhand_backend::Platform = deskhand_backend::Platform {
    connect,
    checks: doctor::checks,
    private_desktop: Some(|caller, home| {
        let desktop = PrivateDesktop::start_with_home(caller, home)?;
        Ok((desktop.caller().clone(), Box::new(desktop)))
    }),
};

/// How to install these Debian packages.
fn install_step(packages: &[&str]) -> String {
    format!("Run `sudo apt-get install {}`, or install your system's like packages.", packages.join(" "))
}
