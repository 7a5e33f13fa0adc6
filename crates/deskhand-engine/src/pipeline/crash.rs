//! Fails a command whose application has ended without being asked to.

use std::sync::Arc;
use std::time::{Duration, Instant};

use deskhand_backend::keys::{Chord, Key, parse_chords};
use deskhand_backend::{Exit, Window};
use deskhand_base::text::fold;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_protocol::{Command, Condition, verbs};

use super::engine::is_same;
use super::{Driver, Engine, Job, Session};
use crate::live::lifetime::{Asked, Lifetime, Verdict};

/// A process outlasts its windows by a moment, and only its end tells a crash from quitting.
const ENDING_TIME: Duration = Duration::from_secs(1);
/// A run lasts at least this long after its last action, in case the application dies of it.
const AFTERMATH: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(5);

/// The first word of a control that ends its application.
const QUITS: &[&str] =
    &["quit", "exit", "beenden", "quitter", "salir", "esci", "sair", "выход", "退出", "終了", "종료"];
/// That of one that does so if the application has no other window.
const CLOSES: &[&str] = &["close", "cancel", "no"];

impl Job<'_> {
    /// Makes it the application whose end this command answers for.
    pub(crate) fn follow(&self, lifetime: Arc<Lifetime>) {
        self.lifetime.replace(Some(lifetime));
    }

    /// What `ran` comes to, once it is known whether the application still runs.
    pub fn judge_end(&self, ran: Result<()>) -> Result<()> {
        let is_about_something_else = |error: &Error| {
            use ErrorType::{InvalidParameter, NoDesktop, NotAllowed, Stopped};
            matches!(error.kind, Stopped | NoDesktop | NotAllowed | InvalidParameter)
        };
        let Some(lifetime) =
            self.lifetime.take().filter(|_| !ran.as_ref().is_err_and(is_about_something_else))
        else {
            return ran;
        };
        // An application that has ended shows nothing and takes any input, so these would pass.
        let needs_it_alive = match &self.request.command {
            command if matches!(command.condition(), Some(Condition::Gone { .. })) => true,
            // A launcher may show a window of its own before it hands over.
            command if command.opens_window() => false,
            _ => self.has_sent(),
        };
        if (needs_it_alive || ran.is_err()) && lifetime.may_yet_end() && !self.engine.has_window(&lifetime) {
            await_end(&lifetime, ENDING_TIME, || self.progress.check().is_ok());
        }
        let Some(end) = lifetime.end() else { return ran };
        // Applications end with their display.
        self.backend.windows().monitors()?;
        let error = match (end.verdict, ran) {
            (Verdict::Quit, ran) => {
                if let Exit::Status(status) = end.exit
                    && status != 0
                    && self.has_sent()
                {
                    self.progress.warn(format!("The application has quit with exit status {status}."));
                }
                return ran;
            }
            (Verdict::Unasked, Ok(())) if !needs_it_alive => return Ok(()),
            (Verdict::Unasked, Err(error)) if !needs_it_alive => followed_by(error, &end.error),
            (_, Err(error)) if error.is(ErrorType::TargetLockViolation) => followed_by(error, &end.error),
            (_, ran) => {
                ran.err().inspect(|error| self.progress.log(error.to_string()));
                end.error
            }
        };
        self.session.borrow_mut().used.retain(|used| !Arc::ptr_eq(used, &lifetime));
        Err(error)
    }
}

/// Runs before each side effect, and counts the command once.
pub fn note_action(driver: &Driver<'_>) {
    if driver.job.has_noted_action.replace(true) {
        return;
    }
    let asked = asks_to_end(driver);
    for lifetime in driver.job.engine.lifetimes() {
        if is_same(&lifetime.process, &driver.application.process) {
            lifetime.note_action(asked);
        } else if asked > Asked::No {
            lifetime.note_action_elsewhere();
        }
    }
}

fn asks_to_end(driver: &Driver<'_>) -> Asked {
    let has_one_window = || {
        driver
            .windows()
            .is_ok_and(|windows| windows.iter().filter(|window| window.is_top_level()).count() == 1)
    };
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
        Command::Menu(verbs::Menu { path }) => by_name(path.rsplit('>').next().unwrap_or_default().trim()),
        Command::Press(verbs::Press { keys, .. }) => {
            parse_chords(keys).is_ok_and(|chords| chords.iter().any(by_chord))
        }
        Command::Click(_) => driver.job.outcome.borrow().element.as_ref().is_some_and(|it| by_name(&it.name)),
        Command::Type(_) | Command::Select(_) => false,
        Command::Fill(verbs::Fill { text, .. }) if text.contains('\n') => false,
        _ => return Asked::No,
    };
    if is_plain { Asked::Yes } else { Asked::Perhaps }
}

impl Engine {
    /// Fails once for each application of the session that has crashed since, whichever the last command was for.
    pub fn check_applications(&self, session: &mut Session) -> Result<()> {
        let crashed = session.used.iter().enumerate().find_map(|(index, used)| Some((index, used.crash()?)));
        let Some((index, error)) = crashed else { return Ok(()) };
        session.used.remove(index);
        self.backend.windows().monitors().and(Err(error))
    }

    /// Like `check_applications`, at the end of a run. It gives the last action time to show what it has done.
    pub fn check_applications_at_last(&self, session: &mut Session) -> Result<()> {
        for used in &session.used {
            let aftermath = AFTERMATH.saturating_sub(used.since_last_action().unwrap_or(AFTERMATH));
            await_end(used, aftermath, || session.cancel.check().is_ok());
            if used.may_yet_end() && !self.has_window(used) {
                await_end(used, ENDING_TIME, || session.cancel.check().is_ok());
            }
        }
        self.check_applications(session)?;
        let is_current = |used: &&Arc<Lifetime>| {
            session.current.as_ref().is_some_and(|it| is_same(&it.process, &used.process))
        };
        let end = session.used.iter().find(is_current).and_then(|current| current.end());
        end.filter(|end| end.verdict == Verdict::Unasked).map_or(Ok(()), |end| Err(end.error))
    }

    fn has_window(&self, lifetime: &Lifetime) -> bool {
        let is_its = |window: &Window| window.pid == lifetime.process.pid && window.is_top_level();
        self.backend.windows().list().is_ok_and(|windows| windows.iter().any(is_its))
    }
}

fn await_end(lifetime: &Lifetime, time: Duration, may_go_on: impl Fn() -> bool) {
    let started = Instant::now();
    while lifetime.may_yet_end() && started.elapsed() < time && may_go_on() {
        std::thread::sleep(POLL);
    }
}

fn followed_by(mut error: Error, cause: &Error) -> Error {
    error.message = format!("{error} {cause}");
    error
}
