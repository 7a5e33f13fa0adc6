//! Spare key codes that the key filter borrows. They are set on every keyboard, because the user's next key switches
//! the active one.

use x11rb::protocol::xproto::{ConnectionExt as _, Keycode};
use xkeysym::Keysym;

use super::connection::{XConnection, XResult};
use super::keymap::{KeyCombo, Keymap, Locks};
use super::{recovery, server_grab};

/// The key codes that one batch borrows.
pub(super) struct BorrowedKeys {
    spare: Vec<Keycode>,
    /// One for each of the first spare keys.
    symbols: Vec<Keysym>,
}

impl BorrowedKeys {
    pub fn of(keymap: &Keymap) -> Self {
        Self { spare: keymap.spare_keys(), symbols: Vec::new() }
    }

    pub fn borrowed(&self) -> &[Keycode] {
        &self.spare[..self.symbols.len()]
    }

    /// A code that gives the symbol with or without Shift. Reuses a matching code from `earlier`, which previous
    /// batches still hold.
    pub fn assign(
        &mut self,
        symbol: Keysym,
        earlier: &[Keycode],
        keymap: &Keymap,
        now: Locks,
    ) -> Option<KeyCombo> {
        let plain = |key| KeyCombo { key, held: Vec::new(), locks: now.without_caps_lock() };
        if let Some(&key) = earlier.iter().find(|&&key| keymap.symbol_in(key, 0) == Some(symbol)) {
            return Some(plain(key));
        }
        let index =
            self.symbols.iter().position(|&assigned| assigned == symbol).unwrap_or(self.symbols.len());
        let key = *self.spare.get(index)?;
        if index == self.symbols.len() {
            self.symbols.push(symbol);
        }
        Some(plain(key))
    }

    pub fn take(&self, conn: &XConnection) -> XResult<()> {
        for (&key, &symbol) in self.spare.iter().zip(&self.symbols) {
            recovery::note_keys(conn, conn.atoms._DESKHAND_FILTER_KEYS, std::iter::once((key, symbol)))?;
            // Given a single letter, the server would map its lower and upper case.
            conn.change_keyboard_mapping(1, key, 2, &[symbol.raw(); 2])?;
        }
        Ok(())
    }
}

pub(super) fn give_back(conn: &XConnection, keys: &[Keycode]) -> XResult<()> {
    server_grab::during(conn, || {
        clear(conn, keys)?;
        recovery::forget_keys(conn, conn.atoms._DESKHAND_FILTER_KEYS, keys)
    })
}

pub(super) fn clear(conn: &XConnection, keys: &[Keycode]) -> XResult<()> {
    for &key in keys {
        conn.change_keyboard_mapping(1, key, 1, &[x11rb::NO_SYMBOL])?;
    }
    Ok(())
}
