//! The snap frame, dragged with the pointer and judged by the X server's own geometry and pixels.

use std::fs::{self, File};
use std::io::BufReader;
use std::sync::{Arc, Mutex};

use deskhand_base::{Point, Rect};
use x11rb::connection::Connection;
use x11rb::protocol::shape::{ConnectionExt as _, SK};
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt as _, ImageFormat, MapState};
use x11rb::rust_connection::RustConnection;

use crate::harness::{App, Desktop, Run, TIMEOUT, eventually, signal};

const START: Rect = Rect::new(200, 200, 500, 350);

/// The desktop as a person has it.
struct Scene<'a> {
    desktop: &'a Desktop,
    server: RustConnection,
    root: u32,
}

impl<'a> Scene<'a> {
    fn of(desktop: &'a Desktop) -> Self {
        let server = desktop.x_client();
        Self { desktop, root: server.setup().roots[0].root, server }
    }

    /// The shown children of the root, from the bottom.
    fn stack(&self) -> Vec<u32> {
        let mut stack = self.server.query_tree(self.root).unwrap().reply().unwrap().children;
        let attributes = |window| self.server.get_window_attributes(window).unwrap().reply();
        stack.retain(|&window| attributes(window).is_ok_and(|it| it.map_state == MapState::VIEWABLE));
        stack
    }

    fn frame(&self) -> Option<u32> {
        let name = |window| self.server.get_property(false, window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 9);
        self.stack()
            .into_iter()
            .find(|&it| name(it).unwrap().reply().is_ok_and(|it| it.value == b"deskhand frame"))
    }

    /// What the window manager has put around the application's window.
    fn decorated(&self, app: &App) -> u32 {
        self.server.query_tree(app.window.id.0 as u32).unwrap().reply().unwrap().parent
    }

    fn bounds(&self, window: u32) -> Rect {
        let it = self.server.get_geometry(window).unwrap().reply().unwrap();
        Rect::new(it.x.into(), it.y.into(), it.width.into(), it.height.into())
    }

    fn shape(&self, kind: SK) -> Vec<Rect> {
        let Some(frame) = self.frame() else { return Vec::new() };
        let at = self.bounds(frame);
        let parts = self.server.shape_get_rectangles(frame, kind).unwrap().reply().unwrap().rectangles;
        let parts =
            parts.iter().map(|it| Rect::new(it.x.into(), it.y.into(), it.width.into(), it.height.into()));
        parts.map(|part| part.moved_by(at.x, at.y)).collect()
    }

    #[track_caller]
    fn await_free_at(&self, wanted: Rect) {
        let drag_areas = || self.shape(SK::INPUT).into_iter().reduce(Rect::union);
        eventually(&format!("a free frame at {wanted}"), || (drag_areas() == Some(wanted)).then_some(()));
    }

    /// Gives the part that takes clicks.
    #[track_caller]
    fn await_snapped(&self, app: &App, is_there: impl Fn(Rect) -> bool) -> Rect {
        eventually(&format!("the frame on the window, at {}", std::panic::Location::caller()), || {
            let (frame, window) = (self.frame()?, self.decorated(app));
            let (bounds, drag_areas) = (self.bounds(window), self.shape(SK::INPUT));
            let fits =
                self.bounds(frame) == bounds && self.stack().windows(2).any(|pair| pair == [window, frame]);
            let is_drawn = self.shape(SK::BOUNDING).into_iter().reduce(Rect::union) == Some(bounds);
            (is_there(bounds) && fits && is_drawn && drag_areas.len() == 1).then(|| drag_areas[0])
        })
    }

    fn person(&self, words: String) {
        self.desktop.tool("xdotool", &words.split(' ').collect::<Vec<_>>());
    }

    fn drag(&self, Point { x, y }: Point, dx: i32, dy: i32) {
        let (half_way, end) = (format!("{} {}", x + dx / 2, y + dy / 2), format!("{} {}", x + dx, y + dy));
        self.person(format!("mousemove {x} {y} mousedown 1 mousemove {half_way} mousemove {end} mouseup 1"));
    }

    fn click(&self, x: i32, y: i32) {
        self.person(format!("mousemove {x} {y} click 1"));
    }

