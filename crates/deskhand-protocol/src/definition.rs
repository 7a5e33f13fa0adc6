//! All that front ends know of a verb, and the checks that follow from it.

use deskhand_base::Result;
use deskhand_base::text::is_blank;
use schemars::{Schema, schema_for};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::parse::invalid;
use crate::results::VerbResult;
use crate::{Argument, Command, DEFAULT_TIMEOUT_MS, Kind, Outcome};

/// Large programs take longer to show a window than any element takes to appear.
const OPENING_TIMEOUT_MS: u64 = 30_000;

/// The arguments of one verb.
pub trait Verb: Into<Command> {
    /// What it gives besides the parts that every outcome has.
    type Result: VerbResult;

    #[doc(hidden)]
    fn definition() -> &'static Definition;
}

/// The implementation of one verb.
pub trait Perform<V: Verb> {
    type Error;

    fn perform(&self, verb: &V) -> Result<V::Result, Self::Error>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// It still works while the kill switch is latched.
    Reads,
    Changes,
    /// It starts an application or loads a page, which later commands then go to.
    Opens,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    /// As the command line spells it.
    pub name: &'static str,
    /// As a flow spells it.
    pub action: String,
    pub section: &'static str,
    /// The first line of its help.
    pub about: String,
    pub details: String,
    pub access: Access,
    /// Without any of these arguments it only reads, whatever `access` says.
    pub changes_with: &'static [&'static str],
    pub takes_target: bool,
    /// It works only on a web page, and so needs no option that says so.
    pub is_for_pages: bool,
    /// What an element supports if this verb is likely to work on it.
    pub pattern: Option<&'static str>,
    pub arguments: Vec<Argument>,
    /// Arguments of which exactly one must be given.
    pub one_of: &'static [&'static str],
    /// Command lines, without the program's name.
    pub examples: Vec<String>,
    #[serde(skip)]
    result: fn() -> Schema,
}

impl Definition {
    pub(crate) fn new<V: Verb>(
        name: &'static str,
        section: &'static str,
        help: &[&str],
        arguments: Vec<Argument>,
    ) -> Self {
        let mut paragraphs = help.split(|line| line.is_empty()).map(|lines| lines.concat().trim().to_owned());
        Self {
            name,
            action: name.replace('-', "_"),
            section,
            about: paragraphs.next().unwrap_or_default(),
            details: paragraphs.collect::<Vec<_>>().join("\n\n"),
            access: Access::Changes,
            changes_with: &[],
            takes_target: true,
            is_for_pages: false,
            pattern: None,
            arguments,
            one_of: &[],
            examples: Vec::new(),
            result: || schema_for!(V::Result),
        }
    }

    pub(crate) fn reads(self) -> Self {
        Self { access: Access::Reads, ..self }
    }

    pub(crate) fn changes_with(self, changes_with: &'static [&'static str]) -> Self {
        Self { changes_with, ..self }
    }

    pub(crate) fn opens(self) -> Self {
        Self { access: Access::Opens, ..self }
    }

    pub(crate) fn untargeted(self) -> Self {
        Self { takes_target: false, ..self }
    }

    pub(crate) fn for_pages(self) -> Self {
        Self { is_for_pages: true, ..self }
    }

    pub(crate) fn pattern(self, pattern: &'static str) -> Self {
        Self { pattern: Some(pattern), ..self }
    }

    pub(crate) fn one_of(self, one_of: &'static [&'static str]) -> Self {
        Self { one_of, ..self }
    }

    /// Each is what follows the verb's name.
    pub(crate) fn examples(self, examples: &[&str]) -> Self {
        let line = |example: &&str| format!("{} {example}", self.name).trim_end().to_owned();
        Self { examples: examples.iter().map(line).collect(), ..self }
    }

    /// By either spelling of its name.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|verb| verb.name == name || verb.action == name)
    }

    pub fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.name == name)
    }

    pub fn takes(&self, kind: Kind) -> bool {
        self.arguments.iter().any(|argument| argument.kind == kind)
    }

    /// The command with these arguments, which `Command::check` has not judged yet.
    pub fn command(&self, arguments: Map<String, Value>) -> Result<Command> {
        serde_json::from_value(Value::from_iter([(self.name, arguments)])).map_err(|error| {
            invalid(
                format!("The arguments of {} cannot be read: {error}.", self.name),
                "`deskhand schema verbs` lists them.",
            )
        })
    }
}

