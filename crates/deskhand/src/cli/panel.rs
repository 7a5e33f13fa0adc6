//! `deskhand panel`.

use std::process::ExitCode;
use std::time::Duration;

use deskhand_base::Result;
use deskhand_client::{Signals, platform};
use deskhand_os::Caller;
use deskhand_panel::{Handle, Panel, Setup, StartedBy};
use serde_json::json;

use super::options::Options;
use super::output::{self, Format};
use super::terminal;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    /// Only print the link, and open no browser
    #[arg(long)]
    no_open: bool,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<ExitCode> {
    match &options.desktop {
        Some(name) => {
            super::desktop::join(name).and_then(|(inner, _in_use)| serve(arguments, options, inner))
        }
        None => serve(arguments, options, Caller::current()),
    }
}

/// The panel is for the desktop of `shown`, and the browser opens on the user's own.
fn serve(arguments: &Arguments, options: &Options, shown: Caller) -> Result<ExitCode> {
    let (caller, format) = (Caller::current(), options.format());
    // The test of `deskhand reset`: else a stopped agent could start a panel and reset through that.
    let at_terminal = terminal::is_interactive();
    let panel = Panel::bind(Setup {
        caller: shown,
        desktop_name: options.desktop.clone(),
        defaults: options.defaults(),
        started_by: if at_terminal { StartedBy::Person } else { StartedBy::Unknown },
        port: arguments.port.unwrap_or(0),
    })?;
    let (handle, closer) = (panel.handle(), panel.handle());
    let signals = Signals::catch_then(move || closer.close())?;
    // Suspended, it would still own the hotkey of the kill switch.
    Signals::refuse_suspension();
    let link = announce(&handle, format)?;
    if at_terminal {
        output::print_stderr(
            "A link lets one browser in, once. Enter prints another, and Ctrl-C ends the panel.",
        );
        std::thread::spawn(move || announce_at_each_line(&handle, format));
        if !arguments.no_open
            && let Err(error) = platform::open_link(link, &caller)
        {
            output::print_stderr(&format!("Open the link yourself. {error}"));
        }
    }
    panel.serve()?;
    Ok(signals.exit_status().unwrap_or(ExitCode::SUCCESS))
}

fn announce(handle: &Handle, format: Format) -> Result<String> {
    let link = handle.new_link()?;
    output::done("panel", &link, json!({"url": link}), format).map(|_| link)
}

fn announce_at_each_line(handle: &Handle, format: Format) -> Result<()> {
    while terminal::is_background_job() {
        std::thread::sleep(Duration::from_secs(1));
    }
    std::io::stdin().lines().map_while(Result::ok).try_for_each(|_| announce(handle, format).map(drop))
}
