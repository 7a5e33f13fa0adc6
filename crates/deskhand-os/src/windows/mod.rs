//! Windows.
#![allow(unsafe_code, reason = "every call into Windows is unsafe")]

mod connections;
mod environment;
mod pipes;
mod process_group;
mod registry;

use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use connections::is_own_user;
pub(crate) use environment::user_variables;
pub use pipes::make_inheritable;
pub use process_group::ProcessGroup;
pub use registry::{registered_programs, registry_text};
use windows::Win32::System::Threading::{
    CREATE_NO_WINDOW, OpenProcess, PROCESS_NAME_WIN32, PROCESS_QUERY_LIMITED_INFORMATION,
    QueryFullProcessImageNameW,
};
use windows::core::{Owned, PWSTR};

/// A command for this very program, with no console window.
pub fn own_program() -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.creation_flags(CREATE_NO_WINDOW.0);
    Ok(command)
}

/// Gives the child no standard streams. With no console, it misses the terminal's signals already.
pub fn detach(command: &mut Command) -> &mut Command {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null())
}

/// Windows shows no user's command line to another, so a link in one stays secret and needs no such check.
pub fn is_another_user(_port: u16, _peer: u16) -> bool {
    false
}

pub(crate) fn is_descriptor(_path: &Path) -> bool {
    false
}

/// The file that a process runs.
pub fn program_of(pid: u32) -> io::Result<PathBuf> {
    let mut name = vec![0; 32_768];
    let mut length = name.len() as u32;
    // SAFETY: the handle is new and closed once, and `length` is the size of the buffer.
    unsafe {
        let process = Owned::new(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, pid)?);
        QueryFullProcessImageNameW(*process, PROCESS_NAME_WIN32, PWSTR(name.as_mut_ptr()), &mut length)?;
    }
    Ok(String::from_utf16_lossy(&name[..length as usize]).into())
}
