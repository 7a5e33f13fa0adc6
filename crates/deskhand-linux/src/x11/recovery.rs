//! Notes on the root window what deskhand has yet to undo, so that another can if this one is killed.
//!
//! The server keeps the buttons, keys, locks and key codes of a client that dies. The notes last as long as they do.

use deskhand_base::Point;
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt as _, KEY_RELEASE_EVENT, Keycode, PropMode};
use x11rb::wrapper::ConnectionExt as _;
use xkeysym::Keysym;

use super::keyboard::{keys_down, send_key, set_locks, take_keyboard};
use super::keymap::{Keymap, Locks};
use super::link::{Exchange, Link, numbers};
use super::{aside, loan, pointer, server_grab, spare_keys};

/// Undoes all that is noted. No other deskhand may be sending input.
pub(super) fn restore(link: &Link) -> Exchange<()> {
    let atoms = &link.atoms;
    let ask = |name| link.property(link.root, name);
    let (button, locks) = (ask(atoms._DESKHAND_BUTTON)?, ask(atoms._DESKHAND_LOCKS)?);
    let (typing, filter) = (ask(atoms._DESKHAND_KEYS)?, ask(atoms._DESKHAND_FILTER_KEYS)?);
    if let [button, x, y] = numbers(button)?[..] {
        // Let go half way, a drag would drop onto whatever is there.
        pointer::release_at(link, button as u8, Point::new(x.cast_signed(), y.cast_signed()))?;
        forget(link, atoms._DESKHAND_BUTTON)?;
    }
    if let [group, modifiers] = numbers(locks)?[..] {
        // A release through XTEST does nothing to a key that a person holds.
        keys_down(link)?.into_iter().try_for_each(|key| send_key(link, KEY_RELEASE_EVENT, key))?;
        set_locks(link, Locks { group: group as u8, modifiers: modifiers as u16 })?;
        forget(link, atoms._DESKHAND_LOCKS)?;
    }
    if !numbers(typing)?.is_empty() {
        give_back_keys(link)?;
    }
    if !numbers(filter)?.is_empty() {
        server_grab::during(link, || {
            if aside::has_key_filter(link)? {
                return Ok(());
            }
            loan::clear(link, &borrowed(link, atoms._DESKHAND_FILTER_KEYS, &take_keyboard(link)?.0)?)?;
            forget(link, atoms._DESKHAND_FILTER_KEYS)
        })?;
    }
    Ok(link.sync()?)
}

/// Those that typing has borrowed.
pub(super) fn give_back_keys(link: &Link) -> Exchange<()> {
    server_grab::during(link, || {
        let (keymap, _) = take_keyboard(link)?;
        let borrowed = borrowed(link, link.atoms._DESKHAND_KEYS, &keymap)?;
        if !borrowed.is_empty() {
            spare_keys::give_back(link, &keymap, &borrowed)?;
        }
        forget(link, link.atoms._DESKHAND_KEYS)
    })
}

/// The key codes on a list that still give the symbol noted. The others belong to a layout that was set since.
pub(super) fn borrowed(link: &Link, list: Atom, keymap: &Keymap) -> Exchange<Vec<Keycode>> {
    let noted = numbers(link.property(link.root, list)?)?;
    let still = |&[key, symbol]: &[u32; 2]| {
        Keycode::try_from(key).ok().filter(|&key| keymap.symbol_in(key, 0) == Some(symbol.into()))
    };
    let mut keys: Vec<_> = noted.as_chunks().0.iter().filter_map(still).collect();
    keys.sort_unstable();
    keys.dedup();
    Ok(keys)
}

/// Call it before the map changes, with each key's first symbol.
pub(super) fn note_keys(
    link: &Link,
    list: Atom,
    keys: impl Iterator<Item = (Keycode, Keysym)>,
) -> Exchange<()> {
    let pairs: Vec<u32> = keys.flat_map(|(key, symbol)| [key.into(), symbol.raw()]).collect();
    note(link, PropMode::APPEND, list, &pairs)
}

/// Takes key codes off a list that others share. The server must be held.
pub(super) fn forget_keys(link: &Link, list: Atom, keys: &[Keycode]) -> Exchange<()> {
    let noted = numbers(link.property(link.root, list)?)?;
    let stays = |[noted, _]: &&[u32; 2]| keys.iter().all(|&key| u32::from(key) != *noted);
    let kept: Vec<u32> = noted.as_chunks().0.iter().filter(stays).flatten().copied().collect();
    note(link, PropMode::REPLACE, list, &kept)
}

/// Call it before keys are struck, with the locks to return to.
pub(super) fn note_locks(link: &Link, locks: Locks) -> Exchange<()> {
    note(link, PropMode::REPLACE, link.atoms._DESKHAND_LOCKS, &[locks.group.into(), locks.modifiers.into()])
}

/// Call it before the physical `button` is pressed.
pub(super) fn note_button(link: &Link, button: u8, at: Point) -> Exchange<()> {
    let values = [button.into(), at.x.cast_unsigned(), at.y.cast_unsigned()];
    note(link, PropMode::REPLACE, link.atoms._DESKHAND_BUTTON, &values)
}

pub(super) fn forget(link: &Link, name: Atom) -> Exchange<()> {
    link.delete_property(link.root, name)?;
    Ok(())
}

fn note(link: &Link, mode: PropMode, name: Atom, values: &[u32]) -> Exchange<()> {
    link.change_property32(mode, link.root, name, AtomEnum::CARDINAL, values)?;
    Ok(())
}
