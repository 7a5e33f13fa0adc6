//! The rows of the clients in other languages.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use super::finding::{Finding, median, ms};
use super::process::timed;
use super::stage::{PYTHON, Stage, script};
use crate::shell;

/// What the Python client adds to a call.
pub fn python(stage: &Stage) -> Result<Vec<Finding>> {
    let mut client = Command::new(PYTHON);
    client
        .arg(script("python_client.py"))
        .args([stage.app.pid, 200 * stage.runs].map(|number| number.to_string()));
    let printed =
        timed(client.env("PYTHONPATH", shell::root().join("python")).env("DESKHAND_BINARY", &stage.binary))?
            .output;
    let [ours, bare] = medians(&printed)?;
    let (added, words) =
        (ours.saturating_sub(bare), |time: Duration| format!("{:.2} ms", time.as_secs_f64() * 1000.0));
    let finding = Finding::new(words(ours), "under 1 ms more", added < Duration::from_millis(1));
    Ok(vec![finding.beside(format!("a bare line {}", words(bare)), format!("{} more", words(added)))])
}

/// A WebDriver search by XPath, beside the same one by selector.
pub fn xpath(stage: &Stage) -> Result<Vec<Finding>> {
    let mut client = Command::new(PYTHON);
    client.arg(script("webdriver_client.py")).arg(&stage.binary);
    client.args([stage.app.pid, 10 * stage.runs].map(|number| number.to_string()));
    let [xpath, selector] = medians(&timed(&mut client)?.output)?;
    let ratio = xpath.div_duration_f64(selector);
    let finding = Finding::new(ms(xpath), "at most 2×", ratio <= 2.0);
    Ok(vec![finding.beside(format!("a selector {}", ms(selector)), format!("{ratio:.1}×"))])
}

/// Of the two columns of nanoseconds.
fn medians(printed: &str) -> Result<[Duration; 2]> {
    let pair = |line: &str| {
        let (left, right) = line.split_once(' ').context("a line has two times")?;
        anyhow::Ok((Duration::from_nanos(left.parse()?), Duration::from_nanos(right.parse()?)))
    };
    let (left, right): (Vec<_>, Vec<_>) = printed.lines().map(pair).collect::<Result<_>>()?;
    Ok([median(left), median(right)])
}
