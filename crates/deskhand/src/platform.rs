//! Picks the backend, and lets it out only inside an `Engine`, so that no front end can pass the guards by.

use std::sync::Arc;

use deskhand_engine::Engine;
use deskhand_model::backend::Launch;
use deskhand_model::{Caller, Result};

use crate::no_desktop::NoDesktop;

#[cfg(not(any(target_os = "linux", windows)))]
compile_error!("deskhand runs on Linux and Windows. It has no backend for this system.");

#[cfg(target_os = "linux")]
pub use deskhand_linux::checks;
#[cfg(target_os = "linux")]
use deskhand_linux::connect as backend;
#[cfg(windows)]
pub use deskhand_windows::checks;
#[cfg(windows)]
use deskhand_windows::connect as backend;

/// An engine for the desktop that the caller's environment names.
pub fn connect(caller: &Caller) -> Result<Engine> {
    backend(caller).map(Engine::new)
}

/// Like `connect`, for work that may need no desktop. What does need it fails when it is tried.
pub fn connect_if_there(caller: &Caller) -> Engine {
    connect(caller).unwrap_or_else(|error| Engine::new(Arc::new(NoDesktop(error))))
}

/// The same engine, for web pages too.
pub fn with_browsers(desktop: Engine) -> Engine {
    desktop.with_browsers(|browser| deskhand_web::open(browser, invisible_display))
}

/// Shows deskhand's own panel in the person's browser. Not by `navigate`, which the kill switch refuses just when the
/// panel is wanted for a reset.
pub fn open_link(link: String, caller: &Caller) -> Result<()> {
    let backend = backend(caller)?;
    let processes = backend.processes();
    let (program, mut args) = processes.url_opener();
    args.push(link);
    processes.launch(&Launch { program: &processes.locate(&program, caller)?, args: &args, caller }).map(drop)
}

#[cfg(target_os = "linux")]
fn invisible_display(caller: &Caller) -> Result<(Caller, Box<dyn Send>)> {
    let desktop = deskhand_linux::PrivateDesktop::start(caller)?;
    Ok((desktop.caller().clone(), Box::new(desktop)))
}

#[cfg(not(target_os = "linux"))]
fn invisible_display(_: &Caller) -> Result<(Caller, Box<dyn Send>)> {
    let message = "This browser has no headless mode, and an invisible display exists only on Linux.";
    Err(deskhand_model::ErrorType::BrowserUnavailable.because(message).with_hint("Add `--headed`."))
}

#[cfg(windows)]
pub use deskhand_windows::make_private;

/// Takes away every other user's right to a folder.
#[cfg(unix)]
pub fn make_private(folder: &std::path::Path) -> std::io::Result<()> {
    std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}
