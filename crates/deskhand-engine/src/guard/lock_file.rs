//! Locks that all of a user's deskhand processes share, whatever their home and environment.
//! The operating system releases them when a process dies.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use deskhand_os::files::private_options;

/// The shared file `name` of one display.
pub(super) fn path(display: &str, name: &str) -> PathBuf {
    let display: String =
        display.chars().take(80).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    folder().join(format!("{display}.{name}"))
}

/// Not `TMPDIR` or `XDG_RUNTIME_DIR`: callers of one display differ in those. X's own sockets are in `/tmp` too.
#[cfg(unix)]
pub(super) fn folder() -> PathBuf {
    format!("/tmp/deskhand-locks-{}", rustix::process::geteuid().as_raw()).into()
}

#[cfg(windows)]
pub(super) fn folder() -> PathBuf {
    dirs::data_local_dir().unwrap_or_else(std::env::temp_dir).join("deskhand").join("locks")
}

#[cfg(unix)]
pub(super) fn create_folder(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::DirBuilderExt;
    match fs::DirBuilder::new().mode(0o700).create(folder) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => check_private(folder),
        created => created,
    }
}

#[cfg(windows)]
pub(super) fn create_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

#[cfg(unix)]
pub(super) fn check_private(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    let found = fs::symlink_metadata(folder)?;
    let ours = found.is_dir() && found.uid() == rustix::process::geteuid().as_raw();
    let private = ours && found.mode() & 0o077 == 0;
    private.then_some(()).ok_or_else(|| io::Error::other("its folder is not private to this user"))
}

/// The user profile's access rights already keep the folder private.
#[cfg(windows)]
pub(super) fn check_private(_folder: &Path) -> io::Result<()> {
    Ok(())
}

/// The files in the lock folder. Empty if another user could have written to it.
pub(super) fn list() -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder()).ok().filter(|_| create_folder(&folder()).is_ok());
    entries.into_iter().flatten().flatten().map(|entry| entry.path())
}

pub(super) fn is_held(path: &Path) -> bool {
    matches!(LockFile::try_acquire(path), Ok(None))
}

/// An exclusive lock, held until it is dropped.
pub(super) struct LockFile {
    file: File,
    path: PathBuf,
}

impl LockFile {
    /// `None` while another holds it, in this process or any other.
    pub fn try_acquire(path: &Path) -> io::Result<Option<Self>> {
        let opened = create_folder(&folder()).and_then(|()| private_options().truncate(false).open(path));
        let file = match opened {
            // The last engine to leave removed the folder just now.
            Err(error)
                if error.kind() == ErrorKind::NotFound && folder().parent().is_some_and(Path::is_dir) =>
            {
                return Ok(None);
            }
            opened => opened?,
        };
        match file.try_lock() {
            Ok(()) => Ok(is_still_at(&file, path).then(|| Self { file, path: path.to_owned() })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        // Private desktops come and go, and must leave no file behind.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
        let _ = self.file.unlock();
    }
}

/// A lock on a file that its last holder removed excludes nobody.
#[cfg(unix)]
fn is_still_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    matches!((file.metadata(), fs::metadata(path)), (Ok(open), Ok(named)) if open.ino() == named.ino())
}

#[cfg(windows)]
fn is_still_at(_file: &File, _path: &Path) -> bool {
    true
}
