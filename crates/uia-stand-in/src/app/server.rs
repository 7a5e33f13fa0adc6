//! Takes clients' jobs from a pipe, and runs them in the message loop of the thread that has the providers.

use std::cell::OnceCell;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, process, thread};

use interprocess::local_socket::ListenerOptions;
use interprocess::local_socket::traits::ListenerExt;
use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, WPARAM};
use windows::Win32::System::Threading::GetCurrentThreadId;
use windows::Win32::UI::Accessibility::UIA_E_TIMEOUT;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{HRESULT, w};

use super::window::Window;
use super::{events, leases};
use crate::com::GONE;
use crate::wire::{self, Connection, Job, Message};

/// The transaction timeout that deskhand sets.
const TIMEOUT: Duration = Duration::from_secs(30);

/// A job, the leases to release before it, and where its reply goes.
type Task = (Job, Vec<u64>, Sender<String>);

/// Starts this thread's server, unless it runs.
pub fn start() {
    thread_local!(static STARTED: OnceCell<()> = const { OnceCell::new() });
    STARTED.with(|started| *started.get_or_init(|| listen().expect("the stand-in's server cannot start")));
}

fn listen() -> io::Result<()> {
    let (name, parent) = (w!("UiaStandIn"), Some(HWND_MESSAGE));
    let class = WNDCLASSW { lpfnWndProc: Some(procedure), lpszClassName: name, ..Default::default() };
    // SAFETY: the name is a constant. Registering again fails, and does no harm.
    let window = unsafe {
        RegisterClassW(&class);
        CreateWindowExW(WINDOW_EX_STYLE(0), name, None, WS_OVERLAPPED, 0, 0, 0, 0, parent, None, None, None)?
    };
    let window = Window::new(window).ok_or(io::ErrorKind::NotFound)?;
    let pipe = wire::pipe_name(process::id(), call!(GetCurrentThreadId()))?;
    let listener = ListenerOptions::new().name(pipe).create_sync()?;
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || serve(Connection::over(stream), window));
        }
    });
    Ok(())
}

fn serve(mut connection: Connection, window: Window) -> io::Result<()> {
    loop {
        match connection.receive()? {
            Message::Run { job, released } => {
                let failure = |code: HRESULT| wire::reply::<()>(|| Err(code.into()));
                connection.send(&run(job, released, window).unwrap_or_else(failure))?;
            }
            Message::Listen { client } => return events::forward(client, &mut connection),
        }
    }
}

fn run(job: Job, released: Vec<u64>, window: Window) -> Result<String, HRESULT> {
    let ((sender, reply), started) = (mpsc::channel(), Instant::now());
    let task = Box::into_raw(Box::<Task>::new((job, released, sender)));
    call!(PostMessageW(Some(window.raw()), WM_APP, WPARAM(0), LPARAM(task as isize))).map_err(|_| GONE)?;
    while started.elapsed() < TIMEOUT {
        match reply.recv_timeout(Duration::from_millis(100)) {
            Err(RecvTimeoutError::Timeout) if window.exists() => {}
            answer => return answer.map_err(|_| GONE),
        }
    }
    Err(HRESULT(UIA_E_TIMEOUT as i32))
}

extern "system" fn procedure(window: HWND, message: u32, first: WPARAM, second: LPARAM) -> LRESULT {
    if message != WM_APP {
        return call!(DefWindowProcW(window, message, first, second));
    }
    // SAFETY: only `run` posts this message.
    let (job, released, reply) = *unsafe { Box::from_raw(second.0 as *mut Task) };
    released.into_iter().for_each(leases::release);
    let _ = reply.send(job.run());
    LRESULT(0)
}
