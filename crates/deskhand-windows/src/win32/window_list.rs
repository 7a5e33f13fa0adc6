//! The desktop's top-level windows and monitors.

use deskhand_backend::{Arrangement, Monitor, Progress, Window, Windows};
use deskhand_base::{ErrorType, Point, Result};
use deskhand_tree::WindowId;
use windows::Win32::Foundation::{LPARAM, POINT, RECT, WPARAM};
use windows::Win32::Graphics::Gdi::{EnumDisplayMonitors, GetMonitorInfoW, HDC, HMONITOR, MONITORINFO};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::BOOL;

use super::session::PhysicalPixels;
use super::window::Handle;
use super::{empty_popups, failure, input, security, suppression, to_rect};

const DESKTOP_CLASS: &str = "#32769";

pub struct WindowList;

impl Windows for WindowList {
    fn list(&self) -> Result<Vec<Window>> {
        let pixels = PhysicalPixels::enter();
        Ok(Handle::top_level()
            .into_iter()
            .filter(|&window| !empty_popups::contains(window))
            .filter_map(|window| window.describe(&pixels))
            .collect())
    }

    fn at(&self, point: Point) -> Result<Option<Window>> {
        let pixels = PhysicalPixels::enter();
        let _lease = suppression::from_pointer(point)?;
        Ok(window_at(point, &pixels).and_then(|window| window.describe(&pixels)))
    }

    fn focused(&self) -> Result<Option<Window>> {
        Ok(Handle::foreground().and_then(|window| window.top().describe(&PhysicalPixels::enter())))
    }

    fn activate(&self, id: WindowId, progress: &Progress) -> Result<()> {
        let window = Handle::find(id)?;
        progress.check()?;
        if window.is_minimized() {
            // SAFETY: takes no pointer. `ShowWindow` would wait for the application.
            let _ = unsafe { ShowWindowAsync(window.raw(), SW_RESTORE) };
        }
        let window = blocking_dialog(window).unwrap_or(window);
        // SAFETY: takes no pointer.
        let request = || unsafe { SetForegroundWindow(window.raw()) }.as_bool();
        if !request() || Handle::foreground() != Some(window) {
            // Windows grants the foreground to the process that sent the last input. A tap of Alt would count
            // too, but opens menu bars.
            input::send_empty_event();
            tracing::debug!("SetForegroundWindow was refused: retrying after an empty input event");
            if !request() {
                progress.log("Windows refused to bring the window to the front");
            }
        }
        Ok(())
    }

    fn close(&self, id: WindowId, progress: &Progress) -> Result<()> {
        let window = Handle::find(id)?;
        security::require_drivable(window.pid())?;
        // A posted message would close even a window whose close button a dialog has disabled.
        if !window.is_enabled() {
            return Err(ErrorType::ElementDisabled
                .because("The window cannot be closed while its dialog is open.")
                .with_hint("Answer or close the dialog first."));
        }
        progress.check()?;
        // SAFETY: the parameters are plain numbers.
        unsafe { PostMessageW(Some(window.raw()), WM_SYSCOMMAND, WPARAM(SC_CLOSE as usize), LPARAM(0)) }
            .map_err(|cause| failure("ask the window to close", cause))
    }

    fn arrange(&self, id: WindowId, change: Arrangement, progress: &Progress) -> Result<()> {
        let (window, pixels) = (Handle::find(id)?, PhysicalPixels::enter());
        security::require_drivable(window.pid())?;
        let (outer, visible) = (window.outer_bounds(&pixels), window.visible_bounds(&pixels));
        // Windows does to any window what its frame does not offer a person.
        let (needed, lack) = match change {
            Arrangement::Maximize => (WS_MAXIMIZEBOX, "be maximised"),
            Arrangement::Minimize => (WS_MINIMIZEBOX, "be minimised"),
            Arrangement::Bounds(wanted)
                if (wanted.width, wanted.height) != (visible.width, visible.height) =>
            {
                (WS_THICKFRAME, "be resized")
            }
            _ => (WINDOW_STYLE(0), ""),
        };
        if !window.style().contains(needed) {
            let error = ErrorType::PatternNotSupported.because(format!("The window cannot {lack}."));
            return Err(error.with_hint("It can be moved, with `--bounds` and its own size."));
        }
        progress.check()?;
        let command = match change {
            Arrangement::Maximize => SW_MAXIMIZE,
            Arrangement::Minimize => SW_MINIMIZE,
            Arrangement::Restore => SW_RESTORE,
            Arrangement::Bounds(wanted) => {
                // The call counts the invisible borders too.
                let (x, y) = (wanted.x + outer.x - visible.x, wanted.y + outer.y - visible.y);
                let (width, height) = (
                    wanted.width + outer.width - visible.width,
                    wanted.height + outer.height - visible.height,
                );
                let flags = SWP_NOZORDER | SWP_NOACTIVATE | SWP_ASYNCWINDOWPOS;
                // SAFETY: takes no pointer.
                return unsafe { SetWindowPos(window.raw(), None, x, y, width, height, flags) }
                    .map_err(|cause| failure("move the window", cause));
            }
        };
        // SAFETY: takes no pointer.
        let _ = unsafe { ShowWindowAsync(window.raw(), command) };
        Ok(())
    }

