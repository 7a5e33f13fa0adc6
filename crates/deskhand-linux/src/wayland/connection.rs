//! A connection to the compositor.

use std::fmt::Display;
use std::os::unix::net::UnixStream;
use std::path::Path;

use deskhand_base::{Error, ErrorType, Result};
use wayland_client::globals::{GlobalList, GlobalListContents, registry_queue_init};
use wayland_client::protocol::{wl_buffer, wl_output, wl_registry, wl_seat, wl_shm, wl_shm_pool};
use wayland_client::{Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop};
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::{
    zwp_virtual_keyboard_manager_v1, zwp_virtual_keyboard_v1,
};
use wayland_protocols_wlr::screencopy::v1::client::{zwlr_screencopy_frame_v1, zwlr_screencopy_manager_v1};
use wayland_protocols_wlr::virtual_pointer::v1::client::{
    zwlr_virtual_pointer_manager_v1, zwlr_virtual_pointer_v1,
};

/// The events that deskhand reads.
#[derive(Default)]
pub struct Received {
    pub output_names: Vec<(wl_output::WlOutput, String)>,
    pub frame: Vec<zwlr_screencopy_frame_v1::Event>,
}

pub struct Connection {
    pub globals: GlobalList,
    pub queue: EventQueue<Received>,
    pub received: Received,
}

impl Connection {
    pub fn open(socket: &Path) -> Result<Self> {
        let connection = wayland_client::Connection::from_socket(UnixStream::connect(socket).map_err(lost)?);
        let (globals, queue) = registry_queue_init(&connection.map_err(lost)?).map_err(lost)?;
        Ok(Self { globals, queue, received: Received::default() })
    }

    pub fn bind<I: Proxy + 'static>(&self) -> Result<I>
    where
        Received: Dispatch<I, ()>,
    {
        self.globals.bind(&self.queue.handle(), 1..=1, ()).map_err(|_| {
            let message = format!("The compositor does not offer {} to deskhand.", I::interface().name);
            ErrorType::InputUnavailable.because(message).with_hint("Run deskhand outside any sandbox.")
        })
    }

    /// Returns once the compositor has handled every request.
    pub fn sync(&mut self) -> Result<()> {
        self.queue.roundtrip(&mut self.received).map(drop).map_err(lost)
    }
}

pub fn lost(cause: impl Display) -> Error {
    ErrorType::NoDesktop.because(format!("The Wayland compositor does not answer: {cause}."))
}

type Handle = QueueHandle<Received>;

impl Dispatch<wl_registry::WlRegistry, GlobalListContents> for Received {
    fn event(
        _: &mut Self,
        _: &wl_registry::WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &wayland_client::Connection,
        _: &Handle,
    ) {
    }
}

impl Dispatch<wl_output::WlOutput, ()> for Received {
    fn event(
        received: &mut Self,
        output: &wl_output::WlOutput,
        event: wl_output::Event,
        (): &(),
        _: &wayland_client::Connection,
        _: &Handle,
    ) {
        if let wl_output::Event::Name { name } = event {
            received.output_names.push((output.clone(), name));
        }
    }
}

impl Dispatch<zwlr_screencopy_frame_v1::ZwlrScreencopyFrameV1, ()> for Received {
    fn event(
        received: &mut Self,
        _: &zwlr_screencopy_frame_v1::ZwlrScreencopyFrameV1,
        event: zwlr_screencopy_frame_v1::Event,
        (): &(),
        _: &wayland_client::Connection,
        _: &Handle,
    ) {
        received.frame.push(event);
    }
}

delegate_noop!(Received: ignore wl_buffer::WlBuffer);
delegate_noop!(Received: ignore wl_seat::WlSeat);
delegate_noop!(Received: ignore wl_shm::WlShm);
delegate_noop!(Received: wl_shm_pool::WlShmPool);
delegate_noop!(Received: zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1);
delegate_noop!(Received: zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1);
delegate_noop!(Received: zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1);
delegate_noop!(Received: zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1);
delegate_noop!(Received: zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1);
