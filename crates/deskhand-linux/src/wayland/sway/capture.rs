//! Copies of an output, through the screen copies of wlroots.

use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

use deskhand_backend::Image;
use deskhand_base::{Rect, Result};
use rustix::fs::{MemfdFlags, memfd_create};
use wayland_client::WEnum;
use wayland_client::protocol::wl_output::WlOutput;
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_frame_v1::{Event, Flags};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1;

use super::Sway;
use crate::wayland::capture::{Bitmap, cannot_copy};
use crate::wayland::connection::{Connection, lost};

/// The first that tells an output's name.
const OUTPUT_VERSION: u32 = 4;

impl Sway {
    pub(super) fn copy_part(&self, part: Rect) -> Result<Image> {
        let tree = self.ipc.tree()?;
        let output = tree.outputs().find(|output| output.rect.encloses(part));
        let output = output.ok_or_else(|| cannot_copy("it has been moved"))?;
        if output.transform.as_deref().is_some_and(|transform| transform != "normal") {
            return Err(cannot_copy("it is rotated"));
        }
        let mut connection = Connection::open(&self.socket)?;
        for global in connection.globals.contents().clone_list() {
            if global.interface == "wl_output" && global.version >= OUTPUT_VERSION {
                let registry = connection.globals.registry();
                registry.bind::<WlOutput, _, _>(global.name, OUTPUT_VERSION, &connection.queue.handle(), ());
            }
        }
        connection.sync()?;
        let named =
            connection.received.output_names.iter().find(|(_, name)| output.name.as_ref() == Some(name));
        let named = named.ok_or_else(|| cannot_copy("that needs sway 1.7 or later"))?.0.clone();
        copy(&mut connection, &named, output.rect, part)
    }
}

/// `part` of the output that has these `bounds`.
fn copy(connection: &mut Connection, output: &WlOutput, bounds: Rect, part: Rect) -> Result<Image> {
    let handle = connection.queue.handle();
    let frame = connection.bind::<ZwlrScreencopyManagerV1>()?.capture_output(0, output, &handle, ());
    connection.sync()?;
    let Some(Event::Buffer { format: WEnum::Value(format), width, height, stride }) =
        connection.received.frame.drain(..).next()
    else {
        return Err(cannot_copy("the compositor refused"));
    };
    let channels = match format {
        Format::Xrgb8888 | Format::Argb8888 => [2, 1, 0],
        Format::Xbgr8888 | Format::Abgr8888 => [0, 1, 2],
        _ => return Err(cannot_copy("its colours do not have 8 bits")),
    };
    let mut bytes = vec![0; stride as usize * height as usize];
    let file = File::from(memfd_create("screen", MemfdFlags::CLOEXEC).map_err(lost)?);
    file.set_len(bytes.len() as u64).map_err(lost)?;
    let pool = connection.bind::<WlShm>()?.create_pool(file.as_fd(), bytes.len() as i32, &handle, ());
    frame.copy(&pool.create_buffer(0, width as i32, height as i32, stride as i32, format, &handle, ()));
    let mut is_upside_down = false;
    'copying: loop {
        connection.queue.blocking_dispatch(&mut connection.received).map_err(lost)?;
        for event in connection.received.frame.drain(..) {
            match event {
                Event::Flags { flags } => is_upside_down = flags == WEnum::Value(Flags::YInvert),
                Event::Ready { .. } => break 'copying,
                Event::Failed => return Err(cannot_copy("it may be switched off")),
                _ => {}
            }
        }
    }
    file.read_exact_at(&mut bytes, 0).map_err(lost)?;
    let [width, height, stride] = [width, height, stride].map(|length| length as usize);
    Bitmap { bytes: &bytes, area: bounds, width, height, stride, pixel_size: 4, channels, is_upside_down }
        .reduced(part)
}
