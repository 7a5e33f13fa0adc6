//! Programs on a private desktop have settings of their own, and the user keeps their files and their guards.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use deskhand_backend::Windows;
use serde_json::{Value, json};

use crate::harness::{
    Answer, DESKHAND, Desktop, ModelServer, PageServer, Run, Sandbox, TIMEOUT, chromium_flags, eventually,
    signal,
};
use crate::library::in_a_sandbox;
use crate::mcp::Server;

/// Copies the settings that it finds to the file `seen`, adds to them, and saves a file in its home.
const PROBE: &str = r#"
    settings=${XDG_CONFIG_HOME:-$HOME/.config}
    mkdir -p "$settings"
    cat "$settings/probe" ~/.probe >> seen
    echo changed | tee -a "$settings/probe" >> ~/.probe
    echo work > ~/saved.txt
    [ "$1" = quit ] || exec xterm
"#;

fn home(sandbox: &Sandbox) -> PathBuf {
    sandbox.root().join("home")
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = entries.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

fn probe_flow() -> Value {
    json!({"timeoutSeconds": 0, "steps": [{"action": "launch", "processPath": "sh probe.sh"}]})
}

/// A user whose settings lie both in their home and where `XDG_CONFIG_HOME` says.
struct User(Sandbox);

impl User {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("probe.sh", PROBE);
        sandbox.write("probe.json", probe_flow().to_string());
        fs::create_dir(sandbox.path("config")).unwrap();
        sandbox.write("config/probe", "own\n");
        fs::write(home(&sandbox).join(".probe"), "own\n").unwrap();
        Self(sandbox)
    }

    fn deskhand(&self, args: &[&str]) -> Command {
        let mut command = self.0.command(DESKHAND);
        command.args(["--timeout", TIMEOUT]).args(args).env("XDG_CONFIG_HOME", self.0.path("config"));
        command
    }

    fn settings(&self) -> String {
        read(self.0.path("config/probe")) + &read(home(&self.0).join(".probe"))
    }

    fn take_seen(&self) -> String {
        let seen = read(self.0.path("seen"));
        fs::remove_file(self.0.path("seen")).unwrap();
        seen
    }
}

/// `probe` runs the probe on a private desktop, with these further options.
fn check_homes(probe: impl Fn(&User, &[&str])) {
    let user = User::new();
    probe(&user, &[]);
    assert_eq!([user.take_seen(), user.settings()], ["", "own\nown\n"]);
    assert_eq!(read(home(&user.0).join("saved.txt")), "work\n");

    for expected in ["", "changed\nchanged\n"] {
        probe(&user, &["--home", "my settings"]);
        assert_eq!([user.take_seen(), user.settings()], [expected, "own\nown\n"]);
    }
    assert_eq!(read(user.0.path("my settings/saved.txt")), "work\n");

    probe(&user, &["--home", "../home"]);
    assert_eq!([user.take_seen(), user.settings()], ["own\nown\n", "own\nchanged\nown\nchanged\n"]);
}

#[test]
fn desktop_gives_fresh_or_chosen_settings() {
    check_homes(|user, options| {
        Run::of(user.deskhand(&["desktop"]).args(options).args(["--", "sh", "probe.sh", "quit"])).ok();
    });
}

#[test]
fn run_gives_fresh_or_chosen_settings() {
    check_homes(|user, options| {
        Run::of(user.deskhand(&["run", "--headless", "probe.json"]).args(options)).ok();
    });
}

#[test]
fn mcp_gives_fresh_or_chosen_settings_as_its_printed_entry_says() {
    check_homes(|user, options| {
        let mut print = user.deskhand(&["mcp", "--headless", "--print-config", "claude"]);
        let entry = Run::of(print.args(options)).exits(0).json();
        let words = entry["mcpServers"]["deskhand"]["args"].as_array().unwrap();
        let mut server =
            Server::start(user.deskhand(&[]).args(words.iter().map(|word| word.as_str().unwrap())));
        assert_eq!(
            server.call("act", json!({"steps": probe_flow()["steps"]}))["steps"][0]["status"],
            "passed"
        );
    });
}

#[test]
fn the_agent_gives_fresh_or_chosen_settings() {
    check_homes(|user, options| {
        let model = ModelServer::start(|number, _| {
            let function =
                json!({"name": "run_flow", "arguments": json!({"path": "probe.json"}).to_string()});
            let call = json!({"tool_calls": [{"id": "c", "type": "function", "function": function}]});
            Answer::Message(if number == 0 { call } else { json!({"content": "Done."}) })
        });
        model.configure(&user.0, json!({}));
        Run::of(user.deskhand(&["agent", "Probe", "--headless"]).args(options)).ok();
    });
}

