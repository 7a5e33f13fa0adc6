//! The JSON Schema of a flow, from the tables that the reader uses.

use deskhand_base::limits;
use deskhand_json::schema::{
    anything, boolean, choice, document, integer, list, merged, object, text, texts,
};
use serde_json::{Map, Value, json};

use super::action::{ACTIONS, Action};
use super::{BACKENDS, FLOW, assertion, include, selector, step};

const ANY: std::ops::RangeInclusive<u32> = 0..=u32::MAX;

pub fn flow_schema() -> Value {
    let any_steps = || list(json!({"$ref": "#/definitions/step"}));
    let steps = || merged(any_steps(), json!({"minItems": 1, "maxItems": limits::FLOW_STEPS}));
    let handler = [
        ("selector", text(), "What to watch for."),
        ("steps", steps(), "What makes it go away."),
        ("description", text(), "For people."),
    ];
    let members = [
        ("$schema", anything(), "Where an editor finds this schema."),
        ("schemaVersion", integer(1..=1), "The version of the format."),
        ("testName", text(), "Names the report, and may hold variables. By default, the file's name."),
        ("description", text(), "For people."),
        ("targetApp", texts(), "Process names, application names or titles, separated by commas."),
        ("backend", names(BACKENDS), "What the steps are for: the desktop, by default, or a web page."),
        ("targetLock", boolean(), "Stop if a step would reach another application or window."),
        ("stopOnFailure", boolean(), "Skip the steps after a failed one. By default, true."),
        ("timeoutSeconds", integer(ANY), "The deadline of the whole flow. By default 120; 0 is none."),
        ("createdAt", anything(), "For people."),
        ("tags", texts(), "For `run --tag` and `--exclude-tag`."),
        ("skip", skip(), "The reason why the flow is not run."),
        (
            "data",
            json!({"anyOf": [text(), list(json!({"type": "object"}))]}),
            "Rows, or a CSV or JSON file of them. Each is a test.",
        ),
        ("before", any_steps(), "Steps that come first. If one fails, only `after` is still run."),
        ("steps", steps(), "What to do and to check."),
        ("after", any_steps(), "Steps that run last, also after a failure or a timeout."),
        (
            "whenever",
            list(object(&include::HANDLER, &["selector", "steps"], &handler)),
            "For dialogs that may come at any time.",
        ),
    ];
    document(
        "deskhand flow, version 1",
        merged(object(&FLOW, &["steps"], &members), json!({"definitions": {"step": step()}})),
    )
}

fn skip() -> Value {
    json!({"anyOf": [text(), boolean()]})
}

/// A key that only some actions use.
pub struct StepKey {
    pub name: &'static str,
    pub schema: Value,
    /// The actions for which it is the usual key of an argument.
    pub actions: Vec<&'static str>,
    help: String,
}

impl StepKey {
    pub fn all() -> impl Iterator<Item = Self> {
        step::own_keys().filter_map(Self::of)
    }

    fn of(name: &str) -> Option<Self> {
        let arguments =
            ACTIONS.iter().flat_map(|action| action.arguments.iter().map(move |each| (action.name, each)));
        let uses: Vec<_> = arguments.filter(|(_, (_, keys))| keys.contains(&name)).collect();
        let (_, (first, keys)) = uses.first()?;
        let mut helps: Vec<(&str, Vec<&str>)> = Vec::new();
        for (action, (argument, _)) in &uses {
            match helps.iter_mut().find(|(help, _)| *help == argument.help) {
                Some((_, actions)) => actions.push(action),
                None => helps.push((&argument.help, vec![action])),
            }
        }
        let helps: Vec<_> =
            helps.iter().map(|(help, actions)| format!("{}: {help}.", actions.join(", "))).collect();
        Some(Self {
            name: keys.iter().find(|key| **key == name)?,
            schema: first.schema(),
            actions: uses
                .iter()
                .filter(|(_, (_, keys))| keys[0] == name)
                .map(|(action, _)| *action)
                .collect(),
            help: helps.join("\n"),
        })
    }
}

fn step() -> Value {
    let own: Vec<_> = StepKey::all().collect();
    let mut members = vec![
        ("order", integer(ANY), "Steps run in this order. By default, or with 0, its position."),
        ("action", choice(super::action_names()), "What the step does."),
        ("typedSelector", typed_selector(), "Takes the place of selector."),
        ("app", texts(), "The application of this step, in the place of targetApp."),
        ("windowTitle", text(), "Part of the title of one of its windows."),
        (
            "timeoutMs",
            integer(ANY),
            "How long the step may wait. By default 5000, and 30000 for launch and navigate.",
        ),
        ("delayAfterMs", integer(ANY), "A pause after the step, before its assertions."),
        ("description", text(), "Shown in the output and in the report."),
        ("assertions", list(assertion()), "Checked after the step."),
        ("backend", names(BACKENDS), "Takes the place of the flow's backend for this step."),
        ("optional", boolean(), "A missing element is no failure."),
        ("skip", skip(), "The reason why the step is not run."),
        ("saveAs", text(), "The variable that gets the text that the step reads."),
        ("pattern", text(), "A regular expression. Its first group is what saveAs keeps."),
    ];
    let shape = |key: &StepKey| match key.name {
        "env" => json!({"anyOf": [texts(), {"type": "object"}]}),
        "variables" => json!({"type": "object"}),
        "state" => json!({"anyOf": [boolean(), key.schema]}),
        _ if key.schema["type"] == "array" => texts(),
        _ => key.schema.clone(),
    };
    members.extend(own.iter().map(|key| (key.name, shape(key), key.help.as_str())));
    merged(object(&step::STEP, &["action"], &members), json!({"allOf": needs_of_actions()}))
}

