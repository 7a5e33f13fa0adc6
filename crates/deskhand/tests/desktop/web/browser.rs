//! History, tabs, the viewport, logs and scripts.

use std::fs::File;
use std::io::BufReader;

use serde_json::json;

use super::{Web, in_each_browser};
use crate::mcp::Server;

const ONE: &str = "<title>One</title><script src=/web/witness.js></script><a href=/two>Next</a>\
    <button onclick=\"setTimeout(() => history.pushState(0, '', '/one?step=2'), 300)\">Later</button>\
    <button onclick=\"tell(innerWidth + 'x' + innerHeight)\">Measure</button>";

fn site(browser: &'static str) -> Web {
    Web::new(browser, &[("/one", ONE), ("/two", "<title>Two</title><button>Here</button>")])
}

in_each_browser!(history_and_tabs_lead_to_their_pages);

fn history_and_tabs_lead_to_their_pages(browser: &'static str) {
    let web = site(browser);
    let title_after = |command: &[&str]| web.json(command)["window"]["title"].clone();
    let loads = || web.server.requests().iter().filter(|request| request.path == "/two").count();
    web.open("/one");
    web.ok(&["click", "Next"]);
    assert_eq!(title_after(&["back"]), "One");
    web.ok(&["wait", "Measure"]);
    assert_eq!(title_after(&["forward"]), "Two");
    web.fails(&["forward"], "not_applied", "no later page");
    let before = loads();
    web.ok(&["reload"]);
    assert_eq!(loads(), before + 1);

    assert_eq!(title_after(&["navigate", &web.server.url("/one"), "--new-tab"]), "One");
    web.ok(&["click", "Later"]);
    web.ok(&["wait", "--url", "step=2"]);
    web.ok(&["back"]);
    web.ok(&["assert", "--url", &web.server.url("/one"), "--exact"]);
    web.fails(&["assert", "--url", "/two", "--timeout", "0"], "not_applied", "does not contain");
    assert_eq!(web.json(&["windows"])["windows"].as_array().unwrap().len(), 2);
    web.ok(&["close"]);
    web.ok(&["click", "Here"]);
}

in_each_browser!(a_page_gets_the_viewport_that_is_asked_for);

fn a_page_gets_the_viewport_that_is_asked_for(browser: &'static str) {
    let web = site(browser);
    web.ok(&["navigate", &web.server.url("/one"), "--viewport", "700x500"]);
    web.ok(&["click", "Measure"]);
    web.ok(&["click", "Measure", "--viewport", "900x400"]);
    assert_eq!(web.told(), ["700x500", "900x400"]);
}

in_each_browser!(a_whole_page_is_pictured_without_its_secrets);

fn a_whole_page_is_pictured_without_its_secrets(browser: &'static str) {
    let page = "<!doctype html><body style='margin: 0'><input aria-label=Key oninput='copy.textContent = value'>\
        <p id=copy style='position: absolute; top: 2000px; margin: 0; width: 300px; height: 40px'></p>\
        <div style='position: absolute; top: 2900px; width: 100%; height: 100px; background: #0f0'></div>";
    let web = Web::new(browser, &[("/", page)]);
    web.open("/");
    let command = ["screenshot", "--full-page", "-o", "page.png"];
    if browser == "webkit" {
        web.fails(&command, "pattern_not_supported", "viewport");
        return;
    }
    assert!(
        web.deskhand(&["fill", "Key", "{{secret:KEY}}"])
            .env("KEY", "entry-4471")
            .output()
            .unwrap()
            .status
            .success()
    );
    web.ok(&["scroll", "down"]);
    web.ok(&command);
    let file = BufReader::new(File::open(web.sandbox.path("page.png")).unwrap());
    let mut picture = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; picture.output_buffer_size().unwrap()];
    let info = picture.next_frame(&mut pixels).unwrap();
    let at = |x: usize, y: usize| &pixels[y * info.line_size + x * info.color_type.samples()..][..3];
    assert_eq!(
        (info.height, at(50, 2950), at(250, 2020), at(250, 1900)),
        (3000, &[0, 255, 0][..], &[0; 3][..], &[255; 3][..])
    );
}

in_each_browser!(console_and_requests_list_what_the_page_did);

fn console_and_requests_list_what_the_page_did(browser: &'static str) {
    let page = "<script>console.log('ready', 2); console.warn('slow')</script>\
        <button onclick=\"fetch('/cart', {method: 'POST'}).then(() => missing())\">Buy</button>";
    let web = Web::new(browser, &[("/old", "Location: /"), ("/", page)]);
    web.open("/old");
    if browser == "webkit" {
        web.fails(&["console"], "pattern_not_supported", "console");
        return;
    }
    let without_numbers = |printed: String| {
        printed.lines().map(|line| line.split_once(' ').unwrap().1.to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(without_numbers(web.ok(&["console"])), ["info \"ready 2\"", "warning \"slow\""]);
    let last = web.json(&["console"])["messages"][1]["id"].to_string();
    web.ok(&["click", "Buy"]);
    let thrown = crate::harness::eventually("the exception", || {
        web.ok(&["console", "--after", &last]).lines().next().map(str::to_owned)
    });
    assert!(thrown.contains("error") && thrown.contains("missing"), "{thrown}");
    let line = |start: &str, path: &str| format!("{start} {}", web.server.url(path));
    assert_eq!(
        without_numbers(web.ok(&["requests"])),
        [line("GET 302", "/old"), line("GET 200", "/"), line("POST 204", "/cart")]
    );
    assert_eq!(without_numbers(web.ok(&["requests", "CART"])), [line("POST 204", "/cart")]);
    assert_eq!(web.ok(&["requests", "--errors"]), "");
}

in_each_browser!(a_script_gives_json_and_runs_once);

fn a_script_gives_json_and_runs_once(browser: &'static str) {
    let web = site(browser);
    web.open("/one");
    for (script, value) in [
        ("document.title // a comment", json!("One")),
        ("{a: [1, null], b: new Set('x')}", json!({"a": [1, null], "b": ["x"]})),
        ("tell('first'); const n = 20; n + 1", json!(21)),
        ("const two = await fetch('/two'); tell('second'); return two.status", json!(200)),
        ("undefined", json!(null)),
    ] {
        assert_eq!(web.json(&["eval", script])["value"], value, "{script}");
    }
    web.fails(&["eval", "tell('third'); JSON.parse('{')"], "not_applied", "SyntaxError");
    web.fails(&["eval", "tell('never'"], "invalid_parameter", "not JavaScript");
    web.ok(&["eval", "tell('dry')", "--dry-run"]);
    assert_eq!(web.told(), ["first", "second", "third"]);
}

#[test]
fn a_model_runs_scripts_only_if_the_config_says_so() {
    let web = site("chromium");
    let mut server = Server::start(&mut web.deskhand(&["mcp"]));
    let steps = json!([{"action": "navigate", "url": web.server.url("/one")}, {"action": "eval", "script": "tell('ran'); 6 * 7"}]);
    let flow = json!({"backend": "web", "steps": steps}).to_string();
    for (tool, arguments) in [("act", json!({"steps": steps})), ("run_flow", json!({"flow": flow}))] {
        let refused = server.call(tool, arguments).to_string();
        assert!(refused.contains("evalEnabled"), "{refused}");
    }
    assert_eq!(web.told(), [""; 0]);
    web.configure(json!({"evalEnabled": true}));
    let answered = server.call("act", json!({"steps": steps})).to_string();
    assert!(answered.contains("42") && web.told() == ["ran"], "{answered}");
}
