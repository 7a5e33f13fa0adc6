//! Scripts, plugins and notifications get screen text as it is, and nothing in it runs.

use std::fs;
use std::net::TcpListener;

use deskhand_engine::guard::kill_switch;
use serde_json::{Value, json};

use super::{Scene, Watch};
use crate::harness::{Desktop, PYTHON, PageServer, eventually, is_running, signal};

/// Each part would make the file `escaped`, or break the message, if it were spliced into its language.
const HOSTILE: &str = r#"'; New-Item escaped; ' $(touch escaped) `touch escaped` "); File.Create("escaped"); // \", "result": "x <b>&amp; {RuleName} %PATH% Grüße ’世界’ 😀"#;
/// PowerShell's JSON reader would make a date of it.
const TITLE: &str = "2030-01-02T03:04:05Z";

fn scene() -> Scene {
    let powershell = std::env::var("DESKHAND_TEST_POWERSHELL")
        .expect("`cargo xtask test` installs PowerShell and names its folder");
    let path = format!("{powershell}:{}", std::env::var("PATH").unwrap());
    Scene::on(Desktop::with_variables(&[("PATH", &path)]))
}

fn write(scene: &Scene, name: &str, content: &str) {
    let path = scene.home().state().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[track_caller]
fn read(scene: &Scene, name: &str) -> String {
    fs::read_to_string(scene.home().state().join(name)).unwrap()
}

/// Once, for the button that starts with "Go".
fn once(name: &str, mut rule: Value) -> Value {
    (rule["name"], rule["matchText"], rule["maxExecutionsPerSession"]) = (json!(name), json!("Go"), json!(1));
    rule
}

fn assert_nothing_escaped(scene: &Scene) {
    let found =
        scene.desktop.tool("find", &[scene.desktop.sandbox.root().to_str().unwrap(), "-name", "escaped*"]);
    assert_eq!(found, "");
}

#[test]
fn scripts_and_plugins_are_off_until_enabled_and_get_text_as_data() {
    let scene = scene();
    write(
        &scene,
        "my scripts/note.ps1",
        "[IO.File]::WriteAllText(\"$PSScriptRoot/file.txt\", $MatchedText); 'noted'",
    );
    let plugin = "import sys; open('got.json', 'w', encoding='ascii').write(sys.stdin.read())";
    let manifest = json!({"schemaVersion": 1, "id": "note", "command": [PYTHON, "-c", plugin]});
    write(&scene, "plugins/any/plugin.json", &manifest.to_string());
    let inline =
        "Set-Content inline.txt -NoNewline \"$RuleName|$Action|$ProcessName|$WindowTitle|$MatchedText\"";
    let csharp = "using System.Globalization;\nFile.WriteAllText(\"csharp.txt\", WindowTitle + MatchedText);";
    let rules = [
        once("inline", json!({"action": "RunScript", "script": inline})),
        once("file", json!({"action": "RunScript", "script": "my scripts/note.ps1"})),
        once("csharp", json!({"action": "RunScript", "script": csharp, "scriptLanguage": "csharp"})),
        once("throws", json!({"action": "RunScript", "script": "throw 'no luck'"})),
        once("plugin", json!({"action": "Plugin", "pluginId": "note"})),
        once("barred", json!({"action": "Plugin", "pluginId": "other"})),
    ];
    scene.configure(json!({}), &rules);
    let watch = scene.watch(&[]);
    let text = format!("Go {HOSTILE}");
    scene.show(TITLE, &text);
    for rule in &rules {
        watch.event("held", &format!("{}:", rule["name"]));
    }
    scene.assert_untouched(TITLE);
    let made = ["inline.txt", "my scripts/file.txt", "csharp.txt", "plugins/any/got.json"];
    assert!(!made.iter().any(|name| scene.home().state().join(name).exists()));

    let on = json!({"scriptingEnabled": true, "pluginsEnabled": true, "disabledPlugins": ["other"], "defaultScriptTimeoutMs": 600_000});
    scene.configure(on, &rules);
    ["inline", "file", "csharp", "plugin"]
        .into_iter()
        .for_each(|name| drop(watch.event("fired", &format!("\"{name}\":"))));
    watch.event("failed", "\"throws\":");
    watch.event("held", "disabledPlugins");
    assert_eq!(read(&scene, made[0]), format!("inline|RunScript|prompts.py|{TITLE}|{text}"));
    assert_eq!(read(&scene, made[1]), text);
    assert_eq!(read(&scene, made[2]), format!("{TITLE}{text}"));
    let given: Value = serde_json::from_str(&read(&scene, made[3])).unwrap();
    assert_eq!((&given["matchedText"], &given["pid"]), (&json!(text), &json!(scene.app.pid)));
    assert!(
        watch.printed().contains("| noted") && watch.printed().contains("no luck"),
        "{}",
        watch.printed()
    );
    assert_nothing_escaped(&scene);
}

/// The processes whose ids a program has written, once there are this many.
fn family(scene: &Scene, watch: &Watch, name: &str, count: usize) -> Vec<u32> {
    watch.awaiting(name, || {
        let text =
            fs::read_to_string(scene.home().state().join(name)).ok().filter(|text| text.ends_with('\n'))?;
        Some(text.split_whitespace().map(|pid| pid.parse().unwrap()).collect())
            .filter(|pids: &Vec<u32>| pids.len() == count)
    })
}

#[test]
fn the_time_limit_and_the_kill_switch_end_a_program_with_its_children() {
    let scene = scene();
    let spawning = "sleep 600 & a=$!; setsid sleep 600 & echo $$ $a $! >pids; wait";
    let manifest = json!({"id": "slow", "command": ["sh", "-c", spawning], "timeoutMs": 3_000});
    write(&scene, "plugins/slow/plugin.json", &manifest.to_string());
    let script =
        "$child = Start-Process sleep 600 -PassThru; Set-Content pids \"$PID $($child.Id)\"; Start-Sleep 600";
    let rules = [
        once("plugin", json!({"action": "Plugin", "pluginId": "slow"})),
        once("script", json!({"action": "RunScript", "script": script})),
    ];
    let mut settings =
        json!({"scriptingEnabled": true, "pluginsEnabled": true, "defaultScriptTimeoutMs": 600_000});
    scene.configure(settings.clone(), &rules);
    let watch = scene.watch(&[]);
    scene.show("slow", "Go");
    let has_ended =
        |pids: Vec<u32>| eventually("their end", || (!pids.iter().copied().any(is_running)).then_some(()));
    assert_eq!(watch.event("failed", "\"plugin\":")["detail"]["errorType"], "timeout");
    has_ended(family(&scene, &watch, "plugins/slow/pids", 3));

    let running = family(&scene, &watch, "pids", 2);
    // A script holds up no other rule.
    scene.assert_untouched("slow");
    assert!(running.iter().copied().all(is_running));
    kill_switch::stop(&scene.home(), "a test").unwrap();
    assert_eq!(watch.event("failed", "\"script\":")["detail"]["errorType"], "stopped");
    has_ended(running);

    settings["defaultScriptTimeoutMs"] = json!(300);
    scene
        .configure(settings, &[once("limited", json!({"action": "RunScript", "script": "Start-Sleep 600"}))]);
    kill_switch::reset(&scene.home()).unwrap();
    watch.event("failed", "past its limit of 300 ms");

    let manifest = json!({"id": "left", "command": ["sh", "-c", "sleep 600 & echo $$ $! >pids; wait"], "timeoutMs": 600_000});
    write(&scene, "plugins/left/plugin.json", &manifest.to_string());
    scene.configure(
        json!({"pluginsEnabled": true}),
        &[once("left", json!({"action": "Plugin", "pluginId": "left"}))],
    );
    let running = family(&scene, &watch, "plugins/left/pids", 2);
    // This kills the watcher.
    drop(watch);
    has_ended(running);
}

#[test]
fn what_a_program_opens_outlives_it_and_a_failure_says_its_fix() {
    let scene = Scene::new();
    let manifest =
        json!({"id": "opens", "command": ["sh", "-c", "sleep 600 & echo $! >pids"], "timeoutMs": 600_000});
    write(&scene, "plugins/opens/plugin.json", &manifest.to_string());
    write(&scene, "plugins/lost/plugin.json", r#"{"id": "lost", "command": ["./missing"]}"#);
    let rules = ["opens", "lost"].map(|id| once(id, json!({"action": "Plugin", "pluginId": id})));
    scene.configure(json!({"pluginsEnabled": true}), &rules);
    let watch = scene.watch(&[]);
    scene.show("any", "Go");
    watch.event("failed", "Check that its program is installed");
    // Although what it opened still holds its output.
    watch.event("fired", "\"opens\":");
    let opened = family(&scene, &watch, "plugins/opens/pids", 1)[0];
    watch.end();
    assert!(is_running(opened));
    signal(opened, "KILL");
}

#[test]
fn toasts_webhooks_and_scripts_notify_with_text_as_data() {
    let scene = scene();
    let toasts = scene.desktop.fixture("toasts.py", &[]);
    toasts.await_line("ready");
    let (server, silent) = (PageServer::start(&[]), TcpListener::bind("127.0.0.1:0").unwrap());
    let silent = format!("http://{}/token-of-mine", silent.local_addr().unwrap());
    write(&scene, "tell.ps1", "Set-Content told.txt -NoNewline \"$Result|$Message\"");
    write(&scene, "plugins/fails/plugin.json", r#"{"id": "fails", "command": ["false"]}"#);
    let (message, alert) = ("{MatchedText} in {WindowTitle} {Other}", json!("Alert"));
    let rules = [
        once("shown", json!({"action": "ShowNotification", "notificationMessage": message})),
        once(
            "alert",
            json!({"action": alert, "notificationMessage": message, "notification": {"type": "webhook", "message": message}}),
        ),
        once(
            "script",
            json!({"action": alert, "notification": {"type": "script", "scriptPath": "tell.ps1", "message": message}}),
        ),
        once(
            "silent",
            json!({"action": alert, "notification": {"type": "webhook", "url": silent, "timeoutMs": 200}}),
        ),
        once(
            "fails",
            json!({"action": "Plugin", "pluginId": "fails", "notification": {"type": "webhook", "url": server.url("/failure"), "onFailure": true}}),
        ),
        once(
            "quiet",
            json!({"action": "Plugin", "pluginId": "fails", "notification": {"type": "webhook", "url": server.url("/never")}}),
        ),
        json!({"name": "Click", "notification": {"type": "toast", "title": "{Action} done", "message": message}}),
    ];
    let defaults = json!({"defaultWebhookUrl": server.url("/hook"), "includeTimestamp": false});
    let settings = json!({"scriptingEnabled": true, "pluginsEnabled": true, "defaultScriptTimeoutMs": 600_000, "notificationDefaults": defaults});
    scene.configure(settings, &rules);
    let watch = scene.watch(&[]);
    scene.show(TITLE, &format!("Go {HOSTILE}"));
    scene.answered("other", &format!("Click {HOSTILE}"));
    let expected = format!("Go {HOSTILE} in {TITLE} {{Other}}");

    for toast in [
        json!({"title": "deskhand: shown", "body": expected, "urgency": 1}),
        json!({"title": "deskhand: alert", "body": expected, "urgency": 2}),
        json!({"title": "Click done", "body": format!("Click {HOSTILE} in other {{Other}}"), "urgency": 1}),
    ] {
        toasts.await_log(&toast.to_string(), |log| {
            log.iter().any(|line| line.parse().is_ok_and(|shown: Value| shown == toast))
        });
    }
    let posted: Value = server.await_request("/hook").body.parse().unwrap();
    assert_eq!(
        [&posted["message"], &posted["result"], &posted["triggerTime"]],
        [&json!(expected), &json!("fired"), &json!(null)]
    );
    assert_eq!(server.await_request("/failure").body.parse::<Value>().unwrap()["errorType"], "not_applied");
    watch.event("notified", "\"script\":");
    assert_eq!(read(&scene, "told.txt"), format!("fired|{expected}"));
    watch.event("unsent", "did not answer within 200 ms");
    watch.event("failed", "\"quiet\":");
    assert!(!watch.printed().contains("token-of-mine"));
    watch.end();
    assert_eq!(server.requests().len(), 2);
    assert_nothing_escaped(&scene);
}
