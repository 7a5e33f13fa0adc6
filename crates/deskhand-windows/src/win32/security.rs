//! Users and integrity levels.

use deskhand_base::{ErrorType, Result};
use windows::Win32::Foundation::{E_ACCESSDENIED, HANDLE, HLOCAL, LocalFree};
use windows::Win32::Security::Authorization::*;
use windows::Win32::Security::*;
use windows::Win32::System::Threading::{OpenProcess, OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION};
use windows::core::{HSTRING, Owned, PWSTR};

use super::failure;
use crate::logic::hresult::ELEVATION_HINT;

const MEDIUM_INTEGRITY: u32 = 0x2000;
const HIGH_INTEGRITY: u32 = 0x3000;

/// A security descriptor, in SDDL, that lets only this user open a named pipe: not over the network, and from no
/// process of lower integrity than this one.
pub fn private_pipe_sddl() -> Result<String> {
    let user = sid_of(std::process::id(), TokenUser).map_err(|cause| failure("identify this user", cause))?;
    Ok(format!("D:P(D;;GA;;;NU)(A;;GA;;;{user})S:(ML;;NWNR;;;S-1-16-{})", own_integrity()))
}

/// Leaves a folder, and what is in it, to this user and the system alone. A file system without rights, such as
/// FAT, is left as it is.
pub fn make_private(folder: &std::path::Path) -> std::io::Result<()> {
    const UNSUPPORTED: [u32; 2] = [1, 50];
    let user = sid_of(std::process::id(), TokenUser)?;
    let sddl = HSTRING::from(format!("D:P(A;OICI;FA;;;{user})(A;OICI;FA;;;SY)"));
    let (mut descriptor, mut rights) = (PSECURITY_DESCRIPTOR::default(), std::ptr::null_mut());
    let (mut present, mut defaulted) = Default::default();
    let what = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    // SAFETY: `rights` points into `descriptor`, which is freed once, after its last use.
    let status = unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(&sddl, SDDL_REVISION_1, &mut descriptor, None)?;
        let descriptor = Owned::new(HLOCAL(descriptor.0));
        GetSecurityDescriptorDacl(
            PSECURITY_DESCRIPTOR(descriptor.0),
            &mut present,
            &mut rights,
            &mut defaulted,
        )?;
        SetNamedSecurityInfoW(&HSTRING::from(folder), SE_FILE_OBJECT, what, None, None, Some(rights), None)
    };
    if UNSUPPORTED.contains(&status.0) { Ok(()) } else { Ok(status.ok()?) }
}

/// Whether this user runs that process. Anyone can create a pipe of any name, so a client asks this of the
/// pipe's server before it sends anything.
pub fn is_same_user(pid: u32) -> bool {
    matches!((sid_of(pid, TokenUser), sid_of(std::process::id(), TokenUser)), (Ok(its), Ok(ours)) if its == ours)
}

pub fn own_integrity() -> u32 {
    integrity_of(std::process::id()).unwrap_or(MEDIUM_INTEGRITY)
}

pub fn is_elevated() -> bool {
    own_integrity() >= HIGH_INTEGRITY
}

/// Windows silently drops input to a process of higher integrity.
pub fn require_drivable(pid: u32) -> Result<()> {
    if is_above(integrity_of(pid), own_integrity()) {
        return Err(ErrorType::ElevatedTarget
            .because(format!(
                "Process {pid} runs with higher rights than deskhand, so Windows blocks access to it."
            ))
            .with_hint(ELEVATION_HINT));
    }
    Ok(())
}

fn is_above(target: windows::core::Result<u32>, own: u32) -> bool {
    match target {
        Ok(level) => level > own,
        // The token of a system process, or of one that another administrator started, is closed to us.
        Err(error) => error.code() == E_ACCESSDENIED && own < HIGH_INTEGRITY,
    }
}

fn integrity_of(pid: u32) -> windows::core::Result<u32> {
    let label = sid_of(pid, TokenIntegrityLevel)?;
    Ok(label.rsplit('-').next().and_then(|level| level.parse().ok()).unwrap_or(MEDIUM_INTEGRITY))
}

/// `class` is `TokenUser` or `TokenIntegrityLevel`, whose answers both begin with a `SID_AND_ATTRIBUTES`.
fn sid_of(pid: u32, class: TOKEN_INFORMATION_CLASS) -> windows::core::Result<String> {
    // Aligned for the pointer, and larger than that structure and the longest SID together.
    let mut answer = [0usize; 32];
    let (mut token, mut text, mut needed) = (HANDLE::default(), PWSTR::null(), 0);
    // SAFETY: both handles are ours to close. The SID points into `answer`, and `text` is freed once.
    unsafe {
        let process = Owned::new(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, pid)?);
        OpenProcessToken(*process, TOKEN_QUERY, &mut token)?;
        let token = Owned::new(token);
        GetTokenInformation(
            *token,
            class,
            Some(answer.as_mut_ptr().cast()),
            size_of_val(&answer) as u32,
            &mut needed,
        )?;
        ConvertSidToStringSidW((*answer.as_ptr().cast::<SID_AND_ATTRIBUTES>()).Sid, &mut text)?;
        let sid = String::from_utf16_lossy(text.as_wide());
        LocalFree(Some(HLOCAL(text.0.cast())));
        Ok(sid)
    }
}

#[cfg(test)]
mod tests {
    use windows::Win32::Foundation::E_INVALIDARG;

    use super::*;

    #[test]
    fn only_a_higher_or_a_closed_token_is_elevated() {
        assert!(is_above(Ok(HIGH_INTEGRITY), MEDIUM_INTEGRITY));
        assert!(is_above(Err(E_ACCESSDENIED.into()), MEDIUM_INTEGRITY));
        assert!(!is_above(Ok(MEDIUM_INTEGRITY), MEDIUM_INTEGRITY));
        assert!(!is_above(Ok(MEDIUM_INTEGRITY), HIGH_INTEGRITY));
        // A process that has ended.
        assert!(!is_above(Err(E_INVALIDARG.into()), MEDIUM_INTEGRITY));
    }

    #[test]
    fn the_pipe_admits_this_user_alone() {
        let sddl = private_pipe_sddl().unwrap();
        assert!(
            sddl.starts_with("D:P(D;;GA;;;NU)(A;;GA;;;S-1-5-") && sddl.matches("(A;").count() == 1,
            "{sddl}"
        );
        assert!(is_same_user(std::process::id()));
        assert!(!is_same_user(0));
    }
}