fn typed_selector() -> Value {
    let members = [
        ("kind", names(selector::KINDS), "The language of value."),
        ("value", text(), "What to look for."),
        ("extra", text(), "The name, for playwright_role."),
        ("exactMatch", boolean(), "The whole text must match, for the playwright kinds."),
    ];
    object(&selector::TYPED_SELECTOR, &["value"], &members)
}

fn assertion() -> Value {
    let members = [
        ("type", choice(super::assertion_names()), "What must hold."),
        ("selector", text(), "The element. By default, the step's."),
        (
            "expected",
            json!({"type": ["string", "number", "array"]}),
            "A text, a pattern, a number, a state, rows, or a baseline's name.",
        ),
        ("caseSensitive", boolean(), "Letter case counts."),
        ("range", text(), "For table_equals: only these cells, such as A1:C20."),
        ("query", text(), "For query_equals: one SELECT."),
        ("path", text(), "The file."),
        (
            "masks",
            texts(),
            "For screenshot_matches: selectors, or areas as X,Y,WIDTH,HEIGHT, that may differ.",
        ),
        (
            "tolerance",
            json!({"type": "number", "minimum": 0, "maximum": 50}),
            "The percentage of pixels that may differ.",
        ),
        ("exact", boolean(), "The whole text must match, and not only a part."),
        ("timeoutMs", integer(ANY), "How long to wait until it holds. By default, 5000."),
        ("description", text(), "Shown in the report."),
    ];
    object(&assertion::ASSERTION, &["type"], &members)
}

fn names<T>(table: &[(&str, T)]) -> Value {
    choice(table.iter().map(|(name, _)| *name))
}

/// Actions with the same needs share a rule.
fn needs_of_actions() -> Vec<Value> {
    let mut groups: Vec<(Vec<Vec<&str>>, Vec<&str>)> = Vec::new();
    for action in ACTIONS.iter() {
        let needs = sufficient_keys(action);
        match groups.iter_mut().find(|(known, _)| *known == needs) {
            Some((_, actions)) => actions.push(action.name),
            None if needs == [[""; 0]] => {}
            None => groups.push((needs, vec![action.name])),
        }
    }
    let rule = |(needs, actions): (Vec<Vec<&str>>, Vec<&str>)| {
        let ways: Vec<_> = needs.iter().map(|keys| json!({"required": keys})).collect();
        json!({"if": {"properties": {"action": {"enum": actions}}, "required": ["action"]}, "then": {"anyOf": ways}})
    };
    groups.into_iter().map(rule).collect()
}

/// The smallest sets of keys with which the reader accepts the action. It is asked, so that the two cannot disagree.
fn sufficient_keys(action: &Action) -> Vec<Vec<&'static str>> {
    let keys: Vec<_> = action.keys().chain(["typedSelector", "app", "windowTitle", "assertions"]).collect();
    let sample = |key: &str| match key {
        "typedSelector" => json!({"value": "A"}),
        "assertions" => json!([{"type": "file_exists", "path": "A"}]),
        _ => match StepKey::of(key).map(|key| key.schema) {
            Some(schema) if schema["type"] == "boolean" => true.into(),
            _ if key == "bounds" => "0,0,1,1".into(),
            schema => schema.and_then(|schema| schema["enum"].get(0).cloned()).unwrap_or("A".into()),
        },
    };
    let is_enough = |chosen: &[&str]| {
        let mut step: Map<_, _> = chosen.iter().map(|&key| (key.to_owned(), sample(key))).collect();
        step.insert("action".into(), action.name.into());
        !crate::validate(json!({"steps": [step]}).to_string().as_bytes()).iter().any(crate::Fault::is_error)
    };
    let mut sets: Vec<Vec<&str>> = Vec::new();
    // Counting up comes to each set after all of its subsets.
    for bits in 0..1_u32 << keys.len() {
        // No action needs more keys, and trying every set would take seconds.
        if bits.count_ones() > 3 {
            continue;
        }
        let chosen: Vec<_> =
            keys.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1).map(|(_, key)| *key).collect();
        if !sets.iter().any(|set| set.iter().all(|key| chosen.contains(key))) && is_enough(&chosen) {
            sets.push(chosen);
        }
    }
    sets
}
