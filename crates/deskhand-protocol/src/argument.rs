//! One argument of a verb, as front ends need to know it.

use std::path::PathBuf;

use deskhand_backend::keys::{parse_chords, parse_modifiers};
use deskhand_backend::{Button, Direction};
use deskhand_base::{ErrorType, Result};
use deskhand_tree::cell::CellRange;
use deskhand_tree::selector::Locator;
use serde::Serialize;
use serde_json::{Value, json};

use crate::verbs::{Caret, ElementState, MenuState};
use crate::{Offset, Waypoint, parse};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    Text,
    /// Text that picks something out, such as an option.
    Name,
    /// Text to type, which may be empty and may be a password.
    Typed,
    /// Text for the clipboard, which may be long and may be a password.
    Content,
    /// Text to look for. It may be empty only if `exact` is set.
    Expected,
    Selector,
    Keys,
    MenuPath,
    /// Keys to hold, such as `Ctrl+Shift`.
    Modifiers,
    /// A place in an element, such as `10,20` or `25%,50%`.
    Offset,
    /// A list of offsets or points.
    Waypoints,
    /// Such as `3:7`.
    Lines,
    /// Cells, such as `A1:C20`.
    Range,
    /// Pixels, such as `0,0,800,600`.
    Region,
    /// A program or an address.
    Path,
    /// A file to write. Flows and models do not choose it.
    File,
    /// A list of names. One name alone needs no list.
    Names,
    /// A list of texts.
    Words,
    /// A list of `NAME=VALUE`.
    Environment,
    Flag,
    Count(u32, u32),
    Choice(&'static [&'static str]),
}

impl Kind {
    pub fn is_list(self) -> bool {
        matches!(self, Self::Words | Self::Names | Self::Waypoints | Self::Environment)
    }

    /// Whether the text goes into an application, and so may hold a secret.
    pub fn is_sent(self) -> bool {
        matches!(self, Self::Typed | Self::Content)
    }
}

/// A flag of the command line that stands for one value of an argument.
#[derive(Debug, Serialize)]
pub struct Shorthand {
    pub name: &'static str,
    pub value: Value,
    pub help: &'static str,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Argument {
    /// Its key in JSON, in camel case.
    pub name: String,
    pub kind: Kind,
    pub help: String,
    pub required: bool,
    /// What it is when it is left out.
    pub default: Value,
    /// Its name on the command line, unless it goes by its position there.
    pub option: Option<String>,
    pub short: Option<char>,
    pub shorthands: Vec<Shorthand>,
    /// Arguments that cannot be given with it.
    pub excludes: &'static [&'static str],
    /// Arguments of which one must be given with it.
    pub needs: &'static [&'static str],
}

impl Argument {
    pub(crate) fn new<T: Field>(field: &str, help: &[&str], default: &T) -> Self {
        let words = field.split('_').enumerate();
        let name =
            words.map(|(at, word)| if at == 0 { word.into() } else { word[..1].to_uppercase() + &word[1..] });
        Self {
            name: name.collect(),
            kind: T::KIND,
            help: help.concat().trim().to_owned(),
            required: T::REQUIRED,
            default: if T::REQUIRED { Value::Null } else { json!(default) },
            option: Some(field.replace('_', "-")),
            short: None,
            shorthands: Vec::new(),
            excludes: &[],
            needs: &[],
        }
    }

    /// An optional argument that a front end has of its own.
    pub fn own(name: &str, kind: Kind, help: &str) -> Self {
        Self::new(name, &[help], &None::<String>).kind(kind)
    }

    pub(crate) fn kind(self, kind: Kind) -> Self {
        let usual = match kind {
            Kind::Selector => {
                "The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12)"
            }
            Kind::Offset => {
                "Where in the element: pixels from its top left corner, or percentages such as 25%,50%"
            }
            Kind::Modifiers => "Keys to hold meanwhile, such as Ctrl+Shift",
            Kind::Lines => "Only these lines, counted from 1, such as 3:7",
            Kind::Typed | Kind::Content => "The text. {{secret:NAME}} stands for that environment variable",
            _ => "",
        };
        Self { kind, help: if self.help.is_empty() { usual.to_owned() } else { self.help }, ..self }
    }

    pub(crate) fn positional(self) -> Self {
        Self { option: None, ..self }
    }

    /// A selector that goes by its position.
    pub(crate) fn element(self) -> Self {
        self.kind(Kind::Selector).positional()
    }

    pub(crate) fn range(self, least: u32, most: u32) -> Self {
        self.kind(Kind::Count(least, most))
    }

