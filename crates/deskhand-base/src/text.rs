//! Comparing names as a person would, and printing untrusted text so that it stays text.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_normalization::UnicodeNormalization;

/// Words that start a shortcut, with the translations that toolkits commonly show.
const MODIFIERS: &[&str] =
    &["ctrl", "control", "strg", "alt", "shift", "umschalt", "maj", "win", "super", "meta", "cmd"];
/// Keys that are a shortcut alone. Others, such as Home, are also ordinary words: "Phone (Home)".
const LONE_KEYS: &[&str] = &["esc", "escape", "del", "delete", "entf", "enter", "ins"];

/// Folds case, white space, invisible characters, Unicode form, `…`, dashes and curly quotes.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    fold_into(text, &mut folded);
    folded
}

pub fn fold_into(text: &str, folded: &mut String) {
    folded.clear();
    if text.is_ascii() {
        for word in text.split_whitespace() {
            folded.push_str(word);
            folded.push(' ');
        }
        folded.make_ascii_lowercase();
    } else {
        for c in text.chars().filter(|&c| !is_invisible(c)).nfkc().flat_map(fold_char) {
            if c != ' ' || !(folded.is_empty() || folded.ends_with(' ')) {
                folded.push(c);
            }
        }
    }
    folded.truncate(folded.trim_end().len());
}

/// Folds one character as `fold` does, without Unicode normalisation.
pub fn fold_char(c: char) -> impl Iterator<Item = char> {
    let plain = |c: char| match c {
        '‘' | '’' | '‚' | '‛' => ('\'', 1),
        '“' | '”' | '„' | '‟' => ('"', 1),
        '\u{2010}'..='\u{2015}' | '−' => ('-', 1),
        'ß' => ('s', 2),
        'ς' => ('σ', 1),
        _ if c.is_whitespace() => (' ', 1),
        _ => (c, usize::from(!is_invisible(c))),
    };
    c.to_lowercase().map(plain).flat_map(|(c, times)| std::iter::repeat_n(c, times))
}

/// Folds a key's case and separators: `Assert-Text` and `assert_text` both give `asserttext`. A note's key is
/// unchanged, so that `_text` is never taken for `text`.
pub fn fold_key(name: &str) -> String {
    if is_note(name) { name.to_owned() } else { fold(name).replace(['_', '-', ' '], "") }
}

/// Whether a key marks an author's note, which any object may hold and readers ignore.
pub fn is_note(key: &str) -> bool {
    ["_", "x-", "X-"].iter().any(|start| key.starts_with(start))
}

/// Decodes UTF-8, or UTF-16 with a byte order mark. `Err` holds the text with U+FFFD for each invalid sequence.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Cow<'_, str>> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    if has_errors { Err(text) } else { Ok(text) }
}

/// Whether two texts differ at most as `fold` allows, and have the same spaces and line breaks.
pub fn same_text(one: &str, other: &str) -> bool {
    let parts = |text: &str| -> Vec<(String, Option<char>)> {
        let kind = |space: char| match space {
            '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}' => '\n',
            '\t' => '\t',
            _ => ' ',
        };
        let part = |word: &str| (fold(word), word.chars().last().filter(|c| c.is_whitespace()).map(kind));
        let text = text.replace("\r\n", "\n").replace(is_invisible, "");
        text.split_inclusive(char::is_whitespace).map(part).collect()
    };
    parts(one) == parts(other)
}

/// Whether `name` equals `wanted` after folding, ignoring a trailing shortcut such as `(Ctrl+S)`, ellipsis or colon.
pub fn same_name(wanted: &str, name: &str) -> bool {
    let mut folded = String::new();
    spellings(name, &mut folded).contains(&fold(wanted).as_str())
}

/// A name folded, then without its icon and shortcut, then also without its ellipsis or colon.
pub fn spellings<'a>(name: &str, buffer: &'a mut String) -> [&'a str; 3] {
    fn without_ending(words: &str) -> &str {
        let bare = words.strip_suffix("...").or_else(|| words.strip_suffix(':')).map(str::trim_end);
        bare.filter(|bare| !bare.is_empty()).unwrap_or(words)
    }
    fold_into(name, buffer);
    let folded = buffer.as_str();
    let words =
        Some(folded.trim_matches(|c| c == ' ' || is_icon(c))).filter(|it| !it.is_empty()).unwrap_or(folded);
    // A placeholder may put its ellipsis after the shortcut.
    let plain =
        [words, without_ending(words)].into_iter().find_map(|it| without_shortcut(it, name.contains('\t')));
    let plain = plain.filter(|plain| !plain.is_empty()).unwrap_or(words);
    [folded, plain, without_ending(plain)]
}

/// Icon fonts draw their pictures for the characters that Unicode leaves to private use.
fn is_icon(c: char) -> bool {
    matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..)
}

/// Toolkits put a shortcut in parentheses, after a tab or after a space. After a space only a chord counts,
/// because "Cell F5" is not "Cell".
fn without_shortcut(folded: &str, had_tab: bool) -> Option<&str> {
    let bracketed = folded.strip_suffix(')').and_then(|open| open.rsplit_once('('));
    let (name, keys) = bracketed.or_else(|| folded.rsplit_once(' '))?;
    let is_chord = keys
        .split_once('+')
        .is_some_and(|(first, rest)| MODIFIERS.contains(&first.trim()) && !rest.is_empty());
    let is_key = || {
        let function = keys.strip_prefix('f').and_then(|number| number.parse::<u8>().ok());
        LONE_KEYS.contains(&keys) || matches!(function, Some(1..=24))
    };
    (is_chord || ((had_tab || bracketed.is_some()) && is_key())).then(|| name.trim_end())
}

