//! The MCP server's protocol, on both platforms. On Linux it runs with no display.

#[path = "support/mcp.rs"]
mod mcp;
#[path = "support/pages.rs"]
mod pages;

use std::fs;
use std::process::Command;

use mcp::Server;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Starts it as `--print-config` says to. The folder is its home and where it works.
fn start(flags: &[&str]) -> (TempDir, Server) {
    let folder = tempfile::tempdir().unwrap();
    let mut print = Command::new(env!("CARGO_BIN_EXE_deskhand"));
    print
        .args(["mcp", "--print-config", "vscode"])
        .args(flags)
        .env("DESKHAND_HOME", folder.path())
        .env_remove("DISPLAY");
    let printed: Value = serde_json::from_slice(&print.output().unwrap().stdout).unwrap();
    let entry = &printed["servers"]["deskhand"];
    let mut command = Command::new(entry["command"].as_str().unwrap());
    command
        .args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()))
        .env_remove("DISPLAY");
    command
        .envs(entry["env"].as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap())));
    let server = Server::start(command.current_dir(&folder));
    (folder, server)
}

#[test]
fn the_entry_for_codex_is_toml_that_starts_the_server_and_holds_no_password() {
    let folder = tempfile::tempdir().unwrap();
    let app = r#"Grüße "a" 'b' C:\new"#;
    let mut print = Command::new(env!("CARGO_BIN_EXE_deskhand"));
    print.args(["mcp", "--print-config", "codex", "--app", app]).env("DESKHAND_HOME", folder.path());
    print.env("HTTPS_PROXY", "http://me:hunter2@proxy.test").env("DESKHAND_API_KEY", "hunter2");
    let printed = String::from_utf8(print.output().unwrap().stdout).unwrap();
    assert!(printed.starts_with("[mcp_servers.deskhand]\n") && !printed.contains("hunter2"), "{printed}");

    let mut entry = toml::from_str::<Value>(&printed).unwrap()["mcp_servers"]["deskhand"].take();
    let names = entry.as_object_mut().unwrap().shift_remove("env_vars").unwrap();
    for name in ["DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "HTTPS_PROXY", "SSL_CERT_FILE", "DESKHAND_API_KEY"] {
        assert!(names.as_array().unwrap().contains(&json!(name)), "{name} in {names}");
    }
    let (arguments, variables) =
        (["mcp".to_owned(), format!("--app={app}")], json!({"DESKHAND_HOME": folder.path()}));
    assert_eq!(
        entry,
        json!({"command": entry["command"], "args": arguments, "env": variables, "tool_timeout_sec": 600})
    );

    let mut command = Command::new(entry["command"].as_str().unwrap());
    let mut server = Server::start(command.args(arguments).env("DESKHAND_HOME", folder.path()));
    assert_eq!(server.call("list_reports", json!({}))["success"], true);
}

fn check_schema(schema: &Value) {
    let allowed = ["type", "description", "properties", "required", "items", "enum"];
    assert!(schema.as_object().unwrap().keys().all(|key| allowed.contains(&key.as_str())), "{schema}");
    match schema["type"].as_str().unwrap() {
        "object" => schema["properties"].as_object().unwrap().values().for_each(check_schema),
        "array" => check_schema(&schema["items"]),
        plain => assert!(["string", "integer", "boolean"].contains(&plain)),
    }
}

#[test]
fn the_tool_list_is_small_and_has_only_schemas_that_every_client_takes() {
    let (_folder, mut server) = start(&[]);
    let tools = server.ask("tools/list", json!({}))["result"]["tools"].take();
    assert!(tools.to_string().len() < 16_000, "{} bytes", tools.to_string().len());
    let tools = tools.as_array().unwrap();
    assert_eq!(tools.len(), 16);
    tools.iter().for_each(|tool| check_schema(&tool["inputSchema"]));
    for (hint, value) in [("readOnlyHint", false), ("destructiveHint", true)] {
        let changing = tools.iter().filter(|tool| tool["annotations"][hint] == value);
        assert_eq!(changing.map(|tool| &tool["name"]).collect::<Vec<_>>(), ["act", "save_flow", "run_flow"]);
    }
}

