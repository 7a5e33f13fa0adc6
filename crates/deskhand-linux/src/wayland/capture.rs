//! Copies of the screen. They have the compositor's pixels, as all coordinates here do.

use deskhand_backend::{Capture, Image};
use deskhand_base::{Error, ErrorType, Rect, Result};

use super::Wayland;

impl Capture for Wayland {
    fn screen(&self, area: Rect) -> Result<Image> {
        let monitors = self.compositor.scene()?.monitors;
        let parts: Vec<_> = monitors.iter().filter_map(|monitor| monitor.bounds.intersection(area)).collect();
        let area = parts.iter().copied().reduce(Rect::union);
        let area = area.ok_or_else(|| ErrorType::ElementCovered.because("That area is on no monitor."))?;
        let mut image = Image { area, pixels: [0, 0, 0, 255].repeat(area.area() as usize) };
        for part in parts {
            image.paste(&self.compositor.copy(part)?, part);
        }
        Ok(image)
    }
}

/// The device's pixels of a part of the desktop.
pub struct Bitmap<'a> {
    pub bytes: &'a [u8],
    pub area: Rect,
    pub width: usize,
    pub height: usize,
    pub stride: usize,
    pub pixel_size: usize,
    /// Where red, green and blue are in a pixel.
    pub channels: [usize; 3],
    pub is_upside_down: bool,
}

impl Bitmap<'_> {
    /// Each pixel of `part` is the mean of the device's pixels under it.
    pub fn reduced(&self, part: Rect) -> Result<Image> {
        let Self { bytes, area, width, height, stride, pixel_size, channels, .. } = *self;
        if width * height == 0 || stride < width * pixel_size || bytes.len() < stride * height {
            return Err(cannot_copy("the picture is cut short"));
        }
        let under = |logical: i32, length: i32, device: usize| {
            let edge = |logical: i32| logical as usize * device / length as usize;
            edge(logical)..edge(logical + 1).max(edge(logical) + 1)
        };
        let columns: Vec<_> = (part.x..part.right()).map(|x| under(x - area.x, area.width, width)).collect();
        let mut pixels = Vec::with_capacity(part.area() as usize * 4);
        for y in part.y..part.bottom() {
            let y = if self.is_upside_down { area.bottom() - 1 - y } else { y - area.y };
            let rows = under(y, area.height, height);
            for columns in &columns {
                let mut sums = [0; 3];
                for row in rows.clone() {
                    for column in columns.clone() {
                        let at = row * stride + column * pixel_size;
                        (0..3).for_each(|index| sums[index] += usize::from(bytes[at + channels[index]]));
                    }
                }
                pixels.extend(sums.map(|sum| (sum / (rows.len() * columns.len())) as u8));
                pixels.push(255);
            }
        }
        Ok(Image { area: part, pixels })
    }
}

pub fn cannot_copy(cause: &str) -> Error {
    ErrorType::NoDesktop.because(format!("The monitor cannot be copied: {cause}."))
}
