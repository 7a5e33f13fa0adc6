use std::path::{Path, PathBuf};
use std::time::Duration;

use deskhand_base::Result;
use deskhand_os::Caller;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub trait Processes: Send + Sync {
    /// The processes on this desktop, and those on no desktop.
    fn list(&self) -> Result<Vec<Process>>;

    /// `None` once the process has ended.
    fn get(&self, pid: u32) -> Option<Process>;

    /// Call this while the process runs, to learn later how it ended. A browser reports its own crashes.
    fn watch(&self, _process: &Process) -> Option<Box<dyn ProcessWatch>> {
        None
    }

    /// How long the process's threads have run or waited for a processor. It stands still while the process is idle.
    fn busy_time(&self, _pid: u32) -> Option<Duration> {
        None
    }

    /// Where the caller's shell would find `program`. `invalid_parameter`, with a hint, if nowhere. A name that the
    /// system starts without a file, such as a Store application's id, is returned as a relative path.
    fn locate(&self, program: &str, caller: &Caller) -> Result<PathBuf>;

    /// Starts a program with accessibility on and without this process's pipes. The program outlives deskhand.
    fn launch(&self, launch: &Launch<'_>) -> Result<Box<dyn Launched>>;

    /// Ends a process at once, unless its id has gone to another.
    fn kill(&self, _process: &Process) {}

    /// What is known of how `program`, from `locate`, leaves its window to another process.
    fn handover(&self, _program: &Path) -> Handover {
        Handover::default()
    }

    /// The program and leading arguments that open an address in the default browser.
    fn url_opener(&self) -> (String, Vec<String>);
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Process {
    pub pid: u32,
    pub parent_pid: u32,
    /// The program's file name, without `.exe`. For a script, the script's and not its interpreter's.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// In the platform's own units. Together with `pid`, which is reused, this identifies a process uniquely.
    #[serde(rename = "startToken")]
    pub start_time: u64,
}

/// Whether `wanted` is the program `name`, in any letter case, with or without `.exe`.
pub fn same_program(wanted: &str, name: &str) -> bool {
    let plain = |name: &str| {
        let name = name.trim().to_lowercase();
        name.strip_suffix(".exe").map(str::to_owned).unwrap_or(name)
    };
    !name.is_empty() && plain(wanted) == plain(name)
}

pub struct Launch<'a> {
    /// From `Processes::locate`.
    pub program: &'a Path,
    pub args: &'a [String],
    pub caller: &'a Caller,
}

/// How a launcher differs from one that exits with 0 and leaves the window to a process of its own name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handover {
    /// The other programs that may show its window.
    pub programs: &'static [&'static str],
    /// An exit status that means success, as 0 does.
    pub success_status: i32,
    /// It opens a new window each time, so one that was open before is never the result.
    pub always_opens_window: bool,
}

/// A started program. Dropping this leaves it running, and leaves no zombie when it ends.
pub trait Launched: Send {
    /// For a Store application, this may be a process that was running before.
    fn pid(&self) -> u32;

    /// The exit status once the program has ended: 128 plus the number for a signal.
    fn exit_status(&mut self) -> Option<i32>;

    /// The tail of the program's standard error.
    fn error_output(&self) -> String;
}

pub trait ProcessWatch: Send {
    /// `None` while the process runs.
    fn exit(&self) -> Option<Exit>;

    /// The tail of the process's standard error, if deskhand launched it.
    fn error_output(&self) -> String;
}

/// How a process ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    Status(i32),
    /// By a signal from outside, such as `signal 15 (SIGTERM)`.
    Killed(String),
    /// By a fault of its own, such as `signal 11 (SIGSEGV)` or `exception 0xC0000005`.
    Fault(String),
    /// Only the parent process could learn the status.
    Unknown,
}
