//! Windows, real input and pixels on sway: its IPC, and the virtual devices and screen copies of wlroots.

mod capture;
mod connection;
mod input;
mod ipc;
mod keymap;
mod windows;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use deskhand_backend::{ChangeSink, Progress, Subscription, Window};
use deskhand_base::Result;
use deskhand_os::{Caller, lock};
use rustc_hash::FxHashMap;

use self::input::Devices;
pub(crate) use self::input::no_hotkeys;
use self::ipc::Ipc;
use crate::Display;

/// What only an application can say of its windows. The compositor lists no pop-ups, and no dialog as such.
pub(crate) trait WindowSource: Send + Sync {
    /// Its `top_levels` with their kinds, and its pop-ups before them.
    fn describe(&self, top_levels: &[Window]) -> Vec<Window>;

    /// Returns once the application's main loop has turned.
    fn ping(&self, progress: &Progress) -> Result<()>;
}

pub(crate) struct Sway {
    ipc: Ipc,
    socket: PathBuf,
    xwayland: Option<Display>,
    /// Made on first use and kept, because a seat that loses its last keyboard closes its menus.
    devices: Mutex<Option<Devices>>,
    /// By process.
    sources: Mutex<FxHashMap<u32, Weak<dyn WindowSource>>>,
}

impl Sway {
    /// `None` on another compositor.
    pub fn open(caller: &Caller, xwayland: Option<Display>) -> Option<Self> {
        let runtime = PathBuf::from(caller.variable("XDG_RUNTIME_DIR").unwrap_or_default());
        let socket = runtime.join(caller.variable("WAYLAND_DISPLAY")?);
        let ipc = Ipc::of(&socket, &runtime, caller.variable("SWAYSOCK"))?;
        Some(Self { ipc, socket, xwayland, devices: Mutex::default(), sources: Mutex::default() })
    }

    /// Tells `sink` of each change to a window, until the result is dropped.
    pub fn watch(&self, sink: ChangeSink) -> Result<Subscription> {
        self.ipc.watch(sink)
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
