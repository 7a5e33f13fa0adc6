//! Internal to deskhand: the traits that a platform implements, starting at `Backend`. Policy and retries belong to
//! the engine. `screen` has windows, screenshots and the overlay, `input` the pointer and keyboard, `keys` the notation
//! of chords, and `browser` the calls that only browsers have.
//!
//! Every call blocks. One that waits for an application gives up with `app_unresponsive` after
//! `Progress::reply_timeout`, and looks at `Progress::check` meanwhile. Coordinates are the surface's own:
//! physical pixels on a desktop.

mod accessibility;
mod browser;
mod capabilities;
mod clipboard;
mod event_loop;
mod input;
pub mod keys;
mod processes;
mod progress;
mod screen;
mod text;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;
use deskhand_tree::WindowId;
use serde::{Deserialize, Serialize};

pub use self::accessibility::*;
pub use self::browser::*;
pub use self::capabilities::*;
pub use self::clipboard::*;
pub use self::event_loop::*;
pub use self::input::*;
pub use self::processes::*;
pub use self::progress::*;
pub use self::screen::*;
pub use self::text::*;

/// The entry points of a platform's crate.
pub struct Platform {
    /// Reaches the desktop that the caller's environment names.
    pub connect: fn(&Caller) -> Result<Arc<dyn Backend>>,
    /// The lines of `deskhand doctor`.
    pub checks: fn(&Caller) -> Vec<Check>,
    pub private_desktops: Option<PrivateDesktops>,
    /// Does the job of this name in a helper process, if it is one of the platform's.
    pub helper: fn(&str) -> Option<ExitCode>,
}

#[derive(Clone, Copy)]
pub struct PrivateDesktops {
    /// Starts an invisible desktop, which ends when the guard is dropped.
    pub start: fn(&Caller, &DesktopOptions) -> Result<OnDesktop>,
    /// Joins the desktop of this name among those in a folder. It does not count as idle until the guard is dropped.
    pub join: fn(&Caller, &Path, &str) -> Result<OnDesktop>,
}

/// A private desktop's environment, and a guard.
pub type OnDesktop = (Caller, Box<dyn Send + Sync>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DesktopOptions {
    /// Where its programs keep their settings. Without it they get fresh ones.
    pub home: Option<PathBuf>,
    /// The width and the height in pixels.
    pub screen: Option<(u16, u16)>,
    /// Without one, it is an X11 desktop.
    pub compositor: Option<Compositor>,
}

/// The Wayland compositors that a private desktop can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compositor {
    Sway,
    KWin,
    Gnome,
}

impl Compositor {
    pub const ALL: [Self; 3] = [Self::Sway, Self::KWin, Self::Gnome];

    /// As `--compositor` takes it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sway => "sway",
            Self::KWin => "kwin",
            Self::Gnome => "gnome",
        }
    }
}

/// One desktop or one browser. A missing capability is an error that gives the reason and a remedy.
pub trait Backend: Send + Sync {
    fn about(&self) -> About;

    fn capabilities(&self) -> Capabilities {
        Capabilities::DESKTOP
    }

    /// The modifier of shortcuts such as Select All and Quit.
    fn shortcut_key(&self) -> keys::Key {
        keys::Key::Ctrl
    }

    fn windows(&self) -> &dyn Windows;

    fn processes(&self) -> &dyn Processes;

    /// `input_unavailable` on a locked desktop or under some Wayland compositors. The engine asks before each action.
    fn input(&self) -> Result<&dyn Input>;

    fn capture(&self) -> Result<&dyn Capture>;

    fn clipboard(&self) -> Result<&dyn Clipboard> {
        Err(lacking(ErrorType::PatternNotSupported, "use the clipboard"))
    }

    /// The operating system's own OCR engine, if it has one.
    fn text_recognizer(&self) -> Option<&dyn TextRecognizer> {
        None
    }

    /// `Some` only for a browser.
    fn pages(&self) -> Option<&dyn Pages> {
        None
    }

    /// Tells `sink` when any window opens, closes, is renamed or gets the focus, until the result is dropped.
    fn watch_windows(&self, _sink: ChangeSink) -> Result<Subscription> {
        Err(lacking(ErrorType::PatternNotSupported, "follow its windows"))
    }

    fn toast(&self, _toast: &Toast, _progress: &Progress) -> Result<()> {
        Err(lacking(ErrorType::PatternNotSupported, "show a notification"))
    }

    /// Opens a window for the snap frame, on the calling thread.
    fn overlay(&self) -> Result<Box<dyn Overlay>> {
        Err(lacking(ErrorType::PatternNotSupported, "show the frame"))
    }

    /// Passes each key that the user presses in the window to `handler`, in order, on another thread. Keys that
    /// programs send bypass the handler.
    fn hook_keys(&self, _window: WindowId, _handler: StrokeHandler) -> Result<Box<dyn KeyHook>> {
        Err(lacking(ErrorType::PatternNotSupported, "filter keys"))
    }

    /// Reports the user's input to one process's windows, until the result is dropped. Keys for other windows are never
    /// decoded.
    fn watch_user(&self, _pid: u32, _sink: UserInputSink) -> Result<Box<dyn UserWatch>> {
        Err(lacking(ErrorType::InputUnavailable, "watch a person's input"))
    }

    /// Opens one process's tree, switching its accessibility on if needed, and reports changes to `sink` until the
    /// result is dropped. Fails with `accessibility_off` if there is no tree (yet), or with `elevated_target`.
    fn attach(&self, pid: u32, sink: ChangeSink, progress: &Progress) -> Result<Arc<dyn Accessibility>>;
}

fn lacking(kind: ErrorType, ability: &str) -> Error {
    kind.because(format!("This desktop does not let deskhand {ability}."))
        .with_hint("That needs an X11 session or Windows. `deskhand doctor` says what works here.")
}

pub type Subscription = Box<dyn Send>;

/// A desktop notification. Its texts are plain, never markup.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Toast {
    pub title: String,
    pub body: String,
    pub is_urgent: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct About {
    /// `desktop-uia`, `desktop-atspi`, or a browser's, such as `web-firefox`.
    pub name: &'static str,
    pub machine_name: String,
    pub os_version: String,
    /// Distinguishes this desktop from the user's others, such as the X display or the Windows session.
    pub display: String,
}

/// One line of `deskhand doctor`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub status: CheckStatus,
    pub detail: String,
    #[serde(rename = "errorType", default, skip_serializing_if = "Option::is_none")]
    pub error_type: Option<ErrorType>,
    /// The command or step that fixes the problem.
    #[serde(rename = "hint", default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

impl Check {
    /// An error gives the status `if_not`, and its hint is the remedy.
    pub fn of(name: &str, if_not: CheckStatus, outcome: Result<String>) -> Self {
        let error_type = outcome.as_ref().err().map(|error| error.kind);
        let (status, detail, remedy) = match outcome {
            Ok(detail) => (CheckStatus::Ok, detail, None),
            Err(error) => (if_not, error.message.clone(), error.hint.clone()),
        };
        Self { name: name.to_owned(), status, detail, error_type, remedy }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Ok,
    /// Only an optional feature needs it.
    Warning,
    Failed,
}
