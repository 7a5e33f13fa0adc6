//! A step's `selector` or `typedSelector`, as the text that the engine parses.

use deskhand_engine::Surface;
use deskhand_model::json::{Keys, Value};
use deskhand_model::selector::{Locator, Query, QueryKind};

use super::GUARDS;
use super::fields::{Context, Fields};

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

pub(super) fn typed(value: &Value<'_>, surface: Surface, context: &Context<'_>) -> Option<String> {
    let fields = Fields::new(value, &TYPED_SELECTOR, &[], context)?;
    let exact = fields.boolean("exactMatch").unwrap_or(false);
    let Some(kind) = fields.choice("kind", KINDS).flatten() else {
        return fields.required(plain(&fields, "value", surface), "A typedSelector", "value", "Button#Save");
    };
    check_surface(&fields.get("kind")?, surface);
    let name = fields.text_unless_empty("extra").filter(|_| kind == QueryKind::Role);
    let value = fields.required(fields.text("value"), "A typedSelector", "value", "what to look for")?;
    // A variable that has no value yet cannot be judged.
    let is_finished = !value.contains("{{");
    let selector = Query { kind, value, name, exact }.to_string();
    if let Some(error) = Locator::parse(&selector).err().filter(|_| is_finished) {
        fields.get("value")?.refuse(&error);
    }
    Some(selector)
}

fn check_surface(place: &Value<'_>, surface: Surface) {
    if surface == Surface::Desktop {
        place.error(
            "This selector is for a web page, and the step is for the desktop.",
            "Add \"backend\": \"web\" to the flow or to the step.",
        );
    }
}
