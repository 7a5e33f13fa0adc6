//! Running programs, and the folders that tasks share.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// The checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

/// This running program on Linux, even after `cargo test` has replaced its file.
pub fn own_program() -> String {
    format!("/proc/{}/exe", std::process::id())
}

pub fn target_dir() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// Where downloads are kept: outside the checkout, so that `cargo clean` and new clones keep them.
pub fn cache_dir() -> Result<PathBuf> {
    let dir = match env::var_os("DESKHAND_XTASK_CACHE") {
        Some(dir) => std::path::absolute(dir)?,
        None => {
            dirs::cache_dir().context("no cache folder; set DESKHAND_XTASK_CACHE")?.join("deskhand-xtask")
        }
    };
    fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
    Ok(dir)
}

/// The cache's folder `name`, which `fill` makes unless an earlier call finished it.
///
/// `fill` may find what an interrupted call left there.
pub fn cached(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = cache_dir()?;
    let _lock = lock(name)?;
    let (dir, finished) = (cache.join(name), cache.join(format!("{name}.done")));
    if !(finished.exists() && dir.exists()) {
        step(&format!("set up {}", dir.display()), || fill(&dir))?;
        fs::write(finished, "")?;
    }
    Ok(dir)
}

/// Keeps other runs of xtask away from the cache's folder `name` until the file is dropped.
pub fn lock(name: &str) -> Result<fs::File> {
    let file = fs::File::create(cache_dir()?.join(format!("{name}.lock")))?;
    if file.try_lock().is_err() {
        eprintln!("waiting for another xtask that uses {name}");
        file.lock()?;
    }
    Ok(file)
}

pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root());
    // `cargo run` describes xtask's own package in these. A build script that watches one of them
    // would run again each time that builds by hand and through xtask alternate.
    for (name, _) in env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            command.env_remove(name);
        }
    }
    command
}

/// The binary to test: the one given, or else a new debug build.
pub fn deskhand(given: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = given {
        return path.canonicalize().with_context(|| format!("there is no {}", path.display()));
    }
    step("build deskhand", || run(cargo().args(["build", "--package", "deskhand"])))?;
    Ok(target_dir().join("debug/deskhand"))
}

pub fn is_root() -> Result<bool> {
    Ok(read(Command::new("id").arg("-u"))? == "0")
}

/// A command that runs as root, through `sudo` unless we are root already.
pub fn as_root(program: impl AsRef<OsStr>) -> Result<Command> {
    let is_root = is_root()?;
    let mut command = if is_root { Command::new("env") } else { Command::new("sudo") };
    if !is_root {
        command.args(["--preserve-env=http_proxy,https_proxy,no_proxy", "env"]);
    }
    command.arg("DEBIAN_FRONTEND=noninteractive").arg(program);
    Ok(command)
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start `{}`", describe(command)))?;
    ensure!(status.success(), "`{}` failed ({status})", describe(command));
    Ok(())
}

/// Runs a command and returns what it printed. Its errors are shown only if it fails.
pub fn read(command: &mut Command) -> Result<String> {
    let output = command
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot start `{}`", describe(command)))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{}` failed ({})\n{text}{errors}", describe(command), output.status);
    Ok(text.trim().to_owned())
}

/// Announces a piece of work and says how long it took.
pub fn step<T>(title: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    eprintln!("==> {title}");
    let started = Instant::now();
    let value = work().with_context(|| title.to_owned())?;
    eprintln!("    {title}: {} s", started.elapsed().as_secs());
    Ok(value)
}

fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}
