//! Background work that outlasts a request, such as a flow's run, and the events that pages poll for.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use deskhand_backend::Cancel;
use deskhand_base::{ErrorType, Result};
use deskhand_os::lock;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How long a poll waits for a change. An abandoned poll can delay the panel's shutdown by this long.
const WAIT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Activity {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// Counts how often the events were cleared.
    round: u64,
    events: Vec<Value>,
    running: Option<Cancel>,
}

/// How many of the events a page has received.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    round: u64,
    count: usize,
    busy: bool,
}

#[derive(Serialize)]
pub struct Update {
    cursor: Cursor,
    /// The page must replace its events with these, instead of appending them.
    restart: bool,
    events: Vec<Value>,
}

/// The activity is busy until this is dropped.
pub struct Running {
    activity: Arc<Activity>,
    pub cancel: Cancel,
}

impl State {
    fn cursor(&self) -> Cursor {
        Cursor { round: self.round, count: self.events.len(), busy: self.running.is_some() }
    }
}

impl Activity {
    /// Fails with the message `busy` while other work runs.
    pub fn begin(self: &Arc<Self>, busy: &str) -> Result<Running> {
        let cancel = Cancel::default();
        self.change(|state| {
            if state.running.is_some() {
                return Err(ErrorType::InvalidParameter.because(busy).with_hint("Wait, or cancel it."));
            }
            state.running = Some(cancel.clone());
            Ok(())
        })?;
        Ok(Running { activity: self.clone(), cancel })
    }

    pub fn push(&self, event: Value) {
        self.change(|state| state.events.push(event));
    }

    /// Returns the round that begins.
    pub fn clear(&self) -> u64 {
        self.change(|state| {
            (state.round, state.events) = (state.round + 1, Vec::new());
            state.round
        })
    }

    pub fn cancel(&self, reason: &str) {
        if let Some(cancel) = &lock(&self.state).running {
            cancel.cancel(reason);
        }
    }

    pub fn await_idle(&self) {
        drop(self.changed.wait_while(lock(&self.state), |state| state.running.is_some()));
    }

    /// Waits up to `WAIT` for a change since `seen`.
    pub fn follow(&self, seen: Option<Cursor>) -> Update {
        let is_old = |state: &mut State| Some(state.cursor()) == seen;
        let waited = self.changed.wait_timeout_while(lock(&self.state), WAIT, is_old);
        let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        let rest =
            seen.filter(|seen| seen.round == state.round).and_then(|seen| state.events.get(seen.count..));
        Update {
            cursor: state.cursor(),
            restart: rest.is_none(),
            events: rest.unwrap_or(&state.events).to_vec(),
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let changed = change(&mut lock(&self.state));
        self.changed.notify_all();
        changed
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.activity.change(|state| state.running = None);
    }
}
