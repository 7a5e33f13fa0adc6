//! Dialogs that may come, and the checks of counts, states, tables and pictures.

use super::*;

fn stock(desktop: &Desktop) -> App {
    desktop.fixture("nagging.py", &[])
}

fn on_stock(steps: Value) -> Value {
    json!({"targetApp": "Stock list", "steps": steps})
}

fn checks(assertions: Value) -> Value {
    json!({"action": "assert", "assertions": assertions})
}

#[test]
fn a_dialog_that_comes_during_a_wait_is_answered_and_reported() {
    let desktop = Desktop::start();
    let app = stock(&desktop);
    let rows = json!({"type": "table_equals", "selector": "Stock", "expected": [["Bolt", 3], ["Nut", 7]]});
    let flow = on_stock(json!([
        click("Load"),
        {"action": "text", "selector": "Text#*[name~=Order]", "saveAs": "order", "pattern": r"Order (\S+)"},
        with(briefly(click("Button#Later")), "optional", true),
        with(wait("Order {{order}} loaded"), "assertions", json!([rows])),
        click("Send"),
    ]));
    let handlers = json!([{"selector": "Window#Update", "steps": [click("Button#Later")]}]);
    let report = run(&desktop, &with(flow, "whenever", handlers), 0);
    assert_eq!(endings(&report), ["passed", "passed", "passed", "skipped", "passed", "passed"]);
    assert_eq!(
        [&report["steps"][1]["section"], &report["steps"][4]["selector"]],
        ["whenever", "#Order A-17 loaded"]
    );
    assert_eq!(app.await_line("sent").iter().filter(|line| *line == "later").count(), 1);
}

#[test]
fn steps_that_do_not_make_their_dialog_go_away_fail_the_flow() {
    let desktop = Desktop::start();
    let _app = stock(&desktop);
    let handlers = json!([{"selector": "Window#Update", "steps": [briefly(click("Button#Nowhere"))]}]);
    let report =
        run(&desktop, &with(on_stock(json!([click("Load"), wait("Never")])), "whenever", handlers), 1);
    assert_eq!(endings(&report), ["passed", "element_not_found", "element_not_found"]);
}

#[test]
fn each_check_gives_what_it_expected_and_what_it_found() {
    let desktop = Desktop::start();
    let _app = stock(&desktop);
    let all = |count: u32, state: &str, pattern: &str, part: &str| {
        json!([
            {"type": "count", "selector": "HeaderItem#*", "expected": count},
            {"type": "state", "selector": "Send", "expected": state},
            {"type": "text_matches", "selector": "Idle", "expected": pattern, "caseSensitive": true},
            {"type": "table_equals", "selector": "Stock", "expected": [{"Part": part}]},
            {"type": "query_equals", "query": "SELECT count(*) FROM elements WHERE role = 'HeaderItem'", "expected": count},
        ])
    };
    let wrong =
        all(3, "disabled", "^idle", "Screw").as_array().unwrap().iter().cloned().map(briefly).collect();
    let report =
        run(&desktop, &on_stock(json!([checks(all(2, "enabled", "^Id", "bolt")), checks(wrong)])), 1);
    assert_eq!(endings(&report)[0], "passed", "{report:#}");
    let results = report["steps"][1]["assertionResults"].as_array().unwrap();
    assert_eq!(
        results.iter().map(|result| &result["actual"]).collect::<Vec<_>>(),
        ["2", "enabled", "Idle", "Part\nBolt", "2"]
    );
    assert_eq!(results[3]["diff"], json!(["- row 1: Screw", "+ row 1: Bolt"]));
}

#[test]
fn a_picture_needs_a_baseline_and_may_differ_only_under_its_masks() {
    let desktop = Desktop::start();
    let _app = stock(&desktop);
    let looks = |masks: Value| json!({"type": "screenshot_matches", "expected": "stock", "masks": masks});
    let masked = on_stock(json!([checks(json!([looks(json!(["Clock"]))]))]));
    assert!(run(&desktop, &masked, 1)["errorMessage"].as_str().unwrap().starts_with("There is no baseline"));
    report(Run::of(command(&desktop, &masked).arg("--update-baselines")), 0);
    assert!(desktop.path("baselines/linux/stock.png").is_file());
    run(&desktop, &masked, 0);

    let changed = on_stock(json!([
        click("Load"),
        click("Button#Later"),
        checks(json!([briefly(looks(json!(["Clock"])))]))
    ]));
    let report = report(
        Run::of(command(&desktop, &changed).args(["--junit", "results.xml", "--report-dir", "out"])),
        1,
    );
    let comparison = report["steps"][2]["assertionResults"][0]["comparison"].as_object().unwrap();
    assert!(comparison.values().all(|path| Path::new(path.as_str().unwrap()).is_file()), "{comparison:?}");
    let junit = fs::read_to_string(desktop.path("results.xml")).unwrap().replace("&#x2f;", "/");
    let first = junit.split("[[ATTACHMENT|").nth(1).unwrap();
    assert!(first.starts_with("out/") && first.contains("step_003_difference.png]]"), "{junit}");
    let tolerant = with(looks(json!(["Clock"])), "tolerance", 20);
    run(&desktop, &on_stock(json!([checks(json!([tolerant]))])), 0);
}

#[test]
fn the_prompt_of_a_last_close_is_answered_too() {
    let desktop = Desktop::start();
    let app = desktop.fixture("ledger.py", &["Ledger", "asks"]);
    let handlers = json!([{"selector": "Window#Question", "steps": [click("Button#Discard")]}]);
    run(&desktop, &json!({"targetApp": "Ledger", "whenever": handlers, "steps": [{"action": "close"}]}), 0);
    crate::harness::eventually("its end", || (!crate::harness::is_running(app.pid)).then_some(()));
}
