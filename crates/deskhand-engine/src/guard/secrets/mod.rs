//! Text that must appear in nothing that deskhand writes.

mod placeholder;

use std::fmt;
use std::ops::Range;

use deskhand_model::{Caller, Element, Error, ErrorType, Result, limits, text};
use serde_json::Value;

pub use self::placeholder::{Placeholder, is_name, placeholders};
use crate::Outcome;

/// This much of a secret's start or end is masked wherever it stands.
const TELLING_CHARS: usize = 12;
/// This much is masked where a text ends with it, as when typing stopped half-way.
const PARTIAL_CHARS: usize = 4;
/// Keys of a result whose values are deskhand's own words, which a short secret such as `e` would wreck.
#[rustfmt::skip]
const OWN_WORDS: &[&str] = &[
    "action", "errorType", "route", "effect", "warningCode", "ref", "controlType", "states", "supportedPatterns",
    "kind", "level", "time", "path", "engine", "language",
];

#[derive(Clone, Default)]
pub struct Secrets {
    forms: Vec<Form>,
}

/// One way in which a secret may be written.
#[derive(Clone)]
struct Form {
    exact: String,
    folded: Vec<char>,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

/// As a form sends it, as a script escapes it, and as a browser spells it in a query and in a path.
fn in_addresses(text: &str) -> [String; 4] {
    let ways = [
        ("*-._", "+"),
        ("*-._!~'()", "%20"),
        ("!$%&()*+,-./:;=?@[\\]^_`{|}~", "%20"),
        ("!$%&'()*+,-./:;=@[]_|~", "%20"),
    ];
    ways.map(|(kept, space)| {
        let spell = |byte: u8| match char::from(byte) {
            ' ' => space.to_owned(),
            plain if plain.is_ascii_alphanumeric() || kept.contains(plain) => plain.to_string(),
            _ => format!("%{byte:02X}"),
        };
        text.bytes().map(spell).collect()
    })
}

impl Secrets {
    pub fn is_empty(&self) -> bool {
        self.forms.is_empty()
    }

    pub fn add_all(&mut self, others: &Self) {
        others.forms.iter().for_each(|form| self.add(&form.exact));
    }

    pub fn add(&mut self, secret: &str) {
        if self.forms.iter().any(|form| form.exact == secret) {
            return;
        }
        let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
        let json = |text: &str| unquoted(text::quote(text));
        // A line break or a tab may send the rest to another field.
        let pieces = secret.split(['\r', '\n', '\t']).filter(|piece| piece.chars().count() >= PARTIAL_CHARS);
        for text in std::iter::once(secret).chain(pieces).map(str::trim) {
            // A selector escapes a name, and a message may quote that selector.
            let debug = unquoted(format!("{text:?}"));
            for exact in [text.to_owned(), json(text), json(&json(text)), debug, text::fold(text)]
                .into_iter()
                .chain(in_addresses(text))
            {
                let folded: Vec<char> = fold(&exact).into_iter().map(|(c, _)| c).collect();
                if !folded.is_empty() && !self.forms.iter().any(|form| form.folded == folded) {
                    self.forms.push(Form { exact, folded });
                }
            }
        }
    }

    /// Takes on `other`'s secrets, but for those so short that they would wreck every later result.
    pub fn adopt(&mut self, other: &Self) {
        for form in other.forms.iter().filter(|form| form.folded.len() >= PARTIAL_CHARS) {
            if !self.forms.iter().any(|known| known.folded == form.folded) {
                self.forms.push(form.clone());
            }
        }
    }

