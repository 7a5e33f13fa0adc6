//! A flow's time limit.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use deskhand_backend::Cancel;
use deskhand_base::{Error, ErrorType};

const POLL: Duration = Duration::from_millis(10);
/// Cancelling comes this long after the deadline, so that a wait can time out first and report what it waited for.
const GRACE: Duration = Duration::from_millis(500);

/// Shortens waits to the remaining time, and cancels other work, such as typing a long text.
pub(super) struct Deadline {
    limit: Option<(Instant, Duration)>,
    /// Cancelled when the time is up, and when the flow is cancelled.
    pub cancel: Cancel,
    _watching: Option<Sender<()>>,
}

impl Deadline {
    pub fn start(timeout: Option<Duration>, outer: &Cancel) -> Self {
        let Some(timeout) = timeout else {
            return Self { limit: None, cancel: outer.clone(), _watching: None };
        };
        let (end, inner, outer) = (Instant::now() + timeout, Cancel::default(), outer.clone());
        let (watching, dropped) = mpsc::channel();
        let (cancel, unwatched) = (inner.clone(), outer.clone());
        let watch = move || {
            while dropped.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                match outer.check() {
                    Err(error) => return inner.cancel(error.message.as_str()),
                    Ok(()) if Instant::now() > end + GRACE => return inner.cancel("The time was up."),
                    Ok(()) => {}
                }
            }
        };
        let watcher = std::thread::Builder::new().name("deadline".into()).spawn(watch);
        let cancel = if watcher.is_ok() { cancel } else { unwatched };
        Self { limit: Some((end, timeout)), cancel, _watching: Some(watching) }
    }

    pub fn shorten(&self, time: Duration) -> Duration {
        // Rounded up, so that a wait in whole milliseconds does not end just short of the deadline.
        let left = |end: Instant| end.saturating_duration_since(Instant::now()) + Duration::from_millis(1);
        self.limit.map_or(time, |(end, _)| time.min(left(end)))
    }

    /// The error of a flow that is out of time.
    pub fn overrun(&self) -> Option<Error> {
        let (_, timeout) = self.limit.filter(|&(end, _)| Instant::now() >= end)?;
        let message = format!("The flow ran out of its {} s.", timeout.as_secs());
        let hint = "Raise \"timeoutSeconds\", or set it to 0 for no limit.";
        Some(ErrorType::Timeout.because(message).with_hint(hint))
    }
}
