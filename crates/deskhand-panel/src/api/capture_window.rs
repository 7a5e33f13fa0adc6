//! The inspector's live picture. On loopback, plain pixels arrive sooner than a PNG could be made.

use std::sync::Mutex;

use deskhand_base::Result;
use deskhand_engine::WindowCapture;
use deskhand_os::lock;
use deskhand_protocol::Target;
use serde::Deserialize;

use super::{App, Call, Reply};

/// The last picture with its number, so that an unchanged one is not sent again.
#[derive(Default)]
pub struct Latest(Mutex<(i32, Option<WindowCapture>)>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Question {
    target: Target,
    since: Option<i32>,
}

/// Nothing if it is unchanged. Else six little-endian 32-bit numbers (version, x, y, width, height, and 1 if a part
/// is covered), and then RGBA.
pub fn get(app: &App, call: &Call) -> Result<Reply> {
    let Question { target, since } = call.arguments()?;
    let capture_window = app.engine()?.capture_window(&target, &mut app.session(call))?;
    let (version, last) = &mut *lock(&app.capture_window.0);
    if last.as_ref() != Some(&capture_window) {
        *version = version.wrapping_add(1);
    }
    let WindowCapture { image, is_covered } = last.insert(capture_window);
    let mut bytes = Vec::new();
    if since != Some(*version) {
        let area = image.area;
        let head = [*version, area.x, area.y, area.width, area.height, i32::from(*is_covered)];
        bytes.extend(head.into_iter().flat_map(i32::to_le_bytes));
        bytes.extend_from_slice(&image.pixels);
    }
    Ok(Reply::Bytes("application/octet-stream", bytes))
}
