//! A name for an application never leads to another program.

use serde_json::json;

use crate::harness::{Desktop, TIMEOUT};

#[test]
fn a_flow_for_a_calculator_leaves_a_document_of_that_name_alone() {
    let desktop = Desktop::start();
    let notes = desktop.sandbox.write("galculator-notes.txt", "precious");
    desktop.app("mousepad", &["--disable-server", notes.to_str().unwrap()]);
    desktop.window(|window| window.title.contains("galculator-notes"));
    let run = |app: &str, title: Option<&str>, timeout: &str| {
        let steps = json!([
            {"action": "fill", "selector": "Edit#*", "text": "408", "windowTitle": title},
            {"action": "send_keys", "keys": "Ctrl+S"},
        ]);
        desktop
            .sandbox
            .write("flow.json", json!({"targetApp": app, "timeoutSeconds": 0, "steps": steps}).to_string());
        desktop.run(&["run", "--json", "--timeout", timeout, "flow.json"])
    };
    for name in ["galculator", "notes"] {
        assert_eq!(run(name, None, "0").exits(1).json()["errorType"], "window_not_found");
    }
    assert_eq!(std::fs::read_to_string(&notes).unwrap(), "precious");
    run("mousepad", Some("notes"), TIMEOUT).ok();
    crate::harness::eventually("the file", || {
        std::fs::read_to_string(&notes).ok().filter(|text| text == "408")
    });
}

#[test]
fn a_title_stands_in_neither_for_an_installed_program_nor_for_one_that_the_name_has_meant() {
    let desktop = Desktop::start();
    let impostor = desktop.fixture("input_log.py", &["Galculator"]);
    desktop.fails(&["press", "a", "--app", "Galculator", "--timeout", "0"], "window_not_found");

    desktop.fixture("ledger.py", &["Accounts"]);
    desktop.ok(&["close", "--app", "Accounts", "--timeout", TIMEOUT]);
    let heir = desktop.fixture("input_log.py", &["Accounts"]);
    desktop.fails(&["press", "a", "--app", "Accounts", "--timeout", "0"], "window_not_found");
    assert_eq!([impostor.log(), heir.log()], [[""; 0]; 2]);
}

#[test]
fn launch_waits_past_a_splash_screen_and_its_name_leads_to_the_program() {
    let desktop = Desktop::start();
    let steps = json!([
        {"action": "launch", "processPath": "libreoffice --writer --norestore"},
        {"action": "assert_window", "contains": "LibreOffice Writer"},
    ]);
    let flow = json!({"targetApp": "libreoffice", "targetLock": true, "timeoutSeconds": 0, "steps": steps});
    desktop.sandbox.write("flow.json", flow.to_string());
    desktop.ok(&["run", "--timeout", TIMEOUT, "flow.json"]);
}
