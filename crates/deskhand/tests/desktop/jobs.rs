//! Ordinary jobs in real applications, with the commands that a new user would try first.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Desktop, PageServer, TIMEOUT, eventually, is_running};

const TWO_LINES: &str = "Grüße, 世界 🙂\nsecond line";

/// An application that deskhand has launched.
struct Job {
    desktop: Desktop,
    pid: String,
}

impl Job {
    fn launch(command: &[&str]) -> Self {
        Self::launch_on(Desktop::start(), command)
    }

    fn launch_on(desktop: Desktop, command: &[&str]) -> Self {
        let launched = desktop.json(&[&["launch", "--timeout", TIMEOUT, "--"], command].concat());
        Self { pid: launched["window"]["pid"].to_string(), desktop }
    }

    #[track_caller]
    fn run(&self, args: &[&str]) -> Value {
        self.desktop.json(&[args, &["--pid", &self.pid, "--timeout", TIMEOUT]].concat())
    }

    #[track_caller]
    fn confirms(&self, args: &[&str]) {
        let result = self.run(args);
        assert_eq!(result["effect"], "confirmed", "{result}");
    }

    #[track_caller]
    fn await_file(&self, name: &str, holds: impl Fn(&str) -> bool) {
        eventually(name, || fs::read_to_string(self.desktop.path(name)).ok().filter(|text| holds(text)));
    }

    fn path(&self, name: &str) -> String {
        self.desktop.path(name).display().to_string()
    }
}

#[test]
fn mousepad_saves_two_lines_through_its_menu_and_closes_without_saving_a_third() {
    let job = Job::launch(&["mousepad"]);
    job.confirms(&["type", TWO_LINES]);
    job.run(&["menu", "File > Save As"]);
    job.confirms(&["fill", "Edit#Name:", &job.path("note.txt")]);
    job.run(&["click", "Button#Save"]);
    job.await_file("note.txt", |text| text == TWO_LINES);

    job.run(&["wait", "--gone", "Window#Save As"]);
    job.confirms(&["type", "\nunsaved"]);
    let closing = job.desktop.fails(&["close", "--pid", &job.pid, "--timeout", TIMEOUT], "not_applied");
    assert!(closing["errorMessage"].as_str().unwrap().contains("Save Changes"), "{closing}");
    job.run(&["click", "Button#Don't Save"]);
    eventually("mousepad to end", || (!is_running(job.pid.parse().unwrap())).then_some(()));
    job.await_file("note.txt", |text| text == TWO_LINES);
}

#[test]
fn galculator_multiplies() {
    let job = Job::launch(&["galculator"]);
    for key in ["1", "2", "\"*\"", "3", "4", "="] {
        job.run(&["click", &format!("Button#{key}")]);
    }
    assert_eq!(job.run(&["text", "Edit#*"])["text"], "408");
}

#[test]
fn featherpad_saves_under_a_new_name() {
    let job = Job::launch(&["featherpad", "--standalone"]);
    job.run(&["wait", "Edit#*[focused]"]);
    job.confirms(&["type", TWO_LINES]);
    job.run(&["menu", "File > Save As"]);
    job.confirms(&["fill", "Edit#File name:", &job.path("note.txt")]);
    job.run(&["click", "Button#Save"]);
    job.await_file("note.txt", |text| text.trim_end() == TWO_LINES);
}

#[test]
fn calc_shows_its_filled_cells_and_adds_three_numbers() {
    let desktop = Desktop::start();
    desktop.sandbox.write("sums.fods", include_str!("../fixtures/sums.fods"));
    let job = Job::launch_on(desktop, &["soffice", "--norestore", "--nologo", "sums.fods"]);
    job.run(&["wait", "DataItem#*[value=\"Total\"]"]);
    let snapshot = job.run(&["snapshot"]);
    let cells: Vec<_> = snapshot["text"]
        .as_str()
        .unwrap()
        .lines()
        .filter(|line| line.contains("DataItem") && !line.contains("focused"))
        .collect();
    assert!(
        matches!(cells[..], [cell] if cell.contains("\"B4\"") && cell.contains("\"Total\"")),
        "{cells:?}"
    );

    let empty = &job.run(&["find", "#D9"])["elements"][0]["boundingRect"];
    let moved = |key: &str, step: i64| empty[key].as_i64().unwrap() + step;
    let point = format!("point:{},{}", moved("x", 9), moved("y", moved("height", 5)));
    assert_eq!(job.run(&["find", &point])["elements"][0]["name"], "D10");

    for (cell, number) in [("#A1", "10"), ("#A2", "20"), ("#A3", "12")] {
        job.confirms(&["fill", cell, number]);
    }
    job.confirms(&["fill", "#B1", "ban"]);
    job.confirms(&["type", "ana", "--into", "#B1"]);
    assert_eq!(job.run(&["text", "#B1"])["text"], "banana");
    job.confirms(&["fill", "#B1", ""]);
    job.run(&["fill", "#A4", "=SUM(A1:A3)"]);
    assert_eq!(job.run(&["text", "#A4"])["text"], "42");
    let rows = json!([["10", ""], ["20", ""], ["12", ""], ["42", "Total"]]);
    assert_eq!(job.run(&["table", "Table#*", "--range", "A1:B4"])["rows"], rows);
    job.confirms(&["fill", "#C300", "far away"]);
    job.run(&["press", "Ctrl+S"]);
    job.await_file("sums.fods", |sheet| sheet.contains("office:value=\"42\"") && sheet.contains("far away"));
}

