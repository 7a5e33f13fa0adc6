//! What a step did, expected and found, in the words of a report.

use deskhand_engine::guard::secrets::Secrets;
use deskhand_protocol::{Condition, ElementInfo, Kind, Outcome, Output};
use serde_json::Value;

use super::excerpt;
use crate::flow::{Check, Step, Work, command_line};

/// Omits anything that could be a password: a program's arguments, or keys that type characters.
pub(super) fn argument(work: &Work) -> Option<String> {
    let spells = |chord: &str| chord.to_lowercase().trim().trim_start_matches("shift+").chars().count() <= 1;
    match work {
        Work::Launch(launch) => command_line::words(&launch.program)?.into_iter().next(),
        Work::Exec(exec) if exec.is_command_line => {
            command_line::words(&exec.launch.program)?.into_iter().next()
        }
        Work::Exec(exec) => Some(exec.launch.program.clone()),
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

pub(super) fn expectation(condition: &Condition) -> String {
    match condition {
        Condition::Exists { selector } => format!("{selector} exists"),
        Condition::Gone { selector } => format!("{selector} does not exist"),
        Condition::Count { selector, count } => format!("{count} of {selector}"),
        Condition::State { selector, state } => {
            format!("{selector} is {}", state.name())
        }
        Condition::Text { test, .. } | Condition::WindowTitle(test) | Condition::Url(test) => {
            format!("{}{}", if test.is_negated { "not " } else { "" }, test.expected)
        }
        Condition::ProcessRunning { name } => format!("{name} is running"),
    }
}

pub(super) fn expectation_of(check: &Check) -> String {
    match check {
        Check::Screen(condition) => expectation(condition),
        Check::Output(test) | Check::File(_, Some(test)) => test.expected.clone(),
        Check::Rows(_, rows) => rows.lines(),
        Check::File(path, None) => format!("{} exists", path.display()),
        Check::Picture(baseline) => baseline.name.clone(),
    }
}

pub(super) fn intention(step: &Step) -> String {
    match &step.selector {
        _ if step.work.opens_window() => "a new window".into(),
        _ if matches!(step.work, Work::Exec(_)) => "a program that runs to its end".into(),
        Some(selector) => format!("one {selector}, ready for {}", step.action),
        None => format!("the application, ready for {}", step.action),
    }
}

pub(super) fn found(outcome: &Outcome, condition: Option<&Condition>, secrets: &Secrets) -> Option<String> {
    if let Some(error) = &outcome.error {
        return Some(excerpt::start(error.found.as_ref().unwrap_or(&error.message)));
    }
    if let (None, Some(Output::Text(read))) = (condition, &outcome.output) {
        return (outcome.action == "assert").then(|| excerpt::start(&read.text));
    }
    let element = outcome.element.as_ref();
    let seen = match condition? {
        Condition::Text { .. } => {
            element.map(|element| element.value.as_ref().unwrap_or(&element.name).clone())
        }
        Condition::WindowTitle(_) => outcome.window.as_ref().map(|found| found.window.title.clone()),
        _ => element.map(describe),
    };
    let text = if let Some(Output::Text(read)) = &outcome.output { &read.text } else { seen.as_ref()? };
    Some(match condition? {
        Condition::Text { test, .. } => excerpt::around(text, &secrets.mask(&test.expected)),
        _ => excerpt::start(text),
    })
}

pub(super) fn describe(element: &ElementInfo) -> String {
    let name = excerpt::start(&element.name);
    match element.automation_id.as_str() {
        "" => format!("{} '{name}'", element.control_type),
        id => format!("{} '{name}' (id={id})", element.control_type),
    }
}
