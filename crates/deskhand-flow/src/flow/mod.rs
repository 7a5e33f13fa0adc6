//! A flow that has been read: its variables filled in, its steps in order and translated into commands.

mod check;
pub mod command_line;
mod path;
mod scope;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use deskhand_engine::guard::secrets::Secrets;
use deskhand_protocol::{Command, Condition, Surface, TextTest, verbs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::check::{Assertion, Baseline, Check, ExpectedRows};
pub use self::path::portable;
pub(crate) use self::scope::{FLOW_FOLDER, Part, RUN_FOLDER, Scope};

/// One test: a flow, or a flow with one row of its data. It holds the values of its secrets, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct Flow {
    pub(crate) name: String,
    /// Its row of the data, from 1.
    pub(crate) row: Option<u32>,
    pub(crate) tags: Vec<String>,
    /// The reason why it is not run.
    pub(crate) skip: Option<String>,
    pub(crate) target_app: Option<String>,
    pub(crate) target_lock: bool,
    pub(crate) stop_on_failure: bool,
    pub(crate) timeout: Option<Duration>,
    /// Those of `before` and `after` too.
    pub(crate) steps: Vec<Arc<Step>>,
    pub(crate) handlers: Vec<Handler>,
    pub(crate) secrets: Secrets,
    /// The variables that it was given, with its row's.
    pub(crate) given: Arc<BTreeMap<String, String>>,
    /// The names of the variables that it uses.
    pub(crate) variables: BTreeSet<String>,
    /// The warnings from reading it.
    pub(crate) warnings: Vec<String>,
}

impl Flow {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn row(&self) -> Option<u32> {
        self.row
    }

    pub fn skip_reason(&self) -> Option<&str> {
        self.skip.as_deref()
    }

    pub fn tags(&self) -> &[String] {
        &self.tags
    }

    /// The same test, as one of several runs.
    #[must_use]
    pub fn repeated(&self, run: u32, runs: u32) -> Self {
        Self { name: format!("{} (run {run} of {runs})", self.name), ..self.clone() }
    }

    /// Whether any of its steps is for the desktop, and not for a web page.
    pub fn needs_desktop(&self) -> bool {
        let needs_it = |step: &Step| match step.work {
            Work::Exec(_) | Work::Nothing => step.assertions.iter().any(|it| it.check.reads_screen()),
            _ => true,
        };
        self.skip.is_none() && self.all_steps().any(|step| step.surface == Surface::Desktop && needs_it(step))
    }

    /// Makes a flow mask the secrets of all, if it may see them. On a shared desktop it sees what an earlier flow typed,
    /// and a program that it runs can print the variables.
    pub fn pool_secrets(flows: &mut [&mut Self], share_a_desktop: bool) {
        let may_see =
            |flow: &Self| share_a_desktop || flow.all_steps().any(|step| matches!(step.work, Work::Exec(_)));
        let mut all = Secrets::default();
        flows.iter().for_each(|flow| all.adopt(&flow.secrets));
        flows.iter_mut().filter(|flow| may_see(flow)).for_each(|flow| flow.secrets.adopt(&all));
    }

    /// Masks these secrets too.
    pub fn keep_secrets(&mut self, secrets: &Secrets) {
        self.secrets.add_all(secrets);
    }

    pub fn uses_variable(&self, name: &str) -> bool {
        self.variables.contains(name)
    }

