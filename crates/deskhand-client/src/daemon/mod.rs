//! The process that keeps live trees and refs between commands. The first command starts it.

pub mod client;
pub mod server;
#[cfg_attr(unix, path = "socket.rs")]
#[cfg_attr(windows, path = "pipe.rs")]
mod transport;
mod wire;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;

use deskhand_base::{Error, ErrorType};
use deskhand_engine::Home;
use deskhand_os::Caller;
pub use wire::Status;

/// Callers share a daemon when they run the same build, on the same desktop, with the same state folder.
fn key(caller: &Caller, desktop: &str) -> io::Result<String> {
    let program = std::env::current_exe()?;
    let build = program.metadata()?;
    let mut hasher = DefaultHasher::new();
    (program, build.len(), build.modified()?, desktop, Home::of(caller).state()).hash(&mut hasher);
    Ok(format!("{:016x}", hasher.finish()))
}

fn unreachable_daemon(cause: impl std::fmt::Display) -> Error {
    ErrorType::InternalError
        .because(format!("Cannot reach deskhand's daemon: {cause}."))
        .with_hint("`deskhand doctor` checks this machine.")
}
