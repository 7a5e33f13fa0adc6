//! Each guard refuses: status 3, nothing in the fixture's log, and a line in the audit log.

use super::*;

fn allow_only(desktop: &Desktop, patterns: &[&str]) {
    fs::create_dir_all(desktop.sandbox.state()).unwrap();
    let config = json!({"settings": {"allowedProcesses": patterns}});
    fs::write(desktop.sandbox.state().join("config.json"), config.to_string()).unwrap();
}

fn pictures(desktop: &Desktop) -> usize {
    let files = files_under(desktop.sandbox.root());
    files.iter().filter(|path| path.extension().is_some_and(|extension| extension == "png")).count()
}

#[test]
fn the_allowlist_covers_acting_reading_and_screenshots_in_flows() {
    let desktop = Desktop::start();
    let (app, allowed) = (pad(&desktop), desktop.fixture("troubled_button.py", &["late"]));
    allow_only(&desktop, &["TROUBLED_*"]);
    let text = json!({"action": "assert_text", "selector": "Not saved", "contains": "saved"});
    let keys = json!({"action": "send_keys", "keys": "a"});
    for step in
        [click("Button#Save"), keys, text, json!({"action": "screenshot"}), json!({"action": "close"})]
    {
        let steps = json!([with(step, "app", "Left pad"), click("Release")]);
        let report =
            run(&desktop, &json!({"targetApp": "Troubled", "stopOnFailure": false, "steps": steps}), 3);
        assert_eq!((&report["result"], endings(&report)), (&json!("error"), vec!["not_allowed", "skipped"]));
    }
    assert_untouched(&desktop, &app);
    assert_eq!((pictures(&desktop), audit_log(&desktop).matches("] AUDIT [").count()), (0, 5));
    assert_audited(&desktop, "ProcessAllowlist", PAD);

    run(&desktop, &json!({"targetApp": "Troubled", "steps": [click("Release")]}), 0);
    allowed.await_line("clicked Release");
}

#[test]
fn the_allowlist_covers_verbs_as_soon_as_it_is_written() {
    let desktop = Desktop::start();
    let app = pad(&desktop);
    let found = desktop.json(&["find", "Button#Save", "--pid", &app.id(), "--timeout", TIMEOUT]);
    allow_only(&desktop, &["mousepad"]);
    desktop.fails(&["click", found["elements"][0]["ref"].as_str().unwrap()], "not_allowed");
    for verb in [&["click", "Save"][..], &["snapshot"], &["sql", "SELECT 1"], &["screenshot", "-o", "a.png"]]
    {
        desktop.run(&[verb, &["--pid", &app.id()]].concat()).exits(3);
    }
    assert_eq!(pictures(&desktop), 0);
    assert_untouched(&desktop, &app);
}

#[test]
fn the_allowlist_covers_launch_and_the_process_that_ends_up_with_the_window() {
    let desktop = Desktop::start();
    allow_only(&desktop, &["env"]);
    let launch = |program: &str| json!({"steps": [{"action": "launch", "processPath": program}]});
    assert_eq!(endings(&run(&desktop, &launch("touch started"), 3)), ["not_allowed"]);
    assert!(!desktop.path("started").exists());
    assert_audited(&desktop, "ProcessAllowlist", "touch");

    assert_eq!(endings(&run(&desktop, &launch("env galculator"), 3)), ["not_allowed"]);
    assert_audited(&desktop, "ProcessAllowlist", "galculator");
}

#[test]
fn the_target_lock_refuses_another_process_and_admits_its_own_dialogs() {
    let desktop = Desktop::start();
    let (app, other) = (pad(&desktop), other_pad(&desktop));
    let steps =
        json!([click("Ask"), click("Yes"), with(click("Button#Save"), "app", "Right pad"), click("Save")]);
    let flow = with(with(on_pad(steps), "targetLock", true), "stopOnFailure", false);
    assert_eq!(endings(&run(&desktop, &flow, 3)), ["passed", "passed", "target_lock_violation", "skipped"]);
    app.await_line("answered");
    assert_untouched(&desktop, &other);
    assert_audited(&desktop, "TargetLock", &other.id());
}

