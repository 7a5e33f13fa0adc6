//! What every front end builds: the one description of something to do.

use std::path::PathBuf;

use deskhand_model::Rect;
use deskhand_model::backend::{Browser, Button, Direction, WindowId};
use serde::{Deserialize, Serialize};

pub const DEFAULT_TIMEOUT_MS: u64 = 5_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub command: Command,
    pub target: Target,
    pub surface: Surface,
    pub timeout_ms: u64,
    pub route: RouteChoice,
    /// Resolve and check, and send nothing.
    pub dry_run: bool,
    /// `{{secret:NAME}}` in the text to type stands for the caller's environment variable. It is off for text
    /// that the caller did not write, which must not be able to ask for one.
    pub expand_secrets: bool,
    /// What vision looks for, if it is enabled and the selector finds nothing.
    pub description: Option<String>,
}

impl Request {
    pub fn new(command: Command, target: Target) -> Self {
        let timeout_ms = command.default_timeout_ms();
        Self {
            command,
            target,
            surface: Surface::Desktop,
            timeout_ms,
            route: RouteChoice::Input,
            dry_run: false,
            expand_secrets: false,
            description: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RouteChoice {
    /// Real pointer and key input, after a hit test.
    Input,
    /// Accessibility actions only. The pointer and the focus stay where they are.
    Background,
}

/// Which backend serves a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Surface {
    #[default]
    Desktop,
    /// The page in front, in this browser or else in the engine's usual one.
    Web(Option<Browser>),
}

/// Which application. All that is given must hold. When nothing is, a ref in the command, the session's
/// current application or `DESKHAND_APP` stands in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// Process names, application names or titles, separated by commas.
    pub app: Option<String>,
    pub pid: Option<u32>,
    pub window: Option<WindowId>,
    /// Part of the title of one of its windows.
    pub title: Option<String>,
}

/// Selectors and keys are text as the user wrote it; the engine parses them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Command {
    Windows,
    Processes,
    /// Waits for its window, and makes it the session's current application.
    Launch {
        program: String,
        args: Vec<String>,
    },
    /// Loads an address. On the desktop it opens it in the program `browser`, or else in the default one.
    Navigate {
        url: String,
        browser: Option<String>,
    },
    /// Brings the target to the front, and makes it the session's current application.
    Activate,
    Close,

    Snapshot {
        selector: Option<String>,
        view: SnapshotView,
        fresh: bool,
        max_chars: Option<usize>,
    },
    Find {
        selector: String,
    },
    Text {
        selector: String,
    },
    /// `range` is like `A1:C20`.
    Table {
        selector: String,
        range: Option<String>,
    },
    Sql {
        query: String,
    },
    /// The target's changes after the one numbered `after`, waiting up to the timeout for the first.
    /// With no `after`: those that are remembered, at once.
    Events {
        after: Option<u64>,
    },
    A11yCheck,
    /// With no target and no selector, the whole desktop.
    Screenshot {
        selector: Option<String>,
        path: PathBuf,
        annotate: bool,
    },
    Ocr {
        area: OcrArea,
        language: Option<String>,
    },
    OcrStatus,
    /// Asks the configured model where something is in the target's window.
    Locate {
        description: String,
    },
    /// Waits until it holds, and fails with `timeout`.
    Wait(Condition),
    /// Waits until it holds, and fails with the reason that it does not.
    Assert(Condition),

