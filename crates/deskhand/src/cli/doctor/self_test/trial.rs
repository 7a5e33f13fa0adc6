//! Runs one window's steps. They take the same pipeline as any command, guards included.

use std::cell::RefCell;
use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use deskhand_backend::{Cancel, Check, CheckStatus, Progress};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_client::Connection;
use deskhand_engine::{Engine, Session};
use deskhand_os::Caller;
use deskhand_protocol::{
    Command, Condition, Outcome, Request, RouteChoice, Target, TextExtent, TextTest, verbs,
};
use tempfile::TempDir;

pub const TEXT: &str = "Grüße, 世界 🙂";
const STEP_TIME_MS: u64 = 15_000;

pub struct TestWindow {
    /// Of the check that it opens.
    pub name: &'static str,
    pub title: &'static str,
    /// For `deskhand self-test-window`.
    pub options: &'static [&'static str],
    pub steps: &'static [Step],
}

pub type Step = (&'static str, Importance, fn(&Trial) -> Result<String>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Importance {
    Required,
    /// A failure is a warning.
    Optional,
    /// Required, but not tried under Wine, which has no UI Automation proxies for Win32 controls.
    RequiredOnWindows,
}

/// Adds a check for each step. Breaks if the window does not open or a guard refuses, as no later step could pass.
pub fn run(
    window: &TestWindow,
    cancel: &Cancel,
    timeout_ms: Option<u64>,
    checks: &mut Vec<Check>,
) -> ControlFlow<()> {
    let opened = Trial::open(window, cancel, timeout_ms.unwrap_or(STEP_TIME_MS));
    let outcome = opened.as_ref().map(|_| "opened and brought to the front".to_owned());
    checks.push(Check::of(window.name, CheckStatus::Failed, outcome.map_err(Error::clone)));
    let Ok(trial) = opened else { return ControlFlow::Break(()) };
    for &(name, importance, step) in window.steps {
        let (if_not, outcome) = match importance {
            Importance::RequiredOnWindows if deskhand_windows::is_wine() => {
                (CheckStatus::Warning, Err(no_proxies()))
            }
            Importance::Optional => (CheckStatus::Warning, step(&trial)),
            _ => (CheckStatus::Failed, step(&trial)),
        };
        let is_refused = outcome.as_ref().is_err_and(|error| error.kind.is_guard());
        // A refusal leaves the later steps untried, so it is never only a warning.
        checks.push(Check::of(name, if is_refused { CheckStatus::Failed } else { if_not }, outcome));
        if is_refused {
            return ControlFlow::Break(());
        }
    }
    ControlFlow::Continue(())
}

fn no_proxies() -> Error {
    ErrorType::AccessibilityOff.because("not tried: Wine has no UI Automation proxies for Win32 controls")
}

pub struct Trial {
    engine: Arc<Engine>,
    session: RefCell<Session>,
    cancel: Cancel,
    target: Target,
    timeout_ms: u64,
    pub log: PathBuf,
    /// The window closes when its log goes with this folder, however the test ends.
    _folder: TempDir,
}

impl Trial {
    fn open(window: &TestWindow, cancel: &Cancel, timeout_ms: u64) -> Result<Self> {
        let caller = Caller::current();
        let engine = Connection::shared(&caller)?.engine;
        let folder = tempfile::tempdir().map_err(io_failure)?;
        let log = folder.path().join("window.log");
        let mut words = vec!["self-test-window".to_owned(), log.display().to_string()];
        words.extend(window.options.iter().map(|&option| option.to_owned()));
        let process =
            deskhand_windows::spawn_detached(&std::env::current_exe().map_err(io_failure)?, &words, &caller)?;
        let trial = Self {
            engine,
            session: RefCell::new(Session::new(caller, cancel.clone())),
            cancel: cancel.clone(),
            target: Target { pid: Some(process.pid()), ..Target::default() },
            timeout_ms,
            log,
            _folder: folder,
        };
        trial.await_window(window.title)?;
        trial.send(verbs::Activate {}.into())?;
        Ok(trial)
    }

    pub fn await_window(&self, title: &str) -> Result<()> {
        let has_title = Condition::WindowTitle(TextTest::new(title, TextExtent::Whole));
        self.send(Command::Wait(has_title.into())).map(drop)
    }

    pub fn send(&self, command: Command) -> Result<Outcome> {
        self.send_by(RouteChoice::Input, command)
    }

    pub fn send_by(&self, route: RouteChoice, command: Command) -> Result<Outcome> {
        self.execute(Request { route, ..Request::new(command, self.target.clone()) })
    }

    /// To the window of that title alone.
    pub fn send_to(&self, title: &str, command: Command) -> Result<Outcome> {
        self.execute(Request::new(command, Target { title: Some(title.to_owned()), ..self.target.clone() }))
    }

    fn execute(&self, request: Request) -> Result<Outcome> {
        let request = Request { timeout_ms: self.timeout_ms, ..request };
        let mut outcome = self.engine.execute(&request, &mut self.session.borrow_mut());
        outcome.error.take().map_or(Ok(outcome), Err)
    }

    pub fn shows(&self, selector: &str, text: &str) -> Result<String> {
        let holds = Condition::Text {
            selector: selector.to_owned(),
            test: TextTest::new(text.to_owned(), TextExtent::Whole),
        };
        self.send(Command::Assert(holds.into())).map(|_| format!("{selector} reads \"{text}\""))
    }

    pub fn causes(&self, command: Command, line: &str) -> Result<String> {
        self.send(command)?;
        self.await_line(line)
    }

    pub fn await_line(&self, wanted: &str) -> Result<String> {
        let progress = Progress::new(Duration::from_millis(self.timeout_ms), self.cancel.clone());
        while !fs::read_to_string(&self.log).is_ok_and(|log| log.lines().any(|line| line == wanted)) {
            if progress.is_overdue() {
                return Err(ErrorType::NotApplied
                    .because(format!("deskhand reported success, but the window did not log \"{wanted}\"."))
                    .with_hint("Leave the mouse and keyboard alone while the test runs."));
            }
            progress.pause(Progress::CHECK_INTERVAL)?;
        }
        Ok(format!("the window logged \"{wanted}\""))
    }
}

pub fn click(selector: &str) -> Command {
    verbs::Click { selector: selector.to_owned(), ..Default::default() }.into()
}

pub fn fill(selector: &str, text: &str) -> Command {
    verbs::Fill { selector: selector.to_owned(), text: text.to_owned() }.into()
}

pub fn press(keys: &str) -> Command {
    verbs::Press { keys: keys.to_owned(), ..Default::default() }.into()
}

pub fn io_failure(cause: std::io::Error) -> Error {
    ErrorType::InternalError.because(format!("The self-test cannot use its files: {cause}."))
}
