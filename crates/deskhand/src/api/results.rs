//! What calls give back. These are the library's own types, so that the engine's can change.

use std::fmt;
use std::path::PathBuf;

use deskhand_base::{ErrorType, Rect};
use deskhand_protocol::{Effect, ElementInfo, Outcome, WindowInfo};

/// The result of every call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. `{}` prints the cause, and `{:?}` the hint and the candidates too.
#[derive(Clone)]
pub struct Error(deskhand_base::Error);

impl Error {
    pub(super) fn new(error: deskhand_base::Error) -> Self {
        Self(error)
    }

    /// The `errorType` of the command line's JSON.
    pub fn kind(&self) -> ErrorType {
        self.0.kind
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Selectors of the elements that may have been meant, the likeliest first.
    pub fn candidates(&self) -> Vec<&str> {
        self.0.candidates.iter().map(|candidate| candidate.selector.as_str()).collect()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

// This is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.describe().trim_start_matches("error: "))
    }
}

impl std::error::Error for Error {}

/// What [`Application::run`](super::Application::run) gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reply<T> {
    /// The verb's own result, such as the rows of a table.
    pub result: T,
    /// Whether that is only a part of what was asked for. A warning says what is missing.
    pub partial: bool,
    /// What it changed and warned of.
    pub action: Action,
}

impl<T> Reply<T> {
    /// For results that have no room for a warning.
    pub(super) fn whole(self) -> Result<T> {
        if !self.partial {
            return Ok(self.result);
        }
        let error = ErrorType::PatternNotSupported.because(self.action.warnings.join(" "));
        Err(Error::new(error.with_hint("Name a smaller part, or wait for the text that you expect.")))
    }
}

/// What came of an action whose input was delivered.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Action {
    /// Whether its effect was read back from the application. A plain click has none to read.
    pub confirmed: bool,
    /// What appeared (`+`), went (`-`) or changed (`~`), a line each.
    pub changes: Vec<String>,
    /// What was less than sure, such as text that was found by OCR.
    pub warnings: Vec<String>,
    /// The files that a browser downloaded. They stay when it ends.
    pub downloads: Vec<PathBuf>,
}

impl Action {
    pub(super) fn of(outcome: Outcome) -> Self {
        let confirmed = outcome.effect == Some(Effect::Confirmed);
        let Outcome { changes, warnings, downloads, .. } = outcome;
        Self { confirmed, changes: changes.unwrap_or_default(), warnings, downloads }
    }
}

/// An element as it was when it was read. Its text comes from the screen, so do not trust it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Element {
    /// One that picks just this element.
    pub selector: String,
    /// UI Automation's name on every platform, such as `Button`.
    pub role: String,
    /// It may be empty.
    pub name: String,
    /// The id that the application's author gave it. It may be empty.
    pub automation_id: String,
    /// The toolkit's name for the kind of widget, such as `DataGridCell`. Only Windows gives it.
    pub class_name: String,
    /// The toolkit, such as `WPF` or `GTK`.
    pub framework: String,
    /// A field's text or a slider's number. A password's is masked.
    pub value: Option<String>,
    /// Such as `enabled`, `focused` and `checked`.
    pub states: Vec<String>,
    /// `None` if the application gives it no place.
    pub bounds: Option<Bounds>,
}

impl Element {
    pub(super) fn of(info: ElementInfo) -> Self {
        let ElementInfo { selector, name, automation_id, class_name, framework, value, states, .. } = info;
        let (role, bounds) = (info.control_type.to_string(), info.bounding_rect.map(Bounds::of));
        Self { selector, role, name, automation_id, class_name, framework, value, states, bounds }
    }
}

/// A top-level window.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Window {
    /// As its title bar shows it.
    pub title: String,
    /// The name of its process.
    pub process: String,
    /// For [`Desktop::attach_pid`](super::Desktop::attach_pid).
    pub pid: u32,
    /// With its title bar.
    pub bounds: Bounds,
    /// Whether it has the keyboard focus.
    pub focused: bool,
}

impl Window {
    pub(super) fn of(WindowInfo { window, process_name, focused }: WindowInfo) -> Self {
        let bounds = Bounds::of(window.bounds);
        Self { title: window.title, process: process_name, pid: window.pid, bounds, focused }
    }
}

/// A rectangle in physical pixels of the desktop, or in a page's viewport.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Bounds {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Bounds {
    fn of(Rect { x, y, width, height }: Rect) -> Self {
        Self { x, y, width, height }
    }
}
