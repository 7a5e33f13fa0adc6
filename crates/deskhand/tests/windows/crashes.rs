//! An application's end is told from its quitting, and a button that was left down is released.

use std::process::Command;

use deskhand_backend::Button;
use deskhand_base::Point;
use deskhand_os::Caller;

use crate::harness::Desk;

#[test]
fn a_killed_application_proves_no_absence_and_a_closed_one_does() {
    let desk = Desk::take();
    let (killed, closed) = (desk.fixture("killed.log"), desk.fixture("closed.log"));
    desk.ok(&["close", "--pid", &closed.pid]);
    closed.await_line("closed");
    desk.ok(&["wait", "--gone", "Button#Press", "--pid", &closed.pid]);

    desk.ok(&["wait", "Button#Press", "--pid", &killed.pid]);
    assert!(Command::new("taskkill").args(["/F", "/PID", &killed.pid]).status().unwrap().success());
    let failure = desk.json(1, &["wait", "--gone", "Button#Press", "--pid", &killed.pid]);
    assert_eq!(failure["errorType"], "app_crashed");
    assert!(failure["errorMessage"].as_str().unwrap().contains("exit status 1"), "{failure}");
}

#[test]
fn the_next_deskhand_releases_a_button_that_was_left_down_where_it_was_pressed() {
    let desk = Desk::take();
    let app = desk.fixture("held.log");
    let hovered = desk.ok(&["hover", "Slider#Volume", "--pid", &app.pid]);
    let [x, y] = ["x", "y"].map(|axis| hovered["clickPoint"][axis].as_i64().unwrap() as i32);
    // This process stands for one that was killed half way through a drag.
    let backend = deskhand_windows::connect(&Caller::current()).unwrap();
    backend.input().unwrap().press_button(Button::Left).unwrap();
    app.await_line("click left Volume");
    backend.input().unwrap().move_pointer(Point::new(x + 100, y)).unwrap();
    desk.ok(&["click", "Button#Press", "--pid", &app.pid]);
    app.await_line("pressed 1");
    assert!(app.lines().contains(&"Volume = 50".to_owned()), "{:?}", app.lines());
}
