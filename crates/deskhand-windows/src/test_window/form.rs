//! The self-test window's controls, and what input does to them.

use std::fs::File;
use std::io::Write;

use deskhand_base::{Point, Rect, Role};
use windows::Win32::UI::Input::KeyboardAndMouse::*;

pub const WIDTH: i32 = 420;
pub const HEIGHT: i32 = 250;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    NameLabel,
    Name,
    PasswordLabel,
    Password,
    Agree,
    Volume,
    Press,
    Locked,
    Status,
}

use Control::*;

impl Control {
    pub const ALL: [Self; 9] =
        [NameLabel, Name, PasswordLabel, Password, Agree, Volume, Press, Locked, Status];

    pub fn role(self) -> Role {
        match self {
            NameLabel | PasswordLabel | Status => Role::Text,
            Name | Password => Role::Edit,
            Agree => Role::CheckBox,
            Volume => Role::Slider,
            Press | Locked => Role::Button,
        }
    }

    /// In the window's client area.
    pub fn place(self) -> Rect {
        match self {
            NameLabel => Rect::new(20, 20, 90, 28),
            Name => Rect::new(120, 20, 280, 28),
            PasswordLabel => Rect::new(20, 60, 90, 28),
            Password => Rect::new(120, 60, 280, 28),
            Agree => Rect::new(20, 104, 90, 28),
            Volume => Rect::new(120, 104, 280, 28),
            Press => Rect::new(120, 150, 130, 34),
            Locked => Rect::new(270, 150, 130, 34),
            Status => Rect::new(20, 202, 380, 28),
        }
    }

    pub fn at(point: Point) -> Option<Self> {
        Self::ALL.into_iter().find(|control| control.place().contains(point))
    }

    pub fn takes_focus(self) -> bool {
        self.role() != Role::Text && self != Locked
    }
}

/// The visible state of the form.
#[derive(Clone, PartialEq)]
pub struct View {
    pub name: String,
    password: String,
    pub agreed: bool,
    /// From 0 to 100.
    pub volume: i32,
    pub presses: u32,
    pub focus: Control,
}

impl View {
    pub fn caption(&self, control: Control) -> String {
        match control {
            NameLabel => "Name:".to_owned(),
            PasswordLabel => "Password:".to_owned(),
            Status => format!("Presses: {}", self.presses),
            _ => format!("{control:?}"),
        }
    }

    /// A field's content.
    pub fn text(&self, control: Control) -> String {
        if control == Password { "•".repeat(self.password.chars().count()) } else { self.name.clone() }
    }
}

pub struct Form {
    pub log: Option<File>,
    pub view: View,
    all_selected: bool,
    /// The first half of a surrogate pair.
    half: Option<u16>,
}

impl Form {
    pub const fn new() -> Self {
        let name = String::new();
        let password = String::new();
        let view = View { name, password, agreed: false, volume: 50, presses: 0, focus: Name };
        Self { log: None, view, all_selected: false, half: None }
    }

    pub fn note(&mut self, line: &str) {
        if let Some(log) = &mut self.log {
            // A failed write shows as a missing line to the log's reader.
            let _ = log.write_all(format!("{line}\n").as_bytes());
        }
    }

    pub fn click(&mut self, modifiers: &str, button: &str, point: Point) {
        let Some(control) = Control::at(point) else {
            return self.note(&format!("click {modifiers}{button} at {point}"));
        };
        self.note(&format!("click {modifiers}{button} {control:?}"));
        if matches!(button, "left" | "double") && control.takes_focus() {
            self.set_focus(control);
            self.activate(control);
        }
    }

    /// The slider follows to where the button comes up, so a drag moves it.
    pub fn release(&mut self, point: Point) {
        let track = Volume.place();
        if self.view.focus == Volume && track.contains(point) {
            self.set_volume(((point.x - track.x) * 100 + track.width / 2) / track.width);
        }
    }

    pub fn key(&mut self, modifiers: &str, key: VIRTUAL_KEY, is_extended: bool) {
        self.note(&format!("key {modifiers}{:#04X}{}", key.0, if is_extended { " extended" } else { "" }));
        match (self.view.focus, modifiers, key) {
            (_, "", VK_TAB) => {
                let mut after = Control::ALL.into_iter().skip(self.view.focus as usize + 1);
                self.set_focus(after.find(|control| control.takes_focus()).unwrap_or(Name));
            }
            (Name | Password, "ctrl+", VK_A) => self.all_selected = true,
            (Name | Password, "", VK_BACK) => self.edit(|text| _ = text.pop()),
            (Name | Password, "", VK_DELETE) => self.edit(|_| {}),
            (Name | Password, _, VK_END | VK_RIGHT) => self.all_selected = false,
            (Agree | Press, "", VK_SPACE) | (Press, "", VK_RETURN) => self.activate(self.view.focus),
            (Volume, "", VK_LEFT | VK_DOWN) => self.set_volume(self.view.volume - 1),
            (Volume, "", VK_RIGHT | VK_UP) => self.set_volume(self.view.volume + 1),
            (Volume, "", VK_HOME) => self.set_volume(0),
            (Volume, "", VK_END) => self.set_volume(100),
            _ => {}
        }
    }

    pub fn character(&mut self, unit: u16) {
        if (0xD800..0xDC00).contains(&unit) {
            self.half = Some(unit);
            return;
        }
        let typed = String::from_utf16_lossy(&self.half.take().into_iter().chain([unit]).collect::<Vec<_>>());
        if self.view.focus.role() == Role::Edit && !typed.starts_with(char::is_control) {
            self.edit(|text| text.push_str(&typed));
        }
    }

    pub fn set_focus(&mut self, control: Control) {
        (self.view.focus, self.all_selected) = (control, false);
    }

    pub fn activate(&mut self, control: Control) {
        if control == Agree {
            self.view.agreed = !self.view.agreed;
            self.note(&format!("Agree = {}", self.view.agreed));
        } else if control == Press {
            self.view.presses += 1;
            self.note(&format!("pressed {}", self.view.presses));
        }
    }

    pub fn set_volume(&mut self, volume: i32) {
        self.view.volume = volume.clamp(0, 100);
        self.note(&format!("Volume = {}", self.view.volume));
    }

    pub fn set_text(&mut self, field: Control, text: String) {
        self.note(&format!("{field:?} = {text}"));
        *(if field == Password { &mut self.view.password } else { &mut self.view.name }) = text;
    }

    fn edit(&mut self, change: impl FnOnce(&mut String)) {
        let kept = if self.view.focus == Password { &self.view.password } else { &self.view.name };
        let mut text = if std::mem::take(&mut self.all_selected) { String::new() } else { kept.clone() };
        change(&mut text);
        self.set_text(self.view.focus, text);
    }
}
