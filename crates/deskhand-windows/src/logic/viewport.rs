//! Which rows or columns of a huge grid are in view, found without visiting the others.

use std::ops::Range;

use deskhand_backend::ScrollPosition;
use deskhand_base::{Rect, Result};

/// `span` gives a row's (or column's) first and last pixel, or `None` if the provider gives it no bounds. The binary
/// search cannot continue then, and the result is `None`.
pub fn in_view(
    count: u32,
    view: Range<i32>,
    mut span: impl FnMut(u32) -> Result<Option<Range<i32>>>,
) -> Result<Option<Range<u32>>> {
    let mut first_where = |from: u32, is_past: &dyn Fn(Range<i32>) -> bool| -> Result<Option<u32>> {
        let (mut low, mut high) = (from, count);
        while low < high {
            let middle = low + (high - low) / 2;
            match span(middle)?.map(is_past) {
                Some(true) => high = middle,
                Some(false) => low = middle + 1,
                None => return Ok(None),
            }
        }
        Ok(Some(low))
    };
    let Some(start) = first_where(0, &|span| span.end > view.start)? else { return Ok(None) };
    Ok(first_where(start, &|span| span.start >= view.end)?.map(|end| start..end))
}

/// `percent` is how far a list is scrolled, or -1, and `share` is the percentage of it that `view` shows.
pub fn scroll_position(view: Rect, percent: f64, share: f64) -> Option<ScrollPosition> {
    let end = f64::from(view.height) * (100.0 / share - 1.0);
    ((0.0..=100.0).contains(&percent) && end.is_finite() && end >= 1.0).then(|| ScrollPosition {
        offset: end * percent / 100.0,
        end,
        view,
    })
}

/// For a list of WPF that scrolls by whole rows, whose percentages count the rows that fit in it and not its pixels.
/// Also gives a row's height. `rows` are those on screen. `None` if the numbers do not fit such a list.
pub fn position_by_rows(
    list: Rect,
    rows: &[Rect],
    percent: f64,
    share: f64,
) -> Option<(ScrollPosition, f64)> {
    let whole: Vec<_> = rows.iter().filter(|row| row.y >= list.y && row.bottom() < list.bottom()).collect();
    let (first, last, fitting) = (whole.first()?, whole.last()?, whole.len() as f64);
    let (all, height) = (fitting * 100.0 / share, f64::from(last.bottom() - first.y) / fitting);
    let above = ((all - fitting) * percent / 100.0 + 0.01).floor();
    let position = ScrollPosition {
        offset: above * height,
        end: (all.round() - fitting) * height,
        view: Rect::from_edges(list.x, first.y, list.right(), last.bottom()),
    };
    let is_cut_above = rows.iter().any(|row| row.y < list.y);
    let fits = (all - all.round()).abs() < 1e-6 && (0.0..=100.0).contains(&percent) && position.end >= 1.0;
    (fits && !is_cut_above).then_some((position, height))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentages_become_pixels() {
        let view = Rect::new(0, 0, 100, 200);
        assert_eq!(
            scroll_position(view, 25.0, 10.0),
            Some(ScrollPosition { offset: 450.0, end: 1800.0, view })
        );
        for (percent, share) in [(-1.0, 100.0), (0.0, 100.0), (0.0, 0.0), (f64::NAN, 10.0)] {
            assert_eq!(scroll_position(view, percent, share), None);
        }
    }

    #[test]
    fn a_list_that_scrolls_by_rows_is_measured_by_them() {
        let list = Rect::new(0, 0, 100, 90);
        let rows: Vec<_> = (0..6).map(|row| Rect::new(2, 2 + 17 * row, 96, 17)).collect();
        // Five of 60 rows fit, and 11 are above them.
        let position = ScrollPosition { offset: 187.0, end: 935.0, view: Rect::new(0, 2, 100, 85) };
        assert_eq!(position_by_rows(list, &rows, 20.0, 500.0 / 60.0), Some((position, 17.0)));
        assert_eq!(position_by_rows(list, &rows, 20.0, 8.43), None);
        assert_eq!(position_by_rows(list, &[], 20.0, 10.0), None);
    }

    #[test]
    fn finds_the_rows_in_few_questions() {
        let mut asked = 0;
        let rows = in_view(1_000_000, 100..300, |row| {
            asked += 1;
            let top = row as i32 * 20 - 86_310;
            Ok(Some(top..top + 20))
        });
        assert_eq!(rows.unwrap(), Some(4320..4331));
        assert!(asked <= 42, "{asked}");
    }

    #[test]
    fn rows_without_a_place_give_no_answer() {
        assert_eq!(in_view(100, 0..50, |_| Ok(None)).unwrap(), None);
        assert_eq!(in_view(0, 0..50, |_| Ok(None)).unwrap(), Some(0..0));
    }
}
