//! A file's path as reports and messages give it.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

/// A path that is the same on every machine: relative to `directory` if inside it, and with forward slashes.
pub fn portable(path: &Path, directory: &Path) -> String {
    let parts = path.strip_prefix(directory).unwrap_or(path).components();
    let path: PathBuf = parts.filter(|part| *part != Component::CurDir).collect();
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
