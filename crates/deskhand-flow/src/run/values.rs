//! The variables that get their values in the run: those of `saveAs`, and `{{runDir}}`.

use std::sync::Arc;

use deskhand_base::{Error, ErrorType, Result, limits};
use deskhand_engine::Home;
use deskhand_protocol::{Outcome, Output, parse};
use deskhand_tree::Element;

use super::rows;
use super::runner::Runner;
use crate::flow::{RUN_FOLDER, Save, Step};
use crate::read::read_again;
use crate::report::StepRecord;

/// Why a step cannot be filled in.
pub(super) enum Unready {
    Unsaved(Error),
    Unfit(Error),
}

impl Runner<'_> {
    pub fn with_values(&mut self, step: &Arc<Step>) -> Result<Arc<Step>, Unready> {
        if step.awaited.is_empty() {
            return Ok(step.clone());
        }
        if step.awaited.contains(RUN_FOLDER) && !self.saved.contains_key(RUN_FOLDER) {
            Home::create_private(&self.folder.run_files()).map_err(Unready::Unfit)?;
            self.saved.insert(RUN_FOLDER.to_owned(), self.folder.run_files().to_string_lossy().into_owned());
        }
        if let Some(name) = step.awaited.iter().find(|name| !self.saved.contains_key(*name)) {
            let error = ErrorType::NotApplied.because(format!("No step has saved {{{{{name}}}}}."));
            return Err(Unready::Unsaved(error.with_hint("The step with that \"saveAs\" was skipped.")));
        }
        read_again(step, self.flow, &self.saved, self.options.caller, self.session.secrets_mut())
            .map(Arc::new)
            .map_err(Unready::Unfit)
    }

    pub fn save(
        &mut self,
        index: usize,
        step: &Step,
        save: &Save,
        printed: Option<&str>,
        record: &mut StepRecord,
    ) -> Result<()> {
        // What was read before a delay or a waiting assertion may be out of date.
        if (step.delay_after_ms > 0 || !step.assertions.is_empty()) && can_repeat(step) {
            record.outcome = self.do_work(index, step);
        }
        let (whole, value) = self.await_output(index, step, step.timeout_ms, record, |outcome| {
            if let (Some(Output::Rows(table)), None) = (&outcome.output, &save.pattern)
                && table.rows.iter().flatten().count() != 1
            {
                let error = ErrorType::NotApplied.because("Only one cell can be saved.");
                return Err(error
                    .with_mismatch("one cell", text_of(outcome, None)?)
                    .with_hint("Ask for one, or add a \"pattern\"."));
            }
            let whole = text_of(outcome, printed)?;
            cut_out(&whole, save).map(|value| (whole, value))
        })?;
        // A part of a secret would not be recognised.
        if !self.session.mask(&whole).contains(&value) {
            self.session.secrets_mut().add(&value);
        }
        self.saved.insert(save.name.clone(), value);
        Ok(())
    }

    /// Reads again until `judge` accepts the step's outcome, if the step does nothing but read.
    pub fn await_output<T>(
        &mut self,
        index: usize,
        step: &Step,
        timeout_ms: Option<u32>,
        record: &mut StepRecord,
        judge: impl Fn(&Outcome) -> Result<T>,
    ) -> Result<T> {
        let judge = |outcome: &Outcome| outcome.error.clone().map_or_else(|| judge(outcome), Err);
        let first = judge(&record.outcome);
        if first.is_ok() || !can_repeat(step) {
            return first;
        }
        self.poll(timeout_ms, |runner, _| {
            let outcome = runner.do_work(index, step);
            let judged = judge(&outcome);
            if outcome.error.is_none() {
                record.outcome = outcome;
            }
            judged
        })
    }
}

fn can_repeat(step: &Step) -> bool {
    step.work.command().is_some() && step.work.only_reads()
}

/// What a step has printed or read. Cells are separated by tabs.
pub(super) fn text_of(outcome: &Outcome, printed: Option<&str>) -> Result<String> {
    if outcome.partial {
        return Err(
            ErrorType::NotApplied.because(format!("Only a part was read. {}", outcome.warnings.join(" ")))
        );
    }
    Ok(match &outcome.output {
        Some(Output::Text(read)) => read.text.clone(),
        Some(Output::ElementText(read)) => read.text.clone(),
        Some(Output::Recognized(read)) => read.text.clone(),
        Some(Output::Copied(copied)) => {
            let files =
                || copied.files.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>().join("\n");
            copied.text.clone().unwrap_or_else(files)
        }
        Some(Output::Rows(table)) => {
            rows::cells(table).iter().map(|row| row.join("\t")).collect::<Vec<_>>().join("\n")
        }
        Some(Output::Evaluated(result)) => {
            result.value.as_str().map_or_else(|| result.value.to_string(), str::to_owned)
        }
        _ => printed
            .ok_or_else(|| ErrorType::InvalidParameter.because("The step has read no text."))?
            .to_owned(),
    })
}

fn cut_out(text: &str, save: &Save) -> Result<String> {
    let mut value = text;
    if let Some(pattern) = &save.pattern {
        let groups = parse::pattern(pattern, true)?.captures(text);
        let found = groups.and_then(|groups| groups.iter().skip(1).flatten().next().or(groups.get(0)));
        let error = || {
            ErrorType::NotApplied
                .because(format!("The text to save as {} does not match its pattern.", save.name))
        };
        value = found.ok_or_else(|| error().with_mismatch(pattern, text))?.as_str();
    }
    let fault = match value {
        _ if value.contains(Element::MASK) => "holds a masked password",
        _ if value.len() > limits::TEXT_BYTES => "is over the limit of 1 MB",
        _ => return Ok(value.to_owned()),
    };
    Err(ErrorType::InvalidParameter
        .because(format!("The text to save as {} {fault}.", save.name))
        .with_hint("Cut out a part with \"pattern\"."))
}
