//! What the command line does on every platform before it needs an application.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

fn deskhand(home: &TempDir, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_deskhand"));
    command.args(arguments).env("DESKHAND_HOME", home.path()).env("XDG_RUNTIME_DIR", home.path());
    if cfg!(unix) {
        // With no display, `stop` reaches all that shares this.
        command.env("HOME", home.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("DBUS_SESSION_BUS_ADDRESS");
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[track_caller]
fn json(output: &Output, status: i32) -> Value {
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn bad_input_is_named_and_exits_2_as_text_and_as_json() {
    let home = tempfile::tempdir().unwrap();
    let long = "x".repeat(5_000);
    for (arguments, cause) in [
        (&["click", "Button#OK[nht=2]"][..], "at character 11"),
        (&["drag", "A", "B >>"], "a name is missing"),
        (&["find", &long], "4 KB"),
        (&["press", "Ctrl+Entr"], "not a key"),
        (&["clik", "OK"], "clik"),
        (&["fill", "Name"], "<TEXT>"),
        (&["wait", "A", "--gone", "--text", "b"], "--gone"),
        (&["windows", "--timeout", "soon"], "soon"),
        (&["snapshot", "--window", "main"], "window id"),
        (&["ocr", "--region", "0,0,0,5"], "not a region"),
        (&["scroll", "sideways"], "sideways"),
        (&["scroll", "up", "--amount", "-3"], "from 1 up"),
        (&["run", "a.json", "-j", "0"], "from 1 up"),
        (&["run", "a.json", "--retries", "999"], "too large"),
        (&["assert", "A", "--text", ""], "always pass"),
        (&["wait", "--title", " "], "always pass"),
        (&["init", "new.json"], "no folder"),
        (&["reports", "prune", "--keep", "0", "--app", "a"], "all applications"),
        (&["timeline", "--clear", "--pid", "1"], "all applications"),
        (&["reports", "merge", "a", "--dry-run"], "no dry run"),
        (&["desktop", "--dry-run", "--", "true"], "no dry run"),
        (&["doctor", "--self-test", "--dry-run"], "no dry run"),
    ] {
        let text = deskhand(&home, arguments).output().unwrap();
        assert_eq!((text.status.code(), text.stdout.len()), (Some(2), 0), "{text:?}");
        assert!(String::from_utf8_lossy(&text.stderr).contains(cause), "{text:?}");
        let result = json(&deskhand(&home, &["--json"]).args(arguments).output().unwrap(), 2);
        assert_eq!((&result["success"], &result["errorType"]), (&false.into(), &"invalid_parameter".into()));
        assert!(result["errorMessage"].as_str().unwrap().contains(cause), "{result}");
    }
}

#[test]
fn text_on_standard_input_has_a_limit_and_must_be_utf_8() {
    let home = tempfile::tempdir().unwrap();
    for (input, cause) in [(vec![b'a'; 1024 * 1024 + 1], "1 MB"), (b"ab\xff".to_vec(), "not UTF-8")] {
        let mut child = deskhand(&home, &["type", "-", "--json"]).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&input).unwrap();
        let result = json(&child.wait_with_output().unwrap(), 2);
        assert!(result["errorMessage"].as_str().unwrap().contains(cause), "{result}");
    }
}

#[test]
fn the_usual_slips_get_their_fix() {
    let home = tempfile::tempdir().unwrap();
    for (arguments, action, fix) in [
        (&["close", "mousepad"][..], "close", "`--app mousepad`"),
        (&["fill", "Name", "Ada", "Lovelace"], "fill", "quotes"),
        (&["type", "Name", "Ada"], "type", "--into"),
        (&["click", "Save", "As"], "click", "quotes around a selector"),
        (&["screenshot", "out.png"], "screenshot", "`-o FILE.png`"),
        (&["open", "mousepad"], "", "`deskhand launch`"),
    ] {
        let text = deskhand(&home, arguments).output().unwrap();
        assert!(String::from_utf8_lossy(&text.stderr).contains(fix), "{text:?}");
        let result = json(&deskhand(&home, &["--json"]).args(arguments).output().unwrap(), 2);
        assert!(result["action"] == action && result["hint"].as_str().unwrap().contains(fix), "{result}");
    }
}

#[test]
fn every_result_has_success_action_and_warnings() {
    let home = tempfile::tempdir().unwrap();
    for line in [
        "init",
        "validate first-flow.json",
        "reports",
        "reports prune --keep 1",
        "timeline",
        "daemon status",
        "guide",
        "stop",
        "clik",
    ] {
        let output = deskhand(&home, &["--json"]).args(line.split(' ')).current_dir(&home).output().unwrap();
        let result: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(result["success"], output.status.success(), "{line}: {result}");
        assert!(result["action"].is_string() && result["warnings"].is_array(), "{line}: {result}");
    }
}

#[test]
fn help_shows_only_the_options_that_count_and_others_get_a_warning() {
    let home = tempfile::tempdir().unwrap();
    let help =
        |arguments: &[&str]| String::from_utf8(deskhand(&home, arguments).output().unwrap().stdout).unwrap();
    assert!(help(&["--help"]).contains("Flows:\n  run "));
    assert!(
        help(&["help", "click"]).contains("--app <NAME>") && help(&["click", "-h"]).contains("Examples:")
    );
    assert!(
        help(&["reports", "list", "--help"]).contains("--json")
            && !help(&["reports", "list", "--help"]).contains("--app")
    );

    let output =
        deskhand(&home, &["--browser", "firefox", "reports", "--timeout", "5", "--json"]).output().unwrap();
    assert_eq!(json(&output, 0)["action"], "reports");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "warning: --browser means nothing to `reports`.\n");
}

#[test]
fn each_command_has_a_manual_page_and_help_has_none() {
    let home = tempfile::tempdir().unwrap();
    assert!(deskhand(&home, &["manual", "man"]).current_dir(&home).status().unwrap().success());
    let page = |name: &str| std::fs::read_to_string(home.path().join("man").join(name));
    assert!(page("deskhand.1").unwrap().contains("Exit status") && page("deskhand-reports-prune.1").is_ok());
    assert!(page("deskhand-fill.1").unwrap().contains("deskhand fill e12"));
    assert!(page("deskhand-help.1").is_err() && page("deskhand-daemon-serve.1").is_err());
}

#[test]
fn completions_are_printed_and_a_closed_pipe_is_no_error() {
    let home = tempfile::tempdir().unwrap();
    let script = deskhand(&home, &["completions", "bash"]).output().unwrap();
    assert!(String::from_utf8_lossy(&script.stdout).contains("--annotate"));

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let unread = deskhand(&home, &["completions", "bash"]).stdout(writer).output().unwrap();
    assert!(unread.status.success() && unread.stderr.is_empty(), "{unread:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn no_desktop_and_a_full_disk_are_the_environments_fault() {
    let home = tempfile::tempdir().unwrap();
    assert_eq!(
        json(&deskhand(&home, &["windows", "--json"]).output().unwrap(), 4)["errorType"],
        "no_desktop"
    );
    let full = std::fs::File::create("/dev/full").unwrap();
    let unwritten = deskhand(&home, &["daemon", "stop"]).stdout(full).output().unwrap();
    assert_eq!(unwritten.status.code(), Some(4));
    assert!(String::from_utf8_lossy(&unwritten.stderr).contains("Cannot write the output"));
}

/// Linux has these among the tests that run on a private desktop.
#[cfg(windows)]
#[test]
fn one_daemon_is_shared_replaced_when_killed_and_stopped() {
    let home = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| json(&deskhand(&home, &["--json"]).args(arguments).output().unwrap(), 0);
    let daemon = || run(&["daemon", "status"])["daemon"].take();
    let await_active = |count: u64| {
        let began = std::time::Instant::now();
        while daemon()["activeRequests"] != count {
            assert!(began.elapsed().as_secs() < 60, "the daemon never had {count} requests");
        }
    };
    assert!(daemon().is_null());
    let clients: Vec<_> = (0..4).map(|_| deskhand(&home, &["windows", "--json"]).spawn().unwrap()).collect();
    clients.into_iter().for_each(|client| drop(json(&client.wait_with_output().unwrap(), 0)));
    let first = daemon()["pid"].to_string();

    let mut waiter =
        deskhand(&home, &["wait", "--process", "no-such", "--timeout", "600000"]).spawn().unwrap();
    await_active(1);
    waiter.kill().unwrap();
    waiter.wait().unwrap();
    await_active(0);

    let killing = Command::new("taskkill").args(["/f", "/pid", &first]).output().unwrap();
    assert!(killing.status.success(), "{first}: {killing:?}, and now {}", daemon());
    run(&["windows"]);
    assert_ne!(daemon()["pid"].to_string(), first);
    run(&["daemon", "stop"]);
    assert!(daemon().is_null());
}
