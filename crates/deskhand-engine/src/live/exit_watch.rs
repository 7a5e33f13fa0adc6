//! Watches a driven application for its exit, and tells a crash from a quit that a command requested.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use deskhand_backend::{Exit, Process, ProcessWatch};
use deskhand_base::text::{cut, is_unsafe, quote};
use deskhand_base::{Error, ErrorType};
use deskhand_os::lock;

const ERROR_LINES: usize = 12;
const LINE_CHARS: usize = 300;

/// Whether an action asks an application to end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum QuitIntent {
    #[default]
    No,
    /// Any click or key might quit it.
    Maybe,
    /// `close`, Ctrl+Q, or a control named Quit.
    Yes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EndKind {
    Quit,
    /// A clean exit that no command can have caused.
    Unrequested,
    Crash,
}

#[derive(Clone)]
pub(crate) struct End {
    pub kind: EndKind,
    pub exit: Exit,
    /// The error to report, unless the application quit.
    pub error: Error,
}

pub(crate) struct ExitWatch {
    pub process: Process,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// `None` after the exit, and for a backend that reports crashes in its own way.
    watch: Option<Box<dyn ProcessWatch>>,
    end: Option<End>,
    intent: QuitIntent,
    /// The intent of the action before the last. The last may have answered that action's prompt.
    intent_before: QuitIntent,
    last_action: Option<Instant>,
}

impl ExitWatch {
    pub fn new(process: Process, watch: Option<Box<dyn ProcessWatch>>) -> Self {
        Self { process, state: Mutex::new(State { watch, ..State::default() }) }
    }

    /// Call it once for each action on this application, before anything is sent.
    pub fn note_action(&self, intent: QuitIntent) {
        let mut state = lock(&self.state);
        (state.intent_before, state.intent, state.last_action) = (state.intent, intent, Some(Instant::now()));
    }

    /// A click in one application may end another.
    pub fn note_action_elsewhere(&self) {
        if self.end().is_none() {
            let mut state = lock(&self.state);
            state.intent = state.intent.max(QuitIntent::Maybe);
        }
    }

    pub fn since_last_action(&self) -> Option<Duration> {
        lock(&self.state).last_action.map(|when| when.elapsed())
    }

    pub fn may_yet_end(&self) -> bool {
        self.end().is_none() && lock(&self.state).watch.is_some()
    }

    /// `None` while the application runs.
    pub fn end(&self) -> Option<End> {
        let mut state = lock(&self.state);
        if let Some(exit) = state.watch.as_ref().and_then(|watch| watch.exit()) {
            let output = state.watch.take().map(|watch| watch.error_output()).unwrap_or_default();
            let kind = end_kind(&exit, state.intent, state.intent_before);
            state.end = Some(End { kind, error: self.describe(&exit, &output), exit });
        }
        state.end.clone()
    }

    pub fn crash(&self) -> Option<Error> {
        self.end().filter(|end| end.kind == EndKind::Crash).map(|end| end.error)
    }

    fn describe(&self, exit: &Exit, output: &str) -> Error {
        let again = "What it had not saved is lost. Start it again with `launch`.";
        let (what, hint) = match exit {
            Exit::Fault(cause) => (format!("has crashed with {cause}"), again),
            Exit::Killed(cause) => (format!("was killed by {cause}"), again),
            Exit::Status(0) => ("has ended with exit status 0, and no command asked it to".to_owned(), again),
            Exit::Status(status) => (format!("has crashed or failed, with exit status {status}"), again),
            Exit::Unknown => (
                "has ended and may have crashed: the system does not say how".to_owned(),
                "Start it with `launch`, which learns its exit status. To end it on purpose, use `close`.",
            ),
        };
        let (name, pid, output) = (quote(&self.process.name), self.process.pid, stderr_tail(output));
        ErrorType::AppCrashed
            .because(format!("The application {name} (pid {pid}) {what}.{output}"))
            .with_hint(hint)
    }
}

fn end_kind(exit: &Exit, intent: QuitIntent, intent_before: QuitIntent) -> EndKind {
    match (exit, intent) {
        (Exit::Fault(_), _) => EndKind::Crash,
        // Dialog programs give their answer as their status, and some programs quit by a signal to themselves.
        (_, QuitIntent::Yes) | (Exit::Status(0), QuitIntent::Maybe) => EndKind::Quit,
        (Exit::Unknown, QuitIntent::Maybe) if intent_before == QuitIntent::Yes => EndKind::Quit,
        (Exit::Status(0), QuitIntent::No) => EndKind::Unrequested,
        _ => EndKind::Crash,
    }
}

/// The end of a program's standard error, for a message. Each line is marked, so that none looks like deskhand's.
pub(crate) fn stderr_tail(output: &str) -> String {
    let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    let marked = |line: &&str| format!("\n  | {}", cut(line, LINE_CHARS).replace(is_unsafe, " "));
    let last: String = lines[lines.len().saturating_sub(ERROR_LINES)..].iter().map(marked).collect();
    if last.is_empty() { last } else { format!(" The last of its standard error:{last}") }
}

#[cfg(test)]
mod tests {
    use super::EndKind::{Crash, Quit, Unrequested};
    use super::QuitIntent::{Maybe, No, Yes};
    use super::*;

    #[test]
    fn an_end_is_judged_by_how_it_came_and_what_was_asked() {
        let cases = [
            (Exit::Status(0), [Unrequested, Quit, Quit]),
            (Exit::Status(1), [Crash, Crash, Quit]),
            (Exit::Killed(String::new()), [Crash, Crash, Quit]),
            (Exit::Unknown, [Crash, Crash, Quit]),
            (Exit::Fault(String::new()), [Crash, Crash, Crash]),
        ];
        for (exit, kinds) in cases {
            assert_eq!([No, Maybe, Yes].map(|intent| end_kind(&exit, intent, No)), kinds, "{exit:?}");
        }
        assert_eq!(end_kind(&Exit::Unknown, Maybe, Yes), Quit);
        assert_eq!(end_kind(&Exit::Status(1), Maybe, Yes), Crash);
    }
}
