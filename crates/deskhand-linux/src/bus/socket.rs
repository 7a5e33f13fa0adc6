//! Whole messages over a Unix socket.

use std::io::{self, ErrorKind, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::str::FromStr;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, recvmsg, sendmsg,
};
use zbus::address::Transport;
use zbus::address::transport::UnixSocket;
use zbus::message::PrimaryHeader;
use zbus::{Address, Message};

const HEADER_BYTES: usize = 16;
const READ_BYTES: usize = 64 * 1024;
/// Room for the files that come or go with one read or write.
const FILE_SPACE: usize = rustix::cmsg_space!(ScmRights(16));

pub(crate) struct Socket {
    stream: UnixStream,
    incoming: Vec<u8>,
    /// How many bytes of `incoming` have been parsed.
    taken: usize,
    outgoing: Vec<u8>,
    incoming_files: Vec<OwnedFd>,
    outgoing_files: Vec<OwnedFd>,
    /// The server's answer to authentication comes before any message.
    pub greeted: bool,
}

impl AsFd for Socket {
    fn as_fd(&self) -> std::os::fd::BorrowedFd<'_> {
        self.stream.as_fd()
    }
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
        let outgoing = format!("\0AUTH EXTERNAL {user}\r\nNEGOTIATE_UNIX_FD\r\n").into_bytes();
        let (incoming, incoming_files, outgoing_files) = Default::default();
        Ok(Self { stream, incoming, taken: 0, outgoing, incoming_files, outgoing_files, greeted: false })
    }

    /// A second handle, to write to or shut down while another thread reads.
    pub fn handle(&self) -> io::Result<UnixStream> {
        self.stream.try_clone()
    }

    pub fn queue(&mut self, message: &Message) {
        self.outgoing.extend_from_slice(message.data().bytes());
        self.outgoing_files
            .extend(message.data().fds().iter().flat_map(|it| it.as_fd().try_clone_to_owned()));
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
            // One answer can be tens of megabytes, and is then not copied.
            let bytes = if self.taken == 0 && length > READ_BYTES {
                let rest = self.incoming.split_off(length);
                std::mem::replace(&mut self.incoming, rest)
            } else {
                self.taken += length;
                bytes.to_vec()
            };
            let parsed = Message::from_parts(bytes, &mut self.incoming_files);
            if let Ok(message) = parsed {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }

    fn write_some(&mut self) -> io::Result<()> {
        if !self.outgoing.is_empty() {
            let files: Vec<_> = self.outgoing_files.iter().map(AsFd::as_fd).collect();
            let mut space = [MaybeUninit::uninit(); FILE_SPACE];
            let mut control = SendAncillaryBuffer::new(&mut space);
            if !files.is_empty() {
                control.push(SendAncillaryMessage::ScmRights(&files));
            }
            let sent =
                sendmsg(&self.stream, &[IoSlice::new(&self.outgoing)], &mut control, SendFlags::NOSIGNAL);
            if let Some(written) = unless_blocked(sent)? {
                self.outgoing.drain(..written);
                self.outgoing_files.clear();
            }
        }
        Ok(())
    }

    fn read_some(&mut self) -> io::Result<()> {
        self.incoming.drain(..std::mem::take(&mut self.taken));
        if self.incoming.is_empty() {
            self.incoming.shrink_to(READ_BYTES);
        }
        let (mut chunk, mut space) = ([0; READ_BYTES], [MaybeUninit::uninit(); FILE_SPACE]);
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let read =
            recvmsg(&self.stream, &mut [IoSliceMut::new(&mut chunk)], &mut control, RecvFlags::CMSG_CLOEXEC);
        for message in control.drain() {
            if let RecvAncillaryMessage::ScmRights(files) = message {
                self.incoming_files.extend(files);
            }
        }
        match unless_blocked(read.map(|read| read.bytes))? {
            Some(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Some(count) => self.incoming.extend_from_slice(&chunk[..count]),
            None => {}
        }
        if self.greeted { Ok(()) } else { self.take_greeting() }
    }

    fn take_greeting(&mut self) -> io::Result<()> {
        let mut ends = (0..).zip(self.incoming.windows(2)).filter(|(_, pair)| pair == b"\r\n");
        if ends.next().is_some() && !self.incoming.starts_with(b"OK ") {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "it refused this user"));
        }
        // The second line says whether files can be passed.
        let Some((end, _)) = ends.next() else { return Ok(()) };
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

fn unless_blocked(result: rustix::io::Result<usize>) -> io::Result<Option<usize>> {
    match result.map_err(io::Error::from) {
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(None),
        other => other.map(Some),
    }
}
