//! Input as WebDriver's actions, which BiDi shares.

use deskhand_backend::Button;
use serde_json::{Value, json};

use super::{Gesture, keys};

/// Returns a list with one input source.
pub fn sources(gestures: &[Gesture]) -> Value {
    let device = match gestures.first() {
        Some(Gesture::KeyDown(_) | Gesture::KeyUp(_)) => "key",
        Some(Gesture::Wheel(..)) => "wheel",
        _ => "pointer",
    };
    let actions: Vec<_> = gestures.iter().filter_map(action).collect();
    json!([{"type": device, "id": device, "actions": actions}])
}

fn action(gesture: &Gesture) -> Option<Value> {
    let number = |button: Button| match button {
        Button::Left => 0,
        Button::Middle => 1,
        Button::Right => 2,
    };
    Some(match *gesture {
        Gesture::Move(to) => json!({"type": "pointerMove", "x": to.x, "y": to.y, "duration": 0}),
        Gesture::Press(_, button, _) => json!({"type": "pointerDown", "button": number(button)}),
        Gesture::Release(_, button, _) => json!({"type": "pointerUp", "button": number(button)}),
        Gesture::Wheel(at, [across, down]) => {
            json!({"type": "scroll", "x": at.x, "y": at.y, "deltaX": across, "deltaY": down, "duration": 0})
        }
        Gesture::KeyDown(key) => json!({"type": "keyDown", "value": keys::describe(key)?.webdriver}),
        Gesture::KeyUp(key) => json!({"type": "keyUp", "value": keys::describe(key)?.webdriver}),
    })
}
