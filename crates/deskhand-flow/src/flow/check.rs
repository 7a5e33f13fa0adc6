//! The checks that follow a step.

use std::path::PathBuf;

use deskhand_base::Rect;
use deskhand_protocol::{Command, Condition, TextTest};

#[derive(Clone)]
pub(crate) struct Assertion {
    pub kind: &'static str,
    pub check: Check,
    pub timeout_ms: Option<u32>,
    pub description: Option<String>,
}

#[derive(Clone)]
pub(crate) enum Check {
    Screen(Condition),
    /// What the step itself has printed or read.
    Output(TextTest),
    /// The rows that a `table` or a `sql` command gives.
    Rows(Command, ExpectedRows),
    /// The file exists, and passes the test if there is one.
    File(PathBuf, Option<TextTest>),
    Picture(Baseline),
}

#[derive(Clone)]
pub(crate) struct ExpectedRows {
    /// The columns to compare. Without them, the first of `rows` names them if it can.
    pub columns: Option<Vec<String>>,
    pub rows: Vec<Vec<String>>,
    pub case_sensitive: bool,
}

#[derive(Clone)]
pub(crate) struct Baseline {
    pub name: String,
    /// Holds a folder of baselines for each platform.
    pub folder: PathBuf,
    pub selector: Option<String>,
    pub masked_elements: Vec<String>,
    /// In the picture's own pixels.
    pub masked_areas: Vec<Rect>,
    /// The percentage of the pixels that may differ.
    pub tolerance: f64,
}

impl Check {
    pub fn condition(&self) -> Option<&Condition> {
        if let Self::Screen(condition) = self { Some(condition) } else { None }
    }

    pub fn reads_screen(&self) -> bool {
        !matches!(self, Self::Output(_) | Self::File(..))
    }
}

impl ExpectedRows {
    pub fn lines(&self) -> String {
        self.columns.iter().chain(&self.rows).map(|row| row.join(" | ")).collect::<Vec<_>>().join("\n")
    }
}
