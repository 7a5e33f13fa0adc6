//! Places in an element's text, its selection and its formatting.
//!
//! A position counts the characters of `Accessibility::text`, with CRLF as one. Each backend converts it to its
//! toolkit's units.

use deskhand_tree::NodeId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Stands in a toolkit's text for a picture or another element.
pub const EMBEDDED: char = '\u{FFFC}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextPosition {
    pub element: NodeId,
    pub position: usize,
}

/// The byte offset of each character of a toolkit's text that counts as a position.
pub fn positions(text: &str) -> impl Iterator<Item = usize> {
    let counts = |&(at, character): &(usize, char)| {
        character != EMBEDDED && !(character == '\n' && text[..at].ends_with('\r'))
    };
    text.char_indices().filter(counts).map(|(at, _)| at)
}

/// The part of a toolkit's text before `position`.
pub fn text_before(text: &str, position: usize) -> &str {
    &text[..positions(text).nth(position).unwrap_or(text.len())]
}

/// Three texts and no offsets, because toolkits count characters differently.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct TextSelection {
    pub before: String,
    /// Empty for a caret.
    pub selected: String,
    pub after: String,
}

impl TextSelection {
    /// A caret after `text`.
    pub fn at_end_of(text: &str) -> Self {
        Self { before: text.to_owned(), ..Self::default() }
    }

    /// The whole text, with `text` in place of the selection.
    pub fn replaced_by(&self, text: &str) -> String {
        [&self.before, text, &self.after].concat()
    }

    #[must_use]
    pub fn map(self, change: impl Fn(&str) -> String) -> Self {
        Self { before: change(&self.before), selected: change(&self.selected), after: change(&self.after) }
    }
}

/// A stretch of text with one format. What the application does not tell is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TextRun {
    pub text: String,
    /// As in CSS: 400 is normal, and 700 is bold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slant: Option<Slant>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub underline: bool,
    /// In points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<f64>,
    /// Such as `#ff0000`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub font: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Slant {
    Normal,
    Italic,
}

impl TextRun {
    pub fn hex_color([red, green, blue]: [u8; 3]) -> String {
        format!("#{red:02x}{green:02x}{blue:02x}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_skips_pictures_and_never_splits_a_line_break() {
        let before = |position| text_before("🙂\u{FFFC}a\r\nb", position);
        assert_eq!([0, 2, 3, 9].map(before), ["", "🙂\u{FFFC}a", "🙂\u{FFFC}a\r\n", "🙂\u{FFFC}a\r\nb"]);
    }
}
