mod nesting;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::nesting::x11_server;

/// The directory and environment of the client that made a request. Those of a daemon or a private desktop differ, so
/// code reads this and never the process's own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    pub directory: PathBuf,
    pub variables: BTreeMap<String, String>,
}

impl Caller {
    /// The current process as a caller. Variables that are not Unicode are left out.
    pub fn current() -> Self {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        Self { directory: std::env::current_dir().unwrap_or_default(), variables }
    }

    /// This caller with the variables added that Windows gives the user's programs, for starting one. MCP clients pass
    /// on only a few, and WPF crashes without `windir`. deskhand's own settings come from the caller alone.
    #[must_use]
    pub fn with_user_variables(&self) -> Self {
        let own: Vec<_> = self.variables.keys().map(|name| name.to_uppercase()).collect();
        let is_wanted = |name: String| !own.contains(&name) && !name.starts_with("DESKHAND_");
        let added =
            crate::system::user_variables().into_iter().filter(|(name, _)| is_wanted(name.to_uppercase()));
        Self { directory: self.directory.clone(), variables: added.chain(self.variables.clone()).collect() }
    }

    /// A variable's value; an empty one counts as unset. Windows ignores the case of the name.
    pub fn variable(&self, name: &str) -> Option<&str> {
        let same_but_for_case =
            || self.variables.iter().find(|(key, _)| cfg!(windows) && key.eq_ignore_ascii_case(name));
        let (_, value) = self.variables.get_key_value(name).or_else(same_but_for_case)?;
        (!value.is_empty()).then_some(value.as_str())
    }

    /// The candidate paths of `program` on `PATH`. Relative folders are skipped: they would run files from the current
    /// directory.
    pub fn search_path(&self, program: &str) -> impl Iterator<Item = PathBuf> + use<'_> {
        let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
        let folders = std::env::split_paths(self.variable("PATH").unwrap_or_default());
        folders.filter(|folder| folder.is_absolute()).map(move |folder| folder.join(&file))
    }

    pub fn resolve(&self, path: &Path) -> PathBuf {
        self.directory.join(path)
    }
}
