//! Runs a flow by turning its steps into requests. The engine does the rest, including the guards.

mod baseline;
mod checks;
mod deadline;
mod journal;
mod pictures;
mod program;
mod prompt;
mod rows;
mod runner;
mod timeline;
mod values;
mod whenever;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;

use deskhand_backend::Cancel;
use deskhand_base::{Error, Result};
use deskhand_engine::{Engine, Session};
use deskhand_os::Caller;
use deskhand_protocol::{RouteChoice, Surface, Target};

pub use self::journal::Journal;
use self::runner::Runner;
use crate::flow::{Flow, Section};
use crate::report::{FlowResult, Report, ReportFolder, RunRecord, StepRecord, StepReport};

pub struct RunOptions<'a> {
    pub caller: &'a Caller,
    pub cancel: &'a Cancel,
    /// Overrides the flow's `targetApp`, unless it is empty.
    pub target: Target,
    /// For steps and assertions that have no `timeoutMs`.
    pub timeout_ms: Option<u64>,
    pub route: RouteChoice,
    pub dry_run: bool,
    /// With this, `screenshot_matches` saves what it sees as its baseline. It holds the files that the run has settled.
    pub updated_baselines: Option<&'a Mutex<BTreeSet<PathBuf>>>,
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
    let mut runner = Runner::new(flow, engine, options, folder);
    let steps = if flow.skip.is_some() { &[] } else { &flow.steps[..] };
    let last = steps.iter().rposition(|step| step.skip.is_none());
    let (mut is_halted, mut is_after) = (false, false);
    let mut recent_pictures = pictures::RecentPictures::default();
    for (index, step) in steps.iter().enumerate() {
        if step.section == Some(Section::After) && !is_after {
            (is_after, is_halted) =
                (true, record.fatal_error.as_ref().is_some_and(|error| error.kind.is_guard()));
            runner.restart_deadline();
        }
        // What goes wrong in `after` does not take the place of an earlier failure.
        let may_decide = !is_after || record.error().is_none();
        if !is_halted && let Err(error) = runner.check_stop() {
            (is_halted, record.fatal_error) =
                (true, if may_decide { Some(error) } else { record.fatal_error });
        }
        let (step, done) = match &step.skip {
            None if !is_halted => runner.run_step(index, step, Some(index) == last),
            reason => (step.clone(), StepRecord::skipped(reason.as_deref())),
        };
        if let Some(error) = done.error() {
            let is_fatal = runner.ends_the_flow(error);
            is_halted =
                is_fatal || step.section.map_or(flow.stop_on_failure, |section| section == Section::Before);
            record.fatal_error =
                if is_fatal && may_decide { Some(error.clone()) } else { record.fatal_error };
        }
        for (step, done) in std::mem::take(&mut runner.handled).into_iter().chain([(step, done)]) {
            on_step(&StepReport::new(&step, &done, record.backend_of(&step), runner.session.secrets_mut()));
            record.steps.push((step, done));
            if !folder.keeps_every_picture() {
                recent_pictures.add_last(&mut record.steps);
            }
        }
    }
    // A later step may have revealed that some text is a password, so all steps are masked again.
    let report = Report::new(flow, &record, folder, runner.session.secrets_mut());
    timeline::record(&report, options.caller);
    report
}

/// Runs the tests of one file in turn, until one is stopped. Returns the report of the first that failed, or
/// else of the first, and all the reports.
pub fn run_each(
    tests: &[Flow],
    mut run: impl FnMut(&Flow) -> Result<Report>,
) -> Result<(Report, Vec<Report>)> {
    let mut reports: Vec<Report> = Vec::new();
    for test in tests {
        if reports.last().is_none_or(|last| last.result != FlowResult::Aborted) {
            reports.push(run(test)?);
        }
    }
    let decisive = reports.iter().min_by_key(|report| report.success).cloned();
    Ok((decisive.ok_or_else(|| Error::bug("The flow has no test."))?, reports))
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
    let mut runner = Runner::new(flow, engine, options, folder).continuing(session);
    let first = flow.steps.first()?;
    let (step, record) = match &first.skip {
        Some(reason) => (first.clone(), StepRecord::skipped(Some(reason))),
        None => runner.run_step(0, first, is_last),
    };
    *session = runner.session;
    Some(StepReport::new(&step, &record, engine.backend_name(step.surface), session.secrets_mut()))
}

/// The report of a flow that could not start, because there was no desktop.
pub fn not_started(flow: &Flow, error: Error, folder: &ReportFolder) -> Report {
    let mut record = RunRecord::start(Default::default(), "", false);
    record.fatal_error = Some(error);
    record.steps = flow.steps.iter().map(|step| (step.clone(), StepRecord::skipped(None))).collect();
    Report::new(flow, &record, folder, &flow.secrets)
}