    fn is_enabled(&self, id: WindowId) -> Option<bool> {
        Handle::find(id).ok().map(Handle::is_enabled)
    }

    fn monitors(&self) -> Result<Vec<Monitor>> {
        let _pixels = PhysicalPixels::enter();
        let mut monitors: Vec<Monitor> = Vec::new();
        // SAFETY: `collect_monitor` gets `monitors`, which outlives the call.
        unsafe { EnumDisplayMonitors(None, None, Some(collect_monitor), LPARAM(&raw mut monitors as isize)) }
            .ok()
            .map_err(|cause| failure("list the monitors", cause))?;
        // Windows promises no order, and results name monitors by their place in this list.
        monitors.sort_by_key(|monitor| (!monitor.primary, monitor.bounds.x, monitor.bounds.y));
        Ok(monitors)
    }
}

/// The top-level window that would get a click there.
pub fn window_at(point: Point, pixels: &PhysicalPixels) -> Option<Handle> {
    // SAFETY: takes no pointer.
    let hit = Handle::new(unsafe { WindowFromPoint(POINT { x: point.x, y: point.y }) }).map(Handle::top);
    // `WindowFromPoint` may skip a disabled window, which still swallows the click.
    let stack = Handle::top_level();
    // A hit that is not listed is the desktop, below them all, or one of the shell's own, above them all.
    let is_above_all = hit.is_some_and(|hit| !stack.contains(&hit) && hit.class() != DESKTOP_CLASS);
    let mut above = stack.into_iter().take_while(|&window| !is_above_all && Some(window) != hit);
    above.find(|window| !window.is_enabled() && swallows_clicks(*window, point, pixels)).or(hit)
}

fn swallows_clicks(window: Handle, point: Point, pixels: &PhysicalPixels) -> bool {
    !window.extended_style().contains(WS_EX_TRANSPARENT)
        && window.describe(pixels).is_some_and(|window| window.bounds.contains(point))
}

fn blocking_dialog(window: Handle) -> Option<Handle> {
    // Only the topmost owner knows of its pop-ups.
    let root = std::iter::successors(Some(window), |window| window.owner()).take(32).last()?;
    // SAFETY: takes no pointer.
    let popup = Handle::new(unsafe { GetLastActivePopup(root.raw()) })?;
    (!window.is_enabled() && popup.is_shown() && popup.is_enabled()).then_some(popup)
}

/// The windows that show one process's content, topmost first.
pub fn windows_of(pid: u32) -> Vec<Handle> {
    let pixels = PhysicalPixels::enter();
    let mut windows = Handle::top_level();
    windows.retain(|window| window.is_shown() && window.pid() == pid && window.describe(&pixels).is_some());
    windows
}

unsafe extern "system" fn collect_monitor(monitor: HMONITOR, _: HDC, _: *mut RECT, list: LPARAM) -> BOOL {
    let mut info = MONITORINFO { cbSize: size_of::<MONITORINFO>() as u32, ..Default::default() };
    // SAFETY: `info` states its size, and `monitors` passes a list that nothing else touches meanwhile.
    unsafe {
        if GetMonitorInfoW(monitor, &mut info).as_bool() {
            let primary = info.dwFlags & MONITORINFOF_PRIMARY != 0;
            (*(list.0 as *mut Vec<Monitor>)).push(Monitor {
                bounds: to_rect(info.rcMonitor),
                work_area: to_rect(info.rcWork),
                primary,
            });
        }
    }
    true.into()
}
