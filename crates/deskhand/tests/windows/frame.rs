//! The snap frame and the key filter, judged by the system's own geometry and pixels, and by a window's log.

use std::fs::{self, File};
use std::io::BufReader;

use deskhand_base::{Point, Rect};
use deskhand_tree::WindowId;
use deskhand_windows::test_window::person;
use serde_json::json;

use crate::harness::{Desk, Fixture, Running, eventually};

const START: Rect = Rect::new(200, 200, 500, 350);

fn window_of(desk: &Desk, fixture: &Fixture) -> WindowId {
    let listed = || desk.ok(&["windows", "--pid", &fixture.pid])["windows"][0]["id"].as_u64();
    WindowId(eventually("the window", listed))
}

#[track_caller]
fn await_frame(what: &str, wanted: impl Fn() -> Option<Rect>) -> (WindowId, Rect) {
    eventually(what, || {
        let frame = person::frame()?;
        Some((frame, person::bounds(frame).filter(|&bounds| Some(bounds) == wanted())?))
    })
}

/// Gives the right end of the part of its bar that takes clicks, which is the unsnap button.
#[track_caller]
fn await_snapped(window: WindowId) -> Point {
    eventually("the frame on the window", || {
        let (frame, bounds) = await_frame("the window's bounds", || person::bounds(window));
        let tint = person::tint().filter(|&tint| person::bounds(tint) == Some(bounds))?;
        let is_in_order =
            |three: &&[WindowId]| [[frame, tint, window], [tint, frame, window]].iter().any(|it| it == three);
        person::stack().windows(3).find(is_in_order)?;
        let mut along_bar = (bounds.x..bounds.right()).rev().map(|x| Point::new(x, bounds.y + 10));
        along_bar.find(|&point| person::window_at(point) == Some(frame))
    })
}

fn press(at: Point) {
    let frame = eventually("the frame", person::frame);
    person::move_pointer(at);
    eventually("the frame under the pointer", || person::window_at(at).filter(|&hit| hit == frame));
    person::set_button(at, true);
}

fn click(at: Point) {
    press(at);
    person::set_button(at, false);
}

fn drag(from: Point, dx: i32, dy: i32) {
    let before = eventually("the frame", || person::bounds(person::frame()?));
    press(from);
    let to = Point::new(from.x + dx, from.y + dy);
    person::move_pointer(to);
    await_frame("the frame to follow the pointer", || Some(before.moved_by(dx, dy)));
    person::set_button(to, false);
}

#[test]
fn the_frame_snaps_follows_and_lets_go() {
    let desk = Desk::take();
    let (fixture, other) = (desk.fixture("log"), desk.fixture("other"));
    let (window, other_window) = (window_of(&desk, &fixture), window_of(&desk, &other));
    person::place(window, Rect::new(560, 60, 440, 380));
    person::place(other_window, Rect::new(20, 600, 300, 100));
    let edge = || person::look(Rect::new(START.x, 500, 4, 1));
    let bare = edge();
    let mut attach = Running(desk.deskhand(&["attach"]).spawn().unwrap());
    let await_active = |is_attached: bool| {
        let active = || fs::read_to_string(desk.path("ds_profiles/is_active")).ok();
        eventually("is_active", || active().filter(|text| text.starts_with("none") != is_attached));
    };
    await_frame("a free frame", || Some(START));
    eventually("its left edge", || (edge() != bare).then_some(()));
    assert!(!desk.ok(&["windows"]).to_string().contains("deskhand frame"));

    drag(Point::new(300, 210), -150, -100);
    drag(Point::new(150, 110), 400, 0);
    await_snapped(window);
    await_active(true);
    person::place(window, Rect::new(400, 200, 480, 400));
    await_snapped(window);
    desk.ok(&["activate", "--pid", &other.pid]);
    await_snapped(window);
    person::minimize(window);
    eventually("no frame", || person::frame().or_else(person::tint).is_none().then_some(()));
    desk.ok(&["activate", "--pid", &fixture.pid]);
    let button = await_snapped(window);

    let before = person::bounds(window).unwrap();
    // The rim is drawn, and leaves the window its edges.
    let rim = Point::new(before.x + 1, before.center().y);
    let is_rim_colour = |pixel: &[u8]| (85..=115).contains(&pixel[0]) && pixel[2] > pixel[0] + 10;
    eventually("the rim", || {
        person::look(Rect::new(rim.x, rim.y, 1, 1)).filter(|it| is_rim_colour(&it.pixels))
    });
    for edge in [rim, Point::new(before.x + 100, before.y + 1), Point::new(before.right() - 1, before.y)] {
        assert_eq!(person::window_at(edge), Some(window), "{edge}");
    }
    drag(Point::new(button.x - 45, button.y), -100, -50);
    let moved = before.moved_by(-100, -50);
    assert_eq!(person::bounds(window), Some(moved));

    let button = await_snapped(window);
    click(Point::new(button.x - 5, button.y));
    let free = Rect { x: moved.x, y: moved.y, ..START };
    await_frame("a free frame", || Some(free));
    await_active(false);
    drag(Point::new(free.x + 100, free.y + 10), 10, 10);
    await_snapped(window);
    drop(fixture);
    await_frame("a free frame", || Some(free));
    click(Point::new(free.right() - 10, free.y + 10));
    assert!(eventually("the end", || attach.0.try_wait().unwrap()).success());
}

