//! Distinguishes a click on the frame's button from a drag.

use deskhand_base::{Point, Rect};

/// The pointer may move by this many pixels during a click.
const SLACK: u32 = 3;

/// The state between a press and its release.
#[derive(Clone, Copy, Debug)]
pub struct Gesture {
    start: Point,
    /// The frame's corner at the press.
    corner: Point,
    /// The button's desktop bounds, if the press was on it.
    pub button: Option<Rect>,
    is_drag: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    ButtonClicked,
    /// The drag ended with the frame's corner at this point.
    Dropped(Point),
    Nothing,
}

impl Gesture {
    /// `button` is relative to the frame's corner.
    pub fn begin(at: Point, frame: Rect, button: Rect) -> Self {
        let button = Some(button.moved_by(frame.x, frame.y)).filter(|button| button.contains(at));
        Self { start: at, corner: Point::new(frame.x, frame.y), button, is_drag: false }
    }

    /// Returns the new position of the frame's corner, once the gesture is a drag.
    pub fn move_to(&mut self, at: Point) -> Option<Point> {
        let distance = at.x.abs_diff(self.start.x).max(at.y.abs_diff(self.start.y));
        self.is_drag |= self.button.is_none() && distance > SLACK;
        self.is_drag
            .then(|| Point::new(self.corner.x + at.x - self.start.x, self.corner.y + at.y - self.start.y))
    }

    pub fn end(mut self, at: Point) -> End {
        match self.move_to(at) {
            Some(corner) => End::Dropped(corner),
            None if self.button.is_some_and(|button| button.contains(at)) => End::ButtonClicked,
            None => End::Nothing,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn press(x: i32, y: i32) -> Gesture {
        Gesture::begin(Point::new(x, y), Rect::new(100, 100, 500, 350), Rect::new(470, 0, 30, 20))
    }

    #[test]
    fn a_drag_keeps_the_grabbed_point_under_the_pointer() {
        let mut gesture = press(150, 110);
        assert_eq!(gesture.move_to(Point::new(152, 111)), None);
        assert_eq!(gesture.end(Point::new(152, 111)), End::Nothing);
        assert_eq!(gesture.move_to(Point::new(20, 300)), Some(Point::new(-30, 290)));
        assert_eq!(gesture.end(Point::new(150, 110)), End::Dropped(Point::new(100, 100)));
    }

    #[test]
    fn the_button_acts_only_when_it_is_pressed_and_released() {
        assert_eq!(press(580, 110).end(Point::new(590, 115)), End::ButtonClicked);
        assert_eq!(press(580, 110).end(Point::new(300, 300)), End::Nothing);
        assert_eq!(press(560, 110).end(Point::new(580, 110)), End::Dropped(Point::new(120, 100)));
    }
}
