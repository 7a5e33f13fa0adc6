//! A query that SQLite cannot interrupt.

use std::fs;

use serde_json::json;

use crate::harness::{Desktop, Run, TIMEOUT, eventually, is_running, signal};
use crate::mcp::Server;

/// It would run for minutes in one call of `trim`.
const ONE_CALL: &str = "select length(trim(printf('%.*c',900000,'a'), printf('%.*c',30000,'b')||'a'))";

/// The processes that answer queries for this desktop.
fn workers(desktop: &Desktop) -> Vec<u32> {
    let mentions = |pid: &u32, file: &str, part: &str| {
        String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default()).contains(part)
    };
    let pids =
        fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let root = desktop.sandbox.root().to_str().unwrap();
    pids.filter(|pid| mentions(pid, "cmdline", "--helper\0sql") && mentions(pid, "environ", root)).collect()
}

#[test]
fn it_ends_at_the_limit_and_leaves_nothing_running() {
    let desktop = Desktop::start();
    let app = desktop.fixture("typing_pad.py", &["Pad", "100"]);
    let target = ["--pid", &app.id(), "--timeout", TIMEOUT];
    let long = "printf('%.*c', 900000, 'a')";
    let like = format!("({long} LIKE '%' || printf('%.*c', 1000, 'a') || 'b' || depth)");
    let many_calls = format!("select {} from elements", vec![like; 500].join(" + "));
    for query in [ONE_CALL, &many_calls] {
        let failure = desktop.fails(&[&["sql", query], &target[..]].concat(), "invalid_parameter");
        assert!(failure["errorMessage"].as_str().unwrap().contains("limit of 2 s"), "{failure}");
        assert_eq!(workers(&desktop), [0; 0]);
    }

    desktop.sandbox.write("flow.json", json!({"steps": [{"action": "sql", "text": ONE_CALL}]}).to_string());
    let run = Run::of(desktop.deskhand(&["run", "flow.json", "--json"]).args(target));
    assert!(run.json()["errorMessage"].as_str().unwrap().contains("limit of 2 s"), "{run}");
    let mut server = Server::start(desktop.deskhand(&["mcp"]).args(target));
    let reply = server.call("query", json!({"sql": ONE_CALL}));
    assert!(reply["errorMessage"].as_str().unwrap().contains("limit of 2 s"), "{reply}");
    assert_eq!(workers(&desktop), [0; 0]);
}

#[test]
fn the_application_can_be_used_while_a_query_runs() {
    let desktop = Desktop::start();
    let app = desktop.fixture("typing_pad.py", &["Pad", "100"]);
    let target = ["--pid", &app.id(), "--timeout", TIMEOUT];
    let query = Run::begin(desktop.deskhand(&["sql", ONE_CALL]).args(target));
    // Suspended, the query lasts for as long as the test needs.
    let worker = eventually("the query", || workers(&desktop).pop());
    signal(worker, "STOP");
    desktop.ok(&[&["click", "Button#Save"], &target[..]].concat());
    app.await_line("clicked Save");
    assert!(is_running(worker));
    signal(worker, "CONT");
    Run::finish(query).exits(2);
}
