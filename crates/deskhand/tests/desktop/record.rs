//! Recording, with xdotool as the person. Each flow is replayed on another desktop or in another window.
//!
//! A person is slower than any tree. Instead of pausing, this one waits until the recorder has seen what it is about
//! to press, and to tell that the recorder runs in the test's own process.

use std::fs::{self, File};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use deskhand_backend::{Cancel, Window, WindowKind, Windows};
use deskhand_base::{Point, Rect};
use deskhand_engine::{Engine, Observation};
use deskhand_flow::record::{self, Event, Recording};
use deskhand_protocol::Target;
use deskhand_tree::selector::Locator;
use serde_json::Value;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt as _, GrabMode, GrabStatus};

use crate::harness::{App, Desktop, PageServer, Run, TIMEOUT, eventually, signal};

const FORM: &str = r#"<!doctype html><meta charset="utf-8"><title>Join</title><form action="/sent">
    <p><label>Name <input name="name" value="old"></label>
    <p><label>Password <input name="pass" type="password"></label>
    <p><label>Bio <textarea name="bio"></textarea></label>
    <p><label><input type="checkbox" name="agree"> Agree</label>
    <p><label>Colour <select name="colour"><option>Red<option>Green<option>Blue</select></label>
    <ul><li>Basic <button type="button" onclick="plan.value = 'basic'">Choose</button>
        <li>Gold <button type="button" onclick="plan.value = 'gold'">Choose</button></ul>
    <input type="hidden" name="plan"><p style="margin-top: 1200px"><button><b>Send</b></button></form>"#;

/// What the recorder has last told.
#[derive(Default)]
struct Told {
    has_started: bool,
    seen: Option<Observation>,
    steps: Vec<String>,
}

struct Person<'a> {
    desktop: &'a Desktop,
    app: App,
    told: Arc<Mutex<Told>>,
    stop: Cancel,
    recorder: JoinHandle<Recording>,
}

