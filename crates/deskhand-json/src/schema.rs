//! JSON Schemas of the formats that this crate reads. They describe the canonical spelling, for editors and generators.
//!
//! An object's keys come from the reader's `Keys`. A test checks each type and range against the reader.

use std::ops::RangeInclusive;

use serde_json::{Map, Value, json};

use crate::Keys;

/// A key, its schema and its description.
pub type Member<'a> = (&'a str, Value, &'a str);

pub fn document(title: &str, body: Value) -> Value {
    merged(json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": title}), body)
}

/// A known key that is not in `members` may hold anything, and has no description. `null` means absent.
pub fn object(keys: &Keys, required: &[&str], members: &[Member<'_>]) -> Value {
    let property = |&key: &&str| {
        let described = members.iter().find(|(name, ..)| *name == key).map(|(_, shape, meaning)| {
            let shape = if required.contains(&key) { shape.clone() } else { or_null(shape.clone()) };
            merged(json!({"description": meaning}), shape)
        });
        (key.to_owned(), described.unwrap_or_else(anything))
    };
    let properties: Map<_, _> = keys.known.iter().map(property).collect();
    let mut object = json!({
        "type": "object",
        "properties": properties,
        "patternProperties": {"^(_|[xX]-)": {"description": "A note, which deskhand does not read."}},
        "additionalProperties": false,
    });
    if !required.is_empty() {
        object["required"] = json!(required);
    }
    object
}

pub fn anything() -> Value {
    json!({})
}

pub fn text() -> Value {
    json!({"type": "string"})
}

/// One text, or a list of them.
pub fn texts() -> Value {
    json!({"type": ["string", "array"], "items": text()})
}

pub fn boolean() -> Value {
    json!({"type": "boolean"})
}

pub fn integer(range: RangeInclusive<u32>) -> Value {
    json!({"type": "integer", "minimum": range.start(), "maximum": range.end()})
}

pub fn number(range: RangeInclusive<u32>) -> Value {
    json!({"type": "number", "minimum": range.start(), "maximum": range.end()})
}

pub fn choice<'n>(names: impl IntoIterator<Item = &'n str>) -> Value {
    json!({"type": "string", "enum": names.into_iter().collect::<Vec<_>>()})
}

pub fn list(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

pub fn merged(mut schema: Value, more: Value) -> Value {
    if let (Value::Object(schema), Value::Object(more)) = (&mut schema, more) {
        schema.extend(more);
    }
    schema
}

fn or_null(mut shape: Value) -> Value {
    match shape.get_mut("type") {
        Some(Value::Array(types)) => types.push("null".into()),
        Some(only) => *only = json!([only, "null"]),
        None => {}
    }
    if let Some(Value::Array(choices)) = shape.get_mut("enum") {
        choices.push(Value::Null);
    }
    shape
}
