//! One step of a report. The text that a step types is never part of it, since it may be a password.

use std::path::{Path, PathBuf};

use deskhand_backend::{LogEntry, millis};
use deskhand_base::{Candidate, ErrorType, Rect, Role};
use deskhand_engine::guard::secrets::Secrets;
use deskhand_protocol::{Effect, ElementInfo, Outcome, Output, Route};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::suggestion::Suggestion;
use super::wording::{argument, describe, expectation, expectation_of, found, intention};
use super::{StepRecord, excerpt, is_failure, span};
use crate::flow::{Assertion, Section, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StepStatus {
    Passed,
    Failed,
    Skipped,
    Error,
    /// The step passed, but its element was found by a less reliable means than the tree.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StepReport {
    /// A step of `whenever` has the number of the step that it came before.
    pub step: u32,
    #[serde(default)]
    pub section: Option<Section>,
    /// The included file that holds the step. Otherwise the flow's own file does.
    #[serde(default)]
    pub file: Option<String>,
    #[serde(default)]
    pub line: Option<usize>,
    #[serde(default)]
    pub optional: bool,
    pub action: String,
    pub selector: Option<String>,
    /// The step's other main argument: a program, an address, a menu's path, an option, keys, a direction or where to drop.
    pub argument: Option<String>,
    pub description: Option<String>,
    pub status: StepStatus,
    pub time_ms: u64,
    #[schemars(with = "Option<String>")]
    pub start_time: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub end_time: Option<Timestamp>,
    pub error_type: Option<ErrorType>,
    pub error: Option<String>,
    pub hint: Option<String>,
    pub expected: Option<String>,
    pub found: Option<String>,
    pub candidates: Vec<Candidate>,
    pub suggestion: Option<Suggestion>,
    /// The file of a `screenshot` step, or a screenshot of the application when the step failed.
    pub screenshot: Option<PathBuf>,
    pub picture: Option<Picture>,
    pub warning_code: Option<String>,
    pub diagnostics: Option<String>,
    pub retry_count: u32,
    pub selector_resolved_to: Option<String>,
    pub element: Option<ElementSnapshot>,
    pub click_point: Option<Rect>,
    pub route: Option<Route>,
    pub effect: Option<Effect>,
    pub changes: Vec<String>,
    /// The files that the browser downloaded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub downloads: Vec<PathBuf>,
    pub output: Option<Map<String, Value>>,
    pub assertion_results: Vec<AssertionResult>,
    pub backend_name: String,
    pub backend_call_log: Vec<LogEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ElementSnapshot {
    pub control_type: Role,
    pub name: String,
    pub automation_id: String,
    pub is_enabled: bool,
    pub bounds: Option<Rect>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AssertionResult {
    #[serde(rename = "type")]
    pub kind: String,
    pub passed: bool,
    pub expected: String,
    pub actual: Option<String>,
    pub description: Option<String>,
    pub error: Option<String>,
    /// The rows that differ: `-` starts one that is missing, and `+` one that was not expected.
    #[serde(default)]
    pub diff: Vec<String>,
    #[serde(default)]
    pub comparison: Option<Comparison>,
}

/// The pictures of a `screenshot_matches` that failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    pub expected: Option<PathBuf>,
    pub actual: Option<PathBuf>,
    pub difference: Option<PathBuf>,
}

/// The picture that the HTML report shows for a step. Rectangles are in desktop pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Picture {
    pub path: PathBuf,
    pub area: Rect,
    /// The bounds of the step's element, if the picture is known to show it there.
    pub target: Option<Rect>,
    pub moment: Moment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Moment {
    /// The pointer had arrived, and had not pressed yet.
    Before,
    After,
}

impl StepReport {
    pub(crate) fn new(step: &Step, record: &StepRecord, backend: &str, secrets: &Secrets) -> Self {
        let mask = |text: &String| secrets.mask(text);
        let masked: Vec<_> = record.outcomes().map(|outcome| secrets.mask_outcome(outcome.clone())).collect();
        // The step's own outcome, or that of the assertion that failed it.
        let deciding = record.decisive().map_or(0, |(at, _)| at);
        let (outcome, decisive, assertion) = (&masked[0], &masked[deciding], deciding.checked_sub(1));
        let condition = assertion
            .map_or_else(|| step.work.condition(), |at| step.assertions[at].check.condition().cloned());
        let condition = condition.as_ref();
        let error = decisive.error.as_ref();
        let warning_code = masked.iter().find_map(|outcome| outcome.warning_code.clone());
        let status = match error {
            Some(error) if is_failure(error.kind) => StepStatus::Failed,
            Some(_) => StepStatus::Error,
            None if record.time.is_none() => StepStatus::Skipped,
            None if warning_code.is_some() => StepStatus::Warning,
            None => StepStatus::Passed,
        };
        let expected = error.and_then(|error| error.expected.clone()).or_else(|| match condition {
            Some(condition) => Some(mask(&expectation(condition))),
            None => error.map(|_| mask(&intention(step))),
        });
        let notes =
            masked.iter().flat_map(|outcome| outcome.warnings.clone()).chain(record.notes.iter().map(mask));
        let times = record.time.map(|(start, time)| span(start, time));
        let results = step.assertions.iter().zip(&masked[1..]).enumerate().map(|(at, (each, outcome))| {
            AssertionResult {
                comparison: record.comparisons.get(&at).cloned(),
                ..AssertionResult::new(each, outcome, secrets)
            }
        });
        Self {
            step: step.number,
            section: step.section,
            file: step.scope.included_as.clone(),
            line: Some(step.written.line).filter(|line| *line > 0),
            optional: step.is_optional,
            action: step.action.to_owned(),
            selector: step.selector.as_ref().map(mask),
            argument: argument(&step.work).as_ref().map(mask),
            description: step.description.as_ref().map(mask),
            status,
            time_ms: record.time.map_or(0, |(_, time)| millis(time)),
            start_time: times.map(|(start, _)| start),
            end_time: times.map(|(_, end)| end),
            error_type: error.map(|error| error.kind),
            error: error.map(|error| error.message.clone()),
            hint: error.and_then(|error| error.hint.clone()),
            expected: expected.as_deref().map(excerpt::start),
            found: found(decisive, condition, secrets),
            candidates: error.map(|error| error.candidates.clone()).unwrap_or_default(),
            suggestion: error.and_then(|error| Suggestion::new(step, assertion, error, secrets)),
            screenshot: record.screenshot.clone(),
            picture: record.picture.clone(),
            warning_code,
            diagnostics: notes.reduce(|all, note| format!("{all}\n{note}")),
            retry_count: outcome.diagnostics.retry_count,
            selector_resolved_to: outcome.element.as_ref().map(describe),
            element: outcome.element.as_ref().map(ElementSnapshot::new),
            click_point: outcome.click_point.map(|point| Rect::new(point.x, point.y, 1, 1)),
            route: outcome.route,
            effect: outcome.effect,
            changes: outcome.changes.clone().unwrap_or_default(),
            downloads: masked.iter().flat_map(|outcome| outcome.downloads.clone()).collect(),
            output: output(step, outcome),
            assertion_results: results.collect(),
            backend_name: backend.to_owned(),
            backend_call_log: call_log(&masked),
        }
    }

    /// `FILE:LINE`, for a step of an included file.
    pub fn place(&self) -> Option<String> {
        Some(format!("{}:{}", self.file.as_ref()?, self.line?))
    }

    /// The pictures of its failed comparisons, each difference first.
    pub(crate) fn compared(&self) -> impl Iterator<Item = &Path> {
        let comparisons = self.assertion_results.iter().filter_map(|result| result.comparison.as_ref());
        comparisons.flat_map(|it| [&it.difference, &it.actual, &it.expected]).filter_map(Option::as_deref)
    }
}

impl ElementSnapshot {
    fn new(element: &ElementInfo) -> Self {
        Self {
            control_type: element.control_type,
            name: excerpt::start(&element.name),
            automation_id: element.automation_id.clone(),
            is_enabled: element.states.iter().any(|state| state == "enabled"),
            bounds: element.bounding_rect,
        }
    }
}

impl AssertionResult {
    fn new(assertion: &Assertion, outcome: &Outcome, secrets: &Secrets) -> Self {
        Self {
            kind: assertion.kind.to_owned(),
            passed: outcome.error.is_none(),
            expected: excerpt::start(&secrets.mask(&expectation_of(&assertion.check))),
            actual: found(outcome, assertion.check.condition(), secrets),
            description: assertion.description.as_deref().map(|text| secrets.mask(text)),
            error: outcome.error.as_ref().map(|error| error.message.clone()),
            diff: outcome.changes.iter().flatten().map(|line| excerpt::start(line)).collect(),
            comparison: None,
        }
    }
}

/// The result of a read-only step with no condition. A picture is omitted, as the report has fields for it.
fn output(step: &Step, outcome: &Outcome) -> Option<Map<String, Value>> {
    // `menu` opens menus to read an item's state.
    let is_read = (step.work.only_reads()
        || matches!(outcome.output, Some(Output::Text(_) | Output::Evaluated(_) | Output::Finished(_))))
        && step.work.condition().is_none();
    let output = outcome.output.as_ref().filter(|output| is_read && !matches!(output, Output::Picture(_)));
    let mut members = serde_json::to_value(output?).ok()?.as_object_mut().map(std::mem::take)?;
    members.shift_remove("resultType");
    for stream in ["stdout", "stderr"] {
        if let Some(Value::String(printed)) = members.get_mut(stream) {
            *printed = excerpt::start(printed);
        }
    }
    Some(members)
}

/// The step's log followed by its assertions' logs, with timestamps counted from the step's start.
fn call_log(outcomes: &[Outcome]) -> Vec<LogEntry> {
    let (mut log, mut elapsed_ms) = (Vec::new(), 0);
    for diagnostics in outcomes.iter().map(|outcome| &outcome.diagnostics) {
        let shift =
            |entry: &LogEntry| LogEntry { timestamp_ms: entry.timestamp_ms + elapsed_ms, ..entry.clone() };
        log.extend(diagnostics.call_log.iter().map(shift));
        elapsed_ms += diagnostics.duration_ms;
    }
    log
}
