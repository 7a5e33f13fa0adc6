//! The keysym of each character and key.

use deskhand_backend::Keystroke;
use deskhand_backend::keys::Key;
use xkeysym::Keysym;

pub fn symbol_of_stroke(stroke: &Keystroke) -> Keysym {
    match stroke {
        Keystroke::Char(character) => symbol_of_char(*character),
        Keystroke::Chord(chord) => symbol_of_key(chord.key),
    }
}

pub fn symbol_of_char(character: char) -> Keysym {
    match character {
        '\n' | '\r' => Keysym::Return,
        '\t' => Keysym::Tab,
        ' '..='~' | '\u{a0}'..='\u{ff}' => Keysym::new(character.into()),
        _ if character.is_control() => Keysym::from_char(character),
        // Toolkits disagree on what some of the older names mean, and never on this form.
        _ => Keysym::new(0x0100_0000 | u32::from(character)),
    }
}

pub fn symbol_of_key(key: Key) -> Keysym {
    match key {
        Key::Char(character) => symbol_of_char(character),
        Key::Function(number) => Keysym::new(Keysym::F1.raw() + u32::from(number.saturating_sub(1))),
        Key::Numpad(digit) => Keysym::new(Keysym::KP_0.raw() + u32::from(digit)),
        Key::NumpadMultiply => Keysym::KP_Multiply,
        Key::NumpadAdd => Keysym::KP_Add,
        Key::NumpadSubtract => Keysym::KP_Subtract,
        Key::NumpadDecimal => Keysym::KP_Decimal,
        Key::NumpadDivide => Keysym::KP_Divide,
        Key::Ctrl => Keysym::Control_L,
        Key::Alt => Keysym::Alt_L,
        Key::Shift => Keysym::Shift_L,
        Key::Win => Keysym::Super_L,
        Key::RightWin => Keysym::Super_R,
        Key::Enter => Keysym::Return,
        Key::Tab => Keysym::Tab,
        Key::Escape => Keysym::Escape,
        Key::Space => Keysym::space,
        Key::Backspace => Keysym::BackSpace,
        Key::Delete => Keysym::Delete,
        Key::Insert => Keysym::Insert,
        Key::Home => Keysym::Home,
        Key::End => Keysym::End,
        Key::PageUp => Keysym::Page_Up,
        Key::PageDown => Keysym::Page_Down,
        Key::Up => Keysym::Up,
        Key::Down => Keysym::Down,
        Key::Left => Keysym::Left,
        Key::Right => Keysym::Right,
        Key::CapsLock => Keysym::Caps_Lock,
        Key::NumLock => Keysym::Num_Lock,
        Key::ScrollLock => Keysym::Scroll_Lock,
        Key::PrintScreen => Keysym::Print,
        Key::Pause => Keysym::Pause,
        Key::ContextMenu => Keysym::Menu,
        Key::VolumeUp => Keysym::XF86_AudioRaiseVolume,
        Key::VolumeDown => Keysym::XF86_AudioLowerVolume,
        Key::VolumeMute => Keysym::XF86_AudioMute,
        Key::NextTrack => Keysym::XF86_AudioNext,
        Key::PreviousTrack => Keysym::XF86_AudioPrev,
        Key::PlayPause => Keysym::XF86_AudioPlay,
        Key::MediaStop => Keysym::XF86_AudioStop,
    }
}
