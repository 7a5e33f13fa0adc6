//! What several processes leave in the timeline, and `watch --changes`.

use std::fs;

use serde_json::{Value, json};

use super::Scene;
use crate::harness::{DESKHAND, Desktop, PYTHON, Run, Sandbox, TIMEOUT, eventually};

fn events(scene: &Scene, args: &[&str]) -> Vec<Value> {
    scene.desktop.json(&[&["timeline"], args].concat())["events"].as_array().unwrap().clone()
}

#[test]
fn it_holds_what_every_process_did_and_no_secret() {
    const SECRET: &str = "hunter2-hunter2";
    let scene = Scene::new();
    scene.configure(json!({}), &[]);
    let watch = scene.watch(&[]);
    scene.answered("line\u{2028}break \u{1b}[2K", "Sentinel");
    watch.event("fired", "Sentinel");
    watch.end();
    let (desktop, pid) = (&scene.desktop, scene.app.id());
    desktop.ok(&["fill", "Edit#Note", SECRET, "--pid", &pid, "--timeout", TIMEOUT]);
    desktop.ok(&["daemon", "stop"]);
    let flow = json!({"testName": "Sign in", "steps": [{"action": "fill", "selector": "Edit#Note", "text": "{{secret:PIN}}!"}]});
    desktop.sandbox.write("flow.json", flow.to_string());
    Run::of(desktop.deskhand(&["run", "flow.json", "--pid", &pid, "--timeout", TIMEOUT]).env("PIN", SECRET))
        .ok();
    desktop.ok(&["stop"]);

    let all = eventually("all events", || Some(events(&scene, &[])).filter(|all| all.len() == 7));
    let mut seen: Vec<_> =
        all.iter().map(|event| format!("{} {}", event["kind"], event["result"]).replace('"', "")).collect();
    seen.sort();
    assert_eq!(
        seen,
        [
            "action done",
            "action done",
            "flow passed",
            "guard audited",
            "rule ended",
            "rule fired",
            "rule started"
        ]
    );
    assert_eq!(events(&scene, &["--kind", "action"])[0]["summary"], r#"fill Edit "Note" in "prompts.py""#);
    let text = desktop.ok(&["timeline"]);
    assert!(text.lines().count() == 7 && !text.contains(['\u{2028}', '\u{1b}']), "{text}");
    for name in ["timeline.db", "timeline.db-wal"] {
        let bytes = fs::read(scene.home().state().join(name)).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains(SECRET), "{name}");
    }

    for (settings, count) in [
        (r#""timelineEnabled": false"#, 7),
        (r#""persistTimeline": false"#, 7),
        (r#""maxTimelineEvents": 2"#, 2),
    ] {
        scene.write_config(&format!(r#"{{"settings": {{{settings}}}}}"#));
        desktop.ok(&["stop"]);
        assert_eq!(events(&scene, &[]).len(), count, "{settings}");
    }
    assert_eq!(desktop.json(&["timeline", "--clear"])["removed"], 2);
}

#[test]
fn changes_of_a_window_or_an_element_come_with_pictures() {
    let scene = Scene::new();
    scene.order(&[
        json!({"title": "Status", "button": "OK", "text": "Waiting"}),
        json!({"title": "Other", "button": "OK"}),
    ]);
    let whole = scene.watch(&["--changes", "prompts"]);
    let element = scene.watch(&["--changes", "Text#Waiting", "--pid", &scene.app.id()]);
    scene.order(&[json!({"title": "Other", "text": "Elsewhere"})]);
    whole.event("changed", "Elsewhere");
    for text in ["Working", "Finished"] {
        scene.order(&[json!({"title": "Status", "text": text})]);
        element.event("changed", &format!("~ Text \"{text}\""));
    }
    assert!(!element.printed().contains("Elsewhere"));
    element.end();

    let pictures = ["Working", "Finished"].map(|text| {
        let found = events(&scene, &["--kind", "change", "--text", &format!("~ Text \"{text}\"")]);
        let pictures = found.iter().map(|event| {
            scene.desktop.ok(&["timeline", "--picture", &event["id"].to_string(), "-o", "change.png"]);
            fs::read(scene.desktop.path("change.png")).unwrap()
        });
        pictures.min_by_key(Vec::len).unwrap()
    });
    let reader = png::Decoder::new(std::io::Cursor::new(&pictures[0])).read_info().unwrap();
    assert!(matches!(reader.info().size(), (100..300, 10..40)), "{:?}", reader.info().size());
    assert!(pictures[0] != pictures[1]);

    let cover = scene.desktop.fixture("troubled_button.py", &["late"]);
    scene.desktop.await_focus(&cover.window);
    scene.order(&[json!({"title": "Status", "text": "Covered"})]);
    whole.event("changed", "Covered");
    assert_eq!(events(&scene, &["--text", "Covered"])[0]["hasPicture"], false);

    crate::harness::signal(scene.app.pid, "TERM");
    whole.event("closed", "");
}

#[test]
fn changes_hold_neither_a_password_that_is_shown_nor_the_api_key() {
    const PASSWORD: &str = "hunter2-hunter2";
    const KEY: &str = "sk-test-0123456789";
    let scene = Scene::on(Desktop::with_variables(&[("DESKHAND_API_KEY", KEY)]));
    scene.order(&[json!({"note": "", "hidden": true}), json!({"title": "Status", "button": "OK"})]);
    scene.desktop.window(|window| window.title == "Status");
    let watch = scene.watch(&["--changes", "prompts"]);
    for (stage, note, text, has_picture) in [
        ("Hidden", json!({"note": PASSWORD, "hidden": true}), "", true),
        ("Shown", json!({"note": PASSWORD}), PASSWORD, false),
        ("Keyed", json!({"note": ""}), KEY, false),
    ] {
        scene.order(&[note, json!({"title": "Status", "text": format!("{stage} {text}")})]);
        let is_it = |event: &Value| event["detail"]["changes"].to_string().contains(stage);
        let event = watch.awaiting(stage, || events(&scene, &["--kind", "change"]).into_iter().find(is_it));
        assert_eq!(event["hasPicture"], has_picture, "{event}");
    }
    let told = format!("{} {:?}", watch.printed(), events(&scene, &[]));
    assert!(told.contains("Shown ••••") && !told.contains("hunter") && !told.contains("sk-test"), "{told}");
}

#[test]
fn a_long_timeline_is_printed_under_a_memory_cap() {
    const FILL: &str = "
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200010)
        INSERT INTO events (time_ms, kind, result, app, summary, detail, pid, persists)
        SELECT i, 'action', 'done', 'app', 'event ' || i, '{\"action\":\"click\"}', 1, 1 FROM n";
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.state()).unwrap();
    let file = sandbox.state().join("timeline.db");
    fs::write(&file, "").unwrap();
    assert_eq!(sandbox.run(&["timeline"]).ok(), "No events.\n");
    assert_eq!(sandbox.run(&["timeline", "--json"]).json()["events"], json!([]));
    let fill = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
    Run::of(sandbox.command(PYTHON).args(["-c", fill]).arg(&file).arg(FILL)).ok();

    let capped = |options: &[&str]| {
        let shell = ["-c", "ulimit -d 49152 && exec \"$@\"", "sh", DESKHAND, "timeline"];
        Run::of(sandbox.command("sh").args(shell).args(options)).exits(0)
    };
    let text = capped(&["--limit", "200000"]).stdout;
    assert!(text.lines().map(|line| line.rsplit(' ').next().unwrap().parse()).eq((11..=200_010).map(Ok)));
    let listed = capped(&["--limit", "0", "--after", "150000", "--json"]).json();
    let ids = listed["events"].as_array().unwrap().iter().map(|event| event["id"].as_u64().unwrap());
    assert!(listed["success"] == true && ids.eq(150_001..=200_010));
    let next = capped(&["--after", "5", "--text", "event 7", "--limit", "2", "--json"]).json();
    assert_eq!(
        [&next["events"][0]["id"], &next["events"][1]["id"], &next["events"][2]],
        [&json!(7), &json!(70), &json!(null)]
    );
}
