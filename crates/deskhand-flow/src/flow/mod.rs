//! A flow that has been read: its variables filled in, its steps in order and translated into commands.

pub(crate) mod command_line;

use std::collections::BTreeSet;
use std::time::Duration;

use deskhand_engine::guard::secrets::Secrets;
use deskhand_protocol::{Command, Condition, Surface};

/// It holds the values of its secrets, so it has no `Debug`.
pub struct Flow {
    pub(crate) name: String,
    pub(crate) target_app: Option<String>,
    pub(crate) target_lock: bool,
    pub(crate) stop_on_failure: bool,
    pub(crate) timeout: Option<Duration>,
    pub(crate) steps: Vec<Step>,
    pub(crate) secrets: Secrets,
    /// The names of the variables that it uses.
    pub(crate) variables: BTreeSet<String>,
    /// The warnings from reading it.
    pub(crate) warnings: Vec<String>,
}

impl Flow {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether any of its steps is for the desktop, and not for a web page.
    pub fn needs_desktop(&self) -> bool {
        self.steps.iter().any(|step| step.surface == Surface::Desktop)
    }

    /// Makes each flow mask the secrets of all, because a flow may see what an earlier one typed.
    pub fn pool_secrets(flows: &mut [&mut Self]) {
        let mut all = Secrets::default();
        flows.iter().for_each(|flow| all.adopt(&flow.secrets));
        flows.iter_mut().for_each(|flow| flow.secrets.adopt(&all));
    }

    pub fn uses_variable(&self, name: &str) -> bool {
        self.variables.contains(name)
    }

    /// Each step's JSON, as it was written.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().map(|step| step.source.as_str())
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }
}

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
    /// Its JSON as it was written, with no variable filled in.
    pub source: String,
}

/// A command, or work that is resolved only when the flow runs.
#[derive(Debug, PartialEq)]
pub(crate) enum Work {
    Command(Command),
    /// Split at run time, because where the program's path ends depends on which files exist.
    Launch {
        command_line: String,
        args: Vec<String>,
    },
    Sleep,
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
        matches!(self, Self::Launch { .. }) || self.command().is_some_and(Command::opens_window)
    }

    pub fn typed_text(&self) -> Option<&str> {
        self.command()?.typed_text()
    }

    pub fn only_reads(&self) -> bool {
        *self == Self::Sleep || self.command().is_some_and(Command::only_reads)
    }
}

pub(crate) struct Assertion {
    pub kind: &'static str,
    pub condition: Condition,
    pub timeout_ms: Option<u32>,
    pub description: Option<String>,
}
