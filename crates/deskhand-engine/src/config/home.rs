//! Where deskhand keeps its files.

use std::fs::DirBuilder;
use std::path::{Path, PathBuf};

use deskhand_base::{ErrorType, Result};
use deskhand_os::Caller;

/// The platform's per-user folders, or `DESKHAND_HOME` for everything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    config: PathBuf,
    state: PathBuf,
}

impl Home {
    /// The hint for a file of its own that cannot be written.
    pub const UNWRITABLE: &str = "Free some space, or set DESKHAND_HOME to a folder that you can write to.";

    pub fn of(caller: &Caller) -> Self {
        if let Some(home) = caller.variable("DESKHAND_HOME") {
            return Self::at(caller.resolve(Path::new(home)));
        }
        // A private desktop has a home of its own, and the user's guards must hold there too.
        let folder = |name: &str| caller.user_folder(name).map(|path| caller.resolve(Path::new(path)));
        let (user, config, state) = if cfg!(windows) {
            ("USERPROFILE", ("APPDATA", r"AppData\Roaming"), ("LOCALAPPDATA", r"AppData\Local"))
        } else {
            ("HOME", ("XDG_CONFIG_HOME", ".config"), ("XDG_STATE_HOME", ".local/state"))
        };
        let user = folder(user).or_else(std::env::home_dir).unwrap_or_else(|| caller.directory.clone());
        let usual = |(name, default): (&str, &str)| folder(name).unwrap_or_else(|| user.join(default));
        Self { config: usual(config).join("deskhand"), state: usual(state).join("deskhand") }
    }

    pub fn at(folder: PathBuf) -> Self {
        Self { config: folder.clone(), state: folder }
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.json")
    }

    pub fn state(&self) -> &Path {
        &self.state
    }

    pub fn logs(&self) -> PathBuf {
        self.state.join("logs")
    }

    pub fn reports(&self) -> PathBuf {
        self.state.join("reports")
    }

    pub fn downloads(&self) -> PathBuf {
        self.state.join("downloads")
    }

    /// The browser profiles that `--profile` names.
    pub fn profiles(&self) -> PathBuf {
        self.state.join("profiles")
    }

    /// Locks and other files that mean nothing once every deskhand process has ended.
    pub fn runtime(&self) -> PathBuf {
        self.state.join("run")
    }

    /// The records of named desktops.
    pub fn desktops(&self) -> PathBuf {
        self.runtime().join("desktops")
    }

    /// Creates a folder and its parents for this user alone. On Windows the profile's access rights ensure that.
    pub fn create_private(folder: &Path) -> Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder).map_err(|error| {
            ErrorType::InternalError
                .because(format!("Cannot create the folder {}: {error}.", folder.display()))
                .with_hint(Self::UNWRITABLE)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_home_lies_in_the_callers_directory() {
        let variables = [("DESKHAND_HOME".to_owned(), "state".to_owned())].into();
        let directory = std::env::temp_dir();
        let home = Home::of(&Caller { directory: directory.clone(), variables });
        assert_eq!(home.config_file(), directory.join("state").join("config.json"));
        assert_eq!(home.reports(), directory.join("state").join("reports"));
    }
}
