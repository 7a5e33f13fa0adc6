//! `settings.keyFilter`: what to type instead of each of some characters.

use std::collections::BTreeMap;

use deskhand_base::limits::KEY_REPLACEMENT_CHARS;
use deskhand_base::text::quote;
use deskhand_json::Value;

pub(super) fn read(map: &Value<'_>) -> BTreeMap<char, String> {
    let mut replacements = BTreeMap::new();
    for (key, value) in map.entries().unwrap_or_default() {
        let Some(text) = value.string() else { continue };
        let (message, hint) = match key.parse::<char>().ok().filter(|typed| !typed.is_control()) {
            None => {
                ("is not one printable character", "The filter sees a key at a time: write \"ß\": \"ss\".")
            }
            Some(_) if text.contains(char::is_control) => {
                ("is replaced by a control character", "Use printable text, or \"\" to drop the key.")
            }
            Some(_) if text.chars().count() > KEY_REPLACEMENT_CHARS => (
                "is replaced by too long a text",
                &*format!("The limit is {KEY_REPLACEMENT_CHARS} characters."),
            ),
            Some(typed) if replacements.contains_key(&typed) => ("is there twice", "Keep one."),
            Some(typed) => {
                replacements.insert(typed, text.to_owned());
                continue;
            }
        };
        value.error(format!("In \"keyFilter\", {} {message}.", quote(key)), hint);
    }
    replacements
}
