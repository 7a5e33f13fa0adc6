//! A running set of rules.
//!
//! One thread, the supervisor, hears of new windows and of edits. It gives each application that a rule is for a
//! follower: a thread that sleeps until that application changes, so that a frozen one stalls no other.

mod firing;
mod follower;
mod leash;
mod ledger;
mod shared;
mod supervisor;

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use deskhand_base::{Error, Result};
use deskhand_engine::Engine;
use deskhand_engine::timeline::Entry;
use deskhand_os::{Caller, spawn};
use deskhand_protocol::{DEFAULT_TIMEOUT_MS, Target};

use self::shared::Shared;
use self::supervisor::{Signal, Supervisor};
use crate::board::Confirmation;

pub struct Options {
    pub caller: Caller,
    /// In place of the home's config, whose guards still hold.
    pub config: Option<PathBuf>,
    /// If it names anything, only that is watched.
    pub target: Target,
    pub dry_run: bool,
    /// Never falls back on the pointer, and sends no keys.
    pub background_only: bool,
    /// For one click or one run of keys.
    pub timeout_ms: u64,
}

impl Options {
    pub fn new(caller: Caller) -> Self {
        let (target, timeout_ms) = (Target::default(), DEFAULT_TIMEOUT_MS);
        Self { caller, config: None, target, dry_run: false, background_only: false, timeout_ms }
    }
}

/// What a watcher tells whoever started it, from any of its threads.
pub enum News<'a> {
    /// It is in the timeline too.
    Event(&'a Entry),
    Warning(&'a str),
    /// A line that a script or a plugin printed.
    Output(&'a str),
    /// The open questions, whenever they change.
    Questions(&'a [Confirmation]),
    /// It cannot go on.
    Ended(&'a Error),
}

/// Runs until it is dropped. That also ends its scripts and plugins.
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
        tell: impl Fn(News<'_>) + Send + Sync + 'static,
    ) -> Result<Self> {
        let shared = Arc::new(Shared::new(engine, options, Box::new(tell))?);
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

/// `DESKHAND_APP` would stand in wherever a command is for all applications.
pub(crate) fn without_default_app(caller: &Caller) -> Caller {
    let mut caller = caller.clone();
    caller.variables.retain(|name, _| !name.eq_ignore_ascii_case("DESKHAND_APP"));
    caller
}
