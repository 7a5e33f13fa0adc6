use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// Long enough for Wine on a loaded machine.
pub const TIMEOUT: &str = "120000";

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let give_up = Instant::now() + Duration::from_millis(TIMEOUT.parse().unwrap());
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < give_up, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The one desktop, for one test at a time, with a home and so a daemon of its own.
pub struct Desk {
    folder: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Desk {
    pub fn take() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        Self { _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner), folder: TempDir::new().unwrap() }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: &Value) {
        fs::write(self.path(name), content.to_string()).unwrap();
    }

    pub fn deskhand(&self, args: &[&str]) -> Command {
        let mut command = Command::new(std::path::absolute(env!("CARGO_BIN_EXE_deskhand")).unwrap());
        command.args(args).current_dir(self.folder.path()).env("DESKHAND_HOME", self.folder.path());
        command.env_remove("DESKHAND_APP").stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.deskhand(args).output().unwrap()
    }

    #[track_caller]
    pub fn json(&self, status: i32, args: &[&str]) -> Value {
        let timeout: &[&str] = if args.contains(&"--timeout") { &[] } else { &["--timeout", TIMEOUT] };
        let output = self.run(&[&["--json"], timeout, args].concat());
        let [text, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert_eq!(output.status.code(), Some(status), "{args:?}\n{text}\n{errors}");
        serde_json::from_str(&text).unwrap()
    }

    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> Value {
        self.json(0, args)
    }

    /// The self-test window.
    pub fn fixture(&self, name: &str) -> Fixture {
        self.start(&mut self.deskhand(&["self-test-window", name]), name)
    }

    /// The order form in `wpf` or `forms`, on that version of .NET. `sizes` are its grid's rows and its page's lines.
    pub fn dotnet(&self, framework: &str, version: &str, sizes: &[&str]) -> Fixture {
        let folder = std::env::var("DESKHAND_TEST_DOTNET").expect("`cargo xtask test` builds these programs");
        let (program, log) =
            (format!("{folder}/{version}/{framework}-fixture.exe"), format!("{framework}-{version}.log"));
        self.start(Command::new(program).arg(self.path(&log)).args(sizes), &log)
    }

    fn start(&self, command: &mut Command, log: &str) -> Fixture {
        let _ = fs::remove_file(self.path(log));
        let process = command.spawn().unwrap();
        let fixture = Fixture { pid: process.id().to_string(), process, log: self.path(log) };
        fixture.await_line("ready");
        fixture
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        self.run(&["daemon", "stop"]);
    }
}

pub struct Fixture {
    pub pid: String,
    process: Child,
    log: PathBuf,
}

impl Fixture {
    pub fn lines(&self) -> Vec<String> {
        fs::read_to_string(&self.log).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    #[track_caller]
    pub fn await_line(&self, wanted: &str) {
        eventually(wanted, || self.lines().iter().any(|line| line == wanted).then_some(()));
    }
}

impl Drop for Fixture {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A process that ends with the test.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
