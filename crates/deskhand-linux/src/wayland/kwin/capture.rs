//! Copies of the screen, from KWin's screenshot service.

use std::collections::HashMap;
use std::io::{self, Read};

use deskhand_backend::Image;
use deskhand_base::{ErrorType, Rect, Result};
use deskhand_os::Caller;
use zbus::wire::OwnedVariant;
use zbus::{Fd, Variant};

use super::{SERVICE, permission};
use crate::bus::{self, Call};
use crate::wayland::capture::{Bitmap, cannot_copy};
use crate::wayland::connection::lost;

pub const INTERFACE: &str = "org.kde.KWin.ScreenShot2";

pub fn copy(caller: &Caller, part: Rect) -> Result<Image> {
    let (mut reader, writer) = io::pipe().map_err(lost)?;
    let (options, size) =
        (HashMap::<&str, Variant<'_>>::new(), [part.width, part.height].map(i32::cast_unsigned));
    let arguments = (part.x, part.y, size[0], size[1], options, Fd::from(&writer));
    let call = Call::new(SERVICE, "/org/kde/KWin/ScreenShot2", INTERFACE, "CaptureArea", &arguments);
    let reply = bus::session(caller)?.call(call, &bus::starting())?;
    drop(arguments);
    drop(writer);
    let Some(mut facts) = reply.value::<HashMap<String, OwnedVariant>>() else {
        return Err(match reply.error_name().unwrap_or_default().rsplit('.').next() {
            Some("NoAuthorized") => permission::missing(ErrorType::NoDesktop, "copy the screen"),
            Some("UnknownObject") => cannot_copy("KWin takes screenshots only when it draws with OpenGL"),
            _ => cannot_copy(&reply.error_text()),
        });
    };
    let [width, height, stride, format] = ["width", "height", "stride", "format"]
        .map(|name| facts.remove(name).and_then(|it| u32::try_from(it).ok()).unwrap_or(0) as usize);
    // The numbers are those of `QImage::Format`.
    let channels = match format {
        4..=6 => [2, 1, 0],
        16..=18 => [0, 1, 2],
        _ => return Err(cannot_copy("its colours do not have 8 bits")),
    };
    let mut bytes = vec![0; stride * height];
    reader.read_exact(&mut bytes).map_err(lost)?;
    Bitmap {
        bytes: &bytes,
        area: part,
        width,
        height,
        stride,
        pixel_size: 4,
        channels,
        is_upside_down: false,
    }
    .reduced(part)
}
