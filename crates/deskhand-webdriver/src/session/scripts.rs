//! Execute Script: `deskhand:` verbs, Appium's `windows:` and `mobile:` extensions, and two of Selenium's own scripts.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use deskhand_backend::Cancel;
use deskhand_base::text::excerpt;
use deskhand_protocol::{Command, Definition, Kind, Request, Target, results, verbs};
use deskhand_tree::States;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Session;
use super::actions::{Action, Place};
use super::elements::{ELEMENT_KEY, Handle};
use super::keys::from_virtual;
use crate::error::{INVALID_ARGUMENT, Result, UNSUPPORTED, read};

const MOST_CLICKS: u32 = 100;

impl Session {
    pub(super) fn execute(&mut self, body: &Value, cancel: &Cancel) -> Result<Value> {
        let script =
            body["script"].as_str().ok_or_else(|| INVALID_ARGUMENT.because("Give a \"script\"."))?.trim();
        let first = &body["args"][0];
        if script.starts_with("/* isDisplayed */") {
            return self.fact(self.element_in(first)?, "displayed");
        }
        if script.starts_with("/* getAttribute */") {
            return self.attribute(self.element_in(first)?, body["args"][1].as_str().unwrap_or_default());
        }
        // Python's client asks each window for this, after a handle was not found.
        if script == "return window.name" {
            return Ok(Value::Null);
        }
        match script.split_once(':').map(|(prefix, name)| (prefix, name.trim())) {
            Some(("deskhand", verb)) => self.verb(verb, first),
            Some(("windows" | "mobile", name)) => self.extension(name, first, &body["args"][1], cancel),
            _ => Err(UNSUPPORTED.because("A desktop runs no JavaScript. Use a script such as \"deskhand: menu\" or \"windows: click\".")),
        }
    }

    /// An element may stand for any selector. The answer is what `--json` prints.
    fn verb(&mut self, name: &str, given: &Value) -> Result<Value> {
        let verb = Definition::named(name)
            .ok_or_else(|| UNSUPPORTED.because(format!("There is no verb {}.", excerpt(name, 40))))?;
        let mut arguments: serde_json::Map<_, _> =
            if given.is_null() { Default::default() } else { read(given)? };
        if verb.takes(Kind::File) {
            return Err(UNSUPPORTED
                .because("A client chooses no file on the server. Use the protocol's own screenshot."));
        }
        let (timeout_ms, app) = (arguments.shift_remove("timeoutMs"), arguments.shift_remove("app"));
        let mut target = app.map_or(Ok(self.application()), |app| {
            read(&app).map(|app| Target { app, ..Target::default() })
        })?;
        for value in arguments.values_mut().filter(|value| value.get(ELEMENT_KEY).is_some()).rev() {
            let element = self.element_in(value)?;
            (*value, target) = (element.selector().into(), element.target());
        }
        let command = verb.command(arguments)?;
        let target = if verb.takes_target && !command.opens_window() { target } else { Target::default() };
        let usual = self.request(command, target);
        let timeout_ms = timeout_ms.map_or(Ok(usual.timeout_ms), |given| read(&given))?;
        Ok(json!(self.act_on(&Request { timeout_ms, ..usual })?))
    }

    fn extension(&mut self, name: &str, first: &Value, second: &Value, cancel: &Cancel) -> Result<Value> {
        match name {
            "launchApp" => self.launch_app(None)?,
            "closeApp" => self.close_app(),
            "getClipboard" | "setClipboard" => return self.clipboard(name, first),
            "click" | "scroll" | "hover" | "clickAndDrag" | "keys" => {
                let actions = self.gesture(name, first)?;
                self.perform(&actions, cancel)?;
            }
            _ => return self.pattern(name, first, second),
        }
        Ok(Value::Null)
    }

