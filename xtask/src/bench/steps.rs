//! The rows that time the steps of flows, beside earlier builds. The form's log or the saved vault is the judge.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::baseline::{self, FIRST_RELEASE, FIXED_WAITS};
use super::finding::{Finding, median, ms};
use super::process::{Timed, eventually, timed};
use super::profile::Recording;
use super::stage::{Stage, xdotool};
use crate::shell;

const ROWS: u32 = 10;
const SCRIPT_CHARS: usize = 200;
const LONG_FLOW_STEPS: u32 = 5_000;

pub fn form(stage: &Stage) -> Result<Vec<Finding>> {
    let (old, mut round) = (baseline::path(&stage.peers, FIRST_RELEASE), 0);
    let mut run = |binary: &Path| -> Result<Timed> {
        round += 1;
        let texts: Vec<_> = (0..ROWS).map(|row| (row, format!("Round {round} row {row}"))).collect();
        let run = run_flow(stage, binary, texts.iter().flat_map(|(row, text)| keep(*row, text)))?.0;
        texts.iter().try_for_each(|(row, text)| check_kept(stage, *row, text))?;
        Ok(run)
    };
    let (ours, theirs) = in_turns(stage, &old, &mut run)?;
    let note = format!("{} a step; the floor is {}", ms(ours.time / (2 * ROWS)), ms(floor(stage)?));
    Ok(vec![Finding::faster(&ours, FIRST_RELEASE, theirs, 4.0).noting(note)])
}

/// From a click by xdotool until the form logs it.
fn floor(stage: &Stage) -> Result<Duration> {
    let mut delays = Vec::new();
    for row in 0..ROWS {
        let found = stage.json(&["find", &format!("Button#Keep {row}")])?;
        let bounds = &found["elements"][0]["boundingRect"];
        let middle = |start: &str, size: &str| Some(bounds[start].as_i64()? + bounds[size].as_i64()? / 2);
        let (x, y) = middle("x", "width").zip(middle("y", "height")).context("the button has no place")?;
        xdotool(&["mousemove", &x.to_string(), &y.to_string()])?;
        let before = stage.logged("click").len();
        let sent = xdotool(&["exec", "--sync", "--args", "2", "date", "+%s%N", "click", "1"])?;
        let logged = eventually("the click", || stage.logged("click").get(before).copied())?;
        delays.push(logged.duration_since(SystemTime::UNIX_EPOCH + Duration::from_nanos(sent.parse()?))?);
    }
    Ok(median(delays))
}

pub fn scripts(stage: &Stage) -> Result<Vec<Finding>> {
    let fill = |letters: &[char]| {
        let mut round = 0;
        stage.repeat(|| {
            round += 1;
            let text: String = letters.iter().cycle().skip(round).take(SCRIPT_CHARS).collect();
            let run = stage.run(&["fill", "Edit#Field 0", &text])?;
            stage.run(&["click", "Button#Keep 0"])?;
            check_kept(stage, 0, &text).map(|()| run)
        })
    };
    let ascii = fill(&Vec::from_iter('a'..='z'))?.time;
    let others = [("Russian", Vec::from_iter('а'..='я')), ("Chinese", ('一'..).take(SCRIPT_CHARS).collect())];
    let finding = |(name, letters): (&str, Vec<char>)| {
        Ok(Finding::at_most(&fill(&letters)?, "ASCII", ascii, 3.0).noting(name))
    };
    others.into_iter().map(finding).collect()
}

pub fn keepassxc(stage: &Stage) -> Result<Vec<Finding>> {
    shell::run(Command::new("cp").arg("-r").arg(shell::root().join("examples/keepassxc")).arg("."))?;
    let mut run = |binary: &Path| -> Result<Timed> {
        let times = vault_steps(binary)?.into_iter().map(|step| step.end.duration_since(step.start));
        Ok(times.sum::<Result<Duration, _>>()?.into())
    };
    let (ours, theirs) = in_turns(stage, &baseline::path(&stage.peers, FIXED_WAITS), &mut run)?;
    let binary = &stage.binary;
    let (steps, recording) = Recording::of(|| vault_steps(binary))?;
    let profile = recording.profile(|at| steps.iter().any(|step| step.contains(&at)));
    Ok(vec![Finding::faster(&Timed { profile, ..ours }, FIXED_WAITS, theirs, 2.0)])
}

