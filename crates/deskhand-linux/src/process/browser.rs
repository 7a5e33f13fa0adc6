//! Waits for a browser's processes to pass a page's changes on to its accessibility tree.
//!
//! A page's own process lays it out and describes it, which can take long. Meanwhile the browser answers at once with the
//! old tree, and nothing says so.

use std::fs;
use std::time::{Duration, Instant};

use deskhand_backend::Progress;
use deskhand_base::Result;
use rustc_hash::FxHashMap;

use super::Stat;
use super::threads::{Thread, numbered};

/// A thread that was never seen asleep for this long is not waited for, since some pages never rest.
const RESTLESS: Duration = Duration::from_secs(3);
const FRAME: Duration = Duration::from_millis(20);
/// A script, its frame, and the frame that describes the page.
const ROUNDS: usize = 3;
const POLL: Duration = Duration::from_millis(1);
/// The argument of a page's process, in Chromium and in Gecko.
const PAGE_MARKS: [&str; 2] = ["--type=renderer", "-contentproc"];
/// The threads that carry messages between processes.
const MESSENGERS: [&str; 4] = ["Chrome_ChildIOT", "Chrome_IOThread", "IPC I/O Child", "IPC I/O Parent"];
/// Pages are started through helper processes, at most this many deep.
const DEPTH: usize = 6;

pub(crate) struct Browser {
    pid: u32,
    /// Whether each process that is running descends from the browser.
    descends: FxHashMap<u32, bool>,
    /// The messenger thread of the browser and of each page's process.
    messengers: FxHashMap<u32, u32>,
    busy_since: FxHashMap<u32, Instant>,
}

impl Browser {
    pub fn new(pid: u32) -> Self {
        let (descends, messengers, busy_since) = Default::default();
        Self { pid, descends, messengers, busy_since }
    }

    /// A page sleeps between a long script and the frame that lays out its changes, so a long wait is followed by another.
    pub fn catch_up(&mut self, progress: &Progress) -> Result<()> {
        for _ in 1..ROUNDS {
            let started = Instant::now();
            self.await_sleep(progress)?;
            if started.elapsed() < FRAME {
                return Ok(());
            }
            progress.pause(FRAME)?;
        }
        self.await_sleep(progress)
    }

    /// Returns once each thread has been seen asleep, in the order in which a change passes through them.
    fn await_sleep(&mut self, progress: &Progress) -> Result<()> {
        let threads = self.threads();
        self.busy_since.retain(|id, _| threads.iter().any(|(_, other)| other == id));
        for (pid, id) in threads {
            loop {
                if Thread::read(pid, id).is_none_or(|thread| thread.is_asleep || thread.is_stopped) {
                    self.busy_since.remove(&id);
                    break;
                }
                if self.busy_since.entry(id).or_insert_with(Instant::now).elapsed() >= RESTLESS {
                    break;
                }
                progress.pause(POLL)?;
            }
        }
        Ok(())
    }

    /// Each as a process and a thread in it.
    fn threads(&mut self) -> Vec<(u32, u32)> {
        let descends = |pid: u32| {
            let parents = std::iter::successors(Some(pid), |pid| Some(Stat::of(*pid)?.parent_pid));
            parents.skip(1).take(DEPTH).any(|parent| parent == self.pid)
        };
        let known = |pid| (pid, self.descends.get(&pid).copied().unwrap_or_else(|| descends(pid)));
        self.descends = numbered("/proc").map(known).collect();
        self.messengers.retain(|pid, _| self.descends.contains_key(pid));
        let descendants = self.descends.iter().filter(|(_, descends)| **descends).map(|(pid, _)| *pid);
        let pages: Vec<u32> =
            descendants.filter(|pid| self.messengers.contains_key(pid) || is_page(*pid)).collect();

        let mut threads: Vec<_> = pages.iter().map(|&pid| (pid, pid)).collect();
        for pid in pages.into_iter().chain([self.pid]) {
            let id = self.messengers.get(&pid).copied().or_else(|| messenger_of(pid));
            self.messengers.extend(id.map(|id| (pid, id)));
            threads.extend(id.map(|id| (pid, id)));
        }
        threads.push((self.pid, self.pid));
        threads
    }
}

fn is_page(pid: u32) -> bool {
    let arguments = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&arguments).split(['\0', ' ']).any(|argument| PAGE_MARKS.contains(&argument))
}

fn messenger_of(pid: u32) -> Option<u32> {
    Thread::all(pid).into_iter().find(|thread| MESSENGERS.contains(&&*thread.name)).map(|thread| thread.id)
}
