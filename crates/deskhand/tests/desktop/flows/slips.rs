//! A flow that would not do what it says is refused whole, and a variable never becomes part of a selector's syntax.

use super::*;
use crate::mcp::Server;

/// Each with what its refusal says.
fn slips() -> [(Value, &'static str); 6] {
    let exists = json!([{"type": "exists", "selector": "Edit#Name", "expected": "999"}]);
    [
        (json!({"action": "type", "selecter": "Edit#Password", "text": "pw"}), r#"mean "selector"?"#),
        (with(click("Button#Save"), "asertions", json!([])), r#"mean "assertions"?"#),
        (with(click("Button#Save"), "enabled", false), "To switch a step off"),
        (with(click("Button#Save"), "assertions", exists), r#"does not use "expected""#),
        (with(click("Button#Save"), "backend", "web_firefox"), "--browser firefox"),
        (with(click("Button#Save"), "text", "Ada"), r#"does not use "text""#),
    ]
}

#[test]
fn a_slip_is_refused_by_validate_run_and_each_tool_before_any_step() {
    let desktop = Desktop::start();
    let app = pad(&desktop);
    let mut server = Server::start(&mut desktop.deskhand(&["mcp", "--timeout", TIMEOUT]));
    for (step, words) in slips() {
        let flow = on_pad(json!([click("Button#Save"), step]));
        let file = arguments(&desktop.sandbox, &flow).pop().unwrap();
        let refusals = [
            desktop.fails(&["validate", &file], "invalid_parameter"),
            desktop.fails(&["run", &file], "invalid_parameter"),
            server.call("validate_flow", json!({"flow": flow})),
            server.call("run_flow", json!({"flow": flow})),
            server.call("save_flow", json!({"flow": flow, "path": "saved.json"})),
            server.call("act", json!({"app": "Left pad", "steps": flow["steps"]})),
        ];
        for refusal in refusals {
            assert!(refusal["errorMessage"].as_str().is_some_and(|said| said.contains(words)), "{refusal}");
        }
    }
    let flow = on_pad(json!([click("Button#Save {{n}}")]));
    let file = arguments(&desktop.sandbox, &flow).pop().unwrap();
    for (variables, words) in [(["m=", "n="], "{{n}} is empty"), (["n=a", "n=b"], "n is given twice")] {
        let refusals = [
            desktop.fails(&["run", &file, "--var", variables[0], "--var", variables[1]], "invalid_parameter"),
            desktop.fails(
                &["validate", &file, "--var", variables[0], "--var", variables[1]],
                "invalid_parameter",
            ),
            server.call("run_flow", json!({"flow": flow, "variables": variables})),
        ];
        for refusal in refusals {
            assert!(refusal["errorMessage"].as_str().is_some_and(|said| said.contains(words)), "{refusal}");
        }
    }
    assert_untouched(&desktop, &app);
    assert!(!desktop.path("saved.json").exists());
}

#[test]
fn a_variable_is_text_in_a_selector_and_names_the_report() {
    let desktop = Desktop::start();
    let app = pad(&desktop);
    let steps = json!([
        with(type_into("{{field}}", "{{n}}"), "_selector", "A note"),
        click("Button#Save"),
        {"action": "assert_exists", "selector": "Text[name~='^Saved {{n}}$']", "x-why": "A note"},
        briefly(json!({"action": "assert_not_exists", "selector": "Text#Saved {{n}}"})),
    ]);
    let flow = with(on_pad(steps), "testName", "Order {{n}}");
    let variables = ["n=a >> b [1", "field=Window#* >> Edit#Name"];
    let mut command = command(&desktop, &flow);
    let report = report(Run::of(command.args(["--var", variables[0], "--var", variables[1]])), 1);
    app.await_line("saved a >> b [1|||False");
    assert_eq!(endings(&report), ["passed", "passed", "passed", "not_applied"]);
    assert_eq!(report["testName"], "Order a >> b [1");

    let mut server = Server::start(&mut desktop.deskhand(&["mcp", "--timeout", TIMEOUT]));
    let reply =
        server.call("run_flow", json!({"flow": on_pad(flow["steps"][3].clone()), "variables": variables}));
    assert_eq!(reply["failedStep"], 1, "{reply}");
}

#[test]
fn assert_window_checks_both_of_its_titles() {
    let desktop = Desktop::start();
    let _app = pad(&desktop);
    let check = |title: &str| json!({"action": "assert_window", "windowTitle": title, "contains": "pad"});
    let report = run(&desktop, &json!({"steps": [check("Left"), briefly(check("Right"))]}), 1);
    assert_eq!(endings(&report), ["passed", "window_not_found"]);
}
