//! Finds a phrase among recognised words.

use deskhand_backend::Recognized;
use deskhand_base::Rect;
use deskhand_base::text::fold;

/// Finds `wanted` as one or more whole words of a line, after folding. The results are in reading order.
///
/// Matches that fill a whole line take precedence: `Save` finds "Save As" only if there is no "Save".
pub fn find_text(recognized: &Recognized, wanted: &str) -> Vec<Rect> {
    let wanted = without_spaces(wanted);
    if wanted.is_empty() {
        return Vec::new();
    }
    let (mut alone, mut among_others) = (Vec::new(), Vec::new());
    for line in &recognized.lines {
        let words: Vec<_> = line.words.iter().map(|word| without_spaces(&word.text)).collect();
        let mut start = 0;
        while start < words.len() {
            let Some(count) = words_that_spell(&words[start..], &wanted) else {
                start += 1;
                continue;
            };
            let mut others = words[..start].iter().chain(&words[start + count..]);
            let places =
                if others.any(|word| has_alphanumeric(word)) { &mut among_others } else { &mut alone };
            let boxes = line.words[start..start + count].iter().map(|word| word.bounding_rect);
            places.extend(boxes.reduce(Rect::union));
            start += count;
        }
    }
    if alone.is_empty() { among_others } else { alone }
}

/// Whether `wanted` is the whole caption in `area`, such as a menu item's. A wide gap separates a tick or a shortcut.
pub fn has_caption(recognized: &Recognized, area: Rect, wanted: &str) -> bool {
    let all = recognized.lines.iter().flat_map(|line| &line.words);
    let mut words: Vec<_> = all.filter(|word| area.contains(word.bounding_rect.center())).collect();
    words.sort_by_key(|word| word.bounding_rect.x);
    let height = words.iter().map(|word| word.bounding_rect.height).max().unwrap_or(0);
    let bare = |text: &str| without_spaces(text).trim_end_matches(['.', ':']).to_owned();
    let pieces = words.chunk_by(|left, right| right.bounding_rect.x - left.bounding_rect.right() < height);
    let mut pieces =
        pieces.map(|piece| bare(&piece.iter().map(|word| word.text.as_str()).collect::<String>()));
    // An engine reads a tick or an icon as a single character.
    let wanted = bare(wanted);
    !wanted.is_empty() && pieces.find(|piece| piece.chars().count() > 1 || *piece == wanted) == Some(wanted)
}

/// OCR engines add and lose spaces, and put them between Chinese characters.
fn without_spaces(text: &str) -> String {
    fold(text).replace(' ', "")
}

fn has_alphanumeric(text: &str) -> bool {
    text.chars().any(char::is_alphanumeric)
}

/// Returns how many leading words spell `wanted`. Punctuation may surround them, as in "(Save)" or "Name:".
fn words_that_spell(words: &[String], wanted: &str) -> Option<usize> {
    let first = &words[0];
    let mut spelt = String::new();
    for (index, word) in words.iter().enumerate() {
        spelt += word;
        if let Some(start) = spelt.find(wanted) {
            let (before, after) = (&spelt[..start], &spelt[start + wanted.len()..]);
            // A sign or a decimal point makes another number.
            let changes_number =
                wanted.starts_with(|c: char| c.is_ascii_digit()) && before.ends_with(['-', '.']);
            let is_whole = !has_alphanumeric(before) && !has_alphanumeric(after) && !changes_number;
            return (is_whole && start < first.len()).then_some(index + 1);
        }
        if spelt.len() > first.len() + wanted.len() {
            break;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use deskhand_backend::{OcrLine, OcrWord};

    use super::*;

    /// The row, the first word and the number of words of each match.
    fn found(lines: &[&str], wanted: &str) -> Vec<(i32, i32, i32)> {
        let line = |(row, text): (i32, &&str)| {
            let word = |(column, text): (i32, &str)| OcrWord {
                text: text.into(),
                bounding_rect: Rect::new(column, row, 1, 1),
                confidence: None,
            };
            OcrLine { words: (0..).zip(text.split(' ')).map(word).collect(), ..OcrLine::default() }
        };
        let recognized = Recognized { lines: (0..).zip(lines).map(line).collect(), ..Recognized::default() };
        find_text(&recognized, wanted).into_iter().map(|rect| (rect.y, rect.x, rect.width)).collect()
    }

    #[test]
    fn only_whole_words_match() {
        assert_eq!(found(&["Saved autosave", "to (SAVE) it", "save: now"], "Save"), [(1, 1, 1), (2, 0, 1)]);
        assert_eq!(found(&["1408 408.5 -408 408."], "408"), [(0, 3, 1)]);
        assert_eq!(found(&["anything"], " "), []);
    }

    #[test]
    fn a_phrase_spans_neighbours_but_not_lines() {
        assert_eq!(found(&["File | Save As… Quit", "Save", "As"], "save as"), [(0, 2, 2)]);
        assert_eq!(found(&["Don’t Save"], "Don't save"), [(0, 0, 2)]);
        assert_eq!(found(&["世 界"], "世界"), [(0, 0, 2)]);
    }

    #[test]
    fn a_caption_matches_whole_and_without_its_shortcut() {
        let word = |(text, x): (&str, i32)| OcrWord {
            text: text.into(),
            bounding_rect: Rect::new(x, 0, 30, 10),
            confidence: None,
        };
        let words = [("v", 0), ("Save", 50), ("As...", 84), ("Delete", 160)].map(word).into();
        let read =
            Recognized { lines: vec![OcrLine { words, ..OcrLine::default() }], ..Recognized::default() };
        let has = |y, wanted| has_caption(&read, Rect::new(0, y, 200, 20), wanted);
        assert_eq!(
            [has(0, "save as"), has(0, "Save As…"), has(0, "Save"), has(20, "Save As")],
            [true, true, false, false]
        );
        assert!(!has(0, "Delete") && !has(0, "Save As+"));
    }

    #[test]
    fn a_label_that_stands_alone_wins() {
        assert_eq!(found(&["Save As", "> Save", "Save All"], "Save"), [(1, 1, 1)]);
    }
}
