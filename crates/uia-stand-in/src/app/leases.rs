//! The providers that clients hold. All that one reply names are kept, and released, together.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use windows::core::{IUnknown, Interface, Result};

use crate::com::{GONE, lock};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handle(u64, usize);

/// `None` once the provider is disconnected.
struct Lent(Option<IUnknown>);

// SAFETY: only jobs call a provider, and they run on the thread that lent it.
unsafe impl Send for Lent {}

static LEASES: Mutex<BTreeMap<u64, Vec<Lent>>> = Mutex::new(BTreeMap::new());

thread_local! {
    static CURRENT: Cell<u64> = const { Cell::new(0) };
}

/// Gives the lease of all that `work` lends. Calls may nest, as when a provider raises an event.
pub fn collect<R>(work: impl FnOnce() -> R) -> (u64, R) {
    static LAST: AtomicU64 = AtomicU64::new(0);
    let outer = CURRENT.replace(LAST.fetch_add(1, Ordering::Relaxed) + 1);
    let answer = work();
    (CURRENT.replace(outer), answer)
}

pub fn lend(provider: impl Into<IUnknown>) -> Handle {
    let mut leases = lock(&LEASES);
    let lent = leases.entry(CURRENT.get()).or_default();
    lent.push(Lent(Some(provider.into())));
    Handle(CURRENT.get(), lent.len() - 1)
}

pub fn release(lease: u64) {
    // A provider's destructor may call back, so it runs after the lock is given up.
    let released = lock(&LEASES).remove(&lease);
    drop(released);
}

/// The caller holds a reference, so no destructor runs.
pub fn disconnect(provider: &IUnknown) {
    for lent in lock(&LEASES).values_mut().flatten() {
        lent.0.take_if(|held| held.as_raw() == provider.as_raw());
    }
}

impl Handle {
    pub fn get<I: Interface>(self) -> Result<I> {
        let provider = lock(&LEASES).get(&self.0).and_then(|lent| lent.get(self.1)?.0.clone());
        provider.ok_or(GONE)?.cast()
    }
}
