//! Filters the keys of one window, by a low-level keyboard hook on a thread of its own.
//!
//! A replacement is sent from inside the hook. Windows holds the next key until that returns, which keeps the order.

use std::cell::RefCell;
use std::panic::catch_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use deskhand_backend::{KeyHook, Stroke, StrokeHandler};
use deskhand_base::Result;
use deskhand_tree::WindowId;
use windows::Win32::Foundation::{LPARAM, LRESULT, WPARAM};
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::*;

use super::hooks::{self, Typed};
use super::input::{self, is_down};
use super::message_thread::MessageThread;
use super::window::Handle;
use super::{failure, security};

/// The extra information that makes an injected key count as physical. Tests have no other way to press one.
pub const PHYSICAL_KEY_MARK: usize = 0xDE5C_0001;
/// Windows removes a hook that takes 300 ms, and does not say so.
const RISKY_DELAY: Duration = Duration::from_millis(250);
#[rustfmt::skip]
const MODIFIERS: [VIRTUAL_KEY; 14] = [
    VK_SHIFT, VK_LSHIFT, VK_RSHIFT, VK_CONTROL, VK_LCONTROL, VK_RCONTROL, VK_MENU, VK_LMENU, VK_RMENU, VK_LWIN,
    VK_RWIN, VK_CAPITAL, VK_NUMLOCK, VK_SCROLL,
];

struct Filter {
    window: Handle,
    handler: StrokeHandler,
    /// Keys that are down, and whose press was replaced.
    swallowed: Vec<u32>,
    was_slow: Arc<AtomicBool>,
}

thread_local! {
    /// A hook's callback gets no context, but runs on the thread that set it.
    static FILTER: RefCell<Option<Filter>> = const { RefCell::new(None) };
}

struct Hooked {
    _thread: MessageThread,
    was_slow: Arc<AtomicBool>,
}

impl KeyHook for Hooked {
    fn failure(&self) -> Option<String> {
        let cause = "It took so long over a key that Windows may have removed its hook.";
        self.was_slow.load(Ordering::Relaxed).then(|| cause.to_owned())
    }
}

pub fn hook(id: WindowId, handler: StrokeHandler) -> Result<Box<dyn KeyHook>> {
    let window = Handle::find(id)?;
    security::require_drivable(window.pid())?;
    let was_slow = Arc::<AtomicBool>::default();
    let filter = Filter { window, handler, swallowed: Vec::new(), was_slow: was_slow.clone() };
    let thread = MessageThread::start("deskhand-key-hook", move || {
        FILTER.set(Some(filter));
        let hook = hooks::set(WH_KEYBOARD_LL, Some(on_event))
            .map_err(|cause| failure("hook the keyboard", cause))?;
        Ok(move |_: &MSG| {
            let _kept = &hook;
        })
    })?;
    Ok(Box::new(Hooked { _thread: thread, was_slow }))
}

extern "system" fn on_event(code: i32, wparam: WPARAM, lparam: LPARAM) -> LRESULT {
    if code == HC_ACTION as i32 {
        // SAFETY: with this code, `lparam` points to the key's description for the length of the call.
        let key = unsafe { *(lparam.0 as *const KBDLLHOOKSTRUCT) };
        let is_physical = !key.flags.contains(LLKHF_INJECTED) || key.dwExtraInfo == PHYSICAL_KEY_MARK;
        if is_physical && matches!(catch_unwind(|| is_replaced(&key)), Ok(true)) {
            return LRESULT(1);
        }
    }
    // SAFETY: passes on the call's own parameters.
    unsafe { CallNextHookEx(None, code, wparam, lparam) }
}

fn is_replaced(key: &KBDLLHOOKSTRUCT) -> bool {
    let started = Instant::now();
    let text = with_filter(|filter| filter.replacement(key)).flatten();
    // This calls the hook again, so the filter is no longer borrowed.
    let is_replaced = text.is_some_and(|text| text.is_empty() || input::type_text(&text));
    if started.elapsed() > RISKY_DELAY {
        tracing::warn!("the keyboard hook was slow: Windows may have removed it");
        with_filter(|filter| filter.was_slow.store(true, Ordering::Relaxed));
    }
    is_replaced
}

fn with_filter<T>(work: impl FnOnce(&mut Filter) -> T) -> Option<T> {
    FILTER.with(|filter| filter.try_borrow_mut().ok()?.as_mut().map(work))
}

impl Filter {
    fn replacement(&mut self, key: &KBDLLHOOKSTRUCT) -> Option<String> {
        let was_swallowed = self.swallowed.extract_if(.., |code| *code == key.vkCode).count() > 0;
        if key.flags.contains(LLKHF_UP) {
            return was_swallowed.then(String::new);
        }
        let text = stroke(key, self.typing_thread()?).and_then(&mut self.handler)?;
        // A key counts as down only once a press has passed, and then its release must pass too.
        if !is_down(VIRTUAL_KEY(key.vkCode as u16)) {
            self.swallowed.push(key.vkCode);
        }
        Some(text)
    }

    /// The thread that would take a key as text for the window. In a menu, a letter picks an item.
    fn typing_thread(&self) -> Option<u32> {
        Handle::foreground().filter(|front| front.top() == self.window)?;
        let mut info = GUITHREADINFO { cbSize: size_of::<GUITHREADINFO>() as u32, ..Default::default() };
        // SAFETY: `info` states its size. Thread 0 is the one in the foreground.
        let _ = unsafe { GetGUIThreadInfo(0, &mut info) };
        let focus = Handle::new(info.hwndFocus).unwrap_or(self.window);
        (!info.flags.contains(GUI_INMENUMODE)).then(|| focus.creator().0)
    }
}

/// What a key that is going down means on the layout of `thread`. `None` for a modifier.
fn stroke(key: &KBDLLHOOKSTRUCT, thread: u32) -> Option<Stroke> {
    if MODIFIERS.iter().any(|modifier| u32::from(modifier.0) == key.vkCode) {
        return None;
    }
    if !hooks::shortcut_modifiers().is_empty() {
        return Some(Stroke::Other);
    }
    Some(match hooks::typed(key, thread) {
        Typed { is_dead: true, .. } => Stroke::Dead,
        Typed { text, .. } => {
            text.parse().ok().filter(|typed: &char| !typed.is_control()).map_or(Stroke::Other, Stroke::Char)
        }
    })
}
