use std::ops::Range;

use deskhand_base::{Rect, Result};
use deskhand_tree::WindowId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Progress;

pub trait Capture: Send + Sync {
    /// The screen's pixels in `area`, clipped to the monitors.
    fn screen(&self, area: Rect) -> Result<Image>;

    /// A window's own pixels, whatever covers it. `None` where the platform does not keep them.
    fn offscreen_pixels(&self, _id: WindowId, _progress: &Progress) -> Result<Option<Image>> {
        Ok(None)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// The image's position on the desktop, and its size.
    pub area: Rect,
    /// Opaque RGBA, row after row from the top.
    pub pixels: Vec<u8>,
}

impl Image {
    /// The pixels of each row of `part`, as far as that lies in the image.
    fn rows_mut(&mut self, part: Rect) -> impl Iterator<Item = &mut [[u8; 4]]> {
        let (columns, rows) = self.spans(part);
        let all = self.pixels.as_chunks_mut().0.chunks_exact_mut(self.area.width.max(1) as usize);
        all.take(rows.end).skip(rows.start).map(move |row| &mut row[columns.clone()])
    }

    pub fn fill(&mut self, part: Rect, colour: [u8; 4]) {
        self.rows_mut(part).for_each(|row| row.fill(colour));
    }

    /// Copies the pixels of `other` within `part`.
    pub fn paste(&mut self, other: &Self, part: Rect) {
        let Some(part) = part.intersection(self.area).and_then(|part| part.intersection(other.area)) else {
            return;
        };
        let (columns, rows) = other.spans(part);
        let theirs = other.pixels.as_chunks().0.chunks_exact(other.area.width as usize).skip(rows.start);
        self.rows_mut(part)
            .zip(theirs)
            .for_each(|(row, theirs)| row.copy_from_slice(&theirs[columns.clone()]));
    }

    /// The image's columns and rows that `part` covers.
    fn spans(&self, part: Rect) -> (Range<usize>, Range<usize>) {
        let span = |start: i32, origin: i32, length: i32| {
            let start = start.abs_diff(origin) as usize;
            start..start + length as usize
        };
        part.intersection(self.area).map_or_else(Default::default, |part| {
            (span(part.x, self.area.x, part.width), span(part.y, self.area.y, part.height))
        })
    }
}

/// An OCR engine.
pub trait TextRecognizer: Send + Sync {
    fn name(&self) -> &'static str;

    /// The installed languages, by the engine's own tags. An error says why the engine cannot be used.
    fn languages(&self) -> Result<Vec<String>>;

    /// `language` defaults to the user's. Fails with `language_not_supported` if it is not installed.
    fn recognize(&self, image: &Image, language: Option<&str>, progress: &Progress) -> Result<Recognized>;
}

/// Rectangles are in desktop pixels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recognized {
    pub lines: Vec<OcrLine>,
    pub language: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OcrLine {
    pub text: String,
    pub bounding_rect: Rect,
    pub words: Vec<OcrWord>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OcrWord {
    pub text: String,
    pub bounding_rect: Rect,
    /// From 0 to 1, where the engine gives one.
    pub confidence: Option<f32>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filling_and_pasting_keep_within_both_images() {
        let plain = |area: Rect, shade| Image { area, pixels: vec![shade; area.area() as usize * 4] };
        let mut image = plain(Rect::new(-1, 5, 3, 2), 0);
        image.fill(Rect::new(1, 6, i32::MAX, i32::MAX), [1; 4]);
        image.fill(Rect::new(50, 50, 1, 1), [9; 4]);
        image.paste(&plain(Rect::new(-9, 0, 10, 6), 2), Rect::new(0, 0, 99, 99));
        assert_eq!(image.pixels.iter().step_by(4).copied().collect::<Vec<_>>(), [0, 2, 0, 0, 0, 1]);
    }
}
