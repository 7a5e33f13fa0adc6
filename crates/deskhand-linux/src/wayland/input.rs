//! A virtual pointer and a virtual keyboard.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Direction, Hotkey, Input, Keystroke, Press, Progress};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_os::lock;
use deskhand_tree::WindowId;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::time::{ClockId, clock_gettime};
use wayland_client::protocol::wl_keyboard::KeymapFormat;
use wayland_client::protocol::wl_pointer::{Axis, AxisSource, ButtonState};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1;

use super::Sway;
use super::connection::{Connection, lost};
use super::keymap::{Keymap, mask_of};
use crate::double_click::Click;
use crate::process::socket_queue;

/// What libinput reports for one notch of a wheel.
const NOTCH: f64 = 15.0;
const POLL_INTERVAL: Duration = Duration::from_millis(1);

pub struct Devices {
    connection: Connection,
    pointer: ZwlrVirtualPointerV1,
    keyboard: ZwpVirtualKeyboardV1,
    keymap: Keymap,
    /// The compositor does not say where the pointer is.
    last_place: Point,
    last_click: Option<Click>,
    /// Each key's code, and its part of the modifiers.
    down: Vec<(u32, u32)>,
}

impl Devices {
    fn create(socket: &Path) -> Result<Self> {
        let connection = Connection::open(socket)?;
        let (seat, handle) = (connection.bind::<WlSeat>()?, connection.queue.handle());
        let pointer = connection.bind::<ZwlrVirtualPointerManagerV1>()?.create_virtual_pointer(
            Some(&seat),
            &handle,
            (),
        );
        let keyboard =
            connection.bind::<ZwpVirtualKeyboardManagerV1>()?.create_virtual_keyboard(&seat, &handle, ());
        let (keymap, last_place, last_click, down) = Default::default();
        let mut devices = Self { connection, pointer, keyboard, keymap, last_place, last_click, down };
        devices.set_keymap(Keymap::default())?;
        Ok(devices)
    }

    fn set_keymap(&mut self, keymap: Keymap) -> Result<()> {
        let (mut file, text) =
            (File::from(memfd_create("keymap", MemfdFlags::CLOEXEC).map_err(lost)?), keymap.to_xkb());
        file.write_all(text.as_bytes()).map_err(lost)?;
        self.keyboard.keymap(KeymapFormat::XkbV1.into(), file.as_fd(), text.len() as u32);
        self.keymap = keymap;
        self.connection.sync()
    }

    /// The keymap must have the key.
    fn press(&mut self, key: Key) {
        let Some(press) = self.keymap.find(key) else { return };
        self.down.push((press.code, press.mask));
        if press.mask != 0 {
            self.send_modifiers();
        }
        self.keyboard.key(now(), press.code, 1);
        if mask_of(key) != 0 {
            self.down.pop();
            self.down.push((press.code, mask_of(key)));
            self.send_modifiers();
        }
    }

    /// Releases all but the first `kept` keys.
    fn release_to(&mut self, kept: usize) {
        while self.down.len() > kept
            && let Some((code, mask)) = self.down.pop()
        {
            self.keyboard.key(now(), code, 0);
            if mask != 0 {
                self.send_modifiers();
            }
        }
    }

    /// A virtual keyboard's keys do not change the modifiers by themselves.
    fn send_modifiers(&self) {
        self.keyboard.modifiers(self.down.iter().fold(0, |all, (_, mask)| all | mask), 0, 0, 0);
    }

    fn button(&self, button: Button, state: ButtonState) {
        let code = match button {
            Button::Left => 0x110,
            Button::Right => 0x111,
            Button::Middle => 0x112,
        };
        self.pointer.button(now(), code, state);
        self.pointer.frame();
    }
}

impl Sway {
    /// Gives the seat a pointer and a keyboard, which last as long as this does.
    pub fn plug_in(&self) -> Result<()> {
        self.send(|_| {})
    }

    fn send(&self, events: impl FnOnce(&mut Devices)) -> Result<()> {
        self.with_devices(|devices| {
            events(devices);
            Ok(())
        })
    }

    fn with_devices<T>(&self, work: impl FnOnce(&mut Devices) -> Result<T>) -> Result<T> {
        let mut slot = lock(&self.devices);
        let devices = match &mut *slot {
            Some(devices) => devices,
            empty => empty.insert(Devices::create(&self.socket)?),
        };
        let done = work(devices)?;
        devices.connection.sync().map(|()| done)
    }

    /// Loads a keymap that has `keys[0]`, unless the present one does. A shortcut needs its letter on the usual key.
    fn provide(&self, keys: &[Key], is_shortcut: bool, focus: WindowId, progress: &Progress) -> Result<()> {
        let wanted = Keymap::for_keys(keys.iter().copied());
        let fits = |now: &Keymap| {
            now.find(keys[0]).is_some() && (!is_shortcut || now.is_usual() || !wanted.is_usual())
        };
        if self.with_devices(|devices| Ok(fits(&devices.keymap)))? {
            return Ok(());
        }
        // A program under Xwayland would read its waiting keys with the new keymap.
        self.await_delivery(focus, progress)?;
        self.with_devices(|devices| devices.set_keymap(wanted))
    }

    fn check_focus(&self, focus: WindowId) -> Result<()> {
        let tree = self.ipc.tree()?;
        if tree.views().iter().any(|view| view.focused && view.id == focus.0) {
            return Ok(());
        }
        Err(ErrorType::FocusLost.because("Another window has taken the keyboard's focus."))
    }
}

impl Input for Sway {
    fn pointer(&self) -> Result<Point> {
        self.with_devices(|devices| Ok(devices.last_place))
    }

