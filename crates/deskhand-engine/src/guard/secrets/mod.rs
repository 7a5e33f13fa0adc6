//! Text that must appear in nothing that deskhand writes.

mod encryption;
mod form;
pub mod named;
mod placeholder;
pub(crate) mod shared;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use deskhand_base::{Error, ErrorType, Result, limits};
use deskhand_os::Caller;
use deskhand_protocol::Outcome;
use deskhand_tree::{Element, States};
use serde_json::Value;

use self::form::{Form, fold_with_places};
pub use self::placeholder::{Placeholder, placeholders};

/// Keys of a result whose values are deskhand's own words, which a short secret such as `e` would wreck.
#[rustfmt::skip]
const OWN_WORDS: &[&str] = &[
    "action", "resultType", "errorType", "route", "effect", "warningCode", "ref", "controlType", "states", "supportedPatterns",
    "kind", "level", "time", "path", "engine", "language",
];
/// A shorter text may be a word: a stand-in for an API key, or a password that is half typed.
const UNLIKE_A_WORD_CHARS: usize = 9;

#[derive(Clone, Default, PartialEq)]
pub struct Secrets {
    list: Vec<Secret>,
}

#[derive(Clone, PartialEq)]
struct Secret {
    text: Arc<str>,
    forms: Arc<[Form]>,
    /// Masked only where it is a field's whole value.
    is_only_in_fields: bool,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

impl Secrets {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.list.iter().map(|secret| &*secret.text)
    }

    pub fn add(&mut self, secret: &str) {
        let is_placeholder = placeholders(secret).any(|it| it.is_secret && it.range.len() == secret.len());
        if !is_placeholder {
            let forms = Form::all_of(secret).into();
            self.insert(Secret { text: secret.into(), forms, is_only_in_fields: false });
        }
    }

    /// For a text that nobody has declared a secret.
    pub fn add_unless_a_word(&mut self, secret: &str) {
        if secret.chars().count() >= UNLIKE_A_WORD_CHARS {
            self.add(secret);
        }
    }

    pub fn add_all(&mut self, others: &Self) {
        others.list.iter().for_each(|secret| self.insert(secret.clone()));
    }

    /// Adds `other`'s secrets. A short one would mask too much other text, so it is masked only in fields.
    pub fn adopt(&mut self, other: &Self) {
        for secret in &other.list {
            self.insert(Secret { is_only_in_fields: secret.forms[0].is_short(), ..secret.clone() });
        }
    }

    fn insert(&mut self, secret: Secret) {
        match self.list.iter_mut().find(|known| known.text == secret.text) {
            Some(known) => known.is_only_in_fields &= secret.is_only_in_fields,
            None => self.list.extend((!secret.forms.is_empty()).then_some(secret)),
        }
    }

    pub(crate) fn without(&self, others: &Self) -> Self {
        self.filtered(|secret| others.texts().all(|other| *other != *secret.text))
    }

    /// The secrets that are too long for another application to show by chance.
    pub(crate) fn unlike_words(&self) -> Self {
        self.filtered(|secret| secret.text.chars().count() >= UNLIKE_A_WORD_CHARS)
    }

    /// Whether `text` ends with the start of a secret.
    pub(crate) fn may_be_cut_in(&self, text: &str) -> bool {
        let folded = fold_with_places(text);
        self.forms().any(|form| form.find_cut(&folded).is_some())
    }

    /// The secrets that one of `texts` contains whole.
    pub(crate) fn held_by(&self, texts: &[impl AsRef<str>]) -> Self {
        self.found_in(texts, |form, text| !form.find_whole(text).is_empty())
    }

    /// The secrets that would mask some part of `texts`.
    pub(crate) fn masking(&self, texts: &[impl AsRef<str>]) -> Self {
        self.found_in(texts, |form, text| {
            !form.find_whole(text).is_empty() || !form.find_parts(text).is_empty()
        })
    }

    fn found_in(&self, texts: &[impl AsRef<str>], shows: impl Fn(&Form, &form::Folded) -> bool) -> Self {
        let texts: Vec<_> =
            texts.iter().filter(|_| !self.is_empty()).map(|text| fold_with_places(text.as_ref())).collect();
        self.filtered(|secret| secret.forms.iter().any(|form| texts.iter().any(|text| shows(form, text))))
    }

    fn filtered(&self, keep: impl Fn(&Secret) -> bool) -> Self {
        Self { list: self.list.iter().filter(|secret| keep(secret)).cloned().collect() }
    }

    fn forms(&self) -> impl Iterator<Item = &Form> {
        self.list.iter().filter(|secret| !secret.is_only_in_fields).flat_map(|secret| secret.forms.iter())
    }

