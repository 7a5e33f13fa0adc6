//! Messages to and from a browser, over a pair of pipes or a WebSocket.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, LazyLock, mpsc};

use deskhand_base::Result;
use deskhand_os::spawn;
use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{Message, WebSocket};

use super::text;
use crate::state::{SharedState, Ticket, browser_ended};

/// Both functions return `None` once the browser has disconnected.
pub struct Transport {
    write: Box<dyn FnMut(String) -> Option<()> + Send>,
    read: Box<dyn FnMut() -> Option<Vec<u8>> + Send>,
}

impl Transport {
    /// Each message ends in a zero byte.
    pub fn of_pipes(mut input: impl Write + Send + 'static, output: impl Read + Send + 'static) -> Self {
        let mut messages = BufReader::with_capacity(1 << 16, output).split(0);
        Self {
            write: Box::new(move |message| input.write_all((message + "\0").as_bytes()).ok()),
            read: Box::new(move || messages.next()?.ok()),
        }
    }

    pub fn of_socket(stream: TcpStream, path: &str) -> io::Result<Self> {
        let address = stream.peer_addr()?;
        stream.set_nodelay(true)?;
        // A large page or a screenshot comes as one message.
        let config = Some(WebSocketConfig::default().max_message_size(None).max_frame_size(None));
        let mut writer = WebSocket::from_raw_socket(stream.try_clone()?, Role::Client, config);
        let (mut reader, _) =
            tungstenite::client::client_with_config(format!("ws://{address}{path}"), stream, config)
                .map_err(|error| io::Error::other(error.to_string()))?;
        // A caller's time limit is for the handshake alone.
        reader.get_ref().set_read_timeout(None)?;
        Ok(Self {
            write: Box::new(move |message| writer.send(Message::text(message)).ok()),
            read: Box::new(move || reader.read().ok().map(|message| message.into_data().into())),
        })
    }
}

/// The message framing that DevTools and BiDi share: requests and replies have an id, and events have none.
#[derive(Clone)]
pub struct Channel {
    pub shared: Arc<SharedState>,
    outbox: mpsc::Sender<String>,
}

impl Channel {
    /// `on_event` runs on the reading thread, so it must not wait for a reply. Writing has a thread too, so that a
    /// frozen browser blocks nobody.
    pub fn open(
        transport: Transport,
        shared: Arc<SharedState>,
        mut on_event: impl FnMut(&Self, &Value) + Send + 'static,
    ) -> Result<Self> {
        let Transport { write, mut read } = transport;
        let (outbox, outgoing) = mpsc::channel();
        let channel = Self { shared, outbox };
        let own = channel.clone();
        let listen = move || {
            while let Some(bytes) = read() {
                let Ok(mut message) = parse::<Value>(&bytes) else {
                    tracing::warn!(bytes = bytes.len(), "dropped a browser message that is not JSON");
                    continue;
                };
                match message["id"].as_u64() {
                    Some(id) => own.shared.update(|state| state.answer(Ticket(id), outcome(&mut message))),
                    None => on_event(&own, &message),
                }
            }
            own.shared.end(browser_ended());
        };
        spawn("browser", move || outgoing.into_iter().try_for_each(write))?;
        spawn("browser", listen)?;
        Ok(channel)
    }

    pub fn send(&self, mut request: Value) -> Ticket {
        let ticket = self.shared.ticket();
        request["id"] = ticket.0.into();
        // The reading thread reports a browser that has disconnected.
        let _ = self.outbox.send(request.to_string());
        ticket
    }
}

/// Parses JSON from a browser. Each lone surrogate, which browsers allow and Rust does not, becomes U+FFFD.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    /// Group 1 is an escaped backslash or a complete pair, which are kept.
    static SURROGATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..").expect("a valid pattern")
    });
    let replace = |found: &Captures<'_>| found.get(1).map_or("\u{fffd}", |kept| kept.as_str()).to_owned();
    serde_json::from_slice(bytes)
        .or_else(|_| serde_json::from_str(&SURROGATE.replace_all(&String::from_utf8_lossy(bytes), replace)))
}

fn outcome(message: &mut Value) -> Result<Value, String> {
    match &message["error"] {
        Value::Null => Ok(message["result"].take()),
        Value::String(kind) => {
            Err(Some(text(&message["message"])).filter(|said| !said.is_empty()).unwrap_or(kind).to_owned())
        }
        error => Err(text(&error["message"]).to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let parsed = parse::<String>(br#""\ud83d \ud83d\ude00 \ud55c \uDE00\uD83D\uD83D\uDE00 \\ud83d\n""#);
        assert_eq!(parsed.unwrap(), "\u{fffd} 😀 한 \u{fffd}\u{fffd}😀 \\ud83d\n");
    }
}
