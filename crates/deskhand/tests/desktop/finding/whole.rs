//! A read, and a proof of absence, cover what is out of view, or say that they do not.

use std::fs;

use serde_json::json;

use super::Target;
use crate::harness::{Desktop, fixture_path};

#[test]
fn a_long_gtk3_list_and_a_long_text_are_read_to_their_ends() {
    let window = Target::fixture("long_list.py");
    window.run(&["wait", "Job 0"]);
    for there in ["Job 81", "Row#Job 1081", "Row[name~='^Job 1999$']", "Edit[value~='the end']"] {
        window.is_not_gone(there);
    }
    for absent in ["Job 2000", "Row[name~='^Job 2000$']", "Button#OK", "Edit[value~='no end']"] {
        window.run(&["assert", absent, "--gone"]);
    }
    let counts = "SELECT sum(name LIKE 'Job %'), max(length(value)) FROM elements";
    assert_eq!(window.run(&["sql", counts])["rows"], json!([[2000, 7007]]));
    assert_eq!(window.run(&["text", "Jobs"])["text"].as_str().unwrap().lines().count(), 2001);
    assert_eq!(window.run(&["find", "Row#*"])["partial"], true);
}

#[test]
fn a_qt_list_that_is_a_window_by_itself_has_rows_out_of_view() {
    let desktop = Desktop::start();
    let app = desktop.fixture("states_qt.py", &["alone"]);
    let window = Target { desktop, app };
    window.run(&["wait", "Job 0"]);
    window.is_not_gone("Job 81");
    window.run(&["assert", "Job 500", "--gone"]);
}

#[test]
fn a_gtk4_list_view_is_scrolled_through_and_put_back() {
    let window = Target::fixture("widgets_gtk4.py");
    window.run(&["assert", "Button#OK", "--gone"]);
    assert!(window.app.log().is_empty());
    // The last row, and one that is made and not drawn.
    window.is_not_gone("Job 81");
    window.is_not_gone("Text#Job 450");
    window.run(&["assert", "Job 500", "--gone"]);
    let rows: Vec<_> = (0..30).map(|row| [format!("Job {}", row * 7919 % 500)]).collect();
    assert_eq!(window.run(&["table", "Jobs", "--range", "A1:A30"])["rows"], json!(rows));
    assert_eq!(window.run(&["sql", "SELECT count(*) FROM elements"])["partial"], true);
    let log = window.app.log();
    assert!(
        log.iter().all(|line| line.starts_with("scrolled ")) && log.last().unwrap() == "scrolled 0",
        "{log:?}"
    );
}

#[test]
fn a_gtk4_row_that_was_selected_and_scrolled_away_is_not_one_too_many() {
    let desktop = Desktop::start();
    let window = Target { app: desktop.fixture("widgets_gtk4.py", &["several"]), desktop };
    window.run(&["select", "Jobs", "Job 419", "Job 380"]);
    let log = window.app.log();
    assert_eq!(log.iter().rfind(|line| line.starts_with("selected")).unwrap(), "selected Job 419, Job 380");
}

#[test]
fn writer_gives_its_cells_and_its_paragraphs_out_of_view() {
    let desktop = Desktop::start();
    let paragraphs: Vec<_> = (1..=120).map(|number| format!("Paragraph {number}.")).collect();
    let more: String = paragraphs.iter().map(|text| format!("<text:p>{text}</text:p>")).collect();
    let letter = fs::read_to_string(fixture_path("letter.fodt")).unwrap().replace("<!-- more -->", &more);
    desktop.sandbox.write("letter.fodt", letter);
    let app = desktop.app("soffice", &["--norestore", "--nologo", "letter.fodt"]);
    let writer = Target { desktop, app };
    assert_eq!(writer.run(&["table", "Table#Prices-1"])["rows"], json!([["Tea", "3\na cup"], ["Milk", ""]]));
    let whole = format!("Dear Ann,\nTea 3\na cup\nMilk\n{}", paragraphs.join("\n"));
    assert_eq!(writer.run(&["text", "Document#*"])["text"], whole);
    writer.is_not_gone("Edit[value='Paragraph 120.']");
    writer.run(&["assert", "Edit[value='Paragraph 121.']", "--gone"]);
}
