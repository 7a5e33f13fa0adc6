//! Internal to deskhand: the panel, a local web page and its server.
//!
//! `http` is the server and its access control, `api` holds the handlers, and `../page` is the browser's code.
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod api;
mod http;

use deskhand_client::Defaults;
use deskhand_os::Caller;
pub use http::{Handle, Panel};

/// Who started the panel, and therefore who received its link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartedBy {
    /// Someone at a terminal.
    Person,
    /// Possibly a script or an agent, which must not undo a stop or confirm a rule.
    Unknown,
}

pub struct Setup {
    pub caller: Caller,
    /// The name of the caller's desktop, if `--desktop` gave one.
    pub desktop_name: Option<String>,
    /// The command line's options, which apply to everything that the page does.
    pub defaults: Defaults,
    pub started_by: StartedBy,
    /// 0 picks a free port.
    pub port: u16,
}
