//! `run --mend`: tries the suggested selectors, and writes those to their files that make a test pass.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use deskhand_base::text::{decode, quote};
use deskhand_base::{ErrorType, Result};
use deskhand_engine::guard::secrets::placeholders;
use deskhand_json as json;
use deskhand_os::files::save;
use deskhand_tree::Element;

use super::schedule::{Perform, rerun};
use super::{Entry, Plan, SuiteReport};
use crate::edit::replaced_selector;
use crate::flow::{Edits, Flow, Section, Step, portable};
use crate::report::{FlowResult, Report, span};

/// The most selectors that are replaced for one test.
const MOST_MENDS: usize = 10;

/// Reads the test of an entry again, with edited files.
type Reload<'a> = &'a dyn Fn(&Entry<'_>, &Edits) -> Option<Flow>;

#[derive(Clone, Default)]
pub struct Mended {
    /// One for each selector, as `FILE:LINE: OLD is now NEW`.
    pub lines: Vec<String>,
    edits: Edits,
    /// What the files held when they were first edited.
    originals: Edits,
}

/// A mend is kept if the failed test then passes, and so does every test that passed and has steps in the same file.
/// Those runs are added to `suite`.
pub fn mend(
    plan: &Plan<'_>,
    suite: &mut SuiteReport,
    reload: Reload<'_>,
    perform: Perform<'_>,
) -> Result<Mended> {
    let mut attempts: Vec<Vec<Report>> =
        suite.flows.iter().map(|flow| suite.attempts(flow).cloned().collect()).collect();
    let (mut kept, started) = (Mended::default(), std::time::Instant::now());
    let try_out = |at: usize, retry: usize, trial: &Mended| -> Result<Option<(Flow, Report)>> {
        let (entry, is_stopped) = (&plan.entries[at], plan.cancel.check().is_err());
        let Some(mut flow) = reload(entry, &trial.edits).filter(|_| !is_stopped) else { return Ok(None) };
        flow.secrets.adopt(&entry.flow.secrets);
        let saved =
            rerun(plan, &Entry { path: entry.path, flow: &flow }, retry as u32, &trial.lines, perform)?;
        saved.unsaved.map_or(Ok(Some((flow, saved.report))), Err)
    };
    for (at, entry) in plan.entries.iter().enumerate() {
        let Some(failed) = attempts[at].last().filter(|last| last.result == FlowResult::Failed) else {
            continue;
        };
        let (mut trial, retry) = (kept.clone(), attempts[at].len());
        let is_edited = kept.edits.keys().any(|file| entry.flow.has_steps_in(file));
        let mut last =
            if is_edited { try_out(at, retry, &trial)? } else { Some((entry.flow.clone(), failed.clone())) };
        while let Some((flow, report)) = last.take_if(|(_, report)| !report.success) {
            if trial.lines.len() < kept.lines.len() + MOST_MENDS && trial.add(&flow, &report).is_some() {
                last = try_out(at, retry, &trial)?;
            }
        }
        let Some((_, proof)) = last else { continue };
        let is_touched = |flow: &Flow| {
            trial
                .edits
                .iter()
                .any(|(file, text)| kept.edits.get(file) != Some(text) && flow.has_steps_in(file))
        };
        let mut proofs = BTreeMap::from([(at, Some(proof))]);
        for (other, Entry { flow, .. }) in plan.entries.iter().enumerate() {
            if flow.skip.is_none()
                && is_touched(flow)
                && attempts[other].last().is_some_and(|last| last.success)
            {
                proofs
                    .insert(other, try_out(other, attempts[other].len(), &trial)?.map(|(_, report)| report));
            }
        }
        if proofs.values().all(|proof| proof.as_ref().is_some_and(|report| report.success)) {
            proofs.into_iter().for_each(|(at, proof)| attempts[at].extend(proof));
            kept = trial;
        }
    }
    kept.write()?;
    let tried =
        suite.flows.iter().zip(attempts).map(|(flow, attempts)| flow.with_attempts(attempts)).collect();
    let time = std::time::Duration::from_millis(suite.total_time_ms) + started.elapsed();
    *suite = SuiteReport::new(tried, span(suite.started_at, time), deskhand_backend::millis(time));
    Ok(kept)
}

impl Mended {
    /// Applies the suggestion for the first step that failed. A step that checks, waits or reads is never changed.
    fn add(&mut self, flow: &Flow, report: &Report) -> Option<()> {
        let own = report.steps.iter().filter(|step| step.section != Some(Section::Whenever));
        let (step, failed) = flow.steps.iter().zip(own).find(|(_, done)| done.error.is_some())?;
        let suggestion = failed
            .suggestion
            .as_ref()
            .filter(|_| !step.work.only_reads() && failed.assertion_results.is_empty())?;
        let (file, new) = (step.scope.file.as_ref()?, &suggestion.selector);
        let (place, old) = selector_place(step, &suggestion.step, new)?;
        // A variable would be lost, and screen text that looks like one would become one.
        if [&old, new]
            .iter()
            .any(|selector| placeholders(selector).count() > 0 || selector.contains(Element::MASK))
        {
            return None;
        }
        let bytes = self.edits.get(file).cloned().or_else(|| fs::read(file).ok())?;
        let mut text = decode(&bytes)
            .ok()
            .filter(|text| text.get(step.written.span.clone()) == Some(&step.written.text))?
            .into_owned();
        text.replace_range(
            step.written.span.start + place.start..step.written.span.start + place.end,
            &serde_json::json!(new).to_string(),
        );
        self.edits.insert(file.clone(), encoded_like(&bytes, &text));
        self.originals.entry(file.clone()).or_insert(bytes);
        let name =
            failed.file.clone().or(report.flow_path.clone()).unwrap_or_else(|| portable(file, Path::new("")));
        self.lines.push(format!("{name}:{}: {} is now {}", step.written.line, quote(&old), quote(new)));
        Some(())
    }

    fn write(&self) -> Result<()> {
        for (file, bytes) in &self.edits {
            let written = match fs::read(file).ok().as_ref() == self.originals.get(file) {
                true => save(file, |mut out| out.write_all(bytes)),
                false => Err(std::io::Error::other("it was changed during the run")),
            };
            written.map_err(|error| {
                let error =
                    ErrorType::InternalError.because(format!("Cannot mend {}: {error}.", file.display()));
                error.with_hint(format!("Make these changes yourself: {}", self.lines.join("; ")))
            })?;
        }
        Ok(())
    }
}

/// Where in the step's text the selector stands that `mended` has replaced with `new`, and that selector.
fn selector_place(
    step: &Step,
    mended: &serde_json::Map<String, serde_json::Value>,
    new: &str,
) -> Option<(std::ops::Range<usize>, String)> {
    let reading = json::read(step.written.text.as_bytes(), |root| {
        let value = replaced_selector(&root, &mended.clone().into(), new)?;
        Some((value.span(), value.scalar()?.to_owned()))
    });
    reading.value
}

/// `text` with the encoding and the byte order mark of `original`.
fn encoded_like(original: &[u8], text: &str) -> Vec<u8> {
    let marked = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    match original {
        [0xff, 0xfe, ..] => marked().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => marked().flat_map(u16::to_be_bytes).collect(),
        [0xef, 0xbb, 0xbf, ..] => format!("\u{feff}{text}").into_bytes(),
        _ => text.into(),
    }
}
