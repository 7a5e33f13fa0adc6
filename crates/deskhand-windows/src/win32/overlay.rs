//! The snap frame, as two layered windows that show parts of one picture. Windows has no input shape: all that a
//! window shows takes clicks, or none of it does. So one holds the drag areas, and the other the tint and the rim.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use deskhand_backend::{
    Caption, DisplayMode, Overlay, OverlayEvent, Patch, Picture, SuppressionDelay, Window, WindowState,
};
use deskhand_base::{Point, Rect, Result};
use deskhand_tree::WindowId;
use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, WPARAM};
use windows::Win32::Graphics::Gdi::{RGN_AND, RGN_DIFF};
use windows::Win32::UI::Accessibility::{HWINEVENTHOOK, SetWinEventHook};
use windows::Win32::UI::HiDpi::GetDpiForWindow;
use windows::Win32::UI::Input::KeyboardAndMouse::{ReleaseCapture, SetCapture};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::Owned;

use super::canvas::Canvas;
use super::layered_window::LayeredWindow;
use super::session::PhysicalPixels;
use super::window::Handle;
use super::{caption, failure, input, suppression};

pub const GRIPS_TITLE: &str = "deskhand frame";
/// A background window may get no pointer messages once the pointer leaves it, so a drag polls.
const DRAG_INTERVAL: Duration = Duration::from_millis(15);
const DELAY_TIMER: usize = 1;
/// First and last of each run of the followed application's events.
const FOLLOWED_EVENTS: [(u32, u32); 4] = [
    (EVENT_SYSTEM_MINIMIZESTART, EVENT_SYSTEM_MINIMIZEEND),
    (EVENT_OBJECT_DESTROY, EVENT_OBJECT_REORDER),
    (EVENT_OBJECT_LOCATIONCHANGE, EVENT_OBJECT_LOCATIONCHANGE),
    (EVENT_OBJECT_CLOAKED, EVENT_OBJECT_UNCLOAKED),
];

// The window procedure and the hooks get no context, but run on the overlay's thread.
thread_local! {
    static EVENTS: RefCell<VecDeque<OverlayEvent>> = RefCell::default();
    static DELAY: RefCell<SuppressionDelay> = RefCell::default();
    /// The drag areas and the tint, and whether each is to be shown.
    static WANTED: Cell<Option<[(LayeredWindow, bool); 2]>> = const { Cell::new(None) };
}

pub struct FrameOverlay {
    drag_areas: LayeredWindow,
    tint: LayeredWindow,
    /// False for a frame that follows no window, which consists only of drag areas.
    has_tint: bool,
    pixels: PhysicalPixels,
    canvas: Option<Canvas>,
    bounds: Rect,
    followed: Option<(Handle, Vec<Owned<HWINEVENTHOOK>>)>,
    /// Where the pointer was last seen, while its button is down.
    dragged: Option<Point>,
    /// The followed window's invisible border, from before a drag: the compositor's figures lag during one.
    border: Point,
}

impl FrameOverlay {
    pub fn open() -> Result<Self> {
        let pixels = PhysicalPixels::enter();
        let create = |title| {
            LayeredWindow::create(title, Some(procedure)).map_err(|cause| failure("open the frame", cause))
        };
        let drag_areas = create(GRIPS_TITLE)?;
        let tint = create("").inspect_err(|_| drag_areas.destroy())?;
        tint.let_clicks_through(true);
        let (has_tint, canvas, bounds, followed, dragged, border) = Default::default();
        let layered = Self { drag_areas, tint, has_tint, pixels, canvas, bounds, followed, dragged, border };
        layered.want(false);
        Ok(layered)
    }

    /// The layers that have something to show.
    fn layers(&self) -> impl Iterator<Item = LayeredWindow> + use<> {
        [self.drag_areas].into_iter().chain(self.has_tint.then_some(self.tint))
    }

    fn present(&mut self, patches: &[Patch]) -> Result<()> {
        let (mut layers, Rect { x, y, .. }) = (self.layers(), self.bounds);
        let Some(canvas) = &mut self.canvas else { return Ok(()) };
        canvas.paint(patches);
        layers
            .try_for_each(|layer| canvas.present(layer.0, x, y))
            .map_err(|cause| failure("draw the frame", cause))
    }

