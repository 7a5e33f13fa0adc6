//! The schemas are current, real files satisfy them, and they say what the readers do.

use deskhand_flow::{Inputs, Purpose};
use deskhand_json::Fault;

use super::*;

fn checked_in(format: &str) -> Value {
    read_json(checkout(&format!("schemas/{format}.schema.json")))
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn the_checked_in_schemas_are_current() {
    for format in ["flow", "report", "config"] {
        let is_current = Sandbox::new().run(&["schema", format]).exits(0).json() == checked_in(format);
        assert!(is_current, "schemas/{format}.schema.json is out of date: run `cargo xtask schemas`");
    }
}

#[test]
fn the_examples_the_manual_and_what_init_writes_satisfy_them() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init"]).ok();
    for page in
        files_under(&checkout("docs")).iter().filter(|page| page.extension().is_some_and(|end| end == "md"))
    {
        for (index, block) in fs::read_to_string(page).unwrap().split("```json\n").skip(1).enumerate() {
            sandbox.write(
                &format!("{}-{index}.json", page.file_stem().unwrap().display()),
                block.split("```").next().unwrap(),
            );
        }
    }
    let files = [files_under(sandbox.root()), files_under(&checkout("examples"))].concat();
    let with = |keys: &[&str]| -> Vec<PathBuf> {
        let json =
            |file: &PathBuf| serde_json::from_slice::<Value>(&fs::read(file).unwrap()).unwrap_or_default();
        let is_one =
            |json: Value| json.get("result").is_none() && keys.iter().any(|key| json.get(key).is_some());
        files.iter().filter(|file| is_one(json(file))).cloned().collect()
    };
    let (flows, configs) = (with(&["steps"]), with(&["settings", "agentSettings", "rules"]));
    assert!(flows.len() >= 6 && configs.len() >= 3, "{flows:?} {configs:?}");
    assert_satisfy(&sandbox, "flow", &flows);
    assert_satisfy(&sandbox, "config", &configs);
}

#[test]
fn they_refuse_what_is_wrong() {
    let sandbox = Sandbox::new();
    for (format, wrong) in [
        ("flow", json!({"steps": []})),
        ("flow", json!({"steps": [{"action": "clik", "selector": "A"}]})),
        ("flow", json!({"steps": [{"action": "fill", "selector": "A"}]})),
        ("config", json!({"settings": {"allowedProcess": ["a"]}})),
        ("report", json!({"schemaVersion": 1, "testName": "A", "result": "passed"})),
    ] {
        let file = sandbox.write("wrong.json", wrong.to_string());
        assert_ne!(schema_faults(&sandbox, format, &[file]), [json!([])], "{wrong}");
    }
}

/// Each key's place in a document, as a JSON pointer, with its schema.
fn keys<'s>(schema: &'s Value, place: &str, found: &mut Vec<(String, &'s Value)>) {
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        found.push((format!("{place}/{key}"), inner));
        keys(inner, &format!("{place}/{key}"), found);
        keys(&inner["items"], &format!("{place}/{key}/0"), found);
    }
}

/// The reader's own words for what a key must hold, and a value that draws them out.
fn demand(schema: &Value) -> Option<(Value, String)> {
    let (least, most) = (&schema["minimum"], &schema["maximum"]);
    if let Some(choices) = schema["enum"].as_array() {
        let names: Vec<_> = choices.iter().filter_map(Value::as_str).collect();
        return Some(("?".repeat(70).into(), format!("Use one of: {}.", names.join(", "))));
    }
    let (wrong, words) = match schema["type"].as_str().or(schema["type"][0].as_str())? {
        "string" => (json!({}), "text".into()),
        "boolean" => (json!({}), "true or false".into()),
        "integer" => (json!({}), format!("a whole number from {least} to {most}")),
        "number" => (json!({}), format!("a number from {least} to {most}")),
        _ => (json!(true), "an object, { … }".into()),
    };
    Some((wrong, format!("It must be {words}.")))
}

/// Some keys are read only beside certain others, so it is enough that one of `samples` shows the reader to agree.
fn assert_agrees(format: &str, samples: &[Value], read: impl Fn(&Value) -> Vec<Fault>) {
    let (mut schema, mut places) = (checked_in(format), Vec::new());
    if let Some(step) = schema.pointer("/definitions/step").cloned() {
        schema["properties"]["steps"]["items"] = step;
    }
    keys(&schema, "", &mut places);
    assert!(places.len() > 40);
    for (place, schema) in places {
        assert!(schema["description"].is_string(), "{place} needs a line in the {format}'s schema.rs");
        // The readers word a version that they do not know in their own way.
        let Some((wrong, hint)) = demand(schema).filter(|_| place != "/schemaVersion") else { continue };
        let (holder, key) = place.rsplit_once('/').unwrap();
        let agrees = |sample: &Value| {
            let mut sample = sample.clone();
            let Some(holder) = sample.pointer_mut(holder) else { return false };
            holder[key] = wrong.clone();
            read(&sample).iter().any(|fault| fault.hint == hint)
        };
        assert!(
            samples.iter().any(agrees),
            "of {place} the {format}'s schema.rs says, and its reader does not: {hint}"
        );
    }
}

#[test]
fn each_type_range_and_choice_is_the_readers() {
    let flow = |action| {
        let step = json!({"action": action, "assertions": [{"type": "window_title", "expected": "A"}]});
        let typed = json!({"typedSelector": {"kind": "playwright_role", "value": "button"}});
        [step.clone(), deskhand_json::schema::merged(step, typed)]
            .map(|step| json!({"backend": "web", "steps": [step]}))
    };
    let check = |kind| json!({"steps": [{"action": "click", "selector": "A", "assertions": [{"type": kind, "expected": "A"}]}]});
    let mut flows: Vec<_> = deskhand_flow::action_names()
        .flat_map(flow)
        .chain(deskhand_flow::assertion_names().map(check))
        .collect();
    let steps = json!([{"action": "text", "selector": "A", "saveAs": "a"}]);
    flows.push(json!({"steps": steps, "whenever": [{"selector": "A", "steps": steps}]}));
    flows.push(json!({"steps": [{"action": "exec", "program": "true"}]}));
    flows.push(json!({"steps": [{"action": "include", "path": "other.json"}]}));
    let (variables, caller) = Default::default();
    let inputs = Inputs::new("flow", &variables, &caller, Purpose::Validate);
    assert_agrees("flow", &flows, |flow| deskhand_flow::read(flow.to_string().as_bytes(), &inputs).faults);

    let config = |(action, channel)| {
        let rule =
            json!({"action": action, "region": {}, "notification": {"type": channel, "scriptPath": "a.ps1"}});
        json!({"settings": {"notificationDefaults": {}}, "agentSettings": {}, "rules": [rule]})
    };
    let configs = [("SendKeys", "webhook"), ("RunScript", "script"), ("Alert", "toast"), ("Plugin", "toast")]
        .map(config);
    let sandbox = Sandbox::new();
    let read = |config: &Value| {
        deskhand_watch::list_rules(&sandbox.write("config.json", config.to_string())).unwrap()
    };
    assert_agrees("config", &configs, |config| {
        let list = read(config);
        list.rules.into_iter().flat_map(|rule| rule.faults).chain(list.faults).collect()
    });
}
