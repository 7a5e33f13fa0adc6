//! `validate`, and what `run` refuses before it needs a desktop.

#[path = "support/folder.rs"]
mod folder;

use std::fs;
use std::path::Path;
use std::process::Command;

use folder::{Folder, PROGRAM};
use serde_json::Value;

const WAIT: &str = r#"{"steps": [{"action": "wait", "timeoutMs": 1}]}"#;

impl Folder {
    fn has_reports(&self) -> bool {
        self.0.path().join("home/reports").exists()
    }
}

#[test]
fn the_examples_are_valid_without_a_warning() {
    let examples = std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples")).unwrap();
    let ran = Folder::with(&[]).deskhand(&["validate", "--var", "dir=.", examples.to_str().unwrap()]);
    ran.expect(0, &["galculator.json: valid", "mousepad.json: valid"]);
    assert_eq!(ran.stderr, "");
}

#[test]
fn one_invalid_flow_keeps_all_from_running_and_names_every_fault() {
    let bad = "{\"steps\": [\n{\"action\": \"clik\"},\n{\"action\": \"type\", \"text\": \"{{who}}\"}\n]}";
    let folder = Folder::with(&[("good.json", WAIT), ("bad.json", bad)]);
    let faults = [
        "bad.json:2:12: error: step 1: \"clik\" is not a known action. Did you mean \"click\"?",
        "bad.json:3:28: error: step 2: The variable who has no value. Give it one; on the command line, --var who=VALUE.",
    ];
    folder.deskhand(&["run", "good.json", "bad.json"]).expect(2, &faults);
    assert!(!folder.has_reports());

    let verdict = folder.deskhand(&["validate", "--json", "bad.json"]).json();
    assert_eq!((&verdict["success"], &verdict["errorType"]), (&false.into(), &"invalid_parameter".into()));
    let faults = &verdict["files"][0]["faults"];
    assert_eq!((&faults[0]["line"], &faults[1]["severity"]), (&2.into(), &"warning".into()));
}

#[test]
fn a_report_holds_its_flows_warnings_and_an_unused_variable_is_named() {
    // With no page open the step fails, and there is a report all the same.
    let flow = r#"{"backend": "web", "steps": [{"action": "click", "selector": "e1", "timeoutMs": 0}]}"#;
    let ran =
        Folder::with(&[("flow.json", flow)]).deskhand(&["run", "flow.json", "--json", "--var", "nme=x"]);
    ran.expect(1, &["No flow has {{nme}}", "1 warning about the flow's text"]);
    let report = ran.json();
    assert!(report["warnings"][0].as_str().unwrap().contains("A ref means"), "{report}");
}

