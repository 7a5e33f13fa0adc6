//! The recorded steps. Adding one merges it with those before, which is what keeps a flow tidy.

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Direction};
use deskhand_base::{Role, limits};
use deskhand_engine::guard::secrets::placeholders;
use deskhand_tree::{NodeId, Tree, selector};
use serde_json::{Value, json};

/// An element, by the selector that picked it when it was first used.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    pub id: NodeId,
    pub role: Role,
    pub selector: String,
}

impl Spot {
    pub fn of(tree: &Tree, id: NodeId) -> Self {
        let role = tree.element(id).map(|element| element.role).unwrap_or_default();
        Self { id, role, selector: selector::unique(tree, id) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Click {
        on: Spot,
        button: Button,
        count: u8,
    },
    /// A click on a menu's title, which the menu's path takes the place of.
    Open(Spot),
    Menu(String),
    Tick {
        on: Spot,
        checked: bool,
    },
    Select {
        from: Spot,
        option: String,
    },
    Type {
        into: Option<Spot>,
        text: String,
    },
    Fill {
        field: Spot,
        text: String,
    },
    /// The field's name for it, such as `PASSWORD`. What was typed is not here.
    Secret {
        into: Option<Spot>,
        name: String,
    },
    Keys(Vec<Chord>),
    Scroll {
        area: Option<Spot>,
        direction: Direction,
        notches: u32,
    },
    Drag {
        from: Spot,
        to: Spot,
    },
    /// These four name a window by its title.
    Opened(String),
    Closed(String),
    Focus(String),
    Close(String),
}

#[derive(Default)]
pub struct Steps(pub Vec<Step>);

fn is_same(one: &Option<Spot>, other: &Option<Spot>) -> bool {
    one.as_ref().map(|spot| spot.id) == other.as_ref().map(|spot| spot.id)
}

/// It moves the caret, selects or deletes.
fn only_edits(chord: &Chord) -> bool {
    use Key::*;
    matches!(chord.key, Left | Right | Home | End | Backspace | Delete)
        || *chord == Chord::new(&[Ctrl], Char('a'))
}

impl Steps {
    pub fn add(&mut self, mut step: Step) {
        if self.merge(&step) {
            return;
        }
        match &mut step {
            Step::Menu(_) => while self.0.pop_if(|last| matches!(last, Step::Open(_))).is_some() {},
            // The step gives the focus by itself.
            Step::Type { into: Some(field), .. } => {
                self.0.pop_if(|last| matches!(last, Step::Click { on, button: Button::Left, count: 1 } if on.id == field.id));
            }
            Step::Fill { field, .. } | Step::Secret { into: Some(field), .. } => self.drop_work_on(field),
            Step::Select { from, .. } => {
                let opened = self.0.pop_if(|last| matches!(last, Step::Click { on, .. } if on.id == from.id));
                if let Some(Step::Click { on, .. }) = opened {
                    *from = on;
                }
            }
            _ => {}
        }
        self.0.push(step);
    }

    fn merge(&mut self, next: &Step) -> bool {
        let backspace = [Chord::from(Key::Backspace)];
        match (self.0.last_mut(), next) {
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
                self.0.pop_if(|last| matches!(last, Step::Type { text, .. } if text.is_empty()));
            }
            (Some(Step::Secret { into: None, .. }), Step::Secret { into: None, .. }) => {}
            // After Enter or a shortcut, the application needs time that only a new step gives it.
            (Some(Step::Keys(chords)), Step::Keys(more))
                if chords
                    .iter()
                    .chain(more)
                    .all(|chord| chord.modifiers.iter().all(|key| *key == Key::Shift))
                    && chords
                        .iter()
                        .all(|chord| !matches!(chord.key, Key::Enter | Key::Space | Key::Function(_))) =>
            {
                chords.extend(more.iter().cloned());
            }
            (
                Some(Step::Scroll { area, direction, notches }),
                Step::Scroll { area: same, direction: way, notches: more },
            ) if is_same(area, same) && direction == way && *notches < limits::SCROLL_NOTCHES => {
                *notches += more;
            }
            _ => return false,
        }
        true
    }

    /// Takes back the clicks, typing and editing in a field whose whole value is about to be set.
    fn drop_work_on(&mut self, field: &mut Spot) {
        let mut kept = self.0.len();
        for (place, step) in self.0.iter().enumerate().rev() {
            match step {
                Step::Keys(chords) if chords.iter().all(only_edits) => {}
                Step::Click { on, button: Button::Left, .. }
                | Step::Type { into: Some(on), .. }
                | Step::Fill { field: on, .. }
                | Step::Secret { into: Some(on), .. }
                    if on.id == field.id =>
                {
                    (kept, *field) = (place, on.clone());
                }
                _ => break,
            }
        }
        self.0.truncate(kept);
    }

    pub fn to_json(&self) -> Vec<Value> {
        self.0.iter().filter(|step| !step.names_a_variable()).flat_map(Step::to_json).collect()
    }
}

impl Step {
    /// Words from the screen that read `{{name}}` would ask a replay for a variable, or for any secret.
    pub fn names_a_variable(&self) -> bool {
        let is_own = |key: &str| key == "text" && matches!(self, Self::Secret { .. });
        let steps = self.to_json();
        let mut members = steps.iter().filter_map(Value::as_object).flatten();
        members.any(|(key, value)| {
            !is_own(key) && value.as_str().is_some_and(|text| placeholders(text).next().is_some())
        })
    }

