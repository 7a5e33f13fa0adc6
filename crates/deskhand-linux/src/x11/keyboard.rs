//! Sends batches of keys through XTEST, on whatever layout is live, and leaves the keyboard as it was.

use std::time::{Duration, Instant};

use deskhand_backend::keys::Key;
use deskhand_backend::{Keystroke, Progress, Window, WindowKind};
use deskhand_base::{Error, ErrorType};
use deskhand_tree::WindowId;
use x11rb::connection::Connection;
use x11rb::protocol::xkb::{ConnectionExt as _, GetStateReply};
use x11rb::protocol::xproto::{
    ConnectionExt as _, GrabMode, GrabStatus, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, Keycode, ModMask,
};

use super::connection::{XConnection, XError, XResult, x_window};
use super::describe::Owner;
use super::keymap::{KeyCombo, Keymap, Locks, core_keyboard};
use super::{delivery, recovery, server_grab, spare_keys, suppression, windows};
use crate::keysyms::{symbol_of_key, symbol_of_stroke};

/// After a stop, how long the receiver still has to read keys whose codes were borrowed.
const STOP_GRACE: Duration = Duration::from_millis(40);

/// Borrowed key codes serve the `later` keys too, and stay borrowed until the last batch or a failure.
pub(super) fn send(
    conn: &XConnection,
    keys: &[Keystroke],
    later: &[Keystroke],
    focus: WindowId,
    progress: &Progress,
) -> XResult<()> {
    let _leases = suppression::from_keys(conn, focus, progress)?;
    let mut batch = Batch { conn, keys, later, focus, has_borrowed: false };
    let sent = batch.send(progress);
    if batch.has_borrowed && (later.is_empty() || sent.is_err()) {
        recovery::give_back_keys(conn)?;
        // The keys have arrived either way, and the next input waits for the window manager too.
        if sent.is_ok() && delivery::await_manager(conn, progress).is_err() {
            progress.log("the window manager has not caught up with the keyboard map");
        }
    }
    sent
}

struct Batch<'a> {
    conn: &'a XConnection,
    /// The keys still to send.
    keys: &'a [Keystroke],
    later: &'a [Keystroke],
    focus: WindowId,
    has_borrowed: bool,
}

enum Attempt {
    /// The number sent. Not all are sent if the next key needs a code that the receiver may still look up.
    Sent(usize),
    /// The map has changed, and nothing was sent.
    Borrowed,
    ModifierHeld,
}

