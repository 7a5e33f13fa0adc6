//! Reads a locator from text.

use deskhand_base::text::{self, nearest};
use deskhand_base::{Error, ErrorType, Point, Result, limits, syntax};
use regex::RegexBuilder;

use super::template::Variables;
use super::{ElementId, Filter, Locator, Name, Property, Query, Selector, Step, roles};
use crate::States;

const FORMS: &str = "A selector is like Button#Save, #Save, Edit#* or Window#Save As >> Button#Save.";
const FILTERS: &str = "Filters are like [nth=2], [value=\"x\"], [name~=\"regex\"], [has=\"x\"], [near=\"x\"], \
                       [checked] and [!enabled]. Put a name that holds [ in quotes: #\"Item [1]\".";
const KEYS: &[&str] = &["nth", "name", "value", "has", "near", "row", "column", "class", "framework"];
/// A compiled regular expression may take this much memory.
const REGEX_BYTES: usize = 4 * 1024 * 1024;

pub fn check_length(source: &str) -> Result<()> {
    if source.len() > limits::SELECTOR_BYTES {
        return Err(ErrorType::InvalidParameter
            .because(format!("The selector has {} bytes, and the limit is 4 KB.", source.len()))
            .with_hint("Name the element by a part of its text, as in [name~=\"^First words\"]."));
    }
    Ok(())
}

/// Parses only `source` as syntax. The variables' values are inserted into the texts that it contains.
pub fn template<'a>(source: &'a str, variables: Variables<'a>) -> Result<Locator> {
    check_length(source)?;
    let mut parser = Parser { source, rest: source.trim_start(), variables };
    if let Some(number) = ref_digits(source.trim()) {
        return number.parse().map(Locator::Ref).map_err(|_| parser.fault("no ref is so large", FORMS));
    }
    if parser.take("ocr:") {
        let words = if parser.rest.starts_with('"') {
            parser.quoted()?
        } else {
            variables.in_text(&parser.until(parser.rest.len()))?
        };
        if !parser.rest.is_empty() || text::is_blank(&words) {
            return Err(parser.fault("ocr: takes the text to look for, and nothing else", "Write ocr:Save."));
        }
        return Ok(Locator::Ocr(words));
    }
    if parser.take("point:") {
        let point = Point::parse(&variables.in_text(parser.rest)?);
        return point
            .map(Locator::Point)
            .ok_or_else(|| parser.fault("point: takes two whole numbers", "Write point:120,40."));
    }
    if let Some(query) = Query::parse(source.trim(), variables) {
        return query.map(Locator::Query);
    }
    if source.trim().starts_with("window:") && source.contains("|path:") {
        let advice = "Pass the elementId as it was printed: window:0x1a|path:0.2|name:Save|type:Button.";
        let id = ElementId::parse(&variables.in_text(source.trim())?);
        return id
            .map(Locator::ElementId)
            .ok_or_else(|| parser.fault("it is not a whole element id", advice));
    }
    let mut steps = vec![parser.step()?];
    while !parser.rest.is_empty() {
        if !parser.take(">>") {
            return Err(parser.fault("expected a filter, >> or the end", FORMS));
        }
        steps.push(parser.step()?);
    }
    Ok(Locator::Selector(Selector { steps }))
}

/// Whether `name` would be misread after a `#`.
pub fn needs_quotes(name: &str) -> bool {
    matches!(name, "" | "*")
        || name != name.trim()
        || name.starts_with('"')
        || name.ends_with('>')
        || name.contains(">>")
        || name.contains(|c| c == '[' || text::is_unsafe(c))
}

fn ref_digits(word: &str) -> Option<&str> {
    word.strip_prefix('e').filter(|digits| !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit()))
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    source: &'a str,
    /// A suffix of `source` that does not start with white space.
    rest: &'a str,
    variables: Variables<'a>,
}

