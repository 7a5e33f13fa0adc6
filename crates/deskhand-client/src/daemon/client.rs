//! Sends a request to the daemon, and starts one if need be.

use std::io::{self, BufReader, ErrorKind, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use deskhand_base::{ErrorType, Result};
use deskhand_os::Caller;
use deskhand_protocol::{Outcome, Request};
use serde::de::DeserializeOwned;

use super::transport::{Address, Stream};
use super::unreachable_daemon;
use super::wire::{self, Message, Status};

/// The daemon sends its status before any work, so one that has not by then is frozen.
const HANDSHAKE_TIME: Duration = Duration::from_secs(5);
/// A daemon that sends no status is replaced this many times.
const START_ATTEMPTS: u32 = 8;
const SEND_ATTEMPTS: u32 = 3;

struct Connection {
    stream: BufReader<Stream>,
    status: Status,
}

/// A request that only reads is sent again if the daemon dies or freezes under it. An action never is.
pub fn execute(request: &Request, caller: &Caller) -> Result<Outcome> {
    let line = wire::encode(&Message::Execute(Box::new(request.clone()), caller.clone())).map_err(|_| {
        ErrorType::InvalidParameter
            .because("The current folder, or a file that was named, has a name that is not Unicode.")
    })?;
    let mut address = Address::of(caller).map_err(unreachable_daemon)?;
    let mut attempts = 0;
    loop {
        let Connection { mut stream, status } =
            connect_or_start(&mut address, caller).map_err(unreachable_daemon)?;
        tracing::debug!(pid = status.pid, address = status.address, "reached the daemon");
        // The daemon acts only on a whole line, so after a failed write nothing has happened.
        let written = stream.get_mut().write_all(&line);
        let may_have_acted = written.is_ok() && !request.command.only_reads() && !request.dry_run;
        attempts += 1;
        match written.and_then(|()| await_outcome(stream, status.pid, &mut address)) {
            Ok(outcome) => {
                deskhand_engine::log_outcome(&outcome);
                return Ok(outcome);
            }
            Err(_) if may_have_acted => {
                return Err(ErrorType::InternalError
                    .because("deskhand's daemon ended or froze during the action, which may or may not have happened.")
                    .with_hint("It was not sent again. Take a snapshot before you repeat it."));
            }
            Err(error) if attempts == SEND_ATTEMPTS => return Err(unreachable_daemon(error)),
            Err(error) => tracing::debug!(%error, "the daemon failed; sending again"),
        }
    }
}

/// `None` if no daemon runs. Starts no daemon.
pub fn status(caller: &Caller) -> Result<Option<Status>> {
    Ok(running(caller)?.map(|connection| connection.status))
}

/// Cancels what the daemon is doing, and returns once it has ended. `None` if none ran.
pub fn stop(caller: &Caller) -> Result<Option<Status>> {
    let Some(Connection { mut stream, status }) = running(caller)? else { return Ok(None) };
    // Both calls fail only if the daemon has already ended.
    let _ = wire::send(stream.get_mut(), &Message::ShutDown)
        .and_then(|()| io::copy(&mut stream, &mut io::sink()));
    Ok(Some(status))
}

fn running(caller: &Caller) -> Result<Option<Connection>> {
    match connect(&mut Address::of(caller).map_err(unreachable_daemon)?) {
        Ok(connection) => Ok(Some(connection)),
        Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Other) => {
            Err(unreachable_daemon(error))
        }
        Err(_) => Ok(None),
    }
}

fn connect_or_start(address: &mut Address, caller: &Caller) -> io::Result<Connection> {
    let began = Instant::now();
    let mut starts = 0;
    loop {
        match connect(address) {
            Err(_) if starts < START_ATTEMPTS && began.elapsed() < 2 * HANDSHAKE_TIME => {}
            connected => return connected,
        }
        // One start is enough unless a daemon is on its way out, and on Windows still holds the name.
        if starts > 1 {
            std::thread::sleep(Duration::from_millis(10 << starts));
        }
        tracing::debug!("starting a daemon");
        address.start(caller)?;
        starts += 1;
    }
}

fn connect(address: &mut Address) -> io::Result<Connection> {
    let handshake = receive_on_thread(BufReader::new(address.connect()?))?;
    let (status, stream) = handshake
        .recv_timeout(HANDSHAKE_TIME)
        .map_err(|_| io::Error::new(ErrorKind::TimedOut, "it does not answer"))??;
    Ok(Connection { stream, status })
}

/// A command may take any time, so a frozen daemon is told by a second connection that gets no status.
fn await_outcome(stream: BufReader<Stream>, pid: u32, address: &mut Address) -> io::Result<Outcome> {
    let answer = receive_on_thread(stream)?;
    let mut failure = None;
    loop {
        match answer.recv_timeout(if failure.is_some() { Duration::ZERO } else { HANDSHAKE_TIME }) {
            Ok(received) => return received.map(|(outcome, _)| outcome),
            Err(RecvTimeoutError::Disconnected) => return Err(ErrorKind::UnexpectedEof.into()),
            Err(RecvTimeoutError::Timeout) => failure.map_or(Ok(()), Err)?,
        }
        failure = match connect(address) {
            Ok(other) if other.status.pid != pid => Some(io::Error::other("it was replaced as frozen")),
            handshake => handshake.err().filter(|error| error.kind() == ErrorKind::TimedOut),
        };
    }
}

/// A message, and the stream that it came on.
type Received<T> = io::Result<(T, BufReader<Stream>)>;

/// Named pipes have no timeouts, so a message is awaited on a thread that can be left behind.
fn receive_on_thread<T: DeserializeOwned + Send + 'static>(
    mut stream: BufReader<Stream>,
) -> io::Result<Receiver<Received<T>>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let _ = sender.send(wire::receive(&mut stream).map(|message| (message, stream)));
    })?;
    Ok(receiver)
}
