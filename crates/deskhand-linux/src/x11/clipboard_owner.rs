//! Owns the clipboard of X11, and answers the requests for it.

use std::io::{self, PipeWriter};
use std::time::Duration;

use deskhand_backend::Source;
use deskhand_base::Result;
use deskhand_os::Caller;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt as _, EventMask, PropMode, Property, SELECTION_NOTIFY_EVENT,
    SelectionNotifyEvent, SelectionRequestEvent, Window,
};
use x11rb::wrapper::ConnectionExt as _;

use super::address::Address;
use super::clipboard_transfer::Item;
use super::connection::{XConnection, XResult};
use crate::clipboard::formats::SECRET_HINT;
use crate::clipboard::owner::{Entry, FETCHED, Job, OWNED, Owner, RESTORED, Task, report};

pub(crate) static JOB: Job = Job { name: "clipboard", serve };
/// Below the size of a request that every server takes.
const PART_BYTES: usize = 256 * 1024 - 64;
/// A requester that is silent for this long has given up a transfer.
const TRANSFER_TIME: Duration = Duration::from_secs(5);

pub(super) fn start(caller: &Caller, content: &[Item], saved: Option<&[Item]>) -> Result<Owner> {
    let entry = |Item { target, kind, bits, data }: &Item| {
        ([*target, *kind, u32::from(*bits)].map(u32::to_ne_bytes).concat(), data.clone())
    };
    let entries = |items: &[Item]| Vec::from_iter(items.iter().map(entry));
    JOB.start(caller, &entries(content), saved.map(entries).as_deref())
}

fn serve(caller: &Caller, Task { content, saved, mut input, output }: Task) -> Result<()> {
    let item = |(description, data): Entry| {
        let numbers: [[u8; 4]; 3] = description.as_chunks().0.try_into().ok()?;
        let [target, kind, bits] = numbers.map(u32::from_ne_bytes);
        Some(Item { target, kind, bits: bits as u8, data })
    };
    let items_of = |entries: Vec<Entry>| Vec::from_iter(entries.into_iter().filter_map(item));
    let (items, saved, address) = (items_of(content), saved.map(items_of), Address::of(caller)?);
    let conn = &XConnection::connect(&address)?;
    let mut server = Server { conn, output, items, since: 0, transfers: Vec::new() };
    let served = server.take_over(OWNED).and_then(|()| {
        conn.wait_for_ever();
        std::thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut input, &mut io::sink()).map(|_| conn.send_to_self(0)));
            server.run(saved)
        })
    });
    served.map_err(|error| error.on(&address.name))
}

struct Server<'a> {
    conn: &'a XConnection,
    output: PipeWriter,
    items: Vec<Item>,
    /// The server's time when it took the clipboard.
    since: u32,
    /// The large contents under way: where each goes, and what is left of it.
    transfers: Vec<(Window, Atom, Item)>,
}

