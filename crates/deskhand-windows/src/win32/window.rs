//! One window. The system answers every call but those that send a message, so a frozen application cannot block them.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use deskhand_backend::{Progress, Window};
use deskhand_base::{Error, ErrorType, Rect, Result};
use deskhand_os::spawn;
use deskhand_tree::WindowId;
use windows::Win32::Foundation::{HWND, LPARAM, POINT, RECT, WPARAM};
use windows::Win32::Graphics::Dwm::{
    DWMWA_CLOAKED, DWMWA_EXTENDED_FRAME_BOUNDS, DWMWINDOWATTRIBUTE, DwmGetWindowAttribute,
};
use windows::Win32::Graphics::Gdi::MapWindowPoints;
use windows::Win32::UI::Input::KeyboardAndMouse::IsWindowEnabled;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::BOOL;

use super::session::PhysicalPixels;
use super::{from_wide, to_rect};
use crate::logic::window_kind::{WindowStyles, classify};

/// Store applications draw in a child of a window of this class, which belongs to ApplicationFrameHost.
const FRAME_HOST_CLASS: &str = "ApplicationFrameWindow";
/// Short enough that a stop takes effect promptly.
pub const PING: Duration = Duration::from_millis(50);

/// An `HWND` that can cross threads. Windows validates it on each use, so a stale one only makes calls fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle(u32);

impl Handle {
    /// Only the low 32 bits of a window handle count, in 64-bit processes too.
    pub fn new(raw: HWND) -> Option<Self> {
        Self::from_bits(raw.0 as usize as i32)
    }

    pub fn from_bits(bits: i32) -> Option<Self> {
        (bits != 0).then_some(Self(bits as u32))
    }

    /// The window of that id, if it exists.
    pub fn find(id: WindowId) -> Result<Self> {
        let handle = u32::try_from(id.0).ok().map(Self).filter(|handle| handle.exists());
        handle.ok_or_else(|| {
            ErrorType::WindowNotFound
                .because(format!("Window {id} is gone."))
                .with_hint("`deskhand windows` lists those that are open.")
        })
    }

    pub fn raw(self) -> HWND {
        HWND(self.0 as i32 as isize as *mut _)
    }

    pub fn id(self) -> WindowId {
        WindowId(self.0.into())
    }

    pub fn foreground() -> Option<Self> {
        // SAFETY: takes no pointer.
        Self::new(unsafe { GetForegroundWindow() })
    }

    /// All top-level windows, topmost first.
    pub fn top_level() -> Vec<Self> {
        let mut found = Vec::new();
        // SAFETY: `collect` gets `found`, which outlives the call.
        let _ = unsafe { EnumWindows(Some(collect), LPARAM(&raw mut found as isize)) };
        // `EnumWindows` omits the Start menu and similar windows, which are topmost while they have the focus.
        if let Some(front) = Self::foreground().map(Self::top).filter(|front| !found.contains(front)) {
            found.insert(0, front);
        }
        found
    }

    /// The window that has the keyboard's focus among those of this one's thread. An inactive thread has none.
    pub fn focus_of_thread(self) -> Option<Self> {
        let mut info = GUITHREADINFO { cbSize: size_of::<GUITHREADINFO>() as u32, ..Default::default() };
        // SAFETY: `info` states its size.
        unsafe { GetGUIThreadInfo(GetWindowThreadProcessId(self.raw(), None), &mut info) }.ok()?;
        Self::new(info.hwndFocus)
    }

    pub fn descendants(self) -> Vec<Self> {
        let mut found = Vec::new();
        // SAFETY: `collect` gets `found`, which outlives the call.
        let _ = unsafe { EnumChildWindows(Some(self.raw()), Some(collect), LPARAM(&raw mut found as isize)) };
        found
    }

    pub fn exists(self) -> bool {
        // SAFETY: takes no pointer.
        unsafe { IsWindow(Some(self.raw())) }.as_bool()
    }

    /// A cloaked window counts as visible, though it is on another virtual desktop or suspended.
    pub fn is_shown(self) -> bool {
        // SAFETY: takes no pointer.
        unsafe { IsWindowVisible(self.raw()) }.as_bool()
            && self.dwm_attribute::<u32>(DWMWA_CLOAKED).unwrap_or(0) == 0
    }

    pub fn is_minimized(self) -> bool {
        // SAFETY: takes no pointer.
        unsafe { IsIconic(self.raw()) }.as_bool()
    }

    pub fn is_enabled(self) -> bool {
        // SAFETY: takes no pointer.
        unsafe { IsWindowEnabled(self.raw()) }.as_bool()
    }

