//! The recorded steps. A new step is merged with earlier ones where possible, to keep the flow short.

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Direction};
use deskhand_base::{Point, Role, limits};
use deskhand_engine::guard::secrets::placeholders;
use deskhand_tree::{NodeId, Tree, selector};
use serde_json::{Value, json};

/// An element, with the selector that matched it when it was first used.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    pub id: NodeId,
    pub role: Role,
    pub selector: String,
    /// The pointer's offset in it, where that matters.
    pub at: Option<Point>,
}

impl Element {
    pub fn of(tree: &Tree, id: NodeId) -> Self {
        let role = tree.element(id).map(|element| element.role).unwrap_or_default();
        Self { id, role, selector: selector::unique(tree, id), at: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Click {
        on: Element,
        button: Button,
        count: u8,
        with: Vec<Key>,
    },
    /// A click that opens a menu. A following `Menu` replaces it.
    Open(Element),
    Menu(String),
    Check {
        on: Element,
        checked: bool,
    },
    Select {
        from: Element,
        option: String,
    },
    Type {
        into: Option<Element>,
        text: String,
    },
    Fill {
        field: Element,
        text: String,
    },
    /// `name` is derived from the field, such as `PASSWORD`. The typed text is not stored.
    Secret {
        into: Option<Element>,
        name: String,
    },
    Keys(Vec<Chord>),
    Scroll {
        area: Option<Element>,
        direction: Direction,
        notches: u32,
        with: Vec<Key>,
    },
    Drag {
        from: Element,
        to: Element,
        button: Button,
        with: Vec<Key>,
    },
    /// These four name a window by its title.
    Opened(String),
    Closed(String),
    Focus(String),
    Close(String),
}

#[derive(Default)]
pub struct Steps {
    pub list: Vec<Step>,
    /// The platform's modifiers for Paste and Select All.
    pub shortcut_modifiers: Vec<Key>,
}

fn is_same(one: &Option<Element>, other: &Option<Element>) -> bool {
    one.as_ref().map(|element| element.id) == other.as_ref().map(|element| element.id)
}

impl Steps {
    pub fn shortcut(&self, letter: char) -> Chord {
        Chord::new(&self.shortcut_modifiers, Key::Char(letter))
    }

    /// Whether the chord only moves the caret, selects or deletes.
    fn only_edits(&self, chord: &Chord) -> bool {
        use Key::*;
        matches!(chord.key, Left | Right | Home | End | Backspace | Delete) || *chord == self.shortcut('a')
    }

    pub fn add(&mut self, mut step: Step) {
        if self.merge(&step) {
            return;
        }
        match &mut step {
            Step::Menu(_) => while self.list.pop_if(|last| matches!(last, Step::Open(_))).is_some() {},
            // The step focuses the field by itself, so a click on it is not needed.
            Step::Type { into: Some(field), .. } => {
                self.list.pop_if(|last| matches!(last, Step::Click { on, button: Button::Left, count: 1, with } if on.id == field.id && with.is_empty()));
            }
            Step::Fill { field, .. } | Step::Secret { into: Some(field), .. } => self.drop_edits_of(field),
            Step::Select { from, .. } => {
                let opened =
                    self.list.pop_if(|last| matches!(last, Step::Click { on, .. } if on.id == from.id));
                if let Some(Step::Click { on, .. }) = opened {
                    *from = on;
                }
            }
            _ => {}
        }
        self.list.push(step);
    }

    fn merge(&mut self, next: &Step) -> bool {
        let backspace = [Chord::from(Key::Backspace)];
        let is_plain = |chord: &Chord| chord.modifiers.iter().all(|key| *key == Key::Shift);
        let activates = |chord: &Chord| matches!(chord.key, Key::Enter | Key::Space | Key::Function(_));
        match (self.list.last_mut(), next) {
            (Some(Step::Type { into, text }), Step::Type { into: same, text: more })
                if is_same(into, same) =>
            {
                *text += more
            }
            (Some(Step::Fill { field, text }), Step::Type { into: Some(same), text: more })
                if field.id == same.id =>
            {
                *text += more;
            }
            (Some(Step::Type { text, .. } | Step::Fill { text, .. }), Step::Keys(chords))
                if *chords == backspace && !text.is_empty() =>
            {
                text.pop();
                self.list.pop_if(|last| matches!(last, Step::Type { text, .. } if text.is_empty()));
            }
            (Some(Step::Secret { into: None, .. }), Step::Secret { into: None, .. }) => {}
            // After Enter or a shortcut the application needs time, and a replay waits only between steps.
            (Some(Step::Keys(chords)), Step::Keys(more))
                if chords.iter().chain(more).all(is_plain) && !chords.iter().any(activates) =>
            {
                chords.extend(more.iter().cloned());
            }
            (
                Some(Step::Scroll { area, direction, notches, with }),
                Step::Scroll { area: same, direction: way, notches: more, with: keys },
            ) if is_same(area, same)
                && direction == way
                && with == keys
                && *notches < limits::SCROLL_NOTCHES =>
            {
                *notches += more;
            }
            _ => return false,
        }
        true
    }

    /// Removes the clicks, typing and editing in a field whose whole value is about to be set.
    fn drop_edits_of(&mut self, field: &mut Element) {
        let mut kept = self.list.len();
        for (index, step) in self.list.iter().enumerate().rev() {
            match step {
                Step::Keys(chords) if chords.iter().all(|chord| self.only_edits(chord)) => {}
                Step::Click { on, button: Button::Left, .. }
                | Step::Drag { from: on, to: Element { at: Some(_), .. }, .. }
                | Step::Type { into: Some(on), .. }
                | Step::Fill { field: on, .. }
                | Step::Secret { into: Some(on), .. }
                    if on.id == field.id =>
                {
                    (kept, *field) = (index, Element { at: None, ..on.clone() });
                }
                _ => break,
            }
        }
        self.list.truncate(kept);
    }

    pub fn to_json(&self) -> Vec<Value> {
        self.list.iter().filter(|step| !step.names_a_variable()).flat_map(Step::to_json).collect()
    }
}

impl Step {
    /// Whether screen text in the step holds `{{name}}`, which a replay would replace with a variable or a secret.
    pub fn names_a_variable(&self) -> bool {
        let is_own = |key: &str| key == "text" && matches!(self, Self::Secret { .. });
        let steps = self.to_json();
        let mut members = steps.iter().filter_map(Value::as_object).flatten();
        members.any(|(key, value)| {
            !is_own(key) && value.as_str().is_some_and(|text| placeholders(text).next().is_some())
        })
    }

    fn to_json(&self) -> Vec<Value> {
        let offset = |element: &Element| element.at.map(|at| at.to_string());
        let held = |keys: &[Key]| {
            Some(keys.iter().map(Key::to_string).collect::<Vec<_>>().join("+")).filter(|it| !it.is_empty())
        };
        let on = |action: &str, element: Option<&Element>, more: Value| {
            let mut step = json!({"action": action, "selector": element.map(|element| &element.selector)});
            step["at"] = json!(element.and_then(offset));
            if let (Value::Object(members), Value::Object(more)) = (&mut step, more) {
                members.extend(more);
                members.retain(|_, value| !value.is_null());
            }
            step
        };
        let typing = |first: &str, element: Option<&Element>, text: &str| {
            let actions = [first].into_iter().chain(std::iter::repeat("type"));
            let pieces = actions.zip(literal_pieces(text));
            pieces.map(|(action, text)| on(action, element, json!({"text": text}))).collect()
        };
        vec![match self {
            Self::Click { on: element, button, count, with } => {
                let (button, count) =
                    ((*button != Button::Left).then_some(button), (*count > 1).then_some(count));
                on("click", Some(element), json!({"button": button, "clickCount": count, "with": held(with)}))
            }
            Self::Open(element) => on("click", Some(element), json!({})),
            Self::Menu(path) => on("menu", None, json!({"text": path})),
            Self::Check { on: element, checked } => {
                on(if *checked { "check" } else { "uncheck" }, Some(element), json!({}))
            }
            Self::Select { from, option } => on("select", Some(from), json!({"text": option})),
            Self::Type { into, text } => return typing("type", into.as_ref(), text),
            Self::Fill { field, text } => return typing("fill", Some(field), text),
            Self::Secret { into, name } => {
                let text = format!("{{{{secret:{name}}}}}");
                on(if into.is_some() { "fill" } else { "type" }, into.as_ref(), json!({"text": text}))
            }
            Self::Keys(chords) => {
                let keys: Vec<_> = chords.iter().map(Chord::to_string).collect();
                on("send_keys", None, json!({"keys": keys.join(", ")}))
            }
            Self::Scroll { area, direction, notches, with } => on(
                "scroll",
                area.as_ref(),
                json!({"direction": direction, "scrollAmount": notches, "with": held(with)}),
            ),
            Self::Drag { from, to, button, with } => {
                let button = (*button != Button::Left).then_some(button);
                on(
                    "drag",
                    Some(from),
                    json!({"to": to.selector, "toAt": offset(to), "button": button, "with": held(with)}),
                )
            }
            Self::Opened(title) => on("assert_window", None, json!({"contains": title})),
            Self::Closed(title) => {
                let selector = format!("Window#{}", deskhand_base::text::quote(title));
                on("assert_not_exists", None, json!({"selector": selector}))
            }
            Self::Focus(title) => on("focus_window", None, json!({"windowTitle": title})),
            Self::Close(title) => on("close", None, json!({"windowTitle": title})),
        }]
    }
}

/// Splits each typed `{{name}}` in two, so that the flow does not read it as a variable.
pub(crate) fn literal_pieces(text: &str) -> Vec<&str> {
    let inner = placeholders(text).map(|found| found.range.start + 1);
    let cuts: Vec<usize> = [0].into_iter().chain(inner).chain([text.len()]).collect();
    cuts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}
