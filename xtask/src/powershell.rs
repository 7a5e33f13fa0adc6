//! PowerShell, for the tests of rules' scripts. Debian has none.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell;

const VERSION: &str = "7.6";
const WINDOWS_VERSION: &str = "7.5";

/// The folder that holds `pwsh`.
pub fn install() -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    if let Some(folder) = std::env::split_paths(&path).find(|folder| folder.join("pwsh").is_file()) {
        return Ok(folder);
    }
    let dir = fetch("powershell", VERSION, &[]);
    Ok(dir.context("the tests need `pwsh` on the PATH, or micromamba to fetch it")?.join("bin"))
}

/// The folder that holds `pwsh.exe`, for Wine.
pub fn install_for_windows() -> Result<PathBuf> {
    let dir = fetch("powershell-windows", WINDOWS_VERSION, &["--platform", "win-64", "--no-deps"]);
    Ok(dir.context("the tests need micromamba to fetch PowerShell for Windows")?.join("powershell"))
}

fn fetch(name: &str, version: &str, options: &[&str]) -> Result<PathBuf> {
    shell::cached(&format!("{name}-{version}"), |dir| {
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "-y", "-c", "conda-forge"]).args(options).arg("-p").arg(dir);
        shell::read(micromamba.arg(format!("powershell={version}"))).map(drop)
    })
}
