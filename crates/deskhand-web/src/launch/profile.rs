//! Profiles that keep logins between runs: `NAME/BROWSER/` is the browser's own, and `NAME/BROWSER.json` has its cookies.
//!
//! deskhand stores the cookies itself, because a browser drops those of the session when it ends, and writes the others
//! only every half minute.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use deskhand_backend::{BrowserKind, Cancel, Progress};
use deskhand_base::text::quote;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::files::{private_options, write_atomically};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::protocol::{Protocol, webkit_cannot};
use crate::state::SharedState;

const VERSION: u32 = 1;
/// A person may sign in through the window and close it, with no command after that.
const SAVE_INTERVAL: Duration = Duration::from_millis(500);
const QUIT_TIME: Duration = Duration::from_secs(15);
/// What a copy leaves out: the marks of a running browser, and caches.
const NOT_COPIED: [&str; 5] = ["singleton", "lockfile", "parent.lock", ".parentlock", "cache2"];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cookies {
    schema_version: u32,
    /// As the browser's protocol gives them.
    #[serde(default)]
    cookies: Vec<Value>,
}

pub struct StoredProfile {
    name: String,
    pub folder: PathBuf,
}

/// A profile that a running browser writes to.
pub struct KeptProfile {
    _in_use: File,
    protocol: Arc<dyn Protocol>,
    saver: Option<(Sender<()>, JoinHandle<()>)>,
}

impl StoredProfile {
    pub fn open(profiles: &Path, name: &str, kind: BrowserKind) -> Result<Self> {
        if kind == BrowserKind::WebKit {
            return Err(webkit_cannot("keep a profile").into());
        }
        let is_plain = |c: char| c.is_alphanumeric() || "-_".contains(c);
        if name.is_empty() || name.len() > 64 || !name.chars().all(is_plain) {
            return Err(ErrorType::InvalidParameter
                .because(format!("{} is no name for a profile.", quote(name)))
                .with_hint("Use up to 64 letters, digits, - and _. To use your own browser's profile, see `--connect`."));
        }
        Ok(Self { name: name.to_owned(), folder: profiles.join(name).join(kind.name()) })
    }

    /// Creates the profile if it is new. The file keeps other processes out of it.
    pub fn claim(&self) -> Result<File> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.folder).map_err(|error| self.unusable(error))?;
        let in_use = private_options()
            .open(self.folder.with_extension("lock"))
            .map_err(|error| self.unusable(error))?;
        match in_use.try_lock() {
            Ok(()) => Ok(in_use),
            Err(TryLockError::Error(error)) => Err(self.unusable(error)),
            Err(TryLockError::WouldBlock) => Err(ErrorType::BrowserUnavailable
                .because(format!("The profile {} is in use by another browser.", quote(&self.name)))
                .with_hint(format!("End that one, as with `deskhand close --profile {}`.", self.name))),
        }
    }

    pub fn copy_to(&self, target: &Path) -> Result<()> {
        if !self.folder.is_dir() {
            return Err(ErrorType::BrowserUnavailable
                .because(format!("There is no profile {} for this browser to copy.", quote(&self.name)))
                .with_hint(format!("Sign in first, with `--profile {}` and without `--jobs`.", self.name)));
        }
        copy_folder(&self.folder, target).map_err(|error| self.unusable(error))
    }

    pub fn restore_cookies(&self, protocol: &dyn Protocol, progress: &Progress) -> Result<()> {
        let bytes = match fs::read(self.cookie_file()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            read => read.map_err(|error| self.unusable(error))?,
        };
        let stored: Cookies = serde_json::from_slice(&bytes).map_err(|error| self.unusable(error))?;
        if stored.schema_version > VERSION {
            return Err(self.unusable("a newer deskhand wrote it").with_hint("Update deskhand."));
        }
        Ok(protocol.set_cookies(&stored.cookies, progress)?)
    }

    /// Saves the cookies from now on, whenever they have changed.
    pub fn keep(
        self,
        in_use: File,
        protocol: &Arc<dyn Protocol>,
        shared: &Arc<SharedState>,
    ) -> Result<KeptProfile> {
        let (stop, stopped) = mpsc::channel();
        let (source, shared, file) = (protocol.clone(), shared.clone(), self.cookie_file());
        let save = move || {
            let mut saved = None;
            loop {
                let is_last = stopped.recv_timeout(SAVE_INTERVAL) != Err(RecvTimeoutError::Timeout);
                if let Ok(cookies) = source.cookies(&Progress::new(QUIT_TIME, Cancel::default())) {
                    let bytes = serde_json::to_vec(&Cookies { schema_version: VERSION, cookies }).ok();
                    let written = bytes
                        .iter()
                        .filter(|_| bytes != saved)
                        .try_for_each(|it| write_atomically(&file, it));
                    match written {
                        Ok(()) => saved = bytes,
                        Err(error) => {
                            shared.state().warn(format!("The profile's cookies could not be saved: {error}."))
                        }
                    }
                }
                if is_last || shared.state().ended.is_some() {
                    return;
                }
            }
        };
        let saver = deskhand_os::spawn("cookies", save)?;
        Ok(KeptProfile { _in_use: in_use, protocol: protocol.clone(), saver: Some((stop, saver)) })
    }

    fn cookie_file(&self) -> PathBuf {
        self.folder.with_extension("json")
    }

    fn unusable(&self, cause: impl std::fmt::Display) -> Error {
        ErrorType::BrowserUnavailable
            .because(format!("The profile {} cannot be used: {cause}.", self.folder.display()))
            .with_hint("Free some space, or delete the profile's folder and sign in again.")
    }
}

impl KeptProfile {
    /// Saves the cookies, and lets the browser end by itself, which is when it writes its other storage.
    pub fn close(&mut self, browser: &mut Child) {
        if let Some((stop, saver)) = self.saver.take() {
            drop(stop);
            let _ = saver.join();
        }
        self.protocol.quit();
        let give_up = Instant::now() + QUIT_TIME;
        while matches!(browser.try_wait(), Ok(None)) && Instant::now() < give_up {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

fn copy_folder(source: &Path, target: &Path) -> io::Result<()> {
    fs::create_dir_all(target)?;
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        let (name, kind) = (entry.file_name().to_string_lossy().to_lowercase(), entry.file_type()?);
        let is_cache = kind.is_dir() && name.ends_with("cache");
        let copied = match target.join(entry.file_name()) {
            _ if is_cache || NOT_COPIED.iter().any(|start| name.starts_with(start)) => Ok(()),
            copy if kind.is_dir() => copy_folder(&entry.path(), &copy),
            copy if kind.is_file() => fs::copy(entry.path(), copy).map(drop),
            _ => Ok(()),
        };
        // A running browser removes files meanwhile.
        copied.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
    }
    Ok(())
}
