//! The table `inject`: claiming a row, and saying how it ended.

use deskhand_base::Error;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use super::Open;

/// A row as the client wrote it, whose texts may not be UTF-8.
pub struct QueuedRow {
    pub id: i64,
    pub action: Vec<u8>,
    pub text: Vec<u8>,
    pub target: Vec<u8>,
}

#[derive(Default)]
pub struct RowResult {
    pub error: Option<Error>,
    pub warnings: Vec<String>,
    pub effect: Option<&'static str>,
}

const WAITING: &str = "
    SELECT id, CAST(coalesce(action, '') AS TEXT), CAST(coalesce(text, '') AS TEXT), CAST(coalesce(target, '') AS TEXT)
    FROM inject WHERE done=0 ORDER BY id";

fn queued_row(row: &rusqlite::Row<'_>) -> rusqlite::Result<QueuedRow> {
    let bytes =
        |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_bytes().unwrap_or_default().to_vec());
    Ok(QueuedRow { id: row.get(0)?, action: bytes(1)?, text: bytes(2)?, target: bytes(3)? })
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Erases undelivered text, which may have been meant for a password field that never appeared.
pub(super) fn blank_unsent(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(
        "UPDATE inject SET text = '' WHERE done=0
         AND lower(trim(coalesce(action, ''))) NOT IN ('key', 'press', 'scroll', 'select', 'menu', 'drag', 'wait')",
    )
}

/// Expires every waiting or running row, and returns their number.
pub(super) fn expire(connection: &Connection, reason: &str) -> rusqlite::Result<usize> {
    const CUT_SHORT: &str =
        "deskhand ended while this row ran. It may have had its effect, and is not run again.";
    connection.execute(
        "UPDATE inject SET done = 2, status = 'expired', finished_at = ?,
         error = CASE status WHEN 'running' THEN ? ELSE ? END WHERE done=0",
        params![now(), CUT_SHORT, reason],
    )
}

impl Open {
    /// Returns the first waiting row, and marks it as running so that it cannot run twice.
    pub fn claim(&mut self) -> rusqlite::Result<Option<QueuedRow>> {
        // Check with a read first, which does not block clients.
        if !self.connection.prepare("SELECT 1 FROM inject WHERE done=0")?.exists([])? {
            return Ok(None);
        }
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let first = transaction.query_row(WAITING, [], queued_row).optional()?;
        if let Some(first) = &first {
            let claim = "UPDATE inject SET status = 'running', started_at = ? WHERE id = ?";
            transaction.execute(claim, [now(), first.id])?;
        }
        transaction.commit().map(|()| first)
    }

    pub fn blank(&mut self, id: i64) -> rusqlite::Result<()> {
        self.connection.execute("UPDATE inject SET text = '' WHERE id = ? AND done=0", [id])?;
        self.needs_scrub = true;
        Ok(())
    }

    /// Removes blanked text from the write-ahead log, once no client is reading the log.
    pub fn scrub(&mut self) -> rusqlite::Result<()> {
        if self.needs_scrub {
            self.needs_scrub =
                self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        }
        Ok(())
    }

    /// A failure also skips the waiting rows, because they assume that this row succeeded.
    pub fn finish(&mut self, id: i64, row_result: &RowResult) -> rusqlite::Result<()> {
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let (done, status) = if row_result.error.is_some() { (2, "failed") } else { (1, "ok") };
        let error = row_result.error.as_ref();
        let (message, kind) = (error.map(explain), error.map(|error| error.kind.name()));
        let warning = (!row_result.warnings.is_empty()).then(|| row_result.warnings.join(" "));
        if error.is_some() {
            blank_unsent(&transaction)?;
            self.needs_scrub = true;
        }
        // The status check protects a row with the same id in a database that has been replaced meanwhile.
        transaction.execute(
            "UPDATE inject SET done = ?, status = ?, error = ?, error_type = ?, warning = ?, effect = ?,
             finished_at = ? WHERE id = ? AND status = 'running'",
            params![done, status, message, kind, warning, row_result.effect, now(), id],
        )?;
        if error.is_some() {
            transaction.execute(
                "UPDATE inject SET done = 2, status = 'skipped', error = ?, finished_at = ? WHERE done=0",
                params![format!("Row {id} failed before it."), now()],
            )?;
        }
        transaction.commit()
    }

    pub fn expire(&mut self, reason: &str) -> rusqlite::Result<usize> {
        self.needs_scrub = true;
        blank_unsent(&self.connection).and_then(|()| expire(&self.connection, reason))
    }
}

fn explain(error: &Error) -> String {
    let candidates: Vec<&str> =
        error.candidates.iter().map(|candidate| candidate.selector.as_str()).collect();
    let candidates = (!candidates.is_empty()).then(|| format!("Candidates: {}.", candidates.join(", ")));
    let advice = error.hint.as_deref().and_then(|hint| hint.lines().next());
    let parts = [Some(error.message.as_str()), advice, candidates.as_deref()];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
