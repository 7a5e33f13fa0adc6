//! `--junit` and `--html`: a report in a file that the user names.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use deskhand_base::{Error, ErrorType, Result};
use deskhand_flow::junit;
use deskhand_flow::suite::SuiteReport;
use deskhand_os::Caller;
use deskhand_os::files::{regular_file, save};

#[derive(clap::Args)]
pub struct Export {
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Also write the HTML report to this file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Export {
    /// Fails before a long run and not after it. An older result goes, so that CI cannot take it for this run's.
    pub fn prepare(&self, inputs: &[&Path]) -> Result<()> {
        let files = || self.junit.iter().chain(&self.html);
        if self.junit.is_some() && self.junit == self.html {
            return Err(ErrorType::InvalidParameter.because("--junit and --html name the same file."));
        }
        for file in files() {
            // `run --junit flows/*.json` would write over the first flow.
            let is_input = |input: &&Path| {
                fs::canonicalize(input)
                    .is_ok_and(|input| fs::canonicalize(file).is_ok_and(|file| file == input))
            };
            if file.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"))
                || inputs.iter().any(is_input)
            {
                return Err(ErrorType::InvalidParameter
                    .because(format!(
                        "{} may be a flow, its data or a report, so it is not written over.",
                        file.display()
                    ))
                    .with_hint("Name the file to write, as in --junit results.xml or --html report.html."));
            }
        }
        for file in files() {
            write(file, "", ErrorType::InvalidParameter)?;
            if let Some(file) = regular_file(file) {
                let _ = fs::remove_file(file);
            }
        }
        Ok(())
    }

    pub fn write(&self, html: impl FnOnce() -> Result<String>, suite: &SuiteReport) -> Result<()> {
        let caller = Caller::current();
        let project = caller.variable("CI_PROJECT_DIR").map_or(&*caller.directory, Path::new);
        let junit = self
            .junit
            .as_ref()
            .map_or(Ok(()), |file| write(file, &junit::of_suite(suite, project)?, ErrorType::InternalError));
        junit.and(self.html.as_ref().map_or(Ok(()), |file| write(file, &html()?, ErrorType::InternalError)))
    }
}

fn write(file: &Path, text: &str, kind: ErrorType) -> Result<()> {
    let failure = |error: std::io::Error| -> Error {
        kind.because(format!("Cannot write {}: {error}.", file.display()))
            .with_hint("Name a file in a folder that you can write to and that has room.")
    };
    file.parent().map_or(Ok(()), fs::create_dir_all).map_err(failure)?;
    save(file, |mut file| file.write_all(text.as_bytes())).map_err(failure)
}
