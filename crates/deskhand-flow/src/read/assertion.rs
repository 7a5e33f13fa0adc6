//! The checks that follow a step.

use deskhand_json::{Keys, Value};
use deskhand_protocol::{Condition, Surface, TextExtent};

use super::fields::{Context, Fields};
use super::given::{expected_text, extent};
use super::{GUARDS, key_hints, selector, unused};
use crate::flow::Assertion;

pub(super) const ASSERTION: Keys =
    Keys { known: &["type", "selector", "expected", "exact", "timeoutMs", "description"], guards: GUARDS };

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Exists,
    NotExists,
    TextContains,
    TextEquals,
    WindowTitle,
    ProcessRunning,
}

pub(super) const KINDS: [(&str, Kind); 6] = [
    ("exists", Kind::Exists),
    ("not_exists", Kind::NotExists),
    ("text_contains", Kind::TextContains),
    ("text_equals", Kind::TextEquals),
    ("window_title", Kind::WindowTitle),
    ("process_running", Kind::ProcessRunning),
];

/// Without a selector of its own, it is about its step's element.
pub(super) fn read(
    value: &Value<'_>,
    step_selector: Option<&str>,
    surface: Surface,
    context: &Context<'_>,
) -> Option<Assertion> {
    let fields = Fields::new(value, &ASSERTION, key_hints::IN_AN_ASSERTION, context)?;
    let named = fields.choice("type", &KINDS.map(|named| (named.0, named)));
    let (timeout_ms, description) = (fields.integer("timeoutMs", 0..=u32::MAX), fields.label("description"));
    let selector = selector::plain(&fields, "selector", surface).or_else(|| step_selector.map(str::to_owned));
    let extent = extent(&fields);

    let (name, kind) = fields.required(named, "An assertion", "type", "exists")?;
    let (others, hint): (&[&str], _) = match kind {
        Kind::Exists | Kind::NotExists => {
            (&["expected", "exact"], "To check a text, use text_contains or text_equals.")
        }
        Kind::WindowTitle | Kind::ProcessRunning => (&["selector"], "Remove it, or add an exists assertion."),
        Kind::TextContains | Kind::TextEquals => (&[], ""),
    };
    unused::refuse(&fields, others.iter().copied(), name, hint);
    let element = || fields.required(selector.clone(), name, "selector", "Button#Save");
    let expected = |example| fields.required(fields.name("expected"), name, "expected", example);
    let shows = |extent| {
        let (selector, expected) = element().zip(expected_text(&fields, name, "expected", extent))?;
        Some(Condition::Text { selector, expected, extent })
    };
    let condition = match kind {
        Kind::Exists => Condition::Exists { selector: element()? },
        Kind::NotExists => Condition::Gone { selector: element()? },
        Kind::TextContains => shows(extent)?,
        Kind::TextEquals => shows(TextExtent::Whole)?,
        Kind::WindowTitle => Condition::WindowTitle { expected: expected("part of the title")?, extent },
        Kind::ProcessRunning => Condition::ProcessRunning { name: expected("the name of the process")? },
    };
    fields.check_can_fail(&condition);
    Some(Assertion { kind: name, condition, timeout_ms, description })
}
