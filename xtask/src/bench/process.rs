//! Timing whole processes, and what `/proc` says of running ones.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::finding::median;
use super::profile::{Profile, Sample};
use crate::shell;

const PATIENCE: Duration = Duration::from_secs(600);
/// `/proc` counts processor time in hundredths of a second on every Linux.
const TICK: Duration = Duration::from_millis(10);

pub struct Timed {
    pub time: Duration,
    pub output: String,
    pub profile: Profile,
}

/// For a time that is not that of a whole process.
impl From<Duration> for Timed {
    fn from(time: Duration) -> Self {
        Self { time, output: String::new(), profile: Profile::default() }
    }
}

impl Timed {
    /// The median time, with the output and the profile of a run in the middle.
    pub fn median(mut runs: Vec<Self>) -> Result<Self> {
        runs.sort_by_key(|run| run.time);
        let (time, middle) = (median(runs.iter().map(|run| run.time).collect()), runs.len() / 2);
        Ok(Self { time, ..runs.into_iter().nth(middle).context("nothing was run")? })
    }
}

/// From before its start until it has ended and all its output is read. It must succeed.
pub fn timed(command: &mut Command) -> Result<Timed> {
    let program = command.get_program().to_owned();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (before, started) = (Sample::take(), Instant::now());
    let child = command.spawn().with_context(|| format!("cannot start {program:?}"))?;
    let (pid, (sender, ended)) = (child.id(), mpsc::channel());
    std::thread::spawn(move || sender.send((child.wait_with_output(), started.elapsed())).is_ok());
    let Ok((output, time)) = ended.recv_timeout(PATIENCE) else {
        signal(pid, "KILL")?;
        bail!("{program:?} gave no answer in {} s", PATIENCE.as_secs());
    };
    let (output, profile) = (output?, Sample::take().since(&before));
    let said = || {
        String::from_utf8_lossy(&[&*output.stderr, &output.stdout].concat())
            .chars()
            .take(400)
            .collect::<String>()
    };
    ensure!(output.status.success(), "{program:?} failed ({}): {}", output.status, said());
    Ok(Timed { time, output: String::from_utf8_lossy(&output.stdout).into_owned(), profile })
}

/// A process that is ended when this is dropped.
pub struct Background(pub Child);

impl Background {
    pub fn start(command: &mut Command) -> Result<Self> {
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        child.map(Self).with_context(|| format!("cannot start {:?}", command.get_program()))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn signal(pid: u32, name: &str) -> Result<()> {
    shell::read(Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, &pid.to_string()])).map(drop)
}

pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return Ok(found);
        }
        ensure!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn processor_time(pid: u32) -> Result<Duration> {
    user_and_system_time(pid, 11)
}

/// The processor time of the children that this process has waited for.
pub fn children_time() -> Result<Duration> {
    user_and_system_time(std::process::id(), 13)
}

/// `field` counts from the one after the program's name.
fn user_and_system_time(pid: u32, field: usize) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))
        .with_context(|| format!("process {pid} has ended"))?;
    let both = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(field).take(2);
    Ok(TICK * both.map(str::parse::<u32>).sum::<Result<u32, _>>()?)
}

/// Waits until it has all but stopped working, or for ten seconds if it animates.
pub fn await_calm(pid: u32) -> Result<()> {
    for _ in 0..20 {
        let before = processor_time(pid)?;
        std::thread::sleep(Duration::from_millis(500));
        if processor_time(pid)? - before <= 5 * TICK {
            break;
        }
    }
    Ok(())
}

/// `field` is `VmRSS` for now, or `VmHWM` for the peak.
pub fn megabytes(pid: u32, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))
        .with_context(|| format!("process {pid} has ended"))?;
    Ok(value_of(&status, field).context("no memory figure")?.trim_end_matches(" kB").parse::<f64>()? / 1024.0)
}

pub fn machine() -> String {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let (processors, load) = (read("/proc/cpuinfo"), read("/proc/loadavg"));
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let model = value_of(&processors, "model name").unwrap_or("an unknown processor");
    format!(
        "{cores} cores of {model}, at a load of {} before the run",
        load.split(' ').next().unwrap_or_default()
    )
}

fn value_of<'a>(lines: &'a str, field: &str) -> Option<&'a str> {
    Some(lines.lines().find(|line| line.starts_with(field))?.split_once(':')?.1.trim())
}
