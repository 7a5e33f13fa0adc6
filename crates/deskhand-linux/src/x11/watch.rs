//! Reports what happens to one process's windows, from a thread that sleeps on the server's events.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use deskhand_backend::{Change, ChangeSink, Window};
use deskhand_base::{Rect, Result};
use deskhand_os::{lock, spawn};
use deskhand_tree::WindowId;
use rustc_hash::FxHashSet;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::damage::{ConnectionExt as _, ReportLevel};
use x11rb::protocol::xproto::{self, Atom, AtomEnum, EventMask};

use super::address::{Address, no_desktop};
use super::connection::{SERVER_PATIENCE, XConnection, XResult, rect, x_window};
use super::windows;

/// More painted areas than this in one burst are reported as the one that holds them all.
const MAX_AREAS: usize = 16;
/// A program that paints without a pause still has its changes reported after this many events.
const LONGEST_BURST: usize = 1024;

/// Watches until it is dropped.
pub struct WindowWatch {
    shared: Arc<Shared>,
    barriers_sent: AtomicU32,
    display: String,
}

struct Shared {
    conn: XConnection,
    /// The number of the latest barrier that the thread has reached, or `None` once it has ended.
    reached: Mutex<Option<u32>>,
    progressed: Condvar,
}

impl WindowWatch {
    pub(super) fn start(address: &Address, pid: Option<u32>, sink: ChangeSink) -> Result<Self> {
        let conn = XConnection::connect(address)?;
        let mut watcher = Watcher { pid, windows: Vec::new(), focus: None, followed: FxHashSet::default() };
        watcher.begin(&conn).map_err(|error| error.on(&address.name))?;
        conn.wait_for_ever();
        let shared = Arc::new(Shared { conn, reached: Mutex::new(Some(0)), progressed: Condvar::new() });
        let thread_shared = Arc::clone(&shared);
        spawn("x11-watch", move || {
            while watcher.report_burst(&thread_shared, &sink).is_ok() {}
            let was_dropped = lock(&thread_shared.reached).take().is_none();
            thread_shared.progressed.notify_all();
            if !was_dropped {
                sink(Change::Windows);
            }
        })?;
        Ok(Self { shared, barriers_sent: AtomicU32::new(0), display: address.name.clone() })
    }

    /// Returns once all that the server has done so far has reached the sink.
    pub fn flush(&self) -> Result<()> {
        let Shared { conn, reached, progressed } = &*self.shared;
        let barrier = self.barriers_sent.fetch_add(1, Ordering::Relaxed).wrapping_add(1);
        conn.send_to_self(barrier).map_err(|error| error.on(&self.display))?;

        let is_behind = |reached: &mut Option<u32>| reached.is_some_and(|reached| is_later(barrier, reached));
        let waited = progressed.wait_timeout_while(lock(reached), SERVER_PATIENCE, is_behind);
        let (reached, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        if reached.is_none() || wait.timed_out() {
            return Err(no_desktop(format!("The X display {} was lost.", self.display)));
        }
        Ok(())
    }
}

impl Drop for WindowWatch {
    fn drop(&mut self) {
        *lock(&self.shared.reached) = None;
        self.shared.conn.shut_down();
    }
}

fn is_later(barrier: u32, than: u32) -> bool {
    barrier.wrapping_sub(than).cast_signed() > 0
}

struct Watcher {
    /// `None` for all processes.
    pid: Option<u32>,
    windows: Vec<Window>,
    focus: Option<WindowId>,
    followed: FxHashSet<xproto::Window>,
}

impl Watcher {
    fn begin(&mut self, conn: &XConnection) -> XResult<()> {
        if conn.has.damage {
            conn.damage_query_version(1, 1)?.reply()?;
        }
        conn.listen(conn.root, EventMask::SUBSTRUCTURE_NOTIFY | EventMask::PROPERTY_CHANGE)?;
        self.refresh(conn).map(drop)
    }

