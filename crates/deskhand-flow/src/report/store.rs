//! Reports on disk: finding and reading them.
//!
//! A report may have been moved, or come from another machine. So only the last components of the paths in it
//! are used, and nothing outside its own folder is ever read.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use deskhand_base::{Error, ErrorType, Result};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::{FlowResult, HTML_FILE, REPORT_FILE, RUN_FILES, Report, SUITE_FILE, SuiteReport, html, lines};

/// Artifacts are unpacked a few folders deep.
const SEARCH_DEPTH: usize = 6;
const CLOCK_SLACK: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Stored {
    Flow(Box<Report>),
    Suite(Box<SuiteReport>),
}

/// A line of a list of reports.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// The name of the run's folder, which `load_named` takes.
    pub name: String,
    /// `flow` or `suite`.
    pub kind: &'static str,
    pub test_name: String,
    pub result: FlowResult,
    pub flaky: bool,
    pub dry_run: bool,
    /// How many steps or flows passed and failed, in words.
    pub summary: String,
    pub started_at: Timestamp,
    pub finished_at: Timestamp,
    pub total_time_ms: u64,
    pub report_path: PathBuf,
}

pub struct Listing {
    pub runs: Vec<Summary>,
    /// The errors of reports from the same period that could not be read.
    pub warnings: Vec<String>,
}

impl Stored {
    /// From a report's JSON file, or from the folder that holds it.
    pub fn load(path: &Path) -> Result<Self> {
        let file = std::path::absolute(report_file_in(path).unwrap_or_else(|| path.to_owned()));
        let file = file.map_err(|error| unusable(path, &error.to_string()))?;
        if file.to_str().is_none() {
            return Err(unusable(&file, "its path is not Unicode").with_hint("Move it to another folder."));
        }
        if file.exists() && !file.is_file() {
            return Err(unusable(path, &format!("it holds no {REPORT_FILE} and no {SUITE_FILE}")));
        }
        let bytes = fs::read(&file).map_err(|error| unusable(&file, &error.to_string()))?;
        let not_a_report = |error: serde_json::Error| match error.to_string().split_once(", expected") {
            // Error types and other names may be added within a version.
            Some((cause, _)) if cause.starts_with("unknown variant") => {
                unusable(&file, &format!("a newer deskhand may have written it ({cause})"))
                    .with_hint("Update deskhand.")
            }
            _ => unusable(&file, &format!("it is not a report of deskhand's ({error})")),
        };
        let json: Value = serde_json::from_slice(&bytes).map_err(not_a_report)?;
        if let Some(version) = json["schemaVersion"].as_u64().filter(|&version| version > 1) {
            let cause = format!("it is of version {version}, and this deskhand reads version 1");
            return Err(unusable(&file, &cause).with_hint("Update deskhand."));
        }
        let folder = file.parent().unwrap_or(&file);
        if json.get("flows").is_none() {
            let mut report: Report = serde_json::from_value(json).map_err(not_a_report)?;
            relocate(&mut report, folder);
            report.report_path.clone_from(&file);
            return Ok(Self::Flow(report.into()));
        }
        let mut suite: SuiteReport = serde_json::from_value(json).map_err(not_a_report)?;
        for report in &mut suite.reports {
            relocate(report, &folder.join(part(&report.report_path, 1)));
        }
        suite.report_path.clone_from(&file);
        if !suite.finished && suite.reports.is_empty() {
            let flow = |(_, folder): (String, PathBuf)| match Self::load(&folder.join(REPORT_FILE)) {
                Ok(Self::Flow(report)) => Some(*report),
                _ => None,
            };
            suite = suite.with_reports(run_folders(folder).filter_map(flow).collect());
        }
        Ok(Self::Suite(suite.into()))
    }

    /// Loads the report that `named` finds.
    pub fn load_named(reports: &Path, name: &str) -> Result<Self> {
        let path =
            named(reports, name).ok_or_else(|| unusable(Path::new(name), "that is no report's name"))?;
        Self::load(&path)
    }

