//! Shortens texts for a report, so that checking a few words does not copy a whole document into it.
//!
//! Secrets must be masked first, since a part of one is not recognised.

use deskhand_base::text::{cut, fold};

const MOST_CHARS: usize = 2_000;
/// How much text is kept around the words that a check found.
const CONTEXT_CHARS: usize = 100;

pub(super) fn start(text: &str) -> String {
    between(text, 0, text.len())
}

/// The part of `text` that holds `wanted`.
pub(super) fn around(text: &str, wanted: &str) -> String {
    let wanted = fold(cut(wanted, CONTEXT_CHARS));
    // Folding changes lengths, so overlapping pieces are searched in place of the whole.
    let cuts: Vec<usize> = text.char_indices().step_by(CONTEXT_CHARS).map(|(at, _)| at).collect();
    let end_of = |piece: usize| cuts.get(piece + 3).copied().unwrap_or(text.len());
    let holds = |&piece: &usize| fold(&text[cuts[piece]..end_of(piece)]).contains(&wanted);
    let piece = (0..cuts.len()).find(holds).unwrap_or(0);
    between(text, cuts.get(piece).copied().unwrap_or(0), end_of(piece + 1))
}

/// An ellipsis marks each end that was cut.
fn between(text: &str, start: usize, end: usize) -> String {
    let part = cut(&text[start..end], MOST_CHARS);
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{part}{}", mark(start > 0), mark(start + part.len() < text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_gives_the_words_that_were_found_and_a_short_one_stays_whole() {
        let filler = "Größe ".repeat(5_000);
        let shown = around(&format!("{filler}Total:\n 12 €{filler}"), "total: 12");
        assert!(shown.starts_with('…') && shown.contains("Total:\n 12 €") && shown.ends_with('…'), "{shown}");
        assert_eq!(shown.chars().count(), 4 * CONTEXT_CHARS + 2);
        assert_eq!([around("Total: 12", "12"), around("", ""), start("é")], ["Total: 12", "", "é"]);
        assert_eq!(start(&filler).chars().count(), MOST_CHARS + 1);
    }
}
