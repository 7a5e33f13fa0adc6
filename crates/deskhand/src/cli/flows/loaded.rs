//! Every flow of a command, read before any of them runs.

use std::process::ExitCode;

use deskhand_base::text::{counted, one_line};
use deskhand_base::{ErrorType, Result};
use deskhand_flow::suite::{Entry, Source, Sources, files};
use deskhand_flow::{Flow, Purpose};
use deskhand_json::{Fault, Reading};
use serde_json::json;

use crate::cli::output::{self, Format};

pub struct Loaded {
    files: Vec<FlowFile>,
}

struct FlowFile {
    /// As it was given.
    path: String,
    portable: String,
    tests: Option<Vec<Flow>>,
    faults: Vec<Fault>,
}

impl Loaded {
    pub fn new(sources: &Sources<'_>, purpose: Purpose) -> Self {
        sources.warnings.iter().for_each(|warning| output::warn(warning));
        let load = |source: &Source| {
            let Reading { value: tests, faults } = sources.interpret(source, purpose, None);
            let path = if files::is_standard_input(&source.file) {
                source.portable.clone()
            } else {
                source.file.display().to_string()
            };
            FlowFile { path, portable: source.portable.clone(), tests, faults }
        };
        Self { files: sources.files.iter().map(load).collect() }
    }

    /// `None` if any file is invalid.
    pub fn entries(&self) -> Option<Vec<Entry<'_>>> {
        let mut entries = Vec::new();
        for file in &self.files {
            entries.extend(file.tests.as_ref()?.iter().map(|flow| Entry { path: &file.portable, flow }));
        }
        Some(entries)
    }

    pub fn repeat(&mut self, runs: u32) {
        for tests in self.files.iter_mut().filter_map(|file| file.tests.as_mut()).filter(|_| runs > 1) {
            *tests =
                tests.iter().flat_map(|test| (1..=runs).map(move |run| test.repeated(run, runs))).collect();
        }
    }

    pub fn pool_secrets(&mut self, share_a_desktop: bool) {
        Flow::pool_secrets(
            &mut self.files.iter_mut().filter_map(|file| file.tests.as_mut()).flatten().collect::<Vec<_>>(),
            share_a_desktop,
        );
    }

    pub fn print_stderr(&self) {
        self.lines().for_each(|(_, line)| output::print_stderr(&line));
    }

    pub fn print_verdict(&self, action: &str, format: Format) -> Result<ExitCode> {
        let errors: Vec<_> =
            self.lines().filter(|(fault, _)| fault.is_error()).map(|(_, line)| line).collect();
        if format == Format::Json {
            let test = |test: &Flow| json!({"testName": test.name(), "row": test.row(), "tags": test.tags(), "skipReason": test.skip_reason()});
            let file = |file: &FlowFile| {
                let tests: Vec<_> = file.tests.iter().flatten().map(test).collect();
                json!({"path": file.path, "valid": file.tests.is_some(), "faults": file.faults, "tests": tests})
            };
            let warnings: Vec<_> =
                self.lines().filter(|(fault, _)| !fault.is_error()).map(|(_, line)| line).collect();
            let mut verdict = json!({"success": errors.is_empty(), "action": action, "warnings": warnings});
            if !errors.is_empty() {
                verdict["errorType"] = ErrorType::InvalidParameter.name().into();
                verdict["errorMessage"] = errors.join("\n").into();
            }
            verdict["files"] = self.files.iter().map(file).collect();
            output::print_json(&verdict)?;
        } else {
            self.print_stderr();
            for FlowFile { path, tests, faults, .. } in &self.files {
                let warnings = faults.iter().filter(|fault| !fault.is_error()).count();
                let verdict = match tests.as_deref() {
                    Some([flow]) => format!("valid, {}", counted(flow.step_count(), "step")),
                    Some(all @ [first, ..]) => {
                        format!("valid, {}, {} rows", counted(first.step_count(), "step"), all.len())
                    }
                    _ => format!("invalid, {}", counted(faults.len() - warnings, "error")),
                };
                let warnings =
                    if warnings > 0 { format!(", {}", counted(warnings, "warning")) } else { String::new() };
                output::print(&one_line(&format!("{path}: {verdict}{warnings}")))?;
            }
        }
        Ok(if errors.is_empty() {
            ExitCode::SUCCESS
        } else {
            ErrorType::InvalidParameter.exit_status().into()
        })
    }

    fn lines(&self) -> impl Iterator<Item = (&Fault, String)> {
        self.files.iter().flat_map(|file| {
            file.faults.iter().map(|fault| (fault, one_line(&format!("{}:{fault}", file.path))))
        })
    }
}
