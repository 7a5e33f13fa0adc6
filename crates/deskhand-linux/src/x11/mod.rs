//! Windows, real input and pixels, through the X11 protocol.

pub(crate) mod address;
mod arrange;
mod caption;
mod capture;
mod clipboard;
mod clipboard_owner;
mod clipboard_transfer;
mod compositor;
mod connection;
mod delivery;
mod describe;
mod filter_keys;
mod held_keys;
mod hotkey;
mod input;
mod key_hook;
mod key_source;
mod keyboard;
mod keymap;
mod overlay;
mod pointer;
mod recovery;
mod retype;
mod server_grab;
mod spare_keys;
mod stack;
mod suppression;
mod user_input;
mod watch;
mod windows;

use std::sync::Mutex;

use deskhand_backend::ChangeSink;
use deskhand_base::{Point, Result};
use deskhand_os::{Caller, lock};
use deskhand_tree::WindowId;
use x11rb::protocol::xproto::ConnectionExt as _;

use self::address::Address;
pub(crate) use self::clipboard::X11Clipboard;
pub(crate) use self::clipboard_owner::JOB as CLIPBOARD_OWNER;
use self::connection::{Extensions, XConnection, XError, XResult, text, unless_gone, window_gone, x_window};
pub(crate) use self::delivery::unresponsive;
pub use self::watch::WindowWatch;
use crate::double_click::Click;
use crate::process::suspension::SuspendGuard;

const MAX_IDLE_CONNECTIONS: usize = 4;

/// One X display.
pub struct Display {
    address: Address,
    /// A pool. Each call has its own connection, so a call that waits for an application blocks no other.
    idle_connections: Mutex<Vec<XConnection>>,
    has: Extensions,
    last_click: Mutex<Option<Click>>,
    /// Held while a button is down, because that grabs the pointer from every other program.
    dragging: Mutex<Option<SuspendGuard>>,
    held_keys: Mutex<Option<(held_keys::HeldKeys, SuspendGuard)>>,
}

impl Display {
    /// Opens the display that the caller's `DISPLAY` and `XAUTHORITY` name.
    pub fn open(caller: &Caller) -> Result<Self> {
        let address = Address::of(caller)?;
        let conn = XConnection::connect(&address)?;
        tracing::debug!(extensions = ?conn.has, "connected to the X server");
        Ok(Self {
            address,
            has: conn.has,
            idle_connections: Mutex::new(vec![conn]),
            last_click: Mutex::default(),
            dragging: Mutex::default(),
            held_keys: Mutex::default(),
        })
    }

    /// Such as `:0`.
    pub fn name(&self) -> &str {
        &self.address.name
    }

    pub(crate) fn is_xwayland(&self) -> bool {
        self.has.xwayland
    }

    /// Whether `watch` reports painting, which needs the server's DAMAGE extension.
    pub(crate) fn reports_painting(&self) -> bool {
        self.has.damage
    }

    pub fn has_window_manager(&self) -> Result<bool> {
        self.with_connection(stack::has_window_manager)
    }

    pub fn root_text_property(&self, name: &str) -> Option<String> {
        let read = |conn: &XConnection| {
            let atom = conn.intern_atom(true, name.as_bytes())?.reply()?.atom;
            text(conn.property(conn.root, atom)?)
        };
        self.with_connection(read).ok().flatten()
    }

    /// The top left corner of all that the application draws, its shadow included.
    pub fn surface_origin(&self, id: WindowId) -> Result<Point> {
        self.with_connection(|conn| {
            let place = unless_gone(conn.translate_coordinates(x_window(id)?, conn.root, 0, 0)?)?;
            let place = place.ok_or_else(|| window_gone(id))?;
            Ok(Point::new(place.dst_x.into(), place.dst_y.into()))
        })
    }

    /// Reports changes to the windows of a process, and where it paints, until the result is dropped.
    /// Without a compositor the server sees no painting in the parts of a window that are covered.
    pub fn watch(&self, pid: u32, sink: ChangeSink) -> Result<WindowWatch> {
        WindowWatch::start(&self.address, Some(pid), sink)
    }

    /// Reports changes to the windows of every process, and no painting.
    pub(crate) fn watch_all(&self, sink: ChangeSink) -> Result<WindowWatch> {
        WindowWatch::start(&self.address, None, sink)
    }

    fn with_connection<T>(&self, work: impl FnOnce(&XConnection) -> XResult<T>) -> Result<T> {
        let idle = lock(&self.idle_connections).pop();
        let conn = idle.map_or_else(|| XConnection::connect(&self.address), Ok)?;
        let outcome = work(&conn);
        let is_usable = !matches!(outcome, Err(XError::Lost(_))) && conn.discard_events().is_ok();
        let mut idle = lock(&self.idle_connections);
        if is_usable && idle.len() < MAX_IDLE_CONNECTIONS {
            idle.push(conn);
        }
        outcome.map_err(|error| error.on(self.name()))
    }
}
