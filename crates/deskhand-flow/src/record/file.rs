//! The recorded steps as a whole flow, and as the text of its file.

use deskhand_backend::Process;
use serde_json::{Value, json};

use super::Options;
use super::steps::Steps;
use crate::read::DEFAULT_TIMEOUT_SECONDS;

/// Sets the timeout of a flow that is too long for the default one.
const SECONDS_PER_STEP: usize = 2;

/// `None` if no step was recorded.
pub(super) fn flow(steps: &Steps, process: &Process, options: &Options<'_>) -> Option<Value> {
    let mut steps = Some(steps.to_json()).filter(|steps| !steps.is_empty())?;
    if let [program, args @ ..] = options.launched {
        let program =
            if program.contains(char::is_whitespace) { format!("\"{program}\"") } else { program.clone() };
        let mut launch = json!({"action": "launch", "processPath": program});
        if !args.is_empty() {
            launch["args"] = args.into();
        }
        steps.insert(0, launch);
    }
    let mut flow = json!({"schemaVersion": 1, "testName": options.name, "targetApp": process.name});
    let seconds = SECONDS_PER_STEP * steps.len();
    if seconds > DEFAULT_TIMEOUT_SECONDS as usize {
        flow["timeoutSeconds"] = seconds.into();
    }
    flow["steps"] = steps.into();
    Some(flow)
}

pub(crate) fn step_line(step: &Value) -> String {
    let members = step.as_object().into_iter().flatten().map(|(key, value)| format!("\"{key}\": {value}"));
    format!("{{ {} }}", members.collect::<Vec<_>>().join(", "))
}

/// The flow as a file, with each step on a line.
pub fn to_text(flow: &Value) -> String {
    let line = |step: &Value| format!("    {}", step_line(step));
    let member = |(key, value): (&String, &Value)| match value.as_array() {
        Some(steps) => {
            format!("  \"{key}\": [\n{}\n  ]", steps.iter().map(line).collect::<Vec<_>>().join(",\n"))
        }
        None => format!("  \"{key}\": {value}"),
    };
    let members: Vec<_> = flow.as_object().into_iter().flatten().map(member).collect();
    format!("{{\n{}\n}}\n", members.join(",\n"))
}
