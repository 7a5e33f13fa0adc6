//! A known key that its step or assertion does not use. Its author expects something of it, so it is an error.

use deskhand_json::Value;
use deskhand_protocol::{Argument, Kind};

use super::action::ACTIONS;
use super::fields::Fields;

/// Reports each of `keys` that is set, as one that `owner` does not use.
pub(super) fn refuse<'k>(
    fields: &Fields<'_>,
    keys: impl IntoIterator<Item = &'k str>,
    owner: &str,
    hint: &str,
) {
    for value in keys.into_iter().filter_map(|key| fields.get(key)).filter(|value| !is_unset(value)) {
        value.error(format!("{owner} does not use \"{}\".", value.key()), hint);
    }
}

/// Programs that save flows write every key, and models fill in what they do not need. These values ask for nothing.
fn is_unset(value: &Value<'_>) -> bool {
    let arguments = ACTIONS.iter().flat_map(|action| &action.arguments);
    let mut arguments =
        arguments.filter(|(_, keys)| keys.contains(&value.key())).map(|(argument, _)| *argument);
    let is_default = |argument: &Argument| match &argument.default {
        _ if matches!(argument.kind, Kind::Count(..)) && value.is_word("0") => true,
        serde_json::Value::String(word) => value.is_word(word),
        other => !other.is_null() && value.is_word(&other.to_string()),
    };
    value.list().is_empty() || arguments.any(is_default)
}
