//! `timeline.db`. Its `user_version` is the version of the format.

use std::path::PathBuf;
use std::time::Duration;

use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::files::private_options;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, Transaction, TransactionBehavior, params};

use super::{Entry, Event, Kind, Query};
use crate::config::{Home, TimelineSettings};

const VERSION: u32 = 1;
const DEFAULT_EVENTS: u32 = 1_000;
/// Beyond this the oldest pictures go, and their events stay.
const PICTURE_BYTES: i64 = 64 << 20;
/// How long events that should not persist are kept if their process was killed.
const TRANSIENT_MS: i64 = 24 * 3_600_000;
const PAGE_EVENTS: u32 = 200;
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

const SCHEMA: &str = "
    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time_ms INTEGER NOT NULL, kind TEXT NOT NULL, result TEXT NOT NULL,
        app TEXT NOT NULL, summary TEXT NOT NULL, detail TEXT NOT NULL, pid INTEGER NOT NULL,
        persists INTEGER NOT NULL
    );
    CREATE INDEX passing ON events (time_ms) WHERE NOT persists;
    CREATE TABLE pictures (id INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE, png BLOB NOT NULL);";

/// The bounds are plain comparisons, so that SQLite seeks to them.
const MATCHING: &str = "
    FROM events WHERE id < ?1 AND id > ?2 AND (?3 IS NULL OR kind = ?3)
    AND (?4 IS NULL OR app = ?4 COLLATE NOCASE) AND (?5 IS NULL OR instr(lower(summary), lower(?5)))";
const COLUMNS: &str = "id, pid, id IN (SELECT id FROM pictures), time_ms, kind, result, app, summary, detail";

pub(super) struct Store {
    connection: Connection,
    path: PathBuf,
}

impl Store {
    pub fn create(home: &Home) -> Result<Self> {
        Home::create_private(home.state())?;
        let path = path(home);
        // SQLite gives its other files the rights of this one. Closing a file that exists would drop the locks
        // that this process holds on it.
        let _ = private_options().create_new(true).open(&path);
        let connection = Connection::open(&path).map_err(|error| failure(&path, &error))?;
        let store = Self { connection, path };
        match store.checked(store.prepare())? {
            VERSION => Ok(store),
            version => Err(ErrorType::InvalidParameter
                .because(format!(
                    "The timeline {} has version {version}, and this deskhand knows version {VERSION}.",
                    store.path.display()
                ))
                .with_hint("Update deskhand, or remove the file.")),
        }
    }

    fn existing(home: &Home) -> Result<Option<Self>> {
        path(home).exists().then(|| Self::create(home)).transpose()
    }

    /// Gives the file's version.
    fn prepare(&self) -> rusqlite::Result<u32> {
        let connection = &self.connection;
        connection.busy_timeout(LOCK_TIMEOUT)?;
        connection.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON",
        )?;
        let version = || connection.pragma_query_value(None, "user_version", |row| row.get(0));
        if version()? == 0 {
            let transaction = self.begin()?;
            if version()? == 0 {
                transaction.execute_batch(SCHEMA)?;
                transaction.pragma_update(None, "user_version", VERSION)?;
            }
            transaction.commit()?;
        }
        let version = version()?;
        if version == VERSION {
            // This does not wait for a lock. If it fails, the next process to open the file tries again.
            let _ = connection.pragma_update(None, "journal_mode", "WAL");
        }
        Ok(version)
    }

    fn begin(&self) -> rusqlite::Result<Transaction<'_>> {
        Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)
    }

    pub fn add(&self, entry: &Entry, settings: TimelineSettings) -> Result<()> {
        self.checked(self.insert(entry, settings))
    }

    fn insert(&self, entry: &Entry, settings: TimelineSettings) -> rusqlite::Result<()> {
        let (transaction, now) = (self.begin()?, entry.time.as_millisecond());
        transaction.execute(
            "INSERT INTO events (time_ms, kind, result, app, summary, detail, pid, persists)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                now,
                entry.kind.name(),
                entry.result,
                entry.app,
                entry.summary,
                entry.detail.to_string(),
                std::process::id(),
                settings.persists.unwrap_or(true),
            ],
        )?;
        let id = transaction.last_insert_rowid();
        if let Some(png) = &entry.picture {
            transaction.execute("INSERT INTO pictures VALUES (?, ?)", params![id, png])?;
            transaction.execute(
                "DELETE FROM pictures WHERE id IN (
                     SELECT id FROM (SELECT id, sum(length(png)) OVER (ORDER BY id DESC) AS total FROM pictures)
                     WHERE total > ?)",
                [PICTURE_BYTES],
            )?;
        }
        transaction.execute("DELETE FROM events WHERE NOT persists AND time_ms < ?", [now - TRANSIENT_MS])?;
        transaction.execute(
            "DELETE FROM events WHERE id <= (SELECT id FROM events ORDER BY id DESC LIMIT 1 OFFSET ?)",
            [settings.most_events.unwrap_or(DEFAULT_EVENTS)],
        )?;
        transaction.commit()
    }

    pub fn drop_transient(&self) -> Result<()> {
        self.erase("DELETE FROM events WHERE NOT persists AND pid = ?", [std::process::id()]).map(drop)
    }

    /// Deletes rows, and truncates the write-ahead log, which would keep them.
    fn erase(&self, statement: &str, values: impl rusqlite::Params) -> Result<usize> {
        let count = self.checked(self.connection.execute(statement, values))?;
        self.checked(self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")).map(|()| count)
    }

    /// These `columns` of the rows that `query` asks for.
    fn matching<T>(
        &self,
        query: &Query,
        columns: &str,
        read: impl FnOnce(rusqlite::Rows<'_>) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let Query { before, after, kind, app, text, limit } = query;
        let order = if after.is_some() { "ASC" } else { "DESC" };
        let values =
            params![before.unwrap_or(i64::MAX), after.unwrap_or(0), kind.map(Kind::name), app, text, limit];
        let statement =
            self.connection.prepare(&format!("SELECT {columns} {MATCHING} ORDER BY id {order} LIMIT ?6"));
        self.checked(statement.and_then(|mut statement| read(statement.query(values)?)))
    }

    /// Each row's id, with its event if this version knows the kind.
    fn select(&self, query: &Query) -> Result<Vec<(i64, Option<Event>)>> {
        self.matching(query, COLUMNS, |rows| rows.mapped(|row| Ok((row.get(0)?, event(row)?))).collect())
    }

    /// The lowest and the highest id that `query` asks for.
    fn span(&self, query: &Query) -> Result<Option<(i64, i64)>> {
        self.matching(query, "id", |rows| {
            rows.mapped(|row| row.get(0)).try_fold(None, |span: Option<(i64, i64)>, id| {
                id.map(|id| Some(span.map_or((id, id), |(low, high)| (low.min(id), high.max(id)))))
            })
        })
    }

    fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        result.map_err(|error| failure(&self.path, &error))
    }
}

