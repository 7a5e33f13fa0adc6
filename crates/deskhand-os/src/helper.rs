//! Helper processes: this program started again for one job, such as one that must outlast a command.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::own_program;

const ARGUMENT: &str = "--helper";

static IS_AVAILABLE: AtomicBool = AtomicBool::new(false);

/// The job that this process was started for. `main` calls this first, and so promises to do every job.
pub fn requested() -> Option<String> {
    IS_AVAILABLE.store(true, Ordering::Relaxed);
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|first| first == ARGUMENT).and(arguments.next())?.into_string().ok()
}

/// `None` in a program that uses the library, which cannot be started again.
pub fn command(job: &str) -> Option<Command> {
    let mut command = own_program().ok().filter(|_| IS_AVAILABLE.load(Ordering::Relaxed))?;
    command.args([ARGUMENT, job]);
    Some(command)
}
