//! The verbs of the command line, with their text and JSON output.

use std::fs::File;
use std::io::{BufRead, BufReader};

use serde_json::Value;

use crate::desk::{Desk, assert_has};
use crate::harness::{Desktop, PYTHON, Run, TIMEOUT, eventually, fixture_path};

#[test]
fn an_application_is_launched_listed_activated_and_closed() {
    let desktop = Desktop::start();
    let (script, log) = (fixture_path("desk.py"), desktop.path("log"));
    let mut launch =
        desktop.deskhand(&["launch", "--timeout", TIMEOUT, "--", PYTHON, script.to_str().unwrap()]);
    // This returns only if neither the daemon nor the application keeps the caller's pipes.
    assert_has(&Run::of(launch.env("FIXTURE_LOG", &log)).ok(), "\"Desk\" pid=");
    let desk = desktop.window(|window| window.title == "Desk");
    assert_has(&desktop.ok(&["windows"]), &format!("{} desk", desk.id));
    assert_has(&desktop.ok(&["processes"]), &format!("\n{} desk", desk.pid));
    let aimless = desktop.run(&["snapshot"]).exits(2);
    assert_has(&aimless.stderr, "Desk");

    let other = desktop.app("xterm", &[]);
    desktop.await_focus(&other.window);
    desktop.ok(&["activate", "--window", &desk.id.to_string(), "--timeout", TIMEOUT]);
    desktop.await_focus(&desk);
    assert_has(
        &desktop.run(&["snapshot", "--pid", &other.id(), "--timeout", "0"]).exits(4).stderr,
        "deskhand ocr",
    );

    Run::of(desktop.deskhand(&["close", "--timeout", TIMEOUT]).env("DESKHAND_APP", "Desk")).ok();
    eventually("the fixture to end", || {
        std::fs::read_to_string(&log).ok().filter(|log| log.contains("closed"))
    });
}