    /// Puts the caller's environment variable in the place of each `{{secret:NAME}}`, and masks it from now on.
    pub fn expand(&mut self, text: &str, caller: &Caller) -> Result<String> {
        let (mut expanded, mut copied) = (String::new(), 0);
        for Placeholder { range, name, .. } in placeholders(text).filter(|found| found.is_secret) {
            let secret = caller.variable(name).ok_or_else(|| {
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
        let folded = fold(text);
        let mut found: Vec<_> = self.forms.iter().flat_map(|form| form.find(text, &folded)).collect();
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

    /// It goes through the JSON, so that a field added later is masked too.
    pub fn mask_outcome(&self, outcome: Outcome) -> Outcome {
        if self.is_empty() {
            return outcome;
        }
        let masked = serde_json::to_value(&outcome).and_then(|mut json| {
            self.mask_json(&mut json, "");
            serde_json::from_value(json)
        });
        masked.unwrap_or_else(|_| {
            let error = Error::bug("The result is withheld: its secrets could not be masked.");
            Outcome::failure(&outcome.action, error)
        })
    }

    fn mask_json(&self, json: &mut Value, key: &str) {
        match json {
            _ if OWN_WORDS.contains(&key) => {}
            Value::String(text) => *text = self.mask(text),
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

impl Form {
    /// The bytes of `text` that show this form, its start or its end.
    fn find(&self, text: &str, folded: &[(char, Range<usize>)]) -> Vec<Range<usize>> {
        let bytes = |run: Range<usize>| folded[run.start].1.start..folded[run.end - 1].1.end;
        let tells = |length: usize| length == self.folded.len() || length >= TELLING_CHARS;
        let mut found = Vec::new();
        let mut start = 0;
        while start < folded.len() {
            let length = folded[start..].iter().zip(&self.folded).take_while(|(a, b)| a.0 == **b).count();
            let shown = (length > 0).then(|| bytes(start..start + length)).filter(|shown| {
                let after = &text[shown.end..];
                let ends_here = after.is_empty() || after.starts_with('"') || after.starts_with("\\\"");
                // The letter case has to agree here, or `password1` would mask the label "Password".
                let half_typed =
                    length >= PARTIAL_CHARS && ends_here && self.exact.starts_with(&text[shown.clone()]);
                let cut_off = ["…", "...", "\"…"].iter().any(|mark| after.starts_with(mark));
                tells(length) || half_typed || (length > 1 && cut_off)
            });
            start += if shown.is_some() { length } else { 1 };
            found.extend(shown);
        }
        let mut end = folded.len();
        while end > 0 {
            let pairs = folded[..end].iter().rev().zip(self.folded.iter().rev());
            let length = pairs.take_while(|(a, b)| a.0 == **b).count();
            let shown = (length > 1).then(|| bytes(end - length..end)).filter(|shown| {
                let before = &text[..shown.start];
                tells(length) || before.ends_with('…') || before.ends_with("...")
            });
            end -= if shown.is_some() { length } else { 1 };
            found.extend(shown);
        }
        found
    }
}

/// Lower case, straight quotes and single spaces, each character with the bytes that it stands for.
fn fold(text: &str) -> Vec<(char, Range<usize>)> {
    let mut folded: Vec<(char, Range<usize>)> = Vec::new();
    for (at, c) in text.char_indices() {
        let plain = match c {
            '‘' | '’' => '\'',
            '“' | '”' => '"',
            '\u{200B}'..='\u{200D}' | '\u{FEFF}' => continue,
            _ if c.is_whitespace() => ' ',
            _ => c.to_lowercase().next().unwrap_or(c),
        };
        match folded.last_mut() {
            Some((' ', bytes)) if plain == ' ' => bytes.end = at + c.len_utf8(),
            _ => folded.push((plain, at..at + c.len_utf8())),
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use deskhand_model::Candidate;

    use super::*;
    use crate::ElementInfo;

    fn masked(secret: &str, text: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.add(secret);
        secrets.mask(text).replace(Element::MASK, "*")
    }

    #[test]
    fn every_form_of_a_secret_is_masked() {
        let secret = "Tr\"ü  b\\4dor&3-horse-battery";
        for (text, expected) in [
            (format!("a {secret} b {secret}"), "a * b *"),
            (format!("value={}", Value::from(secret)), "value=\"*\""),
            ("tr\"Ü b\\4DOR&3-horse-battery!".into(), "*!"),
            ("found Tr\"…".into(), "found *…"),
            ("found \"Tr\"…".into(), "found \"*…"),
            ("found …ttery".into(), "found …*"),
            ("value=\"Tr\\\"ü  b\" focused".into(), "value=\"*\" focused"),
            ("Tr\"ü  b\\4dor&3 and so on".into(), "* and so on"),
        ] {
            assert_eq!(masked(secret, &text), expected, "{text}");
        }
        assert_eq!(masked("line one\nline two", "Edit value=\"line two\""), "Edit value=\"*\"");
    }

    #[test]
    fn other_text_is_left_alone() {
        let text = "Edit \"Password\" passed";
        assert_eq!(masked("password123", text), text);
        assert_eq!(masked(" ", text), text);
    }

    #[test]
    fn a_result_keeps_its_shape_however_short_the_secret() {
        let mut secrets = Secrets::default();
        secrets.add("e");
        let candidates = vec![Candidate { name: "e".into(), ..Candidate::default() }];
        let outcome = secrets.mask_outcome(Outcome {
            element: Some(ElementInfo {
                reference: "e1".into(),
                value: Some("e".into()),
                ..Default::default()
            }),
            ..Outcome::failure("type", ErrorType::ElementCovered.because("e").with_candidates(candidates))
        });
        let (error, element) = (outcome.error.unwrap(), outcome.element.unwrap());
        assert_eq!((error.kind, element.reference.as_str()), (ErrorType::ElementCovered, "e1"));
        assert_eq!([&error.message, &error.candidates[0].name, &element.value.unwrap()], [Element::MASK; 3]);
    }

    #[test]
    fn a_digit_as_a_secret_leaves_an_event_its_time() {
        let mut secrets = Secrets::default();
        secrets.add("7");
        let event =
            |change: &str| crate::Event { id: 7, time: jiff::Timestamp::UNIX_EPOCH, change: change.into() };
        let outcome = secrets.mask_outcome(Outcome { events: Some(vec![event("7")]), ..Outcome::default() });
        assert_eq!(outcome.events, Some(vec![event(Element::MASK)]));
    }

    #[test]
    fn expanding_takes_secrets_from_the_caller_and_leaves_other_braces() {
        let caller = Caller { variables: [("PW".into(), "s3cret".into())].into(), ..Caller::default() };
        let mut secrets = Secrets::default();
        let text = secrets.expand("{{{secret:PW}}} {{ Secret: PW }} {{x}} {{a:b}} }}", &caller).unwrap();
        assert_eq!(text, "{s3cret} s3cret {{x}} {{a:b}} }}");
        assert_eq!(secrets.mask("s3cret"), Element::MASK);
        assert!(secrets.expand("{{secret:NONE}}", &caller).unwrap_err().message.contains("NONE"));
    }
}
