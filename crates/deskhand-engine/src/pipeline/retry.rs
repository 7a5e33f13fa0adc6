//! Auto-waiting: a function makes one attempt, and this repeats it when something has changed.

use std::time::{Duration, Instant};

use deskhand_backend::Progress;
use deskhand_base::{Error, ErrorType, Result};

use super::Job;
use crate::live::{Inbox, Trust};

const FIRST_POLL: Duration = Duration::from_millis(50);
const LAST_POLL: Duration = Duration::from_secs(1);
/// For what sends no events and costs nothing to look at, such as the list of windows.
const BLIND_POLL: Duration = Duration::from_millis(15);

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

/// Why an attempt is being made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    /// It is the first, or something has changed.
    Prompted,
    /// Nothing was announced for a while.
    Poll,
    /// Time is up: its answer stands.
    Last,
}

impl Turn {
    pub fn trust(self) -> Trust {
        match self {
            Self::Prompted => Trust::Changes,
            Self::Poll => Trust::OffScreen,
            Self::Last => Trust::Nothing,
        }
    }
}

impl Job<'_> {
    /// With no `inbox` it can only poll.
    pub fn retry<T>(
        &self,
        inbox: Option<&Inbox>,
        progress: &Progress,
        mut attempt: impl FnMut(Turn) -> Attempt<T>,
    ) -> Attempt<T> {
        let (mut turn, mut poll) = (Turn::Prompted, FIRST_POLL);
        let mut next_poll = Instant::now() + poll;
        loop {
            progress.check()?;
            let (seen, started) = (inbox.map_or(0, Inbox::count), Instant::now());
            let reason = match attempt(turn) {
                Err(Abort::NotYet(reason)) if turn == Turn::Last => return Err(Abort::Failed(reason)),
                Err(Abort::NotYet(reason)) => reason,
                other => return other,
            };
            progress.log(format!("waiting: {reason}"));
            self.report(|outcome| outcome.diagnostics.retry_count += 1);
            if turn == Turn::Poll {
                poll = (poll * 2).min(LAST_POLL);
                next_poll = Instant::now() + poll;
            }
            // An application that never stops changing must get time for its own work.
            let breather = (started.elapsed() / 2).min(FIRST_POLL).min(progress.remaining());
            turn = match inbox {
                Some(inbox) => {
                    progress.pause(breather)?;
                    let until_poll = next_poll.saturating_duration_since(Instant::now());
                    let changed = inbox.wait(seen, until_poll.min(progress.remaining()), progress)?;
                    if changed && !until_poll.is_zero() { Turn::Prompted } else { Turn::Poll }
                }
                None => {
                    progress.pause(BLIND_POLL.max(breather).min(progress.remaining()))?;
                    Turn::Poll
                }
            };
            if progress.is_overdue() {
                turn = Turn::Last;
            }
        }
    }
}
