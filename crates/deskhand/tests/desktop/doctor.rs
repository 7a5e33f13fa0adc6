//! `deskhand doctor` on sound and on broken machines.

use std::fs;

use serde_json::Value;

use crate::harness::{DESKHAND, Desktop, Run, Sandbox};

/// The names of the checks that are not `ok`, each with its status.
fn troubles(result: &Value) -> Vec<String> {
    let checks = result["checks"].as_array().unwrap().iter().filter(|check| check["status"] != "ok");
    checks.map(|check| format!("{} {}", check["status"], check["name"]).replace('"', "")).collect()
}

#[test]
fn all_is_well_on_a_private_desktop() {
    let result = Desktop::start().json(&["doctor"]);
    assert_eq!(troubles(&result), [""; 0]);
    let names: Vec<_> = result["checks"].as_array().unwrap().iter().map(|check| &check["name"]).collect();
    for name in ["desktop", "accessibility", "input", "screenshots", "private desktop", "tesseract"] {
        assert!(names.iter().any(|&found| found == name), "{name} is not among {names:?}");
    }
}

#[test]
fn each_thing_that_is_missing_comes_with_its_remedy() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.state()).unwrap();
    fs::write(sandbox.state().join("config.json"), "{").unwrap();
    let doctor =
        |args: &[&str]| Run::of(sandbox.command(DESKHAND).env("PATH", sandbox.root()).args(args)).exits(4);
    let expected = [
        "failed desktop",
        "warning private desktop",
        "warning tesseract",
        "failed configuration",
        "warning browsers",
    ];
    let result = doctor(&["doctor", "--json"]).json();
    assert_eq!(troubles(&result), expected);
    let checks = result["checks"].as_array().unwrap();
    let tesseract = checks.iter().find(|check| check["name"] == "tesseract").unwrap();
    assert!(tesseract["hint"].as_str().unwrap().contains("tesseract-ocr"), "{tesseract}");
    let text = doctor(&["doctor"]).stdout;
    for part in ["DISPLAY is not set", "apt-get install xvfb dbus openbox", "apt-get install tesseract-ocr"] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_desktop_without_an_accessibility_bus_fails_that_check_alone() {
    let desktop = Desktop::start();
    desktop.tool("xprop", &["-root", "-remove", "AT_SPI_BUS"]);
    let mut doctor = desktop.deskhand(&["doctor", "--json"]);
    doctor.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", desktop.path("no-bus").display()));
    assert_eq!(troubles(&Run::of(&mut doctor).exits(4).json()), ["failed accessibility"]);
}

#[test]
fn a_report_holds_no_screen_text_name_path_or_secret() {
    let desktop =
        Desktop::with_variables(&[("USER", "marked-user"), ("DESKHAND_SECRET_PIN", "marked-secret")]);
    let (note, file) = (desktop.path("marked-title.txt"), desktop.path("bug.json"));
    fs::write(&note, "marked-text").unwrap();
    let _editor = desktop.app("mousepad", &["--disable-server", note.to_str().unwrap()]);
    desktop.window(|window| window.title.contains("marked-title"));
    desktop.ok(&["wait", "Edit#*", "--text", "marked-text", "--app", "mousepad"]);

    let result = desktop.json(&["doctor", "--report", file.to_str().unwrap()]);
    let text = fs::read_to_string(&file).unwrap();
    for private in ["marked", "\"/", desktop.caller().variable("HOME").unwrap()] {
        assert!(!text.contains(private), "{private} is in {text}");
    }
    let report: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(report["schemaVersion"], 1);
    assert_eq!(report["deskhandVersion"], env!("CARGO_PKG_VERSION"));
    assert_eq!(report["checks"].as_array().unwrap().len(), result["checks"].as_array().unwrap().len());
    assert!(
        report["desktop"]["capabilities"].as_array().unwrap().contains(&"shared_screen".into()),
        "{text}"
    );
    assert!(report["desktop"]["monitors"][0]["bounds"]["width"].as_u64() > Some(0), "{text}");
}
