//! `{app}.db`: kept open, waited for while it is locked, and replaced when it is deleted or damaged.

pub mod inject;
mod schema;
#[cfg(test)]
mod tests;
pub mod tree;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use deskhand_os::files::private_options;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::folder::Folder;

/// This is short, so that a client's long lock does not stall a thread that has other work.
const BUSY_TIME: Duration = Duration::from_millis(100);
const CHECK_INTERVAL: Duration = Duration::from_millis(250);
const REOPEN_PAUSE: Duration = Duration::from_millis(500);
/// The database, and SQLite's own files beside it.
const PARTS: [&str; 3] = ["", "-wal", "-shm"];

/// The database cannot be used now. The log says why.
#[derive(Debug)]
pub struct Unavailable;

enum Fault {
    Locked,
    Damaged(String),
    /// The file is intact, but belongs to another program or a newer deskhand. The text follows the file's name.
    Refused(String),
    Other(String),
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(error.to_string()),
            _ => Self::Other(error.to_string()),
        }
    }
}

pub struct Database<'a> {
    folder: &'a Folder,
    name: String,
    open: Option<Open>,
    not_before: Instant,
    /// The identity of a file that was closed after a transient error. Its rows must not expire on reopening.
    interrupted: Option<u64>,
    /// Why the file may never be used.
    pub refusal: Option<String>,
}

/// A connection, and the known content of its file.
pub struct Open {
    connection: Connection,
    stored: Option<tree::Stored>,
    /// A text was blanked, and the write-ahead log may still hold it.
    needs_scrub: bool,
    identities: [Option<u64>; 3],
    written: Option<(SystemTime, u64)>,
    checked: Instant,
}

impl<'a> Database<'a> {
    pub fn new(folder: &'a Folder, app: &str) -> Self {
        let name = format!("{app}.db");
        Self { folder, name, open: None, not_before: Instant::now(), interrupted: None, refusal: None }
    }

    /// Runs `work`, and opens the database first if needed. Opening expires the rows that are waiting.
    pub fn with<T>(&mut self, work: impl FnOnce(&mut Open) -> rusqlite::Result<T>) -> Result<T, Unavailable> {
        if self.refusal.is_some() || (self.open.is_none() && Instant::now() < self.not_before) {
            return Err(Unavailable);
        }
        let fault = match self.connection().and_then(|open| Ok(work(open)?)) {
            Ok(result) => return Ok(result),
            Err(fault) => fault,
        };
        let name = &self.name;
        match fault {
            Fault::Locked => self.folder.log(&format!("{name} is locked by a client: waiting")),
            Fault::Damaged(reason) => self.set_aside(&reason),
            Fault::Refused(reason) => self.refusal = Some(format!("{name} {reason}")),
            Fault::Other(reason) => {
                self.folder.log(&format!("cannot use {name}: {reason}; trying again"));
                self.interrupted = self.open.take().map_or(self.interrupted, |open| open.identities[0]);
                self.not_before = Instant::now() + REOPEN_PAUSE;
            }
        }
        Err(Unavailable)
    }

    fn part(&self, ending: &str) -> PathBuf {
        self.folder.file(&format!("{}{ending}", self.name))
    }

    fn connection(&mut self) -> Result<&mut Open, Fault> {
        if self.open.as_ref().is_some_and(|open| open.checked.elapsed() >= CHECK_INTERVAL) {
            self.check()?;
        }
        let open = match self.open.take() {
            Some(open) => open,
            None => self.connect()?,
        };
        Ok(self.open.insert(open))
    }

