//! Screenshots, through GDI.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

use deskhand_backend::{Capture, Image, Progress};
use deskhand_base::{ErrorType, Rect, Result};
use deskhand_os::spawn;
use deskhand_tree::WindowId;
use windows::Win32::Graphics::Gdi::*;
use windows::Win32::Storage::Xps::{PRINT_WINDOW_FLAGS, PrintWindow};
use windows::Win32::UI::HiDpi::*;
use windows::Win32::UI::WindowsAndMessaging::PW_RENDERFULLCONTENT;

use super::canvas::Canvas;
use super::session::{self, PhysicalPixels};
use super::window::{Handle, PING};
use super::{failure, suppression};
use crate::logic::pixels;

pub struct GdiCapture;

impl Capture for GdiCapture {
    fn screen(&self, area: Rect) -> Result<Image> {
        if let Some(blocker) = session::blocker() {
            return Err(ErrorType::NoDesktop.because(format!("{blocker}, so the screen cannot be captured.")));
        }
        let physical = PhysicalPixels::enter();
        let area = (area.intersection(physical.virtual_desktop())).ok_or_else(|| {
            ErrorType::InvalidParameter.because(format!("The area {area} is on no monitor."))
        })?;
        let _lease = suppression::from_capture(area)?;
        copy_screen(area)
    }

    fn offscreen_pixels(&self, id: WindowId, progress: &Progress) -> Result<Option<Image>> {
        let window = Handle::find(id)?;
        let bounds = window.visible_bounds(&PhysicalPixels::enter());
        Ok(own_pixels(window, progress)?.and_then(|image| pixels::crop(&image, bounds)))
    }
}

pub fn copy_screen(area: Rect) -> Result<Image> {
    let Rect { x, y, width, height } = area;
    let copy = |canvas| {
        // SAFETY: the screen's context is borrowed for this copy alone. `CAPTUREBLT` takes in layered windows.
        unsafe {
            let screen = GetDC(None);
            let copied = BitBlt(canvas, 0, 0, width, height, Some(screen), x, y, SRCCOPY | CAPTUREBLT);
            ReleaseDC(None, screen);
            copied
        }
    };
    draw(area, copy).map_err(|cause| failure("capture the screen", cause))
}

/// `PrintWindow` waits for the application without a limit, so it runs on a thread that can be abandoned.
fn own_pixels(window: Handle, progress: &Progress) -> Result<Option<Image>> {
    if is_stretched(window) || !window.answers_within(PING) {
        return Ok(None);
    }
    let (report, printed) = mpsc::channel();
    let print = move || {
        let physical = PhysicalPixels::enter();
        let area = window.outer_bounds(&physical);
        // This takes in what DirectComposition draws, as browsers do.
        let flags = PRINT_WINDOW_FLAGS(PW_RENDERFULLCONTENT);
        // SAFETY: takes no pointer.
        let print = |canvas| unsafe { PrintWindow(window.raw(), canvas, flags) }.ok();
        let _ = report.send(draw(area, print));
    };
    spawn("deskhand-print", print)?;
    let give_up = Instant::now() + progress.reply_timeout();
    loop {
        match printed.recv_timeout(Progress::CHECK_INTERVAL) {
            Err(RecvTimeoutError::Timeout) if Instant::now() < give_up => progress.check()?,
            // A window that cannot be printed reports success, and leaves the canvas as it was.
            outcome => {
                return Ok(outcome.ok().and_then(Result::ok).filter(|image| !pixels::is_black(image)));
            }
        }
    }
}

/// Windows enlarges a window that does not know its monitor's scale, and prints it at the smaller size.
fn is_stretched(window: Handle) -> bool {
    let _physical = PhysicalPixels::enter();
    let (mut across, mut down) = (0, 0);
    // SAFETY: both numbers outlive the call.
    unsafe {
        let monitor = MonitorFromWindow(window.raw(), MONITOR_DEFAULTTONEAREST);
        GetDpiForMonitor(monitor, MDT_EFFECTIVE_DPI, &mut across, &mut down).is_ok()
            && GetDpiForWindow(window.raw()) != across
    }
}

/// What `paint` draws on a black canvas of `area`'s size.
fn draw(area: Rect, paint: impl FnOnce(HDC) -> windows::core::Result<()>) -> windows::core::Result<Image> {
    let mut canvas = Canvas::new(area.width, area.height)?;
    canvas.with_context(paint)?;
    let mut pixels = canvas.pixels().as_flattened().to_vec();
    pixels::swap_red_and_blue(&mut pixels);
    Ok(Image { area, pixels })
}
