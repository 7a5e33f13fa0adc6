//! What passes between the supervisor and one follower: wake-ups, its release, and a person's answers.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use deskhand_backend::Cancel;
use deskhand_os::lock;

use super::shared::Shared;
use crate::action::Facts;
use crate::board::Answer;

/// The supervisor's hold on a follower.
#[derive(Default)]
pub struct WorkerHandle {
    /// Cancelled to end the follower's wait.
    bell: Mutex<Cancel>,
    rung: Condvar,
    is_released: AtomicBool,
    awaits_windows: AtomicBool,
    answers: Mutex<HashMap<String, Option<Answer>>>,
}

impl WorkerHandle {
    pub fn wake(&self) {
        lock(&self.bell).cancel("");
        self.rung.notify_all();
    }

    pub fn release(&self) {
        self.is_released.store(true, Ordering::SeqCst);
        self.wake();
    }

    pub fn is_released(&self) -> bool {
        self.is_released.load(Ordering::SeqCst)
    }

    /// Gives the bell for the follower's next wait, and tells whether the last one was rung.
    pub fn renew_bell(&self) -> (Cancel, bool) {
        let bell = Cancel::default();
        let was_rung = std::mem::replace(&mut *lock(&self.bell), bell.clone()).check().is_err();
        (bell, was_rung)
    }

    /// Whether the follower wants a tug when any window opens, closes or gets the focus.
    pub fn await_windows(&self, awaits: bool) {
        self.awaits_windows.store(awaits, Ordering::SeqCst);
    }

    pub fn awaits_windows(&self) -> bool {
        self.awaits_windows.load(Ordering::SeqCst)
    }

    /// Fetches the answers to its open questions, and tells whether one is new.
    pub fn has_answer(&self, shared: &Shared) -> bool {
        let mut answers = lock(&self.answers);
        let mut is_new = false;
        for (question, answer) in answers.iter_mut().filter(|(_, answer)| answer.is_none()) {
            *answer = shared.board.take_answer(question);
            is_new |= answer.is_some();
        }
        is_new
    }

    /// A tug ends it.
    pub fn sleep(&self, longest: Duration) {
        drop(self.rung.wait_timeout_while(lock(&self.bell), longest, |bell| bell.check().is_ok()));
    }
}

/// Put to the person, and open until it is dropped.
pub struct Question {
    id: String,
    shared: Arc<Shared>,
    leash: Arc<WorkerHandle>,
}

impl Question {
    pub fn ask(shared: &Arc<Shared>, leash: &Arc<WorkerHandle>, facts: &Facts, patience: Duration) -> Self {
        let id = shared.ask(facts, patience);
        lock(&leash.answers).insert(id.clone(), None);
        Self { id, shared: shared.clone(), leash: leash.clone() }
    }

    pub fn answer(&self) -> Option<Answer> {
        lock(&self.leash.answers).get(&self.id).copied().flatten()
    }
}

impl Drop for Question {
    fn drop(&mut self) {
        lock(&self.leash.answers).remove(&self.id);
        self.shared.withdraw(&self.id);
    }
}
