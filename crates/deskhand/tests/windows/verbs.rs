use std::process::Stdio;

use serde_json::json;

use crate::harness::*;

#[test]
fn refs_last_from_one_process_to_the_next_through_the_daemon() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    let snapshot = desk.ok(&["snapshot", "--pid", &window.pid]);
    let snapshot = snapshot["text"].as_str().unwrap();
    assert!(snapshot.starts_with("Window \"deskhand self-test\" e"), "{snapshot}");
    let line = snapshot.lines().find_map(|line| line.trim().strip_prefix("Button \"Press\" ")).unwrap();
    assert!(desk.ok(&["daemon", "status"]).to_string().contains("pipe"));

    let clicked = desk.ok(&["click", line]);
    window.await_line("pressed 1");
    assert_eq!(clicked["route"], "pointer");
    assert!(clicked["changes"].to_string().contains("Presses: 1"), "{clicked}");

    desk.ok(&["daemon", "stop"]);
    assert_eq!(desk.json(1, &["click", line])["errorType"], "element_stale");
    assert_eq!(window.lines(), ["ready", "click left Press", "pressed 1"]);
}

#[test]
fn a_form_is_filled_checked_and_queried() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    let on = |args: &[&str]| desk.ok(&[args, &["--pid", &window.pid]].concat());
    on(&["type", "old", "--into", "Edit#Name:"]);
    assert_eq!(on(&["fill", "Edit#Name:", "Grüße, 世界 🙂"])["effect"], "confirmed");
    window.await_line("Name = Grüße, 世界 🙂");
    let secret = on(&["fill", "Edit#Password:", "hunter2"]);
    window.await_line("Password = hunter2");
    assert!(!secret.to_string().contains("hunter2"), "{secret}");
    assert_eq!(on(&["check", "Agree"])["effect"], "confirmed");
    assert_eq!(on(&["check", "Agree"])["route"], "none");
    assert_eq!(
        window.lines().iter().filter(|line| line.starts_with("Agree")).collect::<Vec<_>>(),
        ["Agree = true"]
    );

    let rows =
        on(&["sql", "SELECT name, value FROM elements WHERE role = 'Edit' OR NOT enabled"])["rows"].take();
    assert_eq!(rows, json!([["Name", "Grüße, 世界 🙂"], ["Password", "••••••••"], ["Locked", null]]));
}

#[test]
fn a_wait_ends_when_another_client_causes_the_change() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    let words = ["wait", "Text#Status", "--text", "Presses: 1", "--pid", &window.pid, "--timeout"];
    assert_eq!(desk.json(1, &[&words[..], &["0"]].concat())["errorType"], "timeout");
    let mut waiting = desk.deskhand(&words).arg(TIMEOUT).stdout(Stdio::null()).spawn().unwrap();
    desk.ok(&["click", "Button#Press", "--pid", &window.pid]);
    assert!(waiting.wait().unwrap().success());
}

#[test]
fn a_disabled_button_is_not_pressed_and_a_covered_window_is_raised_first() {
    let desk = Desk::take();
    let (window, cover) = (desk.fixture("log"), desk.fixture("cover"));
    let refused = desk.json(1, &["click", "Button#Locked", "--pid", &window.pid, "--timeout", "3000"]);
    assert_eq!(refused["errorType"], "element_disabled");
    desk.ok(&["click", "Button#Press", "--pid", &window.pid]);
    window.await_line("pressed 1");
    assert_eq!(window.lines(), ["ready", "click left Press", "pressed 1"]);
    assert_eq!(cover.lines(), ["ready"]);
}

#[test]
fn piped_json_is_ascii_and_plain_text_is_utf8() {
    let desk = Desk::take();
    let output = desk.run(&["launch", "--json", "--", "é世🙂"]).stdout;
    assert!(output.is_ascii());
    let result: serde_json::Value = serde_json::from_slice(&output).unwrap();
    assert_eq!(result["errorMessage"], "There is no program \"é世🙂\".");
    assert!(String::from_utf8(desk.run(&["launch", "--", "é世🙂"]).stderr).unwrap().contains("é世🙂"));
}
