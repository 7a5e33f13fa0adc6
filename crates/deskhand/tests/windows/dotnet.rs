//! Microsoft's own WPF and Windows Forms, judged by the application's log.

use std::fs::{self, File};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::*;
use crate::mcp::Server;

const CURRENT: &str = "10.0.0";
const FRAMEWORKS: [&str; 2] = ["wpf", "forms"];
const ALL: [(&str, &str); 4] = [("wpf", CURRENT), ("forms", CURRENT), ("wpf", "3.1.32"), ("forms", "3.1.32")];

#[track_caller]
fn run_flow(desk: &Desk, app: &Fixture, steps: Value) -> Value {
    desk.write("flow.json", &json!({"testName": "Orders", "timeoutSeconds": 0, "steps": steps}));
    desk.ok(&["run", "flow.json", "--pid", &app.pid])
}

/// Waits for the last of the lines, and then expects just these after "ready".
#[track_caller]
fn expect_log(app: &Fixture, lines: &[&str]) {
    app.await_line(lines.last().unwrap());
    assert_eq!(app.lines()[1..], *lines);
}

#[test]
fn a_flow_fills_a_form_uses_menus_and_answers_a_dialog() {
    for (framework, version) in ALL {
        let desk = Desk::take();
        let app = desk.dotnet(framework, version, &[]);
        // In Core 3.1 these controls of Windows Forms have no providers of their own.
        let has_providers = (framework, version) != ALL[3];
        let fields = [
            (json!({"action": "fill", "selector": "Edit#Customer", "text": "Ü"}), "customer 'Ü'"),
            (json!({"action": "check", "selector": "Urgent"}), "urgent True"),
            (json!({"action": "click", "selector": "TreeItem#Pear"}), "place Pear"),
            (json!({"action": "click", "selector": "TreeItem#Fruit"}), "place Fruit"),
            (json!({"action": "select", "selector": "Numbers", "option": "Item 150"}), "number Item 150"),
        ];
        let others = [
            (json!({"action": "select", "selector": "ComboBox#Colour", "option": "Green"}), "colour Green"),
            (json!({"action": "menu", "path": "File > Recent > One"}), "menu One"),
            (json!({"action": "click", "selector": "Ask"}), "click Ask"),
            (json!({"action": "click", "selector": "Window#Question >> #Yes"}), "answer True"),
        ];
        let (steps, lines): (Vec<_>, Vec<_>) =
            fields.into_iter().filter(|_| has_providers).chain(others).unzip();
        run_flow(&desk, &app, json!(steps));
        app.await_line("answer True");
        // A tree of Windows Forms selects its first row when it takes the focus.
        let mut logged = app.lines().split_off(1);
        if framework == "forms" && logged.iter().filter(|line| *line == "place Fruit").count() == 2 {
            logged.remove(logged.iter().position(|line| line == "place Fruit").unwrap());
        }
        assert_eq!(logged, lines, "{framework} {version}");
    }
}

#[test]
fn a_flow_edits_a_grid_of_5000_rows() {
    for (framework, version) in ALL {
        let desk = Desk::take();
        let app = desk.dotnet(framework, version, &["5000"]);
        let cell = |row: &str, column: &str| format!("DataItem#*[row={row}][column={column}]");
        let steps = json!([
            {"action": "send_keys", "keys": "Ctrl+Tab", "selector": "ComboBox#Colour"},
            {"action": "fill", "selector": cell("P2", "Title"), "text": ""},
            {"action": "check", "selector": cell("P3", "Sold")},
            {"action": "fill", "selector": "DataItem#Part 1000", "text": "Bolt"},
        ]);
        run_flow(&desk, &app, steps);
        expect_log(&app, &["P2 title ''", "P3 sold True", "P1000 title 'Bolt'"]);

        let on = |args: &[&str]| desk.ok(&[args, &["--pid", &app.pid]].concat());
        let table = on(&["table", "Parts", "--range", "A4999:C5001"]);
        assert_eq!(table["columns"], json!(["Code", "Title", "Sold"]));
        assert_eq!(
            table["rows"],
            json!([["P4999", "Part 4999", "False"], ["P5000", "Part 5000", "True"]]),
            "{framework} {version}"
        );
        assert_eq!(on(&["table", "Parts", "--range", "A2:B2"])["rows"], json!([["P2", ""]]));
        let in_view = on(&[
            "sql",
            "SELECT count(*) FROM elements WHERE role = 'DataItem' AND name = 'Bolt' AND NOT offscreen",
        ]);
        assert_eq!(in_view["rows"], json!([[1]]), "{framework} {version}");
    }
}

