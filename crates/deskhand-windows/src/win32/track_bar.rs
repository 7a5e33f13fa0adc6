//! Windows' own slider, which Windows Forms and MFC wrap.

use deskhand_backend::Progress;
use deskhand_base::Result;
use deskhand_tree::Range;
use windows::Win32::UI::WindowsAndMessaging::*;

use super::window::Handle;

const TBM_GETPOS: u32 = WM_USER;
const TBM_GETRANGEMIN: u32 = WM_USER + 1;
const TBM_GETRANGEMAX: u32 = WM_USER + 2;
const TBM_SETPOS: u32 = WM_USER + 5;
const TBS_VERT: u32 = 2;
const REDRAW: usize = 1;

pub struct TrackBar(Handle);

impl TrackBar {
    /// Only one that runs from left to right. Windows Forms counts the others from their far end.
    pub fn of(window: Handle) -> Option<Self> {
        let is_plain =
            window.style().0 & TBS_VERT == 0 && !window.extended_style().contains(WS_EX_RTLREADING);
        (is_plain && window.is_of_class("msctls_trackbar32")).then_some(Self(window))
    }

    pub fn range(&self, progress: &Progress) -> Result<Range> {
        let ask = |message| self.0.send(message, 0, 0, progress).map(|answer| f64::from(answer as i32));
        Ok(Range {
            minimum: ask(TBM_GETRANGEMIN)?,
            maximum: ask(TBM_GETRANGEMAX)?,
            current: ask(TBM_GETPOS)?,
        })
    }

    /// Moves it, and tells its parent as a drag does.
    pub fn set(&self, position: i32, progress: &Progress) -> Result<()> {
        self.0.send(TBM_SETPOS, REDRAW, position as isize, progress)?;
        let Some(parent) = self.0.parent() else { return Ok(()) };
        for SCROLLBAR_COMMAND(step) in [SB_THUMBTRACK, SB_THUMBPOSITION, SB_ENDSCROLL] {
            parent.send(
                WM_HSCROLL,
                usize::from(position as u16) << 16 | step as usize,
                self.0.raw().0 as isize,
                progress,
            )?;
        }
        Ok(())
    }
}
