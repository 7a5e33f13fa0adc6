//! The mark that identifies the processes of one private desktop, even after they detach.
//!
//! The mark is a random number, inherited in two ways. Anything started with the desktop's environment has the
//! variable. But Chromium overwrites its environment and other programs clear it, so what deskhand starts also has
//! the number as its limit on file locks, which Linux passes on, shows in `/proc` and does not enforce.

use std::fmt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use deskhand_os::Caller;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

pub(crate) const VARIABLE: &str = "DESKHAND_DESKTOP";
/// All marks have 18 digits, so that none is the start of another.
const SMALLEST: u64 = 10u64.pow(17);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark(u64);

impl Mark {
    pub(crate) fn new(random: u64) -> Self {
        Self(SMALLEST + random % (9 * SMALLEST))
    }

    pub fn of(caller: &Caller) -> Option<Self> {
        Self::parse(caller.variable(VARIABLE)?)
    }

    pub(super) fn in_limits_of(pid: u32) -> Option<Self> {
        let limits = std::fs::read_to_string(format!("/proc/{pid}/limits")).ok()?;
        Self::parse(limits.split_once("Max file locks")?.1.split_whitespace().next()?)
    }

    pub fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|&number| number >= SMALLEST).map(Self)
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Marks the command's process. `None` removes the mark that it would inherit.
#[expect(unsafe_code)]
pub(crate) fn apply(command: &mut Command, mark: Option<Mark>) {
    let maximum = getrlimit(Resource::Locks).maximum;
    let limit = Rlimit { current: mark.map(|mark| mark.0).or(maximum), maximum };
    let set_limit = move || {
        // Under a lower hard limit this fails, and the variable alone marks the process.
        let _ = setrlimit(Resource::Locks, limit);
        Ok(())
    };
    // SAFETY: between fork and exec the closure makes one system call: it neither allocates nor locks.
    unsafe { command.pre_exec(set_limit) };
}
