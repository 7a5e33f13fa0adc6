//! An element's state, and the commands that act on one.

use deskhand_base::text::fold_key;
use deskhand_base::{Point, Role};
use deskhand_protocol::{Request, Target, verbs};
use deskhand_tree::{Element, Patterns, Presence, States, WindowId};
use serde_json::{Value, json};

use super::Session;
use super::keys::{self, Typed};
use super::windows::rect_json;
use crate::document::{ATTRIBUTES, Facts, ID_PREFIX, desktop_element};
use crate::error::{INVALID_STATE, NO_SUCH_ELEMENT, NO_SUCH_WINDOW, NOT_INTERACTABLE, Result, STALE_ELEMENT};

pub const ELEMENT_KEY: &str = "element-6066-11e4-a52e-4f735466cecf";

/// An element that the client has been given.
#[derive(Clone, Copy)]
pub struct Handle {
    /// Of its ref. The desktop's is 0.
    pub number: u64,
    pub pid: u32,
}

impl Handle {
    pub fn is_desktop(self) -> bool {
        self.number == 0
    }

    pub fn selector(self) -> String {
        format!("e{}", self.number)
    }

    pub fn target(self) -> Target {
        Target { pid: Some(self.pid), ..Target::default() }
    }
}

/// An element as it is now.
pub struct Reading {
    pub element: Element,
    is_offscreen: bool,
    /// The window that it is, if it is one.
    pub window: Option<WindowId>,
}

impl Session {
    pub(super) fn give(&mut self, handle: Handle) -> Value {
        self.known.insert(handle.number, handle.pid);
        let id = format!("{ID_PREFIX}{}", handle.number);
        json!({ELEMENT_KEY: id, "ELEMENT": id})
    }

    pub(super) fn element(&self, id: &str) -> Result<Handle> {
        let known =
            id.strip_prefix(ID_PREFIX).and_then(|number| self.known.get_key_value(&number.parse().ok()?));
        known
            .map(|(&number, &pid)| Handle { number, pid })
            .ok_or_else(|| NO_SUCH_ELEMENT.because("This session has given out no such element."))
    }

    /// From a reference, or from its id alone.
    pub(super) fn element_in(&self, value: &Value) -> Result<Handle> {
        self.element(value.as_str().or(value[ELEMENT_KEY].as_str()).unwrap_or_default())
    }

    pub(super) fn read(&mut self, handle: Handle) -> Result<Reading> {
        if handle.is_desktop() {
            return Ok(Reading { element: desktop_element(), is_offscreen: false, window: None });
        }
        let request = Request { timeout_ms: 0, ..self.request(verbs::Snapshot::default(), handle.target()) };
        let read = self.connection.engine.read_tree(
            &request,
            Some(handle.number),
            &mut self.engine_session,
            |view| {
                Ok(view.start.and_then(|id| view.tree.get(id)).map(|node| {
                    let titled = || {
                        view.windows
                            .iter()
                            .find(|it| node.element.role == Role::Window && it.title == node.element.name)
                            .map(|it| it.id)
                    };
                    Reading {
                        element: node.element.clone(),
                        is_offscreen: node.presence != Presence::OnScreen,
                        window: node.element.window.or_else(titled),
                    }
                }))
            },
        );
        let stale = || STALE_ELEMENT.because("The element is gone. Find it again.");
        match read.map_err(crate::error::Failure::from) {
            Err(failure)
                if failure.is(NO_SUCH_ELEMENT)
                    || (failure.is(NO_SUCH_WINDOW) && self.pid != Some(handle.pid)) =>
            {
                Err(stale())
            }
            read => read?.ok_or_else(stale),
        }
    }

    pub(super) fn fact(&mut self, handle: Handle, name: &str) -> Result<Value> {
        let Reading { element, is_offscreen, .. } = self.read(handle)?;
        Ok(match name {
            "name" => format!("ControlType.{}", element.role).into(),
            "computedrole" => element.role.name().to_lowercase().into(),
            "computedlabel" => element.name.into(),
            "enabled" => (!element.is(States::DISABLED)).into(),
            "selected" => element.states.intersects(States::SELECTED | States::CHECKED).into(),
            "displayed" => (!is_offscreen).into(),
            _ => {
                let Point { x, y } = self.origin()?;
                rect_json(element.bounds.map(|bounds| bounds.moved_by(-x, -y)).unwrap_or_default())
            }
        })
    }

    /// A field's whole value, a list's selection, or else the name.
    pub(super) fn text(&mut self, handle: Handle) -> Result<Value> {
        let element = self.read(handle)?.element;
        if element.role == Role::Window || handle.is_desktop() {
            return Ok(element.name.into());
        }
        if element.role == Role::List && element.value.is_none() {
            let selected =
                self.find_all(&json!({"using": "-deskhand", "value": "ListItem[selected]"}), Some(handle))?;
            if let Some(first) = selected.get(0) {
                return self.text(self.element_in(first)?);
            }
        }
        let mut outcome =
            self.act(verbs::Text { selector: handle.selector(), ..Default::default() }, handle.target())?;
        if outcome.partial {
            return Err(INVALID_STATE
                .because(format!("Only a part of the text can be read. {}", outcome.warnings.join(" "))));
        }
        Ok(outcome.take_result::<deskhand_protocol::results::ElementText>()?.text.into())
    }

