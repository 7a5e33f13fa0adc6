//! One of the snap frame's windows: layered, and never activated.
//!
//! The followed window does not own this one. Ownership would join the two threads' input queues, so a frozen
//! application would freeze the frame, and the frame would be destroyed with its owner.

use deskhand_base::Rect;
use windows::Win32::Foundation::HWND;
use windows::Win32::Graphics::Dwm::{DWMWA_TRANSITIONS_FORCEDISABLED, DwmSetWindowAttribute};
use windows::Win32::Graphics::Gdi::*;
use windows::Win32::System::LibraryLoader::GetModuleHandleW;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{BOOL, Error, HSTRING, Owned, PCWSTR, Result};

use super::suppression;
use super::window::Handle;
use crate::logic::window_kind::FRAME_CLASS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LayeredWindow(pub Handle);

impl LayeredWindow {
    /// The window starts hidden. All such windows of a process share the first one's `procedure`.
    pub fn create(title: &str, procedure: WNDPROC) -> Result<Self> {
        let (name, title, yes) = (HSTRING::from(FRAME_CLASS), HSTRING::from(title), BOOL::from(true));
        let extended = WS_EX_LAYERED | WS_EX_TOOLWINDOW | WS_EX_NOACTIVATE | WS_EX_TOPMOST;
        // SAFETY: all that is pointed to outlives its call. Registering again fails, and does no harm.
        unsafe {
            let class = WNDCLASSW {
                lpfnWndProc: procedure,
                hInstance: GetModuleHandleW(None)?.into(),
                hCursor: LoadCursorW(None, IDC_ARROW)?,
                lpszClassName: PCWSTR(name.as_ptr()),
                ..Default::default()
            };
            RegisterClassW(&class);
            let instance = Some(class.hInstance);
            let window =
                CreateWindowExW(extended, &name, &title, WS_POPUP, 0, 0, 1, 1, None, None, instance, None)?;
            // The window must hide at once for a screenshot, even at the request of a deskhand that is not elevated.
            let (yes, size) = ((&raw const yes).cast(), size_of::<BOOL>() as u32);
            let _ = DwmSetWindowAttribute(window, DWMWA_TRANSITIONS_FORCEDISABLED, yes, size);
            let _ = ChangeWindowMessageFilterEx(window, suppression::WM_SUPPRESS, MSGFLT_ALLOW, None);
            Handle::new(window).map(Self).ok_or_else(Error::from_thread)
        }
    }

    /// Call on the thread that created the window.
    pub fn destroy(self) {
        // SAFETY: takes no pointer.
        let _ = unsafe { DestroyWindow(self.0.raw()) };
    }

    /// Sets the shape to `parts`, combined with `others`.
    pub fn set_shape(self, parts: &[Rect], how: RGN_COMBINE_MODE, others: &[Rect]) {
        // SAFETY: takes no pointer. The system owns the region once it has accepted it.
        unsafe {
            let shape = CreateRectRgn(0, 0, 0, 0);
            CombineRgn(Some(shape), Some(*region(parts)), Some(*region(others)), how);
            if SetWindowRgn(self.0.raw(), Some(shape), true) == 0 {
                let _ = DeleteObject(shape.into());
            }
        }
    }

    pub fn let_clicks_through(self, lets: bool) {
        let before = self.0.extended_style();
        let style = if lets { before | WS_EX_TRANSPARENT } else { before & !WS_EX_TRANSPARENT };
        if style != before {
            // SAFETY: takes no pointer.
            unsafe { SetWindowLongW(self.0.raw(), GWL_EXSTYLE, style.0 as i32) };
        }
    }

    pub fn set_visible(self, is_visible: bool) {
        if self.0.style().contains(WS_VISIBLE) != is_visible {
            let change = if is_visible { SWP_SHOWWINDOW } else { SWP_HIDEWINDOW };
            self.position(None, 0, 0, change | SWP_NOMOVE | SWP_NOZORDER);
        }
    }

    pub fn move_to(self, x: i32, y: i32) {
        self.position(None, x, y, SWP_NOZORDER);
    }

    /// Puts the window above `above` with only frame windows between, or else above all. Does nothing if the order is
    /// already right.
    pub fn restack(self, above: Option<Handle>) {
        let put = |after| self.position(Some(after), 0, 0, SWP_NOMOVE | SWP_NOOWNERZORDER);
        let Some(base) = above else {
            if !is_topmost(self.0) {
                put(HWND_TOPMOST);
            }
            return;
        };
        // SAFETY: takes no pointer.
        let over = |window: &Handle| Handle::new(unsafe { GetWindow(window.raw(), GW_HWNDPREV) }.ok()?);
        let counts =
            |window: &Handle| *window == self.0 || (window.is_shown() && window.class() != FRAME_CLASS);
        let next = std::iter::successors(over(&base), over).take(4096).find(counts);
        match over(&base) {
            _ if next == Some(self.0) && is_topmost(self.0) == is_topmost(base) => {}
            Some(next) if next != self.0 && is_topmost(next) == is_topmost(base) => put(next.raw()),
            // `HWND_TOP` is refused to a process that is not in the foreground.
            _ => {
                put(HWND_TOPMOST);
                if !is_topmost(base) {
                    put(HWND_NOTOPMOST);
                }
            }
        }
    }

    fn position(self, after: Option<HWND>, x: i32, y: i32, flags: SET_WINDOW_POS_FLAGS) {
        // SAFETY: takes no pointer.
        let _ = unsafe { SetWindowPos(self.0.raw(), after, x, y, 0, 0, flags | SWP_NOSIZE | SWP_NOACTIVATE) };
    }
}

fn is_topmost(window: Handle) -> bool {
    window.extended_style().contains(WS_EX_TOPMOST)
}

fn region(parts: &[Rect]) -> Owned<HRGN> {
    // SAFETY: takes no pointer, and each region is freed once.
    unsafe {
        let whole = Owned::new(CreateRectRgn(0, 0, 0, 0));
        for part in parts {
            // Wine drops a part that lies within one byte of its mask. Clear pixels stay clear all the same.
            let more = (9 - part.width).max(0);
            let part = Owned::new(CreateRectRgn(part.x - more, part.y, part.right() + more, part.bottom()));
            CombineRgn(Some(*whole), Some(*whole), Some(*part), RGN_OR);
        }
        whole
    }
}
