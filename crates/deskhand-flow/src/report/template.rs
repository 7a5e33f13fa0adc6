//! The template engine. Every value is escaped, so screen text cannot become markup.

use std::borrow::Cow;

use deskhand_base::{Error, Result, text};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Value, escape_formatter};
use serde::Serialize;

use super::lines;

const TEMPLATES: [(&str, &str); 6] = [
    ("page.html", include_str!("templates/page.html")),
    ("parts.html", include_str!("templates/parts.html")),
    ("flow.html", include_str!("templates/flow.html")),
    ("suite.html", include_str!("templates/suite.html")),
    ("report.css", include_str!("templates/report.css")),
    ("junit.xml", include_str!("templates/junit.xml")),
];

pub(super) fn render(name: &str, context: &impl Serialize) -> Result<String> {
    let rendered = environment().and_then(|engine| engine.get_template(name)?.render(Serde(context)));
    rendered.map_err(|error| Error::bug(format!("Cannot make the report: {error}.")))
}

fn environment() -> Result<Environment<'static>, minijinja::Error> {
    let mut engine = Environment::new();
    engine.set_syntax(
        SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?,
    );
    engine.set_auto_escape_callback(|_| AutoEscape::Html);
    engine.set_formatter(|out, state, value| {
        match value.as_str().filter(|_| !value.is_safe()).map(visible) {
            Some(Cow::Owned(shown)) => escape_formatter(out, state, &Value::from(shown)),
            _ if value.is_none() => Ok(()),
            _ => escape_formatter(out, state, value),
        }
    });
    engine.add_filter("duration", lines::duration);
    engine.add_filter("counted", text::counted);
    engine.add_filter("seconds", |ms: u64| format!("{}.{:03}", ms / 1_000, ms % 1_000));
    // 2026-01-02T03:04:05.678Z gives 2026-01-02T03:04:05.
    engine.add_filter("whole_seconds", |time: &str| time.get(..19).unwrap_or(time).to_owned());
    for (name, source) in TEMPLATES {
        engine.add_template(name, source)?;
    }
    Ok(engine)
}

/// Escapes the characters that would reorder a line, and those that XML cannot hold.
fn visible(text: &str) -> Cow<'_, str> {
    let is_unfit =
        |c: char| (text::is_unsafe(c) && !matches!(c, '\n' | '\t')) || matches!(c, '\u{fffe}' | '\u{ffff}');
    if !text.contains(is_unfit) {
        return text.into();
    }
    text.chars().map(|c| if is_unfit(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}
