//! Writes a command's outcome to the diagnostic log.

use deskhand_backend::LogLevel;
use deskhand_base::text::one_line;
use deskhand_protocol::Outcome;

/// The outcome's secrets are already masked. Arguments, and the errors and waiting reasons that repeat them, are left
/// out, because they may hold a password that nobody has declared.
pub fn log_outcome(outcome: &Outcome) {
    let Outcome { action, route, effect, diagnostics, .. } = outcome;
    for entry in diagnostics.call_log.iter().filter(|entry| entry.level == LogLevel::Info) {
        let message = if entry.message.starts_with("waiting:") { "waiting" } else { &entry.message };
        tracing::debug!(action, at_ms = entry.timestamp_ms, "{}", one_line(message));
    }
    let error = outcome.error.as_ref().map(|error| error.kind.name());
    tracing::debug!(
        action,
        ?route,
        ?effect,
        error,
        ms = diagnostics.duration_ms,
        retries = diagnostics.retry_count,
        "ended"
    );
}
