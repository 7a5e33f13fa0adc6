//! Reads one value leniently. A method that returns `None` has reported a fault.

use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use deskhand_base::text::{fold_key, nearest};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;

use crate::fault::{Faults, Severity, excerpt};
use crate::object::{Keys, Object};
use crate::syntax::BACKSLASH_HINT;

pub(super) struct Source<'t> {
    pub text: &'t str,
    /// Where `text` starts in the file.
    pub start: usize,
    pub faults: &'t Faults,
    /// Where each line of the file ends.
    pub line_ends: &'t [usize],
}

impl Source<'_> {
    pub fn error(&self, offset: usize, message: impl Into<String>, hint: &str) {
        self.faults.add(Severity::Error, self.start + offset, "", message.into(), hint.into());
    }
}

#[derive(Clone)]
pub struct Value<'t> {
    pub(super) node: &'t ast::Value<'t>,
    pub(super) source: &'t Source<'t>,
    /// The value's key, as the format spells it. Empty for the root.
    pub(super) key: &'static str,
    pub(super) part: Rc<str>,
}

impl<'t> Value<'t> {
    pub(super) fn root(node: &'t ast::Value<'t>, source: &'t Source<'t>) -> Self {
        Self { node, source, key: "", part: "".into() }
    }

    /// Names the part of the file, such as `step 3`, in faults of this value and of all inside it.
    #[must_use]
    pub fn in_part(self, part: &str) -> Self {
        Self { part: part.into(), ..self }
    }