    /// Replaces each `{{secret:NAME}}` with its value, and masks that value from now on.
    pub fn expand(&mut self, text: &str, caller: &Caller) -> Result<String> {
        let (mut expanded, mut copied) = (String::new(), 0);
        for Placeholder { range, name, .. } in placeholders(text).filter(|found| found.is_secret) {
            let secret = named::value(caller, name).ok_or_else(|| {
                ErrorType::InvalidParameter
                    .because(format!("The secret {name} has no value."))
                    .with_hint(format!("Set the environment variable {name}."))
            })?;
            if expanded.len() > limits::TEXT_BYTES {
                return Err(ErrorType::InvalidParameter
                    .because("With its secrets the text is over the limit of 1 MB.")
                    .with_hint("Send it in parts."));
            }
            self.add(secret);
            expanded.extend([&text[copied..range.start], secret]);
            copied = range.end;
        }
        Ok(expanded + &text[copied..])
    }

    pub fn mask(&self, text: &str) -> String {
        if self.is_empty() {
            return text.to_owned();
        }
        let folded = fold_with_places(text);
        let mut found: Vec<_> = self.forms().flat_map(|form| form.find_whole(&folded)).collect();
        // One spelling of a secret often starts or ends as another does.
        let edges: HashSet<usize> = found.iter().flat_map(|whole| [whole.start, whole.end - 1]).collect();
        let parts = self.forms().flat_map(|form| form.find_parts(&folded));
        found.extend(parts.filter(|(edge, _)| !edges.contains(edge)).map(|(_, part)| part));
        found.sort_by_key(|range| range.start);
        let (mut masked, mut copied) = (String::new(), 0);
        for range in found {
            if range.start >= copied {
                masked.extend([&text[copied..range.start], Element::MASK]);
            }
            copied = copied.max(range.end);
        }
        masked + &text[copied..]
    }

    /// Masks a field's text.
    pub(crate) fn mask_value(&self, value: &str) -> String {
        match self.texts().any(|secret| secret == value) {
            true => Element::MASK.to_owned(),
            false => self.mask(value),
        }
    }

    /// Returns whether the element changed.
    pub(crate) fn mask_element(&self, element: &mut Element) -> bool {
        let is_field = element.is(States::EDITABLE);
        let mut has_changed = false;
        let mut apply = |text: &mut String, is_field: bool| {
            let masked = if is_field { self.mask_value(text) } else { self.mask(text) };
            has_changed |= std::mem::replace(text, masked) != *text;
        };
        for text in [&mut element.name, &mut element.label, &mut element.automation_id] {
            apply(text, false);
        }
        element.value.iter_mut().for_each(|value| apply(value, is_field));
        has_changed
    }

    /// Masks the start of a secret where an error has cut a long text. Any prefix is masked, which could confirm a
    /// guess, so use it only for a caller that knows these secrets.
    pub(crate) fn mask_cuts(&self, error: &mut Error) {
        const EXCERPT_END: &str = "\"…";
        const SHORTEST_CUT: usize = 200;
        let mask_end = |text: &str| {
            let folded = fold_with_places(text);
            let start = self.forms().filter_map(|form| form.find_cut(&folded)).min();
            start.map_or_else(|| text.to_owned(), |start| [&text[..start], Element::MASK].concat())
        };
        let part = |part: &str| match part.strip_suffix(EXCERPT_END) {
            Some(cut) => mask_end(cut) + EXCERPT_END,
            None => part.to_owned(),
        };
        error.message = error.message.split_inclusive(EXCERPT_END).map(part).collect();
        let error = &mut **error;
        for text in [&mut error.expected, &mut error.found].into_iter().flatten() {
            if text.chars().count() >= SHORTEST_CUT {
                *text = mask_end(text);
            }
        }
    }

    /// Masks the outcome as JSON, so that fields added later are covered too.
    pub fn mask_outcome(&self, outcome: Outcome) -> Outcome {
        if self.is_empty() {
            return outcome;
        }
        let masked = serde_json::to_value(&outcome).and_then(|mut json| {
            self.mask_json(&mut json, "");
            serde_json::from_value(json)
        });
        let is_whole = |masked: &Outcome| masked.output.is_some() == outcome.output.is_some();
        masked.ok().filter(is_whole).unwrap_or_else(|| {
            let error = Error::bug("The result is withheld: its secrets could not be masked.");
            Outcome::failure(&outcome.action, error)
        })
    }

    /// A script's result, whose keys are the page's words too.
    fn mask_foreign(&self, json: &mut Value) {
        match json {
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_foreign(item)),
            Value::Object(members) => {
                members.values_mut().for_each(|value| self.mask_foreign(value));
                *members = std::mem::take(members)
                    .into_iter()
                    .map(|(key, value)| (self.mask(&key), value))
                    .collect();
            }
            _ => self.mask_json(json, "rows"),
        }
    }

    fn mask_json(&self, json: &mut Value, key: &str) {
        match json {
            _ if OWN_WORDS.contains(&key) => {}
            Value::String(text) => *text = self.mask(text),
            Value::Object(_) | Value::Array(_) if key == "value" => self.mask_foreign(json),
            // A PIN in a table or a query is a number.
            Value::Number(number) if key == "rows" => {
                let masked = self.mask(&number.to_string());
                if masked.contains(Element::MASK) {
                    *json = masked.into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item, key)),
            Value::Object(members) => members.iter_mut().for_each(|(key, value)| self.mask_json(value, key)),
            _ => {}
        }
    }
}
