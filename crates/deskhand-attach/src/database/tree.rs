//! Writes what has changed in `elements` and `meta`, and the new `events`, in one transaction.

use std::sync::Arc;

use deskhand_tree::States;
use rusqlite::{TransactionBehavior, params};

use super::Open;
use crate::snapshot::Rows;
use crate::snapshot::events::{self, Event};

/// The keys and values of the table `meta`, except `timestamp`.
pub type Meta = Vec<(&'static str, String)>;

pub(super) struct Stored {
    rows: Arc<Rows>,
    meta: Meta,
}

impl Open {
    pub fn store(&mut self, rows: &Arc<Rows>, meta: &Meta, events: &[Event]) -> rusqlite::Result<()> {
        let is_stored = |stored: &Stored| {
            (Arc::ptr_eq(&stored.rows, rows) || stored.rows.list == rows.list) && stored.meta == *meta
        };
        if events.is_empty() && self.stored.as_ref().is_some_and(is_stored) {
            return Ok(());
        }
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let old = self.stored.as_ref().map(|stored| &stored.rows);
        if old.is_none() {
            transaction.execute_batch("DELETE FROM elements")?;
        }
        let mut delete = transaction.prepare("DELETE FROM elements WHERE id = ?")?;
        for gone in old.iter().flat_map(|old| &old.list).filter(|row| rows.get(row.id).is_none()) {
            delete.execute([gone.id])?;
        }
        let mut put = transaction.prepare(
            "INSERT OR REPLACE INTO elements (id, parent_id, depth, role, name, value, automation_id, enabled,
             offscreen, x, y, w, h, ref, states) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
        )?;
        for row in rows.list.iter().filter(|row| old.and_then(|old| old.get(row.id)) != Some(row)) {
            put.execute(params![
                row.id,
                row.parent_id,
                row.depth,
                row.role.name(),
                unless_empty(&row.name),
                unless_empty(&row.value),
                unless_empty(&row.automation_id),
                !row.states.contains(States::DISABLED),
                row.states.contains(States::OFFSCREEN),
                row.bounds.x,
                row.bounds.y,
                row.bounds.width,
                row.bounds.height,
                row.reference.map(|number| format!("e{number}")),
                row.states.names().join(" "),
            ])?;
        }
        let mut note = transaction.prepare("INSERT OR REPLACE INTO meta (key, value) VALUES (?, ?)")?;
        let timestamp = ("timestamp", jiff::Timestamp::now().as_millisecond().to_string());
        for (key, value) in meta.iter().chain([&timestamp]) {
            note.execute(params![key, value])?;
        }
        let mut emit = transaction.prepare(
            "INSERT INTO events (timestamp, event_type, element_name, element_role, detail, new_value)
             VALUES (?,?,?,?,?,?)",
        )?;
        for Event { timestamp, kind, detail, name, role, new_value } in events {
            emit.execute(params![timestamp, kind, name, role.name(), detail, new_value])?;
        }
        let trim = "DELETE FROM events WHERE id <= (SELECT id FROM events ORDER BY id DESC LIMIT 1 OFFSET ?)";
        transaction.execute(trim, [events::KEPT as i64])?;
        drop((delete, put, note, emit));
        transaction.commit()?;
        self.stored = Some(Stored { rows: rows.clone(), meta: meta.clone() });
        Ok(())
    }
}

fn unless_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}
