//! Reports when a process's windows open, close, move and change their titles.

use std::cell::OnceCell;

use deskhand_backend::{Change, ChangeSink};
use deskhand_base::Result;
use windows::Win32::Foundation::HWND;
use windows::Win32::UI::Accessibility::{HWINEVENTHOOK, SetWinEventHook};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::Owned;

use crate::win32::failure;
use crate::win32::message_thread::MessageThread;
use crate::win32::window::Handle;

/// First and last of each run of events. A hook costs the application something for each event that it covers.
const RUNS: [(u32, u32); 4] = [
    (EVENT_SYSTEM_MINIMIZESTART, EVENT_SYSTEM_MINIMIZEEND),
    (EVENT_OBJECT_DESTROY, EVENT_OBJECT_HIDE),
    (EVENT_OBJECT_LOCATIONCHANGE, EVENT_OBJECT_NAMECHANGE),
    (EVENT_OBJECT_CLOAKED, EVENT_OBJECT_UNCLOAKED),
];
/// For all processes. Changes of location are left out, because every move of the pointer is one.
const DESKTOP_RUNS: [(u32, u32); 4] = [
    (EVENT_SYSTEM_FOREGROUND, EVENT_SYSTEM_FOREGROUND),
    (EVENT_OBJECT_SHOW, EVENT_OBJECT_HIDE),
    (EVENT_OBJECT_NAMECHANGE, EVENT_OBJECT_NAMECHANGE),
    (EVENT_OBJECT_CLOAKED, EVENT_OBJECT_UNCLOAKED),
];
const ALL_PROCESSES: u32 = 0;

thread_local! {
    /// A hook's callback gets no context, but runs on the thread that set it.
    static SINK: OnceCell<ChangeSink> = const { OnceCell::new() };
}

pub fn watch(pid: u32, sink: ChangeSink) -> Result<MessageThread> {
    listen(pid, RUNS, sink)
}

pub fn watch_all(sink: ChangeSink) -> Result<MessageThread> {
    listen(ALL_PROCESSES, DESKTOP_RUNS, sink)
}

fn listen(pid: u32, runs: [(u32, u32); 4], sink: ChangeSink) -> Result<MessageThread> {
    MessageThread::start("deskhand-window-events", move || {
        SINK.with(|cell| drop(cell.set(sink)));
        // SAFETY: the callback is a plain function, and each hook is removed on this thread.
        let hook = |(first, last)| unsafe {
            Owned::new(SetWinEventHook(first, last, None, Some(on_event), pid, 0, WINEVENT_OUTOFCONTEXT))
        };
        let hooks = runs.map(hook);
        if hooks.iter().any(|hook| hook.is_invalid()) {
            return Err(failure("watch the application's windows", windows::core::Error::from_thread()));
        }
        Ok(move |_: &MSG| {
            let _kept = &hooks;
        })
    })
}

extern "system" fn on_event(_: HWINEVENTHOOK, _: u32, window: HWND, object: i32, child: i32, _: u32, _: u32) {
    let is_about_a_window = object == OBJID_WINDOW.0 && child == CHILDID_SELF as i32;
    // A destroyed window has no ancestor, and so counts as top-level.
    if is_about_a_window && Handle::new(window).is_some_and(|window| window.top() == window) {
        SINK.with(|sink| sink.get().map(|sink| sink(Change::Windows)));
    }
}
