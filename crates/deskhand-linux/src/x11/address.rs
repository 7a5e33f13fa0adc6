//! Where a caller's X server listens, and the cookie that it asks for.

use std::io;
use std::net::{TcpStream, ToSocketAddrs};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;
use x11rb::rust_connection::DefaultStream;

pub(crate) const COOKIE_SCHEME: &[u8] = b"MIT-MAGIC-COOKIE-1";
const FAMILY_LOCAL: u16 = 256;
const FAMILY_ANY: u16 = 0xffff;
const FIRST_TCP_PORT: u16 = 6000;
const TCP_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub(super) struct Address {
    /// The value of `DISPLAY`.
    pub name: String,
    pub screen: usize,
    host: String,
    number: u16,
    authority: Option<PathBuf>,
}

impl Address {
    pub fn of(caller: &Caller) -> Result<Self> {
        let name = caller.variable("DISPLAY").ok_or_else(|| no_desktop("DISPLAY is not set."))?;
        let (host, number, screen) = parse(name)
            .ok_or_else(|| no_desktop(format!("DISPLAY is {name:?}, which does not name an X display.")))?;
        let authority = match caller.variable("XAUTHORITY") {
            Some(path) => Some(caller.resolve(Path::new(path))),
            None => caller.variable("HOME").map(|home| Path::new(home).join(".Xauthority")),
        };
        Ok(Self { name: name.to_owned(), screen, host: host.to_owned(), number, authority })
    }

    /// A stream to the server, and the authentication cookie if there is one.
    pub fn connect(&self) -> io::Result<(DefaultStream, Option<Vec<u8>>)> {
        let (stream, (family, peer)) = if self.host.is_empty() {
            let path = socket_path(self.number);
            // A server that cannot write to the socket folder listens in the abstract namespace alone.
            let socket = UnixStream::connect(&path).or_else(|error| {
                UnixStream::connect_addr(&SocketAddr::from_abstract_name(&path)?).map_err(|_| error)
            })?;
            DefaultStream::from_unix_stream(socket)?
        } else {
            DefaultStream::from_tcp_stream(self.connect_tcp()?)?
        };
        let family = [0, 6, FAMILY_LOCAL].into_iter().find(|&known| family == known.into());
        let entries = self.authority.as_ref().filter(|path| path.is_file()).map(std::fs::read);
        let entries = entries.and_then(io::Result::ok).unwrap_or_default();
        Ok((stream, find_cookie(&entries, family.unwrap_or(FAMILY_ANY), &peer, self.number)))
    }

    fn connect_tcp(&self) -> io::Result<TcpStream> {
        let port = FIRST_TCP_PORT.checked_add(self.number).ok_or(io::ErrorKind::InvalidInput)?;
        let mut outcome = Err(io::ErrorKind::NotFound.into());
        for address in (self.host.trim_matches(['[', ']']), port).to_socket_addrs()? {
            outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, TCP_PATIENCE));
        }
        outcome
    }
}

pub(crate) fn socket_path(display: u16) -> String {
    format!("/tmp/.X11-unix/X{display}")
}

/// The content of an authority file that holds one cookie, good under any host name.
pub(crate) fn authority_file(display: u16, cookie: &[u8; 16]) -> Vec<u8> {
    let mut entry = FAMILY_ANY.to_be_bytes().to_vec();
    for field in [b"", display.to_string().as_bytes(), COOKIE_SCHEME, cookie] {
        entry.extend((field.len() as u16).to_be_bytes());
        entry.extend(field);
    }
    entry
}

pub(super) fn no_desktop(message: impl Into<String>) -> Error {
    ErrorType::NoDesktop.because(message).with_hint(
        "Run it in a desktop session, or in a shell on a private desktop: `deskhand desktop -- bash`. That desktop \
         ends with its command. A flow gets one from `deskhand run --headless FLOW`.",
    )
}

/// `[host]:display[.screen]`
fn parse(name: &str) -> Option<(&str, u16, usize)> {
    let (host, numbers) = name.rsplit_once(':')?;
    let (display, screen) = numbers.split_once('.').unwrap_or((numbers, "0"));
    let host = if host == "unix" || host.starts_with("unix/") { "" } else { host.trim_start_matches("tcp/") };
    Some((host, display.parse().ok()?, screen.parse().ok()?))
}

/// Each entry is a family and four counted fields: host, display, scheme and secret.
fn find_cookie(mut entries: &[u8], family: u16, peer: &[u8], display: u16) -> Option<Vec<u8>> {
    fn number(bytes: &mut &[u8]) -> Option<u16> {
        Some(u16::from_be_bytes(bytes.split_off(..2)?.try_into().ok()?))
    }
    fn field<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = usize::from(number(bytes)?);
        bytes.split_off(..length)
    }
    loop {
        let rest = &mut entries;
        let (kind, host, shown, scheme, secret) =
            (number(rest)?, field(rest)?, field(rest)?, field(rest)?, field(rest)?);
        let same_host = kind == FAMILY_ANY || (kind == family && host == peer);
        let same_display = shown.is_empty() || shown == display.to_string().as_bytes();
        if same_host && same_display && scheme == COOKIE_SCHEME {
            return Some(secret.to_vec());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn display_names_parse() {
        assert_eq!(parse(":0"), Some(("", 0, 0)));
        assert_eq!(parse("unix:12.1"), Some(("", 12, 1)));
        assert_eq!(parse("localhost:10.0"), Some(("localhost", 10, 0)));
        for bad in ["0", ":", ":x", ":99999", ":1.x", "wayland-0"] {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }

    #[test]
    fn the_cookie_is_that_of_the_display_and_a_cut_file_has_none() {
        let file = [authority_file(1, &[1; 16]), authority_file(12, &[12; 16])].concat();
        assert_eq!(find_cookie(&file, FAMILY_LOCAL, b"host", 12), Some(vec![12; 16]));
        assert_eq!(find_cookie(&file, FAMILY_LOCAL, b"host", 2), None);
        for length in 0..file.len() {
            assert_eq!(find_cookie(&file[..length], FAMILY_LOCAL, b"host", 12), None);
        }
    }
}
