//! `run --mend`.

use super::*;

const SHARED: &str = "\u{feff}[\r\n  // Who signs\r\n  {'action': 'fill',   'selector': 'Edit#Name field', 'text': 'Ada', 'timeoutMs': 3000}, \r\n]\r\n";

fn flow(expected: &str) -> String {
    format!(
        r#"{{"targetApp": "Left pad", "timeoutSeconds": 0, "steps": [
  {{"action": "include", "path": "shared.json"}},
  {{"action": "click", /* Save now */ "selector": "Button#Save now", "timeoutMs": 3000}},
  {{"action": "assert_exists", "selector": "{expected}", "timeoutMs": 3000}}]}}"#
    )
}

#[test]
fn selectors_are_written_back_only_once_a_rerun_has_passed_and_checks_stay() {
    let desktop = Desktop::start();
    let app = pad(&desktop);
    let files = || ["shared.json", "flow.json"].map(|name| fs::read_to_string(desktop.path(name)).unwrap());
    desktop.sandbox.write("shared.json", SHARED);
    desktop.sandbox.write("flow.json", flow("Text#Saved Adam"));
    let run = desktop.run(&["run", "flow.json", "--mend"]).exits(1);
    assert!(run.stdout.contains("Nothing was mended."), "{run}");
    assert_eq!(files(), [SHARED.to_owned(), flow("Text#Saved Adam")]);

    desktop.sandbox.write("flow.json", flow("Text#Saved Ada"));
    let run = desktop.run(&["run", "flow.json", "--mend"]).exits(0);
    assert!(run.stdout.contains(r#"Mended shared.json:3: "Edit#Name field" is now "Edit#Name""#), "{run}");
    let mended = [
        SHARED.replace("'Edit#Name field'", "\"Edit#Name\""),
        flow("Text#Saved Ada").replace("#Save now", "#Save"),
    ];
    assert_eq!(files(), mended);
    app.await_line("saved Ada|||False");
}
