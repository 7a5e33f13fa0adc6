//! Finds a report's step in a flow's text, and applies its suggestion there.
//!
//! The text may have been edited since the run, or be another flow's. So a step is known by its content, and its line
//! only chooses among equal ones.

use std::ops::Range;

use deskhand_base::text::fold_key;
use deskhand_base::{Error, Result};
use deskhand_engine::guard::secrets::placeholders;
use deskhand_json::Value;
use deskhand_tree::Element;
use deskhand_tree::selector::Locator;
use serde_json::json;

use super::{refusal, with_root};
use crate::flow::Section;
use crate::report::StepReport;

const BY_HAND: &str = "Copy the selector, and put it in yourself.";

#[derive(Debug)]
pub struct Edited {
    pub text: String,
    /// The bytes of the new selector, with its quotes.
    pub span: Range<usize>,
}

/// The bytes of the step in `text`.
pub fn locate(text: &str, step: &StepReport) -> Result<Range<usize>> {
    with_root(text, |root| {
        let nearest = written_as(root, step).into_iter().min_by_key(|found| distance(found, step));
        nearest.map(|found| found.span()).ok_or_else(missing)
    })
}

pub fn mend(text: &str, step: &StepReport) -> Result<Edited> {
    let suggestion = step.suggestion.as_ref().ok_or_else(|| refusal("The step has no mend.", BY_HAND))?;
    let (mended, new) = (json!(suggestion.step), suggestion.selector.as_str());
    if has_variable(new) || new.contains(Element::MASK) {
        return Err(refusal(
            "The new selector holds a secret, or text that reads as a variable.",
            "Write another one.",
        ));
    }
    with_root(text, |root| {
        let mut written = written_as(root, step);
        written.sort_by_key(|found| distance(found, step));
        let nearest = written.first().ok_or_else(missing)?;
        let old = replaced_selector(nearest, &mended, new);
        let old = old.ok_or_else(|| {
            refusal("The step no longer has the selector that failed.", "Run the flow again.")
        })?;
        let (selector, mut text) = (old.scalar().unwrap_or_default(), text.to_owned());
        if has_variable(selector) {
            return Err(refusal("The step's selector has a variable, which the mend would remove.", BY_HAND));
        }
        let as_reported = match Locator::parse(selector) {
            Ok(Locator::Selector(parsed)) => parsed.to_string(),
            _ => selector.to_owned(),
        };
        if step.expected.as_ref() != Some(&as_reported) && step.selector.as_deref() != Some(selector) {
            return Err(missing());
        }
        let is_tie = |other: &Value<'_>| {
            distance(other, step) == distance(nearest, step)
                && replaced_selector(other, &mended, new).is_some()
        };
        if written[1..].iter().any(is_tie) {
            return Err(refusal("Several steps could be the one that failed.", BY_HAND));
        }
        let quoted = json!(new).to_string();
        text.replace_range(old.span(), &quoted);
        Ok(Edited { text, span: old.span().start..old.span().start + quoted.len() })
    })
}

/// The value in a written step whose place holds the selector `new` in the `mended` step.
pub(crate) fn replaced_selector<'t>(
    written: &Value<'t>,
    mended: &serde_json::Value,
    new: &str,
) -> Option<Value<'t>> {
    if written.is_object() {
        written.entries()?.iter().find_map(|(key, value)| replaced_selector(value, mended.get(key)?, new))
    } else if written.is_list() {
        written
            .list()
            .iter()
            .zip(mended.as_array()?)
            .find_map(|(item, mended)| replaced_selector(item, mended, new))
    } else {
        (mended == new && written.scalar() != Some(new)).then(|| written.clone())
    }
}

/// The steps of the flow's own text that could be the reported one, before or after its mend.
fn written_as<'t>(root: &Value<'t>, step: &StepReport) -> Vec<Value<'t>> {
    let listed = |holder: &Value<'t>, key: &str| holder.peek(key).map(|list| list.list()).unwrap_or_default();
    let all = match step.section {
        _ if step.file.is_some() => Vec::new(),
        Some(Section::Whenever) => {
            listed(root, "whenever").iter().flat_map(|it| listed(it, "steps")).collect()
        }
        section => listed(root, section.map_or("steps", Section::name)),
    };
    let mended = step.suggestion.as_ref().map(|suggestion| suggestion.selector.as_str());
    let fits =
        |text: &str| Some(text) == step.selector.as_deref() || Some(text) == mended || has_variable(text);
    let is_it = |written: &Value<'t>| {
        let action = written.peek("action").and_then(|action| action.scalar().map(fold_key));
        let has_selector =
            || written.entries().into_iter().flatten().any(|(_, value)| value.scalar().is_some_and(fits));
        action == Some(fold_key(&step.action))
            && (step.selector.is_none() || written.peek("typedSelector").is_some() || has_selector())
    };
    all.into_iter().filter(is_it).collect()
}

fn distance(written: &Value<'_>, step: &StepReport) -> usize {
    step.line.map_or(0, |line| line.abs_diff(written.line()))
}

fn has_variable(text: &str) -> bool {
    placeholders(text).next().is_some()
}

fn missing() -> Error {
    refusal(
        "The flow in the editor does not hold this step.",
        "Open the flow that ran, or run this one again.",
    )
}
