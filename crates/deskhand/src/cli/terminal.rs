//! Whether a person can be asked.

use std::io::IsTerminal;

/// A pipe or a file is no person.
pub fn is_attended() -> bool {
    std::io::stdin().is_terminal()
}

/// After `deskhand … &` another job has the terminal, and reading it would suspend this whole process.
#[cfg(unix)]
pub fn is_background_job() -> bool {
    rustix::termios::tcgetpgrp(std::io::stdin())
        .is_ok_and(|foreground| foreground != rustix::process::getpgrp())
}

#[cfg(not(unix))]
pub fn is_background_job() -> bool {
    false
}
