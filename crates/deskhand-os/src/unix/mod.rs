//! Linux.

mod ports;
mod process_group;

use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

pub use ports::{Ports, is_another_user, is_own_user};
pub use process_group::ProcessGroup;
use rustix::io::FdFlags;

/// A command for this very program, even after an upgrade has replaced its file.
pub fn own_program() -> io::Result<Command> {
    Ok(Command::new("/proc/self/exe"))
}

/// Whether the path names an open file of a process, as `/dev/stdout` does.
pub(crate) fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/proc") || path.starts_with("/dev/fd")
}

fn numbers_in(folder: &str) -> impl Iterator<Item = i32> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// Gives the child its own session, so that the terminal's signals miss it, and none of this process's files.
#[expect(unsafe_code)]
pub fn detach(command: &mut Command) -> &mut Command {
    // Files that this process was started with do not close on exec, unlike those that it opened.
    let open: Vec<_> = numbers_in("/proc/self/fd").collect();
    let prepare = move || {
        for &fd in open.iter().filter(|&&fd| fd > 2) {
            // SAFETY: the child has one thread, so nothing closes the number meanwhile. If it is closed
            // already, the call fails and does nothing.
            let _ = rustix::io::fcntl_setfd(unsafe { BorrowedFd::borrow_raw(fd) }, FdFlags::CLOEXEC);
        }
        rustix::process::setsid()?;
        Ok(())
    };
    // SAFETY: between fork and exec the closure only makes system calls: it neither allocates nor locks.
    unsafe { command.pre_exec(prepare) }.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null())
}

/// Only Windows has a register of programs beside PATH.
pub fn registered_programs(_program: &str) -> Vec<std::path::PathBuf> {
    Vec::new()
}

/// Only Windows keeps a user's environment apart from any process.
pub(crate) fn user_variables() -> Vec<(String, String)> {
    Vec::new()
}

/// The file that a process runs.
pub fn program_of(pid: u32) -> io::Result<std::path::PathBuf> {
    fs::read_link(format!("/proc/{pid}/exe"))
}
