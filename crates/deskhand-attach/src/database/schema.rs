//! The tables, and the migration of DirectShell's databases.

use rusqlite::{Connection, TransactionBehavior};

use super::Fault;

const VERSION: i64 = 1;

/// A table that has one of these names but lacks these columns belongs to another program.
const REQUIRED_COLUMNS: &[(&str, &[&str])] = &[
    ("elements", &["id", "parent_id", "role"]),
    ("inject", &["id", "text", "done"]),
    ("meta", &["key", "value"]),
    ("events", &["id", "timestamp", "event_type", "element_name", "element_role", "detail", "new_value"]),
];

const INJECT: &[(&str, &str)] = &[
    ("id", "INTEGER PRIMARY KEY AUTOINCREMENT"),
    ("action", "TEXT DEFAULT 'text'"),
    ("text", "TEXT DEFAULT ''"),
    ("target", "TEXT DEFAULT ''"),
    ("done", "INTEGER DEFAULT 0"),
    ("status", "TEXT"),
    ("error", "TEXT"),
    ("error_type", "TEXT"),
    ("warning", "TEXT"),
    ("effect", "TEXT"),
    ("started_at", "INTEGER"),
    ("finished_at", "INTEGER"),
];

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT);
    CREATE TABLE IF NOT EXISTS elements (
        id INTEGER PRIMARY KEY, parent_id INTEGER, depth INTEGER, role TEXT NOT NULL, name TEXT, value TEXT,
        automation_id TEXT, enabled INTEGER DEFAULT 1, offscreen INTEGER DEFAULT 0,
        x INTEGER, y INTEGER, w INTEGER, h INTEGER
    );
    CREATE INDEX IF NOT EXISTS idx_role ON elements(role);
    CREATE INDEX IF NOT EXISTS idx_offscreen ON elements(offscreen);
    CREATE INDEX IF NOT EXISTS idx_visible ON elements(offscreen, role) WHERE offscreen=0;
    CREATE INDEX IF NOT EXISTS idx_waiting ON inject(id) WHERE done=0;
    CREATE TABLE IF NOT EXISTS events (
        id INTEGER PRIMARY KEY AUTOINCREMENT, timestamp INTEGER, event_type TEXT, element_name TEXT,
        element_role TEXT, detail TEXT, new_value TEXT, consumed INTEGER DEFAULT 0
    )";

/// Returns whether deskhand had already used the database. Nothing is written to a database that is refused.
pub(super) fn prepare(connection: &mut Connection) -> Result<bool, Fault> {
    let number = |query: &str| connection.query_row(query, [], |row| row.get::<_, i64>(0));
    let version = number("PRAGMA user_version")?;
    if version > VERSION {
        let reason = format!("is of version {version}, from a newer deskhand. Update deskhand.");
        return Err(Fault::Refused(reason));
    }
    let foreign =
        |why: &str| Fault::Refused(format!("is not deskhand's ({why}). Move it, or give another `--dir`."));
    if number("SELECT coalesce(max(name IN ('inject', 'elements')), 1) FROM sqlite_master")? == 0 {
        return Err(foreign("it has other tables"));
    }
    for (table, required) in REQUIRED_COLUMNS {
        let found = columns(connection, table)?;
        if !found.is_empty() && !required.iter().all(|column| has(&found, column)) {
            return Err(foreign(&format!("its table {table} is of another kind")));
        }
    }
    // NORMAL is enough: a power failure loses only the claim on a row, and the next attach expires that row.
    connection.execute_batch(
        "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON",
    )?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let old = columns(&transaction, "inject")?;
    if !INJECT.iter().all(|(column, _)| has(&old, column)) {
        rebuild_inject(&transaction, &old)?;
    }
    transaction.execute_batch(TABLES)?;
    let elements = columns(&transaction, "elements")?;
    for column in ["ref", "states"].into_iter().filter(|column| !has(&elements, column)) {
        transaction.execute_batch(&format!("ALTER TABLE elements ADD COLUMN {column} TEXT"))?;
    }
    transaction.pragma_update(None, "user_version", VERSION)?;
    transaction.commit()?;
    Ok(version != 0)
}

/// Rebuilds the table, as `ALTER TABLE` cannot give `text` a default. Keeps rows, clients' columns and the last id.
fn rebuild_inject(connection: &Connection, old: &[String]) -> rusqlite::Result<()> {
    let quoted = |column: &String| format!("\"{}\"", column.replace('"', "\"\""));
    let own = INJECT.iter().map(|(column, kind)| format!("{column} {kind}"));
    let extra = old.iter().filter(|column| INJECT.iter().all(|(own, _)| own != column)).map(quoted);
    let definitions = own.chain(extra).collect::<Vec<_>>().join(", ");
    if old.is_empty() {
        return connection.execute_batch(&format!("CREATE TABLE inject ({definitions})"));
    }
    let kept = old.iter().map(quoted).collect::<Vec<_>>().join(", ");
    // The legacy rename ignores a client's views of the table, on which the modern rename would fail.
    connection.execute_batch(&format!(
        "CREATE TABLE inject_rebuilt ({definitions});
         INSERT INTO sqlite_sequence SELECT 'inject_rebuilt', seq FROM sqlite_sequence WHERE name = 'inject';
         INSERT INTO inject_rebuilt ({kept}) SELECT {kept} FROM inject;
         DROP TABLE inject;
         PRAGMA legacy_alter_table = ON;
         ALTER TABLE inject_rebuilt RENAME TO inject;
         PRAGMA legacy_alter_table = OFF"
    ))
}

fn columns(connection: &Connection, table: &str) -> rusqlite::Result<Vec<String>> {
    let mut query = connection.prepare("SELECT lower(name) FROM pragma_table_info(?)")?;
    query.query_map([table], |row| row.get(0))?.collect()
}

fn has(columns: &[String], wanted: &str) -> bool {
    columns.iter().any(|column| column == wanted)
}
