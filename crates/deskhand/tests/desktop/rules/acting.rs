//! Clicks and keys, reloading, pausing, and the engine's guards.

use std::sync::Arc;

use deskhand_engine::guard::kill_switch;
use deskhand_watch::{Guardrail, Options, Watcher, set_paused, try_rule, watchers};
use serde_json::json;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt as _, GrabMode, GrabStatus};

use super::Scene;
use crate::harness::{TIMEOUT, code, eventually};

#[test]
fn a_rule_answers_the_prompt_of_an_editor_that_starts_later() {
    let scene = Scene::new();
    scene.configure(json!({}), &[json!({"name": "Don't Save", "targetApp": "other, Mousepad.exe"})]);
    let watch = scene.watch(&[]);
    let path = scene.desktop.sandbox.write("note.txt", "kept");
    let editor = scene.desktop.app("mousepad", &[path.to_str().unwrap()]);
    scene.desktop.ok(&["type", "lost", "--into", "Edit#*", "--pid", &editor.id(), "--timeout", TIMEOUT]);
    scene.desktop.run(&["close", "--pid", &editor.id(), "--timeout", TIMEOUT]);
    watch.awaiting("the editor's end", || (!crate::harness::is_running(editor.pid)).then_some(()));
    assert_eq!(std::fs::read_to_string(path).unwrap(), "kept");
    assert_eq!(watch.event("fired", "Don't Save")["detail"]["route"], "accessibility");
    watch.end();
}

#[test]
fn rules_click_press_keys_and_scroll() {
    let scene = Scene::new();
    let rules = [
        json!({"name": "Allow", "excludeTexts": ["always"]}),
        json!({"name": "Plain", "elementType": "Text"}),
        json!({"name": "Keys", "action": "SendKeys", "keys": "a, F5", "maxExecutionsPerSession": 1}),
        json!({"name": "Far", "scrollIntoView": true}),
        json!({"name": "Unseen"}),
        json!({"name": "Off", "isRunning": false}),
    ];
    scene.configure(json!({}), &rules);
    let watch = scene.watch(&[]);
    scene.answered("first", "Allow once");
    scene.show("excluded", "Allow always");
    scene.show("off", "Off");
    scene.order(&[json!({"title": "unseen", "button": "Unseen", "scrolls": true})]);
    ["excluded", "off", "unseen"].into_iter().for_each(|title| scene.assert_untouched(title));
    assert!(!scene.app.log().contains(&"pointer down".to_owned()));

    scene.order(&[json!({"title": "plain", "button": "Plain", "plain": true})]);
    assert!(scene.app.await_line("clicked plain").contains(&"pointer down".to_owned()));
    scene.order(&[json!({"title": "far", "button": "Far", "scrolls": true})]);
    scene.app.await_line("clicked far");
    watch.event("fired", "\"far\"");

    scene.order(&[json!({"title": "keys", "button": "Keys", "focus": false})]);
    watch.event("fired", "SendKeys");
    let log = scene
        .app
        .await_log("both keys", |log| log.iter().filter(|line| line.starts_with("typed")).count() == 2);
    assert_eq!(log[log.len() - 4..], ["key a", "typed in keys", "key F5", "typed in keys"]);
}

