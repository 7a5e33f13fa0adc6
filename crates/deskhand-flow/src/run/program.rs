//! `exec`: judges a program by its exit status and by what it printed.

use deskhand_base::text::{excerpt, quote};
use deskhand_base::{ErrorType, Result};
use deskhand_protocol::{Outcome, Request, Target, results};

use super::checks::judge_text;
use super::runner::Runner;
use crate::flow::{Exec, Step, command_line};

const DEFAULT_TIMEOUT_MS: u64 = 30_000;

impl Runner<'_> {
    /// Also returns what the program printed, without its last line break.
    pub fn run_program(&mut self, step: &Step, exec: &Exec) -> (Outcome, Option<String>) {
        let launch = match exec.is_command_line {
            true => command_line::split_launch(&exec.launch, self.options.caller),
            false => exec.launch.clone(),
        };
        let (name, engine, mut finished) = (quote(&launch.program), self.engine, None);
        let request =
            Request { description: step.description.clone(), ..Request::new(launch, Target::default()) };
        let mut outcome =
            self.send(&request, self.timeout(step.timeout_ms, DEFAULT_TIMEOUT_MS), |request, session| {
                let outcome;
                (outcome, finished) = engine.run_program(request, &exec.input, session);
                outcome
            });
        let Some(finished) = finished else { return (outcome, None) };
        let printed = finished.stdout.replace("\r\n", "\n").trim_end_matches('\n').to_owned();
        let judged = self.judge_status(&name, exec, &finished).and_then(|()| {
            exec.output
                .as_ref()
                .map_or(Ok(()), |test| judge_text(&format!("What {name} printed"), test, &printed))
        });
        (outcome.success, outcome.error) = (judged.is_ok(), judged.err());
        (outcome, Some(printed))
    }

    fn judge_status(&self, name: &str, exec: &Exec, finished: &results::Finished) -> Result<()> {
        let status = finished.status.map(i32::cast_unsigned);
        if status == Some(exec.exit_status) {
            return Ok(());
        }
        let found = status.map_or_else(|| "a signal".to_owned(), |status| format!("status {status}"));
        let complaint = self.session.mask(&finished.stderr);
        let said = complaint
            .lines()
            .rfind(|line| !line.trim().is_empty())
            .map(|line| format!(" It said {}.", excerpt(line, 300)));
        Err(ErrorType::NotApplied
            .because(format!("{name} ended with {found}.{}", said.unwrap_or_default()))
            .with_mismatch(format!("status {}", exec.exit_status), found)
            .with_hint("The report has what it printed. If that status is right, give it as \"exitStatus\"."))
    }
}
