//! Communication between the supervisor and one worker: wake-ups, shutdown and a person's answers.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use deskhand_backend::Cancel;
use deskhand_os::lock;

use super::Shared;
use super::status::Answer;
use crate::action::Facts;

#[derive(Default)]
pub struct WorkerHandle {
    /// Cancelled to end the worker's wait.
    wakeup: Mutex<Cancel>,
    woken: Condvar,
    is_released: AtomicBool,
    awaits_windows: AtomicBool,
    answers: Mutex<HashMap<String, Option<Answer>>>,
}

impl WorkerHandle {
    pub fn wake(&self) {
        lock(&self.wakeup).cancel("");
        self.woken.notify_all();
    }

    pub fn release(&self) {
        self.is_released.store(true, Ordering::SeqCst);
        self.wake();
    }

    pub fn is_released(&self) -> bool {
        self.is_released.load(Ordering::SeqCst)
    }

    /// Returns the token for the worker's next wait, and whether the previous one was cancelled.
    pub fn renew_wakeup(&self) -> (Cancel, bool) {
        let wakeup = Cancel::default();
        let was_woken = std::mem::replace(&mut *lock(&self.wakeup), wakeup.clone()).check().is_err();
        (wakeup, was_woken)
    }

    /// Sets whether the worker is woken when any window opens, closes or gets the focus.
    pub fn await_windows(&self, awaits: bool) {
        self.awaits_windows.store(awaits, Ordering::SeqCst);
    }

    pub fn awaits_windows(&self) -> bool {
        self.awaits_windows.load(Ordering::SeqCst)
    }

    /// Fetches the answers to the worker's open questions. Returns whether any is new.
    pub fn has_answer(&self, shared: &Shared) -> bool {
        let mut answers = lock(&self.answers);
        let mut is_new = false;
        for (question, answer) in answers.iter_mut().filter(|(_, answer)| answer.is_none()) {
            *answer = shared.status.take_answer(question);
            is_new |= answer.is_some();
        }
        is_new
    }

    /// `wake` ends the sleep early.
    pub fn sleep(&self, longest: Duration) {
        drop(self.woken.wait_timeout_while(lock(&self.wakeup), longest, |wakeup| wakeup.check().is_ok()));
    }
}

/// A request for confirmation, which is open until it is dropped.
pub struct Question {
    id: String,
    shared: Arc<Shared>,
    handle: Arc<WorkerHandle>,
}

impl Question {
    pub fn ask(shared: &Arc<Shared>, handle: &Arc<WorkerHandle>, facts: &Facts, timeout: Duration) -> Self {
        let id = shared.ask(facts, timeout);
        lock(&handle.answers).insert(id.clone(), None);
        Self { id, shared: shared.clone(), handle: handle.clone() }
    }

    pub fn answer(&self) -> Option<Answer> {
        lock(&self.handle.answers).get(&self.id).copied().flatten()
    }
}

impl Drop for Question {
    fn drop(&mut self) {
        lock(&self.handle.answers).remove(&self.id);
        self.shared.withdraw(&self.id);
    }
}
