//! The X11 backend's keyboard, judged by what applications say that they received.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Input, Keystroke, Press, Window, WindowKind, Windows};
use deskhand_base::{ErrorType, Result};
use x11rb::protocol::xproto::{ConnectionExt as _, InputFocus};

use crate::harness::{
    App, Desktop, PATIENCE, PageServer, code, eventually, progress, signal, strike_through,
};

/// It has enough strange characters to need every level of the spare keys, and a second group.
const TEXT: &str = "Hello, World! yz QAZ 0189 @{}[]\\|~^`'\"<>#$€ Grüße Éé çÇ Привет Ёж 世界 🙂 aa \
    αβγδεζηθικλμνξοπρστυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ 다람쥐헌쳇바퀴에타고파 \
    天地玄黃宇宙洪荒日月盈昃辰宿列張寒來暑往秋收冬藏閏餘成歲律呂調陽";

fn characters(text: &str) -> Vec<Keystroke> {
    text.chars().map(Keystroke::Char).collect()
}

fn press(desktop: &Desktop, window: &Window, modifiers: &[Key], key: Key) -> Result<()> {
    desktop.display.send_keys(&[Keystroke::Chord(Chord::new(modifiers, key))], window.id, &progress())
}

fn type_line(desktop: &Desktop, window: &Window, text: &str) {
    desktop.display.send_keys(&characters(text), window.id, &progress()).unwrap();
    press(desktop, window, &[], Key::Enter).unwrap();
    desktop.display.await_delivery(window.id, &progress()).unwrap();
}

fn focused_fixture(desktop: &Desktop, title: &str) -> App {
    let app = desktop.fixture("input_log.py", &[title]);
    desktop.await_focus(&app.window);
    app
}

#[test]
fn typing_is_exact_on_every_layout_and_leaves_it_as_it_was() {
    let desktop = Desktop::start();
    let app = focused_fixture(&desktop, "Keys");
    let keymap = || desktop.tool("sh", &["-c", "xkbcomp $DISPLAY - | sed -n '/^xkb_symbols/,/^};/p'"]);
    // What the key marked A on a US keyboard gives a person, without and with Caps Lock.
    for (layout, own_key) in
        [("us", ["a", "A"]), ("de", ["a", "A"]), ("fr", ["q", "Q"]), ("us,ru", ["a", "A"])]
    {
        desktop.tool("setxkbmap", &[layout]);
        let before = keymap();
        for expected in own_key {
            type_line(&desktop, &app.window, TEXT);
            assert_eq!(app.log().last().unwrap(), &format!("text {TEXT}"), "{layout}");
            desktop.strike(&[code::A]);
            type_line(&desktop, &app.window, "");
            assert_eq!(app.log().last().unwrap(), &format!("text {expected}"), "{layout}");
            press(&desktop, &app.window, &[], Key::CapsLock).unwrap();
        }
        assert_eq!(keymap(), before, "{layout}");
    }
}

#[test]
fn latin_text_and_shortcuts_work_while_the_russian_group_is_locked() {
    let desktop = Desktop::start();
    let app = focused_fixture(&desktop, "Keys");
    desktop.tool("setxkbmap", &["us,ru", "-option", "grp:menu_toggle"]);
    desktop.strike(&[code::MENU]);
    press(&desktop, &app.window, &[Key::Ctrl], Key::Char('s')).unwrap();
    press(&desktop, &app.window, &[], Key::Numpad(7)).unwrap();
    desktop.display.send_keys(&characters("aБ."), app.window.id, &progress()).unwrap();
    desktop.strike(&[code::A]);
    type_line(&desktop, &app.window, "");
    let log = app.log();
    assert!(log.contains(&"key ctrl+s".into()) && log.contains(&"key KP_7".into()), "{log:?}");
    assert_eq!(log.last().unwrap(), "text 7aБ.ф");
}

#[test]
fn more_strange_characters_than_spare_keys_arrive_in_order() {
    let desktop = Desktop::start();
    let app = focused_fixture(&desktop, "Keys");
    let text: String = ('一'..).take(400).collect();
    desktop.display.send_keys(&characters(&text), app.window.id, &progress()).unwrap();
    type_line(&desktop, &app.window, "");
    assert_eq!(app.log().last().unwrap(), &format!("text {text}"));
}