    fn want(&self, is_shown: bool) {
        let wanted = Some([(self.drag_areas, is_shown), (self.tint, is_shown && self.has_tint)]);
        if WANTED.replace(wanted) != wanted {
            apply_suppression(0);
        }
    }

    fn take_messages(&mut self) {
        let mut message = MSG::default();
        // SAFETY: `message` outlives each call.
        while unsafe { PeekMessageW(&mut message, None, 0, 0, PM_REMOVE) }.as_bool() {
            let at = Point::new(message.pt.x, message.pt.y);
            match message.message {
                WM_LBUTTONDOWN => self.press(at),
                WM_LBUTTONUP => self.release(at),
                // SAFETY: `message` outlives the call.
                _ => drop(unsafe { DispatchMessageW(&message) }),
            }
        }
        if let Some(last) = self.dragged {
            let at = input::pointer(&self.pixels).unwrap_or(last);
            if !input::is_primary_button_down() {
                self.release(at);
            } else if at != last {
                self.dragged = Some(at);
                report(OverlayEvent::Dragged(at));
            }
        }
    }

    fn press(&mut self, at: Point) {
        if let Some((window, _)) = self.followed {
            let (outer, visible) = (window.outer_bounds(&self.pixels), window.visible_bounds(&self.pixels));
            self.border = Point::new(visible.x - outer.x, visible.y - outer.y);
        }
        self.dragged = Some(at);
        // SAFETY: takes no pointer.
        unsafe { SetCapture(self.drag_areas.0.raw()) };
        report(OverlayEvent::Pressed(at));
    }

    fn release(&mut self, at: Point) {
        if self.dragged.take().is_some() {
            // SAFETY: takes no pointer.
            let _ = unsafe { ReleaseCapture() };
            report(OverlayEvent::Released(at));
        }
    }
}

impl Overlay for FrameOverlay {
    fn display_mode(&self) -> DisplayMode {
        // SAFETY: takes no pointer.
        let dpi = unsafe { GetDpiForWindow(self.drag_areas.0.raw()) };
        DisplayMode { blends: suppression::is_composited(), scale: dpi as f32 / 96.0 }
    }

    fn show(&mut self, bounds: Rect, above: Option<WindowId>, picture: Option<&Picture>) -> Result<()> {
        let has_moved = std::mem::replace(&mut self.bounds, bounds) != bounds;
        if let Some(picture) = picture {
            let canvas = Canvas::new(bounds.width, bounds.height);
            self.canvas = Some(canvas.map_err(|cause| failure("draw the frame", cause))?);
            self.has_tint =
                !picture.shape.iter().all(|&part| picture.drag_areas.iter().any(|grip| grip.encloses(part)));
            self.drag_areas.set_shape(&picture.shape, RGN_AND, &picture.drag_areas);
            self.tint.set_shape(
                if self.has_tint { &picture.shape } else { &[] },
                RGN_DIFF,
                &picture.drag_areas,
            );
            self.present(&picture.patches)?;
        } else if has_moved {
            self.layers().for_each(|layer| layer.move_to(bounds.x, bounds.y));
        }
        let above = above.map(Handle::find).transpose()?;
        self.layers().for_each(|layer| layer.restack(above));
        self.want(true);
        Ok(())
    }

    fn patch(&mut self, patches: &[Patch]) -> Result<()> {
        self.present(patches)
    }

    fn hide(&mut self) -> Result<()> {
        self.want(false);
        Ok(())
    }

    fn next_event(&mut self, time: Duration) -> Result<Option<OverlayEvent>> {
        if EVENTS.with_borrow(VecDeque::is_empty) {
            let time = if self.dragged.is_some() { time.min(DRAG_INTERVAL) } else { time };
            let limit = u32::try_from(time.as_micros().div_ceil(1000)).unwrap_or(u32::MAX);
            // SAFETY: takes no pointer.
            unsafe { MsgWaitForMultipleObjectsEx(None, limit, QS_ALLINPUT, MWMO_INPUTAVAILABLE) };
            self.take_messages();
        }
        Ok(EVENTS.with_borrow_mut(VecDeque::pop_front))
    }

    fn waker(&self) -> Box<dyn Fn() + Send> {
        let window = self.drag_areas.0;
        // SAFETY: the parameters are plain numbers.
        Box::new(move || drop(unsafe { PostMessageW(Some(window.raw()), WM_NULL, WPARAM(0), LPARAM(0)) }))
    }

