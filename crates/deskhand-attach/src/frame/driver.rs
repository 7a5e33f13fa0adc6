//! Keeps the frame on its window, or under the person's pointer.

use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use deskhand_backend::OverlayEvent;
use deskhand_base::{Point, Rect, Result};
use deskhand_engine::FrameWindow;
use deskhand_tree::WindowId;

use super::gesture::{End, Gesture};
use super::layout::{Layout, Mode, scaled};
use super::paint::{self, Light};
use super::{FrameEvent, Status, snap};

/// The frame's initial position, and its size while it is free, at 96 DPI.
const FREE: Rect = Rect::new(200, 200, 500, 350);
const LIGHT_INTERVAL: Duration = Duration::from_millis(33);
/// A fallback poll, because Windows does not report every change of the stacking order.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(500);
const HIDDEN_INTERVAL: Duration = Duration::from_secs(3600);
/// A drag or a resize sends events faster than they need drawing.
const LONGEST_BURST: usize = 256;

pub struct Driver<'a> {
    window: FrameWindow<'a>,
    events: Sender<FrameEvent>,
    target: Option<WindowId>,
    is_wanted: bool,
    bounds: Rect,
    /// The layout that is currently on the screen.
    drawn: Option<Layout>,
    light: Option<Light>,
    gesture: Option<Gesture>,
    /// The position that a drag has requested for the window's corner.
    target_corner: Option<Point>,
    must_place: bool,
    must_draw: bool,
    /// When to move the light or poll the window next.
    next_tick: Instant,
    started: Instant,
}

impl<'a> Driver<'a> {
    pub fn new(window: FrameWindow<'a>, events: Sender<FrameEvent>) -> Self {
        let mut driver = Self {
            window,
            events,
            target: None,
            is_wanted: false,
            bounds: FREE,
            drawn: None,
            light: None,
            gesture: None,
            target_corner: None,
            must_place: false,
            must_draw: false,
            next_tick: Instant::now(),
            started: Instant::now(),
        };
        driver.unsnap();
        driver
    }

    /// Runs until it receives `None`, or the desktop is lost.
    pub fn run(mut self, statuses: &Receiver<Option<Status>>) {
        loop {
            for status in statuses.try_iter() {
                let Some(status) = status else { return };
                self.apply_status(status);
            }
            // A window may close between any two calls. The next event or tick detects that.
            let _ = self.catch_up();
            let mut time = self.next_tick.saturating_duration_since(Instant::now());
            for _ in 0..LONGEST_BURST {
                match self.window.next_event(std::mem::take(&mut time)) {
                    Ok(Some(event)) => self.handle(event),
                    Ok(None) => break,
                    Err(_) => return,
                }
            }
        }
    }

    fn apply_status(&mut self, Status { window: target, frame_hidden }: Status) {
        (self.is_wanted, self.must_place) = (!frame_hidden, true);
        if std::mem::replace(&mut self.target, target) != target {
            (self.gesture, self.target_corner, self.must_draw) = (None, None, true);
            if target.is_none() {
                self.unsnap();
            }
        }
    }

    fn unsnap(&mut self) {
        let monitors = self.window.monitors().unwrap_or_default();
        self.bounds = snap::onto_a_monitor(self.free_bounds(), &monitors);
    }

    fn free_bounds(&self) -> Rect {
        let [width, height] =
            [FREE.width, FREE.height].map(|length| scaled(length, self.window.display_mode()));
        Rect { width, height, ..self.bounds }
    }

    fn emit(&self, event: FrameEvent) {
        let _ = self.events.send(event);
    }

