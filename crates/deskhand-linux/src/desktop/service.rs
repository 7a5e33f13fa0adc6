//! One of the programs that make up a private desktop.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::detach;

const START_PATIENCE: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(4);

pub(super) struct Service {
    name: &'static str,
    pub child: Child,
    output: PathBuf,
    errors: PathBuf,
}

impl Service {
    /// Output goes to files in `folder`, because the service's children would block on an unread pipe.
    pub fn start(name: &'static str, command: &mut Command, folder: &Path) -> Result<Self> {
        let (output, errors) = (folder.join(format!("{name}.out")), folder.join(format!("{name}.err")));
        let mut spawn = || -> io::Result<Child> {
            detach(command).stdout(File::create(&output)?).stderr(File::create(&errors)?).spawn()
        };
        let child = spawn().map_err(|error| failure(name, &error.to_string()))?;
        Ok(Self { name, child, output, errors })
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Each service is started with options that make it print a line when it is ready.
    pub fn await_ready(&mut self) -> Result<()> {
        self.await_line().map(drop)
    }

    pub fn await_line(&mut self) -> Result<String> {
        self.await_that(|output| Some(output.split_once('\n')?.0.to_owned()))
    }

    /// `ready` is given the whole lines that the service has printed so far.
    pub fn await_that<T>(&mut self, ready: impl Fn(&str) -> Option<T>) -> Result<T> {
        let started = Instant::now();
        while !self.has_ended() {
            let output = fs::read_to_string(&self.output).unwrap_or_default();
            if let Some(found) = ready(output.trim_end_matches(|it| it != '\n')) {
                return Ok(found);
            }
            if started.elapsed() > START_PATIENCE {
                let cause = format!("it was not ready after {} s", START_PATIENCE.as_secs());
                return Err(failure(self.name, &cause));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        let errors = fs::read_to_string(&self.errors).unwrap_or_default();
        let lines = errors.lines().map(|line| line.trim_start_matches("(EE)").trim());
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        let last_lines = lines[lines.len().saturating_sub(3)..].join(" ");
        Err(failure(self.name, if last_lines.is_empty() { "it ended at once" } else { &last_lines }))
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn failure(name: &str, cause: &str) -> Error {
    ErrorType::NoDesktop
        .because(format!("The private desktop's {name} did not start: {cause}."))
        .with_hint("`deskhand doctor` checks what a private desktop needs.")
}
