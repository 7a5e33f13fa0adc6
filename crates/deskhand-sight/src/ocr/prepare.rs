//! Turns a screenshot into what an engine trained on print reads best: large dark text on a white page.

use deskhand_backend::Image;
use fast_image_resize::FilterType;
use fast_image_resize::pixels::U8;

use crate::resize::resize;

/// Half the side of the square whose median is taken for a pixel's background. It is wider than any stroke of
/// a user interface's text, and small enough to fit in a button.
const BACKGROUND_RADIUS: usize = 12;
/// Differences from the background up to this are shading.
const FAINTEST_INK: u8 = 6;
/// Contrast is raised until the darkest nearby ink is black, but never beyond what makes this difference black.
const FAINTEST_TEXT: u8 = 60;
/// A row of this many pixels of one shade is a border or a plain surface, and no part of a letter.
const SHORTEST_BAND: usize = 40;
/// A band this thick seeds a flood fill, which marks the whole surface of that shade.
const THINNEST_SURFACE: usize = 4;
/// Known background gets more weight in the median, because large bold letters cover over half of the square.
const SURFACE_WEIGHT: usize = 4;
/// A thin upright stroke of this many pixels is a border, which the engine would read as `|`.
const SHORTEST_BORDER: usize = 26;
const THICKEST_BORDER: usize = 2;
/// An enlarged image holds at most about this many pixels. Screens that large have larger text as well.
const MOST_PIXELS: usize = 36_000_000;
const MOST_SCALE: usize = 3;
/// Text that touches the edge of the page is missed.
pub(crate) const MARGIN: usize = 8;

/// One byte a pixel, row after row.
#[derive(Clone)]
pub(crate) struct Grey {
    pub width: usize,
    pub height: usize,
    pub values: Vec<u8>,
}

/// Returns the page and its scale relative to the image with its margin, or `None` for an empty image.
pub(crate) fn page(image: &Image) -> Option<(Grey, usize)> {
    let grey = Grey::of(image)?;
    let mut ink = grey.clone();
    let bands = grey.bands();
    let surfaces = grey.surfaces(&bands);
    for (index, background) in grey.local_median(&surfaces).values.into_iter().enumerate() {
        // Use the distance from the background, so that light and dark parts of one window are read alike.
        let distance = grey.values[index].abs_diff(background).saturating_sub(FAINTEST_INK);
        ink.values[index] = if bands[index] || surfaces[index] { 0 } else { distance };
    }
    ink.erase_borders();
    let darkest = ink.row_maxima().transposed().row_maxima().transposed();
    for (value, darkest) in ink.values.iter_mut().zip(darkest.values) {
        *value = 255 - (u32::from(*value) * 255 / u32::from(darkest.max(FAINTEST_TEXT))) as u8;
    }
    let page = ink.with_margin();
    let scale = (MOST_PIXELS / page.values.len()).isqrt().clamp(1, MOST_SCALE);
    let (width, height) = (page.width * scale, page.height * scale);
    // Lanczos interpolation keeps small letters sharp.
    let values =
        resize::<U8>(&page.values, (page.width, page.height), (width, height), FilterType::Lanczos3)?;
    Some((Grey { width, height, values }, scale))
}

impl Grey {
    fn of(image: &Image) -> Option<Self> {
        let (width, height) =
            (usize::try_from(image.area.width).ok()?, usize::try_from(image.area.height).ok()?);
        let luma = |&[r, g, b, _]: &[u8; 4]| {
            ((77 * u32::from(r) + 150 * u32::from(g) + 29 * u32::from(b)) >> 8) as u8
        };
        let values: Vec<_> = image.pixels.as_chunks().0.iter().map(luma).collect();
        (!values.is_empty() && values.len() == width * height).then_some(Self { width, height, values })
    }

    /// In the binary PGM format.
    pub fn encoded(&self) -> Vec<u8> {
        [format!("P5\n{} {}\n255\n", self.width, self.height).as_bytes(), &self.values].concat()
    }

    fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.values.chunks_exact(self.width)
    }

    fn transposed(&self) -> Self {
        let column = |x| self.values[x..].iter().step_by(self.width).copied();
        Self { width: self.height, height: self.width, values: (0..self.width).flat_map(column).collect() }
    }

    /// Slides a histogram along each row, and moves the median only as far as it has changed.
    fn local_median(&self, surfaces: &[bool]) -> Self {
        let weigh = |(&value, &is_surface)| (value, if is_surface { SURFACE_WEIGHT as u8 } else { 1 });
        let weighed: Vec<(u8, u8)> = self.values.iter().zip(surfaces).map(weigh).collect();
        let mut values = Vec::with_capacity(self.values.len());
        for y in 0..self.height {
            let rows = y.saturating_sub(BACKGROUND_RADIUS)..(y + BACKGROUND_RADIUS + 1).min(self.height);
            let rows: Vec<_> = rows.map(|row| &weighed[row * self.width..][..self.width]).collect();
            let column =
                |x: usize| rows.iter().map(move |row| (usize::from(row[x].0), usize::from(row[x].1)));
            let (mut counts, mut total, mut median, mut below) = ([0usize; 256], 0, 0, 0);
            for entering in 0..self.width + BACKGROUND_RADIUS {
                if entering < self.width {
                    for (value, weight) in column(entering) {
                        counts[value] += weight;
                        total += weight;
                        below += if value < median { weight } else { 0 };
                    }
                }
                if let Some(leaving) = entering.checked_sub(2 * BACKGROUND_RADIUS + 1) {
                    for (value, weight) in column(leaving) {
                        counts[value] -= weight;
                        total -= weight;
                        below -= if value < median { weight } else { 0 };
                    }
                }
                while below > total / 2 {
                    median -= 1;
                    below -= counts[median];
                }
                while below + counts[median] <= total / 2 {
                    below += counts[median];
                    median += 1;
                }
                if entering >= BACKGROUND_RADIUS {
                    values.push(median as u8);
                }
            }
        }
        Self { values, ..*self }
    }

    fn bands(&self) -> Vec<bool> {
        let runs = self.rows().flat_map(|row| row.chunk_by(is_same_shade));
        runs.flat_map(|run| std::iter::repeat_n(run.len() >= SHORTEST_BAND, run.len())).collect()
    }

    fn surfaces(&self, bands: &[bool]) -> Vec<bool> {
        let (shades, width) = (&self.values, self.width);
        let mut surfaces = vec![false; shades.len()];
        let mut edge = Vec::new();
        for start in 0..shades.len().saturating_sub(THINNEST_SURFACE * width) {
            let is_alike =
                |below: usize| bands[below] && is_same_shade(&shades[below], &shades[below + width]);
            if surfaces[start] || !(0..THINNEST_SURFACE).all(|row| is_alike(start + row * width)) {
                continue;
            }
            edge.push(start);
            while let Some(here) = edge.pop() {
                let (left, right) = (usize::from(here % width > 0), usize::from(here % width + 1 < width));
                for next in [here.wrapping_sub(width), here + width, here - left, here + right] {
                    if surfaces.get(next) == Some(&false) && is_same_shade(&shades[here], &shades[next]) {
                        surfaces[next] = true;
                        edge.push(next);
                    }
                }
            }
        }
        surfaces
    }

    fn erase_borders(&mut self) {
        let is_same_run = |a: &u8, b: &u8| (*a == 0) == (*b == 0);
        let mut borders = self.transposed();
        for column in borders.values.chunks_exact_mut(self.height) {
            column
                .chunk_by_mut(is_same_run)
                .filter(|run| run.len() < SHORTEST_BORDER)
                .for_each(|run| run.fill(0));
        }
        let mut borders = borders.transposed();
        // Several adjacent strokes are the stem of a large letter, not a border.
        let is_stem =
            |run: &&mut [u8]| run.iter().filter(|&&ink| ink >= FAINTEST_TEXT).count() > THICKEST_BORDER;
        borders.values.chunk_by_mut(is_same_run).filter(is_stem).for_each(|run| run.fill(0));
        for (value, border) in self.values.iter_mut().zip(borders.values) {
            *value -= border;
        }
    }

    fn row_maxima(&self) -> Self {
        let near = |row: &[u8], x: usize| {
            let span = x.saturating_sub(BACKGROUND_RADIUS)..(x + BACKGROUND_RADIUS + 1).min(row.len());
            row[span].iter().copied().fold(0, u8::max)
        };
        let values = self.rows().flat_map(|row| (0..row.len()).map(move |x| near(row, x))).collect();
        Self { values, ..*self }
    }

    fn with_margin(&self) -> Self {
        let (width, height) = (self.width + 2 * MARGIN, self.height + 2 * MARGIN);
        let mut values = vec![u8::MAX; width * height];
        for (row, target) in self.rows().zip(values.chunks_exact_mut(width).skip(MARGIN)) {
            target[MARGIN..][..self.width].copy_from_slice(row);
        }
        Self { width, height, values }
    }
}

/// Gradients change by a step or two from one pixel to the next.
fn is_same_shade(a: &u8, b: &u8) -> bool {
    a.abs_diff(*b) <= 2
}

#[cfg(test)]
mod tests {
    use deskhand_base::Rect;

    use super::*;

    fn image(width: i32, height: i32, shade: impl Fn(i32, i32) -> u8) -> Image {
        let shades = (0..width * height).map(|index| shade(index % width, index / width));
        Image { area: Rect::new(0, 0, width, height), pixels: shades.flat_map(|v| [v, v, v, 255]).collect() }
    }

    #[test]
    fn strokes_on_light_and_on_dark_both_come_out_black_and_borders_go() {
        let is_stroke = |x, y| (x % 100 == 50 || x % 100 == 51) && (15..25).contains(&y);
        let shade = |x, y| match (x < 100, is_stroke(x, y) || y == 35) {
            (true, false) | (false, true) => 235,
            _ => 40,
        };
        let (page, scale) = page(&image(200, 40, shade)).unwrap();
        let at = |x: usize, y: usize| page.values[((y + MARGIN) * page.width + x + MARGIN) * scale + 1];
        assert!(at(50, 20) < 30 && at(150, 20) < 30, "{} {}", at(50, 20), at(150, 20));
        assert_eq!([at(20, 20), at(180, 20), at(99, 10), at(100, 10), at(20, 35)], [255; 5]);
    }

    #[test]
    fn tiny_images_give_a_page_and_empty_ones_none() {
        assert_eq!(page(&image(1, 1, |_, _| 0)).unwrap().0.width, (1 + 2 * MARGIN) * 3);
        assert!(page(&image(0, 5, |_, _| 0)).is_none());
    }
}
