//! Records pending input state on the root window, so that another deskhand can undo it if this one is killed.
//!
//! The server keeps the buttons, keys, locks and key codes of a client that dies, and keeps these records as long.

use deskhand_base::Point;
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt as _, KEY_RELEASE_EVENT, Keycode, PropMode};
use x11rb::wrapper::ConnectionExt as _;
use xkeysym::Keysym;

use super::connection::{XConnection, XResult, numbers};
use super::keyboard::{keys_down, set_locks, take_keyboard};
use super::keymap::{Keymap, Locks};
use super::{filter_keys, pointer, server_grab, spare_keys, suppression};

/// Undoes everything recorded. No other deskhand may be sending input.
pub(super) fn restore(conn: &XConnection) -> XResult<()> {
    let atoms = &conn.atoms;
    let ask = |name| conn.property(conn.root, name);
    let (button, locks) = (ask(atoms._DESKHAND_BUTTON)?, ask(atoms._DESKHAND_LOCKS)?);
    let (typing, filter) = (ask(atoms._DESKHAND_KEYS)?, ask(atoms._DESKHAND_FILTER_KEYS)?);
    if let [button, x, y] = numbers(button)?[..] {
        tracing::warn!("releasing a pointer button that was left down");
        // Release where the drag began: elsewhere it would drop onto whatever is there.
        pointer::release_at(conn, button as u8, Point::new(x.cast_signed(), y.cast_signed()))?;
        forget(conn, atoms._DESKHAND_BUTTON)?;
    }
    if let [group, modifiers] = numbers(locks)?[..] {
        tracing::warn!("releasing keys and restoring locks after interrupted typing");
        // A release through XTEST does not affect a key that the user holds.
        keys_down(conn)?.into_iter().try_for_each(|key| conn.fake_input(KEY_RELEASE_EVENT, key))?;
        set_locks(conn, Locks { group: group as u8, modifiers: modifiers as u16 })?;
        forget(conn, atoms._DESKHAND_LOCKS)?;
    }
    if !numbers(typing)?.is_empty() {
        give_back_keys(conn)?;
    }
    if !numbers(filter)?.is_empty() {
        server_grab::during(conn, || {
            if suppression::has_key_filter(conn)? {
                return Ok(());
            }
            filter_keys::clear(conn, &borrowed(conn, atoms._DESKHAND_FILTER_KEYS, &take_keyboard(conn)?.0)?)?;
            forget(conn, atoms._DESKHAND_FILTER_KEYS)
        })?;
    }
    Ok(conn.sync()?)
}

/// Clears the key codes that typing has borrowed.
pub(super) fn give_back_keys(conn: &XConnection) -> XResult<()> {
    server_grab::during(conn, || {
        let (keymap, _) = take_keyboard(conn)?;
        let borrowed = borrowed(conn, conn.atoms._DESKHAND_KEYS, &keymap)?;
        if !borrowed.is_empty() {
            spare_keys::set(conn, &keymap, &borrowed.iter().map(|&key| (key, Vec::new())).collect())?;
        }
        forget(conn, conn.atoms._DESKHAND_KEYS)
    })
}

/// The key codes on a list that still give the symbol noted. The others belong to a layout that was set since.
pub(super) fn borrowed(conn: &XConnection, list: Atom, keymap: &Keymap) -> XResult<Vec<Keycode>> {
    let noted = numbers(conn.property(conn.root, list)?)?;
    let still = |&[key, symbol]: &[u32; 2]| {
        Keycode::try_from(key).ok().filter(|&key| keymap.symbol_in(key, 0) == Some(symbol.into()))
    };
    let mut keys: Vec<_> = noted.as_chunks().0.iter().filter_map(still).collect();
    keys.sort_unstable();
    keys.dedup();
    Ok(keys)
}

/// Call before the map changes, with each key's first symbol.
pub(super) fn note_keys(
    conn: &XConnection,
    list: Atom,
    keys: impl Iterator<Item = (Keycode, Keysym)>,
) -> XResult<()> {
    let pairs: Vec<u32> = keys.flat_map(|(key, symbol)| [key.into(), symbol.raw()]).collect();
    note(conn, PropMode::APPEND, list, &pairs)
}

/// Removes key codes from a shared list. The caller must hold the server grab.
pub(super) fn forget_keys(conn: &XConnection, list: Atom, keys: &[Keycode]) -> XResult<()> {
    let noted = numbers(conn.property(conn.root, list)?)?;
    let stays = |[noted, _]: &&[u32; 2]| keys.iter().all(|&key| u32::from(key) != *noted);
    let kept: Vec<u32> = noted.as_chunks().0.iter().filter(stays).flatten().copied().collect();
    note(conn, PropMode::REPLACE, list, &kept)
}

/// Call before pressing keys, with the locks to restore.
pub(super) fn note_locks(conn: &XConnection, locks: Locks) -> XResult<()> {
    note(conn, PropMode::REPLACE, conn.atoms._DESKHAND_LOCKS, &[locks.group.into(), locks.modifiers.into()])
}

/// Call before pressing the physical `button`.
pub(super) fn note_button(conn: &XConnection, button: u8, at: Point) -> XResult<()> {
    let values = [button.into(), at.x.cast_unsigned(), at.y.cast_unsigned()];
    note(conn, PropMode::REPLACE, conn.atoms._DESKHAND_BUTTON, &values)
}

pub(super) fn forget(conn: &XConnection, name: Atom) -> XResult<()> {
    conn.delete_property(conn.root, name)?;
    Ok(())
}

fn note(conn: &XConnection, mode: PropMode, name: Atom, values: &[u32]) -> XResult<()> {
    conn.change_property32(mode, conn.root, name, AtomEnum::CARDINAL, values)?;
    Ok(())
}
