//! Internal to deskhand: what it needs of the operating system apart from a desktop. These are the caller's environment,
//! files that are written whole, threads, child processes and the owners of sockets.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod caller;
pub mod files;
mod nesting;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
mod threads;

pub use caller::Caller;
pub use nesting::x11_server;
pub use system::*;
pub use threads::{lock, spawn};

/// Marks the processes of a `ProcessGroup` on Linux, so that those that leave the group are found.
pub const RUN_VARIABLE: &str = "DESKHAND_RULE_RUN";
