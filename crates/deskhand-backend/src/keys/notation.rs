//! Chords as people write them: `Tab, Tab, Ctrl+S`.

use std::fmt;

use deskhand_base::text::{self, nearest};
use deskhand_base::{Error, ErrorType, Result, limits, syntax};

use super::{Chord, Key};

/// The first name is the one printed. Case, spaces, `_` and inner `-` are ignored when reading.
const NAMES: &[(Key, &[&str])] = &[
    (Key::Ctrl, &["Ctrl", "Control"]),
    // Windows calls the Alt key VK_MENU.
    (Key::Alt, &["Alt", "Menu"]),
    (Key::Shift, &["Shift"]),
    (Key::Win, &["Win", "LWin", "Super", "Meta"]),
    (Key::RightWin, &["RWin"]),
    (Key::Enter, &["Enter", "Return"]),
    (Key::Tab, &["Tab"]),
    (Key::Escape, &["Escape", "Esc"]),
    (Key::Space, &["Space"]),
    (Key::Backspace, &["Backspace", "BS"]),
    (Key::Delete, &["Delete", "Del"]),
    (Key::Insert, &["Insert", "Ins"]),
    (Key::Home, &["Home"]),
    (Key::End, &["End"]),
    (Key::PageUp, &["PageUp", "PgUp"]),
    (Key::PageDown, &["PageDown", "PgDn"]),
    (Key::Up, &["Up", "ArrowUp"]),
    (Key::Down, &["Down", "ArrowDown"]),
    (Key::Left, &["Left", "ArrowLeft"]),
    (Key::Right, &["Right", "ArrowRight"]),
    (Key::CapsLock, &["CapsLock", "Caps"]),
    (Key::NumLock, &["NumLock"]),
    (Key::ScrollLock, &["ScrollLock"]),
    (Key::PrintScreen, &["PrintScreen", "PrtSc"]),
    (Key::Pause, &["Pause", "Break"]),
    (Key::ContextMenu, &["ContextMenu", "Apps"]),
    (Key::NumpadMultiply, &["Multiply", "Num*"]),
    (Key::NumpadAdd, &["Add", "Num+"]),
    (Key::NumpadSubtract, &["Subtract", "Num-"]),
    (Key::NumpadDecimal, &["Decimal", "Num."]),
    (Key::NumpadDivide, &["Divide", "Num/"]),
    (Key::VolumeUp, &["VolumeUp"]),
    (Key::VolumeDown, &["VolumeDown"]),
    (Key::VolumeMute, &["VolumeMute"]),
    (Key::NextTrack, &["NextTrack"]),
    (Key::PreviousTrack, &["PrevTrack"]),
    (Key::PlayPause, &["PlayPause"]),
    (Key::MediaStop, &["Stop"]),
    (Key::Char(','), &["Comma"]),
    (Key::Char('+'), &["Plus"]),
    (Key::Char(';'), &[";", "Semicolon"]),
    (Key::Char('='), &["=", "Equals"]),
    (Key::Char('-'), &["-", "Minus"]),
    (Key::Char('.'), &[".", "Period"]),
    (Key::Char('/'), &["/", "Slash"]),
    (Key::Char('`'), &["`", "Backtick"]),
    (Key::Char('['), &["[", "LBracket"]),
    (Key::Char('\\'), &["\\", "Backslash"]),
    (Key::Char(']'), &["]", "RBracket"]),
    (Key::Char('\''), &["'", "Quote"]),
];

const ADVICE: &str = "Join a chord with + and separate chords with commas, as in \"Tab, Ctrl+S\".";
/// No key's name is longer, however it is spaced.
const LONGEST_NAME: usize = 32;

