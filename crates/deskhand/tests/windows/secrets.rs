use std::fs;

use serde_json::json;

use crate::harness::*;
use crate::mcp::Server;

const SECRET: &str = "tok-2024-Zq8unlikely";

#[test]
fn a_secret_that_a_flow_typed_is_masked_for_another_process() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    let step = json!({"action": "fill", "selector": "Edit#Name:", "text": "{{secret:TOKEN}}"});
    desk.write("flow.json", &json!({"timeoutSeconds": 0, "steps": [step]}));
    let mut run = desk.deskhand(&["run", "flow.json", "--pid", &window.pid, "--timeout", TIMEOUT]);
    let output = run.env("TOKEN", SECRET).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    window.await_line(&format!("Name = {SECRET}"));
    assert_eq!(desk.ok(&["text", "Edit#Name:", "--pid", &window.pid])["text"], "••••••••", "{output:?}");
    let sql = "SELECT count(*) FROM elements WHERE value LIKE 'tok%'";
    assert_eq!(desk.ok(&["sql", sql, "--pid", &window.pid])["rows"], json!([[0]]));
}

#[test]
fn a_model_types_only_a_named_secret_and_only_into_a_password_field() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    let mut command = desk.deskhand(&["mcp", "--pid", &window.pid, "--timeout", TIMEOUT]);
    let mut server = Server::start(command.env("Deskhand_Secret_Password", SECRET).env("TOKEN", "other"));
    let mut fill = |selector: &str, text: &str| {
        server.call("act", json!({"steps": [{"action": "fill", "selector": selector, "text": text}]}))
    };
    assert_eq!(fill("Edit#Password:", "{{secret:TOKEN}}")["errorType"], "not_allowed");
    assert_eq!(fill("Edit#Name:", "{{secret:PASSWORD}}")["errorType"], "not_allowed");
    assert_eq!(window.lines(), ["ready"]);
    assert_eq!(fill("Edit#Password:", "{{secret:PASSWORD}}")["success"], true);
    window.await_line(&format!("Password = {SECRET}"));
    let log = fs::read_to_string(desk.path("logs/audit_log.txt")).unwrap();
    assert!(log.contains("[Secret] A model types Password") && !log.contains("unlikely"), "{log}");
}
