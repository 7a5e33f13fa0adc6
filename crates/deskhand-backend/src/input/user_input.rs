//! Observes the user's pointer and key input, without blocking or changing it.

use std::time::Instant;

use deskhand_base::Point;
use unicode_normalization::char::{compose, decompose_canonical};

use crate::keys::{Chord, Key};
use crate::{Button, Direction, Window};

/// Dead keys' accents, as they stand alone and as they combine.
#[rustfmt::skip]
const ACCENTS: &[(char, char)] = &[
    ('`', '\u{300}'), ('´', '\u{301}'), ('\'', '\u{301}'), ('΄', '\u{301}'), ('^', '\u{302}'), ('~', '\u{303}'),
    ('¯', '\u{304}'), ('˘', '\u{306}'), ('˙', '\u{307}'), ('¨', '\u{308}'), ('"', '\u{308}'), ('°', '\u{30a}'),
    ('˝', '\u{30b}'), ('ˇ', '\u{30c}'), ('¸', '\u{327}'), ('˛', '\u{328}'),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Gesture {
    Press {
        at: Point,
        button: Button,
        modifiers: Vec<Key>,
    },
    Release {
        at: Point,
        button: Button,
    },
    /// One notch.
    Wheel {
        at: Point,
        direction: Direction,
        modifiers: Vec<Key>,
    },
    Char(char),
    /// A dead key, given as its spacing accent.
    Accent(char),
    /// A key that types nothing, or any key in a shortcut.
    Chord(Chord),
    /// The Compose key, or a key that an input method consumed. The resulting text is unknown.
    Composition,
}

#[derive(Clone, Debug)]
pub struct UserInput {
    pub gesture: Gesture,
    /// The watched process's window that received the input. For other windows, only buttons are reported.
    pub window: Option<Window>,
    pub when: Instant,
}

/// Called on a backend's thread, in order. Must not block.
pub type UserInputSink = Box<dyn Fn(UserInput) + Send>;

/// Dropping this delivers the pending input to the sink, then ends the watch.
pub trait UserWatch: Send {}

/// What a dead key and the next character type together.
pub fn accented(accent: char, next: char) -> String {
    let mark = ACCENTS.iter().find(|(alone, _)| *alone == accent).map(|(_, mark)| *mark);
    // Windows may have put the accent on already.
    let mut has_it = false;
    decompose_canonical(next, |part| has_it |= Some(part) == mark);
    match mark.and_then(|mark| compose(next, mark)) {
        _ if has_it => next.into(),
        _ if next == ' ' || next == accent => accent.into(),
        Some(composed) => composed.into(),
        None => [accent, next].iter().collect(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_accent_joins_a_letter_once_or_stands_alone() {
        let typed =
            [('´', 'e'), ('´', 'é'), ('^', ' '), ('^', 'q')].map(|(dead, next)| super::accented(dead, next));
        assert_eq!(typed, ["é", "é", "^", "^q"]);
    }
}
