//! Filters the keys of one window, by a passive grab that holds each press until the handler has decided.
//!
//! A key that passes is replayed as the same event. The server queues later keys meanwhile, and a replacement would
//! arrive after them. So those keys are removed from the queue and typed again after the replacement.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use deskhand_backend::{KeyHook, Progress, Stroke, StrokeHandler};
use deskhand_base::{ErrorType, Result};
use deskhand_os::spawn;
use deskhand_tree::WindowId;
use x11rb::connection::Connection;
use x11rb::errors::ReplyError;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Allow, ConnectionExt as _, CreateWindowAux, EventMask, Grab, GrabMode, KeyPressEvent, Keycode, ModMask,
    Window, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;
use xkeysym::Keysym;

use super::connection::{SERVER_PATIENCE, XConnection, XResult, x_window};
use super::key_source::KeySource;
use super::keymap::Keymap;
use super::retype::{self, Batch, Waiting, shortcut_modifiers};
use super::{Display, delivery, filter_keys, server_grab, suppression};
use crate::keysyms::symbol_of_char;

/// How long the keyboard waits for the application to read borrowed key codes. After that they stay borrowed.
const READING_TIME: Duration = Duration::from_millis(250);
/// How often to check again whether the application has read them.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// How long a replacement waits for a key code, when all the spare ones are borrowed.
const BORROWING_TIME: Duration = Duration::from_secs(1);
/// How long a replacement waits for Ctrl to be released.
const PATIENCE: Duration = Duration::from_secs(5);

struct Hooked {
    conn: Arc<XConnection>,
    /// Receives the cause once the thread has ended and restored the keyboard.
    ended: mpsc::Receiver<String>,
}

impl KeyHook for Hooked {
    fn failure(&self) -> Option<String> {
        self.ended.try_recv().ok()
    }
}

impl Drop for Hooked {
    fn drop(&mut self) {
        self.conn.shut_down();
        let _ = self.ended.recv_timeout(SERVER_PATIENCE);
    }
}

impl Display {
    pub(crate) fn hook_keys(&self, id: WindowId, handler: StrokeHandler) -> Result<Box<dyn KeyHook>> {
        self.require_input()?;
        let (conn, display) = (Arc::new(XConnection::connect(&self.address)?), self.name().to_owned());
        let mut filter = Filter {
            conn: conn.clone(),
            waiter: XConnection::connect(&self.address)?,
            id,
            window: x_window(id)?,
            handler,
            source: KeySource::follow(&conn).map_err(|error| error.on(&display))?,
            borrowed: Vec::new(),
            leases: Vec::new(),
            deferred: VecDeque::new(),
        };
        filter.begin().map_err(|error| error.on(&display))?;
        conn.wait_for_ever();
        let (report, ended) = mpsc::channel();
        spawn("x11-key-hook", move || {
            let cause = match catch_unwind(AssertUnwindSafe(|| filter.listen())) {
                Ok(Err(error)) => error.on(&display).message.clone(),
                _ => "It met a fault of its own.".to_owned(),
            };
            // Closing the connection releases the keyboard grab.
            filter.conn.shut_down();
            let _ = filter
                .return_key_codes()
                .and_then(|()| filter_keys::give_back(&filter.waiter, &filter.borrowed));
            let _ = report.send(cause);
        })?;
        Ok(Box::new(Hooked { conn, ended }))
    }
}

struct Filter {
    conn: Arc<XConnection>,
    /// A second connection for waiting on the application, because waiting discards events.
    waiter: XConnection,
    id: WindowId,
    window: Window,
    handler: StrokeHandler,
    source: KeySource,
    /// Key codes of keys that the application may not have read yet.
    borrowed: Vec<Keycode>,
    /// The leases of the clients that are sending keys.
    leases: Vec<Window>,
    /// Other events that came during a replacement.
    deferred: VecDeque<Event>,
}