impl Parser<'_> {
    fn fault(&self, problem: &str, advice: &str) -> Error {
        syntax::error_at("selector", self.source, self.source.len() - self.rest.len(), problem, advice)
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn until(&mut self, end: usize) -> String {
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest.trim_start();
        taken.trim_end().to_owned()
    }

    /// Where an unquoted name ends.
    fn name_end(&self) -> usize {
        let end = self.rest.find('[').unwrap_or(self.rest.len());
        self.rest[..end].find(">>").unwrap_or(end)
    }

    fn step(&mut self) -> Result<Step> {
        let mut step = self.head()?;
        while self.take("[") {
            step.filters.push(self.filter()?);
            if !self.take("]") {
                return Err(self.fault("expected ]", FILTERS));
            }
        }
        Ok(step)
    }

    fn head(&mut self) -> Result<Step> {
        let (head, after) = self.rest.split_at(self.name_end());
        let mut step = Step::default();
        if ref_digits(head.trim_end()).is_some() {
            let advice = "A ref stands alone. For an element of this name, put # before it.";
            return Err(self.fault("a ref cannot be part of a selector", advice));
        }
        self.variables.check_bare_step(head, after.starts_with('['))?;
        if after.starts_with('[')
            && let Some(role) = if head.is_empty() { Some(None) } else { roles::named(head.trim_end()) }
        {
            self.until(head.len());
            return Ok(Step { role, ..step });
        }
        if let Some((word, _)) = head.split_once('#').filter(|_| !head.starts_with('"')) {
            let (length, variable) = (word.len(), self.variables.whole(word));
            let word = variable.map_or(word, |variable| variable.value);
            if let Some(role) = if word.is_empty() { Some(None) } else { roles::named(word.trim_end()) } {
                step.role = role;
                self.until(length + 1);
            } else if variable.is_some() || word.bytes().all(|b| b.is_ascii_alphabetic()) {
                let advice = match nearest(word, roles::spellings().map(|(name, _)| name)) {
                    Some(role) => format!("Did you mean {role}?"),
                    None => {
                        "Roles are like Button, Edit and Text. Put # before a name that holds a #.".into()
                    }
                };
                return Err(self.fault(&format!("{} is not a role", text::excerpt(word, 40)), &advice));
            }
        }
        step.name = self.name()?;
        Ok(step)
    }

    /// `None` for any name.
    fn name(&mut self) -> Result<Option<Name>> {
        if self.rest.starts_with('"') {
            return Ok(Some(Name::new(&self.quoted()?)));
        }
        match self.until(self.name_end()).as_str() {
            // A script's empty variable must not turn `Button#$name` into any button.
            "" => Err(self.fault("a name is missing", FORMS)),
            "*" => Ok(None),
            name => Ok(Some(Name::new(&self.variables.in_text(name)?))),
        }
    }

    /// The text between the quotes that `rest` starts with, escapes untouched.
    fn between_quotes(&mut self, quote: char) -> Result<String> {
        let mut chars = self.rest.char_indices().skip(1);
        while let Some((at, c)) = chars.next() {
            if c == quote {
                return Ok(self.until(at + 1)[1..at].to_owned());
            }
            if c == '\\' && quote == '"' {
                chars.next();
            }
        }
        Err(self.fault("this quote is not closed", "Inside quotes, write \\\" for a quote."))
    }

    fn quoted(&mut self) -> Result<String> {
        let start = *self;
        let inside = self.between_quotes('"')?.replace('\n', "\\n").replace('\t', "\\t");
        let inside = self.variables.in_json(&inside)?;
        serde_json::from_str(&format!("\"{inside}\"")).map_err(|_| {
            start.fault("this is not a JSON string", "Inside quotes, write \\\\ for a backslash.")
        })
    }

    fn filter(&mut self) -> Result<Filter> {
        let negated = self.take("!");
        let start = *self;
        let letters = self.rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(self.rest.len());
        let length = self.variables.leading(self.rest).map_or(letters, |variable| variable.written.len());
        let key = start.variables.in_text(&self.until(length))?.to_ascii_lowercase();
        if !KEYS.contains(&key.as_str()) {
            return match state_named(&key) {
                Some((state, present)) if present != negated => Ok(Filter::With(state)),
                Some((state, _)) => Ok(Filter::Without(state)),
                None => Err(start.unknown_filter(&key)),
            };
        }
        if negated {
            return Err(start.fault("only a state can follow !", FILTERS));
        }
        let property = Property::named(&key);
        if let Some(property) = property
            && self.take("~=")
        {
            return self.pattern(property);
        }
        if !self.take("=") {
            return Err(self.fault("expected =", FILTERS));
        }
        let start = *self;
        let value = if self.rest.starts_with('"') {
            self.quoted()?
        } else {
            start.variables.in_text(&self.plain_value()?)?
        };
        match key.as_str() {
            "nth" => match value.parse() {
                Ok(n @ 1..) => Ok(Filter::Nth(n)),
                _ => Err(start
                    .fault("nth takes a whole number above 0", "It counts from 1: [nth=1] is the first.")),
            },
            _ if let Some(property) = property => Ok(Filter::Equals(property, Name::new(&value))),
            _ if text::is_blank(&value) => Err(start.fault("the text is missing", FILTERS)),
            "has" => Ok(Filter::Has(Name::new(&value))),
            "row" => Ok(Filter::Row(Name::new(&value))),
            "column" => Ok(Filter::Column(Name::new(&value))),
            _ => Ok(Filter::Near(Name::new(&value))),
        }
    }

    /// Allows single quotes, which need no escaping in a JSON file.
    fn plain_value(&mut self) -> Result<String> {
        if self.rest.starts_with('\'') {
            return self.between_quotes('\'');
        }
        let value = self.until(self.rest.find(']').unwrap_or(self.rest.len()));
        if value.is_empty() { Err(self.fault("a value is missing", FILTERS)) } else { Ok(value) }
    }

    /// `\d` and JSON's `\\d` both mean a digit.
    fn pattern(&mut self, property: Property) -> Result<Filter> {
        let start = *self;
        let pattern = if self.rest.starts_with('"') {
            let inside = self.between_quotes('"')?;
            inside.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\")
        } else {
            self.plain_value()?
        };
        let pattern = self.variables.in_pattern(&pattern)?;
        match RegexBuilder::new(&pattern).case_insensitive(true).size_limit(REGEX_BYTES).build() {
            Ok(regex) => Ok(Filter::Pattern(property, regex)),
            Err(error) => {
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                let problem =
                    format!("the regular expression is not valid ({})", cause.trim_end_matches('.'));
                Err(start.fault(&problem, "Put a backslash before a character that is meant as itself."))
            }
        }
    }

    fn unknown_filter(&self, key: &str) -> Error {
        let states = (States::all() - States::HIDDEN).names();
        let known = states.iter().map(String::as_str).chain(KEYS.iter().copied()).chain(["enabled"]);
        match nearest(key, known) {
            Some(known) => self.fault("there is no such filter", &format!("Did you mean {known}?")),
            None => self.fault("there is no such filter", FILTERS),
        }
    }
}

/// Returns the state that `word` names, and whether the word means that the state is set.
fn state_named(word: &str) -> Option<(States, bool)> {
    match word {
        "enabled" => Some((States::DISABLED, false)),
        // Selectors never match hidden elements.
        "hidden" => None,
        _ => States::from_name(&word.to_ascii_uppercase()).map(|state| (state, true)),
    }
}
