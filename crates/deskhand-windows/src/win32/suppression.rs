//! Suppresses the frame of every deskhand process in this session during pointer input and screenshots.
//!
//! A process opens a named event, called a lease, and notifies the frames. The event ends with its last handle, so
//! suppression ends if the process dies.

use std::time::Duration;

use deskhand_backend::Suppression;
use deskhand_base::{ErrorType, Point, Rect, Result};
use windows::Win32::Foundation::{ERROR_ACCESS_DENIED, HANDLE, LPARAM, WPARAM};
use windows::Win32::Graphics::Dwm::DwmFlush;
use windows::Win32::Graphics::Gdi::{CreateRectRgn, GetWindowRgn, RGN_ERROR, RectInRegion};
use windows::Win32::System::Threading::{
    CREATE_EVENT, CreateEventExW, OpenEventW, SYNCHRONIZATION_SYNCHRONIZE,
};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{HSTRING, Owned, PCWSTR, w};

use super::failure;
use super::session::PhysicalPixels;
use super::window::Handle;
use crate::logic::window_kind::FRAME_CLASS;

/// The message's `LPARAM` is the lease's `Purpose`.
pub const WM_SUPPRESS: u32 = WM_APP + 1;
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
enum Purpose {
    Pointer = 1,
    Capture = 2,
}

impl Purpose {
    fn name(self) -> PCWSTR {
        match self {
            Self::Pointer => w!(r"Local\deskhand-frame-pointer"),
            Self::Capture => w!(r"Local\deskhand-frame-sight"),
        }
    }

    fn is_leased(self) -> bool {
        // SAFETY: the name is a constant, and the handle is closed once.
        match unsafe {
            OpenEventW(SYNCHRONIZATION_SYNCHRONIZE, false, self.name()).map(|event| Owned::new(event))
        } {
            Ok(_) => true,
            Err(error) => error.code() == ERROR_ACCESS_DENIED.to_hresult(),
        }
    }
}

/// Suppression lasts until this is dropped.
pub struct Lease {
    _event: Option<Owned<HANDLE>>,
}

/// The suppression now requested. `notified` is the `LPARAM` of `WM_SUPPRESS`, or 0.
pub fn asked(notified: isize) -> Suppression {
    let is_asked = |purpose: Purpose| notified == purpose as isize || purpose.is_leased();
    Suppression { from_pointer: is_asked(Purpose::Pointer), from_capture: is_asked(Purpose::Capture) }
}

pub fn from_pointer(at: Point) -> Result<Lease> {
    ask(Purpose::Pointer, Rect::new(at.x, at.y, 1, 1)).map(|(lease, _)| lease)
}

pub fn from_capture(area: Rect) -> Result<Lease> {
    let (lease, any_was_shown) = ask(Purpose::Capture, area)?;
    if any_was_shown {
        await_screen(area);
    }
    Ok(lease)
}

pub fn frames() -> Vec<Handle> {
    let class = HSTRING::from(FRAME_CLASS);
    let after = |last: Option<Handle>| {
        // SAFETY: `class` outlives the call.
        Handle::new(unsafe { FindWindowExW(None, last.map(Handle::raw), &class, None) }.ok()?)
    };
    // The limit prevents an endless loop if frames are reordered meanwhile.
    std::iter::successors(after(None), |&last| after(Some(last))).take(64).collect()
}

/// Whether a part of the frame's shape lies in an area of the desktop.
pub fn reaches(frame: Handle, area: Rect) -> bool {
    let bounds = frame.outer_bounds(&PhysicalPixels::enter());
    let Some(part) = area.intersection(bounds).map(|part| part.moved_by(-bounds.x, -bounds.y)) else {
        return false;
    };
    // SAFETY: the region is this call's own, and the rectangle outlives it.
    unsafe {
        let region = Owned::new(CreateRectRgn(0, 0, 0, 0));
        GetWindowRgn(frame.raw(), *region) == RGN_ERROR
            || RectInRegion(*region, &super::from_rect(part)).as_bool()
    }
}

/// Wine reports a compositor, but has none.
pub fn is_composited() -> bool {
    !super::session::is_wine()
}

/// Also returns whether any frame was on the screen.
fn ask(purpose: Purpose, area: Rect) -> Result<(Lease, bool)> {
    let mut frames = frames();
    frames.retain(|&frame| reaches(frame, area));
    if frames.is_empty() {
        return Ok((Lease { _event: None }, false));
    }
    // SAFETY: the name is a constant, and the handle is closed once. An elevated process's event allows no more.
    let event = unsafe {
        CreateEventExW(None, purpose.name(), CREATE_EVENT(0), SYNCHRONIZATION_SYNCHRONIZE.0)
            .map(|event| Owned::new(event))
    };
    let lease = Lease { _event: Some(event.map_err(|cause| failure("ask the frame to step aside", cause))?) };
    let mut any_was_shown = false;
    for frame in frames {
        if !frame.is_shown() {
            // SAFETY: the parameters are plain numbers.
            let _ =
                unsafe { PostMessageW(Some(frame.raw()), WM_SUPPRESS, WPARAM(0), LPARAM(purpose as isize)) };
            continue;
        }
        any_was_shown = true;
        if !frame.ask(WM_SUPPRESS, purpose as isize, PATIENCE) && frame.exists() {
            return Err(ErrorType::ElementCovered
                .because(format!("The frame of process {} is in the way, and does not answer.", frame.pid()))
                .with_hint("Resume or end that `deskhand attach`."));
        }
    }
    Ok((lease, any_was_shown))
}

/// Waits until the screen shows what a frame covered.
fn await_screen(area: Rect) {
    if is_composited() {
        // The first flush may only finish a composition that was already under way.
        for _ in 0..2 {
            // SAFETY: takes no pointer.
            let _ = unsafe { DwmFlush() };
        }
        return;
    }
    // Each window paints itself again, between turns of its message loop.
    let pixels = PhysicalPixels::enter();
    let mut uncovered = Handle::top_level();
    uncovered.retain(|window| window.is_shown() && window.outer_bounds(&pixels).intersection(area).is_some());
    for _ in 0..4 {
        std::thread::sleep(Duration::from_millis(15));
        uncovered.retain(|window| window.answers_within(Duration::from_secs(1)));
    }
}
