//! What `--jobs` gains on a suite. Each flow has a fresh private desktop either way.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::finding::{Finding, median};
use super::process::{Timed, timed};
use super::stage::Stage;

const FLOWS: u32 = 12;

pub fn jobs(stage: &Stage) -> Result<Vec<Finding>> {
    fs::create_dir_all("suite")?;
    for number in 0..FLOWS {
        let (left, right) = (2 + number % 4, 6 + number / 4);
        let click = |key: String| json!({"action": "click", "selector": format!("Button#\"{key}\"")});
        let mut steps = vec![json!({"action": "launch", "processPath": "galculator"})];
        steps.extend([left.to_string(), "*".into(), right.to_string(), "=".into()].map(click));
        steps.push(json!({"action": "assert_text", "selector": "Edit#*", "contains": (left * right).to_string(), "exact": true}));
        fs::write(format!("suite/{number:02}.json"), json!({"steps": steps}).to_string())?;
    }
    let run = |jobs: &str| -> Result<Timed> {
        let mut command = Command::new(&stage.binary);
        let run = timed(command.args([
            "run",
            "suite",
            "--headless",
            "--json",
            "--timeout",
            "60000",
            "--jobs",
            jobs,
        ]))?;
        let passed = &serde_json::from_str::<Value>(&run.output)?["passedCount"];
        ensure!(*passed == FLOWS, "only {passed} flows passed");
        Ok(run)
    };
    // In turns, so that a machine that slows down counts against both.
    let (mut alone, mut paired) = (Vec::new(), Vec::new());
    for _ in 0..stage.runs {
        paired.push(run("2")?);
        alone.push(run("1")?.time);
    }
    let finding = Finding::faster(&Timed::median(paired)?, "--jobs 1", median(alone), 1.5);
    Ok(vec![finding.noting(format!("--jobs 2 on {FLOWS} flows of 6 steps in galculator"))])
}
