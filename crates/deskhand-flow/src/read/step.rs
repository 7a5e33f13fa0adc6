//! What all steps have in common.

use std::sync::LazyLock;

use deskhand_json::{Keys, Value};
use deskhand_protocol::Surface;

use super::action::{ACTIONS, Action};
use super::fields::{Context, Fields};
use super::given::Given;
use super::{GUARDS, assertion, backend, key_hints, selector, unused};
use crate::flow::{Step, Work};

#[rustfmt::skip]
const COMMON_KEYS: [&str; 10] = [
    "order", "action", "typedSelector", "app", "windowTitle", "timeoutMs", "delayAfterMs", "description", "assertions",
    "backend",
];

pub(super) static STEP: LazyLock<Keys> = LazyLock::new(|| {
    let mut known = COMMON_KEYS.to_vec();
    for key in ACTIONS.iter().flat_map(Action::keys) {
        if !known.contains(&key) {
            known.push(key);
        }
    }
    Keys { known: known.leak(), guards: GUARDS }
});

/// The keys that only some actions use. Elsewhere they are an error.
pub(super) fn own_keys() -> impl Iterator<Item = &'static str> {
    STEP.known[COMMON_KEYS.len()..].iter().copied()
}

pub(super) fn read(value: Value<'_>, position: u32, usual: Surface, context: &Context<'_>) -> Option<Step> {
    let part = format!("step {position}");
    let source = value.to_json().to_string();
    let fields = Fields::new(&value.in_part(&part), &STEP, key_hints::IN_A_STEP, context)?;
    let action = action_of(&fields);

    // Only a desktop has programs to start.
    let is_launch = action.is_some_and(|action| action.name == "launch");
    let own = backend(&fields);
    if let Some(backend) = fields.get("backend").filter(|_| is_launch && own != Some(Surface::Desktop)) {
        backend.error("launch starts a program on the desktop.", "Open a page with a navigate step.");
    }
    let surface = own.unwrap_or(if is_launch { Surface::Desktop } else { usual });
    let number = fields.integer("order", 0..=u32::MAX).filter(|&order| order > 0).unwrap_or(position);
    let timeout_ms = fields.integer("timeoutMs", 0..=u32::MAX);
    let delay_after_ms = fields.integer("delayAfterMs", 0..=u32::MAX).unwrap_or(0);
    let description = fields.label("description");
    let (app, window_title) = (fields.names("app"), fields.name("windowTitle"));
    let selector = match fields.get("typedSelector") {
        Some(typed) => selector::typed(&typed, surface, context),
        None => match action.map(Action::element) {
            Some(Some((_, keys))) => selector::plain(&fields, fields.first_of(keys), surface),
            Some(None) => None,
            None => selector::plain(&fields, "selector", surface),
        },
    };
    let listed = fields.get("assertions").map(|assertions| assertions.list()).unwrap_or_default();
    let read_assertion = |(index, assertion): (u32, Value<'_>)| {
        let assertion = assertion.in_part(&format!("{part}, assertion {index}"));
        assertion::read(&assertion, selector.as_deref(), surface, context)
    };
    let assertions = (1..).zip(listed).filter_map(read_assertion).collect();

    let action = action?;
    refuse_unused(&fields, action);
    let given = Given { fields, action, selector, app, window_title };
    let work = (action.translate)(&given)?;
    check_window_title(&given, &work);
    if let Some(condition) = work.condition() {
        given.fields.check_can_fail(&condition);
    }
    let Given { action, selector, app, window_title, .. } = given;
    Some(Step {
        number,
        action: action.name,
        work,
        surface,
        selector,
        description,
        app,
        window_title,
        timeout_ms,
        delay_after_ms,
        assertions,
        source,
    })
}

fn action_of(fields: &Fields<'_>) -> Option<&'static Action> {
    let given = fields.required(fields.get("action"), "A step", "action", "click")?;
    given.choice(&ACTIONS.iter().map(|action| (action.name, action)).collect::<Vec<_>>())
}

/// Refuses `windowTitle` on steps that address no window.
fn check_window_title(given: &Given<'_>, work: &Work) {
    let owner = match work {
        Work::Sleep => "A wait with no selector only sleeps, and",
        _ if work.opens_window() => given.action.name,
        _ => return,
    };
    unused::refuse(&given.fields, ["windowTitle"], owner, "To wait for a window, add an assert_window step.");
}

fn refuse_unused(fields: &Fields<'_>, action: &Action) {
    let uses: Vec<_> = action.keys().map(|key| format!("\"{key}\"")).collect();
    let hint =
        if uses.is_empty() { "Remove it.".to_owned() } else { format!("It uses {}.", uses.join(", ")) };
    let others = own_keys().filter(|key| action.keys().all(|used| used != *key));
    unused::refuse(
        fields,
        others.chain(action.element().is_none().then_some("typedSelector")),
        action.name,
        &hint,
    );
}
