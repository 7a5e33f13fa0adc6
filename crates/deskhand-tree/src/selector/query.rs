//! A page's own selectors, such as `css=a.next`, which the browser evaluates.

use std::fmt;

use deskhand_base::text::{self, nearest};
use deskhand_base::{ErrorType, Result};
use serde::Serialize;

use super::template::Variables;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Query {
    pub kind: QueryKind,
    pub value: String,
    /// The accessible name that goes with a role.
    pub name: Option<String>,
    /// Match the whole text or name, with case. Otherwise any part matches, ignoring case.
    pub exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum QueryKind {
    Css,
    Role,
    Text,
    Label,
    TestId,
}

const PREFIXES: [(QueryKind, &str); 5] = [
    (QueryKind::Css, "css="),
    (QueryKind::Role, "role="),
    (QueryKind::Text, "text="),
    (QueryKind::Label, "label="),
    (QueryKind::TestId, "testid="),
];

const FORMS: &str = "A page's selectors are like css=a.next, role=button[name=\"Save\"], text=Save, \
                     label=Email and testid=save.";

#[rustfmt::skip]
const ARIA_ROLES: &[&str] = &[
    "alert", "alertdialog", "application", "article", "banner", "blockquote", "button", "caption", "cell",
    "checkbox", "code", "columnheader", "combobox", "complementary", "contentinfo", "definition", "deletion",
    "dialog", "directory", "document", "emphasis", "feed", "figure", "form", "generic", "grid", "gridcell", "group",
    "heading", "img", "insertion", "link", "list", "listbox", "listitem", "log", "main", "mark", "marquee", "math",
    "menu", "menubar", "menuitem", "menuitemcheckbox", "menuitemradio", "meter", "navigation", "none", "note",
    "option", "paragraph", "presentation", "progressbar", "radio", "radiogroup", "region", "row", "rowgroup",
    "rowheader", "scrollbar", "search", "searchbox", "separator", "slider", "spinbutton", "status", "strong",
    "subscript", "superscript", "switch", "tab", "table", "tablist", "tabpanel", "term", "textbox", "time", "timer",
    "toolbar", "tooltip", "tree", "treegrid", "treeitem",
];

impl Query {
    /// `None` if `source` is some other kind of locator.
    pub(super) fn parse(source: &str, variables: Variables<'_>) -> Option<Result<Self>> {
        let after = |(kind, prefix): (QueryKind, &str)| Some((kind, source.strip_prefix(prefix)?.trim()));
        let (kind, rest) = PREFIXES.into_iter().find_map(after)?;
        let fault = |problem: &str, hint: &str| {
            let message = format!("The selector {} {problem}.", text::excerpt(source, 200));
            ErrorType::InvalidParameter.because(message).with_hint(hint)
        };
        if kind != QueryKind::Css
            && kind != QueryKind::Role
            && !rest.starts_with('"')
            && looks_like_syntax(rest)
        {
            let hint = "Regular expressions, single quotes and >> are not read here. Put plain text in double quotes.";
            return Some(Err(fault("has a form that deskhand does not read", hint)));
        }
        let query = Self::of_kind(kind, rest).filter(|query| !text::is_blank(&query.value));
        Some(match query.map(|query| query.filled(variables)) {
            None => Err(fault("is incomplete", FORMS)),
            Some(Ok(query)) if kind == QueryKind::Role && !ARIA_ROLES.contains(&query.value.as_str()) => {
                let likeliest = nearest(&query.value, ARIA_ROLES.iter().copied());
                let hint = likeliest.map_or("Roles are like button, link and textbox.".to_owned(), |role| {
                    format!("Did you mean {role}?")
                });
                Err(fault("names no ARIA role", &hint))
            }
            Some(query) => query,
        })
    }

    fn filled(self, variables: Variables<'_>) -> Result<Self> {
        let value = match self.kind {
            QueryKind::Css => variables.in_css(&self.value)?,
            QueryKind::Role => variables.in_text(&self.value)?.to_lowercase(),
            _ => variables.in_text(&self.value)?,
        };
        Ok(Self {
            value,
            name: self.name.as_deref().map(|name| variables.in_text(name)).transpose()?,
            ..self
        })
    }

    fn of_kind(kind: QueryKind, rest: &str) -> Option<Self> {
        let plain = Self { kind, value: rest.to_owned(), name: None, exact: false };
        match (kind, rest.split_once('[')) {
            (QueryKind::Css, _) | (QueryKind::Role, None) => Some(plain),
            (QueryKind::Role, Some((role, filter))) => {
                let (name, exact) = quoted(filter.strip_prefix("name=")?.strip_suffix(']')?)?;
                let (value, exact) = (role.trim().to_owned(), exact.unwrap_or(false));
                Some(Self { kind, value, name: Some(name), exact })
            }
            _ if rest.starts_with('"') => {
                quoted(rest).map(|(value, exact)| Self { value, exact: exact.unwrap_or(true), ..plain })
            }
            _ => Some(plain),
        }
    }
}

/// Detects Playwright syntax that deskhand lacks. As plain text it would match nothing, so a test for absence would
/// pass.
fn looks_like_syntax(value: &str) -> bool {
    let is_pattern = value
        .strip_prefix('/')
        .is_some_and(|rest| rest.trim_end_matches(['i', 'm', 's', 'u']).ends_with('/'));
    is_pattern || value.contains(">>") || (value.starts_with('\'') && value.ends_with('\''))
}

/// A JSON string, and whether an `s` after it asks for the whole text or an `i` for any part.
fn quoted(source: &str) -> Option<(String, Option<bool>)> {
    let exact = [('s', true), ('i', false)].into_iter().find(|(flag, _)| source.ends_with(*flag));
    let string = &source[..source.len() - usize::from(exact.is_some())];
    Some((serde_json::from_str(string).ok()?, exact.map(|(_, exact)| exact)))
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = PREFIXES.iter().find(|(kind, _)| *kind == self.kind).map_or("", |(_, prefix)| prefix);
        let (value, quoted) = (&self.value, text::quote(&self.value));
        match (self.kind, &self.name) {
            (QueryKind::Role, Some(name)) => {
                write!(f, "{prefix}{value}[name={}{}]", text::quote(name), if self.exact { "s" } else { "" })
            }
            (QueryKind::Role | QueryKind::Css, _) => write!(f, "{prefix}{value}"),
            _ if self.exact => write!(f, "{prefix}{quoted}"),
            _ if quoted[1..quoted.len() - 1] == *value.trim() && !looks_like_syntax(value) => {
                write!(f, "{prefix}{value}")
            }
            _ => write!(f, "{prefix}{quoted}i"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_printed_as_it_was_read() {
        for (source, value, exact) in [
            ("css=a[href=\"x\"] > b", "a[href=\"x\"] > b", false),
            ("text=Log in", "Log in", false),
            ("text=\"Log in\"", "Log in", true),
            ("label=\"\\\"A\\\"\"i", "\"A\"", false),
            ("role=button[name=\"a [1]\"s]", "button", true),
            ("role=link[name=\"Next\"]", "link", false),
        ] {
            let query = Query::parse(source, Variables::default()).unwrap().unwrap();
            assert_eq!((query.value.as_str(), query.exact, query.to_string()), (value, exact, source.into()));
        }
    }

    #[test]
    fn an_empty_or_unknown_one_is_refused() {
        for source in
            ["css=", "text=\"open", "role=button[level=2]", "role=buton", "text=/a/i", "text=a >> nth=1"]
        {
            assert!(Query::parse(source, Variables::default()).unwrap().is_err(), "{source}");
        }
    }
}