#[test]
fn typing_is_exact_in_a_terminal_which_answers_no_pings() {
    let desktop = Desktop::start();
    let terminal = desktop.app("xterm", &["-e", "sh", "-c", r#"head -n 1 > "$FIXTURE_LOG""#]);
    desktop.await_focus(&terminal.window);
    type_line(&desktop, &terminal.window, TEXT);
    assert_eq!(terminal.await_log("a line", |log| !log.is_empty()), [TEXT]);
}

#[test]
fn typing_is_exact_in_qt() {
    let desktop = Desktop::start();
    desktop.tool("setxkbmap", &["fr,ru"]);
    let app = desktop.fixture("typed_text_qt.py", &[]);
    desktop.await_focus(&app.window);
    desktop.strike(&[code::CAPS_LOCK]);
    type_line(&desktop, &app.window, TEXT);
    assert_eq!(app.await_log("a line", |log| !log.is_empty()), [TEXT]);
}

#[test]
fn typing_is_exact_in_chromium() {
    let (desktop, server) = (Desktop::start(), PageServer::start(&[]));
    desktop.tool("setxkbmap", &["de,ru"]);
    let browser = desktop.chromium(&server.url("/typed_text.html"));
    server.await_request("/typed_text.html");
    // Chromium drops input to a page that it has not yet shown.
    eventually("the page to take a click", || {
        desktop.display.click(browser.window.client.center(), Button::Left, 1).unwrap();
        server.requests().into_iter().find(|request| request.path == "/clicked")
    });
    press(&desktop, &browser.window, &[], Key::CapsLock).unwrap();
    type_line(&desktop, &browser.window, TEXT);
    assert_eq!(server.await_request("/typed?").body.trim_end(), format!("text={TEXT}"));
}

#[test]
fn not_one_key_reaches_a_window_that_steals_the_focus() {
    let desktop = Desktop::start();
    let (thief, target) = (focused_fixture(&desktop, "Thief"), focused_fixture(&desktop, "Target"));
    let (is_done, mut sent, mut refused) = (AtomicBool::new(false), 0, 0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for window in [&thief.window, &target.window].into_iter().cycle() {
                if is_done.load(Ordering::Relaxed) {
                    break;
                }
                desktop.display.activate(window.id, &progress()).unwrap();
                desktop.await_focus(window);
            }
        });
        let started = std::time::Instant::now();
        while (sent < 20 || refused < 20) && started.elapsed() < PATIENCE {
            match desktop.display.send_keys(&characters("abcdefgh"), target.window.id, &progress()) {
                Ok(()) => sent += 1,
                Err(error) => refused += usize::from(error.is(ErrorType::FocusLost)),
            }
        }
        is_done.store(true, Ordering::Relaxed);
    });
    for app in [&thief, &target] {
        desktop.display.await_delivery(app.window.id, &progress()).unwrap();
    }
    assert!(sent >= 20 && refused >= 20, "{sent} sent, {refused} refused");
    assert_eq!(thief.log(), [""; 0]);
    assert_eq!(target.log().len(), sent * 8);
}

#[test]
fn an_open_menu_takes_keys_only_from_its_own_application() {
    let desktop = Desktop::start();
    let (other, owner) = (focused_fixture(&desktop, "Other"), focused_fixture(&desktop, "Owner"));
    press(&desktop, &owner.window, &[], Key::Function(2)).unwrap();
    let menu = desktop.window(|window| window.kind == WindowKind::Popup);
    press(&desktop, &owner.window, &[], Key::Down).unwrap();

    // The menu keeps its grab of the keyboard when the focus moves.
    desktop.tool("xdotool", &["windowfocus", &other.window.id.0.to_string()]);
    desktop.await_focus(&other.window);
    let error = press(&desktop, &other.window, &[], Key::Enter).unwrap_err();
    assert!(error.is(ErrorType::FocusLost) && error.message.contains(&menu.id.to_string()), "{error}");
}

#[test]
fn a_modifier_that_was_left_down_does_not_change_the_text() {
    let desktop = Desktop::start();
    let app = focused_fixture(&desktop, "Keys");
    desktop.tool("xdotool", &["keydown", "Shift_L"]);
    type_line(&desktop, &app.window, "a1");
    assert_eq!(app.log().last().unwrap(), "text a1");
}

#[test]
fn a_frozen_application_is_unresponsive_until_it_is_thawed() {
    let desktop = Desktop::start();
    let terminal = desktop.app("xterm", &[]);
    let app = focused_fixture(&desktop, "Keys");
    for app in [&app, &terminal] {
        signal(app.pid, "STOP");
        let impatient = deskhand_backend::Progress::new(Duration::ZERO, Default::default());
        let error = desktop.display.await_delivery(app.window.id, &impatient);
        assert_eq!(error.unwrap_err().kind, ErrorType::AppUnresponsive);
        signal(app.pid, "CONT");
        desktop.display.await_delivery(app.window.id, &progress()).unwrap();
    }
}

