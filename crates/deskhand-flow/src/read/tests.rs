use deskhand_protocol::{Condition, verbs};
use serde_json::json;

use super::*;
use crate::flow::Work;

fn reading(json: &str, purpose: Purpose) -> Reading<Flow> {
    let variables =
        [("name".into(), "Ada".into()), ("none".into(), "".into()), ("loop".into(), "{{name}}".into())]
            .into();
    let caller = Caller { variables: [("PW".into(), "hunter2[".into())].into(), ..Caller::default() };
    let Reading { value, faults } = read(json.as_bytes(), &Inputs::new("file", &variables, &caller, purpose));
    Reading { value: value.and_then(|mut tests| tests.pop()), faults }
}

fn faults(json: &str, purpose: Purpose) -> Vec<String> {
    reading(json, purpose).faults.iter().map(ToString::to_string).collect()
}

#[track_caller]
fn flow(json: &str) -> Flow {
    let reading = reading(json, Purpose::Run);
    assert_eq!(reading.faults, []);
    reading.value.unwrap()
}

#[track_caller]
fn work(step: &str) -> Work {
    flow(&format!(r#"{{"steps": [{step}]}}"#)).steps[0].work.clone()
}

#[test]
fn defaults_are_those_of_the_format() {
    let flow = flow(r#"{"steps": [{"action": "wait"}]}"#);
    assert_eq!((flow.name(), flow.target_lock, flow.stop_on_failure), ("file", false, true));
    assert_eq!((flow.timeout, &flow.steps[0].work), (Some(Duration::from_secs(120)), &Work::Sleep));
}

#[test]
fn a_flow_saved_with_every_field_reads_without_a_word() {
    let flow = flow(
        r#"{"SchemaVersion": 1, "TestName": "T", "Description": null, "TargetApp": "a.exe, b", "Backend": "Desktop",
            "TargetLock": "true", "StopOnFailure": false, "TimeoutSeconds": 0, "CreatedAt": "2026-02-14T10:30:00Z",
            "Steps": [{"Order": 0, "Action": "AssertNotExists", "Selector": "", "Text": "", "Keys": null, "Url": "",
                "TypedSelector": {"Kind": "DesktopUia", "Value": "Button#Save", "Extra": null, "ExactMatch": false},
                "Contains": "", "Exact": false, "App": "", "WindowTitle": "", "ProcessPath": "", "Direction": "",
                "ScrollAmount": 3, "TimeoutMs": 5000, "DelayAfterMs": 200, "Description": "", "Assertions": []}]}"#,
    );
    assert_eq!((flow.target_lock, flow.stop_on_failure, flow.timeout), (true, false, None));
    assert_eq!(flow.steps[0].work.condition(), Some(Condition::Gone { selector: "Button#Save".into() }));
}

#[test]
fn order_sorts_stably_and_defaults_to_the_position() {
    let steps = [("a", 3), ("b", 0), ("c", 1), ("d", 3)]
        .map(|(name, order)| format!(r#"{{"action": "click", "selector": "{name}", "order": {order}}}"#));
    let flow = flow(&format!(r#"{{"steps": [{}]}}"#, steps.join(",")));
    assert_eq!(flow.steps.iter().filter_map(|step| step.selector.clone()).collect::<String>(), "cbad");
}

#[test]
fn steps_become_commands() {
    for (step, command) in [
        (
            json!({"action": "click", "selector": "A", "button": "Right", "clickCount": 2}),
            json!({"click": {"selector": "A", "button": "right", "clickCount": 2}}),
        ),
        (json!({"action": "type", "text": " "}), json!({"type": {"text": " "}})),
        (
            json!({"action": "fill", "selector": "A", "text": ""}),
            json!({"fill": {"selector": "A", "text": ""}}),
        ),
        (json!({"action": "press", "text": "A"}), json!({"press": {"keys": "A"}})),
        (json!({"action": "menu", "text": "A"}), json!({"menu": {"path": "A"}})),
        (json!({"action": "menu", "selector": "A > B"}), json!({"menu": {"path": "A > B"}})),
        (json!({"action": "drag", "selector": "A", "to": "B"}), json!({"drag": {"from": "A", "to": "B"}})),
        (json!({"action": "scroll", "direction": "UP"}), json!({"scroll": {"direction": "up", "amount": 3}})),
        (
            json!({"action": "scroll", "direction": "up", "scrollAmount": 5}),
            json!({"scroll": {"direction": "up", "amount": 5}}),
        ),
        (json!({"action": "wait", "selector": "A", "contains": ""}), json!({"wait": {"selector": "A"}})),
        (
            json!({"action": "assert", "selector": "A", "contains": "", "exact": true}),
            json!({"assert": {"selector": "A", "text": "", "exact": true}}),
        ),
        (
            json!({"action": "assert_text", "selector": "A", "contains": 408, "exact": true}),
            json!({"assert": {"selector": "A", "text": "408", "exact": true}}),
        ),
        (json!({"action": "assert_window", "windowTitle": "A"}), json!({"assert": {"title": "A"}})),
    ] {
        assert_eq!(work(&step.to_string()), Work::Command(serde_json::from_value(command).unwrap()));
    }
}

#[test]
fn a_step_takes_every_argument_of_its_verb_by_name() {
    for (action, arguments) in [
        ("select", json!({"selector": "A", "options": ["B", "C"]})),
        ("sql", json!({"query": "SELECT 1"})),
        ("scroll", json!({"direction": "left", "amount": 7})),
        ("ocr", json!({"region": "0,0,9,9", "language": "de"})),
        ("snapshot", json!({"all": true, "fresh": true, "maxChars": 500})),
        ("screenshot", json!({"annotate": true})),
        ("launch", json!({"program": "my app", "args": ["a b"]})),
        ("drag", json!({"from": "A", "to": "B"})),
        ("wait", json!({"title": "A", "exact": true})),
        ("assert", json!({"process": "a"})),
        ("locate", json!({"description": "the red circle"})),
    ] {
        let mut step = arguments.clone();
        step["action"] = action.into();
        assert_eq!(
            work(&step.to_string()),
            Work::Command(serde_json::from_value(json!({action: arguments})).unwrap())
        );
    }
}

#[test]
fn every_fault_is_named_at_once() {
    let found = faults(
        r#"{"targetLok": true, "steps": [
            {"action": "clik", "selector": "Save"},
            {"action": "fill"},
            {"action": "click", "selector": "Buton#Save", "timeoutMs": "soon"},
            {"action": "send_keys", "keys": "Ctrl+Entr", "text": "x"},
            {"action": "assert_text", "selector": "A", "contains": ""},
            {"action": "wait", "assertions": [{"type": "exists"}]},
            {"action": "type", "text": "\u001b"},
            {"action": "menu", "text": "File >"}
        ]}"#,
        Purpose::Run,
    );
    let expected = [
        ("1:2: error: Unknown key", "\"targetLock\"?"),
        ("2:24: error: step 1: ", "\"click\"?"),
        ("3:13: error: step 2: ", "needs \"selector\""),
        ("3:13: error: step 2: ", "needs \"text\""),
        ("4:45: error: step 3: ", "Button"),
        ("4:72: error: step 3: ", "whole number"),
        ("5:45: error: step 4: ", "Entr"),
        ("5:66: error: step 4: ", "does not use \"text\""),
        ("6:13: error: step 5: ", "could never fail"),
        ("7:47: error: step 6, assertion 1: ", "needs \"selector\""),
        ("8:40: error: step 7: ", "control character"),
        ("9:40: error: step 8: ", "menu path"),
    ];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (fault, (start, words)) in found.iter().zip(expected) {
        assert!(fault.starts_with(start) && fault.contains(words), "{fault}");
    }
}

#[test]
fn what_would_be_ignored_is_an_error_with_its_fix() {
    for (step, words) in [
        (r#""action": "close", "asertions": []"#, "mean \"assertions\"?"),
        (r#""action": "wait", "selector": "A", "gonee": true"#, "mean \"gone\"?"),
        (r#""action": "wait", "title": "A", "selector": "B""#, "only one of"),
        (r#""action": "type", "text": "a", "Into": "A""#, "mean \"selector\"?"),
        (r#""action": "click", "selector": "A", "double": true"#, "clickCount"),
        (r#""action": "close", "enabled": false"#, "To switch a step off"),
        (r#""action": "close", "comment": "A""#, "begin it with _"),
        (r#""action": "close", "typedSelector": {"value": "A"}"#, "does not use \"typedSelector\""),
        (r#""action": "close", "backend": "web_firefox""#, "--browser firefox"),
        (r#""action": "close", "backend": "wep""#, "mean \"web\"?"),
        (r#""action": "click", "selector": "A", "scrollAmount": 5"#, "does not use \"scrollAmount\""),
        (r#""action": "assert_exists", "selector": "A", "contains": "B""#, "does not use \"contains\""),
        (r#""action": "assert_exists", "selector": "A", "exact": true"#, "does not use \"exact\""),
        (r#""action": "wait", "selector": "A", "exact": true"#, "does not use \"exact\""),
        (r#""action": "wait", "selector": "A", "contains": "B", "text": "C""#, "Keep one"),
        (r#""action": "press", "keys": "A", "text": "B""#, "Keep one"),
        (r#""action": "menu", "text": "A", "selector": "B""#, "Keep one"),
        (r#""action": "wait", "windowTitle": "A""#, "only sleeps"),
        (r#""action": "launch", "processPath": "a", "windowTitle": "A""#, "assert_window"),
        (r#""action": "click", "typedSelector": {"value": "A", "extra": "B"}"#, "playwright_role"),
        (
            r#""action": "focus", "selector": "A", "assertions": {"type": "exists", "expected": 9}"#,
            "text_equals",
        ),
        (
            r#""action": "close", "assertions": {"type": "window_title", "expected": "A", "selector": "B"}"#,
            "does not use \"selector\"",
        ),
        (r#""action": "click", "selector": "Button#Delete {{none}}""#, "is empty"),
        (r#""action": "click", "selector": "{{none}}""#, "a name is missing"),
        (r#""action": "menu", "text": "Edit > Delete {{none}}""#, "is empty"),
        (r#""action": "select", "selector": "A", "text": "Plan {{none}}""#, "is empty"),
        (r#""action": "close", "windowTitle": "Order {{none}}""#, "is empty"),
        (r#""action": "assert_text", "selector": "A", "contains": "Total: {{none}}""#, "is empty"),
        (r#""action": "assert_text", "selector": "A", "contains": "\u200b""#, "is empty"),
        (
            r#""action": "click", "backend": "web",
               "typedSelector": {"kind": "playwright_role", "value": "button", "extra": "{{none}}"}"#,
            "is empty",
        ),
        (r#""action": "assert", "selector": "A", "text": """#, "always pass"),
        (r#""action": "wait", "title": """#, "needs \"selector\""),
        (r#""action": "assert""#, "needs \"selector\""),
        (r#""action": "assert_window", "contains": "{{none}}""#, "is empty"),
        (r#""action": "close", "assertions": {"type": "window_title", "expected": "{{none}}"}"#, "is empty"),
        (
            r#""action": "focus", "selector": "A", "assertions": {"type": "exists", "selecter": "B"}"#,
            "mean \"selector\"?",
        ),
    ] {
        let found = faults(&format!(r#"{{"steps": [{{{step}}}]}}"#), Purpose::Validate);
        assert!(
            found.len() == 1 && found[0].contains(": error: ") && found[0].contains(words),
            "{step}: {found:?}"
        );
    }
    let found = faults(r#"{"settings": {}, "rules": []}"#, Purpose::Validate);
    assert!(found.len() == 1 && found[0].contains("is a config"), "{found:?}");
    let stale = r#"{"steps": [{"action": "assert_not_exists", "selector": "e12"}]}"#;
    assert!(reading(stale, Purpose::Run).value.is_none() && reading(stale, Purpose::Explore).value.is_some());
}

#[test]
fn notes_and_values_that_ask_for_nothing_are_accepted() {
    let flow = flow(
        r#"{"_steps": 1, "x-owner": "Ann", "steps": [{"action": "type", "text": "a", "_selector": "B",
            "exact": false, "gone": false, "button": "Left", "clickCount": 1, "scrollAmount": 0, "args": [], "url": "",
            "assertions": [{"type": "exists", "selector": "A", "expected": "", "exact": false, "_why": ""}]}]}"#,
    );
    assert_eq!(flow.steps[0].work, Work::Command(verbs::Type { selector: None, text: "a".into() }.into()));
}

#[test]
fn a_variable_is_text_in_every_selector_and_works_in_the_name() {
    let flow = flow(
        r##"{"testName": "For {{name}}, {{secret:PW}}", "steps": [
            {"action": "drag", "selector": "#{{secret:PW}}", "to": "Row[has={{secret:PW}}]",
             "assertions": {"type": "exists", "selector": "Text[name~={{secret:PW}}]"}},
            {"action": "click", "backend": "web", "typedSelector": {"kind": "playwright_text", "value": "{{loop}}"}}]}"##,
    );
    assert_eq!(flow.name(), "For Ada, ••••••••");
    let (from, to) = (r##"#"hunter2[""##.into(), r#"DataItem#*[has="hunter2["]"#.into());
    assert_eq!(flow.steps[0].work, Work::Command(verbs::Drag { from, to, ..Default::default() }.into()));
    let Some(Condition::Exists { selector }) = flow.steps[0].assertions[0].check.condition() else {
        panic!()
    };
    assert_eq!(flow.secrets.mask(selector), r#"Text#*[name~="••••••••"]"#);
    assert_eq!(flow.steps[1].selector.as_deref(), Some("text={{name}}"));
}

#[test]
fn variables_and_secrets_are_filled_in_once() {
    let text = "Ada {{name}} hunter2[ {{1 + 1}}".into();
    let step = r#"{"action": "type", "text": "{{name}} {{loop}} {{secret:PW}} {{1 + 1}}"}"#;
    assert_eq!(work(step), Work::Command(verbs::Type { selector: None, text }.into()));
}

#[test]
fn what_only_a_run_needs_is_a_warning_until_then() {
    for (json, words) in [
        (r#"{"steps": [{"action": "send_keys", "keys": "{{key}}"}]}"#, "--var key=VALUE"),
        (r#"{"steps": [{"action": "type", "text": "{{secret:NONE}}"}]}"#, "environment variable NONE"),
    ] {
        assert!(
            reading(json, Purpose::Validate).value.is_some() && reading(json, Purpose::Run).value.is_none()
        );
        let found = faults(json, Purpose::Validate);
        assert!(found.len() == 1 && found[0].contains(words), "{found:?}");
    }
}

#[test]
fn a_fault_does_not_show_a_secret() {
    let found = faults(r#"{"steps": [{"action": "send_keys", "keys": "{{secret:PW}}"}]}"#, Purpose::Run);
    assert!(found.len() == 1 && !found[0].contains("hunter"), "{found:?}");
}

#[test]
fn a_page_s_selector_needs_a_web_step() {
    let step =
        r#""action": "click", "typedSelector": {"kind": "playwright_role", "value": "tab", "extra": "A"}"#;
    let found = faults(&format!(r#"{{"steps": [{{{step}}}]}}"#), Purpose::Validate);
    assert!(found.len() == 1 && found[0].contains("is for a web page"), "{found:?}");

    let mixed = format!(r#"{{"steps": [{{"backend": "web", {step}}}, {{"action": "close"}}]}}"#);
    let flow = reading(&mixed, Purpose::Run).value.unwrap();
    assert_eq!(flow.steps[0].selector.as_deref(), Some(r#"role=tab[name="A"]"#));
    assert!(flow.steps[0].surface != flow.steps[1].surface && flow.needs_desktop());
}
