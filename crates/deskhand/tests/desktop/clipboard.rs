//! The clipboard, with xclip as the other program.

use std::fs;
use std::process::{Child, Stdio};

use serde_json::json;

use crate::harness::{Desktop, Run, TIMEOUT, eventually};

fn held(desktop: &Desktop, target: &str) -> Vec<u8> {
    desktop.command("xclip").args(["-o", "-selection", "clipboard", "-t", target]).output().unwrap().stdout
}

/// Returns once xclip offers the content. It goes on doing so until something else is copied.
fn copy(desktop: &Desktop, target: &str, content: &[u8]) -> Child {
    desktop.sandbox.write("copied", content);
    let mut xclip = desktop.command("xclip");
    xclip.args(["-quiet", "-selection", "clipboard", "-t", target, "copied"]).stderr(Stdio::null());
    let child = xclip.spawn().unwrap();
    eventually("xclip's content", || (held(desktop, target) == content).then_some(()));
    child
}

#[test]
fn each_kind_of_content_goes_both_ways_and_outlasts_deskhand() {
    let desktop = Desktop::start();
    assert_eq!(desktop.json(&["clipboard"])["text"], "");
    let large = "Grüße 🙂\n".repeat(400_000);
    let mut xclip = copy(&desktop, "UTF8_STRING", large.as_bytes());
    assert!(desktop.json(&["clipboard"])["text"] == large);
    desktop.fails(&["clipboard", "--files", "--timeout", "0"], "element_not_found");

    let input = fs::File::open(desktop.sandbox.write("input", large.replace('ü', "ö"))).unwrap();
    Run::of(desktop.deskhand(&["clipboard", "--set", "-"]).stdin(input)).ok();
    xclip.wait().unwrap();
    desktop.ok(&["daemon", "stop"]);
    assert!(held(&desktop, "UTF8_STRING") == large.replace('ü', "ö").as_bytes());

    desktop.ok(&["clipboard", "--set", "<b>a &amp; b</b>", "--html"]);
    assert_eq!(
        [held(&desktop, "text/html"), held(&desktop, "UTF8_STRING")],
        [&b"<b>a &amp; b</b>"[..], b"a & b"]
    );

    let file = desktop.sandbox.write("two wörds.txt", "");
    desktop.ok(&["clipboard", "--set", "two wörds.txt", "--files"]);
    assert!(held(&desktop, "text/uri-list").ends_with(b"/two%20w%C3%B6rds.txt\r\n"));
    assert_eq!(desktop.json(&["clipboard", "--files"])["files"], json!([file]));

    desktop.ok(&["screenshot", "-o", "screen.png"]);
    desktop.fails(&["clipboard", "--image", "screen.png"], "invalid_parameter");
    desktop.ok(&["clipboard", "--set", "--image", "screen.png"]);
    desktop.ok(&["clipboard", "--image", "again.png"]);
    let [picture, again] = ["screen.png", "again.png"].map(|name| fs::read(desktop.path(name)).unwrap());
    assert!(held(&desktop, "image/png") == picture && again == picture);
}

#[test]
fn keys_for_a_field_that_lacks_the_focus_do_not_replace_its_text() {
    let desktop = Desktop::start();
    let app = desktop.fixture("controls_gtk.py", &[]);
    let on = |args: &[&str]| desktop.ok(&[args, &["--pid", &app.id(), "--timeout", TIMEOUT]].concat());
    on(&["fill", "Edit#Name", "Ada"]);
    on(&["focus", "Agree"]);
    desktop.ok(&["clipboard", "--set", " King"]);
    on(&["press", "Ctrl+V", "--into", "Edit#Name"]);
    app.await_line("name Ada King");
}

#[test]
fn paste_puts_back_what_it_found_and_nothing_guarded_is_read() {
    let desktop = Desktop::start();
    let app = desktop.fixture("input_log.py", &["Pad"]);
    let mut xclip = copy(&desktop, "application/x-own", b"\0\x01mine");
    assert_eq!(desktop.json(&["paste", "Grüße 🙂", "--app", "Pad"])["effect"], "confirmed");
    desktop.ok(&["press", "Enter", "--app", "Pad"]);
    app.await_line("text Grüße 🙂");
    assert_eq!(held(&desktop, "application/x-own"), b"\0\x01mine");
    xclip.wait().unwrap();

    let mut xclip = copy(&desktop, "x-kde-passwordManagerHint", b"secret");
    desktop.fails(&["clipboard"], "not_allowed");
    desktop.fails(&["paste", "more", "--app", "Pad", "--timeout", "0"], "input_unavailable");

    let mut other = copy(&desktop, "UTF8_STRING", b"private");
    xclip.wait().unwrap();
    let config = json!({"settings": {"allowedProcesses": ["input_log.py"]}});
    fs::write(desktop.sandbox.state().join("config.json"), config.to_string()).unwrap();
    desktop.fails(&["clipboard"], "not_allowed");
    // Putting it back does not make it deskhand's.
    desktop.ok(&["paste", "allowed", "--app", "Pad"]);
    desktop.fails(&["clipboard"], "not_allowed");
    other.wait().unwrap();
    desktop.ok(&["press", "Ctrl+A, Ctrl+C", "--app", "Pad"]);
    assert_eq!(desktop.json(&["clipboard"])["text"], "allowed");
}
