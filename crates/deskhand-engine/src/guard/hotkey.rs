//! The kill switch's hotkey. Only one program can register a chord, so one engine holds it for the whole display.

use std::fs;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use deskhand_backend::{Backend, Hotkey, keys};
use deskhand_base::{Error, Result};
use deskhand_os::files::write_atomically;
use deskhand_os::{Caller, spawn};
use serde::{Deserialize, Serialize};

use super::kill_switch;
use super::lock_file::{self, LockFile, is_held};
use crate::config::{Config, Home};

/// GNOME, MATE and KDE bind the first one themselves.
const CHORDS: [&str; 4] = ["Ctrl+Alt+Escape", "Ctrl+Alt+Shift+Escape", "Ctrl+Alt+Pause", "Ctrl+Alt+Shift+F9"];
const HANDOVER_POLL: Duration = Duration::from_millis(100);
/// A locked desktop gives no hotkey until it is unlocked.
const RETRY: Duration = Duration::from_secs(5);

/// What the engine that owns a display's hotkey says about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HotkeyStatus {
    /// The chord that works, if any does.
    pub chord: Option<String>,
    /// Why the configured chord does not work.
    pub problem: Option<String>,
    pub pid: u32,
}

impl HotkeyStatus {
    /// `None` while no engine runs on `display`.
    pub fn read(display: &str) -> Option<Self> {
        let status = fs::read(lock_file::path(display, "hotkey.json")).ok()?;
        is_held(&lock_file::path(display, "hotkey")).then(|| serde_json::from_slice(&status).ok())?
    }
}

/// Holds the hotkey, or stands by to take it over, until it is dropped.
pub(crate) struct HotkeyOwner {
    running: Option<(Sender<()>, JoinHandle<()>)>,
    notices: Mutex<Receiver<String>>,
}

impl HotkeyOwner {
    pub fn start(backend: Arc<dyn Backend>, caller: Caller, config: &Config) -> Self {
        let wanted = config.kill_switch_hotkey.clone().unwrap_or_else(|| CHORDS[0].into());
        let (alive, dropped) = mpsc::channel();
        let (notify, notices) = mpsc::sync_channel(1);
        let thread = spawn("hotkey", move || {
            serve(&*backend, &caller, &wanted, &dropped, &notify);
            // This fails, as it should, while another engine has files there.
            let _ = fs::remove_dir(lock_file::folder());
        });
        Self { running: thread.ok().map(|thread| (alive, thread)), notices: notices.into() }
    }

    /// A notice that the configured chord does not work, and what does. Returned only once.
    pub fn take_notice(&self) -> Option<String> {
        self.notices.lock().ok()?.try_recv().ok()
    }
}

impl Drop for HotkeyOwner {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.running.take() {
            drop(alive);
            let _ = thread.join();
        }
    }
}

fn serve(
    backend: &dyn Backend,
    caller: &Caller,
    wanted: &str,
    dropped: &Receiver<()>,
    notify: &SyncSender<String>,
) {
    let still_wanted_after = |time| dropped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    let display = backend.about().display;
    kill_switch::prepare(&Home::of(caller));
    let _ownership = loop {
        match LockFile::try_acquire(&lock_file::path(&display, "hotkey")) {
            Ok(None) if still_wanted_after(HANDOVER_POLL) => {}
            Ok(None) => return,
            // If locking fails, register anyway: a hotkey for this engine alone is better than none.
            ownership => break ownership,
        }
    };
    kill_switch::tidy();
    let status_file = lock_file::path(&display, "hotkey.json");
    let mut known = None;
    loop {
        let (hotkey, status) = register_any(backend, caller, wanted);
        if let Some(problem) = status.problem.as_ref().filter(|_| known.as_ref() != Some(&status)) {
            let instead = status.chord.as_deref().unwrap_or("`deskhand stop` alone");
            let _ = notify.try_send(format!("The kill switch is {instead}, because {problem}"));
        }
        let _ = write_atomically(&status_file, &serde_json::to_vec(&status).unwrap_or_default());
        known = Some(status);
        if hotkey.is_some() {
            let _ = dropped.recv();
        }
        if !still_wanted_after(RETRY) {
            break;
        }
    }
    let _ = fs::remove_file(status_file);
}

fn register_any(
    backend: &dyn Backend,
    caller: &Caller,
    wanted: &str,
) -> (Option<Box<dyn Hotkey>>, HotkeyStatus) {
    let mut status = HotkeyStatus { chord: None, problem: None, pid: std::process::id() };
    for chord in std::iter::once(wanted).chain(CHORDS) {
        match register(backend, caller.clone(), chord) {
            Ok(hotkey) => return (Some(hotkey), HotkeyStatus { chord: Some(chord.into()), ..status }),
            Err(error) => status.problem.get_or_insert_with(|| format!("{wanted} is not available: {error}")),
        };
    }
    (None, status)
}

fn register(backend: &dyn Backend, caller: Caller, chord: &str) -> Result<Box<dyn Hotkey>> {
    let source = format!("the hotkey {chord}");
    let chord = keys::parse_chords(chord)?.pop().ok_or_else(|| Error::bug("The hotkey has no chord."))?;
    let pressed = move |_| {
        if kill_switch::stop_desktop(&caller, &source).is_err()
            && !kill_switch::is_latched(&Home::of(&caller))
        {
            kill_switch::stop_this_process();
        }
    };
    backend.input()?.hotkey(&chord, Box::new(pressed))
}