    fn connect(&mut self) -> Result<Open, Fault> {
        let path = self.part("");
        // SQLite gives its other files the same rights.
        if !path.exists() {
            private_options().truncate(false).open(&path).map_err(|error| Fault::Other(error.to_string()))?;
        }

        let mut connection = connect_without_checkpoint(&path)?;
        check_pages(&connection)?;
        let is_deskhands = schema::prepare(&mut connection)?;
        #[cfg(unix)]
        for ending in PARTS {
            let _ =
                fs::set_permissions(self.part(ending), std::os::unix::fs::PermissionsExt::from_mode(0o600));
        }
        let mut expired = 0;
        if self.interrupted.is_none() || self.interrupted != identity(&path) {
            // DirectShell's rows are kept as they are.
            if is_deskhands {
                inject::blank_unsent(&connection)?;
            }
            expired = inject::expire(&connection, "It was left from before this attach.")?;
        }
        self.interrupted = None;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        self.folder.log(&format!("opened {}; rows expired: {expired}", self.name));
        let identities = PARTS.map(|ending| identity(&self.part(ending)));
        let (written, checked) = (last_write(&path), Instant::now());
        Ok(Open { connection, stored: None, needs_scrub: true, identities, written, checked })
    }

    /// Detects a deleted or overwritten file. SQLite misses the first, and the second while its pages are cached.
    fn check(&mut self) -> Result<(), Fault> {
        let paths = PARTS.map(|ending| self.part(ending));
        let Some(open) = &mut self.open else { return Ok(()) };
        open.checked = Instant::now();
        let is_ours: Vec<bool> =
            paths.iter().zip(open.identities).map(|(path, was)| identity(path) == was).collect();
        if is_ours.contains(&false) {
            self.folder.log(&format!("{} was deleted or replaced", self.name));
            if is_ours[1] {
                // The file may only have been moved, so flush its newest rows from the write-ahead log.
                let _ = open.connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
            }
            // Our write-ahead log must not be replayed into another database.
            let leftovers =
                paths.iter().zip(&is_ours).skip(1).filter(|(_, is_left)| **is_left && !is_ours[0]);
            leftovers.for_each(|(path, _)| drop(fs::remove_file(path)));
            self.open = None;
        } else if last_write(&paths[0]) != open.written {
            open.written = last_write(&paths[0]);
            check_pages(&connect_without_checkpoint(&paths[0])?)?;
        }
        Ok(())
    }

    fn set_aside(&mut self, reason: &str) {
        self.interrupted = None;
        if let Some(open) = self.open.take() {
            let _ = open.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        }
        // The new name must not end in `.db`, because clients treat every such file as an application.
        let now = jiff::ZonedDateTime::now().strftime("%Y%m%d_%H%M%S");
        let mut endings = (1..).map(|serial| format!(".{now}_{serial}.aside"));
        let aside = endings.find(|ending| !self.part(ending).exists()).unwrap_or_default();
        let rename = |ending: &str| fs::rename(self.part(ending), self.part(&format!("{aside}{ending}")));
        let name = &self.name;
        match PARTS.into_iter().filter(|ending| self.part(ending).exists()).try_for_each(rename) {
            Ok(()) => {
                self.folder.log(&format!("{name} cannot be used ({reason}); it is kept as {name}{aside}"))
            }
            Err(error) => {
                self.folder.log(&format!("{name} cannot be used ({reason}) or moved ({error}): waiting"));
                self.not_before = Instant::now() + REOPEN_PAUSE;
            }
        }
    }
}

/// A connection that does not write to the file when it is closed.
fn connect_without_checkpoint(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.busy_timeout(BUSY_TIME)?;
    Ok(connection)
}

fn check_pages(connection: &Connection) -> Result<(), Fault> {
    match connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
        verdict if verdict == "ok" => Ok(()),
        damage => Err(Fault::Damaged(damage)),
    }
}

fn last_write(path: &Path) -> Option<(SystemTime, u64)> {
    fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len()))).ok()
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().map(|file| std::os::unix::fs::MetadataExt::ino(&file))
}

/// On Windows, a file that SQLite has open cannot be replaced.
#[cfg(not(unix))]
fn identity(path: &Path) -> Option<u64> {
    path.exists().then_some(0)
}
