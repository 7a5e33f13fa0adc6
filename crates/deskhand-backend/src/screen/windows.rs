use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_tree::WindowId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Progress;

/// Top-level windows and monitors. These calls never wait for an application.
pub trait Windows: Send + Sync {
    /// The shown and minimised windows, topmost first, pop-ups included.
    fn list(&self) -> Result<Vec<Window>>;

    /// The window that a click at `point` would reach.
    fn at(&self, point: Point) -> Result<Option<Window>>;

    /// The window that has the keyboard focus.
    fn focused(&self) -> Result<Option<Window>>;

    /// Asks once for the window to be restored, raised and focused. The engine confirms the result.
    fn activate(&self, id: WindowId, progress: &Progress) -> Result<()>;

    /// Asks the window to close, as its close button would.
    fn close(&self, id: WindowId, progress: &Progress) -> Result<()>;

    /// Asks once for the change. The engine confirms the result.
    fn arrange(&self, _id: WindowId, _change: Arrangement, _progress: &Progress) -> Result<()> {
        Err(ErrorType::PatternNotSupported
            .because("deskhand cannot move or resize this window.")
            .with_hint("That needs a window on X11 or Windows, and not a web page."))
    }

    /// Whether the window takes input. `None` if the system does not say: then only a modal dialog indicates it.
    fn is_enabled(&self, _id: WindowId) -> Option<bool> {
        None
    }

    fn monitors(&self) -> Result<Vec<Monitor>>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WindowKind {
    #[default]
    Normal,
    Dialog,
    /// A menu or a drop-down list.
    Popup,
    ToolTip,
    /// The desktop, a panel or a task bar.
    Shell,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Window {
    pub id: WindowId,
    pub title: String,
    /// The process that draws its content, not a frame host.
    pub pid: u32,
    /// The application's own name, such as the X class. It may be empty.
    #[serde(rename = "appName")]
    pub app: String,
    pub kind: WindowKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<WindowId>,
    /// The visible bounds: with the title bar, without the shadow.
    pub bounds: Rect,
    /// The area that the application draws in, without a window manager's frame and without its shadow.
    pub client: Rect,
    pub minimized: bool,
    pub maximized: bool,
    pub modal: bool,
}

impl Window {
    /// Whether this is a main window or a dialog.
    pub const fn is_top_level(&self) -> bool {
        matches!(self.kind, WindowKind::Normal | WindowKind::Dialog)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Monitor {
    pub bounds: Rect,
    /// The part that panels and task bars leave free.
    pub work_area: Rect,
    pub primary: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    Maximize,
    Minimize,
    /// Neither minimised nor maximised. It may take two requests.
    Restore,
    /// The `Window::bounds` of a restored window.
    Bounds(Rect),
}
