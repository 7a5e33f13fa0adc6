//! One step of the flow in the editor: adding it, finding it, mending it, and writing it as Python.

use std::ops::Range;

use deskhand_base::Result;
use deskhand_flow::edit::{self, NewStep};
use deskhand_flow::{StepReport, python};
use serde::Deserialize;
use serde_json::json;

use super::{App, Call, Reply};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct InFlow<Step> {
    text: String,
    step: Step,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OnDesktop {
    desktop: Option<String>,
    step: NewStep,
}

/// The reply is the flow's new text.
pub fn add(_: &App, call: &Call) -> Result<Reply> {
    let InFlow { text, step } = call.arguments()?;
    Reply::json(&edit::append(&text, &step)?)
}

pub fn locate(_: &App, call: &Call) -> Result<Reply> {
    let InFlow::<StepReport> { text, step } = call.arguments()?;
    Ok(with_span(&text, edit::locate(&text, &step)?))
}

pub fn mend(_: &App, call: &Call) -> Result<Reply> {
    let InFlow::<StepReport> { text, step } = call.arguments()?;
    edit::mend(&text, &step).map(|edited| with_span(&edited.text, edited.span))
}

pub fn python(app: &App, call: &Call) -> Result<Reply> {
    let OnDesktop { desktop, step } = call.arguments()?;
    Reply::json(&python::program(&step, desktop.as_deref().or(app.setup.desktop_name.as_deref()))?)
}

/// The page counts in UTF-16.
fn with_span(text: &str, span: Range<usize>) -> Reply {
    let [start, end] = [span.start, span.end].map(|offset| text[..offset].encode_utf16().count());
    Reply::Json(json!({"text": text, "start": start, "end": end}))
}