impl<'a> Person<'a> {
    fn records(desktop: &'a Desktop, app: App) -> Self {
        let (told, stop) = (Arc::new(Mutex::new(Told::default())), Cancel::default());
        let (caller, news, stopping) = (desktop.caller().clone(), told.clone(), stop.clone());
        let target = Target { pid: Some(app.pid), ..Target::default() };
        let recorder = std::thread::spawn(move || {
            let engine = Engine::new(deskhand_linux::connect(&caller).unwrap());
            let (timeout_ms, caller) = (TIMEOUT.parse().unwrap(), &caller);
            let options =
                record::Options { name: "flow", target, timeout_ms, launched: &[], caller, stop: stopping };
            let tell = &mut |event: Event<'_>| match event {
                Event::Started(_) => news.lock().unwrap().has_started = true,
                Event::Observed(seen) => news.lock().unwrap().seen = Some(seen.clone()),
                Event::FlowChanged(flow) => news.lock().unwrap().steps = steps_of(flow),
            };
            record::record(&engine, &options, tell).unwrap()
        });
        let person = Self { desktop, app, told, stop, recorder };
        person.awaits("the start", |told| told.has_started.then_some(()));
        person
    }

    #[track_caller]
    fn awaits<T>(&self, what: &str, probe: impl Fn(&Told) -> Option<T>) -> T {
        eventually(what, || {
            assert!(!self.recorder.is_finished(), "the recorder ended before {what}");
            probe(&self.told.lock().unwrap())
        })
    }

    fn does(&self, words: &[&str]) {
        self.desktop.tool("xdotool", words);
    }

    #[track_caller]
    fn sees(&self, words: &[&str]) -> Value {
        self.desktop.json(&[words, &["--pid", &self.app.id(), "--timeout", TIMEOUT]].concat())
    }

    /// Waits until the recorder has the element, and the application's windows where they are now.
    #[track_caller]
    fn finds(&self, selector: &str) -> Rect {
        let Ok(Locator::Selector(parsed)) = Locator::parse(selector) else { panic!("{selector}") };
        let places = |windows: &[Window]| -> Vec<_> {
            let own = windows.iter().filter(|it| it.pid == self.app.pid && it.kind != WindowKind::ToolTip);
            own.map(|window| (window.id, window.bounds)).collect()
        };
        self.awaits(selector, |told| {
            let seen = told.seen.as_ref()?;
            let is_current = places(&seen.windows) == places(&self.desktop.display.list().unwrap());
            seen.tree.get(*parsed.matches(&seen.tree).best.first()?)?.visible.filter(|_| is_current)
        })
    }

    fn moves_to(&self, Point { x, y }: Point) {
        self.does(&["mousemove", &x.to_string(), &y.to_string()]);
    }

    #[track_caller]
    fn points_at(&self, selector: &str) {
        self.moves_to(self.finds(selector).center());
    }

    #[track_caller]
    fn clicks(&self, selector: &str) {
        self.points_at(selector);
        self.does(&["click", "1"]);
    }

    /// An open menu or list would keep the next click for itself.
    #[track_caller]
    fn sees_no_popup(&self) {
        self.awaits("the pop-ups to close", |told| {
            told.seen.as_ref()?.windows.iter().all(|window| window.kind != WindowKind::Popup).then_some(())
        });
    }

    fn types(&self, text: &str) {
        self.does(&["type", "--delay", "60", text]);
    }

    /// Waits until the flow so far has this step.
    #[track_caller]
    fn has_made(&self, step: &str) {
        self.awaits(step, |told| told.steps.iter().any(|made| made.contains(step)).then_some(()));
    }

    /// Writes `flow.json`, and gives its steps.
    fn finishes(self) -> Vec<String> {
        self.stop.cancel("The person has finished.");
        let Recording { flow, notes, error } = self.recorder.join().unwrap();
        println!("{notes:#?}");
        assert!(error.is_none(), "{error:?}");
        self.desktop.sandbox.write("flow.json", record::to_text(flow.as_ref().unwrap()));
        steps_of(&read(self.desktop, "flow.json").parse().unwrap())
    }
}

/// Each as its values joined by `|`.
fn steps_of(flow: &Value) -> Vec<String> {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let line = |step: &Value| step.as_object().unwrap().values().map(word).collect::<Vec<_>>().join("|");
    flow["steps"].as_array().unwrap().iter().map(line).collect()
}

fn read(desktop: &Desktop, name: &str) -> String {
    fs::read_to_string(desktop.path(name)).unwrap_or_default()
}

fn replay(flow: &str, desktop: &Desktop, app: &App, variables: &[(&str, &str)]) {
    let id = app.window.id.0.to_string();
    desktop.tool("xdotool", &["windowmove", &id, "333", "3"]);
    desktop.window(|window| window.id == app.window.id && window.bounds.x != app.window.bounds.x);
    desktop.sandbox.write("flow.json", flow);
    let mut command = desktop.deskhand(&["run", "flow.json", "--json", "--timeout", TIMEOUT]);
    let run = Run::of(command.envs(variables.iter().copied())).exits(0);
    assert_eq!(run.json()["result"], "passed", "{run}");
}

