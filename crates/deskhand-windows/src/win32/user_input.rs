//! Observes the user's input to one process, by low-level hooks that pass everything on.
//!
//! A hook runs before the input is delivered, so the window that it finds is the one that gets it. Injected input
//! counts too: that is how on-screen keyboards and remote sessions send theirs.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Direction, Gesture, UserInput, UserInputSink, UserWatch, Window};
use deskhand_base::{Point, Result};
use windows::Win32::Foundation::{LPARAM, LRESULT, WPARAM};
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::*;

use super::hooks::{self, Typed};
use super::input::is_down;
use super::message_thread::MessageThread;
use super::session::PhysicalPixels;
use super::window::Handle;
use super::{failure, security, window_list};
use crate::logic::keymap;

struct Watcher {
    pid: u32,
    sink: UserInputSink,
    /// The first half of a surrogate pair.
    half: Option<u16>,
    /// A smooth wheel's rotation since the last whole notch.
    turned: i32,
}

thread_local! {
    /// A hook's callback gets no context, but runs on the thread that set it.
    static WATCHER: RefCell<Option<Watcher>> = const { RefCell::new(None) };
}

impl UserWatch for MessageThread {}

pub fn watch(pid: u32, sink: UserInputSink) -> Result<Box<dyn UserWatch>> {
    security::require_drivable(pid)?;
    let thread = MessageThread::start("deskhand-user-input", move || {
        WATCHER.set(Some(Watcher { pid, sink, half: None, turned: 0 }));
        let hook = |kind, callback| {
            hooks::set(kind, callback).map_err(|cause| failure("watch the pointer and the keys", cause))
        };
        let hooks = (hook(WH_KEYBOARD_LL, Some(on_key))?, hook(WH_MOUSE_LL, Some(on_mouse))?);
        Ok(move |_: &MSG| {
            let _kept = &hooks;
        })
    })?;
    Ok(Box::new(thread))
}

extern "system" fn on_key(code: i32, wparam: WPARAM, lparam: LPARAM) -> LRESULT {
    // SAFETY: the work runs only for `HC_ACTION`, where `lparam` points to the key's description.
    let key = || unsafe { &*(lparam.0 as *const KBDLLHOOKSTRUCT) };
    // By the message, because Wine does not flag the release of an injected character.
    let is_press = matches!(wparam.0 as u32, WM_KEYDOWN | WM_SYSKEYDOWN);
    pass_on(code, wparam, lparam, |watcher| {
        if is_press {
            watcher.key(key())
        }
    })
}

extern "system" fn on_mouse(code: i32, wparam: WPARAM, lparam: LPARAM) -> LRESULT {
    // SAFETY: the work runs only for `HC_ACTION`, where `lparam` points to the pointer's description.
    let event = || unsafe { &*(lparam.0 as *const MSLLHOOKSTRUCT) };
    pass_on(code, wparam, lparam, |watcher| watcher.mouse(wparam.0 as u32, event()))
}

fn pass_on(code: i32, wparam: WPARAM, lparam: LPARAM, work: impl FnOnce(&mut Watcher)) -> LRESULT {
    if code == HC_ACTION as i32 {
        let _ = catch_unwind(AssertUnwindSafe(|| {
            WATCHER.with(|it| it.try_borrow_mut().ok()?.as_mut().map(work))
        }));
    }
    // SAFETY: passes on the call's own parameters.
    unsafe { CallNextHookEx(None, code, wparam, lparam) }
}

impl Watcher {
    fn report(&self, gesture: Gesture, window: Option<Window>) {
        (self.sink)(UserInput { gesture, window, when: Instant::now() });
    }

    fn own(&self, window: Option<Handle>) -> Option<Window> {
        window.filter(|window| window.pid() == self.pid)?.describe(&PhysicalPixels::enter())
    }

