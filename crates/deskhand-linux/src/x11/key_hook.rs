//! Filters the keys of one window, by a passive grab that holds each press until it has been judged.
//!
//! A key that is left alone goes on as the very same event. The server queues later keys meanwhile, and a
//! replacement would join the back of that queue. So those keys are taken out of it, and typed again after it.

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

use super::key_source::KeySource;
use super::keymap::{Keymap, symbol_of_char};
use super::link::{Exchange, Link, SERVER_PATIENCE, x_window};
use super::retype::{self, Batch, Waiting, shortcut_modifiers};
use super::{Display, aside, delivery, loan};

/// How long the keyboard waits for the application to read borrowed key codes. After that they stay borrowed.
const READING_TIME: Duration = Duration::from_millis(250);
/// How often an application that has not read them is asked again.
const REMINDER: Duration = Duration::from_secs(1);
/// How long a replacement waits for a key code, when all the spare ones are borrowed.
const BORROWING_TIME: Duration = Duration::from_secs(1);
/// How long a replacement waits for Ctrl to be let go.
const PATIENCE: Duration = Duration::from_secs(5);

struct Hooked {
    link: Arc<Link>,
    /// Gives the reason, once the thread has ended and left the keyboard as it was.
    ended: mpsc::Receiver<String>,
}

impl KeyHook for Hooked {
    fn failure(&self) -> Option<String> {
        self.ended.try_recv().ok()
    }
}

impl Drop for Hooked {
    fn drop(&mut self) {
        self.link.hang_up();
        let _ = self.ended.recv_timeout(SERVER_PATIENCE);
    }
}

impl Display {
    pub(crate) fn hook_keys(&self, id: WindowId, handler: StrokeHandler) -> Result<Box<dyn KeyHook>> {
        self.require_input()?;
        let (link, display) = (Arc::new(Link::connect(&self.address)?), self.name().to_owned());
        let mut filter = Filter {
            link: link.clone(),
            waiter: Link::connect(&self.address)?,
            id,
            window: x_window(id)?,
            handler,
            source: KeySource::follow(&link).map_err(|fault| fault.on(&display))?,
            borrowed: Vec::new(),
            leases: Vec::new(),
            put_off: VecDeque::new(),
        };
        filter.begin().map_err(|fault| fault.on(&display))?;
        link.wait_for_ever();
        let (report, ended) = mpsc::channel();
        spawn("x11-key-hook", move || {
            let cause = match catch_unwind(AssertUnwindSafe(|| filter.listen())) {
                Ok(Err(fault)) => fault.on(&display).message.clone(),
                _ => "It met a fault of its own.".to_owned(),
            };
            // However it ended, the server now lets go of the keyboard.
            filter.link.hang_up();
            let _ = filter.repay().and_then(|()| loan::give_back(&filter.waiter, &filter.borrowed));
            let _ = report.send(cause);
        })?;
        Ok(Box::new(Hooked { link, ended }))
    }
}

struct Filter {
    link: Arc<Link>,
    /// For waiting on the application, which discards events.
    waiter: Link,
    id: WindowId,
    window: Window,
    handler: StrokeHandler,
    source: KeySource,
    /// Key codes of keys that the application may not have read yet.
    borrowed: Vec<Keycode>,
    /// Of those who are sending keys.
    leases: Vec<Window>,
    /// Other events that came during a replacement.
    put_off: VecDeque<Event>,
}

impl Filter {
    fn begin(&self) -> Exchange<()> {
        let link = &*self.link;
        let options = CreateWindowAux::new()
            .override_redirect(1)
            .backing_pixel(aside::KEY_FILTER_MARK)
            .backing_planes(self.window)
            .event_mask(EventMask::SUBSTRUCTURE_NOTIFY);
        link.create_window(
            0,
            link.generate_id()?,
            link.root,
            0,
            0,
            1,
            1,
            0,
            WindowClass::INPUT_OUTPUT,
            0,
            &options,
        )?;
        self.grab()
    }

