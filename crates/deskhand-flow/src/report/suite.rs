//! `suite-report.json`, version 1.

use std::path::{Path, PathBuf};

use deskhand_backend::millis;
use deskhand_base::Result;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FlowResult, HTML_FILE, Report, SUITE_FILE, html, lines, save_file, save_json};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SuiteReport {
    #[schemars(range(min = 1, max = 1))]
    pub schema_version: u32,
    /// Every flow without `skip` passed, possibly on a retry, and no merged shard is missing.
    pub success: bool,
    /// False while the suite runs, and permanently if it was killed.
    pub finished: bool,
    pub dry_run: bool,
    pub passed_count: usize,
    pub flaky_count: usize,
    pub failed_count: usize,
    /// Flows that did not run, because they have `skip` or the suite was stopped.
    pub skipped_count: usize,
    #[schemars(with = "String")]
    pub started_at: Timestamp,
    #[schemars(with = "String")]
    pub finished_at: Timestamp,
    /// Wall-clock time. For merged reports, the longest of them.
    pub total_time_ms: u64,
    pub shards: Option<Shards>,
    /// The shards that `reports merge` was not given.
    pub missing_shards: Vec<u16>,
    pub flows: Vec<SuiteFlow>,
    /// The report of every attempt, in the order of the flows.
    pub reports: Vec<Report>,
    pub report_path: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SuiteFlow {
    pub path: String,
    /// Its row of the flow's data, from 1.
    #[serde(default)]
    pub row: Option<u32>,
    pub test_name: String,
    pub status: FlowStatus,
    /// Indexes into `reports`. The last one decides.
    pub attempts: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FlowStatus {
    Failed,
    Flaky,
    Skipped,
    Passed,
}

/// Which parts of a split suite a report covers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shards {
    /// Counted from 1.
    pub indexes: Vec<u16>,
    pub count: u16,
    /// A hash of the whole suite's list of flows. Shards can be merged only if it is equal.
    pub fingerprint: String,
}

/// A flow with the reports of its attempts.
pub(crate) struct FlowAttempts {
    pub path: String,
    pub row: Option<u32>,
    pub test_name: String,
    pub attempts: Vec<Report>,
}

impl SuiteFlow {
    pub(crate) fn with_attempts(&self, attempts: Vec<Report>) -> FlowAttempts {
        FlowAttempts { path: self.path.clone(), row: self.row, test_name: self.test_name.clone(), attempts }
    }
}

impl SuiteReport {
    pub(crate) fn new(tried: Vec<FlowAttempts>, span: (Timestamp, Timestamp), total_time_ms: u64) -> Self {
        let (mut flows, mut reports) = (Vec::new(), Vec::new());
        for FlowAttempts { path, row, test_name, attempts } in tried {
            let status = match attempts.last() {
                None => FlowStatus::Skipped,
                Some(last) if last.exit_status() != 0 => FlowStatus::Failed,
                Some(last) if last.result == FlowResult::Skipped => FlowStatus::Skipped,
                Some(last) if last.flaky => FlowStatus::Flaky,
                Some(_) => FlowStatus::Passed,
            };
            let first = reports.len();
            reports.extend(attempts);
            flows.push(SuiteFlow {
                path,
                row,
                test_name,
                status,
                attempts: (first..reports.len()).collect(),
            });
        }
        let count = |status| flows.iter().filter(|flow| flow.status == status).count();
        Self {
            schema_version: 1,
            success: count(FlowStatus::Failed) == 0 && flows.iter().all(|flow| !flow.attempts.is_empty()),
            finished: true,
            dry_run: reports.iter().any(|report| report.dry_run),
            passed_count: count(FlowStatus::Passed),
            flaky_count: count(FlowStatus::Flaky),
            failed_count: count(FlowStatus::Failed),
            skipped_count: count(FlowStatus::Skipped),
            started_at: span.0,
            finished_at: span.1,
            total_time_ms,
            shards: None,
            missing_shards: Vec::new(),
            flows,
            reports,
            report_path: PathBuf::new(),
        }
    }

    /// A flow's report as a suite of one.
    pub fn of_flow(report: Report) -> Self {
        let (span, time, test_name) =
            ((report.started_at, report.finished_at), report.total_time_ms, report.test_name.clone());
        let path = report.flow_path.clone().unwrap_or_else(|| test_name.clone());
        Self::new(vec![FlowAttempts { path, row: report.row, test_name, attempts: vec![report] }], span, time)
    }

    /// Adds the flows' reports to the report of a suite that has not finished.
    pub(crate) fn with_reports(self, mut reports: Vec<Report>) -> Self {
        reports.sort_by_key(|report| report.retry);
        let last = reports.iter().map(|report| report.finished_at).fold(self.started_at, Timestamp::max);
        let tried = |flow: SuiteFlow| {
            let is_own = |report: &mut Report| {
                report.flow_path.as_ref() == Some(&flow.path) && report.test_name == flow.test_name
            };
            flow.with_attempts(reports.extract_if(.., is_own).collect())
        };
        let time = millis(last.duration_since(self.started_at).unsigned_abs());
        let rebuilt = Self::new(self.flows.into_iter().map(tried).collect(), (self.started_at, last), time);
        Self {
            success: false,
            finished: false,
            shards: self.shards,
            report_path: self.report_path,
            ..rebuilt
        }
    }

    /// Writes `suite-report.json` and `report.html`.
    pub(crate) fn save(&mut self, folder: &Path) -> Result<()> {
        self.report_path = folder.join(SUITE_FILE);
        save_json(&self.report_path, self)?;
        save_file(&self.html_path(), html::of_suite(self)?.as_bytes())
    }

    pub fn html_path(&self) -> PathBuf {
        self.report_path.with_file_name(HTML_FILE)
    }

    pub fn attempts<'s>(&'s self, flow: &'s SuiteFlow) -> impl Iterator<Item = &'s Report> {
        flow.attempts.iter().filter_map(|&at| self.reports.get(at))
    }

    /// The highest of its flows' statuses, and 1 for a suite that is only incomplete.
    pub fn exit_status(&self) -> u8 {
        let statuses =
            self.flows.iter().filter_map(|flow| self.attempts(flow).last()).map(Report::exit_status);
        statuses.fold(u8::from(!self.success), u8::max)
    }

    pub fn title(&self) -> String {
        match &self.shards {
            Some(Shards { indexes, count, .. }) if indexes.len() == 1 && self.missing_shards.is_empty() => {
                format!("Suite, shard {} of {count}", indexes[0])
            }
            _ => "Suite".into(),
        }
    }

    pub fn counts(&self) -> String {
        let Self { passed_count, flaky_count, failed_count, skipped_count, .. } = self;
        let flaky = if *flaky_count > 0 { format!("{flaky_count} flaky, ") } else { String::new() };
        let dry_run = if self.dry_run { lines::DRY_RUN } else { "" };
        format!("{passed_count} passed, {flaky}{failed_count} failed, {skipped_count} not run{dry_run}")
    }

    /// A message that says why the report is incomplete, if it is.
    pub fn incompleteness(&self) -> Option<String> {
        let missing: Vec<_> = self.missing_shards.iter().map(u16::to_string).collect();
        let plural = if missing.len() == 1 { "" } else { "s" };
        let shards = self.shards.as_ref().filter(|_| !missing.is_empty());
        let lost = shards.map(|shards| {
            format!("There is no report of shard{plural} {} of {}.", missing.join(", "), shards.count)
        });
        let killed = (!self.finished).then(|| "A run was killed, or has not ended yet.".to_owned());
        lost.into_iter().chain(killed).reduce(|lost, killed| format!("{lost} {killed}"))
    }
}
