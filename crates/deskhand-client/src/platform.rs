//! The choice of platform: one line for each.

use std::process::ExitCode;

use deskhand_backend::{About, Capabilities, Launch, Monitor};
use deskhand_base::Result;
use deskhand_engine::guard::watchdog;
use deskhand_engine::view::sql::worker;
#[cfg(target_os = "linux")]
pub(crate) use deskhand_linux::PLATFORM;
use deskhand_os::{Caller, helper};
#[cfg(windows)]
pub(crate) use deskhand_windows::PLATFORM;

/// The lines of `deskhand doctor`.
pub fn checks(caller: &Caller) -> Vec<deskhand_backend::Check> {
    (PLATFORM.checks)(caller)
}

/// What `doctor --report` says of the caller's desktop.
pub fn describe(caller: &Caller) -> Result<(About, Capabilities, Vec<Monitor>)> {
    let backend = (PLATFORM.connect)(caller)?;
    // Wayland shows no monitors.
    Ok((backend.about(), backend.capabilities(), backend.windows().monitors().unwrap_or_default()))
}

pub fn has_private_desktops() -> bool {
    PLATFORM.private_desktops.is_some()
}

/// The names of the running desktops that `deskhand desktop start` has started.
#[cfg(target_os = "linux")]
pub fn named_desktops(caller: &Caller) -> Vec<String> {
    let folder = deskhand_engine::Home::of(caller).desktops();
    deskhand_linux::NamedDesktop::list(&folder).into_iter().map(|desktop| desktop.name).collect()
}

#[cfg(windows)]
pub fn named_desktops(_: &Caller) -> Vec<String> {
    Vec::new()
}

/// Call at the start of `main`. If the process was started as a helper, does that job and returns the exit status.
pub fn serve_as_helper() -> Option<ExitCode> {
    Some(match helper::requested()?.as_str() {
        worker::HELPER => worker::serve(),
        watchdog::HELPER => {
            let served = watchdog::serve(|| (PLATFORM.connect)(&Caller::current()));
            if served.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
        }
        job => (PLATFORM.helper)(job).unwrap_or(ExitCode::FAILURE),
    })
}

/// Shows deskhand's own panel in the person's browser. Not by `navigate`, which the kill switch refuses just when the
/// panel is wanted for a reset.
pub fn open_link(link: String, caller: &Caller) -> Result<()> {
    let backend = (PLATFORM.connect)(caller)?;
    let (processes, caller) = (backend.processes(), &caller.with_user_variables());
    let (program, mut args) = processes.url_opener();
    args.push(link);
    processes.launch(&Launch { program: &processes.locate(&program, caller)?, args: &args, caller }).map(drop)
}

#[cfg(windows)]
pub use deskhand_windows::make_private;

/// Takes away every other user's right to a folder.
#[cfg(unix)]
pub fn make_private(folder: &std::path::Path) -> std::io::Result<()> {
    std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}
