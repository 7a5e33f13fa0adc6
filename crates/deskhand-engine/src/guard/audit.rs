//! The audit log: one line for each thing that a guard did.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use deskhand_base::text::{cut, one_line};
use deskhand_base::{ErrorType, Result};
use deskhand_os::files::private_options;

use crate::config::Home;
use crate::timeline::{self, Entry, Kind};

pub(crate) const KILL_SWITCH: &str = "KillSwitch";
pub(crate) const ALLOWLIST: &str = "ProcessAllowlist";
pub(crate) const ORIGINS: &str = "AllowedOrigins";
pub(crate) const TARGET_LOCK: &str = "TargetLock";
pub const VISION: &str = "VisionFallback";
pub(crate) const RECORDING: &str = "Recording";
pub(crate) const FOCUS: &str = "FocusLost";
pub const SECRET: &str = "Secret";
pub(crate) const CLIPBOARD: &str = "Clipboard";

const MESSAGE_CHARS: usize = 2_000;
const FILE: &str = "audit_log.txt";
/// The first line of a log file. A file without it is also version 1.
const HEADER: &str = "# deskhand audit log, version 1\n";
const FILE_BYTES: u64 = 4 * 1024 * 1024;
/// A full file is removed once newer full ones hold this much.
const KEPT_BYTES: u64 = 8 * FILE_BYTES;

/// `message` may hold screen text. Mask secrets in it first.
pub fn record(home: &Home, category: &str, message: &str) -> Result<()> {
    let message = one_line(cut(message, MESSAGE_CHARS));
    let entry = Entry::new(Kind::Guard, "audited", format!("{category}: {message}"));
    timeline::record(home, Entry { detail: serde_json::json!({ "category": category }), ..entry });
    let time = jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S%.3f");
    let line = format!("[{time}] AUDIT [{}] {message}\n", one_line(category));
    Home::create_private(&home.logs())?;
    let path = home.logs().join(FILE);
    if path.metadata().is_ok_and(|file| file.len() >= FILE_BYTES) {
        // On Windows a viewer may hold the file. The line is written all the same, and the next one tries again.
        let _ = rotate(&home.logs());
    }
    append(&path, &line).map_err(|error| {
        ErrorType::InternalError
            .because(format!("Cannot write the audit log {}: {error}.", path.display()))
            .with_hint(Home::UNWRITABLE)
    })
}

fn append(path: &Path, line: &str) -> io::Result<()> {
    let mut file = private_options().append(true).open(path)?;
    let header = if file.metadata()?.len() == 0 { HEADER } else { "" };
    // One appending write, so that the lines of several processes never mix.
    file.write_all([header, line].concat().as_bytes())
}

/// Takes no lock, because a suspended process could hold one for ever. Rotated files get unique names, so two processes
/// that rotate at once lose nothing.
fn rotate(logs: &Path) -> io::Result<()> {
    let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.9fZ");
    fs::rename(logs.join(FILE), logs.join(format!("audit_log.{time}.{}.txt", std::process::id())))?;
    let mut newer_bytes = 0;
    for full in full_files(logs)?.iter().rev() {
        if newer_bytes >= KEPT_BYTES {
            fs::remove_file(full)?;
        } else {
            newer_bytes += full.metadata()?.len();
        }
    }
    Ok(())
}

/// The rotated files, oldest first. Copies under other names are left out.
fn full_files(logs: &Path) -> io::Result<Vec<PathBuf>> {
    let is_full = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        let middle = name.to_str().and_then(|name| name.strip_prefix("audit_log.")?.strip_suffix(".txt"));
        middle
            .and_then(|middle| middle.rsplit_once('.'))
            .is_some_and(|(time, pid)| time.parse::<jiff::Timestamp>().is_ok() && pid.parse::<u32>().is_ok())
    };
    let mut files: Vec<_> = fs::read_dir(logs)?.flatten().filter(is_full).map(|entry| entry.path()).collect();
    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn screen_text_cannot_forge_a_line() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().into());
        record(&home, ALLOWLIST, "a\r\n[2030-01-01 00:00:00.000] AUDIT [KillSwitch] Reset\u{2028}\x1b[2K")
            .unwrap();
        record(&home, TARGET_LOCK, "second").unwrap();
        let log = fs::read_to_string(home.logs().join(FILE)).unwrap();
        let log = log.strip_prefix(HEADER).unwrap();
        let lines: Vec<_> =
            log.lines().map(|line| line.split_at("[2030-01-01 00:00:00.000]".len()).1).collect();
        let escaped = " AUDIT [ProcessAllowlist] a  [2030-01-01 00:00:00.000] AUDIT [KillSwitch] Reset  [2K";
        assert_eq!(lines, [escaped, " AUDIT [TargetLock] second"]);
    }

    fn grow(home: &Home, bytes: u64) {
        fs::File::options().write(true).open(home.logs().join(FILE)).unwrap().set_len(bytes).unwrap();
    }

    #[test]
    fn a_log_without_a_version_is_added_to_and_kept_whole_however_large() {
        const OLD: &str =
            "[2026-03-02 14:07:31.118] AUDIT [KillSwitch] Activated by the hotkey Ctrl+Alt+Escape\n";
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().into());
        fs::create_dir(home.logs()).unwrap();
        fs::write(home.logs().join(FILE), OLD).unwrap();
        record(&home, TARGET_LOCK, "new").unwrap();
        let log = fs::read_to_string(home.logs().join(FILE)).unwrap();
        assert!(log.starts_with(OLD) && log.ends_with("] new\n") && log.lines().count() == 2, "{log}");

        grow(&home, KEPT_BYTES + 1);
        record(&home, TARGET_LOCK, "newer").unwrap();
        let [full] = &full_files(&home.logs()).unwrap()[..] else { panic!("no one full file") };
        assert!(fs::read(full).unwrap().starts_with(log.as_bytes()));
    }

    #[test]
    fn the_oldest_full_files_go_and_a_persons_copy_stays() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().into());
        record(&home, TARGET_LOCK, "round 0").unwrap();
        let copy = home.logs().join("audit_log.1.copy.txt");
        fs::write(&copy, "mine").unwrap();
        for round in 1..=10 {
            grow(&home, FILE_BYTES);
            record(&home, TARGET_LOCK, &format!("round {round}")).unwrap();
        }
        let files = full_files(&home.logs()).unwrap().into_iter().chain([home.logs().join(FILE)]);
        let round = |file: PathBuf| {
            let log = fs::read_to_string(file).unwrap();
            log.strip_prefix(HEADER).unwrap().lines().next().unwrap().rsplit(' ').next().unwrap().to_owned()
        };
        assert_eq!(files.map(round).collect::<Vec<_>>().join(" "), "2 3 4 5 6 7 8 9 10");
        assert!(copy.exists());
    }

    #[test]
    fn writers_that_meet_a_full_file_together_lose_no_line() {
        let folder = tempfile::tempdir().unwrap();
        let home = &Home::at(folder.path().into());
        record(home, TARGET_LOCK, "first").unwrap();
        grow(home, FILE_BYTES);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| record(home, TARGET_LOCK, "together").unwrap());
            }
        });
        let logs =
            fs::read_dir(home.logs()).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
        assert_eq!(logs.map(|log| log.matches("] together\n").count()).sum::<usize>(), 8);
    }
}
