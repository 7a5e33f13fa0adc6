//! Matching by position: labels that the toolkit does not tie to their field, and `[near=…]`.

use deskhand_base::{Rect, Role, text};
use rustc_hash::FxHashMap;

use super::index::Index;
use super::roles;

/// How far, in pixels, a label may be from its field: on its left, above it, and after a check box.
const LABEL_LEFT: i32 = 400;
const LABEL_ABOVE: i32 = 32;
const LABEL_AFTER: i32 = 24;
/// A label beside a tall field is aligned with the field's first line.
const FIRST_LINE: i32 = 64;
/// An element in another row counts as near within this many pixels.
const NEAR: i32 = 200;
const BAND_HEIGHT: i32 = 64;
/// Applications report extreme sizes, so an element is listed in at most this many bands.
const BANDS_SPANNED: usize = 64;

/// Elements by the horizontal bands that they touch, so that finding neighbours is not quadratic.
pub struct Layout {
    bands: FxHashMap<(usize, i32), Vec<(usize, Rect)>>,
}

impl Layout {
    pub fn of(index: &Index<'_>, places: impl Iterator<Item = usize>) -> Self {
        let mut bands: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (at, bounds) in places.filter_map(|at| Some((at, index.bounds(at)?))) {
            for band in bands_of(bounds, 0) {
                bands.entry((index.entries[at].root, band)).or_default().push((at, bounds));
            }
        }
        Self { bands }
    }

    /// Texts, and the controls that can come between a text and a field.
    pub fn of_labels(index: &Index<'_>) -> Self {
        let matters = |&at: &usize| {
            let element = index.element(at);
            (element.role == Role::Text && !text::is_blank(element.text()))
                || (element.role.is_operable() && !element.role.is_item())
                || roles::is_field(element)
        };
        Self::of(index, (0..index.entries.len()).filter(matters))
    }

    /// The other elements of the window within about `margin` pixels vertically, possibly repeated. An on-screen
    /// element gets only on-screen neighbours, since the bounds of the others may not have been read.
    fn around(&self, index: &Index<'_>, at: usize, margin: i32) -> impl Iterator<Item = (usize, Rect)> {
        self.all_around(index, at, margin)
            .filter(move |&(other, _)| index.is_away(at) || !index.is_away(other))
    }

    fn all_around(&self, index: &Index<'_>, at: usize, margin: i32) -> impl Iterator<Item = (usize, Rect)> {
        let bands = index.bounds(at).into_iter().flat_map(move |bounds| bands_of(bounds, margin));
        let listed = bands.filter_map(move |band| self.bands.get(&(index.entries[at].root, band))).flatten();
        listed.copied().filter(move |&(other, _)| other != at && !index.encloses(other, at))
    }

    /// The elements nearest to `anchor`. Any element in its row is nearer than any outside it.
    pub fn nearest(&self, index: &Index<'_>, anchor: usize) -> Vec<usize> {
        let Some(from) = index.bounds(anchor) else { return Vec::new() };
        let distance = |to: Rect| {
            let across = to.x.saturating_sub(from.right()).max(from.x.saturating_sub(to.right())).max(0);
            let down = to.y.saturating_sub(from.bottom()).max(from.y.saturating_sub(to.bottom())).max(0);
            let in_row = spans_y(to, from.center().y) || spans_y(from, to.center().y);
            (in_row || across.max(down) <= NEAR).then_some((!in_row, across.saturating_add(down)))
        };
        let around = self.around(index, anchor, NEAR);
        let measured: Vec<_> = around.filter_map(|(at, bounds)| Some((distance(bounds)?, at))).collect();
        let least = measured.iter().map(|&(distance, _)| distance).min();
        measured.into_iter().filter(|&(distance, _)| Some(distance) == least).map(|(_, at)| at).collect()
    }
}

impl Index<'_> {
    pub fn bounds(&self, at: usize) -> Option<Rect> {
        self.element(at).bounds.filter(|bounds| !bounds.is_empty())
    }

    /// The fields that this text labels, judged by position alone.
    pub fn fields_beside(&self, label: usize) -> impl Iterator<Item = usize> {
        // A field may be scrolled away while its label still shows.
        let around = self.layout().all_around(self, label, LABEL_ABOVE).map(|(at, _)| at);
        around.filter(move |&at| roles::is_field(self.element(at)) && self.label_beside(at) == Some(label))
    }

    /// The text directly on the field's left, else directly above it. A check box's may follow it.
    pub fn label_beside(&self, field: usize) -> Option<usize> {
        let bounds = self.bounds(field)?;
        let first_line = Rect { height: bounds.height.min(FIRST_LINE), ..bounds };
        let label_at = |reach: i32, gap: &dyn Fn(Rect) -> Option<i32>| {
            let others =
                self.layout().around(self, field, LABEL_ABOVE).filter(|&(at, _)| !self.encloses(field, at));
            // A button at the far end of a heading does not come between the heading and its field.
            let is_aside = |at: usize, other: Rect| {
                self.element(at).role == Role::Button
                    && other.x > bounds.center().x
                    && other.bottom() <= bounds.y
            };
            let others = others.filter(|&(at, other)| {
                !is_aside(at, other) && !self.ancestors(at).take(2).any(|above| is_aside(above, other))
            });
            let measured =
                others.filter_map(|(at, other)| Some((gap(other).filter(|&gap| gap <= reach)?, at)));
            // Of a text and one inside it, the first in tree order is taken.
            measured.min().map(|(_, at)| at).filter(|&at| self.is_free_text(at, field))
        };
        let in_row = |other: Rect| spans_y(first_line, other.center().y);
        let after = |other: Rect| {
            (in_row(other) && other.x >= bounds.center().x).then(|| other.x.saturating_sub(bounds.right()))
        };
        let left = |other: Rect| {
            (in_row(other) && other.center().x < bounds.x).then(|| bounds.x.saturating_sub(other.right()))
        };
        let above = |other: Rect| {
            let in_column = other.x < bounds.right() && bounds.x < other.right();
            (in_column && other.center().y < bounds.y).then(|| bounds.y.saturating_sub(other.bottom()))
        };
        let is_box = matches!(self.element(field).role, Role::CheckBox | Role::RadioButton);
        let following = if is_box { label_at(LABEL_AFTER, &after) } else { None };
        following.or_else(|| label_at(LABEL_LEFT, &left)).or_else(|| label_at(LABEL_ABOVE, &above))
    }

    /// Whether `at` is a text that is not another control's caption. A text in a table cell can still be a label.
    fn is_free_text(&self, at: usize, field: usize) -> bool {
        let mut owners = self.ancestors(at).take_while(|&above| !self.encloses(above, field));
        self.element(at).role == Role::Text
            && !owners.any(|above| {
                let role = self.element(above).role;
                role.is_operable() && role != Role::DataItem
            })
    }
}

fn bands_of(bounds: Rect, margin: i32) -> impl Iterator<Item = i32> {
    let band = |y: i32| y.div_euclid(BAND_HEIGHT);
    (band(bounds.y.saturating_sub(margin))..=band(bounds.bottom().saturating_add(margin))).take(BANDS_SPANNED)
}

fn spans_y(bounds: Rect, y: i32) -> bool {
    bounds.y <= y && y < bounds.bottom()
}
