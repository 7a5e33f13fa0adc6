//! Fills in variables and secrets.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use deskhand_base::limits;
use deskhand_base::text::{is_blank, nearest};
use deskhand_engine::guard::secrets::{Placeholder, Secrets, named, placeholders};
use deskhand_json::Value;
use deskhand_tree::selector::Locator;
use deskhand_tree::selector::template::{self, Variable};

use super::syntax::Syntax;
use super::{Inputs, Purpose};
use crate::flow::{FLOW_FOLDER, Handler, Part, RUN_FOLDER, Scope};

/// What the whole flow shares while it is read.
pub(super) struct Context<'a> {
    pub inputs: &'a Inputs<'a>,
    /// That of the file that is being read.
    pub scope: RefCell<Arc<Scope>>,
    /// The files that are being read, outermost first.
    pub open_files: RefCell<Vec<PathBuf>>,
    pub step_count: Cell<usize>,
    pub handlers: RefCell<Vec<Handler>>,
    pub is_target_locked: Cell<bool>,
    /// The variables that steps save, each with its value once the run has given it one.
    pub saved: RefCell<BTreeMap<String, Option<String>>>,
    /// Those of them that the step being read has used.
    pub awaited: RefCell<BTreeSet<String>>,
    pub secrets: RefCell<Secrets>,
    variables: RefCell<BTreeSet<String>>,
    /// A long value in many places could make a small file fill the memory.
    inserted_bytes: Cell<usize>,
}

/// A text with its variables filled in.
pub(super) struct Filled<'v> {
    pub text: String,
    values: Vec<(Placeholder<'v>, Resolved)>,
    /// A variable had no value, so the syntax cannot be judged.
    pub has_gaps: bool,
}

struct Resolved {
    text: String,
    /// Some of it comes from the screen, a program or a folder's name.
    is_literal: bool,
}

impl<'a> Context<'a> {
    pub fn new(inputs: &'a Inputs<'a>, scope: Arc<Scope>) -> Self {
        let run_folder = (!inputs.variables.contains_key(RUN_FOLDER)).then(|| (RUN_FOLDER.to_owned(), None));
        Self {
            inputs,
            open_files: RefCell::new(Vec::from_iter(scope.file.clone())),
            scope: RefCell::new(scope),
            step_count: Cell::new(0),
            handlers: RefCell::default(),
            is_target_locked: Cell::new(false),
            saved: RefCell::new(run_folder.into_iter().collect()),
            awaited: RefCell::default(),
            secrets: RefCell::default(),
            variables: RefCell::default(),
            inserted_bytes: Cell::new(0),
        }
    }

    pub fn scope(&self) -> Arc<Scope> {
        self.scope.borrow().clone()
    }

    pub fn secrets(&self) -> Secrets {
        self.secrets.borrow().clone()
    }

    pub fn variables(&self) -> BTreeSet<String> {
        self.variables.borrow().clone()
    }

    pub fn cannot_run(&self, place: &Value<'_>, message: String, hint: String) {
        match self.inputs.purpose {
            Purpose::Validate => place.warn(message, hint),
            Purpose::Run | Purpose::Explore => place.error(message, hint),
        }
    }

    /// The selector that `source` means, with its variables as text.
    pub fn selector(&self, place: &Value<'_>, source: &str) -> Option<String> {
        let filled = self.fill(place, source, Syntax::Plain)?;
        if filled.has_gaps {
            return Some(source.to_owned());
        }
        let (mut variables, mut template) = (Vec::new(), source.to_owned());
        for (placeholder, value) in &filled.values {
            let written = &source[placeholder.range.clone()];
            variables.push(Variable { written, value: &value.text });
            if placeholder.is_secret {
                template::escaped_forms(&value.text)
                    .iter()
                    .for_each(|form| self.secrets.borrow_mut().add(form));
            }
            // A given variable may be a whole selector, and a saved one never is.
            match source.trim().strip_suffix(written).map(str::trim_end).filter(|_| value.is_literal) {
                Some("") => template = format!("#{written}"),
                Some("css=") => {
                    place.error(
                        format!("{written} is text, and no CSS."),
                        format!("Write css=[id=\"{written}\"], or the like."),
                    );
                    return None;
                }
                _ => {}
            }
        }
        let selector = match variables.is_empty() {
            true => Ok(filled.text),
            false => template::fill(&template, &variables),
        };
        let checked = selector.and_then(|selector| Locator::parse(&selector).map(|_| selector));
        checked.inspect_err(|error| place.refuse(error)).ok()
    }

    pub fn fill<'v>(&self, place: &Value<'_>, template: &'v str, syntax: Syntax) -> Option<Filled<'v>> {
        let (mut filled, mut copied) =
            (Filled { text: String::new(), values: Vec::new(), has_gaps: false }, 0);
        for placeholder in self.placeholders(template) {
            let Some(value) = self.parts_of(&placeholder, place).and_then(|parts| self.resolve(&parts))
            else {
                filled.has_gaps = true;
                continue;
            };
            self.count_inserted(place, value.text.len())?;
            filled.text.push_str(&template[copied..placeholder.range.start]);
            let holds_secret = self.secrets.borrow().mask(&value.text) != value.text;
            let is_text = match syntax {
                Syntax::Pattern => true,
                Syntax::CommandLine => holds_secret,
                // A variable at the start may be a whole command.
                Syntax::Arguments => holds_secret || !filled.text.trim().is_empty(),
                _ => false,
            };
            let spelt = match value.is_literal || is_text {
                true => syntax.spell(&value.text, &filled.text),
                false => Ok(value.text.clone()),
            };
            let refuse = |hint| {
                place.error(
                    format!("The value of {} would be read as more than text.", placeholder.name),
                    hint,
                )
            };
            let spelt = spelt.map_err(refuse).ok()?;
            if holds_secret && spelt != value.text {
                self.secrets.borrow_mut().add(&spelt);
            }
            filled.text += &spelt;
            copied = placeholder.range.end;
            filled.values.push((placeholder, value));
        }
        filled.text.push_str(&template[copied..]);
        if filled.text.len() > limits::TEXT_BYTES {
            place.error(
                format!("\"{}\" is over the limit of 1 MB.", place.key()),
                "Split it over several steps.",
            );
            return None;
        }
        Some(filled)
    }

