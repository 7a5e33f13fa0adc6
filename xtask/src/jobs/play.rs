//! Does one job, on the private desktop that this process is on.

use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::catalog::Job;

/// Some applications save their settings only every ten seconds.
const SAVING_TIME: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Done,
    /// A command failed.
    Refused,
    /// Every command succeeded, and the job is not done.
    NotDone,
}

#[derive(Serialize, Deserialize)]
pub struct Played {
    pub verdict: Verdict,
    pub calls: usize,
    /// The characters that the calls printed.
    pub output: usize,
    pub seconds: f32,
    /// The last command, and what it printed.
    pub last: String,
}

/// Writes the transcript to `log`. After a failure it adds the tree, and saves a picture beside it.
pub fn play(job: &Job, binary: &Path, log: &Path) -> Result<Played> {
    let version = fs::read_to_string("/etc/debian_version").unwrap_or_default();
    let release = version.split('.').next().and_then(|number| number.parse().ok()).unwrap_or(13);
    let sh = |script: &str| {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).arg(binary).env("DESKHAND_APP", &job.app);
        command.stdin(Stdio::null()).output().context("cannot start sh")
    };
    let printed =
        |output: &Output| String::from_utf8_lossy(&[&*output.stdout, &output.stderr].concat()).into_owned();
    let timeout = job.timeout_ms.map(|ms| format!("--timeout {ms}")).unwrap_or_default();
    let deskhand = |step: &str| sh(&format!(r#""$0" {timeout} {step}"#));
    let setup = sh(&job.setup)?;
    ensure!(setup.status.success(), "the setup failed: {}", printed(&setup));

    let mut played =
        Played { verdict: Verdict::Done, calls: 0, output: 0, seconds: 0.0, last: String::new() };
    let (started, mut transcript) = (Instant::now(), String::new());
    for step in job.steps_on(release) {
        let (began, output) = (started.elapsed().as_secs_f32(), deskhand(step)?);
        played.calls += 1;
        played.output += printed(&output).chars().count();
        played.last = format!("$ {step}\n{}", printed(&output));
        transcript += &format!("[{began:.1} s] {}", played.last);
        if !output.status.success() {
            played.verdict = Verdict::Refused;
            break;
        }
    }
    played.seconds = started.elapsed().as_secs_f32();
    let deadline = Instant::now() + SAVING_TIME;
    while played.verdict == Verdict::Done && !sh(&job.check)?.status.success() {
        if Instant::now() > deadline {
            played.verdict = Verdict::NotDone;
        }
        thread::sleep(POLL);
    }
    if played.verdict != Verdict::Done {
        transcript += &format!("\nThe screen at the end:\n{}", printed(&deskhand("snapshot")?));
        Command::new(binary).args(["screenshot", "-o"]).arg(log.with_extension("png")).output()?;
    }
    fs::write(log, transcript)?;
    Ok(played)
}
