//! One connection to the X server, which gives up on a silent server instead of hanging.

use std::io::{self, IoSlice};
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use deskhand_base::{Error, ErrorType, Rect};
use deskhand_tree::WindowId;
use rustix::event::{PollFd, PollFlags, Timespec};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::cookie::Cookie;
use x11rb::errors::{ConnectError, ConnectionError, ReplyError, ReplyOrIdError};
use x11rb::protocol::xkb::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt as _, CreateWindowAux,
    EventMask, GetPropertyReply, PropMode, Window, WindowClass,
};
use x11rb::protocol::{Event, damage, randr, res, xinput, xtest};
use x11rb::rust_connection::{DefaultStream, PollMode, RustConnection, Stream};
use x11rb::utils::RawFdContainer;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::x11_utils::TryParse;

use super::address::{Address, COOKIE_SCHEME, no_desktop};

/// How long the server may be silent before the connection counts as lost.
pub(super) const SERVER_PATIENCE: Duration = Duration::from_secs(10);
/// In units of four bytes.
const LONGEST_PROPERTY: u32 = 16 * 1024;

x11rb::atom_manager! {
    pub(super) Atoms: AtomsCookie {
        CLIPBOARD,
        INCR,
        TARGETS,
        TIMESTAMP,
        WM_CHANGE_STATE,
        WM_DELETE_WINDOW,
        WM_PROTOCOLS,
        WM_STATE,
        _COMPTON_SHADOW,
        _DESKHAND_BUTTON,
        _DESKHAND_FILTER_KEYS,
        _DESKHAND_GRIPS,
        _DESKHAND_KEYS,
        _DESKHAND_LOCKS,
        _GTK_FRAME_EXTENTS,
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST,
        _NET_CLOSE_WINDOW,
        _NET_FRAME_EXTENTS,
        _NET_MOVERESIZE_WINDOW,
        _NET_SUPPORTED,
        _NET_WM_NAME,
        _NET_WM_PID,
        _NET_WM_PING,
        _NET_WM_STATE,
        _NET_WM_STATE_HIDDEN,
        _NET_WM_STATE_FULLSCREEN,
        _NET_WM_STATE_MAXIMIZED_HORZ,
        _NET_WM_STATE_MAXIMIZED_VERT,
        _NET_WM_STATE_MODAL,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_DESKTOP,
        _NET_WM_WINDOW_TYPE_DIALOG,
        _NET_WM_WINDOW_TYPE_DND,
        _NET_WM_WINDOW_TYPE_DOCK,
        _NET_WM_WINDOW_TYPE_DROPDOWN_MENU,
        _NET_WM_WINDOW_TYPE_NOTIFICATION,
        _NET_WM_WINDOW_TYPE_POPUP_MENU,
        _NET_WM_WINDOW_TYPE_SPLASH,
        _NET_WM_WINDOW_TYPE_TOOLTIP,
        _NET_WORKAREA,
    }
}

/// Why an exchange with the server failed.
#[derive(Debug)]
pub(super) enum XError {
    Lost(ConnectionError),
    Other(Error),
}

pub(super) type XResult<T> = Result<T, XError>;
pub(super) type Pending<'a, Reply> = Cookie<'a, RustConnection<Socket>, Reply>;

impl From<ConnectionError> for XError {
    fn from(error: ConnectionError) -> Self {
        Self::Lost(error)
    }
}

impl From<ReplyError> for XError {
    fn from(error: ReplyError) -> Self {
        ReplyOrIdError::from(error).into()
    }
}

impl From<ReplyOrIdError> for XError {
    fn from(error: ReplyOrIdError) -> Self {
        match error {
            ReplyOrIdError::ConnectionError(error) => Self::Lost(error),
            other => Error::bug(format!("The X server refused a request: {other}.")).into(),
        }
    }
}

