//! Keeps a connection for a front end that outlives desktops, such as the daemon, an agent or the panel.

use std::sync::{Arc, Mutex};

use deskhand_base::Result;
use deskhand_os::{Caller, lock};

use crate::{Connection, Needs, Setup};

#[derive(Default)]
pub struct Client {
    setup: Setup,
    current: Mutex<Option<Arc<Connection>>>,
    /// Connecting may take seconds, and `current` must not wait for it.
    connecting: Mutex<()>,
}

impl Client {
    /// It connects only when it is first asked to.
    pub fn new(setup: Setup) -> Self {
        Self { setup, ..Self::default() }
    }

    pub fn current(&self) -> Option<Arc<Connection>> {
        lock(&self.current).clone()
    }

    /// The current connection, or a new one if its desktop has gone. Open pages pass on to the new one.
    pub fn connect(&self, caller: &Caller, needs: Needs) -> Result<Arc<Connection>> {
        let old = self.current();
        if let Some(old) = old.clone().filter(|old| needs == Needs::Pages || old.engine.desktop_is_alive()) {
            return Ok(old);
        }
        let _turn = lock(&self.connecting);
        let is_newer = |current: &Arc<Connection>| !old.as_ref().is_some_and(|old| Arc::ptr_eq(current, old));
        if let Some(newer) = self.current().filter(is_newer) {
            return Ok(newer);
        }
        let wanted = if old.is_some() { Needs::Desktop } else { needs };
        match (self.setup.reopen(caller, wanted, old.as_ref().map(|old| &*old.engine)), old) {
            (Ok(new), _) => Ok(lock(&self.current).insert(Arc::new(new)).clone()),
            // A request for the desktop may hold a page's ref.
            (Err(_), Some(old)) if needs == Needs::Either || old.engine.has_open_pages() => Ok(old),
            (Err(error), _) => Err(error),
        }
    }

    /// The next `connect` starts afresh.
    pub fn disconnect(&self) {
        let old = lock(&self.current).take();
        drop(old);
    }

    /// Tells whether it has a living desktop or an open page, and disconnects if it has neither.
    pub fn keep_if_useful(&self) -> bool {
        let Some(kept) = self.current() else { return false };
        let is_useful = kept.engine.has_open_pages() || kept.engine.desktop_is_alive();
        // One that is starting a browser has neither yet.
        lock(&self.current)
            .take_if(|current| !is_useful && Arc::ptr_eq(current, &kept) && Arc::strong_count(current) == 2);
        is_useful
    }
}
