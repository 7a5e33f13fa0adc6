//! The deadline, cancellation and call log that every call receives.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::lock;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// However little time is left, an application may be silent at least this long before it counts as frozen.
const GRACE: Duration = Duration::from_secs(1);
/// Longer than any run, and short enough to add to an `Instant`.
const FOR_EVER: Duration = Duration::from_secs(365 * 24 * 3600);
const LOG_ENTRIES: usize = 200;

type StopCheck = Arc<dyn Fn() -> Result<()> + Send + Sync>;

/// A duration as results and requests give it.
pub fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

/// Cancels work from another thread. Clones share their state.
#[derive(Clone, Default)]
pub struct Cancel {
    reason: Arc<OnceLock<String>>,
}

impl Cancel {
    /// The first reason given is the one reported.
    pub fn cancel(&self, reason: impl Into<String>) {
        self.reason.get_or_init(|| reason.into());
    }

    /// Cancels when the result is dropped, for example with the future of a caller that has disconnected.
    #[must_use]
    pub fn on_drop(&self, reason: &'static str) -> impl Send + use<> {
        struct Guard(Cancel, &'static str);
        impl Drop for Guard {
            fn drop(&mut self) {
                self.0.cancel(self.1);
            }
        }
        Guard(self.clone(), reason)
    }

    pub fn check(&self) -> Result<()> {
        self.reason.get().map_or(Ok(()), |reason| Err(ErrorType::Stopped.because(reason)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Info,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LogEntry {
    pub timestamp_ms: u64,
    pub message: String,
    pub level: LogLevel,
}

/// Clones share the cancellation and the log.
#[derive(Clone)]
pub struct Progress {
    started: Instant,
    deadline: Instant,
    /// The whole command's timeout. `deadline` may be that of a shorter wait within the command.
    timeout: Duration,
    cancel: Cancel,
    stop_checks: Vec<StopCheck>,
    log: Arc<Mutex<Vec<(LogEntry, u32)>>>,
}

impl Progress {
    /// A blocked call runs `check` at least this often, so that a stop takes effect promptly.
    pub const CHECK_INTERVAL: Duration = Duration::from_millis(20);

    pub fn new(timeout: Duration, cancel: Cancel) -> Self {
        let started = Instant::now();
        let timeout = timeout.min(FOR_EVER);
        let deadline = started + timeout;
        Self { started, deadline, timeout, cancel, stop_checks: Vec::new(), log: Arc::default() }
    }

    /// The same work with another deadline, counted from now.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { deadline: Instant::now() + timeout.min(FOR_EVER), ..self.clone() }
    }

    /// The same work, which also ends when `stop_check` fails. The check runs often, so it must be cheap.
    #[must_use]
    pub fn with_stop_check(&self, stop_check: impl Fn() -> Result<()> + Send + Sync + 'static) -> Self {
        let mut guarded = self.clone();
        guarded.stop_checks.push(Arc::new(stop_check));
        guarded
    }

    /// Fails once the work is cancelled. Call it just before each side effect. The deadline ends waiting,
    /// not work, so it is not checked here.
    pub fn check(&self) -> Result<()> {
        self.cancel.check()?;
        self.stop_checks.iter().try_for_each(|stop_check| stop_check())
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn is_overdue(&self) -> bool {
        self.remaining().is_zero()
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// How long to wait for a silent application, from now. Callers restart the wait at each answer.
    pub fn reply_timeout(&self) -> Duration {
        let grace = (self.timeout / 2).clamp(GRACE, 5 * GRACE);
        self.remaining().max(self.timeout.saturating_sub(self.elapsed())).max(grace)
    }

    /// Sleeps, unless the work is cancelled first.
    pub fn pause(&self, duration: Duration) -> Result<()> {
        let until = Instant::now() + duration.min(FOR_EVER);
        loop {
            self.check()?;
            let left = until.saturating_duration_since(Instant::now());
            if left.is_zero() {
                return Ok(());
            }
            std::thread::sleep(left.min(Self::CHECK_INTERVAL));
        }
    }

    /// Adds a short phrase to the call log. Repeats fold into a count.
    pub fn log(&self, message: impl Into<String>) {
        self.record(LogLevel::Info, message.into());
    }

    /// Like `log`, and the result lists it among its warnings.
    pub fn warn(&self, message: impl Into<String>) {
        self.record(LogLevel::Warning, message.into());
    }

    pub fn log_error(&self, error: &Error) {
        self.record(LogLevel::Error, format!("{}: {error}", error.kind));
    }

    pub fn call_log(&self) -> Vec<LogEntry> {
        let log = lock(&self.log);
        let with_count = |(entry, count): &(LogEntry, u32)| match count {
            1 => entry.clone(),
            _ => LogEntry { message: format!("{} ({count}×)", entry.message), ..entry.clone() },
        };
        log.iter().map(with_count).collect()
    }

    fn record(&self, level: LogLevel, message: String) {
        let mut log = lock(&self.log);
        // A retry writes the same few lines again, so a repeat need not be the very last line.
        if let Some((entry, count)) = log.iter_mut().rev().take(4).find(|(entry, _)| entry.message == message)
        {
            *count += u32::from(entry.level == LogLevel::Info);
            return;
        }
        if log.len() == LOG_ENTRIES {
            log.remove(LOG_ENTRIES / 2);
        }
        log.push((LogEntry { timestamp_ms: millis(self.elapsed()), message, level }, 1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_fold_into_a_count() {
        let progress = Progress::new(Duration::ZERO, Cancel::default());
        for _ in 0..3 {
            progress.log("resolved");
            progress.log("not enabled");
        }
        let messages: Vec<_> = progress.call_log().into_iter().map(|entry| entry.message).collect();
        assert_eq!(messages, ["resolved (3×)", "not enabled (3×)"]);
    }

    #[test]
    fn a_pause_ends_with_the_first_reason_for_cancelling() {
        let cancel = Cancel::default();
        let progress = Progress::new(Duration::MAX, cancel.clone());
        cancel.cancel("first");
        cancel.cancel("second");
        let error = progress.pause(Duration::MAX).unwrap_err();
        assert_eq!((error.kind, error.message.as_str()), (ErrorType::Stopped, "first"));
    }
}
