use super::store::{Store, path};
use super::*;
use crate::config::TimelineSettings;

fn home() -> (tempfile::TempDir, Home) {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path().into());
    (folder, home)
}

fn summaries(home: &Home, query: Query) -> Vec<String> {
    read(home, &query).unwrap().into_iter().map(|event| event.entry.summary).collect()
}

#[test]
fn the_oldest_events_go_with_their_pictures() {
    let (_folder, home) = home();
    let (store, settings) = (
        Store::create(&home).unwrap(),
        TimelineSettings { most_events: Some(3), ..TimelineSettings::default() },
    );
    for number in 1..=5 {
        let entry = Entry::new(Kind::Change, "changed", format!("{number}%"));
        store.add(&Entry { picture: Some(vec![number]), ..entry }, settings).unwrap();
    }
    assert_eq!(summaries(&home, Query::default()), ["5%", "4%", "3%"]);
    assert_eq!([2, 3].map(|id| picture(&home, id).unwrap()), [None, Some(vec![3])]);
    assert_eq!(summaries(&home, Query { after: Some(2), limit: 2, ..Query::default() }), ["4%", "3%"]);
    assert_eq!(summaries(&home, Query { before: Some(5), limit: 1, ..Query::default() }), ["4%"]);
    assert_eq!(summaries(&home, Query { text: Some("4%".into()), ..Query::default() }), ["4%"]);
    assert!(summaries(&home, Query { kind: Some(Kind::Rule), ..Query::default() }).is_empty());
}

#[test]
fn writers_that_start_together_lose_nothing() {
    let (_folder, home) = home();
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                for _ in 0..10 {
                    let entry = Entry::new(Kind::Action, "done", "click");
                    Store::create(&home).unwrap().add(&entry, TimelineSettings::default()).unwrap();
                }
            });
        }
    });
    assert_eq!(summaries(&home, Query::default()).len(), 60);
}

#[test]
fn recording_does_not_wait_for_a_locked_file() {
    let (_folder, home) = home();
    drop(Store::create(&home).unwrap());
    let other = rusqlite::Connection::open(path(&home)).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    record(&home, Entry::new(Kind::Action, "done", "late"));
    assert!(summaries(&home, Query::default()).is_empty());
    other.execute_batch("COMMIT").unwrap();
    flush();
    assert_eq!(summaries(&home, Query::default()), ["late"]);
}

#[test]
fn another_config_neither_shortens_the_timeline_nor_switches_it_on() {
    let eager = TimelineSettings { enabled: Some(true), most_events: Some(10), persists: Some(true) };
    let off = TimelineSettings { enabled: Some(false), most_events: None, persists: Some(false) };
    assert_eq!(eager.within(off), off);
}

#[test]
fn a_newer_file_is_left_alone() {
    let (_folder, home) = home();
    rusqlite::Connection::open(path(&home)).unwrap().pragma_update(None, "user_version", 2).unwrap();
    let before = std::fs::read(path(&home)).unwrap();
    record(&home, Entry::new(Kind::Action, "done", "click"));
    flush();
    assert!(read(&home, &Query::default()).unwrap_err().message.contains("has version 2"));
    assert_eq!(std::fs::read(path(&home)).unwrap(), before);
}
