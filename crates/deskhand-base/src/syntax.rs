//! Syntax errors that point at a position in the user's input.

use crate::{Error, ErrorType};

/// How many characters are shown on each side of the place.
const CONTEXT: usize = 40;

/// `invalid_parameter` for `source`, whose hint shows a caret under the byte at `offset`.
pub fn error_at(what: &str, source: &str, offset: usize, problem: &str, advice: &str) -> Error {
    let (before, after) = source.split_at(source.floor_char_boundary(offset));
    let column = before.chars().count();
    let plain = |c: char| if crate::text::is_unsafe(c) { ' ' } else { c };
    let mut line = String::from(if column > CONTEXT { "…" } else { "" });
    line.extend(before.chars().skip(column.saturating_sub(CONTEXT)).map(plain));
    let indent = " ".repeat(line.chars().count());
    line.extend(after.chars().take(CONTEXT).map(plain));
    if after.chars().nth(CONTEXT).is_some() {
        line.push('…');
    }
    ErrorType::InvalidParameter
        .because(format!("Cannot read the {what} at character {}: {problem}.", column + 1))
        .with_hint(format!("{advice}\n{line}\n{indent}^"))
}
