//! A private desktop, home and working folder for each test, and ways to run things there.
//!
//! Every wait is for a condition and is long, so that tests pass on a loaded machine.

mod app;
mod authority;
mod model;
pub mod office;
mod pages;
mod person;
mod proxy;
mod run;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use deskhand_backend::DesktopOptions;
use deskhand_backend::{Cancel, Progress, Window, WindowKind, Windows};
use deskhand_linux::{Display, PrivateDesktop};
use deskhand_os::Caller;
use serde_json::Value;
use tempfile::TempDir;

pub use self::app::App;
pub use self::authority::Authority;
pub use self::model::{Answer, ModelServer};
#[allow(unused_imports)]
pub use self::pages::{PageServer, Request};
pub use self::person::{code, strike_through};
pub use self::proxy::ProxyServer;
pub use self::run::Run;

pub const DESKHAND: &str = env!("CARGO_BIN_EXE_deskhand");
/// Debian's own, which has the GTK and Qt bindings.
pub const PYTHON: &str = "/usr/bin/python3";
pub const PATIENCE: Duration = Duration::from_secs(90);
/// `PATIENCE` for `--timeout`, where a step is expected to succeed.
pub const TIMEOUT: &str = "90000";

/// Looks until `probe` gives something.
#[track_caller]
pub fn eventually<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    within_patience(probe).unwrap_or_else(|| panic!("gave up waiting for {what}"))
}

pub fn within_patience<T>(mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        let found = probe();
        if found.is_some() || started.elapsed() > PATIENCE {
            return found;
        }
        std::thread::sleep(
            (started.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(200)),
        );
    }
}

pub fn progress() -> Progress {
    Progress::new(PATIENCE, Cancel::default())
}

/// A file of `tests/fixtures`.
pub fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// Sends a signal, by a name such as `STOP`, to a process that the test started.
pub fn signal(pid: u32, name: &str) {
    Run::of(Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, &pid.to_string()])).ok();
    // One thread takes the signal, and the others run on until that one gets the processor.
    if name == "STOP" {
        eventually("every thread to stop", || is_stopped(pid).then_some(()));
    }
}

fn is_stopped(pid: u32) -> bool {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    threads
        .flat_map(|thread| fs::read_to_string(thread.path().join("stat")))
        .all(|stat| stat.contains(") T "))
}

/// False for a zombie too.
pub fn is_running(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// A temporary `HOME`, `DESKHAND_HOME` and working folder, with no desktop and nothing of the developer's.
pub struct Sandbox {
    caller: Caller,
    folder: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("dh-").tempdir_in("/tmp").unwrap();
        let inside = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
        for name in ["home", "work", "tmp"] {
            fs::create_dir(inside(name)).unwrap();
        }
        let variables = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", inside("home")),
            ("DESKHAND_HOME", inside("state")),
            ("TMPDIR", inside("tmp")),
            ("LANG", "C.UTF-8".to_owned()),
            ("GSETTINGS_BACKEND", "memory".to_owned()),
            ("GIO_USE_VFS", "local".to_owned()),
            ("PYTHONDONTWRITEBYTECODE", "1".to_owned()),
            ("SAL_USE_VCLPLUGIN", "gtk3".to_owned()),
        ];
        let variables = variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self { caller: Caller { directory: inside("work").into(), variables }, folder }
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    /// `DESKHAND_HOME`. It does not exist until deskhand or the test makes it.
    pub fn state(&self) -> PathBuf {
        self.root().join("state")
    }

    /// A path in the working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.caller.directory.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.caller.variables)
            .current_dir(&self.caller.directory)
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.command(DESKHAND).args(args))
    }
}

/// It stands for the user's own desktop, so it has the sandbox's `HOME`. Dropping it ends all that runs on it,
/// deskhand's daemon too.
pub struct Desktop {
    pub display: Display,
    pub private: PrivateDesktop,
    pub sandbox: Sandbox,
}

impl Desktop {
    pub fn start() -> Self {
        Self::with_variables(&[])
    }

    /// With more variables for every program, such as `GDK_SCALE`.
    pub fn with_variables(variables: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new();
        let mut caller = sandbox.caller.clone();
        caller.variables.extend(variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
        let private = PrivateDesktop::start_with(
            &caller,
            &DesktopOptions { home: Some(sandbox.root().join("home")), ..DesktopOptions::default() },
        )
        .unwrap();
        Self { display: Display::open(private.caller()).unwrap(), private, sandbox }
    }

    pub fn caller(&self) -> &Caller {
        self.private.caller()
    }

    /// A path in the working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.sandbox.path(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.private.command(program);
        command.stdin(Stdio::null());
        command
    }

    /// The real binary, not yet started.
    pub fn deskhand(&self, args: &[&str]) -> Command {
        let mut command = self.command(DESKHAND);
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.deskhand(args))
    }

    /// The text that deskhand prints. It must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        self.run(args).ok()
    }

    /// The result with `--json`. It must succeed.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[&["--json"], args].concat()).exits(0).json()
    }

    /// The result with `--json`. It must fail with this `errorType`.
    #[track_caller]
    pub fn fails(&self, args: &[&str], error_type: &str) -> Value {
        let run = self.run(&[&["--json"], args].concat());
        assert!(run.status != 0 && run.json()["errorType"] == error_type, "expected {error_type}\n{run}");
        run.json()
    }

    /// What another program prints, such as `xdotool` or `setxkbmap` playing the person. It must succeed.
    #[track_caller]
    pub fn tool(&self, program: &str, args: &[&str]) -> String {
        Run::of(self.command(program).args(args)).ok()
    }

    /// Starts an application, and waits for a new window.
    #[track_caller]
    pub fn app(&self, program: &str, args: &[&str]) -> App {
        App::start(self, self.command(program).args(args))
    }

    /// Starts a Python script of `tests/fixtures`, and waits for its window. `FIXTURE_LOG` names its log.
    #[track_caller]
    pub fn fixture(&self, script: &str, args: &[&str]) -> App {
        App::start(self, self.command(PYTHON).arg(fixture_path(script)).args(args))
    }

    /// Starts Chromium at an address, and waits for its window. The page may not have loaded yet.
    #[track_caller]
    pub fn chromium(&self, url: &str) -> App {
        let flags = chromium_flags(&self.path("chromium-profile"));
        App::start(self, self.command("chromium").args(flags).args(["--force-renderer-accessibility", url]))
    }

    /// Waits for a window, other than a tool tip, that `is_wanted` accepts.
    #[track_caller]
    pub fn window(&self, is_wanted: impl Fn(&Window) -> bool) -> Window {
        let look = || {
            self.display.list().unwrap().into_iter().find(|w| w.kind != WindowKind::ToolTip && is_wanted(w))
        };
        within_patience(look).unwrap_or_else(|| panic!("no such window among {:#?}", self.display.list()))
    }

    /// Waits until this window has the keyboard focus.
    #[track_caller]
    pub fn await_focus(&self, window: &Window) {
        eventually("the focus", || self.display.focused().unwrap().filter(|focused| focused.id == window.id));
    }
}

/// For a Chromium that starts at once and asks the network for nothing but its page.
pub fn chromium_flags(profile: &Path) -> Vec<String> {
    let mut flags: Vec<_> =
        include_str!("../../fixtures/chromium-flags.txt").lines().map(str::to_owned).collect();
    flags.push(format!("--user-data-dir={}", profile.display()));
    if rustix::process::geteuid().is_root() {
        flags.push("--no-sandbox".to_owned());
    }
    flags
}