impl Filter {
    fn begin(&self) -> XResult<()> {
        let conn = &*self.conn;
        let options = CreateWindowAux::new()
            .override_redirect(1)
            .backing_pixel(suppression::KEY_FILTER_MARK)
            .backing_planes(self.window)
            .event_mask(EventMask::SUBSTRUCTURE_NOTIFY);
        conn.create_child(conn.root, 1, WindowClass::INPUT_OUTPUT, &options)?;
        self.grab()
    }

    /// The grab is on the window itself, so it only acts while the focus is there. Shortcuts never come here.
    fn grab(&self) -> XResult<()> {
        let is_typing = |bits: &u16| bits & shortcut_modifiers() == 0;
        let grab = |bits: u16| {
            self.conn.grab_key(false, self.window, bits.into(), Grab::ANY, GrabMode::ASYNC, GrabMode::SYNC)
        };
        for asked in (0..=0xff).filter(is_typing).map(grab).collect::<Vec<_>>() {
            match asked?.check() {
                Err(ReplyError::X11Error(_)) => {
                    let message = "Another program has taken the window's keys, or the window is gone.";
                    return Err(ErrorType::NotAllowed.because(message).into());
                }
                other => other?,
            }
        }
        Ok(())
    }

    fn listen(&mut self) -> XResult<()> {
        let mut unanswered = Vec::new();
        loop {
            self.conn.sync()?;
            let event =
                self.deferred.pop_front().map_or_else(|| self.conn.poll_for_event(), |it| Ok(Some(it)))?;
            // Ungrab only when no press is pending: keys queued behind one would pass unfiltered.
            if event.is_none() && !unanswered.is_empty() {
                self.conn.ungrab_key(Grab::ANY, self.window, ModMask::ANY)?;
                unanswered.drain(..).try_for_each(|lease| self.conn.map_window(lease).map(drop))?;
                continue;
            }
            match event.map_or_else(|| self.await_event(), Ok)? {
                Event::KeyPress(press) => self.filter_press(press)?,
                Event::XinputDeviceChanged(change) => self.source.note(&change),
                Event::CreateNotify(lease) => {
                    self.leases.push(lease.window);
                    unanswered.push(lease.window);
                }
                Event::DestroyNotify(lease) => {
                    self.leases.retain(|&known| known != lease.window);
                    unanswered.retain(|&known| known != lease.window);
                    if self.leases.is_empty() {
                        self.grab()?;
                    }
                }
                _ => {}
            }
        }
    }

    fn await_event(&mut self) -> XResult<Event> {
        // A lease holder may be typing with the borrowed codes too.
        while !self.borrowed.is_empty() && self.leases.is_empty() {
            match self.conn.event_within(RETRY_INTERVAL)? {
                Some(event) => return Ok(event),
                None => self.return_key_codes()?,
            }
        }
        Ok(self.conn.wait_for_event()?)
    }

    fn replacement(&mut self, stroke: Stroke) -> Option<String> {
        if self.source.is_physical() { (self.handler)(stroke) } else { None }
    }

    fn filter_press(&mut self, press: KeyPressEvent) -> XResult<()> {
        let keymap = Keymap::read(&self.conn)?;
        let stroke = keymap.symbol_in(press.detail, press.state.into()).and_then(stroke);
        let Some(text) = stroke.and_then(|stroke| self.replacement(stroke)) else {
            self.conn.allow_events(Allow::REPLAY_KEYBOARD, x11rb::CURRENT_TIME)?;
            return Ok(());
        };
        if !text.is_empty() {
            self.conn.ungrab_key(Grab::ANY, self.window, ModMask::ANY)?;
            self.replace(typed(&text).collect(), &keymap)?;
            self.grab()?;
        }
        // This drops a press that is still held, and lets the next one come.
        self.conn.ungrab_keyboard(x11rb::CURRENT_TIME)?;
        Ok(())
    }

