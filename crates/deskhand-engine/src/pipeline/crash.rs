//! Fails a command whose application has exited unexpectedly.

use std::sync::Arc;
use std::time::{Duration, Instant};

use deskhand_backend::keys::{Chord, Key, parse_chords};
use deskhand_backend::{Exit, Progress, Window};
use deskhand_base::text::fold;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_protocol::{Command, Condition, verbs};

use super::idle::stays_idle;
use super::{Driver, Engine, Job, Session, same_process};
use crate::live::{EndKind, ExitWatch, QuitIntent};

/// A process exits shortly after its windows close, and only its exit status tells a crash from quitting.
const ENDING_TIME: Duration = Duration::from_secs(1);
/// A run lasts this long after its last action, in case that crashes the application, unless the application is idle.
const GRACE_TIME: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(5);

/// The first word of a control that ends its application.
const QUITS: &[&str] =
    &["quit", "exit", "beenden", "quitter", "salir", "esci", "sair", "выход", "退出", "終了", "종료"];
/// The first word of a control that ends its application if that has only one window.
const CLOSES: &[&str] = &["close", "cancel", "no"];

impl Job<'_> {
    /// The command's result, corrected for a crash or an unexpected exit of its application.
    pub fn check_exit(&self, ran: Result<()>) -> Result<()> {
        use ErrorType::{InvalidParameter, NoDesktop, NotAllowed, Stopped};
        let is_unrelated = ran
            .as_ref()
            .is_err_and(|error| matches!(error.kind, Stopped | NoDesktop | NotAllowed | InvalidParameter));
        let Some(watch) = self.exit_watch.take().filter(|_| !is_unrelated) else { return ran };
        // An application that has ended shows nothing and takes any input, so these would pass.
        let needs_it_alive = match &self.request.command {
            command if matches!(command.condition(), Some(Condition::Gone { .. })) => true,
            // A launcher may show a window of its own before it hands over.
            command if command.opens_window() => false,
            _ => self.has_sent(),
        };
        if (needs_it_alive || ran.is_err()) && watch.may_yet_end() && !self.engine.has_window(&watch) {
            await_end(&watch, ENDING_TIME, || self.progress.check().is_ok());
        }
        let Some(end) = watch.end() else { return ran };
        // If the display is gone, that is the error to report: applications exit with their display.
        self.backend.windows().monitors()?;
        let error = match (end.kind, ran) {
            (EndKind::Quit, ran) => {
                if let Exit::Status(status) = end.exit
                    && status != 0
                    && self.has_sent()
                {
                    self.progress.warn(format!("The application has quit with exit status {status}."));
                }
                return ran;
            }
            (EndKind::Unrequested, Ok(())) if !needs_it_alive => return Ok(()),
            (EndKind::Unrequested, Err(error)) if !needs_it_alive => followed_by(error, &end.error),
            (_, Err(error)) if error.is(ErrorType::TargetLockViolation) => followed_by(error, &end.error),
            (_, ran) => {
                ran.err().inspect(|error| self.progress.log(error.to_string()));
                end.error
            }
        };
        self.session.borrow_mut().used.retain(|used| !Arc::ptr_eq(used, &watch));
        Err(error)
    }
}

/// Records whether the command may quit an application. Runs before each side effect, and records only the first.
pub fn note_action(driver: &Driver<'_>) {
    if driver.job.has_noted_action.replace(true) {
        return;
    }
    let intent = quit_intent(driver);
    for watch in driver.job.engine.exit_watches() {
        if same_process(&watch.process, &driver.application.process) {
            watch.note_action(intent);
        } else if intent > QuitIntent::No {
            watch.note_action_elsewhere();
        }
    }
}

fn quit_intent(driver: &Driver<'_>) -> QuitIntent {
    let has_one_window =
        || driver.windows().is_ok_and(|all| all.into_iter().filter(Window::is_top_level).count() == 1);
    let by_name = |name: &str| {
        let name = fold(name);
        let word = name.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        QUITS.contains(&word) || (CLOSES.contains(&word) && has_one_window())
    };
    let shortcut = driver.job.backend.shortcut_key();
    let by_chord = |chord: &Chord| match (&chord.modifiers[..], chord.key) {
        ([held], Key::Char('q' | 'Q')) if *held == shortcut => true,
        ([held], Key::Char('w' | 'W')) if *held == shortcut => has_one_window(),
        ([Key::Alt], Key::Function(4)) => true,
        ([], Key::Escape) => has_one_window(),
        _ => false,
    };
    let is_plain = match &driver.job.request.command {
        Command::Close(_) => true,
        Command::Menu(verbs::Menu { path, state: false, expect: None, .. }) => {
            by_name(path.rsplit('>').next().unwrap_or_default().trim())
        }
        Command::Press(verbs::Press { keys, .. }) => {
            parse_chords(keys).is_ok_and(|chords| chords.iter().any(by_chord))
        }
        Command::Click(_) | Command::Invoke(_) => {
            driver.job.outcome.borrow().element.as_ref().is_some_and(|it| by_name(&it.name))
        }
        Command::Type(_) | Command::Paste(_) | Command::Select(_) => false,
        Command::Fill(verbs::Fill { text, .. }) if text.contains('\n') => false,
        _ => return QuitIntent::No,
    };
    if is_plain { QuitIntent::Yes } else { QuitIntent::Maybe }
}

impl Engine {
    /// Fails once for each of the session's applications that has crashed, including those that are not current.
    pub fn check_applications(&self, session: &mut Session) -> Result<()> {
        let crashed = session.used.iter().enumerate().find_map(|(index, used)| Some((index, used.crash()?)));
        let Some((index, error)) = crashed else { return Ok(()) };
        session.used.remove(index);
        self.backend.windows().monitors().and(Err(error))
    }

    /// Like `check_applications`, for the end of a run. Waits briefly for a crash that the last action causes.
    pub fn check_applications_at_last(&self, session: &mut Session) -> Result<()> {
        for used in &session.used {
            let grace = GRACE_TIME.saturating_sub(used.since_last_action().unwrap_or(GRACE_TIME));
            let (application, started) = (self.application(&used.process), Instant::now());
            let progress = Progress::new(grace, session.cancel.clone());
            let left = || grace.saturating_sub(started.elapsed());
            let is_idle = || stays_idle(&application, left(), &progress).unwrap_or(false);
            await_end(used, grace, || session.cancel.check().is_ok() && !is_idle());
            if used.may_yet_end() && !self.has_window(used) {
                await_end(used, ENDING_TIME, || session.cancel.check().is_ok());
            }
        }
        self.check_applications(session)?;
        let current = session.used.iter().find(|used| session.is_current(&used.process));
        let end = current.and_then(|current| current.end());
        end.filter(|end| end.kind == EndKind::Unrequested).map_or(Ok(()), |end| Err(end.error))
    }

    fn has_window(&self, watch: &ExitWatch) -> bool {
        let is_its = |window: &Window| window.pid == watch.process.pid && window.is_top_level();
        self.backend.windows().list().is_ok_and(|windows| windows.iter().any(is_its))
    }
}

fn await_end(watch: &ExitWatch, time: Duration, may_go_on: impl Fn() -> bool) {
    let started = Instant::now();
    while watch.may_yet_end() && started.elapsed() < time && may_go_on() {
        std::thread::sleep(POLL);
    }
}

fn followed_by(mut error: Error, cause: &Error) -> Error {
    error.message = format!("{error} {cause}");
    error
}
