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
use x11rb::protocol::xtest::ConnectionExt as _;

use super::describe::Owner;
use super::keymap::{Fingering, Keymap, Locks, core_keyboard, symbol_of_key, symbol_of_stroke};
use super::link::{Exchange, Fault, Link, x_window};
use super::{aside, delivery, recovery, server_grab, spare_keys, windows};

/// After a stop, how long the receiver still has to read keys whose codes were borrowed.
const PARTING_WAIT: Duration = Duration::from_millis(40);

/// Key codes that it borrows serve the `later` keys too, and stay borrowed until the last batch or a failure.
pub(super) fn send(
    link: &Link,
    keys: &[Keystroke],
    later: &[Keystroke],
    focus: WindowId,
    progress: &Progress,
) -> Exchange<()> {
    let _aside = aside::from_keys(link, focus, progress)?;
    let mut batch = Batch { link, keys, later, focus, has_borrowed: false };
    let sent = batch.send(progress);
    if batch.has_borrowed && (later.is_empty() || sent.is_err()) {
        recovery::give_back_keys(link)?;
        // The keys have arrived either way, and the next input waits for the window manager too.
        if sent.is_ok() && delivery::await_manager(link, progress).is_err() {
            progress.log("the window manager has not caught up with the keyboard map");
        }
    }
    sent
}

struct Batch<'a> {
    link: &'a Link,
    /// Those that are yet to be sent.
    keys: &'a [Keystroke],
    later: &'a [Keystroke],
    focus: WindowId,
    has_borrowed: bool,
}

enum Attempt {
    /// Fewer than all if the next needs a key code that the receiver may still have to look up.
    Sent(usize),
    /// The map has changed, and nothing was sent.
    Borrowed,
    ModifierHeld,
}

