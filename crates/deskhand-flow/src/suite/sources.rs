//! The flow files of a command. Included files and files of data among them are no tests.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use deskhand_base::{ErrorType, Result};
use deskhand_json::Reading;
use deskhand_os::Caller;

use super::files;
use crate::flow::{Edits, Flow};
use crate::read::{Inputs, Purpose, has_test_name, is_data, read};

pub struct Sources<'c> {
    pub files: Vec<Source>,
    pub warnings: Vec<String>,
    /// Every file that was read, with those that flows include or take their data from.
    pub inputs: BTreeSet<PathBuf>,
    variables: BTreeMap<String, String>,
    caller: &'c Caller,
}

pub struct Source {
    pub file: PathBuf,
    pub portable: String,
    bytes: Vec<u8>,
    /// The tests that are chosen, read without needing variables or secrets. `None` if the file is invalid.
    pub(super) tests: Option<Vec<Flow>>,
}

impl<'c> Sources<'c> {
    pub fn read(
        arguments: &[PathBuf],
        variables: BTreeMap<String, String>,
        caller: &'c Caller,
    ) -> Result<Self> {
        let mut sources =
            Self { files: Vec::new(), warnings: Vec::new(), inputs: BTreeSet::new(), variables, caller };
        let mut found = Vec::new();
        for file in files::expand(arguments)? {
            let portable = if files::is_standard_input(&file) {
                "<stdin>".into()
            } else {
                files::portable(&file, &caller.directory)
            };
            let (mut source, opened) =
                (Source { bytes: files::read(&file)?, portable, file, tests: None }, RefCell::default());
            source.tests = sources.interpret_with(&source, Purpose::Validate, None, Some(&opened)).value;
            sources.inputs.extend(opened.borrow().iter().chain([&source.file]).cloned());
            found.push((source, opened.into_inner()));
        }
        let real: Vec<_> =
            found.iter().map(|(source, _)| source.file.canonicalize().unwrap_or_default()).collect();
        // Files that include each other are kept, so that their cycle is reported.
        let is_used = |at: usize| {
            found
                .iter()
                .zip(&real)
                .any(|((_, opened), user)| opened.contains(&real[at]) && !found[at].1.contains(user))
        };
        let used: Vec<bool> = (0..found.len()).map(is_used).collect();
        for ((source, _), is_used) in found.into_iter().zip(used) {
            if is_used
                && !(has_test_name(&source.bytes)
                    && sources.interpret(&source, Purpose::Run, None).value.is_some())
            {
                continue;
            }
            if source.tests.is_none() && !arguments.contains(&source.file) && is_data(&source.bytes) {
                sources.warnings.push(format!("{} is no flow, and no flow here uses it.", source.portable));
                continue;
            }
            sources.files.push(source);
        }
        if sources.files.is_empty() {
            let error = ErrorType::InvalidParameter
                .because(format!("There is no flow. {}", sources.warnings.join(" ")));
            return Err(error.with_hint("A flow is an object: {\"steps\": [ … ]}."));
        }
        // Before any test is left out, since all shards are given the same variables.
        let is_unused = |name: &&String| {
            sources.files.iter().all(|it| {
                it.tests.as_ref().is_some_and(|tests| !tests.iter().any(|test| test.uses_variable(name)))
            })
        };
        let unused = sources
            .variables
            .keys()
            .filter(is_unused)
            .map(|name| format!("No flow has {{{{{name}}}}}, so --var {name} does nothing."));
        sources.warnings.extend(unused.collect::<Vec<_>>());
        Ok(sources)
    }

    /// The chosen tests of the file.
    pub fn interpret(&self, source: &Source, purpose: Purpose, edits: Option<&Edits>) -> Reading<Vec<Flow>> {
        self.interpret_with(source, purpose, edits, None)
    }

    fn interpret_with(
        &self,
        source: &Source,
        purpose: Purpose,
        edits: Option<&Edits>,
        opened: Option<&RefCell<BTreeSet<PathBuf>>>,
    ) -> Reading<Vec<Flow>> {
        let file = Some(source.file.as_path()).filter(|file| !files::is_standard_input(file));
        let name = file.map_or("flow".into(), |file| file.file_stem().unwrap_or_default().to_string_lossy());
        // A file of data whose path has a variable without a value was not read, so its rows are not known.
        let rows: Option<Vec<u32>> =
            source.tests.as_ref().and_then(|tests| tests.iter().map(Flow::row).collect());
        let edited = edits.and_then(|edits| edits.get(&file?.canonicalize().ok()?));
        let inputs = Inputs {
            file,
            edits,
            opened,
            rows: rows.as_deref(),
            ..Inputs::new(&name, &self.variables, self.caller, purpose)
        };
        read(edited.unwrap_or(&source.bytes), &inputs)
    }
}
