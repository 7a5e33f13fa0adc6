//! Keeps the sessions, and ends those whose clients have gone.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use deskhand_backend::Cancel;
use deskhand_base::ErrorType;
use deskhand_os::lock;
use serde_json::{Value, json};

use crate::Settings;
use crate::error::{
    INVALID_ARGUMENT, INVALID_SESSION, Result, SESSION_NOT_CREATED, UNKNOWN_COMMAND, UNKNOWN_ERROR,
    UNKNOWN_METHOD,
};
use crate::session::{Capabilities, Session};

/// Empty while its session starts, and once that has ended. Its lock makes the session's commands take turns.
type Slot = Arc<Mutex<Option<Session>>>;

pub struct Server {
    pub settings: Settings,
    sessions: Mutex<BTreeMap<String, Slot>>,
}

impl Server {
    pub fn new(settings: Settings) -> Self {
        Self { settings, sessions: Mutex::default() }
    }

    pub fn answer(&self, method: &str, path: &str, body: &Value, cancel: &Cancel) -> Result<Value> {
        let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        match (method, &parts[..]) {
            ("GET", ["status"]) => {
                let (open, most) = (lock(&self.sessions).len(), self.settings.max_sessions);
                let build = json!({"version": env!("CARGO_PKG_VERSION")});
                Ok(
                    json!({"ready": open < most, "message": format!("{open} of {most} sessions are open."), "build": build}),
                )
            }
            ("POST", ["session"]) => self.begin(body, cancel).map_err(|failure| {
                match failure.is(INVALID_ARGUMENT) && failure.to_json()["data"].is_null() {
                    true => failure,
                    false => failure.into_code(SESSION_NOT_CREATED),
                }
            }),
            (_, ["status" | "session"]) => {
                Err(UNKNOWN_METHOD.because(format!("That path takes no {method}.")))
            }
            (_, ["session", id, rest @ ..]) => {
                let gone = || {
                    INVALID_SESSION.because(
                        "There is no such session. One ends when it is idle for its newCommandTimeout.",
                    )
                };
                let slot = lock(&self.sessions).get(*id).cloned().ok_or_else(gone)?;
                let mut session = lock(&slot);
                if (method, rest) == ("DELETE", &[]) {
                    session.take().ok_or_else(gone)?.end(None);
                    lock(&self.sessions).remove(*id);
                    return Ok(Value::Null);
                }
                session.as_mut().ok_or_else(gone)?.answer(method, rest, body, cancel)
            }
            _ => Err(UNKNOWN_COMMAND.because(format!("Command not found: {method} {path}"))),
        }
    }

    fn begin(&self, body: &Value, cancel: &Cancel) -> Result<Value> {
        let (capabilities, slot) = (Capabilities::matching(body)?, Slot::default());
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| {
            UNKNOWN_ERROR.because(format!("The system gives no random numbers: {error}."))
        })?;
        let id = format!("{:032x}", u128::from_le_bytes(bytes));
        {
            let mut sessions = lock(&self.sessions);
            if sessions.len() >= self.settings.max_sessions {
                return Err(SESSION_NOT_CREATED.because(format!(
                    "All {} sessions are in use. End one, or raise --max-sessions.",
                    sessions.len()
                )));
            }
            sessions.insert(id.clone(), slot.clone());
        }
        let begun = Session::begin(capabilities, &self.settings, cancel)
            .inspect_err(|_| drop(lock(&self.sessions).remove(&id)))?;
        Ok(json!({"sessionId": id, "capabilities": lock(&slot).insert(begun).capabilities()}))
    }

    /// Ends idle sessions, and releases input that must not stay held. A busy session looks after itself.
    pub fn tend(&self) {
        let sessions = lock(&self.sessions).clone();
        for (id, slot) in sessions {
            let Ok(mut session) = slot.try_lock() else { continue };
            session.iter_mut().for_each(Session::release_if_unsafe);
            if let Some(idle) = session.take_if(|session| session.is_idle()) {
                idle.end(Some(
                    ErrorType::Timeout
                        .because("The client sent no command within the session's newCommandTimeout."),
                ));
                lock(&self.sessions).remove(&id);
            }
        }
    }

    pub fn end_all(&self) {
        for session in
            std::mem::take(&mut *lock(&self.sessions)).into_values().filter_map(|slot| lock(&slot).take())
        {
            session.end(Some(ErrorType::Stopped.because("The server was stopped.")));
        }
    }
}
