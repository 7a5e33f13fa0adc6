//! Whether a process has read what its display server wrote to it, from the kernel's socket diagnostics.

use std::fs;

use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const NLM_F_REQUEST: u16 = 1;
/// A request flag, and the attribute that holds its answer.
const NAME: (u32, u16) = (0x01, 0);
const PEER: (u32, u16) = (0x04, 2);
const QUEUES: (u32, u16) = (0x10, 4);
/// A netlink header and a `unix_diag_msg`.
const BEFORE_ATTRIBUTES: usize = 32;

/// The inodes of a process's connections to a server whose socket's path contains `server`. Empty if the kernel does not
/// tell.
pub(crate) fn connections(pid: u32, server: &str) -> Vec<u32> {
    let inode = |entry: fs::DirEntry| {
        fs::read_link(entry.path()).ok()?.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()
    };
    let leads_to_a_server = |&inode: &u32| {
        let name = number(inode, PEER).and_then(|peer| attribute(peer, NAME));
        name.is_some_and(|name| String::from_utf8_lossy(&name).contains(server))
    };
    let files = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    files.filter_map(inode).filter(leads_to_a_server).collect()
}

pub(crate) fn unread_bytes(inode: u32) -> Option<u32> {
    number(inode, QUEUES)
}

fn number(inode: u32, wanted: (u32, u16)) -> Option<u32> {
    Some(u32::from_ne_bytes(*attribute(inode, wanted)?.first_chunk()?))
}

fn attribute(inode: u32, (show, wanted): (u32, u16)) -> Option<Vec<u8>> {
    let (family, kind) = (AddressFamily::NETLINK, SocketType::DGRAM);
    let socket =
        rustix::net::socket_with(family, kind, SocketFlags::CLOEXEC, Some(netlink::SOCK_DIAG)).ok()?;
    // A netlink header, and a `unix_diag_req` for any state and with no cookie.
    let request = [
        &40u32.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &NLM_F_REQUEST.to_ne_bytes(),
        &[0; 8],
        &[libc::AF_UNIX as u8, 0, 0, 0],
        &[0xff; 4],
        &inode.to_ne_bytes(),
        &show.to_ne_bytes(),
        &[0xff; 8],
    ];
    rustix::net::send(&socket, &request.concat(), SendFlags::empty()).ok()?;
    let mut reply = [0; 512];
    let (length, _) = rustix::net::recv(&socket, &mut reply, RecvFlags::DONTWAIT).ok()?;
    let half = |bytes: &[u8], at: usize| Some(u16::from_ne_bytes(*bytes.get(at..)?.first_chunk()?));
    let mut rest =
        reply.get(BEFORE_ATTRIBUTES..length).filter(|_| half(&reply, 4) == Some(SOCK_DIAG_BY_FAMILY))?;
    loop {
        let size = usize::from(half(rest, 0)?);
        let value = rest.get(4..size)?;
        if half(rest, 2)? == wanted {
            return Some(value.to_vec());
        }
        rest = rest.get(size.next_multiple_of(4)..)?;
    }
}
