//! What each compositor supplies. All coordinates are the compositor's own.

use deskhand_backend::keys::Chord;
use deskhand_backend::{
    Arrangement, Button, ChangeSink, Direction, Hotkey, Image, Monitor, Press, Subscription, Window,
};
use deskhand_base::{Point, Rect, Result};
use serde::{Deserialize, Serialize};

use super::keymap::Keymap;
use super::layout::SharedKeyboard;

pub trait Compositor: Send + Sync {
    fn name(&self) -> &'static str;

    /// Whether its scenes have the menus and drop-down lists of Wayland programs.
    fn lists_popups(&self) -> bool {
        true
    }

    /// Whether a window goes without the keyboard from the end of its pop-up until the next key.
    fn forgets_focus(&self) -> bool {
        false
    }

    fn scene(&self) -> Result<Scene>;

    /// The `View::handle` of what a click there would reach. `None` for the desktop's own parts, such as a panel.
    fn view_at(&self, scene: &Scene, point: Point) -> Result<Option<u64>>;

    fn command(&self, handle: u64, command: Command) -> Result<()>;

    /// Tells `sink` of each change to a window, until the result is dropped.
    fn watch(&self, sink: ChangeSink) -> Result<Subscription>;

    /// The pixels of `part`, which lies on one monitor.
    fn copy(&self, part: Rect) -> Result<Image>;

    /// They stay plugged in until they are dropped.
    fn devices(&self) -> Result<Box<dyn Devices>>;

    fn hotkey(&self, chord: &Chord, pressed: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>>;
}

/// A virtual pointer and a virtual keyboard.
pub trait Devices: Send {
    /// Returns once the compositor has passed the events on.
    fn send(&mut self, events: &[Event]) -> Result<()>;

    fn keyboard(&mut self) -> Result<Keyboard>;

    /// False once they have to be made anew, as after GNOME's lock screen.
    fn is_connected(&self) -> bool {
        true
    }

    /// Only for a `Keyboard::Own`.
    fn load(&mut self, _keymap: Keymap) -> Result<()> {
        Ok(())
    }
}

pub enum Keyboard {
    /// The virtual keyboard has a layout of its own, which can be replaced.
    Own(Keymap),
    /// It has the user's layout and locks.
    Shared(SharedKeyboard),
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Event {
    Move(Point),
    /// With whether it goes down.
    Button(Button, bool),
    /// One notch.
    Wheel(Direction),
    /// Its code in Linux, and whether it goes down.
    Key(u32, bool),
}

pub const fn code_of_button(button: Button) -> u32 {
    match button {
        Button::Left => 0x110,
        Button::Right => 0x111,
        Button::Middle => 0x112,
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase", tag = "name")]
pub enum Command {
    Activate,
    Close,
    Maximize,
    Minimize,
    Restore,
    Place(Rect),
}

impl From<Arrangement> for Command {
    fn from(change: Arrangement) -> Self {
        match change {
            Arrangement::Maximize => Self::Maximize,
            Arrangement::Minimize => Self::Minimize,
            Arrangement::Restore => Self::Restore,
            Arrangement::Bounds(bounds) => Self::Place(bounds),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Scene {
    /// Topmost first.
    pub views: Vec<View>,
    pub monitors: Vec<Monitor>,
    pub pointer: Option<Point>,
}

/// A window, as the compositor knows it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct View {
    /// The compositor's number for it.
    pub handle: u64,
    pub window: Window,
    /// All that the program draws, with its shadow.
    pub buffer: Option<Rect>,
    pub is_focused: bool,
    /// The X window, under Xwayland.
    pub x_window: Option<u64>,
    /// Xwayland counts pixels in another way than the compositor, as on a scaled monitor.
    #[serde(skip)]
    pub is_misplaced: bool,
}
