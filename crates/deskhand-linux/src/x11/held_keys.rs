//! Keys that stay down during a gesture. The server repeats them as it does a person's.

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Keystroke, Progress};
use deskhand_base::ErrorType;
use deskhand_tree::WindowId;
use x11rb::protocol::xproto::{KEY_PRESS_EVENT, KEY_RELEASE_EVENT, Keycode};
use x11rb::wrapper::ConnectionExt as _;

use super::connection::{XConnection, XResult};
use super::keyboard::{
    combo_for, confirm_focus, locks, modifier_is_held, release_modifiers, set_locks, take_keyboard,
};
use super::keymap::Locks;
use super::{recovery, server_grab, suppression};

pub(super) struct HeldKeys {
    keys: Vec<Keycode>,
    /// The locks to go back to, if the keys needed others.
    resting: Option<Locks>,
}

pub(super) fn press(
    conn: &XConnection,
    keys: &[Key],
    focus: WindowId,
    progress: &Progress,
) -> XResult<HeldKeys> {
    let Some((&last, modifiers)) = keys.split_last() else {
        return Ok(HeldKeys { keys: Vec::new(), resting: None });
    };
    let chord = Chord::new(modifiers, last);
    let _leases = suppression::from_keys(conn, focus, progress)?;
    server_grab::during(conn, || {
        confirm_focus(conn, focus)?;
        let (keymap, state) = take_keyboard(conn)?;
        if u16::from(state.base_mods) != 0 && !release_modifiers(conn, &keymap)? {
            return Err(modifier_is_held().into());
        }
        let resting = locks(&state);
        let combo = combo_for(&Keystroke::Chord(chord.clone()), &keymap, resting).ok_or_else(|| {
            let message = format!("The keyboard's layout has no key to hold for {chord}.");
            ErrorType::InvalidParameter.because(message).with_hint("Use `--repeat` instead.")
        })?;
        recovery::note_locks(conn, resting)?;
        if combo.locks != resting {
            set_locks(conn, combo.locks)?;
        }
        let keys = [combo.held, vec![combo.key]].concat();
        keys.iter().try_for_each(|&key| conn.fake_input(KEY_PRESS_EVENT, key))?;
        Ok(HeldKeys { keys, resting: (combo.locks != resting).then_some(resting) })
    })
}

pub(super) fn release(conn: &XConnection, held: &HeldKeys) -> XResult<()> {
    held.keys.iter().rev().try_for_each(|&key| conn.fake_input(KEY_RELEASE_EVENT, key))?;
    held.resting.map_or(Ok(()), |resting| set_locks(conn, resting))?;
    recovery::forget(conn, conn.atoms._DESKHAND_LOCKS)?;
    Ok(conn.sync()?)
}
