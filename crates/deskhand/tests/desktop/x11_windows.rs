//! The X11 backend's windows, pointer, pixels and reports of change.

use std::sync::{Arc, Mutex};

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Capture, Change, Direction, Input, Keystroke, Window, WindowKind, Windows};
use deskhand_base::{ErrorType, Point, Rect};
use deskhand_linux::Display;
use x11rb::connection::Connection;
use x11rb::protocol::shape::{ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::{ClipOrdering, ConnectionExt as _, CreateWindowAux, Rectangle, WindowClass};
use x11rb::wrapper::ConnectionExt as _;

use crate::harness::{Desktop, Sandbox, eventually, is_running, progress, signal};

fn press(desktop: &Desktop, window: &Window, key: Key) {
    desktop.await_focus(window);
    desktop.display.send_keys(&[Keystroke::Chord(key.into())], window.id, &progress()).unwrap();
}

/// The fixture's lower half, which logs clicks.
fn pad(window: &Window) -> Rect {
    Rect::new(window.client.x, window.client.y + 100, 400, 100)
}

#[test]
fn windows_dialogs_and_menus_are_listed_topmost_first() {
    let desktop = Desktop::start();
    assert_eq!((desktop.display.list().unwrap(), desktop.display.focused().unwrap()), (vec![], None));
    let (lower, upper) =
        (desktop.fixture("input_log.py", &["Lower"]), desktop.fixture("input_log.py", &["Grüße 世界"]));
    desktop.await_focus(&upper.window);
    let window = desktop.display.list().unwrap().remove(0);
    assert_eq!((window.title.as_str(), window.app.as_str()), ("Grüße 世界", "Input_log.py"));
    assert_eq!(
        desktop.tool("xdotool", &["getwindowpid", &window.id.0.to_string()]).trim(),
        window.pid.to_string()
    );
    assert_eq!(
        (window.bounds.x, window.bounds.y, window.client.width, window.client.height),
        (300, 200, 400, 200)
    );
    assert!(window.bounds.encloses(window.client) && window.bounds.y < window.client.y);
    assert_eq!(
        desktop.display.surface_origin(window.id).unwrap(),
        Point::new(window.client.x, window.client.y)
    );

    let top_at = |point| desktop.display.at(point).unwrap().map(|window| window.id);
    assert_eq!((top_at(window.client.center()), top_at(Point::new(5, 5))), (Some(window.id), None));
    desktop.display.activate(lower.window.id, &progress()).unwrap();
    eventually("it to be raised", || (top_at(window.client.center()) == Some(lower.window.id)).then_some(()));

    press(&desktop, &lower.window, Key::Function(2));
    let menu = desktop.window(|window| window.kind == WindowKind::Popup);
    assert_eq!((menu.pid, top_at(menu.bounds.center())), (lower.pid, Some(menu.id)));
    press(&desktop, &lower.window, Key::Escape);
    press(&desktop, &lower.window, Key::Function(5));
    let dialog = desktop.window(|window| window.title == "Question");
    assert_eq!((dialog.kind, dialog.owner, dialog.modal), (WindowKind::Dialog, Some(lower.window.id), true));
    let titles: Vec<_> = desktop.display.list().unwrap().into_iter().map(|window| window.title).collect();
    assert_eq!(titles, ["Question", "Lower", "Grüße 世界"]);
}

#[test]
fn a_minimised_window_is_listed_restored_and_closed() {
    let desktop = Desktop::start();
    let app = desktop.fixture("input_log.py", &["Small"]);
    desktop.tool("xdotool", &["windowminimize", &app.window.id.0.to_string()]);
    desktop.window(|window| window.minimized);
    desktop.display.activate(app.window.id, &progress()).unwrap();
    desktop.window(|window| !window.minimized);
    desktop.await_focus(&app.window);

    desktop.display.close(app.window.id, &progress()).unwrap();
    desktop.display.await_delivery(app.window.id, &progress()).unwrap();
    eventually("it to be gone", || desktop.display.list().unwrap().is_empty().then_some(()));
    assert_eq!(
        desktop.display.close(app.window.id, &progress()).unwrap_err().kind,
        ErrorType::WindowNotFound
    );
}

#[test]
fn the_hit_test_goes_through_the_holes_of_an_input_shape() {
    let desktop = Desktop::start();
    let (app, other) = (desktop.fixture("input_log.py", &["Below"]), desktop.x_client());
    let (cover, root) = (other.generate_id().unwrap(), other.setup().roots[0].root);
    let unmanaged = CreateWindowAux::new().override_redirect(1);
    other
        .create_window(0, cover, root, 0, 0, 1000, 800, 0, WindowClass::INPUT_OUTPUT, 0, &unmanaged)
        .unwrap();
    let solid = [Rectangle { x: 0, y: 0, width: 500, height: 800 }];
    other.shape_rectangles(SO::SET, SK::INPUT, ClipOrdering::UNSORTED, cover, 0, 0, &solid).unwrap();
    other.map_window(cover).unwrap();
    other.sync().unwrap();
    let owner_at = |x| desktop.display.at(Point::new(x, 300)).unwrap().unwrap().pid;
    assert_eq!((owner_at(499), owner_at(500)), (std::process::id(), app.pid));
}

#[test]
fn clicks_have_arrived_once_delivery_is_confirmed_with_swapped_buttons_too() {
    let desktop = Desktop::start();
    let (app, display) = (desktop.fixture("input_log.py", &["Pad"]), &desktop.display);
    let pad = pad(&app.window);
    for round in 0..30 {
        let at = Point::new(pad.x + 5 + 12 * round, pad.y + 10);
        assert!(display.double_click_wait(at).is_zero());
        display.click(at, Button::Left, 1).unwrap();
        display.await_delivery(app.window.id, &progress()).unwrap();
        assert_eq!(app.log().last().unwrap(), &format!("press 1 at {at}"));
    }

    let (other, at) = (desktop.x_client(), pad.center());
    let mut mapping = other.get_pointer_mapping().unwrap().reply().unwrap().map;
    mapping.swap(0, 2);
    other.set_pointer_mapping(&mapping).unwrap().reply().unwrap();
    display.click(at, Button::Right, 1).unwrap();
    display.click(at, Button::Left, 1).unwrap();
    std::thread::sleep(display.double_click_wait(at));
    display.click(at, Button::Left, 2).unwrap();
    display.wheel(at, Direction::Down, 2).unwrap();
    display.wheel(at, Direction::Left, 1).unwrap();
    display.await_delivery(app.window.id, &progress()).unwrap();
    let log: Vec<_> = app.log()[30..].iter().map(|line| line.replace(&format!(" at {at}"), "")).collect();
    assert_eq!(
        log,
        ["press 3", "press 1", "press 1", "press 1", "double 1", "wheel down", "wheel down", "wheel left"]
    );
    assert_eq!(display.pointer().unwrap(), at);
}

#[test]
fn a_watch_reports_its_own_process_and_what_it_paints_can_be_captured() {
    let desktop = Desktop::start();
    let other = desktop.app("xterm", &["-geometry", "20x5+900+600"]);
    let app = desktop.fixture("input_log.py", &["Watched"]);
    desktop.await_focus(&app.window);
    let changes = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&changes);
    let watch =
        desktop.display.watch(app.pid, Arc::new(move |change| sink.lock().unwrap().push(change))).unwrap();
    let taken = || {
        watch.flush().unwrap();
        std::mem::take(&mut *changes.lock().unwrap())
    };

    desktop.tool("xdotool", &["windowmove", "--sync", &other.window.id.0.to_string(), "1000", "700"]);
    assert!(!taken().contains(&Change::Windows));
    press(&desktop, &app.window, Key::Function(3));
    let pad = pad(&app.window);
    eventually("red", || {
        (desktop.display.screen(pad).unwrap().pixels == [255, 0, 0, 255].repeat(400 * 100)).then_some(())
    });
    let covers_pad = |change: &Change| matches!(*change, Change::Painted(area) if area.encloses(pad) && app.window.client.encloses(area));
    assert!(taken().iter().any(covers_pad));
    press(&desktop, &app.window, Key::Function(4));
    desktop.window(|window| window.title == "Renamed");
    assert!(taken().contains(&Change::Windows));
    press(&desktop, &app.window, Key::Function(2));
    desktop.window(|window| window.kind == WindowKind::Popup);
    assert!(taken().contains(&Change::Windows));

    let whole = desktop.display.screen(Rect::new(-50, -50, 5000, 5000)).unwrap();
    assert_eq!(whole.area, desktop.display.monitors().unwrap()[0].bounds);
    drop(watch);
    eventually("the watch to let go of its sink", || (Arc::strong_count(&changes) == 1).then_some(()));
}

