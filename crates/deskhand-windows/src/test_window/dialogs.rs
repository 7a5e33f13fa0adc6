//! Windows' own message box and file dialog. Each returns the line to log.

use std::path::Path;

use windows::Win32::Foundation::HWND;
use windows::Win32::UI::Controls::Dialogs::*;
use windows::Win32::UI::WindowsAndMessaging::{IDOK, MB_OKCANCEL, MessageBoxW};
use windows::core::{HSTRING, PCWSTR, PWSTR, w};

use crate::win32::from_wide;

pub const MESSAGE_BOX_TITLE: &str = "deskhand message box";
pub const FILE_DIALOG_TITLE: &str = "deskhand file dialog";

pub fn ask(owner: HWND) -> String {
    // SAFETY: the strings outlive the call.
    let answer =
        unsafe { MessageBoxW(Some(owner), w!("Go on?"), &HSTRING::from(MESSAGE_BOX_TITLE), MB_OKCANCEL) };
    format!("answer = {}", if answer == IDOK { "OK" } else { "Cancel" })
}

/// The file need not exist, and is not opened.
pub fn choose_file(owner: HWND, folder: &Path) -> String {
    let (mut path, folder, title) = ([0u16; 1024], HSTRING::from(folder), HSTRING::from(FILE_DIALOG_TITLE));
    // With no hook and no template, Windows shows its current dialog.
    let mut request = OPENFILENAMEW {
        lStructSize: size_of::<OPENFILENAMEW>() as u32,
        hwndOwner: owner,
        lpstrFile: PWSTR(path.as_mut_ptr()),
        nMaxFile: path.len() as u32,
        lpstrInitialDir: PCWSTR(folder.as_ptr()),
        lpstrTitle: PCWSTR(title.as_ptr()),
        Flags: OFN_EXPLORER | OFN_HIDEREADONLY | OFN_NOCHANGEDIR | OFN_DONTADDTORECENT,
        ..Default::default()
    };
    // SAFETY: the request states its size and its buffer's, and all that it points to outlives the call.
    match unsafe { GetOpenFileNameW(&mut request) }.as_bool() {
        true => format!("file = {}", from_wide(&path[request.nFileOffset.into()..])),
        false => "no file".to_owned(),
    }
}