    /// One page that needs no script and no other file. Its pictures are `data:` addresses, and its styles inline.
    pub fn html(&self) -> Result<String> {
        match self {
            Self::Flow(report) => html::of_flow(report),
            Self::Suite(suite) => html::of_suite(suite),
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Flow(report) => lines::flow(report),
            Self::Suite(suite) => lines::suite(suite),
        }
    }

    pub fn file(&self) -> &Path {
        match self {
            Self::Flow(report) => &report.report_path,
            Self::Suite(suite) => &suite.report_path,
        }
    }

    pub fn html_path(&self) -> PathBuf {
        self.file().with_file_name(HTML_FILE)
    }

    pub fn into_suite(self) -> SuiteReport {
        match self {
            Self::Flow(report) => SuiteReport::of_flow(*report),
            Self::Suite(suite) => *suite,
        }
    }

    pub fn summary(&self, name: String) -> Summary {
        let report_path = self.file().to_owned();
        match self {
            Self::Flow(report) => Summary {
                name,
                kind: "flow",
                test_name: report.test_name.clone(),
                result: report.result,
                flaky: report.flaky,
                dry_run: report.dry_run,
                summary: report.counts() + if report.dry_run { lines::DRY_RUN } else { "" },
                started_at: report.started_at,
                finished_at: report.finished_at,
                total_time_ms: report.total_time_ms,
                report_path,
            },
            Self::Suite(suite) => Summary {
                name,
                kind: "suite",
                test_name: suite.title(),
                result: match (suite.finished, suite.success) {
                    (false, _) => FlowResult::Aborted,
                    (true, true) => FlowResult::Passed,
                    (true, false) => FlowResult::Failed,
                },
                flaky: suite.success && suite.flaky_count > 0,
                dry_run: suite.dry_run,
                summary: suite.counts(),
                started_at: suite.started_at,
                finished_at: suite.finished_at,
                total_time_ms: suite.total_time_ms,
                report_path,
            },
        }
    }
}

/// The folder for a `Summary`'s name, or for `suite/flow`. The result is never outside `reports`.
pub fn named(reports: &Path, name: &str) -> Option<PathBuf> {
    let descend = |path: PathBuf, part: &str| is_plain(part).then(|| path.join(part));
    name.split('/').try_fold(reports.to_owned(), descend).filter(|path| path.exists())
}

/// Up to `limit` runs in `reports`, most recently finished first. A suite is one run.
pub fn list(reports: &Path, limit: usize) -> Listing {
    // A folder is last modified when its run ends, within the file system's precision. Sorting by that saves reads.
    let changed =
        |folder: &Path| Timestamp::try_from(folder.metadata().ok()?.modified().ok()? + CLOCK_SLACK).ok();
    let mut folders: Vec<_> =
        run_folders(reports).map(|(name, folder)| (changed(&folder), name, folder)).collect();
    folders.sort_by_key(|&(changed, ..)| Reverse(changed));
    let (mut summaries, mut warnings) = (Vec::<Summary>::new(), Vec::new());
    for (changed, name, folder) in folders {
        if summaries.len() >= limit && summaries.last().is_none_or(|last| changed < Some(last.finished_at)) {
            break;
        }
        let summary = match Stored::load(&folder) {
            Ok(stored) => stored.summary(name),
            Err(error) => {
                // A flow that is running, or was killed, has no report.
                warnings.extend(report_file_in(&folder).map(|_| error.message.clone()));
                continue;
            }
        };
        summaries
            .insert(summaries.partition_point(|newer| newer.finished_at >= summary.finished_at), summary);
        summaries.truncate(limit);
    }
    Listing { runs: summaries, warnings }
}

