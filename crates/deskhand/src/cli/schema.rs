//! `deskhand schema`.

use std::process::ExitCode;

use deskhand_base::Result;

use super::output;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// A flow
    Flow,
    /// report.json and suite-report.json
    Report,
    /// config.json
    Config,
    /// Every verb's arguments and result
    Verbs,
}

pub fn print(format: Format) -> Result<ExitCode> {
    let schema = match format {
        Format::Flow => deskhand_flow::flow_schema(),
        Format::Report => deskhand_flow::report_schema(),
        Format::Config => deskhand_watch::config_schema(),
        Format::Verbs => deskhand_protocol::schema(),
    };
    output::print_json_text(&format!("{schema:#}\n")).map(|_| ExitCode::SUCCESS)
}
