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

use super::describe::Owner;
use super::link::{Exchange, Fault, Link, numbers, unless_gone, x_window};
use crate::{processes, socket_queue};

/// A process counts as having emptied its queue once it has slept, unwoken, through this many looks.
const QUIET_LOOKS: u32 = 3;
const BETWEEN_LOOKS: Duration = Duration::from_millis(3);
/// What a process that never rests is given to act on what it has read.
const BUSY_TIME: Duration = Duration::from_secs(1);
/// A short timeout is meant for the application.
const MANAGER_PATIENCE: Duration = Duration::from_secs(5);

pub(super) fn await_taken(link: &Link, id: WindowId, progress: &Progress) -> Exchange<()> {
    let window = x_window(id)?;
    let owner = link.property(window, AtomEnum::WM_TRANSIENT_FOR)?;
    let process = Owner::ask(link, window)?;
    let Some(protocols) = unless_gone(link.property(window, link.atoms.WM_PROTOCOLS)?)? else {
        return Ok(());
    };
    if protocols.value32().is_some_and(|mut atoms| atoms.any(|atom| atom == link.atoms._NET_WM_PING)) {
        return ping(link, window, progress);
    }
    let pid = process.pid()?;
    // A pop-up shares its queue with the window that owns it.
    if let Some(&owner) = numbers(owner)?.first()
        && numbers(link.property(owner, link.atoms.WM_PROTOCOLS)?)?.contains(&link.atoms._NET_WM_PING)
        && Owner::ask(link, owner)?.pid()? == pid
    {
        return ping(link, owner, progress);
    }
    await_read(link, window, pid, progress)
}

/// Like `await_taken`, for a wait that is shorter than any command's patience.
pub(super) fn is_taken_within(link: &Link, id: WindowId, time: Duration) -> Exchange<bool> {
    let until = Instant::now() + time;
    let in_time = move || if Instant::now() < until { Ok(()) } else { Err(unresponsive()) };
    match await_taken(link, id, &Progress::new(time, Cancel::default()).with_stop_check(in_time)) {
        Err(Fault::Other(_)) => Ok(false),
        taken => taken.map(|()| true),
    }
}

/// GTK, Qt and Chromium answer a ping in its turn among their input events. The answer goes to the root.
fn ping(link: &Link, window: Window, progress: &Progress) -> Exchange<()> {
    // GTK and Chromium address it to the first of these, and Qt to the second.
    link.listen(link.root, EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY)?;
    let outcome = exchange_ping(link, window, progress);
    link.listen(link.root, EventMask::NO_EVENT)?;
    link.sync()?;
    outcome
}

fn exchange_ping(link: &Link, window: Window, progress: &Progress) -> Exchange<()> {
    static PINGS: AtomicU32 = AtomicU32::new(0);
    // The field is meant for a time, and some toolkits take it as the latest one. A count keeps the late answer
    // to an abandoned ping from passing for this one's.
    let (time, serial) = (link.server_time()?, PINGS.fetch_add(1, Ordering::Relaxed));
    let data = [link.atoms._NET_WM_PING, time, window, serial, link.own_window];
    let message = ClientMessageEvent::new(32, window, link.atoms.WM_PROTOCOLS, data);
    link.send_event(false, window, EventMask::NO_EVENT, message)?;

    let deadline = Instant::now() + progress.patience();
    loop {
        match link.event_within(Progress::CHECK_INTERVAL)? {
            Some(Event::ClientMessage(answer)) => {
                let echo = answer.data.as_data32();
                if echo == data || (echo[..2] == data[..2] && echo[3..] == [0, 0]) {
                    return Ok(());
                }
            }
            // The input may have closed the window, which then never answers.
            Some(Event::DestroyNotify(_) | Event::Error(_)) | None
                if unless_gone(link.get_window_attributes(window)?)?.is_none() =>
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

/// For programs that answer no pings, such as xterm. Events wake a process, so one that sleeps on has none left,
/// unless it sleeps on something else and has not read them. One that never rests has taken what it has read.
fn await_read(link: &Link, window: Window, pid: u32, progress: &Progress) -> Exchange<()> {
    let (started, patience) = (Instant::now(), progress.patience());
    let connections = socket_queue::x_connections(pid);
    let (mut quiet_looks, mut has_read, mut first, mut last) = (0, false, None, None);
    // A program may be asleep waiting for the server, which has answered it by the time that it answers this.
    while unless_gone(link.get_window_attributes(window)?)?.is_some() {
        let activity = processes::activity(pid);
        if let Some(now) = activity.filter(|now| !now.is_stopped) {
            quiet_looks = if now.is_asleep && last == activity { quiet_looks + 1 } else { 0 };
            // A library may have a connection of its own, which it never reads.
            has_read |= connections.iter().any(|&inode| socket_queue::unread_bytes(inode) == Some(0));
            let is_turning = now.times_slept >= first.get_or_insert(now).times_slept + u64::from(QUIET_LOOKS);
            let is_at_rest = quiet_looks >= QUIET_LOOKS;
            let has_taken = if connections.is_empty() { is_at_rest || is_turning } else { has_read };
            if has_taken && (is_at_rest || started.elapsed() >= BUSY_TIME) {
                break;
            }
        }
        if started.elapsed() >= patience.max(2 * BUSY_TIME) {
            return Err(unresponsive().into());
        }
        last = activity;
        progress.pause(BETWEEN_LOOKS)?;
    }
    Ok(())
}

/// Waits until the window manager has dealt with all that has happened so far. It gets each click first, and would
/// pass it on late. Every window manager grants a request to resize a window that is not shown, in its turn.
pub(super) fn await_manager(link: &Link, progress: &Progress) -> Exchange<()> {
    let (probe, options) =
        (link.generate_id()?, CreateWindowAux::new().event_mask(EventMask::STRUCTURE_NOTIFY));
    link.create_window(0, probe, link.root, 0, 0, 1, 1, 0, WindowClass::INPUT_OUTPUT, 0, &options)?;
    link.configure_window(probe, &ConfigureWindowAux::new().width(2))?;
    let mut asked = Instant::now();
    let deadline = asked + progress.patience().max(MANAGER_PATIENCE);
    let mut wait = || loop {
        match link.event_within(Progress::CHECK_INTERVAL)? {
            Some(Event::ConfigureNotify(granted)) if granted.window == probe => return Ok(()),
            Some(_) => continue,
            None => progress.check()?,
        }
        if Instant::now() >= deadline {
            let error = ErrorType::InputUnavailable.because("The window manager does not answer.");
            return Err(error.with_hint("Try again when it has recovered, or use --background.").into());
        }
        // A window manager that ends takes the request with it.
        if asked.elapsed() >= BUSY_TIME {
            link.configure_window(probe, &ConfigureWindowAux::new().width(2))?;
            asked = Instant::now();
        }
    };
    let outcome = wait();
    link.destroy_window(probe)?;
    link.flush()?;
    outcome
}

fn unresponsive() -> deskhand_base::Error {
    ErrorType::AppUnresponsive
        .because("The application has not taken the input that was sent to it.")
        .with_hint("It may still do so when it wakes: look before you send it again.")
}
