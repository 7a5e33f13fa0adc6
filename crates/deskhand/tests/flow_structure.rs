//! Includes, sections, values, data and the choice of tests, on both platforms. Programs and files are the witnesses.

#[path = "support/folder.rs"]
mod folder;

use std::fs;

use folder::{Folder, PROGRAM};
use serde_json::{Value, json};

fn shell(script: &str) -> Value {
    match cfg!(windows) {
        true => json!({"action": "exec", "program": "cmd", "args": ["/c", script]}),
        false => json!({"action": "exec", "program": "sh", "args": ["-c", script]}),
    }
}

/// Adds a line to `log.txt`.
fn log(word: &str) -> Value {
    shell(&format!("echo {word}>> log.txt"))
}

fn with(mut step: Value, more: Value) -> Value {
    step.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    step
}

fn include(path: &str) -> Value {
    json!({"action": "include", "path": path})
}

fn folder(files: &[(&str, Value)]) -> Folder {
    let text = |content: &Value| content.as_str().map_or_else(|| format!("{content:#}"), str::to_owned);
    let texts: Vec<_> = files.iter().map(|(name, content)| (*name, text(content))).collect();
    Folder::with(&texts.iter().map(|(name, text)| (*name, text.as_str())).collect::<Vec<_>>())
}

impl Folder {
    #[track_caller]
    fn run(&self, status: i32, arguments: &[&str]) -> Value {
        let ran = self.deskhand(&[&["run", "--json"], arguments].concat());
        ran.expect(status, &[]);
        ran.json()
    }

