//! Asks the clipboard's owner for one format.

use std::time::Instant;

use deskhand_backend::Progress;
use deskhand_base::limits;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt as _, CreateWindowAux, EventMask, Property, Window, WindowClass,
};

use super::connection::{XConnection, XResult};
use crate::clipboard;

/// The content in one format.
#[derive(Clone, Debug, Default)]
pub(super) struct Item {
    /// The format's name, as it is asked for.
    pub target: Atom,
    pub kind: Atom,
    /// The size of each element of `data`: 8, 16 or 32.
    pub bits: u8,
    pub data: Vec<u8>,
}

impl Item {
    pub fn numbers(&self) -> Vec<u32> {
        self.data.as_chunks().0.iter().map(|&bytes| u32::from_ne_bytes(bytes)).collect()
    }
}

/// `None` if the owner refuses.
pub(super) fn fetch(conn: &XConnection, target: Atom, progress: &Progress) -> XResult<Option<Item>> {
    // A window of its own, so that a late answer to an earlier request is not taken for this one.
    let options = CreateWindowAux::new().override_redirect(1).event_mask(EventMask::PROPERTY_CHANGE);
    let window = conn.create_child(conn.root, 1, WindowClass::INPUT_ONLY, &options)?;
    let item = fetch_into(conn, window, target, progress);
    conn.destroy_window(window)?;
    item
}

fn fetch_into(
    conn: &XConnection,
    window: Window,
    target: Atom,
    progress: &Progress,
) -> XResult<Option<Item>> {
    let property = conn.atoms.CLIPBOARD;
    conn.convert_selection(window, conn.atoms.CLIPBOARD, target, property, x11rb::CURRENT_TIME)?;
    let answered = await_event(conn, progress, |event| match event {
        Event::SelectionNotify(answer) if answer.requestor == window => Some(answer.property),
        _ => None,
    })?;
    if answered == x11rb::NONE {
        return Ok(None);
    }
    let take = || -> XResult<Item> {
        let reply = conn.get_property(true, window, property, AtomEnum::ANY, 0, u32::MAX / 4)?.reply()?;
        Ok(Item { target, kind: reply.type_, bits: reply.format, data: reply.value })
    };
    let mut item = take()?;
    if item.kind != conn.atoms.INCR {
        return Ok(Some(item).filter(|item| item.kind != x11rb::NONE));
    }
    // Large content comes in parts. Deleting one asks for the next, and an empty one is the end.
    item.data.clear();
    loop {
        let is_part = |event: Event| matches!(event, Event::PropertyNotify(it) if it.window == window && it.state == Property::NEW_VALUE);
        await_event(conn, progress, |event| is_part(event).then_some(()))?;
        match take()? {
            part if part.kind == x11rb::NONE => {}
            part if part.data.is_empty() => return Ok(Some(Item { data: item.data, ..part })),
            part if item.data.len() + part.data.len() <= limits::CLIPBOARD_BYTES => {
                item.data.extend(part.data)
            }
            _ => return Err(clipboard::too_large().into()),
        }
    }
}

fn await_event<T>(conn: &XConnection, progress: &Progress, pick: impl Fn(Event) -> Option<T>) -> XResult<T> {
    let deadline = Instant::now() + progress.reply_timeout();
    while Instant::now() < deadline {
        progress.check()?;
        if let Some(picked) = conn.event_within(Progress::CHECK_INTERVAL)?.and_then(&pick) {
            return Ok(picked);
        }
    }
    Err(clipboard::owner_is_silent().into())
}
