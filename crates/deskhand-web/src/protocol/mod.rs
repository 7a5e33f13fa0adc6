//! The operations that each browser's own protocol implements.

mod actions;
mod bidi;
mod channel;
mod devtools;
pub mod keys;
mod webdriver;

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, HistoryStep, Progress};
use deskhand_base::{ErrorType, Point, Rect};
use serde_json::Value;

pub use self::bidi::Bidi;
pub use self::channel::{Transport, parse};
pub use self::devtools::DevTools;
pub use self::webdriver::WebDriver;
use crate::state::{Answer, Fault, Reply, Ticket};

/// A tab's own frame, or one inside it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub tab: String,
    /// The protocol's ids of the nested frames, outermost first.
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

/// Features that some protocols lack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ability {
    /// Clicks with the right and middle buttons.
    OtherButtons,
    /// Giving the focus to an element of a frame, without a click.
    FocusInFrames,
    /// Delivering input that is sent to a tab to the right frame.
    RoutingToFrames,
    /// Changing the allowed origins while the browser runs.
    Intercepting,
    /// Reporting console messages and requests.
    Logging,
    /// Starting HTML drag and drop from pointer input.
    DragAndDrop,
}

/// An `element` is a number assigned by the frame's scripts. Methods that return a `Ticket` do not wait.
pub trait Protocol: Send + Sync {
    fn has(&self, _ability: Ability) -> bool {
        true
    }

    /// Runs `script::CALL` with a method's name and its argument.
    fn call(&self, frame: &Frame, arguments: [&str; 2], progress: &Progress) -> Reply<Option<String>>;

    /// Runs `script::INSTALL`.
    fn install(&self, frame: &Frame, progress: &Progress) -> Reply<()>;

    /// Evaluates an expression among the page's own scripts, and waits for its text. `Err` holds why it did not parse.
    fn evaluate(&self, frame: &Frame, expression: &str, progress: &Progress)
    -> Reply<Result<String, String>>;

    /// Returns the protocol's id for the frame in a frame element.
    fn frame_in(&self, frame: &Frame, element: u32, progress: &Progress) -> Reply<String>;

    fn set_files(&self, frame: &Frame, element: u32, files: &[String], progress: &Progress) -> Reply<()>;

    /// Returns once the tab shows the new document. `Fault::Gone` holds the cause of a failed navigation.
    fn go(&self, tab: &str, url: &str, progress: &Progress) -> Reply<()>;

    /// Begins the step. Returns `false` if the history is known to end there.
    fn traverse(&self, tab: &str, step: HistoryStep, progress: &Progress) -> Reply<bool>;

    /// Returns the id of a new blank tab.
    fn open_tab(&self, progress: &Progress) -> Reply<String>;

    fn resize(&self, tab: &str, size: (u16, u16), progress: &Progress) -> Reply<()>;

    /// Comes before the first action in a tab of the user's.
    fn take_over(&self, _tab: &str) {}

    /// All cookies, in a form that `set_cookies` takes.
    fn cookies(&self, _progress: &Progress) -> Reply<Vec<Value>> {
        Ok(Vec::new())
    }

    fn set_cookies(&self, _cookies: &[Value], _progress: &Progress) -> Reply<()> {
        Ok(())
    }

    /// Asks the browser to write out its profile and to end.
    fn quit(&self) {}

    fn stop_loading(&self, _tab: &str) {}

    /// From now on, asks `State::admits` before a document is requested.
    fn intercept(&self, progress: &Progress) -> Reply<()>;

    /// Polls the tabs and dialogs, for a browser that has no events.
    fn catch_up(&self, _progress: &Progress) -> Reply<()> {
        Ok(())
    }

    /// `gestures` are all of one device. `frame` is a tab's own, unless `RoutingToFrames` is lacking.
    fn send_input(&self, frame: &Frame, gestures: &[Gesture]) -> Vec<Ticket>;

    fn answer_dialog(&self, tab: &str, answer: Answer, text: Option<&str>) -> Ticket;

    fn activate(&self, tab: &str) -> Ticket;

    fn close(&self, tab: &str) -> Ticket;

    /// A PNG in base 64, of the viewport or else of this part of the document.
    fn screenshot(&self, tab: &str, part: Option<Rect>, progress: &Progress) -> Reply<String>;
}

/// The error for something that WebKit's driver lacks. `lack` completes "WebKit's driver cannot".
pub fn webkit_cannot(lack: &str) -> Fault {
    ErrorType::PatternNotSupported
        .because(format!("WebKit's driver cannot {lack}."))
        .with_hint("Use `--browser chromium` or `--browser firefox`.")
        .into()
}

/// Returns the string in `value`, or `""` for any other type.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
