//! Internal to deskhand: the AT-SPI and X11 backend.
#![cfg(target_os = "linux")]

mod atspi;
mod backend;
mod bus;
mod desktop;
mod doctor;
mod error_output;
mod launch;
mod ports;
mod process_watch;
mod processes;
mod socket_queue;
mod suspension;
mod toast;
mod wayland;
mod x11;

pub use backend::connect;
pub use desktop::PrivateDesktop;
pub use doctor::checks;
pub use launch::{detach, locate, status_number};
pub use ports::Ports;
pub use x11::{Display, WindowWatch};

/// How to install these Debian packages.
fn install_step(packages: &[&str]) -> String {
    format!("Run `sudo apt-get install {}`, or install your system's like packages.", packages.join(" "))
}
