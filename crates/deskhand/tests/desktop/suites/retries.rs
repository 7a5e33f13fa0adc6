//! Retries, the stream, the progress bar and the mended step, on one form.

use super::*;
use crate::harness::{DESKHAND, Desktop, TIMEOUT};

fn on_pad(action: &str, selector: &str) -> Value {
    json!({"action": action, "selector": selector, "app": "Pad"})
}

/// For a step that is meant to fail, once an earlier one has seen the application answer.
fn briefly(mut step: Value) -> Value {
    step["timeoutMs"] = 500.into();
    step
}

#[test]
fn a_flow_that_passes_on_a_retry_is_flaky_everywhere() {
    let desktop = Desktop::start();
    let (app, sandbox) = (desktop.fixture("typing_pad.py", &["Pad", "100"]), &desktop.sandbox);
    // The first attempt leaves two fields with the same text, which fails at once. The second sets them apart.
    desktop.ok(&["fill", "Edit#Notes", "x", "--app", "Pad", "--timeout", TIMEOUT]);
    let needs_two = on_pad("focus", r#"Edit#*[value="x"]"#);
    write_flow(
        sandbox,
        "s/a.json",
        "Warms up",
        json!([{"action": "type", "app": "Pad", "selector": "Edit#Name", "text": "x"}, needs_two]),
    );
    write_flow(
        sandbox,
        "s/b.json",
        "Broken",
        json!([on_pad("click", "Button#Save"), briefly(on_pad("click", "Nothing"))]),
    );
    write_flow(
        sandbox,
        "s/c.json",
        "No program",
        json!([{"action": "launch", "processPath": "no-such-program"}]),
    );

    let run = desktop
        .run(&["run", "s", "--retries", "2", "--stream", "--junit", "out/j.xml", "--timeout", TIMEOUT])
        .exits(2);
    let events: Vec<Value> = run.stdout.lines().map(|line| line.parse().unwrap()).collect();
    let attempt = ["flow_start", "step", "step", "flow_end"];
    let expected = [&["start"][..], &attempt.repeat(5), &["flow_start", "step", "flow_end", "end"]].concat();
    assert_eq!(column(&json!(events), "event"), json!(expected));
    let ends = json!(events.iter().filter(|event| event["event"] == "flow_end").collect::<Vec<_>>());
    assert_eq!(column(&ends, "willRetry"), json!([true, false, true, true, false, false]));
    assert_eq!(column(&ends, "flaky"), json!([false, true, false, false, false, false]));
    app.await_log("three saves", |log| log.iter().filter(|line| line.starts_with("saved xx|")).count() == 3);

    let file = path_in(&events.last().unwrap()["reportPath"]);
    assert_eq!(column(&read_json(&file)["flows"], "status"), json!(["flaky", "failed", "failed"]));
    let tags = json!([["flakyFailure"], ["failure", "rerunFailure", "rerunFailure"], ["error"]]);
    assert_eq!(column(&junit_cases(sandbox, "out/j.xml"), "tags"), tags);
    let shown = desktop.ok(&["reports", "show"]);
    assert!(shown.contains("FLAKY   s/a.json") && shown.contains("0 passed, 1 flaky, 2 failed"), "{shown}");
    assert_satisfy(sandbox, "report", &[file]);

    // The attempts of a single flow stay together.
    desktop.ok(&["fill", "Edit#Name", "", "--app", "Pad", "--timeout", TIMEOUT]);
    assert_eq!(
        desktop.json(&["run", "s/a.json", "--retries", "1", "--report-dir", "one", "--timeout", TIMEOUT])["flaky"],
        true
    );
    assert_eq!(desktop.json(&["reports", "merge", "one"])["flakyCount"], 1);

    // A guard's refusal is final.
    fs::write(sandbox.state().join("config.json"), r#"{"settings": {"allowedProcesses": ["other"]}}"#)
        .unwrap();
    let refused =
        desktop.run(&["run", "s", "--filter", "broken", "--retries", "2", "--json"]).exits(3).json();
    assert_eq!(column(&refused["reports"], "errorType"), json!(["not_allowed"]));
}

#[test]
fn the_suggested_step_works_when_it_is_pasted_and_the_run_still_fails() {
    let desktop = Desktop::start();
    let (app, sandbox) = (desktop.fixture("typing_pad.py", &["Pad", "100"]), &desktop.sandbox);
    let steps = json!([
        on_pad("wait", "Button#Save"),
        {"Action": "check", "App": "{{app}}", "Selector": "CheckBox#Agree to all", "timeoutMs": 500},
        {"action": "fill", "app": "Pad", "selector": "Edit#Passwort", "text": "hunter2", "timeoutMs": 500},
        {"action": "focus", "app": "Pad", "selector": "Edit#Name", "assertions": [{"type": "exists", "selector": "Button#Save all", "timeoutMs": 500}]},
        briefly(on_pad("click", "Button#Print")),
    ]);
    sandbox
        .write("old.json", json!({"stopOnFailure": false, "timeoutSeconds": 0, "steps": steps}).to_string());
    let run = desktop.run(&["run", "old.json", "--json", "--var", "app=Pad", "--timeout", TIMEOUT]).exits(1);
    assert!(
        !run.to_string().contains("hunter2") && run.stderr.contains("probably renamed, so try: {"),
        "{run}"
    );
    let suggestions = column(&run.json()["steps"], "suggestion");
    assert_eq!(
        suggestions[1]["step"],
        json!({"Action": "check", "App": "{{app}}", "Selector": "CheckBox#Agree", "timeoutMs": 500})
    );
    assert_eq!(
        (&suggestions[2]["selector"], &suggestions[2]["textLeftOut"]),
        (&"Edit#Password".into(), &true.into())
    );
    assert_eq!(suggestions[3]["step"]["assertions"][0]["selector"], "Button#Save");
    assert_eq!(suggestions[4], Value::Null);
    assert_satisfy(sandbox, "report", &[path_in(&run.json()["reportPath"])]);

    let mut mended = suggestions[1]["step"].clone();
    mended["timeoutMs"] = Value::Null;
    write_flow(sandbox, "new.json", "Mended", json!([mended, on_pad("click", "Button#Save")]));
    let report = desktop.json(&["run", "new.json", "--var", "app=Pad", "--timeout", TIMEOUT]);
    app.await_line("saved |||True");
    let (picture, button) = (&report["steps"][1]["picture"], &report["steps"][1]["element"]["bounds"]);
    assert_eq!((&picture["moment"], &picture["target"]), (&"before".into(), button));
}

#[test]
fn pictures_and_later_flows_keep_what_is_private() {
    let desktop = Desktop::with_variables(&[("TOKEN", "hunter2-7731")]);
    let (_app, sandbox) = (desktop.fixture("typing_pad.py", &["Pad", "100"]), &desktop.sandbox);
    let fill = json!({"action": "fill", "app": "Pad", "selector": "Edit#Name", "text": "{{secret:TOKEN}}"});
    write_flow(sandbox, "s/1.json", "Types a secret", json!([fill]));
    write_flow(sandbox, "s/2.json", "Comes after", json!([on_pad("text", "Edit#Name")]));
    write_flow(
        sandbox,
        "s/3.json",
        "Has no window",
        json!([{"action": "close", "app": "Absent", "timeoutMs": 0}]),
    );
    for (choice, expected) in [("auto", [false; 3]), ("all", [true; 3])] {
        // As on a person's own desktop.
        let mut command =
            desktop.deskhand(&["run", "s", "--json", "--pictures", choice, "--timeout", TIMEOUT]);
        let run = Run::of(command.env_remove("DESKHAND_DESKTOP")).exits(1);
        let step = |at: usize| run.json()["reports"][at]["steps"][0].clone();
        assert_eq!([0, 1, 2].map(|at| step(at)["picture"].is_object()), expected, "{choice}");
        assert_eq!(step(1)["output"]["text"], deskhand_tree::Element::MASK);
        assert!(!run.to_string().contains("hunter2"), "{run}");
    }
    for (choice, is_pictured) in [("auto", true), ("none", false)] {
        let report = desktop.run(&["run", "s/3.json", "--json", "--pictures", choice]).exits(1).json();
        assert_eq!(report["steps"][0]["picture"].is_object(), is_pictured, "{choice}");
    }
}

#[test]
fn a_terminal_gets_a_progress_bar_and_a_pipe_gets_plain_lines() {
    let desktop = Desktop::start();
    for name in ["One", "Two"] {
        write_flow(&desktop.sandbox, &format!("s/{name}.json"), name, json!([{"action": "windows"}]));
    }
    let at_terminal = "import pty, sys; pty.spawn(sys.argv[1:])";
    let mut python = desktop.command(PYTHON);
    let shown = Run::of(python.args(["-c", at_terminal, DESKHAND, "run", "s"]).env("TERM", "xterm")).ok();
    let piped = desktop.ok(&["run", "s"]);
    assert!(
        shown.contains("] 0/2") && shown.contains("\u{1b}[2K") && !shown.contains("passed  windows"),
        "{shown:?}"
    );
    assert!(!piped.contains(['\u{1b}', '\r']) && piped.contains("1 passed  windows"), "{piped:?}");
    for said in [shown, piped] {
        assert!(said.contains("PASSED Two") && said.contains("2 flows: 2 passed, 0 failed"), "{said:?}");
    }
}
