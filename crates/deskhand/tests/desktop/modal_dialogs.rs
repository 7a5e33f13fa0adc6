//! Keys never go to a window that a modal dialog blocks.

use serde_json::json;

use crate::harness::{Desktop, TIMEOUT};

#[test]
fn keys_for_a_blocked_window_are_refused_and_those_for_the_application_reach_its_dialog() {
    let desktop = Desktop::start();
    let app = desktop.fixture("ledger.py", &["Ledger", "twin"]);
    let [main, twin] = ["Ledger", "Twin"].map(|title| desktop.window(|window| window.title == title));
    let [main_id, twin_id] = [&main, &twin].map(|window| window.id.to_string());
    desktop.ok(&["click", "Button#Ask", "--app", "ledger", "--timeout", TIMEOUT]);
    let dialog = desktop.window(|window| window.modal);

    for (id, field) in [(&main_id, "Edit#Memo"), (&twin_id, "Edit#Other")] {
        for verb in [&["press", "x"][..], &["type", "x"], &["type", "x", "--into", field]] {
            let refusal =
                desktop.fails(&[verb, &["--window", id, "--timeout", "300"]].concat(), "element_covered");
            assert!(refusal["errorMessage"].as_str().unwrap().contains("Question"), "{refusal}");
        }
    }
    let step = json!({"action": "send_keys", "keys": "x", "windowTitle": "Twin", "timeoutMs": 300});
    desktop.sandbox.write("flow.json", json!({"targetApp": "ledger", "steps": [step]}).to_string());
    assert_eq!(
        desktop.run(&["run", "--json", "flow.json"]).exits(1).json()["steps"][0]["errorType"],
        "element_covered"
    );
    assert_eq!(app.log(), [""; 0]);

    desktop.tool("xdotool", &["windowactivate", &twin.id.0.to_string()]);
    desktop.await_focus(&twin);
    desktop.ok(&["press", "y", "--app", "ledger", "--timeout", TIMEOUT]);
    desktop.await_focus(&dialog);
    desktop.ok(&["press", "Enter", "--window", &dialog.id.to_string(), "--timeout", TIMEOUT]);
    assert_eq!(app.log().last().unwrap(), "Answer y");
}
