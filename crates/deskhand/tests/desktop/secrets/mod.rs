//! Who may type a secret, and that nobody reads it back. The application's log shows what it was given.

mod diagnostics;
mod models;
mod processes;

use std::fs;
use std::io::Cursor;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{App, Desktop, TIMEOUT};

const PASSWORD: &str = "entry123";
const TOKEN: &str = "tok-2024-Zq8unlikely7731";
const MASK: &str = deskhand_tree::Element::MASK;
/// For a check that is meant to fail, once the application has been seen to answer.
const BRIEFLY: &str = "300";

fn form(desktop: &Desktop) -> App {
    let app = desktop.fixture("sign_in.py", &[]);
    desktop.ok(&["wait", "Button#Sign in", "--pid", &app.id(), "--timeout", TIMEOUT]);
    app
}

fn fill(field: &str, text: &str) -> Value {
    json!({"action": "fill", "selector": format!("Edit#{field}"), "text": text})
}

fn sign_in() -> Value {
    json!({"action": "click", "selector": "Button#Sign in"})
}

#[track_caller]
fn assert_kept(text: &str) {
    for part in ["try123", "tok-2", "unlikely"] {
        assert!(!text.contains(part), "{part} is in {text}");
    }
}

/// Pictures are left out, since their bytes spell nothing.
#[track_caller]
fn assert_kept_under(folder: &Path) {
    for path in fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            assert_kept_under(&path);
        } else if path.is_file() && path.extension().is_none_or(|ending| ending != "png") {
            let text = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
            assert!(!["try123", "tok-2", "unlikely"].iter().any(|part| text.contains(part)), "{path:?}");
        }
    }
}

/// Whether the form's green label can be seen.
fn shows_status(png: &[u8]) -> bool {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let size = reader.next_frame(&mut bytes).unwrap().color_type.samples();
    bytes.chunks(size).any(|pixel| pixel[..3] == [0, 255, 0])
}

fn audited(desktop: &Desktop) -> Vec<String> {
    let log = fs::read_to_string(desktop.sandbox.state().join("logs/audit_log.txt")).unwrap_or_default();
    log.lines().filter_map(|line| Some(line.split_once("AUDIT [Secret] ")?.1.to_owned())).collect()
}