impl Batch<'_> {
    fn send(&mut self, progress: &Progress) -> Exchange<()> {
        let (link, total) = (self.link, self.keys.len());
        let (deadline, mut may_borrow) = (Instant::now() + progress.patience(), true);
        while !self.keys.is_empty() {
            progress.check()?;
            // No other client is served meanwhile, so none can take the focus between the check and the last key.
            match server_grab::during(link, || self.attempt(may_borrow)) {
                Ok(Attempt::Sent(count)) => {
                    (self.keys, may_borrow) = (&self.keys[count..], true);
                    self.await_lookup(progress)?;
                }
                Ok(Attempt::Borrowed) => {
                    may_borrow = false;
                    delivery::await_manager(link, progress)?;
                }
                Ok(Attempt::ModifierHeld) if Instant::now() < deadline => {
                    progress.log("waiting for a modifier key to be let go");
                    progress.pause(Progress::CHECK_INTERVAL)?;
                }
                Ok(Attempt::ModifierHeld) => {
                    let error = ErrorType::InputUnavailable.because("A modifier key is being held down.");
                    return Err(error.with_hint("Let go of it, or use --background.").into());
                }
                Err(Fault::Other(mut error)) if self.keys.len() < total => {
                    error.message +=
                        &format!(" {} keys of the last batch had gone out.", total - self.keys.len());
                    return Err(error.into());
                }
                Err(fault) => return Err(fault),
            }
        }
        Ok(())
    }

    /// A program looks a key code up only when it gets to the event, so borrowed codes must last until then.
    fn await_lookup(&self, progress: &Progress) -> Exchange<()> {
        if !self.has_borrowed {
            return Ok(());
        }
        match delivery::await_taken(self.link, self.focus, progress) {
            // Once they are taken the batch counts as sent, and the caller meets the stop before its next one.
            Err(Fault::Other(error))
                if error.is(ErrorType::Stopped)
                    && delivery::is_taken_within(self.link, self.focus, PARTING_WAIT)? =>
            {
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn attempt(&mut self, may_borrow: bool) -> Exchange<Attempt> {
        let (link, list) = (self.link, self.link.atoms._DESKHAND_KEYS);
        confirm_focus(link, self.focus)?;
        let (keymap, state) = take_keyboard(link)?;
        if u16::from(state.base_mods) != 0 && !release_modifiers(link, &keymap)? {
            return Ok(Attempt::ModifierHeld);
        }
        let (resting, borrowed) = (locks(&state), recovery::borrowed(link, list, &keymap)?);
        self.has_borrowed |= !borrowed.is_empty();
        let plan: Vec<_> = self.keys.iter().map_while(|key| finger(key, &keymap, resting)).collect();
        if !plan.is_empty() {
            recovery::note_locks(link, resting)?;
            strike_all(link, self.keys, &plan, &state)?;
            recovery::forget(link, link.atoms._DESKHAND_LOCKS)?;
            return Ok(Attempt::Sent(plan.len()));
        }
        if !may_borrow {
            return Err(spare_keys::no_spare_key().into());
        }
        let assignment = spare_keys::assign(self.keys.iter().chain(self.later), &keymap, &borrowed, resting);
        let firsts = assignment.iter().filter_map(|(key, symbols)| Some((*key, *symbols.first()?)));
        self.has_borrowed = true;
        recovery::note_keys(link, list, firsts)?;
        spare_keys::set(link, &keymap, &assignment)?;
        Ok(Attempt::Borrowed)
    }
}

fn strike_all(link: &Link, keys: &[Keystroke], plan: &[Fingering], state: &GetStateReply) -> Exchange<()> {
    let mut resting = locks(state);
    let mut current = resting;
    if u16::from(state.latched_mods) != 0 {
        set_locks(link, current)?;
    }
    for (key, fingering) in keys.iter().zip(plan) {
        let is_lock_key =
            matches!(key, Keystroke::Chord(chord) if matches!(chord.key, Key::CapsLock | Key::NumLock));
        let needed = if is_lock_key { resting } else { fingering.locks };
        if needed != current {
            set_locks(link, needed)?;
            current = needed;
        }
        strike(link, fingering)?;
        if is_lock_key {
            resting = locks(&link.xkb_get_state(core_keyboard())?.reply()?);
            current = resting;
        }
    }
    // A key event carries the state that it was made in, so this need not wait for the receiver.
    if current != resting {
        set_locks(link, resting)?;
    }
    Ok(())
}

fn finger(key: &Keystroke, keymap: &Keymap, now: Locks) -> Option<Fingering> {
    let modifiers = match key {
        Keystroke::Char(_) => &[][..],
        Keystroke::Chord(chord) => &chord.modifiers[..],
    };
    let mut held = Vec::new();
    for &modifier in modifiers {
        held.push(keymap.find(symbol_of_key(modifier), now)?.key);
    }
    let mut fingering = keymap.find(symbol_of_stroke(key), now)?;
    fingering.held.retain(|key| !held.contains(key));
    fingering.held.splice(..0, held);
    Some(fingering)
}

fn confirm_focus(link: &Link, focus: WindowId) -> Exchange<()> {
    // A grab of a window that is not shown always fails, and how it fails tells whether another is in force.
    let grab =
        link.grab_keyboard(false, link.own_window, x11rb::CURRENT_TIME, GrabMode::ASYNC, GrabMode::ASYNC)?;
    let pid = Owner::ask(link, x_window(focus)?)?;
    let focused = windows::focused(link)?;
    let pid = pid.pid()?;
    let is_ours =
        |window: &Window| window.id == focus || (window.kind == WindowKind::Popup && window.pid == pid);
    if !focused.as_ref().is_some_and(is_ours) {
        return Err(focus_lost(focused.as_ref()).into());
    }
    // A grab takes the keys whichever window has the focus. The server does not say whose it is, but menus and
    // screen lockers grab for a pop-up that is on top.
    if grab.reply()?.status == GrabStatus::ALREADY_GRABBED {
        let popup = windows::list(link)?.into_iter().find(|window| window.kind == WindowKind::Popup);
        if let Some(popup) = popup.filter(|popup| !is_ours(popup)) {
            return Err(focus_lost(Some(&popup)).into());
        }
    }
    Ok(())
}

fn focus_lost(taker: Option<&Window>) -> Error {
    ErrorType::FocusLost.because(match taker {
        Some(window) => format!("The keyboard focus is in window {} of process {}.", window.id, window.pid),
        None => "No window has the keyboard focus.".to_owned(),
    })
}

/// Frees those that a program left down. Those under a person's fingers stay down, and then this is false.
fn release_modifiers(link: &Link, keymap: &Keymap) -> Exchange<bool> {
    let down = keys_down(link)?;
    for key in keymap.modifier_keys().filter(|key| down.contains(key)) {
        send_key(link, KEY_RELEASE_EVENT, key)?;
    }
    Ok(u16::from(link.xkb_get_state(core_keyboard())?.reply()?.base_mods) == 0)
}

pub(super) fn locks(state: &GetStateReply) -> Locks {
    Locks { group: state.locked_group.into(), modifiers: state.locked_mods.into() }
}

/// It also drops modifiers that sticky keys have latched.
pub(super) fn set_locks(link: &Link, locks: Locks) -> Exchange<()> {
    let all = ModMask::from(u8::MAX);
    link.xkb_latch_lock_state(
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
pub(super) fn take_keyboard(link: &Link) -> Exchange<(Keymap, GetStateReply)> {
    // Each keyboard has its own map, and the core keyboard takes on that of the last one used. Releasing a key
    // that is not down reaches no program, and makes that the XTEST keyboard.
    send_key(link, KEY_RELEASE_EVENT, link.setup().min_keycode)?;
    let state = link.xkb_get_state(core_keyboard())?;
    Ok((Keymap::read(link)?, state.reply()?))
}

pub(super) fn keys_down(link: &Link) -> Exchange<Vec<Keycode>> {
    let bits = link.query_keymap()?.reply()?.keys;
    Ok((0..=Keycode::MAX).filter(|key| bits[usize::from(key / 8)] & 1 << (key % 8) != 0).collect())
}

/// Presses its keys, and lets them go in reverse.
pub(super) fn strike(link: &Link, fingering: &Fingering) -> Exchange<()> {
    let keys = || fingering.held.iter().chain([&fingering.key]);
    keys().try_for_each(|&key| send_key(link, KEY_PRESS_EVENT, key))?;
    keys().rev().try_for_each(|&key| send_key(link, KEY_RELEASE_EVENT, key))
}

pub(super) fn send_key(link: &Link, event: u8, key: Keycode) -> Exchange<()> {
    link.xtest_fake_input(event, key, 0, x11rb::NONE, 0, 0, 0)?;
    Ok(())
}
