//! One verb's argument through each front end that is made from the definitions.

use serde_json::json;

use crate::harness::{Desktop, TIMEOUT};
use crate::mcp::Server;

#[test]
fn the_command_line_a_flow_and_a_model_all_repeat_a_key() {
    let desktop = Desktop::start();
    let app = desktop.fixture("controls_gtk.py", &[]);
    let common = ["--pid", &app.id(), "--timeout", TIMEOUT];
    let step = |keys: &str| json!({"action": "press", "selector": "Edit#Name", "keys": keys, "repeat": 2});

    desktop.ok(&[&["press", "a", "--into", "Edit#Name", "--repeat", "3"], &common[..]].concat());
    app.await_line("name aaa");
    desktop.sandbox.write("flow.json", json!({"steps": [step("b")]}).to_string());
    desktop.ok(&[&["run", "flow.json"], &common[..]].concat());
    app.await_line("name aaabb");
    let mut server = Server::start(desktop.deskhand(&["mcp"]).args(common));
    server.call("act", json!({"steps": [step("c, d")]}));
    app.await_line("name aaabbcdcd");

    let verbs = desktop.json(&["schema", "verbs"]);
    let press = verbs["verbs"].as_array().unwrap().iter().find(|verb| verb["name"] == "press").unwrap();
    assert_eq!(press["arguments"][2]["schema"], json!({"type": "integer", "minimum": 1, "maximum": 1000}));
}