    pub(crate) fn required(self) -> Self {
        Self { required: true, default: Value::Null, ..self }
    }

    pub(crate) fn option(self, name: &str) -> Self {
        Self { option: Some(name.to_owned()), ..self }
    }

    pub(crate) fn short(self, letter: char) -> Self {
        Self { short: Some(letter), ..self }
    }

    pub(crate) fn shorthand(
        mut self,
        name: &'static str,
        value: impl Into<Value>,
        help: &'static str,
    ) -> Self {
        self.shorthands.push(Shorthand { name, value: value.into(), help });
        self
    }

    pub(crate) fn excludes(self, excludes: &'static [&'static str]) -> Self {
        Self { excludes, ..self }
    }

    pub(crate) fn needs(self, needs: &'static [&'static str]) -> Self {
        Self { needs, ..self }
    }

    /// The JSON Schema of its value.
    pub fn schema(&self) -> Value {
        match self.kind {
            Kind::Flag => json!({"type": "boolean"}),
            Kind::Count(least, most) => json!({"type": "integer", "minimum": least, "maximum": most}),
            Kind::Choice(names) => json!({"type": "string", "enum": names}),
            kind if kind.is_list() => json!({"type": "array", "items": {"type": "string"}}),
            _ => json!({"type": "string"}),
        }
    }

    /// Checks the syntax or the range of a value of the right type.
    pub fn check(&self, value: &Value) -> Result<()> {
        match (self.kind, value.as_str(), value.as_u64()) {
            (Kind::Typed, Some(text), _) => parse::check_typed(text),
            (Kind::Content, Some(text), _) => parse::check_content(text),
            (Kind::Modifiers, Some(text), _) => parse_modifiers(text).map(drop),
            (Kind::Offset, Some(text), _) => text.parse::<Offset>().map(drop),
            (Kind::Waypoints, Some(text), _) => text.parse::<Waypoint>().map(drop),
            (Kind::Environment, Some(text), _) => parse::variable(text).map(drop),
            (Kind::Lines, Some(text), _) => parse::lines(text).map(drop),
            (Kind::Selector, Some(text), _) => Locator::parse(text).map(drop),
            (Kind::Keys, Some(text), _) => parse_chords(text).map(drop),
            (Kind::MenuPath, Some(text), _) => parse::menu_path(text).map(drop),
            (Kind::Range, Some(text), _) => text.parse::<CellRange>().map(drop),
            (Kind::Region, Some(text), _) => parse::region(text).map(drop),
            (Kind::Count(least, most), _, Some(count)) if !(least.into()..=most.into()).contains(&count) => {
                Err(ErrorType::InvalidParameter
                    .because(format!("\"{}\" is {count}, which is out of range.", self.name))
                    .with_hint(format!("Give a number from {least} to {most}.")))
            }
            _ => value.as_array().into_iter().flatten().try_for_each(|item| self.check(item)),
        }
    }
}

/// A Rust type that an argument can have.
pub(crate) trait Field: Serialize {
    const KIND: Kind;
    const REQUIRED: bool = false;

    fn as_text(&self) -> Option<&str> {
        None
    }
}

impl Field for String {
    const KIND: Kind = Kind::Text;
    const REQUIRED: bool = true;

    fn as_text(&self) -> Option<&str> {
        Some(self)
    }
}

impl<T: Field> Field for Option<T> {
    const KIND: Kind = T::KIND;

    fn as_text(&self) -> Option<&str> {
        self.as_ref()?.as_text()
    }
}

impl Field for PathBuf {
    const KIND: Kind = Kind::File;
    const REQUIRED: bool = true;
}

impl Field for Vec<String> {
    const KIND: Kind = Kind::Words;
}

impl Field for bool {
    const KIND: Kind = Kind::Flag;
}

impl Field for u32 {
    const KIND: Kind = Kind::Count(0, Self::MAX);
}

impl Field for Button {
    const KIND: Kind = Kind::Choice(&["left", "right", "middle"]);
}

impl Field for Direction {
    const KIND: Kind = Kind::Choice(&["up", "down", "left", "right"]);
}

impl Field for Caret {
    const KIND: Kind = Kind::Choice(&["before", "after"]);
}

impl Field for MenuState {
    const KIND: Kind = Kind::Choice(&["enabled", "disabled", "checked", "unchecked"]);
}

impl Field for ElementState {
    #[rustfmt::skip]
    const KIND: Kind = Kind::Choice(&[
        "enabled", "disabled", "checked", "unchecked", "mixed", "selected", "unselected", "expanded", "collapsed", "focused",
        "unfocused", "editable", "readonly",
    ]);
}
