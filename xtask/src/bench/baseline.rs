//! Earlier builds of deskhand, made from this repository's history.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::shell;

/// Version 0.1.0.
pub const FIRST_RELEASE: &str = "0b49f87";
/// The last commit that always waited a fixed time after an action. Version 0.1.0 cannot run a suite with `include`.
pub const FIXED_WAITS: &str = "80902d1";

/// `peers` is a folder of the cache, as the builds' folders are.
pub fn path(peers: &Path, commit: &str) -> PathBuf {
    peers.with_file_name(format!("deskhand-{commit}")).join("deskhand")
}

/// Shares the target folder for the sake of the dependencies, so call it before the release build.
pub fn build(commit: &str) -> Result<()> {
    let built = shell::cached(&format!("deskhand-{commit}"), |dir| {
        let source = tempfile::tempdir()?;
        let archive = source.path().join("source.tar");
        shell::run(
            Command::new("git").args(["archive", commit, "-o"]).arg(&archive).current_dir(shell::root()),
        )?;
        shell::run(Command::new("tar").arg("-xmf").arg(archive).current_dir(&source))?;
        let build = ["build", "--release", "--locked", "--package", "deskhand", "--target-dir"];
        shell::run(shell::cargo().args(build).arg(shell::target_dir()).current_dir(&source))?;
        fs::create_dir_all(dir)?;
        Ok(fs::copy(shell::target_dir().join("release/deskhand"), dir.join("deskhand")).map(drop)?)
    });
    built.map(drop)
}
