//! Measures a window's title bar, without a message to its application.

use deskhand_backend::{Caption, Window};
use windows::Win32::Foundation::RECT;
use windows::Win32::Graphics::Dwm::DWMWA_CAPTION_BUTTON_BOUNDS;
use windows::Win32::UI::HiDpi::{GetDpiForWindow, GetSystemMetricsForDpi};
use windows::Win32::UI::WindowsAndMessaging::*;

use super::session::PhysicalPixels;
use super::window::Handle;
use super::{suppression, to_rect};

pub fn measure(handle: Handle, window: &Window, pixels: &PhysicalPixels) -> Caption {
    let mut info = TITLEBARINFO { cbSize: size_of::<TITLEBARINFO>() as u32, ..Default::default() };
    // SAFETY: `info` states its size.
    let (known, button) = unsafe {
        (
            GetTitleBarInfo(handle.raw(), &mut info).is_ok(),
            GetSystemMetricsForDpi(SM_CXSIZE, GetDpiForWindow(handle.raw())),
        )
    };
    // Browsers and similar programs keep the style, and extend their client area over the bar.
    let (bar, style) = (to_rect(info.rcTitleBar), handle.style());
    let has_bar = known && style.contains(WS_CAPTION) && window.client.y >= bar.center().y;

    // These count from the corner of the invisible border.
    let composed = handle.dwm_attribute::<RECT>(DWMWA_CAPTION_BUTTON_BOUNDS).map(to_rect);
    let composed = composed.filter(|buttons| !buttons.is_empty() && suppression::is_composited());
    let count = if style.contains(WS_MINIMIZEBOX) || style.contains(WS_MAXIMIZEBOX) { 3 } else { 1 };
    let left = match composed {
        Some(buttons) => Some(handle.outer_bounds(pixels).x + buttons.x),
        None => (has_bar && !suppression::is_composited()).then(|| bar.right() - count * button),
    };
    Caption {
        height: has_bar.then(|| bar.bottom().min(window.client.y) - window.bounds.y),
        buttons_width: left.map(|left| window.bounds.right() - left),
    }
}
