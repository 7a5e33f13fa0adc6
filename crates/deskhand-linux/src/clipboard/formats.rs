//! The names and encodings of the clipboard's formats, which X11 and Wayland share.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use deskhand_backend::{Content, Format, Offer, Source};
use deskhand_base::text::decode;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

/// The format by which password managers mark a secret.
pub const SECRET_HINT: &str = "x-kde-passwordManagerHint";
const UTF8_TEXT: [&str; 2] = ["UTF8_STRING", "text/plain;charset=utf-8"];
const HTML: &str = "text/html";
const PNG: &str = "image/png";
const URIS: &str = "text/uri-list";
/// File managers paste only this: a line with `copy`, and then the addresses.
const COPIED_FILES: &str = "x-special/gnome-copied-files";
/// These are requests to the owner, or name things that end with it.
const NOT_CONTENT: [&str; 10] = [
    "TARGETS",
    "TIMESTAMP",
    "MULTIPLE",
    "SAVE_TARGETS",
    "DELETE",
    "INSERT_SELECTION",
    "INSERT_PROPERTY",
    "PIXMAP",
    "BITMAP",
    Source::FORMAT,
];
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// The names of a format, the best first.
pub fn names_of(format: Format) -> &'static [&'static str] {
    match format {
        Format::Text => &[UTF8_TEXT[0], UTF8_TEXT[1], "text/plain", "STRING"],
        Format::Html => &[HTML],
        Format::Picture => &[PNG],
        Format::Files => &[URIS, COPIED_FILES],
    }
}

pub fn offer(names: &[&str], source: Source, generation: u64) -> Offer {
    let mut formats = vec![Format::Text, Format::Html, Format::Picture, Format::Files];
    formats.retain(|&format| names_of(format).iter().any(|name| names.contains(name)));
    Offer { formats, source, is_secret: names.contains(&SECRET_HINT), generation }
}

/// Whether this format of the offer must be saved, to put the content back later.
pub fn is_saved(offer: &Offer, name: &str) -> bool {
    // A toolkit would encode the one picture in a dozen ways, which takes seconds.
    let is_spare = offer.formats.contains(&Format::Picture)
        && name.starts_with("image/")
        && name != PNG
        && !name.contains("svg");
    !is_spare && !NOT_CONTENT.contains(&name)
}

/// The old STRING type is Latin-1, where `is_string`.
pub fn content_of(format: Format, data: Vec<u8>, is_string: bool) -> Option<Content> {
    let text = || {
        let text = match decode(&data) {
            Err(_) if is_string => data.iter().copied().map(char::from).collect(),
            Ok(text) | Err(text) => text,
        };
        text.trim_end_matches('\0').to_owned()
    };
    Some(match format {
        Format::Text => Content::Text(text()),
        Format::Html => Content::Html { html: text(), plain: String::new() },
        Format::Picture => Content::Picture { png: Some(data), pixels: None },
        Format::Files => Content::Files(
            Some(text().lines().filter_map(path_of).collect::<Vec<_>>()).filter(|files| !files.is_empty())?,
        ),
    })
}

/// The content under each name that it is offered by.
pub fn named(content: &Content, is_secret: bool) -> Vec<(&'static str, Vec<u8>)> {
    let as_text = |text: &str| {
        // The two older names promise no UTF-8.
        let older = ["text/plain", "STRING"].into_iter().filter(|_| text.is_ascii());
        UTF8_TEXT.into_iter().chain(older).map(|name| (name, text.as_bytes().to_vec())).collect::<Vec<_>>()
    };
    let mut named = match content {
        Content::Text(text) => as_text(text),
        Content::Html { html, plain } => [vec![(HTML, html.clone().into_bytes())], as_text(plain)].concat(),
        Content::Picture { png, .. } => vec![(PNG, png.clone().unwrap_or_default())],
        Content::Files(files) => {
            let uris: Vec<String> = files.iter().map(|file| uri_of(file)).collect();
            let paths: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
            let lists = vec![
                (URIS, (uris.join("\r\n") + "\r\n").into_bytes()),
                (COPIED_FILES, format!("copy\n{}", uris.join("\n")).into_bytes()),
            ];
            [lists, as_text(&paths.join("\n"))].concat()
        }
    };
    named.push((Source::FORMAT, Source::Deskhand.to_bytes()));
    named.extend(is_secret.then(|| (SECRET_HINT, b"secret".to_vec())));
    named
}

fn uri_of(path: &Path) -> String {
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED))
}

fn path_of(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file://")?;
    let path = rest.strip_prefix("localhost").unwrap_or(rest);
    let bytes: Vec<u8> = percent_decode_str(path).collect();
    // A result is JSON, which holds only Unicode.
    path.starts_with('/').then(|| OsStr::from_bytes(&bytes).to_string_lossy().into_owned().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_file_has_a_path() {
        let path = Path::new("/tmp/100% é #1.txt");
        assert_eq!(uri_of(path), "file:///tmp/100%25%20%C3%A9%20%231.txt");
        assert_eq!(path_of(&uri_of(path)).unwrap(), path);
        assert_eq!(["copy", "https://example.org/a", "file://other/a"].map(path_of), [None, None, None]);
    }
}
