//! A secret reaches the application, and nothing that deskhand writes.

use std::os::unix::fs::PermissionsExt;

use super::*;

const SECRET: &str = "Zq\"8 ünlikely\\7731";

#[track_caller]
fn assert_kept(desktop: &Desktop, runs: &[Run]) {
    let files = files_under(&desktop.sandbox.state());
    let written = files.iter().filter(|path| path.is_file()).map(|path| fs::read(path).unwrap());
    let written = written.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let printed = runs.iter().map(|run| format!("{}{}", run.stdout, run.stderr));
    for text in written.chain(printed) {
        assert!(!text.contains("nlikely") && !text.contains("\\7731"), "{text}");
    }
}

#[test]
fn a_secret_is_masked_wherever_it_comes_back() {
    let desktop = Desktop::start();
    let app = pad(&desktop);
    let steps = json!([
        type_into("Edit#Name", "{{secret:TOKEN}}"),
        click("Button#Save"),
        {"action": "snapshot"},
        {"action": "sql", "text": "SELECT name, value FROM elements"},
        briefly(json!({"action": "assert_text", "selector": "Edit#Name", "contains": "not {{secret:TOKEN}}"})),
        briefly(click("Saved")),
    ]);
    let run = Run::of(command(&desktop, &with(on_pad(steps), "stopOnFailure", false)).env("TOKEN", SECRET))
        .exits(1);
    app.await_line(&format!("saved {SECRET}|||False"));
    assert_eq!(run.json()["steps"][4]["found"], deskhand_tree::Element::MASK);
    assert_kept(&desktop, &[run]);
}

#[test]
fn whatever_goes_into_a_password_field_is_a_secret() {
    let focus = json!({"action": "focus", "selector": "Edit#Password"});
    for entry in [
        json!([type_into("Edit#Password", SECRET)]),
        json!([{"action": "fill", "selector": "Edit#Password", "text": SECRET}]),
        json!([focus, {"action": "type", "text": SECRET}]),
    ] {
        let desktop = Desktop::start();
        let app = pad(&desktop);
        let look = [click("Button#Save"), json!({"action": "snapshot"})];
        let steps = [entry.as_array().unwrap(), &look[..]].concat();
        let run = Run::of(&mut command(&desktop, &on_pad(steps.into()))).exits(0);
        app.await_line(&format!("saved |{SECRET}||False"));
        assert!(run.stdout.contains("Saved"), "{run}");
        assert_kept(&desktop, &[run]);
    }
}

#[test]
fn verbs_keep_secrets_too_and_the_state_is_private() {
    let desktop = Desktop::start();
    let app = pad(&desktop);
    let verb = |words: &[&str]| {
        let mut command = desktop.deskhand(words);
        Run::of(command.args(["--json", "--pid", &app.id(), "--timeout", TIMEOUT]).env("TOKEN", SECRET))
            .exits(0)
    };
    let mut runs = vec![
        verb(&["fill", "Edit#Password", SECRET]),
        verb(&["snapshot", "--all"]),
        verb(&["text", "Edit#Password"]),
        verb(&["type", "{{secret:TOKEN}}", "--into", "Edit#Name"]),
    ];
    let piped = format!(
        "printf '{{{{secret:TOKEN}}}}' | \"$0\" type - --into Notes --pid {} --timeout {TIMEOUT}",
        app.pid
    );
    Run::of(desktop.command("sh").args(["-c", &piped, crate::harness::DESKHAND]).env("TOKEN", SECRET)).ok();
    run(&desktop, &on_pad(json!([{"action": "screenshot"}])), 0);
    runs.extend([verb(&["click", "Button#Save"]), verb(&["snapshot"]), verb(&["events"])]);
    app.await_line(&format!("saved {SECRET}|{SECRET}|{{{{secret:TOKEN}}}}|False"));
    desktop.ok(&["stop"]);
    assert_kept(&desktop, &runs);

    let state = desktop.sandbox.state();
    for file in files_under(&state) {
        for folder in file.ancestors().skip(1).take_while(|folder| folder.starts_with(&state)) {
            assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", folder.display());
        }
    }
}
