//! The raw results of a run, before they are masked and turned into a report.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use deskhand_backend::About;
use deskhand_base::{Error, ErrorType};
use deskhand_protocol::{Outcome, Surface};
use jiff::Timestamp;

use super::{Comparison, Picture};
use crate::flow::{Section, Step};

/// Whether the application is at fault. Such a step is `failed`, and a step with any other error is `error`.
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
    /// In the order in which they ended, with their variables filled in.
    pub steps: Vec<(Arc<Step>, StepRecord)>,
    /// The error that ended the flow regardless of `stopOnFailure`.
    pub fatal_error: Option<Error>,
    /// A program has sent the steps, and may have expected their errors. So only `fatal_error` decides.
    pub is_scripted: bool,
}

impl RunRecord {
    pub fn start(about: About, web_backend: &'static str, dry_run: bool) -> Self {
        let (started_at, started) = (Timestamp::now(), Instant::now());
        Self {
            about,
            web_backend,
            dry_run,
            started_at,
            started,
            steps: Vec::new(),
            fatal_error: None,
            is_scripted: false,
        }
    }

    /// The error that decides the run. One from `after` does so only if there is no other.
    pub fn error(&self) -> Option<&Error> {
        let errors = self
            .steps
            .iter()
            .filter_map(|(step, record)| Some((step.section == Some(Section::After), record.error()?)));
        let first = errors.min_by_key(|(is_after, error)| (*is_after, is_failure(error.kind)));
        self.fatal_error.as_ref().or(first.filter(|_| !self.is_scripted).map(|(_, error)| error))
    }

    pub fn backend_of(&self, step: &Step) -> &'static str {
        if step.surface == Surface::Desktop { self.about.name } else { self.web_backend }
    }
}

#[derive(Default)]
pub(crate) struct StepRecord {
    /// The start and the duration. `None` for a skipped step.
    pub time: Option<(Timestamp, Duration)>,
    pub outcome: Outcome,
    /// The outcomes of the assertions that ran, in order.
    pub assertions: Vec<Outcome>,
    /// By the indexes of their assertions.
    pub comparisons: BTreeMap<usize, Comparison>,
    pub screenshot: Option<PathBuf>,
    pub picture: Option<Picture>,
    pub notes: Vec<String>,
}

impl StepRecord {
    pub fn skipped(reason: Option<&str>) -> Self {
        Self { notes: reason.map(str::to_owned).into_iter().collect(), ..Self::default() }
    }

    /// Fails a step whose own command has passed.
    pub fn fail(&mut self, error: Error) {
        (self.outcome.success, self.outcome.error) = (false, Some(error));
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        std::iter::once(&self.outcome).chain(&self.assertions)
    }

    /// The error that decides the step, and its index in `outcomes`: the first guard or environment error, or else the first.
    pub fn decisive(&self) -> Option<(usize, &Error)> {
        let errors =
            self.outcomes().enumerate().filter_map(|(at, outcome)| Some((at, outcome.error.as_ref()?)));
        errors.min_by_key(|(_, error)| is_failure(error.kind))
    }

    pub fn error(&self) -> Option<&Error> {
        self.decisive().map(|(_, error)| error)
    }
}
