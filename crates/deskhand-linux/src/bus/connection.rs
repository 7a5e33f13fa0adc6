//! Method calls, one or thousands at a time.

use std::collections::VecDeque;
use std::io;
use std::time::{Duration, Instant};

use deskhand_backend::Progress;
use deskhand_base::{Error, ErrorType, Result};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::Message;
use zbus::message::Type as MessageType;
use zbus::wire::{DynamicType, OwnedVariant, Type};

use super::Socket;

const BUS: &str = "org.freedesktop.DBus";
const PROPERTIES: &str = "org.freedesktop.DBus.Properties";
/// Enough to keep an application busy, and far below the bus's limit on pending replies.
const IN_FLIGHT: usize = 256;

/// A call that is ready to send. A call with a malformed name fails without being sent.
pub(crate) struct Call(Option<Message>);

impl Call {
    pub fn new<B>(peer: &str, path: &str, interface: &str, method: &str, arguments: &B) -> Self
    where
        B: Serialize + DynamicType,
    {
        Self(Message::method_call(path, method).destination(peer).interface(interface).build(arguments).ok())
    }

    pub fn to_bus<B: Serialize + DynamicType>(method: &str, arguments: &B) -> Self {
        Self::new(BUS, "/org/freedesktop/DBus", BUS, method, arguments)
    }

    pub fn get(peer: &str, path: &str, interface: &str, property: &str) -> Self {
        Self::new(peer, path, PROPERTIES, "Get", &(interface, property))
    }

    pub fn get_all(peer: &str, path: &str, interface: &str) -> Self {
        Self::new(peer, path, PROPERTIES, "GetAll", &interface)
    }

    pub fn set(peer: &str, path: &str, interface: &str, property: &str, value: zbus::Variant<'_>) -> Self {
        Self::new(peer, path, PROPERTIES, "Set", &(interface, property, value))
    }

    pub fn message(&self) -> Option<&Message> {
        self.0.as_ref()
    }
}

/// A reply or an error. Applications send unexpected types, so each accessor returns `None` on a mismatch.
#[derive(Clone, Default)]
pub(crate) struct Reply(Option<Message>);

impl Reply {
    pub fn is_ok(&self) -> bool {
        self.0.as_ref().is_some_and(|message| message.message_type() == MessageType::MethodReturn)
    }

    pub fn value<T: DeserializeOwned + Type>(&self) -> Option<T> {
        self.0.as_ref().filter(|_| self.is_ok())?.body().deserialize().ok()
    }

    pub fn property<T: TryFrom<OwnedVariant>>(&self) -> Option<T> {
        self.value::<OwnedVariant>()?.try_into().ok()
    }

    /// For reading large answers without copying them.
    pub fn body(&self) -> Option<zbus::message::Body> {
        self.0.as_ref().filter(|_| self.is_ok()).map(Message::body)
    }

    /// Whether the bus answered in place of a peer that has left it.
    pub fn peer_is_gone(&self) -> bool {
        self.0.as_ref().filter(|_| !self.is_ok()).is_some_and(|message| {
            let header = message.header();
            header.sender().is_some_and(|sender| sender.as_str() == BUS)
                && header.error_name().is_some_and(|name| !name.ends_with("LimitsExceeded"))
        })
    }

    pub fn error_name(&self) -> Option<String> {
        Some(self.0.as_ref()?.header().error_name()?.to_string())
    }

    pub fn error_text(&self) -> String {
        let text = self.0.as_ref().and_then(|message| message.body().deserialize::<String>().ok());
        text.unwrap_or_else(|| "no reason given".to_owned())
    }
}

pub(crate) struct Connection {
    pub socket: Socket,
    /// Its name on the bus.
    pub name: String,
    /// `Some` once it listens: the signals and calls that came while it waited for a reply.
    unasked: Option<VecDeque<Message>>,
}

impl Connection {
    /// Joins a message bus.
    pub fn to_bus(address: &str, progress: &Progress) -> Result<Self> {
        let mut connection = Self::to_peer(address, progress)?;
        connection.name = connection.call(Call::to_bus("Hello", &()), progress)?.value().unwrap_or_default();
        Ok(connection)
    }

    /// Connects straight to an application.
    pub fn to_peer(address: &str, progress: &Progress) -> Result<Self> {
        let socket = Socket::connect(address).map_err(|error| lost(&error))?;
        let mut connection = Self { socket, name: String::new(), unasked: None };
        let give_up = Instant::now() + progress.reply_timeout();
        while !connection.socket.greeted {
            connection.wait(give_up, progress)?;
        }
        Ok(connection)
    }

