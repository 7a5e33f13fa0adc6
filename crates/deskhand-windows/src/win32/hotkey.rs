//! A global hotkey.

use deskhand_backend::{Hotkey, Press};
use deskhand_base::{ErrorType, Result};
use windows::Win32::Foundation::ERROR_HOTKEY_ALREADY_REGISTERED;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::{MSG, WM_HOTKEY};

use super::failure;
use super::message_thread::MessageThread;
use crate::logic::keymap::{self, VirtualKey};

/// Each hotkey has a thread to itself, so one id serves all.
const ID: i32 = 1;

impl Hotkey for MessageThread {}

/// `keys` are the modifiers, then the key.
pub fn register(keys: &[VirtualKey], pressed: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>> {
    let invalid =
        || ErrorType::InvalidParameter.because("A hotkey is one key, with Ctrl, Alt, Shift or Win.");
    let (&key, held) = keys.split_last().ok_or_else(invalid)?;
    let mut modifiers = MOD_NOREPEAT;
    for &key in held {
        modifiers |= match key {
            keymap::CTRL => MOD_CONTROL,
            keymap::ALT => MOD_ALT,
            keymap::SHIFT => MOD_SHIFT,
            keymap::WIN | keymap::RIGHT_WIN => MOD_WIN,
            _ => return Err(invalid()),
        };
    }
    // With Ctrl held, a keyboard sends Pause as Cancel.
    let is_break = key.code == VK_PAUSE.0 && modifiers.contains(MOD_CONTROL);
    let key = if is_break { VirtualKey { code: VK_CANCEL.0, ..key } } else { key };
    let thread = MessageThread::start("deskhand-hotkey", move || {
        let registration = Registration::new(modifiers, key)?;
        Ok(move |message: &MSG| {
            let _kept = &registration;
            if message.message == WM_HOTKEY {
                pressed(Press::Received);
            }
        })
    })?;
    Ok(Box::new(thread))
}

struct Registration;

impl Registration {
    fn new(modifiers: HOT_KEY_MODIFIERS, key: VirtualKey) -> Result<Self> {
        // SAFETY: takes no pointer.
        match unsafe { RegisterHotKey(None, ID, modifiers, key.code.into()) } {
            Ok(()) => Ok(Self),
            Err(cause) if cause.code() == ERROR_HOTKEY_ALREADY_REGISTERED.to_hresult() => {
                Err(ErrorType::NotAllowed.because("Another program has taken this hotkey."))
            }
            Err(cause) => Err(failure("register the hotkey", cause)),
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: takes no pointer.
        let _ = unsafe { UnregisterHotKey(None, ID) };
    }
}
