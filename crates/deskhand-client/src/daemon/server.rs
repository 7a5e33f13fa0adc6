//! Serves requests, each on its own thread, until it is idle, its desktop is gone or it is told to end.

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
use super::wire::{self, Message, Status};
use crate::logging::daemon_log;
use crate::{Client, Needs, Signals};

const IDLE_VARIABLE: &str = "DESKHAND_IDLE_SECONDS";
const DEFAULT_IDLE: Duration = Duration::from_secs(15 * 60);
const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// How long cancelled requests get to release their keys and answer.
const SHUTDOWN_TIME: Duration = Duration::from_secs(3);
/// The longest text, escaped, with room for an environment.
const REQUEST_BYTES: u64 = 128 * 1024 * 1024;

struct Daemon {
    listener: Listener,
    started: Instant,
    client: Client,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// The connected clients, by number.
    clients: BTreeMap<u64, Cancel>,
    last_used: Instant,
    /// Once set, new connections get no status, so their clients start another daemon.
    shutting_down: bool,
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
        state: Mutex::new(State {
            clients: BTreeMap::new(),
            last_used: Instant::now(),
            shutting_down: false,
        }),
        changed: Condvar::new(),
    });
    let (accepting, signalled) = (daemon.clone(), daemon.clone());
    Signals::catch_then(move || signalled.shut_down())?;
    thread::Builder::new().name("accept".into()).spawn(move || accepting.accept()).map_err(failed)?;

    let idle = Caller::current().variable(IDLE_VARIABLE).and_then(|seconds| seconds.parse().ok());
    daemon.await_shutdown(idle.map_or(DEFAULT_IDLE, Duration::from_secs));
    tracing::info!("daemon ending");
    daemon.listener.unlink();
    drop(daemon.changed.wait_timeout_while(daemon.state(), SHUTDOWN_TIME, |state| !state.clients.is_empty()));
    // Dropping the engine puts back what its backend changed. A frozen desktop must not keep the process.
    let _ = thread::Builder::new().spawn(|| {
        thread::sleep(SHUTDOWN_TIME);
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

    fn shut_down(&self) {
        let mut state = self.state();
        state.shutting_down = true;
        state.clients.values().for_each(|cancel| cancel.cancel("deskhand's daemon was told to end."));
        self.changed.notify_all();
    }

    /// Returns when told to end, or when idle for too long with no client connected.
    fn await_shutdown(&self, idle: Duration) {
        loop {
            drop(self.changed.wait_timeout_while(self.state(), CHECK_INTERVAL, |state| !state.shutting_down));
            if self.state().shutting_down {
                return;
            }
            let is_useful = self.listener.is_reachable() && self.client.keep_if_useful();
            let mut state = self.state();
            let idle_limit = if is_useful { idle } else { CHECK_INTERVAL };
            if state.clients.is_empty() && state.last_used.elapsed() >= idle_limit {
                state.shutting_down = true;
                return;
            }
        }
    }

    fn accept(self: Arc<Self>) {
        for number in 0.. {
            let daemon = self.clone();
            let serve_client =
                |stream| thread::Builder::new().spawn(move || daemon.serve_client(number, stream));
            if self.listener.accept().and_then(serve_client).is_err() {
                // Out of files or threads: some come free as requests end.
                thread::sleep(Duration::from_millis(50));
            }
        }
    }

    fn serve_client(&self, number: u64, stream: Stream) {
        let cancel = Cancel::default();
        let Some(status) = self.register_client(number, &cancel) else { return };
        let message = wire::send(&stream, &status)
            .and_then(|()| wire::receive(BufReader::new((&stream).take(REQUEST_BYTES))));
        match message {
            Ok(Message::Execute(request, caller)) => self.answer(&stream, &request, caller, &cancel),
            Ok(Message::ShutDown) => {
                self.shut_down();
                // The connection closes with the process, which tells the client that it has ended.
                std::mem::forget(stream);
            }
            Err(_) => {}
        }
        self.state().clients.remove(&number);
        self.changed.notify_all();
    }

    fn register_client(&self, number: u64, cancel: &Cancel) -> Option<Status> {
        let mut state = Some(self.state()).filter(|state| !state.shutting_down)?;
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
            // A panic may have left the engine inconsistent, so the next request gets a new one.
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
