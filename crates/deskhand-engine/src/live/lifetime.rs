//! Whether an application that was driven has ended, and whether a command asked for that.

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
pub(crate) enum Asked {
    #[default]
    No,
    /// Any click or key may.
    Perhaps,
    /// `close`, Ctrl+Q, or a control named Quit.
    Yes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Quit,
    /// An orderly end that no command can have caused.
    Unasked,
    Crash,
}

#[derive(Clone)]
pub(crate) struct End {
    pub verdict: Verdict,
    pub exit: Exit,
    /// What to fail with, unless it quit.
    pub error: Error,
}

pub(crate) struct Lifetime {
    pub process: Process,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// A backend that has none reports crashes in its own way.
    watch: Option<Box<dyn ProcessWatch>>,
    end: Option<End>,
    asked: Asked,
    /// By the action before the last, whose prompt the last may have answered.
    asked_before: Asked,
    last_action: Option<Instant>,
}

impl Lifetime {
    pub fn new(process: Process, watch: Option<Box<dyn ProcessWatch>>) -> Self {
        Self { process, state: Mutex::new(State { watch, ..State::default() }) }
    }

    /// Call it once for each action on this application, before anything is sent.
    pub fn note_action(&self, asked: Asked) {
        let mut state = lock(&self.state);
        (state.asked_before, state.asked, state.last_action) = (state.asked, asked, Some(Instant::now()));
    }

    /// A click in one application may end another.
    pub fn note_action_elsewhere(&self) {
        if self.end().is_none() {
            let mut state = lock(&self.state);
            state.asked = state.asked.max(Asked::Perhaps);
        }
    }

    pub fn since_last_action(&self) -> Option<Duration> {
        lock(&self.state).last_action.map(|when| when.elapsed())
    }

    pub fn may_yet_end(&self) -> bool {
        self.end().is_none() && lock(&self.state).watch.is_some()
    }

    /// `None` while it runs.
    pub fn end(&self) -> Option<End> {
        let mut state = lock(&self.state);
        if let Some(exit) = state.watch.as_ref().and_then(|watch| watch.exit()) {
            let output = state.watch.take().map(|watch| watch.error_output()).unwrap_or_default();
            let verdict = verdict(&exit, state.asked, state.asked_before);
            state.end = Some(End { verdict, error: self.describe(&exit, &output), exit });
        }
        state.end.clone()
    }

    pub fn crash(&self) -> Option<Error> {
        self.end().filter(|end| end.verdict == Verdict::Crash).map(|end| end.error)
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
        let (name, pid, output) = (quote(&self.process.name), self.process.pid, last_words(output));
        ErrorType::AppCrashed
            .because(format!("The application {name} (pid {pid}) {what}.{output}"))
            .with_hint(hint)
    }
}

fn verdict(exit: &Exit, asked: Asked, asked_before: Asked) -> Verdict {
    match (exit, asked) {
        (Exit::Fault(_), _) => Verdict::Crash,
        // Dialog programs give their answer as their status, and some programs quit by a signal to themselves.
        (_, Asked::Yes) | (Exit::Status(0), Asked::Perhaps) => Verdict::Quit,
        (Exit::Unknown, Asked::Perhaps) if asked_before == Asked::Yes => Verdict::Quit,
        (Exit::Status(0), Asked::No) => Verdict::Unasked,
        _ => Verdict::Crash,
    }
}

/// The end of a program's standard error, to follow a sentence. Its lines are marked, so none passes for deskhand's.
pub(crate) fn last_words(output: &str) -> String {
    let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    let marked = |line: &&str| format!("\n  | {}", cut(line, LINE_CHARS).replace(is_unsafe, " "));
    let last: String = lines[lines.len().saturating_sub(ERROR_LINES)..].iter().map(marked).collect();
    if last.is_empty() { last } else { format!(" The last of its standard error:{last}") }
}

#[cfg(test)]
mod tests {
    use super::Asked::{No, Perhaps, Yes};
    use super::Verdict::{Crash, Quit, Unasked};
    use super::*;

    #[test]
    fn an_end_is_judged_by_how_it_came_and_what_was_asked() {
        let cases = [
            (Exit::Status(0), [Unasked, Quit, Quit]),
            (Exit::Status(1), [Crash, Crash, Quit]),
            (Exit::Killed(String::new()), [Crash, Crash, Quit]),
            (Exit::Unknown, [Crash, Crash, Quit]),
            (Exit::Fault(String::new()), [Crash, Crash, Crash]),
        ];
        for (exit, verdicts) in cases {
            assert_eq!([No, Perhaps, Yes].map(|asked| verdict(&exit, asked, No)), verdicts, "{exit:?}");
        }
        assert_eq!(verdict(&Exit::Unknown, Perhaps, Yes), Quit);
        assert_eq!(verdict(&Exit::Status(1), Perhaps, Yes), Crash);
    }
}
