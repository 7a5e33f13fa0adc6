//! Private desktops that have a name and outlast a command.
//!
//! Each is kept by a process of its own, and has two files in one folder. The keeper locks `NAME.json`, its record.
//! Each user of the desktop shares a lock on `NAME.use`, and sets that file's time.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use deskhand_backend::{Cancel, DesktopOptions};
use deskhand_base::text::excerpt;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;
use deskhand_os::files::private_options;
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

use super::{PrivateDesktop, SCREEN, environment, home};
use crate::process::mark::{self, Mark};

const VERSION: u32 = 1;
const LONGEST_NAME: usize = 64;
const CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// Its programs get two seconds to end, and then saved files are moved.
const STOP_TIME: Duration = Duration::from_secs(90);

/// The record of a running desktop. It holds none of the caller's variables, which may be secrets.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NamedDesktop {
    schema_version: u32,
    pub name: String,
    /// The process that keeps it.
    pub pid: u32,
    pub display: String,
    pub screen: (u16, u16),
    pub home: PathBuf,
    pub idle_seconds: u64,
    folder: PathBuf,
    mark: String,
    #[serde(skip)]
    record: PathBuf,
}

impl NamedDesktop {
    /// The running desktops, by name.
    pub fn list(folder: &Path) -> Vec<Self> {
        let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut all: Vec<_> = paths
            .filter(|path| path.extension().is_some_and(|it| it == "json"))
            .filter_map(Self::read)
            .collect();
        all.sort_by(|one, other| one.name.cmp(&other.name));
        all
    }

    pub fn find(folder: &Path, name: &str) -> Result<Self> {
        Self::read(record_path(folder, name)?).ok_or_else(|| {
            let names: Vec<_> = Self::list(folder).into_iter().map(|desktop| desktop.name).collect();
            let others =
                if names.is_empty() { String::new() } else { format!(" These run: {}.", names.join(", ")) };
            ErrorType::NoDesktop.because(format!("No desktop named {name} is running.")).with_hint(format!(
                "Start it with `deskhand desktop start {name}`. One that is not used ends by itself.{others}"
            ))
        })
    }

    fn read(record: PathBuf) -> Option<Self> {
        let desktop: Self =
            serde_json::from_slice(&fs::read(&record).ok().filter(|_| is_kept(&record))?).ok()?;
        (desktop.schema_version == VERSION).then_some(Self { record, ..desktop })
    }

    /// The caller's environment on this desktop. The desktop is in use until the file is closed.
    pub fn join(&self, outer: &Caller) -> Result<(Caller, File)> {
        let in_use = private_options().truncate(false).open(self.record.with_extension("use"));
        let in_use = in_use.and_then(|file| {
            file.lock_shared().and_then(|()| file.set_modified(SystemTime::now())).map(|()| file)
        });
        let in_use = in_use.map_err(|error| unusable(&self.record, &error))?;
        let mark = Mark::parse(&self.mark).ok_or_else(|| unusable(&self.record, &"it is damaged"))?;
        if Mark::of(outer) == Some(mark) {
            return Ok((outer.clone(), in_use));
        }
        let mut inner = environment::private(outer, &self.folder, &self.home, mark);
        inner.variables.insert("DISPLAY".to_owned(), self.display.clone());
        super::wayland::join(&mut inner, &self.folder);
        Ok((inner, in_use))
    }

    /// Returns once the desktop and its programs have ended.
    pub fn stop(&self) -> Result<()> {
        let started = Instant::now();
        let _ = Pid::from_raw(self.pid.cast_signed()).map(|pid| kill_process(pid, Signal::TERM));
        while Self::read(self.record.clone()).is_some_and(|now| now.pid == self.pid) {
            if started.elapsed() > STOP_TIME {
                let error = ErrorType::Timeout.because(format!("The desktop {} has not ended.", self.name));
                return Err(
                    error.with_hint(format!("End the process {}, and its clean-up follows.", self.pid))
                );
            }
            std::thread::sleep(CHECK_INTERVAL);
        }
        Ok(())
    }

    /// Starts the desktop, calls `ready`, and keeps it until `cancel`, or until nothing has used it for `idle`.
    pub fn keep(
        folder: &Path,
        name: &str,
        outer: &Caller,
        (options, idle): (&DesktopOptions, Duration),
        cancel: &Cancel,
        ready: impl FnOnce(),
    ) -> Result<()> {
        let record = record_path(folder, name)?;
        let failed = |error: io::Error| unusable(&record, &error);
        let mut file = private_options().truncate(false).open(&record).map_err(failed)?;
        // Whoever looks for the desktop shares the lock for a moment.
        let is_locked =
            (0..10).any(|_| file.try_lock().inspect_err(|_| std::thread::sleep(CHECK_INTERVAL)).is_ok());
        if !is_locked {
            let error =
                ErrorType::InvalidParameter.because(format!("A desktop named {name} is running already."));
            return Err(error.with_hint(format!(
                "Use it with `--desktop {name}`, or end it with `deskhand desktop stop {name}`."
            )));
        }
        file.set_len(0).map_err(failed)?;
        let in_use = private_options().open(record.with_extension("use")).map_err(failed)?;
        let mut desktop = PrivateDesktop::start_with(outer, options)?;
        let variable = |name| desktop.caller().variable(name).unwrap_or_default().to_owned();
        let about = Self {
            schema_version: VERSION,
            name: name.to_owned(),
            pid: std::process::id(),
            display: variable("DISPLAY"),
            screen: options.screen.unwrap_or(SCREEN),
            home: home::of(desktop.caller()),
            idle_seconds: idle.as_secs(),
            folder: desktop.folder().to_owned(),
            mark: variable(mark::VARIABLE),
            record: record.clone(),
        };
        serde_json::to_vec(&about)
            .map_err(io::Error::other)
            .and_then(|json| file.write_all(&json))
            .map_err(failed)?;
        ready();
        // The clock of `Instant` stands still while the machine sleeps.
        let (mut last_use, mut stamp) = (Instant::now(), None);
        while cancel.check().is_ok() && last_use.elapsed() < idle && !desktop.services[0].has_ended() {
            std::thread::sleep(CHECK_INTERVAL);
            let is_held = in_use.try_lock().is_err() || in_use.unlock().is_err();
            let touched = in_use.metadata().and_then(|it| it.modified()).ok();
            if is_held || std::mem::replace(&mut stamp, touched) != touched {
                last_use = Instant::now();
            }
        }
        drop(desktop);
        // The record's file stays, because another keeper may be waiting for its lock.
        file.set_len(0).map_err(failed)
    }
}

fn is_kept(record: &Path) -> bool {
    File::open(record).is_ok_and(|file| file.try_lock_shared().is_err())
}

fn record_path(folder: &Path, name: &str) -> Result<PathBuf> {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if is_plain && (1..=LONGEST_NAME).contains(&name.len()) && !name.starts_with('-') {
        return Ok(folder.join(format!("{name}.json")));
    }
    let message = format!("{} cannot be a desktop's name.", excerpt(name, LONGEST_NAME));
    Err(ErrorType::InvalidParameter.because(message).with_hint("Use up to 64 letters, digits, - and _."))
}

fn unusable(record: &Path, cause: &dyn std::fmt::Display) -> Error {
    ErrorType::NoDesktop
        .because(format!("The desktop's record {} cannot be used: {cause}.", record.display()))
        .with_hint("Check that its folder can be written to.")
}
