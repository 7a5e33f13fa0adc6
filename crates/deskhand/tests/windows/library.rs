//! The library's API, judged by the window's log.

use deskhand::{Desktop, ErrorType, Flow};

use crate::harness::*;

const WINDOW: &str = "DESKHAND_TEST_WINDOW";

/// The library reads its process's environment, so the test runs itself again with a home of its own.
#[test]
fn a_program_locates_acts_and_runs_a_flow() {
    if let Ok(pid) = std::env::var(WINDOW) {
        return drive(pid.parse().unwrap());
    }
    let desk = Desk::take();
    let window = desk.fixture("log");
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", "library::a_program_locates_acts_and_runs_a_flow"]);
    let output = again.env(WINDOW, &window.pid).env("DESKHAND_HOME", desk.path("")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    ["Name = Zoë 世界", "Agree = true", "pressed 1"].into_iter().for_each(|line| window.await_line(line));
}

fn drive(pid: u32) {
    assert_eq!(Desktop::private().unwrap_err().kind(), ErrorType::NoDesktop);
    let desktop = Desktop::current().unwrap();
    let timeout = std::time::Duration::from_millis(TIMEOUT.parse().unwrap());
    let form = desktop.attach_pid(pid).unwrap().with_timeout(timeout);
    assert!(form.locate("Edit#Name:").fill("Zoë 世界").unwrap().confirmed);
    let agree = form.locate("CheckBox#Agree");
    std::thread::spawn(move || agree.check().unwrap()).join().unwrap();

    let flow = r#"{"targetApp": "deskhand self-test", "timeoutSeconds": 0,
                   "steps": [{"action": "click", "selector": "{{it}}", "timeoutMs": 120000}]}"#;
    let report = desktop.run(&Flow::from_json(flow).with_variable("it", "Button#Press")).unwrap();
    assert!(report.passed() && report.path().exists(), "{report}");
    form.locate("Text#Status").wait_for_text("Presses: 1").unwrap();
}
