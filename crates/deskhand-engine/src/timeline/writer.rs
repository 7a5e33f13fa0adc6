//! The one thread of a process that writes to timelines.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use deskhand_base::Error;
use deskhand_os::{lock, spawn};

use super::Entry;
use super::store::Store;
use crate::config::{Config, Home, TimelineSettings};

/// While the disk is this far behind, further entries are dropped: they must not hold up an action.
const QUEUED: usize = 1_024;
/// An idle process keeps no file open, so the state folder can be moved or removed.
const LINGER: Duration = Duration::from_secs(2);
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

static QUEUE: OnceLock<SyncSender<Message>> = OnceLock::new();
static FAILURE: Mutex<Option<Error>> = Mutex::new(None);

enum Message {
    Record(Home, Option<TimelineSettings>, Box<Entry>),
    Flush(Sender<()>),
    Finish(Sender<()>),
}

pub(super) fn queue(home: &Home, settings: Option<TimelineSettings>, entry: Entry) {
    let queue = QUEUE.get_or_init(|| {
        let (queue, messages) = mpsc::sync_channel(QUEUED);
        *lock(&FAILURE) = spawn("timeline", move || serve(&messages)).err();
        queue
    });
    let _ = queue.try_send(Message::Record(home.clone(), settings, entry.into()));
}

/// Returns once what this process has recorded is in the file.
pub fn flush() {
    ask(Message::Flush);
}

/// For the end of a process: flushes, and removes those of its events that are not to persist.
pub fn finish() {
    ask(Message::Finish);
}

/// Why an event of this process was lost, if one was since the last call.
pub fn take_failure() -> Option<Error> {
    lock(&FAILURE).take()
}

fn ask(message: fn(Sender<()>) -> Message) {
    let (done, wait) = mpsc::channel();
    if QUEUE.get().is_some_and(|queue| queue.try_send(message(done)).is_ok()) {
        let _ = wait.recv_timeout(EXIT_TIMEOUT);
    }
}

fn serve(messages: &Receiver<Message>) {
    let mut open: Option<(Home, Store)> = None;
    let mut with_transient_events: Vec<Home> = Vec::new();
    loop {
        match messages.recv_timeout(if open.is_some() { LINGER } else { Duration::MAX }) {
            Ok(Message::Record(home, settings, entry)) => {
                let settings = settings.or_else(|| Some(Config::load(&home).ok()?.timeline));
                let Some(settings) = settings.filter(|settings| settings.is_enabled()) else { continue };
                if settings.persists == Some(false) && !with_transient_events.contains(&home) {
                    with_transient_events.push(home.clone());
                }
                let kept = open.take().filter(|(known, _)| *known == home);
                let store = kept.map_or_else(|| Store::create(&home), |(_, store)| Ok(store));
                match store.and_then(|store| store.add(&entry, settings).map(|()| store)) {
                    Ok(store) => open = Some((home, store)),
                    Err(error) => *lock(&FAILURE) = Some(error),
                }
            }
            Ok(Message::Flush(done)) => drop(done),
            Ok(Message::Finish(done)) => {
                for home in with_transient_events.drain(..) {
                    let _ = Store::create(&home).and_then(|store| store.drop_transient());
                }
                drop(done);
            }
            Err(RecvTimeoutError::Timeout) => open = None,
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}
