//! The subcommands that control deskhand itself.

use std::process::ExitCode;

use deskhand_base::text::quote;
use deskhand_base::{ErrorType, Result};
use deskhand_client::daemon::{Status, client, server};
use deskhand_engine::Home;
use deskhand_engine::guard::kill_switch;
use deskhand_os::Caller;
use serde_json::json;

use super::options::Options;
use super::{output, terminal};

#[derive(clap::Subcommand)]
pub enum Daemon {
    /// Say whether it runs
    Status,
    /// End it. The next command starts another, and older refs are stale
    Stop,
    #[command(hide = true)]
    Serve { words: Vec<String> },
}

/// It needs neither a desktop nor the daemon, and ignores `--dry-run`: stopping must always work.
pub fn stop(options: &Options) -> Result<ExitCode> {
    let others = kill_switch::stop_desktop(&Caller::current(), "`deskhand stop`")?;
    if options.dry_run {
        output::warn("`stop` has no dry run, so that it always works.");
    }
    let text = "Stopped all that runs on this desktop or uses this state folder, until `deskhand reset`. \
                Reading still works.";
    report("stop", text, &others, options)
}

pub fn reset(options: &Options) -> Result<ExitCode> {
    if !terminal::is_interactive() {
        return Err(ErrorType::NotAllowed
            .because("`deskhand reset` works only at a terminal: undoing a stop is for a person to decide.")
            .with_hint("Ask the person at this machine to run it."));
    }
    if options.dry_run {
        return report("reset", "Dry run: nothing was reset.", &[], options);
    }
    report("reset", "Reset. Actions are allowed.", &kill_switch::reset_desktop(&Caller::current())?, options)
}

/// `others` are the homes that it reached besides the caller's.
fn report(action: &str, text: &str, others: &[Home], options: &Options) -> Result<ExitCode> {
    let folders: Vec<_> = others.iter().map(|home| home.state().display().to_string()).collect();
    let lines: String =
        folders.iter().map(|folder| format!("\nAlso the state folder {}", quote(folder))).collect();
    output::done(action, &format!("{text}{lines}"), json!({"otherStateFolders": folders}), options.format())
}

pub fn daemon(verb: Daemon, options: &Options) -> Result<ExitCode> {
    let caller = Caller::current();
    let is_dry_stop = options.dry_run && matches!(verb, Daemon::Stop);
    let (running, text) = match verb {
        Daemon::Serve { words } => match server::serve(&words)? {},
        Daemon::Stop if !options.dry_run => {
            (None, client::stop(&caller)?.map(|status| format!("stopped pid={}", status.pid)))
        }
        Daemon::Status | Daemon::Stop => {
            let status = client::status(&caller)?;
            let describe = |Status { pid, address, uptime_ms, active_requests }: &Status| {
                format!(
                    "running pid={pid} for {} s, {active_requests} active, at {address}",
                    uptime_ms / 1000
                )
            };
            (status.clone(), status.as_ref().map(describe))
        }
    };
    if is_dry_stop {
        output::print_stderr("Dry run: nothing was ended.");
    }
    output::done(
        "daemon",
        text.as_deref().unwrap_or("not running"),
        json!({"daemon": running}),
        options.format(),
    )
}
