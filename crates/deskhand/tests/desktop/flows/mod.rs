//! Flows against real applications, and the guards and faults that they meet.

mod applications;
mod checks;
mod faults;
mod guards;
mod idleness;
mod kill_switch;
mod mending;
mod pictures;
mod secrets;
mod slips;
mod steps;
mod stop_reach;
mod waiting;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::harness::{App, Desktop, PYTHON, Run, Sandbox, TIMEOUT, fixture_path};

const PAD: &str = "typing_pad.py";
/// For a step that is meant to run out of time, once an earlier one has seen the application answer.
const BRIEFLY: u32 = 700;

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/linux").join(name)
}

/// Saves `flow` under a new name, and gives the arguments that run it with the long timeout of tests.
fn arguments(sandbox: &Sandbox, flow: &Value) -> Vec<String> {
    static WRITTEN: AtomicU32 = AtomicU32::new(0);
    let name = format!("flow-{}.json", WRITTEN.fetch_add(1, Ordering::Relaxed));
    let mut flow = flow.clone();
    flow.as_object_mut().unwrap().entry("timeoutSeconds").or_insert(0.into());
    sandbox.write(&name, flow.to_string());
    ["run", "--json", "--timeout", TIMEOUT, &name].map(str::to_owned).into()
}

fn command(desktop: &Desktop, flow: &Value) -> Command {
    let mut command = desktop.deskhand(&[]);
    command.args(arguments(&desktop.sandbox, flow));
    command
}

/// The report of a flow that must end with `status`.
#[track_caller]
fn run(desktop: &Desktop, flow: &Value, status: i32) -> Value {
    report(Run::of(&mut command(desktop, flow)), status)
}

/// The printed report, which must also be the saved one.
#[track_caller]
fn report(run: Run, status: i32) -> Value {
    let run = run.exits(status);
    assert!(!run.stderr.contains("panicked"), "{run}");
    let report = run.json();
    let saved = fs::read(report["reportPath"].as_str().unwrap()).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&saved).unwrap(), report);
    report
}

/// Each step's `errorType`, or else its status.
fn endings(report: &Value) -> Vec<&str> {
    let steps = report["steps"].as_array().unwrap().iter();
    steps.map(|step| step["errorType"].as_str().or(step["status"].as_str()).unwrap()).collect()
}

fn click(selector: &str) -> Value {
    json!({"action": "click", "selector": selector})
}

fn wait(selector: &str) -> Value {
    json!({"action": "wait", "selector": selector})
}

fn type_into(selector: &str, text: &str) -> Value {
    json!({"action": "type", "selector": selector, "text": text})
}

fn with(mut step: Value, key: &str, value: impl Into<Value>) -> Value {
    step[key] = value.into();
    step
}

fn briefly(step: Value) -> Value {
    with(step, "timeoutMs", BRIEFLY)
}

fn pad(desktop: &Desktop) -> App {
    desktop.fixture(PAD, &["Left pad", "100"])
}

fn other_pad(desktop: &Desktop) -> App {
    desktop.fixture(PAD, &["Right pad", "800"])
}

fn on_pad(steps: Value) -> Value {
    json!({"targetApp": "Left pad", "steps": steps})
}

/// The log without what the pointer merely passing causes.
fn input(app: &App) -> Vec<String> {
    app.log().into_iter().filter(|line| !line.starts_with("hovered")).collect()
}

/// Fails if anything but the person's own last key has reached `app`. That key shows that the log is complete.
#[track_caller]
fn assert_untouched(desktop: &Desktop, app: &App) {
    assert_eq!(input_so_far(desktop, app), [""; 0]);
}

fn input_so_far(desktop: &Desktop, app: &App) -> Vec<String> {
    let marks = |log: &[String]| log.iter().filter(|line| *line == "key F9").count();
    let before = marks(&app.log());
    desktop.tool("xdotool", &["windowactivate", "--sync", &app.window.id.0.to_string(), "key", "F9"]);
    app.await_log("the person's key", |log| marks(log) > before);
    input(app).into_iter().filter(|line| line != "key F9").collect()
}

/// More capitals than any test lets a flow finish. Each needs Shift, which must not be left down.
const ENDLESS: usize = 500_000;

/// Starts a flow that types into the pad and would then save, and returns once keys are arriving.
fn begin_typing(desktop: &Desktop, pad: &App) -> Child {
    let flow = on_pad(json!([type_into("Edit#Notes", &"A".repeat(ENDLESS)), click("Button#Save")]));
    let child = Run::begin(&mut command(desktop, &flow));
    pad.await_line("key A");
    child
}

#[track_caller]
fn assert_no_key_is_down(desktop: &Desktop) {
    assert_eq!(desktop.tool(PYTHON, &[fixture_path("keys_down.py").to_str().unwrap()]), "");
}

fn audit_log(desktop: &Desktop) -> String {
    fs::read_to_string(desktop.sandbox.state().join("logs/audit_log.txt")).unwrap_or_default()
}

#[track_caller]
fn assert_audited(desktop: &Desktop, category: &str, words: &str) {
    let (log, tag) = (audit_log(desktop), format!("] AUDIT [{category}] "));
    assert!(log.lines().any(|line| line.contains(&tag) && line.contains(words)), "{log}");
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[track_caller]
fn assert_is_picture(path: &Value) {
    let picture = fs::read(path.as_str().expect("a screenshot")).unwrap();
    assert!(picture.starts_with(b"\x89PNG") && picture.ends_with(b"IEND\xAE\x42\x60\x82"));
}
