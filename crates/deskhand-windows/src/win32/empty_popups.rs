//! WinUI keeps the window of a menu or flyout after it has closed. Only the window's tree tells.

use std::sync::Mutex;

use deskhand_os::lock;

use super::window::Handle;

static EMPTY: Mutex<Vec<Handle>> = Mutex::new(Vec::new());

pub fn note(window: Handle, is_empty: bool) {
    let mut empty = lock(&EMPTY);
    empty.retain(|other| *other != window && other.exists());
    empty.extend(is_empty.then_some(window));
}

/// Whether the last read of the window showed nothing in it.
pub fn contains(window: Handle) -> bool {
    lock(&EMPTY).contains(&window)
}