impl Command {
    /// As the command line spells it.
    pub fn verb(&self) -> &'static str {
        self.definition().name
    }

    pub fn only_reads(&self) -> bool {
        let Definition { access, changes_with, arguments, .. } = self.definition();
        let is_given = |(argument, text): (&Argument, Option<&str>)| {
            text.is_some() && changes_with.contains(&argument.name.as_str())
        };
        *access == Access::Reads
            || (!changes_with.is_empty() && !arguments.iter().zip(self.texts()).any(is_given))
    }

    pub fn opens_window(&self) -> bool {
        self.definition().access == Access::Opens
    }

    pub fn default_timeout_ms(&self) -> u64 {
        if self.opens_window() { OPENING_TIMEOUT_MS } else { DEFAULT_TIMEOUT_MS }
    }

    /// The one that names its element, or the first of two.
    pub fn selector(&self) -> Option<&str> {
        self.text_of(Kind::Selector)
    }

    /// The text that it types, as the caller wrote it.
    pub fn typed_text(&self) -> Option<&str> {
        self.text_of(Kind::Typed).or_else(|| self.text_of(Kind::Content))
    }

    fn text_of(&self, kind: Kind) -> Option<&str> {
        let mut texts = self.definition().arguments.iter().zip(self.texts());
        texts.find(|(argument, _)| argument.kind == kind)?.1
    }

    /// The arguments that differ from their defaults, with their values.
    pub fn given(&self) -> Vec<(&'static Argument, Value)> {
        let mut json = serde_json::to_value(self).unwrap_or_default();
        let arguments = self.definition().arguments.iter();
        let values = arguments.map(|argument| (argument, json[self.verb()][&argument.name].take()));
        values.filter(|(argument, value)| !value.is_null() && *value != argument.default).collect()
    }

    /// Finds what is wrong with it whatever the screen shows.
    pub fn check(&self) -> Result<()> {
        self.given().iter().try_for_each(|(argument, value)| argument.check(value))?;
        if let Self::Wait(wait) | Self::Assert(crate::verbs::Assert(wait)) = self
            && let Some(text) =
                wait.text.as_ref().or(wait.title.as_ref()).or(wait.url.as_ref()).filter(|_| wait.regex)
        {
            crate::parse::pattern(text, wait.case_sensitive)?;
        }
        self.check_combination()
    }

    /// The part of `check` that does not depend on the syntax of any value.
    pub fn check_combination(&self) -> Result<()> {
        let given = self.given();
        let has = |name: &&str| given.iter().any(|(argument, _)| argument.name == *name);
        let either = |names: &[&str]| format!("\"{}\"", names.join("\" or \""));
        for (Argument { name, kind, excludes, needs, .. }, value) in &given {
            if let Some(other) = excludes.iter().copied().find(has) {
                return Err(invalid(format!("\"{other}\" and \"{name}\" exclude each other."), "Keep one."));
            }
            if !needs.is_empty() && !needs.iter().any(has) {
                let message = format!("Without {}, {} does not use \"{name}\".", either(needs), self.verb());
                return Err(invalid(message, "Add that, or leave this out."));
            }
            if *kind == Kind::Names && value.as_array().is_some_and(Vec::is_empty) {
                return Err(invalid(format!("\"{name}\" is an empty list."), "Give at least one."));
            }
            if *kind == Kind::Expected && value.as_str().is_some_and(is_blank) && !has(&"exact") {
                let message = format!("The {name} to look for is empty, so this would always pass.");
                return Err(invalid(
                    message,
                    "To check that it is empty, ask for an exact match: --exact, or \"exact\": true.",
                ));
            }
        }
        let one_of = self.definition().one_of;
        match one_of.iter().copied().filter(has).count() {
            0 if !one_of.is_empty() => {
                Err(invalid(format!("{} needs {}.", self.verb(), either(one_of)), "Give one."))
            }
            0 | 1 => Ok(()),
            _ => Err(invalid(format!("{} takes only one of {}.", self.verb(), either(one_of)), "Keep one.")),
        }
    }
}

/// What `deskhand schema verbs` prints.
pub fn schema() -> Value {
    let describe = |verb: &Definition| {
        let mut described = json!(verb);
        for (at, argument) in verb.arguments.iter().enumerate() {
            let entry = &mut described["arguments"][at];
            if let Some((kind, _)) = entry["kind"].as_object().and_then(|tagged| tagged.iter().next()) {
                entry["kind"] = kind.as_str().into();
            }
            entry["schema"] = argument.schema();
        }
        described["result"] = (verb.result)().into();
        described
    };
    let verbs: Vec<Value> = Definition::all().map(describe).collect();
    json!({"schemaVersion": 1, "verbs": verbs, "outcome": schema_for!(Outcome)})
}
