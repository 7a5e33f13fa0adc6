//! When toolkits take two clicks for a double click.

use std::time::{Duration, Instant};

use deskhand_base::Point;

/// Slightly above the longest toolkit default, which is Chromium's.
const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(510);
/// GTK's and Qt's five pixels, at scale 2.
const DOUBLE_CLICK_REACH: u32 = 10;

#[derive(Clone, Copy)]
pub struct Click {
    pub at: Point,
    pub time: Instant,
}

impl Click {
    /// How much longer a click at `next` would form a double click with this one.
    pub fn pairs_with(self, next: Point) -> Duration {
        let is_near = self.at.x.abs_diff(next.x).max(self.at.y.abs_diff(next.y)) <= DOUBLE_CLICK_REACH;
        if is_near { DOUBLE_CLICK_TIME.saturating_sub(self.time.elapsed()) } else { Duration::ZERO }
    }
}
