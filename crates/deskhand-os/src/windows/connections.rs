//! The owner of a connection on loopback.

use windows::Win32::Foundation::HANDLE;
use windows::Win32::NetworkManagement::IpHelper::{GetExtendedTcpTable, TCP_TABLE_OWNER_PID_CONNECTIONS};
use windows::Win32::Security::{EqualSid, GetTokenInformation, TOKEN_QUERY, TOKEN_USER, TokenUser};
use windows::Win32::System::Threading::{OpenProcess, OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION};
use windows::core::Owned;

const AF_INET: u32 = 2;
/// A row of the table: its state, each end's address and port, and its process.
const ROW_WORDS: usize = 6;
const INSUFFICIENT_BUFFER: u32 = 122;

/// Whether the connection to this process's loopback `port` from the port `peer` is known to be this user's.
pub fn is_own_user(port: u16, peer: u16) -> bool {
    let (table, loopback) = (table().unwrap_or_default(), u32::from_ne_bytes([127, 0, 0, 1]));
    let is_port = |word: u32, port: u16| word as u16 == port.to_be();
    let rows = table
        .get(1..)
        .unwrap_or_default()
        .chunks_exact(ROW_WORDS)
        .take(table.first().map_or(0, |count| *count as usize));
    let callers: Vec<u32> = rows
        .filter(|row| is_port(row[2], peer) && row[3] == loopback && is_port(row[4], port))
        .map(|row| row[5])
        .collect();
    let Some(own) = user_of(std::process::id()) else { return false };
    // SAFETY: each buffer holds a `TOKEN_USER`, is aligned for one, and outlives the call.
    let is_same = |other: Vec<usize>| unsafe {
        EqualSid(
            (*own.as_ptr().cast::<TOKEN_USER>()).User.Sid,
            (*other.as_ptr().cast::<TOKEN_USER>()).User.Sid,
        )
        .is_ok()
    };
    !callers.is_empty() && callers.into_iter().all(|pid| user_of(pid).is_some_and(is_same))
}

fn table() -> Option<Vec<u32>> {
    let mut bytes = 16 << 10;
    loop {
        let mut words = vec![0_u32; bytes as usize / 4 + 1];
        // SAFETY: `bytes` is at most the buffer's size.
        match unsafe {
            GetExtendedTcpTable(
                Some(words.as_mut_ptr().cast()),
                &raw mut bytes,
                false,
                AF_INET,
                TCP_TABLE_OWNER_PID_CONNECTIONS,
                0,
            )
        } {
            0 => return Some(words),
            INSUFFICIENT_BUFFER => {}
            _ => return None,
        }
    }
}

/// A buffer that starts with the process's `TOKEN_USER`.
fn user_of(pid: u32) -> Option<Vec<usize>> {
    let (mut token, mut buffer, mut used) = (HANDLE::default(), vec![0_usize; 64], 0);
    // SAFETY: both handles are new and closed once, and the size is the buffer's.
    unsafe {
        let process = Owned::new(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, pid).ok()?);
        OpenProcessToken(*process, TOKEN_QUERY, &raw mut token).ok()?;
        let token = Owned::new(token);
        GetTokenInformation(
            *token,
            TokenUser,
            Some(buffer.as_mut_ptr().cast()),
            size_of_val(&buffer[..]) as u32,
            &raw mut used,
        )
        .ok()?;
    }
    Some(buffer)
}
