//! Read-only SQL over a copy of the tree.

use std::time::Instant;

use deskhand_model::{
    Error, ErrorType, NodeId, Presence, Progress, Result, States, Tree, limits, syntax, text,
};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, params};
use serde_json::Value;

/// The heap limit holds for all of SQLite in this process, and a tree of the largest size fits in it.
const SCHEMA: &str = "
    PRAGMA temp_store = MEMORY;
    PRAGMA hard_heap_limit = 268435456;
    CREATE TABLE elements (
        id INTEGER PRIMARY KEY, parent_id INTEGER, depth INTEGER, role TEXT NOT NULL, name TEXT, value TEXT,
        automation_id TEXT, enabled INTEGER, offscreen INTEGER, x INTEGER, y INTEGER, w INTEGER, h INTEGER,
        ref TEXT, label TEXT, states TEXT
    )";
const COLUMNS: &str = "The table `elements` has id, parent_id, depth, role, name, value, automation_id, \
                       enabled, offscreen, x, y, w, h, ref, label and states.";
const NARROW: &str = "Narrow it with WHERE, or add a LIMIT.";
const RESULT_BYTES: usize = 32 * 1024 * 1024;
/// The clock cannot interrupt one function call, so its arguments are kept small.
const STRING_BYTES: i32 = 1024 * 1024;
const PATTERN_BYTES: i32 = 1024;
const STEPS_BETWEEN_CHECKS: i32 = 100;

/// The names of the columns, and the rows.
pub fn query(
    tree: &Tree,
    refs: &mut dyn FnMut(NodeId) -> Option<u64>,
    query: &str,
    progress: &Progress,
) -> Result<(Vec<String>, Vec<Vec<Value>>)> {
    if query.len() > limits::TEXT_BYTES {
        return Err(refusal("The query is longer than the limit of 1 MB.").with_hint("Shorten it."));
    }
    let database = load(tree, refs).and_then(|database| confine(database, progress)).map_err(|error| {
        ErrorType::InternalError
            .because(format!("Cannot copy the tree for SQL: {error}."))
            .with_hint("Free some memory, or use `find`.")
    })?;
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

/// Rows count from 1 in tree order, and a window's `parent_id` is 0.
fn load(tree: &Tree, refs: &mut dyn FnMut(NodeId) -> Option<u64>) -> rusqlite::Result<Connection> {
    let database = Connection::open_in_memory()?;
    database.execute_batch(SCHEMA)?;
    let transaction = database.unchecked_transaction()?;
    let mut insert = transaction.prepare("INSERT INTO elements VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)")?;
    let mut open: Vec<(NodeId, i64)> = Vec::new();
    for ((id, node), row) in tree.iter().zip(1_i64..) {
        while open.pop_if(|(above, _)| Some(*above) != node.parent).is_some() {}
        let element = &node.element;

        let bounds = element.bounds.filter(|bounds| !bounds.is_empty());
        insert.execute(params![
            row,
            open.last().map_or(0, |&(_, parent)| parent),
            open.len() as i64,
            element.role.name(),
            unless_empty(element.name.trim()),
            element.value.as_deref().and_then(unless_empty),
            unless_empty(&element.automation_id),
            !element.is(States::DISABLED),
            node.presence != Presence::OnScreen,
            bounds.map(|bounds| bounds.x),
            bounds.map(|bounds| bounds.y),
            bounds.map(|bounds| bounds.width),
            bounds.map(|bounds| bounds.height),
            refs(id).map(|number| format!("e{number}")),
            unless_empty(element.label.trim()),
            node.states().names().join(" "),
        ])?;
        open.push((id, row));
    }
    drop(insert);
    transaction.commit()?;
    Ok(database)
}

fn unless_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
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
    let (progress, started) = (progress.clone(), Instant::now());
    let mut checked = started;
    let should_stop = move || {
        if checked.elapsed() < Progress::CHECK_INTERVAL {
            return false;
        }
        checked = Instant::now();
        started.elapsed() > limits::SQL_TIME || progress.check().is_err()
    };
    database.progress_handler(STEPS_BETWEEN_CHECKS, Some(should_stop))?;
    Ok(database)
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
        (Some(ErrorCode::OperationInterrupted), _) => {
            refusal("The query ran for longer than the limit of 2 s.").with_hint(NARROW)
        }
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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use deskhand_model::Cancel;
    use deskhand_model::literal::tree;
    use serde_json::json;

    use super::*;

    fn ask(sql: &str) -> Result<Value> {
        let tree = tree("Window|Main\n Pane\n  Button|Go'); --|disabled|at=1,2,3,4\n Edit||value=x|hidden");
        let progress = Progress::new(Duration::ZERO, Cancel::default());
        query(&tree, &mut |id| Some(id.0 + 10), sql, &progress).map(|(_, rows)| json!(rows))
    }

    #[test]
    fn the_table_holds_the_tree() {
        let rows =
            ask("SELECT id, parent_id, depth, name, enabled, offscreen, w, ref, states FROM elements;");
        let wanted = json!([
            [1, 0, 0, "Main", 1, 0, null, "e11", ""],
            [2, 1, 1, null, 1, 0, null, "e12", ""],
            [3, 2, 2, "Go'); --", 0, 0, 3, "e13", "disabled"],
            [4, 1, 1, null, 1, 1, null, "e14", "offscreen hidden"],
        ]);
        assert_eq!(rows.unwrap(), wanted);
    }

    #[test]
    fn nothing_is_written_and_no_file_is_touched() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("out.db").display().to_string();
        for sql in [
            "DELETE FROM elements RETURNING id",
            "SELECT 1; DROP TABLE elements",
            "PRAGMA hard_heap_limit = 0",
            "",
            &format!("ATTACH '{file}' AS other"),
            &format!("VACUUM INTO '{file}'"),
            &format!("SELECT load_extension('{file}')"),
        ] {
            assert!(ask(sql).unwrap_err().is(ErrorType::InvalidParameter), "{sql}");
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn a_fault_is_pointed_at() {
        let error = ask("SELECT nme FROM elements").unwrap_err();
        assert_eq!(error.message, "Cannot read the query at character 8: no such column: nme.");
        assert!(ask("SELECT 1 FROM").unwrap_err().message.contains("character 14"));
    }

    #[test]
    fn each_limit_is_named() {
        let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
        for (sql, limit) in [
            (format!("{endless} SELECT count(*) FROM n"), "2 s"),
            (format!("{endless} SELECT zeroblob(900000) FROM n"), "32 MB"),
            ("SELECT hex(zeroblob(900000))".into(), "1 MB"),
        ] {
            assert!(ask(&sql).unwrap_err().message.contains(limit), "{sql}");
        }
    }
}
