//! Distributes flows to jobs, and retries failed ones. The caller chooses each flow's desktop.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use deskhand_backend::{Cancel, millis};
use deskhand_base::{Error, Result};
use deskhand_os::lock;
use jiff::Timestamp;

use crate::flow::Flow;
use crate::report::{
    FlowAttempts, FlowResult, Pictures, Report, ReportFolder, StepReport, SuiteReport, span,
};

pub struct Entry<'a> {
    /// See `files::portable`.
    pub path: &'a str,
    pub flow: &'a Flow,
}

impl Entry<'_> {
    pub fn name(&self) -> String {
        self.flow.secrets.mask(&self.flow.name)
    }

    pub(super) fn untried(&self) -> FlowAttempts {
        FlowAttempts {
            path: self.path.to_owned(),
            row: self.flow.row,
            test_name: self.name(),
            attempts: Vec::new(),
        }
    }
}

pub struct Plan<'a> {
    pub entries: &'a [Entry<'a>],
    /// Each attempt's folder goes here.
    pub folder: &'a Path,
    pub pictures: Pictures,
    /// Each attempt gets a desktop of its own.
    pub is_private: bool,
    pub jobs: usize,
    pub retries: u32,
    pub cancel: &'a Cancel,
    /// Called from the jobs' threads.
    pub observe: &'a (dyn Fn(&Attempt<'_>, Event<'_>) + Sync),
}

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Started,
    Step(&'a StepReport),
    Ended { report: &'a Report, unsaved: Option<&'a Error>, will_retry: bool },
}

/// One run of one flow.
pub struct Attempt<'a> {
    pub entry: &'a Entry<'a>,
    pub folder: ReportFolder,
    /// How many attempts came before.
    pub retry: u32,
    mends: &'a [String],
    plan: &'a Plan<'a>,
}

pub struct Saved {
    pub(super) report: Report,
    pub(super) unsaved: Option<Error>,
    had_desktop: bool,
}

impl Attempt<'_> {
    pub fn on_step(&self, step: &StepReport) {
        (self.plan.observe)(self, Event::Step(step));
    }

    pub fn save(&self, mut report: Report) -> Saved {
        report.mends = self.mends.to_vec();
        report.place_in_suite(self.entry.path, self.retry);
        Saved { unsaved: self.folder.save(&report).err(), report, had_desktop: true }
    }

    /// Saves the report of an attempt for which there was no desktop.
    pub fn fail(&self, error: Error) -> Saved {
        Saved { had_desktop: false, ..self.save(crate::not_started(self.entry.flow, error, &self.folder)) }
    }
}

pub struct Finished {
    /// Not saved yet.
    pub report: SuiteReport,
    /// The error that ended the suite, if a flow's report folder could not be created.
    pub fatal_error: Option<Error>,
    pub has_unsaved: bool,
}

/// Calls `perform` for each attempt, on up to `plan.jobs` threads.
pub fn run(plan: &Plan<'_>, perform: Perform<'_>) -> Finished {
    let (started_at, started) = (Timestamp::now(), Instant::now());
    let tried = Mutex::new(plan.entries.iter().map(Entry::untried).collect());
    let queue = Queue { tried, ..Queue::default() };
    std::thread::scope(|scope| {
        for _ in 1..plan.jobs.min(plan.entries.len()) {
            // With fewer threads the suite only takes longer.
            let job = std::thread::Builder::new().name("job".into()).stack_size(STACK_BYTES);
            let _ = job.spawn_scoped(scope, || queue.work(plan, perform));
        }
        queue.work(plan, perform);
    });
    let (tried, time) = (queue.tried.into_inner().unwrap_or_else(PoisonError::into_inner), started.elapsed());
    Finished {
        report: SuiteReport::new(tried, span(started_at, time), millis(time)),
        fatal_error: queue.fatal_error.into_inner(),
        has_unsaved: queue.has_unsaved.into_inner(),
    }
}

