//! The syntax of the arguments that only verbs use.

use std::ops::RangeInclusive;

use deskhand_base::text::excerpt;
use deskhand_base::{Error, ErrorType, Rect, Result, limits};

pub const MENU_PATH_HINT: &str = "Write a menu path like \"File > Save As\".";

pub fn menu_path(path: &str) -> Result<Vec<String>> {
    let separator = [" > ", "->"].into_iter().find(|separator| path.contains(separator)).unwrap_or(">");
    let names: Vec<String> = path.split(separator).map(|name| name.trim().to_owned()).collect();
    if names.iter().any(String::is_empty) || path.len() > limits::SELECTOR_BYTES {
        return Err(invalid(format!("{} is not a menu path.", excerpt(path, 80)), MENU_PATH_HINT));
    }
    Ok(names)
}

pub fn pattern(text: &str, case_sensitive: bool) -> Result<regex::Regex> {
    regex::RegexBuilder::new(text)
        .case_insensitive(!case_sensitive)
        .multi_line(true)
        .crlf(true)
        .build()
        .map_err(|error| {
            let cause = error.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            invalid(
                format!("{} is not a regular expression: {cause}.", excerpt(text, 80)),
                "Put a backslash before each of ( ) [ ] . * + ? that means itself. In JSON, write it twice.",
            )
        })
}

/// `NAME=VALUE`. The error leaves the text out, since it may be a password.
pub fn variable(text: &str) -> Result<(&str, &str)> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty() && !text.contains('\0'));
    pair.ok_or_else(|| invalid("A variable of the environment has no name.".to_owned(), "Write NAME=VALUE."))
}

pub fn region(text: &str) -> Result<Rect> {
    let numbers: Result<Vec<i32>, _> = text.split(',').map(|number| number.trim().parse()).collect();
    match numbers.as_deref() {
        Ok(&[x, y, width, height]) if width > 0 && height > 0 => Ok(Rect::new(x, y, width, height)),
        _ => Err(invalid(
            format!("{} is not a region.", excerpt(text, 80)),
            "Write four whole numbers with a width and a height above 0, such as 0,0,800,600.",
        )),
    }
}

/// Lines counted from 1, with both ends included: `3:7`, `3`, `3:` or `:7`.
pub fn lines(text: &str) -> Result<RangeInclusive<usize>> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    let number =
        |text: &str, open: usize| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    match number(first, 1).zip(number(last, usize::MAX)) {
        Some((first, last)) if 1 <= first && first <= last && !text.trim().is_empty() => Ok(first..=last),
        _ => Err(invalid(
            format!("{} is not a range of lines.", excerpt(text, 40)),
            "Count from 1, and write it like 3:7, 3 or 3: for the rest.",
        )),
    }
}

pub fn check_content(text: &str) -> Result<()> {
    match text.contains('\0') {
        true => Err(invalid(
            "The text holds U+0000, which ends a text on the clipboard.".to_owned(),
            "Remove it.",
        )),
        false if text.len() > limits::FILE_BYTES => Err(invalid(
            format!("The text is {} bytes long, past the limit of 16 MB.", text.len()),
            "Send it in parts.",
        )),
        false => Ok(()),
    }
}

pub fn check_typed(text: &str) -> Result<()> {
    if text.len() > limits::TEXT_BYTES {
        let message = format!("The text is {} bytes long, past the limit of 1 MB.", text.len());
        return Err(invalid(message, "Send it in parts, or open it as a file."));
    }
    match text.chars().find(|character| character.is_control() && !matches!(character, '\n' | '\r' | '\t')) {
        Some(control) => Err(invalid(
            format!("The text holds the control character U+{:04X}, which no key types.", u32::from(control)),
            "Use `press` for keys such as Escape and Backspace.",
        )),
        None => Ok(()),
    }
}

pub(crate) fn invalid(message: String, hint: &str) -> Error {
    ErrorType::InvalidParameter.because(message).with_hint(hint)
}
