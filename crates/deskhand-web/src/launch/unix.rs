//! Ends a browser and removes its folder when this process ends, even if it is killed.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use deskhand_os::Ports;

use crate::protocol::Transport;

/// Reads the browser's process group, then waits for end of input, which means that deskhand is done or gone. The
/// removal is retried, because a process that is being killed may still write a file.
const CLEANUP_SCRIPT: &str = r#"trap '' HUP INT QUIT TERM
read -r group && { read -r _; kill -s KILL -- "-$group"; }
for _ in 1 2 3 4 5; do rm -rf -- "$1" && break; sleep 0.1; done"#;

pub struct ProcessGuard {
    pub folder: PathBuf,
    cleaner: Child,
    pub child: Option<Child>,
}

impl ProcessGuard {
    /// Makes a private folder in `parent`.
    pub fn new(parent: &Path) -> io::Result<Self> {
        let private = PermissionsExt::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix("deskhand-web-").permissions(private).tempdir_in(parent)?;
        let mut cleaner = Command::new("/bin/sh");
        cleaner.args(["-c", CLEANUP_SCRIPT, "deskhand-keeper"]).arg(folder.path());
        let path = format!("/usr/bin:/bin:{}", std::env::var("PATH").unwrap_or_default());
        cleaner.current_dir("/").process_group(0).env_clear().env("PATH", path);
        let cleaner = cleaner.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { folder: folder.keep(), cleaner, child: None })
    }

    pub fn spawn(&mut self, command: &mut Command) -> io::Result<&mut Child> {
        let child = self.child.insert(command.process_group(0).spawn()?);
        writeln!(self.cleaner.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?, "{}", child.id())?;
        Ok(child)
    }

    /// `command` comes from `piped_command`.
    pub fn spawn_piped(&mut self, command: &mut Command) -> io::Result<Transport> {
        let child = self.spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Transport::of_pipes(input, output))
    }

    /// Blocks new connections to the browser's ports. Returns the id of another user who has already connected.
    pub fn shut_ports(&self) -> io::Result<Option<u32>> {
        let ports = Ports::of_group(self.child.as_ref().map_or(0, Child::id))?;
        match (ports.shut(), ports.other_user()) {
            (_, Ok(Some(user))) => Ok(Some(user)),
            (shut, other_user) => shut.and(other_user),
        }
    }
}

impl Drop for ProcessGuard {
    fn drop(&mut self) {
        // `wait` closes the script's input first. The browser is reaped last, so that its group id is not reused.
        let _ = self.cleaner.wait();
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