    pub fn style(self) -> WINDOW_STYLE {
        // SAFETY: takes no pointer.
        WINDOW_STYLE(unsafe { GetWindowLongW(self.raw(), GWL_STYLE) } as u32)
    }

    pub fn extended_style(self) -> WINDOW_EX_STYLE {
        // SAFETY: takes no pointer.
        WINDOW_EX_STYLE(unsafe { GetWindowLongW(self.raw(), GWL_EXSTYLE) } as u32)
    }

    /// The top-level window that contains this one.
    pub fn top(self) -> Self {
        // SAFETY: takes no pointer.
        Self::new(unsafe { GetAncestor(self.raw(), GA_ROOT) }).unwrap_or(self)
    }

    pub fn parent(self) -> Option<Self> {
        // SAFETY: takes no pointer.
        Self::new(unsafe { GetAncestor(self.raw(), GA_PARENT) })
    }

    pub fn owner(self) -> Option<Self> {
        // SAFETY: takes no pointer.
        Self::new(unsafe { GetWindow(self.raw(), GW_OWNER) }.ok()?)
    }

    /// The window's thread and process, or zeros.
    pub fn creator(self) -> (u32, u32) {
        let mut pid = 0;
        // SAFETY: `pid` outlives the call.
        let thread = unsafe { GetWindowThreadProcessId(self.raw(), Some(&mut pid)) };
        (thread, pid)
    }

    /// The window that draws the content: this one, unless it is a frame host's.
    pub fn content(self) -> Self {
        if self.class() != FRAME_HOST_CLASS {
            return self;
        }
        let host = self.creator().1;
        let inside = self.descendants().into_iter().find(|child| child.creator().1 != host);
        // While the application starts or is minimised, its window lies outside the frame, under the same title.
        let outside = || {
            let title = self.title();
            let is_it =
                |window: &Self| window.class() == "Windows.UI.Core.CoreWindow" && window.title() == title;
            Self::top_level().into_iter().find(is_it)
        };
        inside.or_else(outside).unwrap_or(self)
    }

    pub fn pid(self) -> u32 {
        self.content().creator().1
    }

    pub fn class(self) -> String {
        let mut name = [0; 257];
        // SAFETY: the binding passes the buffer's length.
        unsafe { GetClassNameW(self.raw(), &mut name) };
        from_wide(&name)
    }

    /// Windows Forms wraps a control's class in one like `WindowsForms10.EDIT.app.0`. `name` is in lower case.
    pub fn is_of_class(self, name: &str) -> bool {
        self.class().to_lowercase().split('.').any(|part| part == name)
    }

    pub fn title(self) -> String {
        let mut title = [0; 1024];
        // SAFETY: the binding passes the buffer's length. Unlike `GetWindowText`, this never sends a message.
        unsafe { InternalGetWindowText(self.raw(), &mut title) };
        from_wide(&title)
    }

    /// The bounds including the invisible borders.
    pub fn outer_bounds(self, _: &PhysicalPixels) -> Rect {
        let mut rect = RECT::default();
        // SAFETY: `rect` outlives the call.
        let _ = unsafe { GetWindowRect(self.raw(), &mut rect) };
        to_rect(rect)
    }

    pub fn visible_bounds(self, pixels: &PhysicalPixels) -> Rect {
        let framed = self.dwm_attribute(DWMWA_EXTENDED_FRAME_BOUNDS).map(to_rect);
        framed.filter(|bounds| !bounds.is_empty()).unwrap_or_else(|| self.outer_bounds(pixels))
    }

    pub fn client_bounds(self, _: &PhysicalPixels) -> Rect {
        let mut rect = RECT::default();
        // SAFETY: `rect` outlives the call.
        let _ = unsafe { GetClientRect(self.raw(), &mut rect) };
        let mut corners = [POINT { x: 0, y: 0 }, POINT { x: rect.right, y: rect.bottom }];
        // SAFETY: the binding passes the count. Two points are taken as a rectangle, in mirrored windows too.
        unsafe { MapWindowPoints(Some(self.raw()), None, &mut corners) };
        Rect::from_edges(corners[0].x, corners[0].y, corners[1].x, corners[1].y)
    }

