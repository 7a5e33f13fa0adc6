//! Messages to and from a browser, over a pair of pipes or a WebSocket on loopback.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{ChildStdin, ChildStdout};
use std::sync::{Arc, mpsc};

use deskhand_model::{Result, spawn};
use serde_json::Value;
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{Message, WebSocket};

use super::text;
use crate::hub::{Hub, Ticket, browser_ended};

/// Each gives `None` once the other side has gone.
pub struct Ends {
    write: Box<dyn FnMut(String) -> Option<()> + Send>,
    read: Box<dyn FnMut() -> Option<Vec<u8>> + Send>,
}

impl Ends {
    /// Each message ends in a zero byte.
    pub fn of_pipes(mut input: ChildStdin, output: ChildStdout) -> Self {
        let mut messages = BufReader::with_capacity(1 << 16, output).split(0);
        Self {
            write: Box::new(move |message| input.write_all((message + "\0").as_bytes()).ok()),
            read: Box::new(move || messages.next()?.ok()),
        }
    }

    pub fn of_socket(port: u16, path: &str) -> io::Result<Self> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        stream.set_nodelay(true)?;
        // A large page or a screenshot comes as one message.
        let config = Some(WebSocketConfig::default().max_message_size(None).max_frame_size(None));
        let mut writer = WebSocket::from_raw_socket(stream.try_clone()?, Role::Client, config);
        let (mut reader, _) =
            tungstenite::client::client_with_config(format!("ws://127.0.0.1:{port}{path}"), stream, config)
                .map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self {
            write: Box::new(move |message| writer.send(Message::text(message)).ok()),
            read: Box::new(move || reader.read().ok().map(|message| message.into_data().into())),
        })
    }
}

/// DevTools and BiDi both number their requests, and send events that have no number.
#[derive(Clone)]
pub struct Channel {
    pub hub: Arc<Hub>,
    outbox: mpsc::Sender<String>,
}

impl Channel {
    /// `on_event` runs on the reading thread, so it must not wait for a reply. Writing has a thread too, so that a
    /// frozen browser blocks nobody.
    pub fn open(
        ends: Ends,
        hub: Arc<Hub>,
        mut on_event: impl FnMut(&Self, &Value) + Send + 'static,
    ) -> Result<Self> {
        let Ends { write, mut read } = ends;
        let (outbox, outgoing) = mpsc::channel();
        let channel = Self { hub, outbox };
        let own = channel.clone();
        let listen = move || {
            while let Some(bytes) = read() {
                let Some(mut message) = parse(&bytes) else { continue };
                match message["id"].as_u64() {
                    Some(id) => own.hub.update(|state| state.answer(Ticket(id), outcome(&mut message))),
                    None => on_event(&own, &message),
                }
            }
            own.hub.end(browser_ended());
        };
        spawn("browser", move || outgoing.into_iter().try_for_each(write))?;
        spawn("browser", listen)?;
        Ok(channel)
    }

    pub fn send(&self, mut request: Value) -> Ticket {
        let ticket = self.hub.ticket();
        request["id"] = ticket.0.into();
        // If the browser has gone, the reading thread says so.
        let _ = self.outbox.send(request.to_string());
        ticket
    }
}

/// A page's text may hold half of a surrogate pair, which is JSON to a browser and not to Rust.
fn parse(bytes: &[u8]) -> Option<Value> {
    serde_json::from_slice(bytes).ok().or_else(|| {
        serde_json::from_str(&String::from_utf8_lossy(bytes).replace("\\ud", "\\u0").replace("\\uD", "\\u0"))
            .ok()
    })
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
