//! What `deskhand init` writes runs as it is, and a second `init` loses nothing.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::harness::{DESKHAND, Desktop, PYTHON, Run, Sandbox, TIMEOUT, fixture_path};

#[test]
fn the_first_flow_saves_a_file_and_is_never_overwritten() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.run(&["init", "my flows", "--json"]).exits(0).json()["written"].as_array().unwrap().len(),
        3
    );
    let run = sandbox.run(&["run", "--headless", "--timeout", TIMEOUT, "my flows/first-flow.json"]);
    assert!(!run.stderr.contains("warning"), "{run}");
    run.exits(0);
    let saved = || fs::read_to_string(sandbox.path("my flows/first-flow.txt")).unwrap();
    assert_eq!(saved(), "Hello from deskhand.");

    assert_eq!(
        sandbox.run(&["init", "my flows", "--json"]).exits(0).json()["kept"].as_array().unwrap().len(),
        3
    );
    assert_eq!(saved(), "Hello from deskhand.");
    let refusal = sandbox.run(&["init", "my flows/first-flow.txt/inside"]).exits(2);
    assert!(refusal.stderr.contains("Cannot write"), "{refusal}");
}

#[test]
fn without_mousepad_it_uses_the_next_editor() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink("/usr/bin/featherpad", sandbox.path("bin/featherpad")).unwrap();
    Run::of(sandbox.command(DESKHAND).arg("init").env("PATH", sandbox.path("bin"))).ok();
    let run = sandbox.run(&["run", "--headless", "--timeout", TIMEOUT, "first-flow.json"]);
    assert!(run.ok().contains("launch featherpad"));
    assert_eq!(
        fs::read_to_string(sandbox.path("first-flow.txt")).unwrap().trim_end(),
        "Hello from deskhand."
    );
}

#[test]
fn a_document_that_the_editor_has_restored_gets_nothing() {
    let desktop = Desktop::start();
    // An editor that never opens its argument, and shows the flow's own file from an earlier day.
    let pad = fixture_path("typing_pad.py");
    let script = format!("#!/bin/sh\nexec {PYTHON} '{}' 'first-flow.json - Mousepad' 100\n", pad.display());
    fs::create_dir(desktop.path("bin")).unwrap();
    fs::set_permissions(desktop.sandbox.write("bin/mousepad", script), fs::Permissions::from_mode(0o755))
        .unwrap();
    // Another application's title must not pass for the editor's.
    let other = desktop.fixture("typing_pad.py", &["first-flow.txt - Files", "800"]);
    desktop.ok(&["init"]);

    let mut flow: Value = fs::read_to_string(desktop.path("first-flow.json")).unwrap().parse().unwrap();
    (flow["stopOnFailure"], flow["steps"][0]["timeoutMs"]) = (false.into(), TIMEOUT.into());
    desktop.sandbox.write("first-flow.json", flow.to_string());
    let mut command = desktop.deskhand(&["run", "--json", "--timeout", "300", "first-flow.json"]);
    let report = Run::of(command.env("PATH", desktop.path("bin")).env("FIXTURE_LOG", desktop.path("log")))
        .exits(1)
        .json();
    let steps = report["steps"].as_array().unwrap();
    assert!(steps[1..].iter().all(|step| step["errorType"] == "window_not_found"), "{report:#}");
    let editor = desktop.window(|window| window.title.ends_with("Mousepad")).pid.to_string();
    assert_eq!(
        desktop.json(&[
            "sql",
            "SELECT 1 FROM elements WHERE value LIKE 'Hello%'",
            "--pid",
            &editor,
            "--timeout",
            TIMEOUT
        ])["rows"],
        serde_json::json!([])
    );
    assert_eq!(
        (fs::read_to_string(desktop.path("log")).unwrap_or_default(), other.log()),
        (String::new(), vec![])
    );
}
