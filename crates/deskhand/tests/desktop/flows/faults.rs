//! Whatever fails around a flow, it ends with a clear error, a whole report and no key down.

use super::*;
use crate::harness::{DESKHAND, eventually, is_running, signal};

/// The running processes of a test whose environment holds `variable` and whose command line holds `word`.
fn processes_with(variable: &str, word: &str) -> Vec<u32> {
    let pids =
        fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let read = |pid, file| {
        String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default()).into_owned()
    };
    let is_ours = |pid| read(pid, "environ").split('\0').any(|entry| entry == variable);
    pids.filter(|&pid| is_ours(pid) && read(pid, "cmdline").contains(word) && is_running(pid)).collect()
}

fn home_variable(sandbox: &Sandbox) -> String {
    format!("DESKHAND_HOME={}", sandbox.state().display())
}

/// Starts a flow that waits in vain, and returns once it has read the pad.
fn begin_waiting(desktop: &Desktop, pad: &App) -> Child {
    let child =
        Run::begin(&mut command(desktop, &on_pad(json!([click("Save"), wait("Never"), click("Save")]))));
    pad.await_line("clicked Save");
    child
}

#[test]
fn a_frozen_application_stalls_no_other_and_works_again_when_thawed() {
    let desktop = Desktop::start();
    let (app, other) = (pad(&desktop), other_pad(&desktop));
    let save =
        |app: &App| desktop.deskhand(&["click", "Button#Save", "--pid", &app.id(), "--timeout", TIMEOUT]);
    desktop.ok(&["find", "Button#Save", "--pid", &app.id(), "--timeout", TIMEOUT]);
    signal(app.pid, "STOP");
    desktop.fails(&["click", "Button#Ask", "--pid", &app.id(), "--timeout", "500"], "app_unresponsive");
    assert_eq!(endings(&run(&desktop, &on_pad(json!([briefly(click("Ask"))])), 1)), ["app_unresponsive"]);

    let mut patient = Run::begin(&mut save(&app));
    Run::of(&mut save(&other)).ok();
    other.await_line("clicked Save");
    assert!(patient.try_wait().unwrap().is_none());

    signal(app.pid, "CONT");
    Run::finish(patient).ok();
    assert_eq!(input_so_far(&desktop, &app), ["pointer down", "clicked Save", "saved |||False"]);
}

#[test]
fn an_application_that_exits_at_a_click_fails_that_step() {
    let desktop = Desktop::start();
    let _app = pad(&desktop);
    let report = run(&desktop, &on_pad(json!([click("Crash"), briefly(click("Save"))])), 1);
    assert_eq!(endings(&report), ["app_crashed", "skipped"]);
    assert_is_picture(&report["steps"][0]["screenshot"]);
}

#[test]
fn an_application_that_is_killed_mid_text_passes_no_keys_to_the_next() {
    let desktop = Desktop::start();
    let (next, app) = (other_pad(&desktop), pad(&desktop));
    let typing = begin_typing(&desktop, &app);
    signal(app.pid, "KILL");
    assert_eq!(endings(&report(Run::finish(typing), 1)), ["app_crashed", "skipped"]);
    assert_no_key_is_down(&desktop);
    assert_untouched(&desktop, &next);
}

#[test]
fn an_application_that_is_killed_mid_read_has_crashed() {
    let desktop = Desktop::start();
    let app = pad(&desktop);
    let reads = vec![json!({"action": "snapshot", "timeoutMs": 5000}); 5000];
    let steps = [vec![click("Save")], reads].concat();
    let mut command = command(&desktop, &on_pad(steps.into()));
    let reading = std::thread::spawn(move || Run::of(&mut command));
    app.await_line("clicked Save");
    signal(app.pid, "KILL");
    assert_eq!(report(reading.join().unwrap(), 1)["errorType"], "app_crashed");
}

#[test]
fn a_lost_display_is_no_desktop() {
    for begin in [begin_waiting, begin_typing] {
        let desktop = Desktop::start();
        let flow = begin(&desktop, &pad(&desktop));
        signal(desktop.private.service_pids()[0], "KILL");
        let report = report(Run::finish(flow), 4);
        assert_eq!([&report["result"], &report["errorType"]], ["error", "no_desktop"]);
    }
}

#[test]
fn a_lost_accessibility_bus_is_named() {
    let desktop = Desktop::start();
    let flow = begin_waiting(&desktop, &pad(&desktop));
    let [bus] = processes_with(&home_variable(&desktop.sandbox), "accessibility.conf")[..] else {
        panic!("no bus")
    };
    signal(bus, "KILL");
    let report = report(Run::finish(flow), 4);
    assert!(report["errorMessage"].as_str().unwrap().contains("bus"), "{report:#}");
}

