//! The hours in which a rule may act.

use std::fmt;

const DAY: u16 = 24 * 60;

/// Minutes since local midnight. The start is inside and the end is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeWindow {
    start: u16,
    end: u16,
}

impl TimeWindow {
    /// Also rejects an equal start and end, which could mean never or always.
    pub fn parse(text: &str) -> Option<Self> {
        let (start, end) = text.split_once(['-', '–'])?;
        let (start, end) = (minutes(start).filter(|&start| start < DAY)?, minutes(end)?);
        (start != end).then_some(Self { start, end })
    }

    pub fn contains(self, time: jiff::civil::Time) -> bool {
        let now = u16::from(time.hour().unsigned_abs()) * 60 + u16::from(time.minute().unsigned_abs());
        match self.start < self.end {
            true => (self.start..self.end).contains(&now),
            false => !(self.end..self.start).contains(&now),
        }
    }
}

fn minutes(text: &str) -> Option<u16> {
    let (hour, minute) = text.trim().split_once(':')?;
    let is_digits = hour.chars().chain(minute.chars()).all(|c| c.is_ascii_digit());
    if !is_digits || hour.len() > 2 || minute.len() != 2 {
        return None;
    }
    let (hour, minute): (u16, u16) = (hour.parse().ok()?, minute.parse().ok()?);
    Some(hour * 60 + minute).filter(|&total| minute < 60 && total <= DAY)
}

impl fmt::Display for TimeWindow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { start, end } = self;
        write!(f, "{:02}:{:02}-{:02}:{:02}", start / 60, start % 60, end / 60, end % 60)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_may_cross_midnight() {
        let open = |window: &str| {
            let times = [(0, 0), (5, 59), (6, 0), (21, 59), (22, 0), (23, 59)];
            let window = TimeWindow::parse(window).unwrap();
            times.map(|(hour, minute)| u8::from(window.contains(jiff::civil::time(hour, minute, 0, 0))))
        };
        assert_eq!(open("22:00-06:00"), [1, 1, 0, 0, 1, 1]);
        assert_eq!(open("6:00 - 22:00"), [0, 0, 1, 1, 0, 0]);
        assert_eq!(open("22:00-00:00"), [0, 0, 0, 0, 1, 1]);
        assert_eq!(open("00:00-24:00"), [1; 6]);
    }
}