    /// From now on, keeps the calls that come for `next_unasked`, and the signals that match `rule`.
    pub fn listen(&mut self, rule: &str, progress: &Progress) -> Result<()> {
        self.unasked.get_or_insert_default();
        self.call(Call::to_bus("AddMatch", &rule), progress).map(drop)
    }

    /// The next signal or call that has arrived.
    pub fn next_unasked(&mut self) -> io::Result<Option<Message>> {
        let kept = self.unasked.as_mut().and_then(VecDeque::pop_front);
        kept.map_or_else(|| self.socket.next_message(), |message| Ok(Some(message)))
    }

    pub fn call(&mut self, call: Call, progress: &Progress) -> Result<Reply> {
        Ok(self.call_all([call], progress)?.pop().unwrap_or_default())
    }

    /// The replies, in the order of the calls. Calls are built lazily, while the application works on earlier ones.
    /// Late replies to abandoned calls are ignored.
    pub fn call_all(
        &mut self,
        calls: impl IntoIterator<Item = Call>,
        progress: &Progress,
    ) -> Result<Vec<Reply>> {
        self.exchange(calls, || progress.reply_timeout(), progress)
    }

    /// Like `call_all`, but `None` once the other side has been silent for `timeout`.
    pub fn call_all_within(
        &mut self,
        calls: impl IntoIterator<Item = Call>,
        timeout: Duration,
        progress: &Progress,
    ) -> Result<Option<Vec<Reply>>> {
        match self.exchange(calls, || timeout, progress) {
            Err(error) if error.is(ErrorType::AppUnresponsive) => Ok(None),
            other => other.map(Some),
        }
    }

    fn exchange(
        &mut self,
        calls: impl IntoIterator<Item = Call>,
        timeout: impl Fn() -> Duration,
        progress: &Progress,
    ) -> Result<Vec<Reply>> {
        let mut calls = calls.into_iter().fuse();
        let mut replies = Vec::new();
        let mut pending = FxHashMap::default();
        let mut give_up = Instant::now() + timeout();
        loop {
            // Small top-ups get the first calls out early, and spare a write for every reply.
            let room = IN_FLIGHT - pending.len();
            let top_up = if room >= IN_FLIGHT / 4 { IN_FLIGHT / 4 } else { 0 };
            let before = replies.len();
            for call in calls.by_ref().take(top_up) {
                if let Some(message) = call.message() {
                    pending.insert(message.primary_header().serial_num(), replies.len());
                    self.socket.queue(message);
                }
                replies.push(Reply::default());
            }
            if top_up > 0 && replies.len() - before == top_up {
                self.socket.exchange(Some(Duration::ZERO)).map_err(|error| lost(&error))?;
            } else if pending.is_empty() {
                return Ok(replies);
            } else {
                self.wait(give_up, progress)?;
            }
            while let Some(message) = self.socket.next_message().map_err(|error| lost(&error))? {
                let serial = message.header().reply_serial();
                if let Some(index) = serial.and_then(|serial| pending.remove(&serial)) {
                    replies[index] = Reply(Some(message));
                    give_up = Instant::now() + timeout();
                } else if let Some(unasked) = self.unasked.as_mut().filter(|_| serial.is_none()) {
                    unasked.push_back(message);
                }
            }
        }
    }

    fn wait(&mut self, give_up: Instant, progress: &Progress) -> Result<()> {
        progress.check()?;
        let left = give_up.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Err(unresponsive());
        }
        self.socket.exchange(Some(left.min(Progress::CHECK_INTERVAL))).map_err(|error| lost(&error))
    }
}

pub(crate) fn unresponsive() -> Error {
    ErrorType::AppUnresponsive
        .because("The application does not answer.")
        .with_hint("It is busy or frozen. Try again when it has recovered, or give a longer timeout.")
}

pub(crate) fn lost(error: &io::Error) -> Error {
    let cause = match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe => "it closed the connection".to_owned(),
        _ => error.to_string(),
    };
    ErrorType::AccessibilityOff
        .because(format!("The accessibility bus cannot be reached: {cause}."))
        .with_hint("Run `deskhand doctor` to see what is missing, or use `--headless` for a private desktop.")
}
