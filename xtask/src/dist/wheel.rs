//! The wheel for Python and the package for npm. Both hold the program itself.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;

use super::{VERSION, copy, notices};
use crate::{python, shell};

/// Gives the wheel's path in `out`.
pub fn wheel(program: &Path, notices: Option<&Path>, out: &Path) -> Result<PathBuf> {
    let (mut build, scratch) = (python::hatchling()?, tempfile::tempdir_in(out)?);
    build
        .args(["build", "--target", "wheel", "--directory"])
        .arg(scratch.path())
        .env("DESKHAND_WHEEL_BINARY", program);
    shell::read(build.envs(notices.map(|file| ("DESKHAND_WHEEL_NOTICES", file))))?;
    let built = fs::read_dir(&scratch)?.next().context("hatchling made no wheel")??;
    fs::rename(built.path(), out.join(built.file_name()))?;
    Ok(out.join(built.file_name()))
}

/// `programs` are by Node's names for their systems.
pub fn npm_package(programs: [(&str, &Path); 2], out: &Path) -> Result<PathBuf> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path().join("package");
    for (system, program) in programs {
        copy(program, &folder.join(system).join(program.file_name().context("a program has a name")?))?;
    }
    for name in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        copy(&shell::root().join(name), &folder.join(name))?;
    }
    copy(&shell::root().join("npm/deskhand.js"), &folder.join("deskhand.js"))?;
    fs::write(folder.join(notices::FILE), notices::text()?)?;
    let manifest = json!({
        "name": "deskhand",
        "version": VERSION,
        "description": "See and operate desktop applications through their accessibility tree",
        "license": "MIT OR Apache-2.0",
        "bin": {"deskhand": "deskhand.js"},
    });
    fs::write(folder.join("package.json"), format!("{manifest:#}\n"))?;
    let package = out.join(format!("deskhand-{VERSION}.tgz"));
    let mut tar = Command::new("tar");
    shell::run(
        tar.current_dir(&scratch).args(["--owner=0", "--group=0", "-czf"]).arg(&package).arg("package"),
    )?;
    Ok(package)
}
