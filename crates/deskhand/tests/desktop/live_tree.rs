//! After each burst of seeded random changes, the live tree must come to equal a fresh read by another daemon.
//! Nothing ever forces it to refresh.

use crate::harness::{App, Desktop, PageServer, Run, TIMEOUT, eventually};

const SEED: &str = "20261";
const BURSTS: usize = 14;
const ON_SCREEN: &str = "SELECT role, name, value, states, x, y, w, h FROM elements WHERE NOT offscreen";

/// Refs differ between the two daemons, and so does how much of what is off screen each has counted.
fn comparable(snapshot: &str) -> String {
    let is_ref = |word: &str| word.strip_prefix('e').is_some_and(|number| number.parse::<u64>().is_ok());
    let line = |line: &str| line.split(' ').filter(|word| !is_ref(word)).collect::<Vec<_>>().join(" ");
    snapshot.lines().filter(|line| !line.starts_with('…')).map(line).collect::<Vec<_>>().join("\n")
}

fn follows_changes(desktop: &Desktop, app: &App, await_burst: impl Fn(usize)) {
    let target = ["--pid", &app.id(), "--timeout", TIMEOUT];
    let live = |args: &[&str]| desktop.ok(&[args, &target].concat());
    let other = |args: &[&str]| {
        Run::of(desktop.deskhand(&[args, &target].concat()).env("DESKHAND_HOME", desktop.path("other"))).ok()
    };
    live(&["wait", "CheckBox#Word 1"]);
    desktop.await_focus(&app.window);
    let mut seen = vec![comparable(&live(&["snapshot"]))];
    for burst in 1..=BURSTS {
        desktop.tool("xdotool", &["key", "F8"]);
        await_burst(burst);
        seen.push(eventually(&format!("the trees to agree after burst {burst}"), || {
            let (kept, fresh) =
                (comparable(&live(&["snapshot"])), comparable(&other(&["snapshot", "--fresh"])));
            let bounds = (burst % 7 == 0).then(|| [live(&["sql", ON_SCREEN]), other(&["sql", ON_SCREEN])]);
            let agree = kept == fresh && bounds.as_ref().is_none_or(|[kept, fresh]| kept == fresh);
            if !agree {
                println!("burst {burst}, live:\n{kept}\nfresh:\n{fresh}\n{bounds:?}");
            }
            agree.then_some(kept)
        }));
    }
    seen.dedup();
    assert!(seen.len() > BURSTS / 2, "the screen hardly changed: {seen:#?}");
}

fn follows_toolkit(toolkit: &str) {
    let desktop = Desktop::with_variables(&[("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1")]);
    let app = desktop.fixture("churn.py", &[toolkit, SEED]);
    follows_changes(&desktop, &app, |burst| drop(app.await_log("a burst", |log| log.len() == burst)));
}

#[test]
fn it_follows_random_changes_in_gtk() {
    follows_toolkit("gtk");
}

#[test]
fn it_follows_random_changes_in_qt() {
    follows_toolkit("qt");
}

fn follows_chromium(rows: u32) {
    let (desktop, server) =
        (Desktop::start(), PageServer::start(&[("/", include_str!("../fixtures/churn.html"))]));
    let app = desktop.chromium(&server.url(&format!("/?seed={SEED}&rows={rows}")));
    desktop.window(|window| window.title.starts_with("Churn"));
    follows_changes(&desktop, &app, |burst| drop(server.await_request(&format!("/burst?{burst}."))));
}

#[test]
fn it_follows_random_changes_in_chromium() {
    follows_chromium(25);
}

#[test]
fn it_follows_random_changes_in_a_long_list_in_chromium() {
    follows_chromium(200);
}