#[test]
fn the_frame_is_never_in_the_way_of_another_deskhand() {
    let desk = Desk::take();
    let fixture = desk.fixture("log");
    let window = window_of(&desk, &fixture);
    let found = desk.ok(&["find", "Button#Press", "--pid", &fixture.pid]);
    let button: Rect = serde_json::from_value(found["elements"][0]["boundingRect"].clone()).unwrap();
    // The frame's bar will lie across the middle of the button.
    let (bounds, middle) = (person::bounds(window).unwrap(), button.center());
    person::place(window, bounds.moved_by(300 - middle.x, 210 - middle.y));
    let shot = || {
        desk.ok(&["screenshot", "Button#Press", "--pid", &fixture.pid, "-o", "shot.png"]);
        let file = BufReader::new(File::open(desk.path("shot.png")).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut bytes).unwrap();
        bytes
    };
    let seen = || person::look(Rect::new(290, 205, 20, 10)).unwrap();
    let (without_frame, uncovered) = (shot(), seen());

    let _attach = Running(desk.deskhand(&["attach"]).spawn().unwrap());
    let is_covered =
        || (seen() != uncovered && person::window_at(Point::new(300, 210)) == person::frame()).then_some(());
    eventually("the frame over the button", is_covered);
    assert!(shot() == without_frame);
    eventually("the frame to return", is_covered);
    desk.ok(&["click", "Button#Press", "--pid", &fixture.pid]);
    fixture.await_line("pressed 1");
    person::move_pointer(Point::new(20, 20));
    eventually("the frame to take clicks again", is_covered);
}

#[test]
fn the_key_filter_replaces_a_person_s_keys_in_the_attached_window() {
    const SHIFT: u8 = 0x10;
    const CTRL: u8 = 0x11;
    let tap = |keys: &[u8]| keys.iter().flat_map(|&key| [(key, true), (key, false)]).collect::<Vec<_>>();
    let with = |held: u8, key: u8| vec![(held, true), (key, true), (key, false), (held, false)];
    let desk = Desk::take();
    desk.write(
        "config.json",
        &json!({"settings": {"keyFilter": {"a": "4", "A": "Ha", "s": "", "q": "→😀"}}}),
    );
    let (other, fixture) = (desk.fixture("other"), desk.fixture("log"));
    let _attach = Running(desk.deskhand(&["attach", "--pid", &fixture.pid]).spawn().unwrap());
    // The frame shows once the filter is in force.
    eventually("the frame", person::frame);

    desk.ok(&["click", "Edit#Name", "--pid", &fixture.pid]);
    person::press_keys(&[tap(b"B"), with(SHIFT, b'A'), tap(b"SAQC")].concat().repeat(3));
    let typed = "bHa4→😀c".repeat(3);
    fixture.await_line(&format!("Name = {typed}"));
    desk.ok(&["press", "a", "--pid", &fixture.pid]);
    fixture.await_line(&format!("Name = {typed}a"));
    person::press_keys(&with(CTRL, b'S'));
    fixture.await_line("key ctrl+0x53");

    desk.ok(&["click", "Edit#Name", "--pid", &other.pid]);
    person::press_keys(&tap(b"AS"));
    other.await_line("Name = as");
}
