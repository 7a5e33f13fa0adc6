//! Ties a browser to this process with a job object, which the system closes however the process ends.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use deskhand_os::{ProcessGroup, make_inheritable};
use tempfile::TempDir;

use super::Shutting;
use crate::protocol::channel::Ends;

/// The files of a process that is ending stay locked for a moment.
const UNLOCK_TIME: Duration = Duration::from_secs(5);

const PREFIX: &str = "deskhand-web-";
/// A file in the folder, which cannot be removed while its deskhand lives.
const IN_USE: &str = "in-use";

pub struct Tether {
    in_use: Option<File>,
    folder: TempDir,
    job: Option<ProcessGroup>,
    child: Option<Child>,
}

impl Tether {
    /// Makes a folder in `parent`, and removes those that killed processes left there with their cookies.
    pub fn new(parent: &Path) -> io::Result<Self> {
        for entry in fs::read_dir(parent)?.flatten() {
            let is_profile = entry.file_name().to_string_lossy().starts_with(PREFIX);
            if is_profile && fs::remove_file(entry.path().join(IN_USE)).is_ok() {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        let in_use =
            File::options().write(true).create_new(true).share_mode(0).open(folder.path().join(IN_USE))?;
        Ok(Self { in_use: Some(in_use), folder, job: None, child: None })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn child(&self) -> Option<&Child> {
        self.child.as_ref()
    }

    pub fn spawn(&mut self, command: &mut Command) -> io::Result<&mut Child> {
        let (child, job) = ProcessGroup::spawn(command)?;
        self.job = Some(job);
        Ok(self.child.insert(child))
    }

    /// Chromium is told which of its inherited handles to read and to write.
    pub fn spawn_piped(&mut self, command: &mut Command) -> io::Result<Ends> {
        let ((its_input, input), (output, its_output)) = (io::pipe()?, io::pipe()?);
        let (reads, writes) = (make_inheritable(&its_input)?, make_inheritable(&its_output)?);
        self.spawn(command.arg(format!("--remote-debugging-io-pipes={reads},{writes}")))?;
        Ok(Ends::of_pipes(input, output))
    }

    pub fn shut_ports(&self) -> Shutting {
        Shutting::Impossible(io::Error::other("Windows offers no way to do it"))
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        self.job = None;
        if let Some(child) = &mut self.child {
            let _ = child.kill();
            let _ = child.wait();
        }
        self.in_use = None;
        let give_up = Instant::now() + UNLOCK_TIME;
        while fs::remove_dir_all(self.folder()).is_err() && self.folder().exists() && Instant::now() < give_up
        {
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

pub fn piped_command(program: &Path) -> Command {
    Command::new(program)
}

pub fn is_root() -> bool {
    false
}
