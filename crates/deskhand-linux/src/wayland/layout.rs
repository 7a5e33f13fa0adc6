//! The user's keyboard layout, which a virtual keyboard shares on KWin and GNOME Shell. It is read from the keymap that
//! the compositor gives every program.

use std::sync::Arc;

use deskhand_backend::keys::Key;
use rustc_hash::FxHashMap;
use xkeysym::Keysym;

use super::keymap::{Keymap, SHIFT, Stroke};
use crate::keysyms::symbol_of_key;

/// XKB's codes are those of Linux plus this.
const CODE_OFFSET: u32 = 8;

/// By the key's code, in order: for each layout, the names of its symbols by level.
#[derive(Debug, Default)]
pub struct Layouts(Vec<(u32, Vec<Vec<String>>)>);

impl Layouts {
    /// `text` is as libxkbcommon writes it.
    pub fn parse(text: &str) -> Self {
        fn name(text: &str) -> Option<(&str, &str)> {
            text.trim_start().strip_prefix('<')?.split_once('>')
        }
        let (head, symbols) = text.split_once("xkb_symbols").unwrap_or_default();
        let code = |line| {
            let (name, rest) = name(line)?;
            let code: u32 = rest.trim_matches([' ', '\t', '=', ';']).parse().ok()?;
            Some((name, code.checked_sub(CODE_OFFSET)?))
        };
        let codes: FxHashMap<_, _> = head.lines().filter_map(code).collect();
        let key = |statement: &str| {
            let (name, body) = name(statement.split_once("key ")?.1)?;
            // A list after a word is an index, as in `symbols[Group1]`, and one with brackets in it holds actions.
            let starts =
                body.match_indices('[').filter(|(at, _)| !body[..*at].ends_with(char::is_alphabetic));
            let lists =
                starts.filter_map(|(at, _)| body[at + 1..].split(']').next()).filter(|it| !it.contains('('));
            let levels = |list: &str| list.split(',').map(|name| name.trim().to_owned()).collect();
            Some((*codes.get(name)?, lists.map(levels).collect()))
        };
        let mut keys: Vec<_> = symbols.split(';').filter_map(key).collect();
        keys.sort_unstable();
        Self(keys)
    }

    /// The first key that has one of the symbols among its first `levels`, the lowest level first.
    fn find(&self, symbols: &[Keysym], layout: usize, levels: usize) -> Option<(u32, usize, &[String])> {
        let names: Vec<_> = symbols.iter().flat_map(|symbol| names_of(*symbol)).collect();
        let keys =
            || self.0.iter().filter_map(|(code, all)| Some((*code, all.get(layout % all.len().max(1))?)));
        (0..levels).find_map(|level| {
            let (code, own) = keys().find(|(_, own)| own.get(level).is_some_and(|it| names.contains(it)))?;
            Some((code, level, &own[..]))
        })
    }

    fn count(&self) -> usize {
        self.0.iter().map(|(_, layouts)| layouts.len()).max().unwrap_or(1)
    }
}

fn names_of(symbol: Keysym) -> impl Iterator<Item = String> {
    let raw = symbol.raw();
    let unicode =
        raw.checked_sub(0x0100_0000).into_iter().flat_map(|it| [format!("U{it:04X}"), format!("U{it:08X}")]);
    let name = symbol.name().map(|name| name.replace("XK_", ""));
    [format!("{raw:#x}"), format!("{raw:#010x}")].into_iter().chain(unicode).chain(name)
}

pub struct SharedKeyboard {
    pub layouts: Arc<Layouts>,
    /// The layout in use, if the compositor tells.
    pub current: Option<usize>,
    pub has_caps_lock: bool,
    pub has_num_lock: bool,
}

impl SharedKeyboard {
    /// A shortcut's letter may be of any layout, or else on its usual key: toolkits look there too.
    pub fn find(&self, key: Key, is_shortcut: bool) -> Option<Stroke> {
        let in_each = || (0..self.layouts.count()).map(|layout| self.find_in(key, layout, is_shortcut));
        let own = match self.current {
            Some(layout) => self.find_in(key, layout, is_shortcut),
            None => in_each().reduce(|one, other| one.filter(|one| Some(one) == other.as_ref())).flatten(),
        };
        let elsewhere = || in_each().flatten().next().or_else(|| Keymap::default().find(key));
        own.or_else(|| is_shortcut.then(elsewhere).flatten())
    }

