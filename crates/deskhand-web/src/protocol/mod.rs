//! The little that each browser's own protocol is asked to do.

mod actions;
pub mod bidi;
pub mod channel;
pub mod devtools;
pub mod keys;
pub mod webdriver;

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Progress};
use deskhand_base::Point;
use serde_json::Value;

use crate::dialog::Answer;
use crate::hub::{Reply, Ticket};

/// A tab's own frame, or one inside it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub tab: String,
    /// The protocol's name for each frame on the way in.
    pub path: Vec<String>,
}

impl Frame {
    pub fn of_tab(tab: &str) -> Self {
        Self { tab: tab.to_owned(), path: Vec::new() }
    }

    pub fn inner(&self, handle: &str) -> Self {
        Self { tab: self.tab.clone(), path: [&self.path[..], &[handle.to_owned()]].concat() }
    }

    fn innermost(&self) -> &str {
        self.path.last().unwrap_or(&self.tab)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Gesture {
    Move(Point),
    /// The count is 2 for the second press of a double click.
    Press(Point, Button, u8),
    Release(Point, Button, u8),
    Wheel(Point, [i64; 2]),
    KeyDown(Key),
    KeyUp(Key),
}

impl Gesture {
    pub fn point_mut(&mut self) -> Option<&mut Point> {
        match self {
            Self::Move(at) | Self::Press(at, ..) | Self::Release(at, ..) | Self::Wheel(at, _) => Some(at),
            Self::KeyDown(_) | Self::KeyUp(_) => None,
        }
    }
}

/// What not every protocol can do properly.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ability {
    /// The right and the middle one.
    OtherButtons,
    /// Giving the focus to an element of a frame, without a click.
    FocusInFrames,
    /// Taking input for a tab to the frame that it is meant for.
    RoutingToFrames,
    /// Changing the allowed origins while it runs.
    Intercepting,
}

/// An `element` is a number that the frame's scripts gave. A method that gives a `Ticket` does not wait.
pub trait Protocol: Send + Sync {
    fn has(&self, _ability: Ability) -> bool {
        true
    }

    /// Runs `script::CALL`.
    fn call(&self, frame: &Frame, method: &str, argument: &str, progress: &Progress)
    -> Reply<Option<String>>;

    /// Runs `script::INSTALL`.
    fn install(&self, frame: &Frame, progress: &Progress) -> Reply<()>;

    /// Names the frame in a frame element.
    fn frame_in(&self, frame: &Frame, element: u32, progress: &Progress) -> Reply<String>;

    fn set_files(&self, frame: &Frame, element: u32, files: &[String], progress: &Progress) -> Reply<()>;

    /// Returns once the tab shows the new document. `Fault::Gone` says why it never will.
    fn go(&self, tab: &str, url: &str, progress: &Progress) -> Reply<()>;

    fn stop_loading(&self, _tab: &str) {}

    /// From now on, asks `State::admits` before a document is requested.
    fn intercept(&self, progress: &Progress) -> Reply<()>;

    /// Asks for the tabs and dialogs, where the browser does not announce them.
    fn catch_up(&self, _progress: &Progress) -> Reply<()> {
        Ok(())
    }

    /// `gestures` are all of one device. `frame` is a tab's own, unless `RoutingToFrames` is lacking.
    fn send_input(&self, frame: &Frame, gestures: &[Gesture]) -> Vec<Ticket>;

    fn answer_dialog(&self, tab: &str, answer: Answer, text: Option<&str>) -> Ticket;

    fn activate(&self, tab: &str) -> Ticket;

    fn close(&self, tab: &str) -> Ticket;

    /// A PNG of the viewport, in base 64.
    fn screenshot(&self, tab: &str, progress: &Progress) -> Reply<String>;
}

/// A member of a browser's message, or nothing if it is not a text.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
