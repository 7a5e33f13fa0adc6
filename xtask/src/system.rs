//! A minimal Debian system in a folder, which leaves this machine's own alone.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::{packages, shell};

pub const DEBIAN_12: &str = "bookworm";
/// The first release with Wine 10.
pub const DEBIAN_13: &str = "trixie";

pub fn create(folder: &Path, release: &str) -> Result<()> {
    let mirror = packages::debian_mirror()?;
    // debootstrap cannot resume.
    remove(folder)?;
    let mut debootstrap = with_own_mounts()?;
    shell::read(debootstrap.args(["debootstrap", "--variant=minbase", release]).arg(folder).arg(mirror))
        .map(drop)
}

/// A command that runs its arguments in that system, as root. What they leave running ends with them.
pub fn enter(folder: &Path) -> Result<Command> {
    // The kernel is this machine's, and a package's script would apply its own settings to it.
    const SCRIPT: &str = r#"mount -t proc proc "$0/proc"
                            mount --bind -o ro "$0/proc/sys" "$0/proc/sys"
                            mount --rbind /dev "$0/dev"
                            exec env container=xtask chroot "$0" "$@""#;
    let mut command = with_own_mounts()?;
    command.args(["--pid", "--fork", "sh", "-ec", SCRIPT]).arg(folder);
    Ok(command)
}

pub fn remove(folder: &Path) -> Result<()> {
    shell::run(shell::as_root("rm")?.args(["-rf", "--one-file-system"]).arg(folder))
}

/// So that no mount outlives an interrupted run.
fn with_own_mounts() -> Result<Command> {
    let mut unshare = shell::as_root("unshare")?;
    unshare.arg("--mount");
    Ok(unshare)
}
