use std::time::Duration;

use deskhand_base::{Point, Result};
use deskhand_tree::WindowId;
use serde::{Deserialize, Serialize};

use crate::Progress;
use crate::keys::Chord;

/// Real pointer and key input, as a person's.
pub trait Input: Send + Sync {
    fn pointer(&self) -> Result<Point>;

    fn move_pointer(&self, to: Point) -> Result<()>;

    /// Moves there and clicks `count` times, fast enough to make a double click.
    fn click(&self, at: Point, button: Button, count: u8) -> Result<()>;

    /// For how much longer a click there would make a double click with the last one. The engine picks
    /// another point of the element, or waits.
    fn double_click_wait(&self, _at: Point) -> Duration {
        Duration::ZERO
    }

    /// Whether a pop-up holds the pointer, so that a click outside it would only close it.
    fn is_pointer_grabbed(&self) -> Result<bool> {
        Ok(false)
    }

    /// For dragging. The engine releases what it pressed.
    fn press_button(&self, button: Button) -> Result<()>;

    fn release_button(&self, button: Button) -> Result<()>;

    /// Moves there and turns the wheel.
    fn wheel(&self, at: Point, direction: Direction, notches: u32) -> Result<()>;

    /// Sends one small batch, whatever the layout and Caps Lock, and leaves no key down. If `focus` is not the
    /// focused window, or one of its process's pop-ups, it sends nothing and fails with `focus_lost`.
    fn send_keys(&self, keys: &[Keystroke], focus: WindowId, progress: &Progress) -> Result<()>;

    /// `send_keys` for a batch that the `later` keys follow. It may keep the keyboard changed for them, so a caller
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

    /// Releases the buttons and keys, and gives back the key codes, that any deskhand has left: a killed one too.
    /// The caller must hold the input lock.
    fn restore(&self) -> Result<()> {
        Ok(())
    }

    /// Waits until input that is sent now would be passed on at once.
    fn await_ready(&self, _progress: &Progress) -> Result<()> {
        Ok(())
    }

    /// Waits until the window's application has taken the input sent so far, and fails if that was not seen.
    /// A window that is gone has taken it.
    fn await_delivery(&self, window: WindowId, progress: &Progress) -> Result<()>;

    /// Calls `pressed` on a thread of its own whenever a person presses the chord, until the result is dropped.
    /// `not_allowed` if another program has taken it.
    fn hotkey(&self, chord: &Chord, pressed: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>>;
}

/// How a hotkey's press came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Press {
    Received,
    /// The keys went elsewhere: to a menu, a lock screen or nobody. It may stop things, and must not start any.
    Overheard,
}

/// A registered global hotkey.
pub trait Hotkey: Send {}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Keystroke {
    /// A character to type. The engine sends line breaks and tabs as chords.
    Char(char),
    Chord(Chord),
}

/// By meaning: `Left` is the primary button, even where the user has swapped them.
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
