//! Diagnostics. `DESKHAND_LOG` sets their level, or else `logLevel` in the config.

use std::fs::{self, File};
use std::io::{self, Write};

use deskhand_engine::Home;
use deskhand_engine::config::Config;
use deskhand_os::Caller;
use deskhand_os::files::private_options;
use tracing::Subscriber;
use tracing::level_filters::LevelFilter;

const VARIABLE: &str = "DESKHAND_LOG";
const DAEMON_LOG: &str = "daemon.log";
/// A log of this size takes the place of `daemon.old.log`.
const LOG_BYTES: u64 = 4 << 20;

/// Sends this process's diagnostics to standard error. Gives a warning if the variable names no level.
pub fn to_standard_error(caller: &Caller) -> Option<String> {
    // Only a second call fails.
    let _ = tracing_subscriber::fmt()
        .with_max_level(level(caller).unwrap_or(LevelFilter::OFF))
        .with_writer(io::stderr)
        .try_init();
    let given = caller.variable(VARIABLE).filter(|given| given.parse::<LevelFilter>().is_err())?;
    Some(format!("{VARIABLE} is {given:?}, which is no level. Use off, error, warn, info or debug."))
}

/// Writes to the daemon's log at the level that `caller` asks for.
pub(crate) fn daemon_log(caller: &Caller) -> impl Subscriber + Send + Sync + use<> {
    let home = Home::of(caller);
    // A log that cannot be written must not fail a command.
    let writer = move || {
        open_log(&home).map_or_else(|_| Box::new(io::sink()) as Box<dyn Write>, |file| Box::new(file))
    };
    tracing_subscriber::fmt()
        .with_max_level(level(caller).unwrap_or(LevelFilter::WARN))
        .with_writer(writer)
        .finish()
}

fn level(caller: &Caller) -> Option<LevelFilter> {
    let asked = caller.variable(VARIABLE).and_then(|given| given.parse().ok());
    asked.or_else(|| Config::load(&Home::of(caller)).ok()?.log_level)
}

fn open_log(home: &Home) -> io::Result<File> {
    Home::create_private(&home.logs()).map_err(io::Error::other)?;
    let path = home.logs().join(DAEMON_LOG);
    if path.metadata().is_ok_and(|log| log.len() >= LOG_BYTES) {
        fs::rename(&path, path.with_extension("old.log"))?;
    }
    private_options().append(true).open(path)
}
