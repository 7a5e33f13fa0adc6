//! The layout of a virtual keyboard that has its own. It is the US one, until a character needs a key that has another symbol.

use std::fmt::Write;

use deskhand_backend::keys::Key;
use xkeysym::Keysym;

use crate::keysyms::symbol_of_key;

/// Each row of printing keys: its first code, its name in XKB, and its characters without and with Shift.
const ROWS: [(u32, &str, &str, &str); 4] = [
    (2, "AE", "1234567890-=", "!@#$%^&*()_+"),
    (16, "AD", "qwertyuiop[]", "QWERTYUIOP{}"),
    (30, "AC", "asdfghjkl;'", "ASDFGHJKL:\""),
    (44, "AB", "zxcvbnm,./", "ZXCVBNM<>?"),
];
const OTHERS: [(u32, char, char); 3] = [(41, '`', '~'), (43, '\\', '|'), (57, ' ', ' ')];
const KEYPAD_DIGITS: [u32; 10] = [82, 79, 80, 81, 75, 76, 77, 71, 72, 73];
#[rustfmt::skip]
const NAMED: [(Key, u32); 38] = [
    (Key::Escape, 1), (Key::Backspace, 14), (Key::Tab, 15), (Key::Enter, 28), (Key::Ctrl, 29), (Key::Shift, 42),
    (Key::NumpadMultiply, 55), (Key::Alt, 56), (Key::Space, 57), (Key::CapsLock, 58), (Key::NumLock, 69),
    (Key::ScrollLock, 70), (Key::NumpadSubtract, 74), (Key::NumpadAdd, 78), (Key::NumpadDecimal, 83),
    (Key::NumpadDivide, 98), (Key::PrintScreen, 99), (Key::Home, 102), (Key::Up, 103), (Key::PageUp, 104),
    (Key::Left, 105), (Key::Right, 106), (Key::End, 107), (Key::Down, 108), (Key::PageDown, 109), (Key::Insert, 110),
    (Key::Delete, 111), (Key::VolumeMute, 113), (Key::VolumeDown, 114), (Key::VolumeUp, 115), (Key::Pause, 119),
    (Key::Win, 125), (Key::RightWin, 126), (Key::ContextMenu, 127), (Key::NextTrack, 163), (Key::PlayPause, 164),
    (Key::PreviousTrack, 165), (Key::MediaStop, 166),
];
pub const SHIFT: u32 = 42;
pub const NUM_LOCK: u32 = 69;

/// How a key is pressed, in the codes of Linux.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stroke {
    pub code: u32,
    /// The modifiers that choose its symbol.
    pub held: Vec<u32>,
    /// Num Lock is off, and must be on for this key.
    pub needs_num_lock: bool,
}

impl Stroke {
    fn of(code: u32, is_shifted: bool) -> Self {
        Self { code, held: Vec::from_iter(is_shifted.then_some(SHIFT)), needs_num_lock: false }
    }
}

/// The symbols that replace those of the printing keys, in their order. Chromium drops keys that no keyboard has.
#[derive(Clone, Default, PartialEq)]
pub struct Keymap(Vec<Keysym>);

impl Keymap {
    /// One that has the first of the keys, and as many of the next as fit.
    pub fn for_keys(keys: impl Iterator<Item = Key>) -> Self {
        let (mut keys, mut symbols) = (keys.peekable(), Vec::new());
        if keys.peek().is_some_and(|key| Self::default().find(*key).is_none()) {
            for symbol in keys.filter(|key| fixed(*key).is_none()).map(symbol_of_key) {
                if !symbols.contains(&symbol) {
                    symbols.push(symbol);
                }
                if symbols.len() == printing_keys().count() {
                    break;
                }
            }
        }
        Self(symbols)
    }

    pub fn is_usual(&self) -> bool {
        self.0.is_empty()
    }

    pub fn find(&self, key: Key) -> Option<Stroke> {
        let replaced = || {
            let index = self.0.iter().position(|symbol| *symbol == symbol_of_key(key))?;
            Some(Stroke::of(printing_keys().nth(index)?.0, false))
        };
        let usual = || {
            let (code, _, plain, _) = printing_keys()
                .skip(self.0.len())
                .find(|(_, _, plain, shifted)| [*plain, *shifted].map(Key::Char).contains(&key))?;
            Some(Stroke::of(code, key != Key::Char(plain)))
        };
        fixed(key).or_else(replaced).or_else(usual)
    }

    pub fn to_xkb(&self) -> String {
        let mut text = String::from(
            "xkb_keymap { xkb_keycodes { include \"evdev\" }; xkb_types { include \"complete\" }; \
             xkb_compat { include \"complete\" }; xkb_symbols { include \"pc+us+inet(evdev)\"\n",
        );
        for ((_, name, ..), symbol) in printing_keys().zip(&self.0) {
            let _ =
                writeln!(text, "replace key <{name}> {{ type = \"ONE_LEVEL\", [ {:#x} ] }};", symbol.raw());
        }
        text + "}; };\0"
    }
}

/// The modifier that the key with this code sets.
pub const fn mask_of(code: u32) -> u32 {
    match code {
        SHIFT => 1,
        29 => 1 << 2,
        56 => 1 << 3,
        125 | 126 => 1 << 6,
        _ => 0,
    }
}

/// The keys that every keymap has.
fn fixed(key: Key) -> Option<Stroke> {
    let plain = |code| Some(Stroke::of(code, false));
    match key {
        Key::Function(number @ 1..=10) => plain(58 + u32::from(number)),
        Key::Function(number @ 11..=12) => plain(76 + u32::from(number)),
        Key::Numpad(digit) => {
            Some(Stroke { needs_num_lock: true, ..plain(*KEYPAD_DIGITS.get(usize::from(digit))?)? })
        }
        Key::Char(c) => {
            let (code, unshifted, _) =
                OTHERS.into_iter().find(|(_, plain, shifted)| c == *plain || c == *shifted)?;
            Some(Stroke::of(code, c != unshifted))
        }
        _ => {
            let (_, code) = NAMED.into_iter().find(|(named, _)| *named == key)?;
            Some(Stroke { needs_num_lock: key == Key::NumpadDecimal, ..plain(code)? })
        }
    }
}

fn printing_keys() -> impl Iterator<Item = (u32, String, char, char)> {
    ROWS.into_iter().flat_map(|(first, row, plain, shifted)| {
        let keys = (0..).zip(plain.chars().zip(shifted.chars()));
        keys.map(move |(index, (plain, shifted))| {
            (first + index, format!("{row}{:02}", index + 1), plain, shifted)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_keymap_has_its_first_key_and_hides_what_it_replaced() {
        assert!((' '..='~').all(|c| Keymap::default().find(Key::Char(c)).is_some()));
        let keymap = Keymap::for_keys("Жa ж".chars().map(Key::Char));
        let codes = "Жaж 1q".chars().map(|c| keymap.find(Key::Char(c)).map(|press| press.code));
        assert_eq!(Vec::from_iter(codes), [Some(2), Some(3), Some(4), Some(57), None, Some(16)]);
        assert!(Keymap::for_keys("1Ж".chars().map(Key::Char)).is_usual());
    }
}