#[test]
fn all_of_it_works_without_a_window_manager() {
    let desktop = Desktop::start();
    signal(desktop.private.service_pids()[2], "TERM");
    eventually("the window manager to end", || {
        (!desktop.display.has_window_manager().unwrap()).then_some(())
    });
    let (app, _cover) =
        (desktop.fixture("input_log.py", &["Bare"]), desktop.fixture("input_log.py", &["Cover"]));
    assert_eq!(app.window.bounds, Rect::new(300, 200, 400, 200));
    desktop.display.activate(app.window.id, &progress()).unwrap();
    desktop.display.click(pad(&app.window).center(), Button::Left, 1).unwrap();
    press(&desktop, &app.window, Key::Char('é'));
    assert_eq!(app.log(), ["press 1 at 500,350", "key eacute"]);
    desktop.display.close(app.window.id, &progress()).unwrap();
    eventually("it to end", || (!is_running(app.pid)).then_some(()));
}

#[test]
fn a_missing_or_lost_display_is_no_desktop() {
    for name in ["", "nonsense"] {
        let mut caller = Sandbox::new().caller().clone();
        caller.variables.insert("DISPLAY".into(), name.into());
        let error = Display::open(&caller).err().unwrap();
        assert!(error.is(ErrorType::NoDesktop) && error.hint.is_some(), "{error:?}");
    }
    let desktop = Desktop::start();
    let watch = desktop.display.watch(1, Arc::new(|_| {})).unwrap();
    let server = desktop.private.service_pids()[0];
    signal(server, "KILL");
    eventually("the server to end", || (!is_running(server)).then_some(()));
    for error in [desktop.display.list().err(), desktop.display.pointer().err(), watch.flush().err()] {
        assert_eq!(error.unwrap().kind, ErrorType::NoDesktop);
    }
}
