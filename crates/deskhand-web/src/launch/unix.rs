//! Ties a browser and its folder to this process, even if that is killed.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use deskhand_os::Ports;

use super::Shutting;
use crate::protocol::channel::Ends;

/// Reads the browser's process group, and then waits for the end of its input, which comes when deskhand lets go.
/// A process that is being killed may still write a file, so the removal is tried again.
const KEEPER: &str = r#"trap '' HUP INT QUIT TERM
read -r group && { read -r _; kill -s KILL -- "-$group"; }
for _ in 1 2 3 4 5; do rm -rf -- "$1" && break; sleep 0.1; done"#;

pub struct Tether {
    folder: PathBuf,
    keeper: Child,
    child: Option<Child>,
}

impl Tether {
    /// Makes a private folder in `parent`.
    pub fn new(parent: &Path) -> io::Result<Self> {
        let private = PermissionsExt::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix("deskhand-web-").permissions(private).tempdir_in(parent)?;
        let mut keeper = Command::new("/bin/sh");
        keeper.args(["-c", KEEPER, "deskhand-keeper"]).arg(folder.path()).current_dir("/").process_group(0);
        keeper
            .env_clear()
            .env("PATH", format!("/usr/bin:/bin:{}", std::env::var("PATH").unwrap_or_default()));
        let keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { folder: folder.keep(), keeper, child: None })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn child(&self) -> Option<&Child> {
        self.child.as_ref()
    }

    pub fn spawn(&mut self, command: &mut Command) -> io::Result<&mut Child> {
        let child = self.child.insert(command.process_group(0).spawn()?);
        writeln!(self.keeper.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?, "{}", child.id())?;
        Ok(child)
    }

    /// `command` comes from `piped_command`.
    pub fn spawn_piped(&mut self, command: &mut Command) -> io::Result<Ends> {
        let child = self.spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Ends::of_pipes(input, output))
    }

    /// Lets nobody else connect to the ports that the browser listens on now.
    pub fn shut_ports(&self) -> Shutting {
        let ports = match Ports::of_group(self.child.as_ref().map_or(0, Child::id)) {
            Ok(ports) => ports,
            Err(error) => return Shutting::Impossible(error),
        };
        match (ports.shut(), ports.other_user()) {
            (_, Ok(Some(user))) => Shutting::TooLate { user },
            (Err(error), _) | (_, Err(error)) => Shutting::Impossible(error),
            (Ok(()), Ok(None)) => Shutting::Done,
        }
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        // This closes its input first. The browser is reaped only after, so that its group's number is not reused.
        let _ = self.keeper.wait();
        if let Some(child) = &mut self.child {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// A command whose standard input and output become the program's descriptors 3 and 4, where Chromium expects them.
pub fn piped_command(program: &Path) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null"#]).arg(program);
    command
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
