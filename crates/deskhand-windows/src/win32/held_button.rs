//! Records in a file that a button is down, so that another deskhand can release it if this one is killed.
//!
//! Keys need no note: each goes down and up in one call of `SendInput`.

use std::fs;
use std::path::PathBuf;

use deskhand_backend::Button;
use deskhand_base::Point;

use super::session;

const BUTTONS: [Button; 3] = [Button::Left, Button::Right, Button::Middle];

/// A failed write does not stop the drag.
pub fn note(button: Button, at: Point) {
    let _ = fs::write(path(), format!("{button:?} {} {}", at.x, at.y));
}

pub fn forget() {
    let _ = fs::remove_file(path());
}

/// The button, and where it was pressed.
pub fn noted() -> Option<(Button, Point)> {
    let text = fs::read_to_string(path()).ok()?;
    let [name, x, y] = text.split(' ').collect::<Vec<_>>()[..] else { return None };
    let button = BUTTONS.into_iter().find(|button| format!("{button:?}") == name)?;
    Some((button, Point::new(x.parse().ok()?, y.parse().ok()?)))
}

/// Avoids `TEMP`, which differs between callers.
fn path() -> PathBuf {
    let folder = std::env::var_os("LOCALAPPDATA").map_or_else(std::env::temp_dir, PathBuf::from);
    folder.join(format!("deskhand-{}.button", session::desktop_key()))
}