    /// What has been logged since the last call.
    fn logged(&self) -> String {
        let file = self.0.path().join("log.txt");
        let text = fs::read_to_string(&file).unwrap_or_default();
        let _ = fs::remove_file(file);
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn an_include_has_its_own_variables_and_its_failure_names_its_file_and_line() {
    let greet = |who: &str| with(include("shared/greet.json"), json!({"variables": {"who": who}}));
    let flow = json!({"before": [greet("Ada")], "steps": [greet("Bo"), log("{{who}}"), include("shared/fail.json"), log("never")]});
    let folder = folder(&[
        ("flows/main.json", flow),
        ("flows/shared/greet.json", json!([include("inner.json")])),
        ("flows/shared/inner.json", json!({"steps": [log("{{who}}")]})),
        ("flows/shared/fail.json", json!([shell("exit 3")])),
    ]);
    let report = folder.run(1, &["flows/main.json", "--var", "who=Cy"]);
    assert_eq!(folder.logged(), "Ada Bo Cy");
    let failed = &report["steps"][3];
    assert_eq!([&failed["file"], &failed["found"]], ["flows/shared/fail.json", "status 3"]);
    assert_eq!([&failed["line"], &report["failedStep"]], [2, 4]);
    assert_eq!(report["steps"][0]["section"], "before");
}

#[test]
fn a_cycle_and_a_fault_in_an_included_file_are_refused_before_any_step() {
    let folder = folder(&[
        ("cycle/a.json", json!({"steps": [log("a"), include("b.json")]})),
        ("cycle/b.json", json!({"steps": [include("a.json")]})),
        ("main.json", json!({"steps": [log("a"), include("slip.json")]})),
        ("slip.json", json!([{"action": "clik"}])),
    ]);
    folder.deskhand(&["run", "cycle"]).expect(2, &["cycle/a.json > cycle/b.json > cycle/a.json"]);
    folder.deskhand(&["validate", "main.json"]).expect(2, &["slip.json:3:15: step 1: \"clik\""]);
    assert_eq!(folder.logged(), "");
}

#[test]
fn after_runs_whole_after_a_failure_or_a_timeout_and_hides_neither() {
    let after = json!([{"action": "exec", "program": "no-such-program"}, log("{{unsaved}}"), log("tidied")]);
    let saves = with(shell("echo x"), json!({"saveAs": "unsaved"}));
    let sleep = json!({"action": "wait", "timeoutMs": 600_000, "backend": "web"});
    let folder = folder(&[
        (
            "fails.json",
            json!({"stopOnFailure": false, "before": [shell("exit 4")], "steps": [saves], "after": after}),
        ),
        ("slow.json", json!({"timeoutSeconds": 5, "steps": [sleep], "after": [log("tidied")]})),
        ("untidy.json", json!({"steps": [log("ran")], "after": [shell("exit 5")]})),
    ]);
    let report = folder.run(1, &["fails.json"]);
    assert!(report["errorMessage"].as_str().unwrap().contains("status 4"), "{report:#}");
    assert_eq!(
        column(&report["steps"], "status"),
        json!(["failed", "skipped", "error", "skipped", "passed"])
    );
    assert_eq!(folder.run(1, &["slow.json"])["errorType"], "timeout");
    assert_eq!(folder.run(1, &["untidy.json"])["failedStep"], 2);
    assert_eq!(folder.logged(), "tidied tidied ran");
}

#[test]
fn a_saved_value_is_cut_out_and_stays_text() {
    let print = if cfg!(windows) { "type order.txt" } else { "cat order.txt" };
    let program = std::path::absolute(PROGRAM).unwrap().display().to_string();
    let refusal = |path: &str| json!({"action": "exec", "processPath": format!("\"{program}\" validate {path}"), "exitStatus": 2});
    let steps = json!([
        with(shell(print), json!({"saveAs": "id", "pattern": "Order (.*) placed"})),
        refusal("{{id}}"),
        with(
            shell(print),
            json!({"assertions": [{"type": "text_matches", "expected": "^Order {{id}} placed$"}]})
        ),
        with(shell(print), json!({"saveAs": "none", "pattern": "Invoice (.*)"})),
    ]);
    let folder = folder(&[
        ("flow.json", json!({"steps": steps})),
        ("order.txt", json!("Order a \"(b {{flowDir}} placed\n")),
    ]);
    let report = folder.run(1, &["flow.json"]);
    assert!(
        report["steps"][1]["output"]["stderr"].as_str().unwrap().contains("Cannot read a \"(b {{flowDir}}:"),
        "{report:#}"
    );
    assert_eq!((&report["failedStep"], &report["steps"][3]["expected"]), (&json!(4), &json!("Invoice (.*)")));
}

#[test]
fn each_attempt_has_an_empty_folder_that_prune_deletes() {
    let file = "{{runDir}}/made.txt";
    let checks = json!([
        {"type": "file_exists", "path": file},
        {"type": "file_contains", "path": file, "expected": "hello", "exact": false},
        {"type": "file_contains", "path": file, "expected": "hello", "caseSensitive": true, "timeoutMs": 0},
    ]);
    let script = if cfg!(windows) { "echo %WORD%>> made.txt" } else { "echo $WORD>> made.txt" };
    let step =
        with(shell(script), json!({"cwd": "{{runDir}}", "env": {"WORD": "Hello"}, "assertions": checks}));
    let folder = folder(&[("flow.json", json!({"steps": [step]}))]);
    let report = folder.run(1, &["flow.json", "--retries", "1"]);
    assert_eq!(column(&report["steps"][0]["assertionResults"], "passed"), json!([true, true, false]));
    let made = std::path::Path::new(report["runDir"].as_str().unwrap()).join("made.txt");
    assert_eq!(fs::read_to_string(&made).unwrap().trim(), "Hello");
    folder.deskhand(&["reports", "prune", "--keep", "0"]).expect(0, &[]);
    assert_eq!(fs::read_dir(folder.0.path().join("home/reports")).unwrap().count(), 0);
}

#[test]
fn each_row_is_a_test_in_shards_junit_and_last_failed() {
    let steps = json!([log("{{Name}}"), shell("exit {{Exit_status}}")]);
    let folder = folder(&[
        ("flows/people.json", json!({"testName": "Greets", "data": "people.csv", "steps": steps})),
        (
            "flows/people.csv",
            json!("\u{feff}Staff;\r\n;\r\nName;Exit status\r\nAda;0\r\nBo;1\r\n;\r\nCy;0\r\n"),
        ),
    ]);
    let suite = folder.run(1, &["flows/people.json", "--junit", "results.xml"]);
    assert_eq!(
        column(&suite["flows"], "testName"),
        json!(["Greets [1: Ada]", "Greets [2: Bo]", "Greets [3: Cy]"])
    );
    assert!(
        fs::read_to_string(folder.0.path().join("results.xml")).unwrap().contains("name=\"Greets [2: Bo]\"")
    );
    assert_eq!(folder.logged(), "Ada Bo Cy");
    folder.run(0, &["flows", "--shard", "1/2"]);
    assert_eq!(folder.logged(), "Ada Cy");
    folder.run(1, &["flows", "--last-failed", "--repeat", "2"]);
    assert_eq!(folder.logged(), "Bo Bo");
}

#[test]
fn tags_and_skip_choose_among_the_tests_and_other_files_do_not_stop_the_run() {
    let folder = folder(&[
        (
            "flows/a.json",
            json!({"tags": ["smoke"], "data": "rows.json", "steps": [include("shared/log.json")]}),
        ),
        ("flows/b.json", json!({"tags": ["Smoke", "slow"], "steps": [log("b")]})),
        ("flows/c.json", json!({"skip": "Ticket 12", "steps": [log("{{secret:MISSING}}")]})),
        ("flows/rows.json", json!([{"word": "a"}])),
        ("flows/shared/log.json", json!({"testName": "Logs", "steps": [log("{{word}}")]})),
        ("flows/users.json", json!({"users": [{"name": "Ada"}]})),
    ]);
    let suite = folder.run(0, &["flows", "--junit", "results.xml"]);
    assert_eq!(column(&suite["flows"], "status"), json!(["passed", "passed", "skipped"]));
    assert!(
        fs::read_to_string(folder.0.path().join("results.xml"))
            .unwrap()
            .contains("<skipped message=\"Ticket 12\"/>")
    );
    assert_eq!(folder.logged(), "a b");
    folder.run(0, &["flows", "--tag", "smoke", "--exclude-tag", "slow"]);
    folder.deskhand(&["run", "flows", "--last-failed"]).expect(0, &["None of these flows failed"]);
    folder.deskhand(&["run", "flows", "--tag", "smok"]).expect(2, &["The tags are: Smoke, slow, smoke."]);
    folder.run(0, &["flows", "--dry-run"]);
    assert_eq!(folder.logged(), "a");
    fs::write(folder.0.path().join("flows/d.json"), json!({"stepz": [log("d")]}).to_string()).unwrap();
    folder.deskhand(&["run", "flows"]).expect(2, &["stepz"]);
}

#[test]
fn a_program_outside_the_allowlist_ends_the_flow_without_its_after() {
    let folder = folder(&[
        ("flow.json", json!({"steps": [log("ran")], "after": [log("tidied")]})),
        ("home/config.json", json!({"settings": {"allowedProcesses": ["mousepad"]}})),
    ]);
    let report = folder.run(3, &["flow.json"]);
    assert_eq!(column(&report["steps"], "status"), json!(["error", "skipped"]));
    assert_eq!(folder.logged(), "");
}

#[test]
fn a_secret_stays_masked_as_a_pattern_an_argument_a_cell_and_a_part() {
    let program = std::path::absolute(PROGRAM).unwrap().display().to_string();
    let echo = |word: &str| json!({"action": "exec", "processPath": format!("\"{program}\" validate {word}"), "exitStatus": 2});
    let print = shell(if cfg!(windows) { "echo %PW%" } else { "echo $PW" });
    let steps = json!([
        with(print.clone(), json!({"assertions": [{"type": "text_matches", "expected": "^{{cell}}$"}]})),
        echo("{{secret:PW}}"),
        with(print, json!({"saveAs": "part", "pattern": "^(.{12})"})),
        echo("{{part}}"),
    ]);
    let folder = folder(&[("flow.json", json!({"data": [{"cell": "{{secret:PW}}"}], "steps": steps}))]);
    let mut run = std::process::Command::new(PROGRAM);
    let ran = folder.finish(run.args(["run", "flow.json", "--json"]).env("PW", "correct-horse battery"), b"");
    ran.expect(0, &[]);
    assert!(!ran.stdout.contains("correct") && !ran.stdout.contains("battery"), "{}", ran.stdout);
}

#[test]
fn a_program_cannot_print_a_secret_that_its_flow_has_not_used() {
    let print = shell(if cfg!(windows) {
        "echo %PW% %DESKHAND_SECRET_KEY%"
    } else {
        "echo $PW $DESKHAND_SECRET_KEY"
    });
    let folder = folder(&[
        ("flows/a.json", json!({"steps": [print]})),
        ("flows/b.json", json!({"steps": [log("{{secret:PW}}")]})),
    ]);
    let mut run = std::process::Command::new(PROGRAM);
    run.args(["run", "flows", "--json"])
        .envs([("PW", "correct-horse"), ("DESKHAND_SECRET_KEY", "battery-staple")]);
    let ran = folder.finish(&mut run, b"");
    ran.expect(0, &[]);
    let suite: Value = serde_json::from_str(&ran.stdout).unwrap();
    let printed = suite["reports"][0]["steps"][0]["output"]["stdout"].as_str().unwrap();
    assert_eq!(printed.trim_end(), "•••••••• ••••••••");
    assert!(!ran.stdout.contains("correct") && !ran.stdout.contains("battery"), "{}", ran.stdout);
}

#[test]
fn slips_that_would_pass_or_destroy_are_refused() {
    let folder = folder(&[
        ("pipe.json", json!({"steps": [{"action": "exec", "processPath": "echo a | grep b"}]})),
        ("rows.json", json!({"data": "rows.csv", "steps": [shell("exit {{status}}")]})),
        ("rows.csv", json!("status\n0\n1\n")),
        ("idle.json", json!({"steps": [with(log("never"), json!({"skip": "Broken"}))]})),
    ]);
    folder.deskhand(&["validate", "pipe.json"]).expect(2, &["No shell is involved, so | would"]);
    folder.deskhand(&["run", "rows.json", "--junit", "rows.csv"]).expect(2, &["not written over"]);
    assert_eq!(folder.run(0, &["idle.json"])["result"], "skipped");
    folder.run(1, &["rows.json"]);
    fs::write(folder.0.path().join("rows.csv"), "status\n0\n0\n1\n").unwrap();
    folder.run(1, &["rows.json", "--last-failed"]);
}
