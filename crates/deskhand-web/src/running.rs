//! One browser, from its start to its end.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use deskhand_backend::{Process, Progress};
use deskhand_base::text::excerpt;
use deskhand_base::{Error, ErrorType, Point, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::hub::{Fault, Hub, Reply, Ticket};
use crate::launch::Started;
use crate::lock;
use crate::mirror::{Look, Mirror};
use crate::protocol::{Frame, Protocol};

pub struct Running {
    pub hub: Arc<Hub>,
    pub protocol: Arc<dyn Protocol>,
    pub process: Process,
    pub mirror: Mutex<Mirror>,
    pub sent: Mutex<Sent>,
    pub started: Mutex<Option<Started>>,
}

/// The input so far.
#[derive(Default)]
pub struct Sent {
    pub pointer: Point,
    /// The pointer has moved since the last hit test.
    pub has_moved: bool,
    /// The point of the last hit test, and the number of the document or dialog that it found there.
    pub hit: Option<(Point, u64)>,
    /// What has not been acknowledged yet, with its tab.
    pub tickets: Vec<(Ticket, String)>,
    /// When the first went out, of all since the page last settled.
    pub since: Option<Instant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer<T> {
    Value(T),
    Error(Error),
}

impl Running {
    /// The front tab, by the protocol's name.
    pub fn front(&self) -> Result<String> {
        let state = self.hub.state();
        let none = || {
            ErrorType::WindowNotFound.because("The last tab has closed.").with_hint("`navigate` opens one.")
        };
        state.ended.clone().map_or_else(|| state.tabs.last().map(|tab| tab.id.clone()).ok_or_else(none), Err)
    }

    /// Calls one of the methods of `page/main.js`.
    pub fn call<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        method: &str,
        argument: &Value,
        progress: &Progress,
    ) -> Reply<T> {
        self.hub.check_ready(&frame.tab)?;
        let argument = argument.to_string();
        let mut answer = self.protocol.call(frame, method, &argument, progress)?;
        if answer.is_none() {
            self.protocol.install(frame, progress)?;
            answer = self.protocol.call(frame, method, &argument, progress)?;
        }
        match serde_json::from_str(
            &answer.ok_or_else(|| Fault::Gone("the document was replaced".to_owned()))?,
        ) {
            Ok(Answer::Value(value)) => Ok(value),
            Ok(Answer::Error(error)) => Err(explain(error).into()),
            Err(error) => Err(unreadable(&error.to_string()).into()),
        }
    }

    pub fn look(&self, look: Look, progress: &Progress) -> Result<std::sync::MutexGuard<'_, Mirror>> {
        let mut mirror = lock(&self.mirror);
        mirror.catch_up(self, look, progress)?;
        Ok(mirror)
    }

    /// What the page does from now on may be the effect of an action.
    pub fn note_action(&self) {
        self.hub.stir();
        lock(&self.sent).since.get_or_insert_with(Instant::now);
    }

    /// Returns once the browser's processes and its profile are gone.
    pub fn end(&self) {
        self.hub.end(crate::hub::browser_ended());
        self.hub.await_moves();
        lock(&self.started).take();
    }
}

/// The scripts word their own refusals. What they throw besides is the browser's wording.
fn explain(error: Error) -> Error {
    match error.kind {
        ErrorType::InternalError => unreadable(&error.message),
        ErrorType::ElementStale => Error::element_gone(),
        _ => error,
    }
}

fn unreadable(cause: &str) -> Error {
    Error::bug(format!("The page could not be read: {}.", excerpt(cause, 300)))
}