/// The reports that `paths` name or hold. A suite's own flows do not count again.
pub fn find(paths: &[PathBuf]) -> Result<Vec<Stored>> {
    fn search(path: &Path, depth: usize, found: &mut BTreeSet<PathBuf>) {
        match report_file_in(path).or_else(|| (depth == 0 && !path.is_dir()).then(|| path.to_owned())) {
            Some(file) => found.extend([fs::canonicalize(&file).unwrap_or(file)]),
            // A suite's folder with no report must fail to load, because its flows' reports may be incomplete.
            None if path.file_name().and_then(|name| name.to_str()).is_some_and(is_suite_name) => {
                found.extend([path.to_owned()])
            }
            None if depth < SEARCH_DEPTH => {
                subfolders(path).for_each(|(_, folder)| search(&folder, depth + 1, found))
            }
            None => {}
        }
    }
    let mut files = BTreeSet::new();
    for path in paths {
        let mut found = BTreeSet::new();
        search(path, 0, &mut found);
        if found.is_empty() {
            return Err(unusable(path, &format!("it holds no {REPORT_FILE} and no {SUITE_FILE}")));
        }
        files.extend(found);
    }
    files.iter().map(|file| Stored::load(file)).collect()
}

pub(crate) fn pictures_of(report: &Report) -> impl Iterator<Item = &Path> {
    report.steps.iter().flat_map(|step| {
        let picture = step.picture.as_ref().map(|picture| picture.path.as_path());
        step.screenshot
            .as_deref()
            .filter(|&shot| Some(shot) != picture)
            .into_iter()
            .chain(picture)
            .chain(step.compared())
    })
}

/// Points the report's paths into `folder`, and drops those that deskhand cannot have written.
pub(crate) fn relocate(report: &mut Report, folder: &Path) {
    let moved = |path: &Path| {
        let name = part(path, 0);
        (name.starts_with("step_") && name.ends_with(".png")).then(|| folder.join(name))
    };
    for step in &mut report.steps {
        step.screenshot = step.screenshot.as_deref().and_then(moved);
        step.picture =
            step.picture.take().and_then(|old| Some(super::Picture { path: moved(&old.path)?, ..old }));
        for comparison in step.assertion_results.iter_mut().filter_map(|result| result.comparison.as_mut()) {
            for path in [&mut comparison.expected, &mut comparison.actual, &mut comparison.difference] {
                *path = path.as_deref().and_then(moved);
            }
        }
    }
    report.run_dir = Some(folder.join(RUN_FILES)).filter(|files| report.run_dir.is_some() && files.exists());
    report.screenshots = report.steps.iter().filter_map(|step| step.screenshot.clone()).collect();
    report.report_path = folder.join(REPORT_FILE);
    report.success = report.exit_status() == 0;
}

/// The path's component at `index` from the end. Both kinds of slash separate components.
fn part(path: &Path, index: usize) -> String {
    let path = path.to_string_lossy();
    path.rsplit(['/', '\\']).nth(index).filter(|part| is_plain(part)).unwrap_or("_").to_owned()
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', ':'])
}

fn report_file_in(folder: &Path) -> Option<PathBuf> {
    [SUITE_FILE, REPORT_FILE].map(|name| folder.join(name)).into_iter().find(|file| file.is_file())
}

/// Links are not followed.
fn subfolders(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path())))
}

/// The subfolders with names that deskhand gives. A renamed folder is skipped, so that it is never pruned.
pub(super) fn run_folders(reports: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    subfolders(reports).filter(|(name, _)| is_run_name(name))
}

pub(crate) fn is_run_name(name: &str) -> bool {
    let is_number = |word: &&str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    let lengths: Vec<usize> = name.rsplit('_').take_while(is_number).map(str::len).collect();
    matches!(lengths[..], [6, 8, ..] | [_, 6, 8, ..])
}

fn is_suite_name(name: &str) -> bool {
    name.starts_with("suite_") && is_run_name(name)
}

fn unusable(path: &Path, cause: &str) -> Error {
    ErrorType::InvalidParameter
        .because(format!("Cannot read the report {}: {}.", path.display(), cause))
        .with_hint("Name a run's folder or its JSON file. `deskhand reports list` lists them.")
}
