//! A model over MCP, in `deskhand agent` and in the panel.

use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::*;
use crate::harness::{Answer, ModelServer, PYTHON, Run, fixture_path};
use crate::mcp::Server;
use crate::panel_http::Served;

const KEY: &str = "sk-test-0123456789";

fn with_secrets(desktop: &Desktop, args: &[&str]) -> Command {
    let mut command = desktop.deskhand(args);
    command.env("DESKHAND_SECRET_PASSWORD", PASSWORD).env("TOKEN", TOKEN).env("DESKHAND_API_KEY", KEY);
    command
}

fn serve(desktop: &Desktop, app: &App) -> Server {
    Server::start(&mut with_secrets(desktop, &["mcp", "--pid", &app.id(), "--timeout", TIMEOUT]))
}

fn name_secrets(desktop: &Desktop, secrets: Value) {
    fs::create_dir_all(desktop.sandbox.state()).unwrap();
    let config = json!({"settings": {"secrets": secrets}}).to_string();
    fs::write(desktop.sandbox.state().join("config.json"), config).unwrap();
}

fn keys(app: &App) -> Vec<String> {
    app.log().into_iter().filter(|line| line.starts_with("key ")).collect()
}

#[test]
fn only_a_named_secret_is_typed_and_only_into_a_password_field() {
    let desktop = Desktop::start();
    let app = form(&desktop);
    let mut server = serve(&desktop, &app);
    let secret = "{{secret:PASSWORD}}";
    let focus = json!({"action": "focus", "selector": "Edit#User"});
    let refused = [
        json!([fill("Password", "{{secret:TOKEN}}")]),
        json!([fill("User", "first"), fill("Password", "{{secret:DESKHAND_API_KEY}}")]),
        json!([fill("Password", "{{secret:NOT_SET}}")]),
        json!([fill("User", secret)]),
        json!([{"action": "type", "selector": "Edit#User", "text": secret}]),
        json!([focus, {"action": "type", "text": secret}]),
        json!([{"action": "type", "selector": "Edit#Password", "text": format!("\t{secret}")}]),
        json!([{"action": "launch", "processPath": "xterm", "args": ["-T", secret]}]),
        json!([{"action": "sql", "text": format!("SELECT hex('{secret}')")}]),
        json!([{"action": "assert_text", "selector": "Edit#User", "contains": secret}]),
    ];
    for steps in &refused {
        desktop.sandbox.write("flow.json", json!({"steps": steps}).to_string());
        for (tool, arguments) in
            [("act", json!({"steps": steps})), ("run_flow", json!({"path": "flow.json"}))]
        {
            let reply = server.call(tool, arguments);
            assert_eq!(reply["errorType"], "not_allowed", "{tool} {steps}: {reply}");
        }
    }
    let by_variable =
        json!({"flow": {"steps": [fill("Password", "{{x}}")]}, "variables": ["x={{secret:TOKEN}}"]});
    assert_eq!(server.call("run_flow", by_variable)["errorType"], "not_allowed");
    assert_eq!(audited(&desktop).len(), 2 * refused.len() + 1);
    assert!(audited(&desktop).iter().all(|line| line.contains("refused")));
    server.call("act", json!({"steps": [sign_in()]}));
    app.await_line("signed in ||");
    assert_eq!(keys(&app), [""; 0]);

    let listed = server.call("get_capabilities", json!({}))["secrets"].take();
    assert_eq!(listed, json!([{"text": secret, "anyField": false}]));
    let checked = server.call("validate_flow", json!({"flow": {"steps": refused[0]}}));
    assert!(checked["warnings"][0].as_str().unwrap().contains("DESKHAND_SECRET_TOKEN"), "{checked}");
    let typed = server.call("act", json!({"steps": [fill("Password", secret), sign_in()]}));
    app.await_line(&format!("signed in |{PASSWORD}|"));
    let used = format!("A model types PASSWORD into Edit \"Password\" of \"sign_in.py\" (pid {}).", app.pid);
    assert_eq!(audited(&desktop).last(), Some(&used));
    let saved = server.call("save_flow", json!({"path": "saved.json"}));
    assert!(saved.to_string().contains(secret), "{saved}");

    name_secrets(&desktop, json!(["TOKEN"]));
    let steps = json!([fill("User", "{{secret:TOKEN}}"), sign_in()]);
    assert_eq!(server.call("run_flow", json!({"flow": {"steps": steps}}))["errorType"], "not_allowed");
    name_secrets(&desktop, json!([{"name": "TOKEN", "anyField": true}]));
    let ran = server.call("run_flow", json!({"flow": {"steps": steps}}));
    assert_eq!(ran["result"], "passed", "{ran}");
    app.await_line(&format!("signed in {TOKEN}|{PASSWORD}|"));
    assert!(audited(&desktop).last().unwrap().starts_with("A model types TOKEN into Edit \"User\""));
    assert_kept(&format!("{typed}{saved}{ran}"));
    assert_kept_under(&desktop.sandbox.state());

    // The user's own run of the saved flow needs no other variable.
    desktop.sandbox.write("own.json", json!({"steps": [fill("User", secret), sign_in()]}).to_string());
    Run::of(&mut with_secrets(&desktop, &["run", "own.json", "--pid", &app.id(), "--timeout", TIMEOUT])).ok();
    app.await_line(&format!("signed in {PASSWORD}|{PASSWORD}|"));
}

