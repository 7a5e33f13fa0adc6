//! What a session's guardrails see just before each side effect.

use deskhand_backend::Window;
use deskhand_tree::{Tree, WindowId};

/// The application as it is just before a side effect. For real input, the input lock is already held.
pub struct PendingEffect<'a> {
    pub tree: &'a Tree,
    pub windows: &'a [Window],
    /// The window that will get it.
    pub receiver: Option<&'a Window>,
    pub focused: Option<WindowId>,
    /// Whether the command has sent something before.
    pub has_sent: bool,
}
