//! A Swing program, from its launch on. The truth test covers Swing's other widgets.

use std::fs;

use serde_json::json;

use crate::harness::{Desktop, Run, TIMEOUT, eventually, fixture_path};

#[test]
fn a_swing_program_is_launched_past_its_splash_screen_and_operated() {
    let desktop = Desktop::start();
    desktop.tool(
        "javac",
        &["-Xlint:all,-serial", "-Werror", "-d", ".", fixture_path("Stock.java").to_str().unwrap()],
    );
    let mut launch = desktop.deskhand(&["launch", "--json", "--timeout", TIMEOUT, "--", "java", "Stock"]);
    let launched = Run::of(launch.env_remove("JAVA_TOOL_OPTIONS")).exits(0).json();
    assert_eq!(launched["window"]["title"], "Stock", "{launched}");

    let run = |args: &[&str]| desktop.json(&[args, &["--app", "stock", "--timeout", TIMEOUT]].concat());
    run(&["click", "Button#OK"]);
    run(&["menu", "Orders > Review"]);
    run(&["click", "Button#OK"]);
    run(&["menu", "Orders > Send"]);
    let table = run(&["table", "Table#*", "--range", "A1:C2"]);
    assert_eq!(table["columns"], json!(["Part", "Bin", "Done"]));
    assert_eq!(table["rows"], json!([["Part 0", "Bin 0", "false"], ["Part 1", "Bin 1", "true"]]));
    run(&["check", "Cell[row=Part 2][column=Done]"]);
    run(&["fill", "Cell[row=Part 3][column=Bin]", "Top"]);
    run(&["select", "ComboBox#*", "Rooibos"]);
    assert_eq!(run(&["fill", "Edit#*", "я🙂안"])["effect"], "confirmed");
    run(&["press", "Enter"]);
    let log = || fs::read_to_string(desktop.path("stock.log")).ok().filter(|log| log.contains("note"));
    assert_eq!(eventually("the log", log), "sent\n2 true\n3 Top\ntea Rooibos\nnote я🙂안\n");
}

#[test]
fn a_runtime_that_cannot_load_the_bridge_is_started_without_it() {
    let desktop = Desktop::start();
    let script = "case $JAVA_TOOL_OPTIONS in *AtkWrapper*)
        echo 'java.awt.AWTError: Assistive Technology not found: org.GNOME.Accessibility.AtkWrapper' >&2; exit 1;;
        esac; exec xterm -T Started";
    let launched = desktop.json(&["launch", "--timeout", TIMEOUT, "--", "sh", "-c", script]);
    assert_eq!(launched["window"]["title"], "Started", "{launched}");
}