    pub fn key(&self) -> &'static str {
        self.key
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        self.source.line_ends.partition_point(|&end| end < self.span().start) + 1
    }

    /// Its bytes in the file's decoded text.
    pub fn span(&self) -> Range<usize> {
        self.source.start + self.node.start()..self.source.start + self.node.end()
    }

    /// As it was written.
    pub fn text(&self) -> &'t str {
        self.node.text(self.source.text)
    }

    pub fn is_object(&self) -> bool {
        matches!(self.node, ast::Value::Object(_))
    }

    /// A member of an object, by its key in any spelling. Reports no fault.
    pub fn peek(&self, key: &str) -> Option<Self> {
        let members = self.is_object().then(|| self.entries()).flatten()?;
        members.into_iter().find(|(name, _)| fold_key(name) == fold_key(key)).map(|(_, value)| value)
    }

    pub fn error(&self, message: impl Into<String>, hint: impl Into<String>) {
        self.report(Severity::Error, self.node.start(), message.into(), hint.into());
    }

    /// Reports an error from parsing this value's text.
    pub fn refuse(&self, error: &deskhand_base::Error) {
        self.error(error.message.as_str(), error.hint.as_deref().unwrap_or_default());
    }

    pub fn warn(&self, message: impl Into<String>, hint: impl Into<String>) {
        self.report(Severity::Warning, self.node.start(), message.into(), hint.into());
    }

    pub(super) fn report(&self, severity: Severity, offset: usize, message: String, hint: String) {
        self.source.faults.add(severity, self.source.start + offset, &self.part, message, hint);
    }

    /// An unknown key is a warning, or an error if it resembles a guard's key.
    pub fn object(&self, keys: &'t Keys) -> Option<Object<'t>> {
        self.unchecked_object(keys).inspect(|object| object.report_unknown(Severity::Warning, &|_| None))
    }

    /// The caller must call `Object::report_unknown`.
    pub fn unchecked_object(&self, keys: &'t Keys) -> Option<Object<'t>> {
        match self.node {
            ast::Value::Object(object) => Some(Object::new(self.clone(), object, keys)),
            _ => self.mismatch("an object, { … }"),
        }
    }

    /// The members of an object whose keys are the user's own, exactly as they are written.
    pub fn entries(&self) -> Option<Vec<(&'t str, Self)>> {
        let ast::Value::Object(object) = self.node else { return self.mismatch("an object, { … }") };
        let members = object.properties.iter();
        Some(
            members
                .map(|member| (member.name.as_str(), Self { node: &member.value, ..self.clone() }))
                .collect(),
        )
    }

    /// Whether this is a string of only white space.
    pub fn is_blank(&self) -> bool {
        matches!(self.node, ast::Value::StringLit(string) if string.value.trim().is_empty())
    }

    /// Whether this string, number or boolean equals `word` in any letter case. Reports no fault.
    pub fn is_word(&self, word: &str) -> bool {
        self.scalar().is_some_and(|text| text.trim().eq_ignore_ascii_case(word))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.node, ast::Value::Array(_))
    }

    /// A value that is not an array counts as a list of one, because PowerShell writes such lists that way.
    pub fn list(&self) -> Vec<Self> {
        match self.node {
            ast::Value::Array(array) => {
                array.elements.iter().map(|node| Self { node, ..self.clone() }).collect()
            }
            _ => vec![self.clone()],
        }
    }

    /// A number or a boolean is returned as it was written.
    pub fn string(&self) -> Option<&'t str> {
        self.scalar().or_else(|| self.mismatch("text"))
    }

    /// A file's path. An escape such as `\t` in it is an error, since it must be a backslash that was not doubled.
    pub fn path(&self) -> Option<&'t str> {
        let text = self.string()?;
        let is_spelt_out = self.node.text(self.source.text).contains(r"\u00");
        if text.contains(['\u{8}', '\u{C}', '\n', '\r', '\t']) && !is_spelt_out {
            let hint =
                format!(r"{BACKSLASH_HINT} If a line break or a tab is meant, write \u000a or \u0009.");
            self.error(self.lone_backslash(), hint);
            return None;
        }
        Some(text)
    }

    /// A program's argument. It is checked like a path unless it has a space: a script may have real line breaks.
    pub fn argument(&self) -> Option<&'t str> {
        if self.string()?.contains(' ') { self.string() } else { self.path() }
    }

    pub fn boolean(&self) -> Option<bool> {
        match self.scalar().map(|text| text.trim().to_lowercase()).as_deref() {
            Some("true" | "yes" | "on" | "1") => Some(true),
            Some("false" | "no" | "off" | "0") => Some(false),
            _ => self.mismatch("true or false"),
        }
    }

    pub fn number(&self, range: RangeInclusive<f64>) -> Option<f64> {
        let number = self.as_number().filter(|number| range.contains(number));
        number.or_else(|| self.mismatch(&format!("a number from {} to {}", range.start(), range.end())))
    }

    pub fn integer(&self, range: RangeInclusive<u32>) -> Option<u32> {
        let (least, most) = range.into_inner();
        let fits = |number: &f64| number.fract() == 0.0 && (least.into()..=most.into()).contains(number);
        let expected = || format!("a whole number from {least} to {most}");
        self.as_number().filter(fits).map(|number| number as u32).or_else(|| self.mismatch(&expected()))
    }

    /// One of `choices` by its name, in any letter case, with or without the underscores.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Option<T> {
        let given = self.string()?;
        let folded = fold_key(given);
        let chosen = choices.iter().find(|(name, _)| fold_key(name) == folded);
        if chosen.is_none() {
            let names = || choices.iter().map(|&(name, _)| name);
            let hint = match nearest(given, names()) {
                Some(name) => format!("Did you mean \"{name}\"?"),
                None => format!("Use one of: {}.", names().collect::<Vec<_>>().join(", ")),
            };
            self.error(format!("{} is not a known {}.", excerpt(given), self.key), hint);
        }
        chosen.map(|&(_, choice)| choice)
    }

    /// As strict JSON, with its keys as they were written.
    pub fn to_json(&self) -> serde_json::Value {
        let inner = |node| Self { node, ..self.clone() }.to_json();
        match self.node {
            ast::Value::Object(object) => {
                object.properties.iter().map(|member| (member.name.as_str(), inner(&member.value))).collect()
            }
            ast::Value::Array(array) => array.elements.iter().map(inner).collect(),
            ast::Value::StringLit(string) => string.value.as_ref().into(),
            ast::Value::NumberLit(number) => number.value.parse().unwrap_or_else(|_| number.value.into()),
            ast::Value::BooleanLit(boolean) => boolean.value.into(),
            ast::Value::NullKeyword(_) => serde_json::Value::Null,
        }
    }

    /// A string, or a number or a boolean as it was written. Reports no fault.
    pub fn scalar(&self) -> Option<&'t str> {
        match self.node {
            ast::Value::StringLit(string) => Some(&string.value),
            ast::Value::NumberLit(number) => Some(number.value),
            ast::Value::BooleanLit(boolean) => Some(if boolean.value { "true" } else { "false" }),
            _ => None,
        }
    }

    fn as_number(&self) -> Option<f64> {
        let text = self.scalar()?.trim();
        // In quotes, "5.000" is five to some people and five thousand to others.
        let grouped = text.split_once('.').is_some_and(|(whole, rest)| whole != "0" && rest.len() == 3);
        text.parse().ok().filter(|_| !(grouped && matches!(self.node, ast::Value::StringLit(_))))
    }

    fn subject(&self) -> String {
        if self.key.is_empty() { "The file".into() } else { format!("\"{}\"", self.key) }
    }

    fn lone_backslash(&self) -> String {
        let subject = self.subject();
        format!(
            "{subject} looks like a path with single backslashes, which JSON reads as line breaks and tabs."
        )
    }

    fn mismatch<T>(&self, expected: &str) -> Option<T> {
        let found = match self.node {
            ast::Value::StringLit(string) => excerpt(&string.value),
            ast::Value::Object(_) => "an object".into(),
            ast::Value::Array(_) => "a list".into(),
            other => deskhand_base::text::cut(other.text(self.source.text), 30).into(),
        };
        self.error(format!("{} holds {found}.", self.subject()), format!("It must be {expected}."));
        None
    }
}
