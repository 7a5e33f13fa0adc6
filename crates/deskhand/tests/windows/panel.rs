//! The panel's server. Its page has been tested only in a browser on Linux.

use serde_json::{Value, json};

use crate::harness::Desk;
use crate::panel_http::{Served, answers_and_refuses};

#[test]
fn the_panel_shows_and_clicks_a_window_and_refuses_strangers() {
    let desk = Desk::take();
    let window = desk.fixture("window.log");
    let panel = Served::start(&mut desk.deskhand(&[]));
    let token = answers_and_refuses(&panel, desk.path("file").parent().unwrap());
    let ask = |name: &str, question: Value| panel.ask(&token, name, &question);

    let target = json!({"pid": window.pid.parse::<u32>().unwrap()});
    let tree = ask("tree", json!({"target": target, "everything": false, "recheck": false})).json();
    let press = tree["rows"].as_array().and_then(|rows| rows.iter().find(|row| row["name"] == "Press"));
    let selector = format!("e{}", press.unwrap_or_else(|| panic!("{tree}"))["ref"]);
    let picture = ask("picture", json!({"target": target})).body;
    let number = |index: usize| i32::from_le_bytes(picture.as_chunks().0[index]);
    assert_eq!(number(3), tree["windows"][0]["bounds"]["width"]);
    assert_eq!(picture.len(), 24 + (number(3) * number(4) * 4) as usize);

    let click = json!({"command": {"click": {"selector": selector}}, "target": target});
    assert_eq!(ask("command", click.clone()).json()["errorMessage"], Value::Null);
    window.await_line("pressed 1");
    assert!(ask("stop", Value::Null).json()["stopped"].is_string());
    assert_eq!(ask("reset", Value::Null).json()["errorType"], "not_allowed");
    assert_eq!(ask("command", click).json()["errorType"], "stopped");
}
