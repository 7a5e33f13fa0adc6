//! Whether there is a terminal to ask the user at.

use std::io::IsTerminal;

/// False if standard input is a pipe or a file.
pub fn is_interactive() -> bool {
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
