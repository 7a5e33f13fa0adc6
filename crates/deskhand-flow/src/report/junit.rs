//! JUnit XML, with a test case for each flow. Retries are written as Maven Surefire writes them.

use deskhand_base::{Result, text};
use serde_json::{Value, json};

use super::{FlowResult, Report, SuiteFlow, SuiteReport, lines, template};

pub fn of_suite(suite: &SuiteReport) -> Result<String> {
    let cases: Vec<Value> = suite.flows.iter().map(|flow| case(suite, flow)).collect();
    let count = |tag: &str| cases.iter().filter(|case| case["last"]["tag"] == tag).count();
    let missing = suite.incompleteness();
    let context = json!({
        "name": suite.title(),
        "tests": cases.len() + usize::from(missing.is_some()),
        "failures": count("failure"),
        "errors": count("error") + usize::from(missing.is_some()),
        "skipped": suite.skipped_count + count("skipped"),
        "time": suite.total_time_ms,
        "startedAt": suite.started_at,
        "host": suite.reports.iter().map(|report| report.machine_name.as_str()).find(|name| !name.is_empty()),
        "missing": missing,
        "cases": cases,
    });
    template::render("junit.xml", &context)
}

fn case(suite: &SuiteReport, flow: &SuiteFlow) -> Value {
    let mut earlier: Vec<Value> = suite.attempts(flow).map(attempt).collect();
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

fn attempt(report: &Report) -> Value {
    let tag = match report.result {
        FlowResult::Passed | FlowResult::PassedWithWarnings => report.dry_run.then_some("skipped"),
        FlowResult::Failed => Some("failure"),
        FlowResult::Error | FlowResult::Aborted => Some("error"),
    };
    // Jenkins and GitLab attach any file named as `[[ATTACHMENT|path]]`, so screen text must not form that marker.
    let inert = |text: String| text.replace("ATTACHMENT|", "ATTACHMENT |");
    let failed = report.steps.iter().filter(|step| step.error.is_some());
    let detail: Vec<String> = failed.map(lines::step).chain(lines::cause(report)).collect();
    json!({
        "tag": tag,
        "type": report.error_type,
        "message": report.error_message.as_deref().map(text::one_line).map(inert),
        "detail": inert(detail.join("\n")),
        "output": inert(lines::flow(report)),
        "screenshots": report.screenshots,
    })
}
