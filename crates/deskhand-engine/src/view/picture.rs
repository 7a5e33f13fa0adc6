//! Screenshots: refs drawn on them, and saving.

use std::io::{self, BufWriter};
use std::path::Path;

use deskhand_backend::Image;
use deskhand_base::{ErrorType, Rect, Result, limits};
use deskhand_os::files;

/// The digits and then `e`, five dots wide and seven high. Drawing them needs no font on the machine.
const GLYPHS: [[u8; 7]; 11] = [
    [0x0e, 0x11, 0x11, 0x11, 0x11, 0x11, 0x0e],
    [0x04, 0x0c, 0x04, 0x04, 0x04, 0x04, 0x0e],
    [0x0e, 0x11, 0x01, 0x02, 0x04, 0x08, 0x1f],
    [0x1e, 0x01, 0x01, 0x0e, 0x01, 0x01, 0x1e],
    [0x02, 0x06, 0x0a, 0x12, 0x1f, 0x02, 0x02],
    [0x1f, 0x10, 0x1e, 0x01, 0x01, 0x11, 0x0e],
    [0x06, 0x08, 0x10, 0x1e, 0x11, 0x11, 0x0e],
    [0x1f, 0x01, 0x02, 0x04, 0x08, 0x08, 0x08],
    [0x0e, 0x11, 0x11, 0x0e, 0x11, 0x11, 0x0e],
    [0x0e, 0x11, 0x11, 0x0f, 0x01, 0x02, 0x0c],
    [0x00, 0x00, 0x0e, 0x11, 0x1f, 0x10, 0x0e],
];
/// Neighbours get different colours, which tie each tag to its box. White reads well on all of them.
const COLOURS: [[u8; 4]; 5] =
    [[200, 20, 50, 255], [0, 90, 200, 255], [0, 115, 60, 255], [140, 40, 180, 255], [175, 80, 0, 255]];
const WHITE: [u8; 4] = [255; 4];
/// From one glyph to the next, in pixels.
const ADVANCE: i32 = 8;
const TAG_HEIGHT: i32 = 13;

/// Draws a box around each rectangle, given in desktop pixels, and tags it with its ref.
pub(crate) fn annotate(image: &mut Image, marks: &[(u64, Rect)]) {
    let area = image.area;
    let visible =
        marks.iter().filter_map(|&(reference, bounds)| Some((reference, bounds.intersection(area)?)));
    let marks: Vec<_> = visible.zip(COLOURS.into_iter().cycle()).collect();
    for &((_, bounds), colour) in &marks {
        let Rect { x, y, width, height } = bounds;
        for edge in [
            Rect::new(x, y, width, 1),
            Rect::new(x, bounds.bottom() - 1, width, 1),
            Rect::new(x, y, 1, height),
            Rect::new(bounds.right() - 1, y, 1, height),
        ] {
            image.fill(edge, colour);
        }
    }
    let mut tags: Vec<Rect> = Vec::new();
    for ((reference, bounds), colour) in marks {
        let digits = reference.to_string();
        let glyphs: Vec<usize> =
            std::iter::once(10).chain(digits.bytes().map(|b| usize::from(b - b'0'))).collect();
        let tag = place_tag(bounds, ADVANCE * glyphs.len() as i32 + 2, area, &tags);
        image.fill(tag, colour);
        for (glyph, left) in glyphs.into_iter().zip((tag.x + 2..).step_by(ADVANCE as usize)) {
            draw_glyph(image, GLYPHS[glyph], left, tag.y + 2);
        }
        tags.push(tag);
    }
}

/// The corner that hides the least of other tags. Tags straddle the edge, where they hide little of the name.
fn place_tag(bounds: Rect, width: i32, area: Rect, taken: &[Rect]) -> Rect {
    let (left, right) = (bounds.x, (bounds.right() - width).max(bounds.x));
    let (top, bottom) = (bounds.y - TAG_HEIGHT / 2, bounds.bottom() - TAG_HEIGHT / 2);
    let inside = |(x, y): (i32, i32)| {
        let (x, y) = (x.min(area.right() - width).max(area.x), y.min(area.bottom() - TAG_HEIGHT).max(area.y));
        Rect::new(x, y, width, TAG_HEIGHT)
    };
    let overlap =
        |tag: &Rect| taken.iter().filter_map(|other| other.intersection(*tag)).map(Rect::area).sum::<i64>();
    let corners = [(right, top), (left, top), (right, bottom), (left, bottom)].map(inside);
    corners.into_iter().min_by_key(overlap).unwrap_or(corners[0])
}