/// One more attempt at a flow whose selectors have been replaced.
pub(super) fn rerun(
    plan: &Plan<'_>,
    entry: &Entry<'_>,
    retry: u32,
    mends: &[String],
    perform: Perform<'_>,
) -> Result<Saved> {
    let folder = ReportFolder::create(plan.folder, entry.flow)?.with_pictures(plan.pictures);
    let attempt = Attempt { entry, folder, retry, mends, plan };
    (plan.observe)(&attempt, Event::Started);
    let saved = perform(&attempt);
    (plan.observe)(
        &attempt,
        Event::Ended { report: &saved.report, unsaved: saved.unsaved.as_ref(), will_retry: false },
    );
    Ok(saved)
}

/// The same as the main thread, on which the first job runs.
const STACK_BYTES: usize = 8 << 20;
const FAILED_STARTS: usize = 3;

pub(super) type Perform<'a> = &'a (dyn Fn(&Attempt<'_>) -> Saved + Sync);

#[derive(Default)]
struct Queue {
    next: AtomicUsize,
    /// Consecutive attempts that got no desktop.
    failed_starts: AtomicUsize,
    has_ended: AtomicBool,
    has_unsaved: AtomicBool,
    fatal_error: std::sync::OnceLock<Error>,
    tried: Mutex<Vec<FlowAttempts>>,
}

impl Queue {
    fn work(&self, plan: &Plan<'_>, perform: Perform<'_>) {
        loop {
            let at = self.next.fetch_add(1, Ordering::Relaxed);
            // The first flow always starts, so that there is a report that says why nothing ran.
            let Some(entry) = plan.entries.get(at).filter(|_| at == 0 || self.goes_on(plan)) else { return };
            let attempts = self.try_flow(entry, plan, perform);
            lock(&self.tried)[at].attempts = attempts;
        }
    }

    fn goes_on(&self, plan: &Plan<'_>) -> bool {
        !self.has_ended.load(Ordering::Relaxed)
            && self.fatal_error.get().is_none()
            && plan.cancel.check().is_ok()
    }

    /// Whether the remaining flows would get no desktop either. A private one may fail to start by chance.
    fn has_no_desktop(&self, had_one: bool, is_private: bool) -> bool {
        if had_one {
            self.failed_starts.store(0, Ordering::Relaxed);
            return false;
        }
        self.failed_starts.fetch_add(1, Ordering::Relaxed) + 1 >= if is_private { FAILED_STARTS } else { 1 }
    }

    fn try_flow(&self, entry: &Entry<'_>, plan: &Plan<'_>, perform: Perform<'_>) -> Vec<Report> {
        let mut attempts = Vec::new();
        for retry in 0..=plan.retries {
            let folder = match ReportFolder::create(plan.folder, entry.flow) {
                Ok(folder) => folder.with_pictures(plan.pictures),
                Err(error) => {
                    self.fatal_error.get_or_init(|| error);
                    break;
                }
            };
            let attempt = Attempt { entry, folder, retry, mends: &[], plan };
            (plan.observe)(&attempt, Event::Started);
            let Saved { report, unsaved, had_desktop } = perform(&attempt);
            self.has_unsaved.fetch_or(unsaved.is_some(), Ordering::Relaxed);
            if self.has_no_desktop(had_desktop, plan.is_private) || report.result == FlowResult::Aborted {
                self.has_ended.store(true, Ordering::Relaxed);
            }
            // A flow that a guard refused is never retried.
            let may_pass = report.result == FlowResult::Failed || !had_desktop;
            let will_retry = may_pass && retry < plan.retries && self.goes_on(plan);
            (plan.observe)(&attempt, Event::Ended { report: &report, unsaved: unsaved.as_ref(), will_retry });
            attempts.push(report);
            if !will_retry {
                break;
            }
        }
        attempts
    }
}
