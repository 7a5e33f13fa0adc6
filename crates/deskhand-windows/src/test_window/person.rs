//! Simulates the user in tests, and inspects the desktop with the snap frame left visible.

use deskhand_backend::Image;
use deskhand_base::{Point, Rect};
use deskhand_tree::WindowId;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::*;

use crate::win32::key_hook::PHYSICAL_KEY_MARK;
use crate::win32::overlay::GRIPS_TITLE;
use crate::win32::session::PhysicalPixels;
use crate::win32::window::Handle;
use crate::win32::{capture, input, suppression};

pub fn move_pointer(to: Point) {
    let _pixels = PhysicalPixels::enter();
    // SAFETY: takes no pointer.
    let _ = unsafe { SetCursorPos(to.x, to.y) };
}

/// The event carries its place, because Wine may put the pointer back where a slow process last saw it.
pub fn set_button(at: Point, is_down: bool) {
    let mut event = input::movement(at, &PhysicalPixels::enter());
    // SAFETY: it is a pointer event.
    unsafe { event.Anonymous.mi.dwFlags |= if is_down { MOUSEEVENTF_LEFTDOWN } else { MOUSEEVENTF_LEFTUP } };
    input::inject(&[event]);
}

/// Each is a virtual key, and whether it goes down.
pub fn press_keys(keys: &[(u8, bool)]) {
    let event = |&(key, is_down): &(u8, bool)| {
        let ki = KEYBDINPUT {
            wVk: VIRTUAL_KEY(key.into()),
            // SAFETY: takes no pointer.
            wScan: unsafe { MapVirtualKeyW(key.into(), MAPVK_VK_TO_VSC) } as u16,
            dwFlags: if is_down { KEYBD_EVENT_FLAGS(0) } else { KEYEVENTF_KEYUP },
            time: 0,
            dwExtraInfo: PHYSICAL_KEY_MARK,
        };
        INPUT { r#type: INPUT_KEYBOARD, Anonymous: INPUT_0 { ki } }
    };
    input::inject(&keys.iter().map(event).collect::<Vec<_>>());
}

/// The part of the frame that takes clicks, while it is shown.
pub fn frame() -> Option<WindowId> {
    suppression::frames()
        .into_iter()
        .find(|frame| frame.is_shown() && frame.title() == GRIPS_TITLE)
        .map(Handle::id)
}

pub fn bounds(id: WindowId) -> Option<Rect> {
    Some(Handle::find(id).ok()?.visible_bounds(&PhysicalPixels::enter()))
}

/// The rest of a snapped frame, while it is shown.
pub fn tint() -> Option<WindowId> {
    suppression::frames()
        .into_iter()
        .find(|frame| frame.is_shown() && frame.title() != GRIPS_TITLE)
        .map(Handle::id)
}

/// The shown windows, topmost first.
pub fn stack() -> Vec<WindowId> {
    Handle::top_level().into_iter().filter(|window| window.is_shown()).map(Handle::id).collect()
}

/// The top-level window that the user's click would reach.
pub fn window_at(point: Point) -> Option<WindowId> {
    crate::win32::window_list::window_at(point, &PhysicalPixels::enter()).map(Handle::id)
}

pub fn place(id: WindowId, outer: Rect) {
    let (Ok(window), _pixels) = (Handle::find(id), PhysicalPixels::enter()) else { return };
    // SAFETY: takes no pointer.
    let _ = unsafe { MoveWindow(window.raw(), outer.x, outer.y, outer.width, outer.height, true) };
}

pub fn minimize(id: WindowId) {
    if let Ok(window) = Handle::find(id) {
        // SAFETY: takes no pointer.
        let _ = unsafe { ShowWindow(window.raw(), SW_MINIMIZE) };
    }
}

pub fn look(area: Rect) -> Option<Image> {
    let _pixels = PhysicalPixels::enter();
    capture::copy_screen(area).ok()
}
