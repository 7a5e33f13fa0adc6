use deskhand_backend::{Capture, Image, Progress};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_tree::WindowId;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt as _, ImageFormat, ImageOrder};

use super::connection::{XConnection, XResult};
use super::{Display, compositor, suppression, windows};

impl Capture for Display {
    fn screen(&self, area: Rect) -> Result<Image> {
        self.with_connection(|conn| copy(conn, conn.root, Point::new(0, 0), area))
    }

    /// X keeps what is covered only while a compositing manager runs.
    fn offscreen_pixels(&self, id: WindowId, _: &Progress) -> Result<Option<Image>> {
        self.with_connection(|conn| {
            if !compositor::is_running(conn)? {
                return Ok(None);
            }
            let (client, window) = (windows::by_id(conn, id)?.client, id.0 as u32);
            let origin = conn.translate_coordinates(window, conn.root, 0, 0)?.reply()?;
            copy(conn, window, Point::new(origin.dst_x.into(), origin.dst_y.into()), client).map(Some)
        })
    }
}

/// `origin` is where `window` lies on the screen.
fn copy(conn: &XConnection, window: u32, origin: Point, wanted: Rect) -> XResult<Image> {
    let screen = windows::screen_area(conn)?;
    let area = wanted.intersection(screen).ok_or_else(|| {
        ErrorType::InvalidParameter
            .because(format!("The area {wanted} is not on the screen, which is {screen}."))
    })?;
    let _leases = suppression::from_capture(conn, area)?;
    // The area is inside the screen, whose size the protocol keeps within 16 bits.
    let (x, y) = ((area.x - origin.x) as i16, (area.y - origin.y) as i16);
    let (width, height) = (area.width as u16, area.height as u16);
    let reply = conn.get_image(ImageFormat::Z_PIXMAP, window, x, y, width, height, u32::MAX)?.reply()?;

    let setup = conn.setup();
    let format = setup.pixmap_formats.iter().find(|format| format.depth == reply.depth);
    let mut visuals =
        setup.roots.iter().flat_map(|root| &root.allowed_depths).flat_map(|depth| &depth.visuals);
    let layout =
        format.zip(visuals.find(|visual| visual.visual_id == reply.visual)).map(|(format, visual)| {
            PixelLayout {
                bytes: usize::from(format.bits_per_pixel / 8),
                order: setup.image_byte_order,
                masks: [visual.red_mask, visual.green_mask, visual.blue_mask],
            }
        });
    let layout =
        layout.filter(|layout| layout.bytes >= 2 && !layout.masks.contains(&0)).ok_or_else(|| {
            ErrorType::PatternNotSupported
                .because("The screen uses a colour palette, which cannot be captured.")
                .with_hint("Start the X server with a depth of 24.")
        })?;
    Ok(Image { area, pixels: layout.to_rgba(&reply.data, width.into(), height.into()) })
}

struct PixelLayout {
    bytes: usize,
    order: ImageOrder,
    masks: [u32; 3],
}

impl PixelLayout {
    fn to_rgba(&self, data: &[u8], width: usize, height: usize) -> Vec<u8> {
        if (self.bytes, self.order, self.masks) == (4, ImageOrder::LSB_FIRST, [0xff_0000, 0xff00, 0xff]) {
            let mut pixels = data.to_vec();
            for [first, _, third, alpha] in pixels.as_chunks_mut().0 {
                (*first, *third, *alpha) = (*third, *first, u8::MAX);
            }
            return pixels;
        }
        let rows = data.chunks_exact((data.len() / height).max(1));
        let pixels = rows.flat_map(|row| row.chunks_exact(self.bytes).take(width));
        pixels.flat_map(|pixel| self.decode(pixel)).collect()
    }

    fn decode(&self, pixel: &[u8]) -> [u8; 4] {
        let append = |value: u32, &byte: &u8| value << 8 | u32::from(byte);
        let value = match self.order {
            ImageOrder::LSB_FIRST => pixel.iter().rev().fold(0, append),
            _ => pixel.iter().fold(0, append),
        };
        let [red, green, blue] =
            self.masks.map(|mask| (u64::from(value & mask) * 255 / u64::from(mask)) as u8);
        [red, green, blue, u8::MAX]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sixteen_bit_rows_lose_their_padding() {
        let layout = PixelLayout { bytes: 2, order: ImageOrder::LSB_FIRST, masks: [0xf800, 0x07e0, 0x001f] };
        let data = [0x00, 0xf8, 9, 9, 0x1f, 0x00, 9, 9];
        assert_eq!(layout.to_rgba(&data, 1, 2), [255, 0, 0, 255, 0, 0, 255, 255]);
    }
}
