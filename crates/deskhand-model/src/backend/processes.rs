use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Caller, Result};

pub trait Processes: Send + Sync {
    fn list(&self) -> Result<Vec<Process>>;

    /// `None` once it has ended.
    fn get(&self, pid: u32) -> Option<Process>;

    /// Where the caller's shell would find `program`. `invalid_parameter`, with a hint, if nowhere.
    fn locate(&self, program: &str, caller: &Caller) -> Result<PathBuf>;

    /// Starts it with accessibility on and with none of this process's pipes. It outlives deskhand.
    fn launch(&self, launch: &Launch<'_>) -> Result<Box<dyn Launched>>;

    /// The program and leading arguments that open an address in the default browser.
    fn url_opener(&self) -> (String, Vec<String>);
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Process {
    pub pid: u32,
    pub parent_pid: u32,
    /// The program's file name, without `.exe`. For a script, the script's and not its interpreter's.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// In the platform's own units. With `pid`, which is reused, it names one process for good.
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

/// A started program. Dropping this leaves it running, and leaves no zombie when it ends.
pub trait Launched: Send {
    fn pid(&self) -> u32;

    /// Its exit status once it has ended; 128 plus the number for a signal.
    fn exit_status(&mut self) -> Option<i32>;
}
