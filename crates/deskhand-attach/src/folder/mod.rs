//! The output folder. It is private, locked by one `attach`, and its files are replaced atomically.

mod app_name;
pub mod requests;

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use deskhand_base::{Error, ErrorType, Result, text};
use deskhand_engine::Home;
use deskhand_os::files::{private_options, write_atomically};
use deskhand_os::lock;

const LOCK: &str = "attach.lock";
const LOG: &str = "directshell.log";
const LOG_BYTES: u64 = 4 * 1024 * 1024;
const OWN_FILES: &[&str] =
    &[LOCK, LOG, "is_active", "windows.json", "snap_request", "snap_result", "overlay_mode"];
const OWN_ENDINGS: &[&str] = &[".db", "-wal", "-shm", "-journal", ".snap", ".a11y", ".part", ".aside"];

/// Removes all other users' access to a folder.
pub type MakePrivate = fn(&Path) -> io::Result<()>;

pub struct Folder {
    path: PathBuf,
    make_private: MakePrivate,
    held: Mutex<Held>,
}

struct Held {
    _lock: File,
    log: File,
    last_line: String,
}

impl Folder {
    pub fn claim(path: PathBuf, make_private: MakePrivate) -> Result<Self> {
        let held = Mutex::new(hold(&path, make_private)?);
        Ok(Self { path, make_private, held })
    }

    /// Recreates the folder if it was deleted.
    pub fn keep(&self) -> Result<()> {
        if !self.file(LOCK).exists() {
            *lock(&self.held) = hold(&self.path, self.make_private)?;
            self.log("the folder was deleted, and is made anew");
        }
        Ok(())
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Returns whether the write succeeded, and logs a failure.
    pub fn write(&self, name: &str, content: &str) -> bool {
        let written = write_atomically(&self.file(name), content.as_bytes());
        written.inspect_err(|error| self.log(&format!("cannot write {name}: {error}"))).is_ok()
    }

    /// A line that repeats the last one is left out.
    pub fn log(&self, line: &str) {
        let held = &mut *lock(&self.held);
        if held.last_line == line {
            return;
        }
        held.last_line = line.to_owned();
        if held.log.metadata().is_ok_and(|file| file.len() > LOG_BYTES)
            && let Ok(emptied) = open_log(&self.path)
        {
            held.log = emptied;
        }
        let now = jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S%.3f");
        // A full disk must not stop the queue.
        if let Err(error) = held.log.write_all(format!("[{now}] {}\n", text::one_line(line)).as_bytes()) {
            tracing::warn!(%error, "cannot write {LOG}");
        }
    }
}

fn open_log(folder: &Path) -> io::Result<File> {
    private_options().truncate(true).open(folder.join(LOG))
}

fn hold(path: &Path, make_private: MakePrivate) -> Result<Held> {
    let refuse = |cause: &dyn std::fmt::Display| -> Error {
        ErrorType::InvalidParameter
            .because(format!("Cannot use the folder {}: {cause}.", path.display()))
            .with_hint("Give `--dir` a folder of its own, in a place that you can write to.")
    };
    if path.exists() && !path.is_dir() {
        return Err(refuse(&"it is a file"));
    }
    Home::create_private(path).map_err(|error| refuse(&error.message.trim_end_matches('.')))?;
    secure(path, make_private).map_err(|error| refuse(&error))?;
    let file = private_options().truncate(false).open(path.join(LOCK)).map_err(|error| refuse(&error))?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::Error(error)) => return Err(refuse(&error)),
        Err(TryLockError::WouldBlock) => {
            return Err(ErrorType::NotAllowed
                .because(format!("Another `deskhand attach` is using the folder {}.", path.display()))
                .with_hint("Close that one, or give this one another folder with `--dir`."));
        }
    }
    Ok(Held { _lock: file, log: open_log(path).map_err(|error| refuse(&error))?, last_line: String::new() })
}

/// Makes the folder private, because anyone who can write to it can type into the application. A folder that also holds
/// other files, such as `.`, keeps its permissions.
fn secure(path: &Path, make_private: MakePrivate) -> io::Result<()> {
    let is_own = |name: &str| OWN_FILES.contains(&name) || OWN_ENDINGS.iter().any(|end| name.ends_with(end));
    let holds_only_own =
        fs::read_dir(path)?.flatten().all(|entry| is_own(&entry.file_name().to_string_lossy()));
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let folder = fs::metadata(path)?;
        if folder.uid() != rustix::process::geteuid().as_raw() {
            return Err(io::Error::other("it belongs to another user"));
        }
        // Another user may have put a link or a database of their own there.
        let is_planted =
            |file: fs::Metadata| !file.is_file() || file.uid() != folder.uid() || file.nlink() > 1;
        let mut files = fs::read_dir(path)?.flatten().flat_map(|entry| entry.metadata());
        if folder.mode() & 0o022 != 0 && (!holds_only_own || files.any(is_planted)) {
            return Err(io::Error::other(
                "other users can write to it, and it holds files that are not deskhand's",
            ));
        }
    }
    if holds_only_own { make_private(path) } else { Ok(()) }
}
