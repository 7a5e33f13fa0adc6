//! The web's names for keys. Characters use the US layout, whatever the desktop's layout is.

use deskhand_backend::keys::{Chord, Key};
use deskhand_base::{ErrorType, Result};

/// A key, its `KeyboardEvent.key` and `code`, its Windows key code, and its character in WebDriver.
#[rustfmt::skip]
const NAMED: &[(Key, &str, &str, u32, char)] = &[
    (Key::Ctrl, "Control", "ControlLeft", 17, '\u{e009}'),
    (Key::Alt, "Alt", "AltLeft", 18, '\u{e00a}'),
    (Key::Shift, "Shift", "ShiftLeft", 16, '\u{e008}'),
    (Key::Win, "Meta", "MetaLeft", 91, '\u{e03d}'),
    (Key::RightWin, "Meta", "MetaRight", 92, '\u{e053}'),
    (Key::Enter, "Enter", "Enter", 13, '\u{e006}'),
    (Key::Tab, "Tab", "Tab", 9, '\u{e004}'),
    (Key::Escape, "Escape", "Escape", 27, '\u{e00c}'),
    (Key::Space, " ", "Space", 32, ' '),
    (Key::Backspace, "Backspace", "Backspace", 8, '\u{e003}'),
    (Key::Delete, "Delete", "Delete", 46, '\u{e017}'),
    (Key::Insert, "Insert", "Insert", 45, '\u{e016}'),
    (Key::Home, "Home", "Home", 36, '\u{e011}'),
    (Key::End, "End", "End", 35, '\u{e010}'),
    (Key::PageUp, "PageUp", "PageUp", 33, '\u{e00e}'),
    (Key::PageDown, "PageDown", "PageDown", 34, '\u{e00f}'),
    (Key::Left, "ArrowLeft", "ArrowLeft", 37, '\u{e012}'),
    (Key::Up, "ArrowUp", "ArrowUp", 38, '\u{e013}'),
    (Key::Right, "ArrowRight", "ArrowRight", 39, '\u{e014}'),
    (Key::Down, "ArrowDown", "ArrowDown", 40, '\u{e015}'),
    (Key::Pause, "Pause", "Pause", 19, '\u{e00b}'),
    (Key::NumpadMultiply, "*", "NumpadMultiply", 106, '\u{e024}'),
    (Key::NumpadAdd, "+", "NumpadAdd", 107, '\u{e025}'),
    (Key::NumpadSubtract, "-", "NumpadSubtract", 109, '\u{e027}'),
    (Key::NumpadDecimal, ".", "NumpadDecimal", 110, '\u{e028}'),
    (Key::NumpadDivide, "/", "NumpadDivide", 111, '\u{e029}'),
];

/// A key's character without and with Shift, its `code` and its Windows key code.
#[rustfmt::skip]
const SIGNS: &[(char, char, &str, u32)] = &[
    ('1', '!', "Digit1", 49), ('2', '@', "Digit2", 50), ('3', '#', "Digit3", 51), ('4', '$', "Digit4", 52),
    ('5', '%', "Digit5", 53), ('6', '^', "Digit6", 54), ('7', '&', "Digit7", 55), ('8', '*', "Digit8", 56),
    ('9', '(', "Digit9", 57), ('0', ')', "Digit0", 48), (';', ':', "Semicolon", 186), ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188), ('-', '_', "Minus", 189), ('.', '>', "Period", 190), ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192), ('[', '{', "BracketLeft", 219), ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221), ('\'', '"', "Quote", 222), (' ', ' ', "Space", 32),
];

pub(super) struct WebKey {
    pub key: String,
    pub code: String,
    pub windows_code: u32,
    pub webdriver: char,
}

/// Returns `None` for a key that cannot be sent to a page.
pub(super) fn describe(key: Key) -> Option<WebKey> {
    let web_key = |key: String, code: String, windows_code, webdriver| {
        Some(WebKey { key, code, windows_code, webdriver })
    };
    match key {
        Key::Char(letter) if letter.is_ascii_alphabetic() => {
            let capital = letter.to_ascii_uppercase();
            web_key(letter.into(), format!("Key{capital}"), capital.into(), letter)
        }
        Key::Char(character) => {
            let sign = SIGNS.iter().find(|(plain, shifted, ..)| [*plain, *shifted].contains(&character));
            let (code, windows_code) =
                sign.map_or(("", 0), |(.., code, windows_code)| (*code, *windows_code));
            web_key(character.into(), code.to_owned(), windows_code, character)
        }
        Key::Function(number @ 1..=12) => {
            let (name, number) = (format!("F{number}"), u32::from(number));
            web_key(name.clone(), name, 111 + number, char::from_u32(0xe030 + number)?)
        }
        Key::Numpad(digit) => {
            let digit = u32::from(digit);
            web_key(digit.to_string(), format!("Numpad{digit}"), 96 + digit, char::from_u32(0xe01a + digit)?)
        }
        _ => {
            let (_, name, code, windows_code, webdriver) = *NAMED.iter().find(|(named, ..)| *named == key)?;
            web_key(name.to_owned(), code.to_owned(), windows_code, webdriver)
        }
    }
}

/// Returns the keys in the order of pressing. With Shift, a character becomes its shifted form.
pub fn of_chord(chord: &Chord) -> Result<Vec<Key>> {
    let last = match chord.key {
        Key::Char(plain) if chord.modifiers.contains(&Key::Shift) => Key::Char(
            SIGNS.iter().find(|sign| sign.0 == plain).map_or(plain.to_ascii_uppercase(), |sign| sign.1),
        ),
        other => other,
    };
    let keys: Vec<Key> = chord.modifiers.iter().copied().chain([last]).collect();
    match keys.iter().find(|key| describe(**key).is_none()) {
        Some(key) => Err(ErrorType::InvalidParameter
            .because(format!("The key {key} cannot be sent to a page."))
            .with_hint("Send it to the browser's window on the desktop, with `--headed`.")),
        None => Ok(keys),
    }
}
