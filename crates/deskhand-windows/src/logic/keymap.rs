//! Keystrokes as the virtual-key and Unicode events that `SendInput` takes.

use deskhand_backend::keys::{Chord, Key};
use deskhand_base::{ErrorType, Result};

/// `extended` tells apart keys that share a scan code, such as Home and the keypad's 7.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VirtualKey {
    pub code: u16,
    pub extended: bool,
}

const fn plain(code: u16) -> VirtualKey {
    VirtualKey { code, extended: false }
}

const fn extended(code: u16) -> VirtualKey {
    VirtualKey { code, extended: true }
}

pub const SHIFT: VirtualKey = plain(0xA0);
pub const CTRL: VirtualKey = plain(0xA2);
pub const ALT: VirtualKey = plain(0xA4);
pub const WIN: VirtualKey = extended(0x5B);
pub const RIGHT_WIN: VirtualKey = extended(0x5C);

/// Where a US keyboard has them. Shortcuts keep these places on layouts that lack the character.
const US_PUNCTUATION: [(char, u16); 12] = [
    (';', 0xBA),
    ('=', 0xBB),
    ('+', 0xBB),
    (',', 0xBC),
    ('-', 0xBD),
    ('.', 0xBE),
    ('/', 0xBF),
    ('`', 0xC0),
    ('[', 0xDB),
    ('\\', 0xDC),
    (']', 0xDD),
    ('\'', 0xDE),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyEvent {
    Down(VirtualKey),
    Up(VirtualKey),
    UnitDown(u16),
    UnitUp(u16),
}

/// The keyboard of the window that will get the keys.
pub struct Layout<'a> {
    /// As `VkKeyScanEx`: the virtual key in the low byte; Shift, Ctrl and Alt as bits 8 to 10; -1 for none.
    pub scan: &'a dyn Fn(u16) -> i16,
    pub caps_lock: bool,
}

/// A character as Unicode events, which neither the layout nor Caps Lock affects.
pub fn char_events(character: char) -> Vec<KeyEvent> {
    let mut units = [0; 2];
    let units = character.encode_utf16(&mut units);
    units.iter().flat_map(|&unit| [KeyEvent::UnitDown(unit), KeyEvent::UnitUp(unit)]).collect()
}

pub fn chord_events(chord: &Chord, layout: &Layout<'_>) -> Result<Vec<KeyEvent>> {
    match (chord_keys(chord, layout), chord.key) {
        (Ok(keys), _) => {
            let downs = keys.iter().copied().map(KeyEvent::Down);
            Ok(downs.chain(keys.iter().rev().copied().map(KeyEvent::Up)).collect())
        }
        (Err(_), Key::Char(character)) if chord.modifiers.is_empty() => Ok(char_events(character)),
        (Err(error), _) => Err(error),
    }
}

