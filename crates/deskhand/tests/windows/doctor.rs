use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

const NEED_PROXIES: [&str; 7] = [
    "Win32 edit",
    "Win32 button",
    "Win32 check box",
    "Win32 combo box",
    "Win32 list box",
    "message box",
    "file dialog",
];

/// The report, once it is known to hold no path, user name or title.
fn read_report(desk: &Desk, name: &str) -> Value {
    let text = fs::read_to_string(desk.path(name)).unwrap();
    let user = format!("\"{}\"", std::env::var("USERNAME").unwrap());
    for private in ["\\", "/", &user, "deskhand self-test", "Grüße", "Agree"] {
        assert!(!text.contains(private), "{private} is in {text}");
    }
    serde_json::from_str(&text).unwrap()
}

#[test]
fn the_self_test_passes_and_is_reported() {
    let desk = Desk::take();
    let result = desk.ok(&["doctor", "--self-test", "--report"]);
    let checks = result["checks"].as_array().unwrap();
    assert_eq!(checks.last().unwrap()["name"], "Win32 close");
    for check in checks {
        let name = check["name"].as_str().unwrap();
        if deskhand_windows::is_wine() && NEED_PROXIES.contains(&name) {
            assert!(
                check["status"] == "warning" && check["detail"].as_str().unwrap().contains("Wine"),
                "{check}"
            );
        } else {
            let may_be_missing = name == "patterns" || name == "OCR";
            assert!(check["status"] == "ok" || may_be_missing && check["status"] == "warning", "{check}");
        }
    }

    let report = read_report(&desk, result["path"].as_str().unwrap());
    let statuses =
        |checks: &[Value]| Vec::from_iter(checks.iter().map(|it| json!([it["name"], it["status"]])));
    assert_eq!(statuses(report["selfTest"].as_array().unwrap()), statuses(checks));
    assert_eq!((&report["schemaVersion"], &report["desktop"]["backend"]), (&json!(1), &json!("desktop-uia")));
    assert_eq!(report["desktop"]["monitors"][0]["primary"], true);
}

#[test]
fn a_failed_self_test_is_reported_by_its_type_alone() {
    let desk = Desk::take();
    desk.write("config.json", &json!({"settings": {"allowedProcesses": ["other"]}}));
    let result = desk.json(4, &["doctor", "--self-test", "--report", "bug.json", "--timeout", "3000"]);
    let failure = &result["checks"][0];
    let expected =
        json!([{"name": "window", "status": "failed", "errorType": failure["errorType"].as_str().unwrap()}]);
    assert_eq!(read_report(&desk, "bug.json")["selfTest"], expected);
}
