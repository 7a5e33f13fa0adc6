use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::*;

fn audit_log(desk: &Desk) -> String {
    fs::read_to_string(desk.path("logs/audit_log.txt")).unwrap_or_default()
}

#[test]
fn stop_ends_typing_and_stays_latched_while_reading_works() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    fs::write(desk.path("text"), "x".repeat(200_000)).unwrap();
    let mut typing = desk.deskhand(&[
        "type",
        "-",
        "--into",
        "Edit#Name:",
        "--json",
        "--pid",
        &window.pid,
        "--timeout",
        TIMEOUT,
    ]);
    let typing =
        typing.stdin(fs::File::open(desk.path("text")).unwrap()).stdout(Stdio::piped()).spawn().unwrap();
    window.await_line("Name = x");
    desk.ok(&["stop"]);
    let typed = typing.wait_with_output().unwrap();
    assert_eq!(typed.status.code(), Some(3));
    assert_eq!(serde_json::from_slice::<Value>(&typed.stdout).unwrap()["errorType"], "stopped");

    desk.ok(&["daemon", "stop"]);
    assert_eq!(desk.json(3, &["click", "Button#Press", "--pid", &window.pid])["errorType"], "stopped");
    assert_eq!(desk.ok(&["text", "Text#Status", "--pid", &window.pid])["text"], "Presses: 0");
    assert!(!window.lines().iter().any(|line| line.contains("Press")));
    assert!(audit_log(&desk).contains("AUDIT [KillSwitch]"), "{}", audit_log(&desk));
}

#[test]
fn stop_reaches_another_home_and_reset_clears_that_too() {
    let desk = Desk::take();
    let other = |args: &[&str]| {
        let mut command = desk.deskhand(args);
        command.env("DESKHAND_HOME", desk.path("other")).stdout(Stdio::piped());
        command
    };
    let steps = json!([{"action": "screenshot"}, {"action": "wait", "timeoutMs": 3_600_000}]);
    desk.write("flow.json", &json!({"timeoutSeconds": 0, "steps": steps}));
    let flow = other(&["run", "flow.json", "--json"]).spawn().unwrap();
    eventually("the flow to start", || desk.path("other/reports").exists().then_some(()));
    assert_eq!(desk.ok(&["stop"])["otherStateFolders"], json!([desk.path("other")]));
    let ended = flow.wait_with_output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&ended.stdout).unwrap()["errorType"], "stopped");

    // `deskhand reset` wants a console, which a test has not.
    let mut caller = deskhand_os::Caller::current();
    caller.variables.insert("DESKHAND_HOME".into(), desk.path("").display().to_string());
    deskhand_engine::guard::kill_switch::reset_desktop(&caller).unwrap();
    assert!(!desk.path("kill_switch.stopped").exists() && !desk.path("other/kill_switch.stopped").exists());
}

#[test]
fn the_hotkey_latches_the_kill_switch() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    desk.ok(&["activate", "--pid", &window.pid]);
    eventually("the hotkey's owner", || {
        let checks = desk.ok(&["doctor"])["checks"].take();
        checks
            .as_array()?
            .iter()
            .any(|check| check["name"] == "hotkey" && check["status"] == "ok")
            .then_some(())
    });
    // The chord may stop the very command that sends it.
    desk.run(&["press", "Ctrl+Alt+Escape", "--pid", &window.pid, "--timeout", TIMEOUT]);
    eventually("the audit line", || audit_log(&desk).contains("AUDIT [KillSwitch]").then_some(()));
    assert_eq!(desk.json(3, &["click", "Button#Press", "--pid", &window.pid])["errorType"], "stopped");
    assert_eq!(window.lines(), ["ready"]);
}

#[test]
fn the_allowlist_covers_acting_reading_and_launching() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    desk.write("config.json", &json!({ "settings": { "allowedProcesses": ["calc*"] } }));
    let refused: [&[&str]; 4] = [
        &["click", "Button#Press", "--pid", &window.pid],
        &["snapshot", "--pid", &window.pid],
        &["screenshot", "-o", "picture.png", "--pid", &window.pid],
        &["launch", "--", "notepad"],
    ];
    for args in refused {
        assert_eq!(desk.json(3, args)["errorType"], "not_allowed");
    }
    assert_eq!(window.lines(), ["ready"]);
    assert!(!desk.path("picture.png").exists());
    assert_eq!(audit_log(&desk).matches("] AUDIT [").count(), refused.len(), "{}", audit_log(&desk));

    desk.write("config.json", &json!({ "settings": { "allowedProcesses": ["DESKHAND.EXE"] } }));
    desk.ok(refused[0]);
    window.await_line("pressed 1");
}

#[test]
fn a_query_that_cannot_be_interrupted_ends_at_the_limit() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    let slow = "select length(trim(printf('%.*c',900000,'a'), printf('%.*c',30000,'b')||'a'))";
    let failure = desk.json(2, &["sql", slow, "--pid", &window.pid]);
    assert!(failure["errorMessage"].as_str().unwrap().contains("limit of 2 s"), "{failure}");
    desk.ok(&["click", "Button#Press", "--pid", &window.pid]);
    window.await_line("pressed 1");
}
