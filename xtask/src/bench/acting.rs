//! The rows that act, or wait. The application's own title or log is the judge.

use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};

use super::finding::{Finding, median, ms};
use super::peers;
use super::process::{Background, Timed, eventually, signal, timed};
use super::stage::{App, Stage};

/// Long enough for a client to have started and settled into waiting.
const SETTLING: Duration = Duration::from_millis(400);
/// So that no two clicks make a double click, which deskhand would wait to avoid.
const BETWEEN_CLICKS: Duration = Duration::from_millis(600);
const CLICK: &[&str] = &["click", "Button#Buy 3"];
const FAR_ROW: u32 = 4321;

pub fn click(stage: &Stage) -> Result<Vec<Finding>> {
    let theirs =
        buy(stage, &stage.app, || peers::xa11y(stage, &["action", "press", "button[name='Buy 3']"]))?;
    let ours = buy(stage, &stage.app, || stage.deskhand(CLICK))?;
    ensure!(ours.output.contains("Orders, change"), "the click did not print its changes: {}", ours.output);
    Ok(vec![Finding::faster(&ours, "xa11y", theirs.time, 30.0)])
}

pub fn click_large(stage: &Stage) -> Result<Vec<Finding>> {
    let small = buy(stage, &stage.app, || stage.deskhand(CLICK))?.time;
    let larger = App::orders(5000)?;
    let large = buy(stage, &larger, || stage.deskhand_on(&larger, CLICK))?;
    Ok(vec![Finding::at_most(&large, "500 rows", small, 2.0)])
}

fn buy(stage: &Stage, orders: &App, command: impl Fn() -> Command) -> Result<Timed> {
    stage.repeat(|| {
        let before = orders.title()?;
        std::thread::sleep(BETWEEN_CLICKS);
        let run = timed(&mut command())?;
        let title = orders.await_title_other_than(&before)?;
        ensure!(title.contains(": Buy 3 "), "the page says {title:?}");
        Ok(run)
    })
}

pub fn reveal(stage: &Stage) -> Result<Vec<Finding>> {
    let shows = |row: u32| {
        let title = stage.app.title().ok()?;
        let numbers: Vec<u32> = title.split(' ').filter_map(|word| word.parse().ok()).collect();
        (*numbers.first()?..=*numbers.get(1)?).contains(&row).then_some(())
    };
    let ours = stage.repeat(|| -> Result<Timed> {
        stage.stop_daemon()?;
        stage.app.press("F8")?;
        eventually("the top of the list", || shows(1))?;
        let run = stage.run(&["reveal", &format!("Row {FAR_ROW}")])?;
        shows(FAR_ROW).with_context(|| format!("the page says {:?}", stage.app.title()))?;
        Ok(run)
    })?;
    Ok(vec![Finding::within(ours.time, Duration::from_secs(10))])
}

pub fn wait(stage: &Stage) -> Result<Vec<Finding>> {
    stage.run(&["snapshot"])?;
    let mut delays = Vec::new();
    for change in 1..=4 * stage.runs {
        let mut waiting = Background::start(&mut stage.deskhand(&["wait", &format!("Change {change}")]))?;
        // Uneven, so that the change does not keep step with any polling.
        std::thread::sleep(SETTLING + Duration::from_millis((change * 37 % 200).into()));
        let pid = stage.app.pid;
        let changer = std::thread::spawn(move || signal(pid, "USR1"));
        let (status, returned) = (waiting.0.wait()?, SystemTime::now());
        ensure!(status.success() && changer.join().is_ok_and(|sent| sent.is_ok()), "wait failed ({status})");
        let changed =
            *stage.logged("change").get(change as usize - 1).context("wait returned before the change")?;
        delays.push(returned.duration_since(changed)?);
    }
    let note =
        format!("of {}; the slowest {}", delays.len(), ms(delays.iter().copied().max().unwrap_or_default()));
    Ok(vec![Finding::within(median(delays), Duration::from_millis(30)).noting(note)])
}

pub fn stop(stage: &Stage) -> Result<Vec<Finding>> {
    let text = "abcdefghij".repeat(10_000);
    let mut delays = Vec::new();
    // A stop would latch its state folder too, which the other rows need.
    stage.stop_daemon()?;
    for run in 0..stage.runs {
        // The latch stays set, and only a person can clear it, so each run has a state folder of its own.
        let home = std::env::current_dir()?.join(format!("stopped-{run}"));
        let deskhand = |arguments: &[&str]| {
            let mut command = stage.deskhand(arguments);
            command.env("DESKHAND_HOME", &home);
            command
        };
        let before = stage.logged("key").len();
        let mut typing = Background::start(&mut deskhand(&["type", &text, "--into", "Edit#Text"]))?;
        let mut has_begun =
            || stage.logged("key").len() > before + 100 || !matches!(typing.0.try_wait(), Ok(None));
        eventually("typing to begin", || has_begun().then_some(()))?;

        let asked = SystemTime::now();
        let mut stopping = Background::start(&mut deskhand(&["stop"]))?;
        let (status, ended) = (typing.0.wait()?, SystemTime::now());
        ensure!(stopping.0.wait()?.success() && status.code() == Some(3), "typing ended with {status}");
        // Keys that were already on their way count too.
        let mut seen = 0;
        while stage.logged("key").len() > seen {
            seen = stage.logged("key").len();
            std::thread::sleep(SETTLING);
        }
        let last_key = stage.logged("key").pop().context("no key arrived")?;
        delays.push(ended.max(last_key).duration_since(asked)?);
        timed(&mut deskhand(&["daemon", "stop"]))?;
    }
    let slowest = delays.iter().copied().max().unwrap_or_default();
    let note = format!("the slowest of {}; the median {}", delays.len(), ms(median(delays)));
    Ok(vec![Finding::within(slowest, Duration::from_millis(100)).noting(note)])
}
