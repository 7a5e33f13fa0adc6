//! Where a job runs: in a Debian system of its own, or on this machine.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use super::catalog::Job;
use super::play::Played;
use crate::{packages, shell, system};

/// Some applications refuse to run as root.
const USER_ID: &str = "1000";

pub struct Place {
    pub title: String,
    /// `None` for this machine.
    system: Option<PathBuf>,
    compositor: Option<String>,
    logs: PathBuf,
}

impl Place {
    pub fn here(compositor: Option<&str>) -> Result<Self> {
        packages::install(&[&["demo", "test"][..], &packages::for_compositor(compositor)].concat())?;
        Self::new("This machine".into(), None, "here", compositor)
    }

    pub fn debian(release: u32, compositor: Option<&str>) -> Result<Self> {
        packages::install(&["systems"])?;
        let name = format!("debian-{release}");
        let folder = shell::cached(&name, |folder| {
            system::create(folder, if release == 12 { system::DEBIAN_12 } else { system::DEBIAN_13 })?;
            shell::run(system::enter(folder)?.args(["useradd", "--uid", USER_ID, "user"]))
        })?;
        packages::install_in(
            &folder,
            &[&["demo", "jobs"][..], &packages::for_compositor(compositor)].concat(),
        )?;
        Self::new(format!("Debian {release}"), Some(folder), &name, compositor)
    }

    fn new(title: String, system: Option<PathBuf>, name: &str, compositor: Option<&str>) -> Result<Self> {
        let logs = shell::target_dir().join("jobs").join(name).join(compositor.unwrap_or_default());
        fs::create_dir_all(&logs)?;
        Ok(Self { title, system, compositor: compositor.map(str::to_owned), logs })
    }

    pub fn log_of(&self, job: &Job) -> PathBuf {
        self.logs.join(job.name.replace('/', "-")).with_extension("log")
    }

    /// `programs` is a folder with deskhand and xtask. Each job gets a new desktop, home and working folder.
    pub fn play(&self, job: &Job, programs: &Path) -> Result<Played> {
        let folder = tempfile::Builder::new().prefix("job-").tempdir_in("/tmp")?;
        let (home, work) = (folder.path().join("home"), folder.path().join("work"));
        [&home, &work].into_iter().try_for_each(fs::create_dir)?;
        let (deskhand, log) = (programs.join("deskhand"), folder.path().join("job.log"));
        let mut command = match &self.system {
            Some(system) => inside(system, folder.path(), programs),
            None => Command::new("env"),
        };
        command.arg(&deskhand).args(["desktop", "--home"]).arg(&home);
        command
            .args(self.compositor.iter().map(|name| format!("--compositor={name}")))
            .arg("--")
            .arg(programs.join("xtask"));
        command
            .args(["jobs", "--play", &serde_json::to_string(job)?, "--binary"])
            .arg(deskhand)
            .arg("--log")
            .arg(&log);
        let path =
            if self.system.is_some() { "/usr/bin".into() } else { env::var_os("PATH").unwrap_or_default() };
        command
            .env_clear()
            .env("PATH", path)
            .env("HOME", folder.path().join("outer"))
            .env("DESKHAND_HOME", folder.path().join("state"));
        // A check can read settings from a key file, and a desktop would choose LibreOffice's GTK plug-in.
        command.envs([("LANG", "C.UTF-8"), ("GSETTINGS_BACKEND", "keyfile"), ("SAL_USE_VCLPLUGIN", "gtk3")]);
        let answer = shell::read(command.current_dir(&work))?;
        for ending in ["log", "png"] {
            let kept = self.log_of(job).with_extension(ending);
            if fs::copy(log.with_extension(ending), &kept).is_err() {
                let _ = fs::remove_file(kept);
            }
        }
        serde_json::from_str(&answer).with_context(|| format!("this is no result: {answer}"))
    }
}

/// A command that runs its arguments in that system, which it cannot change, with no network.
fn inside(system: &Path, folder: &Path, programs: &Path) -> Command {
    let mut command = Command::new("bwrap");
    command.arg("--ro-bind").arg(system).arg("/");
    command.args(["--dev", "/dev", "--proc", "/proc", "--ro-bind", "/sys", "/sys", "--tmpfs", "/tmp"]);
    command.arg("--bind").args([folder, folder]).arg("--ro-bind").args([programs, programs]);
    command.args(["--unshare-user", "--uid", USER_ID, "--gid", USER_ID]);
    command.args(["--unshare-pid", "--unshare-net", "--die-with-parent"]);
    command
}
