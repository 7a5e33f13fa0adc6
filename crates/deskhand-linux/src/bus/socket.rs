//! Whole messages over a Unix socket.

use std::io::{self, ErrorKind, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::str::FromStr;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use zbus::address::Transport;
use zbus::address::transport::UnixSocket;
use zbus::message::PrimaryHeader;
use zbus::{Address, Message};

const HEADER_BYTES: usize = 16;
const READ_BYTES: usize = 64 * 1024;

pub(crate) struct Socket {
    stream: UnixStream,
    incoming: Vec<u8>,
    /// How many bytes of `incoming` have been parsed.
    taken: usize,
    outgoing: Vec<u8>,
    /// The server's answer to authentication comes before any message.
    pub greeted: bool,
}

impl Socket {
    /// Connects to the first address of a `;` list that answers, and queues the authentication.
    pub fn connect(addresses: &str) -> io::Result<Self> {
        let addresses = addresses.split(';').filter(|address| !address.is_empty());
        let mut outcome = Err(io::Error::other("the address is empty"));
        for address in addresses {
            outcome = outcome.or_else(|_| connect_one(address));
        }
        let stream = outcome?;
        stream.set_nonblocking(true)?;
        let user = rustix::process::geteuid().as_raw().to_string();
        let user: String = user.bytes().map(|digit| format!("{digit:02x}")).collect();
        let outgoing = format!("\0AUTH EXTERNAL {user}\r\n").into_bytes();
        Ok(Self { stream, incoming: Vec::new(), taken: 0, outgoing, greeted: false })
    }

    /// A second handle, to write to or shut down while another thread reads.
    pub fn handle(&self) -> io::Result<UnixStream> {
        self.stream.try_clone()
    }

    pub fn queue(&mut self, message: &Message) {
        self.outgoing.extend_from_slice(message.data().bytes());
    }

    /// Writes what it can, and waits up to `timeout` for something to read.
    pub fn exchange(&mut self, timeout: Option<Duration>) -> io::Result<()> {
        self.write_some()?;
        let events = if self.outgoing.is_empty() { PollFlags::IN } else { PollFlags::IN | PollFlags::OUT };
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        match poll(&mut [PollFd::new(&self.stream, events)], timeout.as_ref()) {
            Ok(0) | Err(rustix::io::Errno::INTR) => Ok(()),
            Ok(_) => self.read_some(),
            Err(error) => Err(error.into()),
        }
    }

    /// The next message that has arrived whole.
    pub fn next_message(&mut self) -> io::Result<Option<Message>> {
        while self.greeted {
            let waiting = &self.incoming[self.taken..];
            let Some(header) = waiting.get(..HEADER_BYTES) else { break };
            let (_, length) = PrimaryHeader::parse_with_len(header).map_err(io::Error::other)?;
            let Some(bytes) = waiting.get(..length) else { break };
            let parsed = Message::from_parts(bytes.to_vec(), &mut Vec::new());
            self.taken += length;
            if let Ok(message) = parsed {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }

    fn write_some(&mut self) -> io::Result<()> {
        if !self.outgoing.is_empty() {
            let written = unless_blocked(self.stream.write(&self.outgoing))?;
            self.outgoing.drain(..written.unwrap_or(0));
        }
        Ok(())
    }

    fn read_some(&mut self) -> io::Result<()> {
        self.incoming.drain(..std::mem::take(&mut self.taken));
        if self.incoming.is_empty() {
            self.incoming.shrink_to(READ_BYTES);
        }
        let mut chunk = [0; READ_BYTES];
        match unless_blocked(self.stream.read(&mut chunk))? {
            Some(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Some(count) => self.incoming.extend_from_slice(&chunk[..count]),
            None => {}
        }
        if self.greeted { Ok(()) } else { self.take_greeting() }
    }

    fn take_greeting(&mut self) -> io::Result<()> {
        let Some(end) = self.incoming.windows(2).position(|pair| pair == b"\r\n") else { return Ok(()) };
        if !self.incoming.starts_with(b"OK ") {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "it refused this user"));
        }
        self.taken = end + 2;
        self.greeted = true;
        self.outgoing.extend_from_slice(b"BEGIN\r\n");
        Ok(())
    }
}

fn connect_one(address: &str) -> io::Result<UnixStream> {
    let address = Address::from_str(address).map_err(io::Error::other)?;
    let Transport::Unix(unix) = address.transport() else {
        return Err(io::Error::other("only local sockets are supported"));
    };
    match unix.path() {
        UnixSocket::File(path) => UnixStream::connect(path),
        UnixSocket::Abstract(name) => {
            UnixStream::connect_addr(&SocketAddr::from_abstract_name(name.as_bytes())?)
        }
        _ => Err(io::Error::other("the address is one to listen on")),
    }
}

fn unless_blocked(result: io::Result<usize>) -> io::Result<Option<usize>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(None),
        other => other.map(Some),
    }
}
