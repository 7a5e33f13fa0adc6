//! The panel in a real browser, on real applications. The checks themselves are in `fixtures/panel`.
//! To see their screenshots, name a folder in `DESKHAND_TEST_PICTURES`.

use std::env;
use std::fs::{self, File};
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{
    Answer, App, DESKHAND, Desktop, ModelServer, PageServer, Sandbox, TIMEOUT, fixture_path, office,
};
use crate::panel_http::{Served, answers_and_refuses};

const KEY: &str = "sk-panel-0123456789";
const MARKDOWN: &str = r#"## What I did

1. Checked `CheckBox#Gift`
   - and clicked **Save order**
2. Read [the manual](https://manual.invalid/a), *not* [this](javascript:alert(1)) or ![that](https://picture.invalid/a)

| Field | State |
|---|---|
| Gift | checked |

```html
<b>as it is</b> **too**
```
> Edit#* and Button#* stay, and so do snake_case_names and <img src=x onerror="alert(1)">"#;

fn use_panel(desktop: &Desktop, round: &str, shop: &App, pages: &PageServer) {
    let installed =
        |name| env::var(name).expect("`cargo xtask test` installs Playwright and axe, and names them");
    let mut python: Command = desktop.command("python3");
    python.arg(fixture_path("panel/main.py")).arg(round);
    python
        .env("PYTHONPATH", installed("DESKHAND_TEST_PLAYWRIGHT"))
        .env("AXE", installed("DESKHAND_TEST_AXE"));
    python.env("DESKHAND", DESKHAND).env("SHOP_LOG", shop.log_file()).env("API_KEY", KEY);
    python.env("OTHER_SITE", pages.url("/form.html"));
    python.envs(env::var("DESKHAND_TEST_PICTURES").map(|folder| ("PANEL_PICTURES", folder)));
    // Not a pipe, which a panel that a failed check left running would hold open.
    let output = desktop.sandbox.root().join("panel.out");
    let file = File::create(&output).unwrap();
    let status = python.stdout(file.try_clone().unwrap()).stderr(file).status().unwrap();
    assert!(status.success(), "{}", fs::read_to_string(output).unwrap());
}

fn model(request: &Value) -> Answer {
    let messages = request["messages"].as_array().unwrap();
    let goals: Vec<_> = messages.iter().filter(|message| message["role"] == "user").collect();
    let call = |name: &str, arguments: Value| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        Answer::Message(json!({"tool_calls": [{"id": "c", "type": "function", "function": function}]}))
    };
    let say = |words: &str| Answer::Message(json!({"content": words}));
    let has_called = messages.last().unwrap()["role"] == "tool";
    match (goals.last().unwrap()["content"].as_str().unwrap(), has_called) {
        ("Make it a gift", false) => {
            let steps = json!([{"action": "check", "selector": "CheckBox#Gift"}]);
            call("act", json!({"app": "Shop", "steps": steps, "timeoutMs": TIMEOUT}))
        }
        ("Make it a gift", true) => say(&format!("It is a gift. <img src=x onerror=\"alert(1)\"> {KEY}")),
        ("Report", _) => say(MARKDOWN),
        ("Fail", _) => Answer::Status(401, "sk-panel-0123456789 is not a valid key"),
        ("Think", false) => call("list_reports", json!({})),
        ("Think", true) => Answer::Silence,
        _ => say(&format!("You have written {} times.", goals.len())),
    }
}

#[test]
fn a_person_inspects_runs_flows_chats_writes_rules_and_stops_it_all() {
    let desktop = Desktop::start();
    let shop = desktop.fixture("panel/shop.py", &[]);
    let server = ModelServer::start(|_, request| model(request));
    server.configure(&desktop.sandbox, json!({"apiKey": KEY}));
    let pages = PageServer::start(&[]);
    use_panel(&desktop, "shop", &shop, &pages);
    pages.await_request("/form.html?from=flow");
    assert_eq!(server.requests()[0]["authorization"], format!("Bearer {KEY}"));
}

#[test]
fn the_inspector_acts_among_five_thousand_elements_and_shows_a_covered_window() {
    let (desktop, pages) = (Desktop::start(), PageServer::start(&[]));
    let shop = desktop.fixture("panel/shop.py", &[]);
    desktop.chromium(&pages.url("/orders.html"));
    use_panel(&desktop, "large", &shop, &pages);
    assert_eq!(pages.await_request("/changed").path, "/changed?Buy%20480");
}

#[test]
fn a_flow_is_built_in_the_inspector_and_mended_by_keyboard_and_a_named_desktop_is_used() {
    let (desktop, pages) = (Desktop::start(), PageServer::start(&[]));
    let notes = desktop.fixture("panel/notes.py", &[]);
    use_panel(&desktop, "notes", &notes, &pages);
}

#[test]
fn unsaved_work_outlasts_the_panel_a_new_rule_starts_switched_off_and_an_empty_cell_is_found() {
    let (desktop, pages) = (Desktop::start(), PageServer::start(&[]));
    office::prepare(&desktop.sandbox, "stock.fods");
    let shop = desktop.fixture("panel/shop.py", &[]);
    use_panel(&desktop, "unsaved", &shop, &pages);
}

#[test]
fn with_no_desktop_it_answers_its_own_page_alone_and_serves_only_its_own_files() {
    let sandbox = Sandbox::new();
    let panel = Served::start(&mut sandbox.command(DESKHAND));
    let token = answers_and_refuses(&panel, &sandbox.state());
    assert_eq!(panel.ask(&token, "windows", &json!(null)).json()["errorType"], "no_desktop");

    let link = sandbox.state().join("reports/run/step_002_link.png");
    std::os::unix::fs::symlink(sandbox.write("private.png", "private"), &link).unwrap();
    assert_eq!(
        panel.ask(&token, "reports/picture", &json!({"path": link})).json()["errorType"],
        "not_allowed"
    );

    let sockets = fs::read_to_string("/proc/net/tcp").unwrap();
    assert!(sockets.contains(&format!("0100007F:{:04X} 00000000:0000 0A", panel.port)), "not on loopback");
    let rival = sandbox.run(&["panel", "--port", &panel.port.to_string()]).exits(2);
    assert!(rival.stderr.contains("Leave out --port"), "{rival}");
}
