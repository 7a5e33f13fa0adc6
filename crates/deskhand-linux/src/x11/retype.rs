//! Types the key filter's replacements, and the keys that the user pressed meanwhile, in order.
//!
//! Uses XTEST, because GTK 4 and xterm ignore `SendEvent` keys. The caller holds the keyboard grab, which is released
//! only while a batch is sent.

use std::collections::VecDeque;

use deskhand_tree::WindowId;
use x11rb::protocol::xproto::{ConnectionExt as _, GrabMode, Keycode, ModMask};
use xkeysym::Keysym;

use super::connection::{XConnection, XResult, x_window};
use super::filter_keys::BorrowedKeys;
use super::keyboard::{keys_down, locks, press_and_release, set_locks, take_keyboard};
use super::keymap::KeyCombo;
use super::windows;

/// Ctrl, Alt and Super.
pub(super) fn shortcut_modifiers() -> u16 {
    (ModMask::CONTROL | ModMask::M1 | ModMask::M4).into()
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Waiting {
    pub symbol: Keysym,
    /// The modifiers that the key must arrive with, beyond those that its symbol needs.
    pub modifiers: u16,
}

pub(super) enum Batch {
    /// Holds the key codes that the batch borrowed.
    Sent(BorrowedKeys),
    /// The user holds a modifier that would turn the text into shortcuts.
    ModifierHeld,
    /// The focus has moved, or no key can stand for the next symbol.
    Impossible,
}

/// Routes queued and later keys to `conn` as events. With `SYNC`, later keys stay queued.
pub(super) fn hold_keyboard(conn: &XConnection, id: WindowId, mode: GrabMode) -> XResult<()> {
    conn.grab_keyboard(false, x_window(id)?, x11rb::CURRENT_TIME, GrabMode::ASYNC, mode)?;
    Ok(())
}

/// Sends as many from the front of `waiting` as it can. `borrowed` are the key codes that earlier batches still hold.
///
/// The caller must hold the server grab.
pub(super) fn send(
    conn: &XConnection,
    id: WindowId,
    waiting: &mut VecDeque<Waiting>,
    borrowed: &[Keycode],
) -> XResult<Batch> {
    if windows::focused(conn)?.is_none_or(|window| window.id != id) {
        return Ok(Batch::Impossible);
    }
    // Emptying the server's queue also brings the keyboard's state up to the present.
    hold_keyboard(conn, id, GrabMode::ASYNC)?;
    let (keymap, state) = take_keyboard(conn)?;
    let down = keys_down(conn)?;
    let (resting, held) = (locks(&state), u16::from(state.base_mods));
    if held & shortcut_modifiers() != 0 {
        return Ok(Batch::ModifierHeld);
    }

    // A key that the user holds can be neither released nor pressed again. A borrowed key code gives its symbol
    // whatever is held.
    let suits = |combo: &KeyCombo| {
        !down.contains(&combo.key)
            && held & !combo.held.iter().fold(0, |bits, &key| bits | keymap.mask_of(key)) == 0
    };
    let mut spare = BorrowedKeys::of(&keymap);
    let combo_for = |key: &Waiting| {
        let own = keymap.find(key.symbol, resting).filter(suits);
        let mut combo = own.or_else(|| spare.assign(key.symbol, borrowed, &keymap, resting))?;
        combo.held.retain(|&modifier| held & keymap.mask_of(modifier) == 0);
        combo.locks.modifiers |= key.modifiers;
        Some(combo)
    };
    let plan: Vec<_> = waiting.iter().map_while(combo_for).collect();
    if plan.is_empty() {
        return Ok(Batch::Impossible);
    }
    waiting.drain(..plan.len());
    spare.take(conn)?;

    conn.ungrab_keyboard(x11rb::CURRENT_TIME)?;
    let mut current = resting;
    for combo in &plan {
        if std::mem::replace(&mut current, combo.locks) != combo.locks {
            set_locks(conn, combo.locks)?;
        }
        press_and_release(conn, combo)?;
    }
    if current != resting {
        set_locks(conn, resting)?;
    }
    hold_keyboard(conn, id, GrabMode::SYNC)?;
    Ok(Batch::Sent(spare))
}