    /// The value that an include gives to a variable. What only the run can fill in is kept apart.
    pub fn parts(&self, place: &Value<'_>, template: &str) -> Option<Vec<Part>> {
        let (mut parts, mut copied) = (Vec::new(), 0);
        for placeholder in self.placeholders(template) {
            parts.push(Part::Given(template[copied..placeholder.range.start].to_owned()));
            let inner = self
                .parts_of(&placeholder, place)
                .unwrap_or_else(|| vec![Part::Awaited(placeholder.name.to_owned())]);
            for Part::Given(text) | Part::Literal(text) | Part::Awaited(text) in &inner {
                self.count_inserted(place, text.len() + size_of::<Part>())?;
            }
            parts.extend(inner);
            copied = placeholder.range.end;
        }
        parts.push(Part::Given(template[copied..].to_owned()));
        Some(parts)
    }

    /// The names of the variables and secrets in `template` whose values are blank.
    pub fn blank_variables<'v>(&self, template: &'v str) -> Vec<&'v str> {
        let is_empty = |found: &Placeholder<'_>| {
            self.look_up(found).and_then(|parts| self.resolve(&parts)).is_some_and(|it| is_blank(&it.text))
        };
        placeholders(template).filter(is_empty).map(|found| found.name).collect()
    }

    /// A model's secrets stay in place, for the engine to judge where they would go.
    fn placeholders<'v>(&self, template: &'v str) -> impl Iterator<Item = Placeholder<'v>> {
        let is_model = named::is_model(self.inputs.caller);
        placeholders(template).filter(move |found| !(found.is_secret && is_model))
    }

    fn count_inserted(&self, place: &Value<'_>, bytes: usize) -> Option<()> {
        self.inserted_bytes.set(self.inserted_bytes.get().saturating_add(bytes));
        if self.inserted_bytes.get() > limits::FILE_BYTES {
            place.error(
                "With its variables the flow is over the limit of 16 MB.",
                "Split it into several flows.",
            );
            return None;
        }
        Some(())
    }

    /// `None` while the run has not given a part its value.
    fn resolve(&self, parts: &[Part]) -> Option<Resolved> {
        let text = |part: &Part| match part {
            Part::Given(text) | Part::Literal(text) => Some(text.clone()),
            Part::Awaited(name) => {
                self.awaited.borrow_mut().insert(name.clone());
                self.saved.borrow().get(name).cloned().flatten()
            }
        };
        let texts: Vec<_> = parts.iter().map(text).collect();
        let is_literal = parts.iter().any(|part| !matches!(part, Part::Given(_)));
        Some(Resolved { text: texts.into_iter().collect::<Option<_>>()?, is_literal })
    }

    fn look_up(&self, &Placeholder { name, is_secret, .. }: &Placeholder<'_>) -> Option<Vec<Part>> {
        if is_secret {
            return Some(vec![Part::Given(named::value(self.inputs.caller, name)?.to_owned())]);
        }
        let scope = self.scope();
        if let Some(parts) = scope.variables.get(name) {
            return Some(parts.clone());
        }
        self.variables.borrow_mut().insert(name.to_owned());
        let awaited = self.saved.borrow().contains_key(name).then(|| Part::Awaited(name.to_owned()));
        let given = || self.inputs.variables.get(name).cloned().map(Part::Given);
        let folder =
            || (name == FLOW_FOLDER).then(|| Part::Literal(scope.folder.to_string_lossy().into_owned()));
        Some(vec![awaited.or_else(given).or_else(folder)?])
    }

    /// Reports a variable or a secret that has no value.
    fn parts_of(&self, placeholder: &Placeholder<'_>, place: &Value<'_>) -> Option<Vec<Part>> {
        let scope = self.scope();
        if !placeholder.is_secret
            && !scope.variables.contains_key(placeholder.name)
            && let Some(name) = scope.secret_columns.get(placeholder.name)
        {
            return self
                .parts_of(&Placeholder { name, is_secret: true, range: placeholder.range.clone() }, place);
        }
        let (name, parts) = (placeholder.name, self.look_up(placeholder));
        if let (true, Some([Part::Given(secret)])) = (placeholder.is_secret, parts.as_deref()) {
            self.secrets.borrow_mut().add(secret);
        }
        if parts.is_none() {
            let saved = self.saved.borrow();
            let known = self.inputs.variables.keys().chain(scope.variables.keys()).chain(saved.keys());
            let (kind, hint) = match (placeholder.is_secret, nearest(name, known.map(String::as_str))) {
                (true, _) => ("secret", format!("Set the environment variable {name}.")),
                (false, Some(near)) => (
                    "variable",
                    format!(
                        "Did you mean {near}? Or add the variable; on the command line, --var {name}=VALUE."
                    ),
                ),
                (false, None) => {
                    ("variable", format!("Give it one; on the command line, --var {name}=VALUE."))
                }
            };
            self.cannot_run(place, format!("The {kind} {name} has no value."), hint);
        }
        parts
    }
}
