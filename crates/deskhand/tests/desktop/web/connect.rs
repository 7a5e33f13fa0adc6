//! `--connect` drives a browser that the user started, and leaves it as the user's.

use std::fs;
use std::process::{Child, Stdio};

use serde_json::json;

use super::Web;
use crate::harness::{PageServer, chromium_flags, eventually, fixture_path, is_running, signal};

/// A Chromium with a debugging port, as a user would start it.
struct UsersBrowser {
    process: Child,
    port: String,
}

impl UsersBrowser {
    fn start(web: &Web, path: &str) -> Self {
        let profile = web.sandbox.path("users-profile");
        let mut command = web.sandbox.command(fixture_path("web/chromium.sh"));
        command.args(chromium_flags(&profile)).args([
            "--headless",
            "--remote-debugging-port=0",
            &web.server.url(path),
        ]);
        let process = command.stderr(Stdio::null()).spawn().unwrap();
        let announced = || {
            Some(fs::read_to_string(profile.join("DevToolsActivePort")).ok()?.split_once('\n')?.0.to_owned())
        };
        let browser = Self { process, port: eventually("the debugging port", announced) };
        web.server.await_request(path);
        browser
    }
}

impl Drop for UsersBrowser {
    fn drop(&mut self) {
        signal(self.process.id(), "TERM");
        self.process.wait().unwrap();
    }
}

#[test]
fn a_running_browser_is_driven_and_is_still_there_afterwards() {
    let page = "<title>Draft</title><script src=/web/witness.js></script><input aria-label=Note>\
        <button onclick=\"tell(document.querySelector('input').value)\">Tell</button>";
    let web = Web::new("chromium", &[("/draft", page)]);
    let browser = UsersBrowser::start(&web, "/draft");
    let connected = |command: &[&'static str]| [command, &["--connect", &browser.port]].concat();
    web.ok(&connected(&["fill", "Note", "unsaved"]));
    web.fails(&connected(&["close"]), "not_allowed", "did not open");

    web.ok(&["navigate", &web.server.url("/sent"), "--connect", &format!("localhost:{}", browser.port)]);
    web.ok(&["close", "--connect", &format!("localhost:{}", browser.port)]);
    web.ok(&["daemon", "stop"]);
    assert!(is_running(browser.process.id()));
    assert_eq!(web.json(&connected(&["windows"]))["windows"].as_array().unwrap().len(), 1);
    web.ok(&connected(&["click", "Tell"]));
    assert_eq!(web.told(), ["unsaved"]);
}

#[test]
fn the_guards_hold_in_the_users_browser() {
    let other = PageServer::start(&[("/bank", "<title>Bank</title>Balance")]);
    let page = format!(
        "<title>Shop</title><script>console.log('private')</script><a href={}>Leave</a>",
        other.url("/bank")
    );
    let web = Web::new("chromium", &[("/shop", &page)]);
    let browser = UsersBrowser::start(&web, "/shop");
    let connected = |command: &[&'static str]| [command, &["--connect", &browser.port]].concat();

    web.configure(json!({"allowedOrigins": [other.url("")]}));
    for command in [
        &["snapshot"][..],
        &["eval", "document.title"],
        &["console"],
        &["screenshot", "--full-page", "-o", "a.png"],
    ] {
        web.fails(&connected(command), "not_allowed", "allowed origins");
    }
    assert!(!web.ok(&connected(&["windows"])).contains("Shop"));

    web.configure(json!({"allowedOrigins": [web.server.url("")]}));
    web.fails(&connected(&["click", "Leave"]), "not_allowed", "allowed origins");
    assert_eq!(other.requests(), []);

    web.configure(json!({"allowedProcesses": ["mousepad"]}));
    web.fails(&connected(&["snapshot"]), "not_allowed", "allowlist");
    web.fails(&["snapshot", "--connect", "browser.invalid:9222"], "not_allowed", "not this machine");
    let no_browser = web.server.url("").replace("http://", "");
    web.fails(&["snapshot", "--connect", &no_browser], "browser_unavailable", "not Chromium's");
}
