//! Hands a child more pipes than its three standard handles.

use std::io;
use std::os::windows::io::AsRawHandle;

use windows::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation};

/// Lets programs that `std::process` starts inherit the handle, and gives the number that it has in them.
pub fn make_inheritable(handle: &impl AsRawHandle) -> io::Result<usize> {
    let handle = handle.as_raw_handle();
    // SAFETY: the handle is borrowed, so it outlives the call.
    unsafe { SetHandleInformation(HANDLE(handle), HANDLE_FLAG_INHERIT.0, HANDLE_FLAG_INHERIT) }?;
    Ok(handle as usize)
}
