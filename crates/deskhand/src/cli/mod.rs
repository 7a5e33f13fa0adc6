//! The command line: its arguments, and which code each subcommand goes to.

mod agents;
mod attach;
mod catalog;
mod control;
mod desktop;
mod doctor;
mod flows;
mod help;
mod init;
mod options;
mod output;
mod panel;
mod record;
mod schema;
mod serve;
mod terminal;
mod timeline;
mod usage;
mod verbs;
mod watch;
mod wayland;
mod webdriver;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use deskhand_base::Result;
use deskhand_client::{logging, platform};
use deskhand_engine::guard::registry::Registration;
use deskhand_os::Caller;
use options::{Common, Options};

/// See and operate desktop applications through their accessibility tree.
#[derive(Parser)]
#[command(name = "deskhand", version, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    subcommand: Subcommand,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    #[command(flatten)]
    Verb(verbs::Verb),
    /// Write a first flow, and a config to start from
    Init(init::Arguments),
    /// Run JSON flows, and write a report for each
    Run(flows::RunArguments),
    /// Check JSON flows without a desktop, and list every fault
    Validate(flows::FlowArguments),
    /// Watch you use one application, and write what you do as a flow
    ///
    /// Ctrl-C here, or closing the application, ends the recording.
    Record(record::Arguments),
    /// Mirror an application in files, and take its actions from an SQLite queue
    Attach(attach::Arguments),
    /// List, show, prune and merge the reports of runs
    Reports(flows::ReportsArguments),
    /// Answer dialogs by the config's rules as they appear, or record a window's changes
    Watch(watch::Arguments),
    /// List what rules, actions, flows and guards did
    Timeline(timeline::Arguments),
    /// Print the JSON Schema of a file format, or the definitions of the verbs
    Schema {
        /// Which one
        format: schema::Format,
    },
    /// Serve a local web page: inspector, flows, rules, timeline, agent and the kill switch
    Panel(panel::Arguments),
    /// Serve deskhand's tools to an MCP client, on standard input and output
    Mcp(agents::McpArguments),
    /// Answer lines of JSON on standard input, for the Python client and others like it
    Serve(serve::Arguments),
    /// Serve Selenium and Appium clients, by the W3C WebDriver protocol
    Webdriver(webdriver::Arguments),
    /// Let the model in the config pursue a goal on the desktop, or chat with it
    Agent(agents::AgentArguments),
    /// Print a one-page guide to the verbs, selectors and flows, for people and agents
    Guide {
        /// As a SKILL.md, with its front matter
        #[arg(long)]
        skill: bool,
    },
    /// The kill switch: stop every action and flow on this desktop, until `reset`
    Stop,
    /// Allow actions again after the kill switch. It works only at a terminal
    Reset,
    /// See or end the background process that keeps trees and refs. It starts by itself
    #[command(subcommand)]
    Daemon(control::Daemon),
    /// Run a command on a private, invisible desktop, or keep one under a name (Linux)
    ///
    /// With a command, the desktop and all that runs on it end with that command. One from `start` stays, and any
    /// command reaches it with `--desktop NAME`.
    Desktop(desktop::Arguments),
    /// Let deskhand send input and take screenshots on KDE or GNOME under Wayland, or take that back (Linux)
    #[command(subcommand)]
    Wayland(wayland::Action),
    /// Check what works on this machine, and say how to mend the rest
    Doctor(doctor::Arguments),
    /// A window that `doctor --self-test` drives
    #[command(hide = true)]
    SelfTestWindow {
        log: std::path::PathBuf,
        /// The one with Windows' own controls
        #[arg(long)]
        controls: bool,
    },
    /// Print a completion script for a shell
    Completions {
        /// Which one
        shell: clap_complete::Shell,
    },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Manual { folder: std::path::PathBuf },
}

