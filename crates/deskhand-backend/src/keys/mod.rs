//! Keys and chords, such as `Ctrl+Shift+S`.

mod notation;

pub use notation::{parse_chords, parse_modifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// The key that gives this character on the live layout. Letters are lower case.
    Char(char),
    /// F1 to F24.
    Function(u8),
    /// A digit on the numeric keypad.
    Numpad(u8),
    NumpadMultiply,
    NumpadAdd,
    NumpadSubtract,
    NumpadDecimal,
    NumpadDivide,
    Ctrl,
    Alt,
    Shift,
    Win,
    RightWin,
    Enter,
    Tab,
    Escape,
    Space,
    Backspace,
    Delete,
    Insert,
    Home,
    End,
    PageUp,
    PageDown,
    Up,
    Down,
    Left,
    Right,
    CapsLock,
    NumLock,
    ScrollLock,
    PrintScreen,
    Pause,
    ContextMenu,
    VolumeUp,
    VolumeDown,
    VolumeMute,
    NextTrack,
    PreviousTrack,
    PlayPause,
    MediaStop,
}

/// Modifiers go down in order, the key goes down and up, and the modifiers come up in reverse.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Chord {
    pub modifiers: Vec<Key>,
    pub key: Key,
}

impl Chord {
    pub fn new(modifiers: &[Key], key: Key) -> Self {
        Self { modifiers: modifiers.to_vec(), key }
    }

    /// In the order in which they go down.
    pub fn keys(&self) -> Vec<Key> {
        [&self.modifiers[..], &[self.key]].concat()
    }
}

impl From<Key> for Chord {
    fn from(key: Key) -> Self {
        Self::new(&[], key)
    }
}
