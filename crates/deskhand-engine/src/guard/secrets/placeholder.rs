//! `{{name}}` and `{{secret:NAME}}` in a text.

use std::ops::Range;

use deskhand_base::text::is_variable_name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placeholder<'t> {
    pub range: Range<usize>,
    pub name: &'t str,
    pub is_secret: bool,
}

/// Braces around anything but a name are ordinary text.
pub fn placeholders(text: &str) -> impl Iterator<Item = Placeholder<'_>> {
    let mut searched = 0;
    text.match_indices("}}").filter_map(move |(close, _)| {
        let from = std::mem::replace(&mut searched, close);
        let open = from + text[from..close].rfind("{{")?;
        let (is_secret, name) = match text[open + 2..close].split_once(':') {
            Some((kind, name)) => (kind.trim().eq_ignore_ascii_case("secret").then_some(true)?, name.trim()),
            None => (false, text[open + 2..close].trim()),
        };
        is_variable_name(name).then_some(Placeholder { range: open..close + 2, name, is_secret })
    })
}
