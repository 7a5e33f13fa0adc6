//! Programs that Debian lacks, from conda-forge.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell;

/// The folder that holds `program`: the one on the `PATH`, or else that of `package`.
pub fn program(program: &str, package: &str, version: &str) -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    if let Some(folder) = std::env::split_paths(&path).find(|folder| folder.join(program).is_file()) {
        return Ok(folder);
    }
    let dir = fetch(package, package, version, &[]);
    Ok(dir
        .with_context(|| format!("the tests need `{program}` on the PATH, or micromamba to fetch it"))?
        .join("bin"))
}

/// `name` is that of its folder in the cache.
pub fn fetch(name: &str, package: &str, version: &str, options: &[&str]) -> Result<PathBuf> {
    shell::cached(&format!("{name}-{version}"), |dir| {
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "-y", "-c", "conda-forge", "-p"]).arg(dir);
        shell::read(micromamba.arg(format!("{package}={version}")).args(options)).map(drop)
    })
}
