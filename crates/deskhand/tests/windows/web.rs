//! Finding, starting and ending a browser. Wine has none, so other programs stand in for it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::windows::io::FromRawHandle;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::harness::*;

/// A web flow on a machine whose programs are all in the desk's folder.
fn run_flow(desk: &Desk) -> Command {
    desk.write("flow.json", &json!({"backend": "web", "timeoutSeconds": 0, "steps": [{"action": "navigate", "url": "about:blank"}]}));
    fs::create_dir_all(desk.path("temp")).unwrap();
    let mut command = desk.deskhand(&["run", "flow.json", "--json"]);
    let folders = ["ProgramFiles", "ProgramW6432", "ProgramFiles(x86)"];
    command.envs(folders.map(|name| (name, desk.path("programs")))).env("TMPDIR", desk.path("temp"));
    command
}

#[test]
fn edge_is_found_where_it_installs_itself() {
    let desk = Desk::take();
    let failure = || {
        let output = run_flow(&desk)
            .env("PATH", desk.path("programs"))
            .env("LOCALAPPDATA", desk.path("local"))
            .output()
            .unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            (output.status.code(), &report["errorType"]),
            (Some(4), &json!("browser_unavailable")),
            "{report}"
        );
        report["errorMessage"].as_str().unwrap().to_owned()
    };
    // deskhand refuses a browser's options, and ends.
    let folder = desk.path(r"programs\Microsoft\Edge\Application");
    fs::create_dir_all(&folder).unwrap();
    fs::copy(env!("CARGO_BIN_EXE_deskhand"), folder.join("msedge.exe")).unwrap();
    let message = failure();
    assert!(message.contains("msedge.exe did not start") && message.contains("has ended"), "{message}");
    assert_eq!(fs::read_dir(desk.path("temp")).unwrap().count(), 0);
}

/// The stand-in is this test, which a script runs again with the browser's arguments in a variable.
#[test]
fn chromium_is_driven_through_inherited_pipes_and_no_port() {
    const ARGUMENTS: &str = "DESKHAND_TEST_BROWSER_ARGUMENTS";
    if let Ok(arguments) = std::env::var(ARGUMENTS) {
        return refuse_the_first_request(&arguments);
    }
    let desk = Desk::take();
    let (program, test) =
        (std::env::current_exe().unwrap(), "web::chromium_is_driven_through_inherited_pipes_and_no_port");
    let script = format!("@set {ARGUMENTS}=%*\r\n@\"{}\" --exact {test}\r\n", program.display());
    fs::write(desk.path("browser.cmd"), script).unwrap();
    let output = run_flow(&desk).env("DESKHAND_CHROMIUM", desk.path("browser.cmd")).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(report["errorMessage"].as_str().unwrap().contains("heard Target.setAutoAttach"), "{report}");
}

#[expect(unsafe_code)]
fn refuse_the_first_request(arguments: &str) {
    assert!(arguments.contains("--remote-debugging-pipe") && !arguments.contains("--remote-debugging-port"));
    let handles = arguments.split_once("--remote-debugging-io-pipes=").unwrap().1.trim_end_matches('"');
    // SAFETY: this process has inherited both handles, and nothing else in it uses them.
    let open = |number: &str| unsafe { fs::File::from_raw_handle(number.parse::<usize>().unwrap() as _) };
    let [input, mut output] = <[&str; 2]>::from(handles.split_once(',').unwrap()).map(open);
    let mut messages = BufReader::new(input).split(0);
    let request: Value = serde_json::from_slice(&messages.next().unwrap().unwrap()).unwrap();
    let refusal = json!({"message": format!("heard {}", request["method"].as_str().unwrap())});
    write!(output, "{}\0", json!({"id": request["id"], "error": refusal})).unwrap();
    // Its end must not overtake the reply.
    messages.for_each(drop);
}

#[test]
fn what_a_browser_has_started_ends_when_deskhand_is_killed() {
    let desk = Desk::take();
    let program = std::path::absolute(env!("CARGO_BIN_EXE_deskhand")).unwrap();
    let script =
        format!("@\"{}\" self-test-window \"{}\"\r\n", program.display(), desk.path("window.log").display());
    fs::write(desk.path("browser.cmd"), script).unwrap();
    let windows = || {
        desk.ok(&["windows"])["windows"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|window| window["processName"] == "deskhand")
            .count()
    };

    let mut run = run_flow(&desk)
        .env("DESKHAND_CHROMIUM", desk.path("browser.cmd"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the stand-in's window", || (windows() > 0).then_some(()));
    let profiles_after_another_start = || {
        assert_eq!(
            run_flow(&desk).env("DESKHAND_CHROMIUM", &program).output().unwrap().status.code(),
            Some(4)
        );
        fs::read_dir(desk.path("temp")).unwrap().count()
    };
    assert_eq!(profiles_after_another_start(), 1);
    run.kill().unwrap();
    run.wait().unwrap();
    eventually("its end", || (windows() == 0).then_some(()));
    assert_eq!(profiles_after_another_start(), 0);
}
