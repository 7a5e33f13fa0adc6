//! A step's `selector` or `typedSelector`, as the text that the engine parses.

use deskhand_json::{Keys, Value};
use deskhand_protocol::Surface;
use deskhand_tree::selector::{Locator, Query, QueryKind};

use super::context::Context;
use super::fields::Fields;
use super::{GUARDS, unused};

pub(super) const TYPED_SELECTOR: Keys =
    Keys { known: &["kind", "value", "extra", "exactMatch"], guards: GUARDS };

/// `None` is deskhand's own selector, which pages take too.
pub(super) const KINDS: &[(&str, Option<QueryKind>)] = &[
    ("desktop_uia", None),
    ("playwright_css", Some(QueryKind::Css)),
    ("playwright_role", Some(QueryKind::Role)),
    ("playwright_text", Some(QueryKind::Text)),
    ("playwright_label", Some(QueryKind::Label)),
    ("playwright_testid", Some(QueryKind::TestId)),
];

pub(super) fn plain(fields: &Fields<'_>, key: &str, surface: Surface) -> Option<String> {
    let selector = fields.selector(key)?;
    if let Ok(Locator::Query(_)) = Locator::parse(&selector) {
        check_surface(&fields.get(key)?, surface);
    }
    Some(selector)
}

/// A selector that is an item of a list.
pub(super) fn listed(value: &Value<'_>, surface: Surface, context: &Context<'_>) -> Option<String> {
    let selector = context.selector(value, value.string()?)?;
    if let Ok(Locator::Query(_)) = Locator::parse(&selector) {
        check_surface(value, surface);
    }
    Some(selector)
}

pub(super) fn typed(value: &Value<'_>, surface: Surface, context: &Context<'_>) -> Option<String> {
    let fields = Fields::new(value, &TYPED_SELECTOR, &[], context)?;
    let exact = fields.boolean("exactMatch").unwrap_or(false);
    let kind = fields.choice("kind", KINDS).flatten();
    if kind != Some(QueryKind::Role) {
        unused::refuse(
            &fields,
            ["extra"],
            "This kind of selector",
            "Only playwright_role takes a name there.",
        );
    }
    let Some(kind) = kind else {
        return fields.required(plain(&fields, "value", surface), "A typedSelector", "value", "Button#Save");
    };
    check_surface(&fields.get("kind")?, surface);
    let name = fields.get("extra").filter(|_| kind == QueryKind::Role).and_then(|extra| extra.string());
    let place = fields.required(fields.get("value"), "A typedSelector", "value", "what to look for")?;
    let template = Query { kind, value: place.string()?.to_owned(), name: name.map(str::to_owned), exact };
    context.selector(&place, &template.to_string())
}

fn check_surface(place: &Value<'_>, surface: Surface) {
    if surface == Surface::Desktop {
        place.error(
            "This selector is for a web page, and the step is for the desktop.",
            "Add \"backend\": \"web\" to the flow or to the step.",
        );
    }
}
