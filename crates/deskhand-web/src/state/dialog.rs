//! A page's `alert`, `confirm` or `prompt`, as a modal window.
//!
//! The browser draws a dialog outside the page, or not at all, and accepts only a final answer. So this module lays the
//! dialog out, and turns clicks and keys on it into that answer.

use deskhand_backend::keys::Key;
use deskhand_backend::{Keystroke, Reading};
use deskhand_base::text::cut;
use deskhand_base::{Point, Rect, Role, limits};
use deskhand_tree::{Children, Detail, Element, NodeId, Patterns, States, WindowId};

use crate::script::node_id;

/// Browsers word this question themselves, and do not pass their words on.
const LEAVING: &str = "Leave this page? Changes may not be saved.";

#[derive(Clone, Debug, PartialEq)]
pub struct Dialog {
    pub number: u64,
    pub title: &'static str,
    message: String,
    /// The text of the input field, if the dialog has one.
    pub text: Option<String>,
    is_selected: bool,
    can_cancel: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Accept,
    Dismiss,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Window,
    Message,
    Field,
    Ok,
    Cancel,
}

impl Dialog {
    pub const BOUNDS: Rect = Rect::new(40, 0, 400, 140);

    /// A dialog of unknown `kind` gets every part.
    pub fn new(number: u64, kind: &str, message: &str, default: &str) -> Self {
        let (kind, message) = if kind == "beforeunload" { ("confirm", LEAVING) } else { (kind, message) };
        let title = match kind {
            "alert" => "Alert",
            "confirm" => "Confirm",
            "prompt" => "Prompt",
            _ => "Dialog",
        };
        Self {
            number,
            title,
            message: cut(message, limits::VALUE_CHARS).to_owned(),
            text: matches!(title, "Prompt" | "Dialog").then(|| default.to_owned()),
            is_selected: true,
            can_cancel: kind != "alert",
        }
    }

    pub fn root(&self) -> NodeId {
        self.id(Part::Window)
    }

    pub fn readings(&self) -> Vec<Reading> {
        let id = |part| self.id(part);
        let reading = |part: Part| Reading {
            id: id(part),
            element: Element { bounds: Some(place(part)), ..self.element(part) },
            detail: Detail::Full,
            children: self.parts().skip(1).filter(|_| part == Part::Window).map(id).collect(),
            listed: Children::All,
        };
        self.parts().map(reading).collect()
    }

    /// The innermost element comes first.
    pub fn elements_at(&self, point: Point) -> Vec<NodeId> {
        self.parts().rev().filter(|part| place(*part).contains(point)).map(|part| self.id(part)).collect()
    }

    pub fn press(&self, id: NodeId) -> Option<Answer> {
        let buttons = [(Part::Ok, Answer::Accept), (Part::Cancel, Answer::Dismiss)];
        buttons.into_iter().find(|(part, _)| self.id(*part) == id).map(|(_, answer)| answer)
    }

    pub fn set_text(&mut self, text: &str) {
        self.text.iter_mut().for_each(|held| text.clone_into(held));
        self.is_selected = false;
    }

    /// The caret is always at the end of the field, unless all of it is selected.
    pub fn key(&mut self, stroke: &Keystroke) -> Option<Answer> {
        let mut kept = self.text.clone().filter(|_| !self.is_selected).unwrap_or_default();
        match stroke {
            Keystroke::Char(character) => self.set_text(&format!("{kept}{character}")),
            Keystroke::Chord(chord) => match chord.key {
                Key::Enter => return Some(Answer::Accept),
                Key::Escape => return Some(Answer::Dismiss),
                Key::Char('a') if chord.modifiers == [Key::Ctrl] => self.is_selected = true,
                Key::Delete => self.set_text(&kept),
                Key::Backspace => {
                    kept.pop();
                    self.set_text(&kept);
                }
                _ => self.is_selected = false,
            },
        }
        None
    }

    fn id(&self, part: Part) -> NodeId {
        node_id(self.number, part as u32)
    }

    fn parts(&self) -> impl DoubleEndedIterator<Item = Part> {
        let (field, cancel) =
            (self.text.is_some().then_some(Part::Field), self.can_cancel.then_some(Part::Cancel));
        [Part::Window, Part::Message].into_iter().chain(field).chain([Part::Ok]).chain(cancel)
    }

    fn element(&self, part: Part) -> Element {
        let button = |name| Element { patterns: Patterns::Invoke, ..Element::new(Role::Button, name) };
        match part {
            Part::Window => Element {
                states: States::MODAL,
                window: Some(WindowId(self.number)),
                ..Element::new(Role::Window, self.title)
            },
            Part::Message => Element::new(Role::Text, &self.message),
            Part::Field => Element {
                states: States::EDITABLE | States::FOCUSABLE | States::FOCUSED,
                patterns: Patterns::Value | Patterns::Text,
                value: self.text.clone(),
                ..Element::new(Role::Edit, "")
            },
            Part::Ok => button("OK"),
            Part::Cancel => button("Cancel"),
        }
    }
}

fn place(part: Part) -> Rect {
    match part {
        Part::Window => Dialog::BOUNDS,
        Part::Message => Rect::new(60, 16, 360, 30),
        Part::Field => Rect::new(60, 54, 360, 28),
        Part::Ok => Rect::new(250, 96, 80, 30),
        Part::Cancel => Rect::new(340, 96, 80, 30),
    }
}
