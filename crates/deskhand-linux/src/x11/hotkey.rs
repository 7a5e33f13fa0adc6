//! A global hotkey, by a passive grab on the root window. The grab receives nothing while a menu holds the keyboard or
//! no window has the focus, so raw key events are selected too.

use std::sync::Arc;

use deskhand_backend::keys::Chord;
use deskhand_backend::{Hotkey, Press};
use deskhand_base::{ErrorType, Result};
use deskhand_os::spawn;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::errors::ReplyError;
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{self, ConnectionExt as _, Device, EventMask, XIEventMask};
use x11rb::protocol::xkb::{ConnectionExt as _, EventType, MapPart, PerClientFlag, SelectEventsAux};
use x11rb::protocol::xproto::{ConnectionExt as _, Grab, GrabMode, Keycode, ModMask};
use x11rb::wrapper::ConnectionExt as _;
use xkeysym::Keysym;

use super::address::Address;
use super::connection::{XConnection, XResult};
use super::keyboard::locks;
use super::keymap::{Keymap, core_keyboard};
use crate::keysyms::symbol_of_key;

struct Registered(Arc<XConnection>);

impl Hotkey for Registered {}

impl Drop for Registered {
    fn drop(&mut self) {
        self.0.shut_down();
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Binding {
    key: Keycode,
    modifiers: u16,
    /// The bits of Caps Lock, Num Lock and Scroll Lock, whose state must not matter.
    ignored: u16,
}

impl Binding {
    fn matches(self, key: u32, modifiers: ModMask) -> bool {
        key == u32::from(self.key) && u16::from(modifiers) & !self.ignored == self.modifiers
    }
}

pub(super) fn register(
    address: &Address,
    chord: &Chord,
    pressed: Box<dyn Fn(Press) + Send>,
) -> Result<Box<dyn Hotkey>> {
    let conn = Arc::new(XConnection::connect(address)?);
    let (binding, modifiers) = bind(&conn, chord).map_err(|error| error.on(&address.name))?;
    conn.wait_for_ever();
    let (listener, chord) = (Arc::clone(&conn), chord.clone());
    // Listening ends with the connection.
    spawn("x11-hotkey", move || drop(listen(&listener, &chord, binding, modifiers, &*pressed)))?;
    Ok(Box::new(Registered(conn)))
}

/// Also returns the current modifiers, which raw events do not carry.
fn bind(conn: &XConnection, chord: &Chord) -> XResult<(Binding, ModMask)> {
    let events = EventType::NEW_KEYBOARD_NOTIFY | EventType::MAP_NOTIFY | EventType::STATE_NOTIFY;
    let parts = MapPart::KEY_SYMS;
    conn.xkb_select_events(core_keyboard(), 0u16.into(), events, parts, parts, &SelectEventsAux::new())?;
    // Otherwise a held key repeats as a release and a press, and looks just like a quick second press.
    let (flag, none) = (PerClientFlag::DETECTABLE_AUTO_REPEAT, 0u32.into());
    conn.xkb_per_client_flags(core_keyboard(), flag, flag, none, none, none)?.reply()?;
    let binding = resolve(conn, chord)?
        .ok_or_else(|| ErrorType::NotAllowed.because("The keyboard layout has no keys for the hotkey."))?;
    if !grab(conn, binding)? {
        return Err(ErrorType::NotAllowed.because("Another program has taken the hotkey.").into());
    }
    if conn.extension_information(xinput::X11_EXTENSION_NAME)?.is_some()
        // Before version 2.1, raw events stop during a grab too.
        && conn.xinput_xi_query_version(2, 1)?.reply().is_ok()
    {
        let keys = EventMask { deviceid: Device::ALL_MASTER.into(), mask: vec![XIEventMask::RAW_KEY_PRESS] };
        conn.xinput_xi_select_events(conn.root, &[keys])?;
    }
    Ok((binding, conn.xkb_get_state(core_keyboard())?.reply()?.mods))
}

fn listen(
    conn: &XConnection,
    chord: &Chord,
    mut binding: Binding,
    mut modifiers: ModMask,
    pressed: &dyn Fn(Press),
) -> XResult<()> {
    let (mut held, mut is_overheard) = (None, false);
    loop {
        let event = if is_overheard { conn.poll_for_event()? } else { Some(conn.wait_for_event()?) };
        let Some(event) = event else {
            is_overheard = false;
            pressed(Press::Observed);
            continue;
        };
        match event {
            Event::XkbStateNotify(state) => modifiers = state.mods,
            Event::XinputRawKeyPress(event) if held.is_none() && binding.matches(event.detail, modifiers) => {
                // If the grab gets this press, its event is here after one round trip.
                conn.sync()?;
                is_overheard = true;
            }
            Event::KeyRelease(event) if held == Some(event.detail) => held = None,
            // While the hotkey is down, its repeats and every other key come here too.
            Event::KeyPress(event) if event.detail == binding.key && held != Some(event.detail) => {
                (held, is_overheard) = (Some(event.detail), false);
                pressed(Press::Received);
            }
            Event::XkbNewKeyboardNotify(_) | Event::XkbMapNotify(_) => {
                if let Some(moved) = resolve(conn, chord)?.filter(|&moved| moved != binding) {
                    conn.ungrab_key(Grab::ANY, conn.root, ModMask::ANY)?;
                    // If another program has grabbed the new key, keep the old binding.
                    binding =
                        if grab(conn, moved)? { moved } else { grab(conn, binding).map(|_| binding)? };
                }
            }
            _ => {}
        }
    }
}

fn resolve(conn: &XConnection, chord: &Chord) -> XResult<Option<Binding>> {
    let state = conn.xkb_get_state(core_keyboard())?;
    let (keymap, now) = (Keymap::read(conn)?, locks(&state.reply()?));
    let Some(combo) = keymap.find(symbol_of_key(chord.key), now) else { return Ok(None) };
    let mut modifiers = combo.held.iter().fold(0, |bits, &key| bits | keymap.mask_of(key));
    for &modifier in &chord.modifiers {
        let Some(found) = keymap.find(symbol_of_key(modifier), now) else { return Ok(None) };
        modifiers |= keymap.mask_of(found.key);
    }
    let ignored = u16::from(ModMask::LOCK)
        | keymap.modifier_mask(Keysym::Num_Lock)
        | keymap.modifier_mask(Keysym::Scroll_Lock);
    Ok(Some(Binding { key: combo.key, modifiers, ignored }))
}

/// Returns false, with nothing grabbed, if another program has the binding.
fn grab(conn: &XConnection, binding: Binding) -> XResult<bool> {
    for locked in (0..=binding.ignored).filter(|bits| bits & !binding.ignored == 0) {
        let modifiers = (binding.modifiers | locked).into();
        match conn
            .grab_key(false, conn.root, modifiers, binding.key, GrabMode::ASYNC, GrabMode::ASYNC)?
            .check()
        {
            Ok(()) => {}
            Err(ReplyError::X11Error(_)) => {
                conn.ungrab_key(Grab::ANY, conn.root, ModMask::ANY)?.check()?;
                return Ok(false);
            }
            Err(lost) => return Err(lost.into()),
        }
    }
    Ok(true)
}
