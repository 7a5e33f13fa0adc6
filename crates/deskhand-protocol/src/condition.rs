//! What `wait` and `assert` look for.

use deskhand_base::Result;
use deskhand_base::text::{fold, same_text};

use crate::verbs::{Assert, ElementState, Wait};
use crate::{Command, parse};

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// Several matches satisfy it.
    Exists {
        selector: String,
    },
    Gone {
        selector: String,
    },
    Count {
        selector: String,
        count: u32,
    },
    State {
        selector: String,
        state: ElementState,
    },
    /// The element's value, else its name.
    Text {
        selector: String,
        test: TextTest,
    },
    /// A window of the target, or of any application when there is no target.
    WindowTitle(TextTest),
    /// The front tab's address.
    Url(TextTest),
    ProcessRunning {
        name: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct TextTest {
    pub expected: String,
    pub extent: TextExtent,
    pub case_sensitive: bool,
    /// It holds if the text does not fit.
    pub is_negated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextExtent {
    Part,
    Whole,
    /// A regular expression that matches somewhere.
    Pattern,
}

impl TextTest {
    /// In any letter case.
    pub fn new(expected: impl Into<String>, extent: TextExtent) -> Self {
        Self { expected: expected.into(), extent, case_sensitive: false, is_negated: false }
    }

    pub fn holds(&self, text: &str) -> Result<bool> {
        Ok(self.fits(text)? != self.is_negated)
    }

    pub fn fits(&self, text: &str) -> Result<bool> {
        // Folding leaves only marks where the capitals were, so that all its other leniency stays.
        let marked = |text: &str| match self.case_sensitive {
            true => text
                .chars()
                .flat_map(|c| c.is_uppercase().then_some('\u{fdd0}').into_iter().chain([c]))
                .collect(),
            false => text.to_owned(),
        };
        Ok(match self.extent {
            TextExtent::Pattern => parse::pattern(&self.expected, self.case_sensitive)?.is_match(text),
            TextExtent::Whole => same_text(&marked(text), &marked(&self.expected)),
            TextExtent::Part => {
                let (text, expected) = (fold(&marked(text)), fold(&marked(&self.expected)));
                text.match_indices(&expected).any(|(at, _)| !text[..at].ends_with('\u{fdd0}'))
            }
        })
    }

    /// What a text that fails it does, such as "does not contain".
    pub fn failure(&self) -> &'static str {
        match (self.extent, self.is_negated) {
            (TextExtent::Part, false) => "does not contain",
            (TextExtent::Whole, false) => "is not",
            (TextExtent::Pattern, false) => "does not match",
            (TextExtent::Part, true) => "still contains",
            (TextExtent::Whole, true) => "is still",
            (TextExtent::Pattern, true) => "still matches",
        }
    }
}

impl Wait {
    /// Its arguments must have passed `Command::check_combination`.
    #[doc(hidden)]
    pub fn condition(&self) -> Condition {
        let Self {
            selector,
            gone,
            count,
            state,
            text,
            title,
            url,
            exact,
            regex,
            case_sensitive,
            negate,
            process,
        } = self.clone();
        let extent = match (exact, regex) {
            (_, true) => TextExtent::Pattern,
            (true, _) => TextExtent::Whole,
            _ => TextExtent::Part,
        };
        let test = |expected| TextTest { expected, extent, case_sensitive, is_negated: negate };
        let Some(selector) = selector else {
            let running = || Condition::ProcessRunning { name: process.unwrap_or_default() };
            return (url.map(test).map(Condition::Url))
                .or(title.map(test).map(Condition::WindowTitle))
                .unwrap_or_else(running);
        };
        match (text, count, state) {
            (Some(text), ..) => Condition::Text { selector, test: test(text) },
            (_, Some(count @ 1..), _) => Condition::Count { selector, count },
            (.., Some(state)) => Condition::State { selector, state },
            _ if gone || count.is_some() => Condition::Gone { selector },
            _ => Condition::Exists { selector },
        }
    }
}

impl From<Condition> for Wait {
    fn from(condition: Condition) -> Self {
        let on = |selector| Self { selector: Some(selector), ..Self::default() };
        let with = |TextTest { extent, case_sensitive, is_negated, .. }: &TextTest| Self {
            exact: *extent == TextExtent::Whole,
            regex: *extent == TextExtent::Pattern,
            case_sensitive: *case_sensitive,
            negate: *is_negated,
            ..Self::default()
        };
        match condition {
            Condition::Exists { selector } => on(selector),
            Condition::Gone { selector } => Self { gone: true, ..on(selector) },
            Condition::Count { selector, count } => Self { count: Some(count), ..on(selector) },
            Condition::State { selector, state } => Self { state: Some(state), ..on(selector) },
            Condition::Text { selector, test } => {
                Self { selector: Some(selector), text: Some(test.expected.clone()), ..with(&test) }
            }
            Condition::WindowTitle(test) => Self { title: Some(test.expected.clone()), ..with(&test) },
            Condition::Url(test) => Self { url: Some(test.expected.clone()), ..with(&test) },
            Condition::ProcessRunning { name } => Self { process: Some(name), ..Self::default() },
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
            || matches!(self.condition(), Some(Condition::Url(_)))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letter_case_counts_only_when_asked_for() {
        for (expected, extent, in_any_case, in_its_own) in [
            ("saved", TextExtent::Part, true, false),
            ("Saved  2", TextExtent::Part, true, true),
            ("aved", TextExtent::Part, true, true),
            ("SAVED 2 files", TextExtent::Whole, true, false),
            (r"^saved \d", TextExtent::Pattern, true, false),
            (r"^\d", TextExtent::Pattern, false, false),
        ] {
            let holds = |case_sensitive| {
                TextTest { case_sensitive, ..TextTest::new(expected, extent) }.holds("Saved 2 files")
            };
            assert_eq!((holds(false), holds(true)), (Ok(in_any_case), Ok(in_its_own)), "{expected}");
        }
    }
}
