//! Waits until an application has taken the events that were sent to it.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use deskhand_backend::{Cancel, Progress};
use deskhand_base::ErrorType;
use deskhand_tree::WindowId;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ClientMessageEvent, ConfigureWindowAux, ConnectionExt as _, CreateWindowAux, EventMask, Window,
    WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use super::connection::{XConnection, XError, XResult, numbers, unless_gone, x_window};
use super::describe::Owner;
use crate::process::{activity, input_threads, socket_queue};

/// A process's queue counts as empty once the process has stayed asleep through this many polls.
const QUIET_POLLS: u32 = 3;
const POLL_INTERVAL: Duration = Duration::from_millis(3);
/// How long a process that never sleeps is given to handle the events that it has read.
const BUSY_TIME: Duration = Duration::from_secs(1);
/// The minimum wait for the window manager. A short command timeout applies only to the application.
const MANAGER_PATIENCE: Duration = Duration::from_secs(5);

pub(super) fn await_taken(conn: &XConnection, id: WindowId, progress: &Progress) -> XResult<()> {
    let window = x_window(id)?;
    let owner = conn.property(window, AtomEnum::WM_TRANSIENT_FOR)?;
    let process = Owner::ask(conn, window)?;
    let Some(protocols) = unless_gone(conn.property(window, conn.atoms.WM_PROTOCOLS)?)? else {
        return Ok(());
    };
    if protocols.value32().is_some_and(|mut atoms| atoms.any(|atom| atom == conn.atoms._NET_WM_PING)) {
        return ping(conn, window, progress);
    }
    let pid = process.pid()?;
    // A pop-up shares its queue with the window that owns it.
    if let Some(&owner) = numbers(owner)?.first()
        && numbers(conn.property(owner, conn.atoms.WM_PROTOCOLS)?)?.contains(&conn.atoms._NET_WM_PING)
        && Owner::ask(conn, owner)?.pid()? == pid
    {
        return ping(conn, owner, progress);
    }
    await_read(conn, window, pid, progress)
}

/// Like `await_taken`, for a wait that is shorter than any command's timeout.
pub(super) fn is_taken_within(conn: &XConnection, id: WindowId, time: Duration) -> XResult<bool> {
    let until = Instant::now() + time;
    let in_time = move || if Instant::now() < until { Ok(()) } else { Err(unresponsive()) };
    match await_taken(conn, id, &Progress::new(time, Cancel::default()).with_stop_check(in_time)) {
        Err(XError::Other(_)) => Ok(false),
        taken => taken.map(|()| true),
    }
}

/// GTK, Qt and Chromium answer a ping in order with their input events. The answer goes to the root window.
fn ping(conn: &XConnection, window: Window, progress: &Progress) -> XResult<()> {
    // GTK and Chromium address it to the first of these, and Qt to the second.
    conn.listen(conn.root, EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY)?;
    let outcome = exchange_ping(conn, window, progress);
    conn.listen(conn.root, EventMask::NO_EVENT)?;
    conn.sync()?;
    outcome
}

fn exchange_ping(conn: &XConnection, window: Window, progress: &Progress) -> XResult<()> {
    static PINGS: AtomicU32 = AtomicU32::new(0);
    // Some toolkits take the time field as the latest time, so it must be real. The serial keeps a late answer to an
    // abandoned ping from matching this one.
    let (time, serial) = (conn.server_time()?, PINGS.fetch_add(1, Ordering::Relaxed));
    let data = [conn.atoms._NET_WM_PING, time, window, serial, conn.own_window];
    let message = ClientMessageEvent::new(32, window, conn.atoms.WM_PROTOCOLS, data);
    conn.send_event(false, window, EventMask::NO_EVENT, message)?;

    let deadline = Instant::now() + progress.reply_timeout();
    loop {
        match conn.event_within(Progress::CHECK_INTERVAL)? {
            Some(Event::ClientMessage(answer)) => {
                let echo = answer.data.as_data32();
                if echo == data || (echo[..2] == data[..2] && echo[3..] == [0, 0]) {
                    return Ok(());
                }
            }
            // The input may have closed the window, which then never answers.
            Some(Event::DestroyNotify(_) | Event::Error(_)) | None
                if unless_gone(conn.get_window_attributes(window)?)?.is_none() =>
            {
                return Ok(());
            }
            _ => {}
        }
        progress.check()?;
        if Instant::now() >= deadline {
            return Err(unresponsive().into());
        }
    }
}

