//! Input as DevTools events, each of which must say which keys and buttons are held.

use deskhand_backend::Button;
use deskhand_backend::keys::Key;
use deskhand_base::Point;
use serde_json::{Value, json};

use crate::protocol::{Gesture, keys};

const SHIFT: u8 = 8;

#[derive(Default)]
pub(super) struct Held {
    modifiers: u8,
    button: Option<Button>,
    /// The page's drag data. The browser leaves drag and drop to the protocol's client.
    dragged: Option<Value>,
    has_entered: bool,
}

type Request = (&'static str, Value);

impl Held {
    pub fn begin_drag(&mut self, data: Value) {
        (self.dragged, self.has_entered) = (Some(data), false);
    }

    pub fn requests(&mut self, gesture: Gesture) -> Vec<Request> {
        match gesture {
            Gesture::Move(to) if self.dragged.is_some() => self.drag(&["dragOver"], to),
            Gesture::Release(at, ..) if self.dragged.is_some() => {
                let requests = self.drag(&["dragOver", "drop"], at);
                (self.dragged, self.button) = (None, None);
                requests
            }
            Gesture::Move(to) => vec![self.mouse("mouseMoved", to, self.button, 0)],
            Gesture::Press(at, button, count) => {
                self.button = Some(button);
                vec![self.mouse("mousePressed", at, Some(button), count)]
            }
            Gesture::Release(at, button, count) => {
                self.button = None;
                vec![self.mouse("mouseReleased", at, Some(button), count)]
            }
            Gesture::Wheel(at, [across, down]) => {
                let (method, mut params) = self.mouse("mouseWheel", at, None, 0);
                (params["deltaX"], params["deltaY"]) = (across.into(), down.into());
                vec![(method, params)]
            }
            Gesture::KeyDown(key) => {
                self.modifiers |= modifier(key);
                Vec::from_iter(self.key("keyDown", key))
            }
            Gesture::KeyUp(key) => {
                self.modifiers &= !modifier(key);
                Vec::from_iter(self.key("keyUp", key))
            }
        }
    }

    fn mouse(&self, kind: &str, at: Point, button: Option<Button>, count: u8) -> Request {
        let buttons = match self.button {
            None => 0,
            Some(Button::Left) => 1,
            Some(Button::Right) => 2,
            Some(Button::Middle) => 4,
        };
        let button = button.map_or(json!("none"), |button| json!(button));
        let params = json!({"type": kind, "x": at.x, "y": at.y, "button": button, "buttons": buttons, "clickCount": count, "modifiers": self.modifiers});
        ("Input.dispatchMouseEvent", params)
    }

    fn drag(&mut self, kinds: &[&str], at: Point) -> Vec<Request> {
        let enter = (!std::mem::replace(&mut self.has_entered, true)).then_some(&"dragEnter");
        let event = |kind| {
            (
                "Input.dispatchDragEvent",
                json!({"type": kind, "x": at.x, "y": at.y, "data": self.dragged, "modifiers": self.modifiers}),
            )
        };
        enter.into_iter().chain(kinds).map(event).collect()
    }

    fn key(&self, kind: &str, key: Key) -> Option<Request> {
        let described = keys::describe(key)?;
        let typed = match key {
            _ if kind == "keyUp" || self.modifiers & !SHIFT != 0 => "",
            Key::Enter => "\r",
            _ if described.key.chars().count() == 1 => &described.key,
            _ => "",
        };
        let params = json!({
            "type": if kind == "keyDown" && typed.is_empty() { "rawKeyDown" } else { kind },
            "modifiers": self.modifiers, "key": described.key, "code": described.code, "text": typed,
            "unmodifiedText": typed, "windowsVirtualKeyCode": described.windows_code,
            "isKeypad": described.code.starts_with("Numpad"),
        });
        Some(("Input.dispatchKeyEvent", params))
    }
}

fn modifier(key: Key) -> u8 {
    match key {
        Key::Alt => 1,
        Key::Ctrl => 2,
        Key::Win | Key::RightWin => 4,
        Key::Shift => SHIFT,
        _ => 0,
    }
}
