//! The desktop that this process runs on: whether there is one, whether it takes input, and its pixels.

use deskhand_base::{ErrorType, Rect, Result};
use deskhand_os::registry_text;
use windows::Win32::Foundation::HANDLE;
use windows::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows::Win32::System::Registry::HKEY_LOCAL_MACHINE;
use windows::Win32::System::RemoteDesktop::*;
use windows::Win32::System::StationsAndDesktops::*;
use windows::Win32::System::Threading::GetCurrentThreadId;
use windows::Win32::UI::HiDpi::*;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{PWSTR, s, w};

use super::{from_wide, security};

/// Makes coordinates physical pixels on every monitor, in the whole process.
pub fn declare_dpi_awareness() {
    // SAFETY: takes no pointer. It fails where a host program has chosen already, which `PhysicalPixels` covers.
    let _ = unsafe { SetProcessDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2) };
}

/// While this lives, the thread's coordinates are physical pixels, whatever a host program has declared.
pub struct PhysicalPixels(DPI_AWARENESS_CONTEXT);

impl PhysicalPixels {
    pub fn enter() -> Self {
        // SAFETY: takes no pointer.
        Self(unsafe { SetThreadDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2) })
    }

    pub fn is_in_force(&self) -> bool {
        !self.0.0.is_null()
    }

    /// The rectangle around all monitors.
    pub fn virtual_desktop(&self) -> Rect {
        let metrics = [SM_XVIRTUALSCREEN, SM_YVIRTUALSCREEN, SM_CXVIRTUALSCREEN, SM_CYVIRTUALSCREEN];
        // SAFETY: takes no pointer.
        let [x, y, width, height] = metrics.map(|metric| unsafe { GetSystemMetrics(metric) });
        Rect::new(x, y, width, height)
    }
}

impl Drop for PhysicalPixels {
    fn drop(&mut self) {
        if self.is_in_force() {
            // SAFETY: puts back what `enter` was given on this thread, which the value cannot leave.
            unsafe { SetThreadDpiAwarenessContext(self.0) };
        }
    }
}

/// Distinguishes this desktop from the user's others. An elevated terminal counts as another: its daemon must not
/// serve programs that are not elevated.
pub fn desktop_key() -> String {
    format!("session-{}-{:x}", session_of(std::process::id()).unwrap_or(0), security::own_integrity())
}

pub fn session_of(pid: u32) -> Option<u32> {
    let mut session = 0;
    // SAFETY: `session` outlives the call.
    unsafe { ProcessIdToSessionId(pid, &mut session) }.ok().map(|()| session)
}

/// Services and SSH sessions run on a window station that nobody sees.
pub fn require_desktop() -> Result<()> {
    let mut flags = USEROBJECTFLAGS::default();
    // SAFETY: the buffer is `flags`, with its size. The station's handle is borrowed.
    let known = unsafe {
        GetProcessWindowStation().and_then(|station| {
            let size = size_of_val(&flags) as u32;
            GetUserObjectInformationW(HANDLE(station.0), UOI_FLAGS, Some((&raw mut flags).cast()), size, None)
        })
    };
    // A system that makes its desktop on demand does so now, and not inside the first program that is launched.
    // SAFETY: takes no pointer.
    let is_missing = unsafe { GetDesktopWindow() }.is_invalid();
    if is_missing || known.is_ok() && flags.dwFlags & WSF_VISIBLE as u32 == 0 {
        return Err(ErrorType::NoDesktop
            .because("This process has no visible desktop, as in a service or over SSH.")
            .with_hint("Run deskhand in a signed-in user's session."));
    }
    Ok(())
}

/// Why the screen neither shows applications nor takes input now.
pub fn blocker() -> Option<&'static str> {
    match session_state() {
        Some((state, _)) if state == WTSDisconnected => Some("The remote session is disconnected"),
        // The lock screen lies on the user's own desktop, so only the session knows of it.
        Some((_, flags)) if flags == WTS_SESSIONSTATE_LOCK as i32 => Some("The desktop is locked"),
        _ if !is_input_desktop() => Some("A secure screen, such as a consent prompt, covers the desktop"),
        _ => None,
    }
}

fn session_state() -> Option<(WTS_CONNECTSTATE_CLASS, i32)> {
    let (mut buffer, mut size) = (PWSTR::null(), 0);
    // SAFETY: the answer is read only if it has the size and level of this structure, and is freed once.
    unsafe {
        WTSQuerySessionInformationW(None, WTS_CURRENT_SESSION, WTSSessionInfoEx, &mut buffer, &mut size)
            .ok()?;
        let info = buffer.0.cast::<WTSINFOEXW>();
        let state = (size as usize >= size_of::<WTSINFOEXW>() && (*info).Level == 1)
            .then(|| ((*info).Data.WTSInfoExLevel1.SessionState, (*info).Data.WTSInfoExLevel1.SessionFlags));
        WTSFreeMemory(buffer.0.cast());
        state
    }
}

fn is_input_desktop() -> bool {
    let name = |desktop: HDESK| {
        let mut name = [0u16; 256];
        let size = size_of_val(&name) as u32;
        // SAFETY: the buffer is `name`, with its size in bytes.
        let _ = unsafe {
            GetUserObjectInformationW(HANDLE(desktop.0), UOI_NAME, Some(name.as_mut_ptr().cast()), size, None)
        };
        from_wide(&name)
    };
    // SAFETY: the opened handle is closed once; the thread's own is borrowed.
    unsafe {
        // The secure desktop cannot be opened at all.
        let Ok(input) = OpenInputDesktop(DESKTOP_CONTROL_FLAGS(0), false, DESKTOP_READOBJECTS) else {
            return false;
        };
        let is_ours = GetThreadDesktop(GetCurrentThreadId()).is_ok_and(|own| name(own) == name(input));
        let _ = CloseDesktop(input);
        is_ours
    }
}

/// Windows 11 still calls itself 10 in the registry, so the build number is all that is given.
pub fn os_version() -> String {
    let key = r"SOFTWARE\Microsoft\Windows NT\CurrentVersion";
    registry_text(HKEY_LOCAL_MACHINE, key, "CurrentBuildNumber")
        .map_or_else(|| "Windows".to_owned(), |build| format!("Windows build {build}"))
}

pub fn is_wine() -> bool {
    // SAFETY: both names are constants.
    unsafe {
        GetModuleHandleW(w!("ntdll"))
            .is_ok_and(|ntdll| GetProcAddress(ntdll, s!("wine_get_version")).is_some())
    }
}