#[test]
fn edits_pauses_and_the_kill_switch_reach_a_running_watcher() {
    let scene = Scene::new();
    let settings = json!({"toggleHotkey": "Ctrl+Alt+A"});
    scene.configure(settings.clone(), &[]);
    let watch = scene.watch(&[]);
    assert!(
        scene.desktop.fails(&["watch"], "not_allowed")["errorMessage"]
            .to_string()
            .contains("Another watcher")
    );
    scene.show("waiting", "New");
    scene.assert_untouched("waiting");
    scene.configure(settings.clone(), &[json!({"name": "New"})]);
    scene.app.await_line("clicked waiting");

    scene.write_config(r#"{"rules": [{"matchText": "Other"},"#);
    watch.event("broken", "last good rules");
    assert!(watch.printed().contains("config.json:1:"));
    scene.answered("while broken", "New");
    scene.configure(settings, &[json!({"name": "Other", "timeWindow": "9-17"})]);
    let state = || watchers(&scene.home()).remove(0);
    watch.awaiting("the fault", || state().config_error.filter(|fault| fault.contains("timeWindow")));
    scene.show("malformed", "Other");
    scene.assert_untouched("malformed");

    scene.desktop.strike(&[code::CTRL, code::ALT, code::A]);
    watch.event("paused", "hotkey");
    scene.show("paused", "New");
    scene.desktop.window(|window| window.title == "paused");
    kill_switch::stop(&scene.home(), "a test").unwrap();
    set_paused(&scene.home(), &state().id, false).unwrap();
    watch.held("paused", "killSwitch");
    assert!(!scene.app.log().contains(&"clicked paused".to_owned()));
    kill_switch::reset(&scene.home()).unwrap();
    scene.app.await_line("clicked paused");

    watch.end();
    assert_eq!(watchers(&scene.home()), []);
    assert!(
        scene.desktop.fails(&["watch"], "invalid_parameter")["errorMessage"]
            .to_string()
            .contains("timeWindow")
    );
}

#[test]
fn at_a_lock_screen_the_hotkey_pauses_and_does_not_resume() {
    let scene = Scene::new();
    scene.configure(json!({"toggleHotkey": "Ctrl+Alt+A"}), &[]);
    let watch = scene.watch(&[]);
    let toggle = || scene.desktop.strike(&[code::CTRL, code::ALT, code::A]);
    let locker = scene.desktop.x_client();
    let (root, now) = (locker.setup().roots[0].root, x11rb::CURRENT_TIME);
    let grab = locker.grab_keyboard(false, root, now, GrabMode::ASYNC, GrabMode::ASYNC).unwrap();
    assert_eq!(grab.reply().unwrap().status, GrabStatus::SUCCESS);
    toggle();
    watch.event("paused", "hotkey");
    toggle();
    locker.ungrab_keyboard(now).unwrap().check().unwrap();

    toggle();
    scene.answered("unlocked", "Sentinel");
    assert_eq!(["paused", "resumed"].map(|result| watch.events(result, "hotkey").len()), [1, 1]);
}

#[test]
fn another_config_cannot_widen_the_allowlist() {
    let scene = Scene::new();
    scene.write_config(r#"{"settings": {"allowedProcesses": ["troubled_button*"]}}"#);
    let rules = json!([{"targetApp": "prompts", "matchText": "Go"}, {"targetApp": "troubled_button", "matchText": "Release"}]);
    scene
        .desktop
        .sandbox
        .write("mine.json", json!({"settings": {"allowedProcesses": ["*"]}, "rules": rules}).to_string());
    scene.show("barred", "Go");
    scene.desktop.window(|window| window.title == "barred");
    let watch = scene.watch(&["mine.json"]);
    scene.desktop.fixture("troubled_button.py", &["late"]).await_line("clicked Release");
    assert!(scene.app.log().is_empty() && watch.printed().contains("allowlist"));
    scene.write_config("{}");
    scene.app.await_line("clicked barred");
}

#[test]
fn a_rule_can_be_tried_and_run_in_process() {
    let scene = Scene::new();
    scene.configure(json!({"automationEnabled": false}), &[json!({"name": "Go"})]);
    scene.order(&[json!({"title": "tried", "button": "Go", "text": "Erase the disk?"})]);
    let dialog = scene.desktop.window(|window| window.title == "tried");
    scene.desktop.await_focus(&dialog);
    let (caller, config) = (scene.desktop.caller(), scene.home().config_file());
    let engine = Arc::new(deskhand_engine::Engine::new(deskhand_linux::connect(caller).unwrap()));
    let watcher = Watcher::start(engine.clone(), Options::new(caller.clone()), |_| {}).unwrap();
    let rule = json!({"matchText": "Go", "alertIfContains": ["erase"], "confirmBeforeAction": true, "requireFocus": true});
    let found = eventually("a match", || try_rule(&engine, caller, &config, &rule).unwrap().matches.pop());
    let held_by: Vec<_> = found.held_by.iter().map(|hold| hold.guardrail).collect();
    assert_eq!(
        (&*found.window_title, held_by),
        ("tried", vec![Guardrail::AlertIfContains, Guardrail::ConfirmBeforeAction])
    );
    assert!(watchers(&scene.home())[0].paused && scene.app.log().is_empty());

    set_paused(&scene.home(), &watchers(&scene.home())[0].id, false).unwrap();
    scene.app.await_line("clicked tried");
    eventually("the count", || (watchers(&scene.home())[0].rules[0].executions == 1).then_some(()));
    drop(watcher);
    assert!(watchers(&scene.home()).is_empty());
}
