//! From a file's bytes to a `Flow`, or to all of its faults. No desktop is needed.

mod action;
mod assertion;
mod fields;
mod given;
mod key_hints;
pub mod schema;
mod selector;
mod step;
#[cfg(test)]
mod tests;
mod unused;

use std::collections::BTreeMap;
use std::time::Duration;

use deskhand_backend::BrowserKind;
use deskhand_base::text::{fold_key, is_variable_name};
use deskhand_base::{ErrorType, Result};
use deskhand_json as json;
use deskhand_json::{Keys, Reading, Value};
use deskhand_os::Caller;
use deskhand_protocol::Surface;
use fields::{Context, Fields};

use crate::flow::Flow;

pub(crate) const DEFAULT_TIMEOUT_SECONDS: u32 = 120;

/// Keys of guards. Ignoring a misplaced one would run the flow without that guard.
const GUARDS: &[(&str, &str)] = &[
    ("targetLock", "at the top of the flow"),
    ("dryRun", "on the command line, as --dry-run"),
    ("allowedProcesses", "in config.json, inside \"settings\""),
    ("allowedOrigins", "in config.json, inside \"settings\""),
];

#[rustfmt::skip]
const FLOW: Keys = Keys {
    known: &[
        "$schema", "schemaVersion", "testName", "description", "targetApp", "backend", "targetLock", "stopOnFailure",
        "timeoutSeconds", "createdAt", "steps",
    ],
    guards: GUARDS,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// What only a run needs, such as a variable's value, is a warning when it is missing.
    Validate,
    Run,
    /// An agent's steps, run at once, in which refs mean something.
    Explore,
}

pub struct Inputs<'a> {
    /// For a flow without a `testName`.
    pub name: &'a str,
    pub variables: &'a BTreeMap<String, String>,
    /// Secrets come from its environment.
    pub caller: &'a Caller,
    pub purpose: Purpose,
}

const BACKENDS: &[(&str, Surface)] = &[
    ("desktop", Surface::Desktop),
    ("web", Surface::Web),
    ("playwright", Surface::Web),
    // Reports name the desktop so, and agents copy that into flows.
    ("desktop_uia", Surface::Desktop),
    ("desktop_atspi", Surface::Desktop),
];

/// The variables of `NAME=VALUE` pairs. A name that comes twice is refused, since one of its values would be lost.
pub fn variables<'p>(pairs: impl IntoIterator<Item = &'p str>) -> Result<BTreeMap<String, String>> {
    let refusal = |message: String, hint: &str| ErrorType::InvalidParameter.because(message).with_hint(hint);
    let mut variables = BTreeMap::new();
    for (position, pair) in (1..).zip(pairs) {
        // The pair is not repeated: it may be a password.
        let (name, value) =
            pair.split_once('=').filter(|(name, _)| is_variable_name(name)).ok_or_else(|| {
                refusal(
                    format!("Variable {position} has no name."),
                    "Write NAME=VALUE, with a name that starts with a letter.",
                )
            })?;
        if variables.insert(name.to_owned(), value.to_owned()).is_some() {
            return Err(refusal(format!("The variable {name} is given twice."), "Keep one of its values."));
        }
    }
    Ok(variables)
}

pub fn action_names() -> impl Iterator<Item = &'static str> {
    action::ACTIONS.iter().map(|action| action.name)
}

pub fn assertion_names() -> impl Iterator<Item = &'static str> {
    assertion::KINDS.iter().map(|(name, _)| *name)
}

pub fn read(bytes: &[u8], inputs: &Inputs<'_>) -> Reading<Flow> {
    let context = Context::new(inputs);
    let mut reading = json::read(bytes, |root| flow(&root, &context));
    let secrets = context.secrets();
    for fault in &mut reading.faults {
        (fault.message, fault.hint) = (secrets.mask(&fault.message), secrets.mask(&fault.hint));
    }
    if let Some(flow) = &mut reading.value {
        flow.warnings = reading.faults.iter().map(ToString::to_string).collect();
    }
    reading
}

fn flow(root: &Value<'_>, context: &Context<'_>) -> Option<Flow> {
    if root.is_list() {
        root.error("The file holds a list, and a flow is an object.", "Wrap it: {\"steps\": [ … ]}.");
        return None;
    }
    let keys: Vec<_> = root.entries()?.iter().map(|(name, _)| fold_key(name)).collect();
    let has = |key: &str| keys.contains(&fold_key(key));
    if !has("steps") && ["settings", "agentSettings", "rules"].into_iter().any(has) {
        root.error("This is a config, and not a flow.", "`deskhand doctor` checks your config.json.");
        return None;
    }
    let fields = Fields::new(root, &FLOW, key_hints::IN_A_FLOW, context)?;
    if let Some(version) = fields.get("schemaVersion")
        && let Some(number) = version.integer(0..=u32::MAX).filter(|&number| number != 1)
    {
        let message = format!("The flow is of version {number}, and this deskhand reads version 1.");
        if number > 1 {
            // Its steps cannot be judged by this version's rules.
            version.error(message, "Update deskhand.");
            return None;
        }
        version.error(message, "Set \"schemaVersion\" to 1.");
    }
    let surface = backend(&fields).unwrap_or_default();

    let listed = fields.get("steps").map(|steps| steps.list()).unwrap_or_default();
    if listed.is_empty() {
        let place = fields.get("steps").unwrap_or_else(|| root.clone());
        place.error("The flow has no steps.", "Add \"steps\": [{\"action\": …}].");
    }
    let read_step = |(position, step): (u32, Value<'_>)| step::read(step, position, surface, context);
    let mut steps: Vec<_> = (1..).zip(listed).filter_map(read_step).collect();
    steps.sort_by_key(|step| step.number);

    let seconds = fields.integer("timeoutSeconds", 0..=u32::MAX).unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    fields.label("description");
    let (name, target_app) = (fields.text("testName"), fields.names("targetApp"));
    Some(Flow {
        name: name.map_or_else(|| context.inputs.name.to_owned(), |name| context.secrets().mask(&name)),
        target_app,
        target_lock: fields.boolean("targetLock").unwrap_or(false),
        stop_on_failure: fields.boolean("stopOnFailure").unwrap_or(true),
        timeout: (seconds > 0).then(|| Duration::from_secs(seconds.into())),
        steps,
        secrets: context.secrets(),
        variables: context.variables(),
        warnings: Vec::new(),
    })
}

/// Of a flow or a step.
fn backend(fields: &Fields<'_>) -> Option<Surface> {
    let value = fields.get("backend")?;
    let given = fold_key(value.string()?);
    let is_named = |kind: &BrowserKind| [kind.name(), kind.backend_name()].map(fold_key).contains(&given);
    if let Some(browser) = BrowserKind::ALL.into_iter().find(is_named) {
        let hint = format!("Write \"web\", and start deskhand with --browser {}.", browser.name());
        value.error("\"backend\" does not choose the browser.", hint);
        // Its steps are judged as web steps, so that this is their only fault.
        return Some(Surface::Web);
    }
    value.choice(BACKENDS)
}
