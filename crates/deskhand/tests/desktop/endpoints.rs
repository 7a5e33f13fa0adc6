//! Nothing goes to a model that the config no longer names.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::harness::{Answer, DESKHAND, Desktop, ModelServer, Run, Sandbox, TIMEOUT, eventually};
use crate::panel_http::Served;

fn talker() -> ModelServer {
    ModelServer::start(|_, _| Answer::Message(json!({"content": "Noted."})))
}

/// A model that takes itself out of the config before it gives `answer`.
fn leaver(sandbox: &Sandbox, answer: fn() -> Answer) -> ModelServer {
    let config = sandbox.state().join("config.json");
    ModelServer::start(move |_, _| {
        fs::write(&config, "{}").unwrap();
        answer()
    })
}

#[test]
fn the_panels_agent_follows_the_config_and_passes_no_conversation_on() {
    let (sandbox, first, second) = (Sandbox::new(), talker(), talker());
    first.configure(&sandbox, json!({}));
    let panel = Served::start(&mut sandbox.command(DESKHAND));
    let token = panel.enter();
    let ask = |text: &str| panel.chat(&token, text).pop().unwrap();
    assert_eq!(ask("Private")["answered"], "Noted.");
    first.configure(&sandbox, json!({"temperature": 0.5}));
    ask("Warmer");
    let request = first.requests().pop().unwrap();
    assert!(request["temperature"] == 0.5 && request.to_string().contains("Private"), "{request}");

    second.configure(&sandbox, json!({}));
    assert_eq!(ask("Elsewhere")["answered"], "Noted.");
    assert!(!second.requests()[0].to_string().contains("Private"));
    for config in ["{}", "{"] {
        fs::write(sandbox.state().join("config.json"), config).unwrap();
        assert_eq!(ask("Nowhere")["failed"]["errorType"], "invalid_parameter");
    }
    assert_eq!([first.requests().len(), second.requests().len()], [2, 1]);

    let third = leaver(&sandbox, || Answer::call("list_reports", &json!({})));
    third.configure(&sandbox, json!({}));
    assert_eq!(ask("Half-way")["failed"]["errorType"], "not_allowed");
    assert_eq!(third.requests().len(), 1);
}

#[test]
fn the_agent_follows_it_between_goals_and_between_retries() {
    let (sandbox, first) = (Sandbox::new(), talker());
    first.configure(&sandbox, json!({}));
    let mut agent = Run::begin(sandbox.command(DESKHAND).arg("agent").stdin(Stdio::piped()));
    let mut goals = agent.stdin.take().unwrap();
    writeln!(goals, "Private").unwrap();
    eventually("the first goal", || first.requests().pop());
    let second = leaver(&sandbox, || Answer::Status(503, "busy"));
    second.configure(&sandbox, json!({}));
    writeln!(goals, "Elsewhere").unwrap();
    drop(goals);
    let run = Run::finish(agent).exits(3);
    assert!(
        run.stderr.contains("a new conversation") && run.stderr.contains("nothing more is sent"),
        "{run}"
    );
    assert_eq!([first.requests().len(), second.requests().len()], [1, 1]);
    assert!(!second.requests()[0].to_string().contains("Private"));
}

#[test]
fn vision_sends_no_picture_again_once_it_is_out_of_the_config() {
    let desktop = Desktop::start();
    let app = desktop.fixture("canvas.py", &[]);
    let model = leaver(&desktop.sandbox, || Answer::Status(503, "busy"));
    model.configure(&desktop.sandbox, json!({}));
    desktop.fails(&["locate", "the disc", "--pid", &app.id(), "--timeout", TIMEOUT], "not_allowed");
    assert_eq!(model.requests().len(), 1);
}