    /// The grab is on the window itself, so it only acts while the focus is there. Shortcuts never come here.
    fn grab(&self) -> Exchange<()> {
        let is_typing = |bits: &u16| bits & shortcut_modifiers() == 0;
        let grab = |bits: u16| {
            self.link.grab_key(false, self.window, bits.into(), Grab::ANY, GrabMode::ASYNC, GrabMode::SYNC)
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

    fn listen(&mut self) -> Exchange<()> {
        let mut unanswered = Vec::new();
        loop {
            self.link.sync()?;
            let event =
                self.put_off.pop_front().map_or_else(|| self.link.poll_for_event(), |it| Ok(Some(it)))?;
            // Only once no press waits: those that queue behind it would pass unfiltered.
            if event.is_none() && !unanswered.is_empty() {
                self.link.ungrab_key(Grab::ANY, self.window, ModMask::ANY)?;
                unanswered.drain(..).try_for_each(|lease| self.link.map_window(lease).map(drop))?;
                continue;
            }
            match event.map_or_else(|| self.await_event(), Ok)? {
                Event::KeyPress(press) => self.judge(press)?,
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

    fn await_event(&mut self) -> Exchange<Event> {
        // Whoever holds a lease may be typing with the borrowed codes too.
        while !self.borrowed.is_empty() && self.leases.is_empty() {
            match self.link.event_within(REMINDER)? {
                Some(event) => return Ok(event),
                None => self.repay()?,
            }
        }
        Ok(self.link.wait_for_event()?)
    }

    fn replacement(&mut self, stroke: Stroke) -> Option<String> {
        if self.source.is_a_person() { (self.handler)(stroke) } else { None }
    }

    fn judge(&mut self, press: KeyPressEvent) -> Exchange<()> {
        let keymap = Keymap::read(&self.link)?;
        let stroke = keymap.symbol_in(press.detail, press.state.into()).and_then(stroke);
        let Some(text) = stroke.and_then(|stroke| self.replacement(stroke)) else {
            self.link.allow_events(Allow::REPLAY_KEYBOARD, x11rb::CURRENT_TIME)?;
            return Ok(());
        };
        if !text.is_empty() {
            self.link.ungrab_key(Grab::ANY, self.window, ModMask::ANY)?;
            self.replace(typed(&text).collect(), &keymap)?;
            self.grab()?;
        }
        // This drops a press that is still held, and lets the next one come.
        self.link.ungrab_keyboard(x11rb::CURRENT_TIME)?;
        Ok(())
    }

    /// It ends with the keyboard held, and with every key that came here either sent or given up.
    fn replace(&mut self, mut waiting: VecDeque<Waiting>, keymap: &Keymap) -> Exchange<()> {
        let mut last_sent = Instant::now();
        while !waiting.is_empty() {
            let mut event = None;
            match retype::send(&self.link, self.id, &mut waiting, &self.borrowed)? {
                Batch::Sent(loan) => {
                    // An application that is behind already is not waited for again.
                    let is_behind = !self.borrowed.is_empty();
                    self.borrowed.extend(loan.borrowed());
                    if !is_behind {
                        self.link.sync()?;
                        self.repay()?;
                    }
                    last_sent = Instant::now();
                }
                Batch::ModifierHeld => event = self.link.event_within(Progress::CHECK_INTERVAL)?,
                Batch::Impossible if !self.borrowed.is_empty() && last_sent.elapsed() < BORROWING_TIME => {
                    self.repay()?;
                }
                Batch::Impossible => drop(waiting.pop_front()),
            }
            retype::hold_keyboard(&self.link, self.id, GrabMode::SYNC)?;
            self.link.sync()?;
            while let Some(event) =
                event.take().map_or_else(|| self.link.poll_for_event(), |it| Ok(Some(it)))?
            {
                match event {
                    Event::KeyPress(press) => waiting.extend(self.meaning(press, keymap)),
                    Event::XinputDeviceChanged(change) => self.source.note(&change),
                    Event::CreateNotify(_) | Event::DestroyNotify(_) => self.put_off.push_back(event),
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

    /// Gives the borrowed codes back if the application has read all that it was sent, or soon does.
    fn repay(&mut self) -> Exchange<()> {
        let has_read = || delivery::is_taken_within(&self.waiter, self.id, READING_TIME);
        if !self.borrowed.is_empty() && has_read()? {
            loan::give_back(&self.waiter, &std::mem::take(&mut self.borrowed))?;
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
