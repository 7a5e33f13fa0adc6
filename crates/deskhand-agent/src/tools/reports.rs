//! Reports, cut down to what a model needs.

use std::path::Path;

use deskhand_base::Result;
use deskhand_base::text::excerpt;
use deskhand_flow::Report;
use deskhand_flow::store::{self, Listing, Stored, Summary};
use deskhand_flow::suite::SuiteReport;
use serde_json::{Value, json};

use super::arguments::invalid;
use super::reply::pick;
use super::{Call, Reply, Toolbox};

#[rustfmt::skip]
const REPORT_KEYS: &[&str] = &[
    "testName", "result", "failedStep", "errorType", "errorMessage", "hint", "passedCount", "failedCount",
    "warningCount", "warnings", "skippedCount", "totalTimeMs", "dryRun", "skipReason", "runDir", "reportPath",
];
#[rustfmt::skip]
const FAILED_STEP_KEYS: &[&str] = &[
    "step", "section", "file", "line", "action", "selector", "status", "errorType", "error", "expected", "found", "candidates", "suggestion",
    "changes", "assertionResults", "warningCode", "diagnostics", "output", "screenshot", "downloads",
];
const PASSED_STEP_KEYS: &[&str] =
    &["step", "section", "action", "status", "output", "screenshot", "downloads"];
/// In a flow with more steps, passed and skipped steps with no output or download are only counted.
const LISTED_STEPS: usize = 30;

impl Toolbox {
    pub(super) fn list_reports(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let reports = self.home().reports();
        if let Some(wanted) = call.arguments.text("name") {
            let folder = store::named(&reports, &wanted).ok_or_else(|| {
                let message = format!("No report has the \"name\" {}.", excerpt(&wanted, 80));
                invalid(message, "Leave it out to list them.")
            })?;
            let report = match Stored::load(&folder)? {
                Stored::Flow(report) => digest(&report),
                Stored::Suite(suite) => suite_digest(&suite, &wanted),
            };
            return Ok(Reply::json(json!({"report": report})));
        }
        let limit = call.arguments.count("limit").filter(|&limit| limit > 0).unwrap_or(10) as usize;
        let line = |run: &Summary| pick(&json!(run), &["name", "testName", "result", "summary", "startedAt"]);
        let Listing { runs, warnings } = store::list(&reports, limit);
        let warnings = Some(warnings).filter(|warnings| !warnings.is_empty());
        Ok(Reply::json(json!({"reports": runs.iter().map(line).collect::<Vec<_>>(), "warnings": warnings})))
    }
}

/// The parts of a report that are needed to fix the flow. The whole report is in its file.
pub(super) fn digest(report: &Report) -> Value {
    let report = &json!(report);
    let steps = report["steps"].as_array().map(Vec::as_slice).unwrap_or_default();
    let is_plain = |step: &Value| step["output"].is_null() && step["downloads"].is_null();
    let shape = |step: &Value| match step["status"].as_str() {
        Some("passed" | "skipped") if steps.len() > LISTED_STEPS && is_plain(step) => None,
        Some("passed" | "skipped") => Some(pick(step, PASSED_STEP_KEYS)),
        _ => Some(pick(step, FAILED_STEP_KEYS)),
    };
    let mut digest = pick(report, REPORT_KEYS);
    digest["steps"] = steps.iter().filter_map(shape).collect();
    digest
}

/// The counts, and for each failed run the name that `list_reports` takes.
fn suite_digest(suite: &SuiteReport, name: &str) -> Value {
    let line = |report: &Report| {
        let mut line =
            pick(&json!(report), &["testName", "flowPath", "result", "failedStep", "errorMessage"]);
        let folder = report.report_path.parent().and_then(Path::file_name).unwrap_or_default();
        line["name"] = format!("{name}/{}", folder.display()).into();
        line
    };
    let failed: Vec<_> = suite.reports.iter().filter(|report| report.exit_status() != 0).map(line).collect();
    json!({"success": suite.success, "summary": suite.counts(), "failedRuns": failed})
}
