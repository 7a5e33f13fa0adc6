//! The official MCP client and a scripted model on real applications. No real model takes part.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{
    Answer, DESKHAND, Desktop, ModelServer, Run, Sandbox, TIMEOUT, eventually, fixture_path,
};

const KEY: &str = "sk-test-0123456789";

fn calls(calls: &[(&str, String)]) -> Answer {
    let call = |(index, (name, arguments)): (usize, &(&str, String))| json!({"id": format!("c{index}"), "type": "function", "function": {"name": name, "arguments": arguments}});
    Answer::Message(
        json!({"content": null, "tool_calls": calls.iter().enumerate().map(call).collect::<Value>()}),
    )
}

/// The tool reply that stands this far from the end of the conversation.
fn reply(request: &Value, back: usize) -> Value {
    let message = request["messages"].as_array().unwrap().iter().nth_back(back).unwrap();
    serde_json::from_str(message["content"].as_str().unwrap()).unwrap()
}

#[test]
fn the_official_client_explores_mousepad_saves_a_flow_and_replays_it_on_a_fresh_desktop() {
    let client = std::env::var("DESKHAND_TEST_MCP_CLIENT")
        .expect("`cargo xtask test` installs the MCP client and names its folder");
    let sandbox = Sandbox::new();
    Run::of(
        sandbox.command("python3").env("PYTHONPATH", client).arg(fixture_path("mcp_client.py")).arg(DESKHAND),
    )
    .ok();
    assert_eq!(fs::read_to_string(sandbox.path("note.txt")).unwrap(), "Grüße from an agent");
    let checked = sandbox.run(&["validate", "note.json"]).exits(0);
    assert_eq!(checked.stdout.trim(), "note.json: valid, 8 steps", "{checked}");
}

#[test]
fn the_agent_mends_a_failing_flow_from_its_report_through_a_faulty_connection() {
    let desktop = Desktop::start();
    let app = desktop.fixture("canvas.py", &[]);
    let flow = |selector: &Value, timeout: &str| {
        let steps = json!([{"action": "click", "selector": selector, "timeoutMs": timeout}]);
        json!({"flow": {"targetApp": "Canvas", "steps": steps}}).to_string()
    };
    let model = ModelServer::start(move |number, request| match number {
        0 => Answer::Status(429, "slow down"),
        1 => Answer::Status(503, "no room for sk-test-0123456789"),
        2 => {
            let steps = json!([{"action": "fill", "selector": "Edit#Password", "text": "hunter2-pass"}]);
            let fill = json!({"app": "Canvas", "steps": steps, "timeoutMs": TIMEOUT}).to_string();
            calls(&[
                ("run_flow", "{\"flow\": ".into()),
                ("reset", "{}".into()),
                ("act", fill),
                ("save_flow", String::new()),
            ])
        }
        3 => calls(&["validate_flow", "run_flow"].map(|tool| (tool, flow(&json!("Button#Send"), "1")))),
        4 => {
            calls(&[("run_flow", flow(&reply(request, 0)["steps"][0]["candidates"][0]["selector"], TIMEOUT))])
        }
        _ => Answer::Message(json!({"content": format!("It {}.", reply(request, 0)["result"])})),
    });
    model.configure(&desktop.sandbox, json!({}));
    let run = Run::of(desktop.deskhand(&["agent", "Send the order"]).env("DESKHAND_API_KEY", KEY)).exits(0);
    assert_eq!(run.stdout.trim(), "It \"passed\".");
    assert_eq!(app.await_line("sent"), ["sent"]);
    assert!(
        run.stderr.contains("[7] run_flow") && !run.stderr.contains(KEY) && !run.stderr.contains("hunter2"),
        "{run}"
    );

    let requests = model.requests();
    assert_eq!(requests[0]["authorization"], format!("Bearer {KEY}"));
    assert_eq!([3, 2].map(|back| reply(&requests[3], back)["errorType"].clone()), ["invalid_parameter"; 2]);
    assert_eq!(reply(&requests[3], 0)["flow"]["steps"][0]["text"], "{{secret:PASSWORD}}");
    assert_eq!(reply(&requests[4], 0)["result"], "failed");
}