    fn handle(&mut self, event: OverlayEvent) {
        match event {
            OverlayEvent::Pressed(at) => {
                self.gesture =
                    self.drawn.as_ref().map(|layout| Gesture::begin(at, self.bounds, layout.button));
                // Activate the window, as a press on its own title bar would.
                if let Some(id) = self.target.filter(|_| self.gesture.is_some_and(|it| it.button.is_none())) {
                    let _ = self.window.activate(id);
                }
            }
            OverlayEvent::Dragged(at) => {
                if let Some(corner) = self.gesture.as_mut().and_then(|gesture| gesture.move_to(at)) {
                    self.drag_to(corner);
                }
            }
            OverlayEvent::Released(at) => match self.gesture.take().map(|gesture| gesture.end(at)) {
                Some(End::Dropped(corner)) => self.drop_at(corner),
                // The main loop answers with a status, and the frame changes then.
                Some(End::ButtonClicked) if self.target.is_some() => self.emit(FrameEvent::Unsnapped),
                Some(End::ButtonClicked) => self.emit(FrameEvent::Closed),
                Some(End::Nothing) | None => {}
            },
            OverlayEvent::Windows => self.must_place = true,
            OverlayEvent::Invalidated => (self.must_place, self.must_draw) = (true, true),
            OverlayEvent::Closed => self.emit(FrameEvent::Closed),
        }
    }

    /// A snapped frame only follows its window, so it stays on a window that refuses to move.
    fn drag_to(&mut self, corner: Point) {
        match self.target {
            Some(_) => self.target_corner = Some(corner),
            None => self.bounds = Rect { x: corner.x, y: corner.y, ..self.bounds },
        }
        self.must_place = true;
    }

    fn drop_at(&mut self, corner: Point) {
        self.drag_to(corner);
        if self.target.is_none()
            && let Some(window) = snap::choose(self.bounds, &self.window.outlines().unwrap_or_default())
        {
            self.emit(FrameEvent::Snapped(window.id));
        }
    }

    fn catch_up(&mut self) -> Result<()> {
        let now = Instant::now();
        let is_due = now >= self.next_tick;
        let interval = match self.target {
            _ if !self.is_wanted => HIDDEN_INTERVAL,
            Some(_) => FOLLOW_INTERVAL,
            None => LIGHT_INTERVAL,
        };
        self.next_tick = if is_due { now + interval } else { self.next_tick.min(now + interval) };

        if let (Some(id), Some(corner)) = (self.target, self.target_corner.take()) {
            // The kill switch may refuse the move, and the frame must still keep following.
            let _ = self.window.move_window(id, corner);
        }
        if std::mem::take(&mut self.must_place) || (is_due && self.target.is_some()) {
            self.place()?;
        }
        if let (Some(layout), Some(light), true) = (&self.drawn, &mut self.light, is_due) {
            let next = Light::after(self.started.elapsed(), layout);
            self.window.patch(&paint::move_light(layout, std::mem::replace(light, next), next))?;
        }
        Ok(())
    }

    fn place(&mut self) -> Result<()> {
        let Some(mode) = self.locate() else {
            self.drawn = None;
            return self.window.hide();
        };
        let layout = Layout::new(self.bounds.width, self.bounds.height, mode, self.window.display_mode());
        if !std::mem::take(&mut self.must_draw) && self.drawn.as_ref() == Some(&layout) {
            return self.window.show(self.bounds, self.target, None);
        }
        self.light = layout.is_free.then(|| Light::after(self.started.elapsed(), &layout));
        self.drawn = None;
        self.window.show(self.bounds, self.target, Some(&paint::picture(&layout, self.light)))?;
        self.drawn = Some(layout);
        Ok(())
    }

    /// Updates `bounds`. Returns `None` if the frame must be hidden.
    fn locate(&mut self) -> Option<Mode> {
        if !self.is_wanted {
            return None;
        }
        let Some(id) = self.target else {
            self.bounds = self.free_bounds();
            return Some(Mode::Free);
        };
        // The main loop also notices a closed or refused window, and sends a new status.
        let (bounds, caption) = self.window.follow(id).ok()??;
        self.bounds = bounds;
        Some(Mode::Snapped(caption))
    }
}
