//! What is wrong with a command whatever the screen shows.

use deskhand_model::cell::CellRange;
use deskhand_model::text::is_blank;
use deskhand_model::{ErrorType, Result, limits};

use crate::{Command, Condition, TextExtent};

impl Command {
    /// Judges its text, path, range or count, so that a flow can learn of a fault before its first step.
    pub fn check_text(&self) -> Result<()> {
        match self {
            Self::Fill { text, .. } | Self::Type { text, .. } => check_text(text),
            Self::Menu { path } => crate::act::menu_path(path).map(drop),
            Self::Table { range: Some(range), .. } => range.parse::<CellRange>().map(drop),
            Self::Scroll { amount, .. } if !(1..=limits::SCROLL_NOTCHES).contains(amount) => refuse(
                format!("A scroll takes from 1 to {} notches, not {amount}.", limits::SCROLL_NOTCHES),
                "To go to an element, use `reveal`; to the end of a text, press Ctrl+End.",
            ),
            Self::Click { count, .. } if !(1..=3).contains(count) => refuse(
                format!("A click is single, double or triple, not {count}-fold."),
                "Send more clicks one by one.",
            ),
            Self::Wait(condition) | Self::Assert(condition) => match condition {
                Condition::Text { expected, extent: TextExtent::Part, .. } if is_blank(expected) => refuse(
                    "The text to look for is empty, and every element contains that.",
                    "Give the text. To check that an element is empty, ask for an exact match.",
                ),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }
}

fn refuse(message: impl Into<String>, hint: &str) -> Result<()> {
    Err(ErrorType::InvalidParameter.because(message).with_hint(hint))
}

pub(super) fn check_text(text: &str) -> Result<()> {
    if text.len() > limits::TEXT_BYTES {
        let message = format!("The text is {} bytes long, past the limit of 1 MB.", text.len());
        return refuse(message, "Send it in parts, or open it as a file.");
    }
    match text.chars().find(|character| character.is_control() && !matches!(character, '\n' | '\r' | '\t')) {
        Some(control) => refuse(
            format!("The text holds the control character U+{:04X}, which no key types.", u32::from(control)),
            "Use `press` for keys such as Escape and Backspace.",
        ),
        None => Ok(()),
    }
}
