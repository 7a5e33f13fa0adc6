//! An end that no step asked for fails the step, quitting does not, and `close` passes only once it has worked.

use serde_json::{Value, json};

use crate::desk::assert_has;
use crate::harness::{Desktop, PYTHON, Run, TIMEOUT, eventually, fixture_path, is_running, signal};
use crate::mcp::Server;

const LAST_WORDS: &str = "ledger: the books do not balance";

fn launch(args: &[&str]) -> Value {
    let script = fixture_path("ledger.py");
    let args = [&[script.to_str().unwrap(), "Ledger"], args].concat();
    json!({"action": "launch", "processPath": PYTHON, "args": args})
}

fn click(name: &str) -> Value {
    json!({"action": "click", "selector": format!("Button#{name}")})
}

fn absent() -> Value {
    json!({"action": "assert_not_exists", "selector": "Text#Saving failed"})
}

/// Each step's `errorType`, or else its status, and the flow's message.
#[track_caller]
fn run(desktop: &Desktop, steps: &[Value]) -> (Vec<String>, String) {
    desktop
        .sandbox
        .write("flow.json", json!({"targetApp": "ledger", "timeoutSeconds": 0, "steps": steps}).to_string());
    let mut command = desktop.deskhand(&["run", "--json", "--timeout", TIMEOUT, "flow.json"]);
    let run = Run::of(command.env("FIXTURE_LOG", desktop.path("log")));
    let report = run.json();
    assert_eq!(run.status == 0, report["errorType"].is_null(), "{run}");
    let ending = |step: &Value| step["errorType"].as_str().or(step["status"].as_str()).unwrap().to_owned();
    let message = report["errorMessage"].as_str().unwrap_or_default().to_owned();
    (report["steps"].as_array().unwrap().iter().map(ending).collect(), message)
}

#[test]
fn a_crash_fails_the_step_with_its_signal_or_status_and_the_last_of_its_standard_error() {
    let desktop = Desktop::start();
    let (endings, message) = run(&desktop, &[launch(&[]), click("Crash"), absent()]);
    assert_eq!(endings, ["passed", "app_crashed", "skipped"]);
    assert_has(&message, "SIGABRT");
    assert!(message.ends_with(LAST_WORDS), "{message}");

    let (endings, message) = run(&desktop, &[launch(&[]), click("Fail")]);
    assert_eq!(endings, ["passed", "app_crashed"]);
    assert_has(&message, "exit status 3");
    assert_eq!(run(&desktop, &[launch(&[]), click("Crash later")]).0, ["passed", "app_crashed"]);
    let fill = json!({"action": "fill", "selector": "Edit#Fuse", "text": "x"});
    assert_eq!(run(&desktop, &[launch(&[]), fill]).0, ["passed", "app_crashed"]);
}

#[test]
fn a_program_that_was_started_by_hand_crashes_too() {
    let desktop = Desktop::start();
    desktop.fixture("ledger.py", &["Ledger"]);
    assert_eq!(run(&desktop, &[click("Crash"), absent()]).0, ["app_crashed", "skipped"]);

    let app = desktop.fixture("ledger.py", &["Ledger"]);
    desktop.ok(&["wait", "Button#Post", "--app", "ledger", "--timeout", TIMEOUT]);
    signal(app.pid, "KILL");
    eventually("its end", || (!is_running(app.pid)).then_some(()));
    for verb in [&["wait", "--gone"][..], &["assert", "--gone"], &["click"]] {
        desktop
            .fails(&[verb, &["Button#Post", "--app", "ledger", "--timeout", "300"]].concat(), "app_crashed");
    }
    desktop.fixture("ledger.py", &["Ledger"]);
    desktop.ok(&["wait", "--gone", "Button#Never", "--app", "ledger", "--timeout", TIMEOUT]);
}

#[test]
fn a_launched_program_outlives_deskhand_and_another_reads_its_standard_error() {
    let desktop = Desktop::start();
    assert_eq!(run(&desktop, &[launch(&[])]).0, ["passed"]);
    let mut server = Server::start(&mut desktop.deskhand(&["mcp", "--timeout", TIMEOUT]));
    let reply = server.call("act", json!({"app": "ledger", "steps": [click("Crash")]}));
    assert_eq!(reply["errorType"], "app_crashed");
    assert_has(reply["errorMessage"].as_str().unwrap(), LAST_WORDS);
}

#[test]
fn quitting_is_no_crash() {
    let desktop = Desktop::start();
    let ways = [
        json!({"action": "menu", "text": "File > Leave"}),
        json!({"action": "send_keys", "keys": "Ctrl+Q"}),
        json!({"action": "close"}),
    ];
    for quit in ways {
        assert_eq!(
            run(&desktop, &[launch(&[]), quit, absent()]),
            (vec!["passed".to_owned(); 3], String::new())
        );
    }
}

#[test]
fn close_passes_with_a_prompt_only_if_a_later_step_answers_it() {
    let desktop = Desktop::start();
    let close = || json!({"action": "close"});
    assert_eq!(run(&desktop, &[launch(&["asks"]), close()]).0, ["passed", "not_applied"]);
    let (endings, message) = run(&desktop, &[click("Stay"), close(), absent()]);
    assert_eq!(endings, ["passed", "passed", "not_applied"]);
    assert_has(&message, "No step answered the prompt that step 2 led to");
    assert_eq!(run(&desktop, &[click("Stay"), close(), click("Discard")]).0, ["passed"; 3]);
}

#[test]
fn process_running_does_not_see_another_desktop() {
    let (here, there) = (Desktop::start(), Desktop::start());
    let script = there.sandbox.write("only-there.sh", "read line");
    there.app("xterm", &["-e", "sh", script.to_str().unwrap()]);
    let step = |timeout: &str| {
        let assertion = json!({"type": "process_running", "expected": "only-there.sh", "timeoutMs": timeout});
        json!({"action": "wait", "timeoutMs": 0, "assertions": [assertion]})
    };
    assert_eq!(run(&there, &[step(TIMEOUT)]).0, ["passed"]);
    assert_eq!(run(&here, &[step("0")]).0, ["not_applied"]);
}
