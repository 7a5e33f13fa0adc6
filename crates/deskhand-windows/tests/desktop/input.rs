use std::sync::mpsc;
use std::time::Duration;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Cancel, Direction, Keystroke, Progress};
use deskhand_base::{ErrorType, Point};
use windows::Win32::UI::Input::KeyboardAndMouse::*;

use crate::support::*;

fn chord(modifiers: &[Key], key: Key) -> Keystroke {
    Keystroke::Chord(Chord::new(modifiers, key))
}

/// Plays the person at the desk.
#[allow(unsafe_code)]
fn person(key: VIRTUAL_KEY, flags: KEYBD_EVENT_FLAGS) {
    // SAFETY: takes no pointer.
    unsafe { keybd_event(key.0 as u8, 0, flags, 0) };
}

#[test]
fn clicks_land_on_the_very_pixel_with_the_right_button() {
    let desk = Desk::take();
    let fixture = desk.fixture();
    let input = desk.input();
    input.click(fixture.at(0, 0), Button::Left, 1).unwrap();
    input.click(fixture.at(419, 249), Button::Right, 1).unwrap();
    input.click(fixture.at(300, 160), Button::Middle, 1).unwrap();
    input.click(fixture.at(130, 160), Button::Left, 2).unwrap();
    assert_eq!(input.pointer().unwrap(), fixture.at(130, 160));
    assert_eq!(
        fixture.lines_until("pressed 2"),
        [
            "click left at 0,0",
            "click right at 419,249",
            "click middle Locked",
            "click left Press",
            "pressed 1",
            "click double Press",
            "pressed 2"
        ]
    );
}

#[test]
fn two_clicks_stay_two_after_the_double_click_wait() {
    let desk = Desk::take();
    let fixture = desk.fixture();
    let (input, at) = (desk.input(), fixture.at(130, 160));
    for _ in 0..2 {
        std::thread::sleep(input.double_click_wait(at));
        input.click(at, Button::Left, 1).unwrap();
    }
    assert_eq!(input.double_click_wait(fixture.at(200, 160)), Duration::ZERO);
    assert_eq!(
        fixture.lines_until("pressed 2"),
        ["click left Press", "pressed 1", "click left Press", "pressed 2"]
    );
}

#[test]
fn a_point_off_every_monitor_gets_no_click() {
    let desk = Desk::take();
    let error = desk.input().click(Point::new(90_000, 400), Button::Left, 1).unwrap_err();
    assert_eq!(error.kind, ErrorType::InputUnavailable);
    assert!(error.message.starts_with("The pointer cannot reach 90000,400"), "{error}");
}

#[test]
fn dragging_and_both_wheels() {
    let desk = Desk::take();
    let fixture = desk.fixture();
    let input = desk.input();
    input.move_pointer(fixture.at(260, 118)).unwrap();
    input.press_button(Button::Left).unwrap();
    input.move_pointer(fixture.at(330, 118)).unwrap();
    input.release_button(Button::Left).unwrap();
    for direction in [Direction::Down, Direction::Left, Direction::Up, Direction::Right] {
        input.wheel(fixture.at(5, 5), direction, 1).unwrap();
    }
    assert_eq!(
        fixture.lines_until("wheel horizontal 120"),
        [
            "click left Volume",
            "Volume = 75",
            "wheel vertical -120",
            "wheel horizontal -120",
            "wheel vertical 120",
            "wheel horizontal 120"
        ]
    );
}

#[test]
fn text_arrives_exactly_with_caps_lock_on_and_off() {
    let desk = Desk::take();
    let fixture = desk.fixture();
    let caps_lock = chord(&[], Key::CapsLock);
    for keys in [text("Grüße, "), vec![caps_lock.clone()], text("世界 ab 🙂"), vec![caps_lock]] {
        desk.input().send_keys(&keys, fixture.window.id, &progress()).unwrap();
    }
    fixture.lines_until("Name = Grüße, 世界 ab 🙂");
}

#[test]
fn chords_and_extended_keys() {
    use Key::*;
    let desk = Desk::take();
    let fixture = desk.fixture();
    let (keys, expected): (Vec<_>, Vec<_>) = [
        (chord(&[Ctrl], Char('s')), "key ctrl+0x53"),
        (chord(&[Ctrl, Shift], Home), "key ctrl+shift+0x24 extended"),
        (chord(&[Alt], Char('x')), "key alt+0x58"),
        (chord(&[Ctrl], Char('+')), "key ctrl+shift+0xBB"),
        (chord(&[Ctrl], NumpadDivide), "key ctrl+0x6F extended"),
        (chord(&[Ctrl], Numpad(7)), "key ctrl+0x67"),
        (chord(&[], Left), "key 0x25 extended"),
        (chord(&[], PageDown), "key 0x22 extended"),
        (chord(&[], Enter), "key 0x0D"),
        // With no modifier left down.
        (chord(&[], Function(12)), "key 0x7B"),
    ]
    .into_iter()
    .unzip();
    desk.input().send_keys(&keys, fixture.window.id, &progress()).unwrap();
    let mut lines = fixture.lines_until("key 0x7B");
    lines.retain(|line| line.starts_with("key "));
    assert_eq!(lines, expected);
}

