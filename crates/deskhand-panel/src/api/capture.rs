//! The inspector's live picture. It is sent as raw pixels, which on loopback is faster than encoding a PNG.

use std::sync::Mutex;

use deskhand_base::Result;
use deskhand_engine::WindowCapture;
use deskhand_os::lock;
use deskhand_protocol::Target;
use serde::Deserialize;

use super::{App, Call, Reply};

/// The last capture and its version, so that an unchanged one is not sent again.
#[derive(Default)]
pub struct LastCapture(Mutex<(i32, Option<WindowCapture>)>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    desktop: Option<String>,
    target: Target,
    since: Option<i32>,
}

/// The reply is empty if nothing has changed. Otherwise it is six little-endian 32-bit numbers (version, x, y,
/// width, height, and 1 if a part is covered), and then RGBA.
pub fn get(app: &App, call: &Call) -> Result<Reply> {
    let Arguments { desktop, target, since } = call.arguments()?;
    let (engine, mut session) = app.open(desktop.as_deref(), call)?;
    let capture = engine.capture_window(&target, &mut session)?;
    let (version, last) = &mut *lock(&app.last_capture.0);
    if last.as_ref() != Some(&capture) {
        *version = version.wrapping_add(1);
    }
    let WindowCapture { image, is_covered } = last.insert(capture);
    let mut bytes = Vec::new();
    if since != Some(*version) {
        let area = image.area;
        let head = [*version, area.x, area.y, area.width, area.height, i32::from(*is_covered)];
        bytes.extend(head.into_iter().flat_map(i32::to_le_bytes));
        bytes.extend_from_slice(&image.pixels);
    }
    Ok(Reply::Bytes("application/octet-stream", bytes))
}
