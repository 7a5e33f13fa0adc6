//! Sending pointer and key input, and observing the user's.

mod key_hook;
mod user_input;

use std::time::Duration;

use deskhand_base::{Point, Result};
use deskhand_tree::WindowId;
use serde::{Deserialize, Serialize};

pub use self::key_hook::*;
pub use self::user_input::*;
use crate::Progress;
use crate::keys::{Chord, Key};

/// Pointer and key input that applications receive like the user's.
pub trait Input: Send + Sync {
    fn pointer(&self) -> Result<Point>;

    fn move_pointer(&self, to: Point) -> Result<()>;

    /// Moves there and clicks `count` times, fast enough to make a double click.
    fn click(&self, at: Point, button: Button, count: u8) -> Result<()>;

    /// How much longer a click at this point would form a double click with the previous one. The engine picks another
    /// point of the element, or waits.
    fn double_click_wait(&self, _at: Point) -> Duration {
        Duration::ZERO
    }

    /// Whether a pop-up has grabbed the pointer, so that a click outside would only close the pop-up.
    fn is_pointer_grabbed(&self) -> Result<bool> {
        Ok(false)
    }

    /// For dragging. The engine releases what it pressed.
    fn press_button(&self, button: Button) -> Result<()>;

    fn release_button(&self, button: Button) -> Result<()>;

    /// Moves there and turns the wheel.
    fn wheel(&self, at: Point, direction: Direction, notches: u32) -> Result<()>;

    /// Whether keys can carry every character. They cannot where only those of the user's layout can be sent.
    fn has_keys_for(&self, _text: &str) -> Result<bool> {
        Ok(true)
    }

    /// Sends one small batch, whatever the layout and Caps Lock, and leaves no key down. Fails with `focus_lost`,
    /// sending nothing, unless `focus` or a pop-up of its process has the focus.
    fn send_keys(&self, keys: &[Keystroke], focus: WindowId, progress: &Progress) -> Result<()>;

    /// Like `send_keys`, for a batch that the `later` keys follow. The keymap may stay changed for them, so a caller
    /// that stops before the last batch must call `restore`.
    fn send_keys_before(
        &self,
        keys: &[Keystroke],
        _later: &[Keystroke],
        focus: WindowId,
        progress: &Progress,
    ) -> Result<()> {
        self.send_keys(keys, focus, progress)
    }

    /// The pause that the window needs after each key, if it garbles keys that come faster.
    fn key_interval(&self, _window: WindowId) -> Option<Duration> {
        None
    }

    /// Presses the keys in order, and leaves them down until `release_keys`. The focus is checked as for `send_keys`.
    fn hold_keys(&self, keys: &[Key], focus: WindowId, progress: &Progress) -> Result<()>;

    /// Repeats the last held key once, where the system does not repeat a key that a program holds.
    fn repeat_held_key(&self) -> Result<()> {
        Ok(())
    }

    fn release_keys(&self) -> Result<()>;

    /// Releases the buttons, keys and borrowed key codes that any deskhand process left behind, even a killed one. The
    /// caller must hold the input lock.
    fn restore(&self) -> Result<()> {
        Ok(())
    }

    /// Waits until input that is sent now would be passed on at once.
    fn await_ready(&self, _progress: &Progress) -> Result<()> {
        Ok(())
    }

    /// Waits until the window's application has consumed the input sent so far, and fails if that cannot be confirmed.
    /// Succeeds if the window is gone.
    fn await_delivery(&self, window: WindowId, progress: &Progress) -> Result<()>;

    /// Calls `pressed` on another thread whenever the user presses the chord, until the result is dropped. Fails with
    /// `not_allowed` if another program has registered the chord.
    fn hotkey(&self, chord: &Chord, pressed: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>>;
}

/// How a press of the hotkey arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Press {
    Received,
    /// The keys went to a menu, a lock screen or no window. Such a press may stop work, but must not start any.
    Observed,
}

/// A registered global hotkey.
pub trait Hotkey: Send {}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Keystroke {
    /// A character to type. The engine sends line breaks and tabs as chords.
    Char(char),
    Chord(Chord),
}

/// A logical button: `Left` is the primary one, even where the user has swapped them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}