#[test]
fn a_cell_with_a_list_takes_only_its_options() {
    for framework in FRAMEWORKS {
        let desk = Desk::take();
        let app = desk.dotnet(framework, CURRENT, &[]);
        let with = |status, args: &[&str]| desk.json(status, &[args, &["--pid", &app.pid]].concat());
        with(0, &["click", "TabItem#Bound"]);
        with(1, &["fill", "Cell[row=P1][column=Title]", "Nut", "--background"]);
        assert_eq!(with(0, &["select", "Cell[row=P2][column=Title]", "Bolt"])["effect"], "confirmed");
        assert_eq!(with(0, &["fill", "Cell[row=P3][column=Title]", "Part 1"])["effect"], "confirmed");
        expect_log(&app, &["P2 title 'Bolt'", "P3 title 'Part 1'"]);
    }
}

#[test]
fn bound_items_of_wpf_are_named_by_what_they_show() {
    let desk = Desk::take();
    let app = desk.dotnet("wpf", CURRENT, &[]);
    let on = |args: &[&str]| desk.ok(&[args, &["--pid", &app.pid]].concat());
    on(&["click", "TabItem#Bound"]);
    on(&["expand", "Oslo"]);
    on(&["assert", "TreeItem#Frogner"]);
    on(&["select", "ComboBox#Home", "Bergen"]);
    assert_eq!(on(&["text", "ComboBox#Home"])["text"], "Bergen");
    expect_log(&app, &["open Oslo", "home Bergen"]);
}

#[test]
fn windows_forms_lists_are_read_and_ticked_and_its_grid_validates() {
    let desk = Desk::take();
    let app = desk.dotnet("forms", CURRENT, &[]);
    let with = |status, args: &[&str]| desk.json(status, &[args, &["--pid", &app.pid]].concat());
    with(0, &["click", "TabItem#Bound"]);
    assert_eq!(with(0, &["table", "Files"])["rows"], json!([["notes", "1 KB"], ["photo", "2 MB"]]));
    with(0, &["check", "ListItem#photo"]);
    with(0, &["check", "Paid"]);
    with(0, &["fill", "Cell[row=P1][column=Count]", "7"]);
    with(1, &["fill", "Cell[row=P2][column=Count]", "many", "--timeout", "10000"]);
    expect_log(&app, &["file photo", "tag Paid", "count 7 taken", "count many refused"]);
}

#[test]
fn a_long_grid_of_windows_forms_is_read_anew_and_can_be_left() {
    let desk = Desk::take();
    let app = desk.dotnet("forms", CURRENT, &["5000"]);
    let with = |status, args: &[&str]| desk.json(status, &[args, &["--pid", &app.pid]].concat());
    with(0, &["click", "TabItem#Grid"]);
    with(1, &["fill", "DataItem#Part 2", "Nut", "--background"]);
    with(1, &["check", "Cell[row=P3][column=Sold]", "--background"]);
    with(0, &["click", "DataItem#Part 2"]);
    with(0, &["press", "F5"]);
    assert_eq!(with(0, &["text", "Cell[row=P5][column=Title]"])["text"], "Washer");
    with(0, &["press", "F6"]);
    let codes = with(0, &["sql", "SELECT name FROM elements WHERE name IN ('P6', 'P7', 'P8') ORDER BY y"]);
    assert_eq!(codes["rows"], json!([["P6"], ["P8"]]));
    // The first row is frozen now.
    with(0, &["click", "DataItem#Part 40"]);
    with(0, &["click", "TabItem#Form"]);
    with(0, &["click", "Save"]);
    expect_log(&app, &["P5 title 'Washer'", "rows 4999", "rows 5000", "click Save"]);
}

