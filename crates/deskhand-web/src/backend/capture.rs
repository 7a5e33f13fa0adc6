//! Screenshots of the front tab.

use std::io::Cursor;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use deskhand_backend::{Cancel, Capture, Image, Progress};
use deskhand_base::{Error, ErrorType, Rect, Result};

use super::{Refresh, Running, Web};
use crate::script::About;

const PICTURE_TIME: Duration = Duration::from_secs(10);
/// Browsers draw nothing taller in one piece.
const TALLEST: i32 = 16_384;
const WIDEST: i32 = 8_192;

impl Capture for Web {
    fn screen(&self, area: Rect) -> Result<Image> {
        let progress = &Progress::new(PICTURE_TIME, Cancel::default());
        let running = self.running()?;
        // The refresh fails for a page outside the allowed origins, and otherwise updates the viewport's size.
        drop(running.refresh(Refresh::IfChanged, progress)?);
        let tab = running.front()?;
        running.shared.check_ready(&tab)?;
        let viewport = running.viewport();
        let outside = || {
            ErrorType::InvalidParameter
                .because("The area lies outside the page's viewport.")
                .with_hint(format!("Give a part of {viewport}, or scroll to it first."))
        };
        let area = area.intersection(viewport).ok_or_else(outside)?;
        let encoded = running.protocol.screenshot(&tab, None, progress)?;
        cut(&encoded, viewport, area).ok_or_else(unreadable)
    }
}

impl Running {
    pub fn capture_page(&self, progress: &Progress) -> Result<Image> {
        let About { scroll: (x, y), extent: (width, height), .. } = self.about(progress)?;
        let tab = self.front()?;
        self.shared.check_ready(&tab)?;
        let whole = Rect::new(0, 0, width.clamp(1, WIDEST), height.clamp(1, TALLEST));
        if width > WIDEST || height > TALLEST {
            let Rect { width: shown_width, height: shown_height, .. } = whole;
            progress.warn(format!("The page is {width}x{height} pixels, and the picture shows the first {shown_width}x{shown_height}."));
        }
        let encoded = self.protocol.screenshot(
            &tab,
            Some(whole),
            &progress.with_timeout(progress.remaining().max(PICTURE_TIME)),
        )?;
        // Chromium lays the page out again for the picture.
        self.shared.invalidate();
        let image = cut(&encoded, whole, whole).ok_or_else(unreadable)?;
        Ok(Image { area: whole.moved_by(-x, -y), ..image })
    }
}

fn unreadable() -> Error {
    Error::bug("The browser's screenshot is not a PNG picture.")
}

/// Crops `area`, which is in viewport pixels. On a high-DPI screen the screenshot has more pixels than that.
fn cut(encoded: &str, viewport: Rect, area: Rect) -> Option<Image> {
    let mut decoder = png::Decoder::new(Cursor::new(BASE64_STANDARD.decode(encoded).ok()?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().ok()?;
    let mut source = vec![0; reader.output_buffer_size()?];
    let info = reader.next_frame(&mut source).ok()?;
    let samples = info.color_type.samples();
    // Some browsers omit the scroll bars, so a small difference in size does not mean another scale.
    let scale = (f64::from(info.width) / f64::from(viewport.width))
        .max(f64::from(info.height) / f64::from(viewport.height));
    let scale = if (scale - 1.0).abs() < 0.04 { 1.0 } else { scale };
    let along = |place: i32, length: u32| ((f64::from(place) * scale) as usize).min(length as usize - 1);
    let columns: Vec<usize> = (area.x..area.right()).map(|x| along(x, info.width) * samples).collect();
    let mut pixels = Vec::with_capacity(area.area() as usize * 4);
    let step = usize::from(samples >= 3);
    for y in area.y..area.bottom() {
        let line = source.get(along(y, info.height) * info.line_size..)?;
        for &at in &columns {
            pixels.extend_from_slice(&[line[at], line[at + step], line[at + 2 * step], u8::MAX]);
        }
    }
    Some(Image { area, pixels })
}
