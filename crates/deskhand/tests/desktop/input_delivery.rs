//! Input arrives in its order or is an error, and a deskhand that is killed or suspended leaves the desktop usable.

use std::process::Child;

use deskhand_backend::{Button, Input};
use deskhand_base::Point;
use serde_json::json;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{ConnectionExt as _, KeyButMask};
use x11rb::wrapper::ConnectionExt as _;

use crate::harness::{App, Desktop, Run, TIMEOUT, eventually, signal};

const RUSSIAN: &str =
    "Съешь же ещё этих мягких французских булок, да выпей чаю. Широкая электрификация южных губерний";
const GREEK: &str = "Ξεσκεπάζω την ψυχοφθόρα βδελυγμία";
const KOREAN: &str = "다람쥐 헌 쳇바퀴에 타고파";

fn chinese(count: usize) -> String {
    ('一'..).take(count).collect()
}

fn ledger(desktop: &Desktop) -> App {
    let app = desktop.fixture("ledger.py", &["Ledger"]);
    ok(desktop, &["wait", "Button#Post"]);
    app
}

#[track_caller]
fn ok(desktop: &Desktop, args: &[&str]) {
    desktop.ok(&[&["--app", "ledger", "--timeout", TIMEOUT], args].concat());
}

fn keymap(desktop: &Desktop) -> String {
    desktop.tool("sh", &["-c", "xkbcomp $DISPLAY - | sed -n '/^xkb_symbols/,/^};/p'"])
}

fn is_button_down(desktop: &Desktop) -> bool {
    let client = desktop.x_client();
    let pointer = client.query_pointer(client.setup().roots[0].root).unwrap().reply().unwrap();
    pointer.mask.contains(KeyButMask::BUTTON1)
}

fn state_of(pid: u32) -> char {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    stat.rsplit_once(") ").unwrap().1.chars().next().unwrap()
}

fn window_manager(desktop: &Desktop) -> u32 {
    let is_it = |pid: &u32| std::fs::read_to_string(format!("/proc/{pid}/comm")).unwrap() == "openbox\n";
    desktop.private.service_pids().into_iter().find(is_it).unwrap()
}

/// Returns once keys are arriving.
fn begin_typing(desktop: &Desktop, app: &App, args: &[&str]) -> Child {
    use std::os::unix::process::CommandExt;
    let before = app.log().len();
    // The kernel drops SIGTSTP for a process group that no shell could resume.
    let child = Run::begin(desktop.deskhand(args).args(["--timeout", TIMEOUT]).process_group(0));
    app.await_log("keys", |log| log.len() > before + 2);
    child
}

#[test]
fn a_click_after_any_script_has_arrived_when_it_returns_and_the_map_changes_seldom() {
    let desktop = Desktop::start();
    let app = ledger(&desktop);
    ok(&desktop, &["fill", "Edit#Memo", "a"]);
    let before = keymap(&desktop);
    for (text, most_changes) in
        [(RUSSIAN, 2), (GREEK, 2), (KOREAN, 2), (&chinese(200), 2), (&chinese(600), 4)]
    {
        let witness = desktop.x_client();
        ok(&desktop, &["fill", "Edit#Memo", text]);
        ok(&desktop, &["click", "Button#Post"]);
        assert_eq!(app.log().last().unwrap(), &format!("posted {text}"));
        witness.sync().unwrap();
        let events = std::iter::from_fn(|| witness.poll_for_event().unwrap());
        let changes = events.filter(|event| matches!(event, Event::MappingNotify(_))).count();
        assert!((2..=most_changes).contains(&changes), "{changes} changes for {text}");
    }
    assert_eq!(keymap(&desktop), before);
}

#[test]
fn a_key_that_qt_offers_to_a_slow_registry_is_handled_when_the_command_returns() {
    let desktop = Desktop::start();
    let app = desktop.fixture("typed_text_qt.py", &[]);
    let run = |args: &[&str]| desktop.ok(&[args, &["--pid", &app.id(), "--timeout", TIMEOUT]].concat());
    run(&["wait", "Window#*"]);
    run(&["type", "a"]);
    let owner = r#"address=$(dbus-send --print-reply=literal --dest=org.a11y.Bus /org/a11y/bus org.a11y.Bus.GetAddress)
        dbus-send --bus=$(echo $address) --print-reply=literal --dest=org.freedesktop.DBus / \
            org.freedesktop.DBus.GetConnectionUnixProcessID string:org.a11y.atspi.Registry"#;
    let registry = desktop.tool("sh", &["-c", owner]).split_whitespace().last().unwrap().parse().unwrap();
    signal(registry, "STOP");
    run(&["press", "Enter"]);
    let log = app.log();
    signal(registry, "CONT");
    assert_eq!(log, ["a"]);
}

