//! `deskhand doctor --self-test`: drives a window of deskhand's own, and judges by that window's log.

use std::path::Path;
use std::process::ExitCode;

use deskhand_base::Result;

use super::options::Options;

#[cfg(not(windows))]
pub fn run(_: &Options) -> Result<ExitCode> {
    Err(unavailable())
}

#[cfg(not(windows))]
pub fn show_window(_: &Path) -> Result<ExitCode> {
    Err(unavailable())
}

#[cfg(not(windows))]
fn unavailable() -> deskhand_base::Error {
    deskhand_base::ErrorType::InvalidParameter
        .because("The self-test is for Windows.")
        .with_hint("Here, `deskhand doctor` checks the desktop, and `deskhand run --headless` tries a flow.")
}

#[cfg(windows)]
pub fn run(options: &Options) -> Result<ExitCode> {
    let signals = deskhand_client::Signals::catch()?;
    let checks = trial::run(signals.cancel(), options.timeout)?;
    let status = super::doctor::report(&checks, options.format())?;
    Ok(signals.exit_status().unwrap_or(status))
}

#[cfg(windows)]
pub fn show_window(log: &Path) -> Result<ExitCode> {
    deskhand_windows::test_window::run(log).map(|()| ExitCode::SUCCESS)
}

#[cfg(windows)]
mod trial;
