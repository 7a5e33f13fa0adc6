//! The jobs: one file for each application, in `xtask/jobs/`.

use std::fs;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::shell;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    title: String,
    toolkit: String,
    app: String,
    #[serde(default)]
    setup: String,
    job: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    #[serde(default)]
    ci: bool,
    steps: String,
    check: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// The file's name and the job's, as in `mousepad/save-as`.
    pub name: String,
    pub application: String,
    pub toolkit: String,
    /// For `DESKHAND_APP`.
    pub app: String,
    /// Whether it is part of `cargo xtask test`.
    pub ci: bool,
    /// `None` leaves deskhand's defaults.
    pub timeout_ms: Option<u32>,
    /// A shell script that makes the job's files.
    pub setup: String,
    /// A deskhand command on each line. `12:` or `13:` before one limits it to that Debian release.
    pub steps: String,
    /// A shell command that succeeds once the job is done. It never asks deskhand.
    pub check: String,
}

impl Job {
    pub fn steps_on(&self, release: u32) -> impl Iterator<Item = &str> {
        self.steps.lines().filter_map(move |line| {
            let only = line.split_once(": ").and_then(|(only, step)| Some((only.parse::<u32>().ok()?, step)));
            only.map_or(Some(line), |(only, step)| (only == release).then_some(step))
        })
    }
}

pub fn all() -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    for path in fs::read_dir(shell::root().join("xtask/jobs"))? {
        let path = path?.path();
        let file: File =
            toml::from_str(&fs::read_to_string(&path)?).with_context(|| path.display().to_string())?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        jobs.extend(file.job.into_iter().map(|Entry { name, ci, steps, check }| Job {
            name: format!("{stem}/{name}"),
            application: file.title.clone(),
            toolkit: file.toolkit.clone(),
            app: file.app.clone(),
            ci,
            timeout_ms: None,
            setup: file.setup.clone(),
            steps,
            check,
        }));
    }
    jobs.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(jobs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_job_begins_with_a_launch_and_is_judged_without_deskhand() {
        for job in all().unwrap() {
            for release in [12, 13] {
                let steps: Vec<_> = job.steps_on(release).collect();
                assert!(steps[0].starts_with("launch") && steps.len() > 1, "{}", job.name);
                assert!(steps.iter().all(|step| step.starts_with(char::is_lowercase)), "{}", job.name);
            }
            assert!(!job.check.contains("deskhand") && !job.steps.contains("ocr:"), "{}", job.name);
        }
    }
}
