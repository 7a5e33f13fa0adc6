//! Runs each session that the manual shows, a block of lines that start with `$ `, and compares what it prints.
//! Likewise each `mcp` block of tool calls and replies, and the parts of the guides that need a person or a client.

#[path = "../support/pages.rs"]
mod pages;

use std::collections::HashMap;
use std::fs;
use std::process::{Child, Command};

use deskhand_engine::Home;
use pages::{Block, Page};
use serde_json::{Value, json};

use crate::harness::{DESKHAND, Desktop, Run, Sandbox, TIMEOUT, eventually, fixture_path, signal};
use crate::mcp::Server;

const AGENT_GUIDE: &str = "docs/connect-an-agent.md";
const CHORE_GUIDE: &str = "docs/automate-a-chore.md";
/// The file that takes the output of a command that keeps running.
const OUTPUT: &str = "output.log";

#[test]
fn every_session_prints_what_the_manual_shows() {
    let mut sessions = 0;
    for page in Page::all() {
        for block in page.blocks().iter().filter(|block| block.text.starts_with("$ ")) {
            let desktop = Desktop::start();
            std::os::unix::fs::symlink(pages::checkout().join("examples"), desktop.path("examples")).unwrap();
            save_files(&page, &desktop);
            let mut refs = HashMap::new();
            for step in format!("\n{}", block.text).split("\n$ ").skip(1) {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                let command: Vec<_> =
                    command.split(' ').map(|word| refs.get(word).map_or(word, String::as_str)).collect();
                let command = command.join(" ");
                let run = Run::of(&mut in_shell(desktop.command("sh"), &command));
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
    let pages = Page::all().into_iter().filter(|page| page.name != AGENT_GUIDE);
    let blocks: Vec<_> =
        pages.flat_map(|page| page.blocks()).filter(|block| block.language == "mcp").collect();
    assert!(blocks.len() >= 3, "only {} examples were found", blocks.len());
    for block in blocks {
        let sandbox = Sandbox::new();
        let mut server =
            Server::start(sandbox.command(DESKHAND).args(["mcp", "--headless", "--timeout", TIMEOUT]));
        make_calls(&block, &mut server);
    }
}

#[test]
fn an_agent_that_is_connected_as_the_guide_says_saves_a_file_and_obeys_the_guards() {
    let (page, sandbox) = (Page::named(AGENT_GUIDE), Sandbox::new());
    let follow = |start: &str| Run::of(&mut in_shell(sandbox.command("sh"), &command_in(&page, start))).ok();
    follow("deskhand mcp --print-config claude");
    let settings: Value = read(&sandbox, ".mcp.json").parse().unwrap();
    let entry = &settings["mcpServers"]["deskhand"];
    let mut command = sandbox.command(entry["command"].as_str().unwrap());
    command.args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    let mut server = Server::start(&mut command);
    make_calls(&block_in(&page, "mcp"), &mut server);
    assert_eq!(read(&sandbox, "shopping.txt"), "Buy milk");

    let mut launch =
        |program: &str| server.call("act", json!({"steps": [{"action": "launch", "program": program}]}));
    fs::write(Home::of(sandbox.caller()).config_file(), block_in(&page, "json").text).unwrap();
    assert_eq!(launch("galculator")["errorType"], "not_allowed");
    follow("deskhand stop");
    assert_eq!(launch("mousepad")["errorType"], "stopped");
}

#[test]
fn the_guides_recording_is_what_it_shows_and_signs_another_letter() {
    let (page, desktop) = (Page::named(CHORE_GUIDE), Desktop::start());
    desktop.sandbox.write("letter.txt", "Welcome.\n");
    desktop.sandbox.write("ann.txt", "Dear Ann,\n");
    let mut recorder = start(&desktop, &command_in(&page, "deskhand record"), "Recording your clicks");
    desktop.ok(&["wait", "Edit#*[focused]", "--app", "mousepad", "--timeout", TIMEOUT]);
    desktop.tool("xdotool", &["key", "ctrl+End", "type", "Kind regards"]);
    desktop.tool("xdotool", &["key", "ctrl+s"]);
    await_text(&desktop, "letter.txt", "Welcome.\nKind regards");
    await_text(&desktop, "sign.json", "Ctrl+S");
    desktop.tool("xdotool", &["key", "ctrl+q"]);
    assert!(eventually("the recorder's end", || recorder.try_wait().unwrap()).success());

    let flow = read(&desktop.sandbox, "sign.json");
    assert_eq!(flow.parse::<Value>().unwrap(), block_in(&page, "json").text.parse::<Value>().unwrap());
    desktop.sandbox.write("sign.json", flow.replace("letter.txt", "{{letter}}"));
    Run::of(&mut in_shell(desktop.command("sh"), &command_in(&page, "deskhand run"))).ok();
    assert_eq!(read(&desktop.sandbox, "ann.txt"), "Dear Ann,\nKind regards");
}

#[test]
fn the_guides_rule_saves_a_changed_letter() {
    let (page, desktop) = (Page::named(CHORE_GUIDE), Desktop::start());
    save_files(&page, &desktop);
    desktop.sandbox.write("letter.txt", "Welcome.");
    let mut watcher = start(&desktop, &command_in(&page, "deskhand watch"), "started");
    let editor = desktop.app("mousepad", &["letter.txt"]);
    desktop.ok(&["fill", "Edit#*", "Goodbye.", "--pid", &editor.id(), "--timeout", TIMEOUT]);
    desktop.tool("xdotool", &["key", "ctrl+q"]);
    await_text(&desktop, "letter.txt", "Goodbye.");
    let (_, shown) = page.text.split_once(" fired ").unwrap();
    await_text(&desktop, OUTPUT, shown.lines().next().unwrap());
    signal(watcher.id(), "INT");
    watcher.wait().unwrap();
}

/// Makes `sh` run a line of the manual.
fn in_shell(mut sh: Command, line: &str) -> Command {
    sh.args(["-c", &format!("PATH=\"$0:$PATH\"\n{line}")]).arg(fixture_path("patient"));
    sh.env("MANUAL_PROGRAM", DESKHAND).env("MANUAL_TIMEOUT", TIMEOUT);
    sh
}

/// Starts a command that keeps running, and waits until it has printed `ready`.
fn start(desktop: &Desktop, line: &str, ready: &str) -> Child {
    let child = in_shell(desktop.command("sh"), &format!("exec {line} > {OUTPUT} 2>&1")).spawn().unwrap();
    await_text(desktop, OUTPUT, ready);
    child
}

/// Writes the files that the page tells its reader to save.
fn save_files(page: &Page, desktop: &Desktop) {
    for Block { file, text, .. } in page.blocks() {
        if let Some(file) = file.filter(|file| !file.starts_with(['~', '/'])) {
            fs::create_dir_all(desktop.path(&file).parent().unwrap()).unwrap();
            desktop.sandbox.write(&file, text + "\n");
        }
    }
}

fn block_in(page: &Page, language: &str) -> Block {
    page.blocks().into_iter().find(|block| block.language == language).expect(language)
}

fn command_in(page: &Page, start: &str) -> String {
    page.text.lines().find(|line| line.starts_with(start)).expect(start).to_owned()
}

fn read(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.path(name)).unwrap_or_default()
}

#[track_caller]
fn await_text(desktop: &Desktop, name: &str, text: &str) {
    eventually(&format!("{text:?} in {name}"), || read(&desktop.sandbox, name).contains(text).then_some(()));
}

fn make_calls(block: &Block, server: &mut Server) {
    let mut refs = HashMap::new();
    for exchange in format!("\n{}", block.text).split("\n→ ").skip(1) {
        let (call, shown) = exchange.split_once("\n← ").unwrap_or((exchange, r#"{"success": true}"#));
        let call: Vec<_> = call.split('"').map(|part| refs.get(part).map_or(part, String::as_str)).collect();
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
/// In a word, `…` stands for a part that varies, such as a folder or a time.
fn agrees(shown: &str, real: &str, refs: &mut HashMap<String, String>) -> bool {
    let is_ref = |word: &str| word.strip_prefix('e').is_some_and(|number| number.parse::<u64>().is_ok());
    let fits = |shown: &str, real: &str| match shown.split_once('…') {
        Some((start, end)) => real.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => shown == real,
    };
    let pairs = || shown.split(' ').zip(real.split(' '));
    let agrees = shown.split(' ').count() == real.split(' ').count()
        && pairs().all(|(shown, real)| fits(shown, real) || (is_ref(shown) && is_ref(real)));
    if agrees {
        refs.extend(
            pairs().filter(|(shown, _)| is_ref(shown)).map(|(shown, real)| (shown.into(), real.into())),
        );
    }
    agrees
}
