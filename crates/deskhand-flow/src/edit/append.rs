//! Adds a command to a flow, as its last step.

use deskhand_base::Result;
use deskhand_base::text::{is_blank, quote};
use deskhand_engine::guard::secrets::placeholders;
use deskhand_json as json;
use deskhand_protocol::{Command, Kind};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{refusal, with_root};
use crate::record::{literal_pieces, step_line};

/// A command on the desktop. All of its text is meant literally.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewStep {
    pub command: Command,
    pub app: String,
    pub window_title: Option<String>,
    /// The name of the secret that takes the place of the text that it enters.
    pub secret: Option<String>,
}

type Keys = Map<String, Value>;

/// A blank `text` becomes a new flow.
pub fn append(text: &str, new: &NewStep) -> Result<String> {
    let steps = new.steps()?;
    let blank = format!(
        "{{\n  \"schemaVersion\": 1,\n  \"testName\": \"New flow\",\n  \"targetApp\": {},\n  \"steps\": []\n}}\n",
        json!(new.app)
    );
    let text = if is_blank(text) { &blank } else { text };
    with_root(text, |root| {
        let has = |key: &str, word: &str| root.peek(key).is_some_and(|value| value.is_word(word));
        let listed = root.peek("steps").map(|steps| steps.list()).unwrap_or_default();
        let order = |step: &json::Value<'_>| step.peek("order")?.scalar()?.trim().parse::<f64>().ok();
        // A step without an order sorts by its position, which may come before the numbered steps.
        let last = listed.iter().filter_map(order).map(|order| order as u32).max().filter(|last| *last > 0);
        let line = |(step, number): (Keys, u64)| {
            let mut keys = Keys::new();
            let place = last.map(|last| u64::from(last).max(listed.len() as u64) + number);
            keys.extend(place.map(|place| ("order".into(), place.into())));
            keys.extend(step);
            if has("backend", "web") || has("backend", "playwright") {
                keys.insert("backend".into(), "desktop".into());
            }
            if !has("targetApp", &new.app) {
                keys.insert("app".into(), new.app.as_str().into());
            }
            keys.extend(new.window_title.as_deref().map(|title| ("windowTitle".into(), title.into())));
            step_line(&keys.into())
        };
        let lines: Vec<_> = steps.into_iter().zip(1..).map(line).collect();
        let changed = json::append(root, "steps", &lines)
            .ok_or_else(|| refusal("The flow's \"steps\" is not a list.", "Write \"steps\": [ … ]."))?;
        let mut text = text.to_owned();
        text.replace_range(root.span(), &changed);
        Ok(text)
    })
}

impl NewStep {
    /// One step, or several if the text that it enters has to be split.
    fn steps(&self) -> Result<Vec<Keys>> {
        let mut given = self.command.given();
        given.sort_by_key(|(argument, _)| argument.kind != Kind::Selector);
        let action = self.command.definition().action.as_str();
        let mut step = Keys::from_iter([("action".into(), action.into())]);
        step.extend(given.iter().map(|(argument, value)| (argument.name.clone(), value.clone())));

        // A flow has no escape for `{{name}}`, but a pattern has.
        if let Command::Assert(assert) = &self.command
            && let Some(text) =
                assert.0.text.as_ref().filter(|text| !assert.0.regex && variable_in(text).is_some())
        {
            let (start, end) = if step.shift_remove("exact").is_some() { (r"\A", r"\z") } else { ("", "") };
            step.insert("text".into(), format!("{start}{}{end}", regex::escape(text)).into());
            step.insert("regex".into(), true.into());
        }
        let typed = self.command.typed_text();
        let others = step.iter().filter(|(key, _)| typed.is_none() || *key != "text");
        let values =
            others.flat_map(|(_, value)| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        let texts = values.filter_map(Value::as_str).chain(self.window_title.as_deref()).chain([&*self.app]);
        if let Some(variable) = { texts }.find_map(variable_in) {
            return Err(refusal(
                format!(
                    "The step is not added, because a flow would take {} for a variable.",
                    quote(variable)
                ),
                "Write the step in the editor, with a variable that has this text as its value.",
            ));
        }

        let with_text = |action: &str, text: &str| {
            let mut step = step.clone();
            step.extend([("action".into(), action.into()), ("text".into(), text.into())]);
            step
        };
        Ok(match (typed, &self.secret) {
            (None, _) => vec![step],
            (Some(_), Some(name)) => vec![with_text(action, &format!("{{{{secret:{name}}}}}"))],
            (Some(text), None) => {
                let adding = std::iter::repeat(if action == "fill" { "type" } else { action });
                let pieces = [action].into_iter().chain(adding).zip(literal_pieces(text));
                pieces.map(|(action, text)| with_text(action, text)).collect()
            }
        })
    }
}

fn variable_in(text: &str) -> Option<&str> {
    placeholders(text).next().map(|found| &text[found.range])
}
