//! A global hotkey, by a passive grab on the root window. That grab is deaf while a menu holds the keyboard or no
//! window has the focus, so raw key events are heard too.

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
use super::keyboard::locks;
use super::keymap::{Keymap, core_keyboard, symbol_of_key};
use super::link::{Exchange, Link};

struct Registered(Arc<Link>);

impl Hotkey for Registered {}

impl Drop for Registered {
    fn drop(&mut self) {
        self.0.hang_up();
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
    fn is_struck(self, key: u32, modifiers: ModMask) -> bool {
        key == u32::from(self.key) && u16::from(modifiers) & !self.ignored == self.modifiers
    }
}

pub(super) fn register(
    address: &Address,
    chord: &Chord,
    pressed: Box<dyn Fn(Press) + Send>,
) -> Result<Box<dyn Hotkey>> {
    let link = Arc::new(Link::connect(address)?);
    let (binding, modifiers) = bind(&link, chord).map_err(|fault| fault.on(&address.name))?;
    link.wait_for_ever();
    let (listener, chord) = (Arc::clone(&link), chord.clone());
    // Listening ends with the connection.
    spawn("x11-hotkey", move || drop(listen(&listener, &chord, binding, modifiers, &*pressed)))?;
    Ok(Box::new(Registered(link)))
}

/// Also gives the modifiers that are in effect, which raw events do not tell.
fn bind(link: &Link, chord: &Chord) -> Exchange<(Binding, ModMask)> {
    let events = EventType::NEW_KEYBOARD_NOTIFY | EventType::MAP_NOTIFY | EventType::STATE_NOTIFY;
    let parts = MapPart::KEY_SYMS;
    link.xkb_select_events(core_keyboard(), 0u16.into(), events, parts, parts, &SelectEventsAux::new())?;
    // Otherwise a held key repeats as a release and a press, and looks just like a quick second press.
    let (flag, none) = (PerClientFlag::DETECTABLE_AUTO_REPEAT, 0u32.into());
    link.xkb_per_client_flags(core_keyboard(), flag, flag, none, none, none)?.reply()?;
    let binding = resolve(link, chord)?
        .ok_or_else(|| ErrorType::NotAllowed.because("The keyboard layout has no keys for the hotkey."))?;
    if !grab(link, binding)? {
        return Err(ErrorType::NotAllowed.because("Another program has taken the hotkey.").into());
    }
    if link.extension_information(xinput::X11_EXTENSION_NAME)?.is_some()
        // Before version 2.1, raw events stop during a grab too.
        && link.xinput_xi_query_version(2, 1)?.reply().is_ok()
    {
        let keys = EventMask { deviceid: Device::ALL_MASTER.into(), mask: vec![XIEventMask::RAW_KEY_PRESS] };
        link.xinput_xi_select_events(link.root, &[keys])?;
    }
    Ok((binding, link.xkb_get_state(core_keyboard())?.reply()?.mods))
}

fn listen(
    link: &Link,
    chord: &Chord,
    mut binding: Binding,
    mut modifiers: ModMask,
    pressed: &dyn Fn(Press),
) -> Exchange<()> {
    let (mut held, mut is_overheard) = (None, false);
    loop {
        let event = if is_overheard { link.poll_for_event()? } else { Some(link.wait_for_event()?) };
        let Some(event) = event else {
            is_overheard = false;
            pressed(Press::Overheard);
            continue;
        };
        match event {
            Event::XkbStateNotify(state) => modifiers = state.mods,
            Event::XinputRawKeyPress(event)
                if held.is_none() && binding.is_struck(event.detail, modifiers) =>
            {
                // If the grab gets this press, its event is here after one round trip.
                link.sync()?;
                is_overheard = true;
            }
            Event::KeyRelease(event) if held == Some(event.detail) => held = None,
            // While the hotkey is down, its repeats and every other key come here too.
            Event::KeyPress(event) if event.detail == binding.key && held != Some(event.detail) => {
                (held, is_overheard) = (Some(event.detail), false);
                pressed(Press::Received);
            }
            Event::XkbNewKeyboardNotify(_) | Event::XkbMapNotify(_) => {
                if let Some(moved) = resolve(link, chord)?.filter(|&moved| moved != binding) {
                    link.ungrab_key(Grab::ANY, link.root, ModMask::ANY)?;
                    // If its new place is taken, the old one is better than none.
                    binding =
                        if grab(link, moved)? { moved } else { grab(link, binding).map(|_| binding)? };
                }
            }
            _ => {}
        }
    }
}

fn resolve(link: &Link, chord: &Chord) -> Exchange<Option<Binding>> {
    let state = link.xkb_get_state(core_keyboard())?;
    let (keymap, now) = (Keymap::read(link)?, locks(&state.reply()?));
    let Some(fingering) = keymap.find(symbol_of_key(chord.key), now) else { return Ok(None) };
    let mut modifiers = fingering.held.iter().fold(0, |bits, &key| bits | keymap.mask_of(key));
    for &modifier in &chord.modifiers {
        let Some(found) = keymap.find(symbol_of_key(modifier), now) else { return Ok(None) };
        modifiers |= keymap.mask_of(found.key);
    }
    let ignored = u16::from(ModMask::LOCK)
        | keymap.modifier_mask(Keysym::Num_Lock)
        | keymap.modifier_mask(Keysym::Scroll_Lock);
    Ok(Some(Binding { key: fingering.key, modifiers, ignored }))
}

/// False, with nothing grabbed, if another program has it.
fn grab(link: &Link, binding: Binding) -> Exchange<bool> {
    for locked in (0..=binding.ignored).filter(|bits| bits & !binding.ignored == 0) {
        let modifiers = (binding.modifiers | locked).into();
        match link
            .grab_key(false, link.root, modifiers, binding.key, GrabMode::ASYNC, GrabMode::ASYNC)?
            .check()
        {
            Ok(()) => {}
            Err(ReplyError::X11Error(_)) => {
                link.ungrab_key(Grab::ANY, link.root, ModMask::ANY)?.check()?;
                return Ok(false);
            }
            Err(lost) => return Err(lost.into()),
        }
    }
    Ok(true)
}
