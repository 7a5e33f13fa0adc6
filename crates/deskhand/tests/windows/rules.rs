use std::fs::{self, File};
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::harness::*;

struct Watch(Child);

impl Watch {
    /// Polling is too rare to find the window: its opening must be heard.
    fn start(desk: &Desk, rules: Value) -> Self {
        let settings = json!({"pollingIntervalMs": 3_600_000, "pluginsEnabled": true, "scriptingEnabled": true, "defaultScriptTimeoutMs": 600_000});
        desk.write("config.json", &json!({"settings": settings, "rules": rules}));
        let output = File::create(desk.path("watch.log")).unwrap();
        let mut command = desk.deskhand(&["watch", "--timeout", TIMEOUT]);
        if let Ok(powershell) = std::env::var("DESKHAND_TEST_POWERSHELL") {
            command.env("PATH", format!("{powershell};{}", std::env::var("PATH").unwrap()));
        }
        let watch = Self(command.stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap());
        printed(desk, "started");
        watch
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
fn printed(desk: &Desk, part: &str) {
    let mut shown = String::new();
    eventually(part, || {
        let log = fs::read_to_string(desk.path("watch.log")).unwrap();
        eprint!("{}", &log[shown.len()..]);
        shown = log;
        shown.contains(part).then_some(())
    });
}

fn once(mut rule: Value) -> Value {
    (rule["targetApp"], rule["matchText"], rule["maxExecutionsPerSession"]) =
        (json!("deskhand.exe"), json!("Press"), json!(1));
    rule
}

#[test]
fn a_rule_clicks_in_a_new_window_and_the_hotkey_pauses_it() {
    let desk = Desk::take();
    let held = json!({"targetApp": "deskhand", "elementType": "CheckBox", "matchText": "Agree", "alertIfContains": ["Password"]});
    let _watch = Watch::start(&desk, json!([held, once(json!({"notification": {"type": "toast"}}))]));
    let window = desk.fixture("log");
    printed(&desk, "\"Password\" is near it");
    window.await_line("pressed 1");
    printed(&desk, "notified");
    assert!(!window.lines().iter().any(|line| line.contains("Agree")), "{:?}", window.lines());
    let fired = eventually("the event", || {
        let mut events = desk.ok(&["timeline", "--kind", "rule"])["events"].take();
        events.as_array_mut()?.drain(..).find(|event| event["result"] == "fired")
    });
    assert_eq!(fired["detail"]["matchedText"], "Press");

    desk.run(&["press", "Ctrl+Alt+Shift+P", "--pid", &window.pid, "--timeout", TIMEOUT]);
    printed(&desk, "Paused by the hotkey");
}

/// The plugin is this program. Its child holds a file open that nobody else may open meanwhile.
#[test]
fn a_plugin_gets_the_match_and_is_ended_with_its_child() {
    use std::os::windows::fs::OpenOptionsExt;
    const NAME: &str = "rules::a_plugin_gets_the_match_and_is_ended_with_its_child";
    let myself = std::env::current_exe().unwrap();
    if fs::exists("plugin.json").unwrap() {
        if fs::exists("got.json").unwrap() {
            let _held = File::options().create_new(true).write(true).share_mode(0).open("held").unwrap();
            return std::thread::sleep(std::time::Duration::from_secs(600));
        }
        fs::write("got.json", std::io::read_to_string(std::io::stdin()).unwrap()).unwrap();
        Command::new(myself).arg(NAME).status().unwrap();
        return;
    }
    let desk = Desk::take();
    fs::create_dir_all(desk.path("plugins/slow")).unwrap();
    desk.write(
        "plugins/slow/plugin.json",
        &json!({"id": "slow", "command": [myself, NAME], "timeoutMs": 600_000}),
    );
    let _watch = Watch::start(&desk, json!([once(json!({"action": "Plugin", "pluginId": "slow"}))]));
    let _window = desk.fixture("log");
    let held = desk.path("plugins/slow/held");
    eventually("the plugin's child", || held.exists().then_some(()));
    let given: Value = fs::read_to_string(desk.path("plugins/slow/got.json")).unwrap().parse().unwrap();
    assert_eq!(given["matchedText"], "Press");
    assert!(File::open(&held).is_err());
    desk.ok(&["stop"]);
    printed(&desk, "failed");
    eventually("the child's end", || File::open(&held).ok());
}

#[test]
fn scripts_get_text_as_data_and_report_their_failure() {
    const NAME: &str = r#"'; $(ni escaped) "& %PATH% Grüße 世界"#;
    let desk = Desk::take();
    fs::write(
        desk.path("my script.ps1"),
        "[IO.File]::WriteAllText(\"$PSScriptRoot/file.txt\", $RuleName); 'Grüße'",
    )
    .unwrap();
    let csharp = "File.WriteAllText(\"csharp.txt\", WindowTitle + MatchedText);";
    let rules = [
        json!({"name": NAME, "action": "RunScript", "script": "my script.ps1"}),
        json!({"name": "csharp", "action": "RunScript", "script": csharp, "scriptLanguage": "csharp"}),
        json!({"name": "throws", "action": "RunScript", "script": "throw \"no $MatchedText\""}),
    ];
    let _watch = Watch::start(&desk, json!(rules.map(once)));
    let _window = desk.fixture("log");
    ["| Grüße", "no Press", "failed"].into_iter().for_each(|part| printed(&desk, part));
    let written = |name: &str| {
        eventually(name, || fs::read_to_string(desk.path(name)).ok().filter(|text| !text.is_empty()))
    };
    assert_eq!(written("file.txt"), NAME);
    assert_eq!(written("csharp.txt"), "deskhand self-testPress");
    assert!(!desk.path("escaped").exists());
}

#[test]
fn a_change_is_recorded_with_its_picture() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    let output = File::create(desk.path("watch.log")).unwrap();
    let mut command = desk.deskhand(&["watch", "--changes", "--pid", &window.pid, "--timeout", TIMEOUT]);
    let _watch = Watch(command.stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap());
    printed(&desk, "started");
    desk.ok(&["click", "Button#Press", "--pid", &window.pid]);
    window.await_line("pressed 1");
    let id = eventually("the event", || {
        let events = desk.ok(&["timeline", "--kind", "change"])["events"].take();
        let is_it = |event: &&Value| event.to_string().contains("Presses: 1");
        Some(events.as_array()?.iter().find(is_it)?["id"].to_string())
    });
    desk.ok(&["timeline", "--picture", &id, "-o", "change.png"]);
    assert!(fs::read(desk.path("change.png")).unwrap().starts_with(b"\x89PNG"));
}
