//! Groups words into lines by their positions.

use deskhand_backend::{OcrLine, OcrWord};
use deskhand_base::Rect;

/// Returns runs of neighbouring words in reading order. A gap wider than a space or two separates two labels.
pub(crate) fn gather(mut words: Vec<OcrWord>) -> Vec<OcrLine> {
    words.sort_by_key(|word| word.bounding_rect.x);
    let mut lines: Vec<OcrLine> = Vec::new();
    for word in words {
        match lines.iter_mut().rfind(|line| continues(line.bounding_rect, word.bounding_rect)) {
            Some(line) => {
                line.text = format!("{} {}", line.text, word.text);
                line.bounding_rect = line.bounding_rect.union(word.bounding_rect);
                line.words.push(word);
            }
            None => lines.push(OcrLine {
                text: word.text.clone(),
                bounding_rect: word.bounding_rect,
                words: vec![word],
            }),
        }
    }
    lines.sort_by_key(|line| line.bounding_rect.center().y);
    for row in lines.chunk_by_mut(|above, below| is_level(above.bounding_rect, below.bounding_rect)) {
        row.sort_by_key(|line| line.bounding_rect.x);
    }
    lines
}

fn continues(line: Rect, word: Rect) -> bool {
    is_level(line, word) && word.x - line.right() <= line.height.max(word.height) * 3 / 2
}

fn is_level(a: Rect, b: Rect) -> bool {
    let overlap = a.bottom().min(b.bottom()) - a.y.max(b.y);
    overlap * 2 > a.height.min(b.height)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_gap_parts_labels_and_rows_read_from_the_left() {
        let word = |text: &str, x, y| OcrWord {
            text: text.into(),
            bounding_rect: Rect::new(x, y, 30, 10),
            confidence: None,
        };
        let words =
            vec![word("Below", 0, 30), word("Cancel", 200, 9), word("As", 45, 11), word("Save", 10, 10)];
        let lines = gather(words);
        assert_eq!(lines.iter().map(|line| &line.text).collect::<Vec<_>>(), ["Save As", "Cancel", "Below"]);
        assert_eq!(lines[0].bounding_rect, Rect::new(10, 10, 65, 11));
    }
}
