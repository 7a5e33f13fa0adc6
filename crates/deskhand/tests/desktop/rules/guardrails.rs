//! Each guardrail holds a rule back, and then lets it go.

use std::io::Write;
use std::process::Stdio;

use deskhand_backend::Windows;
use deskhand_base::ErrorType;
use deskhand_engine::guard::input_lock;
use deskhand_watch::{Answer, Confirmation, answer, watchers};
use serde_json::json;

use super::{Scene, Watch};
use crate::harness::{DESKHAND, Desktop, PYTHON, progress};

/// Local hours from now, for a desktop whose clock is at UTC.
fn hours(from: i8, to: i8) -> String {
    let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC).hour();
    format!("{:02}:00-{:02}:00", (now + from).rem_euclid(24), (now + to).rem_euclid(24))
}

#[test]
fn cooldown_cap_time_window_and_dry_run() {
    let scene = Scene::on(Desktop::with_variables(&[("TZ", "UTC")]));
    let rules = |cooldown: u32, window: String, dry_run: bool, cap: u32| {
        [
            json!({"name": "Cool", "cooldownSeconds": cooldown}),
            json!({"name": "Timed", "timeWindow": window}),
            json!({"name": "Dry", "dryRun": dry_run}),
            json!({"name": "Capped", "maxExecutionsPerSession": cap}),
        ]
    };
    scene.configure(json!({}), &rules(3_600, hours(2, -1), true, 2));
    let watch = scene.watch(&[]);
    scene.answered("cool 1", "Cool");
    scene.answered("capped 1", "Capped");
    scene.answered("capped 2", "Capped");
    let held = [
        ("cool 2", "Cool", "cooldownSeconds"),
        ("timed", "Timed", "timeWindow"),
        ("capped 3", "Capped", "maxExecutionsPerSession"),
    ];
    for (title, button, guardrail) in held {
        scene.show(title, button);
        watch.held(title, guardrail);
    }
    scene.show("dry", "Dry");
    watch.event("dry_run", "\"dry\"");
    let titles = ["cool 2", "timed", "capped 3", "dry"];

    // An edit starts neither the count nor the cooldown anew.
    scene.configure(json!({}), &rules(3_599, hours(2, -1), true, 2));
    watch.event("reloaded", "");
    titles.into_iter().for_each(|title| scene.assert_untouched(title));

    scene.configure(json!({}), &rules(2, hours(-1, -2), false, 3));
    titles.into_iter().for_each(|title| drop(scene.app.await_line(&format!("clicked {title}"))));
    // Nothing but the cooldown's end wakes it for this one.
    scene.answered("cool 3", "Cool");
    watch.end();

    let watch = scene.watch(&["--dry-run"]);
    scene.show("all dry", "Dry");
    watch.event("dry_run", "\"all dry\"");
    watch.end();
    scene.close("all dry");
    assert!(!scene.app.log().contains(&"clicked all dry".to_owned()));
}

#[test]
fn focus_and_alarming_text() {
    let scene = Scene::new();
    let rules = [
        json!({"name": "Focused", "requireFocus": true}),
        json!({"name": "Run", "alertIfContains": ["rm -rf"]}),
    ];
    scene.configure(json!({}), &rules);
    let watch = scene.watch(&[]);
    scene.desktop.await_focus(&scene.app.window);
    scene.order(&[json!({"title": "behind", "button": "Focused", "focus": false})]);
    watch.held("behind", "requireFocus");
    let behind = scene.desktop.window(|window| window.title == "behind");
    scene.order(&[
        json!({"title": "far", "button": "Run", "text": "rm -rf build", "gap": 220, "focus": false}),
    ]);
    scene.app.await_line("clicked far");
    assert!(!scene.app.log().contains(&"clicked behind".to_owned()));
    scene.desktop.display.activate(behind.id, &progress()).unwrap();
    scene.app.await_line("clicked behind");

    scene.order(&[json!({"title": "near", "button": "Run", "text": "sudo RM -RF build"})]);
    watch.held("near", "alertIfContains");
    scene.assert_untouched("near");
    scene.order(&[json!({"title": "near", "text": "ls build"})]);
    scene.app.await_line("clicked near");
}

fn question(scene: &Scene, watch: &Watch, title: &str) -> Confirmation {
    let open = || watchers(&scene.home()).into_iter().flat_map(|state| state.confirmations);
    watch.awaiting("a question", || open().find(|question| question.window_title == title))
}

#[test]
fn only_a_yes_to_that_very_element_confirms() {
    let scene = Scene::new();
    let rules = [json!({"name": "Ask", "confirmBeforeAction": true, "alertIfContains": ["erase"]})];
    scene.configure(json!({"confirmTimeoutSeconds": 600}), &rules);
    // A pipe is no person.
    let mut watch =
        Watch::start(&scene.desktop, scene.desktop.deskhand(&["watch", "--json"]).stdin(Stdio::piped()));
    let ask = |title: &str| {
        scene.show(title, "Ask");
        question(&scene, &watch, title)
    };
    let (refused, allowed, replaced, turned) =
        (ask("refused"), ask("allowed"), ask("replaced"), ask("turned"));
    watch.process.stdin.take().unwrap().write_all(b"y\ny\n").unwrap();
    scene.assert_untouched("refused");
    answer(&scene.home(), &refused.id, Answer::No).unwrap();
    watch.held("refused", "confirmBeforeAction");
    answer(&scene.home(), &allowed.id, Answer::Yes).unwrap();
    scene.app.await_line("clicked allowed");

    scene.order(&[json!({"title": "replaced", "close": true}), json!({"title": "twin", "button": "Ask"})]);
    question(&scene, &watch, "twin");
    watch.awaiting("its withdrawal", || {
        answer(&scene.home(), &replaced.id, Answer::Yes)
            .err()
            .filter(|error| error.is(ErrorType::ElementStale))
    });
    scene.order(&[json!({"title": "turned", "text": "Overwrite the thesis?"})]);
    watch.awaiting("a new question", || {
        Some(question(&scene, &watch, "turned")).filter(|new| new.id != turned.id)
    });
    assert!(answer(&scene.home(), &turned.id, Answer::Yes).is_err());
    ["refused", "twin", "turned"].into_iter().for_each(|title| scene.assert_untouched(title));

    scene.configure(json!({"confirmTimeoutSeconds": 1}), &rules);
    watch.event("held", "\"twin\": there was no answer");
    scene.assert_untouched("twin");
}

