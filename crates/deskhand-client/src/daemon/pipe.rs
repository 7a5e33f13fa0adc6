//! The daemon's address on Windows: a named pipe that only this user can open.

use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::sync::mpsc;
use std::time::Duration;

use deskhand_os::Caller;
pub use interprocess::local_socket::Stream;
use interprocess::local_socket::traits::{Listener as _, Stream as _, StreamCommon};
use interprocess::local_socket::{self, GenericNamespaced, ListenerOptions, ToNsName};
use interprocess::os::windows::local_socket::ListenerOptionsExt;
use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use widestring::U16CString;

/// A virus scanner may hold a new process for some seconds.
const START_TIME: Duration = Duration::from_secs(20);

pub struct Address {
    name: String,
}

impl Address {
    pub fn of(caller: &Caller) -> io::Result<Self> {
        Ok(Self { name: format!("deskhand-{}", super::key(caller, &deskhand_windows::desktop_key())?) })
    }

    /// Anyone can create a pipe of any name, and requests carry the caller's environment.
    pub fn connect(&mut self) -> io::Result<Stream> {
        let stream = Stream::connect(self.name.as_str().to_ns_name::<GenericNamespaced>()?)?;
        if !stream.peer_creds()?.pid().is_some_and(deskhand_windows::is_same_user) {
            return Err(io::Error::other(format!("the pipe {} belongs to another user", self.name)));
        }
        Ok(stream)
    }

    /// Returns once the new daemon has opened its pipe, or has found another daemon's. The daemon signals that by
    /// connecting to a pipe of this client's.
    pub fn start(&self, caller: &Caller) -> io::Result<()> {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let ready_name = format!("{}-{}-{now}", self.name, std::process::id());
        let ready = listen(&ready_name)?;
        let program = std::env::current_exe()?;
        // Windows cannot remove a process's working folder.
        let directory = program.ancestors().last().unwrap_or(&program).to_owned();
        let words = ["daemon".to_owned(), "serve".to_owned(), self.name.clone(), ready_name];
        deskhand_windows::spawn_detached(
            &program,
            &words,
            &Caller { directory, ..caller.with_user_variables() },
        )
        .map_err(io::Error::other)?;
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || sender.send(ready.accept().map(drop)))?;
        receiver.recv_timeout(START_TIME).map_err(|_| io::Error::other("it did not start"))?
    }
}

pub struct Listener {
    listener: local_socket::Listener,
    name: String,
    _claim: File,
}

impl Listener {
    /// `words` are those that `Address::start` gave.
    pub fn open(words: &[String]) -> io::Result<Self> {
        let [name, ready_name] = words else { return Err(io::ErrorKind::InvalidInput.into()) };
        let opened = claim(name).and_then(|claim| Ok((listen(name)?, claim)));
        // The client closes its end when it has seen this connection, and not before.
        if let Ok(mut ready) = Stream::connect(ready_name.as_str().to_ns_name::<GenericNamespaced>()?) {
            let _ = io::copy(&mut ready, &mut io::sink());
        }
        opened.map(|(listener, _claim)| Self { listener, name: name.clone(), _claim })
    }

    pub fn accept(&self) -> io::Result<Stream> {
        self.listener.accept()
    }

    pub fn address(&self) -> String {
        format!(r"\\.\pipe\{}", self.name)
    }

    /// Nobody else can remove a pipe.
    pub fn is_reachable(&self) -> bool {
        true
    }

    /// A pipe is removed when its process ends.
    pub fn unlink(&self) {}
}

/// Only one process at a time can hold this file open. Being a pipe's first instance is not relied on for that.
fn claim(name: &str) -> io::Result<File> {
    const DELETE_ON_CLOSE: u32 = 0x0400_0000;
    let path = std::env::temp_dir().join(format!("{name}.lock"));
    File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .share_mode(0)
        .custom_flags(DELETE_ON_CLOSE)
        .open(path)
}

fn listen(name: &str) -> io::Result<local_socket::Listener> {
    let rights = deskhand_windows::private_pipe_sddl().map_err(io::Error::other)?;
    let rights = SecurityDescriptor::deserialize(&U16CString::from_str_truncate(rights))?;
    ListenerOptions::new()
        .name(name.to_ns_name::<GenericNamespaced>()?)
        .security_descriptor(rights)
        .create_sync()
}
