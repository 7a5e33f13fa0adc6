//! Windows, real input and pixels, through the X11 protocol.

pub(crate) mod address;
mod aside;
mod caption;
mod capture;
mod compositor;
mod delivery;
mod describe;
mod hotkey;
mod input;
mod key_hook;
mod key_source;
mod keyboard;
mod keymap;
mod link;
mod loan;
mod overlay;
mod person;
mod pointer;
mod recovery;
mod retype;
mod server_grab;
mod spare_keys;
mod stack;
mod watch;
mod windows;

use std::sync::Mutex;

use deskhand_backend::ChangeSink;
use deskhand_base::{Point, Result};
use deskhand_os::{Caller, lock};
use deskhand_tree::WindowId;
use x11rb::protocol::xproto::ConnectionExt as _;

use self::address::Address;
use self::link::{Exchange, Extensions, Fault, Link};
pub use self::watch::WindowWatch;
use crate::suspension::Deferred;

const MOST_IDLE_LINKS: usize = 4;

/// One X display.
pub struct Display {
    address: Address,
    /// Each call has a connection to itself, so one that waits for an application holds up no other.
    idle_links: Mutex<Vec<Link>>,
    has: Extensions,
    last_click: Mutex<Option<pointer::Click>>,
    /// While a button is down, which takes the pointer from every other program.
    dragging: Mutex<Option<Deferred>>,
}

impl Display {
    /// Opens the display that the caller's `DISPLAY` and `XAUTHORITY` name.
    pub fn open(caller: &Caller) -> Result<Self> {
        let address = Address::of(caller)?;
        let link = Link::connect(&address)?;
        Ok(Self {
            address,
            has: link.has,
            idle_links: Mutex::new(vec![link]),
            last_click: Mutex::default(),
            dragging: Mutex::default(),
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
        self.with_link(stack::has_window_manager)
    }

    pub fn root_text_property(&self, name: &str) -> Option<String> {
        let read = |link: &Link| {
            let atom = link.intern_atom(true, name.as_bytes())?.reply()?.atom;
            link::text(link.property(link.root, atom)?)
        };
        self.with_link(read).ok().flatten()
    }

    /// The top left corner of all that the application draws, its shadow included.
    pub fn surface_origin(&self, id: WindowId) -> Result<Point> {
        self.with_link(|link| {
            let place =
                link::unless_gone(link.translate_coordinates(link::x_window(id)?, link.root, 0, 0)?)?;
            let place = place.ok_or_else(|| link::window_gone(id))?;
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

    fn with_link<T>(&self, work: impl FnOnce(&Link) -> Exchange<T>) -> Result<T> {
        let idle = lock(&self.idle_links).pop();
        let link = idle.map_or_else(|| Link::connect(&self.address), Ok)?;
        let outcome = work(&link);
        let is_sound = !matches!(outcome, Err(Fault::Lost(_))) && link.discard_events().is_ok();
        let mut idle = lock(&self.idle_links);
        if is_sound && idle.len() < MOST_IDLE_LINKS {
            idle.push(link);
        }
        outcome.map_err(|fault| fault.on(self.name()))
    }
}
