//! Spare key codes that the key filter borrows, on every keyboard: a person's next key changes which one is live.

use x11rb::protocol::xproto::{ConnectionExt as _, Keycode};
use xkeysym::Keysym;

use super::keymap::{Fingering, Keymap, Locks};
use super::link::{Exchange, Link};
use super::{recovery, server_grab};

/// What one batch of keys borrows.
pub(super) struct TreeGuard {
    spare: Vec<Keycode>,
    /// One for each of the first spare keys.
    symbols: Vec<Keysym>,
}

impl TreeGuard {
    pub fn of(keymap: &Keymap) -> Self {
        Self { spare: keymap.spare_keys(), symbols: Vec::new() }
    }

    pub fn borrowed(&self) -> &[Keycode] {
        &self.spare[..self.symbols.len()]
    }

    /// A code that gives the symbol whether or not Shift is held. One of `earlier`, which other batches have
    /// borrowed and not given back, is used again if it has the symbol.
    pub fn lend(
        &mut self,
        symbol: Keysym,
        earlier: &[Keycode],
        keymap: &Keymap,
        now: Locks,
    ) -> Option<Fingering> {
        let plain = |key| Fingering { key, held: Vec::new(), locks: now.without_caps_lock() };
        if let Some(&key) = earlier.iter().find(|&&key| keymap.symbol_in(key, 0) == Some(symbol)) {
            return Some(plain(key));
        }
        let index = self.symbols.iter().position(|&lent| lent == symbol).unwrap_or(self.symbols.len());
        let key = *self.spare.get(index)?;
        if index == self.symbols.len() {
            self.symbols.push(symbol);
        }
        Some(plain(key))
    }

    pub fn take(&self, link: &Link) -> Exchange<()> {
        for (&key, &symbol) in self.spare.iter().zip(&self.symbols) {
            recovery::note_keys(link, link.atoms._DESKHAND_FILTER_KEYS, std::iter::once((key, symbol)))?;
            // Given one symbol alone, the server would make a letter's two cases of it.
            link.change_keyboard_mapping(1, key, 2, &[symbol.raw(); 2])?;
        }
        Ok(())
    }
}

pub(super) fn give_back(link: &Link, keys: &[Keycode]) -> Exchange<()> {
    server_grab::during(link, || {
        clear(link, keys)?;
        recovery::forget_keys(link, link.atoms._DESKHAND_FILTER_KEYS, keys)
    })
}

pub(super) fn clear(link: &Link, keys: &[Keycode]) -> Exchange<()> {
    for &key in keys {
        link.change_keyboard_mapping(1, key, 1, &[x11rb::NO_SYMBOL])?;
    }
    Ok(())
}
