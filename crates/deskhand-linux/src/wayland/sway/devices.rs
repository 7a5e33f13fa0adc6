//! The virtual pointer and keyboard of wlroots.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use std::path::Path;

use deskhand_backend::Direction;
use deskhand_base::{Point, Rect, Result};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::time::{ClockId, clock_gettime};
use wayland_client::protocol::wl_keyboard::KeymapFormat;
use wayland_client::protocol::wl_pointer::{Axis, AxisSource, ButtonState};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1;

use super::ipc::Ipc;
use crate::wayland::compositor::{Devices, Event, Keyboard, code_of_button};
use crate::wayland::connection::{Connection, lost};
use crate::wayland::keymap::{Keymap, NUM_LOCK, mask_of};

/// What libinput reports for one notch of a wheel.
const NOTCH: f64 = 15.0;
const NUM_LOCK_MASK: u32 = 1 << 4;

pub struct VirtualDevices {
    connection: Connection,
    ipc: Ipc,
    pointer: ZwlrVirtualPointerV1,
    keyboard: ZwpVirtualKeyboardV1,
    keymap: Keymap,
    /// A virtual keyboard's keys do not change its modifiers by themselves.
    modifiers: u32,
}

impl VirtualDevices {
    pub fn create(socket: &Path, ipc: Ipc) -> Result<Self> {
        let connection = Connection::open(socket)?;
        let (seat, handle) = (connection.bind::<WlSeat>()?, connection.queue.handle());
        let pointer = connection.bind::<ZwlrVirtualPointerManagerV1>()?.create_virtual_pointer(
            Some(&seat),
            &handle,
            (),
        );
        let keyboard =
            connection.bind::<ZwpVirtualKeyboardManagerV1>()?.create_virtual_keyboard(&seat, &handle, ());
        let mut devices =
            Self { connection, ipc, pointer, keyboard, keymap: Keymap::default(), modifiers: 0 };
        devices.load(Keymap::default()).map(|()| devices)
    }

    fn move_pointer(&self, to: Point) -> Result<()> {
        let tree = self.ipc.tree()?;
        let all = tree.outputs().map(|output| output.rect).reduce(Rect::union).unwrap_or_default();
        // In quarter pixels, since sway may centre a window on half a pixel. Most programs round, and Xwayland truncates.
        let under = tree.views().into_iter().find(|view| view.visible && view.rect.contains(to));
        let last = if under.is_some_and(|view| view.window.is_some()) { 2 } else { 1 };
        let quarters = |length: i32| length.max(0).cast_unsigned() * 4;
        let Point { x, y } = to.relative_to(all);
        // The first move may only enter a window. Xwayland would then send a click to where the pointer was before.
        for part in [last + 1, last] {
            self.pointer.motion_absolute(
                now(),
                quarters(x) + part,
                quarters(y) + part,
                quarters(all.width),
                quarters(all.height),
            );
            self.pointer.frame();
        }
        Ok(())
    }

    fn turn_wheel(&self, direction: Direction) {
        let (axis, sign) = match direction {
            Direction::Up => (Axis::VerticalScroll, -1),
            Direction::Down => (Axis::VerticalScroll, 1),
            Direction::Left => (Axis::HorizontalScroll, -1),
            Direction::Right => (Axis::HorizontalScroll, 1),
        };
        self.pointer.axis_discrete(now(), axis, NOTCH * f64::from(sign), sign);
        self.pointer.axis_source(AxisSource::Wheel);
    }

    fn key(&mut self, code: u32, is_down: bool) {
        self.keyboard.key(now(), code, is_down.into());
        let modifiers = match is_down {
            true if code == NUM_LOCK => self.modifiers ^ NUM_LOCK_MASK,
            true => self.modifiers | mask_of(code),
            false => self.modifiers & !mask_of(code),
        };
        if std::mem::replace(&mut self.modifiers, modifiers) != modifiers {
            self.keyboard.modifiers(modifiers, 0, 0, 0);
        }
    }
}

impl Devices for VirtualDevices {
    fn send(&mut self, events: &[Event]) -> Result<()> {
        for event in events {
            match *event {
                Event::Move(to) => self.move_pointer(to)?,
                Event::Button(button, is_down) => {
                    let state = if is_down { ButtonState::Pressed } else { ButtonState::Released };
                    self.pointer.button(now(), code_of_button(button), state);
                }
                Event::Wheel(direction) => self.turn_wheel(direction),
                Event::Key(code, is_down) => self.key(code, is_down),
            }
            if matches!(event, Event::Button(..) | Event::Wheel(_)) {
                self.pointer.frame();
            }
        }
        self.connection.sync()
    }

    fn keyboard(&mut self) -> Result<Keyboard> {
        Ok(Keyboard::Own(self.keymap.clone()))
    }

    fn load(&mut self, keymap: Keymap) -> Result<()> {
        let (mut file, text) =
            (File::from(memfd_create("keymap", MemfdFlags::CLOEXEC).map_err(lost)?), keymap.to_xkb());
        file.write_all(text.as_bytes()).map_err(lost)?;
        self.keyboard.keymap(KeymapFormat::XkbV1.into(), file.as_fd(), text.len() as u32);
        self.keymap = keymap;
        self.connection.sync()
    }
}

/// Milliseconds, on the clock of real devices.
fn now() -> u32 {
    let time = clock_gettime(ClockId::Monotonic);
    (time.tv_sec * 1000 + time.tv_nsec / 1_000_000) as u32
}
