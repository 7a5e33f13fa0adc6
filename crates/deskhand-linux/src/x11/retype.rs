//! Types the key filter's replacements, and the keys that a person pressed meanwhile, in their order.
//!
//! It uses XTEST, because GTK 4 and xterm ignore key events that are sent to their windows. The caller holds the
//! keyboard throughout, and it is let go only for as long as a batch takes.

use std::collections::VecDeque;

use deskhand_tree::WindowId;
use x11rb::protocol::xproto::{ConnectionExt as _, GrabMode, Keycode, ModMask};
use xkeysym::Keysym;

use super::keyboard::{keys_down, locks, set_locks, strike, take_keyboard};
use super::keymap::Fingering;
use super::link::{Exchange, Link, x_window};
use super::loan::TreeGuard;
use super::{server_grab, windows};

/// Ctrl, Alt and Super.
pub(super) fn shortcut_modifiers() -> u16 {
    (ModMask::CONTROL | ModMask::M1 | ModMask::M4).into()
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Waiting {
    pub symbol: Keysym,
    /// Those that it must arrive with, beyond what its symbol needs.
    pub modifiers: u16,
}

pub(super) enum Batch {
    /// With the key codes that it borrowed.
    Sent(TreeGuard),
    /// The person holds a key that would make shortcuts of the text.
    ModifierHeld,
    /// The focus has moved, or no key can stand for the next symbol.
    Impossible,
}

/// Makes the keys that were held back, and all later ones, come to `link` as events. With `SYNC` later ones wait.
pub(super) fn hold_keyboard(link: &Link, id: WindowId, mode: GrabMode) -> Exchange<()> {
    link.grab_keyboard(false, x_window(id)?, x11rb::CURRENT_TIME, GrabMode::ASYNC, mode)?;
    Ok(())
}

/// Sends as many from the front of `waiting` as it can. `borrowed` are the key codes that earlier batches still hold.
pub(super) fn send(
    link: &Link,
    id: WindowId,
    waiting: &mut VecDeque<Waiting>,
    borrowed: &[Keycode],
) -> Exchange<Batch> {
    server_grab::during(link, || send_while_alone(link, id, waiting, borrowed))
}

fn send_while_alone(
    link: &Link,
    id: WindowId,
    waiting: &mut VecDeque<Waiting>,
    borrowed: &[Keycode],
) -> Exchange<Batch> {
    if windows::focused(link)?.is_none_or(|window| window.id != id) {
        return Ok(Batch::Impossible);
    }
    // Emptying the server's queue also brings the keyboard's state up to the present.
    hold_keyboard(link, id, GrabMode::ASYNC)?;
    let (keymap, state) = take_keyboard(link)?;
    let down = keys_down(link)?;
    let (resting, held) = (locks(&state), u16::from(state.base_mods));
    if held & shortcut_modifiers() != 0 {
        return Ok(Batch::ModifierHeld);
    }

    // What is under the person's fingers can be neither lifted nor pressed again. A borrowed key code gives its
    // symbol whatever is held.
    let suits = |way: &Fingering| {
        !down.contains(&way.key)
            && held & !way.held.iter().fold(0, |bits, &key| bits | keymap.mask_of(key)) == 0
    };
    let mut loan = TreeGuard::of(&keymap);
    let finger = |key: &Waiting| {
        let own = keymap.find(key.symbol, resting).filter(suits);
        let mut way = own.or_else(|| loan.lend(key.symbol, borrowed, &keymap, resting))?;
        way.held.retain(|&modifier| held & keymap.mask_of(modifier) == 0);
        way.locks.modifiers |= key.modifiers;
        Some(way)
    };
    let plan: Vec<_> = waiting.iter().map_while(finger).collect();
    if plan.is_empty() {
        return Ok(Batch::Impossible);
    }
    waiting.drain(..plan.len());
    loan.take(link)?;

    link.ungrab_keyboard(x11rb::CURRENT_TIME)?;
    let mut current = resting;
    for way in &plan {
        if std::mem::replace(&mut current, way.locks) != way.locks {
            set_locks(link, way.locks)?;
        }
        strike(link, way)?;
    }
    if current != resting {
        set_locks(link, resting)?;
    }
    hold_keyboard(link, id, GrabMode::SYNC)?;
    Ok(Batch::Sent(loan))
}