#[test]
fn the_manual_lists_every_tool_with_its_arguments() {
    let (_folder, mut server) = start(&[]);
    let page = pages::Page::all().into_iter().find(|page| page.name == "docs/agents.md").unwrap();
    for tool in server.ask("tools/list", json!({}))["result"]["tools"].as_array().unwrap() {
        let start = format!("| `{}` |", tool["name"].as_str().unwrap());
        let row = page.text.lines().find_map(|line| line.strip_prefix(&start)).expect(&start);
        let listed: Vec<_> = row.split('|').next().unwrap().split('`').skip(1).step_by(2).collect();
        let names = tool["inputSchema"]["properties"].as_object().unwrap().keys();
        let own: Vec<_> =
            names.filter(|name| !["app", "pid", "timeoutMs"].contains(&name.as_str())).collect();
        assert_eq!(listed, own, "{start}");
    }
}

#[test]
fn bad_input_is_named_and_the_server_lives_on() {
    let (_folder, mut server) = start(&[]);
    for (line, code) in [("{\"jsonrpc\": ", -32700), ("[1]", -32600), (r#"{"id": 7}"#, -32600)] {
        server.send(line);
        assert_eq!(server.next()["error"]["code"], code, "{line}");
    }
    assert_eq!(server.ask("tools/call", json!({"name": "reset"}))["error"]["code"], -32602);
    for (tool, arguments, named) in [
        ("find", json!({}), "\"selector\" is missing"),
        ("find", json!({"selecter": "a"}), "Did you mean \"selector\""),
        ("find", json!({"selector": "a", "timeoutMs": "soon"}), "\"timeoutMs\""),
        ("act", json!({"steps": "[{"}), "\"steps\""),
        ("run_flow", json!({}), "\"path\""),
        ("locate_by_vision", json!({"description": "a"}), "Vision is off"),
    ] {
        let reply = server.call(tool, arguments);
        assert!(reply["errorMessage"].as_str().unwrap().contains(named), "{reply}");
    }
    let flow = json!({"steps": [{"action": "type", "text": "{{a}}"}]});
    let stringified = json!({"flow": flow.to_string(), "variables": "[\"a=1\"]"}).to_string();
    assert_eq!(server.call("validate_flow", stringified.into())["warnings"], json!([]));
    #[cfg(target_os = "linux")]
    assert_eq!(server.call("list_windows", json!({}))["errorType"], "no_desktop");
}

#[test]
fn save_flow_replaces_nothing_but_a_flow_and_only_when_told_to() {
    let (folder, mut server) = start(&[]);
    let other = folder.path().join("package.json");
    fs::write(&other, "{}").unwrap();
    let mut save = |path: &str, overwrite: bool| {
        let flow = json!({"steps": [{"action": "close"}]});
        server.call("save_flow", json!({"flow": flow, "path": path, "overwrite": overwrite}))["success"]
            == true
    };
    assert_eq!([false, false, true].map(|overwrite| save("flow.json", overwrite)), [true, false, true]);
    assert_eq!(["package.json", "config.json", "start.sh"].map(|path| save(path, true)), [false; 3]);
    assert_eq!(fs::read_to_string(other).unwrap(), "{}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_cancelled_call_ends_and_the_kill_switch_holds() {
    let (folder, mut server) = start(&["--headless"]);
    let steps = json!([{"action": "windows"}, {"action": "wait", "timeoutMs": 3_600_000}]);
    let params = json!({"name": "act", "arguments": {"steps": steps}, "_meta": {"progressToken": "p"}});
    server.send(json!({"jsonrpc": "2.0", "id": "long", "method": "tools/call", "params": params}));
    assert_eq!(server.next()["params"]["message"], "step 1 windows: passed");
    server.send(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "long"}}),
    );
    // Calls run one at a time, so this answer shows that the wait is over.
    assert_eq!(server.call("list_windows", json!({}))["windows"], json!([]));

    let mut stop = Command::new(env!("CARGO_BIN_EXE_deskhand"));
    // With nothing else in its environment, it reaches neither the developer's desktop nor the other tests.
    stop.env_clear().env("HOME", folder.path());
    assert!(stop.arg("stop").env("DESKHAND_HOME", folder.path()).output().unwrap().status.success());
    let launch = json!({"steps": [{"action": "launch", "processPath": "touch launched"}]});
    assert_eq!(server.call("act", launch.clone())["errorType"], "stopped");
    assert_eq!(server.call("run_flow", json!({"flow": launch}))["errorType"], "stopped");
    assert_eq!(server.call("get_capabilities", json!({}))["stopped"], true);
    assert!(!folder.path().join("launched").exists());
}
