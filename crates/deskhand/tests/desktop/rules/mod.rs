//! `deskhand watch` against real dialogs. The application's own log says what was clicked.

mod acting;
mod guardrails;
mod programs;
mod timeline;
mod webhooks;

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU32, Ordering};

use deskhand_engine::Home;
use serde_json::{Value, json};

use crate::harness::{App, Desktop, TIMEOUT, signal, within_patience};

/// A desktop with `prompts.py` on it.
struct Scene {
    desktop: Desktop,
    app: App,
}

impl Scene {
    fn new() -> Self {
        Self::on(Desktop::start())
    }

    fn on(desktop: Desktop) -> Self {
        Self { app: desktop.fixture("prompts.py", &["orders"]), desktop }
    }

    fn home(&self) -> Home {
        Home::of(self.desktop.caller())
    }

    /// Each rule is for the fixture and for the button of its own name. Polling is too rare to help any test.
    fn configure(&self, mut settings: Value, rules: &[Value]) {
        settings["pollingIntervalMs"] = json!(3_600_000);
        let complete = |given: &Value| {
            let mut rule = json!({"targetApp": "prompts", "matchText": given["name"], "cooldownSeconds": 0});
            rule.as_object_mut().unwrap().extend(given.as_object().unwrap().clone());
            rule
        };
        let rules: Vec<_> = rules.iter().chain([&json!({"name": "Sentinel"})]).map(complete).collect();
        self.write_config(&json!({"settings": settings, "rules": rules}).to_string());
    }

    fn write_config(&self, text: &str) {
        fs::create_dir_all(self.home().state()).unwrap();
        deskhand_os::files::write_atomically(&self.home().config_file(), text.as_bytes()).unwrap();
    }

    fn watch(&self, args: &[&str]) -> Watch {
        Watch::start(
            &self.desktop,
            &mut self.desktop.deskhand(&[&["watch", "--json", "--timeout", TIMEOUT], args].concat()),
        )
    }

    fn order(&self, orders: &[Value]) {
        let lines: String = orders.iter().map(|order| format!("{order}\n")).collect();
        File::options()
            .write(true)
            .open(self.desktop.path("orders"))
            .unwrap()
            .write_all(lines.as_bytes())
            .unwrap();
    }

    fn show(&self, title: &str, button: &str) {
        self.order(&[json!({"title": title, "button": button})]);
    }

    fn close(&self, title: &str) {
        self.order(&[json!({"title": title, "close": true})]);
        self.app.await_line(&format!("closed {title}"));
    }

    /// Shows a dialog, and waits until a rule has answered it.
    #[track_caller]
    fn answered(&self, title: &str, button: &str) {
        self.show(title, button);
        self.app.await_line(&format!("clicked {title}"));
    }

    /// The watcher answers a later dialog, so it has had its chance at this one.
    #[track_caller]
    fn assert_untouched(&self, title: &str) {
        static SENTINELS: AtomicU32 = AtomicU32::new(0);
        self.answered(&format!("sentinel {}", SENTINELS.fetch_add(1, Ordering::Relaxed)), "Sentinel");
        assert!(!self.app.log().contains(&format!("clicked {title}")), "{title} was clicked");
    }
}

/// A running `deskhand watch --json`.
struct Watch {
    process: Child,
    output: PathBuf,
}

impl Watch {
    #[track_caller]
    fn start(desktop: &Desktop, command: &mut Command) -> Self {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let output = desktop.path(&format!("watch-{}.log", STARTED.fetch_add(1, Ordering::Relaxed)));
        let file = File::options().create(true).append(true).open(&output).unwrap();
        let watch =
            Self { process: command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap(), output };
        watch.event("started", "");
        watch
    }

    /// Standard error too.
    fn printed(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.output).unwrap()).into_owned()
    }

    fn events(&self, result: &str, part: &str) -> Vec<Value> {
        let is_wanted =
            |event: &Value| event["result"] == result && event["summary"].as_str().unwrap().contains(part);
        self.printed().lines().filter_map(|line| serde_json::from_str(line).ok()).filter(is_wanted).collect()
    }

    /// Waits for an event whose summary holds `part`.
    #[track_caller]
    fn event(&self, result: &str, part: &str) -> Value {
        self.awaiting(&format!("{result} {part}"), || self.events(result, part).pop())
    }

    #[track_caller]
    fn awaiting<T>(&self, what: &str, probe: impl FnMut() -> Option<T>) -> T {
        let Some(found) = within_patience(probe) else { panic!("no {what} in:\n{}", self.printed()) };
        found
    }

    #[track_caller]
    fn held(&self, title: &str, guardrail: &str) {
        let is_it = |event: &Value| event["detail"]["guardrail"] == guardrail;
        self.awaiting(guardrail, || self.events("held", &format!("in \"{title}\"")).into_iter().find(is_it));
    }

    fn end(mut self) {
        signal(self.process.id(), "TERM");
        assert_eq!(self.process.wait().unwrap().code(), Some(143), "{}", self.printed());
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- watch printed\n{}", self.printed());
        }
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
