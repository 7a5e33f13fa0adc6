//! Reports: their format (ExecutionReport v1), their files, and their text, HTML and JUnit forms.
//!
//! Every field is always present. One that does not apply is `null` or empty.

mod excerpt;
mod folder;
pub mod html;
pub mod junit;
pub mod lines;
pub mod prune;
mod results;
mod step;
pub mod store;
mod suggestion;
mod suite;
mod template;
mod wording;

use std::path::PathBuf;
use std::time::Duration;

use deskhand_backend::millis;
use deskhand_base::{ErrorType, text};
use deskhand_engine::guard::secrets::Secrets;
pub use folder::{Pictures, ReportFolder};
pub(crate) use folder::{create_folder, save_file, save_json};
use jiff::Timestamp;
pub(crate) use results::{RunRecord, StepRecord, is_failure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use step::{Comparison, Moment, Picture, StepReport, StepStatus};
pub(crate) use suite::FlowAttempts;
pub use suite::{FlowStatus, Shards, SuiteFlow, SuiteReport};

use crate::flow::Flow;

pub(crate) const REPORT_FILE: &str = "report.json";
pub(crate) const SUITE_FILE: &str = "suite-report.json";
pub(crate) const HTML_FILE: &str = "report.html";
/// What `{{runDir}}` names, in an attempt's folder.
pub(crate) const RUN_FILES: &str = "files";
/// Locked for as long as a suite runs.
pub(crate) const RUNNING_FILE: &str = "running.lock";

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FlowResult {
    Passed,
    PassedWithWarnings,
    /// The application did not behave as expected, or the time ran out.
    Failed,
    /// A guard refused, or the environment is at fault.
    Error,
    /// Stopped by a signal or the kill switch.
    Aborted,
    /// The flow has `skip`.
    Skipped,
}

impl FlowResult {
    pub const fn label(self) -> &'static str {
        match self {
            Self::Passed => "PASSED",
            Self::PassedWithWarnings => "PASSED WITH WARNINGS",
            Self::Failed => "FAILED",
            Self::Error => "ERROR",
            Self::Aborted => "ABORTED",
            Self::Skipped => "SKIPPED",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    #[schemars(range(min = 1, max = 1))]
    pub schema_version: u32,
    pub test_name: String,
    /// The flow's file, if it came from one.
    pub flow_path: Option<String>,
    /// Its row of the flow's data, from 1.
    #[serde(default)]
    pub row: Option<u32>,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub skip_reason: Option<String>,
    /// The result is `passed`, `passed_with_warnings` or `skipped`.
    #[serde(default)]
    pub success: bool,
    pub result: FlowResult,
    /// How many failed attempts came before this one.
    #[serde(default)]
    pub retry: u32,
    /// The flow passed, but only on a retry.
    #[serde(default)]
    pub flaky: bool,
    /// The selectors that `run --mend` had replaced for this attempt.
    #[serde(default)]
    pub mends: Vec<String>,
    pub failed_step: Option<u32>,
    /// This and the next two fields describe the error that decided the result, which may belong to no step.
    pub error_type: Option<ErrorType>,
    pub error_message: Option<String>,
    pub hint: Option<String>,
    pub dry_run: bool,
    pub total_time_ms: u64,
    #[schemars(with = "String")]
    pub started_at: Timestamp,
    #[schemars(with = "String")]
    pub finished_at: Timestamp,
    pub backend_used: String,
    pub backend_version: String,
    pub machine_name: String,
    pub os_version: String,
    pub passed_count: usize,
    /// Includes steps with the status `error`.
    pub failed_count: usize,
    pub skipped_count: usize,
    /// Steps with the status `warning`.
    pub warning_count: usize,
    /// Warnings about the flow's text, such as an ignored key.
    #[serde(default)]
    pub warnings: Vec<String>,
    pub steps: Vec<StepReport>,
    pub screenshots: Vec<PathBuf>,
    /// The folder that `{{runDir}}` named, if the flow used it.
    #[serde(default)]
    pub run_dir: Option<PathBuf>,
    pub report_path: PathBuf,
    pub summary: String,
}

impl Report {
    pub(crate) fn new(flow: &Flow, record: &RunRecord, folder: &ReportFolder, secrets: &Secrets) -> Self {
        let backend = record.steps.first().map_or(record.about.name, |(step, _)| record.backend_of(step));
        let steps = record
            .steps
            .iter()
            .map(|(step, done)| StepReport::new(step, done, record.backend_of(step), secrets));
        let steps: Vec<_> = steps.collect();
        let count = |status| steps.iter().filter(|step| step.status == status).count();

        let error = record.error();
        let result = match error.map(|error| error.kind) {
            Some(ErrorType::Stopped) => FlowResult::Aborted,
            Some(kind) if is_failure(kind) => FlowResult::Failed,
            Some(_) => FlowResult::Error,
            None if flow.skip.is_some() => FlowResult::Skipped,
            None if count(StepStatus::Warning) > 0 => FlowResult::PassedWithWarnings,
            None => FlowResult::Passed,
        };
        let time = record.started.elapsed();
        let (started_at, finished_at) = span(record.started_at, time);
        let mut report = Self {
            schema_version: 1,
            test_name: secrets.mask(&flow.name),
            flow_path: None,
            row: flow.row,
            tags: flow.tags.clone(),
            skip_reason: flow.skip.as_deref().map(|reason| secrets.mask(reason)),
            success: error.is_none(),
            result,
            retry: 0,
            flaky: false,
            mends: Vec::new(),
            failed_step: steps.iter().find(|step| step.error_type.is_some()).map(|step| step.step),
            error_type: error.map(|error| error.kind),
            error_message: error.map(|error| secrets.mask(&error.message)),
            hint: error.and_then(|error| error.hint.as_deref()).map(|hint| secrets.mask(hint)),
            dry_run: record.dry_run,
            total_time_ms: millis(time),
            started_at,
            finished_at,
            backend_used: backend.to_owned(),
            backend_version: VERSION.to_owned(),
            machine_name: record.about.machine_name.clone(),
            os_version: record.about.os_version.clone(),
            passed_count: count(StepStatus::Passed),
            failed_count: count(StepStatus::Failed) + count(StepStatus::Error),
            skipped_count: count(StepStatus::Skipped),
            warning_count: count(StepStatus::Warning),
            warnings: flow.warnings.iter().map(|warning| secrets.mask(warning)).collect(),
            screenshots: steps.iter().filter_map(|step| step.screenshot.clone()).collect(),
            steps,
            run_dir: Some(folder.run_files()).filter(|folder| folder.exists()),
            report_path: folder.report_file(),
            summary: String::new(),
        };
        report.summary = report.summarize();
        report
    }

    /// As for a single command: 0, or the status of the error that decided the result.
    pub fn exit_status(&self) -> u8 {
        self.error_type.map_or(0, ErrorType::exit_status)
    }

    pub fn label(&self) -> &'static str {
        if self.flaky { "FLAKY" } else { self.result.label() }
    }

    pub fn html_path(&self) -> PathBuf {
        self.report_path.with_file_name(HTML_FILE)
    }

    pub(crate) fn place_in_suite(&mut self, flow_path: &str, retry: u32) {
        (self.flow_path, self.retry) = (Some(flow_path.to_owned()), retry);
        self.flaky = retry > 0 && self.exit_status() == 0 && self.mends.is_empty();
        self.summary = self.summarize();
    }

    pub fn counts(&self) -> String {
        let Self { passed_count, failed_count, warning_count, skipped_count, .. } = self;
        let of_text = match self.warnings.len() {
            0 => String::new(),
            count => format!(" (and {} about the flow's text)", text::counted(count, "warning")),
        };
        format!(
            "{passed_count} passed, {failed_count} failed, {warning_count} warnings, {skipped_count} skipped{of_text}"
        )
    }

    fn summarize(&self) -> String {
        let Self { test_name, total_time_ms, backend_used, .. } = self;
        let (result, counts) = (self.label(), self.counts());
        let mut summary =
            format!("Flow '{test_name}': {result}\n  {counts}\n  Total time: {total_time_ms}ms");
        summary += &format!("\n  Backend: {backend_used} {VERSION}");
        if self.dry_run {
            summary += "\n  Dry run: nothing was sent";
        }
        if let Some(message) = &self.error_message {
            summary += &format!("\n  Cause: {message}");
        }
        summary
    }
}

/// The JSON Schema of `report.json` and `suite-report.json`. Later releases may add fields to version 1.
pub fn report_schema() -> serde_json::Value {
    /// What `deskhand run` writes for one flow, or for a suite.
    #[derive(JsonSchema)]
    #[schemars(untagged, title = "deskhand report, version 1")]
    #[expect(dead_code, reason = "only its schema is wanted")]
    enum Either {
        Flow(Box<Report>),
        Suite(Box<SuiteReport>),
    }
    // Strict validators refuse formats that only Rust knows, such as `uint32`.
    let no_formats = schemars::transform::RecursiveTransform(|schema: &mut schemars::Schema| {
        drop(schema.remove("format"))
    });
    let settings = schemars::generate::SchemaSettings::draft07().for_serialize().with_transform(no_formats);
    settings.into_generator().into_root_schema_for::<Either>().to_value()
}

/// A start and an end in whole milliseconds, because not every reader of dates takes nanoseconds.
pub(crate) fn span(start: Timestamp, time: Duration) -> (Timestamp, Timestamp) {
    let start = Timestamp::from_millisecond(start.as_millisecond()).unwrap_or(start);
    (start, start.checked_add(Duration::from_millis(millis(time))).unwrap_or(start))
}