#[test]
fn a_snapshot_shows_what_is_on_screen_and_no_text_forges_a_line() {
    let desk = Desk::open();
    let snapshot = desk.ok(&["snapshot"]);
    assert!(snapshot.starts_with("Window \"Desk\" e"), "{snapshot}");
    for part in ["\n  Button \"Greet\" e", "\n  Edit e", "\"Item 1\"", "elements off screen (--all)"] {
        assert_has(&snapshot, part);
    }
    assert_has(&snapshot, r#"Text "x\" e1\nButton \"Forged\" e2\u2028\u001b[2J" e"#);
    assert!(!snapshot.contains("Item 40") && !snapshot.contains("Pane"), "{snapshot}");
    assert_eq!(desk.ok(&["snapshot", "--fresh"]), snapshot);

    let all = desk.ok(&["snapshot", "--all"]);
    assert!(all.lines().any(|line| line.contains("\"Item 40\"") && line.contains(" offscreen")), "{all}");
    assert_has(&all, " id=\"status\" at ");
    let short = desk.ok(&["snapshot", "--max-chars", "300"]);
    assert!(short.trim_end().chars().count() <= 300 && short.contains("more (snapshot e"), "{short}");
    assert!(desk.ok(&["snapshot", "Prices"]).starts_with("Table \"Prices\""));
}

#[test]
fn each_action_reaches_the_application() {
    let desk = Desk::open();
    desk.ok(&["hover", "Probe"]);
    desk.app.await_line("hover");
    desk.ok(&["click", "Probe", "--right"]);
    desk.app.await_line("press 3");
    desk.ok(&["click", "--double", "Probe"]);
    desk.app.await_line("double 1");
    desk.ok(&["focus", "Edit#Name:"]);
    desk.app.await_line("focus name");
    assert_has(&desk.ok(&["fill", "Name", "-5"]), "confirmed)");
    desk.app.await_line("name -5");
    let input = desk.desktop.sandbox.write("input", " Grüße");
    Run::of(desk.command(&["type", "-"]).stdin(File::open(input).unwrap())).ok();
    desk.app.await_line("name -5 Grüße");
    assert_eq!(desk.ok(&["text", "Edit#*"]), "-5 Grüße\n");
    desk.ok(&["press", "Backspace, ctrl+,"]);
    assert!(desk.app.await_line("ctrl comma").contains(&"name -5 Grüß".to_owned()));
    desk.ok(&["scroll", "down", "Item 2"]);
    desk.app.await_line("scrolled");

    assert_has(&desk.ok(&["click", "Ask", "--dry-run"]), "(dry run, nothing sent)");
    desk.ok(&["click", "Item 40"]);
    desk.app.await_line("clicked Item 40");
    assert_eq!(desk.clicks(), ["Item 40"]);
}

#[test]
fn an_action_prints_what_it_changed() {
    let desk = Desk::open();
    let loud = desk.reference("Loud");
    let checked = desk.ok(&["check", "Loud"]);
    assert!(
        checked.starts_with(&format!("check CheckBox \"Loud\" {loud} (pointer, confirmed)\n")),
        "{checked}"
    );
    assert_has(&checked, &format!("\n~ CheckBox \"Loud\" {loud} focused checked"));
    assert_has(&desk.ok(&["check", "Loud"]), "already so");

    let asked = desk.ok(&["click", "Ask"]);
    assert_has(&asked, "\n+ Window \"Sure?\" e");
    assert_has(&asked, "\n+   Button \"Greet\" e");
    // The button in the modal dialog wins over the one of the same name behind it.
    assert_has(&desk.ok(&["click", "Greet"]), "\n- Window \"Sure?\" e");
    desk.app.await_line("answered");
    assert_eq!(desk.clicks(), ["Ask"]);
}

#[test]
fn a_tie_lists_selectors_that_work_and_a_miss_lists_what_is_near() {
    let desk = Desk::open();
    let tie = desk.run(&["click", "Delete", "--timeout", "0", "--json"]).exits(1).json();
    assert_eq!(tie["errorType"], "multiple_matches");
    assert_eq!(tie["candidates"][1]["selector"], "ListItem#*[has=\"Bob\"] >> Button#Delete");
    desk.ok(&["click", tie["candidates"][1]["selector"].as_str().unwrap()]);
    desk.ok(&["click", "Delete[near=Ann]"]);
    desk.app.await_line("clicked Delete Ann");
    assert_eq!(desk.clicks(), ["Delete Bob", "Delete Ann"]);

    let miss = desk.run(&["click", "Gret", "--timeout", "0"]).exits(1);
    assert!(miss.stdout.is_empty(), "{miss}");
    for part in ["[element_not_found]", "Button#Greet", "has a similar name"] {
        assert_has(&miss.stderr, part);
    }
}

#[test]
fn a_ref_lasts_through_a_rebuild_and_never_names_another_row() {
    let desk = Desk::open();
    let [ann, bob] = ["Ann", "Bob"].map(|name| desk.reference(&format!("ListItem[has={name}] >> Delete")));
    let id = desk.json(&["find", "Drop Ann"])["elements"][0]["elementId"].as_str().unwrap().to_owned();
    // Neither a ref nor an element id needs the application named.
    desk.desktop.ok(&["click", &id, "--timeout", TIMEOUT]);
    desk.ok(&["wait", "Ann", "--gone"]);
    desk.desktop.fails(&["click", &ann, "--timeout", "200"], "element_stale");
    desk.desktop.ok(&["click", &bob, "--timeout", TIMEOUT]);
    desk.app.await_line("clicked Delete Bob");
    assert_eq!(desk.clicks(), ["Drop Ann", "Delete Bob"]);
}

#[test]
fn waits_diffs_and_events_follow_what_a_person_does() {
    let desk = Desk::open();
    let greet = &desk.json(&["find", "Greet"])["elements"][0]["boundingRect"];
    let [x, y] = ["x", "y"].map(|axis| (greet[axis].as_i64().unwrap() + 8).to_string());
    desk.ok(&["snapshot"]);
    let early = desk.run(&["wait", "#status", "--text", "hello", "--timeout", "100", "--json"]).exits(1);
    assert_eq!(early.json()["errorType"], "timeout");

    let mut follower = Run::begin(&mut desk.command(&["events", "--follow"]));
    let waiter = Run::begin(&mut desk.command(&["wait", "#status", "--text", "hello"]));
    desk.desktop.tool("xdotool", &["mousemove", &x, &y, "click", "1"]);
    Run::finish(waiter).ok();
    assert_has(&desk.ok(&["snapshot", "--diff"]), "(was \"Ready\")");
    let mut events = BufReader::new(follower.stdout.take().unwrap()).lines();
    assert!(events.any(|line| line.unwrap().contains("~ Text \"Hello\"")));

    drop(events);
    desk.ok(&["check", "Loud"]);
    let ended = Run::finish(follower).exits(0);
    assert_eq!(ended.stderr, "");
}

#[test]
fn windows_processes_and_events_have_the_fields_that_programs_read() {
    let desk = Desk::open();
    desk.ok(&["check", "Loud"]);
    for (verb, fields) in [
        ("windows", "id title pid processName appName kind bounds client minimized modal focused"),
        ("processes", "pid parentPid name path startToken"),
        ("events", "id time change"),
    ] {
        let listed = desk.json(&[verb])[verb].take();
        // Another user's process has no `path`.
        let is_ours = |item: &&Value| item["pid"].as_u64().is_none_or(|pid| pid.to_string() == desk.app.id());
        let item = listed.as_array().unwrap().iter().find(is_ours).expect(verb);
        for field in fields.split(' ') {
            assert!(!item[field].is_null(), "{verb} gives no {field}: {item}");
        }
    }
}

#[test]
fn sql_and_table_print_csv_and_the_audit_fails() {
    let desk = Desk::open();
    let greet = desk.reference("Greet");
    let query = "SELECT ref, enabled, offscreen FROM elements WHERE role = 'Button' AND name = 'Greet'";
    assert_eq!(desk.ok(&["sql", query]), format!("ref,enabled,offscreen\n{greet},1,0\n"));
    let count = desk.json(&["sql", "SELECT count(*) FROM elements WHERE name LIKE 'Item %'"]);
    assert_eq!(count["rows"][0][0], 40);
    assert_has(&desk.run(&["sql", "SELECT nme FROM elements"]).exits(2).stderr, "at character 8");
    desk.run(&["sql", "DELETE FROM elements"]).exits(2);

    assert_eq!(desk.ok(&["table", "Prices"]), "Item,Price\n\"Tea, green\",-5\n'=1+1,7\n");
    assert_eq!(desk.json(&["table", "Prices"])["rows"][1][0], "=1+1");

    let findings = desk.run(&["a11y-check"]).exits(1).stdout;
    assert!(
        findings.lines().any(|line| line.contains("Mouse only") && line.contains("keyboard")),
        "{findings}"
    );
    assert_has(&findings, "has no name");
}

#[test]
fn a_screenshot_goes_to_the_callers_folder_with_refs_drawn_on_request() {
    let desk = Desk::open();
    let colourful_pixels = |name: &str, more: &[&str]| {
        desk.ok(&[&["screenshot", "-o", name], more].concat());
        let file = BufReader::new(File::open(desk.desktop.path(name)).unwrap());
        let mut png = png::Decoder::new(file).read_info().unwrap();
        let mut pixels = vec![0; png.output_buffer_size().unwrap()];
        png.next_frame(&mut pixels).unwrap();
        pixels.chunks(4).filter(|pixel| pixel[..3] == [200, 20, 50]).count()
    };
    assert_eq!(colourful_pixels("plain.png", &[]), 0);
    assert!(colourful_pixels("marked.png", &["--annotate"]) > 500);
    desk.run(&["screenshot", "-o", "missing/shot.png"]).exits(2);
}

#[test]
fn the_widget_factory_fits_in_few_characters_with_every_control() {
    let desktop = Desktop::start();
    let pid = desktop.app("gtk3-widget-factory", &[]).id();
    desktop.ok(&["wait", "Page 1", "--pid", &pid, "--timeout", TIMEOUT]);
    let snapshot = desktop.ok(&["snapshot", "--pid", &pid]);
    assert!(snapshot.chars().count() <= 5_100, "{} characters:\n{snapshot}", snapshot.chars().count());
    let query = "SELECT ref FROM elements WHERE offscreen = 0 AND role IN ('Button', 'CheckBox', 'ComboBox', \
                 'Edit', 'Hyperlink', 'MenuItem', 'RadioButton', 'Slider', 'Spinner', 'TabItem', 'HeaderItem')";
    let controls = desktop.ok(&["sql", query, "--pid", &pid]);
    assert!(controls.lines().count() > 60, "{controls}");
    for reference in controls.lines().skip(1) {
        assert!(snapshot.split_whitespace().any(|word| word == reference), "no {reference} in:\n{snapshot}");
    }
}
