//! Auto-waiting: a function makes one attempt, and this repeats it when something has changed.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use deskhand_backend::Progress;
use deskhand_base::{Error, ErrorType, Result};

use super::Job;
use crate::live::{Inbox, Trust};

const FIRST_POLL: Duration = Duration::from_millis(50);
const LAST_POLL: Duration = Duration::from_secs(1);
/// The interval for things that send no events and are cheap to read, such as the list of windows.
const POLL_INTERVAL: Duration = Duration::from_millis(15);

pub(crate) type Attempt<T> = std::result::Result<T, Abort>;

pub(crate) enum Abort {
    /// Worth another attempt. If time runs out, this is the error.
    NotYet(Error),
    Failed(Error),
    /// A dry run has come to its first side effect.
    DryRun,
}

impl From<Error> for Abort {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Abort {
    pub fn into_result(self) -> Result<()> {
        match self {
            Self::NotYet(error) | Self::Failed(error) => Err(error),
            Self::DryRun => Ok(()),
        }
    }

    pub fn is(&self, kind: ErrorType) -> bool {
        matches!(self, Self::NotYet(error) | Self::Failed(error) if error.is(kind))
    }
}

pub fn fail<T>(kind: ErrorType, message: impl Into<String>, hint: &str) -> Attempt<T> {
    Err(kind.because(message).with_hint(hint).into())
}

pub fn not_yet(kind: ErrorType, message: impl Into<String>, hint: &str) -> Abort {
    Abort::NotYet(kind.because(message).with_hint(hint))
}

/// Turns an error of this kind into `None`.
pub fn catch<T>(kind: ErrorType, attempt: Attempt<T>) -> Attempt<Option<T>> {
    attempt.map(Some).or_else(|abort| if abort.is(kind) { Ok(None) } else { Err(abort) })
}

/// Turns "not supported" and "element gone" into `None`.
pub fn if_supported<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.is(ErrorType::PatternNotSupported) || error.is(ErrorType::ElementStale) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// Why an attempt is being made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Retry {
    /// Something has changed, or this is the first attempt.
    OnChange,
    /// No event has come for a while.
    Poll,
    /// The deadline has passed, so this attempt's result is final.
    Last,
}

impl Retry {
    pub fn trust(self) -> Trust {
        match self {
            Self::OnChange => Trust::Changes,
            Self::Poll => Trust::OffScreen,
            Self::Last => Trust::Nothing,
        }
    }
}

impl Job<'_> {
    /// Repeats `attempt` while it gives `NotYet`, after each change in `inbox`. Without an inbox it polls.
    pub fn retry<T>(
        &self,
        inbox: Option<&Inbox>,
        progress: &Progress,
        mut attempt: impl FnMut(Retry) -> Attempt<T>,
    ) -> Attempt<T> {
        let (mut retry, mut poll) = (Retry::OnChange, FIRST_POLL);
        let mut next_poll = Instant::now() + poll;
        loop {
            progress.check()?;
            let (seen, started) = (inbox.map_or(0, Inbox::count), Instant::now());
            let reason = match attempt(retry) {
                Err(Abort::NotYet(reason)) if retry == Retry::Last => return Err(Abort::Failed(reason)),
                Err(Abort::NotYet(reason)) => reason,
                other => return other,
            };
            progress.log(format!("waiting: {reason}"));
            self.report(|outcome| outcome.diagnostics.retry_count += 1);
            if retry == Retry::Poll {
                poll = (poll * 2).min(LAST_POLL);
                next_poll = Instant::now() + poll;
            }
            // An application that never stops changing must get time for its own work.
            let backoff = (started.elapsed() / 2).min(FIRST_POLL).min(progress.remaining());
            retry = match inbox {
                Some(inbox) => {
                    progress.pause(backoff)?;
                    let until_poll = next_poll.saturating_duration_since(Instant::now());
                    let changed = inbox.wait(seen, until_poll.min(progress.remaining()), progress)?;
                    if changed && !until_poll.is_zero() { Retry::OnChange } else { Retry::Poll }
                }
                None => {
                    progress.pause(POLL_INTERVAL.max(backoff).min(progress.remaining()))?;
                    Retry::Poll
                }
            };
            let is_interrupted = std::ptr::eq(progress, &self.progress)
                && !self.has_sent()
                && self.session.borrow().interruption.load(Ordering::Relaxed);
            if progress.is_overdue() || is_interrupted {
                retry = Retry::Last;
            }
        }
    }
}
