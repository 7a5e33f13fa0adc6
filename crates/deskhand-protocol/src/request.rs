//! What every front end builds: a command, and where and how to run it.

use deskhand_backend::Browser;
use deskhand_tree::WindowId;
use serde::{Deserialize, Serialize};

use crate::Command;

pub const DEFAULT_TIMEOUT_MS: u64 = 5_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub command: Command,
    pub target: Target,
    pub surface: Surface,
    /// The browser for the web, if it is not the engine's usual one.
    pub browser: Option<Browser>,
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
    pub fn new(command: impl Into<Command>, target: Target) -> Self {
        let command = command.into();
        let timeout_ms = command.default_timeout_ms();
        Self {
            command,
            target,
            surface: Surface::Desktop,
            browser: None,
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
    /// The page in front.
    Web,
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
