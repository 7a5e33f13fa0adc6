//! The self-test's steps. They take the same pipeline as any command, guards included.

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use deskhand_backend::{Cancel, Check, CheckStatus, Direction, Progress};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_client::Connection;
use deskhand_engine::{Engine, Session};
use deskhand_os::Caller;
use deskhand_protocol::{
    Command, Condition, Outcome, Request, RouteChoice, Target, TextExtent, results, verbs,
};
use deskhand_tree::Element;
use deskhand_windows::test_window::TITLE;

const TEXT: &str = "Grüße, 世界 🙂";
const STEP_TIME_MS: u64 = 15_000;

pub fn run(cancel: Cancel, timeout_ms: Option<u64>) -> Result<Vec<Check>> {
    let caller = Caller::current();
    let engine = Connection::shared(&caller)?.engine;
    // The window closes when its log goes with this folder, however the test ends.
    let folder = tempfile::tempdir().map_err(io_failure)?;
    let log = folder.path().join("window.log");
    let words = ["self-test-window".to_owned(), log.display().to_string()];
    let window =
        deskhand_windows::spawn_detached(&std::env::current_exe().map_err(io_failure)?, &words, &caller)?;
    let trial = Trial {
        engine,
        session: RefCell::new(Session::new(caller, cancel.clone())),
        cancel,
        target: Target { pid: Some(window.pid()), ..Target::default() },
        timeout_ms: timeout_ms.unwrap_or(STEP_TIME_MS),
        log,
    };

    let mut checks = Vec::new();
    for (name, if_not, step) in STEPS {
        let outcome = step(&trial);
        let is_hopeless = outcome.as_ref().is_err_and(|error| checks.is_empty() || error.kind.is_guard());
        checks.push(Check::of(name, if_not, outcome));
        if is_hopeless {
            break;
        }
    }
    Ok(checks)
}

type Step = fn(&Trial) -> Result<String>;

const STEPS: [(&str, CheckStatus, Step); 12] = [
    ("window", CheckStatus::Failed, |trial| {
        let has_title = Condition::WindowTitle { expected: TITLE.to_owned(), extent: TextExtent::Whole };
        trial.send(Command::Wait(has_title.into()))?;
        trial.send(verbs::Activate {}.into()).map(|_| "opened and brought to the front".to_owned())
    }),
    ("tree", CheckStatus::Failed, |trial| trial.shows("Text#Status", "Presses: 0")),
    ("click", CheckStatus::Failed, |trial| {
        trial.causes(click("Button#Press"), "pressed 1")?;
        trial.shows("Text#Status", "Presses: 1")
    }),
    ("typing", CheckStatus::Failed, |trial| {
        trial.causes(fill("Edit#Name:", TEXT), &format!("Name = {TEXT}"))?;
        trial.shows("Edit#Name:", TEXT)
    }),
    ("keys", CheckStatus::Failed, |trial| {
        let keys = "Ctrl+Shift+Home".to_owned();
        trial.causes(verbs::Press { keys, ..Default::default() }.into(), "key ctrl+shift+0x24 extended")
    }),
    ("password", CheckStatus::Failed, |trial| {
        trial.causes(fill("Edit#Password:", "xq7"), "Password = xq7")?;
        trial.shows("Edit#Password:", Element::MASK)
    }),
    ("check box", CheckStatus::Failed, |trial| {
        trial.causes(verbs::Check { selector: "CheckBox#Agree".to_owned() }.into(), "Agree = true")
    }),
    ("wheel", CheckStatus::Failed, |trial| {
        let selector = Some("Text#Status".to_owned());
        trial.causes(
            verbs::Scroll { selector, direction: Direction::Down, amount: 1, ..Default::default() }.into(),
            "wheel vertical -120",
        )
    }),
    ("patterns", CheckStatus::Warning, |trial| {
        for (command, line) in [
            (click("Button#Press"), "pressed 2"),
            (verbs::Uncheck { selector: "CheckBox#Agree".to_owned() }.into(), "Agree = false"),
            (fill("Edit#Name:", "set"), "Name = set"),
            (fill("Slider#Volume", "80"), "Volume = 80"),
        ] {
            trial
                .send_by(RouteChoice::Background, command)
                .map_err(|error| error.with_hint("--background will not work here."))?;
            trial.await_line(line)?;
        }
        Ok("Invoke, Toggle, Value and RangeValue work with --background".to_owned())
    }),
    ("screenshot", CheckStatus::Failed, |trial| {
        let path = trial.log.with_extension("png");
        trial.send(verbs::Screenshot { output: path.clone(), ..Default::default() }.into())?;
        Ok(format!("{} bytes of PNG", fs::metadata(path).map_err(io_failure)?.len()))
    }),
    ("OCR", CheckStatus::Warning, |trial| {
        let text = trial.send(verbs::Ocr::default().into())?.take_result::<results::Recognized>()?.text;
        match text.contains("Agree") {
            true => Ok("read \"Agree\" from the pixels".to_owned()),
            false => Err(ErrorType::NoTextFound.because(format!("\"Agree\" is not in {text:?}."))),
        }
    }),
    ("close", CheckStatus::Failed, |trial| trial.causes(verbs::Close {}.into(), "closed")),
];

struct Trial {
    engine: Arc<Engine>,
    session: RefCell<Session>,
    cancel: Cancel,
    target: Target,
    timeout_ms: u64,
    log: PathBuf,
}

impl Trial {
    fn send(&self, command: Command) -> Result<Outcome> {
        self.send_by(RouteChoice::Input, command)
    }

    fn send_by(&self, route: RouteChoice, command: Command) -> Result<Outcome> {
        let request =
            Request { route, timeout_ms: self.timeout_ms, ..Request::new(command, self.target.clone()) };
        let mut outcome = self.engine.execute(&request, &mut self.session.borrow_mut());
        outcome.error.take().map_or(Ok(outcome), Err)
    }

    fn shows(&self, selector: &str, text: &str) -> Result<String> {
        let holds = Condition::Text {
            selector: selector.to_owned(),
            expected: text.to_owned(),
            extent: TextExtent::Whole,
        };
        self.send(Command::Assert(holds.into())).map(|_| format!("{selector} reads \"{text}\""))
    }

    fn causes(&self, command: Command, line: &str) -> Result<String> {
        self.send(command)?;
        self.await_line(line)
    }

    fn await_line(&self, wanted: &str) -> Result<String> {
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

fn click(selector: &str) -> Command {
    verbs::Click { selector: selector.to_owned(), ..Default::default() }.into()
}

fn fill(selector: &str, text: &str) -> Command {
    verbs::Fill { selector: selector.to_owned(), text: text.to_owned() }.into()
}

fn io_failure(cause: std::io::Error) -> Error {
    ErrorType::InternalError.because(format!("The self-test cannot use its files: {cause}."))
}
