use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::*;

const DESKHAND: &str = env!("CARGO_BIN_EXE_deskhand");

/// A text in the user's registry, deleted when this is dropped.
struct Registered {
    deletion: Vec<String>,
}

impl Registered {
    /// Without a `name` it is the default value, and the whole key is deleted.
    fn new(key: &str, name: Option<&str>, text: &str) -> Self {
        let place = name.map_or(vec![key, "/ve"], |name| vec![key, "/v", name]);
        assert!(
            Command::new("reg")
                .arg("add")
                .args(&place)
                .args(["/d", text, "/f"])
                .output()
                .unwrap()
                .status
                .success()
        );
        let deletion = if name.is_some() { place } else { vec![key] };
        Self { deletion: deletion.into_iter().map(str::to_owned).collect() }
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        let _ = Command::new("reg").arg("delete").args(&self.deletion).arg("/f").output();
    }
}

fn program() -> String {
    std::path::absolute(DESKHAND).unwrap().display().to_string()
}

#[test]
fn a_program_gets_the_users_variables_under_the_callers_and_from_a_model_no_secret() {
    let desk = Desk::take();
    let _variables = ["PLAIN", "BOTH", "TOKEN"]
        .map(|name| Registered::new(r"HKCU\Environment", Some(&format!("TEST_OF_DESKHAND_{name}")), "user"));
    desk.write("config.json", &json!({"settings": {"secrets": ["test_of_deskhand_token"]}}));
    fs::write(desk.path("show.cmd"), "@set >variables.txt\r\n@exit 7\r\n").unwrap();
    let mut launch = desk.deskhand(&["launch", "--timeout", TIMEOUT, "--", r".\show.cmd"]);
    launch.env_remove("windir").env("test_of_deskhand_both", "caller").env("DESKHAND_FOR_MODEL", "1");
    let output = launch.output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("status 7"), "{output:?}");

    let variables = String::from_utf8_lossy(&fs::read(desk.path("variables.txt")).unwrap()).to_lowercase();
    let mut own: Vec<_> =
        variables.lines().filter_map(|line| line.strip_prefix("test_of_deskhand_")).collect();
    own.sort_unstable();
    assert_eq!(own, ["both=caller", "plain=user"]);
    assert!(variables.lines().any(|line| line.starts_with("windir=")));
}

#[test]
fn a_browser_is_found_through_app_paths() {
    let desk = Desk::take();
    let key = r"HKCU\SOFTWARE\Microsoft\Windows\CurrentVersion\App Paths\test-of-deskhand.exe";
    let _registered = Registered::new(key, None, &program());
    let output = desk.deskhand(&["doctor"]).env("DESKHAND_FIREFOX", "test-of-deskhand").output().unwrap();
    assert!(
        String::from_utf8_lossy(&output.stdout).contains(&format!("firefox: {}", program())),
        "{output:?}"
    );
}

#[test]
fn explorer_may_exit_with_1_and_another_launcher_may_not() {
    let desk = Desk::take();
    fs::write(desk.path("other.cmd"), "@exit 1\r\n").unwrap();
    let failure = desk.json(1, &["launch", "--", r".\other.cmd"]);
    assert!(failure["errorMessage"].as_str().unwrap().contains("status 1"), "{failure}");

    let script = format!("@start \"\" /b \"{}\" self-test-window log\r\n@exit 1\r\n", program());
    fs::write(desk.path("explorer.cmd"), script).unwrap();
    let launched = desk.ok(&["launch", "--", r".\explorer.cmd"]);
    assert_eq!(
        (&launched["window"]["title"], &launched["warnings"]),
        (&json!("deskhand self-test"), &json!([]))
    );
    desk.ok(&["close", "--pid", &launched["window"]["pid"].to_string()]);
}

#[test]
fn a_window_that_was_open_before_is_named_in_a_warning() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    fs::write(desk.path("deskhand.cmd"), "@exit 0\r\n").unwrap();
    let launched = desk.ok(&["launch", "--", r".\deskhand"]);
    assert_eq!(launched["window"]["pid"].to_string(), window.pid);
    assert!(
        launched["warnings"][0].as_str().unwrap().contains("\"deskhand self-test\" was open already"),
        "{launched}"
    );
}

#[test]
fn uris_and_store_applications_are_checked_before_they_start() {
    let desk = Desk::take();
    let absent = "Deskhand.Absent_0000000000000!App";
    let says = |result: Value, part: &str| {
        assert!(result["errorMessage"].as_str().unwrap().contains(part), "{result}")
    };
    says(desk.json(2, &["launch", "--", "test-of-deskhand:x"]), "does not open");
    says(desk.json(2, &["launch", "--", absent]), "Could not start the Store application");
    desk.write("config.json", &json!({"settings": {"allowedProcesses": ["notepad"]}}));
    for name in ["ms-settings:display", absent] {
        says(desk.json(3, &["launch", "--", name]), "not on the allowlist");
    }
}
