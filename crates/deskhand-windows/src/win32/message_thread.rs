//! A thread with a message loop, which hotkeys and WinEvent hooks need.

use std::sync::mpsc;
use std::thread::JoinHandle;

use deskhand_base::Result;
use deskhand_os::spawn;
use windows::Win32::Foundation::{LPARAM, WPARAM};
use windows::Win32::System::Threading::GetCurrentThreadId;
use windows::Win32::UI::WindowsAndMessaging::*;

use super::failure;

/// Dropping this ends the thread.
pub struct MessageThread {
    id: u32,
    thread: Option<JoinHandle<()>>,
}

impl MessageThread {
    /// Runs `set_up` on a new thread, then passes each message to the handler that it returns. The handler is dropped
    /// on that thread too.
    pub fn start<H: FnMut(&MSG)>(
        name: &str,
        set_up: impl FnOnce() -> Result<H> + Send + 'static,
    ) -> Result<Self> {
        let (report, started) = mpsc::channel();
        let body = move || {
            let mut message = MSG::default();
            // SAFETY: `message` outlives the call, which creates the queue that `drop` posts to.
            let id = unsafe {
                let _ = PeekMessageW(&mut message, None, 0, 0, PM_NOREMOVE);
                GetCurrentThreadId()
            };
            let mut handler = match set_up() {
                Ok(handler) => handler,
                Err(error) => return drop(report.send(Err(error))),
            };
            let _ = report.send(Ok(id));
            // SAFETY: `message` outlives the call, which gives 0 for `WM_QUIT` and -1 for an error.
            while unsafe { GetMessageW(&mut message, None, 0, 0) }.0 > 0 {
                handler(&message);
            }
        };
        let thread = spawn(name, body)?;
        let id = started.recv().map_err(|cause| failure("start a thread", cause))??;
        Ok(Self { id, thread: Some(thread) })
    }
}

impl Drop for MessageThread {
    fn drop(&mut self) {
        // SAFETY: the parameters are plain numbers.
        let (asked, own_id) =
            unsafe { (PostThreadMessageW(self.id, WM_QUIT, WPARAM(0), LPARAM(0)), GetCurrentThreadId()) };
        // Waiting lets the caller register the same hotkey again at once.
        if let Some(thread) = self.thread.take().filter(|_| asked.is_ok() && own_id != self.id) {
            let _ = thread.join();
        }
    }
}
