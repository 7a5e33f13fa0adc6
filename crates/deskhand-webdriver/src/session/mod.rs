//! One session: an application or the whole desktop, and its report.

mod actions;
mod capabilities;
mod commands;
mod elements;
mod finding;
mod keys;
mod scripts;
mod start;
mod windows;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use deskhand_backend::Cancel;
use deskhand_base::Error;
use deskhand_client::{Connection, Defaults};
use deskhand_engine::Home;
use deskhand_flow::Journal;
use deskhand_protocol::{Command, Outcome, Request, Target, Verb, verbs};
use deskhand_tree::WindowId;
use serde_json::{Map, Value, json};

use self::actions::InputState;
pub use self::capabilities::Capabilities;
use crate::error::Result;

/// An application that has not closed by then is asking something, and is killed.
const CLOSING_MS: u64 = 2_000;

pub struct Session {
    connection: Connection,
    engine_session: deskhand_engine::Session,
    defaults: Defaults,
    journal: Journal,
    /// The application's process. `None` for the whole desktop.
    pid: Option<u32>,
    window: Option<WindowId>,
    launch: Option<verbs::Launch>,
    closes_app: bool,
    /// The process of each element that the client was given, by the number of its ref.
    known: HashMap<u64, u32>,
    input: InputState,
    timeouts: Map<String, Value>,
    idle_limit: Option<Duration>,
    last_command: Instant,
    echo: Map<String, Value>,
}

impl Session {
    pub fn capabilities(&self) -> Value {
        let own = json!({
            "platformName": std::env::consts::OS,
            "browserName": self.echo.get("browserName").cloned().unwrap_or("".into()),
            "setWindowRect": true,
            "timeouts": self.timeouts,
            "deskhand:version": env!("CARGO_PKG_VERSION"),
            "deskhand:report": self.journal.html_path(),
        });
        self.echo.clone().into_iter().chain(own.as_object().cloned().unwrap_or_default()).collect()
    }

    pub fn answer(&mut self, method: &str, path: &[&str], body: &Value, cancel: &Cancel) -> Result<Value> {
        // A desktop's session goes from application to application, so none of them becomes its current one.
        if self.pid.is_none() {
            let secrets = self.engine_session.secrets_mut().clone();
            self.engine_session =
                deskhand_engine::Session::new(self.connection.caller.clone(), cancel.clone());
            *self.engine_session.secrets_mut() = secrets;
        }
        self.engine_session.set_cancel(cancel.clone());
        let answer = commands::answer(self, method, path, body, cancel);
        self.last_command = Instant::now();
        answer
    }

    pub fn is_idle(&self) -> bool {
        self.idle_limit.is_some_and(|limit| self.last_command.elapsed() > limit)
    }

    pub fn release_if_unsafe(&mut self) {
        if !self.input.held.is_empty() {
            self.connection
                .engine
                .release_if_unsafe(&mut self.input.held, &Home::of(&self.connection.caller));
            if self.input.held.is_empty() {
                self.input.forget_keys();
            }
        }
    }

    /// Releases its input, ends its application and saves its report. With an `error`, the report is a failure.
    pub fn end(mut self, error: Option<Error>) {
        self.release_input();
        self.engine_session.set_cancel(Cancel::default());
        let error = error
            .or_else(|| self.connection.engine.check_applications_at_last(&mut self.engine_session).err());
        if self.closes_app {
            self.close_app();
        }
        if let Err(unsaved) = self.journal.finish(error, &mut self.engine_session) {
            tracing::warn!("{unsaved}");
        }
    }

    /// Asks first, so that the application can save its settings. One that was running before the session is left.
    fn close_app(&mut self) {
        let engine = &self.connection.engine;
        if self.pid.is_some_and(|pid| engine.has_launched(pid)) {
            engine.execute(
                &Request { timeout_ms: CLOSING_MS, ..self.request(verbs::Close {}, self.application()) },
                &mut self.engine_session,
            );
        }
        engine.end_launched();
    }

    fn application(&self) -> Target {
        Target { pid: self.pid, ..Target::default() }
    }

    fn implicit_ms(&self) -> u64 {
        self.timeouts.get("implicit").and_then(Value::as_u64).unwrap_or(0)
    }

    /// An action waits for deskhand's usual time, or for the implicit wait if that is longer.
    fn request(&self, command: impl Into<Command>, target: Target) -> Request {
        let usual = self.defaults.request(command);
        Request { target, timeout_ms: usual.timeout_ms.max(self.implicit_ms()), ..usual }
    }

    /// Runs a command as a step of the report. The modifiers that Actions hold are down again afterwards.
    fn act(&mut self, command: impl Into<Command>, target: Target) -> Result<Outcome> {
        let request = self.request(command, target);
        self.act_on(&request)
    }

    fn act_on(&mut self, request: &Request) -> Result<Outcome> {
        if !request.command.only_reads() {
            self.connection.engine.release(&mut self.input.held);
        }
        let mut outcome = self.journal.execute(request, &self.connection.engine, &mut self.engine_session);
        outcome.error.take().map_or(Ok(()), Err)?;
        self.hold_keys()?;
        Ok(outcome)
    }

    /// Runs a read that the client has not asked for as such, without waiting and without a step.
    fn look<V: Verb>(&mut self, verb: V, target: Target) -> Result<V::Result> {
        let request = Request { timeout_ms: 0, ..self.request(verb, target) };
        Ok(self.connection.engine.execute(&request, &mut self.engine_session).take_result()?)
    }
}
