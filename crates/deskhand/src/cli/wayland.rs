//! `deskhand wayland`: the user's consent on KDE and GNOME.

use std::process::ExitCode;

use deskhand_base::Result;

use super::options::Options;

#[derive(Clone, Copy, Debug, clap::Subcommand)]
pub enum Action {
    /// Add a desktop file for KDE, or an extension for GNOME Shell, to your own account
    Install,
    /// Remove them
    Remove,
}

#[cfg(target_os = "linux")]
pub fn run(action: Action, options: &Options) -> Result<ExitCode> {
    use deskhand_linux::wayland_setup::{install, remove};

    let (caller, is_dry_run) = (deskhand_os::Caller::current(), options.dry_run);
    let (done, [did, would], nothing) = match action {
        Action::Install => (
            install(&caller, is_dry_run)?,
            ["installed", "would install"],
            "This desktop needs nothing installed.",
        ),
        Action::Remove => {
            (remove(&caller, is_dry_run)?, ["removed", "would remove"], "Nothing is installed.")
        }
    };
    let verb = if is_dry_run { would } else { did };
    let lines = done.paths.iter().map(|path| format!("{verb} {}", path.display()));
    let notes =
        done.paths.is_empty().then_some(nothing).into_iter().chain(done.next_step.filter(|_| !is_dry_run));
    let text = Vec::from_iter(lines.chain(notes.map(str::to_owned))).join("\n");
    let paths = Vec::from_iter(done.paths.iter().map(|path| path.to_string_lossy()));
    super::output::done(
        "wayland",
        &text,
        serde_json::json!({"paths": paths, "nextStep": done.next_step}),
        options.format(),
    )
}

#[cfg(not(target_os = "linux"))]
pub fn run(_: Action, _: &Options) -> Result<ExitCode> {
    Err(deskhand_base::ErrorType::NoDesktop
        .because("Wayland is only on Linux.")
        .with_hint("Windows needs nothing installed."))
}
