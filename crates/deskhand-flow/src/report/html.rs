//! The HTML report: one file, with no script. This module computes the values for the templates.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use deskhand_backend::millis;
use deskhand_base::{Rect, Result};
use deskhand_json::schema::merged;
use serde_json::{Value, json};

use super::{Moment, Picture, Report, StepReport, StepStatus, SuiteReport, VERSION, template};

/// The most picture data in a page. Browsers and CI servers can still open this much.
const PICTURE_BYTES: u64 = 40 << 20;
/// In a flow with more steps, those that need no attention take one line each, so that the page opens quickly.
const LONG_FLOW: usize = 500;
/// This many steps before a failure, a warning or the end are always shown in full.
const LEAD_UP: usize = 20;
const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

pub fn of_flow(report: &Report) -> Result<String> {
    let run = PictureBudget::for_reports([report].into_iter()).run(report, "run".into());
    template::render("flow.html", &json!({"version": VERSION, "run": run}))
}

/// Failed and flaky flows come first, and their pictures have priority.
pub fn of_suite(suite: &SuiteReport) -> Result<String> {
    let mut ordered: Vec<_> = suite.flows.iter().enumerate().collect();
    ordered.sort_by_key(|(_, flow)| flow.status);
    let mut budget = PictureBudget::for_reports(suite.reports.iter());
    let mut flows = Vec::new();
    for (index, flow) in ordered {
        let id = format!("flow-{}", index + 1);
        let attempts = suite.attempts(flow).zip(1..);
        let runs: Value = attempts.map(|(report, n)| budget.run(report, format!("{id}-try-{n}"))).collect();
        flows.push(merged(json!({"id": id, "runs": runs}), json!(flow)));
    }
    let mut machines: Vec<_> = suite.reports.iter().map(|report| report.machine_name.as_str()).collect();
    machines.retain(|name| !name.is_empty());
    machines.sort_unstable();
    machines.dedup();
    let totals = json!({
        "success": suite.success,
        "failed": suite.failed_count,
        "flaky": suite.flaky_count,
        "skipped": suite.skipped_count,
        "passed": suite.passed_count,
        "startedAt": suite.started_at,
        "timeMs": suite.total_time_ms,
        "machines": machines.join(", "),
        "dryRun": suite.dry_run,
    });
    let (title, missing) = (suite.title(), suite.incompleteness());
    let page =
        json!({"version": VERSION, "title": title, "missing": missing, "totals": totals, "flows": flows});
    template::render("suite.html", &page)
}

/// The bytes that a page has left for pictures. Those of failed steps are reserved first.
struct PictureBudget {
    for_failures: u64,
    for_others: u64,
}

impl PictureBudget {
    fn for_reports<'r>(reports: impl Iterator<Item = &'r Report>) -> Self {
        let failed = reports.flat_map(|report| &report.steps).filter(|step| step.error.is_some());
        let needed: u64 = failed
            .flat_map(|step| step.compared().chain(step.picture.as_ref().map(|it| &*it.path)))
            .filter_map(size)
            .sum();
        Self { for_failures: PICTURE_BYTES, for_others: PICTURE_BYTES.saturating_sub(needed) }
    }

    /// The report, with a `timeline` that holds extra values for each of its steps.
    fn run(&mut self, report: &Report, id: String) -> Value {
        let view = |(index, step)| match is_brief(&report.steps, index) {
            true => json!({"brief": true}),
            false => self.step(step, report),
        };
        let timeline: Value = report.steps.iter().enumerate().map(view).collect();
        merged(json!({"id": id, "label": report.label().to_lowercase(), "timeline": timeline}), json!(report))
    }

    fn step(&mut self, step: &StepReport, report: &Report) -> Value {
        let room = if step.error.is_some() { &mut self.for_failures } else { &mut self.for_others };
        let needed = step.picture.as_ref().and_then(|picture| size(&picture.path));
        let fitting = needed.filter(|needed| needed <= room).inspect(|needed| *room -= needed);
        let mut embedded = |(caption, path): (&str, &Option<PathBuf>)| {
            let path = path.as_deref()?;
            *room = room.checked_sub(size(path)?)?;
            Some(json!({"caption": caption, "base64": base64_of(path)?}))
        };
        let compared =
            step.assertion_results.iter().filter_map(|result| result.comparison.as_ref()).map(|it| {
                let pictures =
                    [("Expected", &it.expected), ("Actual", &it.actual), ("Difference", &it.difference)];
                pictures.into_iter().filter_map(&mut embedded).collect::<Value>()
            });
        let compared: Value = compared.collect();
        // The step's start and duration, in percent of the run.
        let bar = step.start_time.map(|start| {
            let offset = millis(start.duration_since(report.started_at).unsigned_abs());
            let share = |ms: u64| percent(ms as f64, report.total_time_ms as f64);
            json!({"left": share(offset), "top": 0.0, "width": share(step.time_ms), "height": 100.0})
        });
        let output = step.output.as_ref().map(|output| match output.get("text").and_then(Value::as_str) {
            Some(text) => text.to_owned(),
            None => format!("{:#}", json!(output)),
        });
        json!({
            "bar": bar,
            "shot": step.picture.as_ref().filter(|_| fitting.is_some()).and_then(|picture| shot(picture, step)),
            "over_budget": needed.is_some() && fitting.is_none(),
            "suggested_step": step.suggestion.as_ref().map(|suggestion| format!("{:#}", json!(suggestion.step))),
            "output": output,
            "compared": compared,
            "place": step.place(),
        })
    }
}

fn is_brief(steps: &[StepReport], index: usize) -> bool {
    let is_plain = |step: &StepReport| step.status == StepStatus::Passed;
    let has_content = |step: &StepReport| step.picture.is_some() || step.output.is_some();
    steps.len() > LONG_FLOW
        && !has_content(&steps[index])
        && steps.get(index..=index + LEAD_UP).is_some_and(|next| next.iter().all(is_plain))
}

fn size(path: &Path) -> Option<u64> {
    fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file).map(|file| file.len())
}

fn base64_of(png: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(png).ok()?.take(PICTURE_BYTES).read_to_end(&mut bytes).ok()?;
    bytes.starts_with(PNG_SIGNATURE).then(|| BASE64_STANDARD.encode(&bytes))
}

/// The picture, with frames in percent of its size for the target and for each of the step's candidates.
fn shot(picture: &Picture, step: &StepReport) -> Option<Value> {
    let area = picture.area;
    let frame = |bounds: Option<Rect>| {
        let part = bounds?.intersection(area)?;
        let (across, down) =
            (|x: f64| percent(x, area.width.into()), |y: f64| percent(y, area.height.into()));
        Some(json!({
            "left": across(f64::from(part.x) - f64::from(area.x)),
            "top": down(f64::from(part.y) - f64::from(area.y)),
            "width": across(part.width.into()),
            "height": down(part.height.into()),
        }))
    };
    // A hidden element still has bounds, but the picture shows something else there.
    let is_shown = |note: &Option<String>| !note.as_ref().is_some_and(|note| note.contains("hidden"));
    let candidates =
        step.candidates.iter().map(|each| frame(each.bounding_rect.filter(|_| is_shown(&each.note))));
    Some(json!({
        "base64": base64_of(&picture.path)?,
        "width": area.width,
        "height": area.height,
        "before": picture.moment == Moment::Before,
        "target": frame(picture.target),
        "candidates": candidates.collect::<Value>(),
    }))
}

fn percent(part: f64, whole: f64) -> f64 {
    (part / whole.max(1.0) * 100_000.0).round().clamp(0.0, 100_000.0) / 1_000.0
}