/// The newest first.
pub fn read(home: &Home, query: &Query) -> Result<Vec<Event>> {
    let rows = Store::existing(home)?.map_or(Ok(Vec::new()), |store| store.select(query))?;
    let mut events: Vec<_> = rows.into_iter().filter_map(|(_, event)| event).collect();
    events.sort_by_key(|event| std::cmp::Reverse(event.id));
    Ok(events)
}

/// The same events as `read`, the oldest first and a few at a time. The file is not locked between two pages, so a
/// slow reader holds up no one.
pub fn pages(home: &Home, query: &Query) -> Result<impl Iterator<Item = Result<Vec<Event>>> + use<>> {
    let store = Store::existing(home)?;
    let span = store.as_ref().map_or(Ok(None), |store| store.span(query))?;
    let mut next = span.map(|(low, high)| Query {
        after: Some(low - 1),
        before: high.checked_add(1),
        limit: PAGE_EVENTS,
        ..query.clone()
    });
    Ok(std::iter::from_fn(move || {
        let query = next.take()?;
        Some(store.as_ref()?.select(&query).map(|rows| {
            next = rows.last().map(|&(id, _)| Query { after: Some(id), ..query });
            rows.into_iter().filter_map(|(_, event)| event).collect()
        }))
    }))
}

/// An event's picture, as a PNG.
pub fn picture(home: &Home, id: i64) -> Result<Option<Vec<u8>>> {
    let Some(store) = Store::existing(home)? else { return Ok(None) };
    let png = store.connection.query_row("SELECT png FROM pictures WHERE id = ?", [id], |row| row.get(0));
    store.checked(png.optional())
}

/// Deletes every event, and returns how many there were.
pub fn clear(home: &Home) -> Result<usize> {
    Store::existing(home)?.map_or(Ok(0), |store| store.erase("DELETE FROM events", []))
}

/// `None` for a kind that only a newer deskhand knows.
fn event(row: &Row<'_>) -> rusqlite::Result<Option<Event>> {
    let Some(kind) = Kind::named(&row.get::<_, String>(4)?) else { return Ok(None) };
    let entry = Entry {
        time: Timestamp::from_millisecond(row.get(3)?).unwrap_or_default(),
        kind,
        result: row.get(5)?,
        app: row.get(6)?,
        summary: row.get(7)?,
        detail: serde_json::from_str(&row.get::<_, String>(8)?).unwrap_or_default(),
        picture: None,
    };
    Ok(Some(Event { id: row.get(0)?, pid: row.get(1)?, has_picture: row.get(2)?, entry }))
}

pub(super) fn path(home: &Home) -> PathBuf {
    home.state().join("timeline.db")
}

fn failure(path: &std::path::Path, error: &rusqlite::Error) -> Error {
    ErrorType::InternalError
        .because(format!("Cannot use the timeline {}: {error}.", path.display()))
        .with_hint("Free some space. If the file is damaged, remove it, and a new one is started.")
}
