//! What is disabled, hidden or secret, and which element a ref names.

use serde_json::json;

use super::Target;
use crate::harness::{Desktop, PageServer};

#[test]
fn rows_of_a_disabled_qt_tree_are_disabled_until_it_is_enabled() {
    let window = Target::fixture("states_qt.py");
    window.run(&["wait", "Work[!enabled]"]);
    window.fails(&["click", "Work"], "element_disabled", "is disabled");
    window.fails(&["assert", "Work[enabled]"], "element_not_found", "");
    assert_eq!(
        window.run(&["sql", "SELECT enabled FROM elements WHERE name = 'Work'"])["rows"],
        json!([[0]])
    );
    window.run(&["click", "Unlock"]);
    window.run(&["click", "Work"]);
    assert_eq!(window.app.await_line("clicked Work"), ["clicked Work"]);
}

#[test]
fn hidden_qt_cells_are_absent_and_those_out_of_view_are_not() {
    let window = Target::fixture("states_qt.py");
    for shown in ["Town 39", "Kind 39"] {
        window.run(&["wait", shown]);
    }
    for hidden in ["Salary 0", "Salary 39", "Owner 0", "Name 1"] {
        window.run(&["assert", hidden, "--gone"]);
    }
    let table = window.run(&["table", "People"]);
    assert_eq!(
        (&table["columns"], &table["rows"][1]),
        (&json!(["Name", "Town"]), &json!(["Name 2", "Town 2"]))
    );
}

#[test]
fn a_ref_does_not_pass_to_the_qt_widget_that_takes_its_address() {
    let window = Target::fixture("states_qt.py");
    window.run(&["click", "Replace"]);
    let old = window.run(&["wait", "New+"])["element"]["ref"].as_str().unwrap().to_owned();
    window.run(&["click", "Replace"]);
    window.run(&["wait", "New++"]);
    window.fails(&["click", &old], "element_stale", "");
    window.run(&["click", "New++"]);
    assert_eq!(window.app.await_line("clicked New++"), ["clicked New++"]);
}

#[test]
fn text_that_gtk4_hides_is_never_printed() {
    let window = Target::fixture("widgets_gtk4.py");
    assert_eq!(window.run(&["text", "Plain"])["text"], "in the open");
    for command in [&["fill", "Pin", "hunter2!"][..], &["type", "?", "--into", "Pin"]] {
        let result = window.run(command).to_string();
        assert!(!result.contains("hunter2"), "{result}");
    }
    window.app.await_line("pin hunter2!?");
    for command in [&["text", "Pin"][..], &["text", "Phrase"], &["find", "Edit#*"], &["snapshot", "--all"]] {
        let result = window.run(command).to_string();
        assert!(
            result.contains("••••••••") && !result.contains("hunter2") && !result.contains("swordfish"),
            "{result}"
        );
    }
}

#[test]
fn neither_a_bubble_nor_an_undrawn_row_of_chromium_counts_as_gone() {
    let rows: String =
        (1..=4).map(|row| format!("<div role=option aria-setsize=5000>Row {row}</div>")).collect();
    let page = format!("<title>Rows</title><div role=listbox>{rows}</div>");
    let (desktop, server) = (Desktop::start(), PageServer::start(&[("/rows", &page)]));
    let app = desktop.chromium(&server.url("/rows"));
    let browser = Target { desktop, app };
    browser.run(&["wait", "Row 3"]);
    browser.fails(&["assert", "Row 4321", "--gone"], "not_applied", "proves nothing");
    browser.run(&["press", "Ctrl+D"]);
    browser.run(&["wait", "Button#Done"]);
    browser.is_not_gone("Button#Done");
    browser.run(&["click", "Button#Done"]);
    browser.run(&["wait", "Button#Done", "--gone"]);
}

#[test]
fn a_list_in_chromiums_rich_text_begins_and_ends_a_line() {
    let page = "<title>Note</title><div contenteditable role=textbox aria-label=Note>Buy<ul style='list-style: none'>\
                <li>tea<li>milk</ul>today</div>";
    let (desktop, server) = (Desktop::start(), PageServer::start(&[("/note", page)]));
    let app = desktop.chromium(&server.url("/note"));
    assert_eq!(Target { desktop, app }.run(&["text", "Edit#Note"])["text"], "Buy\ntea\nmilk\ntoday");
}
