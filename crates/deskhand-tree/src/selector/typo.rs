//! Selectors that parse as a name, and were most likely meant as something else.

use super::{Name, Step, roles};

/// Returns a hint if `source` looks like another tool's selector or a line of a snapshot.
pub fn likely_typo(source: &str) -> Option<String> {
    let source = source.trim();
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if source.strip_prefix("@e").is_some_and(is_number) {
        return Some(format!("A ref has no @: write {}.", &source[1..]));
    }
    if source.split_once(',').is_some_and(|(x, y)| is_number(x) && is_number(y.trim())) {
        return Some("A selector names an element, never a point.".to_owned());
    }
    let (word, rest) = source.split_at(source.find([' ', ':']).unwrap_or(source.len()));
    let role = roles::named(word)??;
    let name = match rest.strip_prefix(':') {
        _ if rest.is_empty() => None,
        Some(name) => Some(name.trim().to_owned()).filter(|name| !name.is_empty()).map(Some)?,
        None => Some(serde_json::Deserializer::from_str(rest).into_iter::<String>().next()?.ok()?),
    };
    let meant = Step { role: Some(role), name: name.as_deref().map(Name::new), filters: Vec::new() };
    Some(format!("Without a #, all of it is a name. For the role, write {meant}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_notations_are_recognised_and_names_are_not() {
        for (source, ending) in [
            ("Button \"7\" e4", "Button#7."),
            ("link:Help", "Hyperlink#Help."),
            ("Button", "Button#*."),
            ("@e2", " e2."),
            ("100, 200", "a point."),
        ] {
            assert!(likely_typo(source).unwrap().ends_with(ending), "{source}");
        }
        for source in ["#Button", "Button#7", "Edit profile", "Text:", "Save", "Any", "Table 2", "@ed", ""] {
            assert_eq!(likely_typo(source), None, "{source}");
        }
    }
}