    Click {
        selector: String,
        button: Button,
        count: u8,
    },
    Hover {
        selector: String,
    },
    Focus {
        selector: String,
    },
    Check {
        selector: String,
    },
    Uncheck {
        selector: String,
    },
    Expand {
        selector: String,
    },
    Collapse {
        selector: String,
    },
    Reveal {
        selector: String,
    },
    Fill {
        selector: String,
        text: String,
    },
    Type {
        selector: Option<String>,
        text: String,
    },
    /// Focuses `selector` first, if there is one.
    Press {
        selector: Option<String>,
        keys: String,
    },
    Select {
        selector: String,
        option: String,
    },
    /// `path` is like `File > Save As`.
    Menu {
        path: String,
    },
    Scroll {
        selector: Option<String>,
        direction: Direction,
        amount: u32,
    },
    Drag {
        from: String,
        to: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SnapshotView {
    OnScreen,
    All,
    /// What changed since the last snapshot or action.
    Diff,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum OcrArea {
    Window,
    Element(String),
    Region(Rect),
    Monitor(usize),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Condition {
    /// Several matches satisfy it.
    Exists {
        selector: String,
    },
    Gone {
        selector: String,
    },
    /// The element's value, else its name, ignoring case.
    Text {
        selector: String,
        expected: String,
        extent: TextExtent,
    },
    /// A window of the target, or of any application when there is no target, ignoring case.
    WindowTitle {
        expected: String,
        extent: TextExtent,
    },
    ProcessRunning {
        name: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TextExtent {
    Part,
    Whole,
}

impl Command {
    /// The verb, as the command line spells it.
    pub const fn verb(&self) -> &'static str {
        match self {
            Self::Windows => "windows",
            Self::Processes => "processes",
            Self::Launch { .. } => "launch",
            Self::Navigate { .. } => "navigate",
            Self::Activate => "activate",
            Self::Close => "close",
            Self::Snapshot { .. } => "snapshot",
            Self::Find { .. } => "find",
            Self::Text { .. } => "text",
            Self::Table { .. } => "table",
            Self::Sql { .. } => "sql",
            Self::Events { .. } => "events",
            Self::A11yCheck => "a11y-check",
            Self::Screenshot { .. } => "screenshot",
            Self::Ocr { .. } | Self::OcrStatus => "ocr",
            Self::Locate { .. } => "locate",
            Self::Wait(_) => "wait",
            Self::Assert(_) => "assert",
            Self::Click { .. } => "click",
            Self::Hover { .. } => "hover",
            Self::Focus { .. } => "focus",
            Self::Check { .. } => "check",
            Self::Uncheck { .. } => "uncheck",
            Self::Expand { .. } => "expand",
            Self::Collapse { .. } => "collapse",
            Self::Reveal { .. } => "reveal",
            Self::Fill { .. } => "fill",
            Self::Type { .. } => "type",
            Self::Press { .. } => "press",
            Self::Select { .. } => "select",
            Self::Menu { .. } => "menu",
            Self::Scroll { .. } => "scroll",
            Self::Drag { .. } => "drag",
        }
    }

    /// The one that names its element, or the first of two.
    pub(crate) fn selector(&self) -> Option<&str> {
        use Condition::{Exists, Gone, Text};
        match self {
            Self::Find { selector }
            | Self::Text { selector }
            | Self::Table { selector, .. }
            | Self::Click { selector, .. }
            | Self::Hover { selector }
            | Self::Focus { selector }
            | Self::Check { selector }
            | Self::Uncheck { selector }
            | Self::Expand { selector }
            | Self::Collapse { selector }
            | Self::Reveal { selector }
            | Self::Fill { selector, .. }
            | Self::Select { selector, .. }
            | Self::Drag { from: selector, .. }
            | Self::Ocr { area: OcrArea::Element(selector), .. }
            | Self::Wait(Exists { selector } | Gone { selector } | Text { selector, .. })
            | Self::Assert(Exists { selector } | Gone { selector } | Text { selector, .. }) => Some(selector),
            Self::Snapshot { selector, .. }
            | Self::Screenshot { selector, .. }
            | Self::Type { selector, .. }
            | Self::Press { selector, .. }
            | Self::Scroll { selector, .. } => selector.as_deref(),
            _ => None,
        }
    }

    /// Large programs take longer to show a window than any element takes to appear.
    pub const fn default_timeout_ms(&self) -> u64 {
        if matches!(self, Self::Launch { .. } | Self::Navigate { .. }) { 30_000 } else { DEFAULT_TIMEOUT_MS }
    }

    /// Whether it only looks. Looking still works while the kill switch is latched.
    pub const fn only_reads(&self) -> bool {
        matches!(
            self,
            Self::Windows
                | Self::Processes
                | Self::Snapshot { .. }
                | Self::Find { .. }
                | Self::Text { .. }
                | Self::Table { .. }
                | Self::Sql { .. }
                | Self::Events { .. }
                | Self::A11yCheck
                | Self::Screenshot { .. }
                | Self::Ocr { .. }
                | Self::OcrStatus
                | Self::Locate { .. }
                | Self::Wait(_)
                | Self::Assert(_)
        )
    }

    /// The text of `fill` or `type`, as the caller wrote it.
    pub(crate) fn typed_text(&self) -> Option<&str> {
        match self {
            Self::Fill { text, .. } | Self::Type { text, .. } => Some(text),
            _ => None,
        }
    }
}
