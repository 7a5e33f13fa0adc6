//! Which state folders are in use on which desktop, so that a stop there reaches them all, and a reset after it.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use deskhand_os::Caller;
use deskhand_os::files::write_atomically;
use serde::{Deserialize, Serialize};

use super::lock_file::{self, LockFile};
use crate::config::Home;

const VERSION: u32 = 1;
/// The endings of the two kinds of record.
const RUNNING: &str = "running";
const STOPPED: &str = "stopped";
/// The last process to leave removes the folder, which may be just as another makes a file in it.
const ATTEMPTS: usize = 5;

#[derive(Hash, PartialEq, Serialize, Deserialize)]
struct Record {
    version: u32,
    state: PathBuf,
    desktops: Vec<String>,
}

impl Record {
    fn of(caller: &Caller) -> Self {
        let state = Home::of(caller).state().to_owned();
        Self { version: VERSION, state, desktops: caller.enclosing_desktops() }
    }

    fn read_all(ending: &str) -> impl Iterator<Item = (PathBuf, Self)> {
        let files = lock_file::list().filter(move |path| path.extension().is_some_and(|it| it == ending));
        let read =
            |path: PathBuf| Some((path.clone(), serde_json::from_slice::<Self>(&fs::read(path).ok()?).ok()?));
        files.filter_map(read).filter(|(_, record)| record.version == VERSION)
    }

    fn write(&self, path: &Path) -> Option<()> {
        lock_file::create_folder(&lock_file::folder()).ok()?;
        write_atomically(path, &serde_json::to_vec(self).ok()?).ok()
    }

    fn is_on_desktop_of(&self, caller: &Caller) -> bool {
        caller.desktop_keys().iter().any(|key| self.desktops.contains(key))
    }

    fn home(&self) -> Home {
        Home::at(self.state.clone())
    }
}

/// While this exists, a stop on the caller's desktop latches the caller's state folder. Its lock proves it alive.
pub struct Registration {
    record: Record,
    path: PathBuf,
    lock: Option<LockFile>,
}

impl Registration {
    /// `None` if the folder of locks cannot be written. The input lock then fails too, and says why.
    pub fn new(caller: &Caller) -> Option<Self> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let attempt = |_| {
            let name = format!("process-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
            let path = lock_file::folder().join(name);
            let lock = Some(LockFile::try_acquire(&path).ok()??);
            let registration = Self { record: Record::of(caller), path: path.with_extension(RUNNING), lock };
            registration.record.write(&registration.path).map(|()| registration)
        };
        (0..ATTEMPTS).find_map(attempt)
    }

    pub(crate) fn covers(&self, caller: &Caller) -> bool {
        self.record == Record::of(caller)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        self.lock = None;
        let _ = fs::remove_file(self.path.with_extension(""));
        // This fails, as it should, while another process has files there.
        let _ = fs::remove_dir(lock_file::folder());
    }
}

/// The records of running processes. Removes the records of killed ones.
fn running() -> Vec<Record> {
    let living = |(path, record): (PathBuf, Record)| {
        if lock_file::is_held(&path.with_extension("")) {
            return Some(record);
        }
        drop(Registration { record, path, lock: None });
        None
    };
    Record::read_all(RUNNING).filter_map(living).collect()
}

/// Removes the records of killed processes, and of latches that are gone.
pub(super) fn tidy(is_latched: impl Fn(&Home) -> bool) {
    running();
    for (path, _) in Record::read_all(STOPPED).filter(|(_, record)| !is_latched(&record.home())) {
        let _ = fs::remove_file(path);
    }
}

/// The homes in use on the caller's desktop and on the private desktops started from it.
pub(super) fn homes_in_use(caller: &Caller) -> Vec<Home> {
    running().iter().filter(|record| record.is_on_desktop_of(caller)).map(Record::home).collect()
}

/// Records that a stop on the caller's desktop has latched `home`. If that fails, `home` must be reset separately.
pub(super) fn note_stop(caller: &Caller, home: &Home) {
    let record = Record { state: home.state().to_owned(), ..Record::of(caller) };
    let mut hasher = DefaultHasher::new();
    record.hash(&mut hasher);
    let path = lock_file::folder().join(format!("{:016x}.{STOPPED}", hasher.finish()));
    (0..ATTEMPTS).find_map(|_| record.write(&path));
}

/// The homes that stops on the caller's desktop, or on one started from it, have latched.
pub(super) fn stopped_homes(caller: &Caller) -> Vec<Home> {
    let records = Record::read_all(STOPPED).filter(|(_, record)| record.is_on_desktop_of(caller));
    records.map(|(_, record)| record.home()).collect()
}
