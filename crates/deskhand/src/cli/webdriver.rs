//! `deskhand webdriver`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;

use deskhand_base::{ErrorType, Result};
use deskhand_client::{Defaults, Signals};
use deskhand_engine::Home;
use deskhand_os::Caller;
use deskhand_webdriver::{Listener, Settings};
use serde_json::json;

use super::options::{Options, PrivateOptions};
use super::output;
use super::usage::at_least;

/// Not an option, since other users can read a command line.
const SECRET: &str = "DESKHAND_WEBDRIVER_SECRET";

#[derive(clap::Args)]
pub struct Arguments {
    /// The port, or 0 for any free one
    #[arg(long, value_name = "N", default_value_t = 4723)]
    port: u16,

    /// The address to listen on. Any but the default needs DESKHAND_WEBDRIVER_SECRET
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into(), value_parser = address)]
    host: IpAddr,

    /// Give each session a fresh, invisible desktop of its own (Linux)
    #[arg(long)]
    headless: bool,

    #[command(flatten)]
    private: PrivateOptions,

    /// How many sessions may be open at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = at_least::<u8>(1))]
    max_sessions: u8,

    /// Where each session's report goes [default: reports/ in deskhand's state folder]
    #[arg(long, value_name = "FOLDER")]
    report_dir: Option<PathBuf>,

    /// Print the settings with which a node of Selenium Grid relays to this server, and exit
    #[arg(long, value_name = "FOR", value_parser = ["grid"])]
    print_config: Option<String>,
}

fn address(text: &str) -> std::result::Result<IpAddr, &'static str> {
    if text == "localhost" {
        Ok(Ipv4Addr::LOCALHOST.into())
    } else {
        text.parse().map_err(|_| "give an IP address, such as 0.0.0.0")
    }
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<ExitCode> {
    options.refuse_dry_run("webdriver")?;
    if arguments.private.home.is_some() && arguments.max_sessions > 1 {
        let error = ErrorType::InvalidParameter
            .because("Sessions cannot share `--home`: a program would hand its work to its copy.");
        return Err(error.with_hint("Leave it out, or add `--max-sessions 1`."));
    }
    let mut caller = Caller::current();
    // The programs of a session do not get it.
    let secret = caller.variables.remove(SECRET).filter(|secret| !secret.is_empty());
    let settings = Settings {
        host: arguments.host,
        port: arguments.port,
        secret,
        max_sessions: arguments.max_sessions.into(),
        reports: arguments
            .report_dir
            .as_ref()
            .map_or_else(|| Home::of(&caller).reports(), |folder| caller.resolve(folder)),
        defaults: Defaults {
            setup: arguments.private.setup(arguments.headless, options),
            ..options.defaults()
        },
        caller,
    };
    if arguments.print_config.is_some() {
        settings.check()?;
        return output::print(&grid_config(&settings, arguments.headless)).map(|_| ExitCode::SUCCESS);
    }
    let (signals, path) =
        (Signals::catch()?, if settings.secret.is_some() { format!("/${SECRET}") } else { String::new() });
    let listener = Listener::bind(settings)?;
    let url = format!("http://{}{path}", listener.address());
    output::done("webdriver", &format!("WebDriver is at {url}"), json!({"url": url}), options.format())?;
    listener.serve(&signals.cancel())?;
    Ok(signals.exit_status().unwrap_or(ExitCode::SUCCESS))
}

/// Without private desktops the node has one slot, since sessions would take each other's keys.
fn grid_config(settings: &Settings, is_private: bool) -> String {
    let host = if settings.host.is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { settings.host };
    let path = settings.secret.as_ref().map(|secret| format!("/{secret}")).unwrap_or_default();
    let slots = if is_private { settings.max_sessions } else { 1 };
    let stereotype = json!({"platformName": std::env::consts::OS, "appium:automationName": "deskhand"});
    format!(
        "[node]\ndetect-drivers = false\nmax-sessions = {slots}\noverride-max-sessions = true\n\n\
         [relay]\nurl = \"http://{}{path}\"\nstatus-endpoint = \"/status\"\nconfigs = [\"{slots}\", '{stereotype}']",
        SocketAddr::from((host, settings.port))
    )
}
