//! `deskhand desktop -- COMMAND`: runs a command on a private desktop.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use deskhand_backend::Progress;
use deskhand_base::{ErrorType, Result};
use deskhand_client::Signals;
use deskhand_linux::{PrivateDesktop, locate, status_number};
use deskhand_os::Caller;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::Arguments;

/// After a signal, how long the command has to finish, and write its report, before its desktop goes.
const PARTING_TIME: Duration = Duration::from_secs(5);

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let (caller, name) = (Caller::current(), &arguments.command[0]);
    let program = locate(name, &caller)?;
    let signals = Signals::catch()?;
    let desktop = PrivateDesktop::start_with(&caller, &arguments.private.desktop_options())?;
    if let Some(status) = signals.exit_status() {
        return Ok(status);
    }

    let mut command = desktop.command(program);
    command.arg0(name).args(&arguments.command[1..]);
    // A second signal makes many programs quit without tidying up, so each must arrive once. At a terminal the
    // command shares our process group, to be able to read from it, and so gets Ctrl-C itself.
    let at_terminal = File::open("/dev/tty").is_ok();
    if !at_terminal {
        command.process_group(0);
    }
    let mut child = command.spawn().map_err(|error| {
        ErrorType::InvalidParameter.because(format!("{name:?} cannot be started: {error}."))
    })?;
    let pid = Pid::from_child(&child);
    let (sender, ended) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait().map_or(1, status_number)));

    loop {
        if let Ok(status) = ended.recv_timeout(Progress::CHECK_INTERVAL) {
            return Ok(signals.exit_status().unwrap_or(ExitCode::from(u8::try_from(status).unwrap_or(1))));
        }
        let Some(number) = signals.number() else { continue };
        // The command may have ended just now.
        let _ = match Signal::from_named_raw(number.into()).unwrap_or(Signal::TERM) {
            Signal::INT if at_terminal => Ok(()),
            signal if at_terminal => kill_process(pid, signal),
            signal => kill_process_group(pid, signal),
        };
        let _ = ended.recv_timeout(PARTING_TIME);
        return Ok(ExitCode::from(128 + number));
    }
}
