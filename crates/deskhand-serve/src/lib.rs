//! Internal to deskhand: `deskhand serve`, which answers lines of JSON. `docs/protocol.md` describes them.
//!
//! `call` has the shape of a request, `methods` carries one out, and this file reads, dispatches and ends.

mod call;
mod methods;

use std::collections::HashMap;
use std::io::{self, BufRead, Read, Write};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use deskhand_backend::Cancel;
use deskhand_base::{Error, ErrorType, Result, limits};
use deskhand_client::{Connection, Defaults};
use deskhand_os::lock;
use serde_json::{Value, json};

use self::call::Call;
use self::methods::Server;

/// It rises when a client of the version before would break.
pub const PROTOCOL_VERSION: u32 = 1;
const MOST_CALLS: usize = 64;
const SIGNAL_POLL: Duration = Duration::from_millis(100);
/// The same as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Serves standard input until that ends or `signal` comes. With `ends_launched`, the programs that it started end too.
pub fn serve(
    connection: Result<Connection>,
    defaults: &Defaults,
    ends_launched: bool,
    signal: &Cancel,
) -> Result<()> {
    let mut greeting = greeting();
    greeting["environment"] = json!(connection.as_ref().ok().map(own_variables));
    send(&greeting, &connection.as_ref().map(|_| json!({})).map_err(Error::clone));
    let (server, running) =
        (&Server::new(connection?, defaults.clone()), &Mutex::new(HashMap::<u64, Cancel>::new()));
    let (sender, lines) = mpsc::sync_channel(1);
    deskhand_os::spawn("input", move || {
        std::iter::from_fn(next_line).try_for_each(|line| sender.send(line))
    })?;
    thread::scope(|scope| {
        while signal.check().is_ok() {
            let call = match lines.recv_timeout(SIGNAL_POLL) {
                Ok(line) if line.trim_ascii().is_empty() => continue,
                Ok(line) => Call::parse(&line),
                Err(mpsc::RecvTimeoutError::Timeout) => continue,
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
            };
            let started = call.and_then(|call| {
                let (id, cancel) = (call.id, Cancel::default());
                if call.method == "cancel" {
                    lock(running).get(&id).inspect(|cancel| cancel.cancel("The call was cancelled."));
                    return Ok(());
                }
                let refusal = |message: String| (json!(id), ErrorType::InvalidParameter.because(message));
                let mut calls = lock(running);
                if calls.len() >= MOST_CALLS || calls.contains_key(&id) {
                    return Err(refusal(format!(
                        "At most {MOST_CALLS} calls run at once, each with an id of its own."
                    )));
                }
                let own = cancel.clone();
                let work = move || {
                    let answered =
                        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| server.answer(call, &own)));
                    lock(running).remove(&id);
                    send(
                        &json!({"id": id}),
                        &answered.unwrap_or_else(|_| Err(Error::bug("The call crashed."))),
                    );
                };
                let thread = thread::Builder::new().name("call".into()).stack_size(STACK_BYTES);
                thread
                    .spawn_scoped(scope, work)
                    .map_err(|error| refusal(format!("The call cannot start: {error}.")))?;
                calls.insert(id, cancel);
                Ok(())
            });
            started.unwrap_or_else(|(id, error)| send(&json!({"id": id}), &Err(error)));
        }
        lock(running).values().for_each(|cancel| cancel.cancel("The client has gone."));
    });
    server.end(ends_launched);
    Ok(())
}

/// The variables that lead a program to a private desktop.
fn own_variables(connection: &Connection) -> serde_json::Map<String, Value> {
    let is_own = |(name, value): &(&String, &String)| std::env::var(name).ok().as_ref() != Some(value);
    connection
        .caller
        .variables
        .iter()
        .filter(is_own)
        .map(|(name, value)| (name.clone(), json!(value)))
        .collect()
}

/// Of a line that is past the limit, only the start is kept.
fn next_line() -> Option<Vec<u8>> {
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    input
        .by_ref()
        .take(2 * limits::FILE_BYTES as u64)
        .read_until(b'\n', &mut line)
        .ok()
        .filter(|read| *read > 0)?;
    if !line.ends_with(b"\n") {
        input.skip_until(b'\n').ok()?;
    }
    Some(line)
}

/// A closed output is ignored, since the end of the input follows.
fn send(head: &Value, answer: &Result<Value>) {
    let mut line = head.as_object().cloned().unwrap_or_default();
    line.insert("success".into(), answer.is_ok().into());
    if let Value::Object(members) = answer.as_ref().map_or_else(|error| json!(error), Value::clone) {
        line.extend(members);
    }
    let mut output = io::stdout().lock();
    let _ = output.write_all(format!("{}\n", Value::Object(line)).as_bytes()).and_then(|()| output.flush());
}

/// Greets the client with the reason why nothing can be served.
pub fn refuse(error: &Error) {
    send(&greeting(), &Err(error.clone()));
}

fn greeting() -> serde_json::Value {
    json!({"protocolVersion": PROTOCOL_VERSION, "version": env!("CARGO_PKG_VERSION")})
}