#[test]
fn the_target_lock_does_not_pass_to_a_twin_when_its_process_ends() {
    let desktop = Desktop::start();
    let (twin, _app) = (other_pad(&desktop), pad(&desktop));
    let steps = [with(click("Crash"), "windowTitle", "Left pad"), click("Button#Save")];
    let flow = json!({"targetApp": PAD, "targetLock": true, "stopOnFailure": false, "steps": steps});
    assert_eq!(endings(&run(&desktop, &flow, 3)), ["app_crashed", "target_lock_violation"]);
    assert_untouched(&desktop, &twin);
}

#[test]
fn focus_window_moves_the_target_lock_and_the_log_says_so() {
    let desktop = Desktop::start();
    let (app, other) = (pad(&desktop), other_pad(&desktop));
    let flow = json!({"targetLock": true, "steps": [
        with(wait("Save"), "app", "Left pad"),
        {"action": "focus_window", "windowTitle": "Right pad"},
        click("Button#Save"),
        with(click("Button#Save"), "app", "Left pad"),
    ]});
    let report = run(&desktop, &flow, 3);
    assert_eq!(endings(&report), ["passed", "passed", "passed", "target_lock_violation"]);
    assert!(report["steps"][1]["backendCallLog"].to_string().contains("target lock"), "{report:#}");
    other.await_line("clicked Save");
    assert_untouched(&desktop, &app);
}

#[test]
fn typing_stops_when_the_focus_is_stolen_and_says_how_much_was_sent() {
    let desktop = Desktop::start();
    let (app, thief) = (pad(&desktop), other_pad(&desktop));
    let typing = begin_typing(&desktop, &app);
    desktop.tool("xdotool", &["windowactivate", &thief.window.id.0.to_string()]);
    let report = report(Run::finish(typing), 3);
    assert_eq!(endings(&report), ["focus_lost", "skipped"]);
    assert_no_key_is_down(&desktop);
    assert_untouched(&desktop, &thief);

    let arrived = input_so_far(&desktop, &app).iter().filter(|line| *line == "key A").count();
    let message = report["errorMessage"].as_str().unwrap();
    assert!(message.contains(&format!("{arrived} of {ENDLESS}")), "{arrived} arrived: {message}");
    assert_audited(&desktop, "FocusLost", "");
}

#[test]
fn two_callers_with_different_homes_never_interleave() {
    let desktop = Desktop::start();
    let app = pad(&desktop);
    let [a, b] = ["a", "B"].map(|letter| letter.repeat(200));
    let callers = [&a, &b].map(|text| {
        let mut command = command(&desktop, &on_pad(json!([type_into("Edit#Notes", text)])));
        Run::begin(command.env("DESKHAND_HOME", desktop.path(&text[..1])))
    });
    for caller in callers {
        report(Run::finish(caller), 0);
    }
    let letters: String = input_so_far(&desktop, &app)
        .iter()
        .filter_map(|line| line.strip_prefix("key ").filter(|k| k.len() == 1))
        .collect();
    assert!(letters == format!("{a}{b}") || letters == format!("{b}{a}"), "{letters}");
}

#[test]
fn a_dry_run_resolves_and_checks_and_sends_nothing() {
    let desktop = Desktop::start();
    let app = pad(&desktop);
    let dry_run = |steps, status| report(Run::of(command(&desktop, &on_pad(steps)).arg("--dry-run")), status);
    let launch = json!({"action": "launch", "processPath": "touch started"});
    let steps = json!([type_into("Edit#Name", "Ada"), click("Button#Save"), wait("Saved Ada"), launch]);
    let report = dry_run(steps, 0);
    assert_eq!(endings(&report), ["passed", "passed", "skipped", "passed"]);
    assert_eq!((&report["dryRun"], &report["steps"][1]["element"]["name"]), (&json!(true), &json!("Save")));
    let report = dry_run(json!([wait("Save"), briefly(click("Button#Load"))]), 1);
    assert_eq!(endings(&report), ["passed", "element_not_found"]);

    let clicked =
        desktop.json(&["click", "Button#Save", "--dry-run", "--pid", &app.id(), "--timeout", TIMEOUT]);
    assert_eq!((&clicked["dryRun"], &clicked["route"]), (&json!(true), &json!("none")));
    assert_untouched(&desktop, &app);
    assert!(!desktop.path("started").exists());
}