/// For programs that answer no pings, such as xterm. Events wake a process, so one that stays asleep has none left,
/// unless it is blocked on something else and has not read them. A process that never sleeps counts as done once it has
/// read them.
fn await_read(conn: &XConnection, window: Window, pid: u32, progress: &Progress) -> XResult<()> {
    let (started, timeout) = (Instant::now(), progress.reply_timeout());
    let (connections, threads) = (socket_queue::connections(pid, "/.X11-unix/X"), input_threads(pid));
    tracing::debug!(pid, "the window answers no pings: watching its process instead");
    let (mut quiet_polls, mut has_read, mut first, mut last) = (0, false, None, None);
    // The program may be asleep waiting for the server. This round trip ensures that the server has answered it.
    while unless_gone(conn.get_window_attributes(window)?)?.is_some() {
        let activity = activity(pid, &threads);
        if let Some(now) = activity.filter(|now| !now.is_stopped) {
            quiet_polls = if now.is_asleep && last == activity { quiet_polls + 1 } else { 0 };
            // A library may have a connection of its own, which it never reads.
            has_read |= connections.iter().any(|&inode| socket_queue::unread_bytes(inode) == Some(0));
            let is_turning = now.times_slept >= first.get_or_insert(now).times_slept + u64::from(QUIET_POLLS);
            let is_at_rest = quiet_polls >= QUIET_POLLS;
            let has_taken = if connections.is_empty() { is_at_rest || is_turning } else { has_read };
            if has_taken && (is_at_rest || started.elapsed() >= BUSY_TIME) {
                break;
            }
        }
        if started.elapsed() >= timeout.max(2 * BUSY_TIME) {
            return Err(unresponsive().into());
        }
        last = activity;
        progress.pause(POLL_INTERVAL)?;
    }
    Ok(())
}

/// Waits until the window manager has handled all earlier events. It receives each click first, and a busy one forwards
/// the click late. The probe is a resize of an unmapped window, which every window manager grants in order.
pub(super) fn await_manager(conn: &XConnection, progress: &Progress) -> XResult<()> {
    let options = CreateWindowAux::new().event_mask(EventMask::STRUCTURE_NOTIFY);
    let probe = conn.create_child(conn.root, 1, WindowClass::INPUT_OUTPUT, &options)?;
    conn.configure_window(probe, &ConfigureWindowAux::new().width(2))?;
    let mut asked = Instant::now();
    let deadline = asked + progress.reply_timeout().max(MANAGER_PATIENCE);
    let mut wait = || loop {
        match conn.event_within(Progress::CHECK_INTERVAL)? {
            Some(Event::ConfigureNotify(granted)) if granted.window == probe => return Ok(()),
            Some(_) => continue,
            None => progress.check()?,
        }
        if Instant::now() >= deadline {
            let error = ErrorType::InputUnavailable.because("The window manager does not answer.");
            return Err(error.with_hint("Try again when it has recovered, or use --background.").into());
        }
        // Repeat the request, which is lost if the window manager exits.
        if asked.elapsed() >= BUSY_TIME {
            conn.configure_window(probe, &ConfigureWindowAux::new().width(2))?;
            asked = Instant::now();
        }
    };
    let outcome = wait();
    conn.destroy_window(probe)?;
    conn.flush()?;
    outcome
}

pub(crate) fn unresponsive() -> deskhand_base::Error {
    ErrorType::AppUnresponsive
        .because("The application has not taken the input that was sent to it.")
        .with_hint("It may still do so when it wakes: look before you send it again.")
}