#[test]
fn the_agent_ends_at_its_budget_at_a_silent_model_and_at_the_kill_switch() {
    let sandbox = Sandbox::new();
    for verb in ["agent", "guide"] {
        let run = sandbox.run(&[verb]);
        assert!(
            run.to_string().contains(if verb == "agent" { "agentSettings" } else { "## Selectors" }),
            "{run}"
        );
    }
    let model = ModelServer::start(|number, _| {
        if number < 3 { calls(&[("list_reports", "{}".into())]) } else { Answer::Silence }
    });
    model.configure(&sandbox, json!({"apiKey": KEY}));
    let run = sandbox.run(&["agent", "Go on", "--max-steps", "2"]).exits(1);
    assert!(
        run.stderr.contains("budget of 2")
            && run.stderr.contains("plain file")
            && !run.stderr.contains("[3]"),
        "{run}"
    );

    let agent = Run::begin(sandbox.command(DESKHAND).args(["agent", "Think"]));
    eventually("the question", || model.requests().get(3).cloned());
    sandbox.run(&["stop"]).ok();
    Run::finish(agent).exits(3);

    let sandbox = Sandbox::new();
    model.configure(&sandbox, json!({"timeoutSeconds": 1}));
    let run = sandbox.run(&["agent", "Think"]).exits(4);
    assert!(run.stderr.contains("did not answer within 1 s (tried 2 times)"), "{run}");
}

#[test]
fn under_an_allowlist_a_models_flow_runs_and_reads_nothing_more() {
    let desktop = Desktop::start();
    desktop.sandbox.write("private.txt", "name\nthe vault's code\n");
    let contains = |path: &str| json!({"action": "assert", "assertions": [{"type": "file_contains", "path": path, "expected": "x", "timeoutMs": 0}]});
    let flows = [
        json!({"steps": [{"action": "exec", "program": "cat", "args": ["private.txt"]}]}),
        json!({"steps": [{"action": "exec", "program": "true", "env": {"LD_PRELOAD": "private.txt"}}]}),
        json!({"steps": [contains("private.txt")]}),
        json!({"steps": [contains("{{runDir}}/../../../../private.txt")]}),
        json!({"data": "private.txt", "steps": [{"action": "click", "selector": "{{name}}"}]}),
        json!({"steps": [{"action": "include", "path": "private.txt"}]}),
        json!({"data": [{"status": 0}, {"status": 1}], "steps": [{"action": "exec", "program": "true", "exitStatus": "0"}]}),
    ];
    let count = flows.len();
    let model = ModelServer::start(move |number, _| match number {
        0 => calls(
            &flows.iter().map(|flow| ("run_flow", json!({"flow": flow}).to_string())).collect::<Vec<_>>(),
        ),
        _ => Answer::Message(json!({"content": "Done."})),
    });
    model.configure(&desktop.sandbox, json!({}));
    let config = desktop.sandbox.state().join("config.json");
    let mut settings: Value = serde_json::from_slice(&fs::read(&config).unwrap()).unwrap();
    settings["settings"]["allowedProcesses"] = json!(["true"]);
    fs::write(config, settings.to_string()).unwrap();
    Run::of(desktop.deskhand(&["agent", "Read it"]).env("DESKHAND_API_KEY", KEY)).exits(0);
    let told = model.requests().pop().unwrap();
    assert!(!told.to_string().contains("vault"), "{told:#}");
    let kinds: Vec<_> = (1..count).rev().map(|back| reply(&told, back)["errorType"].take()).collect();
    assert_eq!(kinds, [["not_allowed"; 4].as_slice(), &["invalid_parameter"; 2]].concat(), "{told:#}");
    assert_eq!(reply(&told, 0)["rows"][1]["result"], "passed");
}
