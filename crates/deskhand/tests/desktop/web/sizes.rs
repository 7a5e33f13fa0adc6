//! Pages that are very deep or very long.

use std::fs;

use serde_json::json;

use super::{Web, in_each_browser};
use crate::harness::Run;

/// A browser's parser stops nesting at 512 levels, so a script builds it.
const DEEP: &str = r#"<!doctype html><title>Deep</title>
    <div id="boxes"></div><button id="named"></button><p id="prose">In </p><div id="editor" contenteditable></div>
    <script>
    function nest(id, tag, leaf) {
        let inner = document.getElementById(id);
        for (let level = 0; level < Number(location.search.slice(1)); level++) {
            inner = inner.appendChild(document.createElement(tag));
        }
        inner.innerHTML = leaf;
    }
    nest("boxes", "div", `<button onclick="fetch('/clicked')">Bottom</button>`);
    nest("named", "div", "Far down");
    nest("prose", "span", "the depths");
    nest("editor", "div", "Draft");
    </script>"#;

fn a_page_1500_levels_deep_is_read(browser: &'static str) {
    let web = Web::new(browser, &[("/deep", DEEP)]);
    web.open("/deep?1500");
    let snapshot = web.ok(&["snapshot"]);
    assert!(snapshot.contains("Button \"Far down\"") && snapshot.contains("In the depths"), "{snapshot}");
    // The other two draw nothing at that depth.
    if browser == "chromium" {
        assert!(snapshot.contains("value=\"Draft\""), "{snapshot}");
        assert_eq!(web.json(&["text", "css=#boxes"])["text"], "Bottom");
        web.ok(&["click", "text=Bottom"]);
        web.server.await_request("/clicked");
    }
}
in_each_browser!(a_page_1500_levels_deep_is_read);

#[test]
fn past_the_limit_a_page_is_cut_and_says_so() {
    let web = Web::new("chromium", &[("/deep", DEEP)]);
    web.open("/deep?2100");
    let snapshot = web.ok(&["snapshot"]);
    assert!(snapshot.contains("Button \"Far down\"") && snapshot.contains("the tree is cut"), "{snapshot}");
}

#[test]
fn a_check_of_a_long_text_keeps_only_an_excerpt_in_each_report() {
    let filler = "Private words. ".repeat(70_000);
    let page = format!("<textarea id=doc>{filler}Total: 12. {filler}</textarea>");
    let web = Web::new("chromium", &[("/long", &page)]);
    let steps = json!([
        {"action": "navigate", "url": web.server.url("/long")},
        {"action": "assert_text", "selector": "css=#doc", "contains": "total: 12",
         "assertions": [{"type": "text_contains", "expected": "Total"}]},
        {"action": "wait", "selector": "css=#doc", "contains": "Total: 12"},
        {"action": "assert_text", "selector": "css=#doc", "contains": "Total: 13", "timeoutMs": 3_000},
    ]);
    web.sandbox
        .write("flow.json", json!({"backend": "web", "timeoutSeconds": 0, "steps": steps}).to_string());
    let options =
        ["run", "flow.json", "--json", "--pictures", "none", "--junit", "j.xml", "--html", "r.html"];
    let report = Run::of(&mut web.deskhand(&options)).exits(1).json();
    assert_eq!(report["failedStep"], 4);
    assert!(report["steps"][1]["found"].as_str().unwrap().contains("words. Total: 12. Private"));
    for file in [report["reportPath"].as_str().unwrap(), "j.xml", "r.html"] {
        let bytes = fs::metadata(web.sandbox.path(file)).unwrap().len();
        assert!(bytes < 60_000, "{file} has {bytes} bytes");
    }
}
