//! A suggested fix for a failed step's selector.

use deskhand_base::text::fold_key;
use deskhand_base::{Error, RepairKind};
use deskhand_engine::guard::secrets::{Secrets, placeholders};
use deskhand_protocol::{Command, Kind};
use deskhand_tree::selector::Locator;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::flow::Step;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Suggestion {
    /// The likely change to the element.
    pub kind: RepairKind,
    /// The replacement for the selector that found nothing.
    pub selector: String,
    /// The flow's step, with that selector.
    pub step: Map<String, Value>,
    /// The text that the step types is not in `step`, because it may be a password.
    pub text_left_out: bool,
}

impl Suggestion {
    /// `assertion` is the index of the failed assertion, or `None` if the step itself failed.
    pub(super) fn new(
        step: &Step,
        assertion: Option<usize>,
        error: &Error,
        secrets: &Secrets,
    ) -> Option<Self> {
        let repair = error.suggestion.as_ref()?;
        let mut fixed: Value = serde_json::from_str(&step.source).ok()?;
        let is_missing = |source: &str| {
            matches!(Locator::parse(source), Ok(Locator::Selector(parsed))
                if Some(secrets.mask(&parsed.to_string())) == error.expected)
        };
        let given = step.work.command().map(Command::given).unwrap_or_default();
        let mut selectors = given.iter().filter(|(argument, _)| argument.kind == Kind::Selector);
        let named = selectors.find(|(_, value)| value.as_str().is_some_and(is_missing));
        let named = named.map(|(argument, _)| argument.name.as_str());
        let named = named.filter(|key| *key != "selector" && member(&mut fixed, key).is_some());
        let (holder, key) = match (assertion, named) {
            (Some(at), _) => match member(&mut fixed, "assertions")? {
                Value::Array(assertions) => (assertions.get_mut(at)?, "selector"),
                only => (only, "selector"),
            },
            (None, Some(key)) => (&mut fixed, key),
            _ if member(&mut fixed, "typedSelector").is_some_and(|typed| typed.is_object()) => {
                (member(&mut fixed, "typedSelector")?, "value")
            }
            _ => (&mut fixed, "selector"),
        };
        match member(holder, key) {
            Some(old) => *old = repair.selector.as_str().into(),
            None => drop(holder.as_object_mut()?.insert(key.into(), repair.selector.as_str().into())),
        }

        let types = step.work.typed_text().is_some();
        let text_left_out = types && !member(&mut fixed, "text")?.as_str().is_some_and(is_only_placeholders);
        mask(&mut fixed, secrets);
        let Value::Object(mut step) = fixed else { return None };
        step.retain(|key, _| !(text_left_out && fold_key(key) == "text"));
        Some(Self { kind: repair.kind, selector: repair.selector.clone(), step, text_left_out })
    }
}

/// Finds a member by its key in any spelling.
fn member<'v>(object: &'v mut Value, key: &str) -> Option<&'v mut Value> {
    let mut members = object.as_object_mut()?.iter_mut();
    members.find(|(name, _)| fold_key(name) == fold_key(key)).map(|(_, value)| value)
}

fn is_only_placeholders(text: &str) -> bool {
    placeholders(text).map(|found| found.range.len()).sum::<usize>() == text.trim().len()
}

fn mask(value: &mut Value, secrets: &Secrets) {
    match value {
        Value::String(text) if !is_only_placeholders(text) => *text = secrets.mask(text),
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, secrets)),
        Value::Object(members) => members.values_mut().for_each(|member| mask(member, secrets)),
        _ => {}
    }
}
