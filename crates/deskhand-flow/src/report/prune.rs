//! Deletes old runs. Apart from those in `{{runDir}}`, a file is deleted only if both it and its folder have names
//! that deskhand gives.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use deskhand_base::{Error, ErrorType};
use jiff::Timestamp;

use super::store::{self, Stored, run_folders};
use super::{HTML_FILE, REPORT_FILE, RUN_FILES, RUNNING_FILE, SUITE_FILE};

/// A flow's folder with no report counts as abandoned once it has not changed for this long.
const ABANDONED: Duration = Duration::from_secs(24 * 3600);

/// A run is kept if it meets either condition.
pub struct Keep {
    pub newest: usize,
    pub younger_than: Option<Duration>,
}

#[derive(Default)]
pub struct Pruned {
    pub deleted: Vec<String>,
    /// The runs in `deleted` whose folders remain, because they hold other files.
    pub folders_left: Vec<String>,
    pub failures: Vec<Error>,
}

pub fn prune(reports: &Path, keep: &Keep, dry_run: bool) -> Pruned {
    let now = Timestamp::now();
    let is_old = |time: Timestamp| {
        keep.younger_than.is_none_or(|age| now.checked_sub(age).is_ok_and(|then| time < then))
    };
    let mut runs = store::list(reports, usize::MAX).runs;
    runs.retain(|run| !is_running(&reports.join(&run.name)));
    let expired: Vec<_> = runs.into_iter().skip(keep.newest).filter(|run| is_old(run.finished_at)).collect();
    // The pictures of a killed flow are deleted along with the runs of the same age.
    let before = expired.first().and_then(|run| Some(run.finished_at.min(now.checked_sub(ABANDONED).ok()?)));
    let abandoned =
        run_folders(reports).filter(|(_, folder)| before.is_some_and(|time| is_abandoned(folder, time)));
    let names: Vec<_> =
        expired.into_iter().map(|run| run.name).chain(abandoned.map(|(name, _)| name)).collect();

    let mut pruned = Pruned::default();
    for name in names {
        let folder = reports.join(&name);
        match if dry_run { Ok(true) } else { delete(&folder) } {
            Ok(is_gone) => {
                pruned.folders_left.extend((!is_gone).then(|| name.clone()));
                pruned.deleted.push(name);
            }
            Err(error) => {
                let message = format!("Cannot delete the report {}: {error}.", folder.display());
                let hint = "Close what has its files open, and check that this user may change that folder.";
                pruned.failures.push(ErrorType::InternalError.because(message).with_hint(hint));
            }
        }
    }
    pruned
}

fn is_running(suite: &Path) -> bool {
    let is_locked = |file: File| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock));
    File::open(suite.join(RUNNING_FILE)).is_ok_and(is_locked)
}

fn is_abandoned(folder: &Path, before: Timestamp) -> bool {
    let names: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.file_name()).collect();
    let changed = folder.metadata().and_then(|folder| folder.modified());
    !names.is_empty()
        && names.iter().all(|name| is_picture(&name.to_string_lossy()) || name == RUN_FILES)
        && changed.is_ok_and(|time| Timestamp::try_from(time).is_ok_and(|time| time < before))
}

/// Returns whether the folder is gone. The report is deleted last, so that an interrupted deletion can be resumed.
fn delete(folder: &Path) -> io::Result<bool> {
    if folder.join(SUITE_FILE).is_file() {
        for (_, flow) in run_folders(folder) {
            if !flow.join(REPORT_FILE).exists() || Stored::load(&flow).is_ok() {
                delete_files(&flow, &[HTML_FILE, REPORT_FILE])?;
            }
        }
        return delete_files(folder, &[HTML_FILE, RUNNING_FILE, SUITE_FILE]);
    }
    delete_files(folder, &[HTML_FILE, REPORT_FILE])
}

fn delete_files(folder: &Path, names: &[&str]) -> io::Result<bool> {
    if folder.join(RUN_FILES).is_dir() {
        fs::remove_dir_all(folder.join(RUN_FILES))?;
    }
    let found = fs::read_dir(folder)?.flatten().filter_map(|file| file.file_name().into_string().ok());
    let pictures: Vec<String> = found.filter(|name| is_picture(name)).collect();
    for name in pictures.iter().map(String::as_str).chain(names.iter().copied()) {
        match fs::remove_file(folder.join(name)) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(fs::remove_dir(folder).is_ok())
}

fn is_picture(name: &str) -> bool {
    const KINDS: [&str; 6] = ["picture", "failure", "screenshot", "expected", "actual", "difference"];
    name.strip_prefix("step_").and_then(|rest| rest.split_once('_')).is_some_and(|(number, kind)| {
        number.len() >= 3
            && number.parse::<u32>().is_ok()
            && kind
                .strip_suffix(".png")
                .is_some_and(|kind| KINDS.contains(&kind.trim_end_matches(char::is_numeric)))
    })
}
