//! PowerShell, for the tests of rules' scripts. Debian has none.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::conda;

const VERSION: &str = "7.6";
const WINDOWS_VERSION: &str = "7.5";

/// The folder that holds `pwsh`.
pub fn install() -> Result<PathBuf> {
    conda::program("pwsh", "powershell", VERSION)
}

/// The folder that holds `pwsh.exe`, for Wine.
pub fn install_for_windows() -> Result<PathBuf> {
    let dir = conda::fetch(
        "powershell-windows",
        "powershell",
        WINDOWS_VERSION,
        &["--platform", "win-64", "--no-deps"],
    );
    Ok(dir.context("the tests need micromamba to fetch PowerShell for Windows")?.join("powershell"))
}
