//! `cargo xtask dist`: what users download.

mod debian;
mod notices;
pub mod trial;
pub mod wheel;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cross::{self, Toolchain};
use crate::packages;
use crate::shell::{self, step};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Each shell, with the name that it looks for.
const COMPLETIONS: [(&str, &str); 4] =
    [("bash", "deskhand"), ("zsh", "_deskhand"), ("fish", "deskhand.fish"), ("powershell", "deskhand.ps1")];
const DOCUMENTS: [&str; 5] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "examples"];
const BUILD: [&str; 6] = ["--release", "--locked", "--package", "deskhand", "--bin", "deskhand"];

pub struct Downloads {
    pub archive: PathBuf,
    pub deb: PathBuf,
    pub zip: PathBuf,
    /// For Linux and for Windows.
    pub wheels: [PathBuf; 2],
    pub npm: PathBuf,
}

pub fn run() -> Result<()> {
    if cfg!(windows) {
        return native_zip().map(|zip| println!("{}", zip.display()));
    }
    let Downloads { archive, deb, zip, wheels, npm } = make()?;
    [archive, deb, zip, npm].iter().chain(&wheels).for_each(|file| println!("{}", file.display()));
    Ok(())
}

fn make() -> Result<Downloads> {
    packages::install(&["dist"])?;
    step("build for Linux", || shell::run(shell::cargo().arg("build").args(BUILD)))?;
    let toolchain = Toolchain::set_up()?;
    step("build for Windows", || shell::run(toolchain.cargo("build").args(BUILD)))?;
    let linux = shell::target_dir().join("release/deskhand");
    let windows = shell::target_dir().join(cross::TARGET).join("release/deskhand.exe");
    check_self_contained(&windows)?;

    let out = empty_output()?;
    let name = format!("deskhand-{VERSION}-linux-{}", std::env::consts::ARCH);
    let folder = stage(&out.join(&name), &linux, &linux)?;
    let archive = out.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.current_dir(&out).args(["--owner=0", "--group=0", "--sort=name", "-czf"]);
    shell::run(tar.arg(&archive).arg(&name))?;
    let deb = debian::package(&folder, &out)?;

    let name = format!("deskhand-{VERSION}-windows-x86_64");
    stage(&out.join(&name), &windows, &linux)?;
    let zip = out.join(format!("{name}.zip"));
    shell::run(Command::new("zip").current_dir(&out).args(["-q", "-r", "-X"]).arg(&zip).arg(&name))?;

    let notices = folder.join(notices::FILE);
    let wheels = [wheel::wheel(&linux, Some(&notices), &out)?, wheel::wheel(&windows, Some(&notices), &out)?];
    let own =
        format!("linux-{}", std::env::consts::ARCH.replace("x86_64", "x64").replace("aarch64", "arm64"));
    let npm = wheel::npm_package([(&own, &linux), ("win32-x64", &windows)], &out)?;
    Ok(Downloads { archive, deb, zip, wheels, npm })
}

fn native_zip() -> Result<PathBuf> {
    // Otherwise the program would need Visual C++'s runtime beside it.
    let static_runtime = "-C target-feature=+crt-static";
    step("build", || shell::run(shell::cargo().arg("build").args(BUILD).env("RUSTFLAGS", static_runtime)))?;
    let (program, out) = (shell::target_dir().join("release/deskhand.exe"), empty_output()?);
    let name = format!("deskhand-{VERSION}-windows-{}", std::env::consts::ARCH);
    stage(&out.join(&name), &program, &program)?;
    let zip = format!("{name}.zip");
    shell::run(Command::new("tar").current_dir(&out).args(["-a", "-cf", &zip, &name]))?;
    Ok(out.join(zip))
}

fn empty_output() -> Result<PathBuf> {
    let out = shell::target_dir().join("dist");
    if out.exists() {
        fs::remove_dir_all(&out).with_context(|| format!("cannot empty {}", out.display()))?;
    }
    fs::create_dir_all(&out)?;
    Ok(out)
}

/// Fills a download's folder. `native` is the same program as built for this machine, which describes itself.
fn stage(folder: &Path, program: &Path, native: &Path) -> Result<PathBuf> {
    copy(program, &folder.join(program.file_name().context("a program has a name")?))?;
    DOCUMENTS.iter().try_for_each(|name| copy(&shell::root().join(name), &folder.join(name)))?;
    fs::write(folder.join(notices::FILE), notices::text()?)?;
    fs::create_dir_all(folder.join("completions"))?;
    for (shell, name) in COMPLETIONS {
        let script = shell::read(Command::new(native).args(["completions", shell]))?;
        fs::write(folder.join("completions").join(name), script + "\n")?;
    }
    shell::run(Command::new(native).arg("manual").arg(folder.join("man")))?;
    Ok(folder.to_owned())
}

/// A file, or a folder with all in it.
fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))
        });
    }
    to.parent().map(fs::create_dir_all).transpose()?;
    fs::copy(from, to).map(drop).with_context(|| format!("cannot copy {}", from.display()))
}

/// The compiler's own libraries are the ones that Windows would lack.
fn check_self_contained(program: &Path) -> Result<()> {
    let headers = shell::read(Command::new("x86_64-w64-mingw32-objdump").arg("-p").arg(program))?;
    let imports: Vec<_> = headers.lines().filter_map(|line| line.trim().strip_prefix("DLL Name: ")).collect();
    let is_foreign = |name: &&str| name.starts_with("lib") || name.starts_with("std-");
    ensure!(!imports.is_empty() && !imports.iter().any(is_foreign), "deskhand.exe needs {imports:?}");
    Ok(())
}
