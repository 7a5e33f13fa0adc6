//! Desktop pixels as `SendInput` wants them.

use deskhand_base::{Point, Rect};

/// Absolute mouse input divides each axis of the virtual desktop into this many steps.
const STEPS: i64 = 65_536;

/// The step that lies in the middle of the pixel `point`, so that rounding cannot reach a neighbour.
/// `desktop` encloses all monitors: its origin is negative when one lies left of or above the primary.
pub fn normalize(point: Point, desktop: Rect) -> Point {
    let axis = |at: i32, origin: i32, length: i32| {
        let middle = (2 * (i64::from(at) - i64::from(origin)) + 1) * STEPS / (2 * i64::from(length.max(1)));
        middle.clamp(0, STEPS - 1) as i32
    };
    Point::new(axis(point.x, desktop.x, desktop.width), axis(point.y, desktop.y, desktop.height))
}

#[cfg(test)]
mod tests {
    use super::*;

    const DESKTOPS: [Rect; 5] = [
        Rect::new(0, 0, 1920, 1080),
        Rect::new(0, 0, 1366, 768),
        // 1080p at 100% to the left of 4K at 150%.
        Rect::new(-1920, 0, 5760, 2160),
        // A portrait monitor above and to the left.
        Rect::new(-1080, -1920, 3640, 3360),
        Rect::new(-7680, -17, 23_040, 4337),
    ];

    #[test]
    fn every_pixel_comes_back_from_the_mapping_that_windows_applies() {
        let back = |step: i32, origin: i32, length: i32| {
            origin + (i64::from(step) * i64::from(length) / STEPS) as i32
        };
        for desktop in DESKTOPS {
            for x in desktop.x..desktop.right() {
                assert_eq!(back(normalize(Point::new(x, 0), desktop).x, desktop.x, desktop.width), x);
            }
            for y in desktop.y..desktop.bottom() {
                assert_eq!(back(normalize(Point::new(0, y), desktop).y, desktop.y, desktop.height), y);
            }
        }
    }

    #[test]
    fn known_points() {
        for (point, desktop, expected) in [
            (Point::new(0, 0), DESKTOPS[0], Point::new(17, 30)),
            (Point::new(1919, 1079), DESKTOPS[0], Point::new(65_518, 65_505)),
            (Point::new(0, 0), DESKTOPS[2], Point::new(21_851, 15)),
            (Point::new(i32::MIN, i32::MAX), DESKTOPS[3], Point::new(0, 65_535)),
            (Point::new(5, 5), Rect::default(), Point::new(65_535, 65_535)),
        ] {
            assert_eq!(normalize(point, desktop), expected, "{point} on {desktop}");
        }
    }
}
