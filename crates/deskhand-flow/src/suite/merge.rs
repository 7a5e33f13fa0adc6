//! Merges several reports into one. The result fails if a shard of the suite is missing.

use std::fs;
use std::path::Path;
use std::time::Duration;

use deskhand_base::{Error, ErrorType, Result};
use jiff::Timestamp;

use crate::report::store::{Stored, pictures_of, relocate};
use crate::report::{Report, ReportFolder, Shards, SuiteReport, create_folder, save_file, span};

/// Saves the result in a new folder of `reports`, with copies of the flows' reports and pictures.
pub fn merge(parts: Vec<Stored>, reports: &Path) -> Result<SuiteReport> {
    let shards = joined_shards(&parts)?;
    let parts: Vec<SuiteReport> = parts.into_iter().map(Stored::into_suite).collect();
    let started = parts.iter().map(|part| part.started_at).min().unwrap_or_default();
    let longest = parts.iter().map(|part| part.total_time_ms).max().unwrap_or_default();

    let folder = create_folder(reports, "suite")?;
    let mut tried = Vec::new();
    for part in &parts {
        for flow in &part.flows {
            let attempts = part.attempts(flow).map(|report| copy(report, &folder)).collect::<Result<_>>()?;
            tried.push(flow.with_attempts(attempts));
        }
    }
    // Sorted in the order in which a folder's flows run.
    tried.sort_by(|one, other| one.path.split('/').cmp(other.path.split('/')).then(one.row.cmp(&other.row)));
    // The end time is now, so that the merged report is listed as newer than its shards.
    let (now, _) = span(Timestamp::now(), Duration::ZERO);
    let mut merged = SuiteReport::new(tried, (started, now), longest);
    merged.finished = parts.iter().all(|part| part.finished);
    merged.success &= merged.finished;
    if let Some(Shards { indexes, count, .. }) = &shards {
        merged.missing_shards = (1..=*count).filter(|index| !indexes.contains(index)).collect();
        merged.success &= merged.missing_shards.is_empty();
    }
    merged.shards = shards;
    merged.save(&folder)?;
    Ok(merged)
}

fn joined_shards(parts: &[Stored]) -> Result<Option<Shards>> {
    let mut earlier: Vec<(&Stored, &Shards)> = Vec::new();
    for part in parts {
        let Stored::Suite(suite) = part else { continue };
        let Some(shards) = &suite.shards else { continue };
        for (other, theirs) in &earlier {
            if (shards.count, &shards.fingerprint) != (theirs.count, &theirs.fingerprint) {
                let hint = "Give every shard the same flows, the same --filter and the same N.";
                return Err(clash(other, part, "are shards of different suites", hint));
            }
            if let Some(index) = shards.indexes.iter().find(|index| theirs.indexes.contains(index)) {
                let hint = "Name one run of each shard, and merge each platform's shards apart.";
                let fault = format!("both hold shard {index} of {}", shards.count);
                return Err(clash(other, part, &fault, hint));
            }
        }
        earlier.push((part, shards));
    }
    let mut indexes: Vec<u16> = earlier.iter().flat_map(|(_, shards)| shards.indexes.clone()).collect();
    indexes.sort_unstable();
    Ok(earlier.first().map(|&(_, first)| Shards { indexes, ..first.clone() }))
}

fn clash(one: &Stored, other: &Stored, fault: &str, hint: &str) -> Error {
    let [one, other] = [one.file(), other.file()].map(|file| file.parent().unwrap_or(file).display());
    ErrorType::InvalidParameter.because(format!("{one} and {other} {fault}.")).with_hint(hint)
}

fn copy(report: &Report, suite: &Path) -> Result<Report> {
    let (folder, mut copy) = (create_folder(suite, &report.test_name)?, report.clone());
    relocate(&mut copy, &folder);
    for (from, to) in pictures_of(report).zip(pictures_of(&copy)) {
        // An artifact may have been uploaded without its pictures.
        if from.symlink_metadata().is_ok_and(|file| file.is_file())
            && let Ok(bytes) = fs::read(from)
        {
            save_file(to, &bytes)?;
        }
    }
    ReportFolder::at(folder).save(&copy).map(|()| copy)
}
