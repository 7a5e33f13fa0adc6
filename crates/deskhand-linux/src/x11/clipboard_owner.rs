//! Owns the clipboard. X11 stores no content: the owner must stay to answer each request, so it is a helper process.
//! In a program that uses the library it is a thread, and the content ends with that program.
//!
//! The owner reads its content from its input, and writes `OWNED`, `FETCHED` and `RESTORED` to its output. When its
//! input closes, it goes over to the content that was saved. So that comes back even if deskhand is killed.

use std::cell::Cell;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use deskhand_backend::{Source, TemporaryText};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::{Caller, detach, helper, spawn};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt as _, EventMask, PropMode, Property, SELECTION_NOTIFY_EVENT,
    SelectionNotifyEvent, SelectionRequestEvent, Window,
};
use x11rb::wrapper::ConnectionExt as _;

use super::address::Address;
use super::clipboard_transfer::{Item, SECRET_HINT};
use super::connection::{SERVER_PATIENCE, XConnection, XResult};

pub(crate) const HELPER: &str = "clipboard";
const OWNED: u8 = b'o';
const FETCHED: u8 = b'f';
const RESTORED: u8 = b'r';
/// Below the size of a request that every server takes.
const PART_BYTES: usize = 256 * 1024 - 64;
/// A requester that is silent for this long has given up a transfer.
const TRANSFER_TIME: Duration = Duration::from_secs(5);

/// An owner that has been started.
pub(super) struct Owner {
    input: Option<PipeWriter>,
    reports: Receiver<u8>,
    was_fetched: Cell<bool>,
    restores: bool,
}

/// Returns once the clipboard offers `content`. `saved` takes its place when the result is dropped.
pub(super) fn start(caller: &Caller, content: &[Item], saved: Option<&[Item]>) -> Result<Owner> {
    let failed = |cause: &dyn std::fmt::Display| {
        ErrorType::InternalError.because(format!("The clipboard cannot be set: {cause}."))
    };
    let pipes = io::pipe().and_then(|input| Ok((input, io::pipe()?)));
    let ((its_input, mut input), (output, its_output)) = pipes.map_err(|error| failed(&error))?;
    run_owner(caller, its_input, its_output)?;
    let (sender, reports) = mpsc::channel();
    spawn("clipboard reports", move || {
        io::BufReader::new(output).bytes().map_while(io::Result::ok).try_for_each(|byte| sender.send(byte))
    })?;
    write_items(&mut input, Some(content))
        .and_then(|()| write_items(&mut input, saved))
        .map_err(|error| failed(&error))?;
    reports.recv_timeout(SERVER_PATIENCE).map_err(|_| failed(&"the X server did not give it over"))?;
    Ok(Owner { input: Some(input), reports, was_fetched: false.into(), restores: saved.is_some() })
}

fn run_owner(caller: &Caller, input: PipeReader, output: PipeWriter) -> Result<()> {
    let Some(mut command) = helper::command(HELPER) else {
        let address = Address::of(caller)?;
        return spawn("clipboard", move || serve(&address, input, output)).map(drop);
    };
    // It may run for days, so it keeps no other variable and no folder.
    let needed =
        ["DISPLAY", "XAUTHORITY", "HOME"].into_iter().filter_map(|name| Some((name, caller.variable(name)?)));
    let child =
        detach(&mut command).env_clear().envs(needed).current_dir("/").stdin(input).stdout(output).spawn();
    let mut child =
        child.map_err(|error| Error::bug(format!("The clipboard's helper cannot be started: {error}.")))?;
    spawn("clipboard helper", move || child.wait()).map(drop)
}

impl TemporaryText for Owner {
    fn was_fetched(&self) -> bool {
        self.was_fetched.update(|earlier| earlier || self.reports.try_recv() == Ok(FETCHED));
        self.was_fetched.get()
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.input = None;
        while self.restores
            && self.reports.recv_timeout(SERVER_PATIENCE).is_ok_and(|report| report != RESTORED)
        {}
    }
}

fn write_items(output: &mut impl Write, items: Option<&[Item]>) -> io::Result<()> {
    output.write_all(&items.map_or(u32::MAX, |items| items.len() as u32).to_ne_bytes())?;
    items.into_iter().flatten().try_for_each(|Item { target, kind, bits, data }| {
        output.write_all(
            [*target, *kind, u32::from(*bits), data.len() as u32].map(u32::to_ne_bytes).as_flattened(),
        )?;
        output.write_all(data)
    })
}

fn read_items(input: &mut impl Read) -> io::Result<Option<Vec<Item>>> {
    fn number(input: &mut impl Read) -> io::Result<u32> {
        let mut bytes = [0; 4];
        input.read_exact(&mut bytes).map(|()| u32::from_ne_bytes(bytes))
    }
    let count = number(input)?;
    let item = |_| {
        let (target, kind, bits) = (number(input)?, number(input)?, number(input)? as u8);
        let mut data = vec![0; number(input)? as usize];
        input.read_exact(&mut data).map(|()| Item { target, kind, bits, data })
    };
    (count != u32::MAX).then(|| (0..count).map(item).collect()).transpose()
}

pub(crate) fn serve_as_helper() -> ExitCode {
    let served =
        Address::of(&Caller::current()).and_then(|address| serve(&address, io::stdin(), io::stdout()));
    if served.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn serve(address: &Address, mut input: impl Read + Send, output: impl Write) -> Result<()> {
    let lists =
        read_items(&mut input).and_then(|content| Ok((content.unwrap_or_default(), read_items(&mut input)?)));
    let (items, saved) = lists.map_err(|error| Error::bug(error.to_string()))?;
    let conn = &XConnection::connect(address)?;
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

struct Server<'a, W> {
    conn: &'a XConnection,
    output: W,
    items: Vec<Item>,
    /// The server's time when it took the clipboard.
    since: u32,
    /// The large contents under way: where each goes, and what is left of it.
    transfers: Vec<(Window, Atom, Item)>,
}

impl<W: Write> Server<'_, W> {
    fn report(&mut self, report: u8) {
        // Nobody listens once the command has ended.
        let _ = self.output.write_all(&[report]).and_then(|()| self.output.flush());
    }

    fn is_owner(&self) -> XResult<bool> {
        Ok(self.conn.get_selection_owner(self.conn.atoms.CLIPBOARD)?.reply()?.owner == self.conn.own_window)
    }

    /// Taking it again tells programs that the content is new.
    fn take_over(&mut self, report: u8) -> XResult<()> {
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
        self.report(report);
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
                        self.report(FETCHED);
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
