//! Finds the JSON in a text that may be Markdown.

use std::ops::Range;

use crate::fault::{Faults, Severity};

/// Where the JSON is: all of the text, or the inside of its one Markdown code block.
pub(super) fn body(text: &str, faults: &Faults) -> Option<Range<usize>> {
    // Old Windows tools end a file with Ctrl+Z, and a crash can pad one with zeros.
    let text = text.trim_end_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\u{1A}');
    if text.trim_start().starts_with(['{', '[', '/']) {
        return Some(0..text.len());
    }
    // A fence is at the start or end of a line, so it cannot be inside a JSON string.
    let is_edge = |next: Option<char>| next.is_none_or(|c| matches!(c, '\n' | '\r'));
    let mut fences = Vec::new();
    let mut searched = 0;
    while let Some(at) =
        text[searched..].find(['`', '~']).map(|at| searched + at).filter(|_| fences.len() < 3)
    {
        searched = text.len() - text[at..].trim_start_matches(['`', '~']).len();
        let starts_line = || is_edge(text[..at].trim_end_matches([' ', '\t']).chars().next_back());
        if searched - at >= 3
            && (is_edge(text[searched..].trim_start_matches([' ', '\t']).chars().next()) || starts_line())
        {
            fences.push(at..searched);
        }
    }
    let Some(opening) = fences.first() else { return Some(0..text.len()) };
    if let Some(another) = fences.get(2) {
        let message = "This is a second Markdown code block, so it is unclear which one is meant.";
        faults.add(Severity::Error, another.start, "", message.into(), "Keep only one.".into());
        return None;
    }
    let inside = &text[opening.end..fences.get(1).map_or(text.len(), |closing| closing.start)];
    let language = inside.find(['\n', '\r', '{', '[']).unwrap_or(inside.len());
    Some(opening.end + language..opening.end + inside.len())
}
