//! What `deskhand init` writes runs as it is, and a second `init` loses nothing.

use std::fs;

use crate::harness::{DESKHAND, Run, Sandbox, TIMEOUT};

#[test]
fn the_first_flow_saves_a_file_and_is_never_overwritten() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.run(&["init", "my flows", "--json"]).exits(0).json()["written"].as_array().unwrap().len(),
        3
    );
    let run = sandbox.run(&["run", "--headless", "--timeout", TIMEOUT, "my flows/first-flow.json"]);
    assert!(!run.stderr.contains("warning"), "{run}");
    run.exits(0);
    let saved = || fs::read_to_string(sandbox.path("my flows/first-flow.txt")).unwrap();
    assert_eq!(saved(), "Hello from deskhand.");

    assert_eq!(
        sandbox.run(&["init", "my flows", "--json"]).exits(0).json()["kept"].as_array().unwrap().len(),
        3
    );
    assert_eq!(saved(), "Hello from deskhand.");
    let refusal = sandbox.run(&["init", "my flows/first-flow.txt/inside"]).exits(2);
    assert!(refusal.stderr.contains("Cannot write"), "{refusal}");
}

#[test]
fn without_mousepad_it_uses_the_next_editor() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink("/usr/bin/featherpad", sandbox.path("bin/featherpad")).unwrap();
    Run::of(sandbox.command(DESKHAND).arg("init").env("PATH", sandbox.path("bin"))).ok();
    let run = sandbox.run(&["run", "--headless", "--timeout", TIMEOUT, "first-flow.json"]);
    assert!(run.ok().contains("launch featherpad"));
    assert_eq!(
        fs::read_to_string(sandbox.path("first-flow.txt")).unwrap().trim_end(),
        "Hello from deskhand."
    );
}