impl Batch<'_> {
    fn send(&mut self, progress: &Progress) -> XResult<()> {
        let (conn, total) = (self.conn, self.keys.len());
        let (deadline, mut may_borrow) = (Instant::now() + progress.reply_timeout(), true);
        while !self.keys.is_empty() {
            progress.check()?;
            // No other client is served meanwhile, so none can take the focus between the check and the last key.
            match server_grab::during(conn, || self.attempt(may_borrow)) {
                Ok(Attempt::Sent(count)) => {
                    (self.keys, may_borrow) = (&self.keys[count..], true);
                    self.await_lookup(progress)?;
                }
                Ok(Attempt::Borrowed) => {
                    may_borrow = false;
                    delivery::await_manager(conn, progress)?;
                }
                Ok(Attempt::ModifierHeld) if Instant::now() < deadline => {
                    progress.log("waiting for a modifier key to be let go");
                    progress.pause(Progress::CHECK_INTERVAL)?;
                }
                Ok(Attempt::ModifierHeld) => return Err(modifier_is_held().into()),
                Err(XError::Other(mut error)) if self.keys.len() < total => {
                    error.message +=
                        &format!(" {} keys of the last batch had gone out.", total - self.keys.len());
                    return Err(error.into());
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// A program looks up a key code only when it handles the event, so borrowed codes must last until then.
    fn await_lookup(&self, progress: &Progress) -> XResult<()> {
        if !self.has_borrowed {
            return Ok(());
        }
        match delivery::await_taken(self.conn, self.focus, progress) {
            // If the keys were consumed the batch counts as sent. The caller sees the stop before its next batch.
            Err(XError::Other(error))
                if error.is(ErrorType::Stopped)
                    && delivery::is_taken_within(self.conn, self.focus, STOP_GRACE)? =>
            {
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn attempt(&mut self, may_borrow: bool) -> XResult<Attempt> {
        let (conn, list) = (self.conn, self.conn.atoms._DESKHAND_KEYS);
        confirm_focus(conn, self.focus)?;
        let (keymap, state) = take_keyboard(conn)?;
        if u16::from(state.base_mods) != 0 && !release_modifiers(conn, &keymap)? {
            return Ok(Attempt::ModifierHeld);
        }
        let (resting, borrowed) = (locks(&state), recovery::borrowed(conn, list, &keymap)?);
        self.has_borrowed |= !borrowed.is_empty();
        let plan: Vec<_> = self.keys.iter().map_while(|key| combo_for(key, &keymap, resting)).collect();
        if !plan.is_empty() {
            recovery::note_locks(conn, resting)?;
            send_combos(conn, self.keys, &plan, &state)?;
            recovery::forget(conn, conn.atoms._DESKHAND_LOCKS)?;
            return Ok(Attempt::Sent(plan.len()));
        }
        if !may_borrow {
            return Err(spare_keys::no_spare_key().into());
        }
        let assignment = spare_keys::assign(self.keys.iter().chain(self.later), &keymap, &borrowed, resting);
        let firsts = assignment.iter().filter_map(|(key, symbols)| Some((*key, *symbols.first()?)));
        self.has_borrowed = true;
        recovery::note_keys(conn, list, firsts)?;
        spare_keys::set(conn, &keymap, &assignment)?;
        Ok(Attempt::Borrowed)
    }
}

fn send_combos(
    conn: &XConnection,
    keys: &[Keystroke],
    plan: &[KeyCombo],
    state: &GetStateReply,
) -> XResult<()> {
    let mut resting = locks(state);
    let mut current = resting;
    if u16::from(state.latched_mods) != 0 {
        set_locks(conn, current)?;
    }
    for (key, combo) in keys.iter().zip(plan) {
        let is_lock_key =
            matches!(key, Keystroke::Chord(chord) if matches!(chord.key, Key::CapsLock | Key::NumLock));
        let needed = if is_lock_key { resting } else { combo.locks };
        if needed != current {
            set_locks(conn, needed)?;
            current = needed;
        }
        press_and_release(conn, combo)?;
        if is_lock_key {
            resting = locks(&conn.xkb_get_state(core_keyboard())?.reply()?);
            current = resting;
        }
    }
    // A key event carries its own modifier state, so the locks can be restored without waiting for the receiver.
    if current != resting {
        set_locks(conn, resting)?;
    }
    Ok(())
}

pub(super) fn combo_for(key: &Keystroke, keymap: &Keymap, now: Locks) -> Option<KeyCombo> {
    let modifiers = match key {
        Keystroke::Char(_) => &[][..],
        Keystroke::Chord(chord) => &chord.modifiers[..],
    };
    let mut held = Vec::new();
    for &modifier in modifiers {
        held.push(keymap.find(symbol_of_key(modifier), now)?.key);
    }
    let mut combo = keymap.find(symbol_of_stroke(key), now)?;
    combo.held.retain(|key| !held.contains(key));
    combo.held.splice(..0, held);
    Some(combo)
}

pub(super) fn confirm_focus(conn: &XConnection, focus: WindowId) -> XResult<()> {
    // Grabbing for an unmapped window always fails, and the status reveals whether another grab is active.
    let grab =
        conn.grab_keyboard(false, conn.own_window, x11rb::CURRENT_TIME, GrabMode::ASYNC, GrabMode::ASYNC)?;
    let pid = Owner::ask(conn, x_window(focus)?)?;
    let focused = windows::focused(conn)?;
    let pid = pid.pid()?;
    let is_ours =
        |window: &Window| window.id == focus || (window.kind == WindowKind::Popup && window.pid == pid);
    if !focused.as_ref().is_some_and(is_ours) {
        return Err(focus_lost(focused.as_ref()).into());
    }
    // A grab takes the keys whichever window has the focus. The server does not say whose it is, but menus and
    // screen lockers grab for a pop-up that is on top.
    if grab.reply()?.status == GrabStatus::ALREADY_GRABBED {
        let popup = windows::list(conn)?.into_iter().find(|window| window.kind == WindowKind::Popup);
        if let Some(popup) = popup.filter(|popup| !is_ours(popup)) {
            return Err(focus_lost(Some(&popup)).into());
        }
    }
    Ok(())
}

pub(super) fn modifier_is_held() -> Error {
    ErrorType::InputUnavailable
        .because("A modifier key is being held down.")
        .with_hint("Let go of it, or use --background.")
}

fn focus_lost(taker: Option<&Window>) -> Error {
    ErrorType::FocusLost.because(match taker {
        Some(window) => format!("The keyboard focus is in window {} of process {}.", window.id, window.pid),
        None => "No window has the keyboard focus.".to_owned(),
    })
}

/// Releases the modifiers that a program left down. Returns false if the user is physically holding one.
pub(super) fn release_modifiers(conn: &XConnection, keymap: &Keymap) -> XResult<bool> {
    let down = keys_down(conn)?;
    for key in keymap.modifier_keys().filter(|key| down.contains(key)) {
        conn.fake_input(KEY_RELEASE_EVENT, key)?;
    }
    Ok(u16::from(conn.xkb_get_state(core_keyboard())?.reply()?.base_mods) == 0)
}

pub(super) fn locks(state: &GetStateReply) -> Locks {
    Locks { group: state.locked_group.into(), modifiers: state.locked_mods.into() }
}

/// Also clears the modifiers that sticky keys have latched.
pub(super) fn set_locks(conn: &XConnection, locks: Locks) -> XResult<()> {
    let all = ModMask::from(u8::MAX);
    conn.xkb_latch_lock_state(
        core_keyboard(),
        all,
        locks.modifiers.into(),
        true,
        locks.group.into(),
        all,
        false,
        0,
    )?;
    Ok(())
}

/// The map and state that keys from XTEST will have.
pub(super) fn take_keyboard(conn: &XConnection) -> XResult<(Keymap, GetStateReply)> {
    // Each keyboard has its own map, and the core keyboard copies that of the last one used. Releasing a key that is
    // not down switches to the XTEST keyboard, and no program sees the event.
    conn.fake_input(KEY_RELEASE_EVENT, conn.setup().min_keycode)?;
    let state = conn.xkb_get_state(core_keyboard())?;
    Ok((Keymap::read(conn)?, state.reply()?))
}

pub(super) fn keys_down(conn: &XConnection) -> XResult<Vec<Keycode>> {
    let bits = conn.query_keymap()?.reply()?.keys;
    Ok((0..=Keycode::MAX).filter(|key| bits[usize::from(key / 8)] & 1 << (key % 8) != 0).collect())
}

/// Presses the keys in order, and releases them in reverse.
pub(super) fn press_and_release(conn: &XConnection, combo: &KeyCombo) -> XResult<()> {
    let keys = || combo.held.iter().chain([&combo.key]);
    keys().try_for_each(|&key| conn.fake_input(KEY_PRESS_EVENT, key))?;
    keys().rev().try_for_each(|&key| conn.fake_input(KEY_RELEASE_EVENT, key))
}
