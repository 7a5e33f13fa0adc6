//! Runs each session that the manual shows, a block of lines that start with `$ `, and compares what it prints.
//! Likewise each `mcp` block of tool calls and replies.

#[path = "../support/pages.rs"]
mod pages;

use std::collections::HashMap;

use pages::Page;
use serde_json::Value;

use crate::harness::{DESKHAND, Desktop, Run, Sandbox, TIMEOUT};
use crate::mcp::Server;

#[test]
fn every_session_prints_what_the_manual_shows() {
    let mut sessions = 0;
    for page in Page::all() {
        for block in page.blocks().iter().filter(|block| block.text.starts_with("$ ")) {
            let desktop = Desktop::start();
            std::os::unix::fs::symlink(pages::checkout().join("examples"), desktop.path("examples")).unwrap();
            let mut refs = HashMap::new();
            for step in format!("\n{}", block.text).split("\n$ ").skip(1) {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                let command: Vec<_> =
                    command.split(' ').map(|word| refs.get(word).map_or(word, String::as_str)).collect();
                let command = command.join(" ");
                let patient = format!("deskhand() {{ \"$0\" --timeout {TIMEOUT} \"$@\"; }}\n{command}");
                let run = Run::of(desktop.command("sh").args(["-c", &patient]).arg(DESKHAND));
                assert_eq!(run.status != 0, shown.starts_with("error:"), "{}: {run}", page.name);
                let output = format!("{}{}", run.stdout, run.stderr);
                let mut printed = output.lines().map(str::trim);
                // `…` stands for what the page leaves out.
                for line in shown.lines().map(str::trim).filter(|line| !line.starts_with('…')) {
                    assert!(
                        printed.any(|real| agrees(line, real, &mut refs)),
                        "{} shows {line:?}, but {run}",
                        page.name
                    );
                }
            }
            sessions += 1;
        }
    }
    assert!(sessions >= 2, "only {sessions} sessions were found");
}

#[test]
fn every_tool_call_gets_the_reply_that_the_manual_shows() {
    let blocks: Vec<_> =
        Page::all().iter().flat_map(Page::blocks).filter(|block| block.language == "mcp").collect();
    assert!(blocks.len() >= 3, "only {} examples were found", blocks.len());
    for block in blocks {
        let sandbox = Sandbox::new();
        let mut server =
            Server::start(sandbox.command(DESKHAND).args(["mcp", "--headless", "--timeout", TIMEOUT]));
        let mut refs = HashMap::new();
        for exchange in format!("\n{}", block.text).split("\n→ ").skip(1) {
            let (call, shown) = exchange.split_once("\n← ").unwrap_or((exchange, r#"{"success": true}"#));
            let call: Vec<_> =
                call.split('"').map(|part| refs.get(part).map_or(part, String::as_str)).collect();
            let call = call.join("\"");
            let (tool, arguments) = call.split_once(' ').unwrap();
            let reply = server.call(tool, arguments.parse().unwrap());
            println!("{tool}: {reply}");
            let is_true = match reply.as_str() {
                Some(snapshot) => {
                    let mut printed = snapshot.lines().map(str::trim);
                    let mut lines = shown.lines().map(str::trim).filter(|line| *line != "…");
                    lines.all(|line| printed.any(|real| agrees(line, real, &mut refs)))
                }
                None => is_part(&shown.parse().unwrap(), &reply, &mut refs),
            };
            assert!(is_true, "for {call}\nthe manual shows {shown}\nbut the reply is {reply:#}");
        }
    }
}

/// A page may leave out members and items.
fn is_part(shown: &Value, real: &Value, refs: &mut HashMap<String, String>) -> bool {
    match (shown, real) {
        (Value::Object(members), _) => members.iter().all(|(key, member)| is_part(member, &real[key], refs)),
        (Value::Array(items), Value::Array(real)) => {
            let mut real = real.iter();
            items.iter().all(|item| real.any(|real| is_part(item, real, refs)))
        }
        (Value::String(shown), Value::String(real)) => agrees(shown, real, refs),
        _ => shown == real,
    }
}

/// The numbers of refs vary from one machine to the next, so each that a page shows stands for a real one.
fn agrees(shown: &str, real: &str, refs: &mut HashMap<String, String>) -> bool {
    let is_ref = |word: &str| word.strip_prefix('e').is_some_and(|number| number.parse::<u64>().is_ok());
    let pairs = || shown.split(' ').zip(real.split(' '));
    let agrees = shown.split(' ').count() == real.split(' ').count()
        && pairs().all(|(shown, real)| shown == real || (is_ref(shown) && is_ref(real)));
    if agrees {
        refs.extend(
            pairs().filter(|(shown, _)| is_ref(shown)).map(|(shown, real)| (shown.into(), real.into())),
        );
    }
    agrees
}
