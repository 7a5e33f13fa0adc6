use std::fs;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::harness::*;

/// Ends a program that a flow has launched.
struct Launched(String);

impl Drop for Launched {
    fn drop(&mut self) {
        let _ = Command::new("taskkill").args(["/f", "/pid", &self.0]).stdout(Stdio::null()).status();
    }
}

#[test]
fn a_flow_saves_a_phrase_book_in_qt_linguist() {
    let desk = Desk::take();
    let linguist = std::env::var("DESKHAND_TEST_LINGUIST").expect("`cargo xtask test` fetches Qt Linguist");
    let book = desk.path("Grüße 世界.qph");
    let mut steps = json!([
        { "action": "launch", "processPath": linguist },
        { "action": "click", "selector": "MenuItem#Phrases" },
        { "action": "click", "selector": "MenuItem#New Phrase Book..." },
        { "action": "assert_window", "contains": "Create New Phrase Book" },
        { "action": "type", "text": format!("{}\n", book.display()) },
        { "action": "assert_window", "contains": "Settings for" },
        { "action": "screenshot" },
        { "action": "send_keys", "keys": "Enter" },
    ]);
    for step in steps.as_array_mut().unwrap() {
        step["timeoutMs"] = json!(300_000);
    }
    let flow = json!({ "testName": "Linguist", "targetApp": "linguist", "targetLock": true, "timeoutSeconds": 0, "steps": steps });
    desk.write("flow.json", &flow);

    let output = desk.run(&["run", "flow.json", "--json"]);
    let text = String::from_utf8_lossy(&output.stdout);
    let pid = text.split("started pid ").nth(1).and_then(|rest| rest.split('"').next());
    let _linguist = Launched(pid.unwrap_or_else(|| panic!("{output:?}")).to_owned());
    let report: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(report["result"], "passed", "{report:#}");
    eventually("the phrase book", || fs::read_to_string(&book).ok().filter(|saved| saved.contains("</QPH>")));
    let picture = desk.path(report["screenshots"][0].as_str().unwrap());
    assert!(fs::read(&picture).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_failed_step_skips_the_rest_and_names_the_nearest_button() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    let steps = json!([
        { "action": "send_keys", "keys": "Ctrl+S, F5", "timeoutMs": 120_000 },
        { "action": "click", "selector": "Button#Pres", "timeoutMs": 3_000 },
        { "action": "click", "selector": "Button#Press" },
    ]);
    desk.write("flow.json", &json!({ "testName": "Typo", "targetApp": "deskhand self-test", "timeoutSeconds": 0, "steps": steps }));
    let report = desk.json(1, &["run", "flow.json"]);
    let statuses: Vec<_> = report["steps"].as_array().unwrap().iter().map(|step| &step["status"]).collect();
    assert_eq!(statuses, ["passed", "failed", "skipped"], "{report:#}");
    assert_eq!(report["steps"][1]["candidates"][0]["name"], "Press");
    assert_eq!(window.lines(), ["ready", "key ctrl+0x53", "key 0x74"]);
}

#[test]
fn headless_says_that_it_is_unavailable() {
    let desk = Desk::take();
    desk.write("flow.json", &json!({ "testName": "Nothing", "steps": [{ "action": "screenshot" }] }));
    let output = desk.run(&["run", "--headless", "flow.json"]);
    assert_eq!(output.status.code(), Some(4));
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(said.contains("--headless is unavailable"), "{said}");
}

/// Wine's Notepad has no tree, so the flow cannot run to its end there.
#[test]
fn init_writes_a_valid_flow_for_notepad() {
    let desk = Desk::take();
    assert_eq!(desk.ok(&["init", "my flows"])["written"].as_array().unwrap().len(), 3);
    assert_eq!(desk.ok(&["validate", "my flows"])["files"][0]["faults"], json!([]));
    let flow: serde_json::Value =
        fs::read_to_string(desk.path("my flows/first-flow.json")).unwrap().parse().unwrap();
    assert_eq!(flow["steps"][0]["processPath"], "notepad");
    let document = std::path::Path::new(flow["steps"][0]["args"][0].as_str().unwrap());
    let stem = document.file_stem().unwrap().to_str().unwrap();
    assert!(document.exists() && stem.starts_with("first-flow-"), "{stem}");
    // A tab that Notepad has restored gets nothing, and is not closed.
    for step in &flow["steps"].as_array().unwrap()[2..] {
        assert!(step["windowTitle"] == stem && step["action"] != "close", "{step}");
    }
}
