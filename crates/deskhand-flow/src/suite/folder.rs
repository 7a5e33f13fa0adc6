//! A running suite's folder. A failing report is written first, so that a killed run never counts as passed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use deskhand_base::Result;
use deskhand_os::files::private_options;
use jiff::Timestamp;

use super::{Entry, Shards, SuiteReport};
use crate::report::{RUNNING_FILE, SUITE_FILE, create_folder, save_json, span};

pub struct SuiteFolder {
    path: PathBuf,
    shards: Option<Shards>,
    running: Option<File>,
}

impl SuiteFolder {
    pub fn begin(reports: &Path, entries: &[Entry<'_>], shards: Option<Shards>) -> Result<Self> {
        // Shards from several machines are collected in one folder, so names must differ within the same second.
        let path = match shards.as_ref().map(|shards| (&shards.indexes[..], shards.count)) {
            Some(([index], count)) => create_folder(reports, &format!("suite {index}of{count}"))?,
            _ => create_folder(reports, "suite")?,
        };
        // The suite still runs on a file system without locks.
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
}
