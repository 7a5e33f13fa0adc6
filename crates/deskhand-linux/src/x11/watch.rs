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
use super::link::{Exchange, Link, SERVER_PATIENCE, x_window};
use super::windows;

/// More painted areas than this in one burst are reported as the one that holds them all.
const MOST_AREAS: usize = 16;
/// A program that paints without a pause still has its changes reported after this many events.
const LONGEST_BURST: usize = 1024;

/// Watches until it is dropped.
pub struct WindowWatch {
    shared: Arc<Shared>,
    barriers_sent: AtomicU32,
    display: String,
}

struct Shared {
    link: Link,
    /// The number of the latest barrier that the thread has reached, or `None` once it has ended.
    reached: Mutex<Option<u32>>,
    progressed: Condvar,
}

impl WindowWatch {
    pub(super) fn start(address: &Address, pid: Option<u32>, sink: ChangeSink) -> Result<Self> {
        let link = Link::connect(address)?;
        let mut watcher = Watcher { pid, windows: Vec::new(), focus: None, followed: FxHashSet::default() };
        watcher.begin(&link).map_err(|fault| fault.on(&address.name))?;
        link.wait_for_ever();
        let shared = Arc::new(Shared { link, reached: Mutex::new(Some(0)), progressed: Condvar::new() });
        let theirs = Arc::clone(&shared);
        spawn("x11-watch", move || {
            while watcher.report_burst(&theirs, &sink).is_ok() {}
            let was_dropped = lock(&theirs.reached).take().is_none();
            theirs.progressed.notify_all();
            if !was_dropped {
                sink(Change::Windows);
            }
        })?;
        Ok(Self { shared, barriers_sent: AtomicU32::new(0), display: address.name.clone() })
    }

    /// Returns once all that the server has done so far has reached the sink.
    pub fn flush(&self) -> Result<()> {
        let Shared { link, reached, progressed } = &*self.shared;
        let barrier = self.barriers_sent.fetch_add(1, Ordering::Relaxed).wrapping_add(1);
        link.tell_itself(barrier).map_err(|fault| fault.on(&self.display))?;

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
        self.shared.link.hang_up();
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
    fn begin(&mut self, link: &Link) -> Exchange<()> {
        if link.has.damage {
            link.damage_query_version(1, 1)?.reply()?;
        }
        link.listen(link.root, EventMask::SUBSTRUCTURE_NOTIFY | EventMask::PROPERTY_CHANGE)?;
        self.look(link).map(drop)
    }

    /// Sleeps until there are events, and reports those that came together.
    fn report_burst(&mut self, shared: &Shared, sink: &ChangeSink) -> Exchange<()> {
        let link = &shared.link;
        let (mut painted, mut barriers, mut must_look) = (Vec::new(), Vec::new(), false);
        let mut next = Some(link.wait_for_event()?);
        let mut count = 0;
        while let Some(event) = next {
            match event {
                Event::DamageNotify(damage) => {
                    let (area, window) = (damage.area, damage.geometry);
                    let area = Rect::new(area.x.into(), area.y.into(), area.width.into(), area.height.into());
                    add_area(&mut painted, area.moved_by(window.x.into(), window.y.into()));
                }
                Event::ClientMessage(message) if message.window == link.own_window => {
                    barriers.push(message.data.as_data32()[0]);
                }
                Event::PropertyNotify(property) => must_look |= describes_a_window(link, property.atom),
                Event::DestroyNotify(gone) => must_look |= self.followed.remove(&gone.window),
                Event::MapNotify(_)
                | Event::UnmapNotify(_)
                | Event::ConfigureNotify(_)
                | Event::FocusIn(_)
                | Event::FocusOut(_) => must_look = true,
                _ => {}
            }
            count += 1;
            next = if count < LONGEST_BURST { link.poll_for_event()? } else { None };
        }
        if must_look && self.look(link)? {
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

    /// Whether the process's windows differ from the last look.
    fn look(&mut self, link: &Link) -> Exchange<bool> {
        loop {
            let mut windows = windows::list(link)?;
            let watched = self.pid;
            let is_watched = |window: &Window| watched.is_none_or(|pid| window.pid == pid);
            windows.retain(is_watched);
            let known = self.followed.len();
            for window in &windows {
                self.follow(link, x_window(window.id)?)?;
            }
            // A window may have changed between being read and being followed.
            if self.followed.len() > known {
                continue;
            }
            let focus = windows::focused(link)?.filter(is_watched).map(|window| window.id);
            let differs = (&windows, focus) != (&self.windows, self.focus);
            (self.windows, self.focus) = (windows, focus);
            return Ok(differs);
        }
    }

    /// The server ends both subscriptions when the window is destroyed.
    fn follow(&mut self, link: &Link, window: xproto::Window) -> Exchange<()> {
        if !self.followed.insert(window) {
            return Ok(());
        }
        link.listen(
            window,
            EventMask::STRUCTURE_NOTIFY | EventMask::PROPERTY_CHANGE | EventMask::FOCUS_CHANGE,
        )?;
        if link.has.damage && self.pid.is_some() {
            // The other levels must be re-armed, and stay silent about what is painted before that.
            link.damage_create(link.generate_id()?, window, ReportLevel::RAW_RECTANGLES)?;
        }
        Ok(())
    }
}

fn describes_a_window(link: &Link, property: Atom) -> bool {
    let atoms = &link.atoms;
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
    let area = if areas.len() < MOST_AREAS { area } else { areas.drain(..).fold(area, Rect::union) };
    areas.push(area);
}