impl Server<'_> {
    fn is_owner(&self) -> XResult<bool> {
        Ok(self.conn.get_selection_owner(self.conn.atoms.CLIPBOARD)?.reply()?.owner == self.conn.own_window)
    }

    /// Taking it again tells programs that the content is new.
    fn take_over(&mut self, news: u8) -> XResult<()> {
        let owner = if self.items.is_empty() { x11rb::NONE } else { self.conn.own_window };
        // This brings the time as an event, ahead of any request.
        self.conn.change_property8(
            PropMode::APPEND,
            self.conn.own_window,
            AtomEnum::WM_NAME,
            AtomEnum::STRING,
            &[],
        )?;
        self.conn.set_selection_owner(owner, self.conn.atoms.CLIPBOARD, x11rb::CURRENT_TIME)?;
        self.conn.sync()?;
        report(&self.output, news);
        Ok(())
    }

    fn run(&mut self, mut saved: Option<Vec<Item>>) -> XResult<()> {
        let (conn, mut is_owner) = (self.conn, true);
        let about = [SECRET_HINT, Source::FORMAT].map(|name| conn.intern_atom(false, name.as_bytes()));
        let about = about.into_iter().map(|atom| Ok(atom?.reply()?.atom)).collect::<XResult<Vec<_>>>()?;
        while is_owner || !self.transfers.is_empty() {
            conn.flush()?;
            let event =
                if is_owner { Some(conn.wait_for_event()?) } else { conn.event_within(TRANSFER_TIME)? };
            match event {
                None => break,
                Some(Event::SelectionRequest(request)) => {
                    let is_given = self.answer(&request)?;
                    if is_given && saved.is_some() && !about.contains(&request.target) {
                        report(&self.output, FETCHED);
                    }
                }
                Some(Event::PropertyNotify(it)) if it.window == conn.own_window => self.since = it.time,
                Some(Event::PropertyNotify(it)) if it.state == Property::DELETE => {
                    self.send_part(it.window, it.atom)?
                }
                Some(Event::DestroyNotify(it)) => self.transfers.retain(|(window, ..)| *window != it.window),
                Some(Event::SelectionClear(_)) => is_owner = self.is_owner()?,
                Some(Event::ClientMessage(_)) if self.is_owner()? => {
                    if let Some(saved) = saved.take() {
                        self.items = saved;
                        self.take_over(RESTORED)?;
                        is_owner = !self.items.is_empty();
                    }
                }
                _ => {}
            }
        }
        Ok(conn.sync()?)
    }

    /// Returns whether it was a request for content.
    fn answer(&mut self, request: &SelectionRequestEvent) -> XResult<bool> {
        let (conn, &SelectionRequestEvent { requestor, target, selection, time, .. }) = (self.conn, request);
        // An old program names no property.
        let mut property = if request.property == x11rb::NONE { target } else { request.property };
        let set = |kind: Atom, numbers: &[u32]| {
            conn.change_property32(PropMode::REPLACE, requestor, property, kind, numbers).map(drop)
        };
        let item = self.items.iter().find(|item| item.target == target);
        match item {
            _ if target == conn.atoms.TARGETS => {
                let targets = [conn.atoms.TARGETS, conn.atoms.TIMESTAMP]
                    .into_iter()
                    .chain(self.items.iter().map(|item| item.target));
                set(AtomEnum::ATOM.into(), &targets.collect::<Vec<_>>())?;
            }
            _ if target == conn.atoms.TIMESTAMP => set(AtomEnum::INTEGER.into(), &[self.since])?,
            Some(item) if item.data.len() > PART_BYTES => {
                conn.listen(requestor, EventMask::PROPERTY_CHANGE | EventMask::STRUCTURE_NOTIFY)?;
                set(conn.atoms.INCR, &[item.data.len() as u32])?;
                self.transfers.push((requestor, property, item.clone()));
            }
            Some(item) => put(conn, requestor, property, item, &item.data)?,
            None => property = x11rb::NONE,
        }
        let answer = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time,
            requestor,
            selection,
            target,
            property,
        };
        conn.send_event(false, requestor, EventMask::NO_EVENT, answer)?;
        Ok(item.is_some())
    }

    fn send_part(&mut self, window: Window, property: Atom) -> XResult<()> {
        let Some(place) =
            self.transfers.iter().position(|(to, named, _)| (*to, *named) == (window, property))
        else {
            return Ok(());
        };
        let item = &mut self.transfers[place].2;
        let part: Vec<u8> = item.data.drain(..item.data.len().min(PART_BYTES)).collect();
        put(self.conn, window, property, item, &part)?;
        if part.is_empty() {
            self.transfers.remove(place);
        }
        Ok(())
    }
}

fn put(conn: &XConnection, window: Window, property: Atom, item: &Item, data: &[u8]) -> XResult<()> {
    let count = data.len() / usize::from(item.bits / 8).max(1);
    conn.change_property(
        PropMode::REPLACE,
        window,
        property,
        item.kind,
        item.bits.max(8),
        count as u32,
        data,
    )?;
    Ok(())
}
