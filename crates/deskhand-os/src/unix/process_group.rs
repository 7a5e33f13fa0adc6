//! A child process that can be ended with all that it has started. On Windows a job object does this.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::numbers_in;
use crate::RUN_VARIABLE as VARIABLE;

/// It ends its process group when its input closes, as it does if this process is killed.
const WARDEN: &str = "read line; kill -s KILL 0";
const SWEEPS: usize = 8;

/// A process group, and a variable that gives away those who have left the group.
pub struct ProcessGroup {
    leader: Pid,
    mark: String,
    warden: Option<Child>,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        static RUNS: AtomicU64 = AtomicU64::new(0);
        let (run, now) =
            (RUNS.fetch_add(1, Ordering::Relaxed), UNIX_EPOCH.elapsed().unwrap_or_default().as_millis());
        let value = format!("{}-{run}-{now}", std::process::id());
        let child = command.process_group(0).env(VARIABLE, &value).spawn()?;
        let leader = Pid::from_child(&child);
        let mut warden = Command::new("/bin/sh");
        warden.args(["-c", WARDEN]).env_clear().process_group(leader.as_raw_nonzero().get());
        let warden = warden.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        Ok((child, Self { leader, mark: format!("{VARIABLE}={value}"), warden }))
    }

    /// Lets what is still running live on.
    pub fn release(self) {
        let Some(mut warden) = self.warden else { return };
        // Before `wait` closes its input.
        let _ = warden.kill().and_then(|()| warden.wait());
    }

    /// Call it before the leader is waited for, so that its number cannot have passed to another.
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