#[test]
fn the_library_gives_fresh_or_chosen_settings() {
    in_a_sandbox("private_home::the_library_gives_fresh_or_chosen_settings", || {
        let home = std::env::home_dir().unwrap();
        fs::write("probe.sh", PROBE).unwrap();
        fs::write(home.join(".probe"), "own\n").unwrap();
        deskhand::Desktop::private().unwrap().launch("sh", &["probe.sh"]).unwrap();
        assert_eq!(
            [read("seen"), read(home.join(".probe")), read(home.join("saved.txt"))],
            ["", "own\n", "work\n"]
        );
        deskhand::Desktop::private_with_home(&home).unwrap().launch("sh", &["probe.sh"]).unwrap();
        assert_eq!([read("seen"), read(home.join(".probe"))], ["own\n", "own\nchanged\n"]);
    });
}

#[test]
fn jobs_share_no_settings_and_lose_no_file() {
    let user = User::new();
    for name in ["b.json", "c.json"] {
        user.0.write(name, probe_flow().to_string());
    }
    let run = ["run", "probe.json", "b.json", "c.json", "--jobs", "2"];
    let refusal = Run::of(user.deskhand(&run).args(["--home", "shared"])).exits(2);
    assert!(refusal.stderr.contains("Jobs cannot share `--home`"), "{refusal}");
    for words in [&["run", "probe.json"][..], &["mcp"], &["agent", "Probe"]] {
        let refusal = Run::of(user.deskhand(words).args(["--home", "shared"])).exits(2);
        assert!(refusal.stderr.contains("Add `--headless`"), "{refusal}");
    }
    let refusal = Run::of(&mut user.deskhand(&["desktop", "--home", "probe.sh", "--", "true"])).exits(2);
    assert!(refusal.stderr.contains("cannot be the private desktop's home"), "{refusal}");

    // A job that starts after another has ended would write through the link to that one's file.
    user.0.write("probe.sh", PROBE.replace("work > ~/saved.txt", "work >> ~/saved.txt"));
    Run::of(&mut user.deskhand(&run)).ok();
    assert_eq!([user.take_seen(), user.settings()], ["", "own\nown\n"]);
    let saved = names(&home(&user.0)).into_iter().filter(|name| name.starts_with("saved"));
    assert_eq!(saved.map(|name| read(home(&user.0).join(name))).collect::<String>(), "work\n".repeat(3));
}

#[test]
fn saved_files_reach_the_user_even_after_a_kill_and_replace_nothing() {
    let sandbox = Sandbox::new();
    let home = home(&sandbox);
    fs::create_dir(home.join("Documents")).unwrap();
    fs::write(home.join("Documents/old.txt"), "old").unwrap();
    let script = r#"
        mkdir ~/Empty ~/Reports
        cp ~/Documents/old.txt ~/Documents/copy.txt
        printf inner | tee ~/"a note.txt" ~/Reports/.hidden > ~/Reports/one.csv
        exec "$0" desktop -- sh -c 'printf nested > ~/nested; touch saved; exec sleep 600'
    "#;
    let child = Run::begin(sandbox.command(DESKHAND).args(["desktop", "--", "sh", "-c", script, DESKHAND]));
    eventually("the files", || sandbox.path("saved").exists().then_some(()));
    assert_eq!(read(home.join("Documents/copy.txt")), "old");
    fs::create_dir(home.join("Reports")).unwrap();
    for name in ["a note.txt", "Reports/one.csv"] {
        fs::write(home.join(name), "outer").unwrap();
    }
    signal(child.id(), "KILL");
    Run::finish(child);
    eventually("the desktop's end", || names(&sandbox.root().join("tmp")).is_empty().then_some(()));

    assert_eq!(names(&home), ["Documents", "Reports", "a note (2).txt", "a note.txt", "nested"]);
    assert_eq!(names(&home.join("Documents")), ["copy.txt", "old.txt"]);
    let files = [
        "a note.txt",
        "Reports/one.csv",
        "a note (2).txt",
        "Reports/one (2).csv",
        "Reports/.hidden",
        "nested",
    ];
    assert_eq!(
        files.map(|name| read(home.join(name))),
        ["outer", "outer", "inner", "inner", "inner", "nested"]
    );
}

#[test]
fn a_file_that_the_users_home_does_not_take_stays_where_it_was_saved() {
    let sandbox = Sandbox::new();
    fs::remove_dir(home(&sandbox)).unwrap();
    let run = sandbox.run(&["desktop", "--", "sh", "-c", "printf work > ~/saved.txt; printf $HOME"]).exits(0);
    assert!(run.stderr.contains(&format!("They are in {}.", run.stdout)), "{run}");
    assert_eq!(read(Path::new(&run.stdout).join("saved.txt")), "work");
}

