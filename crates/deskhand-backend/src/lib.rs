//! Internal to deskhand: what a platform offers the engine. Backends read, report and deliver: policy and retries are the engine's.
//!
//! Every call blocks. One that waits for an application gives up with `app_unresponsive` after
//! `Progress::patience`, and looks at `Progress::check` meanwhile. Coordinates are the surface's own:
//! physical pixels on a desktop.

mod accessibility;
mod capabilities;
mod capture;
mod input;
mod key_hook;
pub mod keys;
mod origins;
mod overlay;
mod pages;
mod person;
mod processes;
mod progress;
mod windows;

use std::path::Path;
use std::sync::Arc;

pub use accessibility::{
    Accessibility, Change, ChangeSink, GridSize, Operation, Reach, Reading, ScrollPosition, TextSelection,
    Watch,
};
pub use capabilities::Capabilities;
pub use capture::{Capture, Image, OcrLine, OcrWord, Recognized, TextRecognizer};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;
use deskhand_tree::WindowId;
pub use input::{Button, Direction, Hotkey, Input, Keystroke, Press};
pub use key_hook::{KeyHook, Stroke, StrokeHandler};
pub use origins::{Origin, Origins};
pub use overlay::{
    Caption, DisplayMode, Overlay, OverlayEvent, Patch, Picture, Suppression, SuppressionDelay, WindowState,
};
pub use pages::{Browser, BrowserKind, Incident, OpenBrowser, Pages};
pub use person::{Gesture, UserInput, UserInputSink, UserWatch, accented};
pub use processes::{Exit, Launch, Launched, Process, ProcessWatch, Processes, same_program};
pub use progress::{Cancel, LogEntry, LogLevel, Progress, millis};
use serde::{Deserialize, Serialize};
pub use windows::{Monitor, Window, WindowKind, Windows};

/// What a platform's crate gives the client.
pub struct Platform {
    /// Reaches the desktop that the caller's environment names.
    pub connect: fn(&Caller) -> Result<Arc<dyn Backend>>,
    /// The lines of `deskhand doctor`.
    pub checks: fn(&Caller) -> Vec<Check>,
    pub private_desktop: Option<StartDesktop>,
}

/// Starts an invisible desktop, whose programs get the given home or else a fresh one. It gives the environment that
/// leads there, and a value that ends the desktop when it is dropped.
pub type StartDesktop = fn(&Caller, Option<&Path>) -> Result<(Caller, Box<dyn Send + Sync>)>;

/// One desktop, or one browser. A capability that it lacks is an error that says why and what to do.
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

    /// `input_unavailable` on a locked desktop or under Wayland. The engine asks before each action.
    fn input(&self) -> Result<&dyn Input>;

    fn capture(&self) -> Result<&dyn Capture>;

    /// The operating system's own OCR engine, if it has one.
    fn text_recognizer(&self) -> Option<&dyn TextRecognizer> {
        None
    }

    /// Only a browser has them.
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

    /// Hands each key that a person presses in that window to `handler`, on a thread of its own and in order.
    /// Keys that a program sends pass unseen.
    fn hook_keys(&self, _window: WindowId, _handler: StrokeHandler) -> Result<Box<dyn KeyHook>> {
        Err(lacking(ErrorType::PatternNotSupported, "filter keys"))
    }

    /// Reports what a person does in one process's windows, until the result is dropped. Keys that go elsewhere
    /// are not even looked up.
    fn watch_user(&self, _pid: u32, _sink: UserInputSink) -> Result<Box<dyn UserWatch>> {
        Err(lacking(ErrorType::InputUnavailable, "watch a person's input"))
    }

    /// Opens one process's tree, wakes it if it sleeps, and reports its changes to `sink` until the result
    /// is dropped. `accessibility_off` if it offers none (yet); `elevated_target` if it may not be driven.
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
    /// Tells this desktop from the user's others, such as the X display or the Windows session.
    pub display: String,
}

/// One line of `deskhand doctor`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub status: CheckStatus,
    pub detail: String,
    /// The command or step that mends it.
    #[serde(rename = "hint", default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

impl Check {
    /// An error gives the status `if_not`, and its hint is the remedy.
    pub fn of(name: &str, if_not: CheckStatus, outcome: Result<String>) -> Self {
        let (status, detail, remedy) = match outcome {
            Ok(detail) => (CheckStatus::Ok, detail, None),
            Err(error) => (if_not, error.message.clone(), error.hint.clone()),
        };
        Self { name: name.to_owned(), status, detail, remedy }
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