    fn find_in(&self, key: Key, layout: usize, is_shortcut: bool) -> Option<Stroke> {
        let symbol = symbol_of_key(key);
        let Key::Char(character) = key else {
            let is_number = matches!(key, Key::Numpad(_) | Key::NumpadDecimal);
            let (code, ..) = self.layouts.find(&[symbol], layout, 1 + usize::from(is_number))?;
            return Some(Stroke { code, held: Vec::new(), needs_num_lock: is_number && !self.has_num_lock });
        };
        let spellings = |character| [symbol_of_key(Key::Char(character)), Keysym::from_char(character)];
        let found = self.layouts.find(&spellings(character), layout, 4);
        let (code, level, levels) =
            found.filter(|(code, ..)| matches!(code, 2..=13 | 16..=53 | 57 | 86 | 89 | 124))?;
        let mut is_shifted = level % 2 == 1;
        if self.has_caps_lock && !is_shortcut && (character.is_lowercase() || character.is_uppercase()) {
            // Caps Lock swaps the two cases of a letter's key. What it does to any other letter differs.
            let others =
                character.to_uppercase().chain(character.to_lowercase()).filter(|it| *it != character);
            let mut names = others.flat_map(spellings).flat_map(names_of);
            levels.get(level ^ 1).filter(|other| level < 2 && names.any(|name| name == **other))?;
            is_shifted = !is_shifted;
        }
        let code_of = |symbol| self.layouts.find(&[symbol], layout, 1).map(|(code, ..)| code);
        let mut held = Vec::from_iter(is_shifted.then(|| code_of(Keysym::Shift_L).unwrap_or(SHIFT)));
        if level >= 2 {
            held.push(code_of(Keysym::ISO_Level3_Shift)?);
        }
        Some(Stroke { code, held, needs_num_lock: false })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GERMAN_AND_RUSSIAN: &str = r#"xkb_keycodes { minimum = 8;
        <AD01> = 24;
        <AB04> = 55;
        <AE11> = 20;
        <LVL3> = 92;
        alias <X> = <AD01>;
    };
    xkb_symbols { name[Group1]="German";
        key <AD01> { type[Group1]= "FOUR_LEVEL", symbols[Group1]= [ q, Q, at ], symbols[Group2]= [ Cyrillic_shorti, 0x6ea ] };
        key <AB04> { symbols[1]= [ v, V ], symbols[2]= [ U043C, Cyrillic_EM ] };
        key <AE11> { [ ssharp, question ] };
        key <LVL3> { [ ISO_Level3_Shift ] };
    };"#;

    fn codes(
        current: Option<usize>,
        has_caps_lock: bool,
        character: char,
        is_shortcut: bool,
    ) -> Option<Vec<u32>> {
        let layouts = Arc::new(Layouts::parse(GERMAN_AND_RUSSIAN));
        let keyboard = SharedKeyboard { layouts, current, has_caps_lock, has_num_lock: false };
        keyboard
            .find(Key::Char(character), is_shortcut)
            .map(|stroke| [stroke.held, vec![stroke.code]].concat())
    }

    #[test]
    fn a_character_is_typed_only_from_the_layout_in_use() {
        assert_eq!(codes(Some(0), false, '@', false), Some(vec![84, 16]));
        assert_eq!(codes(Some(1), false, 'Й', false), Some(vec![SHIFT, 16]));
        assert_eq!(codes(Some(1), false, 'м', false), Some(vec![47]));
        assert_eq!(codes(Some(1), false, 'v', false), None);
        assert_eq!(codes(Some(1), false, 'v', true), Some(vec![47]));
        assert_eq!(codes(None, false, 'q', false), None);
        assert_eq!(codes(None, false, '?', false), Some(vec![SHIFT, 12]));
    }

    #[test]
    fn caps_lock_is_undone_or_the_letter_is_lacking() {
        assert_eq!(codes(Some(0), true, 'q', false), Some(vec![SHIFT, 16]));
        assert_eq!(codes(Some(0), true, 'Q', false), Some(vec![16]));
        assert_eq!(codes(Some(0), true, 'ß', false), None);
    }
}
