//! A step's assertions. Each waits until it holds.

use std::path::Path;
use std::time::{Duration, Instant};

use deskhand_backend::millis;
use deskhand_base::{ErrorType, Result};
use deskhand_protocol::{Command, DEFAULT_TIMEOUT_MS, Outcome, Output, TextTest, results};

use super::rows;
use super::runner::Runner;
use super::values::text_of;
use crate::flow::{Assertion, Check, ExpectedRows, Step};
use crate::report::{StepRecord, is_failure};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

impl Runner<'_> {
    pub fn check(
        &mut self,
        index: usize,
        step: &Step,
        assertion: &Assertion,
        printed: Option<&str>,
        record: &mut StepRecord,
    ) -> Outcome {
        let (started, timeout_ms, mut diff) = (Instant::now(), assertion.timeout_ms, Vec::new());
        let seen = match &assertion.check {
            Check::Screen(condition) => {
                return self.execute(
                    Command::Assert(condition.clone().into()),
                    self.application_of(step),
                    timeout_ms,
                    None,
                );
            }
            Check::Output(test) => self.await_output(index, step, timeout_ms, record, |outcome| {
                let text = text_of(outcome, printed)?;
                judge_text("The step's output", test, &text).map(|()| text)
            }),
            Check::Rows(command, expected) => self.check_rows(step, command, expected, timeout_ms, &mut diff),
            Check::File(path, test) => {
                self.poll(timeout_ms, |runner, _| runner.check_file(path, test.as_ref()))
            }
            Check::Picture(baseline) => self.check_picture(index, step, baseline, timeout_ms, record),
        };
        let mut outcome = match seen {
            Ok(text) => Outcome {
                success: true,
                action: "assert".into(),
                output: Some(Output::Text(results::Text { text })),
                ..Outcome::default()
            },
            Err(error) => Outcome { changes: Some(diff), ..Outcome::failure("assert", error) },
        };
        outcome.diagnostics.duration_ms = millis(started.elapsed());
        outcome
    }

    /// Repeats `attempt`, which is given the milliseconds that are left, for as long as waiting may help.
    pub fn poll<T>(
        &mut self,
        timeout_ms: Option<u32>,
        mut attempt: impl FnMut(&mut Self, Option<u32>) -> Result<T>,
    ) -> Result<T> {
        let (end, mut pause) = (Instant::now() + self.timeout(timeout_ms, DEFAULT_TIMEOUT_MS), FIRST_PAUSE);
        loop {
            let left = end.saturating_duration_since(Instant::now());
            let error = match attempt(self, millis(left).try_into().ok()) {
                Ok(found) => return Ok(found),
                Err(error) => error,
            };
            let is_final =
                !is_failure(error.kind) || error.is(ErrorType::AppCrashed) || self.ends_the_flow(&error);
            if is_final || left.is_zero() {
                return Err(error);
            }
            match self.pause(pause.min(end.saturating_duration_since(Instant::now()))) {
                Err(stop) if stop.is(ErrorType::Timeout) => return Err(self.attribute_to_deadline(error)),
                paused => paused?,
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    fn check_rows(
        &mut self,
        step: &Step,
        command: &Command,
        expected: &ExpectedRows,
        timeout_ms: Option<u32>,
        diff: &mut Vec<String>,
    ) -> Result<String> {
        if expected.rows.iter().flatten().any(|cell| self.session.mask(cell) != *cell) {
            let error = ErrorType::InvalidParameter
                .because("Rows are read with their secrets masked, so a secret cannot be expected in them.");
            return Err(error.with_hint("Check that cell with text_equals."));
        }
        self.poll(timeout_ms, |runner, left| {
            diff.clear();
            let mut outcome = runner.execute(command.clone(), runner.application_of(step), left, None);
            if outcome.error.is_none() {
                text_of(&outcome, None)?;
            }
            rows::compare(expected, &outcome.take_result()?, diff)
        })
    }

    fn check_file(&mut self, path: &Path, test: Option<&TextTest>) -> Result<String> {
        let text = self.engine.read_file(path, test.is_some(), &self.folder.run_files(), &mut self.session);
        let Some(text) = text.map_err(|error| self.attribute_to_deadline(error))? else {
            let error = ErrorType::NotApplied.because(format!("There is no file {}.", path.display()));
            return Err(error
                .with_mismatch("a file", "none")
                .with_hint("A relative path starts at the folder in which deskhand runs."));
        };
        let Some(test) = test else { return Ok("it exists".into()) };
        judge_text(&format!("The file {}", path.display()), test, &text).map(|()| text)
    }
}

pub(super) fn judge_text(subject: &str, test: &TextTest, text: &str) -> Result<()> {
    if test.holds(text)? {
        return Ok(());
    }
    let message = format!("{subject} {} the expected text.", test.failure());
    Err(ErrorType::NotApplied.because(message).with_mismatch(&test.expected, text))
}