    fn follow(&mut self, id: WindowId) -> Result<WindowState> {
        let Ok(window) = Handle::find(id) else {
            self.followed = None;
            return Ok(WindowState::Gone);
        };
        if self.followed.as_ref().is_none_or(|(known, _)| *known != window) {
            // SAFETY: the callback is a plain function, and each hook is removed on this thread.
            let hook = |(first, last), pid| unsafe {
                Owned::new(SetWinEventHook(first, last, None, Some(on_event), pid, 0, WINEVENT_OUTOFCONTEXT))
            };
            let mut hooks: Vec<_> = FOLLOWED_EVENTS.map(|run| hook(run, window.creator().1)).into();
            hooks.push(hook((EVENT_SYSTEM_FOREGROUND, EVENT_SYSTEM_FOREGROUND), 0));
            self.followed = Some((window, hooks));
        }
        Ok(window
            .describe(&self.pixels)
            .filter(|it| !it.minimized)
            .map_or(WindowState::Hidden, WindowState::Shown))
    }

    fn caption(&self, window: &Window) -> Result<Caption> {
        Ok(caption::measure(Handle::find(window.id)?, window, &self.pixels))
    }

    fn move_window(&self, id: WindowId, to: Point) -> Result<()> {
        let window = Handle::find(id)?.raw();
        let flags = SWP_NOSIZE | SWP_NOZORDER | SWP_NOACTIVATE | SWP_ASYNCWINDOWPOS;
        // SAFETY: takes no pointer. A maximised window would move too, and still count as maximised.
        unsafe {
            if IsZoomed(window).as_bool() {
                return Ok(());
            }
            SetWindowPos(window, None, to.x - self.border.x, to.y - self.border.y, 0, 0, flags)
        }
        .map_err(|cause| failure("move the window", cause))
    }
}

impl Drop for FrameOverlay {
    fn drop(&mut self) {
        WANTED.set(None);
        [self.drag_areas, self.tint].into_iter().for_each(LayeredWindow::destroy);
    }
}

/// Sets the layers' visibility and click-through from the wanted state and the current leases.
fn apply_suppression(notified: isize) {
    let Some(layers @ [(drag_areas, _), _]) = WANTED.get() else { return };
    let pointer = input::pointer(&PhysicalPixels::enter()).ok();
    let pointer = pointer.filter(|at| suppression::reaches(drag_areas.0, Rect::new(at.x, at.y, 1, 1)));
    let required =
        DELAY.with_borrow_mut(|delay| delay.update(suppression::asked(notified), pointer, Instant::now()));
    drag_areas.let_clicks_through(required.from_pointer);
    for (layer, is_wanted) in layers {
        layer.set_visible(is_wanted && !required.from_capture);
    }
    let window = Some(drag_areas.0.raw());
    // SAFETY: takes no pointer.
    unsafe {
        if required.from_pointer || required.from_capture {
            SetTimer(window, DELAY_TIMER, SuppressionDelay::INTERVAL.as_millis() as u32, None);
        } else {
            let _ = KillTimer(window, DELAY_TIMER);
        }
    }
}

fn report(event: OverlayEvent) {
    EVENTS.with_borrow_mut(|events| {
        if events.back() != Some(&event) {
            events.push_back(event);
        }
    });
}

extern "system" fn procedure(window: HWND, message: u32, wparam: WPARAM, lparam: LPARAM) -> LRESULT {
    match message {
        suppression::WM_SUPPRESS => apply_suppression(lparam.0),
        WM_TIMER => apply_suppression(0),
        WM_MOUSEACTIVATE => return LRESULT(MA_NOACTIVATE as isize),
        WM_DPICHANGED => report(OverlayEvent::Invalidated),
        WM_CLOSE => report(OverlayEvent::Closed),
        // SAFETY: passes on the message's own parameters.
        _ => return unsafe { DefWindowProcW(window, message, wparam, lparam) },
    }
    LRESULT(0)
}

extern "system" fn on_event(_: HWINEVENTHOOK, event: u32, window: HWND, object: i32, _: i32, _: u32, _: u32) {
    // A change of order is reported for the parent's client area, which for top-level windows is the desktop's.
    let is_about_a_window = object == OBJID_WINDOW.0 || event == EVENT_OBJECT_REORDER;
    if is_about_a_window && Handle::new(window).is_some_and(|window| window.top() == window) {
        report(OverlayEvent::Windows);
    }
}