    /// Sleeps until there are events, and reports those that came together.
    fn report_burst(&mut self, shared: &Shared, sink: &ChangeSink) -> XResult<()> {
        let conn = &shared.conn;
        let (mut painted, mut barriers, mut must_refresh) = (Vec::new(), Vec::new(), false);
        let mut next = Some(conn.wait_for_event()?);
        let mut count = 0;
        while let Some(event) = next {
            match event {
                Event::DamageNotify(damage) => {
                    let (area, window) = (damage.area, damage.geometry);
                    let area = rect(area.x, area.y, area.width, area.height);
                    add_area(&mut painted, area.moved_by(window.x.into(), window.y.into()));
                }
                Event::ClientMessage(message) if message.window == conn.own_window => {
                    barriers.push(message.data.as_data32()[0]);
                }
                Event::PropertyNotify(property) => must_refresh |= describes_a_window(conn, property.atom),
                Event::DestroyNotify(gone) => must_refresh |= self.followed.remove(&gone.window),
                Event::MapNotify(_)
                | Event::UnmapNotify(_)
                | Event::ConfigureNotify(_)
                | Event::FocusIn(_)
                | Event::FocusOut(_) => must_refresh = true,
                _ => {}
            }
            count += 1;
            next = if count < LONGEST_BURST { conn.poll_for_event()? } else { None };
        }
        if must_refresh && self.refresh(conn)? {
            sink(Change::Windows);
        }
        painted.into_iter().for_each(|area| sink(Change::Painted(area)));
        if !barriers.is_empty() {
            if let Some(reached) = lock(&shared.reached).as_mut() {
                *reached = barriers.into_iter().fold(*reached, |a, b| if is_later(b, a) { b } else { a });
            }
            shared.progressed.notify_all();
        }
        Ok(())
    }

    /// Rereads the process's windows, and returns whether they changed.
    fn refresh(&mut self, conn: &XConnection) -> XResult<bool> {
        loop {
            let mut windows = windows::list(conn)?;
            let watched = self.pid;
            let is_watched = |window: &Window| watched.is_none_or(|pid| window.pid == pid);
            windows.retain(is_watched);
            let known = self.followed.len();
            for window in &windows {
                self.follow(conn, x_window(window.id)?)?;
            }
            // A window may have changed between being read and being followed.
            if self.followed.len() > known {
                continue;
            }
            let focus = windows::focused(conn)?.filter(is_watched).map(|window| window.id);
            let differs = (&windows, focus) != (&self.windows, self.focus);
            (self.windows, self.focus) = (windows, focus);
            return Ok(differs);
        }
    }

    /// The server ends both subscriptions when the window is destroyed.
    fn follow(&mut self, conn: &XConnection, window: xproto::Window) -> XResult<()> {
        if !self.followed.insert(window) {
            return Ok(());
        }
        conn.listen(
            window,
            EventMask::STRUCTURE_NOTIFY | EventMask::PROPERTY_CHANGE | EventMask::FOCUS_CHANGE,
        )?;
        if conn.has.damage && self.pid.is_some() {
            // The other levels must be re-armed, and stay silent about what is painted before that.
            conn.damage_create(conn.generate_id()?, window, ReportLevel::RAW_RECTANGLES)?;
        }
        Ok(())
    }
}

fn describes_a_window(conn: &XConnection, property: Atom) -> bool {
    let atoms = &conn.atoms;
    [
        AtomEnum::WM_NAME.into(),
        AtomEnum::WM_TRANSIENT_FOR.into(),
        atoms.WM_STATE,
        atoms._GTK_FRAME_EXTENTS,
        atoms._NET_CLIENT_LIST,
        atoms._NET_FRAME_EXTENTS,
        atoms._NET_WM_NAME,
        atoms._NET_WM_STATE,
    ]
    .contains(&property)
}

fn add_area(areas: &mut Vec<Rect>, area: Rect) {
    if area.is_empty() || areas.iter().any(|known| known.encloses(area)) {
        return;
    }
    areas.retain(|&known| !area.encloses(known));
    let area = if areas.len() < MAX_AREAS { area } else { areas.drain(..).fold(area, Rect::union) };
    areas.push(area);
}
