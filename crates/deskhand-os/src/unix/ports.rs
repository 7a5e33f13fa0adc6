//! Blocks new connections to a program that can listen only on TCP ports that every local user can reach.
//!
//! Each listening socket is set to require a TCP signature (RFC 2385) with a discarded random key. Established and
//! outgoing connections are unaffected. A socket filter would work too, but new kernels allow that only to root.

use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::{fs, io};

use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, geteuid, pidfd_getfd, pidfd_open};
use rustix::rand::{GetRandomFlags, getrandom};

use super::numbers_in;

/// States of a socket, as `/proc/net/tcp` gives them.
const CONNECTING: &str = "02";
const LISTENING: &str = "0A";

/// The addresses that a process group listens on, as the kernel prints them.
pub struct Ports(Vec<Listener>);

struct Listener {
    pid: Pid,
    descriptor: RawFd,
    address: String,
}

impl Ports {
    pub fn of_group(group: u32) -> io::Result<Self> {
        let table = read_table()?;
        let listening: Vec<_> = rows(&table).filter(|row| row.state == LISTENING).collect();
        let is_member = |pid: &i32| group_of(*pid) == group.cast_signed();
        let mut listeners = Vec::new();
        for pid in numbers_in("/proc").filter(is_member).filter_map(Pid::from_raw) {
            let folder = format!("/proc/{}/fd", pid.as_raw_pid());
            for descriptor in numbers_in(&folder) {
                let file = fs::read_link(format!("{folder}/{descriptor}")).unwrap_or_default();
                let row =
                    listening.iter().find(|row| file.as_os_str() == &*format!("socket:[{}]", row.inode));
                listeners.extend(row.map(|row| Listener { pid, descriptor, address: row.local.to_owned() }));
            }
        }
        Ok(Self(listeners))
    }

    /// Needs Linux 5.6 with TCP signatures, and ptrace rights over the child, which containers often withhold.
    pub fn shut(&self) -> io::Result<()> {
        if self.0.is_empty() {
            return Err(io::Error::other("no process that deskhand started listens there"));
        }
        self.0.iter().try_for_each(|Listener { pid, descriptor, .. }| {
            let process = pidfd_open(*pid, PidfdFlags::empty())?;
            demand_signature(&pidfd_getfd(process, *descriptor, PidfdGetfdFlags::empty())?)
        })
    }

    /// The id of another user who is connected to one of the ports.
    pub fn other_user(&self) -> io::Result<Option<u32>> {
        let table = read_table()?;
        Ok(self.0.iter().find_map(|listener| other_user(&table, &listener.address, geteuid().as_raw())))
    }
}

/// Not rustix's `getpgid`, which panics on the group 0 of the kernel's threads.
#[expect(unsafe_code)]
fn group_of(pid: i32) -> i32 {
    // SAFETY: takes no pointer.
    unsafe { libc::getpgid(pid) }
}

fn other_user(table: &str, address: &str, own: u32) -> Option<u32> {
    // The IPv6 form of an IPv4 address ends with it. A socket that its process has closed has no inode and no owner.
    let mut clients = rows(table).filter(|row| row.remote.ends_with(address) && row.inode != "0");
    clients.find(|row| row.state != CONNECTING && row.user != own).map(|row| row.user)
}

/// Whether another user connects to this process's loopback `port` from the port `peer`. Every user can read a link in
/// the command line of the browser that opens it.
pub fn is_another_user(port: u16, peer: u16) -> bool {
    read_table().is_ok_and(|table| shows_another_user(&table, port, peer, geteuid().as_raw()))
}

/// Like `is_another_user`, but it is true only if the connection is known to be this user's, or root's.
pub fn is_own_user(port: u16, peer: u16) -> bool {
    read_table().is_ok_and(|table| {
        callers(&table, port, peer).next().is_some()
            && !shows_another_user(&table, port, peer, geteuid().as_raw())
    })
}

fn shows_another_user(table: &str, port: u16, peer: u16, own: u32) -> bool {
    // Root can do anything anyway, and WSL relays a browser on Windows as root.
    callers(table, port, peer).any(|row| row.user != 0 && row.user != own)
}