    fn mouse(&mut self, message: u32, event: &MSLLHOOKSTRUCT) {
        let at = Point::new(event.pt.x, event.pt.y);
        let under = || window_list::window_at(at, &PhysicalPixels::enter());
        let held = [(VK_CONTROL, Key::Ctrl), (VK_MENU, Key::Alt), (VK_SHIFT, Key::Shift)];
        let modifiers = || held.iter().filter(|(code, _)| is_down(*code)).map(|(_, key)| *key).collect();
        let button = match message {
            WM_LBUTTONDOWN | WM_LBUTTONUP => Button::Left,
            WM_RBUTTONDOWN | WM_RBUTTONUP => Button::Right,
            WM_MBUTTONDOWN | WM_MBUTTONUP => Button::Middle,
            WM_MOUSEWHEEL | WM_MOUSEHWHEEL => {
                let Some(window) = self.own(under()) else { return };
                self.turned += i32::from((event.mouseData >> 16) as i16);
                let notches = self.turned / WHEEL_DELTA as i32;
                self.turned %= WHEEL_DELTA as i32;
                let direction = match (message == WM_MOUSEWHEEL, notches > 0) {
                    (true, true) => Direction::Up,
                    (true, false) => Direction::Down,
                    (false, true) => Direction::Right,
                    (false, false) => Direction::Left,
                };
                return (0..notches.abs()).for_each(|_| {
                    self.report(
                        Gesture::Wheel { at, direction, modifiers: modifiers() },
                        Some(window.clone()),
                    )
                });
            }
            _ => return,
        };
        if matches!(message, WM_LBUTTONUP | WM_RBUTTONUP | WM_MBUTTONUP) {
            return self.report(Gesture::Release { at, button }, None);
        }
        self.report(Gesture::Press { at, button, modifiers: modifiers() }, self.own(under()));
    }

    fn key(&mut self, key: &KBDLLHOOKSTRUCT) {
        let front = Handle::foreground().map(Handle::top);
        if let Some((front, window)) = front.zip(self.own(front))
            && let Some(gesture) = self.gesture(key, front.content().creator().0)
        {
            self.report(gesture, Some(window));
        }
    }

    /// What a key that is going down means on the layout of `thread`.
    fn gesture(&mut self, key: &KBDLLHOOKSTRUCT, thread: u32) -> Option<Gesture> {
        let code = key.vkCode as u16;
        if code == VK_PROCESSKEY.0 {
            return Some(Gesture::Composition);
        }
        if code == VK_PACKET.0 {
            let units: Vec<u16> = self.half.take().into_iter().chain([key.scanCode as u16]).collect();
            let character = char::decode_utf16(units)
                .last()?
                .inspect_err(|half| self.half = Some(half.unpaired_surrogate()));
            return character.ok().filter(|character| !character.is_control()).map(Gesture::Char);
        }
        let mut modifiers = hooks::shortcut_modifiers();
        let is_shortcut = !modifiers.is_empty();
        modifiers.extend(is_down(VK_SHIFT).then_some(Key::Shift));
        let named = Key::silent().find(|key| keymap::named_key(*key).is_some_and(|known| known.code == code));
        let key = match named {
            Some(named) => named,
            None if !is_shortcut => return as_gesture(hooks::typed(key, thread)),
            None if code == VK_SPACE.0 => Key::Space,
            // Accelerators name letters and digits by virtual key, in any layout.
            None if u8::try_from(code)
                .is_ok_and(|code| code.is_ascii_digit() || code.is_ascii_uppercase()) =>
            {
                Key::Char(char::from(code as u8).to_ascii_lowercase())
            }
            None => match as_gesture(hooks::typed_alone(key, thread))? {
                Gesture::Char(character) | Gesture::Accent(character) => Key::Char(character),
                _ => return None,
            },
        };
        Some(Gesture::Chord(Chord { modifiers, key }))
    }
}

fn as_gesture(Typed { text, is_dead }: Typed) -> Option<Gesture> {
    let character = text.chars().last().filter(|character| !character.is_control())?;
    Some(if is_dead { Gesture::Accent(character) } else { Gesture::Char(character) })
}
