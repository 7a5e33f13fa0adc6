//! A borderless window that shows the snap frame. The caller decides its look and position.

use std::time::{Duration, Instant};

use deskhand_base::{Point, Rect, Result};
use deskhand_tree::WindowId;

use crate::Window;

/// An overlay belongs to the thread that opened it, starts hidden, and never takes the focus.
///
/// Backends keep every overlay, another process's too, out of `Windows`, `Input` and `Capture`.
pub trait Overlay {
    fn display_mode(&self) -> DisplayMode;

    /// Shows the overlay at `bounds`, directly above a window or else above all. A new size needs a new `picture`.
    fn show(&mut self, bounds: Rect, above: Option<WindowId>, picture: Option<&Picture>) -> Result<()>;

    /// Replaces some pixels of the picture, whose shape stays.
    fn patch(&mut self, patches: &[Patch]) -> Result<()>;

    fn hide(&mut self) -> Result<()>;

    /// Sleeps until something happens, for at most `time`.
    fn next_event(&mut self, time: Duration) -> Result<Option<OverlayEvent>>;

    /// Ends a sleep in `next_event`, from any thread.
    fn waker(&self) -> Box<dyn Fn() + Send>;

    /// Returns the state of another program's window, and reports its changes from now on.
    fn follow(&mut self, id: WindowId) -> Result<WindowState>;

    fn caption(&self, window: &Window) -> Result<Caption>;

    /// Asks for the top left corner of a window's `bounds` to be there, and does not wait.
    fn move_window(&self, id: WindowId, to: Point) -> Result<()>;
}

/// The screen's blending and scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DisplayMode {
    /// Whether pixels are blended with what lies under them. If not, each is either opaque or absent.
    pub blends: bool,
    /// 1 at 96 dots to the inch.
    pub scale: f32,
}

/// All coordinates count from the overlay's own corner.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Picture {
    /// Nothing shows outside these.
    pub shape: Vec<Rect>,
    /// The parts that receive clicks. The rest of `shape` is click-through.
    pub drag_areas: Vec<Rect>,
    pub patches: Vec<Patch>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    pub area: Rect,
    /// Premultiplied blue, green, red and alpha, row after row from the top.
    pub pixels: Vec<[u8; 4]>,
}

/// Points are on the desktop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverlayEvent {
    /// These three are for the primary button.
    Pressed(Point),
    Dragged(Point),
    Released(Point),
    /// Some window may have moved, or changed its size, state or place in the stack.
    Windows,
    /// The overlay needs its picture again, perhaps for another `DisplayMode`.
    Invalidated,
    /// The system asks the overlay to close.
    Closed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WindowState {
    Shown(Window),
    /// Minimised, hidden or on another workspace.
    Hidden,
    Gone,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caption {
    /// The title bar's height, from the window's top edge. `None` if the application draws its own, or has none.
    pub height: Option<i32>,
    /// From the leftmost caption button to the window's right edge, if known.
    pub buttons_width: Option<i32>,
}

/// What an overlay is hidden from, so that it does not disturb input or screenshots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Suppression {
    pub from_pointer: bool,
    pub from_capture: bool,
}

/// Extends a suppression a little beyond the request for it.
#[derive(Debug, Default)]
pub struct SuppressionDelay {
    hidden_until: Option<Instant>,
    /// Where the pointer was left on the overlay, and when.
    pointer: Option<(Point, Instant)>,
}

impl SuppressionDelay {
    /// How often to call `update` while the overlay is suppressed.
    pub const INTERVAL: Duration = Duration::from_millis(50);
    /// Longer than a wait's polling interval, so that repeated OCR does not make the overlay blink.
    const CAPTURE_DELAY: Duration = Duration::from_millis(1500);
    /// A click is routed a moment after it was sent.
    const POINTER_DELAY: Duration = Duration::from_millis(100);

    /// `pointer` is the pointer's position if it is over a grip. Suppression lasts while the pointer rests where
    /// deskhand left it, so that the application still sees it hover.
    pub fn update(&mut self, asked: Suppression, pointer: Option<Point>, now: Instant) -> Suppression {
        self.hidden_until = match asked.from_capture {
            true => Some(now + Self::CAPTURE_DELAY),
            false => self.hidden_until.filter(|&until| now < until),
        };
        self.pointer = match self.pointer {
            _ if asked.from_pointer => Some((pointer.unwrap_or(Point::new(i32::MIN, i32::MIN)), now)),
            Some((at, since)) if now < since + Self::POINTER_DELAY => Some((pointer.unwrap_or(at), since)),
            left => left.filter(|&(at, _)| pointer == Some(at)),
        };
        Suppression { from_pointer: self.pointer.is_some(), from_capture: self.hidden_until.is_some() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlay_stays_aside_while_the_pointer_rests_on_it() {
        let (mut lingering, start) = (SuppressionDelay::default(), Instant::now());
        let mut at = |asked, pointer, ms| lingering.update(asked, pointer, start + Duration::from_millis(ms));
        let (both, none) = (Suppression { from_pointer: true, from_capture: true }, Suppression::default());
        let spot = Some(Point::new(5, 5));
        assert_eq!(at(both, None, 0), both);
        assert_eq!(at(none, spot, 50), both);
        assert_eq!(at(none, spot, 9000), Suppression { from_pointer: true, from_capture: false });
        assert_eq!(at(none, Some(Point::new(6, 5)), 9050), none);
        assert_eq!(at(none, spot, 9100), none);
    }
}
