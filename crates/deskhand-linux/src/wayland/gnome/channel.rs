//! A connection to the extension. Each request and each answer is one line of JSON.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use deskhand_backend::Hotkey;
use deskhand_base::{ErrorType, Result};
use deskhand_os::spawn;
use rustix::net::RecvFlags;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::wayland::connection::lost;

const PATIENCE: Duration = Duration::from_secs(30);

pub struct Channel(BufReader<UnixStream>);

/// Closes a channel that a thread follows.
pub struct Following(UnixStream);

impl Channel {
    /// The extension listens beside the compositor's own socket, where sandboxed programs cannot reach.
    pub fn open(wayland_socket: &Path) -> Result<Self> {
        let stream = UnixStream::connect(wayland_socket.with_added_extension("deskhand")).map_err(|_| {
            ErrorType::InputUnavailable
                .because("On Wayland, GNOME gives input and screenshots only through deskhand's extension, which is not running.")
                .with_hint(
                    "Run `deskhand wayland install`, then log out and in. GNOME also stops it while the screen is \
                     locked. `snapshot` and `--background` work without it.",
                )
        })?;
        stream.set_read_timeout(Some(PATIENCE)).map_err(lost)?;
        Ok(Self(BufReader::new(stream)))
    }

    pub fn is_open(&self) -> bool {
        let peeked = rustix::net::recv(self.0.get_ref(), &mut [0], RecvFlags::PEEK | RecvFlags::DONTWAIT);
        peeked == Err(rustix::io::Errno::AGAIN)
    }

    pub fn ask<T: DeserializeOwned>(&mut self, request: &Value) -> Result<T> {
        let mut line = format!("{request}\n");
        self.0.get_ref().write_all(line.as_bytes()).map_err(lost)?;
        line.clear();
        self.0.read_line(&mut line).map_err(lost)?;
        let mut answer: Value =
            serde_json::from_str(&line).map_err(|_| lost("deskhand's extension has ended"))?;
        if let Some(cause) = answer["error"].as_str() {
            return Err(ErrorType::InputUnavailable.because(format!("GNOME Shell refused: {cause}")));
        }
        serde_json::from_value(answer["result"].take()).map_err(lost)
    }

    /// What follows an answer that gave its length.
    pub fn read_bytes(&mut self, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).map(|()| bytes).map_err(lost)
    }

    /// Calls `each` on another thread for every further line.
    pub fn follow(self, each: impl Fn() + Send + 'static) -> Result<Following> {
        let stream = self.0.get_ref().try_clone().map_err(lost)?;
        stream.set_read_timeout(None).map_err(lost)?;
        spawn("GNOME events", move || self.0.lines().map_while(io::Result::ok).for_each(|_| each()))?;
        Ok(Following(stream))
    }
}

impl Hotkey for Following {}

impl Drop for Following {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}
