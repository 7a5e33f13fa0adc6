//! `deskhand attach`.

use std::path::PathBuf;
use std::process::ExitCode;

use deskhand_attach::{Context, Settings};
use deskhand_base::Result;
use deskhand_client::{Connection, Signals, platform};
use deskhand_engine::Home;
use deskhand_engine::config::Config;
use deskhand_os::Caller;

use super::options::Options;
use super::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that clients read, and whose database they write their actions to
    #[arg(long, value_name = "FOLDER", default_value = "ds_profiles")]
    dir: PathBuf,

    /// Show no frame to drop on a window: --app, or a client, picks the application
    #[arg(long)]
    no_frame: bool,
}

pub fn run(arguments: Arguments, options: &Options) -> Result<ExitCode> {
    let signals = Signals::catch()?;
    let caller = Caller::current();
    // On X11 the whole keyboard would wait for a key filter that is suspended.
    if !Config::load(&Home::of(&caller))?.key_filter.is_empty() {
        Signals::refuse_suspension();
    }
    let engine = Connection::shared(&caller)?.engine;
    let settings = Settings {
        folder: arguments.dir,
        target: options.target(),
        show_frame: !arguments.no_frame,
        key_filter: None,
        timeout_ms: options.timeout,
        route: options.route(),
        dry_run: options.dry_run,
    };
    let (cancel, say, make_private) = (signals.cancel(), &output::print_stderr, platform::make_private);
    let ran = deskhand_attach::run(&Context { engine: &engine, caller, settings, make_private, cancel, say });
    signals.exit_status().map_or_else(|| ran.map(|()| ExitCode::SUCCESS), Ok)
}
