//! The HTML report: one file, with no script. This works out what the templates show.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use deskhand_backend::millis;
use deskhand_base::{Rect, Result};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Moment, Picture, Report, StepReport, VERSION, template};
use crate::suite::SuiteReport;

/// Browsers and CI servers still open a page with this much in pictures.
const PICTURE_BYTES: u64 = 40 << 20;
const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

pub fn of_flow(report: &Report) -> Result<String> {
    let mut album = Album::for_reports([report].into_iter());
    let run = album.run(report, "run".into());
    template::render("flow.html", &FlowPage { version: VERSION, run })
}

/// What needs a look comes first, and so do its pictures.
pub fn of_suite(suite: &SuiteReport) -> Result<String> {
    let mut ordered: Vec<_> = suite.flows.iter().enumerate().collect();
    ordered.sort_by_key(|(_, flow)| flow.status);
    let mut album = Album::for_reports(suite.reports.iter());
    let mut flows = Vec::new();
    for (index, flow) in ordered {
        let id = format!("flow-{}", index + 1);
        let runs =
            suite.attempts(flow).zip(1..).map(|(report, n)| album.run(report, format!("{id}-try-{n}")));
        flows.push(FlowView { runs: runs.collect(), id, flow });
    }
    let (title, missing) = (suite.title(), suite.gap());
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
    template::render("suite.html", &SuitePage { version: VERSION, title, missing, totals, flows })
}

#[derive(Serialize)]
struct FlowPage<'r> {
    version: &'static str,
    run: RunView<'r>,
}

#[derive(Serialize)]
struct SuitePage<'r> {
    version: &'static str,
    title: String,
    missing: Option<String>,
    totals: Value,
    flows: Vec<FlowView<'r>>,
}

#[derive(Serialize)]
struct FlowView<'r> {
    id: String,
    #[serde(flatten)]
    flow: &'r crate::suite::SuiteFlow,
    runs: Vec<RunView<'r>>,
}

#[derive(Serialize)]
struct RunView<'r> {
    id: String,
    label: String,
    #[serde(flatten)]
    report: &'r Report,
    timeline: Vec<StepView>,
}

/// What goes with the report's step of the same place.
#[derive(Serialize)]
struct StepView {
    /// Where in the run it lies, in hundredths.
    bar: Option<Frame>,
    shot: Option<Shot>,
    /// It has a picture, for which the page has no room.
    crowded_out: bool,
    mended: Option<String>,
    output: Option<String>,
}

#[derive(Serialize)]
struct Shot {
    base64: String,
    width: i32,
    height: i32,
    before: bool,
    target: Option<Frame>,
    /// One for each of the step's candidates.
    candidates: Vec<Option<Frame>>,
}

/// In hundredths of what holds it.
#[derive(Serialize)]
struct Frame {
    left: f64,
    top: f64,
    width: f64,
    height: f64,
}

/// The room that a page has left for pictures. That of failed steps is set aside first.
struct Album {
    for_failures: u64,
    for_others: u64,
}

impl Album {
    fn for_reports<'r>(reports: impl Iterator<Item = &'r Report>) -> Self {
        let failed = reports.flat_map(|report| &report.steps).filter(|step| step.error.is_some());
        let needed: u64 = failed.filter_map(|step| size(&step.picture.as_ref()?.path)).sum();
        Self { for_failures: PICTURE_BYTES, for_others: PICTURE_BYTES.saturating_sub(needed) }
    }

    fn run<'r>(&mut self, report: &'r Report, id: String) -> RunView<'r> {
        let timeline = report.steps.iter().map(|step| self.step(step, report)).collect();
        RunView { id, label: report.label().to_lowercase(), report, timeline }
    }

    fn step(&mut self, step: &StepReport, report: &Report) -> StepView {
        let room = if step.error.is_some() { &mut self.for_failures } else { &mut self.for_others };
        let needed = step.picture.as_ref().and_then(|picture| size(&picture.path));
        let fitting = needed.filter(|needed| needed <= room).inspect(|needed| *room -= needed);
        let bar = step.start_time.map(|start| {
            let offset = millis(start.duration_since(report.started_at).unsigned_abs());
            let share = |ms: u64| hundredths(ms as f64, report.total_time_ms as f64);
            Frame { left: share(offset), top: 0.0, width: share(step.time_ms), height: 100.0 }
        });
        let output = step.output.as_ref().map(|output| match output.get("text").and_then(Value::as_str) {
            Some(text) => text.to_owned(),
            None => format!("{:#}", json!(output)),
        });
        StepView {
            bar,
            shot: step.picture.as_ref().filter(|_| fitting.is_some()).and_then(|picture| shot(picture, step)),
            crowded_out: needed.is_some() && fitting.is_none(),
            mended: step.suggestion.as_ref().map(|suggestion| format!("{:#}", json!(suggestion.step))),
            output,
        }
    }
}

fn size(path: &Path) -> Option<u64> {
    fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file).map(|file| file.len())
}

fn shot(picture: &Picture, step: &StepReport) -> Option<Shot> {
    let (area, mut bytes) = (picture.area, Vec::new());
    File::open(&picture.path).ok()?.take(PICTURE_BYTES).read_to_end(&mut bytes).ok()?;
    let frame = |bounds: Option<Rect>| {
        let part = bounds?.intersection(area)?;
        let (across, down) =
            (|x: f64| hundredths(x, area.width.into()), |y: f64| hundredths(y, area.height.into()));
        Some(Frame {
            left: across(f64::from(part.x) - f64::from(area.x)),
            top: down(f64::from(part.y) - f64::from(area.y)),
            width: across(part.width.into()),
            height: down(part.height.into()),
        })
    };
    // A hidden element keeps the bounds that it would have, where the picture shows something else.
    let is_shown = |note: &Option<String>| !note.as_ref().is_some_and(|note| note.contains("hidden"));
    let candidates =
        step.candidates.iter().map(|each| frame(each.bounding_rect.filter(|_| is_shown(&each.note))));
    bytes.starts_with(PNG_SIGNATURE).then(|| Shot {
        base64: BASE64_STANDARD.encode(&bytes),
        width: area.width,
        height: area.height,
        before: picture.moment == Moment::Before,
        target: frame(picture.target),
        candidates: candidates.collect(),
    })
}

fn hundredths(part: f64, whole: f64) -> f64 {
    (part / whole.max(1.0) * 100_000.0).round().clamp(0.0, 100_000.0) / 1_000.0
}
