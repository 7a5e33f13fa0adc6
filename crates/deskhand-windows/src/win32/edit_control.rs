//! Windows' own edit and rich edit controls, which Windows Forms and MFC wrap.

use std::ops::Range;

use deskhand_backend::{Progress, TextSelection, text_before};
use deskhand_base::Result;
use windows::Win32::UI::WindowsAndMessaging::{ES_MULTILINE, ES_READONLY, WM_GETTEXTLENGTH};
use windows::core::HSTRING;

use super::window::Handle;

const EM_GETSEL: u32 = 0xB0;
const EM_SETSEL: u32 = 0xB1;
const EM_SCROLLCARET: u32 = 0xB7;
const EM_REPLACESEL: u32 = 0xC2;
const CAN_UNDO: usize = 1;

pub struct EditControl(Handle);

impl EditControl {
    pub fn of(window: Handle) -> Option<Self> {
        (window.is_of_class("edit") || window.class().to_lowercase().contains("richedit"))
            .then_some(Self(window))
    }

    /// The field of a spinner.
    pub fn inside(window: Handle) -> Option<Self> {
        window.descendants().into_iter().find(|child| child.is_of_class("edit")).map(Self)
    }

    pub fn is_read_only(&self) -> bool {
        self.0.style().0 & ES_READONLY as u32 != 0
    }

    pub fn takes_lines(window: Handle) -> bool {
        window.style().0 & ES_MULTILINE as u32 != 0 && Self::of(window).is_some()
    }

    pub fn append(&self, text: &str, progress: &Progress) -> Result<()> {
        let end = self.0.send(WM_GETTEXTLENGTH, 0, 0, progress)?;
        self.0.send(EM_SETSEL, end, end.cast_signed(), progress)?;
        let text = HSTRING::from(text.replace('\n', "\r\n"));
        self.0.send(EM_REPLACESEL, CAN_UNDO, text.as_ptr() as isize, progress).map(drop)
    }

    /// Unlike setting its text, this counts as the user's edit.
    pub fn replace_all(&self, text: &str, progress: &Progress) -> Result<()> {
        self.0.send(EM_SETSEL, 0, -1, progress)?;
        self.0.send(EM_REPLACESEL, CAN_UNDO, HSTRING::from(text).as_ptr() as isize, progress).map(drop)
    }

    /// A password's field gives no text to another process.
    pub fn text(&self, progress: &Progress) -> Result<String> {
        let text = self.0.text(progress)?;
        // A rich edit control gives CRLF, and counts it as one.
        Ok(if self.0.class().to_lowercase().contains("richedit") { text.replace("\r\n", "\n") } else { text })
    }

    pub fn select(&self, range: Range<usize>, progress: &Progress) -> Result<()> {
        let text = self.text(progress)?;
        let [start, end] =
            [range.start, range.end].map(|position| text_before(&text, position).encode_utf16().count());
        self.0.send(EM_SETSEL, start, end.cast_signed(), progress)?;
        self.0.send(EM_SCROLLCARET, 0, 0, progress).map(drop)
    }

    pub fn selection(&self, progress: &Progress) -> Result<Option<TextSelection>> {
        let (mut start, mut end) = (0_u32, 0_u32);
        self.0.send(EM_GETSEL, &raw mut start as usize, &raw mut end as isize, progress)?;
        let units: Vec<u16> = self.text(progress)?.encode_utf16().collect();
        let part = |from: u32, to: usize| units.get(from as usize..to).map(String::from_utf16_lossy);
        let parts = part(0, start as usize).zip(part(start, end as usize)).zip(part(end, units.len()));
        Ok(parts.map(|((before, selected), after)| TextSelection { before, selected, after }))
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
    fn a_range_after_an_emoji_and_a_line_break_is_selected() {
        let progress = Progress::new(Duration::from_secs(30), Cancel::default());
        let edit = EditControl::of(Handle::new(window(w!("EDIT"))).unwrap()).unwrap();
        edit.append("\none two", &progress).unwrap();
        edit.select(3..6, &progress).unwrap();
        let TextSelection { before, selected, after } = edit.selection(&progress).unwrap().unwrap();
        assert_eq!([before, selected, after], ["a🙂\r\n", "one", " two"]);
    }

    #[test]
    fn text_goes_after_what_an_edit_control_holds() {
        let edit = window(w!("EDIT"));
        let progress = Progress::new(Duration::from_secs(30), Cancel::default());
        EditControl::of(Handle::new(edit).unwrap()).unwrap().append("Я\nb", &progress).unwrap();
        let mut units = [0; 16];
        // SAFETY: the buffer's length goes with it.
        let length = unsafe { GetWindowTextW(edit, &mut units) };
        assert_eq!(String::from_utf16_lossy(&units[..length as usize]), "a🙂Я\r\nb");
        assert!(EditControl::of(Handle::new(window(w!("STATIC"))).unwrap()).is_none());
    }
}
