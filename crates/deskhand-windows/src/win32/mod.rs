//! Windows, processes, input and capture, through the Win32 API.

mod canvas;
mod caption;
pub mod capture;
pub mod clipboard;
mod clipboard_access;
pub mod date_picker;
pub mod edit_control;
pub mod empty_popups;
mod error_output;
mod held_input;
mod hooks;
mod hotkey;
pub mod input;
pub mod key_hook;
pub mod launch;
mod layered_window;
pub mod message_thread;
pub mod overlay;
pub mod processes;
pub mod scroll_bars;
pub mod security;
pub mod session;
mod store_app;
pub mod suppression;
pub mod toast;
pub mod track_bar;
pub mod user_input;
pub mod window;
pub mod window_list;

use deskhand_base::{Error, ErrorType, Rect};
use windows::Win32::Foundation::RECT;

/// A call that should not have failed. `doing` completes "Could not ...".
pub fn failure(doing: &str, cause: impl std::fmt::Display) -> Error {
    ErrorType::InternalError.because(format!("Could not {doing}: {cause}"))
}

/// The text of a buffer, up to its first zero.
pub fn from_wide(buffer: &[u16]) -> String {
    String::from_utf16_lossy(buffer.split(|&unit| unit == 0).next().unwrap_or_default())
}

pub fn to_rect(rect: RECT) -> Rect {
    Rect::from_edges(rect.left, rect.top, rect.right, rect.bottom)
}

pub fn from_rect(rect: Rect) -> RECT {
    RECT { left: rect.x, top: rect.y, right: rect.right(), bottom: rect.bottom() }
}
