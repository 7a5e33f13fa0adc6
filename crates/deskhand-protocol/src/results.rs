//! What verbs give besides the parts that every outcome has. In JSON the members stand beside those.

use std::path::PathBuf;

use deskhand_backend::{ConsoleMessage, NetworkRequest, OcrLine, Process, TextRun};
use deskhand_base::Rect;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ElementInfo, WindowInfo};

/// One of the types below, or `()` for a verb that has no result of its own.
pub trait VerbResult: JsonSchema + Sized {
    #[doc(hidden)]
    fn into_output(self) -> Option<Output>;

    #[doc(hidden)]
    fn from_output(output: Option<Output>) -> Option<Self>;
}

macro_rules! results {
    ($($(#[$about:meta])* $name:ident {$($fields:tt)*})*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "resultType", rename_all = "camelCase")]
        pub enum Output {
            $($name($name),)*
        }

        $(
            $(#[$about])*
            #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
            #[serde(rename_all = "camelCase")]
            pub struct $name {$($fields)*}

            impl VerbResult for $name {
                fn into_output(self) -> Option<Output> {
                    Some(Output::$name(self))
                }

                fn from_output(output: Option<Output>) -> Option<Self> {
                    if let Some(Output::$name(result)) = output { Some(result) } else { None }
                }
            }
        )*
    };
}

results! {
    /// Topmost first. A `close` that fails gives the prompt that it met.
    Windows { pub windows: Vec<WindowInfo> }
    Processes { pub processes: Vec<Process> }
    /// A snapshot, a menu item's state, or the text or title that a check has read.
    Text { pub text: String }
    /// An element's text, and with `format` its runs.
    ElementText { pub text: String, #[serde(default, skip_serializing_if = "Vec::is_empty")] pub runs: Vec<TextRun> }
    /// The names of an element's actions.
    Actions { pub actions: Vec<String> }
    /// What the clipboard holds: its text or HTML, its files, or the file in which its picture was saved.
    Copied {
        #[serde(default, skip_serializing_if = "Option::is_none")] pub text: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] pub files: Vec<PathBuf>,
        #[serde(default, skip_serializing_if = "Option::is_none")] pub path: Option<PathBuf>,
    }
    Elements { pub elements: Vec<ElementInfo> }
    Rows { pub columns: Vec<String>, pub rows: Vec<Vec<serde_json::Value>> }
    Events { pub events: Vec<Event> }
    /// Oldest first.
    Console { pub messages: Vec<ConsoleMessage> }
    /// Oldest first.
    Requests { pub requests: Vec<NetworkRequest> }
    /// What a flow's `exec` step ran has ended. A program that a signal ended has no status.
    Finished { pub status: Option<i32>, pub stdout: String, pub stderr: String }
    /// A script's value. `undefined` is null.
    Evaluated { pub value: serde_json::Value }
    /// The elements with faults, and a line of text for each.
    Findings { pub elements: Vec<ElementInfo>, pub text: String }
    /// The file that was written, and the part of the desktop that it shows.
    Picture { pub path: PathBuf, pub area: Rect }
    /// What OCR read. With `status`, only the text.
    Recognized { pub text: String, #[serde(flatten)] pub details: Option<OcrDetails> }
}

impl VerbResult for () {
    fn into_output(self) -> Option<Output> {
        None
    }

    fn from_output(_: Option<Output>) -> Option<Self> {
        Some(())
    }
}

impl<T: VerbResult> VerbResult for Option<T> {
    fn into_output(self) -> Option<Output> {
        self?.into_output()
    }

    fn from_output(output: Option<Output>) -> Option<Self> {
        Some(T::from_output(output))
    }
}

/// One change that the live tree saw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// Counts up within one application.
    pub id: u64,
    #[schemars(with = "String")]
    pub time: jiff::Timestamp,
    /// A line that starts with `+`, `-` or `~`.
    pub change: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OcrDetails {
    pub lines: Vec<OcrLine>,
    pub engine: String,
    pub language: String,
    pub duration_ms: u64,
}
