//! What earlier versions have stored still opens and runs. The samples are in `fixtures/stored`.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{App, Desktop, PYTHON, Run, TIMEOUT, eventually, fixture_path, signal};

/// A desktop whose state and working folder are the sample's.
fn upgraded() -> Desktop {
    let desktop = Desktop::start();
    let (sample, root) = (fixture_path("stored/0b49f87/."), desktop.sandbox.root());
    desktop.tool("cp", &["-r", "--no-preserve=mode", sample.to_str().unwrap(), root.to_str().unwrap()]);
    desktop
}

fn pad(desktop: &Desktop) -> App {
    desktop.fixture("typing_pad.py", &["Pad", "100"])
}

#[track_caller]
fn run_flow(desktop: &Desktop, file: &str) {
    let run = Run::of(desktop.deskhand(&["run", "--timeout", TIMEOUT, file]).env("PASSWORD", "swordfish"));
    assert!(run.status == 0 && !run.stderr.contains("warning:"), "{run}");
}

#[test]
fn the_flows_of_record_and_save_flow_run() {
    let desktop = upgraded();
    let app = pad(&desktop);
    run_flow(&desktop, "recorded.json");
    assert!(app.await_line("saved Grace|||True").contains(&"answered".to_owned()));
    run_flow(&desktop, "saved.json");
    app.await_line("saved Ada|swordfish||True");
}

#[test]
fn the_flow_of_init_runs() {
    let desktop = upgraded();
    let flow = fs::read_to_string(desktop.path("first-flow.json")).unwrap();
    let root = desktop.sandbox.root().to_str().unwrap();
    desktop.sandbox.write("first-flow.json", flow.replace("/tmp/deskhand-sample", root));
    let document = desktop.sandbox.write("first-flow.txt", "");
    run_flow(&desktop, "first-flow.json");
    assert_eq!(fs::read_to_string(document).unwrap(), "Hello from deskhand.");
}

#[test]
fn the_reports_are_shown_exported_and_merged() {
    let desktop = upgraded();
    let suite = desktop.json(&["reports", "list"]);
    assert_eq!((suite["reports"].as_array().unwrap().len(), &suite["warnings"]), (1, &json!([])));
    assert!(desktop.run(&["reports", "show"]).stdout.contains("Nothing matches Button#Saved."));

    let reports = desktop.sandbox.state().join("reports");
    let exports = ["--json", "--html", "r.html", "--junit", "j.xml", "--report-dir", "merged"];
    let merged = desktop
        .run(&[&["reports", "merge", reports.to_str().unwrap()], &exports[..]].concat())
        .exits(1)
        .json();
    assert_eq!([&merged["passedCount"], &merged["failedCount"]], [1, 1]);
    assert_eq!(merged["reports"][1]["steps"][0]["found"], "Grace");
    assert!(fs::read_to_string(desktop.path("r.html")).unwrap().contains("data:image/png"));
    assert!(fs::read_to_string(desktop.path("j.xml")).unwrap().contains("<failure"));
}

#[test]
fn the_timeline_is_read_and_goes_on_with_the_configs_rule() {
    let desktop = upgraded();
    let events = || desktop.json(&["timeline"])["events"].as_array().unwrap().clone();
    let old = events();
    assert_eq!(old[0]["summary"], r#"fill Edit "Name" in "typing_pad.py""#);
    let pictured = old.iter().find(|event| event["hasPicture"] == true).unwrap();
    desktop.ok(&["timeline", "--picture", &pictured["id"].to_string(), "-o", "old.png"]);
    assert!(fs::read(desktop.path("old.png")).unwrap().starts_with(b"\x89PNG"));

    let app = pad(&desktop);
    desktop.ok(&["click", "Button#Ask", "--pid", &app.id(), "--timeout", TIMEOUT]);
    let watch = Run::begin(&mut desktop.deskhand(&["watch", "--timeout", TIMEOUT]));
    app.await_line("answered");
    let has_fired = |events: &Vec<Value>| events.iter().any(|event| event["result"] == "fired");
    assert!(eventually("the rule's event", || Some(events()).filter(has_fired)).starts_with(&old));
    signal(watch.id(), "TERM");
    let watched = Run::finish(watch);
    assert!(!watched.stderr.contains("warning"), "{watched}");
}

#[test]
fn attach_goes_on_in_the_old_folder_and_repeats_no_row() {
    let desktop = upgraded();
    let app = pad(&desktop);
    let attach =
        Run::begin(&mut desktop.deskhand(&["attach", "--no-frame", "--app", "Pad", "--timeout", TIMEOUT]));
    let active = || fs::read_to_string(desktop.path("ds_profiles/is_active")).ok();
    eventually("is_active", || active().filter(|active| active.starts_with("pad\n")));
    let sql = |statement: &str| {
        Run::of(desktop.command(PYTHON).arg(fixture_path("ds_client.py")).args(["sql", "pad.db", statement]))
            .exits(0)
            .json()
    };
    assert_eq!(sql("SELECT target, done FROM inject"), json!([["Agree", 1]]));
    sql("INSERT INTO inject (action, text, target) VALUES ('click', '', 'Save')");
    app.await_line("saved |||False");
    signal(attach.id(), "TERM");
    Run::finish(attach).exits(143);
}
