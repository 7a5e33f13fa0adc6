//! `deskhand doctor --self-test`: drives windows of deskhand's own, and judges by their logs.

#[cfg(windows)]
mod provider_steps;
#[cfg(windows)]
mod trial;
#[cfg(windows)]
mod win32_steps;

use std::path::Path;
use std::process::ExitCode;

use deskhand_backend::{Cancel, Check};
use deskhand_base::Result;

#[cfg(not(windows))]
pub fn run(_: &Cancel, _: Option<u64>) -> Result<Vec<Check>> {
    Err(unavailable())
}

#[cfg(not(windows))]
pub fn show_window(_: &Path, _: bool) -> Result<ExitCode> {
    Err(unavailable())
}

#[cfg(not(windows))]
fn unavailable() -> deskhand_base::Error {
    deskhand_base::ErrorType::InvalidParameter
        .because("The self-test is for Windows.")
        .with_hint("Here, `deskhand doctor` checks the desktop, and `deskhand run --headless` tries a flow.")
}

#[cfg(windows)]
pub fn run(cancel: &Cancel, timeout_ms: Option<u64>) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for window in [provider_steps::WINDOW, win32_steps::WINDOW] {
        if trial::run(&window, cancel, timeout_ms, &mut checks).is_break() {
            break;
        }
    }
    Ok(checks)
}

#[cfg(windows)]
pub fn show_window(log: &Path, has_controls: bool) -> Result<ExitCode> {
    use deskhand_windows::test_window::{self, controls};

    (if has_controls { controls::run(log) } else { test_window::run(log) }).map(|()| ExitCode::SUCCESS)
}
