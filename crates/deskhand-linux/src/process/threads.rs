//! What `/proc` tells of a process's threads, and of what else can wake its event loop.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use rustc_hash::FxHashSet;
use rustix::time::{ClockId, clock_gettime};

use super::Stat;

/// Stands for a wait that has no timeout.
const FOR_EVER: Duration = Duration::from_secs(3600);

/// Two equal readings of a sleeping thread mean that it did not wake between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Thread {
    pub id: u32,
    pub name: String,
    pub is_asleep: bool,
    pub is_stopped: bool,
    pub times_slept: u64,
}

impl Thread {
    pub fn read(pid: u32, id: u32) -> Option<Self> {
        let status = fs::read(format!("/proc/{pid}/task/{id}/status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        let state = field("State:")?.chars().next().filter(|&state| state != 'Z')?;
        Some(Self {
            id,
            name: field("Name:")?.to_owned(),
            is_asleep: state == 'S',
            is_stopped: matches!(state, 'T' | 't'),
            times_slept: field("voluntary_ctxt_switches:")?.parse().ok()?,
        })
    }

    pub fn all(pid: u32) -> Vec<Self> {
        numbered(format!("/proc/{pid}/task")).filter_map(|id| Self::read(pid, id)).collect()
    }
}

pub(crate) enum Wait {
    /// The thread is in `poll` or `ppoll`, which it called with this timeout.
    Poll(Duration),
    /// The kernel tells this only to a process that may debug the other.
    Hidden,
}

/// `None` if the thread runs, or sleeps in another call.
pub(crate) fn wait_of_main_thread(pid: u32) -> Option<Wait> {
    let Ok(call) = fs::read_to_string(format!("/proc/{pid}/syscall")) else { return Some(Wait::Hidden) };
    let mut words = call.split(' ');
    let number = words.next().and_then(|number| number.parse::<libc::c_long>().ok());
    let timeout = words.nth(2).and_then(hexadecimal);
    Some(match number.zip(timeout)? {
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_poll, ms) => Wait::Poll(u64::try_from(ms as i32).map_or(FOR_EVER, Duration::from_millis)),
        (libc::SYS_ppoll, 0) => Wait::Poll(FOR_EVER),
        (libc::SYS_ppoll, address) => {
            timespec_at(pid, address).map_or(Wait::Hidden, |it| Wait::Poll(it.min(FOR_EVER)))
        }
        _ => return None,
    })
}

fn timespec_at(pid: u32, address: u64) -> Option<Duration> {
    let mut fields = [[0; 8]; 2];
    File::open(format!("/proc/{pid}/mem")).ok()?.read_exact_at(fields.as_flattened_mut(), address).ok()?;
    let [seconds, nanoseconds] = fields.map(u64::from_ne_bytes);
    Some(Duration::from_secs(seconds).saturating_add(Duration::from_nanos(nanoseconds)))
}

fn hexadecimal(word: &str) -> Option<u64> {
    u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()
}

/// Whether the thread sleeps on a lock or a condition, with no timeout that is near. A pool's threads do between jobs.
pub(crate) fn awaits_work(pid: u32, id: u32) -> bool {
    const FAR: Duration = Duration::from_secs(5);
    let call = fs::read_to_string(format!("/proc/{pid}/task/{id}/syscall")).unwrap_or_default();
    let mut words = call.split(' ');
    let is_futex = words.next().and_then(|number| number.parse().ok()) == Some(libc::SYS_futex);
    let arguments: Vec<u64> = words.map_while(hexadecimal).collect();
    let (true, &[_, operation, _, timeout, ..]) = (is_futex, &arguments[..]) else { return false };
    let is_realtime = operation as i32 & libc::FUTEX_CLOCK_REALTIME != 0;
    let clock = if is_realtime { ClockId::Realtime } else { ClockId::Monotonic };
    let now = match operation as i32 & libc::FUTEX_CMD_MASK {
        libc::FUTEX_WAIT => Duration::ZERO,
        libc::FUTEX_WAIT_BITSET => clock_gettime(clock).try_into().unwrap_or_default(),
        _ => return false,
    };
    timeout == 0 || timespec_at(pid, timeout).is_some_and(|until| until > now + FAR)
}

/// Whether it holds a network socket, or a kernel timer that is set. So too if its files cannot be listed.
pub(crate) fn has_outside_sources(pid: u32) -> bool {
    let is_outside =
        |file: fs::DirEntry| match &*fs::read_link(file.path()).unwrap_or_default().to_string_lossy() {
            "anon_inode:[timerfd]" => {
                is_timer_set(&Path::new(&format!("/proc/{pid}/fdinfo")).join(file.file_name()))
            }
            target => target.starts_with("socket:") && is_network_socket(&file.path()),
        };
    fs::read_dir(format!("/proc/{pid}/fd")).map_or(true, |files| files.flatten().any(is_outside))
}

/// Libraries such as libusb keep a timer for as long as the program runs, and seldom set it.
fn is_timer_set(info: &Path) -> bool {
    let info = fs::read_to_string(info).unwrap_or_default();
    !["ticks: 0", "it_value: (0, 0)"].iter().all(|unset| info.lines().any(|line| line == *unset))
}

fn is_network_socket(file: &Path) -> bool {
    let mut protocol = [0; 32];
    let is_read = rustix::fs::getxattr(file, "system.sockprotoname", &mut protocol[..]).is_ok();
    !is_read || !(protocol.starts_with(b"UNIX") || protocol.starts_with(b"NETLINK"))
}

/// Tells whether a process has children. Not every kernel lists them, so each new process is asked for its parent.
#[derive(Default)]
pub(crate) struct Children {
    unrelated: FxHashSet<u32>,
}

impl Children {
    pub fn exist(&mut self, parent: u32) -> bool {
        let is_child = |pid: &u32| {
            !self.unrelated.contains(pid)
                && Stat::of(*pid).is_some_and(|stat| stat.parent_pid == parent && !stat.is_dead)
        };
        let (children, unrelated): (FxHashSet<u32>, _) = numbered("/proc").partition(is_child);
        self.unrelated = unrelated;
        !children.is_empty()
    }
}

pub(super) fn numbered(folder: impl AsRef<Path>) -> impl Iterator<Item = u32> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}
