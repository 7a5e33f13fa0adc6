use std::sync::Arc;

use deskhand_base::ErrorType;

use super::inject::RowResult;
use super::*;
use crate::snapshot::Numbering;
use crate::snapshot::tests::seen;

fn folder() -> (tempfile::TempDir, Folder) {
    let place = tempfile::tempdir().unwrap();
    let folder = Folder::claim(place.path().join("ds"), |_| Ok(())).unwrap();
    (place, folder)
}

fn client(folder: &Folder) -> Connection {
    Connection::open(folder.file("app.db")).unwrap()
}

fn ask(client: &Connection, query: &str) -> Vec<String> {
    client.prepare(query).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn kept_aside(folder: &Folder) -> Vec<Vec<u8>> {
    let paths = fs::read_dir(folder.file("")).unwrap().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|end| end == "aside"))
        .map(|path| fs::read(path).unwrap())
        .collect()
}

#[test]
fn an_old_database_keeps_its_rows_and_runs_none_of_them() {
    let (_place, folder) = folder();
    let client = client(&folder);
    let old = "CREATE TABLE inject (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL, done INTEGER DEFAULT 0, note);
               INSERT INTO inject VALUES (1, 'sent', 1, 'mine'), (2, 'left', 0, ''), (9, '', 1, '');
               DELETE FROM inject WHERE id = 9; CREATE VIEW log AS SELECT text FROM inject";
    client.execute_batch(old).unwrap();
    assert!(Database::new(&folder, "app").with(Open::claim).unwrap().is_none());
    client.execute_batch("INSERT INTO inject (action, target) VALUES ('click', 'Go')").unwrap();
    let rows =
        ask(&client, "SELECT concat_ws('|', id, action, text, target, done, status, note) FROM inject");
    assert_eq!(rows, ["1|text|sent||1|mine", "2|text|left||2|expired|", "10|click||Go|0"]);
    assert_eq!(ask(&client, "SELECT text FROM log").len(), 3);
}

#[test]
fn a_damaged_file_is_set_aside_and_a_foreign_one_is_left_alone() {
    let foreign = |sql: &str| {
        let (_place, folder) = folder();
        client(&folder).execute_batch(sql).unwrap();
        fs::read(folder.file("app.db")).unwrap()
    };
    let mut torn = foreign("CREATE TABLE notes (x); INSERT INTO notes VALUES (zeroblob(20000))");
    torn[4096..8192].fill(7);
    for bytes in
        ["CREATE TABLE elements (symbol)", "CREATE TABLE notes (x)", "PRAGMA user_version = 2"].map(foreign)
    {
        let (_place, folder) = folder();
        fs::write(folder.file("app.db"), &bytes).unwrap();
        let mut database = Database::new(&folder, "app");
        assert!(database.with(Open::claim).is_err() && database.refusal.is_some());
        assert_eq!(fs::read(folder.file("app.db")).unwrap(), bytes);
    }
    for bytes in [b"no database".repeat(99), torn] {
        let (_place, folder) = folder();
        fs::write(folder.file("app.db"), &bytes).unwrap();
        let mut database = Database::new(&folder, "app");
        assert!(database.with(Open::claim).is_err() && database.with(Open::claim).is_ok());
        assert_eq!(kept_aside(&folder), [bytes]);
    }
}

#[test]
fn a_locked_database_is_waited_for_and_a_failure_skips_what_waits() {
    let (_place, folder) = folder();
    let mut database = Database::new(&folder, "app");
    database.with(Open::claim).unwrap();
    let client = client(&folder);
    client.execute_batch("INSERT INTO inject (text) VALUES (1), ('hunter2'); BEGIN IMMEDIATE").unwrap();
    assert!(database.with(Open::claim).is_err());
    client.execute_batch("COMMIT").unwrap();
    assert_eq!(database.with(Open::claim).unwrap().unwrap().text, b"1");
    let ending = RowResult { error: Some(ErrorType::Timeout.because("Late.")), ..RowResult::default() };
    database.with(|open| open.finish(1, &ending)).unwrap();
    let rows = ask(&client, "SELECT concat_ws('|', done, status, error || text) FROM inject");
    assert_eq!(rows, ["2|failed|Late.", "2|skipped|Row 1 failed before it."]);
    assert!(kept_aside(&folder).is_empty());
}

#[test]
fn only_changed_rows_are_written_and_the_newest_events_are_kept() {
    let (_place, folder) = folder();
    let (mut database, mut numbering) = (Database::new(&folder, "app"), Numbering::default());
    let before = Arc::new(numbering.rows(&seen("Window|Main\n Text|One\n Text|Two\n Text|Three")));
    database.with(|open| open.store(&before, &Vec::new(), &[])).unwrap();
    let client = client(&folder);
    client.execute_batch("UPDATE elements SET value = 'untouched'").unwrap();
    let now = Arc::new(numbering.rows(&seen("Window|Main\n Text|One\n Text|2")));
    let events: Vec<_> =
        crate::snapshot::events::between(&before, &now, 0).into_iter().cycle().take(600).collect();
    database.with(|open| open.store(&now, &Vec::new(), &events)).unwrap();
    let rows = ask(&client, "SELECT concat_ws('|', id, name, value) FROM elements");
    assert_eq!(rows, ["1|Main|untouched", "2|One|untouched", "3|2"]);
    assert_eq!(ask(&client, "SELECT min(id) || ' ' || count(*) FROM events"), ["101 500"]);
}

#[test]
fn a_reader_sees_all_of_a_change_or_none() {
    let (_place, folder) = folder();
    let (mut database, mut numbering) = (Database::new(&folder, "app"), Numbering::default());
    let mut store = |round: u32| {
        let rows = Arc::new(
            numbering.rows(&seen(&format!("Window|{round}{}", format!("\n Text|{round}").repeat(50)))),
        );
        database.with(|open| open.store(&rows, &vec![("window", round.to_string())], &[])).unwrap();
    };
    store(0);
    let client = client(&folder);
    let reader = std::thread::spawn(move || {
        loop {
            let names =
                ask(&client, "SELECT name FROM elements UNION SELECT value FROM meta WHERE key = 'window'");
            assert_eq!(names.len(), 1, "{names:?}");
            if names == ["200"] {
                break;
            }
        }
    });
    (1..=200).for_each(store);
    reader.join().unwrap();
}

#[test]
fn a_passing_fault_lets_no_row_expire() {
    let (_place, folder) = folder();
    let mut database = Database::new(&folder, "app");
    database.with(Open::claim).unwrap();
    client(&folder).execute_batch("INSERT INTO inject (text) VALUES ('next')").unwrap();
    assert!(database.with(|open| open.connection.execute_batch("SELECT * FROM nothing_")).is_err());
    database.not_before = Instant::now();
    assert_eq!(database.with(Open::claim).unwrap().unwrap().text, b"next");
}

#[cfg(unix)]
#[test]
fn a_database_that_is_moved_away_takes_its_rows_along() {
    let (_place, folder) = folder();
    let mut database = Database::new(&folder, "app");
    database.with(Open::claim).unwrap();
    client(&folder).execute_batch("INSERT INTO inject (text) VALUES ('kept')").unwrap();
    fs::rename(folder.file("app.db"), folder.file("keep")).unwrap();
    assert!(database.check().is_ok() && database.with(Open::claim).unwrap().is_none());
    assert_eq!(ask(&Connection::open(folder.file("keep")).unwrap(), "SELECT text FROM inject"), ["kept"]);
}
