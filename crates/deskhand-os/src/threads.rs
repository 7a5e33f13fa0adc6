//! Starting threads, and taking the locks that they share.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, JoinHandle};

use deskhand_base::{ErrorType, Result};

/// Ignores poisoning: the data under deskhand's locks stays consistent if a thread panics.
pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Like `std::thread::spawn`, but returns an error if the system cannot create a thread.
pub fn spawn<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<JoinHandle<T>> {
    Builder::new().name(name.to_owned()).spawn(work).map_err(|error| {
        ErrorType::InternalError
            .because(format!("Cannot start a thread: {error}."))
            .with_hint("Close some programs, or raise the limit on processes.")
    })
}