#[test]
fn no_click_is_sent_to_a_stalled_window_manager_and_one_that_it_holds_is_an_error() {
    let desktop = Desktop::start();
    let app = ledger(&desktop);
    signal(window_manager(&desktop), "STOP");
    desktop.fails(&["click", "Button#Post", "--app", "ledger", "--timeout", "0"], "input_unavailable");
    let held = desktop.display.click(
        Point::new(app.window.client.x + 20, app.window.client.y + 40),
        Button::Left,
        1,
    );
    assert!(held.unwrap_err().message.contains("has not passed it on"));
    signal(window_manager(&desktop), "CONT");
    ok(&desktop, &["click", "Button#Post"]);
    assert_eq!(app.log(), ["clicked Post", "posted "]);
}

#[test]
fn a_program_that_answers_no_pings_must_read_its_keys() {
    let desktop = Desktop::start();
    let deaf = desktop.fixture("no_pings.py", &["deaf"]);
    desktop.fails(&["press", "a", "--pid", &deaf.id(), "--timeout", "0"], "app_unresponsive");
    let restless = desktop.fixture("no_pings.py", &[]);
    desktop.ok(&["press", "a", "--pid", &restless.id(), "--timeout", TIMEOUT]);
}

#[test]
fn the_next_deskhand_gives_back_the_key_codes_of_a_killed_one() {
    let desktop = Desktop::start();
    let app = ledger(&desktop);
    ok(&desktop, &["fill", "Edit#Memo", "a"]);
    let before = keymap(&desktop);
    for _ in 0..2 {
        let daemon = desktop.json(&["daemon", "status"])["daemon"]["pid"].as_u64().unwrap() as u32;
        let typing = begin_typing(
            &desktop,
            &app,
            &["type", &chinese(5_000), "--into", "Edit#Memo", "--app", "ledger"],
        );
        signal(daemon, "KILL");
        Run::finish(typing).exits(4);
        assert_ne!(keymap(&desktop), before);
        desktop.ok(&["windows"]);
        assert_eq!(keymap(&desktop), before);
    }
    ok(&desktop, &["fill", "Edit#Memo", "é"]);
    ok(&desktop, &["click", "Button#Post"]);
    assert_eq!(app.log().last().unwrap(), "posted é");
}

#[test]
fn the_next_action_releases_a_button_that_was_left_down_where_it_was_pressed() {
    let desktop = Desktop::start();
    let app = ledger(&desktop);
    ok(&desktop, &["hover", "Text#Pad"]);
    // Another connection stands for the process that was killed half way through a drag.
    let killed = deskhand_linux::Display::open(desktop.caller()).unwrap();
    killed.press_button(Button::Left).unwrap();
    killed.move_pointer(app.window.client.center()).unwrap();
    drop(killed);
    app.await_line("pad down");
    assert!(is_button_down(&desktop));
    ok(&desktop, &["click", "Button#Post"]);
    assert_eq!(app.log(), ["pad down", "pad up", "clicked Post", "posted "]);
    assert!(!is_button_down(&desktop));
}

#[test]
fn ctrl_z_while_typing_leaves_the_display_running() {
    let desktop = Desktop::start();
    let app = ledger(&desktop);
    let steps = json!([{"action": "type", "selector": "Edit#Memo", "text": "a".repeat(500_000)}]);
    desktop
        .sandbox
        .write("flow.json", json!({"targetApp": "ledger", "timeoutSeconds": 0, "steps": steps}).to_string());
    let typing = begin_typing(&desktop, &app, &["run", "flow.json"]);
    for _ in 0..40 {
        signal(typing.id(), "TSTP");
        eventually("deskhand to be suspended", || (state_of(typing.id()) == 'T').then_some(()));
        desktop.display.pointer().expect("the server answers");
        let before = app.log().len();
        signal(typing.id(), "CONT");
        app.await_log("more keys", |log| log.len() > before);
    }
    signal(typing.id(), "TERM");
    Run::finish(typing).exits(143);
}
