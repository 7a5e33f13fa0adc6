//! A secret that one deskhand process has typed, as the others see it.

use std::os::unix::fs::MetadataExt;

use super::*;
use crate::harness::{Run, eventually, is_running, signal};

fn flow(desktop: &Desktop, app: &App, steps: Value) -> Run {
    desktop.sandbox.write("flow.json", json!({"stopOnFailure": false, "steps": steps}).to_string());
    let mut command =
        desktop.deskhand(&["run", "flow.json", "--json", "--pid", &app.id(), "--timeout", TIMEOUT]);
    Run::of(command.env("TOKEN", TOKEN).env("PIN", "731"))
}

fn changes(desktop: &Desktop) -> Vec<Value> {
    desktop.json(&["timeline", "--kind", "change", "--limit", "1000"])["events"].as_array().unwrap().clone()
}

#[test]
fn watch_and_attach_store_none_of_it_while_it_is_typed_or_afterwards() {
    let desktop = Desktop::start();
    let app = form(&desktop);
    let start =
        |words: &[&str]| Run::begin(desktop.deskhand(words).args(["--pid", &app.id(), "--timeout", TIMEOUT]));
    let followers = [start(&["watch", "--changes"]), start(&["attach", "--no-frame"])];
    let read = |name: &str| fs::read_to_string(desktop.path("ds_profiles").join(name)).unwrap_or_default();
    eventually("both to start", || {
        (changes(&desktop).len() == 1 && read("is_active").contains(".snap")).then_some(())
    });

    // Keys go in batches of 16, so the field holds the secret's first six characters for a while.
    let user = fill("User", "for user: {{secret:TOKEN}}");
    flow(&desktop, &app, json!([user, fill("Code", "{{secret:PIN}}")])).exits(0);
    for words in [&["fill", "Edit#Password", PASSWORD][..], &["click", "Button#Sign in"]] {
        desktop.ok(&[words, &["--pid", &app.id(), "--timeout", TIMEOUT]].concat());
    }
    app.await_line(&format!("signed in for user: {TOKEN}|{PASSWORD}|731"));
    let welcome = format!("Welcome for user: {MASK} {MASK}");
    let is_welcome = |event: &Value| event["detail"]["changes"].to_string().contains(&welcome);
    let event = eventually("the change", || changes(&desktop).into_iter().find(is_welcome));
    assert_eq!(event["hasPicture"], false);
    eventually("the files", || {
        (read("sign_in.a11y").contains(&welcome) && read("windows.json").contains(&welcome)).then_some(())
    });
    assert!(read("sign_in.snap").contains("\"Add entry\""), "{}", read("sign_in.snap"));
    let recorded = json!(changes(&desktop)).to_string();
    assert!(!recorded.contains(r#"value=\"731"#) && !read("sign_in.a11y").contains("\"731\""), "{recorded}");
    for follower in followers {
        assert_kept_under(desktop.sandbox.root().join("work/ds_profiles").as_path());
        signal(follower.id(), "TERM");
        assert!(!Run::finish(follower).to_string().contains("tok-"));
    }
    assert_kept_under(&desktop.sandbox.state());
}

#[test]
fn a_later_process_of_any_home_masks_it_until_the_application_ends() {
    let desktop = Desktop::start();
    let app = form(&desktop);
    flow(&desktop, &app, json!([fill("User", "{{secret:TOKEN}}"), fill("Password", PASSWORD), sign_in()]))
        .exits(0);
    app.await_line(&format!("signed in {TOKEN}|{PASSWORD}|"));
    let verb = |words: &[&str], timeout: &str| {
        let mut command = desktop.deskhand(words);
        Run::of(
            command
                .args(["--pid", &app.id(), "--timeout", timeout])
                .env("DESKHAND_HOME", desktop.path("other")),
        )
    };
    verb(&["wait", &format!("Text#Welcome {MASK} {MASK}")], TIMEOUT).ok();
    let snapshot = verb(&["snapshot"], TIMEOUT).ok();
    assert!(snapshot.contains("Button \"Add entry\""), "{snapshot}");
    let sql = format!("SELECT replace(value, '-', '_'), value = '{TOKEN}' FROM elements WHERE name = 'User'");
    assert_eq!(verb(&["sql", &sql, "--json"], TIMEOUT).json()["rows"], json!([[MASK, 0]]));
    let guesses: [&[&str]; 4] = [
        &["find", "Edit#*[value~=\"^to\"]"],
        &["wait", "Edit#User", "--text", "tok"],
        &["assert", "Text#*[name~=\"entry1\"]"],
        &["wait", "--title", "Welcome t"],
    ];
    let failures: String = guesses.iter().map(|guess| verb(guess, BRIEFLY).exits(1).stderr).collect();
    assert!(!failures.contains("unlikely") && !failures.contains("try123"), "{failures}");
    for (name, words) in [("window.png", &["--pid", &app.id()][..]), ("desktop.png", &[])] {
        desktop.ok(&[&["screenshot", "-o", name], words].concat());
        assert!(!shows_status(&fs::read(desktop.path(name)).unwrap()), "{name}");
    }

    let other = desktop.fixture("typing_pad.py", &[&format!("Log of {TOKEN}"), "800"]);
    let passed_on = desktop.ok(&["snapshot", "--pid", &other.id(), "--timeout", TIMEOUT]);
    assert!(passed_on.contains(&format!("Log of {MASK}")), "{passed_on}");
    signal(other.pid, "TERM");

    // Whoever spells it out can check for it, and gets a true answer.
    let shows = |text: &str| json!({"action": "assert_text", "selector": "Edit#User", "contains": text, "exact": true});
    let absent = json!({"action": "assert_not_exists", "selector": format!("Text#*[name~=\"{PASSWORD}\"]"), "timeoutMs": BRIEFLY});
    let mut wrong = shows(PASSWORD);
    wrong["timeoutMs"] = json!(BRIEFLY);
    let add = json!({"action": "type", "selector": "Edit#User", "text": "!"});
    let report = flow(&desktop, &app, json!([shows("{{secret:TOKEN}}"), wrong, absent, add, sign_in()]))
        .exits(1)
        .json();
    let statuses = [0, 1, 2, 3].map(|step| report["steps"][step]["status"].clone());
    assert_eq!(statuses, ["passed", "failed", "failed", "passed"], "{report:#}");
    assert_eq!(report["steps"][3]["effect"], "confirmed");
    app.await_line(&format!("signed in {TOKEN}!|{PASSWORD}|"));
    assert!(!snapshot.contains("unlikely") && !snapshot.contains("try123"), "{snapshot}");
    assert_kept_under(&desktop.sandbox.state());
    assert_kept_under(&desktop.path("other"));

    let shared = format!("/dev/shm/deskhand-{}", rustix::process::geteuid().as_raw());
    let records = || {
        let names =
            fs::read_dir(&shared).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name.starts_with(&format!("{}-", app.pid))).count()
    };
    assert_eq!((records(), fs::metadata(&shared).unwrap().mode() & 0o077), (2, 0));
    assert_kept_under(shared.as_ref());
    signal(app.pid, "TERM");
    eventually("its end", || (!is_running(app.pid)).then_some(()));
    desktop.sandbox.write("look.json", json!({"steps": [{"action": "windows"}]}).to_string());
    desktop.ok(&["run", "look.json"]);
    assert_eq!(records(), 0);
}

#[test]
fn what_a_field_keeps_of_it_is_masked_too() {
    let desktop = Desktop::start();
    let app = form(&desktop);
    let mut step = fill("Code", "{{secret:TOKEN}}");
    step["timeoutMs"] = json!(10_000);
    let run = flow(&desktop, &app, json!([step, sign_in()])).exits(1);
    app.await_line("signed in ||tok-2024");
    assert_eq!(
        [&run.json()["steps"][0]["errorType"], &run.json()["steps"][0]["found"]],
        ["not_applied", MASK]
    );
    assert_eq!(desktop.ok(&["text", "Edit#Code", "--pid", &app.id(), "--timeout", TIMEOUT]).trim(), MASK);
    assert_kept_under(&desktop.sandbox.state());
}

#[test]
fn a_long_value_that_is_cut_inside_it_keeps_none_of_it() {
    let desktop = Desktop::start();
    let app = form(&desktop);
    let padding = "x".repeat(deskhand_base::limits::VALUE_CHARS - 5);
    let text = json!({"action": "text", "selector": "Edit#User"});
    let report =
        flow(&desktop, &app, json!([fill("User", &format!("{padding}{{{{secret:TOKEN}}}} end")), text]));
    assert_eq!(report.exits(0).json()["steps"][1]["output"]["text"], format!("{padding}{MASK} end"));
    let find = |pattern: &str, timeout: &str| {
        let selector = format!("Edit#User[value~=\"{pattern}\"]");
        desktop.run(&["find", &selector, "--pid", &app.id(), "--timeout", timeout])
    };
    find("x•", TIMEOUT).ok();
    find("xt", BRIEFLY).exits(1);
    assert_kept_under(&desktop.sandbox.state());
}

#[test]
fn a_check_that_it_is_not_shown_fails_while_it_is_whatever_its_punctuation() {
    let desktop = Desktop::start();
    let app = form(&desktop);
    let shown = r#"Text#*[name~="{{secret:KEY}}"]"#;
    let absent = json!({"action": "assert_not_exists", "selector": shown, "timeoutMs": BRIEFLY});
    let steps =
        json!([fill("User", "{{secret:KEY}}"), sign_in(), {"action": "wait", "selector": shown}, absent]);
    desktop.sandbox.write("flow.json", json!({"steps": steps}).to_string());
    let mut command =
        desktop.deskhand(&["run", "flow.json", "--json", "--pid", &app.id(), "--timeout", TIMEOUT]);
    let report = Run::of(command.env("KEY", r#"Mk4.w+9"T\z7"#)).exits(1).json();
    assert_eq!(
        [2, 3].map(|step| report["steps"][step]["status"].clone()),
        ["passed", "failed"],
        "{report:#}"
    );
    assert!(!report.to_string().contains("Mk4"), "{report:#}");
}