    /// Red, green and blue.
    fn pixels(&self, Rect { x, y, width, height }: Rect) -> Vec<[u8; 3]> {
        let (format, x, y) = (ImageFormat::Z_PIXMAP, x as i16, y as i16);
        let image = self.server.get_image(format, self.root, x, y, width as u16, height as u16, !0).unwrap();
        image.reply().unwrap().data.chunks(4).map(|it| [it[2], it[1], it[0]]).collect()
    }

    fn screenshot(&self, area: Rect) -> Vec<[u8; 3]> {
        self.desktop.ok(&["screenshot", "-o", "shot.png"]);
        let file = BufReader::new(File::open(self.desktop.path("shot.png")).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let info = reader.next_frame(&mut bytes).unwrap();
        let rows = bytes.chunks(info.line_size).skip(area.y as usize).take(area.height as usize);
        let pixels = rows.flat_map(|row| {
            row.chunks(info.color_type.samples()).skip(area.x as usize).take(area.width as usize)
        });
        pixels.map(|it| [it[0], it[1], it[2]]).collect()
    }
}

#[test]
fn it_snaps_to_mousepad_follows_it_and_lets_go() {
    let desktop = Desktop::start();
    let (scene, other, mousepad) =
        (Scene::of(&desktop), desktop.fixture("input_log.py", &["Other"]), desktop.app("mousepad", &[]));
    let (id, other_id) = (mousepad.window.id.0, other.window.id.0);
    scene.person(format!("windowmove {other_id} 1150 720 windowsize {id} 600 400 windowmove {id} 900 100"));
    eventually("the move", || (scene.bounds(scene.decorated(&mousepad)).x == 900).then_some(()));
    let attach = Run::begin(&mut desktop.deskhand(&["attach"]));
    let await_active = |start: &str| {
        let active = || fs::read_to_string(desktop.path("ds_profiles/is_active")).ok();
        eventually(start, || active().filter(|text| text.starts_with(start)));
    };
    scene.await_free_at(START);
    assert_eq!(desktop.json(&["windows"])["windows"].as_array().unwrap().len(), 2);

    // First 18% of it lies on the window, and then 22%.
    scene.drag(Point::new(300, 210), 290, -100);
    scene.await_free_at(START.moved_by(290, -100));
    scene.drag(Point::new(590, 110), 20, 0);
    let tab = scene.await_snapped(&mousepad, |it| it.x == 900);
    await_active("mousepad");
    let window = desktop.window(|it| it.id == mousepad.window.id);
    assert_eq!(tab.bottom(), window.client.y);
    // Openbox's three buttons are about as wide as its title bar is high.
    assert!((2 * tab.height..4 * tab.height).contains(&(window.bounds.right() - tab.right())), "{tab}");

    scene.person(format!("windowmove {id} 700 500 windowsize {id} 640 300"));
    scene.await_snapped(&mousepad, |it| (it.x, it.y) == (700, 500) && it.height < 400);
    scene.person(format!("windowactivate --sync {other_id}"));
    scene.await_snapped(&mousepad, |_| {
        scene
            .stack()
            .iter()
            .skip_while(|&&it| Some(it) != scene.frame())
            .any(|&it| it == scene.decorated(&other))
    });
    scene.person(format!("windowminimize {id}"));
    eventually("no frame", || scene.frame().is_none().then_some(()));
    scene.person(format!("windowactivate --sync {id}"));
    let tab = scene.await_snapped(&mousepad, |it| (it.x, it.y) == (700, 500) && it.height > 300);

    scene.drag(Point::new(tab.x + 8, tab.center().y), -400, -200);
    let tab = scene.await_snapped(&mousepad, |it| (it.x, it.y) == (300, 300));
    fs::write(desktop.path("ds_profiles/overlay_mode"), "agent").unwrap();
    eventually("no frame", || scene.frame().is_none().then_some(()));
    fs::write(desktop.path("ds_profiles/overlay_mode"), "human").unwrap();
    scene.await_snapped(&mousepad, |_| true);

    // Under the kill switch it moves no window, so it comes free where it was.
    desktop.ok(&["stop"]);
    scene.drag(Point::new(tab.x + 8, tab.center().y), 50, 50);
    scene.click(tab.right() - 8, tab.center().y);
    scene.await_free_at(START.moved_by(100, 100));
    assert_eq!(scene.bounds(scene.decorated(&mousepad)).x, 300);
    await_active("none");
    scene.drag(Point::new(400, 310), 10, 10);
    scene.await_snapped(&mousepad, |it| (it.x, it.y) == (300, 300));
    signal(mousepad.pid, "KILL");
    scene.await_free_at(START.moved_by(100, 100));
    scene.click(790, 310);
    Run::finish(attach).exits(0);
    assert_eq!(scene.frame(), None);
}

#[test]
fn it_is_never_in_the_way_of_another_deskhand() {
    let desktop = Desktop::start();
    let (scene, pad) = (Scene::of(&desktop), desktop.fixture("typing_pad.py", &["Pad", "100"]));
    let save = || {
        let found = desktop.json(&["find", "Button#Save", "--pid", &pad.id(), "--timeout", TIMEOUT]);
        serde_json::from_value::<Rect>(found["elements"][0]["boundingRect"].clone()).unwrap()
    };
    // The frame's bar will lie across the middle of the button.
    let (before, corner) = (save().center(), scene.bounds(scene.decorated(&pad)));
    scene.person(format!(
        "windowmove {} {} {}",
        pad.window.id.0,
        corner.x + 260 - before.x,
        corner.y + 210 - before.y
    ));
    eventually("the move", || (save().center() == Point::new(260, 210)).then_some(()));
    let bar = Rect { height: 20, ..START };
    eventually("the button's face", || {
        scene.pixels(Rect::new(240, 210, 1, 1)).pop().filter(|it| it[0] > 200)
    });

    // Stopped, the application cannot paint again what the frame has covered.
    signal(pad.pid, "STOP");
    eventually("the stop", || {
        fs::read_to_string(format!("/proc/{}/stat", pad.pid)).ok().filter(|it| it.contains(") T "))
    });
    let face = Rect::new(240, 202, 40, 16);
    let (under_bar, under_face) = (scene.pixels(bar), scene.pixels(face));
    let attach = Run::begin(&mut desktop.deskhand(&["attach"]));
    scene.await_free_at(START);
    let await_opaque = || {
        let is_red = |[red, green, _]: &[u8; 3]| *red > 200 && *green < 70;
        eventually("an opaque close button", || scene.pixels(Rect::new(672, 215, 1, 1)).pop().filter(is_red));
    };
    await_opaque();

    let changes = Arc::new(Mutex::new(Vec::new()));
    let sink = changes.clone();
    let watch = desktop.display.watch(pad.pid, Arc::new(move |it| sink.lock().unwrap().push(it))).unwrap();
    watch.flush().unwrap();
    changes.lock().unwrap().clear();
    let over_window = Rect::new(250, 201, 50, 1);
    for _ in 0..3 {
        let before = scene.pixels(over_window);
        eventually("the light to pass", || (scene.pixels(over_window) != before).then_some(()));
    }
    watch.flush().unwrap();
    assert_eq!(*changes.lock().unwrap(), []);

    assert!(scene.screenshot(bar) == under_bar);
    await_opaque();
    let compositor = Run::begin(&mut desktop.command("xcompmgr"));
    // Over the white of the button, the bar is lighter than any of its own colours.
    let blended = || scene.pixels(Rect::new(240, 210, 1, 1)).pop().filter(|it| (140..200).contains(&it[0]));
    eventually("a translucent bar", blended);
    assert!(scene.screenshot(face) == under_face);
    eventually("the frame to return", blended);
    signal(compositor.id(), "TERM");
    Run::finish(compositor);
    await_opaque();

    // Nor does a click need the frame's process to answer.
    signal(pad.pid, "CONT");
    signal(attach.id(), "STOP");
    desktop.ok(&["click", "Button#Save", "--pid", &pad.id(), "--timeout", TIMEOUT]);
    pad.await_line("saved |||False");
    signal(attach.id(), "CONT");
    scene.await_free_at(START);
    scene.click(690, 210);
    Run::finish(attach).exits(0);
}
