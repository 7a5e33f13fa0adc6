//! The files in the home's private `run/watch` through which a watcher publishes its state and receives requests.
//!
//! A watcher holds a lock file for as long as it runs.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use deskhand_base::text::digest;
use deskhand_base::{Error, ErrorType, Result, Role};
use deskhand_engine::Home;
use deskhand_os::files::{private_options, write_atomically};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 1;
/// Locking is retried, because `watchers` briefly holds the lock to test it.
const LOCK_ATTEMPTS: u32 = 20;
const LOCK_PAUSE: Duration = Duration::from_millis(25);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    pub schema_version: u32,
    /// A digest of the config's path and the display.
    pub id: String,
    pub pid: u32,
    pub config: PathBuf,
    pub display: String,
    pub paused: bool,
    pub dry_run: bool,
    /// Why the last edit was rejected. The previous rules then stay active.
    pub config_error: Option<String>,
    pub rules: Vec<RuleState>,
    pub confirmations: Vec<Confirmation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RuleState {
    pub key: String,
    pub name: String,
    pub enabled: bool,
    /// The number of actions since the watcher started.
    pub executions: u32,
    /// `executions` plus the config's `triggerCount`.
    pub trigger_count: u32,
    pub last_triggered: Option<Timestamp>,
}

/// A rule's request for a person's confirmation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Confirmation {
    pub id: String,
    pub rule_name: String,
    pub action: String,
    pub control_type: Role,
    pub matched_text: String,
    pub window_title: String,
    pub process_name: String,
    /// The question in one line.
    pub summary: String,
    /// After this time the answer is no.
    pub expires_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Yes,
    No,
}

/// Every watcher of this home that is running, in any process.
pub fn watchers(home: &Home) -> Vec<State> {
    let files = fs::read_dir(folder(home)).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_alive = |path: &Path| {
        let lock = File::open(path.with_extension("lock"));
        lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    };
    let shown =
        files.filter(|path| path.extension().is_some_and(|ending| ending == "json") && is_alive(path));
    let states = shown.filter_map(|path| serde_json::from_slice::<State>(&fs::read(path).ok()?).ok());
    let mut states: Vec<_> = states.filter(|state| state.schema_version == VERSION).collect();
    states.sort_by(|one, other| one.id.cmp(&other.id));
    states
}

/// Call this only for a person at a terminal or the panel. Agents and flows must not be able to reach it.
pub fn answer(home: &Home, confirmation: &str, answer: Answer) -> Result<()> {
    if !watchers(home).iter().flat_map(|state| &state.confirmations).any(|asked| asked.id == confirmation) {
        return Err(ErrorType::ElementStale
            .because("That question is no longer open.")
            .with_hint("It was answered, its time ran out, or its element has gone."));
    }
    write_flag(&folder(home).join(format!("{confirmation}.answer")), answer == Answer::Yes)
}

/// The watcher applies the request at its next tick.
pub fn set_paused(home: &Home, watcher: &str, paused: bool) -> Result<()> {
    if !watchers(home).iter().any(|state| state.id == watcher) {
        return Err(ErrorType::InvalidParameter
            .because("That watcher is no longer running.")
            .with_hint("Start another with `deskhand watch`."));
    }
    write_flag(&folder(home).join(format!("{watcher}.pause")), paused)
}

/// One watcher's lock and status files, held until this is dropped.
pub struct StatusFiles {
    pub id: String,
    folder: PathBuf,
    _lock: File,
}

impl StatusFiles {
    pub fn id_of(config: &Path, display: &str) -> String {
        let config = config.canonicalize().unwrap_or(config.to_owned());
        digest(format!("{display} {}", config.display()).bytes())
    }

    /// Fails if the config already has a watcher, since both would act on every match.
    pub fn claim(home: &Home, config: &Path, display: &str) -> Result<Self> {
        let (id, folder) = (Self::id_of(config, display), folder(home));
        Home::create_private(&folder)?;
        let path = folder.join(format!("{id}.lock"));
        let lock = private_options().truncate(false).open(&path).map_err(|error| failure(&path, &error))?;
        // Also compare paths: the id changes when a config that is a link, or lies under one, is first written.
        let other =
            || watchers(home).into_iter().find(|state| state.config == config && state.display == display);
        for _ in 0..LOCK_ATTEMPTS {
            if other().is_none() && lock.try_lock().is_ok() {
                let status = Self { id, folder, _lock: lock };
                status.remove_files();
                return Ok(status);
            }
            std::thread::sleep(LOCK_PAUSE);
        }
        let holder = other().map(|state| format!(" (pid {})", state.pid)).unwrap_or_default();
        Err(ErrorType::NotAllowed
            .because(format!("Another watcher{holder} already runs the rules of {}.", config.display()))
            .with_hint("It takes up edits by itself. End it to start another."))
    }

    pub fn show(&self, state: &State) -> Result<()> {
        let path = self.folder.join(format!("{}.json", self.id));
        let json = serde_json::to_vec(state).map_err(std::io::Error::other);
        json.and_then(|json| write_atomically(&path, &json)).map_err(|error| failure(&path, &error))
    }

    pub fn take_answer(&self, confirmation: &str) -> Option<Answer> {
        self.take(&format!("{confirmation}.answer")).map(|yes| if yes { Answer::Yes } else { Answer::No })
    }

    pub fn take_pause(&self) -> Option<bool> {
        self.take(&format!("{}.pause", self.id))
    }

    fn take(&self, name: &str) -> Option<bool> {
        let path = self.folder.join(name);
        let word = fs::read(&path).ok()?;
        fs::remove_file(path).ok().map(|()| word == b"yes")
    }

    /// Keeps the lock file, because a lock on a removed file does not exclude other processes.
    fn remove_files(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if name.to_str().is_some_and(|name| name.starts_with(&self.id) && !name.ends_with(".lock")) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

impl Drop for StatusFiles {
    fn drop(&mut self) {
        self.remove_files();
    }
}

fn folder(home: &Home) -> PathBuf {
    home.runtime().join("watch")
}

fn write_flag(path: &Path, yes: bool) -> Result<()> {
    write_atomically(path, if yes { b"yes" } else { b"no" }).map_err(|error| failure(path, &error))
}

fn failure(path: &Path, error: &std::io::Error) -> Error {
    ErrorType::InternalError
        .because(format!("Cannot write {}: {error}.", path.display()))
        .with_hint(Home::UNWRITABLE)
}
