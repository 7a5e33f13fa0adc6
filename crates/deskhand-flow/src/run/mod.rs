//! Runs a flow by turning its steps into requests. The engine does the rest, including the guards.

mod deadline;
mod pictures;
mod prompt;
mod runner;
mod timeline;

use deskhand_backend::Cancel;
use deskhand_base::Error;
use deskhand_engine::{Engine, Session};
use deskhand_os::Caller;
use deskhand_protocol::{RouteChoice, Surface, Target};

use crate::flow::Flow;
use crate::report::{Report, ReportFolder, RunRecord, StepRecord, StepReport};

pub struct RunOptions<'a> {
    pub caller: &'a Caller,
    pub cancel: &'a Cancel,
    /// Overrides the flow's `targetApp`, unless it is empty.
    pub target: Target,
    /// For steps and assertions that have no `timeoutMs`.
    pub timeout_ms: Option<u64>,
    pub route: RouteChoice,
    pub dry_run: bool,
}

/// Calls `on_step` as each step ends. Screenshots go to `folder`; saving the report is up to the caller.
pub fn run(
    flow: &Flow,
    engine: &Engine,
    options: &RunOptions<'_>,
    folder: &ReportFolder,
    on_step: &mut dyn FnMut(&StepReport),
) -> Report {
    let mut record = RunRecord::start(engine.about(), engine.backend_name(Surface::Web), options.dry_run);
    let (mut runner, mut has_failed) = (runner::Runner::new(flow, engine, options, folder), false);
    for (index, step) in flow.steps.iter().enumerate() {
        if record.fatal_error.is_none() {
            record.fatal_error = runner.check_stop().err();
        }
        let goes_on = record.fatal_error.is_none() && !(flow.stop_on_failure && has_failed);
        let step_record = if goes_on {
            runner.run_step(index, step, index + 1 == flow.steps.len())
        } else {
            StepRecord::skipped(None)
        };
        if let Some(error) = step_record.error() {
            has_failed = true;
            record.fatal_error = runner.ends_the_flow(error).then(|| error.clone());
        }
        on_step(&StepReport::new(step, &step_record, record.backend_of(step), runner.session.secrets_mut()));
        record.steps.push(step_record);
    }
    // A later step may have revealed that some text is a password, so all steps are masked again.
    let report = Report::new(flow, &record, folder, runner.session.secrets_mut());
    timeline::record(&report, options.caller);
    report
}

/// Runs a flow of one step in an agent's `session`, and saves no report. If `close` opens a prompt, the step
/// fails only if it `is_last` of the agent's call, since the following steps may answer the prompt.
pub fn run_step(
    flow: &Flow,
    engine: &Engine,
    options: &RunOptions<'_>,
    folder: &ReportFolder,
    session: &mut Session,
    is_last: bool,
) -> Option<StepReport> {
    let step = flow.steps.first()?;
    let mut runner = runner::Runner::new(flow, engine, options, folder).continuing(session);
    let record = runner.run_step(0, step, is_last);
    *session = runner.session;
    Some(StepReport::new(step, &record, engine.backend_name(step.surface), session.secrets_mut()))
}

/// The report of a flow that could not start, because there was no desktop.
pub fn not_started(flow: &Flow, error: Error, folder: &ReportFolder) -> Report {
    let mut record = RunRecord::start(Default::default(), "", false);
    record.fatal_error = Some(error);
    record.steps = flow.steps.iter().map(|_| StepRecord::skipped(None)).collect();
    Report::new(flow, &record, folder, &flow.secrets)
}
