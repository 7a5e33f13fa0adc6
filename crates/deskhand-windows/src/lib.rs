//! Internal to deskhand: the UI Automation and Win32 backend.
//!
//! - `backend`: joins the parts into a desktop, and has OCR and the checks of `doctor`.
//! - `uia`: reads and operates an application's tree.
//! - `win32`: windows, input, screenshots, processes and the overlay.
//! - `logic`: tables and arithmetic that call no Windows API.
//! - `test_window`: the windows of `doctor --self-test`.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate. On other platforms this crate is
//! empty, but for the tests of its tables and arithmetic.

// Every call into Windows is unsafe.
#![allow(unsafe_code)]

#[cfg(any(windows, test))]
#[cfg_attr(not(windows), allow(dead_code))]
mod logic;

#[cfg(windows)]
mod backend;
#[cfg(windows)]
pub mod test_window;
#[cfg(windows)]
mod uia;
#[cfg(windows)]
mod win32;

#[cfg(windows)]
pub use {
    backend::connect,
    win32::launch::spawn_detached,
    win32::security::{is_same_user, make_private, private_pipe_sddl},
    win32::session::{desktop_key, is_wine},
};

#[cfg(windows)]
pub static PLATFORM: deskhand_backend::Platform =
    deskhand_backend::Platform { connect, checks: backend::checks, private_desktops: None, helper: |_| None };
