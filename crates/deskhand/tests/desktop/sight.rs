//! tesseract on real windows.

use deskhand_backend::{Capture, TextRecognizer};
use deskhand_base::Rect;
use deskhand_sight::{Tesseract, find_text};

use crate::harness::{Desktop, TIMEOUT, eventually, progress};

#[test]
fn light_dark_and_faint_text_in_one_window_is_read_and_placed() {
    let desktop = Desktop::start();
    let area = desktop.fixture("light_and_dark.py", &[]).window.client;
    let is_painted = |pixels: &[u8]| pixels.as_chunks().0.contains(&[0x35, 0x84, 0xe4, 0xff]);
    let image = eventually("painting", || {
        desktop.display.screen(area).ok().filter(|image| is_painted(&image.pixels))
    });
    let read = Tesseract::detect(desktop.caller()).recognize(&image, None, &progress()).unwrap();
    let labels = ["Open recent file", "Delete 42 rows", "Confirm order", "Nothing to undo"];
    assert_eq!(read.lines.iter().map(|line| &line.text).collect::<Vec<_>>(), labels);
    for (index, label) in (0..).zip(labels) {
        let cell = Rect::new(area.x + index % 2 * 200, area.y + index / 2 * 40, 200, 40).center();
        let found = find_text(&read, label)[0].center();
        assert!(
            found.x.abs_diff(cell.x) <= 3 && found.y.abs_diff(cell.y) <= 3,
            "{label} at {found}, not {cell}"
        );
    }
}

#[test]
fn a_menu_whose_items_have_no_names_is_read_and_still_checked() {
    let desktop = Desktop::start();
    let app = desktop.fixture("nameless_menu.py", &[]);
    let menu = |path: &str, timeout: &str| {
        desktop.run(&["menu", path, "--pid", &app.id(), "--timeout", timeout, "--json"])
    };
    assert_eq!(menu("Main Menu > Save", TIMEOUT).exits(0).json()["warningCode"], "OcrFallbackUsed");
    menu("Main Menu > Save As", TIMEOUT).exits(0);
    assert_eq!(menu("Main Menu > Discard", "20000").exits(1).json()["errorType"], "element_disabled");
    assert_eq!(app.log(), ["Save", "Save As…"]);
}
