//! The guards hold on pages as on the desktop, and no browser outlives deskhand.

use std::fs;

use serde_json::json;

use super::{Web, family, in_each_browser};
use crate::harness::{PageServer, Run, eventually, signal};

in_each_browser!(it_stays_within_its_origins_and_ends_with_deskhand);

fn it_stays_within_its_origins_and_ends_with_deskhand(browser: &'static str) {
    let other = PageServer::start(&[("/away", "<title>Away</title>Elsewhere")]);
    let away = other.url("/away");
    let page = format!(
        "<a href={away}>Leave</a> <a href=/sent>Stay</a> <form method=post action={away}><button>Post</button></form> <iframe src={away}></iframe>"
    );
    let web = Web::new(browser, &[("/start", &page)]);
    web.configure(json!({"allowedOrigins": [web.server.url("")]}));

    web.fails(&["navigate", &away], "not_allowed", "outside the allowed origins");
    assert_eq!(web.profiles(), 0, "a browser was started for it");
    web.open("/start");
    assert!(!web.ok(&["snapshot"]).contains("Elsewhere"));
    web.fails(&["click", "Link#Leave"], "not_allowed", &away);
    web.open("/start");
    web.fails(&["click", "Button#Post"], "not_allowed", &away);
    web.open("/start");
    web.ok(&["click", "Link#Stay"]);
    web.server.await_request("/sent");
    assert_eq!(other.requests(), []);
    let audit = fs::read_to_string(web.sandbox.state().join("logs/audit_log.txt")).unwrap();
    assert!(
        audit.contains("[AllowedOrigins] navigate refused")
            && audit.contains("[AllowedOrigins] click refused"),
        "{audit}"
    );

    assert_eq!(web.profiles(), 1);
    let daemon = web.json(&["daemon", "status"])["daemon"]["pid"].as_u64().unwrap() as u32;

    // A page that is open is judged by the config as it is now.
    web.configure(json!({"allowedOrigins": [other.url("")]}));
    let refusal = if browser == "webkit" { "browser_unavailable" } else { "not_allowed" };
    web.fails(&["snapshot"], refusal, "allowed origins");
    web.fails(&["screenshot", "-o", "page.png"], refusal, "allowed origins");
    web.ok(&["navigate", &away]);

    assert!(web.processes().len() > 2);
    signal(daemon, "KILL");
    eventually("the browser and its profile to go", || {
        (web.processes().is_empty() && web.profiles() == 0).then_some(())
    });
}

in_each_browser!(no_redirect_or_new_tab_leaves_the_origins);

fn no_redirect_or_new_tab_leaves_the_origins(browser: &'static str) {
    let other = PageServer::start(&[("/away", "<title>Away</title>Elsewhere")]);
    let away = other.url("/away");
    let page = format!(
        "<title>Start</title><a href=/out>Redirect</a> <a href={away} target=_blank>Tab</a> \
         <a href=/out target=_blank>Both</a> <button onclick=\"window.open('{away}')\">Script</button> \
         <a href=/in>Within</a>"
    );
    let out = format!("Location: {away}");
    let web = Web::new(browser, &[("/start", &page), ("/out", &out), ("/in", "Location: /sent")]);
    web.configure(json!({"allowedOrigins": [web.server.url("")]}));

    // WebKit does not tell where a redirect led.
    let redirected = if browser == "webkit" { "/out\" redirects to one outside" } else { &away };
    web.fails(&["navigate", &web.server.url("/out")], "not_allowed", redirected);
    for (selector, words) in [
        ("Link#Redirect", redirected),
        ("Link#Tab", &away),
        ("Link#Both", redirected),
        ("Button#Script", &away),
    ] {
        web.open("/start");
        let result = web.fails(&["click", selector], "not_allowed", words);
        assert_eq!(result["warnings"], json!([]), "{selector}");
    }
    // This tab began as the blank window of a script.
    web.open("/start");
    web.ok(&["click", "Link#Within"]);
    web.server.await_request("/sent");
    assert_eq!(other.requests(), []);
}

#[test]
fn the_other_guards_hold_too() {
    let web = Web::new(
        "chromium",
        &[("/get", "<form action=/ordered><input type=password name=key aria-label=Key></form>")],
    );
    let url = web.server.url("/web/controls.html");
    web.configure(json!({"allowedOrigins": ["example.test"]}));
    web.fails(&["navigate", &url], "invalid_parameter", "is not an origin");
    web.configure(json!({"allowedProcesses": ["mousepad"]}));
    web.fails(&["navigate", &url], "not_allowed", "not on the allowlist");
    web.configure(json!({}));
    web.ok(&["navigate", &url, "--dry-run"]);
    assert_eq!((web.profiles(), web.server.requests()), (0, vec![]));

    web.ok(&["navigate", &url]);
    let words = family(web.pid()).swap_remove(0).1;
    assert!(
        words.contains("--remote-debugging-pipe") && !words.contains("--remote-debugging-port"),
        "{words}"
    );
    assert_eq!(words.contains("--no-sandbox"), rustix::process::geteuid().is_root());

    let shown = [
        &["fill", "Edit#Password", "open sesame"][..],
        &["snapshot", "--all"],
        &["text", "Edit#Password"],
        &["text", "css=form"],
        &["sql", "SELECT * FROM elements"],
    ];
    let shown = shown.map(|args| web.json(args).to_string()).concat();
    assert!(shown.contains("••••••••") && !shown.contains("sesame"), "{shown}");

    web.open("/get");
    web.ok(&["fill", "Edit#Key", "p@ss wörd!"]);
    let shown = [&["press", "Enter"][..], &["wait", "Thank you"], &["snapshot"]]
        .map(|args| web.json(args).to_string())
        .concat();
    assert!(shown.contains("/ordered?key=•") && !shown.contains("%40ss"), "{shown}");
    assert_eq!(web.server.await_request("/ordered").path, "/ordered?key=p%40ss+w%C3%B6rd%21");

    web.ok(&["navigate", &url]);
    web.ok(&["click", "Button#Send", "--dry-run"]);
    Run::of(&mut web.plain(&["stop"])).ok();
    web.fails(&["click", "Button#Send"], "stopped", "kill switch");
    web.fails(&["navigate", &web.server.url("/sent")], "stopped", "kill switch");
    assert!(web.ok(&["snapshot"]).contains("Button \"Send\""));
    assert!(web.server.requests().iter().all(|request| request.path != "/sent"));
}