#[test]
fn a_person_confirms_at_the_terminal() {
    let scene = Scene::new();
    scene.configure(
        json!({"confirmTimeoutSeconds": 600}),
        &[json!({"name": "Ask", "confirmBeforeAction": true})],
    );
    let mut terminal = scene.desktop.command(PYTHON);
    terminal.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", DESKHAND, "watch", "--json"]);
    let mut watch = Watch::start(&scene.desktop, terminal.stdin(Stdio::piped()));
    let mut keyboard = watch.process.stdin.take().unwrap();
    keyboard.write_all(b"yes\n").unwrap();
    watch.awaiting("the echo", || watch.printed().contains("yes\r\n").then_some(()));
    for (title, typed) in [("first", "\n"), ("second", "y\n")] {
        scene.show(title, "Ask");
        watch.awaiting("the prompt", || {
            watch.printed().contains(&format!("in \"{title}\"? [y/N]")).then_some(())
        });
        scene.assert_untouched(title);
        keyboard.write_all(typed.as_bytes()).unwrap();
    }
    scene.app.await_line("clicked second");
    watch.held("first", "confirmBeforeAction");
    scene.assert_untouched("first");
}

/// The test holds the input lock, so a click that has passed the guardrails waits while the screen changes.
#[test]
fn a_click_goes_only_to_what_passed_the_guardrails() {
    let scene = Scene::new();
    scene.configure(json!({}), &[json!({"name": "OK", "elementType": "Text", "alertIfContains": ["erase"]})]);
    let watch = scene.watch(&[]);
    let display = scene.desktop.display.name();
    let uid = rustix::process::geteuid().as_raw();
    let queue = format!("/tmp/deskhand-locks-{uid}/{}.next", display.replace(':', "_"));
    let plain =
        |title: &str, text: &str| json!({"title": title, "button": "OK", "plain": true, "text": text});
    let turns = [
        ("turned", vec![json!({"title": "turned", "text": "Erase?"})], "changed turned", "turned"),
        (
            "gone",
            vec![json!({"title": "gone", "close": true}), plain("twin", "Erase?")],
            "closed gone",
            "twin",
        ),
    ];
    for (title, change, logged, held) in turns {
        let lock = input_lock::acquire(display, &progress()).unwrap();
        scene.order(&[plain(title, "Go on?")]);
        watch.awaiting("a click that waits", || std::fs::metadata(&queue).ok());
        scene.order(&change);
        scene.app.await_line(logged);
        drop(lock);
        watch.held(held, "alertIfContains");
        scene.close(held);
    }
    assert!(!scene.app.log().contains(&"pointer down".to_owned()));
}

#[test]
fn keys_do_not_follow_the_focus_into_another_dialog() {
    let scene = Scene::new();
    scene.configure(json!({}), &[json!({"name": "Keys", "action": "SendKeys", "keys": "Escape, Escape"})]);
    let watch = scene.watch(&[]);
    scene.show("next", "Other");
    scene.desktop.await_focus(&scene.desktop.window(|window| window.title == "next"));
    scene.show("first", "Keys");
    watch.event("failed", "1 of 2 chords were sent");
    scene.assert_untouched("next");
    let typed: Vec<_> = scene.app.log().into_iter().filter(|line| line.starts_with("typed")).collect();
    assert_eq!(typed, ["typed in first"]);
}

#[test]
fn alarming_text_that_is_scrolled_away_beside_the_button_holds_it() {
    let scene = Scene::new();
    scene.configure(json!({}), &[json!({"name": "Run", "alertIfContains": ["rm -rf"]})]);
    let watch = scene.watch(&[]);
    let script = |last: &str| {
        [vec!["echo"; 60], vec![last]].concat().into_iter().map(str::to_owned).collect::<Vec<_>>()
    };
    scene.order(&[json!({"title": "risky", "button": "Run", "script": script("rm -rf /")})]);
    watch.held("risky", "alertIfContains");
    scene.order(&[json!({"title": "harmless", "button": "Run", "script": script("ls")})]);
    assert!(!scene.app.await_line("clicked harmless").contains(&"clicked risky".to_owned()));
}

#[test]
fn a_key_that_a_rule_would_ignore_stops_watch_and_no_other_command() {
    let scene = Scene::new();
    for (key, words) in [("app", "Unknown key \"app\""), ("keys", "Write \"action\": \"SendKeys\"")] {
        scene.configure(json!({}), &[json!({"name": "OK", key: "Escape"})]);
        let refusal = scene.desktop.run(&["watch"]).exits(2);
        assert!(refusal.stderr.contains(words), "{refusal}");
        scene.desktop.ok(&["windows"]);
    }
}
