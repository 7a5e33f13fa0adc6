//! Learns how a process ends, also one that deskhand did not start.

use std::fs::File;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use deskhand_backend::{Exit, Process, ProcessWatch};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::launch::{self, ChildStatus};
use super::{Stat, error_output};

/// How long to wait for an exiting process to die.
const EXIT_TIME: Duration = Duration::from_secs(2);
/// How long to wait for the reaper thread to report a child's status.
const REAPING_TIME: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(1);

const FAULTS: [(i32, &str); 7] = [
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGSYS, "SIGSYS"),
    (libc::SIGTRAP, "SIGTRAP"),
];
const KILLS: [(i32, &str); 6] = [
    (libc::SIGHUP, "SIGHUP"),
    (libc::SIGINT, "SIGINT"),
    (libc::SIGKILL, "SIGKILL"),
    (libc::SIGPIPE, "SIGPIPE"),
    (libc::SIGQUIT, "SIGQUIT"),
    (libc::SIGTERM, "SIGTERM"),
];

pub(crate) struct Watch {
    process: Process,
    /// Since Linux 6.15 a pidfd keeps the exit status of any process, even after its parent's `wait`.
    pidfd: Option<OwnedFd>,
    /// `Some` if this process is the parent.
    child: Option<ChildStatus>,
    output: Option<File>,
}

impl Watch {
    pub fn of(process: &Process) -> Self {
        let pid = process.pid.try_into().ok().and_then(Pid::from_raw);
        Self {
            process: process.clone(),
            pidfd: pid.and_then(|pid| pidfd_open(pid, PidfdFlags::empty()).ok()),
            child: launch::status_of_child(process.pid),
            output: error_output::of(process.pid),
        }
    }

    fn stat(&self) -> Option<Stat> {
        Stat::of(self.process.pid).filter(|stat| stat.start_time == self.process.start_time)
    }

    fn status(&self) -> Option<ExitStatus> {
        // A zombie's status reads as 0 without permission. The same permission guards the program's path.
        let of_zombie = self.stat().filter(|_| self.process.path.is_some()).and_then(|stat| stat.exit_code);
        let raw = of_zombie.or_else(|| self.pidfd.as_ref().and_then(kept_status));
        raw.map(ExitStatus::from_raw).or_else(|| {
            let child = self.child.as_ref()?;
            wait_until(REAPING_TIME, || child.get().is_some());
            child.get().copied()
        })
    }
}

impl ProcessWatch for Watch {
    fn exit(&self) -> Option<Exit> {
        // A process's connections close a moment before it is dead.
        wait_until(EXIT_TIME, || self.stat().is_none_or(|stat| stat.is_dead || !stat.is_exiting));
        self.stat().is_none_or(|stat| stat.is_dead).then(|| self.status().map_or(Exit::Unknown, exit_of))
    }

    fn error_output(&self) -> String {
        self.output.as_ref().map(error_output::tail).unwrap_or_default()
    }
}

fn wait_until(time: Duration, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() && started.elapsed() < time {
        std::thread::sleep(POLL);
    }
}

fn exit_of(status: ExitStatus) -> Exit {
    let Some(signal) = status.signal() else { return status.code().map_or(Exit::Unknown, Exit::Status) };
    let among = |known: &[(i32, &str)]| {
        known
            .iter()
            .find(|(number, _)| *number == signal)
            .map(|(_, name)| format!("signal {signal} ({name})"))
    };
    match among(&FAULTS) {
        Some(fault) => Exit::Fault(fault),
        None => Exit::Killed(among(&KILLS).unwrap_or_else(|| format!("signal {signal}"))),
    }
}

#[expect(unsafe_code)]
fn kept_status(pidfd: &OwnedFd) -> Option<i32> {
    /// The first 64 bytes of the kernel's `pidfd_info`.
    #[repr(C)]
    #[derive(Default)]
    struct Info {
        mask: u64,
        ids: [u32; 13],
        exit_code: i32,
    }
    const PIDFD_INFO_EXIT: u64 = 1 << 3;
    const PIDFD_GET_INFO: rustix::ioctl::Opcode = rustix::ioctl::opcode::read_write::<Info>(0xFF, 11);
    let mut info = Info { mask: PIDFD_INFO_EXIT, ..Info::default() };
    // SAFETY: the request states the size of `info`, which outlives the call. An older kernel refuses it.
    let result = unsafe { libc::ioctl(pidfd.as_raw_fd(), PIDFD_GET_INFO as _, &raw mut info) };
    (result == 0 && info.mask & PIDFD_INFO_EXIT != 0).then_some(info.exit_code)
}
