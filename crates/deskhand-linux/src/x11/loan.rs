//! Spare key codes that stand, for a while, for symbols that the layout lacks.

use std::time::Duration;

use deskhand_model::backend::WindowId;
use deskhand_model::{ErrorType, Progress};
use x11rb::protocol::xproto::{ConnectionExt as _, Keycode};
use x11rb::wrapper::ConnectionExt as _;
use xkeysym::Keysym;

use super::delivery;
use super::keymap::{Fingering, Keymap, Locks};
use super::link::{Exchange, Fault, Link};

/// After a stop, how long the receiver still has to read keys whose codes were borrowed.
const PARTING_WAIT: Duration = Duration::from_millis(40);

/// What one batch of keys borrows.
#[derive(Default)]
pub(super) struct Loan {
    spare: Vec<Keycode>,
    /// First one for each spare key, and then a second one for each, with Shift.
    symbols: Vec<Keysym>,
}

impl Loan {
    pub fn of(keymap: &Keymap) -> Self {
        Self { spare: keymap.spare_keys(), symbols: Vec::new() }
    }

    pub fn borrowed(&self) -> &[Keycode] {
        &self.spare[..self.symbols.len().min(self.spare.len())]
    }

    /// Like `lend`, but only a code that gives its symbol whether or not Shift is held. One of `earlier`, which
    /// other batches have borrowed and not given back, is used again if it has the symbol.
    pub fn lend_whole(
        &mut self,
        symbol: Keysym,
        earlier: &[Keycode],
        keymap: &Keymap,
        now: Locks,
    ) -> Option<Fingering> {
        if let Some(&key) = earlier.iter().find(|&&key| keymap.symbol_in(key, 0) == Some(symbol)) {
            return Some(Fingering { key, held: Vec::new(), locks: now.without_caps_lock() });
        }
        let has_room = self.symbols.contains(&symbol) || self.symbols.len() < self.spare.len();
        has_room.then(|| self.lend(symbol, keymap, now))?
    }

    pub fn lend(&mut self, symbol: Keysym, keymap: &Keymap, now: Locks) -> Option<Fingering> {
        let index = self.symbols.iter().position(|&lent| lent == symbol).unwrap_or(self.symbols.len());
        let held = match index.checked_div(self.spare.len())? {
            0 => Vec::new(),
            // Shift would change what a key such as F20 means.
            1 if symbol.key_char().is_some() => vec![keymap.modifier(Keysym::Shift_L)?.0],
            _ => return None,
        };
        if index == self.symbols.len() {
            self.symbols.push(symbol);
        }
        Some(Fingering { key: self.spare[index % self.spare.len()], held, locks: now.without_caps_lock() })
    }

    pub fn take(&self, link: &Link) -> Exchange<()> {
        for (index, (&key, plain)) in self.spare.iter().zip(&self.symbols).enumerate() {
            // Given one symbol alone, the server would make a letter's two cases of it.
            let shifted = self.symbols.get(self.spare.len() + index).unwrap_or(plain);
            link.change_keyboard_mapping(1, key, 2, &[plain.raw(), shifted.raw()])?;
        }
        Ok(())
    }

    /// A program looks a key code up only when it gets to the event, so the codes must last until then.
    pub fn repay(self, link: &Link, receiver: WindowId, progress: &Progress) -> Exchange<()> {
        if self.symbols.is_empty() {
            return Ok(());
        }
        let mut outcome = delivery::await_taken(link, receiver, progress);
        // Once they are taken the batch counts as sent, and the caller meets the stop before its next one.
        if matches!(&outcome, Err(Fault::Other(error)) if error.is(ErrorType::Stopped))
            && delivery::is_taken_within(link, receiver, PARTING_WAIT)?
        {
            outcome = Ok(());
        }
        give_back(link, self.borrowed()).and(outcome)
    }
}

pub(super) fn give_back(link: &Link, keys: &[Keycode]) -> Exchange<()> {
    for &key in keys {
        link.change_keyboard_mapping(1, key, 1, &[x11rb::NO_SYMBOL])?;
    }
    Ok(link.sync()?)
}
