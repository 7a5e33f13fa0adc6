//! Starting threads, and taking the locks that they share.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, JoinHandle};

use deskhand_base::{ErrorType, Result};

/// What is under deskhand's locks stays whole if a thread panics, so poisoning means nothing.
pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Unlike `std::thread::spawn`, it does not panic when the system has no thread to spare.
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
