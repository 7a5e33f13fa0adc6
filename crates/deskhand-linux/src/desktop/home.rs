//! The home folder of programs on a private desktop.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};

use deskhand_base::{ErrorType, Result};
use deskhand_os::Caller;

/// These variables move a program's settings out of `HOME`.
const SETTINGS_FOLDERS: [&str; 4] = ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];
const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

pub(super) fn of(caller: &Caller) -> PathBuf {
    let named = caller.variable("HOME").map(|home| caller.resolve(Path::new(home)));
    named.or_else(std::env::home_dir).unwrap_or_else(|| caller.directory.clone())
}

/// The absolute path of a folder that the user chose. It is made if it is missing.
pub(super) fn chosen(folder: &Path, outer: &Caller) -> Result<PathBuf> {
    let folder = outer.resolve(folder);
    let made = match folder.to_str() {
        Some(_) => DirBuilder::new().recursive(true).mode(0o700).create(&folder),
        None => Err(io::Error::other("its path is not Unicode")),
    };
    made.and_then(|()| folder.canonicalize()).map_err(|error| {
        ErrorType::InvalidParameter
            .because(format!("{} cannot be the private desktop's home: {error}.", folder.display()))
            .with_hint("Name a folder that you can write to, or none for fresh settings.")
    })
}

/// Gives a fresh home the user's files and none of their settings, which are the entries that begin with a dot.
pub(super) fn link_files(users: &Path, fresh: &Path) -> io::Result<()> {
    // A service's account may have no home.
    let entries = fs::read_dir(users).into_iter().flatten().flatten();
    entries
        .filter(|entry| !entry.file_name().as_bytes().starts_with(b"."))
        .try_for_each(|entry| symlink(entry.path(), fresh.join(entry.file_name())))
}

/// Makes programs keep their settings in `home`. If that is the caller's own, they stay where the caller has them.
pub(super) fn enter(caller: &mut Caller, home: &Path) {
    if of(caller).canonicalize().is_ok_and(|own| own == home) {
        return;
    }
    caller.variables.retain(|name, _| !SETTINGS_FOLDERS.contains(&name.as_str()));
    let home = home.display().to_string();
    // Java reads the home from the user database, not from `HOME`. An unbalanced quote stops it from starting.
    if !home.contains('"') {
        let options = format!("{} -Duser.home=\"{home}\"", caller.variable(JAVA_OPTIONS).unwrap_or_default());
        caller.variables.insert(JAVA_OPTIONS.to_owned(), options.trim_start().to_owned());
    }
    caller.variables.insert("HOME".to_owned(), home);
}
