//! A running set of rules.
//!
//! The supervisor thread tracks new windows and config edits. It starts a worker thread for each application that a
//! rule applies to, so that a frozen application delays no other. A worker sleeps until its application changes.

mod counters;
mod firing;
mod handle;
mod shared;
pub mod status;
mod supervisor;
pub mod trial;
mod worker;

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use deskhand_backend::Cancel;
use deskhand_base::{Error, Result};
use deskhand_engine::timeline::Entry;
use deskhand_engine::{Engine, Session};
use deskhand_os::{Caller, spawn};
use deskhand_protocol::{DEFAULT_TIMEOUT_MS, Target};

use self::handle::{Question, WorkerHandle};
use self::shared::{ActiveRules, Shared, one_line_error};
use self::status::Confirmation;
use self::supervisor::{Signal, Supervisor};
use crate::config::RuleSet;

pub struct Options {
    pub caller: Caller,
    /// Replaces the rules of the home's config, whose guards still apply.
    pub config: Option<PathBuf>,
    /// Limits watching to this target, unless it is empty.
    pub target: Target,
    pub dry_run: bool,
    /// Never falls back on the pointer, and sends no keys.
    pub background_only: bool,
    /// The timeout for one click or one sequence of keys.
    pub timeout_ms: u64,
}

impl Options {
    pub fn new(caller: Caller) -> Self {
        let (target, timeout_ms) = (Target::default(), DEFAULT_TIMEOUT_MS);
        Self { caller, config: None, target, dry_run: false, background_only: false, timeout_ms }
    }
}

/// A message from a watcher to its owner, sent from any of the watcher's threads.
pub enum WatchEvent<'a> {
    /// An event, which is also recorded in the timeline.
    Event(&'a Entry),
    Warning(&'a str),
    /// A line that a script or a plugin printed.
    Output(&'a str),
    /// The open questions, whenever they change.
    Questions(&'a [Confirmation]),
    /// The watcher has stopped because of this error.
    Ended(&'a Error),
}

/// Runs rules until it is dropped. Dropping it also ends its scripts and plugins.
pub struct Watcher {
    shared: Arc<Shared>,
    signals: mpsc::Sender<Signal>,
    supervisor: Option<JoinHandle<()>>,
}

impl Watcher {
    /// Fails on a config that cannot be used, and if another watcher has it.
    pub fn start(
        engine: Arc<Engine>,
        options: Options,
        listener: impl Fn(WatchEvent<'_>) + Send + Sync + 'static,
    ) -> Result<Self> {
        let shared = Arc::new(Shared::new(engine, options, Box::new(listener))?);
        let (signals, inbox) = mpsc::channel();
        let supervisor = Supervisor::new(shared.clone(), signals.clone());
        let supervisor = spawn("rules", move || supervisor.run(&inbox))?;
        Ok(Self { shared, signals, supervisor: Some(supervisor) })
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.shared.stop.cancel("The watcher was ended.");
        let _ = self.signals.send(Signal::Windows);
        let _ = self.supervisor.take().map(JoinHandle::join);
        deskhand_engine::timeline::flush();
    }
}

/// The session uses the last good config, so that a broken edit disables neither the rules nor their guards.
fn new_session(caller: &Caller, set: &RuleSet, cancel: &Cancel) -> Session {
    let mut caller = caller.clone();
    // `DESKHAND_APP` would narrow the commands that are meant for all applications.
    caller.variables.retain(|name, _| !name.eq_ignore_ascii_case("DESKHAND_APP"));
    let mut session = Session::new(caller, cancel.clone());
    session.use_config(set.guards.clone());
    session
}
