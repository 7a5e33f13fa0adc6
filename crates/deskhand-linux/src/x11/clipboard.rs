//! The clipboard's formats, which X11 calls targets.

use std::sync::Arc;

use deskhand_backend::{Clipboard, Content, Format, Offer, Processes, Progress, Source, TemporaryText};
use deskhand_base::Result;
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt as _};

use super::clipboard_transfer::{Item, fetch};
use super::connection::{XConnection, XResult, unless_gone};
use super::describe::Owner;
use super::{Display, clipboard_owner};
use crate::clipboard::{self, formats};
use crate::process::ProcFs;

pub(crate) struct X11Clipboard {
    pub display: Arc<Display>,
    pub processes: ProcFs,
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
            let names: Vec<_> = targets.iter().map(|(name, _)| name.as_str()).collect();
            Ok(formats::offer(&names, source, generation))
        })
    }

    fn read(&self, offer: &Offer, format: Format, progress: &Progress) -> Result<Option<Content>> {
        if !offer.formats.contains(&format) {
            return Ok(None);
        }
        self.display.with_connection(|conn| {
            let targets = targets(conn, progress)?;
            let best = formats::names_of(format)
                .iter()
                .find_map(|wanted| targets.iter().find(|(name, _)| name == wanted));
            let is_same = || Ok::<_, super::XError>(generation(conn, progress)? == offer.generation);
            let Some(&(_, target)) = best else { return Ok(None) };
            let item = if is_same()? { fetch(conn, target, progress)? } else { None };
            let content = |item: Item| {
                formats::content_of(format, item.data, item.kind == Atom::from(AtomEnum::STRING))
            };
            Ok(if is_same()? { item.and_then(content) } else { None })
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
                return Err(clipboard::changed_meanwhile().into());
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
    let mut items = vec![item(conn, Source::FORMAT, offer.source.to_bytes())?];
    for (name, target) in targets(conn, progress)? {
        if formats::is_saved(offer, &name) && items.iter().all(|saved| saved.target != target) {
            items.extend(fetch(conn, target, progress)?);
        }
    }
    Ok(items)
}

fn items_of(conn: &XConnection, content: &Content, is_secret: bool) -> XResult<Vec<Item>> {
    formats::named(content, is_secret).into_iter().map(|(name, data)| item(conn, name, data)).collect()
}

fn item(conn: &XConnection, name: &str, data: Vec<u8>) -> XResult<Item> {
    let target = conn.intern_atom(false, name.as_bytes())?.reply()?.atom;
    Ok(Item { target, kind: target, bits: 8, data })
}
