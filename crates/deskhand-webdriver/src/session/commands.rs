//! Which method of a session each path leads to.

use deskhand_backend::Cancel;
use deskhand_protocol::verbs;
use serde_json::{Value, json};

use super::Session;
use crate::error::{INVALID_ARGUMENT, NO_SUCH_ALERT, Result, UNKNOWN_COMMAND, UNKNOWN_METHOD, UNSUPPORTED};

/// The protocol's commands that mean nothing on a desktop, by the first part of their paths.
const FOR_BROWSERS: [&str; 8] = ["url", "back", "forward", "refresh", "frame", "cookie", "print", "shadow"];
const OWN: [&str; 9] =
    ["timeouts", "title", "window", "element", "elements", "source", "execute", "actions", "screenshot"];
/// JavaScript's largest exact whole number, which is the protocol's limit.
const LONGEST_TIMEOUT: f64 = 9_007_199_254_740_991.0;

pub fn answer(
    session: &mut Session,
    method: &str,
    path: &[&str],
    body: &Value,
    cancel: &Cancel,
) -> Result<Value> {
    let nothing = |()| Value::Null;
    let arrange = |change: fn(&mut verbs::Arrange)| {
        let mut verb = verbs::Arrange::default();
        change(&mut verb);
        verb
    };
    match (method, path) {
        ("GET", []) => Ok(session.capabilities()),
        ("GET", ["timeouts"]) => Ok(json!(session.timeouts)),
        ("POST", ["timeouts"]) => session.set_timeouts(body).map(nothing),
        ("GET", ["title"]) => {
            Ok(session.current_window()?.map_or_else(|| "Desktop 1".into(), |window| window.title).into())
        }
        ("GET", ["context"]) => Ok("NATIVE_APP".into()),
        ("GET", ["contexts"]) => Ok(json!(["NATIVE_APP"])),
        ("GET", ["window"]) => session.window_handle(),
        ("POST", ["window"]) => session.switch_window(body).map(nothing),
        ("DELETE", ["window"]) => session.close_window(),
        ("GET", ["window", "handles"]) => session.window_handles(),
        ("GET", ["window", "rect"]) => session.window_rect(),
        ("POST", ["window", "rect"]) => session.set_window_rect(body),
        ("POST", ["window", "maximize"]) => session.arrange(arrange(|it| it.maximize = true)),
        ("POST", ["window", "minimize"]) => session.arrange(arrange(|it| it.minimize = true)),
        ("GET", ["source"]) => session.source(),
        ("GET", ["screenshot"]) => session.screenshot(None),
        ("POST", ["element"]) => session.find_one(body, None),
        ("POST", ["elements"]) => session.find_all(body, None),
        ("GET", ["element", "active"]) => session.active_element(),
        ("POST", ["execute", "sync"]) => session.execute(body, cancel),
        ("POST", ["actions"]) => session.perform_actions(body, cancel).map(nothing),
        ("DELETE", ["actions"]) => {
            session.release_input();
            Ok(Value::Null)
        }
        (_, ["element", id, rest @ ..]) if !matches!(rest, [] | ["shadow" | "css", ..]) => {
            let element = session.element(id)?;
            match (method, rest) {
                ("POST", ["element"]) => session.find_one(body, Some(element)),
                ("POST", ["elements"]) => session.find_all(body, Some(element)),
                ("POST", ["click"]) => session.click(element).map(nothing),
                ("POST", ["clear"]) => session.clear(element).map(nothing),
                ("POST", ["value"]) => {
                    let text = body["text"]
                        .as_str()
                        .ok_or_else(|| INVALID_ARGUMENT.because("Give the keys as \"text\"."))?;
                    session.send_keys(element, text).map(nothing)
                }
                ("GET", ["text"]) => session.text(element),
                ("GET", ["screenshot"]) => session.screenshot(Some(element)),
                ("GET", ["attribute" | "property", name]) => session.attribute(element, name),
                (
                    "GET",
                    [
                        fact @ ("name" | "rect" | "enabled" | "selected" | "displayed" | "computedrole"
                        | "computedlabel"),
                    ],
                ) => session.fact(element, fact),
                _ => Err(UNKNOWN_COMMAND.because(format!("Command not found: {method} /{}", path.join("/")))),
            }
        }
        (_, ["alert", ..]) => {
            Err(NO_SUCH_ALERT.because("A dialog is no alert here. Find its buttons like any other element."))
        }
        (
            _,
            ["window", "new" | "fullscreen"] | ["execute", "async"] | ["element", _, "shadow" | "css", ..],
        ) => Err(unsupported(path)),
        (_, [first, ..]) if FOR_BROWSERS.contains(first) => Err(unsupported(path)),
        (_, [first]) if OWN.contains(first) => {
            Err(UNKNOWN_METHOD.because(format!("That path takes no {method}.")))
        }
        _ => Err(UNKNOWN_COMMAND.because(format!("Command not found: {method} /{}", path.join("/")))),
    }
}

fn unsupported(path: &[&str]) -> crate::error::Failure {
    UNSUPPORTED.because(format!("/{} means nothing on a desktop.", path.join("/")))
}

impl Session {
    pub(super) fn set_timeouts(&mut self, body: &Value) -> Result<()> {
        let mut timeouts = self.timeouts.clone();
        for (name, timeout) in &mut timeouts {
            let Some(given) = body.get(name) else { continue };
            let whole = given.as_f64().filter(|ms| ms.fract() == 0.0 && (0.0..=LONGEST_TIMEOUT).contains(ms));
            if whole.is_none() && !(given.is_null() && name == "script") {
                return Err(INVALID_ARGUMENT
                    .because(format!("The timeout {name} must be a whole number of milliseconds.")));
            }
            *timeout = whole.map(|ms| ms as u64).into();
        }
        self.timeouts = timeouts;
        Ok(())
    }
}
