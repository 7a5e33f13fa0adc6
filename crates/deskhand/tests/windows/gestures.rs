//! Points, modifier keys, `arrange`, selected text and the clipboard.

use std::fs;

use serde_json::json;

use crate::harness::*;

#[test]
fn a_window_is_arranged_and_takes_points_and_modifier_keys() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    let on = |status, args: &[&str]| desk.json(status, &[args, &["--pid", &window.pid]].concat());
    let mut wanted = on(0, &["activate"])["window"]["bounds"].take();
    (wanted["x"], wanted["y"]) = (json!(40), json!(50));
    assert_eq!(on(0, &["arrange", "--minimize"])["window"]["minimized"], true);
    let bounds = format!("40,50,{},{}", wanted["width"], wanted["height"]);
    let placed = on(0, &["arrange", "--bounds", &bounds])["window"].take();
    assert_eq!(placed["bounds"], wanted);
    assert_eq!(on(1, &["arrange", "--left"])["errorType"], "pattern_not_supported");
    let [x, y] = ["x", "y"].map(|key| placed["client"][key].as_i64().unwrap() + 3);
    on(2, &["click", "point:5,5"]);
    on(0, &["click", &format!("point:{x},{y}"), "--right"]);
    on(0, &["click", "Button#Press", "--at", "10%,50%", "--with", "Ctrl+Shift"]);
    on(0, &["scroll", "up", "Button#Press", "--amount", "1", "--with", "Ctrl"]);
    on(0, &["press", "F5", "--hold", "50"]);
    window.await_line("key 0x74");
    let lines = window.lines();
    let sent: Vec<_> =
        lines.iter().filter(|line| line.starts_with("click") || line.starts_with("wheel")).collect();
    assert_eq!(sent, ["click right at 3,3", "click ctrl+shift+left Press", "wheel ctrl+vertical 120"]);
}

/// Wine has no control patterns, so the verbs that need one must refuse, and send nothing.
#[test]
fn a_selection_and_a_named_action_work_or_are_refused() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    let words = |args: &[&'static str]| [args, &["--json", "--pid", &window.pid]].concat();
    desk.ok(&["fill", "Edit#Name:", "one two", "--pid", &window.pid]);
    assert_eq!(desk.ok(&["text", "Edit#Name:", "--lines", "1", "--pid", &window.pid])["text"], "one two");
    let before = window.lines();
    // The window's fields have no text pattern on any Windows.
    let refused = desk.run(&words(&["select-text", "Edit#Name:", "two"]));
    assert!(String::from_utf8_lossy(&refused.stdout).contains("pattern_not_supported"), "{refused:?}");
    let invoked = desk.run(&words(&["invoke", "Button#Press", "invoke"]));
    if invoked.status.success() {
        window.await_line("pressed 1");
    } else {
        assert!(String::from_utf8_lossy(&invoked.stdout).contains("pattern_not_supported"), "{invoked:?}");
        assert_eq!(window.lines(), before);
    }
}

#[test]
fn each_kind_of_content_outlasts_the_daemon() {
    let desk = Desk::take();
    let set = |args: &[&str]| {
        desk.ok(&[&["clipboard", "--set"], args].concat());
        desk.ok(&["daemon", "stop"]);
    };
    set(&["<b>Grüße</b> 🙂", "--html"]);
    assert_eq!(desk.ok(&["clipboard", "--html"])["text"], "<b>Grüße</b> 🙂");
    assert_eq!(desk.ok(&["clipboard"])["text"], "Grüße 🙂");
    desk.ok(&["screenshot", "-o", "screen.png"]);
    set(&["screen.png", "--files"]);
    assert_eq!(desk.ok(&["clipboard", "--files"])["files"], json!([desk.path("screen.png")]));
    set(&["--image", "screen.png"]);
    desk.ok(&["clipboard", "--image", "again.png"]);
    assert!(fs::read(desk.path("again.png")).unwrap() == fs::read(desk.path("screen.png")).unwrap());

    let mut secret = desk.deskhand(&["clipboard", "--set", "{{secret:PIN}}"]);
    assert!(secret.env("PIN", "correct horse").output().unwrap().status.success());
    assert_eq!(desk.json(3, &["clipboard"])["errorType"], "not_allowed");
    set(&["plain"]);
}

#[test]
fn notepad_takes_a_paste_and_the_clipboard_is_put_back() {
    let desk = Desk::take();
    let file = desk.path("note.txt");
    fs::write(&file, "").unwrap();
    let pid = desk.ok(&["launch", "--", "notepad", "note.txt"])["window"]["pid"].to_string();
    let on = |args: &[&str]| desk.ok(&[args, &["--pid", &pid]].concat());
    desk.ok(&["clipboard", "--set", "mine"]);
    assert_eq!(on(&["arrange", "--maximize"])["window"]["maximized"], true);
    assert_eq!(on(&["arrange", "--right"])["effect"], "confirmed");
    on(&["paste", "one\ntwo "]);
    on(&["press", "Ctrl+V, Ctrl+S"]);
    eventually("the saved file", || {
        fs::read_to_string(&file).ok().filter(|text| text.ends_with("one\r\ntwo mine"))
    });
    on(&["press", "Ctrl+A, Ctrl+C"]);
    assert_eq!(
        desk.ok(&["clipboard"])["text"].as_str().unwrap().lines().collect::<Vec<_>>(),
        ["one", "two mine"]
    );
    on(&["close"]);
}
