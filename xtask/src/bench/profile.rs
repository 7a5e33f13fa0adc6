//! Which programs used the processor while a command ran.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs};

use super::finding::ms;
use super::process::children_time;

/// The timed process, with the children that it waited for.
const COMMAND: &str = "the command";
const SHOWN: usize = 4;
const LEAST_SHOWN: Duration = Duration::from_millis(1);

/// The processor time of every thread so far. `schedstat` counts nanoseconds, where `stat` counts hundredths of a second.
pub struct Sample {
    threads: HashMap<PathBuf, (String, Duration)>,
    ended_children: Duration,
}

impl Sample {
    pub fn take() -> Self {
        let own = std::process::id();
        let is_other = |path: &PathBuf| number_of(path).is_some_and(|pid| pid != own);
        let threads = entries(Path::new("/proc")).filter(is_other).flat_map(|process| {
            let program = fs::read_to_string(process.join("comm")).unwrap_or_default().trim().to_owned();
            entries(&process.join("task")).filter_map(move |thread| {
                let nanoseconds =
                    fs::read_to_string(thread.join("schedstat")).ok()?.split(' ').next()?.parse().ok()?;
                Some((thread, (program.clone(), Duration::from_nanos(nanoseconds))))
            })
        });
        Self { threads: threads.collect(), ended_children: children_time().unwrap_or_default() }
    }

    /// A thread that has ended meanwhile counts only if it was the command's.
    pub fn since(self, before: &Self) -> Profile {
        let command = self.ended_children.saturating_sub(before.ended_children);
        let mut programs = BTreeMap::from([(COMMAND.to_owned(), command)]);
        for (thread, (program, time)) in self.threads {
            let earlier = before.threads.get(&thread).map_or(Duration::ZERO, |earlier| earlier.1);
            *programs.entry(program).or_default() += time.saturating_sub(earlier);
        }
        Profile(programs)
    }
}

/// Processor time by program.
#[derive(Default)]
pub struct Profile(BTreeMap<String, Duration>);

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut busiest: Vec<_> = self.0.iter().filter(|(_, time)| **time >= LEAST_SHOWN).collect();
        busiest.sort_by_key(|(_, time)| Reverse(**time));
        let parts = busiest.into_iter().take(SHOWN).map(|(program, time)| format!("{program} {}", ms(*time)));
        formatter.write_str(&parts.collect::<Vec<_>>().join(", "))
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn number_of(path: &Path) -> Option<u32> {
    path.file_name()?.to_str()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_has_the_time_that_its_threads_gained() {
        let sample = |threads: &[(&str, &str, u64)], children| Sample {
            threads: threads
                .iter()
                .map(|&(id, name, time)| (id.into(), (name.into(), Duration::from_millis(time))))
                .collect(),
            ended_children: Duration::from_millis(children),
        };
        let before = sample(&[("1", "form", 100), ("2", "bus", 50), ("3", "ended", 70)], 500);
        let after = sample(&[("1", "form", 130), ("4", "form", 5), ("2", "bus", 50)], 510);
        assert_eq!(after.since(&before).to_string(), "form 35.0 ms, the command 10.0 ms");
    }
}
