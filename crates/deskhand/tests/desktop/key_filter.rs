//! The key filter, judged by what real editors save.

use std::fs;
use std::sync::mpsc;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Input, Press};
use deskhand_engine::guard::kill_switch::HotkeyStatus;
use serde_json::json;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::ConnectionExt as _;

use crate::harness::{App, Desktop, PATIENCE, Run, TIMEOUT, code, eventually, signal};

/// Presses these keys together and lets them go.
fn chord(codes: &[u8]) -> Vec<(u8, bool)> {
    codes.iter().map(|&code| (code, true)).chain(codes.iter().rev().map(|&code| (code, false))).collect()
}

fn keys_of(text: &str) -> Vec<(u8, bool)> {
    let keys = |character: char| match code::of(character.to_ascii_lowercase()) {
        key if character.is_uppercase() => chord(&[code::SHIFT, key]),
        key => chord(&[key]),
    };
    text.chars().flat_map(keys).collect()
}

struct Editor<'a> {
    desktop: &'a Desktop,
    app: App,
    file: &'a str,
}

impl<'a> Editor<'a> {
    fn open(desktop: &'a Desktop, program: &str, file: &'a str) -> Self {
        desktop.sandbox.write(file, "");
        let app = desktop.app(program, &[file]);
        desktop.window(|window| window.title.contains(file));
        desktop.await_focus(&app.window);
        Self { desktop, app, file }
    }

    /// Runs until the filter is in force.
    fn attach(&self) -> std::process::Child {
        let map = json!({"a": "4", "A": "Ha", "s": "", "q": "→ж", "Z": "ю"});
        fs::create_dir_all(self.desktop.sandbox.state()).unwrap();
        fs::write(
            self.desktop.sandbox.state().join("config.json"),
            json!({"settings": {"keyFilter": map}}).to_string(),
        )
        .unwrap();
        let attach = Run::begin(&mut self.desktop.deskhand(&["attach", "--pid", &self.app.id()]));
        // The frame shows after it.
        eventually("the frame", || self.has_frame().then_some(()));
        attach
    }

    fn has_frame(&self) -> bool {
        let search = ["search", "--onlyvisible", "--name", "deskhand frame"];
        Run::of(self.desktop.command("xdotool").args(search)).status == 0
    }

    /// Whether some key code stands for a character that the layout lacks.
    fn has_borrowed(&self, character: char) -> bool {
        let client = self.desktop.x_client();
        let symbols = client.get_keyboard_mapping(8, 248).unwrap().reply().unwrap().keysyms;
        symbols.contains(&(0x0100_0000 | u32::from(character)))
    }

    fn person_types(&self, text: &str) {
        self.desktop.press_by_hand(&keys_of(text));
    }

    #[track_caller]
    fn await_end(&self, end: &str) {
        let text =
            || self.desktop.ok(&["text", "Edit#*[nth=1]", "--pid", &self.app.id(), "--timeout", TIMEOUT]);
        eventually(end, || text().trim_end().ends_with(end).then_some(()));
    }

    /// Ctrl+S is a shortcut, though `s` is dropped.
    #[track_caller]
    fn holds(&self, wanted: &str) {
        self.desktop.press_by_hand(&chord(&[code::CTRL, code::of('s')]));
        let saved = || fs::read_to_string(self.desktop.path(self.file)).ok().filter(|text| !text.is_empty());
        assert_eq!(eventually("the saved file", saved).trim_end(), wanted);
    }
}

#[test]
fn it_replaces_a_person_s_keys_in_order_and_only_in_the_attached_window() {
    let desktop = Desktop::start();
    let other = desktop.fixture("input_log.py", &["Other"]);
    let editor = Editor::open(&desktop, "mousepad", "note.txt");
    let attach = editor.attach();
    let focus = |app: &App| {
        desktop.tool("xdotool", &["windowactivate", "--sync", &app.window.id.0.to_string()]);
        desktop.await_focus(&app.window);
    };

    editor.person_types(&"bAsaqC\r".repeat(10));
    // Keys that queue behind a replacement keep their modifiers: this selects the 4, and cuts it.
    let cut = [keys_of("a"), chord(&[code::SHIFT, code::LEFT]), chord(&[code::CTRL, code::of('x')])];
    desktop.press_by_hand(&cut.concat());
    desktop.press_by_hand(&[vec![(code::SHIFT, true)], keys_of("aab")].concat());
    editor.await_end("HaHaB");
    desktop.press_by_hand(&[(code::SHIFT, false)]);
    // Another program's keys are left alone, and so are deskhand's.
    desktop.tool("xdotool", &["type", "--delay", "0", "Asaq "]);
    desktop.ok(&["type", "as Aq é ", "--pid", &editor.app.id(), "--timeout", TIMEOUT]);
    desktop.press_by_hand(&[code::CAPS_LOCK, code::A, code::CAPS_LOCK].map(|key| chord(&[key])).concat());
    desktop.ok(&["type", " ", "--pid", &editor.app.id(), "--timeout", TIMEOUT]);
    desktop.tool("setxkbmap", &["us", "-variant", "intl"]);
    editor.person_types("'aa");
    desktop.ok(&["type", " ", "--pid", &editor.app.id(), "--timeout", TIMEOUT]);

    focus(&other);
    editor.person_types("as\r");
    other.await_line("text as");
    focus(&editor.app);

    // The kill switch stops the filter too.
    desktop.ok(&["stop"]);
    editor.person_types("as");
    editor.await_end("as");
    // It dies holding a key, which must not leave the keyboard frozen.
    signal(attach.id(), "STOP");
    editor.person_types("x");
    signal(attach.id(), "KILL");
    Run::finish(attach);
    eventually("the frame to go", || (!editor.has_frame()).then_some(()));
    editor.person_types("q");
    editor.holds(&format!("{}HaHaBAsaq as Aq é Ha á4 asq", "bHa4→жC\n".repeat(10)));
}