impl Subcommand {
    /// An error is printed by the caller, as text or as JSON, and sets the exit status.
    fn run(self, options: &Options) -> Result<ExitCode> {
        let _in_use = match (&self, &options.desktop) {
            (Self::Desktop(_) | Self::Panel(_), _) | (_, None) => None,
            (Self::Serve(_), Some(name)) => Some(desktop::enter(name).inspect_err(deskhand_serve::refuse)?),
            (_, Some(name)) => Some(desktop::enter(name)?),
        };
        // These go on while they have no engine, as between two flows, and a stop must find them then too.
        let outlasts_engines = matches!(
            self,
            Self::Run(_)
                | Self::Mcp(_)
                | Self::Serve(_)
                | Self::Webdriver(_)
                | Self::Agent(_)
                | Self::Panel(_)
                | Self::Watch(_)
                | Self::Attach(_)
                | Self::Desktop(_)
        );
        let _registration = outlasts_engines.then(|| Registration::new(&Caller::current()));
        match self {
            Self::Run(arguments) => flows::run(&arguments, options),
            Self::Validate(arguments) => flows::validate(&arguments, options),
            Self::Reports(arguments) => flows::reports(arguments, options),
            Self::Schema { format } => schema::print(format),
            Self::Verb(verb) => verbs::perform(verb, options),
            Self::Record(arguments) => record::run(&arguments, options),
            Self::Attach(arguments) => attach::run(arguments, options),
            Self::Watch(arguments) => watch::run(&arguments, options),
            Self::Timeline(arguments) => timeline::run(&arguments, options),
            Self::Panel(arguments) => panel::run(&arguments, options),
            Self::Mcp(arguments) => agents::mcp(&arguments, options),
            Self::Serve(arguments) => serve::run(&arguments, options),
            Self::Webdriver(arguments) => webdriver::run(&arguments, options),
            Self::Agent(arguments) => agents::agent(&arguments, options),
            Self::Guide { skill } => agents::guide(skill, options),
            Self::Stop => control::stop(options),
            Self::Reset => control::reset(options),
            Self::Daemon(verb) => control::daemon(verb, options),
            Self::Desktop(arguments) => {
                options.refuse_dry_run("desktop").and_then(|()| desktop::run(&arguments, options))
            }
            Self::Wayland(action) => wayland::run(action, options),
            Self::Doctor(arguments) => doctor::run(&arguments, options),
            Self::SelfTestWindow { log, controls } => doctor::show_window(&log, controls),
            Self::Completions { shell } => help::completions(shell),
            Self::Init(arguments) => init::run(&arguments, options),
            Self::Manual { folder } => help::manual(&folder),
        }
    }
}

pub fn main() -> ExitCode {
    if let Some(status) = platform::serve_as_helper() {
        return status;
    }
    let mut matches = match Arguments::command().try_get_matches() {
        Ok(matches) => matches,
        Err(error) => return usage::refuse(help::command().try_get_matches().err().unwrap_or(error)),
    };
    let action = matches.subcommand_name().unwrap_or_default().to_owned();
    for option in catalog::find(&action).iter().flat_map(|entry| Common::unused_options(&matches, entry.uses))
    {
        output::warn(&format!("{option} means nothing to `{action}`."));
    }
    let Arguments { subcommand, options } = match clap::FromArgMatches::from_arg_matches_mut(&mut matches) {
        Ok(arguments) => arguments,
        Err(error) => return usage::refuse(error),
    };
    // The daemon has a log of its own.
    if !matches!(subcommand, Subcommand::Daemon(control::Daemon::Serve { .. })) {
        logging::to_standard_error(&Caller::current()).inspect(|warning| output::warn(warning));
    }
    let status =
        subcommand.run(&options).unwrap_or_else(|error| output::fail(&action, error, options.format()));
    deskhand_engine::timeline::finish();
    status
}

/// Parses a command line, the program's name included, and runs nothing.
pub fn check_arguments<'a>(words: impl IntoIterator<Item = &'a String>) -> Result<(), clap::Error> {
    Arguments::try_parse_from(words).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_arguments_clash() {
        Arguments::command().debug_assert();
    }
}
