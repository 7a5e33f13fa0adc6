//! An object's members as a flow uses them: with variables and secrets filled in, and their syntax checked.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use deskhand_base::text::{is_blank, nearest};
use deskhand_base::{Result, limits};
use deskhand_engine::guard::secrets::{Placeholder, Secrets, named, placeholders};
use deskhand_json::{Keys, Object, Severity, Value};
use deskhand_protocol::Condition;
use deskhand_tree::selector::Locator;
use deskhand_tree::selector::template::{self, Variable};

use super::key_hints::{self, Words};
use super::{Inputs, Purpose};

/// What the whole flow shares while it is read.
pub(super) struct Context<'a> {
    pub inputs: &'a Inputs<'a>,
    secrets: RefCell<Secrets>,
    variables: RefCell<BTreeSet<String>>,
    /// A long value in many places could make a small file fill the memory.
    inserted_bytes: Cell<usize>,
}

/// A text with its variables filled in.
struct Filled<'v> {
    text: String,
    values: Vec<(Placeholder<'v>, &'v str)>,
    /// A variable had no value, so the syntax cannot be judged.
    has_gaps: bool,
}

impl<'a> Context<'a> {
    pub fn new(inputs: &'a Inputs<'a>) -> Self {
        Self {
            inputs,
            secrets: RefCell::default(),
            variables: RefCell::default(),
            inserted_bytes: Cell::new(0),
        }
    }

    pub fn secrets(&self) -> Secrets {
        self.secrets.borrow().clone()
    }

    pub fn variables(&self) -> BTreeSet<String> {
        self.variables.borrow().clone()
    }

    fn cannot_run(&self, place: &Value<'_>, message: String, hint: String) {
        match self.inputs.purpose {
            Purpose::Validate => place.warn(message, hint),
            Purpose::Run | Purpose::Explore => place.error(message, hint),
        }
    }

    /// The selector that `source` means, with its variables as text.
    pub fn selector(&self, place: &Value<'_>, source: &str) -> Option<String> {
        let filled = self.fill(place, source)?;
        if filled.has_gaps {
            return Some(source.to_owned());
        }
        let mut variables = Vec::new();
        for (placeholder, value) in &filled.values {
            variables.push(Variable { written: &source[placeholder.range.clone()], value });
            if placeholder.is_secret {
                template::escaped_forms(value).iter().for_each(|form| self.secrets.borrow_mut().add(form));
            }
        }
        let selector = match variables.is_empty() {
            true => Ok(filled.text),
            false => template::fill(source, &variables),
        };
        let checked = selector.and_then(|selector| Locator::parse(&selector).map(|_| selector));
        checked.inspect_err(|error| place.refuse(error)).ok()
    }

    fn fill<'v>(&self, place: &Value<'_>, template: &'v str) -> Option<Filled<'v>>
    where
        'a: 'v,
    {
        let (mut filled, mut copied) =
            (Filled { text: String::new(), values: Vec::new(), has_gaps: false }, 0);
        // A model's secrets stay in place, for the engine to judge where they would go.
        let is_model = named::is_model(self.inputs.caller);
        for placeholder in placeholders(template).filter(|found| !(found.is_secret && is_model)) {
            let Some(value) = self.value_of(&placeholder, place) else {
                filled.has_gaps = true;
                continue;
            };
            self.inserted_bytes.set(self.inserted_bytes.get().saturating_add(value.len()));
            if self.inserted_bytes.get() > limits::FILE_BYTES {
                place.error(
                    "With its variables the flow is over the limit of 16 MB.",
                    "Split it into several flows.",
                );
                return None;
            }
            filled.text.extend([&template[copied..placeholder.range.start], value]);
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

    fn value_of(&self, placeholder: &Placeholder<'_>, place: &Value<'_>) -> Option<&'a str> {
        let (name, variables) = (placeholder.name, self.inputs.variables);
        let value = match placeholder.is_secret {
            true => {
                named::value(self.inputs.caller, name).inspect(|secret| self.secrets.borrow_mut().add(secret))
            }
            false => {
                self.variables.borrow_mut().insert(name.to_owned());
                variables.get(name).map(String::as_str)
            }
        };
        if value.is_none() {
            let near = nearest(name, variables.keys().map(String::as_str));
            let (kind, hint) = match (placeholder.is_secret, near) {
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
        value
    }
}

/// Each method gives `None` for a member that is absent, and for one that it has reported as faulty.
pub(super) struct Fields<'t> {
    object: Object<'t>,
    pub context: &'t Context<'t>,
}

impl<'t> Fields<'t> {
    pub fn new(value: &Value<'t>, keys: &'t Keys, words: Words, context: &'t Context<'t>) -> Option<Self> {
        let object = value.unchecked_object(keys)?;
        object.report_unknown(Severity::Error, &|name| key_hints::explain(name, words));
        Some(Self { object, context })
    }

    /// Programs that save flows write `""` for what is unused, so a blank text is absent too.
    pub fn get(&self, key: &str) -> Option<Value<'t>> {
        self.object.get(key).filter(|value| !value.is_blank())
    }

    /// The first of `keys` that it has, or else the first of all.
    pub fn first_of(&self, keys: &[&'static str]) -> &'static str {
        let present = || keys.iter().find(|key| self.object.get(key).is_some());
        keys.iter().find(|key| self.get(key).is_some()).or_else(present).unwrap_or(&keys[0])
    }

    /// A blank one counts too.
    pub fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.object.get(key).is_some())
    }

    pub fn whole(&self) -> &Value<'t> {
        self.object.whole()
    }