/// Runs the KeePassXC suite, and gives the span of each step that starts no program.
fn vault_steps(binary: &Path) -> Result<Vec<Range<SystemTime>>> {
    let arguments = ["run", "keepassxc", "--headless", "--update-baselines", "--json"];
    let suite: Value = serde_json::from_str(&timed(Command::new(binary).args(arguments))?.output)?;
    let reports = suite["reports"].as_array().context("the suite has no reports")?;
    let steps = reports.iter().filter_map(|report| report["steps"].as_array()).flatten();
    let span = |step: &Value| {
        let start: jiff::Timestamp = step["startTime"].as_str()?.parse().ok()?;
        let start = SystemTime::UNIX_EPOCH + Duration::from_millis(start.as_millisecond().try_into().ok()?);
        Some(start..start + Duration::from_millis(step["timeMs"].as_u64()?))
    };
    Ok(steps.filter(|step| step["action"] != "launch" && step["action"] != "exec").filter_map(span).collect())
}

pub fn report(stage: &Stage) -> Result<Vec<Finding>> {
    // A large window makes large pictures.
    stage.run(&["arrange", "--maximize"])?;
    let texts: Vec<_> = (0..LONG_FLOW_STEPS / 2).map(|pair| (pair % ROWS, format!("Pair {pair}"))).collect();
    let (_, page) = run_flow(stage, &stage.binary, texts.iter().flat_map(|(row, text)| keep(*row, text)))?;
    texts.iter().try_for_each(|(row, text)| check_kept(stage, *row, text))?;
    let usage = shell::read(Command::new("du").arg("-sb").arg(page.with_file_name("")))?;
    let size = usage.split('\t').next().unwrap_or_default().parse::<f64>()? / 1e6;

    let open = |address: &str| {
        let mut chromium = Command::new("chromium");
        chromium.args([
            "--headless",
            "--no-sandbox",
            "--user-data-dir=reader",
            "--screenshot=page.png",
            address,
        ]);
        timed(&mut chromium)
    };
    let blank = stage.repeat(|| open("about:blank"))?.time;
    let opening =
        stage.repeat(|| open(&format!("file://{}", page.with_file_name("report.html").display())))?;
    Ok(vec![
        Finding::new(format!("{size:.0} MB"), "at most 40 MB", size <= 40.0).noting("the report's folder"),
        Finding::at_most(&opening, "a blank page", blank, 3.0).noting("Chromium starts and draws it"),
    ])
}

/// The medians of the new build and the old one. They take turns, so that a machine that slows down counts against both.
fn in_turns(
    stage: &Stage,
    old: &Path,
    run: &mut dyn FnMut(&Path) -> Result<Timed>,
) -> Result<(Timed, Duration)> {
    let turns: Vec<_> =
        (0..stage.runs).map(|_| Ok((run(&stage.binary)?, run(old)?.time))).collect::<Result<_>>()?;
    let (ours, theirs) = turns.into_iter().unzip();
    Ok((Timed::median(ours)?, median(theirs)))
}

fn keep(row: u32, text: &str) -> [Value; 2] {
    [
        json!({"action": "fill", "selector": format!("Edit#Field {row}"), "text": text}),
        json!({"action": "click", "selector": format!("Button#Keep {row}")}),
    ]
}

fn check_kept(stage: &Stage, row: u32, text: &str) -> Result<()> {
    let times = stage.logged(&format!("kept {row} {text}")).len();
    ensure!(times == 1, "the form kept {text:?} {times} times");
    Ok(())
}

/// Gives the whole process, and the report's path.
fn run_flow(stage: &Stage, binary: &Path, steps: impl Iterator<Item = Value>) -> Result<(Timed, PathBuf)> {
    fs::write("flow.json", json!({"timeoutSeconds": 0, "steps": Vec::from_iter(steps)}).to_string())?;
    let mut command = Command::new(binary);
    let run = timed(command.args(["run", "flow.json", "--json", "--pid", &stage.app.pid.to_string()]))?;
    let report: Value = serde_json::from_str(&run.output)?;
    Ok((run, report["reportPath"].as_str().context("there is no report")?.into()))
}
