//! A call's arguments, checked against its tool. Clients send numbers, flags, lists and objects as strings.

use deskhand_base::text::{excerpt, fold_key, nearest};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_protocol::Verb;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::catalog::{Kind, Parameter, Tool};

pub struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn check(tool: &Tool, given: Value) -> Result<Self> {
        let names: Vec<_> = tool.parameters.iter().map(|parameter| parameter.name).collect();
        let refuse = |cause: String| {
            let takes = if names.is_empty() { "no arguments".to_owned() } else { names.join(", ") };
            invalid(cause, format!("{} takes {takes}.", tool.name))
        };
        let given =
            match unquote(given).map_err(|cause| refuse(format!("The arguments are not JSON: {cause}.")))? {
                Value::Object(members) => members,
                Value::Null => Map::new(),
                _ => return Err(refuse("The arguments are not an object.".into())),
            };
        let mut checked = Map::new();
        for (name, value) in given {
            let parameter = tool.parameters.iter().find(|known| fold_key(known.name) == fold_key(&name));
            let Some(parameter) = parameter else {
                let near = nearest(&name, names.iter().copied());
                let near = near.map(|near| format!(" Did you mean \"{near}\"?")).unwrap_or_default();
                return Err(refuse(format!("There is no argument {}.{near}", excerpt(&name, 60))));
            };
            // Models fill what they do not need with `null` or "".
            if !value.is_null() && value != "" {
                let value = convert(parameter, value)
                    .map_err(|wanted| refuse(format!("\"{name}\" must be {wanted}.")))?;
                checked.insert(parameter.key.to_owned(), value);
            }
        }
        match tool.parameters.iter().find(|known| known.is_required && !checked.contains_key(known.key)) {
            Some(missing) => Err(refuse(format!("\"{}\" is missing.", missing.name))),
            None => Ok(Self(checked)),
        }
    }

    /// The arguments that the verb takes.
    pub fn of_verb<V: Verb>(&self) -> Map<String, Value> {
        self.0.clone().into_iter().filter(|(key, _)| V::definition().argument(key).is_some()).collect()
    }

    pub fn verb<V: Verb + DeserializeOwned>(&self) -> Result<V> {
        serde_json::from_value(self.of_verb::<V>().into())
            .map_err(|error| invalid(format!("{error}."), "Fix the call."))
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.0.get(name)?.as_str().map(str::to_owned)
    }

    pub fn count(&self, name: &str) -> Option<u32> {
        self.0.get(name)?.as_u64()?.try_into().ok()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| value == true)
    }

    pub fn list(&self, name: &str) -> Vec<Value> {
        self.0.get(name).and_then(Value::as_array).cloned().unwrap_or_default()
    }
}

pub fn invalid(cause: impl Into<String>, hint: impl Into<String>) -> Error {
    ErrorType::InvalidParameter.because(cause).with_hint(hint)
}

fn unquote(value: Value) -> serde_json::Result<Value> {
    match value {
        Value::String(text) if text.trim().is_empty() => Ok(Value::Null),
        Value::String(text) => unquote(serde_json::from_str(&text)?),
        other => Ok(other),
    }
}

/// The error describes the expected type.
fn convert(parameter: &Parameter, value: Value) -> Result<Value, String> {
    let word = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let list = |value: Value| if let Value::Array(items) = value { items } else { vec![value] };
    match parameter.kind {
        Kind::Text if value.is_array() || value.is_object() => Err("a string".into()),
        Kind::Text | Kind::Flow => Ok(word.into()),
        Kind::Count => (word.trim().trim_end_matches(".0").parse::<u32>().map(Value::from))
            .map_err(|_| "a whole number, 0 or more".into()),
        Kind::Flag => {
            word.trim().to_lowercase().parse::<bool>().map(Value::from).map_err(|_| "true or false".into())
        }
        Kind::Steps => {
            let steps = unquote(value).and_then(|steps| list(steps).into_iter().map(unquote).collect());
            steps.map(Value::Array).map_err(|cause| format!("a list of steps, and is not JSON: {cause}"))
        }
        Kind::Variables => {
            let pairs = match unquote(value.clone()).unwrap_or(value) {
                Value::Object(members) => (members.iter())
                    .map(|(name, value)| {
                        format!("{name}={}", value.as_str().unwrap_or(&value.to_string())).into()
                    })
                    .collect(),
                other => list(other),
            };
            let is_pair = |pair: &Value| pair.as_str().is_some_and(|pair| pair.contains('='));
            if pairs.iter().all(is_pair) { Ok(pairs.into()) } else { Err("a list of NAME=VALUE".into()) }
        }
    }
}
