//! Copies of the screen. They have logical pixels, as all coordinates here do.

use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

use deskhand_backend::{Capture, Image};
use deskhand_base::{Error, ErrorType, Rect, Result};
use rustix::fs::{MemfdFlags, memfd_create};
use wayland_client::WEnum;
use wayland_client::protocol::wl_output::WlOutput;
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_frame_v1::{Event, Flags};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1;

use super::Sway;
use super::connection::{Connection, lost};

/// The first that tells an output's name.
const OUTPUT_VERSION: u32 = 4;

impl Capture for Sway {
    fn screen(&self, area: Rect) -> Result<Image> {
        let tree = self.ipc.tree()?;
        let parts: Vec<_> = tree.outputs().filter_map(|it| Some((it, it.rect.intersection(area)?))).collect();
        let area = parts.iter().map(|(_, part)| *part).reduce(Rect::union);
        let area = area.ok_or_else(|| ErrorType::ElementCovered.because("That area is on no monitor."))?;
        let mut connection = Connection::open(&self.socket)?;
        for global in connection.globals.contents().clone_list() {
            if global.interface == "wl_output" && global.version >= OUTPUT_VERSION {
                let registry = connection.globals.registry();
                registry.bind::<WlOutput, _, _>(global.name, OUTPUT_VERSION, &connection.queue.handle(), ());
            }
        }
        connection.sync()?;
        let mut image = Image { area, pixels: [0, 0, 0, 255].repeat(area.area() as usize) };
        for (output, part) in parts {
            if output.transform.as_deref().is_some_and(|transform| transform != "normal") {
                return Err(cannot_copy("it is rotated"));
            }
            let named =
                connection.received.output_names.iter().find(|(_, name)| output.name.as_ref() == Some(name));
            let named = named.ok_or_else(|| cannot_copy("that needs sway 1.7 or later"))?.0.clone();
            image.paste(&copy(&mut connection, &named, output.rect, part)?, part);
        }
        Ok(image)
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

    // Each logical pixel is the mean of the device's pixels under it.
    let under = |logical: i32, length: i32, device: u32| {
        let edge = |logical: i32| logical as usize * device as usize / length as usize;
        edge(logical)..edge(logical + 1).max(edge(logical) + 1)
    };
    let mut pixels = Vec::with_capacity(part.area() as usize * 4);
    for y in part.y..part.bottom() {
        let y = if is_upside_down { bounds.bottom() - 1 - y } else { y - bounds.y };
        let rows = under(y, bounds.height, height);
        for x in part.x..part.right() {
            let (columns, mut sums) = (under(x - bounds.x, bounds.width, width), [0; 3]);
            for row in rows.clone() {
                for column in columns.clone() {
                    let at = row * stride as usize + column * 4;
                    (0..3).for_each(|index| sums[index] += usize::from(bytes[at + channels[index]]));
                }
            }
            pixels.extend(sums.map(|sum| (sum / (rows.len() * columns.len())) as u8));
            pixels.push(255);
        }
    }
    Ok(Image { area: part, pixels })
}

fn cannot_copy(cause: &str) -> Error {
    ErrorType::NoDesktop.because(format!("The monitor cannot be copied: {cause}."))
}