#[test]
fn bound_fields_properties_and_dates_of_windows_forms_reach_the_data() {
    let desk = Desk::take();
    let app = desk.dotnet("forms", CURRENT, &[]);
    let with = |status, args: &[&str]| desk.json(status, &[args, &["--pid", &app.pid]].concat());
    with(0, &["click", "TabItem#Editors"]);
    with(0, &["fill", "Note", "Nut", "--background"]);
    with(0, &["select", "Kind", "Bolt", "--background"]);
    with(0, &["check", "Sold", "--background"]);
    with(1, &["fill", "Owner", "Eve", "--background"]);
    with(0, &["fill", "Owner", "Bob"]);
    with(0, &["select", "Day", "Saturday"]);
    with(0, &["fill", "Due", "2030-12-31"]);
    with(0, &["fill", "Due", "14:30", "--background"]);
    with(1, &["fill", "Due", "2050-01-01"]);
    assert_eq!(with(1, &["fill", "Note", "", "--background"])["errorType"], "not_applied");
    let _in_front = desk.fixture("other");
    with(0, &["fill", "Note", "Bolt", "--background"]);
    app.await_line("P7 title 'Bolt'");
    with(0, &["click", "Apply", "--background"]);
    expect_log(
        &app,
        &[
            "P7 title 'Nut'",
            "P1 title 'Bolt'",
            "P7 sold True",
            "property Owner Bob",
            "property Day Saturday",
            "due 2030-12-31T07:08:00",
            "due 2030-12-31T14:30:00",
            "P7 title 'Bolt'",
            "click Apply",
        ],
    );
}

#[test]
fn bound_fields_and_templated_rows_of_wpf_are_filled_read_and_reached() {
    let desk = Desk::take();
    let app = desk.dotnet("wpf", CURRENT, &[]);
    let with = |status, args: &[&str]| desk.json(status, &[args, &["--pid", &app.pid]].concat());
    with(0, &["click", "TabItem#Editors"]);
    with(0, &["fill", "Note", "Nut", "--background"]);
    app.await_line("P7 title 'Nut'");
    let rows = with(0, &["table", "Files", "--range", "A29:C30"])["rows"].take();
    assert_eq!(rows, json!([["P29", "Part 29", "False"], ["P30", "Part 30", "True"]]));
    with(0, &["click", "Cell[row=P20][column=Code]"]);
    with(0, &["click", "ListItem#Stop 55"]);
    let stops: Vec<_> = (1..=60).map(|number| [format!("Stop {number}")]).collect();
    assert_eq!(with(0, &["table", "Stops"])["rows"], json!(stops));
    let _in_front = desk.fixture("other");
    with(1, &["fill", "Note", "Bolt", "--background"]);
    assert_eq!(with(0, &["text", "Note"])["text"], "Nut");
    expect_log(&app, &["P7 title 'Nut'", "file P20", "stop Stop 55"]);
}

#[test]
fn keys_reach_a_field_after_a_menu_was_only_read() {
    for framework in FRAMEWORKS {
        let desk = Desk::take();
        let app = desk.dotnet(framework, CURRENT, &[]);
        let on = |args: &[&str]| desk.ok(&[args, &["--pid", &app.pid]].concat());
        on(&["click", "Edit#Customer"]);
        on(&["menu", "File > New", "--expect", "enabled"]);
        on(&["type", "--into", "Edit#Customer", "f"]);
        expect_log(&app, &["customer 'f'"]);
    }
}

#[test]
fn menus_lists_and_dialogs_work_in_the_background() {
    for framework in FRAMEWORKS {
        let desk = Desk::take();
        let app = desk.dotnet(framework, CURRENT, &[]);
        let on = |args: &[&str]| desk.ok(&[args, &["--background", "--pid", &app.pid]].concat());
        on(&["menu", "File > Wrap"]);
        assert_eq!(on(&["menu", "File > Wrap", "--state"])["text"], "enabled, checked");
        on(&["menu", "File > Recent > One"]);
        assert_eq!(on(&["select", "Colour", "Blue"])["effect"], "confirmed");
        assert_eq!(on(&["scroll", "down", "Numbers"])["effect"], "confirmed");
        on(&["click", "Ask"]);
        on(&["click", "Button#Yes"]);
        expect_log(&app, &["menu Wrap", "menu One", "colour Blue", "click Ask", "answer True"]);
    }
}

