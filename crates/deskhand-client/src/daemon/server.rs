//! Serves requests, each on its own thread, until it is idle, its desktop is gone or it is told to leave.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io::{self, BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use deskhand_backend::{Cancel, millis};
use deskhand_base::{ErrorType, Result};
use deskhand_engine::Session;
use deskhand_os::{Caller, lock};
use deskhand_protocol::{Outcome, Request, Surface};

use super::transport::{Listener, Stream};
use super::wire::{self, Ask, Status};
use crate::logging::daemon_log;
use crate::{Client, Needs, Signals};

const IDLE_VARIABLE: &str = "DESKHAND_IDLE_SECONDS";
const DEFAULT_IDLE: Duration = Duration::from_secs(15 * 60);
const ROUND: Duration = Duration::from_secs(1);
/// How long cancelled requests get to release their keys and answer.
const FAREWELL: Duration = Duration::from_secs(3);
/// The longest text, escaped, with room for an environment.
const REQUEST_BYTES: u64 = 16 * 1024 * 1024;

struct Daemon {
    listener: Listener,
    started: Instant,
    client: Client,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// Those that have been greeted, by number.
    clients: BTreeMap<u64, Cancel>,
    last_used: Instant,
    /// Once set, nobody is greeted, so clients turn to a new daemon.
    leaving: bool,
}

/// Ends the process when its work is done. `words` are the transport's own.
pub fn serve(words: &[String]) -> Result<Infallible> {
    let failed = |error: io::Error| {
        ErrorType::InternalError
            .because(format!("The daemon cannot listen: {error}."))
            .with_hint("Any command starts the daemon by itself.")
    };
    // Only a second call fails.
    let _ = tracing::subscriber::set_global_default(daemon_log(&Caller::current()));
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(place = panic.location().map(ToString::to_string), "panicked")
    }));
    tracing::info!(pid = std::process::id(), version = env!("CARGO_PKG_VERSION"), "daemon started");
    let daemon = Arc::new(Daemon {
        listener: Listener::open(words).map_err(failed)?,
        started: Instant::now(),
        client: Client::default(),
        state: Mutex::new(State { clients: BTreeMap::new(), last_used: Instant::now(), leaving: false }),
        changed: Condvar::new(),
    });
    let (accepting, signalled) = (daemon.clone(), daemon.clone());
    Signals::catch_then(move || signalled.leave())?;
    thread::Builder::new().name("accept".into()).spawn(move || accepting.accept()).map_err(failed)?;

    let idle = Caller::current().variable(IDLE_VARIABLE).and_then(|seconds| seconds.parse().ok());
    daemon.await_leaving(idle.map_or(DEFAULT_IDLE, Duration::from_secs));
    tracing::info!("daemon ending");
    daemon.listener.withdraw();
    drop(daemon.changed.wait_timeout_while(daemon.state(), FAREWELL, |state| !state.clients.is_empty()));
    // Dropping the engine puts back what its backend changed. A frozen desktop must not keep the process.
    let _ = thread::Builder::new().spawn(|| {
        thread::sleep(FAREWELL);
        std::process::exit(0)
    });
    daemon.client.disconnect();
    deskhand_engine::timeline::finish();
    std::process::exit(0)
}

impl Daemon {
    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    fn leave(&self) {
        let mut state = self.state();
        state.leaving = true;
        state.clients.values().for_each(|cancel| cancel.cancel("deskhand's daemon was told to end."));
        self.changed.notify_all();
    }

    /// Once a round it looks whether anyone could still want it. It never leaves a client by its own choice.
    fn await_leaving(&self, idle: Duration) {
        loop {
            drop(self.changed.wait_timeout_while(self.state(), ROUND, |state| !state.leaving));
            if self.state().leaving {
                return;
            }
            let is_useful = self.listener.is_reachable() && self.client.keep_if_useful();
            let mut state = self.state();
            let patience = if is_useful { idle } else { ROUND };
            if state.clients.is_empty() && state.last_used.elapsed() >= patience {
                state.leaving = true;
                return;
            }
        }
    }

    fn accept(self: Arc<Self>) {
        for number in 0.. {
            let daemon = self.clone();
            let attend = |stream| thread::Builder::new().spawn(move || daemon.attend(number, stream));
            if self.listener.accept().and_then(attend).is_err() {
                // Out of files or threads: some come free as requests end.
                thread::sleep(Duration::from_millis(50));
            }
        }
    }

    fn attend(&self, number: u64, stream: Stream) {
        let cancel = Cancel::default();
        let Some(status) = self.admit(number, &cancel) else { return };
        let ask = wire::send(&stream, &status)
            .and_then(|()| wire::receive(BufReader::new((&stream).take(REQUEST_BYTES))));
        match ask {
            Ok(Ask::Execute(request, caller)) => self.answer(&stream, &request, caller, &cancel),
            Ok(Ask::Leave) => {
                self.leave();
                // The connection closes with the process, which tells the client that it has ended.
                std::mem::forget(stream);
            }
            Err(_) => {}
        }
        self.state().clients.remove(&number);
        self.changed.notify_all();
    }

    fn admit(&self, number: u64, cancel: &Cancel) -> Option<Status> {
        let mut state = Some(self.state()).filter(|state| !state.leaving)?;
        state.clients.insert(number, cancel.clone());
        Some(Status {
            pid: std::process::id(),
            address: self.listener.address(),
            uptime_ms: millis(self.started.elapsed()),
            active_requests: state.clients.len() - 1,
        })
    }

    /// One thread works while this one waits for the client to go.
    fn answer(&self, mut stream: &Stream, request: &Request, caller: Caller, cancel: &Cancel) {
        thread::scope(|scope| {
            let work =
                move || wire::send(stream, &self.execute(request, Session::new(caller, cancel.clone())));
            if thread::Builder::new().name("request".into()).spawn_scoped(scope, work).is_ok() {
                let _ = io::copy(&mut stream, &mut io::sink());
                cancel.cancel("The caller has gone.");
            }
        });
        self.state().last_used = Instant::now();
    }

    fn execute(&self, request: &Request, mut session: Session) -> Outcome {
        let _log = tracing::subscriber::set_default(daemon_log(session.caller()));
        let needs = if request.surface == Surface::Desktop { Needs::Desktop } else { Needs::Pages };
        let work = || Ok(self.client.connect(session.caller(), needs)?.engine.execute(request, &mut session));
        let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            // What it was changing may be half changed, so the next request gets a new engine.
            self.client.disconnect();
            let cause =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(ErrorType::InternalError
                .because(format!("deskhand failed inside: {:?}.", cause.unwrap_or_default()))
                .with_hint("This is a bug in deskhand. Take a snapshot before you repeat an action."))
        });
        outcome.unwrap_or_else(|error| Outcome::failure(request.command.verb(), error))
    }
}