    /// `None` if the user would not see a window here.
    pub fn describe(self, pixels: &PhysicalPixels) -> Option<Window> {
        // A host frame appears before its application's content, and would be attributed to the frame host.
        let is_empty_frame =
            || self.class() == FRAME_HOST_CLASS && self.content() == self && !self.is_minimized();
        if !self.is_shown() || is_empty_frame() {
            return None;
        }
        let bounds = self.visible_bounds(pixels);
        // Some frameworks own their main window by a hidden or empty one.
        let owner = self.owner().filter(|owner| owner.is_shown() && !owner.outer_bounds(pixels).is_empty());
        let is_modal = owner.is_some_and(|owner| !owner.is_enabled());
        let kind = classify(&WindowStyles {
            class: &self.class(),
            style: self.style().0,
            extended_style: self.extended_style().0,
            is_owned: owner.is_some(),
            is_modal,
        })?;
        (!bounds.is_empty()).then(|| Window {
            id: self.id(),
            title: self.title(),
            pid: self.pid(),
            app: String::new(),
            kind,
            owner: owner.map(Self::id),
            bounds,
            client: self.client_bounds(pixels),
            minimized: self.is_minimized(),
            maximized: self.style().contains(WS_MAXIMIZE),
            modal: is_modal && kind == deskhand_backend::WindowKind::Dialog,
        })
    }

    /// Sends a message that carries no pointer, and says whether it was handled in time.
    pub fn ask(self, message: u32, lparam: isize, limit: Duration) -> bool {
        let limit = u32::try_from(limit.as_millis()).unwrap_or(u32::MAX).min(i32::MAX as u32);
        // SAFETY: the parameters are plain numbers.
        unsafe {
            SendMessageTimeoutW(self.raw(), message, WPARAM(0), LPARAM(lparam), SMTO_NORMAL, limit, None)
        }
        .0 != 0
    }

    /// Gives the answer to one of the system's own messages.
    pub fn send(self, message: u32, first: usize, second: isize, progress: &Progress) -> Result<usize> {
        let limit = progress.reply_timeout().as_millis().min(i32::MAX as u128) as u32;
        let (window, first, second, mut answer) = (self.raw(), WPARAM(first), LPARAM(second), 0);
        // SAFETY: what the parameters point to outlives the call. The system copies it to the other process and back.
        let sent = unsafe {
            SendMessageTimeoutW(window, message, first, second, SMTO_NORMAL, limit, Some(&raw mut answer))
        };
        if sent.0 == 0 { Err(unresponsive(self.pid(), "its control's messages")) } else { Ok(answer) }
    }

    /// What a control holds.
    pub fn text(self, progress: &Progress) -> Result<String> {
        let mut units = vec![0_u16; self.send(WM_GETTEXTLENGTH, 0, 0, progress)? + 1];
        let length = self.send(WM_GETTEXT, units.len(), units.as_mut_ptr() as isize, progress)?;
        Ok(String::from_utf16_lossy(&units[..length.min(units.len())]))
    }

    pub fn answers_within(self, limit: Duration) -> bool {
        self.ask(WM_NULL, 0, limit)
    }

    /// Waits until the window's thread pumps messages, or the window is gone.
    pub fn await_answer(self, progress: &Progress) -> Result<()> {
        if self.answers_within(PING) {
            return Ok(());
        }
        // On a loaded machine every short ping may time out. A long ping cannot be cancelled, so it runs on a thread
        // that can be abandoned.
        let (timeout, (report, answer)) = (progress.reply_timeout(), mpsc::channel());
        let ask = move || report.send(self.answers_within(timeout));
        spawn("deskhand-ping", ask)?;
        loop {
            match answer.recv_timeout(Progress::CHECK_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => progress.check()?,
                answered if answered == Ok(true) || !self.exists() => return Ok(()),
                _ => return Err(unresponsive(self.pid(), "its window's messages")),
            }
        }
    }

    pub fn dwm_attribute<T: Default + Copy>(self, attribute: DWMWINDOWATTRIBUTE) -> Option<T> {
        let mut value = T::default();
        // SAFETY: the buffer is `value`, with its size, and the callers' types take any bits.
        unsafe {
            DwmGetWindowAttribute(self.raw(), attribute, (&raw mut value).cast(), size_of::<T>() as u32)
        }
        .ok()?;
        Some(value)
    }
}

pub fn unresponsive(pid: u32, to_what: &str) -> Error {
    ErrorType::AppUnresponsive
        .because(format!("Process {pid} does not answer {to_what}."))
        .with_hint("It is busy or frozen. Try again later, or with a longer --timeout.")
}

unsafe extern "system" fn collect(window: HWND, list: LPARAM) -> BOOL {
    // SAFETY: both enumerations pass a list that nothing else touches meanwhile.
    unsafe { &mut *(list.0 as *mut Vec<Handle>) }.extend(Handle::new(window));
    true.into()
}
