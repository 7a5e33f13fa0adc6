//! The pointer and the keyboard, which reach the application in front.

use std::time::Duration;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Direction, Hotkey, Input, Keystroke, Press, Progress, Windows};
use deskhand_base::{ErrorType, Point, Result};
use deskhand_os::lock;
use deskhand_tree::WindowId;

use crate::backend::{FakeDesktop, lacks};
use crate::widgets::Event;

struct NeverPressed;

impl Hotkey for NeverPressed {}

impl FakeDesktop {
    fn send(&self, event: Event) {
        if let Some(front) = self.running().first() {
            front.state().receive(event);
        }
    }
}

impl Input for FakeDesktop {
    fn pointer(&self) -> Result<Point> {
        Ok(*lock(&self.pointer))
    }

    fn move_pointer(&self, to: Point) -> Result<()> {
        *lock(&self.pointer) = to;
        Ok(())
    }

    fn click(&self, at: Point, button: Button, count: u8) -> Result<()> {
        (0..count).filter(|_| button == Button::Left).for_each(|_| self.send(Event::Click(at)));
        self.move_pointer(at)
    }

    fn press_button(&self, button: Button) -> Result<()> {
        lock(&self.held).push(format!("{button:?}"));
        Ok(())
    }

    fn release_button(&self, _: Button) -> Result<()> {
        lock(&self.held).pop();
        Ok(())
    }

    fn hold_keys(&self, keys: &[Key], _: WindowId, _: &Progress) -> Result<()> {
        lock(&self.held).extend(keys.iter().map(Key::to_string));
        Ok(())
    }

    fn release_keys(&self) -> Result<()> {
        lock(&self.held).clear();
        Ok(())
    }

    fn wheel(&self, _: Point, _: Direction, _: u32) -> Result<()> {
        Err(lacks("scroll"))
    }

    fn send_keys(&self, keys: &[Keystroke], focus: WindowId, _: &Progress) -> Result<()> {
        if self.focused()?.is_none_or(|window| window.id != focus) {
            return Err(ErrorType::FocusLost.because("Another window has the focus."));
        }
        keys.iter().for_each(|key| self.send(Event::Key(key.clone())));
        Ok(())
    }

    fn key_interval(&self, window: WindowId) -> Option<Duration> {
        self.owner(window)?.state().key_interval()
    }

    fn await_delivery(&self, window: WindowId, _: &Progress) -> Result<()> {
        self.owner(window).map_or(Ok(()), |app| app.responsive_state().map(drop))
    }

    fn hotkey(&self, _: &Chord, _: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>> {
        Ok(Box::new(NeverPressed))
    }
}
