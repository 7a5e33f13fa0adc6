use std::fs;

use serde_json::{Value, json};

use super::Rule;
use super::edit::*;

fn with(fields: Value) -> Value {
    let mut rule = json!({"targetApp": "app", "matchText": "OK"});
    rule.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    rule
}

pub fn rule(fields: Value) -> Rule {
    let reading = read_rule(&with(fields));
    reading.value.unwrap_or_else(|| panic!("{:?}", reading.faults))
}

#[test]
fn what_is_malformed_is_an_error_and_never_a_default() {
    let mut faulty = vec![
        json!({"cooldownSeconds": -1}),
        json!({"cooldownSeconds": "soon"}),
        json!({"cooldownSeconds": ""}),
        json!({"requireFocus": "maybe"}),
        json!({"confirmBeforeAction": 2}),
        json!({"confirmBeforeAction": ""}),
        json!({"confirmBeforAction": true}),
        json!({"alertIfContains": [""]}),
        json!({"alertIfContains": {"text": "Delete"}}),
        json!({"dryRun": "perhaps"}),
        json!({"maxExecutionsPerSession": 1.5}),
        json!({"maxExecutionsPerSession": -1}),
        json!({"enabled": "later"}),
        json!({"matchText": " , "}),
        json!({"matchText": "(", "useRegex": true}),
        json!({"elementType": "Buton"}),
        json!({"region": {"x": 0, "y": 0, "widht": 0.5, "height": 1}}),
        json!({"region": {"x": 0, "y": 0, "width": 200, "height": 1}}),
        json!({"targetApp": ","}),
        json!({"targetApp": []}),
        json!({"windowTitel": "Update"}),
        json!({"acton": "Alert"}),
        json!({"isRuning": false}),
        json!({"app": "mousepad"}),
        json!({"ask": true}),
        json!({"notification": {"adress": "http://127.0.0.1/"}}),
        json!({"keys": "Escape"}),
        json!({"notificationMessage": "Look!"}),
        json!({"notification": {"url": "http://127.0.0.1/"}}),
        json!({"action": "Clik"}),
        json!({"action": "SendKeys"}),
        json!({"action": "SendKeys", "keys": "Ctrl+Nothing"}),
        json!({"action": "RunScript", "script": "1", "scriptLanguage": "perl"}),
        json!({"action": "Plugin"}),
        json!({"notification": {"type": "webhook", "url": "file:///tmp/x"}}),
        json!({"notification": {"type": "webhook", "url": "http://127.0.0.1/{MatchedText}"}}),
    ];
    let windows = [
        "9-17",
        "09:00",
        "09:00-25:00",
        "09:60-10:00",
        "09:00-09:00",
        "9am-5pm",
        "+9:00-10:00",
        "24:00-01:00",
    ];
    faulty.extend(windows.map(|window| json!({ "timeWindow": window })));
    for fields in faulty {
        assert!(check_rule(&with(fields.clone())).iter().any(|fault| fault.is_error()), "{fields}");
    }
}

#[test]
fn a_rule_saved_with_all_its_empty_fields_is_read() {
    let saved = json!({
        "Id": "3f2a", "Name": "Allow", "Enabled": true, "IsRunning": true, "TargetApp": "Code, Code - Insiders",
        "WindowTitle": "", "ElementType": "Button", "MatchText": "Allow", "UseRegex": false, "ExcludeTexts": [],
        "Region": null, "Action": "Click", "Keys": "", "Script": null, "ScriptLanguage": "powershell",
        "NotificationMessage": "", "PluginId": "", "Notification": null, "ScrollIntoView": false,
        "CooldownSeconds": 2, "TimeWindow": "", "RequireFocus": false, "ConfirmBeforeAction": false,
        "AlertIfContains": [], "DryRun": false, "MaxExecutionsPerSession": 0,
        "LastTriggered": "2026-02-14T10:30:00.1234567", "TriggerCount": 7,
    });
    assert_eq!(check_rule(&saved), []);
}

#[test]
fn a_key_that_cannot_mislead_is_no_error() {
    assert_eq!(check_rule(&with(json!({"_why": "a", "x-owner": {}, "_enabled": false}))), []);
    for fields in [json!({"enabled": false, "colour": "red"}), json!({"action": "Click", "keys": "Tab"})] {
        let faults = check_rule(&with(fields));
        assert!(faults.len() == 1 && !faults[0].is_error(), "{faults:?}");
    }
}

