//! The requests of one WebDriver session, which is always in one frame of one tab.

use std::sync::Arc;
use std::time::Duration;

use deskhand_backend::Incident;
use serde_json::{Value, json};

use crate::protocol::{Frame, parse, text};
use crate::state::{SharedState, browser_ended, crashed};

pub const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
const DIALOG_IS_OPEN: &str = "unexpected alert open";
const FOCUSED_FRAME: &str = "let focused = document.activeElement;
    while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
    return focused?.contentWindow ? focused : null";

/// Returns true once for each WebKit error page that reports a block by the content filter.
const NEWLY_BLOCKED: &str =
    "if (top !== self || location.href !== 'about:blank' || document.__deskhandNoted) return false;
    return document.__deskhandNoted = /content blocker/.test(document.body?.textContent)";

const CONNECT_TIME: Duration = Duration::from_secs(10);

pub type Outcome = Result<Value, String>;

pub struct Client {
    agent: ureq::Agent,
    pub address: String,
    pub shared: Arc<SharedState>,
    /// The session's current frame, if known.
    place: Option<Frame>,
    pub tab: String,
    /// The frame to give the focus back to, because switching to a frame moves the focus there.
    focused: Option<Frame>,
    /// The tab's address at the last check.
    url: String,
}

impl Client {
    pub fn new(port: u16, shared: Arc<SharedState>) -> Self {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        // The port is shut after the first connection, so that connection must never expire.
        let agent = config.max_idle_age(Duration::MAX).timeout_connect(Some(CONNECT_TIME)).build().into();
        let address = format!("http://127.0.0.1:{port}/session");
        Self { agent, address, shared, place: None, tab: String::new(), focused: None, url: String::new() }
    }

    /// Uses a request that needs no session.
    pub fn open_connection(&mut self) -> Outcome {
        self.answer(self.agent.get(self.address.replace("/session", "/status")).call())
    }

    pub fn close_tab(&mut self) -> Outcome {
        self.place = None;
        self.answer(self.agent.delete(format!("{}/window", self.address)).call())
    }

    pub fn get(&mut self, path: &str) -> Outcome {
        self.answer(self.agent.get(format!("{}{path}", self.address)).call())
    }

    pub fn post(&mut self, path: &str, body: &Value) -> Outcome {
        let request = self.agent.post(format!("{}{path}", self.address)).content_type("application/json");
        self.answer(request.send(body.to_string()))
    }

    fn answer(&mut self, response: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> Outcome {
        let bytes =
            response.and_then(|mut response| response.body_mut().with_config().limit(u64::MAX).read_to_vec());
        let bytes =
            bytes.inspect_err(|_| self.shared.end(browser_ended())).map_err(|error| error.to_string())?;
        let value = parse::<Value>(&bytes).map_err(|_| "the answer is not JSON")?["value"].take();
        let Some(kind) = value["error"].as_str() else { return Ok(value) };
        let message = text(&value["message"]);
        match kind {
            DIALOG_IS_OPEN if self.shared.state().tab(&self.tab).is_some_and(|tab| tab.dialog.is_some()) => {}
            DIALOG_IS_OPEN => {
                let (message, tab) = (self.get("/alert/text")?, self.tab.clone());
                self.shared.update(|state| state.open_dialog(&tab, "", text(&message), ""));
            }
            "invalid session id" => {
                self.shared.end(if message.contains("crash") { crashed() } else { browser_ended() })
            }
            _ => self.place = None,
        }
        Err(if message.is_empty() { kind.to_owned() } else { format!("{kind}: {message}") })
    }

    /// The content filter does not report what it blocks, but the tab keeps the address that was first requested.
    pub fn detect_refusal(&mut self) {
        if self.tab.is_empty() || self.shared.state().origins.is_unlimited() {
            return;
        }
        // Read the address second, or it could still be the previous page's.
        let is_blocked = self.execute(NEWLY_BLOCKED) == Ok(Value::Bool(true));
        let Ok(Value::String(url)) = self.get("/url") else { return };
        let is_new = !url.is_empty() && std::mem::replace(&mut self.url, url.clone()) != url;
        let is_allowed = self.shared.state().origins.allows(&url);
        if is_new && !is_allowed {
            self.shared.state().admits(&url, true);
        } else if is_allowed && is_blocked {
            self.shared.state().incidents.push(Incident::RefusedRedirect(url));
        }
    }

    pub fn list_tabs(&mut self) -> Outcome {
        let handles = self.get("/window/handles")?;
        let handles: Vec<&str> = handles.as_array().into_iter().flatten().map(text).collect();
        self.shared.update(|state| {
            state.tabs.retain(|tab| handles.contains(&tab.id.as_str()));
            handles.iter().for_each(|handle| state.open_tab(handle));
        });
        Ok(Value::Null)
    }

    pub fn execute(&mut self, script: &str) -> Outcome {
        self.post("/execute/sync", &json!({"script": script, "args": []}))
    }

    /// Switches to `frame`. On returning to a tab's top frame, restores the focus.
    pub fn enter_frame(&mut self, frame: &Frame) -> Result<(), String> {
        if frame.path.is_empty() {
            if let Some(focused) = self.focused.take() {
                // That frame may be gone.
                let _ = self.switch_to(&Frame::of_tab(&focused.tab)).and_then(|()| self.switch_to(&focused));
                if focused.path.is_empty() {
                    let _ = self.execute("focus()");
                }
            }
        } else if self.focused.is_none() {
            let mut focused = Frame::of_tab(&frame.tab);
            self.switch_to(&focused)?;
            while let Some(inner) = self.execute(FOCUSED_FRAME)?[ELEMENT].as_str() {
                focused = focused.inner(inner);
                self.switch_to(&focused)?;
            }
            self.focused = Some(focused);
        }
        self.switch_to(frame)
    }

    fn switch_to(&mut self, frame: &Frame) -> Result<(), String> {
        let place = self.place.take().filter(|place| place.tab == frame.tab);
        let known = match place {
            Some(place) if frame.path.starts_with(&place.path) => place.path.len(),
            Some(_) => self.post("/frame", &json!({"id": null})).map(|_| 0)?,
            None => {
                self.tab = frame.tab.clone();
                self.post("/window", &json!({"handle": frame.tab})).map(|_| 0)?
            }
        };
        for handle in &frame.path[known..] {
            self.post("/frame", &json!({"id": {ELEMENT: handle}}))?;
        }
        self.place = Some(frame.clone());
        Ok(())
    }
}
