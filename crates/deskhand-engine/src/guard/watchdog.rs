//! A helper process that releases the buttons and keys of a deskhand that is killed while it holds them.

use std::io;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::time::Duration;

use deskhand_backend::{Backend, Cancel, Progress};
use deskhand_base::Result;
use deskhand_os::{Caller, detach, helper};

use super::input_lock;

pub const HELPER: &str = "watchdog";

/// Dropping this ends the helper before it has done anything.
pub(crate) struct Watchdog(Child);

impl Watchdog {
    /// Without a helper, the next command releases what was left down.
    pub fn start(caller: &Caller) -> Option<Self> {
        let mut command = helper::command(HELPER)?;
        detach(&mut command).envs(&caller.variables).stdin(Stdio::piped()).spawn().ok().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The helper process. Its standard input closes when its parent dies.
pub fn serve(connect: impl FnOnce() -> Result<Arc<dyn Backend>>) -> Result<()> {
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    let backend = connect()?;
    let _lock =
        input_lock::acquire(&backend.about().display, &Progress::new(Duration::ZERO, Cancel::default()))?;
    backend.input()?.restore()
}
