//! Vision on a real canvas. The scripted model finds the red pixels in the picture that it is sent.

use std::fs;
use std::io::Cursor;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use deskhand_backend::Capture;
use serde_json::{Value, json};

use crate::harness::{Answer, Desktop, ModelServer, TIMEOUT, eventually};

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];

/// The width of a request's picture, and its pixels.
fn picture(request: &Value) -> (usize, Vec<[u8; 3]>) {
    let url = request["messages"][0]["content"][1]["image_url"]["url"].as_str().unwrap();
    let file = BASE64_STANDARD.decode(url.strip_prefix("data:image/png;base64,").unwrap()).unwrap();
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut bytes).unwrap().width as usize;
    (width, bytes.as_chunks().0.to_vec())
}

fn look(_: usize, request: &Value) -> Answer {
    let (width, pixels) = picture(request);
    let red: Vec<_> = (0..pixels.len()).filter(|&at| pixels[at] == RED).collect();
    let (x, y) = (red.iter().map(|at| at % width).sum::<usize>() / red.len(), red[red.len() / 2] / width);
    let question = request["messages"][0]["content"][0]["text"].as_str().unwrap();
    let x = if question.contains("astray") { width + 20 } else { x };
    let confidence = if question.contains("unsure") { 0.6 } else { 0.9 };
    Answer::Message(
        json!({"content": json!({"found": true, "x": x, "y": y, "confidence": confidence}).to_string()}),
    )
}

#[test]
fn vision_clicks_a_drawn_disc_only_when_enabled_sure_and_inside_the_target() {
    let desktop = Desktop::start();
    let app = desktop.fixture("canvas.py", &[]);
    let (area, pid) = (app.window.client, app.id());
    desktop.ok(&["wait", "Edit#Password", "--pid", &pid, "--timeout", TIMEOUT]);
    eventually("painting", || {
        let pixels = desktop.display.screen(area).ok()?.pixels;
        [RED, GREEN].iter().all(|colour| pixels.chunks(4).any(|pixel| pixel[..3] == *colour)).then_some(())
    });
    let unset = desktop.fails(&["locate", "the disc", "--pid", &pid], "invalid_parameter");
    assert!(unset["hint"].as_str().unwrap().contains("endpoint"));

    let step = |action: &str, description: &str| json!({"action": action, "selector": "Button#Disc", "description": description, "timeoutMs": 1});
    let run = |steps: &[Value]| {
        desktop.sandbox.write("flow.json", json!({"stopOnFailure": false, "steps": steps}).to_string());
        desktop.run(&["run", "flow.json", "--json", "--pid", &pid]).json()["steps"].clone()
    };
    let model = ModelServer::start(look);
    model.configure(&desktop.sandbox, json!({}));
    assert_eq!(run(&[step("click", "the disc")])[0]["errorType"], "element_not_found");
    assert!(model.requests().is_empty());

    model.configure(&desktop.sandbox, json!({"visionFallbackEnabled": true, "visionModelId": "eyes"}));
    let steps = run(&[
        step("assert_not_exists", "the disc"),
        step("click", "unsure"),
        step("click", "astray"),
        step("click", "the disc"),
    ]);
    assert_eq!(
        [0, 1, 2, 3].map(|at| steps[at]["status"].clone()),
        ["passed", "failed", "failed", "warning"],
        "{steps:#}"
    );
    assert!(steps[1]["error"].as_str().unwrap().contains("under the threshold of 0.7"));
    assert!(steps[2]["error"].as_str().unwrap().contains("outside the target"));
    assert_eq!(steps[3]["warningCode"], "VisionFallbackUsed");
    assert!(steps[3]["diagnostics"].as_str().unwrap().contains("confidence 0.9"));
    assert_eq!(app.await_line("hit"), ["hit"]);

    let requests = model.requests();
    assert_eq!((requests.len(), &requests[0]["model"]), (3, &json!("eyes")));
    let (width, pixels) = picture(&requests[2]);
    assert_eq!((width, pixels.len() / width), (area.width as usize, area.height as usize));
    assert!(!pixels.contains(&GREEN), "the password field was sent");
    let audit = fs::read_to_string(desktop.sandbox.state().join("logs/audit_log.txt")).unwrap();
    assert_eq!(audit.matches("[VisionFallback] a picture").count(), 3, "{audit}");

    let located = desktop.json(&["locate", "the disc", "--pid", &pid]);
    assert_eq!(
        (&located["clickPoint"]["x"], &located["confidence"]),
        (&steps[3]["clickPoint"]["x"], &json!(0.9))
    );
}
