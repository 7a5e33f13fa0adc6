//! Hands flows to jobs, and tries failed ones again. Which desktop a flow gets is up to the caller.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use deskhand_backend::{Cancel, millis};
use deskhand_base::Error;
use deskhand_os::lock;
use jiff::Timestamp;

use super::SuiteReport;
use super::report::Tried;
use crate::flow::Flow;
use crate::report::{FlowResult, Pictures, Report, ReportFolder, StepReport, span};

pub struct Entry<'a> {
    /// See `files::portable`.
    pub path: &'a str,
    pub flow: &'a Flow,
}

impl Entry<'_> {
    pub fn name(&self) -> String {
        self.flow.secrets.mask(&self.flow.name)
    }

    pub(super) fn untried(&self) -> Tried {
        Tried { path: self.path.to_owned(), test_name: self.name(), attempts: Vec::new() }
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
    plan: &'a Plan<'a>,
}

pub struct Saved {
    report: Report,
    unsaved: Option<Error>,
    had_desktop: bool,
}

impl Attempt<'_> {
    pub fn on_step(&self, step: &StepReport) {
        (self.plan.observe)(self, Event::Step(step));
    }

    pub fn save(&self, mut report: Report) -> Saved {
        report.place_in_suite(self.entry.path, self.retry);
        Saved { unsaved: self.folder.save(&report).err(), report, had_desktop: true }
    }

    /// Saves the report of an attempt for which there was no desktop.
    pub fn give_up(&self, error: Error) -> Saved {
        Saved { had_desktop: false, ..self.save(crate::not_started(self.entry.flow, error, &self.folder)) }
    }
}

pub struct Finished {
    /// Not saved yet.
    pub report: SuiteReport,
    /// Why a flow had no folder for its report, which ended the suite.
    pub halt: Option<Error>,
    pub has_unsaved: bool,
}

/// Calls `perform` for each attempt, on up to `plan.jobs` threads.
pub fn run(plan: &Plan<'_>, perform: &(dyn Fn(&Attempt<'_>) -> Saved + Sync)) -> Finished {
    let (started_at, started) = (Timestamp::now(), Instant::now());
    let queue = Queue {
        plan,
        perform,
        next: AtomicUsize::new(0),
        failed_starts: AtomicUsize::new(0),
        has_ended: AtomicBool::new(false),
        has_unsaved: AtomicBool::new(false),
        halt: Default::default(),
        tried: Mutex::new(plan.entries.iter().map(Entry::untried).collect()),
    };
    std::thread::scope(|scope| {
        for _ in 1..plan.jobs.min(plan.entries.len()) {
            // With fewer threads the suite only takes longer.
            let _ = std::thread::Builder::new()
                .name("job".into())
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, || queue.work());
        }
        queue.work();
    });
    let (tried, time) = (queue.tried.into_inner().unwrap_or_else(PoisonError::into_inner), started.elapsed());
    Finished {
        report: SuiteReport::new(tried, span(started_at, time), millis(time)),
        halt: queue.halt.into_inner(),
        has_unsaved: queue.has_unsaved.into_inner(),
    }
}

/// As much as the first job has on the main thread.
const STACK_BYTES: usize = 8 << 20;
const FAILED_STARTS: usize = 3;

struct Queue<'a> {
    plan: &'a Plan<'a>,
    perform: &'a (dyn Fn(&Attempt<'_>) -> Saved + Sync),
    next: AtomicUsize,
    /// In a row.
    failed_starts: AtomicUsize,
    has_ended: AtomicBool,
    has_unsaved: AtomicBool,
    halt: std::sync::OnceLock<Error>,
    tried: Mutex<Vec<Tried>>,
}

impl Queue<'_> {
    fn work(&self) {
        loop {
            let at = self.next.fetch_add(1, Ordering::Relaxed);
            // The first flow starts in any case, so that its report says why it did nothing.
            let Some(entry) = self.plan.entries.get(at).filter(|_| at == 0 || self.goes_on()) else { return };
            let attempts = self.try_flow(entry);
            lock(&self.tried)[at].attempts = attempts;
        }
    }

    fn goes_on(&self) -> bool {
        !self.has_ended.load(Ordering::Relaxed)
            && self.halt.get().is_none()
            && self.plan.cancel.check().is_ok()
    }

    /// Whether the other flows would only say the same. One private desktop may fail to start by bad luck.
    fn has_no_desktop(&self, had_one: bool) -> bool {
        if had_one {
            self.failed_starts.store(0, Ordering::Relaxed);
            return false;
        }
        self.failed_starts.fetch_add(1, Ordering::Relaxed) + 1
            >= if self.plan.is_private { FAILED_STARTS } else { 1 }
    }

    fn try_flow(&self, entry: &Entry<'_>) -> Vec<Report> {
        let (plan, mut attempts) = (self.plan, Vec::new());
        for retry in 0..=plan.retries {
            let folder = match ReportFolder::create(plan.folder, entry.flow) {
                Ok(folder) => folder.with_pictures(plan.pictures),
                Err(error) => {
                    self.halt.get_or_init(|| error);
                    break;
                }
            };
            let attempt = Attempt { entry, folder, retry, plan };
            (plan.observe)(&attempt, Event::Started);
            let Saved { report, unsaved, had_desktop } = (self.perform)(&attempt);
            self.has_unsaved.fetch_or(unsaved.is_some(), Ordering::Relaxed);
            if self.has_no_desktop(had_desktop) || report.result == FlowResult::Aborted {
                self.has_ended.store(true, Ordering::Relaxed);
            }
            // What a guard has refused is never tried again.
            let may_pass = report.result == FlowResult::Failed || !had_desktop;
            let will_retry = may_pass && retry < plan.retries && self.goes_on();
            (plan.observe)(&attempt, Event::Ended { report: &report, unsaved: unsaved.as_ref(), will_retry });
            attempts.push(report);
            if !will_retry {
                break;
            }
        }
        attempts
    }
}
