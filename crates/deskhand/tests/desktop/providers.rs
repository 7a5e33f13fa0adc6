//! The agent against scripted servers that refuse requests as real providers are documented to.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Answer, DESKHAND, ModelServer, Run, Sandbox};

const KEY: &str = "sk-test-0123456789";

fn with_role<'a>(request: &'a Value, role: &'a str) -> impl Iterator<Item = &'a Value> {
    request["messages"].as_array().unwrap().iter().filter(move |message| message["role"] == role)
}

fn call(id: &str, name: &str, arguments: &str) -> Value {
    json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
}

/// Gives `answers` in turn. Refuses a request that has changed an earlier one, or left a call without its result.
fn strict_model(answers: Vec<Value>, refusal: &'static str) -> ModelServer {
    ModelServer::start(move |number, request| {
        let calls = answers[..number].iter().filter_map(|answer| answer["tool_calls"].as_array()).flatten();
        if !with_role(request, "assistant").eq(&answers[..number]) {
            Answer::Status(400, refusal)
        } else if !with_role(request, "tool").map(|it| &it["tool_call_id"]).eq(calls.map(|it| &it["id"])) {
            Answer::Status(400, "Each tool call must be followed by its tool message.")
        } else {
            Answer::Message(answers[number].clone())
        }
    })
}

/// A chat of two goals.
fn chat(model: &ModelServer, settings: Value, flags: &[&str]) -> Run {
    let sandbox = Sandbox::new();
    model.configure(&sandbox, settings);
    let mut command = sandbox.command(DESKHAND);
    let mut agent =
        Run::begin(command.arg("agent").args(flags).env("DESKHAND_API_KEY", KEY).stdin(Stdio::piped()));
    agent.stdin.take().unwrap().write_all(b"First\nSecond\n").unwrap();
    Run::finish(agent)
}

#[test]
fn geminis_thought_signatures_go_back_even_after_the_budget_cut_the_calls_short() {
    let mut calls = ["a", "b"].map(|id| call(id, "list_reports", "{ \"limit\": 1 }"));
    calls[0]["extra_content"] = json!({"google": {"thought_signature": "EjQKMg+/=="}});
    let answers = vec![
        json!({"role": "assistant", "tool_calls": calls}),
        json!({"role": "assistant", "content": "Done."}),
    ];
    let model = strict_model(answers, "Function call is missing a thought_signature in functionCall parts.");
    let run = chat(&model, json!({}), &["--max-steps", "1"]).exits(0);
    assert!(
        run.stdout == "Done.\n" && run.stderr.contains("budget of 1") && !run.stderr.contains("[2]"),
        "{run}"
    );
    let request = model.requests().pop().unwrap();
    assert!(with_role(&request, "tool").last().unwrap()["content"].as_str().unwrap().contains("Not run"));
}

#[test]
fn deepseeks_reasoning_goes_back_and_is_not_shown() {
    let calls = [call("a", "list_reports", &json!({"name": KEY}).to_string())];
    let answers = vec![
        json!({"role": "assistant", "content": null, "reasoning_content": "Musing.", "tool_calls": calls}),
        json!({"role": "assistant", "content": format!("It is {KEY}."), "reasoning_content": "Musing on."}),
        json!({"role": "assistant", "content": "Done.", "reasoning_content": ""}),
    ];
    let model =
        strict_model(answers, "The reasoning_content in the thinking mode must be passed back to the API.");
    let run = chat(&model, json!({}), &[]).exits(0);
    assert!(run.stdout.starts_with("It is ") && run.stdout.ends_with("Done.\n"), "{run}");
    let shown = format!("{}{}", run.stdout, run.stderr);
    assert!(!shown.contains(KEY) && !shown.contains("Musing"), "{run}");
}

#[test]
fn an_openai_reasoning_model_behind_a_gateway_gets_the_parameters_that_it_asks_for() {
    const LIMIT: &str = "Unsupported parameter: 'max_tokens' is not supported with this model. Use \
                         'max_completion_tokens' instead.";
    const REASONING: &str = "Function tools with reasoning_effort are not supported for this model in \
                             /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort \
                             to 'none'.";
    let model =
        ModelServer::start(|_, request| match (&request["max_tokens"], &request["reasoning_effort"]) {
            (Value::Number(_), _) => Answer::Status(400, LIMIT),
            (_, Value::Null) => Answer::Status(400, REASONING),
            _ => Answer::Message(json!({"content": "Done."})),
        });
    let run = chat(&model, json!({"maxTokens": 99}), &[]).exits(0);
    assert!(run.stdout == "Done.\nDone.\n" && run.stderr.contains("reasoning_effort is now none"), "{run}");
    let requests = model.requests();
    let limits: Vec<_> = requests.iter().map(|request| request["max_completion_tokens"].as_u64()).collect();
    assert_eq!(limits, [None, Some(99), Some(99), Some(99)]);
    assert_eq!(requests[3]["reasoning_effort"], "none");

    let stubborn = ModelServer::start(|_, _| Answer::Status(400, LIMIT));
    let run = chat(&stubborn, json!({"maxTokens": 99}), &[]).exits(4);
    assert!(stubborn.requests().len() == 3 && run.stderr.contains("Unsupported parameter"), "{run}");
}

#[test]
fn an_answer_that_ends_at_the_token_limit_is_said_to_be_cut_off() {
    let model = ModelServer::start(|_, _| Answer::CutOff("It is"));
    let run = chat(&model, json!({"maxTokens": 2}), &[]).exits(0);
    assert!(run.stderr.contains("cut off") && model.requests()[0]["max_tokens"] == 2, "{run}");
}
