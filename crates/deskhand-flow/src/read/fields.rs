//! An object's members as a flow uses them: with variables and secrets filled in, and their syntax checked.

use std::ops::RangeInclusive;

use deskhand_base::Result;
use deskhand_base::text::is_blank;
use deskhand_engine::guard::secrets::named;
use deskhand_json::{Keys, Object, Severity, Value};
use deskhand_protocol::Condition;
use deskhand_tree::selector::Locator;

use super::Purpose;
use super::context::Context;
use super::key_hints::{self, Words};
use super::syntax::Syntax;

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

    /// The reason of a `skip`.
    pub fn skip(&self) -> Option<String> {
        let value = self.get("skip").filter(|value| !value.is_word("false"))?;
        Some(if value.is_word("true") { "No reason is given." } else { value.string()? }.to_owned())
    }

    /// Text that may be empty or only spaces.
    pub fn content(&self, key: &str) -> Option<String> {
        self.content_as(key, Syntax::Plain)
    }

    pub fn content_as(&self, key: &str, syntax: Syntax) -> Option<String> {
        let value = self.object.get(key)?;
        Some(self.context.fill(&value, value.string()?, syntax)?.text)
    }

    pub fn typed(&self, key: &str) -> Option<String> {
        self.content_as(
            key,
            if named::is_model(self.context.inputs.caller) { Syntax::TypedByModel } else { Syntax::Plain },
        )
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.checked(key, Syntax::Plain, |_| Ok(()))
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
        for name in self.context.blank_variables(value.string().unwrap_or_default()) {
            value.error(
                format!("{name} is empty, so \"{key}\" would fit more than is meant."),
                "Give it a value.",
            );
        }
    }

    /// Names separated by commas, or a list of them.
    pub fn names(&self, key: &str) -> Option<String> {
        let name = |value: &Value<'_>| {
            Some(self.context.fill(value, value.string()?, Syntax::Plain)?.text.trim().to_owned())
        };
        let names: Vec<_> = self.get(key)?.list().iter().filter_map(name).collect();
        if names.iter().any(String::is_empty) {
            self.get(key)?.error(format!("\"{key}\" holds an empty name."), "Name an application.");
        }
        (!names.is_empty()).then(|| names.join(","))
    }

    pub fn path(&self, key: &str, syntax: Syntax) -> Option<String> {
        let value = self.get(key)?;
        Some(self.context.fill(&value, value.path()?, syntax)?.text)
    }

    /// An object of names and values, or a list of `NAME=VALUE`.
    pub fn environment(&self, key: &str) -> Option<Vec<String>> {
        let given = self.get(key)?;
        if !given.is_object() {
            return self.checked_list(key, |pair| deskhand_protocol::parse::variable(pair).map(drop));
        }
        let pair = |(name, value): (&str, Value<'_>)| {
            Some(format!("{name}={}", self.context.fill(&value, value.argument()?, Syntax::Plain)?.text))
        };
        given.entries()?.into_iter().map(pair).collect()
    }

    pub fn arguments(&self, key: &str) -> Vec<String> {
        let text = |value: &Value<'_>| Some(self.context.fill(value, value.argument()?, Syntax::Plain)?.text);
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

    pub fn checked(&self, key: &str, syntax: Syntax, check: impl Fn(&str) -> Result<()>) -> Option<String> {
        self.check_value(key, &self.get(key)?, syntax, &check)
    }

    /// One text that picks something out, or a list of them.
    pub fn checked_list(&self, key: &str, check: impl Fn(&str) -> Result<()>) -> Option<Vec<String>> {
        let each = |value: &Value<'_>| {
            self.check_value(key, value, Syntax::Plain, &check)
                .inspect(|_| self.refuse_empty_variables_in(key, value))
        };
        // All are read, so that each fault is reported.
        self.get(key)?.list().iter().map(each).collect::<Vec<_>>().into_iter().collect()
    }

    fn check_value(
        &self,
        key: &str,
        value: &Value<'_>,
        syntax: Syntax,
        check: &dyn Fn(&str) -> Result<()>,
    ) -> Option<String> {
        let filled = self.context.fill(value, value.string()?, syntax)?;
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