#[test]
fn a_recording_in_mousepad_replays_with_its_menus_and_its_dialog() {
    let desktop = Desktop::start();
    desktop.tool("setxkbmap", &["de"]);
    let other = desktop.fixture("desk.py", &[]);
    let person = Person::records(&desktop, desktop.app("mousepad", &[]));
    person.clicks("Edit#*");
    person.types("Grüße worlf");
    person.does(&["key", "BackSpace", "d", "Return", "dead_acute", "e", "t", "w", "o"]);

    person.does(&["windowactivate", "--sync", &other.window.id.0.to_string()]);
    let field = desktop.json(&["find", "Edit#Name:", "--pid", &other.id(), "--timeout", TIMEOUT]);
    let place = |key: &str| (field["elements"][0]["boundingRect"][key].as_i64().unwrap() + 17).to_string();
    person.does(&["mousemove", &place("x"), &place("y"), "click", "1"]);
    other.await_line("focus name");
    person.types("private");
    other.await_line("name private");
    person.does(&["windowactivate", "--sync", &person.app.window.id.0.to_string(), "key", "ctrl+a"]);

    // As a screen lock does, which leaves the focus where it is.
    let lock = desktop.x_client();
    let (root, mode) = (lock.setup().roots[0].root, GrabMode::ASYNC);
    let grab =
        || lock.grab_keyboard(false, root, x11rb::CURRENT_TIME, mode, mode).unwrap().reply().unwrap().status;
    eventually("the keyboard", || (grab() == GrabStatus::SUCCESS).then_some(()));
    person.types("login\n");
    drop(lock);

    person.clicks("MenuItem#Edit");
    person.points_at("MenuItem#Convert");
    person.clicks("MenuItem#To Uppercase");
    person.sees_no_popup();
    person.clicks("MenuItem#File");
    person.clicks("MenuItem#Save As...");
    person.finds("Edit#Name:[focused]");
    person.does(&["key", "ctrl+a"]);
    person.types("~/note.txt");
    person.finds(r#"Edit#Name:[value="~/note.txt"]"#);
    person.sees_no_popup();
    person.clicks("Button#Save[enabled]");
    person.sees(&["wait", "--gone", "Window#Save As"]);
    let note = |desktop: &Desktop| fs::read_to_string(desktop.sandbox.root().join("home/note.txt")).ok();
    let saved = eventually("the person's file", || note(&desktop).filter(|text| !text.is_empty()));
    assert_eq!(saved, "GRÜSSE WORLD\nÉTWO");

    let steps = person.finishes();
    let wanted = [
        "type|Edit#*|Grüße world\nétwo",
        "send_keys|Ctrl+A",
        "menu|Edit > Convert > To Uppercase",
        "menu|File > Save As...",
        "assert_window|Save As",
        "send_keys|Ctrl+A",
        "type|Edit#Name:|~/note.txt",
        "click|Button#Save",
        "assert_not_exists|Window#\"Save As\"",
    ];
    assert_eq!(steps, wanted);

    let (flow, fresh) = (read(&desktop, "flow.json"), Desktop::start());
    drop(desktop);
    replay(&flow, &fresh, &fresh.app("mousepad", &[]), &[]);
    eventually("the replay's file", || note(&fresh).filter(|text| *text == saved));
}

#[test]
fn a_recording_in_a_chromium_form_replays_and_holds_no_password() {
    let sent = |password: &str| {
        format!("/sent?name=Ann&pass={password}&bio=one%0D%0Atwo&agree=on&colour=Blue&plan=gold")
    };
    let (desktop, server) = (Desktop::start(), PageServer::start(&[("/form", FORM)]));
    let browser = desktop.chromium(&server.url("/form"));
    desktop.ok(&["wait", "Button#Send", "--pid", &browser.id(), "--timeout", TIMEOUT]);
    let person = Person::records(&desktop, browser);
    person.clicks("Edit#Name");
    person.does(&["key", "ctrl+a"]);
    for (text, next) in [("Ann\t", "Edit#Password[focused]"), ("hunter2\t", "Edit#Bio[focused]")] {
        person.types(text);
        person.finds(next);
    }
    person.types("one");
    person.does(&["key", "Return", "t", "w", "o"]);
    person.clicks("CheckBox#Agree");
    person.clicks("ComboBox#Colour");
    person.clicks("Blue");
    person.sees_no_popup();
    person.clicks("Button#Choose[nth=2]");
    person.does(&["click", "--repeat", "15", "--delay", "30", "5"]);
    person.has_made("down|15");
    person.clicks("Button#Send");
    assert_eq!(server.await_request("/sent").path, sent("hunter2"));

    let steps = person.finishes();
    let wanted = [
        "fill|Edit#Name|Ann",
        "send_keys|Tab",
        "fill|Edit#Password|{{secret:PASSWORD}}",
        "send_keys|Tab",
        "type|Edit#Bio|one\ntwo",
        "check|CheckBox#Agree",
        "select|ComboBox#Colour|Blue",
        "click|ListItem#*[has=\"Gold\"] >> Button#Choose",
        "click|Button#Send",
    ];
    assert_eq!(steps, wanted);

    let flow = read(&desktop, "flow.json");
    drop(desktop);
    let (fresh, server) = (Desktop::start(), PageServer::start(&[("/form", FORM)]));
    replay(&flow, &fresh, &fresh.chromium(&server.url("/form")), &[("PASSWORD", "another")]);
    assert_eq!(server.await_request("/sent").path, sent("another"));
}

#[test]
fn each_kind_of_control_gets_its_own_step() {
    let desktop = Desktop::start();
    let person = Person::records(&desktop, desktop.fixture("controls_gtk.py", &["--log-drags"]));
    person.clicks("MenuItem#View");
    person.finds("MenuItem#Zoom");
    // By the events' own times, GTK 3 keeps a menu open for 500 ms, whatever is clicked outside it.
    person.does(&["sleep", "0.51"]);
    person.clicks("Button#Save");
    person.sees_no_popup();
    person.clicks("ComboBox#Colour");
    person.clicks("MenuItem#Blue");
    person.sees_no_popup();
    for selector in ["RadioButton#Large", "TabItem#Second", "Slider#Volume"] {
        person.clicks(selector);
    }
    person.points_at("Row 2");
    person.does(&["click", "--repeat", "2", "--delay", "60", "1"]);
    person.points_at("Button#Card");
    person.does(&["mousedown", "1", "mousemove_relative", "15", "10"]);
    person.app.await_line("lifted card");
    person.points_at("Button#Tray");
    person.app.await_line("over tray");
    person.does(&["mouseup", "1"]);
    let log = person.app.await_line("dropped card");
    let volume = log.iter().rev().find_map(|line| line.strip_prefix("volume ")).unwrap();
    assert!(!log.contains(&"save".to_owned()), "the click only closed the menu");

    let steps = person.finishes();
    let wanted = [
        "select|ComboBox#Colour|Blue",
        "click|RadioButton#Large",
        "click|TabItem#Second",
        &format!("fill|Slider#Volume|{volume}"),
        "click|DataItem#Row 2|2",
        "drag|Button#Card|Button#Tray",
    ];
    assert_eq!(steps, wanted);
    let again = desktop.fixture("controls_gtk.py", &[]);
    desktop.ok(&["run", "flow.json", "--pid", &again.id(), "--timeout", TIMEOUT]);
    let replayed = again.await_line("dropped card");
    for line in ["colour Blue", "large True", "page 1", &format!("volume {volume}"), "Rows Row 2"] {
        assert!(replayed.iter().any(|logged| logged == line), "{line}: {replayed:?}");
    }
}

#[test]
fn a_right_click_a_change_of_window_and_a_close_button_replay() {
    let desktop = Desktop::start();
    let person = Person::records(&desktop, desktop.fixture("two_windows.py", &[]));
    let [_, second] = ["First", "Second"].map(|title| desktop.window(|window| window.title == title));
    person.points_at("Button#Note");
    person.does(&["click", "3"]);
    person.clicks("MenuItem#Archive");
    person.app.await_line("archived");
    person.clicks("Button#Done");
    person.app.await_line("clicked Done");
    // The close button is a square at the end of the title bar.
    let half = (second.client.y - second.bounds.y) / 2;
    person.moves_to(Point::new(second.bounds.right() - half, second.bounds.y + half));
    person.does(&["click", "1"]);
    person.app.await_line("closed Second");
    person.has_made("close");

    let wanted = [
        "focus_window|First",
        "click|Button#Note|right",
        "click|MenuItem#Archive",
        "focus_window|Second",
        "click|Button#Done",
        "close|Second",
    ];
    assert_eq!(person.finishes(), wanted);
    let fresh = Desktop::start();
    let again = fresh.fixture("two_windows.py", &[]);
    fresh.sandbox.write("flow.json", read(&desktop, "flow.json"));
    fresh.ok(&["run", "flow.json", "--timeout", TIMEOUT]);
    let mut log = again.await_line("closed Second");
    log.retain(|line| line != "pointer down");
    assert_eq!(log, ["archived", "clicked Done", "closed Second"]);
}

#[test]
fn the_command_writes_a_flow_at_ctrl_c_and_no_password_anywhere() {
    let desktop = Desktop::start();
    let app = desktop.fixture("canvas.py", &[]);
    desktop.ok(&["wait", "Edit#Password[focused]", "--pid", &app.id(), "--timeout", TIMEOUT]);
    let record = ["record", "-o", "flow.json", "--pid", &app.id(), "--timeout", TIMEOUT];
    let said = File::create(desktop.path("said")).unwrap();
    let mut recorder =
        desktop.deskhand(&record).stdout(said.try_clone().unwrap()).stderr(said).spawn().unwrap();
    let said =
        eventually("its first line", || Some(read(&desktop, "said")).filter(|said| said.ends_with('\n')));
    assert!(said.starts_with("Recording your clicks and keys in"), "{said}");
    desktop.tool("xdotool", &["type", "hunter2"]);
    desktop.tool("xdotool", &["key", "Tab", "Return"]);
    app.await_line("sent");
    eventually("the file so far", || read(&desktop, "flow.json").contains("Enter").then_some(()));
    signal(recorder.id(), "INT");
    assert!(recorder.wait().unwrap().success(), "{}", read(&desktop, "said"));

    let steps = steps_of(&read(&desktop, "flow.json").parse().unwrap());
    assert_eq!(steps, ["fill|Edit#Password|{{secret:PASSWORD}}", "send_keys|Tab, Enter"]);
    assert!(read(&desktop, "said").contains("Set the environment variable PASSWORD"));
    Run::of(desktop.command("grep").args(["-r", "hunter", "flow.json", "said"]).arg(desktop.sandbox.state()))
        .exits(1);
    assert_eq!(desktop.fails(&record, "invalid_parameter")["errorMessage"], "flow.json exists.");
}

#[test]
fn a_click_in_a_gtk4_popover_is_recorded_as_the_item_that_got_it() {
    let desktop = Desktop::start();
    let person = Person::records(&desktop, desktop.fixture("widgets_gtk4.py", &[]));
    person.clicks("MenuItem#File");
    person.finds("MenuItem#Keep");
    // The middle one of three, by the window's place and not by the tree's.
    person.moves_to(desktop.window(|window| window.kind == WindowKind::Popup).bounds.center());
    person.does(&["click", "1"]);
    person.app.await_line("chosen Keep");
    person.has_made("Keep");
    assert_eq!(person.finishes(), ["click|MenuItem#File", "click|MenuItem#Keep"]);
}

#[test]
fn a_click_on_a_canvas_is_recorded_as_an_offset_with_its_modifier() {
    let desktop = Desktop::start();
    let person = Person::records(&desktop, desktop.fixture("canvas.py", &[]));
    let field = person.finds("Edit#Password");
    person.moves_to(Point::new(field.x + 220, field.bottom() + 130));
    person.does(&["keydown", "ctrl", "click", "1", "keyup", "ctrl"]);
    person.clicks("Button#Send order");
    person.has_made("Send order");
    let steps = person.finishes();
    assert!(
        steps.iter().any(|step| step.starts_with("click") && step.ends_with("220,130|Ctrl")),
        "{steps:?}"
    );

    let other = Desktop::start();
    let app = other.fixture("canvas.py", &[]);
    replay(&read(&desktop, "flow.json"), &other, &app, &[]);
    app.await_line("hit");
}