#[test]
fn the_users_config_audit_log_and_kill_switch_hold_inside() {
    let sandbox = Sandbox::new();
    let (config, state) = (sandbox.path("config/deskhand"), home(&sandbox).join(".local/state/deskhand"));
    fs::create_dir_all(&config).unwrap();
    fs::write(config.join("config.json"), r#"{"settings": {"allowedProcesses": ["xterm"]}}"#).unwrap();
    sandbox.write("flow.json", r#"{"steps": [{"action": "launch", "processPath": "touch started"}]}"#);
    let deskhand = |args: &[&str]| {
        let mut command = sandbox.command(DESKHAND);
        Run::of(command.args(args).env_remove("DESKHAND_HOME").env("XDG_CONFIG_HOME", sandbox.path("config")))
    };
    let all_fail_with = |kind: &str| {
        let run = [DESKHAND, "run", "--headless", "--json", "flow.json"];
        let verb = [DESKHAND, "launch", "--json", "--", "touch", "started"];
        let inside = [
            [&["desktop", "--"], &run[..]].concat(),
            [&["desktop", "--home", "own", "--"], &verb[..]].concat(),
        ];
        for args in [&run[1..], &inside[0], &inside[1]] {
            assert_eq!(deskhand(args).exits(3).json()["errorType"], kind, "{args:?}");
        }
    };
    all_fail_with("not_allowed");
    assert_eq!(read(state.join("logs/audit_log.txt")).matches("[ProcessAllowlist]").count(), 3);
    assert_eq!(names(&state.join("reports")).len(), 2);
    fs::remove_file(config.join("config.json")).unwrap();
    deskhand(&["stop"]).ok();
    all_fail_with("stopped");
    assert!(!sandbox.path("started").exists());
}

/// Opens `theirs` on the user's desktop, and then `ours` in a headless flow, which must get a window of its own.
fn stays_inside(desktop: &Desktop, program: &str, options: &[&str], [theirs, ours]: [&str; 2]) {
    desktop.app(program, &[options, &[theirs]].concat());
    desktop.window(|window| window.title.contains("theirs"));
    let steps = json!([
        {"action": "launch", "processPath": program, "args": ([options, &[ours]].concat())},
        {"action": "assert_window", "contains": "private"},
    ]);
    desktop.sandbox.write("flow.json", json!({"timeoutSeconds": 0, "steps": steps}).to_string());
    desktop.ok(&["run", "--headless", "--timeout", TIMEOUT, "flow.json"]);
    let windows = desktop.display.list().unwrap();
    assert!(windows.iter().all(|window| !window.title.contains("private")), "{windows:#?}");
}

#[test]
fn editors_hand_nothing_to_the_users_running_copy() {
    for (program, options) in [("mousepad", &[][..]), ("soffice", &["--norestore", "--nologo"])] {
        let (desktop, files) = (Desktop::start(), ["theirs.txt", "private.txt"]);
        files.iter().for_each(|name| drop(desktop.sandbox.write(name, "Some text")));
        stays_inside(&desktop, program, options, files);
    }
}

#[test]
fn browsers_hand_nothing_to_the_users_running_copy() {
    let server = PageServer::start(&[("/a", "<title>theirs</title>"), ("/b", "<title>private</title>")]);
    let flags = chromium_flags(Path::new(""));
    let chromium: Vec<_> =
        flags.iter().map(String::as_str).filter(|it| !it.starts_with("--user-data-dir")).collect();
    stays_inside(&Desktop::start(), "chromium", &chromium, [&server.url("/a"), &server.url("/b")]);
    stays_inside(&Desktop::start(), "firefox-esr", &["--offline"], [&server.url("/a"), &server.url("/b")]);
}

#[test]
fn a_preference_that_a_flow_sets_in_mousepad_stays_out_of_the_users_home() {
    let sandbox = Sandbox::new();
    let steps = json!([
        {"action": "launch", "processPath": "mousepad"},
        {"action": "menu", "text": "View > Line Numbers"},
        {"action": "close"},
    ]);
    sandbox.write("flow.json", json!({"timeoutSeconds": 0, "steps": steps}).to_string());
    let run = |options: &[&str]| {
        let mut command = sandbox.command(DESKHAND);
        command.args(["run", "--headless", "--timeout", TIMEOUT, "flow.json"]).args(options);
        Run::of(command.env("GSETTINGS_BACKEND", "keyfile")).ok();
    };
    run(&[]);
    assert_eq!(names(&home(&sandbox)), [""; 0]);
    run(&["--home", "../home"]);
    assert!(
        read(home(&sandbox).join(".config/glib-2.0/settings/keyfile")).contains("show-line-numbers=true")
    );
}

#[test]
fn a_save_that_renames_reaches_a_file_that_lies_in_the_home_itself() {
    let sandbox = Sandbox::new();
    let home = home(&sandbox);
    for name in ["atomic.txt", "backed up.txt", "contested.txt"] {
        fs::write(home.join(name), "old").unwrap();
    }
    let script = r#"cd && sed -i s/old/new/ atomic.txt contested.txt && sed -i.bak s/old/new/ "backed up.txt"
        printf outer > "$0/contested.txt""#;
    Run::of(sandbox.command(DESKHAND).args(["desktop", "--", "sh", "-c", script]).arg(&home)).ok();
    let files = ["atomic.txt", "backed up.txt", "backed up.txt.bak", "contested (2).txt", "contested.txt"];
    assert_eq!(names(&home), files);
    assert_eq!(files.map(|name| read(home.join(name))), ["new", "new", "old", "new", "outer"]);
}