    /// On return the keyboard is grabbed, and every key received has been sent or dropped.
    fn replace(&mut self, mut waiting: VecDeque<Waiting>, keymap: &Keymap) -> XResult<()> {
        let mut last_sent = Instant::now();
        while !waiting.is_empty() {
            let mut event = None;
            let send = || retype::send(&self.conn, self.id, &mut waiting, &self.borrowed);
            match server_grab::during(&self.conn, send)? {
                Batch::Sent(spare) => {
                    // Do not wait again for an application that is already behind.
                    let is_behind = !self.borrowed.is_empty();
                    self.borrowed.extend(spare.borrowed());
                    if !is_behind {
                        self.conn.sync()?;
                        self.return_key_codes()?;
                    }
                    last_sent = Instant::now();
                }
                Batch::ModifierHeld => event = self.conn.event_within(Progress::CHECK_INTERVAL)?,
                Batch::Impossible if !self.borrowed.is_empty() && last_sent.elapsed() < BORROWING_TIME => {
                    self.return_key_codes()?;
                }
                Batch::Impossible => drop(waiting.pop_front()),
            }
            retype::hold_keyboard(&self.conn, self.id, GrabMode::SYNC)?;
            self.conn.sync()?;
            while let Some(event) =
                event.take().map_or_else(|| self.conn.poll_for_event(), |it| Ok(Some(it)))?
            {
                match event {
                    Event::KeyPress(press) => waiting.extend(self.meaning(press, keymap)),
                    Event::XinputDeviceChanged(change) => self.source.note(&change),
                    Event::CreateNotify(_) | Event::DestroyNotify(_) => self.deferred.push_back(event),
                    _ => {}
                }
            }
            if last_sent.elapsed() >= PATIENCE {
                break;
            }
        }
        Ok(())
    }

    /// What to type for a press that was taken out of the queue.
    fn meaning(&mut self, press: KeyPressEvent, keymap: &Keymap) -> Vec<Waiting> {
        let (state, shortcut) = (u16::from(press.state), u16::from(press.state) & shortcut_modifiers());
        let Some(symbol) = keymap.symbol_in(press.detail, state & !shortcut) else { return Vec::new() };
        let stroke = match stroke(symbol) {
            None => return Vec::new(),
            Some(_) if shortcut != 0 => Stroke::Other,
            Some(stroke) => stroke,
        };
        let shift = if stroke == Stroke::Other { state & u16::from(ModMask::SHIFT) } else { 0 };
        match self.replacement(stroke) {
            Some(text) => typed(&text).collect(),
            None => vec![Waiting { symbol, modifiers: shortcut | shift }],
        }
    }

    /// Returns the borrowed codes if the application reads all pending keys within `READING_TIME`.
    fn return_key_codes(&mut self) -> XResult<()> {
        let has_read = || delivery::is_taken_within(&self.waiter, self.id, READING_TIME);
        if !self.borrowed.is_empty() && has_read()? {
            filter_keys::give_back(&self.waiter, &std::mem::take(&mut self.borrowed))?;
            // Qt asks which modifiers are down whenever it rereads the keymap, so later keys wait until it has.
            has_read()?;
        }
        self.waiter.discard_events()
    }
}

fn typed(text: &str) -> impl Iterator<Item = Waiting> {
    text.chars().map(|character| Waiting { symbol: symbol_of_char(character), modifiers: 0 })
}

/// `None` for a modifier.
fn stroke(symbol: Keysym) -> Option<Stroke> {
    let dead_keys = Keysym::dead_grave.raw()..=Keysym::dead_longsolidusoverlay.raw();
    Some(match symbol.key_char() {
        _ if symbol.is_modifier_key() => return None,
        _ if symbol == Keysym::Multi_key => Stroke::Compose,
        _ if dead_keys.contains(&symbol.raw()) => Stroke::Dead,
        Some(character) if !character.is_control() => Stroke::Char(character),
        _ => Stroke::Other,
    })
}
