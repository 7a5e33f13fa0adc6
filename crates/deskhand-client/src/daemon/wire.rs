//! What a client and the daemon say, as lines of JSON. Both are the same build, so there is no version.
//!
//! The daemon speaks first, with its `Status`. Until then the client has sent nothing, and may try another
//! daemon. The client sends one `Message` and gets an `Outcome`. Closing the connection cancels the request.

use std::io::{self, BufRead, Write};

use deskhand_os::Caller;
use deskhand_protocol::Request;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub pid: u32,
    pub address: String,
    pub uptime_ms: u64,
    /// How many requests it is working on.
    pub active_requests: usize,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Execute(Box<Request>, Caller),
    ShutDown,
}

pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

pub fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    to.write_all(&encode(message)?)
}

pub fn receive<T: DeserializeOwned>(mut from: impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    from.read_until(b'\n', &mut line)?;
    if line.last() != Some(&b'\n') {
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it closed the connection"));
    }
    Ok(serde_json::from_slice(&line)?)
}