    fn move_pointer(&self, to: Point) -> Result<()> {
        let all =
            self.ipc.tree()?.outputs().map(|output| output.rect).reduce(Rect::union).unwrap_or_default();
        // In half pixels, to aim at the pixel's middle: rounding could move its corner into the one before.
        let halves = |length: i32| length.max(0).cast_unsigned() * 2;
        let Point { x, y } = to.relative_to(all);
        self.send(|devices| {
            devices.pointer.motion_absolute(
                now(),
                halves(x) + 1,
                halves(y) + 1,
                halves(all.width),
                halves(all.height),
            );
            devices.pointer.frame();
            devices.last_place = to;
        })
    }

    fn click(&self, at: Point, button: Button, count: u8) -> Result<()> {
        self.move_pointer(at)?;
        self.send(|devices| {
            for _ in 0..count {
                devices.button(button, ButtonState::Pressed);
                devices.button(button, ButtonState::Released);
            }
            devices.last_click = Some(Click { at, time: Instant::now() });
        })
    }

    fn double_click_wait(&self, at: Point) -> Duration {
        let last = lock(&self.devices).as_ref().and_then(|devices| devices.last_click);
        last.map_or(Duration::ZERO, |last| last.pairs_with(at))
    }

    fn press_button(&self, button: Button) -> Result<()> {
        self.send(|devices| devices.button(button, ButtonState::Pressed))
    }

    fn release_button(&self, button: Button) -> Result<()> {
        self.send(|devices| devices.button(button, ButtonState::Released))
    }

    fn wheel(&self, at: Point, direction: Direction, notches: u32) -> Result<()> {
        let (axis, sign) = match direction {
            Direction::Up => (Axis::VerticalScroll, -1),
            Direction::Down => (Axis::VerticalScroll, 1),
            Direction::Left => (Axis::HorizontalScroll, -1),
            Direction::Right => (Axis::HorizontalScroll, 1),
        };
        self.move_pointer(at)?;
        (0..notches).try_for_each(|_| {
            self.send(|Devices { pointer, .. }| {
                pointer.axis_discrete(now(), axis, NOTCH * f64::from(sign), sign);
                pointer.axis_source(AxisSource::Wheel);
                pointer.frame();
            })
        })
    }

    fn send_keys(&self, keys: &[Keystroke], focus: WindowId, progress: &Progress) -> Result<()> {
        self.send_keys_before(keys, &[], focus, progress)
    }

    fn send_keys_before(
        &self,
        keys: &[Keystroke],
        later: &[Keystroke],
        focus: WindowId,
        progress: &Progress,
    ) -> Result<()> {
        let chord = |stroke: &Keystroke| match stroke {
            Keystroke::Char(character) => Chord::from(Key::Char(*character)),
            Keystroke::Chord(chord) => chord.clone(),
        };
        let coming: Vec<_> =
            keys.iter().chain(later.iter().take(1000)).map(|stroke| chord(stroke).key).collect();
        self.check_focus(focus)?;
        for (index, chord) in keys.iter().map(chord).enumerate() {
            self.provide(&coming[index..], !chord.modifiers.is_empty(), focus, progress)?;
            self.send(|devices| {
                let held = devices.down.len();
                chord.keys().into_iter().for_each(|key| devices.press(key));
                devices.release_to(held);
            })?;
        }
        Ok(())
    }

    fn hold_keys(&self, keys: &[Key], focus: WindowId, progress: &Progress) -> Result<()> {
        self.check_focus(focus)?;
        (0..keys.len()).try_for_each(|index| self.provide(&keys[index..], true, focus, progress))?;
        self.send(|devices| keys.iter().for_each(|key| devices.press(*key)))
    }

    fn release_keys(&self) -> Result<()> {
        self.send(|devices| devices.release_to(0))
    }

    fn await_delivery(&self, window: WindowId, progress: &Progress) -> Result<()> {
        // The compositor writes to its clients before it answers a later request.
        let tree = self.ipc.tree()?;
        let views = tree.views();
        let view = views.iter().find(|view| view.id == window.0).or(views.iter().find(|view| view.focused));
        let Some((view, pid)) = view.and_then(|view| Some((view, view.pid?))) else { return Ok(()) };
        if let Some((display, window)) = self.xwayland.as_ref().zip(view.window) {
            display.pointer()?;
            return display.await_delivery(WindowId(window), progress);
        }
        let (started, connections) =
            (Instant::now(), socket_queue::connections(pid, &self.socket.to_string_lossy()));
        // A library may have a connection of its own, which it never reads.
        while !connections.is_empty()
            && connections.iter().all(|it| socket_queue::unread_bytes(*it).unwrap_or(0) > 0)
        {
            if started.elapsed() > progress.reply_timeout() {
                return Err(crate::x11::unresponsive());
            }
            progress.pause(POLL_INTERVAL)?;
        }
        self.source(pid).map_or(Ok(()), |source| source.ping(progress))
    }

    fn hotkey(&self, _: &Chord, _: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>> {
        Err(no_hotkeys())
    }
}

pub(crate) fn no_hotkeys() -> deskhand_base::Error {
    let error = ErrorType::InputUnavailable.because("sway gives programs no hotkeys.");
    error.with_hint("For the kill switch, add `bindsym Ctrl+Alt+Escape exec deskhand stop` to its config.")
}

/// Milliseconds, on the clock of real devices.
fn now() -> u32 {
    let time = clock_gettime(ClockId::Monotonic);
    (time.tv_sec * 1000 + time.tv_nsec / 1_000_000) as u32
}
