//! The clipboard's formats, which X11 calls targets.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use deskhand_backend::{Clipboard, Content, Format, Offer, Processes, Progress, Source, TemporaryText};
use deskhand_base::text::decode;
use deskhand_base::{ErrorType, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt as _};

use super::clipboard_transfer::{Item, SECRET_HINT, fetch};
use super::connection::{XConnection, XResult, unless_gone};
use super::describe::Owner;
use super::{Display, clipboard_owner};
use crate::process::ProcFs;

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

pub(crate) struct X11Clipboard {
    pub display: Arc<Display>,
    pub processes: ProcFs,
}

/// The names of a format, the best first.
fn names_of(format: Format) -> &'static [&'static str] {
    match format {
        Format::Text => &[UTF8_TEXT[0], UTF8_TEXT[1], "text/plain", "STRING"],
        Format::Html => &[HTML],
        Format::Picture => &[PNG],
        Format::Files => &[URIS, COPIED_FILES],
    }
}

impl Clipboard for X11Clipboard {
    fn offer(&self, progress: &Progress) -> Result<Offer> {
        self.display.with_connection(|conn| {
            let generation = generation(conn, progress)?;
            let owner = (generation >> 32) as u32;
            let targets = if owner == x11rb::NONE { Vec::new() } else { targets(conn, progress)? };
            let atom_of =
                |wanted: &str| targets.iter().find(|(name, _)| name == wanted).map(|(_, atom)| *atom);
            let source = match atom_of(Source::FORMAT) {
                _ if owner == x11rb::NONE => Source::Nobody,
                Some(noted) => Source::from_bytes(&fetch(conn, noted, progress)?.unwrap_or_default().data),
                None => self
                    .processes
                    .get(Owner::ask(conn, owner)?.pid()?)
                    .map_or(Source::Unknown, Source::Program),
            };
            let mut formats = vec![Format::Text, Format::Html, Format::Picture, Format::Files];
            formats.retain(|&format| names_of(format).iter().any(|name| atom_of(name).is_some()));
            Ok(Offer { formats, source, is_secret: atom_of(SECRET_HINT).is_some(), generation })
        })
    }

    fn read(&self, offer: &Offer, format: Format, progress: &Progress) -> Result<Option<Content>> {
        if !offer.formats.contains(&format) {
            return Ok(None);
        }
        self.display.with_connection(|conn| {
            let targets = targets(conn, progress)?;
            let best =
                names_of(format).iter().find_map(|wanted| targets.iter().find(|(name, _)| name == wanted));
            let is_same = || Ok::<_, super::XError>(generation(conn, progress)? == offer.generation);
            let Some(&(_, target)) = best else { return Ok(None) };
            let item = if is_same()? { fetch(conn, target, progress)? } else { None };
            Ok(if is_same()? { item.and_then(|item| content_of(format, item)) } else { None })
        })
    }

    fn write(&self, content: &Content, is_secret: bool, _: &Progress) -> Result<()> {
        let items = self.display.with_connection(|conn| items_of(conn, content, is_secret))?;
        clipboard_owner::start(&self.processes.desktop, &items, None).map(drop)
    }

    fn replace_temporarily(
        &self,
        offer: &Offer,
        text: &str,
        progress: &Progress,
    ) -> Result<Box<dyn TemporaryText>> {
        let (items, saved) = self.display.with_connection(|conn| {
            let saved =
                if offer.source == Source::Nobody { Vec::new() } else { save(conn, offer, progress)? };
            if generation(conn, progress)? != offer.generation {
                let error = ErrorType::InputUnavailable
                    .because("Something else was copied just now, so nothing was pasted.");
                return Err(error.with_hint("Try again.").into());
            }
            Ok((items_of(conn, &Content::Text(text.to_owned()), true)?, saved))
        })?;
        Ok(Box::new(clipboard_owner::start(&self.processes.desktop, &items, Some(&saved))?))
    }
}

/// The owner's window in the high half, and the time at which it took the clipboard in the low half.
fn generation(conn: &XConnection, progress: &Progress) -> XResult<u64> {
    let owner = conn.get_selection_owner(conn.atoms.CLIPBOARD)?.reply()?.owner;
    let time = if owner == x11rb::NONE { None } else { fetch(conn, conn.atoms.TIMESTAMP, progress)? };
    Ok(u64::from(owner) << 32 | u64::from(time.and_then(|time| time.numbers().first().copied()).unwrap_or(0)))
}

fn targets(conn: &XConnection, progress: &Progress) -> XResult<Vec<(String, Atom)>> {
    let atoms = fetch(conn, conn.atoms.TARGETS, progress)?.unwrap_or_default().numbers();
    let names: Vec<_> = atoms.iter().map(|&atom| conn.get_atom_name(atom)).collect::<Result<_, _>>()?;
    let named = names.into_iter().zip(atoms).map(|(name, atom)| {
        Ok(unless_gone(name)?.map(|it| (String::from_utf8_lossy(&it.name).into_owned(), atom)))
    });
    named.filter_map(Result::transpose).collect()
}

fn save(conn: &XConnection, offer: &Offer, progress: &Progress) -> XResult<Vec<Item>> {
    // A toolkit would encode the one picture in a dozen ways, which takes seconds.
    let is_spare = |name: &str| {
        offer.formats.contains(&Format::Picture)
            && name.starts_with("image/")
            && name != PNG
            && !name.contains("svg")
    };
    let mut items = vec![item(conn, Source::FORMAT, offer.source.to_bytes())?];
    for (name, target) in targets(conn, progress)? {
        if !NOT_CONTENT.contains(&name.as_str())
            && !is_spare(&name)
            && items.iter().all(|saved| saved.target != target)
        {
            items.extend(fetch(conn, target, progress)?);
        }
    }
    Ok(items)
}

fn content_of(format: Format, item: Item) -> Option<Content> {
    let text = || {
        let text = match decode(&item.data) {
            // The old STRING type is Latin-1.
            Err(_) if item.kind == Atom::from(AtomEnum::STRING) => {
                item.data.iter().copied().map(char::from).collect()
            }
            Ok(text) | Err(text) => text,
        };
        text.trim_end_matches('\0').to_owned()
    };
    Some(match format {
        Format::Text => Content::Text(text()),
        Format::Html => Content::Html { html: text(), plain: String::new() },
        Format::Picture => Content::Picture { png: Some(item.data), pixels: None },
        Format::Files => Content::Files(
            Some(text().lines().filter_map(path_of).collect::<Vec<_>>()).filter(|files| !files.is_empty())?,
        ),
    })
}

fn items_of(conn: &XConnection, content: &Content, is_secret: bool) -> XResult<Vec<Item>> {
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
    named.into_iter().map(|(name, data)| item(conn, name, data)).collect()
}

fn item(conn: &XConnection, name: &str, data: Vec<u8>) -> XResult<Item> {
    let target = conn.intern_atom(false, name.as_bytes())?.reply()?.atom;
    Ok(Item { target, kind: target, bits: 8, data })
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