/// Reads chords that commas separate. Where a key is expected, `+` and `,` are themselves keys.
pub fn parse_chords(source: &str) -> Result<Vec<Chord>> {
    if source.len() > limits::TEXT_BYTES {
        return Err(ErrorType::InvalidParameter
            .because("The keys are longer than the limit of 1 MB.")
            .with_hint("Send them in parts."));
    }
    let fault = |rest: &str, problem: &str, advice: &str| -> Error {
        syntax::error_at("keys", source, source.len() - rest.len(), problem, advice)
    };
    let mut chords = Vec::new();
    let mut held: Vec<Key> = Vec::new();
    let mut rest = source.trim_start();
    loop {
        let (word, after) = split_word(rest);
        if word.is_empty() {
            return Err(fault(rest, "a key is missing", ADVICE));
        }
        let Some(key) = key_named(word) else {
            let problem = format!("{} is not a key", text::excerpt(word, LONGEST_NAME));
            return Err(fault(rest, &problem, &advice_for(word)));
        };
        if held.contains(&key) || (!key.is_modifier() && held.iter().any(|key| !key.is_modifier())) {
            return Err(fault(rest, "a chord holds each modifier once, and one other key", ADVICE));
        }
        held.push(key);
        let mut after = after.trim_start().chars();
        let separator = after.next();
        match separator {
            Some('+') => {}
            Some(',') | None => {
                let main = held.iter().position(|key| !key.is_modifier()).unwrap_or(held.len() - 1);
                let key = held.remove(main);
                chords.push(Chord { modifiers: std::mem::take(&mut held), key });
            }
            Some(_) => return Err(fault(rest[word.len()..].trim_start(), "+ or , is missing", ADVICE)),
        }
        if separator.is_none() {
            return Ok(chords);
        }
        rest = after.as_str().trim_start();
    }
}

/// Reads the keys to hold during a gesture, such as `Ctrl+Shift`. Space counts, since drawing programs pan with it.
pub fn parse_modifiers(source: &str) -> Result<Vec<Key>> {
    match &parse_chords(source)?[..] {
        [chord] if chord.key.is_modifier() || chord.key == Key::Space => Ok(chord.keys()),
        _ => Err(ErrorType::InvalidParameter
            .because(format!("{} cannot be held during a gesture.", text::excerpt(source, LONGEST_NAME)))
            .with_hint("Join Ctrl, Shift, Alt, Win or Space with +, as in Ctrl+Shift.")),
    }
}

fn split_word(text: &str) -> (&str, &str) {
    let end = match text.find(['+', ',']) {
        Some(0) => 1,
        Some(3) if text[..4].eq_ignore_ascii_case("num+") => 4,
        Some(end) => end,
        None => text.len(),
    };
    text.split_at(text[..end].trim_end().len())
}

fn key_named(word: &str) -> Option<Key> {
    let mut chars = word.chars();
    if let (Some(c), None) = (chars.next(), chars.next()) {
        return (!c.is_control()).then(|| Key::Char(c.to_lowercase().next().unwrap_or(c)));
    }
    let last = word.len().saturating_sub(1);
    let spacing = |at: usize, c: char| c == ' ' || c == '_' || (c == '-' && at != last);
    let name: String =
        word.char_indices().filter(|&(at, c)| !spacing(at, c)).map(|(_, c)| c.to_ascii_lowercase()).collect();
    let number = |prefix: &str| name.strip_prefix(prefix)?.parse::<u8>().ok();
    let listed = NAMES.iter().find(|(_, names)| names.iter().any(|known| known.eq_ignore_ascii_case(&name)));
    listed
        .map(|&(key, _)| key)
        .or_else(|| number("f").filter(|n| (1..=24).contains(n)).map(Key::Function))
        .or_else(|| number("num").or_else(|| number("numpad")).filter(|&n| n <= 9).map(Key::Numpad))
}

fn advice_for(word: &str) -> String {
    if ["cmd", "command"].iter().any(|name| word.eq_ignore_ascii_case(name)) {
        return "What is Cmd on a Mac is mostly Ctrl here. The key with the logo is Win.".to_owned();
    }
    let names = NAMES.iter().flat_map(|(_, names)| names.iter().copied()).filter(|name| name.len() > 1);
    match Some(word).filter(|word| word.len() <= LONGEST_NAME).and_then(|word| nearest(word, names)) {
        Some(name) => format!("Did you mean {name}?"),
        None => format!("{ADVICE} To enter text, use `type`."),
    }
}

impl Key {
    /// The command and navigation keys, which type no character.
    pub fn silent() -> impl Iterator<Item = Self> {
        use Key::*;
        let editing = [Enter, Tab, Escape, Backspace, Delete, Insert, ContextMenu];
        let moving = [Home, End, PageUp, PageDown, Up, Down, Left, Right];
        editing.into_iter().chain(moving).chain((1..=24).map(Function))
    }

