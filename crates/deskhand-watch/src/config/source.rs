//! Reads a watcher's config, and notices when it is edited.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use deskhand_base::text::quote;
use deskhand_base::{ErrorType, Result};
use deskhand_engine::Home;
use deskhand_engine::config::Config;
use deskhand_os::files::read_capped;

use super::RuleSet;

type Stamp = [Option<(Option<SystemTime>, u64)>; 2];

/// The rules file, and the home's config, whose guards apply to every rules file.
pub struct Source {
    path: PathBuf,
    home: Home,
    loaded: Stamp,
    has_existed: bool,
}

impl Source {
    pub fn new(path: &Path, home: &Home) -> Self {
        Self { path: path.to_owned(), home: home.clone(), loaded: [None; 2], has_existed: false }
    }

    pub fn is_edited(&self) -> bool {
        self.stamp() != self.loaded
    }

    pub fn load(&mut self) -> Result<RuleSet> {
        self.loaded = self.stamp();
        let is_homes = self.path == self.home.config_file();
        let bytes = match read_file(&self.path)? {
            Some(bytes) => bytes,
            None if is_homes && !self.has_existed => return RuleSet::parse(b"{}", &self.path),
            None => {
                let example = r#"{"rules": [{"targetApp": "mousepad", "matchText": "Don't Save"}]}"#;
                return Err(ErrorType::InvalidParameter
                    .because(format!("There is no config at {}.", self.path.display()))
                    .with_hint(format!("Write one, such as {example}.")));
            }
        };
        self.has_existed = true;
        let mut set = RuleSet::parse(&bytes, &self.path)?;
        if !is_homes {
            set.guards = set.guards.within(&Config::load(&self.home)?);
        }
        let apps = set.running().flat_map(|rule| rule.apps.iter().map(move |app| (rule, app)));
        let barred = apps.filter(|(_, app)| !set.guards.allows_program(Path::new(app))).map(|(rule, app)| {
            let (rule, app) = (quote(&rule.name), quote(app));
            format!("The rule {rule} is for {app}, which the allowlist does not name. Add it to settings.allowedProcesses.")
        });
        let barred: Vec<_> = barred.collect();
        set.warnings.extend(barred);
        Ok(set)
    }

    fn stamp(&self) -> Stamp {
        [&self.path, &self.home.config_file()]
            .map(|path| fs::metadata(path).ok().map(|file| (file.modified().ok(), file.len())))
    }
}

/// Returns `None` if the file does not exist. A dangling link is an error.
pub fn read_file(path: &Path) -> Result<Option<Vec<u8>>> {
    match File::open(path).and_then(read_capped) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound && fs::symlink_metadata(path).is_err() => Ok(None),
        Err(error) => Err(ErrorType::InvalidParameter
            .because(format!("Cannot read the config {}: {error}.", path.display()))
            .with_hint("Check that it is a file, and that this user may read it.")),
    }
}
