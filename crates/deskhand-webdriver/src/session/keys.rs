//! The protocol's code points for keys, and Windows' virtual key codes.

use deskhand_backend::keys::{Chord, Key};

pub const RELEASE_ALL: char = '\u{e000}';

pub enum Typed {
    Text(String),
    /// As `press` takes them.
    Chords(String),
}

pub fn is_modifier(key: Key) -> bool {
    matches!(key, Key::Shift | Key::Ctrl | Key::Alt | Key::Win)
}

/// `None` for a character that is typed as it is.
pub fn special(c: char) -> Option<Key> {
    use Key::*;
    const FROM_03: [Key; 23] = [
        Backspace,
        Tab,
        Numpad(5),
        Enter,
        Enter,
        Shift,
        Ctrl,
        Alt,
        Pause,
        Escape,
        Space,
        PageUp,
        PageDown,
        End,
        Home,
        Left,
        Up,
        Right,
        Down,
        Insert,
        Delete,
        Char(';'),
        Char('='),
    ];
    const FROM_24: [Key; 6] =
        [NumpadMultiply, NumpadAdd, Char(','), NumpadSubtract, NumpadDecimal, NumpadDivide];
    const FROM_50: [Key; 14] =
        [Shift, Ctrl, Alt, Win, PageUp, PageDown, End, Home, Left, Up, Right, Down, Insert, Delete];
    let code = u8::try_from(u32::from(c).checked_sub(RELEASE_ALL.into())?).ok()?;
    Some(match code {
        0x03..=0x19 => FROM_03[usize::from(code - 0x03)],
        0x1a..=0x23 => Numpad(code - 0x1a),
        0x24..=0x29 => FROM_24[usize::from(code - 0x24)],
        0x31..=0x3c => Function(code - 0x30),
        0x3d => Win,
        0x50..=0x5d => FROM_50[usize::from(code - 0x50)],
        _ => return None,
    })
}

/// The key that a character is on, as a part of a chord.
pub fn key_of(c: char) -> Key {
    special(c).unwrap_or(match c {
        '\n' | '\r' => Key::Enter,
        '\t' => Key::Tab,
        ' ' => Key::Space,
        _ => Key::Char(c.to_lowercase().next().unwrap_or(c)),
    })
}

/// The keys of Send Keys. A modifier holds until it comes again, until `RELEASE_ALL`, or to the end.
pub fn split(text: &str) -> Vec<Typed> {
    let (mut parts, mut modifiers) = (Vec::new(), Vec::new());
    // A modifier that is pressed with no key, as Alt is to reach a menu bar.
    let mut unused = None;
    let chord = |parts: &mut Vec<Typed>, chord: Chord| match parts.last_mut() {
        Some(Typed::Chords(chords)) => *chords += &format!(", {chord}"),
        _ => parts.push(Typed::Chords(chord.to_string())),
    };
    for c in text.chars().chain([RELEASE_ALL]) {
        let key = key_of(c);
        if c == RELEASE_ALL || modifiers.contains(&key) {
            modifiers.retain(|held| c != RELEASE_ALL && *held != key);
            unused.take().into_iter().for_each(|alone: Key| chord(&mut parts, alone.into()));
        } else if is_modifier(key) {
            unused = modifiers.is_empty().then_some(key);
            modifiers.push(key);
        } else if special(c).is_some() || !modifiers.is_empty() {
            unused = None;
            chord(&mut parts, Chord::new(&modifiers, key));
        } else if let Some(Typed::Text(text)) = parts.last_mut() {
            text.push(c);
        } else {
            parts.push(Typed::Text(c.into()));
        }
    }
    parts
}

/// The protocol's character for one of Windows' virtual key codes.
pub fn from_virtual(code: u8) -> Option<char> {
    let special = |offset: u8| char::from_u32(u32::from(RELEASE_ALL) + u32::from(offset));
    match code {
        b'0'..=b'9' | b'A'..=b'Z' => Some(char::from(code).to_ascii_lowercase()),
        0x08 | 0x09 => special(code - 0x05),
        0x0d => special(0x06),
        0x10..=0x13 => special(code - 0x08),
        0x1b => special(0x0c),
        0x20..=0x28 => special(code - 0x13),
        0x2d | 0x2e => special(code - 0x17),
        0x5b | 0x5c => special(0x3d),
        0x60..=0x6f => special(code - 0x46),
        0x70..=0x7b => special(code - 0x3f),
        0xa0..=0xa5 => special(0x08 + (code - 0xa0) / 2),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_modifier_holds_until_it_is_let_go() {
        let shown = |text: &str| {
            let word = |part| match part {
                Typed::Text(text) => format!("'{text}'"),
                Typed::Chords(chords) => chords,
            };
            split(text).into_iter().map(word).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(
            shown("\u{e009}a\u{e009}Hi\u{e004}\u{e008}\u{e012}\u{e012}\u{e000}x"),
            "Ctrl+A 'Hi' Tab, Shift+Left, Shift+Left 'x'"
        );
        assert_eq!(shown("\u{e00a}"), "Alt");
    }

    #[test]
    fn virtual_keys_are_the_keys_of_their_names() {
        let keys = [0x09, 0x11, 0x25, 0x2e, 0x69, 0x6b, 0x74, 0xa4, b'S']
            .map(|code| key_of(from_virtual(code).unwrap()));
        use Key::*;
        assert_eq!(keys, [Tab, Ctrl, Left, Delete, Numpad(9), NumpadAdd, Function(5), Alt, Char('s')]);
    }
}
