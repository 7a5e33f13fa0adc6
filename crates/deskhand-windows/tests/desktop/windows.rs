use deskhand_backend::{CheckStatus, WindowKind};
use deskhand_base::{ErrorType, Rect};
use deskhand_os::Caller;

use crate::support::*;

#[test]
fn windows_are_listed_stacked_raised_and_closed() {
    let desk = Desk::take();
    let (mut below, above) = (desk.fixture(), desk.fixture());
    let (windows, window) = (desk.backend.windows(), below.window.clone());
    assert_eq!(
        (window.title.as_str(), window.kind, window.owner),
        ("deskhand self-test", WindowKind::Normal, None)
    );
    assert_eq!((window.client.width, window.client.height), (420, 250));
    assert!(window.bounds.encloses(window.client) && window.bounds.y < window.client.y, "{window:?}");

    let on_top = || windows.at(window.client.center()).unwrap().unwrap().id;
    let order = || -> Vec<_> {
        let listed = windows.list().unwrap().into_iter().map(|window| window.id);
        listed.filter(|id| [window.id, above.window.id].contains(id)).collect()
    };
    assert_eq!((on_top(), order()), (above.window.id, vec![above.window.id, window.id]));
    desk.activate(window.id);
    eventually("the window on top", || (on_top() == window.id).then_some(()));
    assert_eq!(order(), [window.id, above.window.id]);

    windows.close(window.id, &progress()).unwrap();
    assert_eq!(below.lines_until("closed"), ["closed"]);
    assert_eq!(eventually("its end", || below.program.process.exit_status()), 0);
    assert_eq!(windows.activate(window.id, &progress()).unwrap_err().kind, ErrorType::WindowNotFound);
}

#[test]
fn a_frozen_window_is_listed_and_hit() {
    let desk = Desk::take();
    let fixture = desk.fixture();
    let _frozen = Frozen::new(fixture.window.id);
    assert!(desk.backend.windows().list().unwrap().contains(&fixture.window));
    assert_eq!(desk.backend.windows().at(fixture.at(5, 5)).unwrap().as_ref(), Some(&fixture.window));
}

#[test]
fn pictures_have_the_right_colour_in_the_right_place() {
    let desk = Desk::take();
    let fixture = desk.fixture();
    let capture = desk.backend.capture().unwrap();
    let corner = fixture.at(120, 150);
    let (paper, accent) = ([0xF3, 0xF3, 0xF3, 0xFF], [0x00, 0x67, 0xC0, 0xFF]);
    let around = Rect::new(corner.x - 1, corner.y - 1, 2, 2);
    eventually("the button's corner", || {
        (capture.screen(around).unwrap().pixels == [paper, paper, paper, accent].concat()).then_some(())
    });

    let picture = capture.screen(fixture.window.bounds).unwrap();
    assert_eq!(picture.area, fixture.window.bounds);
    let at = ((corner.y - picture.area.y) * picture.area.width + corner.x - picture.area.x) as usize * 4;
    assert_eq!(picture.pixels[at - 4..at + 4], [paper, accent].concat());
    assert_eq!(capture.screen(Rect::new(90_000, 0, 5, 5)).unwrap_err().kind, ErrorType::InvalidParameter);
}

#[test]
fn ocr_reads_the_window_or_says_why_it_cannot() {
    let desk = Desk::take();
    let fixture = desk.fixture();
    let ocr = desk.backend.text_recognizer().unwrap();
    let picture = || desk.backend.capture().unwrap().screen(fixture.window.bounds).unwrap();
    let refusal = ocr.recognize(&picture(), Some("tlh"), &progress()).unwrap_err();
    assert_eq!(refusal.kind, ErrorType::LanguageNotSupported);
    match ocr.languages() {
        Err(reason) => assert_eq!(refusal, reason),
        Ok(_) => {
            let word = eventually("the word", || {
                let lines = ocr.recognize(&picture(), None, &progress()).unwrap().lines;
                lines.into_iter().flat_map(|line| line.words).find(|word| word.text == "Agree")
            });
            let place = fixture.at(20, 104);
            assert!(Rect::new(place.x, place.y, 100, 28).encloses(word.bounding_rect), "{word:?}");
        }
    }
}

#[test]
fn the_doctor_finds_a_working_desktop() {
    let desk = Desk::take();
    let checks = (deskhand_windows::PLATFORM.checks)(&Caller::current());
    for name in ["desktop", "accessibility", "input", "screenshots"] {
        assert!(
            checks.iter().any(|check| check.name == name && check.status == CheckStatus::Ok),
            "{checks:#?}"
        );
    }
    let monitors = desk.backend.windows().monitors().unwrap();
    assert!(monitors[0].primary && (monitors[0].bounds.x, monitors[0].bounds.y) == (0, 0), "{monitors:?}");
}
