//! Runs a script's or a plugin's program. At the time limit, the program and all its descendants are ended.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use deskhand_backend::Progress;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::{Caller, ProcessGroup, lock};
use deskhand_sight::ApiKey;

const KEPT_OUTPUT: usize = 16 * 1024;
/// Limits the wait for output, because a descendant that still runs may keep the pipe open.
const OUTPUT_GRACE: Duration = Duration::from_millis(300);

pub struct Runner<'a> {
    pub caller: &'a Caller,
    /// The config's folder.
    pub folder: &'a Path,
    /// Provides cancellation and the kill switch.
    pub progress: &'a Progress,
    /// Receives the program's output. That may hold secrets, so it is shown and never stored.
    pub show: &'a dyn Fn(&str),
}

impl Runner<'_> {
    pub fn command(&self, program: &Path, directory: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.caller.variables).env_remove(ApiKey::VARIABLE).current_dir(directory);
        command
    }

    /// `what` is the subject of error messages. A status other than 0 is an error.
    pub fn run(&self, what: &str, mut command: Command, input: Vec<u8>, limit: Duration) -> Result<()> {
        self.progress.check()?;
        let progress = self.progress.with_timeout(limit);
        let unstartable = |error: io::Error| -> Error {
            ErrorType::InvalidParameter
                .because(format!("{what} cannot be started: {error}."))
                .with_hint("Check that its program is installed, and that this user may run it.")
        };
        let (reader, writer) = io::pipe().map_err(unstartable)?;
        command.stdin(Stdio::piped()).stdout(writer.try_clone().map_err(unstartable)?).stderr(writer);
        let (mut child, group) = ProcessGroup::spawn(&mut command).map_err(unstartable)?;
        // `command` holds this process's write ends of the pipe.
        drop(command);
        let stdin = child.stdin.take();
        let _ = std::thread::Builder::new().spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
        let (output, (reading, has_ended)) = (Arc::new(Mutex::new(Vec::new())), mpsc::channel::<()>());
        let kept = output.clone();
        let _ = std::thread::Builder::new().spawn(move || {
            keep_start(reader, &kept);
            drop(reading);
        });

        let ended = loop {
            match child.try_wait() {
                Ok(Some(status)) => break Ok(status),
                Ok(None) if progress.is_overdue() => {
                    let message =
                        format!("{what} ran past its limit of {} ms, and was ended.", limit.as_millis());
                    break Err(ErrorType::Timeout.because(message).with_hint(super::RAISE_LIMIT));
                }
                Ok(None) => {}
                Err(error) => break Err(Error::bug(format!("{what} cannot be waited for: {error}."))),
            }
            if let Err(stop) = progress.pause(Progress::CHECK_INTERVAL) {
                break Err(stop);
            }
        };
        if let Err(error) = &ended {
            tracing::debug!(pid = child.id(), cause = %error.kind, "ending a script or plugin");
            group.end();
            let _ = child.kill().and_then(|()| child.wait());
        }
        // If the program ended in time, its children keep running: an editor may hold the person's work.
        group.release();
        let _ = has_ended.recv_timeout(OUTPUT_GRACE);
        String::from_utf8_lossy(&lock(&output))
            .lines()
            .filter(|line| !line.trim().is_empty())
            .for_each(self.show);
        match ended? {
            status if status.success() => Ok(()),
            status => Err(ErrorType::NotApplied
                .because(format!("{what} failed ({status})."))
                .with_hint("`deskhand watch` shows what it printed.")),
        }
    }
}

/// Keeps the first `KEPT_OUTPUT` bytes and discards the rest, so that the program never blocks.
fn keep_start(mut reader: impl Read, kept: &Mutex<Vec<u8>>) {
    let mut buffer = [0; 8192];
    while let Ok(count @ 1..) = reader.read(&mut buffer) {
        let mut kept = lock(kept);
        let room = KEPT_OUTPUT - kept.len();
        kept.extend(&buffer[..count.min(room)]);
    }
}
