//! Writes a flow as a pytest test for deskhand's Python client.

use std::collections::BTreeMap;

use deskhand_base::text::quote;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::guard::secrets::placeholders;
use deskhand_os::Caller;
use deskhand_protocol::{Argument, Command, Condition, Kind, Surface, TextExtent, parse};
use serde_json::{Value, json};

use crate::edit::NewStep;
use crate::flow::{Flow, Step, Work, command_line};
use crate::read::{Inputs, Purpose, read};

/// The first line of each file, by which it is known when it is written again.
pub const HEADER: &str = "\"\"\"Written by deskhand.\"\"\"";
/// Stands on both sides of a secret's name while the flow is read.
const SECRET_MARK: char = '\u{fdd1}';

/// `flow` is the content of a flow's file. Only plain steps can be written.
pub fn test(flow: &[u8]) -> Result<String> {
    let (text, variables) = (String::from_utf8_lossy(flow), BTreeMap::new());
    let secrets = placeholders(&text).filter(|found| found.is_secret);
    let marked =
        secrets.map(|found| (found.name.to_owned(), format!("{SECRET_MARK}{}{SECRET_MARK}", found.name)));
    let caller = Caller { variables: marked.collect(), ..Caller::default() };
    let reading = read(flow, &Inputs::new("flow", &variables, &caller, Purpose::Run));
    let fault = reading.faults.iter().find(|fault| fault.is_error()).map(ToString::to_string);
    let flow = match reading.value.as_deref() {
        Some([flow]) if flow.row.is_none() && flow.handlers.is_empty() && flow.skip.is_none() => flow,
        Some(_) => return Err(refusal("It has \"data\", \"whenever\" or \"skip\".")),
        None => return Err(refusal(&fault.unwrap_or_default())),
    };
    let mut writer = Writer { flow, lines: Vec::new(), current: None };
    flow.steps.iter().try_for_each(|step| writer.step(step))?;
    let body = writer.lines.iter().fold(String::new(), |body, line| format!("{body}    {line}\n"));
    let uses = |word: &str| body.contains(word);
    let names = [("Desktop", true), ("Secret", uses("Secret.from_env(")), ("expect", uses("    expect("))];
    let names: Vec<_> = names.iter().filter(|(_, is_used)| *is_used).map(|(name, _)| *name).collect();
    let time = if uses("    time.sleep(") { "import time\n\n" } else { "" };
    let words = flow.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.map(str::to_lowercase).collect::<Vec<_>>().join("_");
    let name = name.strip_prefix("test_").unwrap_or(&name);
    Ok(format!(
        "{HEADER}\n\n{time}from deskhand import {}\n\n\ndef test_{name}(desktop: Desktop) -> None:\n{body}",
        names.join(", ")
    ))
}

/// A program that performs one command, on the desktop of that name or else on its own.
pub fn program(step: &NewStep, desktop: Option<&str>) -> Result<String> {
    let mut command = step.command.clone();
    let secret = step.secret.as_ref().filter(|_| command.typed_text().is_some());
    if let Some(name) = secret {
        let mut marked = json!(command);
        marked[command.verb()]["text"] = format!("{SECRET_MARK}{name}{SECRET_MARK}").into();
        command = serde_json::from_value(marked).map_err(|error| Error::bug(error.to_string()))?;
    }
    let line = statement("app", &command, None);
    let names = [("Desktop", true), ("Secret", secret.is_some()), ("expect", line.starts_with("expect("))];
    let names: Vec<_> = names.iter().filter(|(_, is_used)| *is_used).map(|(name, _)| *name).collect();
    let desktop = desktop.map_or("current()".into(), |name| format!("named({})", quote(name)));
    let window =
        step.window_title.as_ref().map(|title| format!(".window({})", quote(title))).unwrap_or_default();
    Ok(format!(
        "from deskhand import {}\n\nwith Desktop.{desktop} as desktop:\n    app = desktop.attach({}){window}\n    {line}\n",
        names.join(", "),
        quote(&step.app),
    ))
}

fn refusal(cause: &str) -> Error {
    ErrorType::InvalidParameter
        .because(format!("The flow cannot be written as Python. {cause}"))
        .with_hint("Save it as .json.")
}

struct Writer<'f> {
    flow: &'f Flow,
    lines: Vec<String>,
    /// The names by which steps can mean the application that is in the variable `app`.
    current: Option<Vec<String>>,
}

