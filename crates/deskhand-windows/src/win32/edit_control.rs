//! Windows' own edit and rich edit controls, which Windows Forms and MFC wrap.

use deskhand_backend::Progress;
use deskhand_base::Result;
use windows::Win32::Foundation::{LPARAM, WPARAM};
use windows::Win32::UI::WindowsAndMessaging::{SMTO_NORMAL, SendMessageTimeoutW, WM_GETTEXTLENGTH};
use windows::core::HSTRING;

use super::window::{Handle, unresponsive};

const EM_SETSEL: u32 = 0xB1;
const EM_REPLACESEL: u32 = 0xC2;
const CAN_UNDO: usize = 1;

pub struct EditControl(Handle);

impl EditControl {
    pub fn from_bits(bits: i32) -> Option<Self> {
        // Windows Forms' classes are like `WindowsForms10.EDIT.app.0`.
        let is_edit = |part: &str| part == "edit" || part.starts_with("richedit");
        Handle::from_bits(bits)
            .filter(|window| window.class().to_lowercase().split('.').any(is_edit))
            .map(Self)
    }

    pub fn append(&self, text: &str, progress: &Progress) -> Result<()> {
        let end = self.send(WM_GETTEXTLENGTH, 0, 0, progress)?;
        self.send(EM_SETSEL, end, end.cast_signed(), progress)?;
        let text = HSTRING::from(text.replace('\n', "\r\n"));
        self.send(EM_REPLACESEL, CAN_UNDO, text.as_ptr() as isize, progress).map(drop)
    }

    fn send(&self, message: u32, first: usize, second: isize, progress: &Progress) -> Result<usize> {
        let limit = progress.reply_timeout().as_millis().min(i32::MAX as u128) as u32;
        let (window, first, second, mut answer) = (self.0.raw(), WPARAM(first), LPARAM(second), 0);
        // SAFETY: the only pointer among the parameters is a string that outlives the call. The system copies it
        // to the other process.
        let sent = unsafe {
            SendMessageTimeoutW(window, message, first, second, SMTO_NORMAL, limit, Some(&raw mut answer))
        };
        if sent.0 == 0 { Err(unresponsive(self.0.pid(), "its field's messages")) } else { Ok(answer) }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use deskhand_backend::Cancel;
    use windows::Win32::UI::WindowsAndMessaging::*;
    use windows::core::{PCWSTR, w};

    use super::*;

    fn window(class: PCWSTR) -> windows::Win32::Foundation::HWND {
        let (plain, multiline) =
            (WINDOW_EX_STYLE(0), WINDOW_STYLE(ES_MULTILINE as u32 | ES_AUTOVSCROLL as u32));
        // SAFETY: the strings are static, and the window ends with the test's thread.
        unsafe {
            CreateWindowExW(plain, class, w!("a🙂"), multiline, 0, 0, 300, 200, None, None, None, None)
        }
        .unwrap()
    }

    #[test]
    fn text_goes_after_what_an_edit_control_holds() {
        let edit = window(w!("EDIT"));
        let progress = Progress::new(Duration::from_secs(30), Cancel::default());
        EditControl::from_bits(edit.0 as i32).unwrap().append("Я\nb", &progress).unwrap();
        let mut units = [0; 16];
        // SAFETY: the buffer's length goes with it.
        let length = unsafe { GetWindowTextW(edit, &mut units) };
        assert_eq!(String::from_utf16_lossy(&units[..length as usize]), "a🙂Я\r\nb");
        assert!(EditControl::from_bits(window(w!("STATIC")).0 as i32).is_none());
    }
}
