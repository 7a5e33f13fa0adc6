use std::fs;
use std::os::windows::fs::OpenOptionsExt;
use std::process::Stdio;

use rusqlite::Connection;

use crate::harness::*;

#[test]
fn a_client_attaches_by_request_and_types_and_clicks_through_the_queue() {
    let desk = Desk::take();
    let window = desk.fixture("log");
    let attach = desk.deskhand(&["attach", "--no-frame", "--timeout", TIMEOUT]).stderr(Stdio::null()).spawn();
    let _attach = Running(attach.unwrap());
    let read = |name: &str| fs::read_to_string(desk.path("ds_profiles").join(name)).unwrap_or_default();
    let awaits = |name: &str, part: &str| eventually(part, || read(name).contains(part).then_some(()));
    awaits("windows.json", "\"app\":\"deskhand_self_test\"");
    assert_eq!(desk.json(3, &["attach", "--no-frame"])["errorType"], "not_allowed");
    fs::write(desk.path("ds_profiles/snap_request"), "deskhand_self_test\r\n").unwrap();
    awaits("snap_result", "\"status\":\"ok\"");
    awaits("is_active", "ds_profiles/deskhand_self_test.snap\n");
    assert!(read("deskhand_self_test.a11y.snap").contains("[toggle] \"Agree\" @ "));

    let client = Connection::open(desk.path("ds_profiles/deskhand_self_test.db")).unwrap();
    client.busy_timeout(std::time::Duration::from_secs(120)).unwrap();
    let insert = |row: &str| {
        client.execute_batch(&format!("INSERT INTO inject (action, text, target) VALUES {row}")).unwrap()
    };
    let summary = "SELECT group_concat(concat_ws(' ', status, error), '|') FROM inject HAVING min(done) > 0";
    let ended = || client.query_row(summary, [], |row| row.get::<_, String>(0)).ok();
    insert("('type', 'Grüße 世界', '')");
    window.await_line("Name = Grüße 世界");
    assert_eq!(eventually("the first row", ended), "ok");
    assert!(read("deskhand_self_test.a11y").contains("  value: \"Grüße 世界\"\n"));

    // As Python opens a file: it cannot be replaced meanwhile.
    const READ_AND_WRITE: u32 = 3;
    let view = desk.path("ds_profiles/deskhand_self_test.a11y");
    let held = fs::File::options().read(true).share_mode(READ_AND_WRITE).open(view).unwrap();
    insert("('click', '', 'Press')");
    window.await_line("pressed 1");
    awaits("directshell.log", "cannot write deskhand_self_test.a11y");
    assert_eq!(ended(), None);
    drop(held);
    assert_eq!(eventually("the second row", ended), "ok|ok");
    assert!(read("deskhand_self_test.a11y").contains("\nPresses: 1\n"));
    drop(window);
    awaits("is_active", "none\n");
}
