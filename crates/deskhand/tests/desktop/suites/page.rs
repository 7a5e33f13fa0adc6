//! The HTML report in a real browser, and JUnit XML, with screen text that tries to be markup.

use super::*;
use crate::harness::{Desktop, TIMEOUT};

const HOSTILE: &str = "\"'></textarea></title><script>alert()</script><img src=x onerror=alert()>]]>&amp;{{7*7}}\
                       [[ATTACHMENT|note.txt]]\u{202e}\u{1b}[31m";

#[test]
fn the_report_works_by_keyboard_and_keeps_screen_text_as_text() {
    let desktop = Desktop::start();
    let (_app, sandbox) = (desktop.fixture("hostile_words.py", &[HOSTILE]), &desktop.sandbox);
    let step =
        |action: &str, selector: &str| json!({"action": action, "selector": selector, "app": "Hostile"});
    let briefly =
        |selector: &str| json!({"action": "click", "selector": selector, "app": "Hostile", "timeoutMs": 500});
    let mismatch = json!({"action": "assert_text", "app": "Hostile", "selector": "Text#*", "contains": "Paid", "timeoutMs": 500});
    write_flow(sandbox, "s/a.json", "Passes", json!([step("click", "Button#Green"), {"action": "snapshot"}]));
    write_flow(sandbox, "s/b.json", HOSTILE, json!([step("wait", "Button#*"), mismatch]));
    write_flow(
        sandbox,
        "s/c.json",
        "Renamed",
        json!([step("wait", "Button#*"), briefly("Button#Pay"), briefly("Green")]),
    );
    write_flow(
        sandbox,
        "s/d.json",
        "Mended",
        json!([step("wait", "Button#*"), briefly("Window#Hostil >> Button#*")]),
    );
    let suite = desktop.run(&[
        "run",
        "s",
        "--json",
        "--html",
        "alone/suite.html",
        "--junit",
        "j.xml",
        "--timeout",
        TIMEOUT,
    ]);
    let suite = suite.exits(1).json();
    fs::copy(
        path_in(&suite["reports"][2]["reportPath"]).with_extension("html"),
        sandbox.path("alone/flow.html"),
    )
    .unwrap();
    fs::remove_dir_all(sandbox.state().join("reports")).unwrap();

    let cases = junit_cases(sandbox, "j.xml");
    assert_eq!(cases[1]["name"], HOSTILE.replace('\u{202e}', r"\u202e").replace('\u{1b}', r"\u001b"));
    assert!(cases[1]["messages"][0].as_str().unwrap().contains("</title><script>alert()"), "{cases:#}");
    let output = cases[1]["output"].as_str().unwrap();
    let attached: Vec<_> = output.split("[[ATTACHMENT|").skip(1).collect();
    assert!(
        output.contains("note.txt") && attached.len() == 1 && attached[0].contains("_failure.png]]"),
        "{output}"
    );

    let installed =
        |name| std::env::var(name).expect("`cargo xtask test` installs Playwright and axe, and names them");
    let mut python = sandbox.command("python3");
    python.arg(fixture_path("report_reader.py")).arg(sandbox.path("alone"));
    python.arg(suite["reports"][2]["steps"][1]["candidates"][0]["selector"].as_str().unwrap());
    Run::of(
        python
            .env("PYTHONPATH", installed("DESKHAND_TEST_PLAYWRIGHT"))
            .env("AXE", installed("DESKHAND_TEST_AXE")),
    )
    .ok();
}

#[test]
fn a_long_flow_shows_in_full_what_led_to_its_failure() {
    let desktop = Desktop::start();
    let mut steps = vec![json!({"action": "wait", "timeoutMs": 1}); 600];
    steps[99] = json!({"action": "processes", "text": "none"});
    steps[549] = json!({"action": "click", "selector": "Button#Pay", "app": "Absent", "timeoutMs": 1});
    write_flow(&desktop.sandbox, "long.json", "Long", json!(steps));
    let report =
        desktop.run(&["run", "long.json", "--json", "--pictures", "failures", "--html", "long.html"]).json();
    assert_eq!(report["failedStep"], 550, "{}", report["errorMessage"]);
    let page = std::fs::read_to_string(desktop.path("long.html")).unwrap();
    let in_full: Vec<_> =
        (1..=550).filter(|step| page.contains(&format!("id=\"run-step-{step}\""))).collect();
    assert_eq!(in_full, [100].into_iter().chain(530..=550).collect::<Vec<_>>());
    assert!(page.contains("<li class=\"brief\">✓ 529 wait"));
}
