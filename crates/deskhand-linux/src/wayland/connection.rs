//! A connection to the compositor.

use std::fmt::Display;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;
use wayland_client::globals::{GlobalList, GlobalListContents, registry_queue_init};
use wayland_client::protocol::{
    wl_buffer, wl_keyboard, wl_output, wl_registry, wl_seat, wl_shm, wl_shm_pool,
};
use wayland_client::{Dispatch, EventQueue, Proxy, delegate_noop};
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::{
    zwp_virtual_keyboard_manager_v1, zwp_virtual_keyboard_v1,
};
use wayland_protocols_plasma::fake_input::client::org_kde_kwin_fake_input::OrgKdeKwinFakeInput;
use wayland_protocols_plasma::keystate::client::org_kde_kwin_keystate;
use wayland_protocols_wlr::screencopy::v1::client::{zwlr_screencopy_frame_v1, zwlr_screencopy_manager_v1};
use wayland_protocols_wlr::virtual_pointer::v1::client::{
    zwlr_virtual_pointer_manager_v1, zwlr_virtual_pointer_v1,
};

use super::layout::Layouts;

/// The events that deskhand reads.
#[derive(Default)]
pub struct Received {
    pub output_names: Vec<(wl_output::WlOutput, String)>,
    pub frame: Vec<zwlr_screencopy_frame_v1::Event>,
    pub layouts: Arc<Layouts>,
    /// KWin's Caps Lock and Num Lock.
    pub locks: [bool; 2],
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
        self.bind_version(1)
    }

    pub fn bind_version<I: Proxy + 'static>(&self, version: u32) -> Result<I>
    where
        Received: Dispatch<I, ()>,
    {
        self.globals.bind(&self.queue.handle(), version..=version, ()).map_err(|_| {
            let message = format!("The compositor does not offer {} to deskhand.", I::interface().name);
            ErrorType::InputUnavailable.because(message).with_hint("Run deskhand outside any sandbox.")
        })
    }

    /// From now on, each `sync` brings `Received::layouts` up to date. The seat must have a keyboard.
    pub fn follow_layouts(&mut self) -> Result<()> {
        self.bind::<wl_seat::WlSeat>()?.get_keyboard(&self.queue.handle(), ());
        self.sync()
    }

    /// Returns once the compositor has handled every request.
    pub fn sync(&mut self) -> Result<()> {
        self.queue.roundtrip(&mut self.received).map(drop).map_err(lost)
    }
}

/// `wayland-0` is every toolkit's default.
pub fn socket_of(caller: &Caller) -> PathBuf {
    let name = caller.variable("WAYLAND_DISPLAY").unwrap_or("wayland-0");
    Path::new(caller.variable("XDG_RUNTIME_DIR").unwrap_or_default()).join(name)
}

/// The compositors that need the user's consent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Server {
    KWin,
    Gnome,
    Other,
}

impl Server {
    /// By its process's name. Listing its interfaces is slow: KWin 5 then reads all of the client's executable.
    pub fn at(socket: &Path) -> Result<Self> {
        let peer = rustix::net::sockopt::socket_peercred(UnixStream::connect(socket).map_err(lost)?);
        let name = peer
            .ok()
            .and_then(|it| std::fs::read_to_string(format!("/proc/{}/comm", it.pid.as_raw_pid())).ok());
        Ok(match name.unwrap_or_default() {
            name if name.contains("kwin_wayland") => Self::KWin,
            name if name.contains("gnome-shell") => Self::Gnome,
            _ => Self::Other,
        })
    }
}

pub fn lost(cause: impl Display) -> Error {
    ErrorType::NoDesktop.because(format!("The Wayland compositor does not answer: {cause}."))
}

/// Implements `Dispatch`: what a state does with an event of an interface.
macro_rules! on_event {
    ($state:ty, $interface:ty, $data:ty, |$own:pat_param, $proxy:pat_param, $event:pat_param| $body:expr $(, $extra:item)?) => {
        impl wayland_client::Dispatch<$interface, $data> for $state {
            fn event(
                $own: &mut Self,
                $proxy: &$interface,
                $event: <$interface as wayland_client::Proxy>::Event,
                _: &$data,
                _: &wayland_client::Connection,
                _: &wayland_client::QueueHandle<Self>,
            ) {
                $body
            }

            $($extra)?
        }
    };
}
pub(super) use on_event;

on_event!(Received, wl_registry::WlRegistry, GlobalListContents, |_, _, _| {});
on_event!(Received, zwlr_screencopy_frame_v1::ZwlrScreencopyFrameV1, (), |received, _, event| {
    received.frame.push(event)
});
on_event!(Received, wl_output::WlOutput, (), |received, output, event| {
    if let wl_output::Event::Name { name } = event {
        received.output_names.push((output.clone(), name));
    }
});
on_event!(Received, wl_keyboard::WlKeyboard, (), |received, _, event| {
    if let wl_keyboard::Event::Keymap { fd, size, .. } = event {
        let mut text = vec![0; size as usize];
        // Every client shares the file's position.
        if File::from(fd).read_exact_at(&mut text, 0).is_ok() {
            received.layouts = Arc::new(Layouts::parse(&String::from_utf8_lossy(&text)));
        }
    }
});
on_event!(Received, org_kde_kwin_keystate::OrgKdeKwinKeystate, (), |received, _, event| {
    if let org_kde_kwin_keystate::Event::StateChanged { key, state } = event
        && let Some(lock) = received.locks.get_mut(key as usize)
    {
        *lock = state != 0;
    }
});

delegate_noop!(Received: OrgKdeKwinFakeInput);
delegate_noop!(Received: ignore wl_buffer::WlBuffer);
delegate_noop!(Received: ignore wl_seat::WlSeat);
delegate_noop!(Received: ignore wl_shm::WlShm);
delegate_noop!(Received: wl_shm_pool::WlShmPool);
delegate_noop!(Received: zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1);
delegate_noop!(Received: zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1);
delegate_noop!(Received: zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1);
delegate_noop!(Received: zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1);
delegate_noop!(Received: zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1);
