//! The environment that Windows gives a user's programs at sign-in.

use windows::Win32::Foundation::HANDLE;
use windows::Win32::Security::{TOKEN_DUPLICATE, TOKEN_QUERY};
use windows::Win32::System::Environment::{CreateEnvironmentBlock, DestroyEnvironmentBlock};
use windows::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};
use windows::core::{Owned, PCWSTR, Result};

/// The system's and the user's variables, whatever this process has inherited. Empty if Windows refuses them.
pub fn user_variables() -> Vec<(String, String)> {
    let split =
        |entry: &String| entry.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    // An entry such as `=C:=C:\` is a drive's current folder, and no variable.
    entries().unwrap_or_default().iter().filter_map(split).filter(|(name, _)| !name.is_empty()).collect()
}

fn entries() -> Result<Vec<String>> {
    let (mut token, mut block, mut entries) = (HANDLE::default(), std::ptr::null_mut(), Vec::new());
    // SAFETY: the token is ours to close. The block is a run of zero-ended strings up to an empty one, and is freed
    // after its last use.
    unsafe {
        OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY | TOKEN_DUPLICATE, &mut token)?;
        let token = Owned::new(token);
        CreateEnvironmentBlock(&mut block, Some(*token), false)?;
        let mut entry = PCWSTR(block.cast());
        while !entry.is_empty() {
            entries.extend(entry.to_string().ok());
            entry = PCWSTR(entry.0.add(entry.len() + 1));
        }
        let _ = DestroyEnvironmentBlock(block);
    }
    Ok(entries)
}
