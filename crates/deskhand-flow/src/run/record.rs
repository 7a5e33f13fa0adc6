//! What happened, before it is masked and shaped into a report.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use deskhand_backend::About;
use deskhand_base::{Error, ErrorType};
use deskhand_protocol::{Outcome, Surface};
use jiff::Timestamp;

use crate::flow::Step;
use crate::report::Picture;

/// Whether the application did not do or show it. That makes a step `failed`, and any other kind an `error`.
pub(crate) fn is_failure(kind: ErrorType) -> bool {
    kind.exit_status() == 1
}

pub(crate) struct RunRecord {
    pub about: About,
    /// The backend of the steps that are for a web page.
    pub web_backend: &'static str,
    pub dry_run: bool,
    pub started_at: Timestamp,
    pub started: Instant,
    pub steps: Vec<StepRecord>,
    pub has_failed: bool,
    /// What ended the flow whatever its `stopOnFailure` says.
    pub halt: Option<Error>,
}

impl RunRecord {
    pub fn start(about: About, dry_run: bool) -> Self {
        let (started_at, started) = (Timestamp::now(), Instant::now());
        Self {
            about,
            web_backend: "",
            dry_run,
            started_at,
            started,
            steps: Vec::new(),
            has_failed: false,
            halt: None,
        }
    }

    pub fn backend_of(&self, step: &Step) -> &'static str {
        if step.surface == Surface::Desktop { self.about.name } else { self.web_backend }
    }
}

#[derive(Default)]
pub(crate) struct StepRecord {
    /// When it began and how long it took. A skipped step has neither.
    pub time: Option<(Timestamp, Duration)>,
    pub outcome: Outcome,
    /// Of the first so many of the step's assertions.
    pub assertions: Vec<Outcome>,
    pub screenshot: Option<PathBuf>,
    pub picture: Option<Picture>,
    pub notes: Vec<String>,
}

impl StepRecord {
    pub fn skipped(reason: Option<&str>) -> Self {
        Self { notes: reason.map(str::to_owned).into_iter().collect(), ..Self::default() }
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        std::iter::once(&self.outcome).chain(&self.assertions)
    }

    /// Which of `outcomes` decides the step: a guard or the environment before any mismatch, and else the first.
    pub fn decisive(&self) -> Option<(usize, &Error)> {
        let errors =
            self.outcomes().enumerate().filter_map(|(at, outcome)| Some((at, outcome.error.as_ref()?)));
        errors.min_by_key(|(_, error)| is_failure(error.kind))
    }

    pub fn error(&self) -> Option<&Error> {
        self.decisive().map(|(_, error)| error)
    }
}
