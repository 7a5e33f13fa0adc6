use std::time::Duration;

use deskhand_backend::Cancel;
use deskhand_tree::literal::tree;

use super::*;

fn ask(sql: &str) -> Result<Value> {
    let tree = tree("Window|Main\n Pane\n  Button|Go'); --|disabled|at=1,2,3,4\n Edit||value=x|hidden");
    let progress = Progress::new(Duration::ZERO, Cancel::default());
    Query::new(&tree, &mut |id| Some(id.0 + 10), sql)?.run(&progress).map(|(_, rows)| json!(rows))
}

#[test]
fn the_table_holds_the_tree() {
    let rows = ask("SELECT id, parent_id, depth, name, enabled, offscreen, w, ref, states FROM elements;");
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
