//! A borderless window that shows the snap frame. What it looks like and where it goes is decided elsewhere.

use std::time::{Duration, Instant};

use deskhand_base::{Point, Rect, Result};
use deskhand_tree::WindowId;

use crate::Window;

/// It belongs to the thread that opened it, starts hidden, and never takes the focus.
///
/// Backends keep every overlay, another process's too, out of `Windows`, `Input` and `Capture`.
pub trait Overlay {
    fn medium(&self) -> DisplayMode;

    /// Shows it there, directly above a window or else above all. A new size needs a new `picture`.
    fn show(&mut self, bounds: Rect, above: Option<WindowId>, picture: Option<&Picture>) -> Result<()>;

    /// Replaces some pixels of the picture, whose shape stays.
    fn patch(&mut self, patches: &[Patch]) -> Result<()>;

    fn hide(&mut self) -> Result<()>;

    /// Sleeps until something happens, for at most `time`.
    fn next_event(&mut self, time: Duration) -> Result<Option<OverlayEvent>>;

    /// Ends a sleep in `next_event`, from any thread.
    fn waker(&self) -> Box<dyn Fn() + Send>;

    /// How another program's window stands. From now on its changes are reported.
    fn follow(&mut self, id: WindowId) -> Result<WindowState>;

    fn caption(&self, window: &Window) -> Result<Caption>;

    /// Asks for the top left corner of a window's `bounds` to be there, and does not wait.
    fn move_window(&self, id: WindowId, to: Point) -> Result<()>;
}

/// What the screen can show.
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
    /// What takes clicks. The rest of `shape` lets them through.
    pub grips: Vec<Rect>,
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
    /// Of the primary button.
    Pressed(Point),
    Dragged(Point),
    Released(Point),
    /// Some window may have moved, or changed its size, state or place in the stack.
    Windows,
    /// It needs its picture again, perhaps for another `DisplayMode`.
    Invalidated,
    /// The system asks it to close.
    Closed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WindowState {
    Shown(Window),
    /// Minimised, hidden or on another workspace.
    Unseen,
    Gone,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caption {
    /// Of the title bar, from the window's top edge. `None` if the application draws its own, or has none.
    pub height: Option<i32>,
    /// From the leftmost caption button to the window's right edge, if that can be told.
    pub buttons_width: Option<i32>,
}

/// The ways in which an overlay can be out of deskhand's way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Suppression {
    pub from_pointer: bool,
    pub from_capture: bool,
}

/// Keeps an overlay aside for a little longer than it was asked to.
#[derive(Debug, Default)]
pub struct SuppressionDelay {
    unseen_until: Option<Instant>,
    /// Where the pointer was left on the overlay, and when.
    pointer: Option<(Point, Instant)>,
}

impl SuppressionDelay {
    /// How often to call `update` while it is aside.
    pub const INTERVAL: Duration = Duration::from_millis(50);
    /// Longer than the pause between a wait's looks, so that OCR does not make it blink.
    const UNSEEN: Duration = Duration::from_millis(1500);
    /// A click is routed a moment after it was sent.
    const UNTOUCHED: Duration = Duration::from_millis(100);

    /// `pointer` is where that is, if it is on a part that takes clicks. While it rests where deskhand left it,
    /// the application must go on seeing it hover.
    pub fn update(&mut self, asked: Suppression, pointer: Option<Point>, now: Instant) -> Suppression {
        self.unseen_until = match asked.from_capture {
            true => Some(now + Self::UNSEEN),
            false => self.unseen_until.filter(|&until| now < until),
        };
        self.pointer = match self.pointer {
            _ if asked.from_pointer => Some((pointer.unwrap_or(Point::new(i32::MIN, i32::MIN)), now)),
            Some((at, since)) if now < since + Self::UNTOUCHED => Some((pointer.unwrap_or(at), since)),
            left => left.filter(|&(at, _)| pointer == Some(at)),
        };
        Suppression { from_pointer: self.pointer.is_some(), from_capture: self.unseen_until.is_some() }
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
