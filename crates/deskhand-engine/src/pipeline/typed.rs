//! How a field's text after typing compares with what the keys imply.

use deskhand_backend::TextSelection;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typed {
    Exactly,
    /// The text is there, but what it replaced or where it should be is not known.
    Unproven,
    /// The text is there, with indents, brackets or a completion that the application added.
    WithAdditions,
    Not,
}

/// `selection` is where the keys went in `old`, if that is known.
pub fn compare_typed(old: &str, selection: Option<&TextSelection>, typed: &str, now: &str) -> Typed {
    let (prefix, suffix) = common_ends(old, now);
    // Each place at which the text would leave all before and after it as it was.
    let is_there = || {
        let starts = now.len().saturating_sub(suffix + typed.len())..=prefix;
        starts.into_iter().any(|start| now.get(start..).is_some_and(|rest| rest.starts_with(typed)))
    };
    let is_inserted = || now.len() == old.len() + typed.len() && is_there();
    let gained = match selection {
        Some(selection) if is_same_text(now, &selection.replaced_by(typed)) => return Typed::Exactly,
        // A browser may report the caret late.
        Some(_) if is_inserted() => return Typed::Unproven,
        Some(TextSelection { before, after, .. }) => {
            now.strip_prefix(before.as_str()).and_then(|rest| rest.strip_suffix(after.as_str()))
        }
        None if is_inserted() => return Typed::Exactly,
        None if now.len() < old.len() + typed.len() && is_there() => return Typed::Unproven,
        None => now.get(prefix..now.len() - suffix.min(now.len() - prefix)),
    };
    // An editor may also remove indents.
    let unindented =
        typed.split('\n').enumerate().map(|(at, line)| if at > 0 { line.trim_start() } else { line });
    match gained {
        Some(gained) if is_subsequence(&unindented.collect::<Vec<_>>().join("\n"), gained) => {
            Typed::WithAdditions
        }
        _ => Typed::Not,
    }
}

/// Rich text ends in a line break of its own, and a browser keeps a space at a line's end as a no-break space.
pub fn is_same_text(now: &str, wanted: &str) -> bool {
    let (now, wanted) = (now.replace('\u{a0}', " "), wanted.replace('\u{a0}', " "));
    now == wanted || now.strip_suffix('\n') == Some(&wanted)
}

/// Whether all the letters and digits of `wanted` are in `now`, in order. Autocorrection changes case and
/// punctuation, and a list adds its markers.
pub fn has_letters(now: &str, wanted: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    is_subsequence(&letters(wanted), &letters(now))
}

fn is_subsequence(part: &str, whole: &str) -> bool {
    let mut rest = whole.chars();
    part.chars().all(|wanted| rest.any(|character| character == wanted))
}

/// How many bytes the two share at their starts, and at their ends. The two spans may overlap.
pub fn common_ends(one: &str, other: &str) -> (usize, usize) {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(one, other)| one == other).map(|(character, _)| character.len_utf8()).sum()
    }
    (shared(one.chars().zip(other.chars())), shared(one.chars().rev().zip(other.chars().rev())))
}

#[cfg(test)]
mod tests {
    use super::Typed::*;
    use super::*;

    /// `old` has a bar before and after its selection, or none if that is unknown.
    fn typing(old: &str, typed: &str, now: &str) -> Typed {
        let selection = <[&str; 3]>::try_from(old.split('|').collect::<Vec<_>>()).ok().map(|parts| {
            let [before, selected, after] = parts.map(str::to_owned);
            TextSelection { before, selected, after }
        });
        compare_typed(&old.replace('|', ""), selection.as_ref(), typed, now)
    }

    #[test]
    fn only_the_implied_text_is_exact() {
        assert_eq!(typing("0||", "00", "000"), Exactly);
        assert_eq!(typing("|0|", "00", "00"), Exactly);
        assert_eq!(typing("а|б|в", "🙂", "а🙂в"), Exactly);
        assert_eq!(typing("aba", "ba", "ababa"), Exactly);
        assert_eq!(typing("0||", "00", "00"), Not);
        assert_eq!(typing("ab||cd", "X", "abXd"), Not);
        assert_eq!(typing("ab||", "ab", "ab"), Not);
        assert_eq!(typing("x||", "abc", "xABC"), Not);
        assert_eq!(typing("я", "яю", "яэ"), Not);
    }

    #[test]
    fn an_unknown_selection_may_have_been_replaced() {
        assert_eq!(typing("0", "00", "00"), Unproven);
        assert_eq!(typing("Click to add", "one", "one"), Unproven);
        assert_eq!(typing("||ab", "c", "abc"), Unproven);
    }

    #[test]
    fn what_an_editor_adds_is_no_failure() {
        assert_eq!(typing("x = ||;", "f(", "x = f();"), WithAdditions);
        assert_eq!(typing("||", "Li", "Lima"), WithAdditions);
        assert_eq!(typing("a", "{\n  b\n}", "a{\n\tb\n}"), WithAdditions);
        assert!(has_letters("• Hello “world”", "hello \"world\"") && !has_letters("Hello", "hello w"));
    }
}