    fn to_json(&self) -> Vec<Value> {
        let on = |action: &str, spot: Option<&Spot>, more: Value| {
            let mut step = json!({"action": action, "selector": spot.map(|spot| &spot.selector)});
            if let (Value::Object(members), Value::Object(more)) = (&mut step, more) {
                members.extend(more);
                members.retain(|_, value| !value.is_null());
            }
            step
        };
        let typing = |first: &str, spot: Option<&Spot>, text: &str| {
            let actions = [first].into_iter().chain(std::iter::repeat("type"));
            actions
                .zip(literal_pieces(text))
                .map(|(action, text)| on(action, spot, json!({"text": text})))
                .collect()
        };
        vec![match self {
            Self::Click { on: spot, button, count } => {
                let (button, count) =
                    ((*button != Button::Left).then_some(button), (*count > 1).then_some(count));
                on("click", Some(spot), json!({"button": button, "clickCount": count}))
            }
            Self::Open(spot) => on("click", Some(spot), json!({})),
            Self::Menu(path) => on("menu", None, json!({"text": path})),
            Self::Tick { on: spot, checked } => {
                on(if *checked { "check" } else { "uncheck" }, Some(spot), json!({}))
            }
            Self::Select { from, option } => on("select", Some(from), json!({"text": option})),
            Self::Type { into, text } => return typing("type", into.as_ref(), text),
            Self::Fill { field, text } => return typing("fill", Some(field), text),
            Self::Secret { into, name } => {
                let text = format!("{{{{secret:{name}}}}}");
                on(if into.is_some() { "fill" } else { "type" }, into.as_ref(), json!({"text": text}))
            }
            Self::Keys(chords) => on(
                "send_keys",
                None,
                json!({"keys": chords.iter().map(Chord::to_string).collect::<Vec<_>>().join(", ")}),
            ),
            Self::Scroll { area, direction, notches } => {
                on("scroll", area.as_ref(), json!({"direction": direction, "scrollAmount": notches}))
            }
            Self::Drag { from, to } => on("drag", Some(from), json!({"to": to.selector})),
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

/// A typed `{{name}}` is cut in two, or the flow would take it for a variable.
fn literal_pieces(text: &str) -> Vec<&str> {
    let cuts: Vec<usize> = [0]
        .into_iter()
        .chain(placeholders(text).map(|found| found.range.start + 1))
        .chain([text.len()])
        .collect();
    cuts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}
