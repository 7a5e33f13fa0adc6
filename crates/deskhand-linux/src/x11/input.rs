use std::time::{Duration, Instant};

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Direction, Hotkey, Input, Keystroke, Press, Progress};
use deskhand_base::{ErrorType, Point, Result};
use deskhand_os::lock;
use deskhand_tree::WindowId;

use super::connection::{XConnection, XResult};
use super::{Display, delivery, held_keys, hotkey, keyboard, pointer, recovery};
use crate::double_click::Click;
use crate::process::suspension::SuspendGuard;

impl Input for Display {
    fn pointer(&self) -> Result<Point> {
        self.with_connection(pointer::position)
    }

    fn move_pointer(&self, to: Point) -> Result<()> {
        self.with_input(|conn| pointer::move_to(conn, to))
    }

    fn click(&self, at: Point, button: Button, count: u8) -> Result<()> {
        self.with_input(|conn| pointer::click(conn, at, button, count))?;
        *lock(&self.last_click) = Some(Click { at, time: Instant::now() });
        Ok(())
    }

    fn double_click_wait(&self, at: Point) -> Duration {
        lock(&self.last_click).map_or(Duration::ZERO, |last| last.pairs_with(at))
    }

    fn is_pointer_grabbed(&self) -> Result<bool> {
        self.with_connection(pointer::is_grabbed)
    }

    fn press_button(&self, button: Button) -> Result<()> {
        let suspension = SuspendGuard::begin();
        self.with_input(|conn| pointer::press(conn, button))?;
        *lock(&self.dragging) = Some(suspension);
        Ok(())
    }

    fn release_button(&self, button: Button) -> Result<()> {
        let _suspension = lock(&self.dragging).take();
        self.with_input(|conn| pointer::release(conn, button))
    }

    fn wheel(&self, at: Point, direction: Direction, notches: u32) -> Result<()> {
        self.with_input(|conn| pointer::wheel(conn, at, direction, notches))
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
        self.with_input(|conn| keyboard::send(conn, keys, later, focus, progress))
    }

    fn hold_keys(&self, keys: &[Key], focus: WindowId, progress: &Progress) -> Result<()> {
        let suspension = SuspendGuard::begin();
        let held = self.with_input(|conn| held_keys::press(conn, keys, focus, progress))?;
        *lock(&self.held_keys) = Some((held, suspension));
        Ok(())
    }

    fn release_keys(&self) -> Result<()> {
        let Some((held, _suspension)) = lock(&self.held_keys).take() else { return Ok(()) };
        self.with_input(|conn| held_keys::release(conn, &held))
    }

    fn restore(&self) -> Result<()> {
        self.with_input(recovery::restore)
    }

    fn await_ready(&self, progress: &Progress) -> Result<()> {
        self.with_connection(|conn| delivery::await_manager(conn, progress))
    }

    fn await_delivery(&self, window: WindowId, progress: &Progress) -> Result<()> {
        self.with_connection(|conn| delivery::await_taken(conn, window, progress))
    }

    fn hotkey(&self, chord: &Chord, pressed: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>> {
        self.require_input()?;
        hotkey::register(&self.address, chord, pressed)
    }
}

impl Display {
    fn with_input<T>(&self, work: impl FnOnce(&XConnection) -> XResult<T>) -> Result<T> {
        self.require_input()?;
        self.with_connection(work)
    }

    pub(crate) fn require_input(&self) -> Result<()> {
        if self.has.input {
            return Ok(());
        }
        let message = "This X server takes no synthetic input: it lacks XTEST or XKB.";
        let hint =
            "Use `--background`, which needs no pointer or keys, or a private desktop: `deskhand desktop`.";
        Err(ErrorType::InputUnavailable.because(message).with_hint(hint))
    }
}
