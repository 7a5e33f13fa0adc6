//! Selecting text, rows and cells, and context menus, judged by saved files.

use std::fs;

use serde_json::json;

use crate::harness::office::{Office, paragraphs, showing};
use crate::harness::{Desktop, TIMEOUT, eventually, fixture_path};

#[test]
fn one_word_of_a_writer_paragraph_is_made_bold_and_a_selection_spans_paragraphs() {
    let office = Office::open_changed("order.fodt", "First paragraph.", |file| {
        file.replace("Third 🙂 paragraph.", "Third 🙂 and boldest paragraph.")
    });
    office.fails(&["select-text", "Document#*", "paragraph", "--timeout", "0"], "multiple_matches");
    office.fails(&["select-text", "Document#*", "Boldest", "--timeout", "0"], "no_text_found");
    office.confirms(&["select-text", "Document#*", "boldest"]);
    office.run(&["press", "Ctrl+B"]);
    let runs = office.run(&["text", "Document#*", "--lines", "3", "--format"])["runs"].take();
    let weights: Vec<_> =
        runs.as_array().unwrap().iter().map(|run| json!([run["text"], run["weight"]])).collect();
    assert_eq!(json!(weights), json!([["Third 🙂 and ", 400], ["boldest", 700], [" paragraph.", 400]]));

    office.confirms(&["select-text", "Document#*", "paragraph.\nSecond"]);
    assert_eq!(office.run(&["text", "Document#*", "--selection"])["text"], "paragraph.\nSecond");
    office.run(&["press", "Delete"]);
    office.confirms(&["select-text", "Document#*", "Deliver", "--caret", "after"]);
    office.confirms(&["paste", " it"]);

    let saved = office.save();
    let (before, after) = saved.split_once(">boldest</text:span> paragraph.").expect(&saved);
    let (start, style) = before.rsplit_once("<text:span text:style-name=").unwrap();
    assert!(start.ends_with("Third 🙂 and ") && !after.contains("<text:span text:style-name=\"T1\""));
    let definition = saved.split_once(&format!("<style:style style:name={style}")).unwrap().1;
    assert!(definition.split_once("</style:style>").unwrap().0.contains("fo:font-weight=\"bold\""));
    let all = paragraphs(&saved);
    assert_eq!([all[0].replace("  ", " "), all[7].clone()], ["First paragraph.", "Deliver it soon"]);
}

#[test]
fn a_range_is_copied_from_calc_read_from_the_clipboard_and_pasted_into_writer() {
    let office = Office::open("order.fodt", "First paragraph.");
    let desktop = &office.desktop;
    fs::copy(fixture_path("documents/stock.fods"), desktop.path("stock.fods")).unwrap();
    let calc = desktop.app("soffice", &["stock.fods"]).window.id.to_string();
    let in_calc = |args: &[&str]| desktop.json(&[args, &["--window", &calc, "--timeout", TIMEOUT]].concat());
    assert_eq!(in_calc(&["select", "Table#*", "A2:B3"])["effect"], "confirmed");
    in_calc(&["press", "Ctrl+C"]);
    let copied = desktop.json(&["clipboard"])["text"].as_str().unwrap().trim_end().to_owned();
    assert_eq!(copied, "Bolt\tNorth\nNut\tSouth");
    assert!(desktop.ok(&["clipboard", "--html"]).contains("<table"));

    office.confirms(&["select-text", &showing("Second paragraph.")]);
    office.run(&["paste", &copied]);
    // What Calc offered is back, in its other formats too.
    assert!(desktop.ok(&["clipboard", "--html"]).contains("<table"));
    assert_eq!(
        paragraphs(&office.save())[..4],
        ["First paragraph.", "BoltNorth", "NutSouth", "Third 🙂 paragraph."]
    );
}

#[test]
fn a_line_far_down_a_long_file_is_replaced_after_an_emoji() {
    let line = |number| format!("👍🏽 line {number} of many\n");
    let text: String = (1..=100_000).map(line).collect();
    for editor in ["mousepad", "featherpad"] {
        let desktop = Desktop::start();
        let file = desktop.sandbox.write("long.txt", &text);
        let app = desktop.app(editor, &["long.txt"]);
        let run = |args: &[&str]| desktop.json(&[args, &["--pid", &app.id(), "--timeout", TIMEOUT]].concat());
        let field = "Edit#*[value~=\"line 1 \"]";
        assert_eq!(run(&["text", field, "--lines", "99999"])["text"], line(99_999).trim_end());
        assert_eq!(run(&["select-text", field, "many", "--lines", "70000"])["effect"], "confirmed");
        assert_eq!(run(&["text", field, "--selection"])["text"], "many");
        assert_eq!(run(&["paste", "few"])["effect"], "confirmed");
        run(&["press", "Ctrl+S"]);
        let wanted = text.replace("line 70000 of many", "line 70000 of few");
        eventually("the saved file", || (fs::read_to_string(&file).ok()? == wanted).then_some(()));
    }
}

