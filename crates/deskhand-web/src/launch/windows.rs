//! Ties a browser to this process with a job object, which the system closes however the process ends.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use deskhand_os::{ProcessGroup, make_inheritable};

use crate::protocol::Transport;

/// The files of a process that is ending stay locked for a moment.
const UNLOCK_TIME: Duration = Duration::from_secs(5);

const PREFIX: &str = "deskhand-web-";
/// A marker file that cannot be removed while the deskhand process that owns the folder is running.
const IN_USE: &str = "in-use";

pub struct ProcessGuard {
    in_use: Option<File>,
    pub folder: PathBuf,
    job: Option<ProcessGroup>,
    pub child: Option<Child>,
}

impl ProcessGuard {
    /// Makes a folder in `parent`. Also removes the profiles that killed processes left there, as they hold cookies.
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
        Ok(Self { in_use: Some(in_use), folder: folder.keep(), job: None, child: None })
    }

    pub fn spawn(&mut self, command: &mut Command) -> io::Result<&mut Child> {
        let (child, job) = ProcessGroup::spawn(command)?;
        self.job = Some(job);
        Ok(self.child.insert(child))
    }

    /// Chromium is told which of its inherited handles to read and to write.
    pub fn spawn_piped(&mut self, command: &mut Command) -> io::Result<Transport> {
        let ((its_input, input), (output, its_output)) = (io::pipe()?, io::pipe()?);
        let (reads, writes) = (make_inheritable(&its_input)?, make_inheritable(&its_output)?);
        self.spawn(command.arg(format!("--remote-debugging-io-pipes={reads},{writes}")))?;
        Ok(Transport::of_pipes(input, output))
    }

    pub fn shut_ports(&self) -> io::Result<Option<u32>> {
        Err(io::Error::other("Windows offers no way to do it"))
    }
}

impl Drop for ProcessGuard {
    fn drop(&mut self) {
        self.job = None;
        if let Some(child) = &mut self.child {
            let _ = child.kill();
            let _ = child.wait();
        }
        self.in_use = None;
        let give_up = Instant::now() + UNLOCK_TIME;
        while fs::remove_dir_all(&self.folder).is_err() && self.folder.exists() && Instant::now() < give_up {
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