    /// The names of the variables that it uses, apart from those that deskhand or its own steps fill in.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        let saved: BTreeSet<_> =
            self.all_steps().filter_map(|step| Some(step.save.as_ref()?.name.as_str())).collect();
        let is_filled = move |name: &str| [RUN_FOLDER, FLOW_FOLDER].contains(&name) || saved.contains(name);
        self.variables.iter().map(String::as_str).filter(move |name| !is_filled(name))
    }

    /// The value that a variable was given, by the caller or by the row of its data.
    pub fn given(&self, name: &str) -> Option<&str> {
        self.given.get(name).map(String::as_str)
    }

    /// Each step's JSON, as it was written.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.all_steps().map(|step| step.source.as_str())
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// Whether any of its steps is written in this file, which is given with its links followed.
    pub fn has_steps_in(&self, file: &Path) -> bool {
        self.all_steps().any(|step| step.scope.file.as_deref() == Some(file))
    }

    pub(crate) fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().chain(self.handlers.iter().flat_map(|handler| &handler.steps)).map(|step| &**step)
    }
}

/// One entry of `whenever`.
#[derive(Clone)]
pub(crate) struct Handler {
    pub selector: String,
    pub surface: Surface,
    pub steps: Vec<Arc<Step>>,
}

/// The part of a flow that a step is in, if that is not `steps`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Section {
    Before,
    After,
    Whenever,
}

impl Section {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Before => "before",
            Self::After => "after",
            Self::Whenever => "whenever",
        }
    }
}

#[derive(Clone)]
pub(crate) struct Step {
    /// Its `order`, or else its position.
    pub number: u32,
    pub action: &'static str,
    pub work: Work,
    pub surface: Surface,
    pub selector: Option<String>,
    pub description: Option<String>,
    pub app: Option<String>,
    pub window_title: Option<String>,
    pub timeout_ms: Option<u32>,
    pub delay_after_ms: u32,
    pub assertions: Vec<Assertion>,
    pub section: Option<Section>,
    /// A missing element is no failure.
    pub is_optional: bool,
    /// The reason why it is not run.
    pub skip: Option<String>,
    pub save: Option<Save>,
    /// Its JSON with no variable filled in.
    pub source: String,
    pub written: Written,
    pub scope: Arc<Scope>,
    /// The variables that get their values only in the run. With any, the step is read again just before it runs.
    pub awaited: BTreeSet<String>,
}

/// A step in its file.
#[derive(Clone, Default)]
pub(crate) struct Written {
    /// With its comments and layout.
    pub text: String,
    pub span: Range<usize>,
    pub line: usize,
}

/// `saveAs`.
#[derive(Clone)]
pub(crate) struct Save {
    pub name: String,
    /// Its first group is saved, or else all that it matches.
    pub pattern: Option<String>,
}

/// A command, or work that is resolved only when the flow runs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Work {
    Command(Command),
    /// Its `program` is a command line. That is split at run time, because where the path ends depends on which files exist.
    Launch(verbs::Launch),
    Exec(Box<Exec>),
    Sleep,
    /// The step is there for its assertions.
    Nothing,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Exec {
    pub launch: verbs::Launch,
    /// Its `program` is a command line.
    pub is_command_line: bool,
    pub input: String,
    pub exit_status: u32,
    pub output: Option<TextTest>,
}

impl Work {
    pub fn command(&self) -> Option<&Command> {
        if let Self::Command(command) = self { Some(command) } else { None }
    }

    pub fn condition(&self) -> Option<Condition> {
        self.command()?.condition()
    }

    /// Whether this starts an application or loads a page, which becomes the target of later steps.
    pub fn opens_window(&self) -> bool {
        matches!(self, Self::Launch(_)) || self.command().is_some_and(Command::opens_window)
    }

    pub fn typed_text(&self) -> Option<&str> {
        self.command()?.typed_text()
    }

    pub fn only_reads(&self) -> bool {
        matches!(self, Self::Sleep | Self::Nothing) || self.command().is_some_and(Command::only_reads)
    }

    /// Whether it is there to check or to wait.
    pub fn is_check(&self) -> bool {
        matches!(self, Self::Sleep | Self::Nothing) || self.condition().is_some()
    }
}

/// The edited contents of files, by their paths with links followed. They are read in the place of what is on disk.
pub type Edits = BTreeMap<PathBuf, Vec<u8>>;