impl From<Error> for XError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl XError {
    pub fn on(self, display: &str) -> Error {
        match self {
            Self::Lost(error) => no_desktop(format!("The X display {display} was lost: {error}.")),
            Self::Other(error) => error,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Extensions {
    pub damage: bool,
    pub randr: bool,
    pub resource: bool,
    pub xinput: bool,
    /// XTEST and XKB.
    pub input: bool,
    /// The server only serves the X programs of a Wayland desktop.
    pub xwayland: bool,
}

pub(super) struct XConnection {
    connection: RustConnection<Socket>,
    pub root: Window,
    /// A window of our own that is never shown.
    pub own_window: Window,
    pub atoms: Atoms,
    pub has: Extensions,
}

impl Deref for XConnection {
    type Target = RustConnection<Socket>;

    fn deref(&self) -> &Self::Target {
        &self.connection
    }
}

impl XConnection {
    pub fn connect(address: &Address) -> Result<Self, Error> {
        let name = &address.name;
        let unreachable = |error: &dyn std::fmt::Display| {
            no_desktop(format!("The X display {name} cannot be reached: {error}."))
        };
        let (stream, cookie) = address.connect().map_err(|error| unreachable(&error))?;
        let socket =
            Socket { stream, waits_for_ever: AtomicBool::new(false), is_full: AtomicBool::new(false) };
        let (scheme, secret) = cookie.map(|secret| (COOKIE_SCHEME.to_vec(), secret)).unwrap_or_default();
        let connection =
            RustConnection::connect_to_stream_with_auth_info(socket, address.screen, scheme, secret)
                .map_err(|error| match error {
                    ConnectError::SetupFailed(refusal) => {
                        let reason = String::from_utf8_lossy(&refusal.reason);
                        no_desktop(format!("The X display {name} refused the connection: {}.", reason.trim()))
                            .with_hint("Set XAUTHORITY to the authority file of that desktop's session.")
                    }
                    other => unreachable(&other),
                })?;
        Self::prepare(connection, address.screen).map_err(|error| error.on(name))
    }

    fn prepare(connection: RustConnection<Socket>, screen: usize) -> XResult<Self> {
        let root = connection.setup().roots[screen].root;
        let names = [
            damage::X11_EXTENSION_NAME,
            randr::X11_EXTENSION_NAME,
            res::X11_EXTENSION_NAME,
            xinput::X11_EXTENSION_NAME,
            xkb::X11_EXTENSION_NAME,
            xtest::X11_EXTENSION_NAME,
        ];
        for name in names {
            connection.prefetch_extension_information(name)?;
        }
        let atoms = Atoms::new(&connection)?.reply()?;
        let offers = |name| connection.extension_information(name).map(|found| found.is_some());
        let has = Extensions {
            damage: offers(damage::X11_EXTENSION_NAME)?,
            randr: offers(randr::X11_EXTENSION_NAME)?,
            xwayland: offers("XWAYLAND")?
                || (offers(randr::X11_EXTENSION_NAME)? && has_xwayland_output(&connection, root)?),
            resource: offers(res::X11_EXTENSION_NAME)?,
            xinput: offers(xinput::X11_EXTENSION_NAME)?,
            input: offers(xtest::X11_EXTENSION_NAME)?
                && offers(xkb::X11_EXTENSION_NAME)?
                && connection.xkb_use_extension(1, 0)?.reply()?.supported,
        };
        let mut conn = Self { connection, root, own_window: x11rb::NONE, atoms, has };
        let options = CreateWindowAux::new().override_redirect(1).event_mask(EventMask::PROPERTY_CHANGE);
        conn.own_window = conn.create_child(root, 1, WindowClass::INPUT_ONLY, &options)?;
        Ok(conn)
    }

    /// Removes the timeout, for a thread that sleeps on events until `shut_down`.
    pub fn wait_for_ever(&self) {
        self.stream().waits_for_ever.store(true, Ordering::Relaxed);
    }

    /// Fails every call on the connection, even a blocked one. The server then frees the connection's resources.
    pub fn shut_down(&self) {
        let _ = rustix::net::shutdown(&self.stream().stream, rustix::net::Shutdown::Both);
    }

    pub fn property(&self, window: Window, name: impl Into<Atom>) -> XResult<Pending<'_, GetPropertyReply>> {
        Ok(self.get_property(false, window, name, AtomEnum::ANY, 0, LONGEST_PROPERTY)?)
    }

    /// Creates an unmapped window, one pixel high, in the corner of `parent`.
    pub fn create_child(
        &self,
        parent: Window,
        width: u16,
        class: WindowClass,
        options: &CreateWindowAux,
    ) -> XResult<Window> {
        let window = self.generate_id()?;
        self.create_window(0, window, parent, 0, 0, width, 1, 0, class, 0, options)?;
        Ok(window)
    }

    /// Replaces the events that this connection gets of a window.
    pub fn listen(&self, window: Window, mask: EventMask) -> XResult<()> {
        self.change_window_attributes(window, &ChangeWindowAttributesAux::new().event_mask(mask))?;
        Ok(())
    }

    /// Sends this connection a `ClientMessage` that holds `number`, behind the events that it has had so far.
    pub fn send_to_self(&self, number: u32) -> XResult<()> {
        let message = ClientMessageEvent::new(32, self.own_window, AtomEnum::INTEGER, [number, 0, 0, 0, 0]);
        self.send_event(false, self.own_window, EventMask::NO_EVENT, message)?;
        Ok(self.flush()?)
    }

    /// Presses or releases a key or a button through XTEST.
    pub fn fake_input(&self, event: u8, code: u8) -> XResult<()> {
        xtest::fake_input(&self.connection, event, code, 0, x11rb::NONE, 0, 0, 0)?;
        Ok(())
    }

    pub fn discard_events(&self) -> XResult<()> {
        while self.poll_for_event()?.is_some() {}
        Ok(())
    }

    /// The next event, if one comes in time.
    pub fn event_within(&self, time: Duration) -> XResult<Option<Event>> {
        self.flush()?;
        if let Some(event) = self.poll_for_event()? {
            return Ok(Some(event));
        }
        self.stream().is_ready_within(PollFlags::IN, Some(time)).map_err(ConnectionError::from)?;
        Ok(self.poll_for_event()?)
    }

    /// Window managers distrust requests without a timestamp, and only events carry the server's time.
    pub fn server_time(&self) -> XResult<u32> {
        self.change_property8(PropMode::APPEND, self.own_window, AtomEnum::WM_NAME, AtomEnum::STRING, &[])?;
        self.sync()?;
        while let Some(event) = self.poll_for_event()? {
            if let Event::PropertyNotify(event) = event {
                return Ok(event.time);
            }
        }
        Ok(x11rb::CURRENT_TIME)
    }
}

/// Xwayland before 23.1 has no XWAYLAND extension, and is recognised by the names of its outputs.
fn has_xwayland_output(connection: &RustConnection<Socket>, root: Window) -> XResult<bool> {
    let resources = randr::get_screen_resources_current(connection, root)?.reply().ok();
    let Some(&output) = resources.as_ref().and_then(|known| known.outputs.first()) else { return Ok(false) };
    let about = randr::get_output_info(connection, output, x11rb::CURRENT_TIME)?.reply();
    Ok(about.is_ok_and(|about| about.name.starts_with(b"XWAYLAND")))
}

/// The reply, or `None` if the server refused: any window may vanish between two requests.
pub(super) fn unless_gone<Reply: TryParse>(pending: Pending<'_, Reply>) -> XResult<Option<Reply>> {
    match pending.reply() {
        Ok(reply) => Ok(Some(reply)),
        Err(ReplyError::X11Error(_)) => Ok(None),
        Err(ReplyError::ConnectionError(error)) => Err(error.into()),
    }
}

/// A property that is a list of numbers, atoms or windows. Empty if it is missing or of another kind.
pub(super) fn numbers(pending: Pending<'_, GetPropertyReply>) -> XResult<Vec<u32>> {
    Ok(unless_gone(pending)?.and_then(|reply| Some(reply.value32()?.collect())).unwrap_or_default())
}

pub(super) fn text(pending: Pending<'_, GetPropertyReply>) -> XResult<Option<String>> {
    let reply = unless_gone(pending)?.filter(|reply| reply.format == 8);
    // The old STRING type is Latin-1, though many programs put UTF-8 in it.
    let latin1 = |bytes: Vec<u8>| bytes.into_iter().map(char::from).collect();
    Ok(reply.map(|reply| match String::from_utf8(reply.value) {
        Ok(text) => text,
        Err(error) if reply.type_ == Atom::from(AtomEnum::STRING) => latin1(error.into_bytes()),
        Err(error) => String::from_utf8_lossy(error.as_bytes()).into_owned(),
    }))
}

/// A rectangle from the protocol's 16-bit fields.
pub(super) fn rect(x: i16, y: i16, width: u16, height: u16) -> Rect {
    Rect::new(x.into(), y.into(), width.into(), height.into())
}

pub(super) fn x_window(id: WindowId) -> Result<Window, Error> {
    Window::try_from(id.0).map_err(|_| window_gone(id))
}

pub(super) fn window_gone(id: WindowId) -> Error {
    ErrorType::WindowNotFound
        .because(format!("There is no window {id}."))
        .with_hint("`deskhand windows` lists those that are open.")
}

pub(super) struct Socket {
    stream: DefaultStream,
    waits_for_ever: AtomicBool,
    /// Whether the last write found no room.
    is_full: AtomicBool,
}

impl Socket {
    fn is_ready_within(&self, flags: PollFlags, time: Option<Duration>) -> io::Result<bool> {
        let time = time.and_then(|time| Timespec::try_from(time).ok());
        let poll = || rustix::event::poll(&mut [PollFd::new(&self.stream, flags)], time.as_ref());
        Ok(rustix::io::retry_on_intr(poll)? > 0)
    }
}

impl Stream for Socket {
    fn poll(&self, mode: PollMode) -> io::Result<()> {
        // x11rb polls before each request, though most only go into its buffer.
        if mode.writable() && !self.is_full.load(Ordering::Relaxed) {
            return Ok(());
        }
        let mut flags = PollFlags::empty();
        flags.set(PollFlags::IN, mode.readable());
        flags.set(PollFlags::OUT, mode.writable());
        let timeout = (!self.waits_for_ever.load(Ordering::Relaxed)).then_some(SERVER_PATIENCE);
        if self.is_ready_within(flags, timeout)? {
            return Ok(());
        }
        Err(io::Error::new(io::ErrorKind::TimedOut, "the server does not answer"))
    }

    fn read(&self, buffer: &mut [u8], fds: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.stream.read(buffer, fds)
    }

    fn write(&self, buffer: &[u8], fds: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(buffer)], fds)
    }

    fn write_vectored(&self, buffers: &[IoSlice<'_>], fds: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        let written = self.stream.write_vectored(buffers, fds);
        self.is_full.store(written.is_err(), Ordering::Relaxed);
        written
    }
}
