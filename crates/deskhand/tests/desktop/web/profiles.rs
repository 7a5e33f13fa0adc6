//! `--profile` keeps a login between runs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::Web;
use crate::harness::{Run, eventually, signal};

const SHOP: &str = "<script src=/web/witness.js></script>\
    <button onclick=\"document.cookie = 'session=ada'; localStorage.token = 'kept'\">Sign in</button>\
    <button onclick=\"document.cookie = 'session=; max-age=0'\">Sign out</button>\
    <button onclick=\"tell(`${document.cookie}|${localStorage.token}`)\">Who</button>";

fn visit(web: &Web, options: &[&str], button: &str) {
    web.ok(&[&["navigate", &web.server.url("/")], options].concat());
    web.ok(&[&["click", button], options].concat());
}

fn a_login_survives_and_is_copied(browser: &'static str) {
    let (web, work) = (Web::new(browser, &[("/", SHOP)]), &["--profile", "work"][..]);
    visit(&web, work, "Sign in");
    web.ok(&["close"]);
    visit(&web, work, "Who");
    visit(&web, &[], "Who");
    assert_eq!(web.told(), ["session=ada|kept", "|undefined"]);
    let mode = fs::metadata(web.sandbox.state().join("profiles/work")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);

    let click = |button: &str| json!({"action": "click", "selector": button});
    let flow = json!({"backend": "web", "steps": [{"action": "navigate", "url": web.server.url("/")}, click("Who"), click("Sign out")]});
    for name in ["a.json", "b.json", "c.json"] {
        web.sandbox.write(name, flow.to_string());
    }
    let in_use = Run::of(&mut web.deskhand(&["run", "a.json", "--profile", "work"]));
    assert!(in_use.status != 0 && in_use.to_string().contains("in use"), "{in_use}");
    web.ok(&["daemon", "stop"]);
    web.ok(&["run", "a.json", "b.json", "c.json", "--jobs", "2", "--profile", "work"]);
    visit(&web, work, "Who");
    assert_eq!(web.told()[2..], ["session=ada|kept"; 4]);
}

#[test]
fn a_login_survives_and_is_copied_in_chromium() {
    a_login_survives_and_is_copied("chromium");
}

#[test]
fn a_login_survives_and_is_copied_in_firefox() {
    a_login_survives_and_is_copied("firefox");
}

#[test]
fn cookies_survive_a_killed_deskhand() {
    let (web, work) = (Web::new("chromium", &[("/", SHOP)]), &["--profile", "work"][..]);
    visit(&web, work, "Sign in");
    let file = web.sandbox.state().join("profiles/work/chromium.json");
    eventually("the cookies to be saved", || {
        fs::read_to_string(&file).ok().filter(|text| text.contains("ada"))
    });
    signal(web.json(&["daemon", "status"])["daemon"]["pid"].as_u64().unwrap() as u32, "KILL");
    eventually("the browser to go", || web.processes().is_empty().then_some(()));
    visit(&web, work, "Who");
    assert!(web.told()[0].starts_with("session=ada|"), "{:?}", web.told());
    web.fails(
        &["navigate", "about:blank", "--profile", "../work"],
        "invalid_parameter",
        "no name for a profile",
    );
}
