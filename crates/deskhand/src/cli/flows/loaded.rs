//! Every flow of a command, read before any of them runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use deskhand_base::text::{counted, fold, one_line, quote};
use deskhand_base::{ErrorType, Result};
use deskhand_flow::suite::{Entry, Shard, Shards, files};
use deskhand_flow::{Flow, Inputs, Purpose};
use deskhand_json::{Fault, Reading};
use deskhand_os::Caller;
use serde_json::json;

use super::FlowArguments;
use crate::cli::output::{self, Format};

/// The flow files before filtering. Only the flows that will run need their variables and secrets.
pub struct Sources<'c> {
    files: Vec<Source>,
    variables: BTreeMap<String, String>,
    caller: &'c Caller,
}

struct Source {
    file: PathBuf,
    portable: String,
    bytes: Vec<u8>,
}

pub struct Loaded {
    files: Vec<FlowFile>,
}

struct FlowFile {
    /// As it was given.
    path: String,
    portable: String,
    flow: Option<Flow>,
    faults: Vec<Fault>,
}

const STANDARD_INPUT: &str = "<stdin>";

impl<'c> Sources<'c> {
    pub fn read(arguments: &FlowArguments, caller: &'c Caller) -> Result<Self> {
        let variables = deskhand_flow::variables(arguments.variables.iter().map(String::as_str))?;
        let read = |file: PathBuf| {
            let portable = match files::is_standard_input(&file) {
                true => STANDARD_INPUT.into(),
                false => files::portable(&file, &caller.directory),
            };
            Ok(Source { bytes: files::read(&file)?, portable, file })
        };
        let files = files::expand(&arguments.flows)?.into_iter().map(read).collect::<Result<_>>()?;
        let sources = Self { files, variables, caller };
        sources.warn_of_unused_variables();
        Ok(sources)
    }

    /// Before any filter, since all shards are given the same variables.
    fn warn_of_unused_variables(&self) {
        let mut unused: Vec<_> = self.variables.keys().collect();
        for file in &self.files {
            if unused.is_empty() {
                return;
            }
            let flow = self.interpret(file, Purpose::Validate).value;
            unused.retain(|name| flow.as_ref().is_some_and(|flow| !flow.uses_variable(name)));
        }
        for name in unused {
            output::warn(&format!("No flow has {{{{{name}}}}}, so --var {name} does nothing."));
        }
    }

    pub fn paths(&self) -> Vec<&Path> {
        self.files.iter().map(|source| source.file.as_path()).collect()
    }

    /// An invalid flow is kept, because it has no name to filter by.
    pub fn filter(&mut self, filters: &[String]) -> Result<()> {
        if filters.is_empty() {
            return Ok(());
        }
        let folded = |text: &str| fold(text).replace('\\', "/");
        let fits = |text: &str| filters.iter().any(|filter| folded(text).contains(&folded(filter)));
        let mut files = std::mem::take(&mut self.files);
        files.retain(|file| {
            fits(&file.portable)
                || self.interpret(file, Purpose::Validate).value.is_none_or(|flow| fits(flow.name()))
        });
        self.files = files;
        if self.files.is_empty() {
            let filters: Vec<_> = filters.iter().map(|filter| quote(filter)).collect();
            return Err(ErrorType::InvalidParameter
                .because(format!("No flow has {} in its testName or path.", filters.join(" or ")))
                .with_hint("--filter takes plain text, in any letter case."));
        }
        Ok(())
    }

    pub fn keep_shard(&mut self, shard: Shard) -> Shards {
        let (own, shards) =
            shard.split(&self.files.iter().map(|file| file.portable.as_str()).collect::<Vec<_>>());
        let mut own = own.into_iter();
        self.files.retain(|_| own.next() == Some(true));
        shards
    }

    pub fn load(mut self, purpose: Purpose) -> Loaded {
        let sources = std::mem::take(&mut self.files);
        let load = |source: Source| {
            let Reading { value: flow, faults } = self.interpret(&source, purpose);
            let path = if files::is_standard_input(&source.file) {
                STANDARD_INPUT.into()
            } else {
                source.file.display().to_string()
            };
            FlowFile { path, portable: source.portable, flow, faults }
        };
        Loaded { files: sources.into_iter().map(load).collect() }
    }

    fn interpret(&self, source: &Source, purpose: Purpose) -> Reading<Flow> {
        let name = match files::is_standard_input(&source.file) {
            true => "flow".into(),
            false => source.file.file_stem().unwrap_or_default().to_string_lossy(),
        };
        deskhand_flow::read(
            &source.bytes,
            &Inputs { name: &name, variables: &self.variables, caller: self.caller, purpose },
        )
    }
}

impl Loaded {
    /// `None` if any of them is invalid.
    pub fn entries(&self) -> Option<Vec<Entry<'_>>> {
        self.files
            .iter()
            .map(|file| Some(Entry { path: &file.portable, flow: file.flow.as_ref()? }))
            .collect()
    }

    pub fn pool_secrets(&mut self) {
        Flow::pool_secrets(
            &mut self.files.iter_mut().filter_map(|file| file.flow.as_mut()).collect::<Vec<_>>(),
        );
    }

    pub fn print_stderr(&self) {
        self.lines().for_each(|(_, line)| output::print_stderr(&line));
    }

    pub fn print_verdict(&self, action: &str, format: Format) -> Result<ExitCode> {
        let errors: Vec<_> =
            self.lines().filter(|(fault, _)| fault.is_error()).map(|(_, line)| line).collect();
        if format == Format::Json {
            let file = |file: &FlowFile| json!({"path": file.path, "valid": file.flow.is_some(), "faults": file.faults});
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
            for FlowFile { path, flow, faults, .. } in &self.files {
                let warnings = faults.iter().filter(|fault| !fault.is_error()).count();
                let verdict = match flow {
                    Some(flow) => format!("valid, {}", counted(flow.step_count(), "step")),
                    None => format!("invalid, {}", counted(faults.len() - warnings, "error")),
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
