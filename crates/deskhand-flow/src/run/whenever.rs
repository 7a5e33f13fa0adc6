//! `whenever`: answers a dialog before a command, or while one waits.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use deskhand_base::{ErrorType, Result};
use deskhand_protocol::{Outcome, Request, verbs};

use super::runner::{Runner, has_sent};
use crate::flow::{Handler, Step};
use crate::report::is_failure;

const POLL: Duration = Duration::from_millis(150);
/// More dialogs than this during one command are taken for a loop.
const MOST_DIALOGS: usize = 10;

impl Runner<'_> {
    /// Calls `perform`, and again if a dialog came while it had sent nothing.
    pub fn around_dialogs(
        &mut self,
        request: &Request,
        mut perform: impl FnMut(&mut Self) -> Outcome,
    ) -> Outcome {
        let Some(number) =
            self.interruptible.filter(|_| !self.flow.handlers.is_empty() && !self.options.dry_run)
        else {
            return perform(self);
        };
        let (flow, mut answered) = (self.flow, 0);
        loop {
            let probes: Vec<Request> = flow.handlers.iter().map(|handler| self.probe(handler)).collect();
            let mut onlooker = self.session.onlooker();
            if let Some(at) = probes.iter().position(|probe| self.engine.shows(probe, &mut onlooker)) {
                answered += 1;
                match self.answer(&flow.handlers[at], number, answered) {
                    Ok(()) => continue,
                    Err(error) => return Outcome::failure(request.command.verb(), error),
                }
            }
            let (outcome, is_interrupted) = self.watching(&probes, &mut perform);
            let may_repeat = outcome
                .error
                .as_ref()
                .is_some_and(|error| is_failure(error.kind) && !self.ends_the_flow(error));
            if !(is_interrupted && may_repeat && !has_sent(&outcome)) {
                return outcome;
            }
        }
    }

    /// The dialog is looked for in the application that its first step is for.
    fn probe(&self, handler: &Handler) -> Request {
        let target = handler.steps.first().map(|step| self.application_of(step)).unwrap_or_default();
        Request {
            timeout_ms: 0,
            surface: handler.surface,
            ..Request::new(verbs::Find { selector: handler.selector.clone() }, target)
        }
    }

    /// Ends the wait of `perform` once a probe finds its dialog, and says whether one did.
    fn watching(
        &mut self,
        probes: &[Request],
        perform: impl FnOnce(&mut Self) -> Outcome,
    ) -> (Outcome, bool) {
        let (engine, interruption, mut onlooker) =
            (self.engine, &self.session.interruption(), self.session.onlooker());
        let (running, ended) = mpsc::channel::<()>();
        let outcome = thread::scope(|scope| {
            // Without the thread, dialogs are still answered between commands.
            let _ = thread::Builder::new().name("whenever".into()).spawn_scoped(scope, move || {
                while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    if probes.iter().any(|probe| engine.shows(probe, &mut onlooker)) {
                        return interruption.store(true, Ordering::Relaxed);
                    }
                }
            });
            let outcome = perform(self);
            drop(running);
            outcome
        });
        (outcome, interruption.swap(false, Ordering::Relaxed))
    }

    /// Runs the handler's steps before the step with this `number`.
    fn answer(&mut self, handler: &Handler, number: u32, count: usize) -> Result<()> {
        let selector = &handler.selector;
        if count > MOST_DIALOGS {
            let error = ErrorType::NotApplied.because(format!(
                "{selector} is there again after \"whenever\" has run {MOST_DIALOGS} times."
            ));
            return Err(error.with_hint("Its steps must make it go away."));
        }
        let (surface, mut result) = (self.surface, Ok(()));
        for step in handler.steps.iter().filter(|step| step.skip.is_none()) {
            let (index, step) =
                (self.flow.steps.len() + self.handled_count, Arc::new(Step { number, ..Step::clone(step) }));
            self.handled_count += 1;
            let (step, mut record) = self.run_step(index, &step, false);
            record.notes.push(format!("{selector} appeared."));
            result = record.error().cloned().map_or(Ok(()), Err);
            self.handled.push((step, record));
            if result.is_err() {
                break;
            }
        }
        let result =
            result.map_err(|error| error.kind.because(format!("The steps for {selector} failed. {error}")));
        let result = result.and_then(|()| self.await_gone(handler));
        (self.surface, self.interruptible) = (surface, Some(number));
        result
    }

    /// A dialog may fade out, or be followed by another like it, so one that stays is only answered again.
    fn await_gone(&mut self, handler: &Handler) -> Result<()> {
        const FADING: Duration = Duration::from_secs(1);
        const PAUSE: Duration = Duration::from_millis(20);
        let (probe, mut onlooker, started) =
            (self.probe(handler), self.session.onlooker(), std::time::Instant::now());
        while started.elapsed() < FADING && self.engine.shows(&probe, &mut onlooker) {
            self.pause(PAUSE)?;
        }
        Ok(())
    }
}