#[test]
fn keys_for_a_window_without_the_focus_go_nowhere() {
    let desk = Desk::take();
    let (meant, thief) = (desk.fixture(), desk.fixture());
    let error = desk.input().send_keys(&text("secret"), meant.window.id, &progress()).unwrap_err();
    assert_eq!(error.kind, ErrorType::FocusLost);
    desk.input().send_keys(&text("x"), thief.window.id, &progress()).unwrap();
    assert_eq!(thief.lines_until("Name = x"), ["Name = x"]);
    assert_eq!(meant.lines(), [""; 0]);
}

#[test]
fn no_keys_are_sent_while_a_person_holds_a_modifier() {
    let desk = Desk::take();
    let fixture = desk.fixture();
    person(VK_CONTROL, KEYBD_EVENT_FLAGS(0));
    let refused = desk.input().send_keys(
        &text("s"),
        fixture.window.id,
        &Progress::new(Duration::ZERO, Cancel::default()),
    );
    person(VK_CONTROL, KEYEVENTF_KEYUP);
    assert_eq!(refused.unwrap_err().message, "The Ctrl key is held down, so no keys were sent.");
    desk.input().send_keys(&text("x"), fixture.window.id, &progress()).unwrap();
    assert_eq!(fixture.lines_until("Name = x"), ["Name = x"]);
}

#[test]
fn delivery_is_awaited_and_a_frozen_window_takes_none() {
    let desk = Desk::take();
    let fixture = desk.fixture();
    let frozen = Frozen::new(fixture.window.id);
    desk.input().send_keys(&text("abc"), fixture.window.id, &progress()).unwrap();
    let impatient = Progress::new(Duration::ZERO, Cancel::default());
    assert_eq!(
        desk.input().await_delivery(fixture.window.id, &impatient).unwrap_err().kind,
        ErrorType::AppUnresponsive
    );
    drop(frozen);
    desk.input().await_delivery(fixture.window.id, &progress()).unwrap();
    fixture.lines_until("Name = abc");
}

#[test]
fn a_hotkey_fires_has_one_owner_and_is_given_back() {
    let desk = Desk::take();
    let _fixture = desk.fixture();
    let chord = Chord::new(&[Key::Ctrl, Key::Alt], Key::Function(9));
    let (report, pressed) = mpsc::channel();
    let hotkey = desk.input().hotkey(&chord, Box::new(move |_| report.send(()).unwrap())).unwrap();
    assert_eq!(desk.input().hotkey(&chord, Box::new(drop)).err().unwrap().kind, ErrorType::NotAllowed);

    let keys = [VK_CONTROL, VK_MENU, VK_F9];
    keys.into_iter().for_each(|key| person(key, KEYBD_EVENT_FLAGS(0)));
    keys.into_iter().rev().for_each(|key| person(key, KEYEVENTF_KEYUP));
    pressed.recv_timeout(Duration::from_secs(60)).unwrap();
    drop(hotkey);
    desk.input().hotkey(&chord, Box::new(drop)).unwrap();
}

#[test]
#[allow(unsafe_code)]
fn only_a_window_with_a_slow_control_has_its_keys_paced() {
    use windows::Win32::UI::WindowsAndMessaging::*;
    use windows::core::w;

    let desk = Desk::take();
    // SAFETY: the strings are static, `class` outlives its calls, and the hidden windows end with this thread.
    let [plain, slow] = unsafe {
        let mut class = WNDCLASSW::default();
        GetClassInfoW(None, w!("EDIT"), &mut class).unwrap();
        class.lpszClassName = w!("RichEditD2DPT");
        assert_ne!(RegisterClassW(&class), 0);
        let create = |class, style, parent| {
            CreateWindowExW(Default::default(), class, None, style, 0, 0, 9, 9, parent, None, None, None)
                .unwrap()
        };
        [w!("EDIT"), class.lpszClassName].map(|class| {
            let window = create(w!("STATIC"), WS_OVERLAPPED, None);
            create(class, WS_CHILD, Some(create(w!("STATIC"), WS_CHILD, Some(window))));
            deskhand_tree::WindowId(window.0 as u64)
        })
    };
    assert_eq!(desk.input().key_interval(plain), None);
    assert!(desk.input().key_interval(slow) >= Some(Duration::from_millis(20)));
}