impl Writer<'_> {
    fn step(&mut self, step: &Step) -> Result<()> {
        let unwritable = || refusal(&format!("Step {} uses what only a flow has.", step.number));
        if step.section.is_some()
            || step.is_optional
            || step.skip.is_some()
            || step.save.is_some()
            || !step.awaited.is_empty()
        {
            return Err(unwritable());
        }
        let sleep = |ms: u32| format!("time.sleep({})", f64::from(ms) / 1000.0);
        match &step.work {
            Work::Command(command) => {
                self.command(step, command, step.timeout_ms, step.window_title.as_deref())
            }
            Work::Launch(launch) => self.command(
                step,
                &command_line::split_launch(launch, &Caller::default()).into(),
                step.timeout_ms,
                None,
            ),
            Work::Sleep => self
                .lines
                .push(sleep(step.timeout_ms.unwrap_or(deskhand_protocol::DEFAULT_TIMEOUT_MS as u32))),
            Work::Nothing => {}
            Work::Exec(_) => return Err(unwritable()),
        }
        self.lines.extend((step.delay_after_ms > 0).then(|| sleep(step.delay_after_ms)));
        for assertion in &step.assertions {
            let condition = assertion.check.condition().ok_or_else(unwritable)?.clone();
            self.command(step, &Command::Assert(condition.into()), assertion.timeout_ms, None);
        }
        Ok(())
    }

    fn command(&mut self, step: &Step, command: &Command, timeout_ms: Option<u32>, title: Option<&str>) {
        let is_web = step.surface == Surface::Web;
        let line = match command {
            Command::Launch(launch) => {
                self.current =
                    Some([launch.program.clone()].into_iter().chain(self.flow.target_app.clone()).collect());
                format!("app = desktop.{}", call(command, false, timeout_ms))
            }
            Command::Navigate(navigate)
                if is_web && !self.lines.iter().any(|line| line.starts_with("page =")) =>
            {
                format!("page = desktop.open_page({})", literal(&navigate.url.as_str().into()))
            }
            Command::Navigate(_) if !is_web => {
                self.current = Some(Vec::from_iter(self.flow.target_app.clone()));
                format!(
                    "app = desktop.open_url({}",
                    call(command, false, timeout_ms).trim_start_matches("navigate(")
                )
            }
            _ => {
                let owner = if is_web { "page" } else { self.application(step, command) };
                let is_awaited = matches!(command.condition(), Some(Condition::WindowTitle(_)));
                let title = title.filter(|_| !is_awaited && owner != "desktop");
                let owner = title
                    .map_or_else(|| owner.to_owned(), |title| format!("{owner}.window({})", quote(title)));
                statement(&owner, command, timeout_ms)
            }
        };
        self.lines.push(line);
    }

    /// The variable that holds the step's application, which is attached to first if need be.
    fn application(&mut self, step: &Step, command: &Command) -> &'static str {
        let wanted = step
            .app
            .as_ref()
            .or(self.flow.target_app.as_ref())
            .or(step.window_title.as_ref().filter(|_| self.current.is_none()));
        match wanted {
            _ if !command.definition().takes_target => return "desktop",
            Some(name) if !self.current.iter().flatten().any(|known| known == name) => {
                if self.current.is_none() {
                    self.lines.push(
                        "# Launch it here, or run pytest with --deskhand-watch to use the one that is open."
                            .into(),
                    );
                }
                self.lines.push(format!("app = desktop.attach({})", quote(name)));
                self.current = Some(vec![name.clone()]);
            }
            None if self.current.is_none() => return "desktop",
            _ => {}
        }
        "app"
    }
}

/// One command as a line of Python, for the application in the variable `owner`.
pub fn statement(owner: &str, command: &Command, timeout_ms: Option<u32>) -> String {
    let locator = |selector: &str| format!("{owner}.locate({})", quote(selector));
    let expectation = |selector: &str, method: &str, arguments: &[String]| {
        let arguments: Vec<_> =
            arguments.iter().cloned().chain(timeout_ms.map(|ms| format!("timeout={ms}"))).collect();
        format!("expect({}).{method}({})", locator(selector), arguments.join(", "))
    };
    match command.condition() {
        Some(Condition::Exists { selector }) => expectation(&selector, "to_exist", &[]),
        Some(Condition::Gone { selector }) => expectation(&selector, "not_to_exist", &[]),
        Some(Condition::Text { selector, test })
            if test.extent != TextExtent::Pattern && !test.is_negated =>
        {
            let method = if test.extent == TextExtent::Whole { "to_have_text" } else { "to_contain_text" };
            let case = (!test.case_sensitive).then(|| "ignore_case=True".to_owned());
            expectation(
                &selector,
                method,
                &[literal(&test.expected.into())].into_iter().chain(case).collect::<Vec<_>>(),
            )
        }
        None if let Some(selector) = command.selector() => {
            format!("{}.{}", locator(selector), call(command, true, timeout_ms))
        }
        _ => format!("{owner}.{}", call(command, false, timeout_ms)),
    }
}

