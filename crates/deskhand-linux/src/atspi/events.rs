//! Turns one application's signals into changes, on a thread that sleeps while there are none.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Instant;

use deskhand_backend::{Change, ChangeSink, Progress};
use deskhand_base::Result;
use deskhand_os::{lock, spawn};
use zbus::Message;
use zbus::message::Type;

use super::client::{REGISTRY, has_ended};
use super::focus::FocusHistory;
use super::objects::{ACCESSIBLE, Object, Objects};
use crate::bus::{Call, Connection, Socket, lost, unresponsive};

const KINDS: [&str; 3] = ["object:", "window:", "document:"];
/// Signals that change nothing in the tree.
const IGNORED: [&str; 4] =
    ["TextCaretMoved", "TextSelectionChanged", "TextAttributesChanged", "TextBoundsChanged"];
/// Signals after which descendants change without signals of their own.
const SUBTREE_SIGNALS: [&str; 9] = [
    "SelectionChanged",
    "VisibleDataChanged",
    "ModelChanged",
    "RowInserted",
    "RowDeleted",
    "RowReordered",
    "ColumnInserted",
    "ColumnDeleted",
    "LoadComplete",
];
const MAX_UNLISTED: usize = 8;

#[derive(Default)]
struct Shared {
    /// The serial of the last call that was answered, and whether the application itself answered.
    answered: Option<(u32, bool)>,
    closed: bool,
    /// The objects most recently shown or focused that no container lists.
    unlisted: Vec<Object>,
    focus: FocusHistory,
}

pub(super) struct Events {
    stream: UnixStream,
    root: Object,
    shared: Arc<(Mutex<Shared>, Condvar)>,
}

impl Events {
    pub fn listen(
        address: &str,
        root: &Object,
        objects: Arc<Mutex<Objects>>,
        sink: ChangeSink,
        progress: &Progress,
    ) -> Result<Self> {
        let mut connection = Connection::to_bus(address, progress)?;
        let peer = &*root.peer;
        // Naming the application spares all others the cost of sending events. An older registry takes no name.
        let path = "/org/a11y/atspi/registry";
        let no_properties: &[&str] = &[];
        let for_one = KINDS
            .map(|kind| Call::new(REGISTRY, path, REGISTRY, "RegisterEvent", &(kind, no_properties, peer)));
        if !connection.call_all(for_one, progress)?.iter().all(|reply| reply.is_ok()) {
            tracing::debug!("the registry takes no application name: listening to all applications");
            connection.call_all(
                KINDS.map(|kind| Call::new(REGISTRY, path, REGISTRY, "RegisterEvent", &kind)),
                progress,
            )?;
        }
        let rules = ["Object", "Window", "Document"]
            .map(|kind| format!("type='signal',sender='{peer}',interface='org.a11y.atspi.Event.{kind}'"));
        connection.call_all(rules.iter().map(|rule| Call::to_bus("AddMatch", rule)), progress)?;

        let socket = connection.socket;
        let stream = socket.handle().map_err(|error| lost(&error))?;
        let shared = Arc::<(Mutex<Shared>, Condvar)>::default();
        let listener = Listener { root: root.clone(), objects, sink, shared: shared.clone() };
        spawn("atspi-events", move || listener.run(socket))?;
        Ok(Self { stream, root: root.clone(), shared })
    }

    /// The bus keeps order, so an answer from the application's main loop comes after all its earlier signals.
    pub fn flush(&self, progress: &Progress) -> Result<()> {
        let (shared, arrived) = &*self.shared;
        // The call gets its serial under the lock, so that the serials of several threads' answers only grow.
        let mut shared = lock(shared);
        let call = self.root.call(ACCESSIBLE, "GetRole", &());
        let Some(message) = call.message() else { return Err(has_ended()) };
        let serial = message.primary_header().serial_num().get();
        (&self.stream).write_all(message.data().bytes()).map_err(|error| lost(&error))?;
        let give_up = Instant::now() + progress.reply_timeout();
        loop {
            match shared.answered {
                Some((last, alive)) if last >= serial => {
                    return if alive { Ok(()) } else { Err(has_ended()) };
                }
                _ if shared.closed => return Err(lost(&std::io::ErrorKind::UnexpectedEof.into())),
                _ if Instant::now() >= give_up => return Err(unresponsive()),
                _ => progress.check()?,
            }
            shared = arrived
                .wait_timeout(shared, Progress::CHECK_INTERVAL)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
    }

    pub fn unlisted(&self) -> Vec<Object> {
        lock(&self.shared.0).unlisted.clone()
    }

    pub fn focus(&self) -> FocusHistory {
        lock(&self.shared.0).focus.clone()
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        // Ends the thread. The registry then drops this client's listeners.
        let _ = self.stream.shutdown(Shutdown::Both);
    }
}

struct Listener {
    root: Object,
    objects: Arc<Mutex<Objects>>,
    sink: ChangeSink,
    shared: Arc<(Mutex<Shared>, Condvar)>,
}

impl Listener {
    fn run(self, mut socket: Socket) {
        loop {
            match socket.next_message() {
                Ok(Some(message)) => self.take(&message),
                Ok(None) if socket.exchange(None).is_ok() => {}
                _ => break,
            }
        }
        lock(&self.shared.0).closed = true;
        self.shared.1.notify_all();
    }

    fn take(&self, message: &Message) {
        let header = message.header();
        if let Some(serial) = header.reply_serial() {
            let from_application = header.sender().is_some_and(|sender| sender.as_str() == &*self.root.peer);
            lock(&self.shared.0).answered = Some((serial.get(), from_application));
            self.shared.1.notify_all();
        } else if let (Type::Signal, Some(interface), Some(member), Some(path)) =
            (message.message_type(), header.interface(), header.member(), header.path())
            && interface.starts_with("org.a11y.atspi.Event.")
            && !IGNORED.contains(&member.as_str())
            && let Some(source) = self.root.refer("", path.as_str())
        {
            if interface.ends_with(".Window") || source == self.root {
                (self.sink)(Change::Windows);
            }
            // Every event starts with a detail and a number, whatever follows them.
            let body = message.body();
            let (detail, number) = body.deserialize_ignore_signature::<(&str, i32)>().unwrap_or_default();
            if (member.as_str(), detail) == ("StateChanged", "focused") {
                lock(&self.shared.0).focus.note(&source, number == 1);
            }
            if let Some(change) = self.change(source, member.as_str(), detail, number) {
                (self.sink)(change);
            }
        }
    }

    fn change(&self, source: Object, member: &str, detail: &str, number: i32) -> Option<Change> {
        let mut objects = lock(&self.objects);
        let Some(id) = objects.find(&source) else {
            drop(objects);
            let appeared = member == "StateChanged" && number == 1 && matches!(detail, "showing" | "focused");
            if appeared {
                let unlisted = &mut lock(&self.shared.0).unlisted;
                unlisted.retain(|object| *object != source);
                unlisted.insert(0, source);
                unlisted.truncate(MAX_UNLISTED);
            }
            return appeared.then_some(Change::Unknown);
        };
        if (member, detail, number) == ("StateChanged", "showing", 1) && objects.may_be_reused(&source) {
            // Give the object a new id. If it is the same element after all, its ref finds it again by its properties.
            objects.forget(id);
            drop(objects);
            return self.change(source, member, detail, number);
        }
        if let Some(known) =
            objects.get_mut(id).filter(|_| matches!(member, "PropertyChange" | "AttributesChanged"))
        {
            known.changes += 1;
        }
        Some(if SUBTREE_SIGNALS.contains(&member) { Change::Subtree(id) } else { Change::Element(id) })
    }
}
