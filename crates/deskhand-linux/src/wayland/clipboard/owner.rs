//! Owns the clipboard, and answers the requests for it.

use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Scope};

use deskhand_backend::Source;
use deskhand_base::Result;
use deskhand_os::Caller;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{OFlags, fcntl_setfl};

use super::{Request, Selection, connect};
use crate::clipboard::formats::SECRET_HINT;
use crate::clipboard::owner::{Entry, FETCHED, Job, OWNED, RESTORED, Task, report};

pub static JOB: Job = Job { name: "wayland-clipboard", serve };

fn serve(caller: &Caller, Task { content, saved, input, output }: Task) -> Result<()> {
    let selection = &mut *connect(caller)?;
    // GNOME makes its own copy at once, which is no application's request.
    let is_first_the_desktop_s = AtomicBool::new(selection.keeps_copies());
    let fetched = || {
        if !is_first_the_desktop_s.swap(false, Ordering::Relaxed) {
            report(&output, FETCHED);
        }
    };
    let names = |entries: &[Entry]| {
        entries.iter().map(|(name, _)| String::from_utf8_lossy(name).into_owned()).collect()
    };
    thread::scope(|scope| {
        selection.own(names(&content))?;
        report(&output, OWNED);
        if let Some(saved) = &saved {
            loop {
                if !answer(selection, scope, &content, Some(&fetched))? {
                    return Ok(());
                }
                let mut both = [
                    PollFd::new(&input, PollFlags::IN),
                    PollFd::from_borrowed_fd(selection.socket(), PollFlags::IN),
                ];
                let _ = poll(&mut both, None);
                // The input has closed, and every request for the temporary content has been answered.
                if !both[0].revents().is_empty() && both[1].revents().is_empty() {
                    break;
                }
            }
            selection.own(names(saved))?;
            report(&output, RESTORED);
        }
        while answer(selection, scope, saved.as_ref().unwrap_or(&content), None)? {
            let _ = poll(&mut [PollFd::from_borrowed_fd(selection.socket(), PollFlags::IN)], None);
        }
        Ok(())
    })
}

/// Returns whether this still is the owner. Each transfer has a thread, so that a slow reader holds up no other.
fn answer<'a>(
    selection: &mut dyn Selection,
    scope: &'a Scope<'a, '_>,
    entries: &'a [Entry],
    fetched: Option<&'a (dyn Fn() + Sync)>,
) -> Result<bool> {
    for request in selection.requests()? {
        let Request::Send(wanted, pipe) = request else { return Ok(false) };
        let Some((_, data)) = entries.iter().find(|(name, _)| name == wanted.as_bytes()) else { continue };
        let fetched = fetched.filter(|_| ![SECRET_HINT, Source::FORMAT].contains(&wanted.as_str()));
        let _ = thread::Builder::new()
            .spawn_scoped(scope, move || send(pipe, data).map(|()| fetched.map(|it| it())));
    }
    Ok(true)
}

fn send(mut pipe: File, data: &[u8]) -> io::Result<()> {
    // Some readers make the pipe non-blocking.
    fcntl_setfl(&pipe, OFlags::empty())?;
    pipe.write_all(data)
}