fn fills_the_form(job: &Job, server: &PageServer) {
    job.run(&["wait", "Edit#Name"]);
    job.confirms(&["fill", "Edit#Name", "Zoë 世界"]);
    job.confirms(&["check", "Agree"]);
    job.confirms(&["select", "ComboBox#Colour", "Blue"]);
    let table = job.run(&["table", "Prices"]);
    assert_eq!(
        (&table["columns"], &table["rows"]),
        (&json!(["Fruit", "Price"]), &json!([["Apple", "3"], ["Pear", "4"]]))
    );

    let covered = |button: &str| {
        job.desktop.fails(&["click", button, "--pid", &job.pid, "--timeout", "1500"], "element_covered")
    };
    assert_eq!(covered("Delete")["errorMessage"], r#"Button "Delete" is covered by Image "Glass"."#);
    covered("Erase");

    job.run(&["click", "Button#Send"]);
    server.await_request("/sent?name=Zo%C3%AB+%E4%B8%96%E7%95%8C&agree=on&colour=Blue");
    assert!(!format!("{:?}", server.requests()).contains("/pressed"));
}

#[test]
fn chromium_fills_a_form_and_presses_nothing_that_is_covered() {
    let (desktop, server) =
        (Desktop::start(), PageServer::start(&[("/", include_str!("../fixtures/form.html"))]));
    let pid = desktop.chromium(&server.url("/")).id();
    fills_the_form(&Job { desktop, pid }, &server);
}

#[test]
fn firefox_fills_a_form_and_presses_nothing_that_is_covered() {
    let (desktop, server) =
        (Desktop::start(), PageServer::start(&[("/", include_str!("../fixtures/form.html"))]));
    fs::create_dir(desktop.path("profile")).unwrap();
    desktop.sandbox.write("profile/user.js", include_str!("../fixtures/firefox-preferences.txt"));
    let job = Job::launch_on(
        desktop,
        &["firefox-esr", "--offline", "--no-remote", "--profile", "profile", &server.url("/")],
    );
    fills_the_form(&job, &server);
}

#[test]
fn a_far_row_of_a_virtual_list_is_revealed_and_one_past_its_end_is_not() {
    let page = include_str!("../fixtures/virtual_list.html");
    let (desktop, server) = (Desktop::start(), PageServer::start(&[("/", page)]));
    let job = Job { pid: desktop.chromium(&server.url("/")).id(), desktop };
    job.run(&["wait", "Row 1"]);
    job.confirms(&["reveal", "Row 4321"]);
    job.run(&["click", "Row 4321"]);
    server.await_request("/clicked?Row%204321");
    job.desktop.fails(&["reveal", "Row 5001", "--pid", &job.pid, "--timeout", TIMEOUT], "scroll_exhausted");
}

#[test]
fn gtk4_away_from_the_corner_takes_a_tick_and_a_choice() {
    let job = Job::launch_on(Desktop::with_variables(&[("GSK_RENDERER", "cairo")]), &["gtk4-widget-factory"]);
    let window = job.desktop.window(|window| window.pid.to_string() == job.pid);
    job.desktop.tool("xdotool", &["windowmove", &window.id.0.to_string(), "90", "60"]);
    job.desktop.window(|moved| moved.id == window.id && moved.bounds.x >= 90);

    let second = job.run(&["find", "CheckBox#checkbutton"])["elements"][1]["ref"].clone();
    job.confirms(&["check", second.as_str().unwrap()]);
    job.confirms(&["select", "ComboBox#*[nth=1]", "Mickey Mouse"]);
    let seen = job
        .desktop
        .tool(crate::harness::PYTHON, &[crate::harness::fixture_path("witness.py").to_str().unwrap()]);
    let boxes: Vec<_> = seen.lines().filter(|line| line.starts_with("check box|checkbutton|")).collect();
    assert_eq!(boxes[1], "check box|checkbutton|checked|");
    assert!(seen.contains("||Mickey Mouse\n"), "{seen}");

    // A page that was once shown keeps its bounds and states.
    job.run(&["click", "TabItem#Page 2"]);
    job.run(&["wait", "--gone", "CheckBox#checkbutton"]);
    job.run(&["click", "TabItem#Page 1"]);
    job.run(&["wait", "CheckBox#checkbutton"]);
}

#[test]
fn a_terminal_with_no_tree_is_read_and_waited_on() {
    let script =
        "echo Harbour boats; read word; echo \"$word\" > typed; echo Finished counting; exec sleep 600";
    let job = Job::launch(&["xterm", "-fa", "DejaVu Sans Mono", "-fs", "12", "-e", "sh", "-c", script]);
    let no_tree = job.desktop.fails(&["snapshot", "--pid", &job.pid], "accessibility_off");
    assert!(no_tree["hint"].as_str().unwrap().contains("deskhand ocr"));
    job.run(&["wait", "ocr:Harbour"]);
    let read = job.run(&["ocr"]);
    assert!(read["text"].as_str().unwrap().contains("Harbour boats"), "{read}");
    job.desktop.fails(&["wait", "ocr:Finished", "--pid", &job.pid, "--timeout", "0"], "timeout");

    job.run(&["type", "anchor\n"]);
    assert_eq!(job.run(&["wait", "ocr:Finished"])["warningCode"], "OcrFallbackUsed");
    job.await_file("typed", |text| text == "anchor\n");

    let steps = json!([{ "action": "assert_exists", "selector": "ocr:Finished" }]);
    job.desktop
        .sandbox
        .write("flow.json", json!({ "testName": "Sight", "targetApp": "xterm", "steps": steps }).to_string());
    let report = job.desktop.json(&["run", "flow.json", "--timeout", TIMEOUT]);
    assert_eq!(report["result"], "passed_with_warnings");
    assert_eq!(
        (&report["steps"][0]["status"], &report["steps"][0]["warningCode"]),
        (&json!("warning"), &json!("OcrFallbackUsed"))
    );
}