#[test]
fn a_frozen_application_loses_no_key_and_leaves_the_kill_switch_its_hotkey() {
    let desktop = Desktop::start();
    let editor = Editor::open(&desktop, "mousepad", "note.txt");
    let attach = editor.attach();
    let state = desktop.sandbox.state();
    eventually("the hotkey", || HotkeyStatus::read(desktop.display.name())?.chord);

    let (sender, marks) = mpsc::channel();
    let mark = Chord::new(&[Key::Ctrl, Key::Alt], Key::Char('m'));
    let _mark = desktop.display.hotkey(&mark, Box::new(move |press| sender.send(press).unwrap())).unwrap();

    signal(editor.app.pid, "STOP");
    // The kill switch lifts the filter from the keys that still wait, so these go first.
    desktop.press_by_hand(&[keys_of("qbqAq"), chord(&[code::CTRL, code::ALT, code::of('m')])].concat());
    while marks.recv_timeout(PATIENCE).unwrap() != Press::Received {}
    desktop.press_by_hand(&[keys_of("qb"), chord(&[code::CTRL, code::ALT, code::ESCAPE])].concat());
    eventually("the kill switch", || state.join("kill_switch.stopped").exists().then_some(()));
    assert!(editor.has_borrowed('ж'));
    signal(editor.app.pid, "CONT");
    editor.holds("→жb→жHa→ж→жb");
    eventually("the key codes to be given back", || (!editor.has_borrowed('ж')).then_some(()));
    signal(attach.id(), "TERM");
    Run::finish(attach);
}

#[test]
fn the_spare_key_codes_last_while_shift_is_held_over_a_frozen_application() {
    let desktop = Desktop::start();
    let editor = Editor::open(&desktop, "mousepad", "note.txt");
    let attach = editor.attach();
    signal(editor.app.pid, "STOP");
    // Under Shift, even the small letter of "Ha" needs a borrowed code.
    desktop.press_by_hand(&[vec![(code::SHIFT, true)], keys_of(&"a".repeat(250)), keys_of("z")].concat());
    eventually("the last key", || editor.has_borrowed('ю').then_some(()));
    desktop.press_by_hand(&[(code::SHIFT, false)]);
    signal(editor.app.pid, "CONT");
    editor.holds(&("Ha".repeat(250) + "ю"));
    signal(attach.id(), "TERM");
    Run::finish(attach);
}

#[test]
fn a_filter_that_ends_says_so_and_starts_again() {
    const FILTER_MARK: u32 = 0xDE5C_F117;
    let desktop = Desktop::start();
    let editor = Editor::open(&desktop, "mousepad", "note.txt");
    let attach = editor.attach();
    let client = desktop.x_client();
    let mut windows = client.query_tree(client.setup().roots[0].root).unwrap().reply().unwrap().children;
    let attributes = |window| client.get_window_attributes(window).unwrap().reply();
    windows.retain(|&window| attributes(window).is_ok_and(|it| it.backing_pixel == FILTER_MARK));
    client.kill_client(windows[0]).unwrap().check().unwrap();

    let log = || fs::read_to_string(desktop.path("ds_profiles/directshell.log")).ok();
    eventually("a new filter", || log().filter(|log| log.contains("keys are filtered again")));
    editor.person_types("ab");
    editor.holds("4b");
    signal(attach.id(), "TERM");
    let ended = Run::finish(attach);
    assert!(ended.stderr.contains("warning: keys may have passed the key filter."), "{ended}");
}

#[test]
fn qt_takes_the_replacements_too() {
    let desktop = Desktop::start();
    let editor = Editor::open(&desktop, "featherpad", "note.txt");
    let attach = editor.attach();
    // Ctrl-Z must not suspend it.
    signal(attach.id(), "TSTP");
    editor.person_types("bAsaqC.");
    // Qt lets a shortcut overtake the keys that came with it.
    editor.await_end(".");
    editor.holds("bHa4→жC.");
    signal(attach.id(), "TERM");
    Run::finish(attach);
}

#[test]
fn so_does_chromium() {
    let desktop = Desktop::start();
    let field = r#"<input autofocus onfocus="document.title = 'Ready'" oninput="document.title = value">"#;
    let page = desktop.sandbox.write("page.html", field);
    let app = desktop.chromium(&format!("file://{}", page.display()));
    desktop.await_focus(&desktop.window(|window| window.title.starts_with("Ready")));
    let browser = Editor { desktop: &desktop, app, file: "" };
    let attach = browser.attach();
    browser.person_types("bAsaqC.");
    let title = desktop.window(|window| window.title.contains(". - ")).title;
    assert!(title.starts_with("bHa4→жC. - "), "{title}");
    signal(attach.id(), "TERM");
    Run::finish(attach);
}

#[test]
fn so_does_xterm_which_ignores_sent_events() {
    let desktop = Desktop::start();
    let app = desktop.app("xterm", &["-u8", "-e", "head -n 1 > line.txt"]);
    desktop.await_focus(&app.window);
    let terminal = Editor { desktop: &desktop, app, file: "line.txt" };
    let attach = terminal.attach();
    terminal.person_types("bAsaqC\r");
    let line = || fs::read_to_string(desktop.path(terminal.file)).ok().filter(|line| line.ends_with('\n'));
    assert_eq!(eventually("the line", line), "bHa4→жC\n");
    signal(attach.id(), "TERM");
    Run::finish(attach);
}
