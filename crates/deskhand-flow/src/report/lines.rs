//! A run as lines of text.

use deskhand_base::text::{counted, one_line};

use super::{FlowStatus, Report, StepReport, StepStatus, SuiteFlow, SuiteReport};

pub(crate) const DRY_RUN: &str = " (dry run: nothing was sent)";

pub fn duration(ms: u64) -> String {
    match ms {
        ..1_000 => format!("{ms} ms"),
        1_000..60_000 => format!("{}.{} s", ms / 1_000, ms % 1_000 / 100),
        _ => format!("{} min {} s", ms / 60_000, ms % 60_000 / 1_000),
    }
}

pub fn heading(name: &str, steps: usize, retry: u32) -> String {
    let retry = if retry > 0 { format!(", retry {retry}") } else { String::new() };
    format!("{} ({}{retry})", one_line(name), counted(steps, "step"))
}

/// One line for the step, followed by the details of any failure.
pub fn step(step: &StepReport) -> String {
    let status = match step.status {
        StepStatus::Passed => "passed",
        StepStatus::Failed => "FAILED",
        StepStatus::Skipped => "skipped",
        StepStatus::Error => "ERROR",
        StepStatus::Warning => "warning",
    };
    let section = step.section.map(|section| format!("{}: ", section.name())).unwrap_or_default();
    let optional = if step.optional { "optional " } else { "" };
    let mut line = format!("{:>4} {status:<7} {section}{optional}{}", step.step, step.action);
    line.extend(step.selector.iter().chain(&step.argument).map(|words| format!(" {words}")));
    line.extend(step.description.iter().map(|description| format!(" - {description}")));
    if step.status != StepStatus::Skipped {
        line += &format!(" ({} ms)", step.time_ms);
    }

    let mut details: Vec<_> = step.warning_code.iter().map(|code| format!("warning: {code}")).collect();
    if let (Some(kind), Some(message)) = (step.error_type, &step.error) {
        let mut error = kind.because(message).with_candidates(step.candidates.clone());
        error.hint.clone_from(&step.hint);
        let diff: Vec<_> = step.assertion_results.iter().flat_map(|result| &result.diff).collect();
        if step.found != step.error && diff.is_empty() {
            (error.expected, error.found) = (step.expected.clone(), step.found.clone());
        }
        details.extend(error.describe().lines().map(str::to_owned));
        details.extend(diff.iter().map(|row| format!("  {row}")));
        details.extend(step.place().map(|place| format!("  in {place}")));
        if let Some(suggestion) = &step.suggestion {
            let (kind, fixed) = (suggestion.kind.words(), serde_json::json!(suggestion.step));
            let note = if suggestion.text_left_out { " (and its \"text\")" } else { "" };
            details.push(format!("  probably {kind}, so try: {fixed}{note}"));
        }
        details.extend(step.compared().map(|path| format!("  compared: {}", path.display())));
        details.extend(step.screenshot.iter().map(|path| format!("  screenshot: {}", path.display())));
    }
    details.extend(step.downloads.iter().map(|path| format!("downloaded: {}", path.display())));
    details
        .extend(step.diagnostics.iter().flat_map(|notes| notes.lines()).map(|note| format!("note: {note}")));
    details.iter().fold(one_line(&line), |lines, detail| format!("{lines}\n       {}", one_line(detail)))
}

pub fn result(report: &Report) -> String {
    let dry_run = if report.dry_run { DRY_RUN } else { "" };
    let (name, counts) = (one_line(&report.test_name), report.counts());
    if let Some(reason) = &report.skip_reason {
        return format!("{} {name}: {}", report.label(), one_line(reason));
    }
    format!("{} {name}: {counts} in {} ms{dry_run}", report.label(), report.total_time_ms)
}

/// The heading, steps and result of a flow that has ended.
pub fn flow(report: &Report) -> String {
    if report.skip_reason.is_some() {
        return result(report);
    }
    let mut lines = vec![heading(&report.test_name, report.steps.len(), report.retry)];
    lines.extend(report.warnings.iter().map(|warning| one_line(warning)));
    lines.extend(report.steps.iter().map(step));
    lines.extend(cause(report).iter().flat_map(|cause| cause.lines()).map(one_line));
    lines.push(result(report));
    lines.join("\n")
}

/// The failed and flaky flows, and the counts.
pub fn suite(suite: &SuiteReport) -> String {
    let mut lines = Vec::new();
    let has_failed = |flow: &&SuiteFlow| matches!(flow.status, FlowStatus::Failed | FlowStatus::Flaky);
    for flow in suite.flows.iter().filter(has_failed) {
        let label = suite.attempts(flow).last().map_or("FAILED", Report::label);
        let cause = suite.attempts(flow).filter_map(|report| report.error_message.as_deref()).last();
        let row = flow.row.map(|row| format!(", row {row}")).unwrap_or_default();
        lines.push(one_line(&format!("{label:<7} {}{row}: {}", flow.path, cause.unwrap_or_default())));
    }
    lines.extend(suite.incompleteness().map(|gap| format!("INCOMPLETE: {gap}")));
    lines.push(format!("{}: {}", counted(suite.flows.len(), "flow"), suite.counts()));
    lines.join("\n")
}

/// The error that ended the flow, unless a step's line already shows it.
pub fn cause(report: &Report) -> Option<String> {
    let said = report.steps.iter().any(|step| step.error == report.error_message);
    let mut error = report.error_type.filter(|_| !said)?.because(report.error_message.as_deref()?);
    error.hint.clone_from(&report.hint);
    Some(error.describe())
}
