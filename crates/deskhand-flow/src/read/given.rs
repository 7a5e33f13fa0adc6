//! Reads a step's keys as the arguments of its verb.

use deskhand_base::text;
use deskhand_protocol::{Argument, Kind, TextExtent, TextTest, parse};
use serde_json::Value;

use super::action::Action;
use super::fields::Fields;
use super::syntax::Syntax;
use super::unused;
use crate::flow::command_line;

/// A step's members, with those that every action shares already read.
pub(super) struct Given<'t> {
    pub fields: Fields<'t>,
    pub action: &'static Action,
    pub selector: Option<String>,
    pub app: Option<String>,
    pub window_title: Option<String>,
}

/// A fault that has been reported.
pub(super) struct Faulty;

impl Given<'_> {
    /// Passes `value` on, and reports it as missing if the step has none of `keys`.
    pub fn required<T>(&self, value: Option<T>, keys: &[&'static str], example: &str) -> Option<T> {
        self.fields.required(value, self.action.name, self.fields.first_of(keys), example)
    }

    pub fn element(&self) -> Option<String> {
        self.required(self.selector.clone(), &["selector", "typedSelector"], "Button#Save")
    }

    /// `None` if the step leaves an optional argument out.
    pub fn value(&self, argument: &Argument, keys: &[&'static str]) -> Result<Option<Value>, Faulty> {
        let fields = &self.fields;
        let key = fields.first_of(keys);
        let owner = format!("With \"{key}\", {}", self.action.name);
        unused::refuse(
            fields,
            keys.iter().copied().filter(|other| *other != key),
            &owner,
            "Keep one of the two.",
        );
        let is_element = self.action.element().is_some_and(|(element, _)| element.name == argument.name);
        let key = if is_element { fields.first_of(&[key, "typedSelector"]) } else { key };
        let syntax = match (argument.kind, argument.name.as_str()) {
            (Kind::MenuPath, _) => Syntax::MenuPath,
            (Kind::Keys | Kind::Modifiers, _) => Syntax::Keys,
            (_, "query") => Syntax::Sql,
            (_, "script") => Syntax::Script,
            _ if key == "processPath" || argument.kind == Kind::Words => {
                if self.action.name == "exec" {
                    Syntax::Arguments
                } else {
                    Syntax::CommandLine
                }
            }
            _ => Syntax::Plain,
        };
        let checked = || fields.checked(key, syntax, |text| argument.check(&text.into()));
        let value: Option<Value> = match argument.kind {
            Kind::Selector if is_element => self.selector.clone().map(Into::into),
            Kind::Selector => fields.selector(key).map(Into::into),
            Kind::Typed | Kind::Content => self.typed(argument, key).map(Into::into),
            Kind::Expected => self.expected(key).map(Into::into),
            Kind::Name | Kind::MenuPath => {
                checked().inspect(|_| fields.refuse_empty_variables(key)).map(Into::into)
            }
            Kind::Path => {
                fields.get(key).and_then(|value| value.path()).and_then(|_| checked()).map(Into::into)
            }
            Kind::Text
            | Kind::Keys
            | Kind::Range
            | Kind::Region
            | Kind::File
            | Kind::Modifiers
            | Kind::Offset
            | Kind::Lines => checked().map(Into::into),
            Kind::Names | Kind::Waypoints => {
                fields.checked_list(key, |text| argument.check(&text.into())).map(Into::into)
            }
            Kind::Words if fields.get(key).is_some_and(|words| !words.is_list()) => {
                fields.path(key, syntax).and_then(|text| self.words(key, &text)).map(Into::into)
            }
            Kind::Words => Some(fields.arguments(key).into()),
            Kind::Environment => fields.environment(key).map(Into::into),
            Kind::Flag => fields.boolean(key).map(Into::into),
            Kind::Count(least, most) => fields.integer(key, least..=most).map(Into::into),
            Kind::Choice(names) => {
                fields.choice(key, &Vec::from_iter(names.iter().map(|&name| (name, name)))).map(Into::into)
            }
        };
        match value {
            None if argument.required => self.required(None, &[key], example(argument)).ok_or(Faulty),
            None if fields.get(key).is_some() => Err(Faulty),
            value => Ok(value),
        }
    }

    pub fn words(&self, key: &str, text: &str) -> Option<Vec<String>> {
        let words = command_line::words(text);
        if let (None, Some(value)) = (&words, self.fields.get(key)) {
            value.error(
                format!("A quote in \"{key}\" is never closed."),
                "Close it, or list the words in \"args\".",
            );
        }
        words
    }

    fn typed(&self, argument: &Argument, key: &str) -> Option<String> {
        let text = self.fields.typed(key)?;
        if let Err(error) = argument.check(&text.as_str().into()) {
            self.fields.get(key).as_ref().unwrap_or(self.fields.whole()).refuse(&error);
        }
        Some(text)
    }

    /// Programs write `""` for a key that a `wait` does not use. Elsewhere an empty text is meant, and is then judged.
    fn expected(&self, key: &str) -> Option<String> {
        let is_meant = self.action.name != "wait" || extent(&self.fields) == TextExtent::Whole;
        let is_only_text = !["title", "url"].contains(&key)
            && ["title", "url", "process"].iter().all(|other| self.fields.get(other).is_none());
        match self.fields.get(key) {
            Some(_) if self.fields.boolean("regex") == Some(true) => pattern(&self.fields, key),
            Some(_) if extent(&self.fields) == TextExtent::Part => self.fields.name(key),
            None if !(is_meant && is_only_text) => None,
            _ => self.fields.content(key),
        }
    }
}

fn example(argument: &Argument) -> &'static str {
    match argument.kind {
        Kind::Selector => "Button#Save",
        Kind::Typed | Kind::Content => "hello",
        Kind::Keys => "Ctrl+S",
        Kind::MenuPath => "File > Save",
        Kind::Choice([first, ..]) => first,
        _ => "…",
    }
}

pub(super) fn extent(fields: &Fields<'_>) -> TextExtent {
    if fields.boolean("exact") == Some(true) { TextExtent::Whole } else { TextExtent::Part }
}

/// A regular expression, in which variables are text.
pub(super) fn pattern(fields: &Fields<'_>, key: &str) -> Option<String> {
    fields.checked(key, Syntax::Pattern, |text| parse::pattern(text, true).map(drop))
}

/// Every text contains the empty one, so a check for that could never fail.
pub(super) fn text_test(fields: &Fields<'_>, owner: &str, key: &str, extent: TextExtent) -> Option<TextTest> {
    let expected = if extent == TextExtent::Pattern { pattern(fields, key) } else { fields.content(key) };
    let expected = fields.required(expected, owner, key, "the text to look for")?;
    if extent == TextExtent::Part && text::is_blank(&expected) {
        let hint = "To check that the text is empty, add \"exact\": true.";
        fields.whole().error(format!("\"{key}\" is empty, so this check could never fail."), hint);
    } else if extent != TextExtent::Whole {
        fields.refuse_empty_variables(key);
    }
    Some(with_case(fields, expected, extent))
}

pub(super) fn with_case(fields: &Fields<'_>, expected: String, extent: TextExtent) -> TextTest {
    TextTest {
        case_sensitive: fields.boolean("caseSensitive") == Some(true),
        ..TextTest::new(expected, extent)
    }
}
