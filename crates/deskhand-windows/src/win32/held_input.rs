//! Records in files that a button or keys are down, so that another deskhand can release them if this one is killed.
//!
//! Typed keys need no note: each goes down and up in one call of `SendInput`.

use std::fs;
use std::path::PathBuf;

use deskhand_backend::Button;
use deskhand_base::Point;

use super::session;
use crate::logic::keymap::VirtualKey;

const BUTTONS: [Button; 3] = [Button::Left, Button::Right, Button::Middle];

/// A failed write does not stop the drag.
pub fn note_button(button: Button, at: Point) {
    let _ = fs::write(path("button"), format!("{button:?} {} {}", at.x, at.y));
}

pub fn forget_button() {
    let _ = fs::remove_file(path("button"));
}

/// The button, and where it was pressed.
pub fn noted_button() -> Option<(Button, Point)> {
    let text = fs::read_to_string(path("button")).ok()?;
    let [name, x, y] = text.split(' ').collect::<Vec<_>>()[..] else { return None };
    let button = BUTTONS.into_iter().find(|button| format!("{button:?}") == name)?;
    Some((button, Point::new(x.parse().ok()?, y.parse().ok()?)))
}

pub fn note_keys(keys: &[VirtualKey]) {
    let _ = fs::write(
        path("keys"),
        keys.iter().flat_map(|key| [key.code as u8, key.extended.into()]).collect::<Vec<_>>(),
    );
}

pub fn forget_keys() {
    let _ = fs::remove_file(path("keys"));
}

pub fn noted_keys() -> Vec<VirtualKey> {
    let bytes = fs::read(path("keys")).unwrap_or_default();
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&[code, extended]| VirtualKey { code: code.into(), extended: extended != 0 })
        .collect()
}

/// Avoids `TEMP`, which differs between callers.
fn path(kind: &str) -> PathBuf {
    let folder = std::env::var_os("LOCALAPPDATA").map_or_else(std::env::temp_dir, PathBuf::from);
    folder.join(format!("deskhand-{}.{kind}", session::desktop_key()))
}
