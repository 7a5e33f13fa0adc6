//! From bytes to the text of the JSON.

use std::borrow::Cow;
use std::ops::Range;

use crate::fault::{Faults, Severity};

const BOM: &[u8] = b"\xEF\xBB\xBF";

/// The text as far as it can be decoded; a fault marks where it cannot.
pub(super) fn text<'b>(bytes: &'b [u8], faults: &Faults) -> Cow<'b, str> {
    // JSON starts with ASCII, so the zero bytes give the encoding away even without a byte-order mark.
    let (text, complete) = match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [_, 0, 0, 0, ..] => utf32(bytes, u32::from_le_bytes),
        [0, 0, ..] => utf32(bytes, u32::from_be_bytes),
        [0xFF, 0xFE, ..] | [_, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, ..] => utf16(bytes, u16::from_be_bytes),
        _ => utf8(bytes),
    };
    if !complete {
        let message = "This is not UTF-8 or UTF-16 text, and guessing a code page could change its letters.";
        faults.add(Severity::Error, text.len(), "", message.into(), "Save the file as UTF-8.".into());
    }
    text
}

fn utf8(mut bytes: &[u8]) -> (Cow<'_, str>, bool) {
    while let Some(rest) = bytes.strip_prefix(BOM) {
        bytes = rest;
    }
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    (valid.into(), valid.len() == bytes.len())
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (Cow<'static, str>, bool) {
    let (units, rest) = bytes.as_chunks();
    let (text, complete) = gather(char::decode_utf16(units.iter().copied().map(unit)).map(Result::ok));
    (text, complete && rest.is_empty())
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> (Cow<'static, str>, bool) {
    let (units, rest) = bytes.as_chunks();
    let (text, complete) = gather(units.iter().copied().map(unit).map(char::from_u32));
    (text, complete && rest.is_empty())
}

fn gather(characters: impl Iterator<Item = Option<char>>) -> (Cow<'static, str>, bool) {
    let mut characters = characters.skip_while(|&c| c == Some('\u{FEFF}')).peekable();
    let text: String = std::iter::from_fn(|| characters.next_if(Option::is_some).flatten()).collect();
    (text.into(), characters.next().is_none())
}

/// Where the JSON is: all of the text, or the inside of its one Markdown code block.
pub(super) fn body(text: &str, faults: &Faults) -> Option<Range<usize>> {
    // Old Windows tools end a file with Ctrl+Z, and a crash can pad one with zeros.
    let text = text.trim_end_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\u{1A}');
    if text.trim_start().starts_with(['{', '[', '/']) {
        return Some(0..text.len());
    }
    // A fence starts its line or ends it, and so is in no text of the JSON.
    let is_edge = |next: Option<char>| next.is_none_or(|c| matches!(c, '\n' | '\r'));
    let mut fences = Vec::new();
    let mut searched = 0;
    while let Some(at) =
        text[searched..].find(['`', '~']).map(|at| searched + at).filter(|_| fences.len() < 3)
    {
        searched = text.len() - text[at..].trim_start_matches(['`', '~']).len();
        let starts_line = || is_edge(text[..at].trim_end_matches([' ', '\t']).chars().next_back());
        if searched - at >= 3
            && (is_edge(text[searched..].trim_start_matches([' ', '\t']).chars().next()) || starts_line())
        {
            fences.push(at..searched);
        }
    }
    let Some(opening) = fences.first() else { return Some(0..text.len()) };
    if let Some(another) = fences.get(2) {
        let message = "This is a second Markdown code block, so it is unclear which one is meant.";
        faults.add(Severity::Error, another.start, "", message.into(), "Keep only one.".into());
        return None;
    }
    let inside = &text[opening.end..fences.get(1).map_or(text.len(), |closing| closing.start)];
    let language = inside.find(['\n', '\r', '{', '[']).unwrap_or(inside.len());
    Some(opening.end + language..opening.end + inside.len())
}
