//! Messages to and from a browser, over a pair of pipes or a WebSocket on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::sync::{Arc, mpsc};

use deskhand_base::Result;
use deskhand_os::spawn;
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
    pub fn of_pipes(mut input: impl Write + Send + 'static, output: impl Read + Send + 'static) -> Self {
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
pub fn parse(bytes: &[u8]) -> Option<Value> {
    serde_json::from_slice(bytes)
        .ok()
        .or_else(|| serde_json::from_str(&without_lone_surrogates(&String::from_utf8_lossy(bytes))).ok())
}

/// JSON with U+FFFD for each escaped half of a pair that lacks its other half.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find('\\') {
        let (before, escape) = rest.split_at(start);
        mended += before;
        let (length, is_lone) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, false),
            (Some(0xd800..=0xdfff), _) => (6, true),
            _ => (if escape.starts_with("\\\\") { 2 } else { 1 }, false),
        };
        mended += if is_lone { "\\ufffd" } else { &escape[..length] };
        rest = &escape[length..];
    }
    mended + rest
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
        let parsed = parse(br#""\ud83d \ud83d\ude00 \ud55c \uDE00\uD83D\uD83D\uDE00 \\ud83d\n""#);
        assert_eq!(parsed.unwrap(), "\u{fffd} 😀 한 \u{fffd}\u{fffd}😀 \\ud83d\n");
    }
}
