//! Windows, real input, pixels and the clipboard on Wayland. Each compositor has its own interfaces for these, and a
//! folder here that implements `Compositor` with them.

mod capture;
mod clipboard;
mod compositor;
mod connection;
mod gnome;
mod input;
mod keymap;
mod kwin;
mod layout;
pub mod setup;
mod sway;
mod windows;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use deskhand_backend::{ChangeSink, Progress, Subscription, Window};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::{Caller, lock};
use rustc_hash::FxHashMap;

pub(crate) use self::clipboard::{JOB as CLIPBOARD_OWNER, WaylandClipboard};
use self::compositor::Compositor;
pub(crate) use self::compositor::View;
use self::connection::{Server, socket_of};
pub(crate) use self::gnome::{Gnome, extension as gnome_extension};
use self::input::Seat;
use self::kwin::KWin;
use self::sway::Sway;
use crate::Display;

/// What only an application can say of its windows: which are dialogs or tool tips, and on sway its pop-ups.
pub(crate) trait WindowSource: Send + Sync {
    /// Its `views` with their kinds, and before them any pop-ups that they lack.
    fn describe(&self, views: &[View]) -> Vec<Window>;

    /// Returns once the application's main loop has turned.
    fn ping(&self, progress: &Progress) -> Result<()>;
}

pub(crate) struct Wayland {
    compositor: Box<dyn Compositor>,
    socket: PathBuf,
    xwayland: Option<Arc<Display>>,
    /// Made on first use and kept, because a seat that loses its last keyboard closes its menus.
    seat: Mutex<Option<Seat>>,
    /// By process.
    sources: Mutex<FxHashMap<u32, Weak<dyn WindowSource>>>,
}

impl Wayland {
    /// The error says why this compositor gives deskhand nothing.
    pub fn open(caller: &Caller, xwayland: Option<Display>) -> Result<Self> {
        let socket = socket_of(caller);
        let compositor: Box<dyn Compositor> = match Server::at(&socket)? {
            Server::KWin => Box::new(KWin::open(caller)?),
            Server::Gnome => Box::new(Gnome::open(caller)?),
            Server::Other => Box::new(Sway::open(caller, &socket).ok_or_else(unknown_compositor)?),
        };
        let (xwayland, seat, sources) = (xwayland.map(Arc::new), Mutex::default(), Mutex::default());
        Ok(Self { compositor, socket, xwayland, seat, sources })
    }

    pub fn name(&self) -> &'static str {
        self.compositor.name()
    }

    pub fn lists_popups(&self) -> bool {
        self.compositor.lists_popups()
    }

    /// Tells `sink` of each change to a window, until the result is dropped.
    pub fn watch(&self, sink: ChangeSink) -> Result<Subscription> {
        self.compositor.watch(sink)
    }

    /// It counts for as long as the caller keeps it.
    pub fn add_source(&self, pid: u32, source: Weak<dyn WindowSource>) {
        let mut sources = lock(&self.sources);
        sources.retain(|_, source| source.strong_count() > 0);
        sources.insert(pid, source);
    }

    fn source(&self, pid: u32) -> Option<Arc<dyn WindowSource>> {
        lock(&self.sources).get(&pid)?.upgrade()
    }
}

fn unknown_compositor() -> Error {
    ErrorType::InputUnavailable
        .because("On Wayland, deskhand has input and screenshots only on sway, KWin and GNOME Shell.")
        .with_hint("Use `snapshot` and `--background`, or run the application on a private desktop: `deskhand desktop`.")
}
