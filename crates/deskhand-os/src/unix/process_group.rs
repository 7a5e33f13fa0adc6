//! A child process that can be ended with all that it has started. On Windows a job object does this.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::numbers_in;
use crate::RUN_VARIABLE as VARIABLE;

/// Kills the process group when its input closes, which happens if this process is killed.
const WATCHDOG: &str = "read line; kill -s KILL 0";
const SWEEPS: usize = 8;

/// A process group, plus an environment variable that identifies processes that have left the group.
pub struct ProcessGroup {
    leader: Pid,
    mark: String,
    watchdog: Option<Child>,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        static RUNS: AtomicU64 = AtomicU64::new(0);
        let (run, now) =
            (RUNS.fetch_add(1, Ordering::Relaxed), UNIX_EPOCH.elapsed().unwrap_or_default().as_millis());
        let value = format!("{}-{run}-{now}", std::process::id());
        let child = command.process_group(0).env(VARIABLE, &value).spawn()?;
        let leader = Pid::from_child(&child);
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).env_clear().process_group(leader.as_raw_nonzero().get());
        let watchdog =
            watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        Ok((child, Self { leader, mark: format!("{VARIABLE}={value}"), watchdog }))
    }

    /// Leaves the remaining processes running.
    pub fn release(self) {
        let Some(mut watchdog) = self.watchdog else { return };
        // Kill the watchdog first, because `wait` closes its input.
        let _ = watchdog.kill().and_then(|()| watchdog.wait());
    }

    /// Call before waiting for the leader, so that its pid cannot have been reused.
    pub fn end(&self) {
        let _ = kill_process_group(self.leader, Signal::KILL);
        for _ in 0..SWEEPS {
            let marked = numbers_in("/proc").filter_map(|number| {
                let (pid, environment) =
                    (Pid::from_raw(number)?, fs::read(format!("/proc/{number}/environ")).ok()?);
                environment.split(|&byte| byte == 0).any(|pair| pair == self.mark.as_bytes()).then_some(pid)
            });
            if marked.filter(|&pid| kill_process(pid, Signal::KILL).is_ok()).count() == 0 {
                break;
            }
        }
    }
}