#[test]
fn what_wpf_has_collapsed_is_absent_and_an_expander_opens() {
    for version in [CURRENT, ALL[2].1] {
        let desk = Desk::take();
        let app = desk.dotnet("wpf", version, &[]);
        let with = |status, args: &[&str]| desk.json(status, &[args, &["--pid", &app.pid]].concat());
        with(0, &["assert", "Button#Undo", "--gone"]);
        with(1, &["click", "Undo", "--background", "--timeout", "0"]);
        with(0, &["click", "Reveal"]);
        with(0, &["wait", "Order accepted"]);
        assert_eq!(with(0, &["expand", "Details"])["effect"], "confirmed");
        assert_eq!(with(0, &["collapse", "Details", "--background"])["effect"], "confirmed");
        assert_eq!(with(0, &["scroll", "down", "Numbers"])["effect"], "confirmed");
        expect_log(&app, &["click Reveal", "expanded", "collapsed"]);
    }
}

#[test]
fn elements_have_their_class_and_framework() {
    let desk = Desk::take();
    let app = desk.dotnet("wpf", CURRENT, &[]);
    let on = |args: &[&str]| desk.ok(&[args, &["--pid", &app.pid]].concat());
    let found = on(&["find", "#*[class=ListBox][framework=WPF]"])["elements"].take();
    assert_eq!(
        [&found[0]["name"], &found[0]["className"], &found[0]["framework"], &found[1]],
        [&json!("Numbers"), &json!("ListBox"), &json!("WPF"), &Value::Null]
    );
    assert_eq!(
        on(&["sql", "SELECT role, framework FROM elements WHERE class_name = 'Menu'"])["rows"],
        json!([["MenuBar", "WPF"]])
    );
}

#[test]
fn a_recording_replays() {
    for framework in FRAMEWORKS {
        let desk = Desk::take();
        let app = desk.dotnet(framework, CURRENT, &[]);
        let read = |name: &str| fs::read_to_string(desk.path(name)).unwrap_or_default();
        let mut command =
            desk.deskhand(&["record", "-o", "recorded.json", "--pid", &app.pid, "--timeout", TIMEOUT]);
        let said = File::create(desk.path("said")).unwrap();
        let mut recorder = Running(command.stdout(said.try_clone().unwrap()).stderr(said).spawn().unwrap());
        eventually("its first line", || read("said").ends_with('\n').then_some(()));
        // Another deskhand process plays the person.
        for words in [
            &["click", "Edit#Customer"][..],
            &["type", "A"],
            &["click", "Urgent"],
            &["menu", "File > New"],
            &["click", "Save"],
        ] {
            desk.ok(&[words, &["--pid", &app.pid]].concat());
        }
        eventually("the last step", || read("recorded.json").contains("Save").then_some(()));
        drop(app);
        assert!(recorder.0.wait().unwrap().success(), "{}", read("said"));

        let fresh = desk.dotnet(framework, CURRENT, &[]);
        desk.ok(&["run", "recorded.json", "--pid", &fresh.pid]);
        expect_log(&fresh, &["customer 'A'", "urgent True", "menu New", "click Save"]);
    }
}

