//! `fill` and `type` claim only what a field really took, and keep what it held.

use deskhand_backend::WindowKind;
use serde_json::Value;

use crate::harness::{App, Desktop, TIMEOUT};

fn check_fields(script: &str, args: &[&str]) {
    let desktop = Desktop::start();
    let app = desktop.fixture(script, args);
    let pid = app.id();
    let confirms = |args: &[&str], logged: &str| -> Value {
        let result = desktop.json(&[args, &["--pid", &pid, "--timeout", TIMEOUT]].concat());
        assert_eq!(result["effect"], "confirmed", "{result}");
        assert_last(&app, logged);
        result
    };
    let fails =
        |args: &[&str], kind| desktop.fails(&[args, &["--pid", &pid, "--timeout", "2000"]].concat(), kind);

    confirms(&["type", "--background", "Я🙂", "--into", "Edit#Name"], "Name a🙂bЯ🙂");
    confirms(&["type", "b", "--into", "Edit#Name"], "Name a🙂bЯ🙂b");
    confirms(&["fill", "Edit#Name", "new"], "Name new");
    fails(&["type", "00", "--into", "Edit#Code"], "not_applied");
    assert_last(&app, "Code 00");

    confirms(
        &["type", "--background", " more", "--into", "Edit#Notes"],
        "Notes 'Head and body more' bold True",
    );
    confirms(&["type", "\nend", "--into", "Edit#Notes"], "Notes 'Head and body more\\nend' bold True");

    confirms(&["fill", "Spinner#Amount", "25000.02"], "Amount 25000.02");
    confirms(&["type", "--background", "5", "--into", "Spinner#Count"], "Count 45");
    fails(&["type", "--background", "5", "--into", "Spinner#Count"], "invalid_parameter");
    confirms(&["fill", "Spinner#Count", "7"], "Count 7");
    confirms(&["type", "1", "--into", "Spinner#Count"], "Count 71");
    fails(&["fill", "Spinner#Count", "4.25"], "not_applied");

    desktop.ok(&["click", "Button#Clear", "--pid", &pid, "--timeout", TIMEOUT]);
    let checked = confirms(&["check", "CheckBox#Lagging"], "Lagging True");
    assert_eq!(checked["route"], "pointer");

    confirms(&["fill", "DataItem#Tea", "Чай"], "Cell Чай");
    confirms(&["focus", "Button#Post"], "Cell Чай");
    confirms(&["type", "Li", "--into", "Edit#City"], "Cell Чай");
    desktop.window(|window| window.kind == WindowKind::Popup);
    desktop.ok(&["click", "Button#Post", "--pid", &pid, "--timeout", TIMEOUT]);
    assert_last(&app, "Post");
}

#[track_caller]
fn assert_last(app: &App, line: &str) {
    assert_eq!(app.log().last().map(String::as_str), Some(line), "{:#?}", app.log());
}

#[test]
fn gtk3_fields_are_read_back_exactly() {
    check_fields("editing_gtk.py", &["3"]);
}

#[test]
fn gtk4_fields_are_read_back_exactly() {
    check_fields("editing_gtk.py", &["4"]);
}

#[test]
fn qt_fields_are_read_back_exactly() {
    check_fields("editing_qt.py", &[]);
}

#[test]
fn a_click_that_a_pop_over_would_take_is_refused() {
    let desktop = Desktop::start();
    for version in ["3", "4"] {
        let app = desktop.fixture("editing_gtk.py", &[version]);
        let run = |args: &[&str]| desktop.ok(&[args, &["--pid", &app.id(), "--timeout", TIMEOUT]].concat());
        run(&["click", "Button#More"]);
        run(&["wait", "Button#Inside"]);
        desktop.fails(&["click", "Button#Post", "--pid", &app.id(), "--timeout", "500"], "element_covered");
        if version == "4" {
            let by_pixels = ["click", "ocr:Post", "--pid", &app.id(), "--timeout", "500"];
            desktop.fails(&by_pixels, "element_covered");
        }
        run(&["press", "Escape"]);
        run(&["click", "Button#Post"]);
        assert_eq!(app.log(), ["Post"]);
    }
}

#[test]
fn qt_selects_a_nested_row_in_the_background() {
    let desktop = Desktop::start();
    let app = desktop.fixture("editing_qt.py", &[]);
    desktop.ok(&["select", "--background", "Tree#Places", "Rome", "--pid", &app.id(), "--timeout", TIMEOUT]);
    assert_eq!(app.log(), ["Places ['Rome']"]);
}
