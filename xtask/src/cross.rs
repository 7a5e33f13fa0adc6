//! Building for Windows on Linux.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell;

pub const TARGET: &str = "x86_64-pc-windows-gnu";

/// The folder of the last debug build for Windows.
pub fn binaries() -> PathBuf {
    shell::target_dir().join(TARGET).join("debug")
}

/// Where the Windows target's standard library comes from.
pub enum Toolchain {
    Prebuilt,
    /// Compiled along with the project, from this source folder.
    FromSource(PathBuf),
}

impl Toolchain {
    pub fn set_up() -> Result<Self> {
        let libraries = shell::read(rustc().args(["--print", "target-libdir", "--target", TARGET]))?;
        if Path::new(&libraries).exists() {
            return Ok(Self::Prebuilt);
        }
        let mut rustup = Command::new("rustup");
        match shell::read(rustup.current_dir(shell::root()).args(["target", "add", TARGET])) {
            Ok(_) => Ok(Self::Prebuilt),
            Err(refusal) => library_source().map(Self::FromSource).with_context(|| {
                format!(
                    "neither rustup nor micromamba could fetch the standard library for {TARGET}: {refusal}"
                )
            }),
        }
    }

    /// Builds deskhand, the stand-in for UI Automation and the launcher of .NET programs. `targets` are further ones.
    pub fn build(&self, targets: &[&str]) -> Result<PathBuf> {
        let all = ["--workspace", "--exclude", "xtask", "--lib", "--bins"];
        shell::step("build for Windows", || shell::run(self.cargo("build").args(all).args(targets)))?;
        Ok(binaries())
    }

    /// `cargo SUBCOMMAND` for the Windows target.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = shell::cargo();
        cargo.args([subcommand, "--target", TARGET]);
        if let Self::FromSource(source) = self {
            cargo.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1").env("__CARGO_TESTS_ONLY_SRC_ROOT", source);
        }
        cargo
    }
}

/// The standard library's source, which must be of exactly the compiler's version.
fn library_source() -> Result<PathBuf> {
    const INSIDE: &str = "lib/rustlib/src/rust/library";
    let installed = Path::new(&shell::read(rustc().args(["--print", "sysroot"]))?).join(INSIDE);
    if installed.exists() {
        return Ok(installed);
    }
    let banner = shell::read(rustc().arg("--version"))?;
    let version = banner.split_whitespace().nth(1).context("rustc gave no version")?;
    let dir = shell::cached(&format!("rust-src-{version}"), |dir| {
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "-y", "-c", "conda-forge", "--no-deps", "-p"]).arg(dir);
        shell::read(micromamba.arg(format!("rust-src={version}"))).map(drop)
    })?;
    Ok(dir.join(INSIDE))
}

fn rustc() -> Command {
    let mut rustc = Command::new("rustc");
    rustc.current_dir(shell::root());
    rustc
}