#[test]
fn an_edit_keeps_comments_unknown_keys_and_spelling() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config.json");
    let original = "\u{FEFF}{\n  // Mine\n  \"extra\": 1.50,\n  \"Rules\": [\n    {\n      \"Enabled\": true, // for now\n      \
        \"colour\": \"red\",\n      \"matchText\": \"OK\",\n      \"notification\": { \"own\": 1, \"title\": \"A\" }\n    }\n  ]\n}\n";
    fs::write(&path, original).unwrap();
    let listed = list_rules(&path).unwrap();
    assert_eq!(listed.rules[0].rule["enabled"], true);

    let fields = json!({"enabled": false, "notification": {"title": "B"}});
    let change = Edit::Change { index: 0, fields };
    let changed = edit_rules(&path, &listed.revision, &change).unwrap();
    let expected = original.replace("true", "false").replace("\"A\"", "\"B\"");
    assert_eq!(fs::read_to_string(&path).unwrap(), expected);

    assert!(edit_rules(&path, &listed.revision, &change).unwrap_err().message.contains("has changed since"));
    let switch_on = Edit::Change { index: 0, fields: json!({"enabled": true}) };
    assert!(edit_rules(&path, &changed.revision, &switch_on).unwrap_err().message.contains("colour"));
    let broken = Edit::Change { index: 0, fields: json!({"timeWindow": "soon"}) };
    assert!(edit_rules(&path, &changed.revision, &broken).unwrap_err().message.contains("timeWindow"));
    assert_eq!(fs::read_to_string(&path).unwrap(), expected);

    let awkward = with(json!({"name": "a \"b\" \\ \n\u{1}"}));
    let added = edit_rules(&path, &changed.revision, &Edit::Add { rule: awkward.clone() }).unwrap();
    assert_eq!(added.rules[1].rule, awkward);
    edit_rules(&path, &added.revision, &Edit::Remove { index: 1 }).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), expected);
}

#[test]
fn a_nameless_rule_keeps_its_counts_when_another_goes() {
    let keys = |rules: Value| {
        let set = super::RuleSet::parse(json!({ "rules": rules }).to_string().as_bytes(), "c.json".as_ref())
            .unwrap();
        set.rules.iter().map(|rule| rule.key.clone()).collect::<Vec<_>>()
    };
    let both = keys(json!([with(json!({"matchText": "Other"})), with(json!({}))]));
    assert_eq!(keys(json!([with(json!({"cooldownSeconds": 9}))])), both[1..]);
    assert_ne!(both[0], both[1]);
}

#[test]
fn the_first_rule_makes_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/config.json");
    edit_rules(&path, &list_rules(&path).unwrap().revision, &Edit::Add { rule: with(json!({})) }).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap(),
        json!({"schemaVersion": 1, "rules": [with(json!({}))]})
    );
}

#[test]
fn a_newer_config_is_not_edited() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let newer = json!({"schemaVersion": 2, "rules": [with(json!({}))]}).to_string();
    fs::write(&file, &newer).unwrap();
    let revision = list_rules(file.path()).unwrap().revision;
    for edit in [Edit::Add { rule: with(json!({})) }, Edit::Remove { index: 0 }] {
        assert!(edit_rules(file.path(), &revision, &edit).unwrap_err().message.contains("newer deskhand"));
    }
    assert_eq!(fs::read_to_string(&file).unwrap(), newer);
}

#[test]
fn the_rules_of_a_file_that_a_watcher_reads_never_seem_absent() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let json = r#"{"rules": [{"targetApp": "a", "matchText": "OK"}]}"#;
    std::fs::write(
        &file,
        format!("\u{FEFF}{json}").encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>(),
    )
    .unwrap();
    assert_eq!(crate::list_rules(file.path()).unwrap().rules.len(), 1);
    std::fs::write(&file, format!("```json\n{json}\n```\n")).unwrap();
    assert!(crate::list_rules(file.path()).unwrap_err().message.contains("cannot be edited here"));
}
