//! Bitmaps: GDI's byte order, cropping, and the size that OCR wants.

use deskhand_backend::Image;
use deskhand_base::Rect;

/// The OCR engine misreads text at the usual size of a user interface, and reads it well at twice that size.
const ENLARGEMENT: f64 = 2.0;
/// The OCR engine finds nothing in a tiny image, so each image gets a border in its corner's colour.
const BORDER: i32 = 24;

/// Turns RGBA into BGRA or back, and makes it opaque: GDI leaves the fourth byte undefined.
pub fn swap_red_and_blue(pixels: &mut [u8]) {
    for pixel in pixels.chunks_exact_mut(4) {
        pixel.swap(0, 2);
        pixel[3] = u8::MAX;
    }
}

pub fn is_black(image: &Image) -> bool {
    image.pixels.chunks_exact(4).all(|pixel| pixel[..3] == [0, 0, 0])
}

pub fn crop(image: &Image, to: Rect) -> Option<Image> {
    let area = image.area.intersection(to)?;
    let (left, top) = ((area.x - image.area.x) as usize, (area.y - image.area.y) as usize);
    let rows = image.pixels.chunks_exact(image.area.width as usize * 4).skip(top).take(area.height as usize);
    let pixels = rows.flat_map(|row| &row[left * 4..][..area.width as usize * 4]).copied().collect();
    Some(Image { area, pixels })
}

/// An image prepared for OCR, with the mapping back to desktop pixels.
pub struct Page {
    pub width: i32,
    pub height: i32,
    pub bgra: Vec<u8>,
    source: Rect,
    scale: f64,
}

impl Page {
    /// No side will be longer than `limit`. `None` if the image holds no pixels, or not as many as it says.
    pub fn new(image: &Image, limit: u32) -> Option<Self> {
        let source = image.area;
        if source.is_empty() || image.pixels.len() as i64 != source.area() * 4 {
            return None;
        }
        let room = (f64::from(limit) - f64::from(2 * BORDER)).max(1.0);
        let scale = ENLARGEMENT.min(room / f64::from(source.width.max(source.height)));
        let scaled = |length: i32| ((f64::from(length) * scale) as i32).max(1);
        let (inner_width, inner_height) = (scaled(source.width), scaled(source.height));
        let (width, height) = (inner_width + 2 * BORDER, inner_height + 2 * BORDER);

        let mut bgra = image.pixels[..4].repeat(width as usize * height as usize);
        let columns: Vec<_> = (0..inner_width).map(|x| neighbours(x, scale, source.width)).collect();
        let row = |y: usize| &image.pixels[y * source.width as usize * 4..];
        for y in 0..inner_height {
            let (above, below, down) = neighbours(y, scale, source.height);
            let start = ((y + BORDER) as usize * width as usize + BORDER as usize) * 4;
            for (pixel, &(left, right, across)) in bgra[start..].chunks_exact_mut(4).zip(&columns) {
                for (channel, value) in pixel.iter_mut().enumerate().take(3) {
                    let along = |row: &[u8]| {
                        mix(row[left * 4 + channel].into(), row[right * 4 + channel].into(), across)
                    };
                    *value = mix(along(row(above)), along(row(below)), down).round() as u8;
                }
            }
        }
        swap_red_and_blue(&mut bgra);
        Some(Self { width, height, bgra, source, scale })
    }

    /// Converts a box to desktop pixels. If OCR reports the text as slanted clockwise by `degrees`, its boxes refer to
    /// the page rotated level about its centre.
    pub fn to_desktop(&self, [x, y, width, height]: [f32; 4], degrees: f64) -> Rect {
        let (sin, cos) = (degrees as f32).to_radians().sin_cos();
        let (across, down) = (x + (width - self.width as f32) / 2.0, y + (height - self.height as f32) / 2.0);
        let (x, y) = (x + across * (cos - 1.0) - down * sin, y + across * sin + down * (cos - 1.0));
        let back = |at: f32| (f64::from(at) - f64::from(BORDER)) / self.scale;
        let (left, top) = (back(x).floor() as i32, back(y).floor() as i32);
        Rect::from_edges(left, top, back(x + width).ceil() as i32, back(y + height).ceil() as i32)
            .moved_by(self.source.x, self.source.y)
    }
}

/// The two source pixels that a scaled pixel lies between, and how near it is to the second.
fn neighbours(at: i32, scale: f64, length: i32) -> (usize, usize, f32) {
    let place = ((f64::from(at) + 0.5) / scale - 0.5).clamp(0.0, f64::from(length - 1));
    (place.floor() as usize, place.ceil() as usize, place.fract() as f32)
}

fn mix(first: f32, second: f32, share: f32) -> f32 {
    first + (second - first) * share
}

#[cfg(test)]
mod tests {
    use deskhand_base::Point;

    use super::*;

    fn numbered(area: Rect) -> Image {
        Image { area, pixels: (0..area.area()).flat_map(|at| [at as u8, 0, 9, 255]).collect() }
    }

    #[test]
    fn cropping_keeps_desktop_places() {
        let cropped = crop(&numbered(Rect::new(-2, -1, 4, 3)), Rect::new(0, 0, 50, 50)).unwrap();
        assert_eq!(cropped.area, Rect::new(0, 0, 2, 2));
        assert_eq!(cropped.pixels.iter().step_by(4).collect::<Vec<_>>(), [&6, &7, &10, &11]);
    }

    #[test]
    fn a_small_image_is_doubled_and_its_boxes_map_back() {
        let page = Page::new(&numbered(Rect::new(-100, 50, 30, 5)), 2600).unwrap();
        assert_eq!((page.width, page.height), (108, 58));
        let last = ((BORDER + 9) * page.width + BORDER + 59) as usize * 4;
        assert_eq!(page.bgra[last..last + 4], [9, 0, 149, 255]);
        assert_eq!(page.to_desktop([28.0, 26.0, 20.0, 6.0], 0.0), Rect::new(-98, 51, 10, 3));
        // A quarter turn takes what is right of the centre to below it.
        assert_eq!(page.to_desktop([61.0, 26.0, 6.0, 6.0], 90.0).center(), Point::new(-85, 57));
    }

    #[test]
    fn a_large_image_shrinks_to_the_limit() {
        let page = Page::new(&numbered(Rect::new(0, 0, 400, 3)), 148).unwrap();
        assert_eq!((page.width, page.height), (148, 49));
        assert_eq!(page.to_desktop([24.0, 24.0, 100.0, 0.5], 0.0), Rect::new(0, 0, 400, 2));
        assert!(Page::new(&Image { area: Rect::new(0, 0, 2, 2), pixels: vec![0; 4] }, 2600).is_none());
    }
}