/// Whether there is nothing in `text` for a person to read.
pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || is_invisible(c))
}

/// U+FFFC stands for a child in a container's text.
fn is_invisible(c: char) -> bool {
    let is_zero_width = matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}');
    is_zero_width || is_direction_control(c) || matches!(c, '\u{ad}' | '\u{fe0e}' | '\u{fe0f}' | '\u{fffc}')
}

fn is_direction_control(c: char) -> bool {
    matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether `c` could break a line, reorder text or control a terminal.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() || is_direction_control(c) || matches!(c, '\u{2028}' | '\u{2029}')
}

/// Quotes `text` as a JSON string that every viewer shows on one line.
pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for c in text.chars() {
        match c {
            '"' => quoted.push_str("\\\""),
            '\\' => quoted.push_str("\\\\"),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            _ if is_unsafe(c) => drop(write!(quoted, "\\u{:04x}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    quoted.push('"');
    quoted
}

/// The first `max_chars` characters.
pub fn cut(text: &str, max_chars: usize) -> &str {
    text.char_indices().nth(max_chars).map_or(text, |(end, _)| &text[..end])
}

/// At most `max_chars` characters, quoted. An ellipsis after the closing quote says that there is more.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    let start = cut(text, max_chars);
    quote(start) + if start.len() < text.len() { "…" } else { "" }
}

/// Replaces each character that `is_unsafe` with a space.
pub fn one_line(text: &str) -> String {
    text.replace(is_unsafe, " ")
}

/// Sixteen hex digits that are the same in every process and build (FNV-1a). The hash is not cryptographic.
pub fn digest(bytes: impl IntoIterator<Item = u8>) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, step))
}

/// `1 step`, `2 steps`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
}

/// Returns the name that `given` most likely misspells.
pub fn nearest<'n>(given: &str, names: impl IntoIterator<Item = &'n str>) -> Option<&'n str> {
    const LONGEST_NAME: usize = 64;
    if given.len() > LONGEST_NAME {
        return None;
    }
    let letters = |name: &str| {
        let mut letters: Vec<char> = name.chars().collect();
        letters.sort_unstable();
        letters
    };
    let given = fold_key(given);
    let score = |name: &'n str| {
        let folded = fold_key(name);
        let distance = strsim::osa_distance(&given, &folded);
        let shared_start = given.bytes().zip(folded.bytes()).take_while(|(a, b)| a == b).count();
        // Typos, a changed ending (`allowedApps`), or swapped words (`lockTarget`).
        let near =
            distance <= (folded.len() + 1) / 3 || shared_start >= 6 || letters(&given) == letters(&folded);
        near.then_some((distance, name))
    };
    names.into_iter().filter_map(score).min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_removes_what_a_person_does_not_see() {
        assert_eq!(fold("  Save\u{a0}\tAs…      "), "save as...");
        assert_eq!(fold("Don’t \u{200b}Sa\u{ad}ve\u{200e}"), "don't save");
        assert_eq!(fold("GRU\u{308}SSE"), fold("grüße"));
        assert_eq!(fold("ΟΔΟΣ"), fold("οδος"));
    }

    #[test]
    fn a_name_matches_whole_but_for_its_decoration() {
        for name in
            ["save", "Save (Ctrl+S)", "Save\tCtrl+S", "Save… Strg+S", "Save (F2)", "Save\tF2", "Save:"]
        {
            assert!(same_name("Save", name), "{name}");
        }
        for name in ["Save As", "Saved", "Save (Home)", "Save (2)", "Save F5", "Save a+b", ""] {
            assert!(!same_name("Save", name), "{name}");
        }
        assert!(same_name("Save As...", "Save As…\tCtrl+Shift+S"));
        assert!(same_name("Search", "Search (Ctrl+F)…") && same_name("A - Z", "A – Z"));
        assert!(same_name("Save", "\u{f0c7} Save") && same_name("Next", "Next\u{e5c8}"));
        assert!(!same_name("", "...") && !same_name("", "\u{f0c7}"));
    }

    #[test]
    fn the_same_text_has_the_same_white_space() {
        assert!(same_text("One\u{a0}two…\r\nthree\u{200b}", "one two...\nthree"));
        for other in ["a b", "a  b", "a\n\nb", "a\tb", "a\nb\n", " a\nb", "ab"] {
            assert!(!same_text("a\nb", other), "{other:?}");
        }
    }

    #[test]
    fn quoted_text_is_json_on_one_line() {
        let hostile = "a\"\\\n\u{1b}[2J\u{85}\u{9b}\u{2028}\u{202e}世";
        let quoted = quote(hostile);
        assert_eq!(quoted, r#""a\"\\\n\u001b[2J\u0085\u009b\u2028\u202e世""#);
        assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), hostile);
        assert_eq!(excerpt("世界世界", 2), "\"世界\"…");
        assert_eq!(excerpt("世界", 2), "\"世界\"");
    }
}
