//! Records the steps that succeeded, in a form that can be replayed.

use std::collections::{BTreeMap, BTreeSet};

use deskhand_base::text::fold_key;
use deskhand_engine::Session;
use deskhand_engine::guard::secrets::placeholders;
use deskhand_flow::RunOptions;
use deskhand_protocol::{Access, Definition, Kind, Surface};
use deskhand_tree::selector::Locator;
use serde_json::{Value, json};

/// Read-only verbs that are still recorded, because tests need them.
const CHECKS: &[&str] = &["wait", "assert", "screenshot", "a11y_check"];

/// From a ref to a selector that picks the same element.
pub type Selectors = BTreeMap<String, String>;

#[derive(Default)]
pub struct Recording {
    steps: Vec<Value>,
    notes: BTreeSet<String>,
    /// The texts typed into password fields. A text's index determines its placeholder's name.
    passwords: Vec<String>,
}

impl Recording {
    pub fn add(
        &mut self,
        given: &Value,
        action: &str,
        selectors: &Selectors,
        options: &RunOptions<'_>,
        session: &mut Session,
    ) {
        if access(action) == Some(Access::Reads) && !CHECKS.contains(&action) {
            return;
        }
        let mut step = json!({"action": action});
        for (key, value) in given.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            // Flows accept keys in any spelling, so the keys that are read below are normalized.
            match fold_key(key).as_str() {
                "action" | "order" => {}
                "app" if value == "" => {}
                plain @ ("app" | "text" | "set") => step[plain] = value.clone(),
                "timeoutms" => step["timeoutMs"] = value.clone(),
                _ => step[key] = value.clone(),
            }
        }
        let mut is_durable = true;
        for_each_ref(&mut step, &mut |reference| match selectors.get(reference) {
            Some(selector) => reference.clone_from(selector),
            None => is_durable = false,
        });
        if !is_durable {
            self.notes.insert(format!("A {action} step is left out: its ref's element was already gone."));
            return;
        }
        ["text", "set"].into_iter().for_each(|key| self.hide_password(&mut step, key, session));
        if step["timeoutMs"].is_null()
            && let Some(timeout_ms) = options.timeout_ms
        {
            step["timeoutMs"] = timeout_ms.into();
        }
        if step["app"].is_null()
            && access(action) != Some(Access::Opens)
            && session.surface() == Surface::Desktop
            && let Some(app) = options.target.app.as_deref().or(session.application())
        {
            step["app"] = app.into();
        }
        self.steps.push(step);
    }

    pub fn note(&mut self, note: &str) {
        self.notes.insert(note.to_owned());
    }

    fn hide_password(&mut self, step: &mut Value, key: &str, session: &mut Session) {
        let Some(text) =
            step.get(key).map(|text| text.as_str().map_or_else(|| text.to_string(), str::to_owned))
        else {
            return;
        };
        if placeholders(&text).next().is_some() || session.secrets_mut().mask(&text) == text {
            return;
        }
        let index = self.passwords.iter().position(|known| *known == text).unwrap_or_else(|| {
            self.passwords.push(text);
            self.passwords.len() - 1
        });
        let name = if index == 0 { "PASSWORD".to_owned() } else { format!("PASSWORD_{}", index + 1) };
        step[key] = format!("{{{{secret:{name}}}}}").into();
        self.notes.insert(format!(
            "A password is not saved. Set the environment variable DESKHAND_SECRET_{name} to run the flow."
        ));
    }

    /// The flow and the warnings about it. `None` if no step has succeeded.
    pub fn flow(&self, name: &str) -> Option<(Value, Vec<String>)> {
        let mut steps = self.steps.clone();
        let mut notes: Vec<_> = self.notes.iter().cloned().collect();
        let starts = |step: &Value| step["action"].as_str().and_then(access) == Some(Access::Opens);
        if !starts(steps.first()?) {
            notes.push("The flow starts with no launch step, so its application must be open.".to_owned());
        }
        let mut flow = json!({"schemaVersion": 1, "testName": name});
        let first = steps.iter().find(|step| !starts(step) && !step["app"].is_null());
        if let Some(app) = first.map(|step| step["app"].clone()) {
            // `focus_window` needs its own `app`.
            let repeats =
                |step: &&mut Value| step["app"] == app && !starts(step) && step["action"] != "focus_window";
            for members in steps.iter_mut().filter(repeats).filter_map(Value::as_object_mut) {
                members.shift_remove("app");
            }
            flow["targetApp"] = app;
        }
        flow["steps"] = steps.into();
        Some((flow, notes))
    }
}

pub fn refs_in(steps: &[Value]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for_each_ref(&mut steps.into(), &mut |reference| found.extend([reference.clone()]));
    found
}

/// Visits element ids too, because they hold a window's handle and so cannot be replayed either.
fn for_each_ref(value: &mut Value, visit: &mut dyn FnMut(&mut String)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_ref(item, visit)),
        Value::Object(members) => {
            for (key, member) in members {
                let names_element = holds_selector(&fold_key(key));
                match member {
                    Value::String(text) if names_element => {
                        if matches!(Locator::parse(text), Ok(Locator::Ref(_) | Locator::ElementId(_))) {
                            visit(text);
                        }
                    }
                    other => for_each_ref(other, visit),
                }
            }
        }
        _ => {}
    }
}

fn access(action: &str) -> Option<Access> {
    Definition::named(action).map(|verb| verb.access)
}

/// `value` is the key of the selector in a `typedSelector`.
pub fn holds_selector(key: &str) -> bool {
    let mut arguments = Definition::all().flat_map(|verb| &verb.arguments);
    key == "value"
        || arguments.any(|argument| argument.kind == Kind::Selector && fold_key(&argument.name) == key)
}
