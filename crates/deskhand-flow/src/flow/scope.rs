//! What the steps of one file share.

use std::collections::BTreeMap;
use std::path::PathBuf;

use deskhand_protocol::Surface;

/// The variable that names the folder for one attempt's files.
pub(crate) const RUN_FOLDER: &str = "runDir";
pub(crate) const FLOW_FOLDER: &str = "flowDir";

#[derive(Clone, Default)]
pub(crate) struct Scope {
    /// With its links followed. `None` for a flow that is no file.
    pub file: Option<PathBuf>,
    /// An included file's path, as messages and reports give it.
    pub included_as: Option<String>,
    /// Where its includes, data and baselines are looked for.
    pub folder: PathBuf,
    pub surface: Surface,
    /// An included file's own `targetApp`.
    pub app: Option<String>,
    /// The columns of the data row that hold just `{{secret:NAME}}`, each with that name.
    pub secret_columns: BTreeMap<String, String>,
    /// What the includes around it have set.
    pub variables: BTreeMap<String, Vec<Part>>,
}

/// A piece of a variable's value.
#[derive(Clone)]
pub(crate) enum Part {
    Given(String),
    /// Text that must never be read as syntax, such as a folder's path.
    Literal(String),
    /// The name of a variable that gets its value in the run.
    Awaited(String),
}