    /// A text, or null for a name that the element has no value for.
    pub(super) fn attribute(&mut self, handle: Handle, name: &str) -> Result<Value> {
        let Reading { element, is_offscreen, window } = self.read(handle)?;
        let flag = |is_so: bool| Some(if is_so { "True" } else { "False" }.to_owned());
        let key = fold_key(&name.replace('.', ""));
        if let Some(name) = ATTRIBUTES.into_iter().find(|known| fold_key(known) == key) {
            let origin = if ["x", "y"].contains(&name) { self.origin()? } else { Point::new(0, 0) };
            return Ok(json!(
                Facts { element: &element, is_offscreen, pid: handle.pid, origin }
                    .attribute(name, || handle.number)
            ));
        }
        let toggles = element.supports(Patterns::Toggle) || element.role == Role::CheckBox;
        Ok(json!(match key.as_str() {
            "legacyname" => Some(element.name),
            "valuevalue" | "legacyvalue" => element.value,
            "valueisreadonly" => element.value.as_ref().and(flag(!element.is(States::EDITABLE))),
            "controltype" => Some(format!("ControlType.{}", element.role)),
            "nativewindowhandle" => Some(window.map_or(0, |id| id.0).to_string()),
            "selectionitemisselected" | "isselected" => flag(
                element.is(States::SELECTED)
                    || (element.role == Role::RadioButton && element.is(States::CHECKED))
            ),
            "toggletogglestate" | "togglestate" => toggles.then(|| if element.is(States::MIXED) {
                2
            } else {
                u8::from(element.is(States::CHECKED))
            }
            .to_string()),
            "expandcollapseexpandcollapsestate" | "expandcollapsestate" => {
                let states = [(States::EXPANDED, "Expanded"), (States::COLLAPSED, "Collapsed")];
                Some(
                    states
                        .into_iter()
                        .find(|(state, _)| element.is(*state))
                        .map_or("LeafNode", |(_, word)| word)
                        .to_owned(),
                )
            }
            "rangevaluevalue" => element.range.map(|range| range.current.to_string()),
            "rangevalueminimum" => element.range.map(|range| range.minimum.to_string()),
            "rangevaluemaximum" => element.range.map(|range| range.maximum.to_string()),
            "boundingrectangle" => element
                .bounds
                .map(|it| format!("Left:{} Top:{} Width:{} Height:{}", it.x, it.y, it.width, it.height)),
            "enabled" => flag(!element.is(States::DISABLED)),
            state => States::from_name(&state.to_uppercase()).and_then(|state| flag(element.is(state))),
        }))
    }

    /// With the modifiers that Actions hold.
    pub(super) fn click(&mut self, handle: Handle) -> Result<()> {
        let click =
            verbs::Click { selector: handle.selector(), with: self.input.modifiers(), ..Default::default() };
        self.act(click, handle.target()).map(drop)
    }

    pub(super) fn clear(&mut self, handle: Handle) -> Result<()> {
        let selector = handle.selector();
        // `fill` gives a spinner only a number.
        let cleared = if self.read(handle)?.element.role == Role::Spinner {
            let keys = "Ctrl+A,Backspace".into();
            self.act(verbs::Press { keys, selector: Some(selector), ..Default::default() }, handle.target())
        } else {
            self.act(verbs::Fill { selector, text: String::new() }, handle.target())
        };
        cleared.map(drop).map_err(|failure| {
            if failure.is(NOT_INTERACTABLE) { failure.into_code(INVALID_STATE) } else { failure }
        })
    }

    /// The first keys go to the element, and later ones to wherever those have left the focus.
    pub(super) fn send_keys(&mut self, handle: Handle, text: &str) -> Result<()> {
        let Reading { element, window, .. } = self.read(handle)?;
        let pid =
            if handle.is_desktop() { self.connection.engine.process_at(None) } else { Some(handle.pid) };
        let target = Target { pid, window, ..Target::default() };
        let mut selector = Some(handle.selector()).filter(|_| window.is_none() && !handle.is_desktop());
        if element.range.is_some() && element.role == Role::Slider && text.trim().parse::<f64>().is_ok() {
            return self
                .act(verbs::Fill { selector: handle.selector(), text: text.to_owned() }, target)
                .map(drop);
        }
        let takes_text =
            element.is(States::EDITABLE) || element.is(States::READONLY) || element.role == Role::DataItem;
        for typed in keys::split(text) {
            match typed {
                Typed::Chords(keys) => self.act(
                    verbs::Press { keys, selector: selector.take(), ..Default::default() },
                    target.clone(),
                )?,
                Typed::Text(text) => {
                    if let Some(selector) = selector.take_if(|_| !takes_text) {
                        self.act(verbs::Focus { selector }, target.clone())?;
                    }
                    self.act(verbs::Type { text, selector: selector.take() }, target.clone())?
                }
            };
        }
        Ok(())
    }
}
