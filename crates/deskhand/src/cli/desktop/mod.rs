//! `deskhand desktop` and `--desktop`: private desktops, which only Linux has.

#[cfg(target_os = "linux")]
mod command;
#[cfg(target_os = "linux")]
mod named;

use std::process::ExitCode;

use deskhand_base::Result;

#[cfg(not(target_os = "linux"))]
pub use self::elsewhere::{enter, join};
#[cfg(target_os = "linux")]
pub use self::named::{enter, join};
use super::options::{Options, PrivateOptions};
use super::panel;
use super::usage::at_least;

#[derive(Debug, clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    subcommand_value_name = "ACTION",
    subcommand_help_heading = "Actions",
    disable_help_subcommand = true
)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,

    #[command(flatten)]
    private: PrivateOptions,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<String>,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Start a desktop that outlasts this command
    Start(Start),
    /// End a desktop and all that runs on it
    Stop {
        /// Its name
        name: String,
    },
    /// List the desktops that run
    List,
    /// Watch a desktop's applications in the panel
    View {
        /// Its name
        name: String,
        #[command(flatten)]
        panel: panel::Arguments,
    },
}

#[derive(Debug, clap::Args)]
struct Start {
    /// Its name, for `--desktop`
    name: String,

    #[command(flatten)]
    private: PrivateOptions,

    /// End it when no command has used it for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 3_600, value_parser = at_least::<u64>(1))]
    idle: u64,

    /// Set in the process that keeps it
    #[arg(long, hide = true)]
    keep: bool,
}

#[cfg(target_os = "linux")]
pub fn run(arguments: &Arguments, options: &Options) -> Result<ExitCode> {
    match (&arguments.action, &options.desktop) {
        (None, None) => command::run(arguments),
        (None, Some(name)) => {
            arguments.private.check(false).and_then(|()| named::run_command(name, &arguments.command))
        }
        (Some(Action::Start(start)), _) if start.keep => named::keep(start),
        (Some(Action::Start(start)), _) => named::start(start, options),
        (Some(Action::Stop { name }), _) => named::stop(name, options),
        (Some(Action::List), _) => named::list(options),
        (Some(Action::View { name, panel }), _) => {
            panel::run(panel, &Options { desktop: Some(name.clone()), ..options.clone() })
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub fn run(_: &Arguments, _: &Options) -> Result<ExitCode> {
    enter("").map(|_| ExitCode::FAILURE)
}

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    use std::fs::File;

    use deskhand_base::{ErrorType, Result};
    use deskhand_os::Caller;

    pub fn join(_: &str) -> Result<(Caller, File)> {
        Err(ErrorType::NoDesktop
            .because("A private desktop is available only on Linux.")
            .with_hint("Run the command in a desktop session that is signed in and unlocked."))
    }

    pub fn enter(name: &str) -> Result<File> {
        join(name).map(|(_, in_use)| in_use)
    }
}
