//! A place in an element, such as `10,20` or `25%,50%`.

use std::str::FromStr;

use deskhand_base::text::excerpt;
use deskhand_base::{Error, Point, Rect, Result};

use crate::parse::invalid;

/// From the element's top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Offset(Length, Length);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Length {
    Pixels(i32),
    Percent(f64),
}

/// A point that a drag passes through.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Waypoint {
    Offset(Offset),
    /// `point:X,Y`.
    Point(Point),
}

impl Length {
    fn parse(text: &str) -> Option<Self> {
        match text.trim().strip_suffix('%') {
            Some(number) => number.trim().parse().ok().filter(|it: &f64| it.is_finite()).map(Self::Percent),
            None => text.trim().parse().ok().map(Self::Pixels),
        }
    }

    /// 100% is the last pixel, and not the one after it.
    fn along(self, start: i32, length: i32) -> i32 {
        start.saturating_add(match self {
            Self::Pixels(pixels) => pixels,
            Self::Percent(percent) => {
                let pixels = (f64::from(length) * percent / 100.0) as i32;
                if percent <= 100.0 { pixels.min(length.saturating_sub(1)) } else { pixels }
            }
        })
    }
}

impl Offset {
    pub const fn pixels(x: i32, y: i32) -> Self {
        Self(Length::Pixels(x), Length::Pixels(y))
    }

    pub fn point_in(self, bounds: Rect) -> Point {
        Point::new(self.0.along(bounds.x, bounds.width), self.1.along(bounds.y, bounds.height))
    }

    pub fn parse_optional(text: Option<&str>) -> Result<Option<Self>> {
        text.map(str::parse).transpose()
    }
}

impl FromStr for Offset {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let offset = text.split_once(',').and_then(|(x, y)| Some(Self(Length::parse(x)?, Length::parse(y)?)));
        offset.ok_or_else(|| {
            invalid(
                format!("{} is not an offset.", excerpt(text, 40)),
                "Write whole pixels such as 10,20, or percentages such as 25%,50%.",
            )
        })
    }
}

impl FromStr for Waypoint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let point = text.trim().strip_prefix("point:").and_then(Point::parse);
        point.map_or_else(|| text.parse().map(Self::Offset), |point| Ok(Self::Point(point)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentages_from_0_to_100_stay_inside() {
        let at = |text: &str| {
            text.parse::<Offset>().map(|it| it.point_in(Rect::new(10, 20, 200, 100)).to_string())
        };
        assert_eq!(
            ["0%,0%", "25%, 7", "100%,100%", "-5,150%"].map(|text| at(text).unwrap()),
            ["10,20", "60,27", "209,119", "5,170"]
        );
        assert!(["", "1", "1,2,3", "1.5,2", "NaN%,1", "9999999999,1"].iter().all(|text| at(text).is_err()));
    }
}
