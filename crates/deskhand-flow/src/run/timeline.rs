//! A flow's line in the timeline.

use deskhand_base::text::excerpt;
use deskhand_engine::Home;
use deskhand_engine::timeline::{self, Entry, Kind};
use deskhand_os::Caller;
use serde_json::json;

use crate::report::Report;

pub(crate) fn record(report: &Report, caller: &Caller) {
    let Report { test_name, result, passed_count, failed_count, skipped_count, .. } = report;
    let summary = format!(
        "Flow {}{}: {passed_count} passed, {failed_count} failed, {skipped_count} skipped",
        excerpt(test_name, 80),
        if report.dry_run { " (dry run)" } else { "" },
    );
    let detail = json!({
        "testName": test_name,
        "dryRun": report.dry_run,
        "failedStep": report.failed_step,
        "errorType": report.error_type,
        "durationMs": report.total_time_ms,
        "reportPath": report.report_path.to_string_lossy(),
    });
    let entry = Entry::new(Kind::Flow, json!(result).as_str().unwrap_or_default(), summary);
    timeline::record(&Home::of(caller), Entry { detail, ..entry });
}