#[test]
fn a_hotkey_has_one_owner_and_ignores_the_lock_keys() {
    let desktop = Desktop::start();
    let chord = Chord::new(&[Key::Ctrl, Key::Alt], Key::Escape);
    let (sender, presses) = mpsc::channel();
    let hotkey = desktop.display.hotkey(&chord, Box::new(move |press| sender.send(press).unwrap())).unwrap();
    for lock in [code::CAPS_LOCK, code::NUM_LOCK, code::CAPS_LOCK, code::NUM_LOCK] {
        desktop.strike(&[lock]);
        desktop.strike(&[code::CTRL, code::ALT, code::ESCAPE]);
        assert_eq!(presses.recv_timeout(PATIENCE), Ok(Press::Received));
    }
    let second = || desktop.display.hotkey(&chord, Box::new(drop));
    assert_eq!(second().err().unwrap().kind, ErrorType::NotAllowed);
    drop(hotkey);
    eventually("the hotkey to be free", || second().ok());
}

#[test]
fn a_hotkey_fires_once_for_each_press_however_quick_or_long() {
    let desktop = Desktop::start();
    let chord = Chord::new(&[Key::Ctrl, Key::Alt], Key::Escape);
    // The server repeats a key after 660 ms.
    for held_ms in [&[0; 20][..], &[1000, 0]] {
        let (sender, presses) = mpsc::channel();
        let hotkey = eventually("the hotkey to be free", || {
            let sender = sender.clone();
            desktop.display.hotkey(&chord, Box::new(move |press| sender.send(press).unwrap())).ok()
        });
        desktop.strike_and_hold(&[code::CTRL, code::ALT, code::ESCAPE], held_ms);
        for press in 1..=held_ms.len() {
            assert_eq!(presses.recv_timeout(PATIENCE), Ok(Press::Received), "press {press} of {held_ms:?}");
        }
        drop((hotkey, sender));
        assert_eq!(presses.iter().count(), 0, "too many for {held_ms:?}");
    }
}

#[test]
fn a_hotkey_is_overheard_with_no_focus_and_in_a_menu() {
    let desktop = Desktop::start();
    let chord = Chord::new(&[Key::Ctrl, Key::Alt], Key::Char('a'));
    let (sender, presses) = mpsc::channel();
    let _hotkey = desktop.display.hotkey(&chord, Box::new(move |press| sender.send(press).unwrap())).unwrap();
    let owner = focused_fixture(&desktop, "Owner");

    // The window manager cannot give the focus back while the server is held.
    let client = desktop.x_client();
    client.grab_server().unwrap();
    client.set_input_focus(InputFocus::NONE, x11rb::NONE, x11rb::CURRENT_TIME).unwrap();
    strike_through(&client, &[code::CTRL, code::ALT, code::A], &[0]);
    client.set_input_focus(InputFocus::PARENT, owner.window.id.0 as u32, x11rb::CURRENT_TIME).unwrap();
    client.ungrab_server().unwrap().check().unwrap();
    assert_eq!(presses.recv_timeout(PATIENCE), Ok(Press::Observed));

    desktop.await_focus(&owner.window);
    press(&desktop, &owner.window, &[], Key::Function(2)).unwrap();
    desktop.window(|window| window.kind == WindowKind::Popup);
    desktop.strike(&[code::CAPS_LOCK]);
    desktop.strike(&[code::CTRL, code::ALT, code::A]);
    assert_eq!(presses.recv_timeout(PATIENCE), Ok(Press::Observed));

    desktop.strike(&[code::CTRL, code::A]);
    desktop.strike(&[code::CTRL, code::ALT, code::SHIFT, code::A]);
    desktop.strike(&[code::ESCAPE]);
    eventually("the menu to close", || {
        let windows = desktop.display.list().unwrap();
        windows.iter().all(|window| window.kind != WindowKind::Popup).then_some(())
    });
    desktop.display.await_delivery(owner.window.id, &progress()).unwrap();
    desktop.strike(&[code::CTRL, code::ALT, code::A]);
    assert_eq!(presses.recv_timeout(PATIENCE), Ok(Press::Received), "other chords must not count");
}
