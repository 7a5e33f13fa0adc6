//! `deskhand stop` and the hotkey.

use deskhand_backend::Input;
use deskhand_backend::keys::parse_chords;
use deskhand_engine::Home;
use deskhand_engine::guard::kill_switch::{self, HotkeyStatus};

use super::*;
use crate::harness::{eventually, signal};

/// Starts a flow that only waits, with a home of its own, and returns once its first step is over.
fn begin_waiting(desktop: &Desktop, home: &str) -> Child {
    let steps = json!([{"action": "screenshot"}, {"action": "assert_window", "contains": "Never"}]);
    let child =
        Run::begin(command(desktop, &json!({"steps": steps})).env("DESKHAND_HOME", desktop.path(home)));
    eventually("the flow to start", || files_under(&desktop.path(home).join("reports")).pop());
    child
}

fn hotkey_of(desktop: &Desktop, owner: &Child) -> HotkeyStatus {
    let display = desktop.caller().variable("DISPLAY").unwrap();
    eventually("the hotkey", || HotkeyStatus::read(display).filter(|status| status.pid == owner.id()))
}

#[track_caller]
fn assert_aborted(flow: Child) {
    let report = report(Run::finish(flow), 3);
    assert_eq!([&report["result"], &report["errorType"]], ["aborted", "stopped"]);
}

#[test]
fn stop_ends_typing_and_holds_until_reset_while_reading_still_works() {
    let desktop = Desktop::start();
    let app = pad(&desktop);
    let typing = begin_typing(&desktop, &app);
    desktop.ok(&["stop"]);
    assert_aborted(typing);
    assert_no_key_is_down(&desktop);
    assert_audited(&desktop, "KillSwitch", "Activated");

    let sent = input_so_far(&desktop, &app);
    let save = on_pad(json!([click("Button#Save")]));
    assert_eq!(run(&desktop, &save, 3)["result"], "aborted");
    desktop.fails(&["click", "Button#Save", "--pid", &app.id()], "stopped");
    desktop.fails(&["click", "Button#Save", "--background", "--pid", &app.id()], "stopped");
    desktop.fails(&["launch", "--", "touch", "started"], "stopped");
    assert!(desktop.ok(&["snapshot", "--pid", &app.id(), "--timeout", TIMEOUT]).contains("Not saved"));
    assert_eq!((input_so_far(&desktop, &app), desktop.path("started").exists()), (sent, false));

    kill_switch::reset(&Home::of(desktop.caller())).unwrap();
    run(&desktop, &save, 0);
    app.await_line("clicked Save");
}

#[test]
fn the_hotkey_ends_typing() {
    let desktop = Desktop::start();
    let app = pad(&desktop);
    let typing = begin_typing(&desktop, &app);
    assert_eq!(hotkey_of(&desktop, &typing).chord.unwrap(), "Ctrl+Alt+Escape");
    desktop.tool("xdotool", &["key", "ctrl+alt+Escape"]);
    assert_aborted(typing);
    assert_no_key_is_down(&desktop);
    assert_audited(&desktop, "KillSwitch", "Ctrl+Alt+Escape");
}

#[test]
fn the_hotkey_passes_on_and_stops_every_home_on_its_display() {
    let desktop = Desktop::start();
    let first = begin_waiting(&desktop, "first");
    hotkey_of(&desktop, &first);
    let second = begin_waiting(&desktop, "second");
    signal(first.id(), "KILL");
    Run::finish(first);
    hotkey_of(&desktop, &second);

    let third = begin_waiting(&desktop, "third");
    desktop.tool("xdotool", &["key", "ctrl+alt+Escape"]);
    [second, third].into_iter().for_each(assert_aborted);
    kill_switch::check(&Home::at(desktop.path("first"))).unwrap();
}

#[test]
fn where_the_desktop_has_the_hotkey_another_serves_and_the_run_says_which() {
    let desktop = Desktop::start();
    let _taken =
        desktop.display.hotkey(&parse_chords("Ctrl+Alt+Escape").unwrap()[0], Box::new(drop)).unwrap();
    let flow = begin_waiting(&desktop, "home");
    let chord = hotkey_of(&desktop, &flow).chord.unwrap();
    desktop.tool("xdotool", &["key", &chord]);
    let run = Run::finish(flow).exits(3);
    assert!(chord != "Ctrl+Alt+Escape" && run.stderr.contains(&format!("kill switch is {chord}")), "{run}");
}
