//! By default a report's pictures show neither another application nor a secret.

use super::*;

/// The colour in the middle of a step's picture.
fn middle(step: &Value) -> Vec<u8> {
    let file = fs::File::open(step["picture"]["path"].as_str().unwrap()).unwrap();
    let mut reader = png::Decoder::new(std::io::BufReader::new(file)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    pixels[frame.height as usize / 2 * frame.line_size + frame.width as usize / 2 * 4..][..3].to_vec()
}

#[test]
fn on_a_persons_desktop_another_applications_window_is_blank() {
    const GREY: [u8; 3] = [128; 3];
    let desktop = Desktop::start();
    let _app = pad(&desktop);
    let flow = on_pad(json!([wait("Button#Save"), {"action": "screenshot"}, briefly(wait("Never"))]));
    let middles = |options: &[&str]| {
        let report =
            report(Run::of(command(&desktop, &flow).args(options).env_remove("DESKHAND_DESKTOP")), 1);
        report["steps"].as_array().unwrap().iter().map(|step| middle(step) == GREY).collect::<Vec<_>>()
    };
    assert_eq!(middles(&[]), [false; 3]);
    desktop.await_focus(&desktop.fixture(PAD, &["Private", "100"]).window);
    assert_eq!(middles(&[]), [true; 3]);
    assert_eq!(middles(&["--pictures", "all"]), [false; 3]);
}

#[test]
fn a_failure_is_not_pictured_while_a_secret_is_in_sight() {
    let desktop = Desktop::start();
    let _app = pad(&desktop);
    let failure = |field: &str, options: &[&str]| {
        let fill = json!({"action": "fill", "selector": field, "text": "{{secret:TOKEN}}"});
        let mut command = command(&desktop, &on_pad(json!([fill, briefly(wait("Never"))])));
        report(Run::of(command.args(options).env("TOKEN", "unlikely-7731")), 1)["steps"][1].take()
    };
    assert_is_picture(&failure("Edit#Password", &[])["screenshot"]);
    let shown = failure("Edit#Notes", &[]);
    assert!(shown["screenshot"].is_null() && shown["picture"].is_null(), "{shown}");
    assert!(shown["diagnostics"].as_str().unwrap().contains("A secret is on screen"), "{shown}");
    assert_is_picture(&failure("Edit#Notes", &["--pictures", "failures"])["screenshot"]);
}
