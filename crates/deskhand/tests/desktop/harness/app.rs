//! A running application, and the log in which a fixture says what happened to it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use deskhand_backend::{Window, WindowKind, Windows};

use super::{Desktop, within_patience};

/// It runs until its desktop ends.
pub struct App {
    /// Its first window, as it was when it appeared.
    pub window: Window,
    /// Of the process that owns that window, which a launcher's is not.
    pub pid: u32,
    log: PathBuf,
    output: PathBuf,
}

impl App {
    #[track_caller]
    pub fn start(desktop: &Desktop, command: &mut Command) -> Self {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let log = desktop.sandbox.root().join(format!("app-{}.log", STARTED.fetch_add(1, Ordering::Relaxed)));
        let output = log.with_extension("out");
        let file = File::create(&output).unwrap();
        command.env("FIXTURE_LOG", &log).stdout(file.try_clone().unwrap()).stderr(file);

        let before: Vec<_> = desktop.display.list().unwrap().iter().map(|window| window.id).collect();
        let program = command.get_program().to_owned();
        let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {program:?}: {error}"));
        let is_new = |window: &Window| {
            matches!(window.kind, WindowKind::Normal | WindowKind::Dialog) && !before.contains(&window.id)
        };
        let window = within_patience(|| match desktop.display.list().unwrap().into_iter().find(is_new) {
            None if child.try_wait().unwrap().is_none_or(|status| status.success()) => None,
            window_or_failure => Some(window_or_failure),
        });
        std::thread::spawn(move || child.wait());
        let Some(window) = window.flatten() else {
            panic!("{program:?} showed no window:\n{}", read(&output))
        };
        Self { pid: window.pid, window, log, output }
    }

    /// For `--pid`.
    pub fn id(&self) -> String {
        self.pid.to_string()
    }

    pub fn log_file(&self) -> &Path {
        &self.log
    }

    /// The whole lines that it has written to `FIXTURE_LOG` so far.
    pub fn log(&self) -> Vec<String> {
        let log = read(&self.log);
        log.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')).map(str::to_owned).collect()
    }

    /// Waits for this very line, and gives the log.
    #[track_caller]
    pub fn await_line(&self, line: &str) -> Vec<String> {
        self.await_log(line, |log| log.iter().any(|logged| logged == line))
    }

    #[track_caller]
    pub fn await_log(&self, what: &str, holds: impl Fn(&[String]) -> bool) -> Vec<String> {
        match within_patience(|| Some(self.log()).filter(|log| holds(log))) {
            Some(log) => log,
            None => panic!("no {what:?} in the log:\n{}--- output\n{}", read(&self.log), read(&self.output)),
        }
    }
}

fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
