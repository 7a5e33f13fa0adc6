//! JUnit XML, with a test case for each flow. Retries are written as Maven Surefire writes them.

use std::path::Path;

use deskhand_base::{Result, text};
use serde_json::{Value, json};

use super::{FlowResult, Report, SuiteFlow, SuiteReport, lines, template};
use crate::flow::portable;

/// The paths of attachments start at `project`, since GitLab finds no others.
pub fn of_suite(suite: &SuiteReport, project: &Path) -> Result<String> {
    let cases: Vec<Value> = suite.flows.iter().map(|flow| case(suite, flow, project)).collect();
    let count = |tag: &str| cases.iter().filter(|case| case["last"]["tag"] == tag).count();
    let missing = suite.incompleteness();
    let context = json!({
        "name": suite.title(),
        "tests": cases.len() + usize::from(missing.is_some()),
        "failures": count("failure"),
        "errors": count("error") + usize::from(missing.is_some()),
        "skipped": count("skipped") + cases.iter().filter(|case| case["last"].is_null()).count(),
        "time": suite.total_time_ms,
        "startedAt": suite.started_at,
        "host": suite.reports.iter().map(|report| report.machine_name.as_str()).find(|name| !name.is_empty()),
        "missing": missing,
        "cases": cases,
    });
    template::render("junit.xml", &context)
}

fn case(suite: &SuiteReport, flow: &SuiteFlow, project: &Path) -> Value {
    let mut earlier: Vec<Value> = suite.attempts(flow).map(|report| attempt(report, project)).collect();
    let last = earlier.pop();
    // JUnit readers group cases by the dotted parts of the class name, and identify them by it.
    let stem = flow.path.rsplit_once('.').filter(|(_, end)| end.eq_ignore_ascii_case("json"));
    let stem = stem.map_or(&*flow.path, |(stem, _)| stem);
    let folders: Vec<&str> = stem.split(['/', '.']).filter(|part| !part.is_empty()).collect();
    json!({
        "name": flow.test_name,
        "class": folders.join("."),
        "time": suite.attempts(flow).map(|report| report.total_time_ms).fold(0, u64::saturating_add),
        "last": last,
        "earlier": earlier,
    })
}

fn attempt(report: &Report, project: &Path) -> Value {
    let tag = match report.result {
        FlowResult::Passed | FlowResult::PassedWithWarnings => report.dry_run.then_some("skipped"),
        FlowResult::Skipped => Some("skipped"),
        FlowResult::Failed => Some("failure"),
        FlowResult::Error | FlowResult::Aborted => Some("error"),
    };
    // Jenkins and GitLab attach any file named as `[[ATTACHMENT|path]]`, so screen text must not form that marker.
    let inert = |text: String| text.replace("ATTACHMENT|", "ATTACHMENT |");
    let failed = report.steps.iter().filter(|step| step.error.is_some());
    let detail: Vec<String> = failed.clone().map(lines::step).chain(lines::cause(report)).collect();
    // GitLab shows only the first.
    let of_failures =
        failed.flat_map(|step| step.compared().chain(step.picture.as_ref().map(|picture| &*picture.path)));
    let mut attachments: Vec<String> = Vec::new();
    for path in of_failures.chain(report.screenshots.iter().map(AsRef::as_ref)) {
        let path =
            if path.starts_with(project) { portable(path, project) } else { path.display().to_string() };
        if !attachments.contains(&path) {
            attachments.push(path);
        }
    }
    json!({
        "tag": tag,
        "type": report.error_type,
        "message": report.error_message.as_deref().map(text::one_line).map(inert),
        "detail": inert(detail.join("\n")),
        "output": inert(lines::flow(report)),
        "skipReason": report.skip_reason.clone().map(inert),
        "screenshots": attachments,
    })
}
