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
use deskhand_flow::suite::Sources;
use deskhand_os::Caller;
use loaded::Loaded;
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

impl FlowArguments {
    fn sources<'c>(&self, caller: &'c Caller) -> Result<Sources<'c>> {
        Sources::read(
            &self.flows,
            deskhand_flow::variables(self.variables.iter().map(String::as_str))?,
            caller,
        )
    }
}

pub fn validate(arguments: &FlowArguments, options: &Options) -> Result<ExitCode> {
    Loaded::new(&arguments.sources(&Caller::current())?, Purpose::Validate)
        .print_verdict("validate", options.format())
}
