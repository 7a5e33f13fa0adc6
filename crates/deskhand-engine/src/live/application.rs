//! All that the engine keeps about one application. Each has its own locks, so a frozen one stalls no other.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Instant;

use deskhand_backend::{Backend, EventLoop, Process, Progress};
use deskhand_base::{ErrorType, Result};
use deskhand_os::lock;
use deskhand_protocol::results::Event;
use deskhand_tree::diff::View;

use super::refs::Refs;
use super::{Inbox, LiveTree};
use crate::guard::secrets::Secrets;

pub(crate) struct Application {
    pub process: Process,
    pub inbox: Arc<Inbox>,
    pub refs: Mutex<Refs>,
    pub history: Mutex<History>,
    /// The secrets that the application was given, which it may show to a later command.
    pub secrets: Mutex<Secrets>,
    slot: Mutex<Slot>,
    returned: Condvar,
}

enum Slot {
    Unattached,
    Free(Box<LiveTree>),
    Locked,
}

#[derive(Default)]
pub(crate) struct History {
    /// What the last snapshot or action showed.
    pub shown: Option<View>,
    /// The view that the next `events` are computed against.
    pub journaled: Option<View>,
    pub events: VecDeque<Event>,
    pub last_input: Option<Instant>,
    /// The last action, unless its effect was read back.
    pub unconfirmed: Option<Unconfirmed>,
    /// Watched since the last action began.
    pub event_loop: Option<Arc<dyn EventLoop>>,
    /// Until when a reaction may come to an action that changed nothing and returned early.
    pub reads_wait_until: Option<Instant>,
    /// The same, if the application's timers could not be seen.
    pub next_action_waits_until: Option<Instant>,
}

pub(crate) struct Unconfirmed {
    /// The ref of the action's element.
    pub reference: Option<String>,
    pub changed_the_screen: bool,
}

/// The live tree, for one thread at a time.
pub(crate) struct TreeGuard<'a> {
    application: &'a Application,
    live: Option<Box<LiveTree>>,
}

impl Application {
    pub fn new(process: Process) -> Self {
        Self {
            process,
            inbox: Arc::default(),
            secrets: Mutex::default(),
            refs: Mutex::default(),
            history: Mutex::default(),
            slot: Mutex::new(Slot::Unattached),
            returned: Condvar::new(),
        }
    }

    /// Attaches on first use. Unlike a plain lock, waiting for another caller ends with this one's own timeout.
    pub fn lock(&self, backend: &dyn Backend, progress: &Progress) -> Result<TreeGuard<'_>> {
        let give_up = Instant::now() + progress.reply_timeout();
        let mut slot = lock(&self.slot);
        while matches!(*slot, Slot::Locked) {
            progress.check()?;
            if Instant::now() >= give_up {
                return Err(ErrorType::AppUnresponsive
                    .because("The application has not yet answered an earlier command.")
                    .with_hint(
                        "It is busy or frozen. Try again when it has recovered, or give a longer timeout.",
                    ));
            }
            let waited = self.returned.wait_timeout(slot, Progress::CHECK_INTERVAL);
            slot = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        let taken = std::mem::replace(&mut *slot, Slot::Locked);
        drop(slot);
        let mut guard = TreeGuard { application: self, live: None };
        guard.live = Some(match taken {
            Slot::Free(live) => live,
            _ => {
                let inbox = self.inbox.clone();
                let source =
                    backend.attach(self.process.pid, Arc::new(move |change| inbox.put(change)), progress)?;
                self.inbox.start_watching();
                Box::new(LiveTree::new(source, self.inbox.clone()))
            }
        });
        Ok(guard)
    }
}

impl Drop for TreeGuard<'_> {
    fn drop(&mut self) {
        *lock(&self.application.slot) = self.live.take().map_or(Slot::Unattached, Slot::Free);
        self.application.returned.notify_one();
    }
}

impl Deref for TreeGuard<'_> {
    type Target = LiveTree;

    fn deref(&self) -> &LiveTree {
        self.live.as_ref().expect("a guard is returned only after attaching")
    }
}

impl DerefMut for TreeGuard<'_> {
    fn deref_mut(&mut self) -> &mut LiveTree {
        self.live.as_mut().expect("a guard is returned only after attaching")
    }
}