/// A limit on the size of files makes writes fail part-way as a full disk does, and needs no privileges.
fn with_room_for(desktop: &Desktop, blocks: u32) -> Command {
    let mut shell = desktop.command("sh");
    shell.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh", DESKHAND]);
    shell
}

#[test]
fn a_full_disk_leaves_no_half_written_file_and_the_report_is_still_printed() {
    let desktop = Desktop::start();
    let _app = pad(&desktop);
    let flow = on_pad(json!([click("Save"), briefly(click("Never"))]));
    let run = Run::of(with_room_for(&desktop, 1).args(arguments(&desktop.sandbox, &flow))).exits(4);
    assert!(run.stderr.contains("Cannot write the report") && run.stderr.contains("No screenshot"), "{run}");
    assert_eq!(endings(&run.json()), ["passed", "element_not_found"]);
    assert_eq!(files_under(&desktop.sandbox.state().join("reports")), Vec::<PathBuf>::new());
}

#[test]
fn a_full_disk_leaves_no_empty_export_and_no_older_one() {
    let desktop = Desktop::start();
    let flow = arguments(&desktop.sandbox, &json!({"steps": [{"action": "windows"}]}));
    let exports = ["--junit", "out/j.xml", "--html", "out/link.html"];
    fs::create_dir(desktop.path("out")).unwrap();
    std::os::unix::fs::symlink("../r.html", desktop.path("out/link.html")).unwrap();
    let written =
        || ["out/j.xml", "r.html"].map(|file| desktop.path(file).metadata().ok().map(|file| file.len() > 0));
    for command in [flow, vec!["reports".into(), "show".into()]] {
        Run::of(desktop.deskhand(&[]).args(&command).args(exports)).ok();
        assert_eq!(written(), [Some(true); 2]);
        let run = Run::of(with_room_for(&desktop, 0).args(&command).args(exports)).exits(4);
        assert!(run.stderr.contains("Cannot write out/j.xml"), "{run}");
        assert_eq!((written(), files_under(&desktop.path("out")).len()), ([None; 2], 1));
    }
}

#[test]
fn stop_latches_on_a_full_disk() {
    let desktop = Desktop::start();
    Run::of(with_room_for(&desktop, 0).arg("stop")).ok();
    desktop.fails(&["launch", "--", "true"], "stopped");
}

#[test]
fn ctrl_c_and_sigterm_abort_typing_and_leave_no_key_down() {
    for (name, status) in [("INT", 130), ("TERM", 143)] {
        let desktop = Desktop::start();
        let typing = begin_typing(&desktop, &pad(&desktop));
        signal(typing.id(), name);
        let report = report(Run::finish(typing), status);
        assert_eq!((&report["result"], endings(&report)), (&json!("aborted"), vec!["stopped", "skipped"]));
        assert_no_key_is_down(&desktop);
    }
}

#[test]
fn ctrl_c_at_a_terminal_ends_a_headless_run_with_all_its_processes() {
    use std::os::unix::process::CommandExt;
    let sandbox = Sandbox::new();
    let launch = json!({"action": "launch", "processPath": "galculator"});
    let flow = json!({"steps": [launch, {"action": "screenshot"}, wait("Never")]});
    let mut command = sandbox.command(DESKHAND);
    let child = Run::begin(command.args(arguments(&sandbox, &flow)).arg("--headless").process_group(0));
    let is_picture = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "png");
    eventually("the screenshot", || files_under(&sandbox.state()).into_iter().find(is_picture));
    assert_eq!(processes_with(&home_variable(&sandbox), "galculator").len(), 1);

    let group = rustix::process::Pid::from_child(&child);
    rustix::process::kill_process_group(group, rustix::process::Signal::INT).unwrap();
    assert_eq!(report(Run::finish(child), 130)["result"], "aborted");
    assert_eq!(processes_with(&home_variable(&sandbox), ""), [0; 0]);
    assert_eq!(fs::read_dir(sandbox.root().join("tmp")).unwrap().count(), 0);
}

#[test]
fn each_limit_of_a_verb_is_refused_under_a_memory_cap() {
    let desktop = Desktop::start();
    let app = pad(&desktop);
    // The first of these starts the daemon, which so has the cap too.
    let capped = |script: &str| {
        let script = format!(
            "ulimit -d 262144; deskhand() {{ \"$0\" \"$@\" --pid {} --timeout {TIMEOUT}; }}; {script}",
            app.pid
        );
        Run::of(desktop.command("sh").args(["-c", &script, DESKHAND]))
    };
    let endless_query =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
    for (script, limit) in [
        (format!("deskhand sql '{endless_query}'"), "2 s"),
        (format!("deskhand click {}", "a".repeat(4097)), "4 KB"),
        ("yes | deskhand type - --into Edit#Notes".into(), "1 MB"),
    ] {
        let run = capped(&script);
        assert!(matches!(run.status, 1 | 2) && run.stderr.contains(limit), "{run}");
    }
    assert_untouched(&desktop, &app);
}
