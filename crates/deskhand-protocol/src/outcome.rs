//! What every command gives back. Its JSON is what `--json` prints.

use std::path::PathBuf;

use deskhand_backend::{LogEntry, Window};
use deskhand_base::{Error, Point, Rect, Result, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Output;
use crate::results::{Findings, VerbResult};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Outcome {
    pub success: bool,
    pub action: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dry_run: bool,
    #[serde(flatten)]
    pub error: Option<Error>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<ElementInfo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<Route>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// Lines that start with `+`, `-` or `~`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub click_point: Option<Point>,
    /// The window that was launched, activated or closed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<WindowInfo>,
    /// The files that the browser has downloaded since the last command.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub downloads: Vec<PathBuf>,
    /// The verb's own result.
    #[serde(flatten)]
    #[schemars(skip)]
    pub output: Option<Output>,
    /// What was read is only a part of what was asked for. A warning says what is missing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    pub warnings: Vec<String>,
    /// Set when the element was found by less than the tree: `OcrFallbackUsed` or `VisionFallbackUsed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning_code: Option<String>,
    /// How sure the vision model was, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    pub diagnostics: Diagnostics,
}

impl Outcome {
    /// For `A11yCheck`, where a front end passes or fails instead of only listing what was found.
    pub fn fail_on_findings(&mut self) {
        if let Some(Output::Findings(Findings { elements, text })) = &self.output
            && !elements.is_empty()
        {
            let error = deskhand_base::ErrorType::PatternNotSupported
                .because("The application has accessibility faults.")
                .with_hint("Fix those that are listed. `deskhand a11y-check` shows them again.");
            (self.success, self.error) = (false, Some(error.with_mismatch("no faults", text)));
        }
    }

    /// The verb's own result, or the error.
    pub fn take_result<T: VerbResult>(&mut self) -> Result<T> {
        let result = T::from_output(self.output.take());
        let missing = || Error::bug(format!("{} gave no result.", self.action));
        self.error.take().map_or_else(|| result.ok_or_else(missing), Err)
    }

    pub fn failure(action: &str, error: Error) -> Self {
        Self { action: action.to_owned(), error: Some(error), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    Pointer,
    Keyboard,
    Accessibility,
    /// The window manager or the operating system.
    System,
    /// Nothing was sent: it was already so, or this was a dry run.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Read back from the application.
    Confirmed,
    /// Delivered, with nothing to read back.
    Unconfirmed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Diagnostics {
    pub duration_ms: u64,
    pub retry_count: u32,
    pub call_log: Vec<LogEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ElementInfo {
    /// Such as `e12`. Text found by OCR has none.
    #[serde(rename = "ref", skip_serializing_if = "String::is_empty")]
    pub reference: String,
    /// One that picks just this element.
    pub selector: String,
    pub element_id: String,
    pub runtime_id: Vec<i64>,
    pub control_type: Role,
    pub name: String,
    pub automation_id: String,
    /// The toolkit's name for the kind of widget, where the platform gives it.
    pub class_name: String,
    /// The toolkit, such as `WPF`.
    pub framework: String,
    pub value: Option<String>,
    /// The names of its `States`, and `enabled` unless it is disabled.
    pub states: Vec<String>,
    pub bounding_rect: Option<Rect>,
    pub monitor_relative_rect: Option<Rect>,
    pub monitor_index: Option<usize>,
    pub supported_patterns: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct WindowInfo {
    #[serde(flatten)]
    pub window: Window,
    pub process_name: String,
    pub focused: bool,
}
