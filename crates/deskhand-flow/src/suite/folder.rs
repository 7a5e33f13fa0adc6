//! A suite's folder while it runs. It holds a report from the start, so that a run that is killed is never a pass.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use deskhand_base::Result;
use deskhand_os::files::private_options;
use jiff::Timestamp;

use super::{Entry, Shards, SuiteReport};
use crate::report::{SUITE_FILE, create_folder, save_json, span};

/// Locked for as long as the suite runs.
pub(crate) const RUNNING_FILE: &str = "running.lock";

pub struct SuiteFolder {
    path: PathBuf,
    shards: Option<Shards>,
    running: Option<File>,
}

impl SuiteFolder {
    pub fn begin(reports: &Path, entries: &[Entry<'_>], shards: Option<Shards>) -> Result<Self> {
        // Shards from several machines end up side by side, so their names must differ within one second too.
        let path = match shards.as_ref().map(|shards| (&shards.indexes[..], shards.count)) {
            Some(([index], count)) => create_folder(reports, &format!("suite {index}of{count}"))?,
            _ => create_folder(reports, "suite")?,
        };
        // Where there are no locks, the suite runs all the same.
        let running =
            private_options().open(path.join(RUNNING_FILE)).ok().inspect(|file| drop(file.try_lock()));
        let untried = entries.iter().map(Entry::untried).collect();
        let report = SuiteReport {
            success: false,
            finished: false,
            shards: shards.clone(),
            report_path: path.join(SUITE_FILE),
            ..SuiteReport::new(untried, span(Timestamp::now(), Duration::ZERO), 0)
        };
        save_json(&report.report_path, &report)?;
        Ok(Self { path, shards, running })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn finish(self, report: &mut SuiteReport) -> Result<()> {
        report.shards = self.shards;
        let saved = report.save(&self.path);
        drop(self.running);
        let _ = fs::remove_file(self.path.join(RUNNING_FILE));
        saved
    }

    pub(crate) fn is_in_use(path: &Path) -> bool {
        let held = |file: File| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock));
        File::open(path.join(RUNNING_FILE)).is_ok_and(held)
    }
}