/// The keys that go down, in order. The last is the chord's own.
pub fn chord_keys(chord: &Chord, layout: &Layout<'_>) -> Result<Vec<VirtualKey>> {
    let is_shortcut = chord.modifiers.iter().any(|&modifier| modifier != Key::Shift);
    let mut keys = Vec::new();
    for &key in chord.modifiers.iter().chain([&chord.key]) {
        let needed = match key {
            Key::Char(character) => keys_for_char(character, is_shortcut, layout),
            _ => named_key(key).map(|key| vec![key]),
        };
        let Some(needed) = needed else {
            let name =
                if let Key::Char(character) = key { character.to_string() } else { format!("{key:?}") };
            return Err(ErrorType::InvalidParameter
                .because(format!("The keyboard layout has no key {name:?}."))
                .with_hint("Use `type` for characters, or switch the application's layout."));
        };
        for key in needed {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
    }
    if let Key::Char(character) = chord.key
        && layout.caps_lock
        && !is_shortcut
        && character.is_lowercase()
    {
        // Under Caps Lock, Shift gives the small letter.
        match keys.iter().position(|&key| key == SHIFT) {
            Some(at) => drop(keys.remove(at)),
            None => keys.insert(0, SHIFT),
        }
    }
    Ok(keys)
}

fn keys_for_char(character: char, is_shortcut: bool, layout: &Layout<'_>) -> Option<Vec<VirtualKey>> {
    // Accelerators name letters and digits by virtual key: Ctrl+1 needs no Shift in French, and Ctrl+S exists
    // in Russian.
    if is_shortcut && character.is_ascii_alphanumeric() {
        return Some(vec![plain(character.to_ascii_uppercase() as u16)]);
    }
    let scanned = u16::try_from(u32::from(character)).map_or(-1, layout.scan);
    let [code, state] = scanned.to_le_bytes();
    // Higher bits are shift states that only the layout's driver knows.
    if code != 0xFF && state < 8 {
        let modifiers = [(2, CTRL), (4, ALT), (1, SHIFT)].into_iter().filter(|(bit, _)| state & bit != 0);
        return Some(modifiers.map(|(_, key)| key).chain([plain(code.into())]).collect());
    }
    let (_, code) = US_PUNCTUATION.iter().find(|(known, _)| is_shortcut && *known == character)?;
    Some(vec![plain(*code)])
}

pub fn named_key(key: Key) -> Option<VirtualKey> {
    Some(match key {
        Key::Function(number @ 1..=24) => plain(0x6F + u16::from(number)),
        Key::Numpad(digit @ 0..=9) => plain(0x60 + u16::from(digit)),
        Key::Char(_) | Key::Function(_) | Key::Numpad(_) => return None,
        Key::NumpadMultiply => plain(0x6A),
        Key::NumpadAdd => plain(0x6B),
        Key::NumpadSubtract => plain(0x6D),
        Key::NumpadDecimal => plain(0x6E),
        Key::NumpadDivide => extended(0x6F),
        Key::Ctrl => CTRL,
        Key::Alt => ALT,
        Key::Shift => SHIFT,
        Key::Win => WIN,
        Key::RightWin => RIGHT_WIN,
        Key::Enter => plain(0x0D),
        Key::Tab => plain(0x09),
        Key::Escape => plain(0x1B),
        Key::Space => plain(0x20),
        Key::Backspace => plain(0x08),
        Key::Delete => extended(0x2E),
        Key::Insert => extended(0x2D),
        Key::Home => extended(0x24),
        Key::End => extended(0x23),
        Key::PageUp => extended(0x21),
        Key::PageDown => extended(0x22),
        Key::Up => extended(0x26),
        Key::Down => extended(0x28),
        Key::Left => extended(0x25),
        Key::Right => extended(0x27),
        Key::CapsLock => plain(0x14),
        Key::NumLock => extended(0x90),
        Key::ScrollLock => plain(0x91),
        Key::PrintScreen => extended(0x2C),
        Key::Pause => plain(0x13),
        Key::ContextMenu => extended(0x5D),
        Key::VolumeMute => extended(0xAD),
        Key::VolumeDown => extended(0xAE),
        Key::VolumeUp => extended(0xAF),
        Key::NextTrack => extended(0xB0),
        Key::PreviousTrack => extended(0xB1),
        Key::MediaStop => extended(0xB2),
        Key::PlayPause => extended(0xB3),
    })
}

/// The events that release what `sent` left down.
pub fn releases(sent: &[KeyEvent]) -> Vec<KeyEvent> {
    let mut pending = Vec::new();
    for &event in sent {
        match event {
            KeyEvent::Down(key) => pending.insert(0, KeyEvent::Up(key)),
            KeyEvent::UnitDown(unit) => pending.insert(0, KeyEvent::UnitUp(unit)),
            release => pending.retain(|&waiting| waiting != release),
        }
    }
    pending
}

#[cfg(test)]
mod tests {
    use super::KeyEvent::*;
    use super::*;

    fn french(unit: u16) -> i16 {
        match char::from_u32(unit.into()) {
            Some('a') => 0x41,
            Some('1') => 0x131,
            Some('+') => 0x1BB,
            Some('@') => 0x630,
            _ => -1,
        }
    }

    fn codes(modifiers: &[Key], key: Key, caps_lock: bool) -> Vec<u16> {
        let keys = chord_keys(&Chord::new(modifiers, key), &Layout { scan: &french, caps_lock });
        keys.unwrap().iter().map(|key| key.code).collect()
    }

    #[test]
    fn chords_follow_the_layout_and_shortcuts_keep_their_places() {
        assert_eq!(codes(&[], Key::Char('1'), false), [0xA0, 0x31]);
        assert_eq!(codes(&[Key::Ctrl], Key::Char('1'), false), [0xA2, 0x31]);
        assert_eq!(codes(&[Key::Ctrl], Key::Char('s'), false), [0xA2, 0x53]);
        assert_eq!(codes(&[Key::Ctrl, Key::Shift], Key::Char('+'), false), [0xA2, 0xA0, 0xBB]);
        assert_eq!(codes(&[], Key::Char('@'), false), [0xA2, 0xA4, 0x30]);
        assert_eq!(codes(&[Key::Ctrl], Key::Char('['), false), [0xA2, 0xDB]);
        assert_eq!(codes(&[Key::Alt], Key::Function(24), false), [0xA4, 0x87]);
    }

    #[test]
    fn caps_lock_is_undone_for_letters_only() {
        assert_eq!(codes(&[], Key::Char('a'), true), [0xA0, 0x41]);
        assert_eq!(codes(&[Key::Shift], Key::Char('a'), true), [0x41]);
        assert_eq!(codes(&[Key::Ctrl], Key::Char('a'), true), [0xA2, 0x41]);
        assert_eq!(codes(&[], Key::Char('1'), true), [0xA0, 0x31]);
    }

    #[test]
    fn modifiers_come_up_in_reverse() {
        let layout = Layout { scan: &french, caps_lock: false };
        let events = chord_events(&Chord::new(&[Key::Ctrl, Key::Shift], Key::Home), &layout).unwrap();
        let home = extended(0x24);
        assert_eq!(events, [Down(CTRL), Down(SHIFT), Down(home), Up(home), Up(SHIFT), Up(CTRL)]);
        assert_eq!(releases(&events), []);
        assert_eq!(releases(&events[..4]), [Up(SHIFT), Up(CTRL)]);
    }

    #[test]
    fn a_character_off_the_layout_is_typed_alone_and_refused_in_a_chord() {
        let layout = Layout { scan: &french, caps_lock: false };
        let pair = [UnitDown(0xD83D), UnitUp(0xD83D), UnitDown(0xDE42), UnitUp(0xDE42)];
        assert_eq!(chord_events(&Key::Char('🙂').into(), &layout).unwrap(), pair);
        let error = chord_events(&Chord::new(&[Key::Ctrl], Key::Char('ж')), &layout).unwrap_err();
        assert_eq!(error.message, "The keyboard layout has no key \"ж\".");
    }
}
