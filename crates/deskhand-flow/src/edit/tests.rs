use serde_json::{Value, json};

use super::*;
use crate::report::StepReport;

fn added(text: &str, command: Value) -> Result<String> {
    append(text, &serde_json::from_value(json!({"command": command, "app": "shop"})).unwrap())
}

fn click() -> Value {
    json!({"click": {"selector": "OK"}})
}

fn steps(text: &str) -> Vec<Value> {
    assert_eq!(crate::validate(text.as_bytes()).iter().map(ToString::to_string).collect::<Vec<_>>(), [""; 0]);
    with_root(text, |root| Ok(root.peek("steps").unwrap().list().iter().map(json::Value::to_json).collect()))
        .unwrap()
}

#[test]
fn a_step_is_added_to_every_form_that_the_reader_takes() {
    let first = r#"{"action": "activate"}"#;
    for text in [
        String::new(),
        "{}".to_owned(),
        r#"{"steps": null}"#.to_owned(),
        format!("// Ü\n{{'Steps': [\n  {first}, // first\n  /* last */\n]}}"),
        format!("{{\"steps\": [{first} // first\n]}}"),
        format!("Here:\n```json\n{{\"steps\": {first}}}\n```\n"),
        r#"{"backend": "web", "steps": [{"order": 7, "action": "reload"}]}"#.to_owned(),
    ] {
        let after = added(&text, click()).unwrap();
        assert_eq!(steps(&after).last().unwrap()["selector"], "OK", "{after}");
        let mut rest = after.chars();
        let kept = text.replace("null", "");
        assert!(kept.chars().filter(|c| !c.is_whitespace()).all(|c| rest.any(|it| it == c)), "{after}");
        assert_eq!(after.contains(r#""order": 8"#), text.contains("order"));
        assert_eq!(after.contains(r#""backend": "desktop""#), text.contains("web"));
    }
    for text in ["[]", "{", r#"{"steps": 3}"#] {
        assert!(added(text, click()).is_err(), "{text}");
    }
}

#[test]
fn literal_braces_never_become_a_variable() {
    let filled = steps(&added("", json!({"fill": {"selector": "A", "text": "x{{a}}"}})).unwrap());
    assert_eq!(filled[0], json!({"action": "fill", "selector": "A", "text": "x{"}));
    assert_eq!(filled[1], json!({"action": "type", "selector": "A", "text": "{a}}"}));
    let checked = added("", json!({"assert": {"selector": "A", "text": "{{a}}", "exact": true}})).unwrap();
    assert_eq!(
        steps(&checked),
        [json!({"action": "assert", "selector": "A", "text": r"\A\{\{a\}\}\z", "regex": true})]
    );
    assert!(added("", json!({"select": {"selector": "A", "options": ["{{secret:HOME}}"]}})).is_err());
    assert_eq!(steps(&added("", json!({"fill": {"selector": "A", "text": ""}})).unwrap())[0]["text"], "");
}

#[test]
fn a_secret_takes_the_place_of_the_text() {
    let step = json!({"command": {"fill": {"selector": "A", "text": ""}}, "app": "shop", "secret": "PIN"});
    assert!(
        append("", &serde_json::from_value(step).unwrap()).unwrap().contains(r#""text": "{{secret:PIN}}""#)
    );
}

/// A click on `selector` at line 2, which did not find `missing`.
fn failed(selector: &str, missing: &str, mended: Value) -> StepReport {
    let suggestion =
        json!({"kind": "renamed", "selector": "Button#\"[1]\"", "step": mended, "textLeftOut": false});
    serde_json::from_value(json!({
        "step": 1, "line": 2, "action": "click", "selector": selector, "expected": missing, "suggestion": suggestion,
        "status": "failed", "timeMs": 0, "candidates": [], "retryCount": 0, "changes": [], "assertionResults": [],
        "backendName": "", "backendCallLog": [],
    }))
    .unwrap()
}

#[test]
fn a_mend_changes_only_the_selector_that_failed() {
    let step = failed("Old", "#Old", json!({"action": "click", "selector": "Button#\"[1]\""}));
    let flow = |selector: &str| {
        format!(
            "{{steps: [\n{{action: 'click', selector: 'Other'}},\n{{action: 'click', selector: {selector}}}, // ü\n]}}"
        )
    };
    let edited = mend(&flow("'Old'"), &step).unwrap();
    assert_eq!(edited.text, flow(r#""Button#\"[1]\"""#));
    assert_eq!(locate(&edited.text, &step).unwrap().end, edited.span.end + 1);
    for text in
        [edited.text, flow("'Third'"), flow("'{{name}}'"), flow("'Old'").replace("Other'},\n", "Old'},")]
    {
        assert!(mend(&text, &step).is_err(), "{text}");
    }
}

#[test]
fn a_mend_reaches_an_assertion() {
    let step = |selector: &str| json!({"action": "click", "selector": "Go", "assertions": [{"type": "exists", "selector": selector}]});
    let flow = |selector: &str| json!({"steps": [step(selector)]}).to_string();
    let report = failed("Go", "Button#Old", step("Button#\"[1]\""));
    assert_eq!(mend(&flow("Button#Old"), &report).unwrap().text, flow("Button#\"[1]\""));
    assert!(mend(&flow("Button#Edited"), &report).is_err());
}
