use std::fs;

use crate::harness::{Sandbox, TIMEOUT, eventually, is_running};

#[test]
fn a_named_desktop_lasts_across_commands_until_it_is_stopped() {
    let sandbox = Sandbox::new();
    let started = sandbox
        .run(&["desktop", "start", "work", "--screen", "1024x700", "--idle", "120", "--json"])
        .exits(0);
    assert_eq!(started.json()["desktop"]["width"], 1024);
    sandbox.run(&["desktop", "start", "work"]).exits(2);
    sandbox.run(&["desktop", "start", "../work"]).exits(2);
    assert!(sandbox.run(&["windows", "--desktop", "play"]).exits(4).stderr.contains("These run: work"));
    let on = |args: &[&str]| {
        sandbox.run(&[&["--desktop", "work", "--json", "--timeout", TIMEOUT], args].concat()).exits(0).json()
    };
    let note = sandbox.write("note.txt", "");
    let editor = on(&["launch", "--", "mousepad", "note.txt"])["window"]["pid"].as_u64().unwrap() as u32;
    on(&["type", "Hello", "--app", "mousepad"]);
    on(&["press", "Ctrl+S", "--app", "mousepad"]);
    eventually("the saved file", || (fs::read_to_string(&note).ok()? == "Hello").then_some(()));
    assert!(
        sandbox.run(&["desktop", "--desktop", "work", "--", "xwininfo", "-root"]).ok().contains("1024x700")
    );
    assert!(sandbox.run(&["desktop", "list"]).ok().starts_with("work 1024x700"));

    sandbox.run(&["desktop", "stop", "work"]).ok();
    assert!(!is_running(editor));
    sandbox.run(&["desktop", "stop", "work"]).exits(4);
}

#[test]
fn a_forgotten_desktop_ends_by_itself() {
    let sandbox = Sandbox::new();
    let started = sandbox.run(&["desktop", "start", "brief", "--idle", "2", "--json"]).exits(0).json();
    let keeper = started["desktop"]["pid"].as_u64().unwrap() as u32;
    eventually("its end", || (!is_running(keeper)).then_some(()));
    assert_eq!(sandbox.run(&["desktop", "list"]).ok().trim(), "No desktop is running.");
}