    pub fn boolean(&self, key: &str) -> Option<bool> {
        self.object.get(key)?.boolean()
    }

    pub fn integer(&self, key: &str, range: RangeInclusive<u32>) -> Option<u32> {
        self.get(key)?.integer(range)
    }

    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Option<T> {
        self.get(key)?.choice(choices)
    }

    /// A description, in which variables are not filled in.
    pub fn label(&self, key: &str) -> Option<String> {
        self.get(key)?.string().map(str::to_owned)
    }

    /// Text that may be empty or only spaces.
    pub fn content(&self, key: &str) -> Option<String> {
        let value = self.object.get(key)?;
        Some(self.context.fill(&value, value.string()?)?.text)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.checked(key, |_| Ok(()))
    }

    /// Text that picks something out, such as an option or a title.
    pub fn name(&self, key: &str) -> Option<String> {
        self.text(key).inspect(|_| self.refuse_empty_variables(key))
    }

    /// `Order {{number}}` with no number would fit another order.
    pub fn refuse_empty_variables(&self, key: &str) {
        self.get(key).inspect(|value| self.refuse_empty_variables_in(key, value));
    }

    fn refuse_empty_variables_in(&self, key: &str, value: &Value<'_>) {
        let Inputs { variables, caller, .. } = self.context.inputs;
        for Placeholder { name, is_secret, .. } in placeholders(value.string().unwrap_or_default()) {
            let given =
                if is_secret { caller.variable(name) } else { variables.get(name).map(String::as_str) };
            if given.is_some_and(is_blank) {
                value.error(
                    format!("{name} is empty, so \"{key}\" would fit more than is meant."),
                    "Give it a value.",
                );
            }
        }
    }

    /// Names separated by commas, or a list of them.
    pub fn names(&self, key: &str) -> Option<String> {
        let name =
            |value: &Value<'_>| Some(self.context.fill(value, value.string()?)?.text.trim().to_owned());
        let names: Vec<_> = self.get(key)?.list().iter().filter_map(name).collect();
        if names.iter().any(String::is_empty) {
            self.get(key)?.error(format!("\"{key}\" holds an empty name."), "Name an application.");
        }
        (!names.is_empty()).then(|| names.join(","))
    }

    pub fn path(&self, key: &str) -> Option<String> {
        let value = self.get(key)?;
        Some(self.context.fill(&value, value.path()?)?.text)
    }

    pub fn arguments(&self, key: &str) -> Vec<String> {
        let text = |value: &Value<'_>| Some(self.context.fill(value, value.argument()?)?.text);
        self.get(key).map(|values| values.list()).unwrap_or_default().iter().filter_map(text).collect()
    }

    pub fn selector(&self, key: &str) -> Option<String> {
        let value = self.get(key)?;
        let selector = self.context.selector(&value, value.string()?)?;
        if self.is_stray_ref(&selector) {
            value.warn("A ref means something only after a snapshot in the same run.", ref_hint(&selector));
        }
        Some(selector)
    }

    /// Refuses a check that a ref from an earlier run is gone, which always passes.
    pub fn check_can_fail(&self, condition: &Condition) {
        if let Condition::Gone { selector } = condition
            && self.is_stray_ref(selector)
        {
            self.whole().error(
                "A ref from an earlier run is always gone, so this check could never fail.",
                ref_hint(selector),
            );
        }
    }

    /// Only an agent's own steps follow the snapshot that gave their refs.
    fn is_stray_ref(&self, selector: &str) -> bool {
        self.context.inputs.purpose != Purpose::Explore
            && matches!(Locator::parse(selector), Ok(Locator::Ref(_)))
    }

    pub fn checked(&self, key: &str, check: impl Fn(&str) -> Result<()>) -> Option<String> {
        self.check_value(key, &self.get(key)?, &check)
    }

    /// One text that picks something out, or a list of them.
    pub fn checked_list(&self, key: &str, check: impl Fn(&str) -> Result<()>) -> Option<Vec<String>> {
        let each = |value: &Value<'_>| {
            self.check_value(key, value, &check).inspect(|_| self.refuse_empty_variables_in(key, value))
        };
        // All are read, so that each fault is reported.
        self.get(key)?.list().iter().map(each).collect::<Vec<_>>().into_iter().collect()
    }

    fn check_value(
        &self,
        key: &str,
        value: &Value<'_>,
        check: &dyn Fn(&str) -> Result<()>,
    ) -> Option<String> {
        let filled = self.context.fill(value, value.string()?)?;
        // An empty title, for example, would match every window.
        if is_blank(&filled.text) {
            value.error(format!("With its variables \"{key}\" is empty."), "Give them a value.");
            return None;
        }
        if !filled.has_gaps
            && let Err(error) = check(&filled.text)
        {
            value.refuse(&error);
            return None;
        }
        Some(filled.text)
    }

    /// Passes `value` on, and reports that `owner` needs `key` if the object lacks it.
    pub fn required<T>(&self, value: Option<T>, owner: &str, key: &str, example: &str) -> Option<T> {
        if value.is_none() && self.get(key).is_none() {
            self.whole().error(format!("{owner} needs \"{key}\"."), format!("Add \"{key}\": \"{example}\"."));
        }
        value
    }
}

fn ref_hint(reference: &str) -> String {
    format!("Use a selector such as Button#Save, or #{reference} for an element of that name.")
}
