//! `deskhand validate`, `run` and `reports`.

mod export;
mod loaded;
mod progress;
mod reports;
mod run;

use std::path::PathBuf;
use std::process::ExitCode;

use deskhand_base::Result;
use deskhand_flow::Purpose;
use deskhand_os::Caller;
use loaded::Sources;
pub use reports::{ReportsArguments, reports};
pub use run::{RunArguments, run};

use super::options::Options;

#[derive(clap::Args)]
pub struct FlowArguments {
    /// Flow files, folders of them, patterns such as flows/**/*.json, or - for standard input
    #[arg(required = true, value_name = "FLOW")]
    flows: Vec<PathBuf>,

    /// Give {{NAME}} a value; repeat it for each variable
    #[arg(long = "var", value_name = "NAME=VALUE")]
    variables: Vec<String>,
}

pub fn validate(arguments: &FlowArguments, options: &Options) -> Result<ExitCode> {
    Sources::read(arguments, &Caller::current())?
        .load(Purpose::Validate)
        .print_verdict("validate", options.format())
}
