//! One step of a report. The text that a step types is never part of it, since it may be a password.

use std::path::PathBuf;

use deskhand_backend::{LogEntry, millis};
use deskhand_base::{Candidate, ErrorType, Rect, Role};
use deskhand_engine::guard::secrets::Secrets;
use deskhand_protocol::{Condition, Effect, ElementInfo, Kind, Outcome, Output, Route};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::suggestion::Suggestion;
use super::{StepRecord, excerpt, is_failure, span};
use crate::flow::{Assertion, Step, Work, command_line};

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
    pub step: u32,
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
        let condition = assertion.map(|at| step.assertions[at].condition.clone()).or(step.work.condition());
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
        let results = step.assertions.iter().zip(&masked[1..]);
        let results = results.map(|(each, outcome)| AssertionResult::new(each, outcome, secrets));
        Self {
            step: step.number,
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
            expected: excerpt::start(&secrets.mask(&expectation(&assertion.condition))),
            actual: found(outcome, Some(&assertion.condition), secrets),
            description: assertion.description.as_deref().map(|text| secrets.mask(text)),
            error: outcome.error.as_ref().map(|error| error.message.clone()),
        }
    }
}

/// Omits anything that could be a password: a program's arguments, or keys that type characters.
fn argument(work: &Work) -> Option<String> {
    let spells = |chord: &str| chord.to_lowercase().trim().trim_start_matches("shift+").chars().count() <= 1;
    match work {
        Work::Launch { command_line, .. } => command_line::words(command_line)?.into_iter().next(),
        Work::Command(command) if !command.only_reads() => {
            let mut given = command.given().into_iter().filter(|(argument, _)| argument.required);
            let (argument, value) = given.find(|(argument, value)| {
                !argument.kind.is_sent()
                    && (argument.kind != Kind::Selector || value.as_str() != command.selector())
            })?;
            if let Some(names) = value.as_array() {
                return Some(names.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "));
            }
            let text = value.as_str()?;
            (argument.kind != Kind::Keys || !text.split(',').any(spells)).then(|| text.to_owned())
        }
        _ => None,
    }
}

fn expectation(condition: &Condition) -> String {
    match condition {
        Condition::Exists { selector } => format!("{selector} exists"),
        Condition::Gone { selector } => format!("{selector} does not exist"),
        Condition::Text { expected, .. }
        | Condition::WindowTitle { expected, .. }
        | Condition::Url { expected, .. } => expected.clone(),
        Condition::ProcessRunning { name } => format!("{name} is running"),
    }
}

fn intention(step: &Step) -> String {
    match &step.selector {
        _ if step.work.opens_window() => "a new window".into(),
        Some(selector) => format!("one {selector}, ready for {}", step.action),
        None => format!("the application, ready for {}", step.action),
    }
}

fn found(outcome: &Outcome, condition: Option<&Condition>, secrets: &Secrets) -> Option<String> {
    if let Some(error) = &outcome.error {
        return Some(excerpt::start(error.found.as_ref().unwrap_or(&error.message)));
    }
    let element = outcome.element.as_ref();
    let seen = match condition? {
        Condition::Text { .. } => {
            element.map(|element| element.value.as_ref().unwrap_or(&element.name).clone())
        }
        Condition::WindowTitle { .. } => outcome.window.as_ref().map(|found| found.window.title.clone()),
        _ => element.map(describe),
    };
    let text = if let Some(Output::Text(read)) = &outcome.output { &read.text } else { seen.as_ref()? };
    Some(match condition? {
        Condition::Text { expected, .. } => excerpt::around(text, &secrets.mask(expected)),
        _ => excerpt::start(text),
    })
}

fn describe(element: &ElementInfo) -> String {
    let name = excerpt::start(&element.name);
    match element.automation_id.as_str() {
        "" => format!("{} '{name}'", element.control_type),
        id => format!("{} '{name}' (id={id})", element.control_type),
    }
}

/// The result of a read-only step with no condition. A picture is omitted, as the report has fields for it.
fn output(step: &Step, outcome: &Outcome) -> Option<Map<String, Value>> {
    // `menu` opens menus to read an item's state.
    let is_read = (step.work.only_reads()
        || matches!(outcome.output, Some(Output::Text(_) | Output::Evaluated(_))))
        && step.work.condition().is_none();
    let output = outcome.output.as_ref().filter(|output| is_read && !matches!(output, Output::Picture(_)));
    let mut members = serde_json::to_value(output?).ok()?.as_object_mut().map(std::mem::take)?;
    members.shift_remove("resultType");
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