#[test]
fn three_files_that_are_not_adjacent_are_moved_in_a_file_manager() {
    let desktop = Desktop::start();
    let folder = desktop.path("files");
    fs::create_dir_all(folder.join("Done")).unwrap();
    for name in ["a", "b", "c", "d", "e"] {
        fs::write(folder.join(format!("{name}.txt")), name).unwrap();
    }
    let app = desktop.app("thunar", &["files"]);
    let run = |args: &[&str]| desktop.json(&[args, &["--pid", &app.id(), "--timeout", TIMEOUT]].concat());
    // Its icon view lists no items.
    run(&["menu", "View > List View"]);
    assert_eq!(run(&["menu", "Edit > Cut", "--state"])["text"], "disabled, unchecked");
    assert_eq!(run(&["select", "Window#*", "a.txt", "c.txt", "e.txt"])["effect"], "confirmed");
    run(&["menu", "Cut", "--on", "c.txt"]);
    assert_eq!(desktop.json(&["clipboard", "--files"])["files"].as_array().unwrap().len(), 3);
    run(&["menu", "Paste Into Folder", "--on", "Done"]);
    let names = |folder| {
        let mut names: Vec<_> =
            fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        names
    };
    eventually("the move", || (names(folder.join("Done")) == ["a.txt", "c.txt", "e.txt"]).then_some(()));
    assert_eq!(names(folder), ["Done", "b.txt", "d.txt"]);
}

#[test]
fn a_flow_selects_copies_pastes_and_asks_a_menu() {
    let desktop = Desktop::start();
    let file = desktop.sandbox.write("note.txt", "one two\nthree two\n");
    let steps = json!([
        {"action": "launch", "program": "mousepad", "args": ["note.txt"]},
        {"action": "arrange", "left": true},
        {"action": "menu", "path": "Edit > Undo", "expect": "disabled"},
        {"action": "select_text", "selector": "Edit#*", "text": "three"},
        {"action": "menu", "path": "Copy", "on": "Edit#*"},
        {"action": "select_text", "selector": "Edit#*", "text": "two", "nth": 2},
        {"action": "paste", "text": "{{word}}"},
        {"action": "clipboard"},
        {"action": "click", "selector": "Edit#*", "at": "12,8", "clickCount": 3},
        {"action": "text", "selector": "Edit#*", "selection": true},
        {"action": "press", "keys": "Ctrl+S"}
    ]);
    desktop.sandbox.write("flow.json", json!({"steps": steps}).to_string());
    let report = desktop.json(&["run", "flow.json", "--var", "word=four", "--timeout", TIMEOUT]);
    let output = |step: usize| report["steps"][step]["output"].to_string();
    assert!(output(7).contains("three") && output(9).contains("one two"), "{report}");
    eventually("the saved file", || {
        (fs::read_to_string(&file).ok()? == "one two\nthree four\n").then_some(())
    });
}

#[test]
fn qt_views_hold_exactly_the_named_items_and_a_shared_menu_item_is_chosen() {
    let desktop = Desktop::start();
    let app = desktop.fixture("files_qt.py", &[]);
    let run = |args: &[&str]| desktop.json(&[args, &["--pid", &app.id(), "--timeout", TIMEOUT]].concat());
    for view in ["List#Icons", "Tree#Details"] {
        for options in [&["c"][..], &["a", "d"], &["a"], &["b", "e"]] {
            assert_eq!(run(&[&["select", view], options].concat())["effect"], "confirmed");
        }
    }
    run(&["menu", "Edit > Paste"]);
    app.await_line("Paste be|be size b");
    run(&["fill", "DataItem#size b", "large"]);
    run(&["menu", "Copy", "--on", "List#Icons >> ListItem#b"]);
    app.await_line("Copy be|b large");
    desktop.fails(
        &["menu", "Cut", "--on", "List#Icons", "--pid", &app.id(), "--timeout", "2000"],
        "element_not_found",
    );
    assert_eq!(app.log().len(), 2);
}
