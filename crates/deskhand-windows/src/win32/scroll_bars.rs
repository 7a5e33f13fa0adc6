//! Scrolling a control through its window, where it offers no Scroll pattern.

use deskhand_backend::{Direction, Progress};
use deskhand_base::Result;
use windows::Win32::UI::WindowsAndMessaging::*;

use super::session::PhysicalPixels;
use super::window::Handle;

/// A wheel's message counts its notches in 16 bits.
const NOTCHES_AT_ONCE: u32 = 250;

/// A grid of Windows Forms has its bars as child windows.
pub fn scrolls(window: Handle, is_grid: bool) -> bool {
    (window.style() & (WS_VSCROLL | WS_HSCROLL)).0 != 0 || (is_grid && bars_in(window).next().is_some())
}

fn bars_in(window: Handle) -> impl Iterator<Item = Handle> {
    window.descendants().into_iter().filter(|child| child.is_shown() && child.is_of_class("scrollbar"))
}

/// The share of a grid's content that lies above its view.
pub fn share_above(grid: Handle) -> Option<f64> {
    let bar = bars_in(grid).find(|bar| bar.style().0 & SBS_VERT as u32 != 0)?;
    let mut info =
        SCROLLINFO { cbSize: size_of::<SCROLLINFO>() as u32, fMask: SIF_ALL, ..Default::default() };
    // SAFETY: `info` states its size.
    unsafe { GetScrollInfo(bar.raw(), SB_CTL, &mut info) }.ok()?;
    Some(f64::from(info.nPos - info.nMin) / f64::from((info.nMax - info.nMin).max(1)))
}

/// Gives the window a wheel's messages, which needs neither the pointer nor the focus.
pub fn turn_wheel(window: Handle, direction: Direction, notches: u32, progress: &Progress) -> Result<()> {
    let middle = window.outer_bounds(&PhysicalPixels::enter()).center();
    let place = (middle.y as u16 as isize) << 16 | middle.x as u16 as isize;
    for done in (0..notches).step_by(NOTCHES_AT_ONCE as usize) {
        let amount = ((notches - done).min(NOTCHES_AT_ONCE) * WHEEL_DELTA) as i16;
        let (message, amount) = match direction {
            Direction::Up => (WM_MOUSEWHEEL, amount),
            Direction::Down => (WM_MOUSEWHEEL, -amount),
            Direction::Left => (WM_MOUSEHWHEEL, -amount),
            Direction::Right => (WM_MOUSEHWHEEL, amount),
        };
        window.send(message, usize::from(amount as u16) << 16, place, progress)?;
    }
    Ok(())
}
