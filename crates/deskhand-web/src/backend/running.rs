//! A running browser, and calls to its page scripts.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use deskhand_backend::keys::Key;
use deskhand_backend::{Process, Progress};
use deskhand_base::text::excerpt;
use deskhand_base::{Error, ErrorType, Point, Result};
use deskhand_os::lock;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Mirror, Refresh};
use crate::launch::{Connection, Guard};
use crate::protocol::{Frame, Protocol, parse};
use crate::state::{Fault, Reply, SharedState, Ticket, browser_ended};

pub struct Running {
    pub shared: Arc<SharedState>,
    pub protocol: Arc<dyn Protocol>,
    pub process: Process,
    pub mirror: Mutex<Mirror>,
    pub sent: Mutex<Sent>,
    guard: Mutex<Option<Box<dyn Guard>>>,
}

/// The state of the input that was sent.
#[derive(Default)]
pub struct Sent {
    pub pointer: Point,
    /// The pointer has moved since the last hit test.
    pub has_moved: bool,
    /// The point of the last hit test, and the number of the document or dialog that it found there.
    pub hit: Option<(Point, u64)>,
    pub held_keys: Vec<Key>,
    /// The unacknowledged inputs, each with its tab.
    pub tickets: Vec<(Ticket, String)>,
    /// The time of the first input since the page last settled.
    pub since: Option<Instant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer<T> {
    Value(T),
    Error(Error),
}

impl Running {
    pub fn new(shared: Arc<SharedState>, Connection { protocol, process, guard }: Connection) -> Self {
        let (mirror, sent, guard) = (Mutex::default(), Mutex::default(), Mutex::new(Some(guard)));
        Self { shared, protocol, process, mirror, sent, guard }
    }

    /// Returns the protocol's id for the front tab.
    pub fn front(&self) -> Result<String> {
        let state = self.shared.state();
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
        self.shared.check_ready(&frame.tab)?;
        let argument = argument.to_string();
        let mut answer = self.protocol.call(frame, [method, &argument], progress)?;
        if answer.is_none() {
            self.protocol.install(frame, progress)?;
            answer = self.protocol.call(frame, [method, &argument], progress)?;
        }
        let answer = answer.ok_or_else(|| Fault::Gone("the document was replaced".into()))?;
        match parse(answer.as_bytes()) {
            Ok(Answer::Value(value)) => Ok(value),
            // The scripts word their own refusals. Any other exception has the browser's wording.
            Ok(Answer::Error(error)) => Err(Fault::Failed(match error.kind {
                ErrorType::InternalError => unreadable(&error.message),
                ErrorType::ElementStale => Error::element_gone(),
                _ => error,
            })),
            Err(error) => Err(unreadable(&error.to_string()).into()),
        }
    }

    pub fn refresh(&self, refresh: Refresh, progress: &Progress) -> Result<MutexGuard<'_, Mirror>> {
        let mut mirror = lock(&self.mirror);
        mirror.catch_up(self, refresh, progress)?;
        Ok(mirror)
    }

    /// Records that the page's next changes may be the effect of an action.
    pub fn note_action(&self) {
        self.shared.invalidate();
        lock(&self.sent).since.get_or_insert_with(Instant::now);
        let untouched = self.shared.state().tabs.last_mut().and_then(|tab| {
            (tab.acted.replace(Instant::now()).is_none() && tab.is_users).then(|| tab.id.clone())
        });
        untouched.inspect(|tab| self.protocol.take_over(tab));
    }

    /// Returns once a browser that deskhand started is gone, with its temporary files.
    pub fn end(&self) {
        let mut guard = lock(&self.guard);
        guard.iter_mut().for_each(|guard| guard.save_profile());
        self.shared.end(browser_ended());
        self.shared.await_moves();
        guard.take();
    }
}

fn unreadable(cause: &str) -> Error {
    Error::bug(format!("The page could not be read: {}.", excerpt(cause, 300)))
}
