//! The table `elements` in SQLite, and what a query may do with it.

use std::time::Instant;

use deskhand_backend::Progress;
use deskhand_base::{Error, ErrorType, Result, syntax, text};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, params_from_iter};
use serde_json::Value;

use super::Answer;

/// The heap limit holds for all of SQLite in this process, and a tree of the largest size fits in it.
const SCHEMA: &str = "
    PRAGMA temp_store = MEMORY;
    PRAGMA hard_heap_limit = 268435456;
    CREATE TABLE elements (
        id INTEGER PRIMARY KEY, parent_id INTEGER, depth INTEGER, role TEXT NOT NULL, name TEXT, value TEXT,
        automation_id TEXT, enabled INTEGER, offscreen INTEGER, x INTEGER, y INTEGER, w INTEGER, h INTEGER,
        ref TEXT, label TEXT, states TEXT, class_name TEXT, framework TEXT
    )";
const COLUMNS: &str = "The table `elements` has id, parent_id, depth, role, name, value, automation_id, \
                       enabled, offscreen, x, y, w, h, ref, label, states, class_name and framework.";
const NARROW: &str = "Narrow it with WHERE, or add a LIMIT.";
const RESULT_BYTES: usize = 32 * 1024 * 1024;
const STRING_BYTES: i32 = 1024 * 1024;
const PATTERN_BYTES: i32 = 1024;
const STEPS_BETWEEN_CHECKS: i32 = 100;

pub(super) fn load(rows: &[Value]) -> Result<Connection> {
    let fill = || {
        let database = Connection::open_in_memory()?;
        database.execute_batch(SCHEMA)?;
        let transaction = database.unchecked_transaction()?;
        let mut insert =
            transaction.prepare("INSERT INTO elements VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)")?;
        for row in rows.iter().filter_map(Value::as_array) {
            insert.execute(params_from_iter(row.iter().map(from_json)))?;
        }
        drop(insert);
        transaction.commit()?;
        Ok(database)
    };
    fill().map_err(cannot_copy)
}

/// It stops at the deadline of `progress`, wherever SQLite can be stopped.
pub(super) fn ask(database: Connection, query: &str, progress: &Progress) -> Result<Answer> {
    let database = confine(database, progress).map_err(cannot_copy)?;
    let explain = |error| progress.check().err().unwrap_or_else(|| explain(error, query));
    let mut statement = database.prepare(query).map_err(explain)?;
    let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
    if columns.is_empty() || !statement.readonly() {
        return Err(only_select());
    }
    let mut rows = Vec::new();
    let mut bytes = 0;
    let mut results = statement.query([]).map_err(explain)?;
    while let Some(row) = results.next().map_err(explain)? {
        let cells = (0..columns.len()).map(|column| row.get_ref(column).map(to_json));
        let cells: Vec<Value> = cells.collect::<Result<_, _>>().map_err(explain)?;
        bytes +=
            cells.iter().map(|cell| size_of::<Value>() + cell.as_str().map_or(0, str::len)).sum::<usize>();
        if bytes > RESULT_BYTES {
            return Err(refusal("The query's result is larger than the limit of 32 MB.").with_hint(NARROW));
        }
        rows.push(cells);
    }
    Ok((columns, rows))
}

fn confine(mut database: Connection, progress: &Progress) -> rusqlite::Result<Connection> {
    database.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    database.set_limit(Limit::SQLITE_LIMIT_LENGTH, STRING_BYTES)?;
    database.set_limit(Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, PATTERN_BYTES)?;
    database.authorizer(Some(|context: AuthContext<'_>| match context.action {
        AuthAction::Function { function_name: "load_extension" | "fts3_tokenizer" } => Authorization::Deny,
        AuthAction::Select
        | AuthAction::Read { .. }
        | AuthAction::Function { .. }
        | AuthAction::Recursive => Authorization::Allow,
        _ => Authorization::Deny,
    }))?;
    let (progress, mut checked) = (progress.clone(), Instant::now());
    let should_stop = move || {
        if checked.elapsed() < Progress::CHECK_INTERVAL {
            return false;
        }
        checked = Instant::now();
        progress.is_overdue() || progress.check().is_err()
    };
    database.progress_handler(STEPS_BETWEEN_CHECKS, Some(should_stop))?;
    Ok(database)
}

fn from_json(value: &Value) -> ValueRef<'_> {
    match value {
        Value::String(text) => ValueRef::Text(text.as_bytes()),
        other => other.as_i64().map_or(ValueRef::Null, ValueRef::Integer),
    }
}

fn to_json(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
    }
}

fn refusal(message: impl Into<String>) -> Error {
    ErrorType::InvalidParameter.because(message)
}

pub(super) fn too_slow() -> Error {
    refusal("The query ran for longer than the limit of 2 s.").with_hint(NARROW)
}

fn cannot_copy(error: rusqlite::Error) -> Error {
    ErrorType::InternalError
        .because(format!("Cannot copy the tree for SQL: {error}."))
        .with_hint("Free some memory, or use `find`.")
}

fn only_select() -> Error {
    refusal("The query must be one SELECT statement: it can only read.").with_hint(COLUMNS)
}

fn explain(error: rusqlite::Error, query: &str) -> Error {
    match (error.sqlite_error_code(), error) {
        (_, rusqlite::Error::SqlInputError { msg, sql, offset, .. }) => {
            let offset = query.len().saturating_sub(sql.len()) + usize::try_from(offset).unwrap_or(0);
            syntax::error_at("query", query, offset, &text::one_line(&msg), COLUMNS)
        }
        (Some(ErrorCode::AuthorizationForStatementDenied), _) | (_, rusqlite::Error::MultipleStatement) => {
            only_select()
        }
        (Some(ErrorCode::OperationInterrupted), _) => too_slow(),
        (Some(ErrorCode::OutOfMemory), _) => {
            refusal("The query needs more memory than the limit of 256 MB.").with_hint(NARROW)
        }
        (Some(ErrorCode::TooBig), _) => refusal("The query makes a value larger than the limit of 1 MB.")
            .with_hint("Cut it with substr()."),
        (_, error) if error.to_string() == "incomplete input" => {
            syntax::error_at("query", query, query.len(), "it ends too early", COLUMNS)
        }
        (_, error) => refusal(format!("Cannot run the query: {}.", text::one_line(&error.to_string())))
            .with_hint(COLUMNS),
    }
}
