//! A stop reaches every home on its desktop and on those started from it, no other, and a reset undoes just that.

use super::*;
use crate::harness::{DESKHAND, eventually};
use crate::mcp::Server;
use crate::panel_http::Served;

/// A flow that makes a file of this name, and then waits for good.
fn endless(name: &str) -> Value {
    let launch = json!({"action": "launch", "processPath": format!("sh -c \"touch {name}; exec xterm\"")});
    json!({"timeoutSeconds": 0, "steps": [launch, {"action": "wait", "timeoutMs": 3_600_000}]})
}

fn await_file(sandbox: &Sandbox, name: &str) {
    eventually(name, || sandbox.path(name).exists().then_some(()));
}

/// Starts an endless flow with a home of its own. `words` stand before `run`'s.
fn begin(sandbox: &Sandbox, mut deskhand: Command, name: &str, words: &[&str]) -> Child {
    deskhand.args(words).args(arguments(sandbox, &endless(name)));
    deskhand.env("DESKHAND_HOME", sandbox.path(&format!("{name}-home")));
    let child = Run::begin(deskhand.args(name.contains("headless").then_some("--headless")));
    await_file(sandbox, name);
    child
}

#[track_caller]
fn assert_stopped(flow: Child) {
    assert_eq!(report(Run::finish(flow), 3)["errorType"], "stopped");
}

fn is_latched(sandbox: &Sandbox, name: &str) -> bool {
    sandbox.path(&format!("{name}-home/kill_switch.stopped")).exists()
}

fn reset(desktop: &Desktop) -> String {
    desktop.tool(PYTHON, &["-c", "import pty, sys; sys.exit(pty.spawn([sys.argv[1], 'reset']))", DESKHAND])
}

#[test]
fn stop_ends_typing_under_another_home_and_reset_lets_that_act_again() {
    let desktop = Desktop::start();
    let app = pad(&desktop);
    let other = |args: &[&str]| {
        let mut command = desktop.deskhand(&["--json", "--timeout", TIMEOUT, "--pid", &app.id()]);
        // Another spelling of the same display.
        command.env("DISPLAY", format!("{}.0", desktop.display.name()));
        command.args(args).env("DESKHAND_HOME", desktop.path("other-home"));
        command
    };
    let typing = Run::begin(&mut other(&["type", &"A".repeat(100_000), "--into", "Edit#Notes"]));
    app.await_line("key A");
    assert_eq!(desktop.json(&["stop"])["otherStateFolders"], json!([desktop.path("other-home")]));
    assert_eq!(Run::finish(typing).exits(3).json()["errorType"], "stopped");
    Run::of(&mut other(&["daemon", "stop"])).ok();
    Run::of(&mut other(&["click", "Button#Save"])).exits(3);
    assert!(!input_so_far(&desktop, &app).contains(&"clicked Save".to_owned()));
    assert!(fs::read_to_string(desktop.path("other-home/logs/audit_log.txt")).unwrap().contains("Activated"));

    assert!(reset(&desktop).contains("other-home"));
    Run::of(&mut other(&["click", "Button#Save"])).ok();
    app.await_line("clicked Save");
}

#[test]
fn stop_reaches_the_private_desktops_started_from_its_own_and_no_other() {
    let (desktop, beside) = (Desktop::start(), Desktop::start());
    let sandbox = &desktop.sandbox;
    let bystander = begin(&beside.sandbox, beside.deskhand(&[]), "bystander", &[]);
    let headless = begin(sandbox, desktop.deskhand(&[]), "headless", &[]);
    let inner = ["desktop", "--", "env", "DESKHAND_HOME=inner-home", DESKHAND];
    let nested = begin(sandbox, desktop.deskhand(&[]), "nested-headless", &inner);
    for name in ["a", "b", "c"] {
        sandbox.write(&format!("{name}.json"), endless(name).to_string());
    }
    let mut jobs =
        desktop.deskhand(&["run", "a.json", "b.json", "c.json", "--jobs", "2", "--timeout", TIMEOUT]);
    let jobs = Run::begin(jobs.env("DESKHAND_HOME", "jobs-home"));
    ["a", "b"].iter().for_each(|name| await_file(sandbox, name));
    let mut mcp = desktop.deskhand(&["mcp", "--headless"]);
    let mut server = Server::start(mcp.env("DESKHAND_HOME", "mcp-home"));

    let mut inside = desktop.deskhand(&["desktop", "--", DESKHAND, "stop", "--json"]);
    let inside = Run::of(inside.env("DESKHAND_HOME", "lone-home")).exits(0);
    assert_eq!(inside.json()["otherStateFolders"], json!([]));

    desktop.ok(&["stop"]);
    [headless, nested].into_iter().for_each(assert_stopped);
    Run::finish(jobs).exits(3);
    assert_eq!(server.call("run_flow", json!({"flow": endless("late")}))["errorType"], "stopped");
    assert!(!sandbox.path("c").exists() && !sandbox.path("late").exists());
    assert!(!is_latched(&beside.sandbox, "bystander"));

    beside.ok(&["stop"]);
    assert_stopped(bystander);
    reset(&desktop);
    assert!(["headless", "inner", "jobs", "mcp"].iter().all(|name| !is_latched(sandbox, name)));
    assert!(is_latched(&beside.sandbox, "bystander"));
}

#[test]
fn with_no_display_stop_reaches_what_has_none_either() {
    let sandbox = Sandbox::new();
    let flow = begin(&sandbox, sandbox.command(DESKHAND), "headless", &[]);
    sandbox.run(&["stop"]).ok();
    assert_stopped(flow);
}

#[test]
fn the_hotkey_and_the_panel_reach_a_private_desktop_too() {
    let desktop = Desktop::start();
    let flow = begin(&desktop.sandbox, desktop.deskhand(&[]), "headless", &[]);
    let on_screen = begin(&desktop.sandbox, desktop.deskhand(&[]), "owner", &[]);
    eventually("the hotkey", || {
        deskhand_engine::guard::kill_switch::HotkeyStatus::read(desktop.display.name())
    });
    desktop.tool("xdotool", &["key", "ctrl+alt+Escape"]);
    [flow, on_screen].into_iter().for_each(assert_stopped);
    reset(&desktop);
    assert!(!is_latched(&desktop.sandbox, "headless") && !is_latched(&desktop.sandbox, "owner"));

    let flow = begin(&desktop.sandbox, desktop.deskhand(&[]), "headless-again", &[]);
    let panel = Served::start(&mut desktop.deskhand(&[]));
    let token = crate::panel_http::answers_and_refuses(&panel, &desktop.sandbox.state());
    panel.ask(&token, "stop", &Value::Null);
    assert_stopped(flow);
}

#[test]
fn stop_reaches_a_program_that_uses_the_library() {
    crate::library::in_a_sandbox("flows::stop_reach::stop_reaches_a_program_that_uses_the_library", || {
        let desktop = deskhand::Desktop::private().unwrap();
        Run::of(Command::new(DESKHAND).arg("stop").env("DESKHAND_HOME", "other")).ok();
        assert_eq!(desktop.launch("touch", &["started"]).unwrap_err().kind(), deskhand::ErrorType::Stopped);
        assert!(!Path::new("started").exists());
    });
}
