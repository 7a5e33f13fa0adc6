//! What `wait` and `assert` look for.

use crate::Command;
use crate::verbs::{Assert, Wait};

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// Several matches satisfy it.
    Exists {
        selector: String,
    },
    Gone {
        selector: String,
    },
    /// The element's value, else its name, ignoring case.
    Text {
        selector: String,
        expected: String,
        extent: TextExtent,
    },
    /// A window of the target, or of any application when there is no target, ignoring case.
    WindowTitle {
        expected: String,
        extent: TextExtent,
    },
    /// The front tab's address, ignoring case.
    Url {
        expected: String,
        extent: TextExtent,
    },
    ProcessRunning {
        name: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextExtent {
    Part,
    Whole,
}

impl Wait {
    /// Its arguments must have passed `Command::check_combination`.
    #[doc(hidden)]
    pub fn condition(&self) -> Condition {
        let Self { selector, gone, text, title, url, exact, process } = self.clone();
        let extent = if exact { TextExtent::Whole } else { TextExtent::Part };
        if let Some(expected) = url {
            return Condition::Url { expected, extent };
        }
        match (selector, text.or(title)) {
            (Some(selector), Some(expected)) => Condition::Text { selector, expected, extent },
            (Some(selector), None) if gone => Condition::Gone { selector },
            (Some(selector), None) => Condition::Exists { selector },
            (None, Some(expected)) => Condition::WindowTitle { expected, extent },
            (None, None) => Condition::ProcessRunning { name: process.unwrap_or_default() },
        }
    }
}

impl From<Condition> for Wait {
    fn from(condition: Condition) -> Self {
        let (none, is_whole) = (Self::default(), |extent| extent == TextExtent::Whole);
        match condition {
            Condition::Exists { selector } => Self { selector: Some(selector), ..none },
            Condition::Gone { selector } => Self { selector: Some(selector), gone: true, ..none },
            Condition::Text { selector, expected, extent } => {
                Self { selector: Some(selector), text: Some(expected), exact: is_whole(extent), ..none }
            }
            Condition::WindowTitle { expected, extent } => {
                Self { title: Some(expected), exact: is_whole(extent), ..none }
            }
            Condition::Url { expected, extent } => {
                Self { url: Some(expected), exact: is_whole(extent), ..none }
            }
            Condition::ProcessRunning { name } => Self { process: Some(name), ..none },
        }
    }
}

impl From<Condition> for Assert {
    fn from(condition: Condition) -> Self {
        Self(condition.into())
    }
}

impl Command {
    pub fn is_for_pages(&self) -> bool {
        self.definition().is_for_pages
            || matches!(self.condition(), Some(Condition::Url { .. }))
            || matches!(self, Self::Screenshot(shot) if shot.full_page)
            || matches!(self, Self::Navigate(navigate) if navigate.new_tab)
    }

    pub fn condition(&self) -> Option<Condition> {
        match self {
            Self::Wait(wait) | Self::Assert(Assert(wait)) => Some(wait.condition()),
            _ => None,
        }
    }
}
