//! `deskhand serve`.

use std::process::ExitCode;

use deskhand_base::Result;
use deskhand_client::{Needs, Signals};
use deskhand_os::Caller;

use super::options::{Options, PrivateOptions};

#[derive(clap::Args)]
pub struct Arguments {
    /// Work on a fresh, invisible desktop (Linux)
    #[arg(long)]
    headless: bool,

    #[command(flatten)]
    private: PrivateOptions,

    /// Start even if there is no desktop, for web pages
    #[arg(long, conflicts_with = "headless")]
    no_desktop: bool,

    /// At the end, kill the programs that it has launched
    #[arg(long)]
    end_launched: bool,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<ExitCode> {
    let (signals, setup) = (Signals::catch()?, arguments.private.setup(arguments.headless, options));
    let needs = if arguments.no_desktop { Needs::Either } else { Needs::Desktop };
    let connection =
        arguments.private.check(arguments.headless).and_then(|()| setup.open(&Caller::current(), needs));
    deskhand_serve::serve(connection, &options.defaults(), arguments.end_launched, &signals.cancel())?;
    Ok(signals.exit_status().unwrap_or(ExitCode::SUCCESS))
}
