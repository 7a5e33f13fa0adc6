//! The process that cleans up after a private desktop, even when deskhand is killed.
//!
//! This is a shell script because a library cannot re-execute the program that it is part of.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use deskhand_os::{Caller, detach};

use super::home;
use crate::process::mark::{self, Mark};

/// Dropping this ends the marked processes and removes the files, and blocks until that is done.
pub(super) struct Cleanup {
    shell: Child,
    fresh_home: PathBuf,
}

impl Cleanup {
    /// Files saved in `fresh_home` move to the home of `outer` at the end.
    pub fn start(mark: Mark, outer: &Caller, fresh_home: &Path) -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", "eval \"$SCRIPT\"", "deskhand-keeper", &mark.to_string()])
            .current_dir("/")
            .env_clear();
        command.env("SCRIPT", include_str!("cleanup.sh"));
        command.env("PATH", format!("/usr/bin:/bin:{}", outer.variable("PATH").unwrap_or("/usr/local/bin")));
        command.env("FRESH_HOME", fresh_home).env("OUTER_HOME", home::of(outer));
        command.envs(Mark::of(outer).map(|outer| ("DESKHAND_KEEPER_IN", outer.to_string())));
        // A nested desktop's script must survive the outer desktop's clean-up, so it is not marked.
        mark::apply(&mut command, None);
        let shell = detach(&mut command).stdin(Stdio::piped()).spawn()?;
        Ok(Self { shell, fresh_home: fresh_home.to_owned() })
    }

    /// `path` is absolute, and has no line break.
    pub fn remove_at_end(&mut self, path: &Path) -> io::Result<()> {
        let input = self.shell.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        input.write_all(&[path.as_os_str().as_bytes(), b"\n"].concat())
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        // `wait` closes the script's input, which starts the clean-up.
        let _ = self.shell.wait();
        // `drop` cannot return an error, so print a warning.
        if self.fresh_home.exists() {
            let place = self.fresh_home.display();
            let _ = writeln!(
                io::stderr(),
                "warning: Saved files could not be moved to your home. They are in {place}."
            );
        }
    }
}
