//! Holds a query to its time limit. SQLite cannot be interrupted within one function call, or one long expression,
//! so the query runs in a process that can be ended.

use std::io::{self, Read, Write};
use std::process::{Child, ExitCode, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use deskhand_backend::{Cancel, Progress};
use deskhand_base::{Error, ErrorType, Result, limits};
use deskhand_os::{helper, spawn};

use super::{Answer, Query, database};

pub const HELPER: &str = "sql";

/// The helper process: answers one query.
pub fn serve() -> ExitCode {
    let serve = || -> io::Result<()> {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        // The worker enforces the time limit itself, so it also exits if its parent is killed.
        let answer =
            on_thread(serde_json::from_slice(&bytes)?, &Progress::new(Duration::MAX, Cancel::default()));
        let mut output = io::stdout();
        output.write_all(&serde_json::to_vec(&answer)?).and_then(|()| output.flush())
    };
    if serve().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// A program that uses the library has no worker, so the query runs on a thread, with the same time limit.
pub(super) fn run(query: Query, progress: &Progress) -> Result<Answer> {
    let Some(mut child) = start() else {
        return on_thread(query, progress);
    };
    let pipes = child.stdin.take().zip(child.stdout.take());
    let exchange = move || -> io::Result<Result<Answer>> {
        let (mut input, mut output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        input.write_all(&serde_json::to_vec(&query)?)?;
        drop(input);
        let mut bytes = Vec::new();
        output.read_to_end(&mut bytes)?;
        Ok(serde_json::from_slice(&bytes)?)
    };
    let answer = wait_for(exchange, || progress.check());
    // The worker has exited already, unless the command was stopped.
    let _ = child.kill().and_then(|()| child.wait());
    progress.check()?;
    answer?.map_err(|_| ended_early())?
}

fn start() -> Option<Child> {
    helper::command(HELPER)?.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()
}

/// Past the limit the thread is left behind, and ends when SQLite next looks at the clock.
fn on_thread(Query { sql, rows }: Query, progress: &Progress) -> Result<Answer> {
    let database = database::load(&rows)?;
    let limit = progress.with_timeout(limits::SQL_TIME);
    let own = limit.clone();
    let check =
        || limit.check().and_then(|()| if limit.is_overdue() { Err(database::too_slow()) } else { Ok(()) });
    wait_for(move || database::ask(database, &sql, &own), check)?
}

fn wait_for<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
    check: impl Fn() -> Result<()>,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    spawn("sql", move || drop(sender.send(work())))?;
    loop {
        match receiver.recv_timeout(Progress::CHECK_INTERVAL) {
            Ok(done) => return Ok(done),
            Err(RecvTimeoutError::Timeout) => check()?,
            Err(RecvTimeoutError::Disconnected) => return Err(ended_early()),
        }
    }
}

fn ended_early() -> Error {
    ErrorType::InternalError
        .because("The query was ended before it gave an answer.")
        .with_hint("Free some memory, or ask for less.")
}
