//! Starts the clipboard's owner. The display server stores no content: the owner must stay to answer each request, so
//! it is a helper process. In a program that uses the library it is a thread, and the content ends with that program.
//!
//! The owner reads its content from its input, and writes `OWNED`, `FETCHED` and `RESTORED` to its output. When its
//! input closes, it goes over to the content that was saved. So that comes back even if deskhand is killed.

use std::cell::Cell;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use deskhand_backend::TemporaryText;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::{Caller, detach, helper, spawn};

pub const OWNED: u8 = b'o';
pub const FETCHED: u8 = b'f';
pub const RESTORED: u8 = b'r';
const PATIENCE: Duration = Duration::from_secs(30);
/// The owner may run for days, so it keeps no other variable and no folder.
const VARIABLES: [&str; 6] =
    ["DISPLAY", "XAUTHORITY", "HOME", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];

/// One format: the display server's description of it, and the data.
pub type Entry = (Vec<u8>, Vec<u8>);

/// What an owner is given.
pub struct Task {
    pub content: Vec<Entry>,
    pub saved: Option<Vec<Entry>>,
    pub input: PipeReader,
    pub output: PipeWriter,
}

/// The owner for one kind of display server.
pub struct Job {
    pub name: &'static str,
    pub serve: fn(&Caller, Task) -> Result<()>,
}

/// An owner that has been started.
pub struct Owner {
    input: Option<PipeWriter>,
    reports: Receiver<u8>,
    was_fetched: Cell<bool>,
    restores: bool,
}

impl Job {
    /// Returns once the clipboard offers `content`. `saved` takes its place when the result is dropped.
    pub fn start(
        &'static self,
        caller: &Caller,
        content: &[Entry],
        saved: Option<&[Entry]>,
    ) -> Result<Owner> {
        let failed = |cause: &dyn std::fmt::Display| {
            ErrorType::InternalError.because(format!("The clipboard cannot be set: {cause}."))
        };
        let pipes = io::pipe().and_then(|input| Ok((input, io::pipe()?)));
        let ((its_input, mut input), (output, its_output)) = pipes.map_err(|error| failed(&error))?;
        self.spawn(caller, its_input, its_output)?;
        let (sender, reports) = mpsc::channel();
        spawn("clipboard reports", move || {
            io::BufReader::new(output)
                .bytes()
                .map_while(io::Result::ok)
                .try_for_each(|byte| sender.send(byte))
        })?;
        write_entries(&mut input, Some(content))
            .and_then(|()| write_entries(&mut input, saved))
            .map_err(|error| failed(&error))?;
        reports.recv_timeout(PATIENCE).map_err(|_| failed(&"the display server did not give it over"))?;
        Ok(Owner { input: Some(input), reports, was_fetched: false.into(), restores: saved.is_some() })
    }

    pub fn run_as_helper(&self) -> ExitCode {
        use std::os::fd::AsFd;
        let files =
            io::stdin().as_fd().try_clone_to_owned().ok().zip(io::stdout().as_fd().try_clone_to_owned().ok());
        let served = files.map(|(input, output)| self.run(&Caller::current(), input.into(), output.into()));
        if matches!(served, Some(Ok(()))) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn spawn(&'static self, caller: &Caller, input: PipeReader, output: PipeWriter) -> Result<()> {
        let Some(mut command) = helper::command(self.name) else {
            let caller = caller.clone();
            return spawn("clipboard", move || self.run(&caller, input, output)).map(drop);
        };
        let needed = VARIABLES.into_iter().filter_map(|name| Some((name, caller.variable(name)?)));
        let child = detach(&mut command)
            .env_clear()
            .envs(needed)
            .current_dir("/")
            .stdin(input)
            .stdout(output)
            .spawn();
        let mut child = child
            .map_err(|error| Error::bug(format!("The clipboard's helper cannot be started: {error}.")))?;
        spawn("clipboard helper", move || child.wait()).map(drop)
    }

    fn run(&self, caller: &Caller, mut input: PipeReader, output: PipeWriter) -> Result<()> {
        let mut read = || read_entries(&mut input).map_err(|error| Error::bug(error.to_string()));
        let (content, saved) = (read()?.unwrap_or_default(), read()?);
        (self.serve)(caller, Task { content, saved, input, output })
    }
}

pub fn report(mut output: &PipeWriter, report: u8) {
    // Nobody listens once the command has ended.
    let _ = output.write_all(&[report]);
}

impl TemporaryText for Owner {
    fn was_fetched(&self) -> bool {
        self.was_fetched.update(|earlier| earlier || self.reports.try_recv() == Ok(FETCHED));
        self.was_fetched.get()
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.input = None;
        while self.restores && self.reports.recv_timeout(PATIENCE).is_ok_and(|report| report != RESTORED) {}
    }
}

fn write_entries(output: &mut impl Write, entries: Option<&[Entry]>) -> io::Result<()> {
    output.write_all(&entries.map_or(u32::MAX, |entries| entries.len() as u32).to_ne_bytes())?;
    let mut parts = entries.into_iter().flatten().flat_map(|(description, data)| [description, data]);
    parts.try_for_each(|part| {
        output.write_all(&(part.len() as u32).to_ne_bytes()).and_then(|()| output.write_all(part))
    })
}

fn read_entries(input: &mut impl Read) -> io::Result<Option<Vec<Entry>>> {
    fn number(input: &mut impl Read) -> io::Result<u32> {
        let mut bytes = [0; 4];
        input.read_exact(&mut bytes).map(|()| u32::from_ne_bytes(bytes))
    }
    let count = number(input)?;
    let mut part = || {
        let mut part = vec![0; number(input)? as usize];
        input.read_exact(&mut part).map(|()| part)
    };
    (count != u32::MAX).then(|| (0..count).map(|_| Ok((part()?, part()?))).collect()).transpose()
}