/// A socket that its process has closed has no inode, and is listed as root's.
fn callers(table: &str, port: u16, peer: u16) -> impl Iterator<Item = Row<'_>> {
    let (own_end, peer_end) = (format!("0100007F:{port:04X}"), format!(":{peer:04X}"));
    rows(table).filter(move |row| {
        row.local.ends_with(&peer_end) && row.remote.ends_with(&own_end) && row.inode != "0"
    })
}

struct Row<'a> {
    local: &'a str,
    remote: &'a str,
    state: &'a str,
    user: u32,
    inode: &'a str,
}

fn read_table() -> io::Result<String> {
    // A kernel without IPv6 lacks `tcp6`.
    Ok(fs::read_to_string("/proc/net/tcp")? + &fs::read_to_string("/proc/net/tcp6").unwrap_or_default())
}

fn rows(table: &str) -> impl Iterator<Item = Row<'_>> {
    table.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, remote, state, _, _, _, user, _, inode, ..] => {
            Some(Row { local, remote, state, user: user.parse().ok()?, inode })
        }
        _ => None,
    })
}

/// The kernel's `tcp_md5sig`.
#[repr(C)]
struct SigningKey {
    family: libc::sa_family_t,
    address: [u8; 126],
    flags: u8,
    prefix_length: u8,
    key_length: u16,
    interface: i32,
    key: [u8; 80],
}

#[expect(unsafe_code)]
fn demand_signature(socket: &OwnedFd) -> io::Result<()> {
    /// With a prefix of no length, the key is for every peer.
    const HAS_PREFIX: u8 = 1;
    let mut key = [0; 80];
    let key_length = getrandom(&mut key, GetRandomFlags::empty())? as u16;
    let family = libc::AF_INET as libc::sa_family_t;
    let key = SigningKey {
        family,
        address: [0; 126],
        flags: HAS_PREFIX,
        prefix_length: 0,
        key_length,
        interface: 0,
        key,
    };
    let (option, size) = ((&raw const key).cast(), size_of_val(&key) as libc::socklen_t);
    // SAFETY: the socket and the key outlive the call, which copies `size` bytes.
    let status = unsafe {
        libc::setsockopt(socket.as_raw_fd(), libc::IPPROTO_TCP, libc::TCP_MD5SIG_EXT, option, size)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_living_connection_of_another_user_counts() {
        let row = |remote: &str, state: &str, user: u32, inode: u32| {
            let row = format!(" 1: 0100007F:C000 {remote} {state} 0:0 00:0 0 {user} 0 {inode} 1");
            other_user(&row, "0100007F:1F90", 1000)
        };
        assert_eq!(row("0100007F:1F90", "01", 1001, 7), Some(1001));
        assert_eq!(row("0000000000000000FFFF00000100007F:1F90", "05", 1001, 7), Some(1001));
        assert_eq!(row("0100007F:1F90", "01", 1000, 7), None);
        assert_eq!(row("0100007F:1F91", "01", 1001, 7), None);
        assert_eq!(row("0100007F:1F90", CONNECTING, 1001, 7), None);
        assert_eq!(row("0100007F:1F90", "06", 0, 0), None);
    }

    #[test]
    fn only_another_users_connection_is_foreign() {
        let table = "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid
            1: 0100007F:A001 0100007F:1F90 01 00000000:00000000 00:00000000 00000000  1000 0 2
            2: 0100007F:A002 0100007F:1F90 01 00000000:00000000 00:00000000 00000000  1001 0 3
            3: 0100007F:A003 0100007F:1F90 01 00000000:00000000 00:00000000 00000000     0 0 4
            0: 0000000000000000FFFF00000100007F:A004 0000000000000000FFFF00000100007F:1F90 01 0:0 00:0 0 1001 0 5";
        let foreign =
            [0xA001, 0xA002, 0xA003, 0xA004].map(|peer| shows_another_user(table, 8080, peer, 1000));
        assert_eq!(foreign, [false, true, false, true]);
    }
}