    const fn is_modifier(self) -> bool {
        matches!(self, Self::Ctrl | Self::Alt | Self::Shift | Self::Win | Self::RightWin)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, NAMES.iter().find(|(key, _)| key == self)) {
            (_, Some((_, names))) => f.write_str(names[0]),
            (Self::Char(c), None) => write!(f, "{}", c.to_ascii_uppercase()),
            (Self::Function(number), None) => write!(f, "F{number}"),
            (Self::Numpad(digit), None) => write!(f, "Num{digit}"),
            (other, None) => write!(f, "{other:?}"),
        }
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.modifiers.iter().try_for_each(|modifier| write!(f, "{modifier}+"))?;
        write!(f, "{}", self.key)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn printed(source: &str) -> String {
        parse_chords(source).unwrap().iter().map(Chord::to_string).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn separators_are_keys_where_a_key_is_expected() {
        assert_eq!(printed("ctrl++"), "Ctrl+Plus");
        assert_eq!(printed("ctrl+,"), "Ctrl+Comma");
        assert_eq!(printed("ctrl+,, +, ,"), "Ctrl+Comma Plus Comma");
        assert_eq!(printed("num+, Ctrl+NUM+, num-, num7"), "Add Ctrl+Add Subtract Num7");
    }

    #[test]
    fn names_are_read_in_any_case_and_spacing() {
        assert_eq!(printed(" Tab,tab , ENTER "), "Tab Tab Enter");
        assert_eq!(printed("control + shift + page down, Page_Up"), "Ctrl+Shift+PageDown PageUp");
        assert_eq!(printed("s+ctrl, ctrl+alt, f12, arrowleft, Ü"), "Ctrl+S Ctrl+Alt F12 Left ü");
        assert_eq!(parse_chords("Ctrl+S").unwrap(), [Chord::new(&[Key::Ctrl], Key::Char('s'))]);
    }

    #[test]
    fn a_fault_is_pointed_at() {
        let error = parse_chords("Tab, Ctrl+Entr").unwrap_err();
        assert_eq!(error.message, "Cannot read the keys at character 11: \"Entr\" is not a key.");
        assert_eq!(error.hint.as_deref(), Some("Did you mean Enter?\nTab, Ctrl+Entr\n          ^"));
        for bad in
            ["", "ctrl+", "Tab,", "a+b", "ctrl+ctrl+a", "f0", "f25", "num10", "Tab Tab", "+a", "é+", "\0"]
        {
            assert!(parse_chords(bad).unwrap_err().is(ErrorType::InvalidParameter), "{bad}");
        }
    }

    fn chord() -> impl Strategy<Value = Chord> {
        let named: Vec<Key> = NAMES.iter().map(|&(key, _)| key).filter(|key| !key.is_modifier()).collect();
        let key = prop_oneof![
            select(named),
            select("az09*_#éя世".chars().collect::<Vec<_>>()).prop_map(Key::Char),
            (1..=24u8).prop_map(Key::Function),
            (0..=9u8).prop_map(Key::Numpad),
        ];
        (subsequence(vec![Key::Ctrl, Key::Alt, Key::Shift, Key::Win], 0..=4), key)
            .prop_map(|(modifiers, key)| Chord { modifiers, key })
    }

    proptest! {
        #![proptest_config(Config { cases: 512, rng_seed: RngSeed::Fixed(0xde5c), failure_persistence: None, ..Config::default() })]

        #[test]
        fn what_is_printed_reads_back(chords in prop::collection::vec(chord(), 1..5)) {
            let source = chords.iter().map(Chord::to_string).collect::<Vec<_>>().join(", ");
            prop_assert_eq!(parse_chords(&source).unwrap(), chords);
        }

        #[test]
        fn any_text_is_read_or_refused(source in "(ctrl|num|f1|[+, _-]|é|世|\\PC){0,8}") {
            match parse_chords(&source) {
                Ok(chords) => prop_assert!(!chords.is_empty()),
                Err(error) => prop_assert!(error.hint.as_ref().unwrap().ends_with('^')),
            }
        }
    }
}
