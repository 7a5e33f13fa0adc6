//! Tells all of the user's deskhand processes which secrets an application was given, for as long as it runs.
//!
//! Each record is an encrypted file whose content never changes. Its name holds the application's process, the writer's
//! process and a random number. It ends in `.typing` while the keys are sent, and then in `.typed`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::{fs, io};

use deskhand_backend::Backend;
use deskhand_os::files::write_atomically;
use deskhand_os::lock;

use super::{Secrets, encryption};
use crate::guard::lock_file::{check_private, create_folder};

/// How often to list the folder. A record can be renamed or replaced between the listing and the read.
const LISTINGS: usize = 4;

pub(crate) struct SharedSecrets {
    pub folder: PathBuf,
    /// The desktop's backend, because a browser's knows only its own process.
    backend: Arc<dyn Backend>,
    opened: Mutex<BTreeMap<String, Secrets>>,
}

/// What one application was given.
#[derive(Default, PartialEq)]
pub(crate) struct Given {
    pub secrets: Secrets,
    /// A field may hold the first few characters of a secret, which no mask matches.
    pub is_being_typed: bool,
    /// Makes two values differ if a secret was typed between them.
    records: Vec<Record>,
}

/// The record says that its secrets are being typed, until this is dropped.
pub(crate) struct Typing(PathBuf);

impl Drop for Typing {
    fn drop(&mut self) {
        // It is gone if the application has ended.
        let _ = fs::rename(&self.0, self.0.with_extension("typed"));
    }
}

/// A pid and a start time.
type ProcessId = (u32, u64);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Record {
    name: String,
    application: ProcessId,
    writer: ProcessId,
}

impl SharedSecrets {
    pub fn new(backend: Arc<dyn Backend>) -> Self {
        Self { folder: encryption::folder(), backend, opened: Mutex::default() }
    }

    /// The `pids` that may have been given a secret.
    pub fn among(&self, pids: &[u32]) -> Vec<u32> {
        let records = self.records();
        pids.iter().copied().filter(|pid| records.iter().any(|record| record.application.0 == *pid)).collect()
    }

    pub fn given_to(&self, pid: u32) -> Given {
        let mut given = Given::default();
        for _ in 0..LISTINGS {
            given.records = self.records();
            given.records.retain(|record| record.application.0 == pid && self.is_running(record.application));
            given.records.sort();
            given.is_being_typed |= given.records.iter().any(|record| self.is_being_typed(record));
            let opened: Vec<_> = given.records.iter().map(|record| self.open(record)).collect();
            opened.iter().flatten().for_each(|secrets| given.secrets.add_all(secrets));
            if opened.iter().all(Option::is_some) {
                break;
            }
        }
        given
    }

    /// With no desktop, no other process can see the application, and nothing is written.
    pub fn publish(&self, pid: u32, secrets: &Secrets) -> io::Result<Option<Typing>> {
        let id = |pid| self.backend.processes().get(pid).map(|it| format!("{pid}-{}", it.start_time));
        let Some((application, writer)) = id(pid).zip(id(std::process::id())) else { return Ok(None) };
        create_folder(&self.folder)?;
        let name = format!("{application}-{writer}-{}.typing", u64::from_le_bytes(encryption::random()?));
        let texts = serde_json::to_vec(&secrets.texts().collect::<Vec<_>>())?;
        write_atomically(&self.folder.join(&name), &encryption::encrypt(&self.folder, texts)?)?;
        // A record that is being typed stays, so two writers never remove each other's.
        let is_repeated = |older: &Record| {
            let is_subset = |older: Secrets| !older.is_empty() && older.without(secrets).is_empty();
            older.application.0 == pid
                && !self.is_being_typed(older)
                && self.open(older).is_some_and(is_subset)
        };
        self.records().into_iter().filter(is_repeated).for_each(|older| self.remove(&older.name));
        self.prune();
        Ok(Some(Typing(self.folder.join(name))))
    }

    fn remove(&self, name: &str) {
        // Another process may have been quicker.
        let _ = fs::remove_file(self.folder.join(name));
    }

    /// Removes the records of applications that have ended.
    pub fn prune(&self) {
        let mut records = self.records();
        if !records.is_empty() && self.backend.processes().get(std::process::id()).is_some() {
            let ended = records.extract_if(.., |record| !self.is_running(record.application));
            ended.for_each(|record| self.remove(&record.name));
        }
        lock(&self.opened).retain(|name, _| records.iter().any(|record| record.name == *name));
    }

    fn records(&self) -> Vec<Record> {
        let entries = check_private(&self.folder).and_then(|()| fs::read_dir(&self.folder));
        let record = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let [pid, start, writer, writers_start, _] =
                name.split('-').collect::<Vec<_>>().try_into().ok()?;
            let id = |pid: &str, start: &str| pid.parse().ok().zip(start.parse().ok());
            Some(Record { application: id(pid, start)?, writer: id(writer, writers_start)?, name })
        };
        entries.into_iter().flatten().flatten().filter_map(record).collect()
    }

    fn is_running(&self, (pid, start_time): ProcessId) -> bool {
        self.backend.processes().get(pid).is_some_and(|now| now.start_time == start_time)
    }

    fn is_being_typed(&self, record: &Record) -> bool {
        record.name.ends_with(".typing") && self.is_running(record.writer)
    }

    /// `None` if the record's file is gone.
    fn open(&self, record: &Record) -> Option<Secrets> {
        let mut opened = lock(&self.opened);
        if !opened.contains_key(&record.name) {
            let bytes = encryption::decrypt(&self.folder, &fs::read(self.folder.join(&record.name)).ok()?);
            let texts: Vec<String> = serde_json::from_slice(&bytes.unwrap_or_default()).unwrap_or_default();
            let mut secrets = Secrets::default();
            texts.iter().for_each(|text| secrets.add(text));
            opened.insert(record.name.clone(), secrets);
        }
        opened.get(&record.name).cloned()
    }
}
