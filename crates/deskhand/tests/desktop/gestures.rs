//! Points, modifier keys, drags and `arrange`.

use std::fs;

use serde_json::{Value, json};
use x11rb::connection::Connection;
use x11rb::protocol::randr::{ConnectionExt as _, MonitorInfo};
use x11rb::protocol::xproto::ConnectionExt as _;

use crate::harness::{DESKHAND, Desktop, PYTHON, Run, TIMEOUT, eventually, fixture_path, signal};
use crate::mcp::Server;

fn keys_down(desktop: &Desktop) -> String {
    desktop.tool(PYTHON, &[fixture_path("keys_down.py").to_str().unwrap()])
}

#[test]
fn a_point_reaches_its_own_application_and_no_other() {
    let desktop = Desktop::start();
    let (app, cover) =
        (desktop.fixture("input_log.py", &["Below"]), desktop.fixture("input_log.py", &["Above"]));
    let on = |args: &[&'static str]| [args, &["--app", "Below"]].concat();
    let pad = desktop.json(&on(&["find", "Lower half", "--timeout", TIMEOUT]))["elements"][0]["boundingRect"]
        .take();
    let (x, y) = (pad["x"].as_i64().unwrap() + 7, pad["y"].as_i64().unwrap() + 9);
    for outside in ["point:5,5", "point:-1,300", "point:99999,1"] {
        desktop.fails(&on(&["click", outside]), "invalid_parameter");
    }
    desktop.fails(&on(&["click", "Lower half", "--at", "5,900"]), "invalid_parameter");
    let click = ["click", &format!("point:{x},{y}"), "--app", "Below"];
    desktop.fails(&[&click[..], &["--timeout", "0"]].concat(), "element_covered");
    desktop.ok(&on(&["activate"]));
    desktop.ok(&click);
    desktop.ok(&on(&["click", "Lower half", "--at", "27,9", "--right"]));
    desktop.ok(&on(&["scroll", "down", "Lower half", "--at", "50%,50%", "--amount", "1", "--with", "Ctrl"]));
    let wanted = [
        format!("press 1 at {x},{y}"),
        format!("press 3 at {},{y}", x + 20),
        "key Control_L".into(),
        "wheel ctrl+down".into(),
    ];
    assert_eq!(app.await_line("wheel ctrl+down"), wanted);
    assert!(cover.log().is_empty());
}

#[test]
fn a_held_key_is_released_after_its_time_a_stop_and_a_kill() {
    let desktop = Desktop::start();
    let app = desktop.fixture("input_log.py", &["Keys"]);
    desktop.ok(&["press", "Ctrl+Right", "--hold", "100", "--app", "Keys"]);
    app.await_line("key ctrl+Right");
    assert_eq!(keys_down(&desktop), "");
    for is_killed in [true, false] {
        let holding =
            Run::begin(&mut desktop.deskhand(&["press", "Shift+Left", "--hold", "60000", "--app", "Keys"]));
        eventually("two keys to be down", || keys_down(&desktop).contains(' ').then_some(()));
        if is_killed {
            signal(desktop.json(&["daemon", "status"])["daemon"]["pid"].as_u64().unwrap() as u32, "KILL");
        } else {
            desktop.ok(&["stop"]);
        }
        assert_ne!(Run::finish(holding).status, 0);
        eventually("the keys to be released", || keys_down(&desktop).is_empty().then_some(()));
    }
}

#[test]
fn two_windows_are_put_side_by_side_and_text_is_dragged_from_one_to_the_other() {
    let desktop = Desktop::start();
    desktop.sandbox.write("from.txt", "parcel ".repeat(400));
    let file = desktop.sandbox.write("to.txt", "");
    let apps = [desktop.app("mousepad", &["from.txt"]), desktop.app("featherpad", &["to.txt"])];
    let run = |app: usize, args: &[&str]| {
        desktop.json(&[args, &["--pid", &apps[app].id(), "--timeout", TIMEOUT]].concat())
    };
    let bounds = |result: Value| result["window"]["bounds"].clone();
    assert_eq!(run(0, &["arrange", "--maximize"])["window"]["maximized"], true);
    assert_eq!(bounds(run(0, &["arrange", "--left"])), json!({"x": 0, "y": 0, "width": 800, "height": 1000}));
    assert_eq!(run(1, &["arrange", "--minimize"])["window"]["minimized"], true);
    run(1, &["arrange", "--right"]);
    let place = desktop.tool("xwininfo", &["-id", &apps[1].window.id.to_string()]);
    assert!(place.contains("Absolute upper-left X:  801") && place.contains("Width: 798"), "{place}");
    desktop
        .fails(&["arrange", "--bounds", "0,0,5,5", "--app", "featherpad", "--timeout", "0"], "not_applied");
    run(1, &["arrange", "--right"]);

    run(0, &["select-text", "Edit#*"]);
    run(0, &["drag", "Edit#*", "Edit#*[nth=1]", "--at", "30,8", "--to-app", "featherpad", "--hold", "200"]);
    run(1, &["wait", "Edit#*[nth=1]", "--text", "parcel"]);
    run(1, &["press", "Ctrl+S"]);
    eventually("the saved file", || {
        fs::read_to_string(&file).ok().filter(|text| text.starts_with("parcel parcel"))
    });
}

#[test]
fn an_agent_clicks_a_pixel_of_its_picture_and_saves_an_offset() {
    let desktop = Desktop::start();
    let app = desktop.fixture("canvas.py", &[]);
    let mut server = Server::start(desktop.command(DESKHAND).args(["mcp", "--timeout", TIMEOUT]));
    let area = server.call("capture_screenshot", json!({"app": "Canvas"}))["area"].take();
    let below =
        server.call("find", json!({"selector": "Edit#Password"}))["elements"][0]["boundingRect"].take();
    let number = |rect: &Value, key: &str| rect[key].as_i64().unwrap();
    let x = number(&below, "x") - number(&area, "x") + 220;
    let y = number(&below, "y") + number(&below, "height") - number(&area, "y") + 130;
    server.call("act", json!({"steps": [{"action": "click", "selector": format!("picture:{x},{y}")}]}));
    app.await_line("hit");
    let saved = server.call("save_flow", json!({"path": "flow.json"}));
    assert_eq!(saved["flow"]["steps"][0]["at"], "220,130", "{saved}");

    desktop.tool("xdotool", &["windowmove", "--sync", &app.window.id.to_string(), "700", "400"]);
    desktop.ok(&["run", "flow.json"]);
    // GTK logs a third press if the two come quickly enough to be a double click.
    assert_eq!(app.await_log("a second click", |log| log.len() >= 2)[..2], ["hit", "hit"]);
}

#[test]
fn a_rectangle_is_drawn_at_given_coordinates_in_inkscape() {
    let desktop = Desktop::start();
    // The view is at 100%, so a pixel is a unit of the drawing.
    let drawing = r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:s="http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd"
        xmlns:i="http://www.inkscape.org/namespaces/inkscape" width="400" height="300" viewBox="0 0 400 300">
        <s:namedview i:zoom="1" i:cx="200" i:cy="150"/></svg>"#;
    let file = desktop.sandbox.write("plan.svg", drawing);
    let app = desktop.app("inkscape", &["plan.svg"]);
    let run = |args: &[&str]| desktop.json(&[args, &["--pid", &app.id(), "--timeout", TIMEOUT]].concat());
    run(&["arrange", "--maximize"]);
    run(&["press", "1, R"]);
    run(&["drag", "point:500,400", "point:700,520"]);
    run(&["drag", "point:400,600", "point:450,630"]);
    run(&["press", "Ctrl+S"]);
    let saved = eventually("the saved file", || {
        fs::read_to_string(&file).ok().filter(|text| text.contains("<rect") && text.contains("</svg>"))
    });
    let place = |rect: &str| {
        let value = |name| rect.split_once(&format!(" {name}=\"")).unwrap().1.split_once('"').unwrap().0;
        ["x", "y", "width", "height"].map(|name| value(name).parse::<f64>().unwrap().round() as i32)
    };
    let [first, second] = saved.split("<rect").skip(1).map(place).collect::<Vec<_>>()[..] else {
        panic!("{saved}")
    };
    assert_eq!(first[2..], [200, 120]);
    assert_eq!(second, [first[0] - 100, first[1] + 200, 50, 30]);
}

#[test]
fn a_window_is_arranged_on_the_second_monitor() {
    let desktop = Desktop::start();
    let client = desktop.x_client();
    let root = client.setup().roots[0].root;
    let outputs = client.randr_get_screen_resources(root).unwrap().reply().unwrap().outputs;
    for (name, x, width, outputs) in [("left", 0, 1000, outputs), ("right", 1000, 600, Vec::new())] {
        let name = client.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let monitor =
            MonitorInfo { name, primary: x == 0, x, width, height: 1000, outputs, ..Default::default() };
        client.randr_set_monitor(root, monitor).unwrap().check().unwrap();
    }
    let app = desktop.fixture("input_log.py", &["Pad"]);
    desktop.fails(&["arrange", "--left", "--monitor", "2", "--app", "Pad"], "invalid_parameter");
    desktop.ok(&["arrange", "--right", "--monitor", "1", "--app", "Pad", "--timeout", TIMEOUT]);
    let place = desktop.tool("xwininfo", &["-id", &app.window.id.to_string()]);
    assert!(place.contains("Absolute upper-left X:  1301") && place.contains("Width: 298"), "{place}");
}

#[test]
fn the_wheel_that_brings_a_field_into_view_turns_no_spinner_and_no_inner_list() {
    let desktop = Desktop::start();
    let app = desktop.fixture("nested_gtk4.py", &[]);
    desktop.ok(&["wait", "Text#Jobs", "--pid", &app.id(), "--timeout", TIMEOUT]);
    desktop.ok(&["fill", "Edit#Account", "7", "--pid", &app.id(), "--timeout", TIMEOUT]);
    assert_eq!(app.await_line("account 7"), ["account 7"]);
}
