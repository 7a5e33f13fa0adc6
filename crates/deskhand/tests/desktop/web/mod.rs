//! The web backend, in real browsers with no desktop. What happened is judged by what the page's server received.

mod aria;
mod browser;
mod connect;
mod downloads;
mod editing;
mod faults;
mod finding;
mod flows;
mod gestures;
mod guards;
mod ports;
mod profiles;
mod secrets;
mod sizes;
mod verbs;
mod widgets;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{DESKHAND, PageServer, Run, Sandbox, TIMEOUT, fixture_path};

const THANKS: &str = "<title>Thanks</title>Thank you";

/// A browser, a site for it, and a folder of its own. Dropping it ends the daemon, and so the browser.
struct Web {
    browser: &'static str,
    server: PageServer,
    sandbox: Sandbox,
}

impl Web {
    fn new(browser: &'static str, pages: &[(&str, &str)]) -> Self {
        let server = PageServer::start(&[pages, &[("/ordered", THANKS), ("/sent", THANKS)]].concat());
        Self { browser, server, sandbox: Sandbox::new() }
    }

    /// Without `--browser`.
    fn plain(&self, args: &[&str]) -> Command {
        let mut command = self.sandbox.command(DESKHAND);
        command.args(args).envs(offline_browsers());
        command
    }

    fn deskhand(&self, args: &[&str]) -> Command {
        let mut command = self.plain(args);
        command.args(["--browser", self.browser]);
        if !args.contains(&"--timeout") {
            command.args(["--timeout", TIMEOUT]);
        }
        command
    }

    #[track_caller]
    fn ok(&self, args: &[&str]) -> String {
        Run::of(&mut self.deskhand(args)).ok()
    }

    #[track_caller]
    fn json(&self, args: &[&str]) -> Value {
        Run::of(self.deskhand(args).arg("--json")).exits(0).json()
    }

    /// The result must have this `errorType`, and these words in its message.
    #[track_caller]
    fn fails(&self, args: &[&str], error_type: &str, words: &str) -> Value {
        let run = Run::of(self.deskhand(args).arg("--json"));
        let result = run.json();
        let says_it = result["errorMessage"].as_str().is_some_and(|message| message.contains(words));
        assert!(
            run.status != 0 && result["errorType"] == error_type && says_it,
            "expected {error_type}\n{run}"
        );
        result
    }

    #[track_caller]
    fn open(&self, path: &str) {
        self.ok(&["navigate", &self.server.url(path)]);
    }

    fn configure(&self, settings: Value) {
        fs::create_dir_all(self.sandbox.state()).unwrap();
        fs::write(self.sandbox.state().join("config.json"), json!({"settings": settings}).to_string())
            .unwrap();
    }

    /// What the pages have reported through witness.js.
    fn told(&self) -> Vec<String> {
        let requests = self.server.requests().into_iter();
        requests.filter(|request| request.path == "/told").map(|request| request.body).collect()
    }

    fn pid(&self) -> u32 {
        self.json(&["processes"])["processes"][0]["pid"].as_u64().unwrap().try_into().unwrap()
    }

    /// All that run with this test's folder in their environment or command line, whoever started them.
    fn processes(&self) -> Vec<std::path::PathBuf> {
        let root = self.sandbox.root().to_str().unwrap();
        let mentions = |file: std::path::PathBuf| {
            String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).contains(root)
        };
        let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        all.filter(|process| mentions(process.join("environ")) || mentions(process.join("cmdline"))).collect()
    }

    fn profiles(&self) -> usize {
        let entries = fs::read_dir(self.sandbox.root().join("tmp")).unwrap().flatten();
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("deskhand-web-")).count()
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        let _ = self.plain(&["daemon", "stop"]).output();
    }
}

fn offline_browsers() -> [(&'static str, String); 2] {
    let path = |name| fixture_path(name).to_str().unwrap().to_owned();
    [("DESKHAND_CHROMIUM", path("web/chromium.sh")), ("DESKHAND_FIREFOX", path("web/firefox.sh"))]
}

/// The living processes of a browser that a test has started, each with its command line.
fn family(browser: u32) -> Vec<(u32, String)> {
    let member = |entry: fs::DirEntry| {
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let words = String::from_utf8_lossy(&fs::read(entry.path().join("cmdline")).ok()?).replace('\0', " ");
        let pid = entry.file_name().to_str()?.parse().ok()?;
        (fields[0] != "Z" && fields[2] == browser.to_string()).then(|| (pid, words.trim().to_owned()))
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(member).collect()
}

/// Runs a function of the browser's name as a test for each of the three.
macro_rules! in_each_browser {
    ($check:ident) => {
        mod $check {
            #[test]
            fn chromium() {
                super::$check("chromium");
            }

            #[test]
            fn firefox() {
                super::$check("firefox");
            }

            #[test]
            fn webkit() {
                super::$check("webkit");
            }
        }
    };
}
use in_each_browser;