#[test]
fn nothing_that_a_model_asks_depends_on_a_secrets_characters() {
    let desktop = Desktop::start();
    let app = form(&desktop);
    name_secrets(&desktop, json!([{"name": "TOKEN", "anyField": true}]));
    let mut server = serve(&desktop, &app);
    let picture = |server: &mut Server| {
        let reply = server.ask("tools/call", json!({"name": "capture_screenshot", "arguments": {}}));
        BASE64_STANDARD.decode(reply["result"]["content"][1]["data"].as_str().unwrap()).unwrap()
    };
    assert!(shows_status(&picture(&mut server)));
    let welcome = json!({"action": "wait", "selector": format!("Text#Welcome {MASK} {MASK}")});
    let steps =
        [fill("User", "{{secret:TOKEN}}"), fill("Password", "{{secret:PASSWORD}}"), sign_in(), welcome];
    let typed = server.call("act", json!({"steps": steps}));
    assert_eq!(
        [&typed["success"], &typed["steps"][0]["effect"]],
        [&json!(true), &json!("confirmed")],
        "{typed}"
    );
    app.await_line(&format!("signed in {TOKEN}|{PASSWORD}|"));
    assert!(!shows_status(&picture(&mut server)));

    let sql = "SELECT replace(value, '-', '_'), length(value) FROM elements WHERE name = 'User'";
    assert_eq!(server.call("query", json!({"sql": sql}))["rows"], json!([[MASK, 8]]));
    let sql =
        "SELECT count(*), 'entry' || 123 FROM elements WHERE name LIKE '%tok-%' OR name LIKE '%entry1%'";
    assert_eq!(server.call("query", json!({"sql": sql}))["rows"], json!([[0, PASSWORD]]));

    let shown =
        server.call("act", json!({"steps": [{"action": "check", "selector": "CheckBox#Show password"}]}));
    let guesses = [
        json!({"action": "find", "selector": "Edit#*[value~=\"^tok\"]"}),
        json!({"action": "find", "selector": "Edit#*[value~=\"^e\"]"}),
        json!({"action": "find", "selector": format!("Edit#*[value=\"{TOKEN}\"]")}),
        json!({"action": "find", "selector": "Text#*[name~=\"entry1\"]"}),
        json!({"action": "wait", "selector": "Edit#User", "text": TOKEN}),
        json!({"action": "assert_text", "selector": "Edit#Password", "contains": "ent"}),
        json!({"action": "assert_window", "contains": "Welcome t"}),
        json!({"action": "snapshot", "windowTitle": "Welcome t"}),
        json!({"action": "fill", "selector": "Edit#*[value~=\"^tok\"]", "text": "{{secret:TOKEN}}"}),
        json!({"action": "find", "selector": "ocr:entry123"}),
    ];
    for mut guess in guesses {
        guess["timeoutMs"] = json!(BRIEFLY);
        for (tool, arguments) in
            [("act", json!({"steps": [guess]})), ("run_flow", json!({"flow": {"steps": [guess]}}))]
        {
            let reply = server.call(tool, arguments);
            assert!(
                reply["success"] == false && reply["errorType"] != "invalid_parameter",
                "{guess}: {reply}"
            );
        }
    }

    // With a letter in its middle, no mask would know the password.
    let caret = json!({"action": "press", "selector": "Edit#Password", "keys": "Home, Right, Right, x"});
    let edited =
        server.call("act", json!({"steps": [caret, {"action": "text", "selector": "Edit#Password"}]}));
    assert_eq!(edited["steps"][1]["output"]["text"], MASK, "{edited}");
    let snapshot = server.call("inspect_window", json!({}));
    assert!(snapshot.as_str().unwrap().contains("Button \"Add entry\""), "{snapshot}");
    let (windows, read) = (server.call("list_windows", json!({})), server.call("ocr", json!({})));
    assert_kept(&format!("{typed}{shown}{edited}{snapshot}{windows}{read}").replace(&app.id(), ""));
    server.call("act", json!({"steps": [{"action": "click", "selector": "Button#Add entry"}]}));
    app.await_line("clicked Add entry");
}

