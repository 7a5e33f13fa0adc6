//! Keeps the standard error of a launched program, in a file that goes when the last process that has it ends.
//!
//! A pipe would block the program when it is full, and fail once deskhand has ended.

use std::fs::{File, OpenOptions};
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use windows::Win32::Storage::FileSystem::FILE_FLAG_DELETE_ON_CLOSE;

const KEPT_BYTES: u64 = 16 * 1024;
/// Where a program's file says that its PE header is, and where in that its subsystem is.
const HEADER_POINTER: u64 = 0x3C;
const SUBSYSTEM: u64 = 92;
const WINDOWS_GUI: u16 = 2;

/// A file that a child can inherit. A console program's errors belong in its window, so it gets none.
pub fn create_for(program: &Path) -> Option<File> {
    if subsystem(program)? != WINDOWS_GUI {
        return None;
    }
    let mut options = OpenOptions::new();
    options.read(true).append(true).create_new(true).custom_flags(FILE_FLAG_DELETE_ON_CLOSE.0);
    let made = tempfile::Builder::new()
        .prefix("deskhand-stderr-")
        .disable_cleanup(true)
        .make(|path| options.open(path));
    let file = made.ok()?.into_file();
    deskhand_os::make_inheritable(&file).ok()?;
    Some(file)
}

pub fn tail(file: &File) -> String {
    let start = file.metadata().map_or(0, |about| about.len().saturating_sub(KEPT_BYTES));
    let mut bytes = vec![0; KEPT_BYTES as usize];
    let length = file.seek_read(&mut bytes, start).unwrap_or(0);
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}

fn subsystem(program: &Path) -> Option<u16> {
    let (file, mut header, mut subsystem) = (File::open(program).ok()?, [0; 4], [0; 2]);
    file.seek_read(&mut header, HEADER_POINTER).ok()?;
    file.seek_read(&mut subsystem, u64::from(u32::from_le_bytes(header)) + SUBSYSTEM).ok()?;
    Some(u16::from_le_bytes(subsystem))
}
