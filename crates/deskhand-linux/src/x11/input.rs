use std::time::Duration;

use deskhand_backend::keys::Chord;
use deskhand_backend::{Button, Direction, Hotkey, Input, Keystroke, Press, Progress};
use deskhand_base::{ErrorType, Point, Result};
use deskhand_os::lock;
use deskhand_tree::WindowId;

use super::link::{Exchange, Link};
use super::pointer::{self, Click};
use super::{Display, delivery, hotkey, keyboard, recovery};
use crate::suspension::Deferred;

impl Input for Display {
    fn pointer(&self) -> Result<Point> {
        self.with_link(pointer::position)
    }

    fn move_pointer(&self, to: Point) -> Result<()> {
        self.with_input(|link| pointer::move_to(link, to))
    }

    fn click(&self, at: Point, button: Button, count: u8) -> Result<()> {
        self.with_input(|link| pointer::click(link, at, button, count))?;
        *lock(&self.last_click) = Some(Click::now(at));
        Ok(())
    }

    fn double_click_wait(&self, at: Point) -> Duration {
        lock(&self.last_click).map_or(Duration::ZERO, |last| last.pairs_with(at))
    }

    fn is_pointer_grabbed(&self) -> Result<bool> {
        self.with_link(pointer::is_grabbed)
    }

    fn press_button(&self, button: Button) -> Result<()> {
        let suspension = Deferred::begin();
        self.with_input(|link| pointer::press(link, button))?;
        *lock(&self.dragging) = Some(suspension);
        Ok(())
    }

    fn release_button(&self, button: Button) -> Result<()> {
        let _suspension = lock(&self.dragging).take();
        self.with_input(|link| pointer::release(link, button))
    }

    fn wheel(&self, at: Point, direction: Direction, notches: u32) -> Result<()> {
        self.with_input(|link| pointer::wheel(link, at, direction, notches))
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
        self.with_input(|link| keyboard::send(link, keys, later, focus, progress))
    }

    fn restore(&self) -> Result<()> {
        self.with_input(recovery::restore)
    }

    fn await_ready(&self, progress: &Progress) -> Result<()> {
        self.with_link(|link| delivery::await_manager(link, progress))
    }

    fn await_delivery(&self, window: WindowId, progress: &Progress) -> Result<()> {
        self.with_link(|link| delivery::await_taken(link, window, progress))
    }

    fn hotkey(&self, chord: &Chord, pressed: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>> {
        self.require_input()?;
        hotkey::register(&self.address, chord, pressed)
    }
}

impl Display {
    fn with_input<T>(&self, work: impl FnOnce(&Link) -> Exchange<T>) -> Result<T> {
        self.require_input()?;
        self.with_link(work)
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
