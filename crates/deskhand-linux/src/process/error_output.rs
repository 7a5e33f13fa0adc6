//! Keeps the standard error of a launched program, in a file with no name.
//!
//! A pipe would block the program when it is full, and kill it once deskhand has ended. The file goes when the last
//! process that has it ends.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::sync::Weak;
use std::time::Duration;

use deskhand_os::Caller;
use rustix::fs::FallocateFlags;
use rustix::process::{Resource, getrlimit};

/// Lets any deskhand tell this file from a terminal or a log of the program's own.
const PREFIX: &str = "deskhand-stderr-";
const KEPT_BYTES: u64 = 16 * 1024;
const TRIM_INTERVAL: Duration = Duration::from_secs(2);

pub(crate) fn create(caller: &Caller) -> Option<File> {
    // The kernel kills a program that writes past this limit.
    if getrlimit(Resource::Fsize).current.is_some() {
        return None;
    }
    let folder = caller.resolve(caller.variable("TMPDIR").unwrap_or("/tmp").as_ref());
    Some(tempfile::Builder::new().prefix(PREFIX).append(true).tempfile_in(folder).ok()?.into_file())
}

/// The file of a process that deskhand launched, or that inherited the file from such a process.
pub(crate) fn of(pid: u32) -> Option<File> {
    let link = format!("/proc/{pid}/fd/2");
    fs::read_link(&link).ok()?.file_name()?.to_str()?.starts_with(PREFIX).then(|| File::open(link).ok())?
}

pub(crate) fn tail(file: &File) -> String {
    let mut bytes = vec![0; KEPT_BYTES as usize];
    let length = file.read_at(&mut bytes, start_of_tail(file)).unwrap_or(0);
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}

/// Periodically frees the disk space of all but the tail, until the file is dropped.
pub(crate) fn keep_short(file: &Weak<File>) {
    while let Some(file) = file.upgrade() {
        let free = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        let _ = rustix::fs::fallocate(&file, free, 0, start_of_tail(&file));
        drop(file);
        std::thread::sleep(TRIM_INTERVAL);
    }
}

fn start_of_tail(file: &File) -> u64 {
    file.metadata().map_or(0, |about| about.len().saturating_sub(KEPT_BYTES))
}