#[test]
fn attach_a_rule_and_mcp_each_operate_the_form() {
    for framework in FRAMEWORKS {
        let desk = Desk::take();
        let app = desk.dotnet(framework, CURRENT, &[]);
        let name = format!("{framework}-fixture");
        let quietly = |args: &[&str]| {
            Running(desk.deskhand(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
        };

        let attach = quietly(&["attach", "--no-frame", "--pid", &app.pid, "--timeout", TIMEOUT]);
        let view = || fs::read_to_string(desk.path("ds_profiles/orders.a11y.snap")).ok();
        eventually("the view", || view().filter(|view| view.contains("\"Urgent\"")));
        let queue = rusqlite::Connection::open(desk.path("ds_profiles/orders.db")).unwrap();
        queue.busy_timeout(std::time::Duration::from_secs(120)).unwrap();
        queue
            .execute_batch("INSERT INTO inject (action, text, target) VALUES ('click', '', 'Urgent')")
            .unwrap();
        app.await_line("urgent True");
        drop(attach);

        let mut server = Server::start(&mut desk.deskhand(&["mcp", "--timeout", TIMEOUT]));
        let snapshot = server.call("inspect_window", json!({"app": name}));
        assert!(snapshot.to_string().contains("Colour"), "{snapshot}");
        server.call(
            "act",
            json!({"app": name, "steps": [{"action": "select", "selector": "Colour", "option": "Blue"}]}),
        );
        drop(server);

        let rule = json!({"targetApp": name, "matchText": "Save", "maxExecutionsPerSession": 1});
        desk.write("config.json", &json!({"rules": [rule]}));
        let _watch = quietly(&["watch", "--timeout", TIMEOUT]);
        expect_log(&app, &["urgent True", "colour Blue", "click Save"]);
    }
}

#[test]
fn a_suite_answers_a_dialog_checks_a_table_and_a_picture_and_mends_itself() {
    let desk = Desk::take();
    let app = desk.dotnet("forms", CURRENT, &[]);
    let checks = json!([
        {"type": "table_equals", "selector": "Files", "expected": [["notes", "1 KB"], ["photo", "2 MB"]]},
        {"type": "count", "selector": "Files >> ListItem#*", "expected": 2},
        {"type": "state", "selector": "ListItem#photo", "expected": "unchecked"},
        {"type": "screenshot_matches", "selector": "Files", "expected": "files"},
    ]);
    let flow = |tab: &str| {
        json!({
            "timeoutSeconds": 0,
            "whenever": [{"selector": "Window#Question", "steps": [{"action": "click", "selector": "Window#Question >> #Yes"}]}],
            "steps": [
                {"action": "click", "selector": "Ask"},
                {"action": "click", "selector": tab, "timeoutMs": 15_000},
                {"action": "assert", "assertions": checks},
            ],
        })
    };
    desk.write("flow.json", &flow("TabItem#Bound"));
    desk.ok(&["run", "flow.json", "--pid", &app.pid, "--update-baselines"]);
    assert!(desk.path("baselines/windows/files.png").is_file());
    expect_log(&app, &["click Ask", "answer True"]);

    let mut renamed = flow("TabItem#Bound data");
    renamed["steps"].as_array_mut().unwrap().remove(0);
    desk.write("flow.json", &renamed);
    desk.ok(&["run", "flow.json", "--pid", &app.pid, "--mend"]);
    assert!(fs::read_to_string(desk.path("flow.json")).unwrap().contains("\"TabItem#Bound\""));
}

/// Runs a script that starts the WPF fixture, and gives what that logged after "ready".
fn logged_under_python(script: &str, packages: &str) -> Vec<String> {
    let desk = Desk::take();
    let given = |name| std::env::var(format!("DESKHAND_TEST_{name}")).expect("`cargo xtask test` sets this");
    let mut python = std::process::Command::new(given("PYTHON"));
    python.args(["-c", script, &format!("{}/{CURRENT}/wpf-fixture.exe", given("DOTNET"))]);
    python.arg(desk.path("wpf.log")).arg(env!("CARGO_BIN_EXE_deskhand"));
    let ran = python.env("PYTHONPATH", given(packages)).env("DESKHAND_HOME", desk.path("")).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    fs::read_to_string(desk.path("wpf.log")).unwrap().lines().skip(1).map(String::from).collect()
}

#[test]
fn the_wheel_drives_wpf_and_ends_what_it_launched() {
    assert_eq!(
        logged_under_python(include_str!("../fixtures/dotnet_client.py"), "WHEEL"),
        ["customer 'Ü'", "urgent True", "colour Green", "menu One"]
    );
}

#[test]
fn a_suite_for_winappdriver_drives_wpf() {
    assert_eq!(
        logged_under_python(include_str!("../fixtures/winappdriver_suite.py"), "CLIENTS"),
        [
            "customer 'Ü'",
            "customer ''",
            "urgent True",
            "colour Green",
            "menu One",
            "click Ask",
            "answer True"
        ]
    );
}