#[test]
fn a_program_that_a_model_starts_gets_neither_its_secrets_nor_the_key() {
    let desktop = Desktop::start();
    name_secrets(&desktop, json!(["TOKEN"]));
    let mut command = with_secrets(&desktop, &["mcp", "--timeout", TIMEOUT]);
    let mut server = Server::start(command.env("FIXTURE_LOG", desktop.path("log")));
    let launch = json!({"action": "launch", "processPath": PYTHON, "args": [fixture_path("sign_in.py")]});
    assert_eq!(server.call("act", json!({"steps": [launch]}))["success"], true);
    let log = fs::read_to_string(desktop.path("log")).unwrap();
    let has = |name: &str| log.split_whitespace().any(|variable| variable == name);
    let names = ["DISPLAY", "TOKEN", "DESKHAND_SECRET_PASSWORD", "DESKHAND_API_KEY"];
    assert_eq!(names.map(has), [true, false, false, false], "{log}");

    // A private desktop has a caller of its own.
    let flow = json!({"timeoutSeconds": 0, "steps": [launch, fill("User", "{{secret:TOKEN}}")]});
    let reply = server.call("run_flow", json!({"flow": flow, "headless": true}));
    assert_eq!([&reply["errorType"], &reply["failedStep"]], [&json!("not_allowed"), &json!(2)], "{reply}");
}

/// Tries the key, a variable and a wrong field, then signs in and looks for the password.
fn prying_model(desktop: &Desktop, app: &App) -> ModelServer {
    let act = |steps: Value| ("act", json!({"pid": app.pid, "timeoutMs": TIMEOUT, "steps": steps}));
    let calls = [
        act(json!([fill("Password", "{{secret:DESKHAND_API_KEY}}")])),
        ("run_flow", json!({"flow": {"steps": [fill("Password", "{{secret:TOKEN}}")]}})),
        act(json!([fill("User", "{{secret:PASSWORD}}")])),
        act(json!([fill("Password", "{{secret:PASSWORD}}"), sign_in()])),
        (
            "query",
            json!({"sql": "SELECT replace(name, 'n', 'N') FROM elements WHERE name LIKE 'Welcome%' AND role = 'Text'"}),
        ),
    ];
    let model = ModelServer::start(move |number, _| match calls.get(number) {
        Some((name, arguments)) => Answer::call(name, arguments),
        None => Answer::Message(json!({"content": "Done."})),
    });
    model.configure(&desktop.sandbox, json!({}));
    model
}

#[track_caller]
fn assert_learnt_nothing(desktop: &Desktop, app: &App, model: &ModelServer) {
    app.await_line(&format!("signed in |{PASSWORD}|"));
    let messages = model.requests().pop().unwrap()["messages"].take();
    let replies = messages.as_array().unwrap().iter().filter(|message| message["role"] == "tool");
    let replies: Vec<Value> =
        replies.map(|reply| reply["content"].as_str().unwrap().parse().unwrap()).collect();
    assert_eq!([0, 1, 2].map(|at| replies[at]["errorType"].clone()), ["not_allowed"; 3], "{messages}");
    assert_eq!(replies[4]["rows"], json!([[format!("Welcome {MASK}")]]));
    assert!(
        !["try123", "unlikely", KEY].iter().any(|part| messages.to_string().contains(part)),
        "{messages}"
    );
    let lines = audited(desktop);
    assert!(lines.len() == 4 && lines[3].starts_with("A model types PASSWORD"), "{lines:?}");
}

#[test]
fn the_agent_keeps_to_the_same_rules() {
    let desktop = Desktop::start();
    let app = form(&desktop);
    let model = prying_model(&desktop, &app);
    Run::of(&mut with_secrets(&desktop, &["agent", "Sign in"])).exits(3);
    assert_learnt_nothing(&desktop, &app, &model);
}

#[test]
fn the_panels_agent_keeps_to_the_same_rules() {
    let desktop = Desktop::start();
    let app = form(&desktop);
    let model = prying_model(&desktop, &app);
    let panel = Served::start(&mut with_secrets(&desktop, &[]));
    assert_eq!(panel.chat(&panel.enter(), "Sign in").last().unwrap()["answered"], "Done.");
    assert_learnt_nothing(&desktop, &app, &model);
}
