//! Shared by the low-level hooks: installing a hook, and translating a key to text.

use deskhand_backend::keys::Key;
use windows::Win32::System::LibraryLoader::GetModuleHandleW;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{Owned, Result};

use super::input::is_down;

/// Since Windows 10 version 1607. Without it, looking a key up would use up a pending accent.
const KEEP_KEYBOARD_STATE: u32 = 1 << 2;

/// The hook runs on this thread, which must have a message loop, until the result is dropped.
pub fn set(kind: WINDOWS_HOOK_ID, callback: HOOKPROC) -> Result<Owned<HHOOK>> {
    // SAFETY: the callback is a plain function, and the hook is removed once, on this thread.
    unsafe { Ok(Owned::new(SetWindowsHookExW(kind, callback, Some(GetModuleHandleW(None)?.into()), 0)?)) }
}

/// The shortcut modifiers that are down: Ctrl, Alt and Win.
pub fn shortcut_modifiers() -> Vec<Key> {
    // AltGr arrives as the left Ctrl and the right Alt.
    let is_alt_gr = is_down(VK_RMENU) && is_down(VK_LCONTROL);
    let held = [
        (Key::Ctrl, !is_alt_gr && is_down(VK_CONTROL)),
        (Key::Alt, !is_alt_gr && is_down(VK_MENU)),
        (Key::Win, is_down(VK_LWIN) || is_down(VK_RWIN)),
    ];
    held.into_iter().filter_map(|(key, is_held)| is_held.then_some(key)).collect()
}

pub struct Typed {
    /// After an accent that does not combine, this is the accent and then the character.
    pub text: String,
    /// The text is an accent that waits for the next key.
    pub is_dead: bool,
}

/// What a key that is going down types on the layout of `thread`, with Shift, AltGr and Caps Lock as they are.
pub fn typed(key: &KBDLLHOOKSTRUCT, thread: u32) -> Typed {
    let mut state = [0; 256];
    for modifier in [VK_SHIFT, VK_CONTROL, VK_MENU] {
        state[usize::from(modifier.0)] = if is_down(modifier) { 0x80 } else { 0 };
    }
    // SAFETY: takes no pointer.
    state[usize::from(VK_CAPITAL.0)] = (unsafe { GetKeyState(VK_CAPITAL.0.into()) } & 1) as u8;
    look_up(key, thread, &state)
}

/// What the key would type with no other key down and no lock on.
pub fn typed_alone(key: &KBDLLHOOKSTRUCT, thread: u32) -> Typed {
    look_up(key, thread, &[0; 256])
}

fn look_up(key: &KBDLLHOOKSTRUCT, thread: u32, state: &[u8; 256]) -> Typed {
    let mut units = [0; 8];
    // SAFETY: the binding passes the buffers' lengths.
    let count = unsafe {
        let layout = Some(GetKeyboardLayout(thread));
        ToUnicodeEx(key.vkCode, key.scanCode, state, &mut units, KEEP_KEYBOARD_STATE, layout)
    };
    let units = units.get(..count.unsigned_abs() as usize).unwrap_or_default();
    Typed { text: String::from_utf16(units).unwrap_or_default(), is_dead: count < 0 }
}