#[test]
fn a_newer_flow_is_not_judged_by_this_version() {
    let folder = Folder::with(&[("flow.json", r#"{"schemaVersion": 2, "steps": [{"action": "teleport"}]}"#)]);
    let ran = folder.deskhand(&["validate", "flow.json"]);
    ran.expect(2, &["version 2", "Update deskhand."]);
    assert!(!(ran.stdout + &ran.stderr).contains("teleport"));
}

#[test]
fn a_report_that_cannot_be_read_never_goes_unmentioned() {
    let folder = Folder::with(&[("flow.json", WAIT)]);
    let older = folder.deskhand(&["run", "--json", "flow.json"]).json();
    let newer = folder.0.path().join("home/reports/newer_20200101_000000");
    fs::create_dir(&newer).unwrap();
    for (key, value, said) in [
        ("schemaVersion", Value::from(2), "version 2"),
        ("errorType", "disk_full".into(), "a newer deskhand"),
    ] {
        let mut report = older.clone();
        report[key] = value;
        fs::write(newer.join("report.json"), report.to_string()).unwrap();
        folder.deskhand(&["reports", "show", "newer_20200101_000000"]).expect(2, &[said, "Update deskhand."]);
        folder.deskhand(&["reports", "show"]).expect(0, &["warning:", said]);
        let listed = folder.deskhand(&["reports", "list", "--json"]).json();
        assert!(listed["warnings"][0].as_str().unwrap().contains(said), "{listed}");
        assert_eq!(listed["reports"].as_array().unwrap().len(), 1);
        assert!(listed["reports"][0]["summary"].is_string(), "{listed}");
    }
    folder.deskhand(&["reports", "prune", "--keep", "0"]).expect(0, &[]);
    assert!(newer.join("report.json").exists());
}

#[test]
fn a_folder_gives_its_flows_in_order() {
    let files = [
        ("s/b.json", WAIT),
        ("s/a/z.JSON", WAIT),
        ("s/report.json", r#"{"result": "passed", "steps": []}"#),
        ("s/config.json", r#"{"rules": []}"#),
        ("s/c/config.json", WAIT),
        ("s/c/report.json", WAIT),
        ("s/.x/y.json", ""),
        ("e/n.md", ""),
    ];
    let folder = Folder::with(&files);
    let ran = folder.deskhand(&["validate", "s"]);
    let flows = ["s/a/z.JSON", "s/b.json", "s/c/config.json", "s/c/report.json"];
    assert_eq!(ran.stdout.replace('\\', "/"), flows.map(|flow| format!("{flow}: valid, 1 step\n")).concat());
    folder.deskhand(&["run", "e"]).expect(2, &["holds no flows"]);
    folder.deskhand(&["run", "none.json"]).expect(2, &["Cannot read none.json"]);
}

#[test]
fn standard_input_may_be_what_powershell_writes() {
    let utf16: Vec<u8> = format!("\u{FEFF}{WAIT}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    Folder::with(&[])
        .finish(Command::new(PROGRAM).args(["validate", "-"]), &utf16)
        .expect(0, &["<stdin>: valid"]);
}

#[test]
fn a_misspelt_guard_in_the_config_stops_the_run() {
    let config = "{\"settings\": {\n  \"alowedProcesses\": [\"notepad\"]}}";
    let folder = Folder::with(&[("flow.json", WAIT), ("home/config.json", config)]);
    folder.deskhand(&["run", "flow.json"]).expect(2, &["config.json:2:3: error", "\"allowedProcesses\"?"]);
    assert!(!folder.has_reports());
}

#[cfg(windows)]
#[test]
fn headless_says_that_it_is_unavailable() {
    let folder = Folder::with(&[("flow.json", WAIT)]);
    folder.deskhand(&["run", "--headless", "flow.json"]).expect(4, &["--headless is unavailable"]);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_each_run_still_has_a_report_of_its_own() {
    let folder = Folder::with(&[("flow.json", WAIT)]);
    let paths = [(); 3].map(|()| {
        let ran = folder.deskhand(&["run", "--json", "flow.json"]);
        ran.expect(4, &["[no_desktop]", "hint:"]);
        let report = ran.json();
        assert_eq!((&report["result"], &report["steps"][0]["status"]), (&"error".into(), &"skipped".into()));
        let path = report["reportPath"].as_str().unwrap().to_owned();
        assert_eq!(serde_json::from_slice::<Value>(&fs::read(&path).unwrap()).unwrap(), report);
        path
    });
    assert!(paths[0] != paths[1] && paths[1] != paths[2] && paths[0] != paths[2], "{paths:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn each_limit_of_a_file_is_refused_under_a_memory_cap() {
    let steps = |step: &str, count: usize| format!("{{\"steps\": [{}]}}", format!("{step},").repeat(count));
    let step = |key: &str, text: String| {
        steps(&format!(r#"{{"action": "type", "text": "a", "{key}": "{text}"}}"#), 1)
    };
    let typing = |text: String| steps(&format!(r#"{{"action": "type", "text": "{text}"}}"#), 1);
    let wide = format!("[{}]", "0,".repeat(9_000));
    let cases = [
        (steps(r#"{"action": "wait"}"#, 10_001), "10,000 steps"),
        (steps("{}", 5_000_000), "10,000 steps"),
        (steps(&wide, 800), "500,000 values"),
        ("[".repeat(15 << 20), "limit of 128"),
        (step("selector", "a".repeat(4097)), "4 KB"),
        (typing("a".repeat((1 << 20) + 1)), "1 MB"),
        (typing("{{long}}".repeat(1 << 20)), "limit of 16 MB"),
    ];
    let folder = Folder::with(&[]);
    let capped = |file: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", "ulimit -d 131072 && exec \"$@\"", "sh", PROGRAM, "run", file, "--var"]);
        folder.finish(shell.arg(format!("long={}", "a".repeat(100_000))), b"")
    };
    for (flow, limit) in cases {
        fs::write(folder.0.path().join("flow.json"), flow).unwrap();
        capped("flow.json").expect(2, &[limit]);
    }
    let sparse = |name: &str| fs::File::create(folder.0.path().join(name)).unwrap().set_len(8 << 30).unwrap();
    sparse("huge.json");
    capped("huge.json").expect(2, &["huge.json:1:1", "16 MB"]);
    fs::write(folder.0.path().join("flow.json"), WAIT).unwrap();
    fs::create_dir_all(folder.0.path().join("home")).unwrap();
    sparse("home/config.json");
    capped("flow.json").expect(2, &["config.json:1:1", "16 MB"]);
}
