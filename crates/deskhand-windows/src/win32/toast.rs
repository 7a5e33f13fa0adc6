//! Toasts, as the balloon of a notification icon. Windows 10 and later show that as a toast. Unlike the toast API
//! it needs no shortcut or registry entry, and takes plain text and not XML.

use std::time::Duration;

use deskhand_backend::Toast;
use deskhand_base::Result;
use deskhand_os::spawn;
use windows::Win32::UI::Shell::*;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::w;

use super::failure;
use super::message_thread::MessageThread;

/// Removing the icon takes its toast away too.
const SHOWN: Duration = Duration::from_secs(15);

pub fn show(toast: &Toast) -> Result<()> {
    let toast = toast.clone();
    let owner = MessageThread::start("deskhand-toast", move || {
        let icon = Icon::add(&toast)?;
        Ok(move |message: &MSG| {
            let _kept = &icon;
            // SAFETY: the message is one that this thread has just taken from its queue.
            unsafe { DispatchMessageW(message) };
        })
    })?;
    let linger = move || {
        std::thread::sleep(SHOWN);
        drop(owner);
    };
    spawn("deskhand-toast-timer", linger).map(drop)
}

struct Icon(NOTIFYICONDATAW);

impl Icon {
    fn add(toast: &Toast) -> Result<Self> {
        let (extended, style) = Default::default();
        // SAFETY: the class and the icon are the system's own. The window is destroyed on this thread.
        let (window, icon) = unsafe {
            let window =
                CreateWindowExW(extended, w!("STATIC"), None, style, 0, 0, 0, 0, None, None, None, None);
            (window.map_err(|cause| failure("show a toast", cause))?, LoadIconW(None, IDI_INFORMATION))
        };
        let icon = Self(NOTIFYICONDATAW {
            cbSize: size_of::<NOTIFYICONDATAW>() as u32,
            hWnd: window,
            uID: 1,
            uFlags: NIF_ICON | NIF_TIP | NIF_INFO,
            hIcon: icon.unwrap_or_default(),
            szTip: fitted("deskhand"),
            // An empty text would mean "remove the balloon".
            szInfo: fitted(if toast.body.is_empty() { " " } else { &toast.body }),
            szInfoTitle: fitted(&toast.title),
            dwInfoFlags: if toast.is_urgent { NIIF_WARNING } else { NIIF_INFO },
            ..Default::default()
        });
        // SAFETY: the structure outlives the call, and its texts end in zeros.
        match unsafe { Shell_NotifyIconW(NIM_ADD, &icon.0) }.as_bool() {
            true => Ok(icon),
            false => Err(failure("show a toast", "the desktop has no notification area.")),
        }
    }
}

impl Drop for Icon {
    fn drop(&mut self) {
        // SAFETY: the structure outlives the call, and the window is this thread's.
        unsafe {
            let _ = Shell_NotifyIconW(NIM_DELETE, &self.0);
            let _ = DestroyWindow(self.0.hWnd);
        }
    }
}

/// As many whole characters as fit before the final zero.
fn fitted<const N: usize>(text: &str) -> [u16; N] {
    let (mut buffer, mut used) = ([0; N], 0);
    for character in text.chars() {
        if used + character.len_utf16() >= N {
            break;
        }
        used += character.encode_utf16(&mut buffer[used..]).len();
    }
    buffer
}
