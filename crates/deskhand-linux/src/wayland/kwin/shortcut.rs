//! A global shortcut, through KDE's service for them.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Hotkey, Press};
use deskhand_base::{ErrorType, Result};
use deskhand_os::{Caller, spawn};

use super::script::listen;
use crate::bus::{self, Call};
use crate::wayland::connection::lost;

const COMPONENT: &str = "deskhand";
/// `SetPresent` and `NoAutoloading`.
const USE_THESE_KEYS: u32 = 2 | 4;

struct Shortcut {
    stream: UnixStream,
    action: String,
}

impl Hotkey for Shortcut {}

impl Drop for Shortcut {
    fn drop(&mut self) {
        let call = service("unregister", &(COMPONENT, &self.action));
        let _ = call.message().map(|message| self.stream.write_all(message.data().bytes()));
        let _ = self.stream.shutdown(Shutdown::Write);
    }
}

fn service<B: serde::Serialize + zbus::wire::DynamicType>(method: &str, arguments: &B) -> Call {
    Call::new("org.kde.kglobalaccel", "/kglobalaccel", "org.kde.KGlobalAccel", method, arguments)
}

pub fn register(
    caller: &Caller,
    chord: &Chord,
    pressed: Box<dyn Fn(Press) + Send>,
) -> Result<Box<dyn Hotkey>> {
    let unknown = || ErrorType::InvalidParameter.because(format!("KDE takes no shortcut such as {chord}."));
    let code: i32 = chord.keys().into_iter().map(qt_code).sum::<Option<_>>().ok_or_else(unknown)?;
    let (mut bus, progress, action) = (bus::session(caller)?, bus::starting(), chord.to_string());
    let id = vec![COMPONENT, &action, COMPONENT, &action];
    let rule = format!("type='signal',sender='org.kde.kglobalaccel',path='/component/{COMPONENT}'");
    bus.listen(&rule, &progress)?;
    let calls = [service("doRegister", &id), service("setShortcut", &(&id, vec![code], USE_THESE_KEYS))];
    let granted = bus.call_all(calls, &progress)?[1].value::<Vec<i32>>();
    let shortcut = Shortcut { stream: bus.socket.handle().map_err(lost)?, action: action.clone() };
    if granted != Some(vec![code]) {
        return Err(ErrorType::NotAllowed.because(format!("KDE uses {chord} for something else.")));
    }
    spawn("KDE shortcut", move || {
        listen(&mut bus, |signal| {
            let is_press = signal.header().member().is_some_and(|it| it.as_str() == "globalShortcutPressed");
            if is_press && signal.body().deserialize::<(String, String, i64)>().is_ok_and(|it| it.1 == action)
            {
                pressed(Press::Received);
            }
            true
        })
    })?;
    Ok(Box::new(shortcut))
}

/// From `Qt::Key` and `Qt::KeyboardModifier`.
fn qt_code(key: Key) -> Option<i32> {
    const SPECIAL: i32 = 0x0100_0000;
    #[rustfmt::skip]
    const NAMED: [(Key, i32); 18] = [
        (Key::Escape, 0), (Key::Tab, 1), (Key::Backspace, 3), (Key::Enter, 4), (Key::Insert, 6), (Key::Delete, 7),
        (Key::Pause, 8), (Key::PrintScreen, 9), (Key::Home, 0x10), (Key::End, 0x11), (Key::Left, 0x12),
        (Key::Up, 0x13), (Key::Right, 0x14), (Key::Down, 0x15), (Key::PageUp, 0x16), (Key::PageDown, 0x17),
        (Key::ScrollLock, 0x26), (Key::ContextMenu, 0x55),
    ];
    Some(match key {
        Key::Shift => 0x0200_0000,
        Key::Ctrl => 0x0400_0000,
        Key::Alt => 0x0800_0000,
        Key::Win | Key::RightWin => 0x1000_0000,
        Key::Space => 0x20,
        Key::Char(character) => character.to_uppercase().next()? as i32,
        Key::Function(number) => SPECIAL + 0x2f + i32::from(number),
        _ => SPECIAL + NAMED.into_iter().find(|(named, _)| *named == key)?.1,
    })
}