/// Stretched to six by nine pixels with doubled uprights, which stays legible when a model scales the image.
fn draw_glyph(image: &mut Image, rows: [u8; 7], left: i32, top: i32) {
    for (y, row) in (top..).zip([0, 1, 1, 2, 3, 4, 5, 5, 6]) {
        for column in (0..5).filter(|column| rows[row] & (0x10 >> column) != 0) {
            image.fill(Rect::new(left + column, y, 2, 1), WHITE);
        }
    }
}

/// The file appears whole or not at all, and an older one stays until then.
pub fn save_png(image: &Image, path: &Path) -> Result<()> {
    files::save(path, |file| encode(image, file)).map_err(|error| {
        use io::ErrorKind::*;
        let (kind, hint) = match error.kind() {
            NotFound | PermissionDenied | IsADirectory | NotADirectory | InvalidFilename
            | ReadOnlyFilesystem => (
                ErrorType::InvalidParameter,
                "Name a file in a folder that exists and that you can write to.",
            ),
            _ => (ErrorType::InternalError, "Check that the disk has room."),
        };
        kind.because(format!("Cannot save the picture as {}: {error}.", path.display())).with_hint(hint)
    })
}

/// The `part` of the image as a PNG. `None` if they do not overlap.
pub fn png_of(image: &Image, part: Rect) -> Option<Vec<u8>> {
    let area = part.intersection(image.area)?;
    let (mut cropped, mut png) = (Image { area, pixels: vec![0; area.area() as usize * 4] }, Vec::new());
    cropped.paste(image, area);
    encode(&cropped, &mut png).ok().map(|()| png)
}

/// Transparent pixels are laid over white.
pub fn decode_png(file: &[u8]) -> io::Result<Image> {
    let mut decoder = png::Decoder::new(io::Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8() | png::Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let size = reader.output_buffer_size().filter(|&size| size <= 4 * limits::CLIPBOARD_BYTES);
    let mut samples = vec![0; size.ok_or_else(|| io::Error::other("it has too many pixels"))?];
    let info = reader.next_frame(&mut samples)?;
    let pixel = |pixel: &[u8]| {
        let (alpha, step) = (u32::from(pixel[pixel.len() - 1]), usize::from(pixel.len() == 4));
        let over_white =
            |at: usize| ((u32::from(pixel[at * step]) * alpha + 255 * (255 - alpha)) / 255) as u8;
        [over_white(0), over_white(1), over_white(2), u8::MAX]
    };
    let pixels =
        samples[..info.buffer_size()].chunks_exact(info.color_type.samples()).flat_map(pixel).collect();
    Ok(Image { area: Rect::new(0, 0, info.width.cast_signed(), info.height.cast_signed()), pixels })
}

fn encode(image: &Image, file: impl io::Write) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    let mut encoder = png::Encoder::new(&mut out, image.area.width as u32, image.area.height as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&image.pixels)?;
    writer.finish()?;
    io::Write::flush(&mut out)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn black(area: Rect) -> Image {
        Image { area, pixels: [0, 0, 0, 255].repeat(area.area() as usize) }
    }

    #[test]
    fn marks_are_drawn_in_desktop_pixels_and_wild_ones_are_clipped() {
        let mut image = black(Rect::new(-100, 50, 200, 100));
        let wild = Rect::new(90, 140, i32::MAX, i32::MAX);
        annotate(
            &mut image,
            &[(7, Rect::new(-90, 80, 100, 40)), (u64::MAX, wild), (9, Rect::new(0, 0, 5, 5))],
        );
        let pixel = |x: usize, y: usize| &image.pixels[(y * 200 + x) * 4..][..4];
        assert_eq!(pixel(10, 50), COLOURS[0]);
        assert_eq!(pixel(11, 50), [0, 0, 0, 255]);
        assert!((92..110).any(|x| pixel(x, 30) == WHITE));
    }

    #[test]
    fn a_saved_image_reads_back_and_a_failed_save_keeps_the_old_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("shot.png");
        let image = black(Rect::new(5, 5, 3, 2));
        save_png(&image, &path).unwrap();
        assert!(save_png(&Image { pixels: vec![0], ..image.clone() }, &path).is_err());
        let error = save_png(&image, &folder.path().join("missing/shot.png")).unwrap_err();
        assert!(error.is(ErrorType::InvalidParameter));

        let mut reader =
            png::Decoder::new(io::BufReader::new(std::fs::File::open(&path).unwrap())).read_info().unwrap();
        let mut pixels = vec![0; image.pixels.len()];
        reader.next_frame(&mut pixels).unwrap();
        assert_eq!(pixels, image.pixels);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
