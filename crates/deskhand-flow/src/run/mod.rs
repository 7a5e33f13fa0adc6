//! Runs a flow. Steps become requests here; everything else, the guards included, is the engine's.

mod deadline;
mod pictures;
mod prompt;
mod record;
mod runner;

use deskhand_backend::Cancel;
use deskhand_base::Error;
use deskhand_engine::{Engine, Session};
use deskhand_os::Caller;
use deskhand_protocol::{RouteChoice, Surface, Target};
pub(crate) use record::{RunRecord, StepRecord, is_failure};

use crate::flow::Flow;
use crate::report::{Report, ReportFolder, StepReport};

pub struct RunOptions<'a> {
    pub caller: &'a Caller,
    pub cancel: &'a Cancel,
    /// If it names anything, it takes the place of the flow's `targetApp`.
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
    let mut record = RunRecord::start(engine.about(), options.dry_run);
    record.web_backend = engine.backend_name(Surface::Web(None));
    let mut runner = runner::Runner::new(flow, engine, options, folder);
    for (index, step) in flow.steps.iter().enumerate() {
        if record.halt.is_none() {
            record.halt = runner.check_stop().err();
        }
        let goes_on = record.halt.is_none() && !(flow.stop_on_failure && record.has_failed);
        let step_record = if goes_on {
            runner.run_step(index, step, index + 1 == flow.steps.len())
        } else {
            StepRecord::skipped(None)
        };
        if let Some(error) = step_record.error() {
            record.has_failed = true;
            record.halt = runner.ends_the_flow(error).then(|| error.clone());
        }
        on_step(&StepReport::new(step, &step_record, record.backend_of(step), runner.secrets()));
        record.steps.push(step_record);
    }
    // A later step may have shown that some text is a password, so the report is masked anew.
    let report = Report::new(flow, &record, folder, runner.secrets());
    crate::timeline::record(&report, options.caller);
    report
}

/// Runs a flow of one step in an agent's `session`, with no report. The agent sees a prompt that `close` meets,
/// so that is left to its next steps unless this `is_last` of its call.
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
    let report = StepReport::new(step, &record, engine.backend_name(step.surface), runner.secrets());
    *session = runner.into_session();
    Some(report)
}

/// The report of a flow for which there was no desktop.
pub fn not_started(flow: &Flow, error: Error, folder: &ReportFolder) -> Report {
    let mut record = RunRecord::start(Default::default(), false);
    record.halt = Some(error);
    record.steps = flow.steps.iter().map(|_| StepRecord::skipped(None)).collect();
    Report::new(flow, &record, folder, &flow.secrets)
}