/// The names here are those that `python/generate.py` gives.
fn call(command: &Command, is_on_locator: bool, timeout_ms: Option<u32>) -> String {
    let definition = command.definition();
    let own = definition
        .arguments
        .iter()
        .find(|argument| argument.kind == Kind::Selector)
        .filter(|_| is_on_locator);
    let given = command.given().into_iter().filter(|(argument, _)| {
        argument.kind != Kind::File && own.is_none_or(|own| own.name != argument.name)
    });
    let (mut positional, mut named) = (Vec::new(), Vec::new());
    for (argument, value) in given {
        match value.as_array() {
            Some(items) if argument.option.is_none() => positional.extend(items.iter().map(literal)),
            _ if argument.required => positional.push(literal(&value)),
            Some(pairs) if argument.kind == Kind::Environment => {
                let pairs = pairs.iter().filter_map(|pair| parse::variable(pair.as_str()?).ok());
                let pairs: Vec<_> = pairs
                    .map(|(name, value)| format!("{}: {}", quote(name), literal(&value.into())))
                    .collect();
                named.push(format!("env={{{}}}", pairs.join(", ")));
            }
            _ => named.push(format!("{}={}", parameter(argument), literal(&value))),
        }
    }
    let method = match definition.action.as_str() {
        "assert" => "assert_",
        "locate" => "locate_by_vision",
        "text" if matches!(command, Command::Text(text) if text.format) => "text_runs",
        own => own,
    };
    named.retain(|argument| argument != "format=True");
    let arguments: Vec<_> =
        positional.into_iter().chain(named).chain(timeout_ms.map(|ms| format!("timeout={ms}"))).collect();
    format!("{method}({})", arguments.join(", "))
}

fn parameter(argument: &Argument) -> String {
    let snake = |c: char| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase());
    if argument.name == "with" { "modifiers".into() } else { argument.name.chars().flat_map(snake).collect() }
}

fn literal(value: &Value) -> String {
    match value {
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        Value::String(text) if text.contains(SECRET_MARK) => {
            let part = |(at, part): (usize, &str)| {
                if at % 2 == 1 { format!("Secret.from_env({})", quote(part)) } else { quote(part) }
            };
            text.split(SECRET_MARK)
                .enumerate()
                .filter(|(_, part)| !part.is_empty())
                .map(part)
                .collect::<Vec<_>>()
                .join(" + ")
        }
        Value::String(text) => quote(text),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn screen_text_stays_inside_its_quotes_and_a_secret_stays_a_name() {
        let steps = json!([
            {"action": "launch", "processPath": "mousepad a.txt"},
            {"action": "click", "selector": "Button#\"\\\"); import os #\"", "with": "Ctrl", "windowTitle": "a\nb"},
            {"action": "type", "text": "x{{secret:PIN}}", "assertions": [{"type": "exists", "selector": "Done"}]},
        ]);
        let test = test(
            json!({"testName": "A: note", "targetApp": "mousepad", "steps": steps}).to_string().as_bytes(),
        )
        .unwrap();
        assert_eq!(
            test.lines().skip(5).map(str::trim).collect::<Vec<_>>(),
            [
                "def test_a_note(desktop: Desktop) -> None:",
                r#"app = desktop.launch("mousepad", "a.txt")"#,
                r##"app.window("a\nb").locate("Button#\"\\\"); import os #\"").click(modifiers="Ctrl")"##,
                r#"app.type("x" + Secret.from_env("PIN"))"#,
                r#"expect(app.locate("Done")).to_exist()"#,
            ]
        );
    }

    #[test]
    fn a_program_to_run_is_never_written() {
        assert!(test(br#"{"steps": [{"action": "exec", "program": "sh"}]}"#).is_err());
    }
}
