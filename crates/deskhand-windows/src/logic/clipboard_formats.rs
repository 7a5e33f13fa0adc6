//! The bytes of the clipboard's formats: text, `HTML Format`, `CF_HDROP` and `CF_DIB`.

use std::path::PathBuf;

use deskhand_backend::Image;
use deskhand_base::Rect;

const DROP_HEADER: u32 = 20;
const BITMAP_HEADER: u32 = 40;
const BIT_FIELDS: u32 = 3;

fn number(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn units(bytes: &[u8]) -> Vec<u16> {
    bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect()
}

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().chain([0]).flat_map(u16::to_le_bytes).collect()
}

/// Edit controls break a line only at CRLF.
pub fn from_text(text: &str) -> Vec<u8> {
    wide(&text.replace("\r\n", "\n").replace('\n', "\r\n"))
}

pub fn to_text(bytes: &[u8]) -> String {
    String::from_utf16_lossy(units(bytes).split(|&unit| unit == 0).next().unwrap_or_default())
        .replace("\r\n", "\n")
}

/// A header gives the byte offsets of the document and of the fragment that was copied.
pub fn from_html(fragment: &str) -> Vec<u8> {
    let (before, after) = ("<html><body><!--StartFragment-->", "<!--EndFragment--></body></html>");
    let header = |start: usize| {
        let (first, last) = (start + before.len(), start + before.len() + fragment.len());
        let end = last + after.len();
        format!(
            "Version:0.9\r\nStartHTML:{start:010}\r\nEndHTML:{end:010}\r\nStartFragment:{first:010}\r\nEndFragment:{last:010}\r\n"
        )
    };
    [&header(header(0).len()), before, fragment, after, "\0"].concat().into_bytes()
}

pub fn to_html(bytes: &[u8]) -> Option<String> {
    let header = String::from_utf8_lossy(bytes.split(|&byte| byte == b'<').next()?);
    let offset =
        |key: &str| header.lines().find_map(|line| line.strip_prefix(key))?.trim().parse::<usize>().ok();
    Some(String::from_utf8_lossy(bytes.get(offset("StartFragment:")?..offset("EndFragment:")?)?).into_owned())
}

pub fn from_files(files: &[PathBuf]) -> Vec<u8> {
    let header = [DROP_HEADER, 0, 0, 0, 1].into_iter().flat_map(u32::to_le_bytes);
    header.chain(files.iter().flat_map(|file| wide(&file.to_string_lossy()))).chain([0, 0]).collect()
}

/// Only the form with wide characters is read, which every program since Windows NT writes.
pub fn to_files(bytes: &[u8]) -> Option<Vec<PathBuf>> {
    let names = units(bytes.get(number(bytes, 0)? as usize..).filter(|_| number(bytes, 16) != Some(0))?);
    let names = names.split(|&unit| unit == 0).take_while(|name| !name.is_empty());
    Some(names.map(|name| String::from_utf16_lossy(name).into()).collect())
}

/// 32 bits a pixel, from the bottom row up.
pub fn from_image(image: &Image) -> Vec<u8> {
    let Rect { width, height, .. } = image.area;
    let header =
        [BITMAP_HEADER, width.cast_unsigned(), height.cast_unsigned(), 1 | 32 << 16, 0, 0, 0, 0, 0, 0];
    let rows = image.pixels.as_chunks().0.chunks(width.max(1) as usize).rev();
    header
        .into_iter()
        .flat_map(u32::to_le_bytes)
        .chain(rows.flatten().flat_map(|&[r, g, b, a]| [b, g, r, a]))
        .collect()
}

/// Takes a palette of 256 colours, and 24 and 32 bits a pixel.
pub fn to_image(bytes: &[u8]) -> Option<Image> {
    let (header, width, height) =
        (number(bytes, 0)? as usize, number(bytes, 4)? as usize, number(bytes, 8)?.cast_signed());
    let (size, compression, colours) =
        (number(bytes, 12)? as usize >> 19, number(bytes, 16)?, number(bytes, 32)? as usize);
    if ![1, 3, 4].contains(&size) || ![0, BIT_FIELDS].contains(&compression) || width == 0 || height == 0 {
        return None;
    }
    let masks = if compression == BIT_FIELDS && header == BITMAP_HEADER as usize { 12 } else { 0 };
    let colours = if size == 1 && colours == 0 { 256 } else { colours };
    let (palette, data) = bytes.get(header + masks..)?.split_at_checked(colours * 4)?;
    let (stride, count) = ((width * size).next_multiple_of(4), height.unsigned_abs() as usize);
    let mut rows: Vec<&[u8]> = data.get(..stride.checked_mul(count)?)?.chunks(stride).collect();
    if height > 0 {
        rows.reverse();
    }
    let pixel = |own: &[u8]| {
        let colour = if size == 1 {
            palette.get(usize::from(own[0]) * 4..).and_then(|rest| rest.get(..3))
        } else {
            Some(own)
        };
        colour.map_or([0, 0, 0, u8::MAX], |it| [it[2], it[1], it[0], u8::MAX])
    };
    let pixels = rows.iter().flat_map(|row| row.chunks_exact(size).take(width).flat_map(pixel)).collect();
    Some(Image { area: Rect::new(0, 0, width.try_into().ok()?, count.try_into().ok()?), pixels })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_reads_back_and_a_cut_one_is_no_panic() {
        let image = Image { area: Rect::new(0, 0, 1, 2), pixels: vec![1, 2, 3, 255, 4, 5, 6, 255] };
        let files = vec![PathBuf::from(r"C:\é 1.txt"), PathBuf::from(r"D:\🙂")];
        assert_eq!(to_text(&from_text("a\n🙂")), "a\n🙂");
        assert_eq!(to_html(&from_html("<b>é</b>")).unwrap(), "<b>é</b>");
        assert_eq!(to_files(&from_files(&files)).unwrap(), files);
        assert_eq!(to_image(&from_image(&image)).unwrap(), image);
        assert_eq!(from_image(&image)[40..44], [6, 5, 4, 255]);
        for whole in [from_html("<b>é</b>"), from_files(&files), from_image(&image)] {
            for cut in (0..whole.len()).map(|length| &whole[..length]) {
                let _ = (to_text(cut), to_html(cut), to_files(cut), to_image(cut));
            }
        }
    }
}
