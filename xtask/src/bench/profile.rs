//! Which programs used the processor while a command ran.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, SystemTime};
use std::{fmt, fs};

use anyhow::{Result, anyhow};

use super::finding::ms;
use super::process::children_time;

/// The timed process, with the children that it waited for.
const COMMAND: &str = "the command";
const SHOWN: usize = 4;
const LEAST_SHOWN: Duration = Duration::from_millis(1);

/// The processor time of every process so far.
pub struct Sample {
    processes: HashMap<u32, (String, Duration)>,
    ended_children: Duration,
}

impl Sample {
    pub fn take() -> Self {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let processes = pids.filter(|pid| *pid != std::process::id()).filter_map(|pid| {
            let program = fs::read_to_string(format!("/proc/{pid}/comm")).ok()?;
            Some((pid, (program.trim().to_owned(), exact_processor_time(pid)?)))
        });
        Self { processes: processes.collect(), ended_children: children_time().unwrap_or_default() }
    }

    /// A process that has ended meanwhile counts only if it was the command's.
    pub fn since(&self, before: &Self) -> Profile {
        let command = self.ended_children.saturating_sub(before.ended_children);
        let mut programs = BTreeMap::from([(COMMAND.to_owned(), command)]);
        for (pid, (program, time)) in &self.processes {
            let earlier = before.processes.get(pid).map_or(Duration::ZERO, |earlier| earlier.1);
            *programs.entry(program.clone()).or_default() += time.saturating_sub(earlier);
        }
        Profile(programs)
    }
}

/// `/proc` counts only hundredths of a second for a process, and forgets a thread that has ended.
#[cfg(target_os = "linux")]
fn exact_processor_time(pid: u32) -> Option<Duration> {
    let clock = nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(pid.try_into().ok()?)).ok()?;
    clock.now().ok().map(Duration::from)
}

#[cfg(not(target_os = "linux"))]
fn exact_processor_time(_: u32) -> Option<Duration> {
    None
}

/// Processor time by program.
#[derive(Default)]
pub struct Profile(BTreeMap<String, Duration>);

/// Samples taken all through some work, for programs that start and end within it.
pub struct Recording(Vec<(SystemTime, Profile)>);

impl Recording {
    /// The sampling takes processor time itself, so use it for a run that is not timed.
    pub fn of<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<(T, Self)> {
        const INTERVAL: Duration = Duration::from_millis(5);
        let take = || Sample { ended_children: Duration::ZERO, ..Sample::take() };
        std::thread::scope(|scope| {
            let (mut before, mut intervals, working) = (take(), Vec::new(), scope.spawn(work));
            while !working.is_finished() {
                std::thread::sleep(INTERVAL);
                let now = take();
                intervals.push((SystemTime::now() - INTERVAL / 2, now.since(&before)));
                before = now;
            }
            Ok((working.join().map_err(|_| anyhow!("the profiled run panicked"))??, Self(intervals)))
        })
    }

    pub fn profile(self, counts: impl Fn(SystemTime) -> bool) -> Profile {
        let mut sum = Profile::default();
        for (program, time) in self.0.into_iter().filter(|(at, _)| counts(*at)).flat_map(|(_, it)| it.0) {
            *sum.0.entry(program).or_default() += time;
        }
        sum
    }
}

/// Waits until all programs together use under a tenth of a core, or for a minute.
pub fn await_quiet_machine() {
    const SPAN: Duration = Duration::from_secs(1);
    for _ in 0..60 {
        let before = Sample::take();
        std::thread::sleep(SPAN);
        if Sample::take().since(&before).0.values().sum::<Duration>() < SPAN / 10 {
            break;
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut busiest: Vec<_> = self.0.iter().filter(|(_, time)| **time >= LEAST_SHOWN).collect();
        busiest.sort_by_key(|(_, time)| Reverse(**time));
        let parts = busiest.into_iter().take(SHOWN).map(|(program, time)| format!("{program} {}", ms(*time)));
        formatter.write_str(&parts.collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_has_the_time_that_its_processes_gained() {
        let sample = |processes: &[(u32, &str, u64)], children| Sample {
            processes: processes
                .iter()
                .map(|&(id, name, time)| (id, (name.into(), Duration::from_millis(time))))
                .collect(),
            ended_children: Duration::from_millis(children),
        };
        let before = sample(&[(1, "form", 100), (2, "bus", 50), (3, "ended", 70)], 500);
        let after = sample(&[(1, "form", 130), (4, "form", 5), (2, "bus", 50)], 510);
        assert_eq!(after.since(&before).to_string(), "form 35.0 ms, the command 10.0 ms");
    }
}