    fn clipboard(&mut self, name: &str, given: &Value) -> Result<Value> {
        if given["contentType"].as_str().is_some_and(|kind| kind != "plaintext") {
            return Err(UNSUPPORTED
                .because("Only plaintext goes through this. Use \"deskhand: clipboard\" for more."));
        }
        if name == "getClipboard" {
            let copied = self
                .act(verbs::Clipboard::default(), self.application())?
                .take_result::<Option<results::Copied>>()?;
            return Ok(BASE64_STANDARD.encode(copied.and_then(|it| it.text).unwrap_or_default()).into());
        }
        let bytes = given["b64Content"]
            .as_str()
            .or(given["content"].as_str())
            .and_then(|text| BASE64_STANDARD.decode(text).ok());
        let text = bytes
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .ok_or_else(|| INVALID_ARGUMENT.because("Give UTF-8 in Base64 as \"b64Content\"."))?;
        self.act(verbs::Clipboard { set: Some(text), ..Default::default() }, self.application())
            .map(|_| Value::Null)
    }

    /// The extensions that take an element.
    fn pattern(&mut self, name: &str, first: &Value, second: &Value) -> Result<Value> {
        #[rustfmt::skip]
        const NAMES: [&str; 13] = [
            "invoke", "expand", "collapse", "toggle", "select", "setValue", "getValue", "scrollIntoView", "setFocus", "maximize",
            "minimize", "restore", "close",
        ];
        if !NAMES.contains(&name) {
            return Err(UNSUPPORTED.because(format!("There is no extension {}.", excerpt(name, 40))));
        }
        let element: Handle = self.element_in(first.get("elementId").unwrap_or(first))?;
        let (now, selector, mut target) = (self.read(element)?, element.selector(), element.target());
        let command: Command = match name {
            "getValue" => return self.text(element),
            "invoke" => verbs::Click { selector, ..Default::default() }.into(),
            "select" => verbs::Select { selector, options: vec![now.element.name] }.into(),
            "expand" => verbs::Expand { selector }.into(),
            "collapse" => verbs::Collapse { selector }.into(),
            "toggle" if now.element.is(States::CHECKED) => verbs::Uncheck { selector }.into(),
            "toggle" => verbs::Check { selector }.into(),
            "setValue" => verbs::Fill { selector, text: read(first.get("value").unwrap_or(second))? }.into(),
            "scrollIntoView" => verbs::Reveal { selector }.into(),
            "setFocus" => verbs::Focus { selector }.into(),
            _ => {
                target.window = Some(
                    now.window.ok_or_else(|| INVALID_ARGUMENT.because(format!("{name} takes a window.")))?,
                );
                let [maximize, minimize, restore] =
                    ["maximize", "minimize", "restore"].map(|own| own == name);
                if name == "close" {
                    verbs::Close {}.into()
                } else {
                    verbs::Arrange { maximize, minimize, restore, ..Default::default() }.into()
                }
            }
        };
        self.act(command, target).map(|_| Value::Null)
    }

