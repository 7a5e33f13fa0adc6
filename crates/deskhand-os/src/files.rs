//! Reading what users supply, and writing what only this user may read.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use deskhand_base::limits;

/// Reads at most one byte more than a flow or a config may have, so that the parser can reject a larger file.
pub fn read_capped(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Creates the file if it is missing, for this user alone.
pub fn private_options() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).write(true);
    options
}

/// Writes a file that only this user can read. Readers see all of it or none, even on a full disk.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, &mut private_options(), |mut file| file.write_all(bytes))
}

/// Writes a file that the user named, atomically. An existing file stays until the new one is complete.
pub fn save(path: &Path, write: impl FnOnce(File) -> io::Result<()>) -> io::Result<()> {
    match regular_file(path) {
        Some(file) => replace(&file, File::options().create(true).write(true), write),
        None => File::options().append(true).open(path).and_then(write),
    }
}

/// The file that `path` leads to through any links, whether or not it exists. `None` for a device, a pipe or
/// standard output, which renaming would replace and not write to.
pub fn regular_file(path: &Path) -> Option<PathBuf> {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.with_file_name("").join(fs::read_link(link).ok()?));
    let chain: Vec<_> = std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).collect();
    let is_descriptor = chain.iter().any(|link| crate::system::is_descriptor(link));
    let is_special = |file: &PathBuf| file.symlink_metadata().is_ok_and(|found| !found.is_file());
    chain.into_iter().next_back().filter(|file| !is_descriptor && !is_special(file))
}

/// Has `write` fill a temporary file beside `path`, then renames it to `path`.
fn replace(
    path: &Path,
    options: &mut OpenOptions,
    write: impl FnOnce(File) -> io::Result<()>,
) -> io::Result<()> {
    // The name is unique per call and independent of `path`, whose name may be too long to take a suffix.
    static TEMPORARY_FILES: AtomicU32 = AtomicU32::new(0);
    let number = TEMPORARY_FILES.fetch_add(1, Ordering::Relaxed);
    let temporary = path.with_file_name(format!(".deskhand-{}-{number}.part", std::process::id()));
    let written = options.truncate(true).open(&temporary).and_then(write);
    written.and_then(|()| rename(&temporary, path)).inspect_err(|_| drop(fs::remove_file(&temporary)))
}

/// Windows refuses to replace a file while a reader, such as a virus scanner, has it open, and gives no way to wait.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const READING_TIME: Duration = Duration::from_secs(2);
    const SHARING_VIOLATION: i32 = 32;
    let started = Instant::now();
    loop {
        match fs::rename(from, to) {
            Err(error)
                if cfg!(windows)
                    && (error.kind() == io::ErrorKind::PermissionDenied
                        || error.raw_os_error() == Some(SHARING_VIOLATION))
                    && started.elapsed() < READING_TIME =>
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            other => return other,
        }
    }
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_replaced_while_it_is_being_read() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("file");
        fs::write(path, "old").unwrap();
        let reader = File::open(path).unwrap();
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| write_atomically(path, b"new"));
            while !writer.is_finished() && folder.path().read_dir().unwrap().count() < 2 {
                std::thread::yield_now();
            }
            // Long enough for a first attempt to meet the reader.
            std::thread::sleep(Duration::from_millis(50));
            drop(reader);
            writer.join().unwrap().unwrap();
        });
        assert_eq!(fs::read(path).unwrap(), b"new");
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn saving_writes_through_a_link_and_leaves_the_old_file_if_it_fails() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        std::os::unix::fs::symlink("file", &link).unwrap();
        save(&link, |mut file| file.write_all(b"old")).unwrap();
        save(&link, |_| Err(io::ErrorKind::StorageFull.into())).unwrap_err();
        assert_eq!(fs::read(folder.path().join("file")).unwrap(), b"old");
        assert!(link.is_symlink() && folder.path().read_dir().unwrap().count() == 2);
        assert_eq!(["/dev/null", "/dev/stdout"].map(|path| regular_file(path.as_ref())), [None, None]);
    }

    #[test]
    fn threads_that_write_one_file_leave_it_whole_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("n".repeat(255));
        std::thread::scope(|scope| {
            for byte in 1..=4 {
                scope.spawn(move || {
                    (0..50).for_each(|_| write_atomically(path, &vec![byte; byte.into()]).unwrap())
                });
            }
        });
        let bytes = fs::read(path).unwrap();
        assert_eq!(bytes, vec![bytes[0]; bytes[0].into()]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
