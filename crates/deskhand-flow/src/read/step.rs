//! What all steps have in common.

use std::sync::LazyLock;

use deskhand_base::limits;
use deskhand_base::text::is_variable_name;
use deskhand_json::{Keys, Value};
use deskhand_protocol::{Command, Condition, Surface};

use super::action::{ACTIONS, Action, INCLUDE};
use super::assertion::Subject;
use super::context::Context;
use super::fields::Fields;
use super::given::{Given, pattern};
use super::{GUARDS, Purpose, assertion, backend, include, key_hints, selector, unused};
use crate::flow::{Save, Step, Work, Written};

#[rustfmt::skip]
const COMMON_KEYS: [&str; 14] = [
    "order", "action", "description", "skip",
    "typedSelector", "app", "windowTitle", "timeoutMs", "delayAfterMs", "assertions", "backend", "optional", "saveAs", "pattern",
];
/// An include takes only the common keys before this one.
const FIRST_KEY_OF_WORK: usize = 4;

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

/// The steps of a list in their order, with those of each include in its place. `part` names one in faults.
pub(super) fn read_all(listed: Vec<Value<'_>>, part: &str, context: &Context<'_>) -> Vec<Step> {
    let mut listed: Vec<_> = (1..).zip(listed).collect();
    // A step can use only what the steps before it have saved, so they are read in the order in which they run.
    let order = |step: &Value<'_>| {
        step.peek("order")?.scalar()?.trim().parse::<f64>().ok().filter(|order| *order >= 1.0)
    };
    listed.sort_by_cached_key(|(position, step)| order(step).map_or(*position, |order| order as u32));
    let mut steps = Vec::new();
    for (position, value) in listed {
        let (part, count) =
            (format!("{part} {position}"), context.step_count.replace(context.step_count.get() + 1));
        if count >= 2 * limits::FLOW_STEPS {
            value.error("With its includes the flow is over the limit of 20,000 steps.", "Split it.");
            break;
        }
        let Some(fields) = Fields::new(&value.in_part(&part), &STEP, key_hints::IN_A_STEP, context) else {
            continue;
        };
        match action_of(&fields) {
            Some(action) if action.name == INCLUDE => {
                refuse_unused(&fields, action);
                unused::refuse(
                    &fields,
                    COMMON_KEYS[FIRST_KEY_OF_WORK..].iter().copied(),
                    INCLUDE,
                    "Put it in the steps of that file.",
                );
                steps.extend(include::steps(&fields));
            }
            action => steps.extend(read(fields, action, position, &part)),
        }
    }
    steps
}

fn read(fields: Fields<'_>, action: Option<&'static Action>, position: u32, part: &str) -> Option<Step> {
    let (context, value) = (fields.context, fields.whole().clone());
    let scope = context.scope();
    let usual = scope.surface;
    context.awaited.take();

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
    let subject = match &selector {
        Some(selector) => Subject::Element(selector),
        None if action.is_some_and(|action| GIVE_TEXT.contains(&action.name)) => Subject::Output,
        None => Subject::Nothing,
    };
    let read_assertion = |(index, assertion): (u32, Value<'_>)| {
        let assertion = assertion.in_part(&format!("{part}, assertion {index}"));
        assertion::read(&assertion, subject, surface, context)
    };
    let assertions = (1..).zip(listed).filter_map(read_assertion).collect();

    let action = action?;
    refuse_unused(&fields, action);
    let given = Given { fields, action, selector, app, window_title };
    let work = (action.translate)(&given);
    // After the rest, since a step cannot use what it saves itself.
    let save = save(&given.fields, action, work.as_ref());
    let (is_optional, skip) = (given.fields.boolean("optional") == Some(true), given.fields.skip());
    let work = work?;
    check_window_title(&given, &work);
    if let Some(condition) = work.condition() {
        given.fields.check_can_fail(&condition);
    }
    let takes_app = surface == Surface::Desktop && !work.opens_window();
    let Given { action, selector, app, window_title, .. } = given;
    Some(Step {
        number,
        action: action.name,
        work,
        surface,
        selector,
        description,
        app: app.or_else(|| scope.app.clone().filter(|_| takes_app)),
        window_title,
        timeout_ms,
        delay_after_ms,
        assertions,
        section: None,
        is_optional,
        skip,
        save,
        source: value.to_json().to_string(),
        written: Written { text: value.text().to_owned(), span: value.span(), line: value.line() },
        scope,
        awaited: context.awaited.take(),
    })
}

/// The actions whose result is a text.
const GIVE_TEXT: [&str; 8] = ["exec", "text", "ocr", "clipboard", "sql", "table", "eval", "snapshot"];

fn save(fields: &Fields<'_>, action: &Action, work: Option<&Work>) -> Option<Save> {
    let Some(place) = fields.get("saveAs") else {
        unused::refuse(
            fields,
            ["pattern"],
            "Without \"saveAs\", a step",
            "To check a text, add a text_matches assertion.",
        );
        return None;
    };
    let (name, pattern) = (place.string()?.trim().to_owned(), pattern(fields, "pattern"));
    let reads_text = work.is_none_or(|work| match work.command() {
        Some(Command::Menu(menu)) => menu.state,
        _ => matches!(
            work.condition(),
            Some(Condition::Text { .. } | Condition::WindowTitle(_) | Condition::Url(_))
        ),
    });
    if !is_variable_name(&name) {
        place.error("This is no name for a variable.", "Use letters, digits and _, with no braces.");
    } else if !reads_text && !GIVE_TEXT.contains(&action.name) {
        place.error(
            format!("{} gives no text to save.", action.name),
            format!("These do: {}.", GIVE_TEXT.join(", ")),
        );
    } else if fields.context.inputs.purpose == Purpose::Explore {
        place.error("Only a whole flow keeps variables.", "The reply has the step's output.");
    }
    fields.context.saved.borrow_mut().entry(name.clone()).or_default();
    Some(Save { name, pattern })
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