    /// An extension for the pointer or the keys, as Actions.
    fn gesture(&mut self, name: &str, given: &Value) -> Result<Vec<Action>> {
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase", default)]
        struct Gesture {
            button: Option<String>,
            modifier_keys: Value,
            duration_ms: Option<f64>,
            times: Option<u32>,
            inter_click_delay_ms: Option<f64>,
            delta_x: f64,
            delta_y: f64,
            actions: Value,
        }
        let gesture: Gesture = read(given)?;
        let pause = |duration: Option<f64>| {
            duration.filter(|ms| *ms > 0.0).map(|ms| Action::Pause { duration: Some(ms) })
        };
        let button = ["left", "middle", "right"]
            .iter()
            .position(|it| *it == gesture.button.as_deref().unwrap_or("left"));
        let button = button.ok_or_else(|| UNSUPPORTED.because("The button is left, middle or right."))? as u8;
        let (down, up) = (Action::PointerDown { button }, Action::PointerUp { button });
        let (mut before, mut inner) = (Vec::new(), Vec::new());
        match name {
            "keys" => {
                inner = listed(&gesture.actions).iter().map(key_actions).collect::<Result<Vec<_>>>()?.concat()
            }
            "scroll" => inner.push(Action::Scroll {
                delta_x: gesture.delta_x * 100.0,
                delta_y: gesture.delta_y * -100.0,
                place: self.place(given, "")?,
            }),
            "click" => {
                before.push(Action::PointerMove(self.place(given, "")?));
                // Clicks that follow each other at once are sent as one double click.
                let between = pause(gesture.inter_click_delay_ms.filter(|ms| *ms > 200.0));
                for _ in 0..gesture.times.unwrap_or(1).min(MOST_CLICKS) {
                    inner.extend(
                        [Some(down.clone()), pause(gesture.duration_ms), Some(up.clone()), between.clone()]
                            .into_iter()
                            .flatten(),
                    );
                }
            }
            _ => {
                before.push(Action::PointerMove(self.place(given, "start")?));
                let travel =
                    Action::PointerMove(Place { duration: gesture.duration_ms, ..self.place(given, "end")? });
                inner = if name == "hover" { vec![travel] } else { vec![down, travel, up] };
            }
        }
        let modifier = |name: &Value| {
            let names =
                [("shift", '\u{e008}'), ("ctrl", '\u{e009}'), ("alt", '\u{e00a}'), ("win", '\u{e03d}')];
            let found = names
                .into_iter()
                .find(|(known, _)| name.as_str().is_some_and(|name| name.eq_ignore_ascii_case(known)));
            found
                .map(|(_, value)| value)
                .ok_or_else(|| INVALID_ARGUMENT.because("A modifier key is shift, ctrl, alt or win."))
        };
        let modifiers = listed(&gesture.modifier_keys).iter().map(modifier).collect::<Result<Vec<char>>>()?;
        let (pressed, released) = (
            modifiers.iter().map(|&value| Action::KeyDown { value }),
            modifiers.iter().rev().map(|&value| Action::KeyUp { value }),
        );
        Ok(before.into_iter().chain(pressed).chain(inner).chain(released).collect())
    }

    /// An element's middle, an offset from its top left corner, or else a pixel of the screen.
    fn place(&mut self, given: &Value, prefix: &str) -> Result<Place> {
        let member = |name: &str| match prefix {
            "" => &given[name],
            _ => &given[format!("{prefix}{}{}", name[..1].to_uppercase(), &name[1..])],
        };
        let (offset, element) = (member("x").as_f64().zip(member("y").as_f64()), member("elementId"));
        let corner = match (element, offset) {
            (Value::Null, None) => {
                return Err(INVALID_ARGUMENT.because("Give an element, or both coordinates."));
            }
            (Value::Null, Some(_)) => Default::default(),
            (_, None) => {
                return Ok(Place { origin: self.give(self.element_in(element)?), ..Place::default() });
            }
            (_, Some(_)) => self.read(self.element_in(element)?)?.element.bounds.unwrap_or_default(),
        };
        let (origin, (x, y)) = (self.origin()?, offset.unwrap_or_default());
        Ok(Place {
            x: x + f64::from(corner.x) - f64::from(origin.x),
            y: y + f64::from(corner.y) - f64::from(origin.y),
            ..Place::default()
        })
    }
}

/// One value alone is a list of one.
fn listed(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn key_actions(given: &Value) -> Result<Vec<Action>> {
    let stroke = |value: char| [Action::KeyDown { value }, Action::KeyUp { value }];
    if let Some(text) = given["text"].as_str() {
        return Ok(text.chars().flat_map(stroke).collect());
    }
    if let Some(ms) = given["pause"].as_f64() {
        return Ok(vec![Action::Pause { duration: Some(ms) }]);
    }
    let value = given["virtualKeyCode"].as_u64().and_then(|code| from_virtual(code.try_into().ok()?));
    let [down, up] = stroke(value.ok_or_else(|| {
        INVALID_ARGUMENT.because("Each action is a pause, a text or a known virtualKeyCode.")
    })?);
    Ok(match given["down"].as_bool() {
        Some(is_down) => vec![if is_down { down } else { up }],
        None => vec![down, up],
    })
}
