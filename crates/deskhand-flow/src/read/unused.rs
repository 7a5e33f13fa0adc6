//! A known key that its step or assertion does not use. Its author expects something of it, so it is an error.

use deskhand_model::json::Value;

use super::fields::Fields;

/// Programs that save flows write every key, and models fill in what they do not need. These values ask for nothing.
const UNSET: &[(&str, &[&str])] = &[
    ("exact", &["false"]),
    ("gone", &["false"]),
    ("button", &["left"]),
    ("clickCount", &["0", "1"]),
    ("scrollAmount", &["0", "3"]),
];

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

fn is_unset(value: &Value<'_>) -> bool {
    let mut words = UNSET.iter().filter(|(key, _)| *key == value.key()).flat_map(|(_, words)| *words);
    value.list().is_empty() || words.any(|word| value.spells(word))
}
