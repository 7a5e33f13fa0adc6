//! Internal to deskhand: operating system helpers that need no desktop. `caller` has a client's environment, `files`
//! atomic writes, `helper` this program's helper processes, and `unix` and `windows` child processes and the owners
//! of sockets.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod caller;
pub mod files;
pub mod helper;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
mod threads;

pub use caller::{Caller, x11_server};
pub use system::*;
pub use threads::{lock, spawn};

/// Marks the processes of a `ProcessGroup` on Linux, so that those that leave the group are found.
pub const RUN_VARIABLE: &str = "DESKHAND_RULE_RUN";
